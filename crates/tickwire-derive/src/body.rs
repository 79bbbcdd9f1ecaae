//! The fields of a struct, or of one variant of an enum.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Fields, Ident, Member, Result, Type};

use crate::attributes::{Attributes, Place, RELATIONS, Setting};

pub struct Body {
    fields: Vec<Field>,
    /// One unnamed field stands for itself, so that `Position(Vec3)` has the fields of a vector.
    is_transparent: bool,
}

struct Field {
    member: Member,
    name: String,
    binding: Ident,
    ty: Type,
    attributes: Attributes,
    /// An expression for its `&Options`.
    options: TokenStream,
    default: Option<TokenStream>,
}

/// A name of ours that the user's expressions cannot see.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

pub fn keys(attributes: &Attributes) -> TokenStream {
    let keys = attributes.settings.iter().map(|setting| setting.key);
    quote!(&[#(#keys),*])
}

/// A field with no settings, of its own or from its type, takes those that are passed in.
fn options(attributes: &Attributes, outer: &[Setting]) -> TokenStream {
    let (own, merged) = (&attributes.settings, attributes.settings_within(outer));
    let Some(last) = merged.last() else { return local("__options").into_token_stream() };
    let finish = |settings: &[Setting]| {
        let calls = settings.iter().map(|setting| &setting.call);
        quote_spanned!(last.span=> __tickwire::__private::Options::NONE #(#calls)* .finish())
    };
    let (all, own) = (
        finish(&merged),
        (!own.is_empty() && own.len() < merged.len()).then(|| finish(own)).into_iter(),
    );
    quote!(&const { #all #(.over(#own))* })
}

impl Field {
    /// The type whose `WORDS`, `shape`, `write_words` and `read_words` handle this field.
    fn handler(&self) -> TokenStream {
        let ty = &self.ty;
        match (&self.attributes.with, self.attributes.span_of("serde")) {
            (Some(with), _) => {
                quote_spanned!(with.span()=> <__tickwire::__private::Adapted<#with, #ty>>)
            }
            (_, Some(span)) => quote_spanned!(span=> <__tickwire::__private::Serde<#ty>>),
            _ => quote_spanned!(ty.span()=> <#ty as __tickwire::Replicate>),
        }
    }

    fn describe(&self) -> TokenStream {
        let (handler, options, scope) = (self.handler(), &self.options, local("__scope"));
        let shape = self.attributes.relate(quote!(#handler::shape(#options, #scope)));
        quote!(|#scope| #shape)
    }

    fn member(&self) -> TokenStream {
        let Self { name, options, .. } = self;
        let (keys, describe, handler) = (keys(&self.attributes), self.describe(), self.handler());
        let (scope, out) = (local("__scope"), local("__out"));
        let default = self.default.iter().map(
            |value| quote!(.with_default(|#out| #handler::write_words(&(#value), #options, #out))),
        );
        quote!(#scope.member(#name, #keys, #describe)? #(#default)*)
    }
}

impl Body {
    /// With `has_default`, a field's default is its value in `Self::default()`.
    pub fn parse(fields: &Fields, outer: &[Setting], has_default: bool) -> Result<Self> {
        let mut parsed: Vec<Field> = Vec::new();
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            let attributes = Attributes::parse(&field.attrs, Place::Field)?;
            let own_name =
                field.ident.as_ref().map_or(index.to_string(), |id| id.unraw().to_string());
            let name = attributes.rename.clone().unwrap_or(own_name);
            let is_sent = |attributes: &Attributes| !attributes.has("skip");
            if is_sent(&attributes)
                && parsed.iter().any(|f| f.name == name && is_sent(&f.attributes))
            {
                return Err(Error::new_spanned(field, format!("two fields are named `{name}`")));
            }
            let ty = field.ty.clone();
            let default = match &attributes.default {
                Some(Some(value)) => Some(quote!(#value)),
                None if has_default => {
                    Some(quote!(<Self as ::core::default::Default>::default().#member))
                }
                None if is_sent(&attributes) => None,
                _ => Some(quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default())),
            };
            let options = options(&attributes, outer);
            let binding = format_ident!("__field{index}", span = Span::mixed_site());
            parsed.push(Field { member, name, binding, ty, attributes, options, default });
        }
        let is_transparent = matches!((fields, &parsed[..]), (Fields::Unnamed(_), [only])
            if !only.attributes.has("skip") && !only.attributes.has("rename"));
        Ok(Self { fields: parsed, is_transparent })
    }

    fn sent(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| !field.attributes.has("skip"))
    }

    /// Where a field says how it follows from others, if one does.
    pub fn relation(&self) -> Option<Span> {
        self.fields
            .iter()
            .find_map(|it| RELATIONS.iter().find_map(|key| it.attributes.span_of(key)))
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// What the fields whose types `is_generic` picks must implement.
    pub fn bounds(&self, is_generic: &dyn Fn(&Type) -> bool) -> Vec<TokenStream> {
        let mut bounds = Vec::new();
        for Field { ty, attributes, .. } in self.fields.iter().filter(|field| is_generic(&field.ty))
        {
            let is_skipped = attributes.has("skip");
            if matches!((&attributes.default, is_skipped), (Some(None), _) | (None, true)) {
                bounds.push(quote!(#ty: ::core::default::Default));
            }
            match &attributes.with {
                _ if is_skipped => {}
                Some(with) => bounds.push(quote!(#with: __tickwire::Adapter<#ty>)),
                _ if attributes.has("serde") => {
                    bounds.push(quote!(#ty: __tickwire::__private::SerdeField));
                }
                _ => bounds.push(quote!(#ty: __tickwire::Replicate)),
            }
        }
        bounds
    }

    pub fn words(&self) -> TokenStream {
        let handlers = self.sent().map(Field::handler);
        quote!((0 #(+ #handlers::WORDS)*))
    }

    /// Whether an `Option` of this needs no tag.
    pub fn is_entity(&self) -> TokenStream {
        match &self.fields[..] {
            [only] if self.is_transparent => {
                let handler = only.handler();
                quote!(#handler::IS_ENTITY)
            }
            _ => quote!(false),
        }
    }

    /// An expression for the `Result<Shape, Problem>`.
    pub fn shape(&self) -> TokenStream {
        if let ([only], true) = (&self.fields[..], self.is_transparent) {
            let (keys, describe, scope) =
                (keys(&only.attributes), only.describe(), local("__scope"));
            return quote!(#scope.applying(#keys, #describe));
        }
        let members = self.sent().map(Field::member);
        quote!(__tickwire::__private::Shape::record([#(#members),*]))
    }

    /// The braces of a pattern that binds what `write` uses.
    pub fn pattern(&self) -> TokenStream {
        let fields = self.sent().map(|Field { member, binding, .. }| quote!(#member: #binding));
        quote!({ #(#fields,)* .. })
    }

    pub fn write(&self) -> TokenStream {
        let out = local("__out");
        let write = |field: &Field| {
            let (handler, Field { binding, options, .. }) = (field.handler(), field);
            quote!(#handler::write_words(#binding, #options, #out);)
        };
        self.sent().map(write).collect()
    }

    /// The braces of a struct expression.
    pub fn read(&self) -> TokenStream {
        let input = local("__input");
        let fields = self.fields.iter().map(|field| {
            let (handler, Field { member, options, default, .. }) = (field.handler(), field);
            if field.attributes.has("skip") {
                return quote!(#member: #default);
            }
            quote!(#member: #handler::read_words(#options, #input))
        });
        quote!({ #(#fields),* })
    }
}
