//! The macros of `propgen`. Use them through that crate.

mod attributes;
mod derive;
mod literals;
mod machine;
mod prints;
mod property;

use proc_macro::TokenStream;
use syn::Error;

/// Makes a function a property test, whose arguments are generated.
///
/// - `#[with(generator)]` on an argument names its generator, which may use earlier arguments.
/// - An argument of type `&mut Source` lets the body draw more values.
/// - `#[example(a, b)]` below this attribute pins values to run first.
/// - `#[propgen::test(cases = 100, isolate, require("tag", 0.1))]` calls those methods of
///   `Runner`. `threads = N` runs the cases in parallel.
/// - The function's literals turn up in the strings, bytes and integers that are generated.
/// - With `#[should_panic]`, the test passes only if the body fails on some case.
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

/// Makes the type of an `impl` block a `propgen::state::Machine`.
///
/// - `#[rule]` marks a method as a command. `#[rule(when = self.is_open, weight = 3)]` says when it
///   may run and how often. Its arguments are generated, by `#[with(generator)]` if they have one.
/// - A rule may return a value, also in an `Option` or a `Result`, for later rules. These get it as
///   an argument of type `&T` or `&mut T`, or use it up as `#[take] name: T`.
/// - `#[invariant]` marks a method that runs at the start and after each rule.
/// - Both fail by a panic, or by returning `false` or an `Err`.
#[proc_macro_attribute]
pub fn machine(settings: TokenStream, block: TokenStream) -> TokenStream {
    machine::expand(settings.into(), block.into()).unwrap_or_else(Error::into_compile_error).into()
}
