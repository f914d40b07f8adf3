//! Finds the other files of a job's source tree that define names which it uses.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::read_text;
use crate::ir::Program;
use crate::{Error, ErrorKind};

/// The search looks at no more directory entries than this.
const MOST_ENTRIES: usize = 20_000;

struct Candidate {
    path: PathBuf,
    package: String,
    names: Vec<String>,
}

/// The job's file and, transitively, those that it needs.
pub fn load(job: &Path) -> Result<Program, Error> {
    let mut program = Program::default();
    let wanted =
        super::add_file(&mut program, &job.to_string_lossy(), &read_text(job, ErrorKind::Job)?)?;
    let Ok(job) = job.canonicalize() else { return Ok(program) };
    let mut candidates = candidates(&job, &program.files[0].package);
    let mut pending: Vec<(usize, BTreeSet<String>)> = vec![(0, wanted)];
    while let Some((file, wanted)) = pending.pop() {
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
                let path = candidates.remove(found).path;
                let text = read_text(&path, ErrorKind::Job)?;
                pending.push((
                    program.files.len(),
                    super::add_file(&mut program, &path.to_string_lossy(), &text)?,
                ));
            }
        }
    }
    Ok(program)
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
    let bytes = fs::read(&path).ok()?;
    let text = testkit_model::decode(&bytes).unwrap_or_else(|error| error.text.into());
    let (mut packages, mut names) = (Vec::new(), Vec::new());
    let mut depth = 0;
    for line in text.lines() {
        let words: Vec<_> = line
            .split(|c: char| !c.is_alphanumeric() && !"_.*/".contains(c))
            .filter(|it| !it.is_empty())
            .collect();
        match words[..] {
            [first, ..] if first.starts_with(['/', '*']) => continue,
            ["package", name, ..] if name != "object" => {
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
    Some(Candidate { path, package: packages.join("."), names })
}
