//! The value of `--cdash`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::time;

/// The value of `--cdash`.
#[derive(Clone, Debug, Default)]
pub struct Cdash {
    pub target: String,
    pub project: Option<String>,
    pub date: Option<f64>,
    pub group: Option<String>,
    pub site: Option<String>,
    pub name: Option<String>,
    /// More arguments for `curl`.
    pub curl_flags: Vec<String>,
    pub attaches_all: bool,
    /// The most bytes of a log, and of a test's attached files.
    pub file_limit: u64,
}

impl Cdash {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut items = text.split(',').map(str::trim).filter(|it| !it.is_empty());
        let target = items.next().ok_or("expected a file or a URL")?.to_owned();
        let mut cdash = Self { target, file_limit: 100 << 10, ..Self::default() };
        for item in items {
            let (key, value) =
                item.split_once('=').map_or((item, ""), |it| (it.0.trim(), it.1.trim()));
            let text = Some(value.to_owned());
            match (key, value) {
                (_, "") => return Err(format!("`{item}` is not KEY=VALUE")),
                ("project", _) => cdash.project = text,
                ("group", _) => cdash.group = text,
                ("site", _) => cdash.site = text,
                ("name", _) => cdash.name = text,
                ("date", _) => cdash.date = Some(time::parse_date(value)?),
                ("files", "all" | "nonpass") => cdash.attaches_all = value == "all",
                ("filemax", _) => {
                    cdash.file_limit = bytes(value).ok_or("`filemax` is a size such as 100KB")?
                }
                ("method", _) => {
                    let words =
                        shlex::split(value).ok_or("`method` has a quote that is not closed")?;
                    cdash.curl_flags = words.into_iter().skip(1).collect();
                }
                _ => {
                    return Err(format!(
                        "`{item}` is not one of project, date, group, site, name, files=nonpass|all and filemax"
                    ));
                }
            }
        }
        Ok(cdash)
    }

    fn is_url(&self) -> bool {
        self.target.starts_with("http://") || self.target.starts_with("https://")
    }

    /// Where to write, unless the target is a server.
    pub fn file(&self) -> Option<PathBuf> {
        (!self.is_url()).then(|| self.target.clone().into())
    }

    /// Where to submit, if the target is a server.
    pub fn url(&self, project: Option<&String>) -> Result<Option<String>> {
        if !self.is_url() || self.target.contains("submit.php?") {
            return Ok(self.is_url().then(|| self.target.clone()));
        }
        let project = self.project.as_ref().or(project);
        let project = project.context("a CDash URL needs `project=` or --cdash-project")?;
        let encode = |it: u8| {
            if it.is_ascii_alphanumeric() || b"-._".contains(&it) {
                char::from(it).to_string()
            } else {
                format!("%{it:02X}")
            }
        };
        let base = self.target.trim_end_matches("submit.php").trim_end_matches('/');
        Ok(Some(format!(
            "{base}/submit.php?project={}&FileName=Test.xml",
            project.bytes().map(encode).collect::<String>()
        )))
    }
}

/// Reads `500` or `500KB`, `2MB` or `100B`.
fn bytes(text: &str) -> Option<u64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let shift = match &*text[digits.len()..].to_lowercase() {
        "b" => 0,
        "" | "k" | "kb" => 10,
        "m" | "mb" => 20,
        _ => return None,
    };
    Some(u64::from(digits.trim().parse::<u32>().ok()?) << shift)
}
