//! A folder of tests, each in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Expected, Suite, Test, TestKind};
use crate::{Error, ErrorKind, JobOptions, read_rows};
use natsym_core::error::read_text;

/// The version of `test.json`.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    kind: TestKind,
    entry: String,
    args: Vec<String>,
    /// Tells a test as natsym wrote it from one that was edited or copied.
    #[serde(default)]
    digest: String,
    #[serde(flatten)]
    expected: Expected,
}

/// Replaces a file whole or not at all.
pub fn write_atomically(path: &Path, text: &str) -> Result<(), Error> {
    testkit_model::replace_file(path, |out| out.write_all(text.as_bytes()))
        .map_err(Error::io("write", path))
}

fn as_text(lines: &[String]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

/// The kind and number in a name such as `path-3`.
fn numbered(name: &str) -> Option<(TestKind, u32)> {
    [TestKind::Path, TestKind::Boundary, TestKind::Crash]
        .into_iter()
        .find_map(|kind| Some((kind, name.strip_prefix(&format!("{kind}-"))?.parse().ok()?)))
}

/// The names of the folders that hold a test: the user's own, and then the numbered ones in order.
fn test_names(directory: &Path) -> Result<Vec<String>, Error> {
    let entries = fs::read_dir(directory).map_err(Error::io("read", directory))?.flatten();
    let holds_a_test = |entry: &fs::DirEntry| {
        ["expected.txt", "input1.csv", "test.json"].iter().any(|it| entry.path().join(it).exists())
    };
    let mut names =
        Vec::from_iter(entries.filter(holds_a_test).map(|it| it.file_name().display().to_string()));
    names.sort_by_key(|name| (numbered(name), name.clone()));
    Ok(names)
}

/// It rests on the lines, so that a checkout's line ends do not count as an edit.
fn digest(test: &Test) -> String {
    let lines = |rows: &[String]| {
        Vec::from_iter(natsym_core::error::lines(&as_text(rows)).map(str::to_owned))
    };
    let inputs = Vec::from_iter(test.inputs.iter().map(|rows| lines(rows)));
    let content =
        serde_json::json!([test.name, inputs, lines(&test.expected.output), test.expected]);
    sha1_smol::Sha1::from(content.to_string()).digest().to_string()[..12].to_owned()
}

fn would_replace(path: &Path, cause: &str, advice: &str) -> Error {
    let message = format!("{} {cause}, and would be replaced", path.display());
    Error::plain(ErrorKind::Io, message).help(advice)
}

fn input_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (1..)
        .map(move |number| folder.join(format!("input{number}.csv")))
        .take_while(|path| path.exists())
}

impl Suite {
    /// Writes each test to a folder in `directory`, in place of the tests that natsym wrote there
    /// before. Other files stay, and it fails before it would replace anything of the user's.
    pub fn write(&self, directory: &Path) -> Result<(), Error> {
        fs::create_dir_all(directory).map_err(Error::io("create", directory))?;
        let mut old = test_names(directory)?;
        old.retain(|name| numbered(name).is_some());
        for name in &old {
            let (test, manifest) = read_test(directory, name)?;
            if manifest.is_none_or(|it| it.digest != digest(&test)) {
                let advice =
                    "to keep it as a test, give its folder a name of your own; or remove it";
                return Err(would_replace(
                    &directory.join(name),
                    "is not as natsym wrote it",
                    advice,
                ));
            }
        }
        let summary = directory.join("summary.txt");
        if summary.exists() && !read_text(&summary, ErrorKind::Io)?.contains("\nBranches: ") {
            let advice = "move it, or choose another folder";
            return Err(would_replace(&summary, "was not written by natsym", advice));
        }
        for folder in old.iter().map(|name| directory.join(name)) {
            let inputs: Vec<_> = input_files(&folder).collect();
            for file in inputs
                .into_iter()
                .chain(["expected.txt", "condition.txt", "test.json"].map(|name| folder.join(name)))
                .filter(|it| it.exists())
            {
                fs::remove_file(&file).map_err(Error::io("remove", &file))?;
            }
            // It stays if the user has put something in it.
            _ = fs::remove_dir(folder);
        }
        let entry = format!("{}.{}", self.start.class.trim_end_matches('$'), self.start.method);
        for test in &self.tests {
            let manifest = Manifest {
                format: FORMAT,
                kind: test.kind,
                entry: entry.clone(),
                args: self.start.args.clone(),
                digest: digest(test),
                expected: test.expected.clone(),
            };
            let mut files = vec![
                (
                    "test.json".to_owned(),
                    serde_json::to_string_pretty(&manifest).expect("a manifest is plain data")
                        + "\n",
                ),
                ("expected.txt".to_owned(), as_text(&test.expected.output)),
                ("condition.txt".to_owned(), as_text(&test.condition)),
            ];
            files.extend(
                (1..)
                    .zip(&test.inputs)
                    .map(|(number, rows)| (format!("input{number}.csv"), as_text(rows))),
            );
            let folder = directory.join(&test.name);
            fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
            files.iter().try_for_each(|(name, text)| write_atomically(&folder.join(name), text))?;
        }
        write_atomically(&summary, &self.summary(true))
    }
}

fn read_manifest(path: &Path) -> Result<Manifest, Error> {
    let fault =
        |cause: String| Error::plain(ErrorKind::Data, format!("{}: {cause}", path.display()));
    let json: serde_json::Value = serde_json::from_str(&read_text(path, ErrorKind::Data)?)
        .map_err(|it| fault(it.to_string()))?;
    if json["format"] != FORMAT {
        let format = &json["format"];
        return Err(fault(format!(
            "its format is {format}, and this natsym reads format {FORMAT}"
        )));
    }
    serde_json::from_value(json).map_err(|it| fault(it.to_string()))
}

fn read_test(directory: &Path, name: &str) -> Result<(Test, Option<Manifest>), Error> {
    let folder = directory.join(name);
    let manifest = Some(folder.join("test.json")).filter(|it| it.exists());
    let manifest = manifest.as_deref().map(read_manifest).transpose()?;
    let (kind, mut expected) = match &manifest {
        Some(manifest) => (manifest.kind, manifest.expected.clone()),
        None => (TestKind::Path, Expected::default()),
    };
    expected.any_order |= manifest.is_none();
    expected.output = read_rows(&folder.join("expected.txt"))?;
    let test = Test {
        name: name.to_owned(),
        kind,
        inputs: input_files(&folder).map(|path| read_rows(&path)).collect::<Result<_, _>>()?,
        condition: read_rows(&folder.join("condition.txt")).unwrap_or_default(),
        expected,
    };
    Ok((test, manifest))
}

/// Reads the tests in a folder, with the entry and the arguments that they were made for.
pub fn read_tests(directory: &Path) -> Result<(Vec<Test>, JobOptions), Error> {
    let (mut tests, mut options) = (Vec::new(), JobOptions::default());
    for name in test_names(directory)? {
        let (test, manifest) = read_test(directory, &name)?;
        if let Some(manifest) = manifest {
            (options.entry, options.args) = (Some(manifest.entry), Some(manifest.args));
        }
        tests.push(test);
    }
    if tests.is_empty() {
        return Err(Error::plain(
            ErrorKind::Data,
            format!("{} holds no tests", directory.display()),
        )
        .help("write some with `natsym JOB.scala --out DIR`"));
    }
    Ok((tests, options))
}
