//! Finds the files of saved failures that no test reads any more, because it was renamed or moved.
//!
//! The test program lists its own tests. One that it lacks may still be in another program of the
//! crate, or behind a `cfg`, so a file counts as read if the sources declare more tests of its
//! name than the program lists.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, fs};

use crate::runner::identity::{Identity, file_safe};

/// The files of that kind beside a test's own. A process looks once in each directory.
pub fn beside(identity: &Identity, own_file: &Path) -> Vec<PathBuf> {
    static KNOWN: Mutex<BTreeMap<PathBuf, Vec<PathBuf>>> = Mutex::new(BTreeMap::new());
    if !identity.is_test {
        return Vec::new();
    }
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let files =
        known.entry(own_file.with_file_name("")).or_insert_with(|| find(identity, own_file));
    files.iter().filter(|file| *file != own_file && file.exists()).cloned().collect()
}

pub fn warning(file: &Path) -> String {
    format!(
        "no test owns the failures saved in {}, so each test runs those that fit it: if its test was renamed or moved, rename the file to match; if the test is gone, delete it",
        file.display()
    )
}

fn find(identity: &Identity, own_file: &Path) -> Vec<PathBuf> {
    let (Some(root), Some(source)) = (&identity.package.root, &identity.package.source) else {
        return Vec::new();
    };
    let directory = own_file.with_file_name("");
    let files = fs::read_dir(directory).into_iter().flatten().flatten().map(|it| it.path());
    let mut files =
        Vec::from_iter(files.filter(|it| it != own_file && it.extension() == Some("txt".as_ref())));
    files.sort();
    let tests = LazyLock::new(listed_tests);
    let code = LazyLock::new(|| code_in(&root.join(source.split('/').next().unwrap_or(""))));
    let is_orphan = |file: &PathBuf| {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        // The later properties of a test have a number.
        let stem = stem
            .rsplit_once('-')
            .filter(|it| it.1.parse::<u32>().is_ok())
            .map_or(&*stem, |it| it.0);
        let (Some((program, path)), Some((_, leaf))) =
            (stem.split_once('.'), stem.rsplit_once('.'))
        else {
            return false;
        };
        let saved = super::load(file).unwrap_or_default();
        // A property with a name of its own says nothing of its source.
        let is_named = |it: &super::Saved| it.case.meaning.is_some() && it.case.source.is_none();
        if saved.is_empty() || saved.iter().any(is_named) {
            return false;
        }
        let listed = || tests.iter().filter(|test| test.rsplit('.').next() == Some(leaf)).count();
        if program != identity.package.program {
            let is_gone = |it: &super::Saved| {
                it.case.source.as_ref().is_some_and(|it| !root.join(it).exists())
            };
            return saved.iter().all(is_gone) && listed() > 0;
        }
        // The name of a helper's property is the helper's path, and then the test's.
        let is_helped = |test: &String| {
            let helper = path.strip_suffix(test).and_then(|it| it.strip_suffix('.'));
            let helper = helper.and_then(|it| it.rsplit('.').next());
            helper.is_some_and(|it| it.ends_with('_') || code.contains(&format!("fn {it}")))
        };
        !tests.is_empty()
            && !tests.iter().any(|test| test == path || is_helped(test))
            && declared(&code, leaf) <= listed()
    };
    files.into_iter().filter(is_orphan).collect()
}

/// The program's tests, as file names spell them.
fn listed_tests() -> Vec<String> {
    let list = env::current_exe().and_then(|program| {
        Command::new(program).args(["--list", "--format=terse"]).stdin(Stdio::null()).output()
    });
    let list = list.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default();
    list.lines()
        .filter_map(|line| line.strip_suffix(": test"))
        .map(|it| file_safe(&it.replace("r#", "")))
        .collect()
}

/// All the Rust code at a path.
fn code_in(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => {
            let is_direct =
                |entry: &fs::DirEntry| entry.file_type().is_ok_and(|it| !it.is_symlink());
            entries.flatten().filter(is_direct).map(|entry| code_in(&entry.path())).collect()
        }
        Err(_) if path.extension() == Some("rs".as_ref()) => {
            fs::read_to_string(path).unwrap_or_default()
        }
        Err(_) => String::new(),
    }
}

/// How many functions of this name have a test attribute.
fn declared(code: &str, name: &str) -> usize {
    let is_test = |&(at, _): &(usize, &str)| {
        let attributes = code[..at].rsplit(['}', ';']).next().unwrap_or("");
        ["test]", "test("].iter().any(|it| attributes.contains(it)) && !attributes.contains("fn ")
    };
    code.match_indices(&format!("fn {name}(")).filter(is_test).count()
}
