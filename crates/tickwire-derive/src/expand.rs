//! Writes the `impl`.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DeriveInput, Error, Generics, Ident, Result};

use crate::attributes::{Attributes, Place};
use crate::body::{Body, keys, local};

/// The parts of the `impl` in which a struct and an enum differ.
struct Parts {
    bodies: Vec<Body>,
    words: TokenStream,
    is_entity: TokenStream,
    shape: TokenStream,
    write: TokenStream,
    read: TokenStream,
}

struct Variant {
    ident: Ident,
    name: String,
    attributes: Attributes,
    body: Body,
}

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        return Err(Error::new_spanned(lifetime, "a replicated type must own its data"));
    }
    let place = if matches!(input.data, Data::Enum(_)) { Place::Enum } else { Place::Struct };
    let attributes = Attributes::parse(&input.attrs, place)?;
    let parts = match &input.data {
        Data::Struct(data) => {
            of_struct(Body::parse(&data.fields, &attributes.settings, attributes.has("default"))?)
        }
        Data::Enum(data) if data.variants.is_empty() => {
            return Err(Error::new_spanned(
                &input.ident,
                "an enum needs a variant to be replicated",
            ));
        }
        Data::Enum(data) => of_enum(parse_variants(data, &attributes)?),
        Data::Union(_) => {
            return Err(Error::new_spanned(
                &input.ident,
                "a union cannot be replicated: use an enum",
            ));
        }
    };
    Ok(implement(input, &attributes, &parts))
}

fn implement(input: &DeriveInput, attributes: &Attributes, parts: &Parts) -> TokenStream {
    let Parts { words, is_entity, shape, write, read, .. } = parts;
    let (ident, keys) = (&input.ident, keys(attributes));
    let shape = attributes.relate(shape.clone());
    let root = attributes.root.as_ref().map_or_else(find_root, ToTokens::to_token_stream);
    let (generics, arguments, _) = input.generics.split_for_impl();
    let bounds = bounds(&input.generics, attributes, &parts.bodies);
    // A generic type is named with its arguments, which only the compiler knows.
    let own_name = input.generics.params.is_empty().then(|| ident.unraw().to_string());
    let name = attributes.rename.clone().or(own_name).into_iter();
    let access = Vec::from_iter(attributes.access.iter().map(|it| quote!(__tickwire::Access::#it)));
    let [options, scope, out, input] = ["__options", "__scope", "__out", "__input"].map(local);
    quote! {
        const _: () = {
            use #root::schema as __tickwire;

            #[automatically_derived]
            impl #generics __tickwire::Replicate for #ident #arguments where #(#bounds),* {
                const WORDS: usize = #words;
                const IS_ENTITY: bool = #is_entity;
                #(const NAME: ::core::option::Option<&'static str> =
                    ::core::option::Option::Some(#name);)*
                #(const ACCESS: __tickwire::Access = #access;)*

                fn shape(
                    #options: &__tickwire::__private::Options,
                    #scope: &mut __tickwire::__private::Scope,
                ) -> ::core::result::Result<
                    __tickwire::__private::Shape,
                    __tickwire::__private::Problem,
                > {
                    #(#scope.require(#access)?;)*
                    #scope.derived::<Self>(#keys, |#scope| #shape)
                }

                #[inline]
                fn write_words(
                    &self,
                    #options: &__tickwire::__private::Options,
                    #out: &mut __tickwire::__private::WordWriter,
                ) {
                    #write
                }

                #[inline]
                fn read_words(
                    #options: &__tickwire::__private::Options,
                    #input: &mut __tickwire::__private::WordReader,
                ) -> Self {
                    #read
                }
            }
        };
    }
}

/// The path to whichever Tickwire crate the user depends on, under the name they gave it.
fn find_root() -> TokenStream {
    let found = ["tickwire-core", "tickwire", "tickwire-bevy"].into_iter().find_map(|package| {
        match crate_name(package).ok()? {
            FoundCrate::Itself => Some(package.replace('-', "_")),
            FoundCrate::Name(name) => Some(name),
        }
    });
    let name = format_ident!("{}", found.as_deref().unwrap_or("tickwire"));
    quote!(::#name)
}

fn bounds(generics: &Generics, attributes: &Attributes, bodies: &[Body]) -> Vec<TokenStream> {
    let types: Vec<_> = generics.type_params().map(|param| &param.ident).collect();
    let consts = generics.const_params().map(|param| &param.ident);
    let params: Vec<_> = types.iter().copied().chain(consts).collect();
    let given = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let mut bounds: Vec<_> = given.map(ToTokens::to_token_stream).collect();
    bounds.extend(types.iter().map(|param| quote!(#param: 'static)));
    if attributes.has("default") && !params.is_empty() {
        bounds.push(quote!(Self: ::core::default::Default));
    }
    for body in bodies {
        bounds.extend(body.bounds(&|ty| mentions(ty.to_token_stream(), &params)));
    }
    bounds
}

fn mentions(tokens: TokenStream, params: &[&Ident]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => params.contains(&&ident),
        TokenTree::Group(group) => mentions(group.stream(), params),
        _ => false,
    })
}

fn of_struct(body: Body) -> Parts {
    let (pattern, write, read) = (body.pattern(), body.write(), body.read());
    Parts {
        words: body.words(),
        is_entity: body.is_entity(),
        shape: body.shape(),
        write: quote!(let Self #pattern = self; #write),
        read: quote!(Self #read),
        bodies: vec![body],
    }
}

fn parse_variants(data: &DataEnum, outer: &Attributes) -> Result<Vec<Variant>> {
    let mut variants: Vec<Variant> = Vec::new();
    for variant in &data.variants {
        let attributes = Attributes::parse(&variant.attrs, Place::Variant)?;
        let ident = variant.ident.clone();
        let name = attributes.rename.clone().unwrap_or_else(|| ident.unraw().to_string());
        if variants.iter().any(|other| other.name == name) {
            return Err(Error::new_spanned(ident, format!("two variants are named `{name}`")));
        }
        if attributes.has("default") && variants.iter().any(|v| v.attributes.has("default")) {
            return Err(Error::new_spanned(ident, "only one variant can be the `default`"));
        }
        let body =
            Body::parse(&variant.fields, &attributes.settings_within(&outer.settings), false)?;
        if let Some(span) = body.relation() {
            return Err(Error::new(span, "a variant's fields are not predicted: use a struct"));
        }
        variants.push(Variant { ident, name, attributes, body });
    }
    Ok(variants)
}

fn of_enum(variants: Vec<Variant>) -> Parts {
    let [scope, out, input, value] = ["__scope", "__out", "__input", "__value"].map(local);
    // Plain variants add no words, and leaving them out keeps a long enum's sums short.
    let words_of = |variants: &[Variant]| {
        let words = variants.iter().filter(|v| !v.body.is_empty()).map(|v| v.body.words());
        quote!((0 #(+ #words)*))
    };
    let (mut members, mut writes, mut reads) = (Vec::new(), Vec::new(), Vec::new());
    for (tag, Variant { ident, name, attributes, body }) in variants.iter().enumerate() {
        let (before, after) = (words_of(&variants[..tag]), words_of(&variants[tag + 1..]));
        let (keys, shape) = (keys(attributes), body.shape());
        let (pattern, write, read, word) = (body.pattern(), body.write(), body.read(), tag as i64);
        members.push(quote!(#scope.member(#name, #keys, |#scope| #shape)?));
        writes.push(quote!(Self::#ident #pattern => {
            #out.word(#word);
            #out.zeros(#before);
            #write
            #out.zeros(#after);
        }));
        let arm = if tag + 1 == variants.len() { quote!(_) } else { quote!(#tag) };
        reads.push(quote!(#arm => {
            #input.skip(#before);
            let #value = Self::#ident #read;
            #input.skip(#after);
            #value
        }));
    }
    let fallback = match variants.iter().position(|variant| variant.attributes.has("default")) {
        Some(tag) => quote!(::core::option::Option::Some(#tag)),
        None => quote!(::core::option::Option::None),
    };
    let (count, words) = (variants.len(), words_of(&variants));
    Parts {
        words: quote!(1 + #words),
        is_entity: quote!(false),
        shape: quote!(__tickwire::__private::Shape::choice([#(#members),*], #fallback)),
        write: quote!(match self { #(#writes)* }),
        read: quote!(match #input.tag(#count) { #(#reads)* }),
        bodies: variants.into_iter().map(|variant| variant.body).collect(),
    }
}
