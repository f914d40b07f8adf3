//! Turns a function into one named `#[test]` for each row of a covering array.
//!
//! ```
//! use pairwise_macros::{Values, pairwise};
//!
//! #[derive(Values)]
//! enum Os {
//!     Linux,
//!     Mac,
//!     Windows,
//! }
//!
//! #[pairwise(constraint(os == Os::Mac => !cuda))]
//! fn starts(os: Os, cuda: bool, #[values(1, 8, 64)] threads: u32) {
//!     // Runs as `starts::os_linux_cuda_true_threads_8` and eight more.
//! }
//! # fn main() {}
//! ```

mod cases;
mod derive;
mod input;
mod spelling;

use proc_macro::TokenStream;

/// Makes a module with the function's name and a test for each row, named after its values.
///
/// Each argument is a `bool`, an enum that derives [`Values`], or has `#[values(a, b, ..)]` with any
/// expressions. The function may return a `Result`. Its other attributes, such as `#[ignore]` or an
/// async runtime's `#[tokio::test]`, go on every test.
///
/// | Option | Meaning |
/// |---|---|
/// | `order = 3` | Cover every combination of any three arguments. The default is 2 |
/// | `seed = 7` | Pick other rows |
/// | `constraint(os == Os::Mac => !cuda)` | Allow only such rows. It may be repeated |
/// | `constraint = r#"IF [os] = "Mac" THEN [threads] < 64"#` | The same in PICT's language |
///
/// A constraint is worked out while compiling. It can use the arguments, their values, `!`, `&&`,
/// `||`, `=>`, `<=>`, comparisons and arithmetic, but no other Rust. Enum variants compare by name.
///
/// An enum without `#[derive(Values)]` does not compile, and the error names the mend:
///
/// ```compile_fail,test_harness
/// enum Os { Linux, Mac }
///
/// #[pairwise_macros::pairwise]
/// fn starts(os: Os, cuda: bool) {}
/// ```
#[proc_macro_attribute]
pub fn pairwise(options: TokenStream, function: TokenStream) -> TokenStream {
    finish(input::Test::parse(options.into(), function.into()).and_then(cases::expand))
}

/// Lets [`pairwise`](macro@pairwise) list the variants of an enum without fields.
///
/// A macro sees only its own tokens, so this defines a hidden macro with the enum's name, which any
/// import of the enum brings along.
#[proc_macro_derive(Values)]
pub fn values(item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(derive::expand))
}

/// What the hidden macro of an enum calls, with its variants and the test that asked for them.
#[doc(hidden)]
#[proc_macro]
pub fn __with_variants(tokens: TokenStream) -> TokenStream {
    finish(input::Test::with_variants(tokens.into()).and_then(cases::module_content))
}

/// What is called in place of the hidden macro, for a type that has none.
#[doc(hidden)]
#[proc_macro]
pub fn __without_variants(probe: TokenStream) -> TokenStream {
    let path = proc_macro2::TokenStream::from(TokenStream::from_iter(probe.into_iter().skip(2)));
    let name = spelling::value(path.clone());
    let message = format!(
        "the values of `{name}` are not known; put `#[derive(Values)]` on the enum, or `#[values(..)]` on this argument"
    );
    finish(Err(syn::Error::new_spanned(path, message)))
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
