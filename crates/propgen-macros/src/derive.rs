//! `#[derive(Arbitrary)]`.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Ident, LitInt, Result, Type, parse_quote};

use crate::attributes::{argument_of, named_generator};

/// A struct, or one variant of an enum.
struct Shape {
    build: TokenStream,
    /// The types of the fields that have no generator of their own.
    types: Vec<Type>,
    /// How often those name the type itself.
    children: usize,
    weight: Option<u32>,
}

/// How often a type's tokens name something, where a path that goes on, as in `Self::Item`, does not.
fn mentions(tokens: TokenStream, names: &dyn Fn(&Ident) -> bool) -> usize {
    let tokens = Vec::from_iter(tokens);
    let is_colon =
        |at: usize| matches!(tokens.get(at), Some(TokenTree::Punct(it)) if it.as_char() == ':');
    let count = |(at, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) => mentions(group.stream(), names),
        TokenTree::Ident(name) => usize::from(names(name) && !is_colon(at + 1)),
        _ => 0,
    };
    tokens.iter().enumerate().map(count).sum()
}

fn shape(path: TokenStream, fields: &Fields, own: &Ident, source: &Ident) -> Result<Shape> {
    let (mut steps, mut types, mut values) = (TokenStream::new(), Vec::new(), Vec::new());
    for (at, field) in fields.iter().enumerate() {
        let (of_type, value) =
            (&field.ty, field.ident.clone().unwrap_or(format_ident!("__propgen_{at}")));
        let make = match named_generator(&field.attrs)? {
            Some(generator) => {
                quote_spanned!(generator.span()=> ::propgen::Draw::draw_from(&(#generator), #source))
            }
            None => {
                types.push(of_type.clone());
                quote_spanned!(of_type.span()=> <#of_type as ::propgen::Arbitrary>::arbitrary(#source))
            }
        };
        steps.extend(quote!(let #value: #of_type = #make;));
        values.push(value);
    }
    let children = fields
        .iter()
        .map(|it| mentions(it.ty.to_token_stream(), &|it| it == own || it == "Self"))
        .sum();
    let value = match fields {
        Fields::Named(_) => quote!(#path { #(#values),* }),
        Fields::Unnamed(_) => quote!(#path(#(#values),*)),
        Fields::Unit => path,
    };
    let expect = (children > 0).then(|| quote!(#source.expect_children(#children);));
    Ok(Shape { build: quote!({ #expect #steps #value }), types, children, weight: None })
}

pub fn expand(mut item: DeriveInput) -> Result<TokenStream> {
    let (name, source) = (&item.ident, Ident::new("source", Span::mixed_site()));
    let mut shapes = Vec::new();
    match &item.data {
        Data::Struct(data) => shapes.push(shape(quote!(Self), &data.fields, name, &source)?),
        Data::Enum(data) => {
            for variant in &data.variants {
                let weight = argument_of::<LitInt>(&variant.attrs, "weight")?
                    .map(|it| it.base10_parse())
                    .transpose()?;
                let path = &variant.ident;
                if weight != Some(0) {
                    shapes.push(Shape {
                        weight,
                        ..shape(quote!(Self::#path), &variant.fields, name, &source)?
                    });
                }
            }
        }
        Data::Union(_) => {
            return Err(Error::new_spanned(name, "`Arbitrary` cannot be derived for a union"));
        }
    }
    if shapes.is_empty() {
        return Err(Error::new_spanned(name, "there is no variant to generate"));
    }
    // Values shrink toward the first variant, so leaves lead.
    shapes.sort_by_key(|shape| shape.children > 0);
    let (count, leaves) = (shapes.len(), shapes.iter().filter(|it| it.children == 0).count());
    let is_recursive = leaves < count;

    let parameters = Vec::from_iter(item.generics.type_params().map(|it| it.ident.clone()));
    let types = Vec::from_iter(shapes.iter().flat_map(|shape| &shape.types));
    let bounds = &mut item.generics.make_where_clause().predicates;
    for of_type in &types {
        let text = of_type.to_token_stream().to_string();
        for parameter in parameters.iter().filter(|_| !text.contains("PhantomData")) {
            if mentions(of_type.to_token_stream(), &|it| it == parameter) > 0 {
                bounds.push(parse_quote!(#parameter: ::propgen::Arbitrary));
            }
            // Bounds on these types themselves bring in what a set or an associated type needs.
            let needs_more = ["Set <", "Map <", "Heap <", "Range", &format!("{parameter} ::")]
                .iter()
                .any(|it| text.contains(it));
            if needs_more
                && text.contains(&parameter.to_string())
                && mentions(of_type.to_token_stream(), &|it| it == name || it == "Self") == 0
            {
                bounds.push(parse_quote!(#of_type: ::propgen::Arbitrary));
            }
        }
    }

    let names = Vec::from_iter(shapes.iter().map(|shape| shape.build.to_string()));
    let hash = format!("{name}{names:?}")
        .bytes()
        .fold(0u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    let mark =
        (0..4).fold(0u128, |mark, part| mark | 1 << (32 * part + (hash >> (24 + 8 * part)) % 32));
    let avoids =
        Vec::from_iter(shapes.iter().map(|Shape { types, children, .. }| match children {
            // A field with its own generator may recurse where the types do not show it.
            1.. if leaves > 0 => quote!(false),
            _ => quote!(true #(&& <#types as ::propgen::Arbitrary>::can_avoid(_marks))*),
        }));
    let weights = match shapes.iter().any(|shape| shape.weight.is_some()) {
        true => {
            let weights = shapes.iter().map(|shape| shape.weight.unwrap_or(1));
            quote!(::core::option::Option::Some(&[#(#weights),*]))
        }
        false => quote!(::core::option::Option::None),
    };
    let (builds, indices) =
        (Vec::from_iter(shapes.iter().map(|it| &it.build)), Vec::from_iter(0..count));
    let node = Ident::new("node", Span::mixed_site());
    let value = match builds[..] {
        [only] => only.clone(),
        _ => quote! {
            match #source.variant(&#node, (#leaves, #count), #weights, |variant, _marks| match variant {
                #(#indices => #avoids,)*
                _ => false,
            }) {
                #(#indices => #builds)*
                _ => ::core::unreachable!(),
            }
        },
    };
    let is_flat = types.is_empty() && !is_recursive;
    let (parameters, arguments, bounds) = item.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::propgen::Arbitrary for #name #arguments #bounds {
            const IS_FLAT: bool = #is_flat;

            fn arbitrary(#source: &mut ::propgen::Source) -> Self {
                let #node = #source.enter(::core::any::type_name::<Self>(), #mark, #is_recursive);
                let value = #value;
                #source.leave(#node);
                value
            }

            fn can_avoid(marks: u128) -> bool {
                let _marks = marks | #mark;
                marks & #mark != #mark && (#(#avoids)||*)
            }
        }
    })
}
