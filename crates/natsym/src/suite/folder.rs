//! A folder of tests, each in a folder of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::seal::{check_replaceable, digest, is_sealed, sealed, short_hash, would_replace};
use super::write_atomically;
use super::{Expected, Suite, Test, TestKind};
use crate::{Error, ErrorKind, JobOptions};
use natsym_core::error::{lines, read_text};
use serde_json::{Map, json};

/// The version of `test.json` for a job on RDDs, and for one on DataFrames.
const FORMAT: u32 = 2;
pub const FRAMES_FORMAT: u32 = 3;

/// The summary while tests are being written.
const UNFINISHED: &str = "natsym has not finished writing these tests.\n";

/// `test.json`. What a test expects rests on the front end.
#[derive(Serialize, Deserialize)]
pub struct Manifest<T = Expected> {
    pub format: u32,
    pub kind: TestKind,
    pub entry: String,
    pub args: Vec<String>,
    /// Tells a test as natsym wrote it from one that was edited or copied.
    #[serde(default)]
    digest: String,
    /// The digest of each other file.
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(flatten)]
    pub expected: T,
}

/// A test as it is to be written.
pub struct Folder<T> {
    pub name: String,
    pub manifest: Manifest<T>,
    /// Each other file's name and lines.
    pub files: Vec<(String, Vec<String>)>,
}

pub fn read_rows(path: &Path) -> Result<Vec<String>, Error> {
    Ok(lines(&read_text(path, ErrorKind::Data)?).map(str::to_owned).collect())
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
        let is_part = |name: &String| {
            matches!(&**name, "expected.txt" | "input1.csv")
                || name.starts_with("expected.") && name.ends_with(".jsonl")
        };
        entry.path().join("test.json").exists() || own_files(&entry.path()).iter().any(is_part)
    };
    let mut names =
        Vec::from_iter(entries.filter(holds_a_test).map(|it| it.file_name().display().to_string()));
    names.sort_by_key(|name| (numbered(name), name.clone()));
    Ok(names)
}

/// The one digest of format 1, which left out `condition.txt`.
fn first_digest(test: &Test) -> String {
    short_hash(&json!([test.name, test.inputs, test.expected.output, test.expected]).to_string())
}

/// Whether each line is of a form that format 1 wrote, as that is all that tells an edit there.
fn is_first_condition(lines: &[String]) -> bool {
    let starts =
        ["line ", "the row reaches the result", "the job runs to its end", "(earlier steps"];
    lines.iter().all(|line| starts.iter().any(|start| line.starts_with(start)))
}

fn input_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (1..)
        .map(move |number| folder.join(format!("input{number}.csv")))
        .take_while(|path| path.exists())
}

impl<T: Serialize> Manifest<T> {
    pub fn new(format: u32, kind: TestKind, entry: String, args: Vec<String>, expected: T) -> Self {
        Self { format, kind, entry, args, digest: String::new(), files: BTreeMap::new(), expected }
    }

    fn own_digest(&self, name: &str) -> String {
        let Self { kind, entry, args, files, expected, .. } = self;
        short_hash(&json!([name, kind, entry, args, files, expected]).to_string())
    }
}

/// Fails unless all of a test that is there is as natsym wrote it. A killed run leaves only part.
fn check_unedited(directory: &Path, name: &str) -> Result<(), Error> {
    let folder = directory.join(name);
    let is_unedited = match read_manifest::<Map<_, _>>(&folder)? {
        None => false,
        Some(manifest) if manifest.format == 1 => {
            let (test, _) = read_test(directory, name)?;
            manifest.digest == first_digest(&test) && is_first_condition(&test.condition)
        }
        Some(manifest) => {
            let is_own = |file: String| {
                let text = read_text(&folder.join(&file), ErrorKind::Data);
                text.is_ok_and(|text| manifest.files.get(&file) == Some(&digest(&text)))
            };
            manifest.digest == manifest.own_digest(name)
                && own_files(&folder).into_iter().all(is_own)
        }
    };
    let advice = "to keep it as a test, give its folder a name of your own; or remove it";
    if is_unedited { Ok(()) } else { Err(would_replace(&folder, advice)) }
}

/// The names in a test's folder that natsym writes, but for `test.json`.
fn own_files(folder: &Path) -> Vec<String> {
    let is_own = |name: &String| {
        let number = name.strip_prefix("input").and_then(|it| it.strip_suffix(".csv"));
        number.is_some_and(|it| it.parse::<u32>().is_ok())
            || name == "expected.txt"
            || name == "condition.txt"
            || name.ends_with(".jsonl")
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().display().to_string()).filter(is_own).collect()
}

/// Writes each test to a folder in `directory`, in place of the tests that natsym wrote there before.
pub fn write_folders<T: Serialize>(
    directory: &Path,
    tests: Vec<Folder<T>>,
    text: &str,
) -> Result<(), Error> {
    fs::create_dir_all(directory).map_err(Error::io("create", directory))?;
    let (mut old, summary) = (test_names(directory)?, directory.join("summary.txt"));
    old.retain(|name| numbered(name).is_some());
    old.iter().try_for_each(|name| check_unedited(directory, name))?;
    // Format 1 had no seal, and ended with the number of tests.
    let is_first =
        |text: &str| text.lines().next_back().is_some_and(|it| it.starts_with("Tests: "));
    check_replaceable(&summary, |text| is_sealed(text) || is_first(text))?;
    write_atomically(&summary, &sealed(UNFINISHED, ""))?;
    // `test.json` comes first and goes last, so it vouches for whatever a killed run leaves.
    for folder in old.iter().map(|name| directory.join(name)) {
        for name in own_files(&folder).into_iter().chain(["test.json".into()]) {
            let file = folder.join(name);
            fs::remove_file(&file).map_err(Error::io("remove", &file))?;
        }
        // It stays if the user has put something in it.
        _ = fs::remove_dir(folder);
    }
    tests.into_iter().try_for_each(|test| write_folder(directory, test))?;
    write_atomically(&summary, &sealed(text, ""))
}

fn write_folder<T: Serialize>(directory: &Path, test: Folder<T>) -> Result<(), Error> {
    let (folder, mut manifest) = (directory.join(&test.name), test.manifest);
    let files = Vec::from_iter(test.files.into_iter().map(|(name, lines)| (name, as_text(&lines))));
    manifest.files = files.iter().map(|(name, text)| (name.clone(), digest(text))).collect();
    manifest.digest = manifest.own_digest(&test.name);
    let json = serde_json::to_string_pretty(&manifest).expect("a manifest is plain data");
    fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
    write_atomically(&folder.join("test.json"), &(json + "\n"))?;
    files.iter().try_for_each(|(name, text)| write_atomically(&folder.join(name), text))
}

impl Suite {
    /// Writes each test to a folder in `directory`, in place of the tests that natsym wrote there
    /// before. Other files stay, and it fails before it would replace anything of the user's.
    pub fn write(&self, directory: &Path) -> Result<(), Error> {
        let folders = self.tests.iter().map(|test| self.folder(test)).collect();
        write_folders(directory, folders, &self.summary(true))
    }

    fn folder(&self, test: &Test) -> Folder<Expected> {
        let inputs = (1..)
            .zip(test.inputs.clone())
            .map(|(number, rows)| (format!("input{number}.csv"), rows));
        let others = [
            ("condition.txt".into(), test.condition.clone()),
            ("expected.txt".into(), test.expected.output.clone()),
        ];
        let entry = format!("{}.{}", self.start.class.trim_end_matches('$'), self.start.method);
        let args = test.expected.args.as_ref().unwrap_or(&self.start.args).clone();
        Folder {
            name: test.name.clone(),
            manifest: Manifest::new(FORMAT, test.kind, entry, args, test.expected.clone()),
            files: inputs.chain(others).collect(),
        }
    }

    /// Fails if [`Suite::write_scalatest`] would, as `path` holds anything but an unedited suite.
    pub fn check_scalatest(path: &Path) -> Result<(), Error> {
        check_replaceable(path, is_sealed)
    }

    /// Writes [`Suite::scalatest`] to a file, unless that would replace anything of the user's.
    pub fn write_scalatest(&self, path: &Path) -> Result<(), Error> {
        Self::check_scalatest(path).and_then(|()| write_atomically(path, &self.scalatest()))
    }
}

pub fn read_manifest<T: DeserializeOwned>(folder: &Path) -> Result<Option<Manifest<T>>, Error> {
    let path = folder.join("test.json");
    if !path.exists() {
        return Ok(None);
    }
    let fault =
        |cause: String| Error::plain(ErrorKind::Data, format!("{}: {cause}", path.display()));
    let json: serde_json::Value = serde_json::from_str(&read_text(&path, ErrorKind::Data)?)
        .map_err(|it| fault(it.to_string()))?;
    let format = &json["format"];
    if !(1..=FRAMES_FORMAT).any(|known| *format == known) {
        return Err(fault(format!(
            "its format is {format}, and this natsym reads formats 1 to {FRAMES_FORMAT}"
        )));
    }
    serde_json::from_value(json).map_err(|it| fault(it.to_string()))
}

fn read_test(directory: &Path, name: &str) -> Result<(Test, Option<Manifest>), Error> {
    let folder = directory.join(name);
    let manifest: Option<Manifest> = read_manifest(&folder)?;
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

/// The names of the tests in a folder, which must be whole and have some.
pub fn stored_names(directory: &Path) -> Result<Vec<String>, Error> {
    let summary = read_text(&directory.join("summary.txt"), ErrorKind::Data);
    if summary.is_ok_and(|it| it.starts_with(UNFINISHED.trim_end())) {
        let fault = format!(
            "natsym was stopped while it wrote {}, so tests may be missing",
            directory.display()
        );
        return Err(Error::plain(ErrorKind::Data, fault).help("write them again with --out"));
    }
    let none = Error::plain(ErrorKind::Data, format!("{} holds no tests", directory.display()));
    let names = Some(test_names(directory)?).filter(|it| !it.is_empty());
    names.ok_or_else(|| none.help("write some with `natsym JOB --out DIR`"))
}

/// Reads the tests in a folder, with the entry and the arguments that they were made for.
pub fn read_tests(directory: &Path) -> Result<(Vec<Test>, JobOptions), Error> {
    let (mut tests, mut options) = (Vec::new(), JobOptions::default());
    for name in stored_names(directory)? {
        let (mut test, manifest) = read_test(directory, &name)?;
        if let Some(Manifest { entry, args, .. }) = manifest {
            options.entry = Some(entry);
            let usual = options.args.get_or_insert_with(|| args.clone());
            test.expected.args = Some(args).filter(|args| args != usual);
        }
        tests.push(test);
    }
    Ok((tests, options))
}
