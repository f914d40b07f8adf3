//! `#[propgen::test]`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, FnArg, Ident, ItemFn, Meta, Pat, Result, Token, Type};

use crate::{argument_of, prints};

type List<T> = Punctuated<T, Token![,]>;

pub fn expand(settings: TokenStream, function: TokenStream) -> Result<TokenStream> {
    let mut function: ItemFn = syn::parse2(function)?;
    if !function.sig.generics.params.is_empty() {
        return Err(Error::new_spanned(&function.sig.generics, "a property cannot be generic"));
    }
    let (mut outer, mut runtime, mut examples) = (Vec::new(), Vec::new(), Vec::new());
    for attribute in std::mem::take(&mut function.attrs) {
        let path = attribute.path();
        let last = path.segments.last().map(|it| it.ident.to_string()).unwrap_or_default();
        let is_built_in =
            path.is_ident("test") || path.segments.iter().any(|it| it.ident == "prelude");
        match last.as_str() {
            "example" => examples
                .push((attribute.parse_args_with(List::<Expr>::parse_terminated)?, attribute)),
            "test" if is_built_in => {}
            "test" | "main" | "apply" if function.sig.asyncness.is_some() => {
                runtime.push(attribute)
            }
            _ => outer.push(attribute),
        }
    }
    let source = Ident::new("source", Span::mixed_site());
    let (draws, values) = arguments(&mut function, &examples, &source)?;
    let (visibility, name, output) =
        (function.vis.clone(), function.sig.ident.clone(), function.sig.output.clone());
    function.sig.ident = format_ident!("__propgen_body");
    function.vis = syn::Visibility::Inherited;
    let call = quote!(__propgen_body(#(#values),*));
    let case = match function.sig.asyncness {
        None => quote!(#draws #call),
        Some(_) if runtime.is_empty() => quote!(#draws ::propgen::__private::block_on(#call)),
        Some(_) => quote! {
            #(#runtime)*
            async fn __propgen_case() #output {
                let mut #source = ::propgen::__private::borrow();
                let #source = &mut #source.0;
                #draws
                #call.await
            }
            ::propgen::__private::lend(#source, __propgen_case)
        },
    };

    let (mut calls, mut check) = (Vec::new(), (quote!(check), quote!()));
    if outer.iter().any(|attribute| attribute.path().is_ident("should_panic")) {
        calls.push(quote!(.regressions(false)));
    }
    for setting in List::<Meta>::parse_terminated.parse2(settings)? {
        let (method, values) = match &setting {
            Meta::Path(method) => (method, quote!()),
            Meta::List(list) => (&list.path, list.tokens.clone()),
            Meta::NameValue(pair) => (&pair.path, pair.value.to_token_stream()),
        };
        match method.is_ident("threads") {
            true => check = (quote!(check_parallel), quote!(#values,)),
            false => calls.push(quote!(.#method(#values))),
        }
    }
    let mut function = function.into_token_stream();
    // Rewriting blurs the spans of brackets in the compiler's messages.
    if function.to_string().contains("print") {
        function = prints::guarded(function);
    }
    let ((check, threads), count) = (check, examples.len());
    Ok(quote! {
        #[::core::prelude::v1::test]
        #[allow(unnameable_test_items)]
        #(#outer)*
        #visibility fn #name() {
            #[allow(clippy::too_many_arguments)]
            #function
            ::propgen::__private::runner(::core::concat!(::core::module_path!(), "::", ::core::stringify!(#name)), #count)
                #(#calls)*
                .#check(#threads |#source: &mut ::propgen::Source| { let _ = &#source; #case });
        }
    })
}

fn is_source(of_type: &Type) -> bool {
    matches!(of_type, Type::Reference(to) if matches!(&*to.elem, Type::Path(path)
        if path.path.segments.last().is_some_and(|last| last.ident == "Source")))
}

/// The statements that draw the arguments, and the values to pass.
fn arguments(
    function: &mut ItemFn,
    examples: &[(List<Expr>, Attribute)],
    source: &Ident,
) -> Result<(TokenStream, Vec<Ident>)> {
    let (mut draws, mut values, mut drawn) = (TokenStream::new(), Vec::new(), 0);
    for input in &mut function.sig.inputs {
        let FnArg::Typed(argument) = input else {
            return Err(Error::new_spanned(input, "a property cannot take `self`"));
        };
        let of_type = &argument.ty;
        if is_source(of_type) {
            values.push(source.clone());
            continue;
        }
        let generator = match argument_of::<Expr>(&argument.attrs, "with")? {
            Some(generator) => generator.into_token_stream(),
            None => quote_spanned!(of_type.span()=> ::propgen::any::<#of_type>()),
        };
        argument.attrs.retain(|attribute| !attribute.path().is_ident("with"));
        let (value, name) = match &*argument.pat {
            Pat::Ident(pattern) => (pattern.ident.clone(), pattern.ident.to_string()),
            pattern => (format_ident!("__propgen_{drawn}"), pattern.to_token_stream().to_string()),
        };
        let pinned = examples.iter().enumerate().filter_map(|(at, example)| {
            let pinned = example.0.get(drawn)?;
            Some(quote!(if ::propgen::__private::example(#source) == ::core::option::Option::Some(#at) {
                ::propgen::__private::pinned::<#of_type>(#source, #name, #pinned)
            } else))
        });
        draws.extend(quote!(let #value: #of_type = #(#pinned)* { ::propgen::__private::argument(#source, #name, #generator) };));
        values.push(value);
        drawn += 1;
    }
    match examples.iter().find(|example| example.0.len() != drawn) {
        Some((_, attribute)) => Err(Error::new_spanned(
            attribute,
            format!("an example needs a value for each generated argument, here {drawn}"),
        )),
        None => Ok((draws, values)),
    }
}
