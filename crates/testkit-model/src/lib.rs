//! The vocabulary that the testkit tools share.
//!
//! Without features this crate has no dependencies, so it adds almost nothing to a build.
//!
//! ```
//! use testkit_model::{Diagnostic, Span, Value};
//!
//! let line = "tolerance = 1e-3";
//! let value = Value::from(&line[12..]);
//! assert_eq!(value.number(), Value::from("0.001").number());
//!
//! let error = Diagnostic::error(format!("{value} is too loose")).at(Span::of(&line[12..], line));
//! assert_eq!(error.to_string(), "1e-3 is too loose");
//! ```

mod boundary;
#[cfg(feature = "decode")]
mod decode;
mod diagnostic;
mod read;
#[cfg(feature = "render")]
mod render;
mod replace;
mod seed;
mod value;

pub use boundary::CharBoundary;
#[cfg(feature = "decode")]
pub use decode::{DecodeError, decode, read_text};
pub use diagnostic::{Diagnostic, Label, Severity, Source, Span};
pub use read::read_within;
#[cfg(feature = "render")]
pub use render::Style;
pub use replace::{is_stream, replace_file};
pub use seed::{Seed, mix};
pub use value::{Number, Value};
