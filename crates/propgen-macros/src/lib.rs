//! The macros of `propgen`. Use them through that crate.

mod derive;
mod prints;
mod property;

use proc_macro::TokenStream;
use syn::{Attribute, Error, Result, parse::Parse};

/// Makes a function a property test, whose arguments are generated.
///
/// - `#[with(generator)]` on an argument names its generator, which may use earlier arguments.
/// - An argument of type `&mut Source` lets the body draw more values.
/// - `#[example(a, b)]` below this attribute pins values to run first.
/// - `#[propgen::test(cases = 100, isolate, require("tag", 0.1))]` calls those methods of
///   `Runner`. `threads = N` runs the cases in parallel.
/// - An async function may have a runtime's attribute, such as `#[tokio::test]`.
#[proc_macro_attribute]
pub fn test(settings: TokenStream, function: TokenStream) -> TokenStream {
    property::expand(settings.into(), function.into())
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

/// Implements `Arbitrary` for a struct or an enum, which may be generic or recursive.
///
/// - `#[with(generator)]` on a field names its generator, which may use earlier named fields.
/// - `#[weight(N)]` on a variant sets how often it occurs. The default is 1, and 0 is never.
#[proc_macro_derive(Arbitrary, attributes(with, weight))]
pub fn arbitrary(item: TokenStream) -> TokenStream {
    syn::parse(item).and_then(derive::expand).unwrap_or_else(Error::into_compile_error).into()
}

/// The argument of the attribute called `name`, if there is one.
fn argument_of<T: Parse>(attributes: &[Attribute], name: &str) -> Result<Option<T>> {
    let mut found = attributes.iter().filter(|attribute| attribute.path().is_ident(name));
    match (found.next(), found.next()) {
        (_, Some(second)) => Err(Error::new_spanned(second, format!("`{name}` is given twice"))),
        (first, None) => first.map(Attribute::parse_args).transpose(),
    }
}
