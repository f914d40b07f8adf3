//! Finds the source files of the code under test, for their literals.
//!
//! Beside each crate that it builds, rustc writes a dep-info file, `NAME-HASH.d`, which lists the
//! crate's sources. A unit test's program is itself the code under test. An integration test adds the
//! crates that it names: those of its workspace, or the others if it names none of these.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use super::package::locate;
use crate::random::{Literal, literals};

/// How much source a process reads. Unoptimised, that takes some tens of milliseconds.
const MOST_BYTES: usize = 1 << 20;
/// A test names these to be a test.
const TOOLS: [&str; 3] = ["propgen", "proptest", "quickcheck"];

/// The literals of each file that has any. They are read when they are first wanted.
pub(super) fn literals_by_file() -> &'static [Vec<Literal>] {
    static FILES: LazyLock<Vec<Vec<Literal>>> = LazyLock::new(|| {
        let program = if cfg!(miri) { None } else { env::current_exe().ok() };
        let texts = program.map(|it| texts(&it.with_extension("d"))).unwrap_or_default();
        texts.iter().map(|text| literals(text)).filter(|it| !it.is_empty()).collect()
    });
    &FILES
}

fn texts(dep_info: &Path) -> Vec<String> {
    let own = sources(dep_info);
    let is_integration_test = own.first().is_some_and(|it| it.iter().any(|part| part == "tests"));
    if !is_integration_test {
        return read(&own, MOST_BYTES);
    }
    let mut texts = read(&own, MOST_BYTES / 4);
    let mut crates = named_crates(&dep_info.with_file_name(""), &texts);
    // Cargo gives the paths of a workspace's members from its root, and all others in full.
    let is_member = |sources: &Vec<PathBuf>| sources.first().is_some_and(|it| it.is_relative());
    if crates.iter().any(is_member) {
        crates.retain(is_member);
    }
    texts.extend(crates.iter().flat_map(|sources| read(sources, MOST_BYTES / crates.len())));
    texts
}

/// The sources of each crate in the `directory` that starts a path in the `texts`.
fn named_crates(directory: &Path, texts: &[String]) -> Vec<Vec<PathBuf>> {
    let mut names = HashSet::new();
    for text in texts {
        let is_boundary = |char: char| !char.is_alphanumeric() && !"_:".contains(char);
        let paths = text
            .split(is_boundary)
            .filter_map(|path| path.trim_start_matches(':').split_once("::"));
        names.extend(paths.map(|path| path.0).filter(|name| !TOOLS.contains(name)));
    }
    // A crate may have been built several times, also as a test, which leaves no library.
    let mut newest = BTreeMap::new();
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let file = entry.file_name();
        if let Some(stem) =
            file.to_str().and_then(|it| it.strip_suffix(".rlib")?.strip_prefix("lib"))
            && let Some((name, _)) = stem.rsplit_once('-')
            && let Some(name) = names.get(name)
        {
            let built = (entry.metadata().and_then(|it| it.modified()).ok(), stem.to_owned());
            let known = newest.entry(name).or_insert(built.clone());
            *known = built.max(known.clone());
        }
    }
    newest.values().map(|(_, stem)| sources(&directory.join(format!("{stem}.d")))).collect()
}

/// Each source has a line of its own, as a Makefile's target without prerequisites.
fn sources(dep_info: &Path) -> Vec<PathBuf> {
    let text = fs::read_to_string(dep_info).unwrap_or_default();
    let paths = text.lines().filter_map(|line| line.strip_suffix(':'));
    paths.filter(|path| path.ends_with(".rs")).map(|path| path.replace("\\ ", " ").into()).collect()
}

/// The text of the files, less each that no longer fits in the `room`.
fn read(sources: &[PathBuf], mut room: usize) -> Vec<String> {
    let text = |path: PathBuf| {
        room = room.checked_sub(fs::metadata(&path).ok()?.len().try_into().ok()?)?;
        fs::read_to_string(path).ok()
    };
    sources.iter().filter_map(|path| locate(path)).filter_map(text).collect()
}

#[test]
fn an_integration_test_adds_the_libraries_that_it_names() {
    let root = tempfile::tempdir().unwrap();
    let path = |name: &str| root.path().join(name);
    fs::create_dir(path("tests")).unwrap();
    let test = "use ::parser::other::A; propgen::check";
    for (name, source, text) in [
        ("it", "tests/a b.rs", test),
        ("parser", "parser.rs", "named"),
        ("other", "other.rs", "only a module has this name"),
        ("propgen", "propgen.rs", "a tool"),
        ("unit", "unit.rs", test),
    ] {
        fs::write(path(source), text).unwrap();
        let source = path(source).display().to_string().replace(' ', "\\ ");
        fs::write(path(&format!("{name}-1.d")), format!("x: {source}\n\n{source}:\n")).unwrap();
        fs::write(path(&format!("lib{name}-1.rlib")), "").unwrap();
    }
    assert_eq!(texts(&path("it-1.d")), [test, "named"]);
    assert_eq!(texts(&path("unit-1.d")), [test]);
    assert!(texts(&path("missing.d")).is_empty());
}
