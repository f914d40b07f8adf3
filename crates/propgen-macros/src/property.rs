//! `#[propgen::test]`.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Expr, FnArg, Ident, ItemFn, Meta, Pat, Result, ReturnType, Token, Type,
};

use crate::attributes::generator_of;
use crate::literals::Literals;
use crate::prints;

/// The settings that take a `Duration`.
const TIMES: [&str; 4] = ["timeout", "shrink_time", "search_on", "explain_time"];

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
    let mut literals = Literals::default();
    literals.read(function.block.to_token_stream());
    examples.iter().for_each(|example| literals.read(example.0.to_token_stream()));
    let (draws, values) = arguments(&mut function, &examples, &source)?;
    let draws = quote!(::propgen::__private::start_arguments(#source); #draws ::propgen::__private::end_arguments(#source););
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
    let has = |name| outer.iter().any(|attribute| attribute.path().is_ident(name));
    let should_panic = has("should_panic");
    // `cargo propgen fuzz` knows a property by a second test beside it.
    let marker = format_ident!("__propgen_fuzz_{}", name);
    let conditions =
        outer.iter().filter(|it| it.path().is_ident("cfg") || it.path().is_ident("ignore"));
    let marker = (!should_panic).then(|| quote!(::propgen::__when_fuzzing! {
        #(#conditions)* #[allow(non_snake_case, unnameable_test_items)] #[::core::prelude::v1::test] fn #marker() {}
    }));
    for setting in List::<Meta>::parse_terminated.parse2(settings)? {
        let (method, values) = match &setting {
            Meta::Path(method) => (method, quote!()),
            Meta::List(list) => (&list.path, list.tokens.clone()),
            Meta::NameValue(pair) => (&pair.path, pair.value.to_token_stream()),
        };
        if let Ok(seconds) = syn::parse2::<syn::LitInt>(values.clone())
            && TIMES.iter().any(|name| method.is_ident(name))
        {
            let mend =
                format!("this takes a time: write `std::time::Duration::from_secs({seconds})`");
            return Err(Error::new_spanned(seconds, mend));
        }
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
    let (words, numbers) =
        (literals.words.iter().map(|word| Literal::byte_string(word)), &literals.numbers);
    let features = features();
    // What the body returns is what may be wrong with this call.
    let span = if let ReturnType::Type(_, output) = &output { output.span() } else { name.span() };
    let check = Ident::new(&check.to_string(), span);
    Ok(quote! {
        #marker
        #[::core::prelude::v1::test]
        #[allow(unnameable_test_items)]
        #(#outer)*
        #visibility fn #name() {
            #[allow(clippy::too_many_arguments)]
            #function
            ::propgen::__private::runner(&::propgen::__private::Site {
                path: ::core::concat!(::core::module_path!(), "::", ::core::stringify!(#name)),
                examples: #count,
                should_panic: #should_panic,
                root: ::core::option_env!("CARGO_MANIFEST_DIR"),
                package: ::core::option_env!("CARGO_PKG_NAME"),
                binary: ::core::option_env!("CARGO_BIN_NAME"),
                features: #features,
                words: &[#(#words),*],
                numbers: &[#(#numbers),*],
            })
                #(#calls)*
                .#check(#threads |#source: &mut ::propgen::Source| { let _ = &#source; #case });
        }
    })
}

/// The features that the crate is being compiled with, which a replay needs too. Only the
/// compiler's arguments list them.
fn features() -> String {
    let arguments = std::env::args_os().filter_map(|it| it.into_string().ok());
    let name = |it: String| Some(it.strip_prefix("feature=\"")?.strip_suffix('"')?.to_owned());
    Vec::from_iter(arguments.filter_map(name).filter(|name| name != "default")).join(",")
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
        let generator = generator_of(&argument.attrs, of_type)?;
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
        let draw = quote_spanned!(generator.span()=> ::propgen::__private::argument(#source, #name, #generator));
        draws.extend(quote!(let #value: #of_type = #(#pinned)* { #draw };));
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
