//! The first line of a stored file, which names its format and version.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A kind of file whose first line is a JSON object with its name and version.
pub struct Format {
    pub name: &'static str,
    pub version: u32,
}

#[derive(Serialize, Deserialize)]
struct FirstLine<T> {
    format: String,
    version: u32,
    #[serde(flatten)]
    rest: T,
}

impl Format {
    pub fn write(&self, out: &mut dyn Write, rest: impl Serialize) -> Result<()> {
        let line = FirstLine { format: self.name.to_owned(), version: self.version, rest };
        Ok(writeln!(out, "{}", serde_json::to_string(&line)?)?)
    }

    /// The version that a first line gives, if it is of this format.
    pub fn version_on(&self, line: &[u8]) -> Option<u32> {
        let found = serde_json::from_slice::<FirstLine<()>>(line).ok()?;
        (found.format == self.name).then_some(found.version)
    }

    pub fn is_current(&self, line: &[u8]) -> bool {
        self.version_on(line) == Some(self.version)
    }

    pub fn check<T: DeserializeOwned>(&self, line: &[u8]) -> Result<T> {
        let version =
            self.version_on(line).with_context(|| format!("it is not a {} file", self.name))?;
        ensure!(
            version <= self.version,
            "it has format version {version}, which needs a newer vvrun"
        );
        Ok(serde_json::from_slice(line)?)
    }
}
