//! What the command prints, and the exit status of each error.

use std::{
    fmt,
    io::{self, Write},
};

use anyhow::Result;
use pattern_match::ErrorKind;

/// A verdict of "no", which is status 1.
#[derive(Debug)]
pub struct Failure(pub String);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", self.0)
    }
}

impl std::error::Error for Failure {}

/// Prints an error, and gives its exit status.
pub fn report(error: &anyhow::Error) -> u8 {
    let (text, status) = match error.downcast_ref::<pattern_match::Error>().map(|it| it.kind()) {
        Some(ErrorKind::Mismatch | ErrorKind::Refused) => (error.to_string(), 1),
        Some(_) => (error.to_string(), 2),
        None if error.is::<Failure>() => (error.to_string(), 1),
        None => (format!("error: {error:#}"), 2),
    };
    note(text);
    status
}

pub fn note(text: impl fmt::Display) {
    // There is nowhere left to report a failure to print.
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
