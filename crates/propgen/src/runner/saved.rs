//! Cases as text, and the files that keep them.

use std::fmt::{self, Write as _};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::iter;
use std::path::Path;

use crate::choice::{Kind, Token};

const HEADER: &str = "propgen-failures";
const VERSION: &str = "1";
/// In one case to replay, and in all of a file.
const MOST_CHOICES: usize = 1 << 22;
const MOST_CASES: usize = 100_000;
const MOST_MEBIBYTES: usize = 64;

/// Written `SIZE:CHOICE,CHOICE`. A choice is its kind's letter, its value, and `xCOUNT` if repeated.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Case {
    pub size: usize,
    pub choices: Vec<(Kind, i128)>,
}

impl Case {
    pub fn new(size: usize, tokens: &[Token]) -> Self {
        let choices = tokens.iter().filter_map(Token::choice);
        Self { size, choices: choices.map(|choice| (choice.domain.kind, choice.value)).collect() }
    }

    /// The error says what is wrong with the text.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::parse_within(text, MOST_CHOICES)
    }

    fn parse_within(text: &str, room: usize) -> Result<Self, String> {
        let expected =
            |what: &str, found: &str| format!("expected {what}, found `{}`", excerpt(found));
        let (size, list) =
            text.split_once(':').ok_or_else(|| expected("a case such as `4:i7`", text))?;
        let size = size.trim().parse::<u32>().map_err(|_| expected("a size", size))? as usize;
        let mut choices = Vec::new();
        for word in list.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            let (choice, count) =
                run(word).ok_or_else(|| expected("a choice such as `i7`", word))?;
            if count > room - choices.len() {
                return Err(format!("there are more than {MOST_CHOICES} choices"));
            }
            choices.extend(iter::repeat_n(choice, count));
        }
        Ok(Self { size, choices })
    }
}

fn run(word: &str) -> Option<((Kind, i128), usize)> {
    let kind = Kind::from_letter(word.chars().next()?.to_ascii_lowercase())?;
    let (value, count) = word[1..].split_once(['x', 'X']).unwrap_or((&word[1..], "1"));
    Some(((kind, value.parse().ok()?), count.parse().ok()?))
}

fn excerpt(text: &str) -> String {
    text.chars().filter(|it| !it.is_control()).take(200).collect()
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.size)?;
        for (at, run) in self.choices.chunk_by(|a, b| a == b).enumerate() {
            if at > 0 {
                f.write_char(',')?;
            }
            f.write_char(run[0].0.letter())?;
            run[0].1.fmt(f)?;
            if run.len() > 1 {
                write!(f, "x{}", run.len())?;
            }
        }
        Ok(())
    }
}

/// Only comments can hold more than ASCII, so the bytes need not be UTF-8.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    match File::open(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        file => testkit_model::read_within(&mut file?, MOST_MEBIBYTES),
    }
}

/// The lines that hold more than a comment, with their numbers.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let lines = lines.map(|line| line.split('#').next().unwrap_or("").trim());
    (1..).zip(lines).filter(|line| !line.1.is_empty())
}

/// The cases in a file, with their line numbers.
pub(super) fn load(path: &Path) -> Result<Vec<(usize, Case)>, String> {
    let bytes = read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    cases(path, &bytes)
}

fn cases(path: &Path, bytes: &[u8]) -> Result<Vec<(usize, Case)>, String> {
    let name = path.display();
    if bytes.len() > MOST_MEBIBYTES << 20 {
        return Err(format!("{name} is larger than the limit of {MOST_MEBIBYTES} MiB"));
    } else if bytes.contains(&0) {
        return Err(format!("{name} is binary or UTF-16; save it as UTF-8"));
    }
    let (mut cases, mut room) = (Vec::new(), MOST_CHOICES);
    for (at, (number, line)) in lines(&String::from_utf8_lossy(bytes)).enumerate() {
        let header =
            line.split_at_checked(HEADER.len()).filter(|it| it.0.eq_ignore_ascii_case(HEADER));
        let fault = match header.map(|header| header.1.trim()) {
            Some(VERSION) => continue,
            Some(other) => format!(
                "this propgen reads version {VERSION} of the format, not `{}`",
                excerpt(other)
            ),
            None if at == 0 => format!("expected `{HEADER} {VERSION}`, found `{}`", excerpt(line)),
            None if cases.len() == MOST_CASES => format!("there are more than {MOST_CASES} cases"),
            None => match Case::parse_within(line, room) {
                Err(fault) => format!("{fault}; mend or delete the line"),
                Ok(case) => {
                    room -= case.choices.len();
                    cases.push((number, case));
                    continue;
                }
            },
        };
        return Err(format!("{name}:{number}: {fault}"));
    }
    Ok(cases)
}

pub(super) fn save(path: &Path, case: &Case, draws: &[(String, String)]) -> io::Result<()> {
    let mut bytes = read(path)?;
    if cases(path, &bytes).map_err(io::Error::other)?.iter().any(|saved| saved.1 == *case) {
        return Ok(());
    }
    if bytes.last().is_some_and(|&last| last != b'\n') {
        bytes.push(b'\n');
    }
    if lines(&String::from_utf8_lossy(&bytes)).next().is_none() {
        let note = "Cases that once failed. They run first, so commit this file.";
        bytes.extend(format!("{HEADER} {VERSION}\n# {note}\n").bytes());
    }
    let values = Vec::from_iter(draws.iter().map(|(name, value)| format!("{name} = {value}")));
    bytes.extend(format!("{case} # {}\n", excerpt(&values.join(", "))).bytes());
    // A file past the limits would fail every later run.
    cases(path, &bytes).map_err(io::Error::other)?;
    fs::create_dir_all(path.with_file_name(""))?;
    testkit_model::replace_file(path, |out| out.write_all(&bytes))
}
