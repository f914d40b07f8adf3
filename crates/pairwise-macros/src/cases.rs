//! Generates the rows and writes a test for each.

use std::collections::HashSet;

use pairwise_core::{Model, Options, Suite};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Error, Expr, FnArg, Ident, Path, Result, spanned::Spanned};

use crate::{
    input::{Argument, Settings, Test, Values},
    spelling,
};

/// More would stall the compiler.
const MAX_TESTS: usize = 10_000;

/// The function, and a module of its name for the tests.
pub fn expand(test: Test) -> Result<TokenStream> {
    let mut imports = TokenStream::new();
    for Argument { name, values } in test.arguments()? {
        let Values::VariantsOf(path) = values else { continue };
        let alias = alias(&test, &name, &path);
        // Without the derive, an import of the enum brings no macro, so the probe finds the one
        // that explains. It would wait for ever on a macro call beside it, so those go in the module.
        imports.extend(quote! {
            #[cfg(test)]
            use #path as #alias;
            #[cfg(test)]
            #[allow(unused_imports, unused_braces)]
            const _: () = {
                use ::pairwise_macros::__without_variants as #alias;
                {
                    use #path as #alias;
                    { #alias! { @probe #path } }
                }
            };
        });
    }
    let mut function = test.function.clone();
    function.attrs.retain(stays_on_function);
    for input in &mut function.sig.inputs {
        if let FnArg::Typed(typed) = input {
            typed.attrs.retain(|attribute| !attribute.path().is_ident("values"));
        }
    }
    let (name, content) = (&function.sig.ident, module_content(test)?);
    Ok(quote! {
        #imports

        #[cfg(test)]
        #function

        #[cfg(test)]
        #[allow(non_snake_case, unused_imports, clippy::wildcard_imports)]
        mod #name {
            use super::*;
            #content
        }
    })
}

/// The name under which an argument's enum, and so its macro, is imported.
fn alias(test: &Test, argument: &Ident, path: &Path) -> Ident {
    format_ident!("values_of_{}_in_{}", argument, test.function.sig.ident, span = path.span())
}

/// The tests, or a call of the macro of the next enum whose variants are not listed yet.
pub fn module_content(test: Test) -> Result<TokenStream> {
    let settings = test.settings()?;
    let mut arguments = Vec::new();
    for Argument { name, values } in test.arguments()? {
        match values {
            Values::Listed(values) => arguments.push((name, values)),
            Values::VariantsOf(path) => {
                let (alias, Test { options, function }) = (alias(&test, &name, &path), &test);
                return Ok(quote!(super::#alias! { (#options) #function }));
            }
        }
    }
    let suite = suite(&test.function.sig.ident, &arguments, &settings)?;
    tests(test, &arguments, &suite)
}

fn suite(
    test: &Ident,
    arguments: &[(Ident, Vec<Expr>)],
    settings: &Settings,
) -> Result<Suite<String>> {
    let model = |constraints: &[(String, TokenStream)]| {
        let mut builder = Model::builder();
        for (name, values) in arguments {
            builder = builder.parameter(
                name.to_string(),
                values.iter().map(|value| spelling::value(value.to_token_stream())),
            );
        }
        constraints
            .iter()
            .fold(builder, |builder, constraint| builder.constraint(&constraint.0))
            .build()
    };
    let at_test = |error| Error::new_spanned(test, error);
    model(&[]).map_err(at_test)?;
    for constraint in &settings.constraints {
        model(std::slice::from_ref(constraint))
            .map_err(|error| Error::new_spanned(&constraint.1, error))?;
    }
    let model = model(&settings.constraints).map_err(at_test)?;
    let mut options = Options::default().seed(settings.seed);
    if let Some(order) = &settings.order {
        options = options.order(order.base10_parse()?);
    }
    // A first suite that is far too large is refused before any search.
    let stop_if_huge = |progress: pairwise_core::Progress| match progress.rows {
        Some(rows) if rows > 2 * MAX_TESTS => std::ops::ControlFlow::Break(()),
        _ => std::ops::ControlFlow::Continue(()),
    };
    let suite = model.generate_observed(&options, stop_if_huge).map_err(at_test)?;
    if suite.len() > MAX_TESTS {
        let message = format!(
            "this would make {} tests, and the limit is {MAX_TESTS}; lower the order",
            suite.len()
        );
        return Err(Error::new_spanned(test, message));
    }
    Ok(suite)
}

fn is_test_attribute(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == "test")
}

fn stays_on_function(attribute: &Attribute) -> bool {
    ["doc", "allow", "expect", "warn", "deny"].iter().any(|name| attribute.path().is_ident(name))
}

fn tests(
    Test { function, .. }: Test,
    arguments: &[(Ident, Vec<Expr>)],
    suite: &Suite<String>,
) -> Result<TokenStream> {
    let mut moved = function.attrs;
    moved.retain(|attribute| !stays_on_function(attribute));
    let (asyncness, output, name) =
        (function.sig.asyncness, function.sig.output.clone(), function.sig.ident.clone());
    if !moved.iter().any(is_test_attribute) {
        if asyncness.is_some() {
            return Err(Error::new_spanned(
                asyncness,
                "put your runtime's attribute, such as `#[tokio::test]`, below `#[pairwise]`",
            ));
        }
        moved.push(syn::parse_quote!(#[test]));
    }

    let labels: Vec<_> =
        suite.parameters().iter().map(|parameter| spelling::labels(parameter.values())).collect();
    let (wait, mut taken) = (asyncness.map(|_| quote!(.await)), HashSet::new());
    let cases = suite.rows().map(|row| {
        let parts = row
            .indices()
            .enumerate()
            .map(|(place, index)| format!("{}_{}", arguments[place].0, labels[place][index]));
        let mut case = parts.collect::<Vec<_>>().join("_");
        while !taken.insert(case.clone()) {
            case.push('_');
        }
        let case = Ident::new(&case, name.span());
        let values = row.indices().zip(arguments).map(|(index, argument)| &argument.1[index]);
        quote! { #(#moved)* #asyncness fn #case() #output { super::#name(#(#values),*) #wait } }
    });
    Ok(cases.collect())
}

#[cfg(test)]
#[test]
fn wrong_uses_say_what_to_do() {
    let error = |options: &str, function: &str| {
        let test = Test::parse(options.parse().unwrap(), function.parse().unwrap());
        test.and_then(expand).expect_err("this use is wrong").to_string()
    };
    let flags = "fn f(a: bool, b: bool) {}";
    for (options, function, advice) in [
        ("", "struct S;", "goes on a function"),
        ("", "fn f() {}", "no arguments"),
        ("", "fn f(n: u32) {}", "#[values(1, 2, 8)]"),
        ("", "fn f(#[values()] n: u32) {}", "at least one"),
        ("", "fn f((a, b): (bool, bool)) {}", "plain name"),
        ("", "async fn f(a: bool) {}", "tokio::test"),
        ("strength = 2", flags, "`order`, `seed`"),
        ("order = 3", flags, "from 1 to 2"),
        ("constraint(a && c)", flags, "no parameter `c`"),
        ("constraint(a), constraint(!a)", flags, "clash"),
        (
            "constraint(os == Os::Max)",
            "fn f(#[values(Os::Mac, Os::Linux)] os: Os) {}",
            "did you mean `Mac`",
        ),
    ] {
        assert!(error(options, function).contains(advice), "{}", error(options, function));
    }
}
