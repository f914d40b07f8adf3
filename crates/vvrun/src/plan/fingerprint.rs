//! Digests of what a result rests on, so that a change makes the result stale.
//!
//! There are two: one of what all tests share, and one of what a test has to itself.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::digests::{Digests, Parts, Scope};
use crate::files;
use crate::project::Project;
use crate::settings::Session;
use crate::suite::{Test, TestFile};

/// How much of a script is searched for imports.
const SCRIPT_BYTES: u64 = 1 << 20;

/// What all tests rest on: the programs, the config directories and the arguments.
pub fn shared(
    project: Option<&Project>,
    test_args: &[String],
    results: &Path,
    session: &Session,
    digests: &Digests,
) -> Result<String> {
    let (mut parts, settings) = (Parts::default(), &session.settings);
    if !settings.project.is_empty() {
        // Two builds may hold the same wrappers around different programs.
        let place = pathdiff::diff_paths(&settings.project, results).unwrap_or_default();
        parts.add(place.as_os_str().as_encoded_bytes());
    }
    for path in [&settings.project, &settings.bootstrap].into_iter().chain(&settings.config_dirs) {
        parts.add_digest(digests.of(path.as_ref(), Scope::Programs));
    }
    test_args.iter().for_each(|it| parts.add(it));
    if let Some(Project { path, watch: Some(names), .. }) = project {
        let directory = path.parent().unwrap_or(path);
        add_watched(&mut parts, directory, names, session, digests)
            .map_err(|it| it.context(path.display().to_string()))?;
    }
    Ok(parts.text())
}

/// What one test rests on. It is an error if something that it watches does not exist.
pub fn own<'a>(
    test: &Test,
    dependencies: impl Iterator<Item = &'a str>,
    session: &Session,
    digests: &Digests,
) -> Result<String> {
    let (mut parts, platform) = (Parts::default(), &session.settings.platform);
    parts.add(session.settings.label());
    parts.add(&session.settings.compiler);
    parts.add(test.directory());
    dependencies.for_each(|id| parts.add(id));
    let (file, directory) = (&test.family.file, test.family.file.directory());
    parts.add_digest(*file.digest.get_or_init(|| script(file, digests)));
    for name in test.named_files(platform) {
        for found in files::expand(&directory, &name) {
            let path = directory.join(&found);
            if digests.is_ignored(&path) {
                continue;
            }
            parts.add(found.as_os_str().as_encoded_bytes());
            parts.add_digest(digests.of(&path, Scope::Everything));
            if path.extension().is_some_and(|it| it == "py") {
                add_imports(&mut parts, &path, &start_of(&path), &mut BTreeSet::new(), digests);
            }
        }
    }
    add_watched(&mut parts, &directory, &test.watched(platform), session, digests)?;
    Ok(parts.text())
}

/// Whether a test's file, with what it includes and imports, differs from when this run first read it.
pub fn is_edited(file: &TestFile, digests: &Digests) -> bool {
    file.digest.get().is_some_and(|it| *it != script(file, digests))
}

fn start_of(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(4096);
    let _ = File::open(path).and_then(|it| it.take(SCRIPT_BYTES).read_to_end(&mut bytes));
    bytes
}

/// A test's file, with what it includes and imports.
fn script(file: &TestFile, digests: &Digests) -> u128 {
    let (mut parts, path) = (Parts::default(), file.absolute());
    let start = start_of(&path);
    parts.add(&start);
    if path.metadata().is_ok_and(|found| digests.is_rewritten(&path, &found)) {
        parts.add("rewritten");
    }
    let rest = (start.len() as u64 == SCRIPT_BYTES).then_some(&path);
    for path in rest.into_iter().chain(&file.includes) {
        parts.add_digest(digests.of(path, Scope::Everything));
    }
    add_imports(&mut parts, &path, &start, &mut BTreeSet::new(), digests);
    parts.digest()
}

/// Python follows the link to a script, so the script can import its neighbours without naming them
/// in its header.
fn add_imports(
    parts: &mut Parts,
    script: &Path,
    text: &[u8],
    seen: &mut BTreeSet<String>,
    digests: &Digests,
) {
    for name in imported(&String::from_utf8_lossy(text)) {
        if !seen.insert(name.to_owned()) {
            continue;
        }
        let (package, module) =
            (script.with_file_name(name), script.with_file_name(format!("{name}.py")));
        if module.is_file() {
            parts.add_digest(digests.of(&module, Scope::Everything));
            add_imports(parts, &module, &start_of(&module), seen, digests);
        } else if package.is_dir() {
            parts.add_digest(digests.of(&package, Scope::Programs));
        }
    }
}

/// The top-level names of the modules that Python text imports.
fn imported(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|it| it.contains("import "));
    let lists = lines.flat_map(|it| it.split([';', ':'])).map(str::trim_start).filter_map(|it| {
        it.strip_prefix("import ").or_else(|| it.strip_prefix("from ")?.split(',').next())
    });
    let ends_name = |it: char| !it.is_alphanumeric() && it != '_';
    let names =
        lists.flat_map(|it| it.split(',')).filter_map(move |it| it.trim().split(ends_name).next());
    names.filter(|it| !matches!(*it, "" | "vvtest_util" | "script_util" | "os" | "sys"))
}

fn add_watched(
    parts: &mut Parts,
    directory: &Path,
    names: &[String],
    session: &Session,
    digests: &Digests,
) -> Result<()> {
    for name in names {
        let found = watched(directory, name, session);
        ensure!(!found.is_empty(), "cannot watch `{name}`: there is no such file or program");
        for path in found.into_iter().filter(|it| !digests.is_ignored(it)) {
            parts.add(path.strip_prefix(directory).unwrap_or(&path).as_os_str().as_encoded_bytes());
            parts.add_digest(digests.of(&path, Scope::Everything));
        }
    }
    Ok(())
}

/// What a name in `watch` stands for: a path, the matches of a glob, or a program on `PATH`.
fn watched(directory: &Path, name: &str, session: &Session) -> Vec<PathBuf> {
    if directory.join(name).exists() {
        return vec![directory.join(name)];
    }
    let base = glob::Pattern::escape(&directory.to_string_lossy());
    let matches = glob::glob(&Path::new(&base).join(name).to_string_lossy());
    let mut found: Vec<_> = matches.into_iter().flatten().flatten().collect();
    if found.is_empty() && !name.contains('/') {
        found.extend(files::on_path(
            name,
            &session.python.environment().get("PATH").unwrap_or_default(),
        ));
    }
    found
}

#[test]
fn imports_are_found_in_each_form() {
    let text = "import a, b.c as d\n  from e.f import g, h\ntry: import i; import j # k\nimportant l\nfrom . import m";
    assert_eq!(Vec::from_iter(imported(text)), ["a", "b", "e", "i", "j"]);
}
