use std::io::Read;
use std::path::Path;
use std::{fmt, fs, io};

use testkit_model::{Diagnostic, Source, Style, read_within};

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// The job is not Scala, is past a limit, or has no entry point.
    Job,
    /// The job uses something whose meaning natsym does not know.
    Unsupported,
    /// The config is wrong.
    Config,
    /// Input rows, sample data or a folder of tests are wrong.
    Data,
    /// Java or Spark is missing, or could not compile or start the job.
    Spark,
}

/// Why natsym could not do what was asked. A job that crashes is a result, not an error.
#[derive(Debug)]
pub struct Error(Box<Inner>);

#[derive(Debug)]
struct Inner {
    kind: ErrorKind,
    diagnostic: Diagnostic,
    name: String,
    text: String,
}

impl Error {
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, diagnostic: Diagnostic, name: &str, text: &str) -> Self {
        Self(Box::new(Inner { kind, diagnostic, name: name.to_owned(), text: text.to_owned() }))
    }

    #[doc(hidden)]
    pub fn plain(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::new(kind, Diagnostic::error(message), "", "")
    }

    #[doc(hidden)]
    pub fn io<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |error| {
            Self::plain(ErrorKind::Io, format!("cannot {verb} {}: {error}", path.display()))
        }
    }

    #[must_use]
    #[doc(hidden)]
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.0.diagnostic.help.push(text.into());
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message with the file, line and source that it is about.
    pub fn render(&self, style: Style) -> String {
        self.0.diagnostic.render(Source { name: &self.0.name, text: &self.0.text }, style)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Inner { diagnostic, name, text, .. } = &*self.0;
        if let Some(label) = diagnostic.labels.first() {
            let breaks = text.bytes().take(label.span.start).filter(|&byte| byte == b'\n').count();
            write!(f, "{name}:{}: ", breaks + 1)?;
        }
        diagnostic.fmt(f)
    }
}

impl std::error::Error for Error {}

/// The most megabytes in a job's file, a config, and any other file.
fn size_limit(kind: ErrorKind) -> usize {
    match kind {
        ErrorKind::Job => 1,
        ErrorKind::Config => 16,
        _ => 256,
    }
}

pub fn check_size(name: &str, bytes: usize, kind: ErrorKind) -> Result<(), Error> {
    match size_limit(kind) {
        limit if bytes <= limit << 20 => Ok(()),
        limit => Err(Error::plain(kind, format!("{name} is larger than the limit of {limit} MiB"))),
    }
}

/// The text of a file, or of stdin for `-`.
pub fn read_text(path: &Path, kind: ErrorKind) -> Result<String, Error> {
    let mut source: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(fs::File::open(path).map_err(Error::io("read", path))?),
    };
    let bytes = read_within(&mut source, size_limit(kind)).map_err(Error::io("read", path))?;
    match testkit_model::decode(&bytes) {
        Ok(text) => Ok(text.into_owned()),
        Err(error) => Err(Error::new(kind, error.diagnostic, &path.to_string_lossy(), &error.text)),
    }
}

/// The lines of a text as Hadoop reads them, ended by LF, CR or both.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_terminator('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}
