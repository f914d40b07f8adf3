//! Finds the other files of a job's source tree that define names which it uses.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::ir::Program;
use natsym_core::error::read_text;
use natsym_core::{Error, ErrorKind};

/// The search looks at no more directory entries than this.
const MOST_ENTRIES: usize = 20_000;

struct Candidate {
    path: PathBuf,
    package: String,
    names: Vec<String>,
    /// The full name of its package object, whose members need no import.
    package_object: Option<String>,
}

/// The job's file and, transitively, those that it needs.
pub fn load(job: &Path) -> Result<Program, Error> {
    let mut program = Program::default();
    let mut pending = vec![add(&mut program, job)?];
    let Ok(job) = job.canonicalize() else { return Ok(program) };
    let mut candidates = candidates(&job, &program.files[0].package);
    while let Some((file, wanted)) = pending.pop() {
        let user = &program.files[file];
        let shares_package = |it: &mut Candidate| {
            it.package_object.as_ref().is_some_and(|it| {
                user.package == *it || user.text.contains(&format!("import {it}."))
            })
        };
        for candidate in Vec::from_iter(candidates.extract_if(.., shares_package)) {
            pending.push(add(&mut program, &candidate.path)?);
        }
        for name in wanted {
            let user = &program.files[file];
            let is_visible = |it: &Candidate| match &*it.package {
                "" => user.package.is_empty(),
                package => user.text.contains(package) || user.package.starts_with(package),
            };
            let found = candidates.iter().position(|it| it.names.contains(&name) && is_visible(it));
            if let Some(found) =
                found.filter(|_| program.classes.iter().all(|class| class.name != name))
            {
                pending.push(add(&mut program, &candidates.remove(found).path)?);
            }
        }
    }
    Ok(program)
}

/// Adds a file, and gives its number and the names that it needs from others.
fn add(program: &mut Program, path: &Path) -> Result<(usize, BTreeSet<String>), Error> {
    let text = read_text(path, ErrorKind::Job)?;
    Ok((program.files.len(), crate::lower::add_file(program, &path.to_string_lossy(), &text)?))
}

/// The tree's other Scala files, nearest to the job first.
fn candidates(job: &Path, package: &str) -> Vec<Candidate> {
    let directory = job.parent().unwrap_or(job);
    let depth = package.split('.').filter(|part| !part.is_empty()).count();
    let matching =
        directory.iter().rev().zip(package.rsplit('.')).take_while(|(a, b)| a == b).count();
    let mut sources = directory
        .ancestors()
        .take(depth + 3)
        .filter(|it| it.ends_with("src") || it.ends_with("main/scala"));
    let root = sources.next().or(directory.ancestors().nth(matching)).unwrap_or(directory);
    let is_wanted =
        |name: &str| !name.starts_with('.') && !matches!(name, "target" | "node_modules");
    // A job in no package sees only files in none, which lie beside it or just below.
    let walk = WalkDir::new(root)
        .max_depth(if depth == 0 && root == directory { 2 } else { 12 })
        .sort_by_file_name();
    let entries = walk
        .into_iter()
        .filter_entry(|it| it.depth() == 0 || is_wanted(&it.file_name().to_string_lossy()));
    let paths = entries
        .take(MOST_ENTRIES)
        .flatten()
        .filter(|it| !it.file_type().is_dir())
        .map(|entry| entry.into_path());
    let mut paths: Vec<_> =
        paths.filter(|it| it != job && it.extension().is_some_and(|it| it == "scala")).collect();
    let shared = |path: &Path| path.iter().zip(directory).take_while(|(a, b)| a == b).count();
    paths.sort_by_key(|path| (std::cmp::Reverse(shared(path)), path.iter().count()));
    paths.into_iter().filter_map(scan).collect()
}

/// What a file seems to define, read without parsing it.
fn scan(path: PathBuf) -> Option<Candidate> {
    // A pipe or a device may never end.
    let bytes = fs::read(Some(&path).filter(|it| it.is_file())?).ok()?;
    let text = testkit_model::decode(&bytes).unwrap_or_else(|error| error.text.into());
    let (mut packages, mut names) = (Vec::new(), Vec::new());
    let (mut depth, mut package_object) = (0, None);
    for line in text.lines() {
        let words: Vec<_> = line
            .split(|c: char| !c.is_alphanumeric() && !"_.*/".contains(c))
            .filter(|it| !it.is_empty())
            .collect();
        match words[..] {
            [first, ..] if first.starts_with(['/', '*']) => continue,
            ["package", "object", name, ..] => {
                package_object = Some([&packages[..], &[name]].concat().join("."));
            }
            ["package", name, ..] => {
                packages.push(name);
                continue;
            }
            _ if depth <= 0 || !line.starts_with([' ', '\t']) => {
                let definition =
                    words.windows(2).find(|pair| matches!(pair[0], "object" | "class" | "trait"));
                names.extend(definition.map(|pair| pair[1].to_owned()));
            }
            _ => {}
        }
        depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
    }
    Some(Candidate { path, package: packages.join("."), names, package_object })
}
