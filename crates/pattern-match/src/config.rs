//! What users may change about the language.

use std::{fmt, sync::Arc};

use crate::{Value, scan::Kind};

/// The traits of a pattern language. Each method has the standard behaviour as its default.
///
/// ```
/// use pattern_match::{Config, Function, Pattern, Placeholder, Value};
///
/// struct Mine;
///
/// impl Config for Mine {
///     fn escape(&self) -> char {
///         '$'
///     }
///
///     fn placeholder(&self, name: &str) -> Option<Placeholder> {
///         match name {
///             "int" => Placeholder::builtin("d"),
///             "yes" => Some(Placeholder::new(|text| {
///                 text.starts_with(b"yes").then_some((3, Value::Bool(true)))
///             })),
///             _ => Placeholder::builtin(name),
///         }
///     }
///
///     fn function(&self, name: &str) -> Option<Function> {
///         (name == "dozen?").then(|| Function::new(1, |a| Ok((a[0].as_i64() == Some(12)).into())))
///     }
/// }
///
/// let pattern = Pattern::with_config("$<int>{dozen? this}% $<yes>", Mine)?;
/// pattern.matches("12% yes")?;
/// # Ok::<(), pattern_match::Error>(())
/// ```
pub trait Config: Send + Sync + 'static {
    /// The special character. It may not be a letter, a digit, a space or a bracket.
    fn escape(&self) -> char {
        '%'
    }

    /// What `%<name>` means. `%d` asks for the name `d`.
    fn placeholder(&self, name: &str) -> Option<Placeholder> {
        Placeholder::builtin(name)
    }

    /// A function for Scheme predicates. It hides a built-in function of the same name.
    fn function(&self, _name: &str) -> Option<Function> {
        None
    }

    /// Whether to drop colour codes and other terminal escapes from the output.
    fn strip_ansi(&self) -> bool {
        false
    }

    /// Whether every pattern acts as if it began with `%(ignore-spacing)`.
    fn ignore_spacing(&self) -> bool {
        false
    }
}

/// The standard language, with the settings that need no code.
///
/// ```
/// use pattern_match::{Options, Pattern};
///
/// let options = Options::default().escape('$').ignore_spacing(true);
/// Pattern::with_config("$u% done", options)?.matches("  50%   done")?;
/// # Ok::<(), pattern_match::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(crate) escape: char,
    pub(crate) strip_ansi: bool,
    pub(crate) ignore_spacing: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { escape: '%', strip_ansi: false, ignore_spacing: false }
    }
}

impl Options {
    /// The special character, which may not be a letter, a digit, a space or a bracket. The default
    /// is `%`.
    pub fn escape(self, escape: char) -> Self {
        Self { escape, ..self }
    }

    /// Whether to drop colour codes and other terminal escapes from the output. By default they stay.
    pub fn strip_ansi(self, strip_ansi: bool) -> Self {
        Self { strip_ansi, ..self }
    }

    /// Whether every pattern acts as if it began with `%(ignore-spacing)`. By default none does.
    pub fn ignore_spacing(self, ignore_spacing: bool) -> Self {
        Self { ignore_spacing, ..self }
    }
}

impl Config for Options {
    fn escape(&self) -> char {
        self.escape
    }

    fn strip_ansi(&self) -> bool {
        self.strip_ansi
    }

    fn ignore_spacing(&self) -> bool {
        self.ignore_spacing
    }
}

pub(crate) type Reader = Arc<dyn Fn(&[u8]) -> Option<(usize, Value)> + Send + Sync>;

/// A way to read a value from a line.
#[derive(Clone)]
pub struct Placeholder(pub(crate) Reading);

#[derive(Clone)]
pub(crate) enum Reading {
    Builtin(Kind),
    Custom(Reader),
}

impl Placeholder {
    /// A parser that gets the rest of the line, and returns how many bytes it read and their value.
    /// It may be called several times for one place.
    pub fn new(parse: impl Fn(&[u8]) -> Option<(usize, Value)> + Send + Sync + 'static) -> Self {
        Self(Reading::Custom(Arc::new(parse)))
    }

    /// The standard placeholder of this name, such as `d` or `uuid`.
    #[inline]
    pub fn builtin(name: &str) -> Option<Self> {
        Kind::named(name).map(|kind| Self(Reading::Builtin(kind)))
    }
}

impl fmt::Debug for Placeholder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Placeholder").finish_non_exhaustive()
    }
}

type Body = Arc<dyn Fn(&[Value]) -> Result<Value, String> + Send + Sync>;

/// A predicate function written in Rust.
#[derive(Clone)]
pub struct Function {
    pub(crate) arity: usize,
    pub(crate) body: Body,
}

impl Function {
    /// A function of exactly `arity` arguments. An `Err` ends the match with that message.
    pub fn new(
        arity: usize,
        body: impl Fn(&[Value]) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        Self { arity, body: Arc::new(body) }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("arity", &self.arity).finish_non_exhaustive()
    }
}
