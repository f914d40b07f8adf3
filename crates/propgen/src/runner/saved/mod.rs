//! The files that keep failing cases.

mod case;
mod comment;
mod meaning;
pub(super) mod orphans;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

pub(crate) use case::Case;
use case::MOST_CHOICES;
pub(super) use comment::comment;
use comment::excerpt;
pub(super) use meaning::{Meaning, word_length};

const HEADER: &str = "propgen-failures";
const VERSION: &str = "2";
const MOST_CASES: usize = 100_000;
const MOST_MEBIBYTES: usize = 64;

/// A line of a file.
pub(super) struct Saved {
    pub line: usize,
    pub case: Case,
    pub comment: String,
}

impl Saved {
    /// Whether the case still stands for the values that failed, if the line can tell.
    pub fn means(&self, draws: &[(String, String)]) -> Option<bool> {
        match self.case.meaning {
            Some(meaning) => Some(meaning.fits(draws)),
            None => meaning::fits_comment(&self.comment, draws),
        }
    }
}

/// Only comments and paths can hold more than ASCII, so the bytes need not be UTF-8.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    match File::open(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        file => testkit_model::read_within(&mut file?, MOST_MEBIBYTES),
    }
}

/// The lines with their ends, which may be of any system.
fn lines(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = bytes.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(bytes.len());
        let ending = if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
        bytes.split_off(..bytes.len().min(end + ending)).filter(|line| !line.is_empty())
    })
}

/// What a line says, and its comment.
fn parts(line: &[u8]) -> (String, String) {
    let line = String::from_utf8_lossy(line);
    let (text, comment) = line.split_once('#').unwrap_or((&line, ""));
    (text.trim_start_matches('\u{feff}').trim().to_owned(), comment.trim().to_owned())
}

/// The version that a header gives.
fn version(text: &str) -> Option<&str> {
    let (name, version) = text.split_at_checked(HEADER.len())?;
    name.eq_ignore_ascii_case(HEADER).then(|| version.trim())
}

pub(super) fn load(path: &Path) -> Result<Vec<Saved>, String> {
    let bytes = read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    cases(path, &bytes)
}

fn cases(path: &Path, bytes: &[u8]) -> Result<Vec<Saved>, String> {
    let name = path.display();
    if bytes.len() > MOST_MEBIBYTES << 20 {
        return Err(format!("{name} is larger than the limit of {MOST_MEBIBYTES} MiB"));
    } else if bytes.contains(&0) {
        return Err(format!("{name} is binary or UTF-16; save it as UTF-8"));
    }
    let (mut cases, mut room) = (Vec::new(), MOST_CHOICES);
    let filled = (1..).zip(lines(bytes).map(parts)).filter(|(_, (text, _))| !text.is_empty());
    for (at, (line, (text, comment))) in filled.enumerate() {
        let fault = match version(&text) {
            Some("1" | VERSION) => continue,
            Some(other) => format!(
                "this propgen reads versions 1 and {VERSION} of the format, not `{}`",
                excerpt(other)
            ),
            None if at == 0 => format!("expected `{HEADER} {VERSION}`, found `{}`", excerpt(&text)),
            None if cases.len() == MOST_CASES => format!("there are more than {MOST_CASES} cases"),
            None => match Case::parse_within(&text, room) {
                Err(fault) => format!("{fault}; mend or delete the line"),
                Ok(case) => {
                    room -= case.choices.len();
                    cases.push(Saved { line, case, comment });
                    continue;
                }
            },
        };
        return Err(format!("{name}:{line}: {fault}"));
    }
    Ok(cases)
}

/// Adds a case, and takes out the `earlier` form of it. All other lines stay as they are.
pub(super) fn save(
    path: &Path,
    case: &Case,
    draws: &[(String, String)],
    earlier: Option<&Case>,
) -> io::Result<()> {
    // The file is replaced, so other processes are held off by a lock on its directory, where the
    // system allows one.
    static WRITING: Mutex<()> = Mutex::new(());
    let _writing = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
    fs::create_dir_all(path.with_file_name(""))?;
    let directory = File::open(path.with_file_name("."));
    if let Ok(directory) = &directory {
        crate::lock::lock_directory(directory);
    }

    let old = read(path)?;
    let known = cases(path, &old).map_err(io::Error::other)?;
    let (replaced, kept): (Vec<_>, Vec<_>) = known.iter().partition(|it| Some(&it.case) == earlier);
    let is_known =
        kept.iter().any(|it| it.case.is_same(case) && (case.is_unshrunk || it.case == *case));
    let (mut bytes, mut has_header) = (Vec::new(), false);
    for (number, line) in (1..).zip(lines(&old)) {
        if !has_header && let Some(version) = version(&parts(line).0) {
            has_header = true;
            let digit = line.iter().position(|byte| version.as_bytes() == [*byte]).unwrap_or(0);
            bytes.extend([&line[..digit], VERSION.as_bytes(), &line[digit + 1..]].concat());
        } else if replaced.iter().all(|it| it.line != number) {
            bytes.extend(line);
        }
    }
    if bytes.last().is_some_and(|last| !b"\r\n".contains(last)) {
        bytes.push(b'\n');
    }
    if !has_header {
        let note = "Cases that once failed. They run first, so commit this file.";
        bytes.extend(format!("{HEADER} {VERSION}\n# {note}\n").bytes());
    }
    if !is_known {
        bytes.extend(format!("{case} # {}\n", comment(draws)).bytes());
    }
    // A file past the limits would fail every later run.
    cases(path, &bytes).map_err(io::Error::other)?;
    testkit_model::replace_file(path, |out| out.write_all(&bytes))
}
