//! A folder of tests, each in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Expected, Suite, Test, TestKind};
use crate::error::read_text;
use crate::{Error, ErrorKind, JobOptions, read_rows};

/// The version of `test.json`.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    kind: TestKind,
    entry: String,
    args: Vec<String>,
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

/// The folders named like tests, in order.
fn test_folders(directory: &Path) -> Result<Vec<(TestKind, PathBuf)>, Error> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(directory).map_err(Error::io("read", directory))?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let number = |kind: TestKind| {
            Some((kind, name.strip_prefix(&format!("{kind}-"))?.parse::<u32>().ok()?, entry.path()))
        };
        folders.extend(
            [TestKind::Path, TestKind::Boundary, TestKind::Crash].into_iter().find_map(number),
        );
    }
    folders.sort();
    Ok(folders.into_iter().map(|(kind, _, path)| (kind, path)).collect())
}

fn input_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (1..)
        .map(move |number| folder.join(format!("input{number}.csv")))
        .take_while(|path| path.exists())
}

impl Suite {
    /// Writes each test to a folder in `directory`, in place of the tests that natsym wrote there
    /// before. Other files stay.
    pub fn write(&self, directory: &Path) -> Result<(), Error> {
        fs::create_dir_all(directory).map_err(Error::io("create", directory))?;
        let old = test_folders(directory)?;
        let is_foreign = |folder: &Path| {
            !folder.join("test.json").exists() && folder.join("input1.csv").exists()
        };
        if let Some((_, folder)) = old.iter().find(|(_, folder)| is_foreign(folder)) {
            let message = format!(
                "{} is not a test that natsym wrote, and would be replaced",
                folder.display()
            );
            return Err(
                Error::plain(ErrorKind::Io, message).help("move it, or choose another folder")
            );
        }
        for (_, folder) in old {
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
        write_atomically(&directory.join("summary.txt"), &self.summary(true))
    }
}

/// Reads the tests in a folder, with the entry and the arguments that they were made for.
pub fn read_tests(directory: &Path) -> Result<(Vec<Test>, JobOptions), Error> {
    let (mut tests, mut options) = (Vec::new(), JobOptions::default());
    for (kind, folder) in test_folders(directory)?.into_iter().filter(|(_, it)| {
        it.join("expected.txt").exists()
            || it.join("input1.csv").exists()
            || it.join("test.json").exists()
    }) {
        let (path, mut expected) =
            (folder.join("test.json"), Expected { any_order: true, ..Expected::default() });
        if path.exists() {
            let fault = |cause: String| {
                Error::plain(ErrorKind::Data, format!("{}: {cause}", path.display()))
            };
            let json: serde_json::Value = serde_json::from_str(&read_text(&path, ErrorKind::Data)?)
                .map_err(|it| fault(it.to_string()))?;
            if json["format"] != FORMAT {
                return Err(fault(format!(
                    "its format is {}, and this natsym reads format {FORMAT}",
                    json["format"]
                )));
            }
            let manifest: Manifest =
                serde_json::from_value(json).map_err(|it| fault(it.to_string()))?;
            (expected, options) = (
                manifest.expected,
                JobOptions { entry: Some(manifest.entry), args: Some(manifest.args) },
            );
        }
        expected.output = read_rows(&folder.join("expected.txt"))?;
        let inputs = input_files(&folder).map(|path| read_rows(&path)).collect::<Result<_, _>>()?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        tests.push(Test {
            name,
            kind,
            inputs,
            condition: read_rows(&folder.join("condition.txt")).unwrap_or_default(),
            expected,
        });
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
