//! Has Spark read a user's file of rows, for `--sample` and `natsym run`.
//!
//! Spark gets a plain copy of each text file. Given the file itself, it would misread UTF-16, read
//! only the first of several JSON values that span lines, and take `[` in a path for a pattern.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use natsym_core::error::lines;
use natsym_sql::Row;
use natsym_sql::schema::{Column, Table};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use serde_json::value::RawValue;
use testkit_model::{decode, read_within};

use super::session::{self, Described, Session};
use crate::{Error, ErrorKind};

/// The most text in one file, unpacked.
const MOST_MEBIBYTES: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Purpose<'t> {
    /// Its values are only described, so the spaces around them do not count.
    Sample,
    /// The job runs on its rows, which have these columns if the user has declared them.
    Run(Option<&'t Table>),
}

fn read_text(path: &Path, is_packed: bool) -> Result<String, Error> {
    let file = File::open(path).map_err(Error::io("read", path))?;
    let mut source: Box<dyn Read> =
        if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let bytes = read_within(&mut source, MOST_MEBIBYTES).map_err(Error::io("read", path))?;
    let text = decode(&bytes).map_err(|it| {
        Error::new(ErrorKind::Data, it.diagnostic, &path.to_string_lossy(), &it.text)
    })?;
    Ok(text.into_owned())
}

/// The text with each JSON value on a line of its own.
fn json_lines(text: &str) -> Result<String, serde_json::Error> {
    // Spark also takes these two numbers, which Python writes and JSON lacks.
    let is_value = |line: &str| {
        serde_json::from_str::<IgnoredAny>(&line.replace("NaN", "0").replace("Infinity", "0"))
            .is_ok()
    };
    let filled = || lines(text).map(str::trim).filter(|it| !it.is_empty());
    if filled().all(is_value) {
        return Ok(filled().flat_map(|it| [it, "\n"]).collect());
    }
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    values.map(|it| Ok(it?.get().replace(['\r', '\n'], " ") + "\n")).collect()
}

/// The commonest one in the header.
fn separator(text: &str) -> Option<char> {
    let header = lines(text).find(|it| !it.trim().is_empty()).unwrap_or_default();
    ['|', '\t', ';', ','].into_iter().max_by_key(|&it| header.matches(it).count())
}

impl Session<'_> {
    /// At most so many rows of a file, or of a folder of parts. Its extension gives its format.
    pub(super) fn read_file(
        &self,
        path: &Path,
        purpose: Purpose<'_>,
        most: usize,
    ) -> Result<(Vec<Column>, Vec<Row>), Error> {
        #[derive(Deserialize)]
        struct Reply {
            columns: Vec<Described>,
            rows: Box<RawValue>,
        }
        let name = path.to_string_lossy().to_lowercase();
        let format = match name.trim_end_matches('/').trim_end_matches(".gz").rsplit('.').next() {
            Some("json" | "jsonl" | "ndjson") => "json",
            Some("txt" | "log") => "text",
            Some("csv" | "tsv") => "csv",
            _ => "parquet",
        };
        let unreadable = |cause: String| {
            let path = path.display();
            Error::plain(ErrorKind::Data, format!("cannot read {path} as {format}: {cause}"))
        };
        let mut place = path.canonicalize().map_err(Error::io("read", path))?;
        let mut options = json!({ "mode": "FAILFAST" });
        if format == "csv" {
            let is_sample = matches!(purpose, Purpose::Sample);
            // Spark would also hold a header against the names that it makes up for its blank cells.
            let checks_header = matches!(purpose, Purpose::Run(Some(_)));
            options = json!({
                "mode": "FAILFAST", "header": true, "inferSchema": true, "enforceSchema": !checks_header,
                "multiLine": true, "escape": "\"",
                "ignoreLeadingWhiteSpace": is_sample, "ignoreTrailingWhiteSpace": is_sample,
            });
        }
        if format != "parquet" && place.is_file() {
            let mut text = read_text(path, name.ends_with(".gz"))?;
            if format == "json" {
                text = json_lines(&text).map_err(|it| unreadable(it.to_string()))?;
            } else if format == "csv" {
                options["sep"] = json!(separator(&text));
                // Spark would take the first line's ending for that of all.
                text = lines(&text).flat_map(|it| [it, "\n"]).collect();
            }
            place = self.scratch_file(&format!("rows.{format}"), &text)?;
        }
        let schema = match purpose {
            Purpose::Run(Some(table)) => {
                let column = |it: &Column| format!("`{}` {}", it.name.replace('`', "``"), it.ty);
                Some(Vec::from_iter(table.columns.iter().map(column)).join(", "))
            }
            _ => None,
        };
        let mut pattern = String::from("file://");
        for c in place.to_string_lossy().chars() {
            pattern.extend("[]{}*?".contains(c).then_some('\\').into_iter().chain([c]));
        }
        let request = json!({
            "do": "sample", "path": pattern, "format": format, "options": options,
            "schema": schema, "most": most,
        });
        let reply: Reply =
            self.request(&request.to_string())?.map_err(|it| unreadable(it.to_string()))?;
        let columns = session::columns(&reply.columns);
        session::rows(Some(&reply.rows), &columns).map(|rows| (columns, rows))
    }
}

#[cfg(test)]
#[test]
fn no_json_value_is_lost() {
    for text in ["\n{ \"a\": 1}\r{\"a\": 2}\r\n \n", "{\n\"a\": 1}\n{\"a\":\n2}"] {
        assert_eq!(json_lines(text).unwrap(), "{ \"a\": 1}\n{\"a\": 2}\n");
    }
    assert_eq!(json_lines("[{},\n{}]").unwrap(), "[{}, {}]\n");
    assert_eq!(json_lines("{\"a\": NaN}").unwrap(), "{\"a\": NaN}\n");
    assert_eq!(json_lines("{}\n{“a”: 1}").unwrap_err().line(), 2);
    assert_eq!(json_lines("{}\n{},\n{}").unwrap_err().line(), 2);
}
