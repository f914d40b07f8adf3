//! The vocabulary that the testkit tools share.
//!
//! Without features this crate has no dependencies, so it adds almost nothing to a build.

#[cfg(feature = "decode")]
mod decode;
mod diagnostic;
#[cfg(feature = "render")]
mod render;
mod replace;
mod seed;
mod value;

#[cfg(feature = "decode")]
pub use decode::{DecodeError, decode};
pub use diagnostic::{Diagnostic, Label, Severity, Source, Span};
#[cfg(feature = "render")]
pub use render::Style;
pub use replace::replace_file;
pub use seed::Seed;
pub use value::{Number, Value};
