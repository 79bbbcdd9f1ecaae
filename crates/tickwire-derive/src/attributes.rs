//! Reads `#[replicate(...)]`.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Expr, Ident, Lit, LitStr, Member, Path, RangeLimits, Result, Token, Type,
};

/// The attributes that say how a value is sent, and pass on to what it contains.
const SETTINGS: [&str; 9] =
    ["step", "range", "wrap", "bits", "quaternion", "tolerance", "snap", "max_len", "item_max_len"];

/// Those that say how a struct or field follows from others.
pub const RELATIONS: [&str; 3] = ["rate_of", "scale", "unit_quaternion"];

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Struct,
    Enum,
    Variant,
    Field,
}

impl Place {
    fn noun(self) -> &'static str {
        match self {
            Self::Struct => "a struct",
            Self::Enum => "an enum",
            Self::Variant => "a variant",
            Self::Field => "a field",
        }
    }

    fn keys(self) -> Vec<&'static str> {
        let own: &[&str] = match self {
            Self::Struct => &["rename", "default", "access", "crate"],
            Self::Enum => &["rename", "access", "crate"],
            Self::Variant => &["rename", "default"],
            Self::Field => &["rename", "default", "skip", "with", "serde"],
        };
        let relations =
            if matches!(self, Self::Struct | Self::Field) { &RELATIONS[..] } else { &[] };
        [&SETTINGS[..], own, relations].concat()
    }
}

/// One call on the core's `Options`.
#[derive(Clone)]
pub struct Setting {
    pub key: &'static str,
    pub call: TokenStream,
    pub span: Span,
}

#[derive(Default)]
pub struct Attributes {
    pub settings: Vec<Setting>,
    pub rename: Option<String>,
    /// `default`, with its value if it has one.
    pub default: Option<Option<Expr>>,
    pub with: Option<Type>,
    pub root: Option<Path>,
    /// A variant of the core's `Access`.
    pub access: Option<Ident>,
    /// The first two arguments of the core's `rate_of`.
    rate_of: Option<TokenStream>,
    scale: Option<TokenStream>,
    keys: Vec<(&'static str, Span)>,
}

impl Attributes {
    pub fn parse(attributes: &[Attribute], place: Place) -> Result<Self> {
        let mut parsed = Self::default();
        for attribute in
            attributes.iter().filter(|attribute| attribute.path().is_ident("replicate"))
        {
            attribute.parse_nested_meta(|meta| parsed.parse_one(&meta, place))?;
        }
        parsed.check()?;
        Ok(parsed)
    }

    pub fn span_of(&self, key: &str) -> Option<Span> {
        self.keys.iter().find(|(given, _)| *given == key).map(|&(_, span)| span)
    }

    pub fn has(&self, key: &str) -> bool {
        self.span_of(key).is_some()
    }

    /// These settings, and those of `outer` that they do not replace.
    pub fn settings_within(&self, outer: &[Setting]) -> Vec<Setting> {
        let is_replaced = |key| match key {
            "step" | "bits" => self.has("step") || self.has("bits"),
            "range" | "wrap" => self.has("range") || self.has("wrap") || self.has("quaternion"),
            _ => self.has(key),
        };
        let inherited = outer.iter().filter(|setting| !is_replaced(setting.key));
        inherited.chain(&self.settings).cloned().collect()
    }

    /// Adds the relations to an expression for a `Result<Shape, Problem>`.
    pub fn relate(&self, shape: TokenStream) -> TokenStream {
        let unit = self.has("unit_quaternion").then(|| quote!(.map(|it| it.unit_quaternion())));
        let (of, scale) = (self.rate_of.iter(), self.scale.iter());
        quote!(#shape #unit #(.map(|__shape| __shape.rate_of(#of, #scale)))*)
    }

    fn parse_one(&mut self, meta: &ParseNestedMeta, place: Place) -> Result<()> {
        let key = known_key(meta, place)?;
        if self.has(key) {
            return Err(meta.error(format!("`{key}` is given twice")));
        }
        let span = meta.path.span();
        self.keys.push((key, span));
        let has_value = meta.input.peek(Token![=]);
        let is_flag = matches!(key, "skip" | "serde" | "quaternion" | "unit_quaternion")
            || key == "default" && (place != Place::Field || !has_value);
        if has_value == is_flag {
            let fix = if is_flag { "takes no value here" } else { "needs a value after `=`" };
            return Err(meta.error(format!("`{key}` {fix}")));
        }
        match key {
            "skip" | "serde" | "unit_quaternion" => {}
            "rate_of" => self.rate_of = Some(target(meta.value()?)?),
            "scale" => self.scale = Some(float(&meta.value()?.parse()?)),
            "default" => self.default = Some(has_value.then(|| meta.value()?.parse()).transpose()?),
            "rename" => self.rename = Some(meta.value()?.parse::<LitStr>()?.value()),
            "with" => self.with = Some(meta.value()?.parse()?),
            "access" => self.access = Some(access(meta.value()?)?),
            "crate" => self.root = Some(meta.value()?.parse()?),
            "quaternion" => self.settings.push(Setting { key, call: quote!(.quaternion()), span }),
            _ => {
                self.settings.push(Setting { key, call: call(key, &meta.value()?.parse()?)?, span })
            }
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let exclusive = [
            ("step", "bits", "both set the precision"),
            ("range", "wrap", "exclude each other: write `wrap = low..high`"),
            ("with", "serde", "both say how to convert the field"),
        ];
        for (first, second, why) in exclusive {
            if let Some(span) = self.span_of(second).filter(|_| self.has(first)) {
                return Err(Error::new(span, format!("`{first}` and `{second}` {why}")));
            }
        }
        match (self.span_of("rate_of"), self.span_of("scale")) {
            (Some(span), None) => {
                let fix = "`rate_of` needs a `scale`: for a rate per second, the seconds in a tick";
                return Err(Error::new(span, fix));
            }
            (None, Some(span)) => {
                return Err(Error::new(span, "`scale` is for a field with `rate_of`"));
            }
            _ => {}
        }
        match self.keys.iter().find(|(key, _)| !matches!(*key, "skip" | "default")) {
            Some((key, span)) if self.has("skip") => {
                Err(Error::new(*span, format!("`{key}` has no effect on a field with `skip`")))
            }
            _ => Ok(()),
        }
    }
}

fn known_key(meta: &ParseNestedMeta, place: Place) -> Result<&'static str> {
    let (given, keys) = (meta.path.to_token_stream().to_string(), place.keys());
    keys.iter().copied().find(|key| *key == given).ok_or_else(|| {
        let advice = match given.as_str() {
            "precision" | "quantize" | "resolution" => "write `step = 0.01`".to_owned(),
            "min" | "max" => "write `range = low..=high` or `max_len = 32`".to_owned(),
            "angle" => "write `wrap = 360.0`".to_owned(),
            _ => format!("it takes {}", keys.join(", ")),
        };
        meta.error(format!("`{given}` is not an attribute of {}: {advice}", place.noun()))
    })
}

fn access(input: ParseStream) -> Result<Ident> {
    let fix = "write a variant of `Access` by itself, as in `access = Team`";
    let variant = input.parse().ok().filter(|_| !input.peek(Token![::]));
    variant.ok_or_else(|| input.error(fix))
}

/// Reads `position`, `Position` or `Body.position`. As Rust has it, a field starts in lower case.
fn target(input: ParseStream) -> Result<TokenStream> {
    if input.peek(LitStr) {
        return Err(input.error("write `rate_of` without the quotes"));
    }
    let name = |input: ParseStream| {
        input.parse().map(|member| match member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        })
    };
    let is_lower = name(&input.fork()).is_ok_and(|it| !it.starts_with(char::is_uppercase));
    let (component, mut path) = if is_lower && !input.peek2(Token![::]) {
        (quote!(::core::option::Option::None), vec![name(input)?])
    } else {
        let ty: Type = input.parse()?;
        (quote!(::core::option::Option::Some(__tickwire::__private::name_of::<#ty>())), Vec::new())
    };
    while input.parse::<Option<Token![.]>>()?.is_some() {
        path.push(name(input)?);
    }
    let path = path.join(".");
    Ok(quote!(#component, #path))
}

fn call(key: &str, value: &Expr) -> Result<TokenStream> {
    let method = Ident::new(key, Span::call_site());
    let end = |end: &Option<Box<Expr>>, open| end.as_deref().map_or(open, float);
    let arguments = match (key, value) {
        // A value that came through a `macro_rules!` is wrapped.
        (_, Expr::Group(group)) => return call(key, &group.expr),
        (_, Expr::Lit(syn::ExprLit { lit: Lit::Str(_), .. })) => {
            return Err(Error::new_spanned(value, format!("write `{key}` without the quotes")));
        }
        ("range", Expr::Range(range)) => {
            let low = end(&range.start, quote!(::core::primitive::f64::NEG_INFINITY));
            let high = end(&range.end, quote!(::core::primitive::f64::INFINITY));
            let excludes_end = matches!(range.limits, RangeLimits::HalfOpen(_));
            quote!(#low, #high, #excludes_end)
        }
        ("range", _) => return Err(Error::new_spanned(value, "write `range = low..=high`")),
        ("wrap", Expr::Range(range)) => match (&range.start, &range.end, &range.limits) {
            (Some(low), Some(high), RangeLimits::HalfOpen(_)) => {
                let (low, high) = (float(low), float(high));
                quote!(#low, #high)
            }
            _ => {
                return Err(Error::new_spanned(
                    value,
                    "write `wrap = low..high` or `wrap = period`",
                ));
            }
        },
        ("wrap", _) => {
            let period = float(value);
            quote!(0.0, #period)
        }
        ("step" | "tolerance" | "snap", _) => float(value),
        _ => value.to_token_stream(),
    };
    Ok(quote!(.#method(#arguments)))
}

/// Any constant number as an `f64`. A bare integer would be taken for an `i32`, and may not fit.
fn float(value: &Expr) -> TokenStream {
    match value {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) => match int.base10_parse::<u64>() {
            Ok(number) => Literal::f64_suffixed(number as f64).into_token_stream(),
            Err(error) => error.into_compile_error(),
        },
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(minus), expr, .. }) => {
            let magnitude = float(expr);
            quote_spanned!(minus.span()=> -#magnitude)
        }
        _ => quote!(((#value) as f64)),
    }
}
