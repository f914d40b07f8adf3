//! A case as text: `SIZE:CHOICE,CHOICE +MARK +MARK`.

use std::fmt::{self, Write as _};
use std::iter;

use super::excerpt;
use super::meaning::Meaning;
use crate::choice::{Kind, Token};

/// In one case to replay, and in all of a file.
pub(super) const MOST_CHOICES: usize = 1 << 22;

/// A choice is written as its kind's letter, its value, and `xCOUNT` if it is repeated.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Case {
    pub size: usize,
    pub choices: Vec<(Kind, i128)>,
    /// It fails only some of the time, so it runs several times.
    pub is_flaky: bool,
    /// It ends or hangs its process, so it runs in another.
    pub is_isolated: bool,
    /// The run that found it ended before it was shrunk.
    pub is_unshrunk: bool,
    pub meaning: Option<Meaning>,
    /// The property's source file, from the package's root.
    pub source: Option<String>,
}

impl Case {
    pub fn new(size: usize, tokens: &[Token]) -> Self {
        let choices = tokens.iter().filter_map(Token::choice);
        let choices = choices.map(|choice| (choice.domain.kind, choice.value)).collect();
        Self { size, choices, ..Self::default() }
    }

    /// Whether two lines stand for one case of one property.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.size, &self.choices, &self.meaning, &self.source)
            == (other.size, &other.choices, &other.meaning, &other.source)
    }

    /// What a shell command needs of it: one word.
    pub fn to_replay(&self) -> String {
        Self { is_unshrunk: false, meaning: None, source: None, ..self.clone() }
            .to_string()
            .replace(' ', "")
    }

    /// The error says what is wrong with the text.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::parse_within(text, MOST_CHOICES)
    }

    pub(super) fn parse_within(text: &str, room: usize) -> Result<Self, String> {
        // A number may have a plus sign too.
        let is_mark = |at: &usize| text[at + 1..].starts_with(char::is_alphabetic);
        let marks = text.match_indices('+').map(|it| it.0).find(is_mark).unwrap_or(text.len());
        let (text, marks) = text.split_at(marks);
        let (size, list) =
            text.split_once(':').ok_or_else(|| expected("a case such as `4:i7`", text))?;
        let size = size.trim().parse::<u32>().map_err(|_| expected("a size", size))? as usize;
        let mut case = Self { size, ..Self::default() };
        for word in list.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            let (choice, count) =
                run(word).ok_or_else(|| expected("a choice such as `i7`", word))?;
            if count > room - case.choices.len() {
                return Err(format!("there are more than {MOST_CHOICES} choices"));
            }
            case.choices.extend(iter::repeat_n(choice, count));
        }
        marks.split('+').skip(1).try_for_each(|mark| case.read_mark(mark.trim()))?;
        Ok(case)
    }

    fn read_mark(&mut self, mark: &str) -> Result<(), String> {
        let (name, value) = mark.split_once('=').unwrap_or((mark, ""));
        let unknown = || expected("a mark such as `+flaky`", &format!("+{mark}"));
        match (&*name.trim().to_ascii_lowercase(), value.trim()) {
            ("flaky", "") => self.is_flaky = true,
            ("isolate", "") => self.is_isolated = true,
            ("unshrunk", "") => self.is_unshrunk = true,
            ("value", text) => self.meaning = Some(Meaning::parse(text).ok_or_else(unknown)?),
            ("in", path) if !path.is_empty() => self.source = Some(path.to_owned()),
            _ => return Err(unknown()),
        }
        Ok(())
    }
}

fn expected(what: &str, found: &str) -> String {
    format!("expected {what}, found `{}`", excerpt(found))
}

fn run(word: &str) -> Option<((Kind, i128), usize)> {
    let kind = Kind::from_letter(word.chars().next()?.to_ascii_lowercase())?;
    let (value, count) = word[1..].split_once(['x', 'X']).unwrap_or((&word[1..], "1"));
    Some(((kind, value.parse().ok()?), count.parse().ok()?))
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
        let flags = [
            (self.is_flaky, "flaky"),
            (self.is_isolated, "isolate"),
            (self.is_unshrunk, "unshrunk"),
        ];
        flags.iter().filter(|flag| flag.0).try_for_each(|flag| write!(f, " +{}", flag.1))?;
        self.meaning.iter().try_for_each(|meaning| write!(f, " +value={meaning}"))?;
        self.source.iter().try_for_each(|path| write!(f, " +in={path}"))
    }
}
