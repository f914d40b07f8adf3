//! Cases as text, and the files that keep them.

use std::io::ErrorKind;
use std::path::Path;
use std::{fmt, fs, io, iter};

use crate::choice::{Kind, Token};

const HEADER: &str = "propgen-failures";
const VERSION: &str = "1";
const MOST_CHOICES: usize = 1 << 24;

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

    pub fn parse(text: &str) -> Option<Self> {
        let (size, list) = text.split_once(':')?;
        let mut choices = Vec::new();
        for word in list.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            let kind = Kind::from_letter(word.chars().next()?)?;
            let (value, count) = word[1..].split_once('x').unwrap_or((&word[1..], "1"));
            let count =
                count.parse().ok().filter(|&count| count <= MOST_CHOICES - choices.len())?;
            choices.extend(iter::repeat_n((kind, value.parse().ok()?), count));
        }
        Some(Self { size: size.trim().parse::<u32>().ok()? as usize, choices })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.size)?;
        for (at, run) in self.choices.chunk_by(|a, b| a == b).enumerate() {
            write!(f, "{}{}{}", if at == 0 { "" } else { "," }, run[0].0.letter(), run[0].1)?;
            if run.len() > 1 {
                write!(f, "x{}", run.len())?;
            }
        }
        Ok(())
    }
}

fn read(path: &Path) -> io::Result<String> {
    match fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(String::new())
        }
        result => result,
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
    let name = path.display();
    let text = read(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    let mut cases = Vec::new();
    for (at, (number, line)) in lines(&text).enumerate() {
        let fault = match (line.strip_prefix(HEADER).map(str::trim), Case::parse(line)) {
            (Some(VERSION), _) => continue,
            (Some(other), _) => {
                format!("this propgen reads version {VERSION} of the format, not `{other}`")
            }
            _ if at == 0 => format!("expected `{HEADER} {VERSION}`, found `{line}`"),
            (None, None) => format!("`{line}` is not a saved case; mend or delete the line"),
            (None, Some(case)) => {
                cases.push((number, case));
                continue;
            }
        };
        return Err(format!("{name}:{number}: {fault}"));
    }
    Ok(cases)
}

pub(super) fn save(path: &Path, case: &Case, draws: &[(String, String)]) -> io::Result<()> {
    let mut text = read(path)?;
    if lines(&text).any(|line| Case::parse(line.1).as_ref() == Some(case)) {
        return Ok(());
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    if lines(&text).next().is_none() {
        text += &format!(
            "{HEADER} {VERSION}\n# Cases that once failed. They run first, so commit this file.\n"
        );
    }
    let values = Vec::from_iter(draws.iter().map(|(name, value)| format!("{name} = {value}")));
    let comment: String =
        values.join(", ").chars().filter(|it| !it.is_control()).take(200).collect();
    text += &format!("{case} # {comment}\n");
    fs::create_dir_all(path.with_file_name(""))?;
    testkit_model::replace_file(path, |out| out.write_all(text.as_bytes()))
}
