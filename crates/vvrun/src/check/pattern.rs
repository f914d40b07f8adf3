//! Matches output against the patterns of `expect`, and blesses them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use pattern_match::{ErrorKind, Options, Pattern};
use serde::{Deserialize, Serialize};
use testkit_model::decode;

use super::Captures;

/// What `expect` says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expectation {
    /// Relative to the test's file.
    pub pattern: String,
    /// The file to match in place of the script's output, relative to the test's directory.
    pub file: Option<String>,
    pub is_for_analyze: bool,
}

impl Expectation {
    /// The bytes to match, given the part of the log that the script wrote.
    pub fn output(&self, directory: &Path, log: &str, (start, end): (u64, u64)) -> Result<Vec<u8>> {
        let name = self.file.as_deref().unwrap_or(log);
        let mut bytes = fs::read(directory.join(name))
            .with_context(|| format!("cannot read {name}, to match it with {}", self.pattern))?;
        if self.file.is_none() {
            bytes.truncate(end as usize);
            bytes.drain(..bytes.len().min(start as usize));
        }
        Ok(bytes)
    }
}

/// What messages call a text, and its bytes.
type Named<'a> = (&'a str, &'a [u8]);

fn refusal(error: pattern_match::Error) -> anyhow::Error {
    anyhow!("{}", error.to_string().trim_start_matches("error: "))
}

fn compile((name, bytes): Named<'_>) -> Result<Pattern> {
    let text = decode(bytes).with_context(|| format!("cannot read {name}"))?;
    Pattern::named(name, &text, Options::default()).map_err(refusal)
}

/// The captures, or the report of the mismatch. The outer error is a faulty pattern.
pub fn compare(pattern: Named<'_>, output: &[u8]) -> Result<Result<Captures, String>> {
    match compile(pattern)?.matches(output) {
        Ok(captures) => Ok(Ok(serde_json::from_value(serde_json::to_value(captures)?)?)),
        Err(error) if error.kind() == ErrorKind::Mismatch => Ok(Err(error.to_string())),
        Err(error) => Err(refusal(error)),
    }
}

/// The pattern, with the smallest edit that makes it match.
pub fn bless(pattern: Named<'_>, output: &[u8]) -> Result<Vec<u8>> {
    compile(pattern)?.bless(output).map(String::into_bytes).map_err(refusal)
}
