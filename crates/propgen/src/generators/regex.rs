//! Strings that a regular expression matches.
//!
//! The pattern's tree is walked as a generator: an alternation is a choice of variant, a repeat is a
//! list, and a class is a choice of character. So a string shrinks like any other value, and each
//! step of that still matches.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::closure::closure;
use crate::choice::{ASCII, Kind, scalar_at, scalar_place};
use crate::random::Random;
use crate::{Generator, Lengths, Source};

/// The most steps that a pattern may be sure to take. Past as many, repeats stop at their least.
const MOST_STEPS: usize = 1 << 20;
/// Compiled patterns that are kept. A property may build a new one for each case.
const MOST_REMEMBERED: usize = 1000;
const EARLY_CHARACTERS: usize = 2000;

#[derive(Debug)]
enum Part {
    Text(String),
    Class(Box<CharSet>),
    Repeat { part: Box<Part>, min: usize, max: usize },
    Sequence(Vec<Part>),
    Either(Vec<Part>),
}

/// Strings that `pattern` matches as a whole, in the syntax of the `regex` crate.
///
/// # Panics
///
/// If the pattern is invalid, can match nothing, has a word boundary or an inner anchor, or demands
/// more than a million repeats.
#[track_caller]
pub fn regex(pattern: &str) -> impl Generator<Value = String> + Clone + use<> {
    // A test's generators are made again for each case.
    static COMPILED: Mutex<BTreeMap<String, Arc<Part>>> = Mutex::new(BTreeMap::new());
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    if !compiled.contains_key(pattern) {
        let parsed = regex_syntax::parse(pattern).map_err(|error| error.to_string());
        let check = |part: Part| match part.steps() > MOST_STEPS {
            true => Err(format!("it demands more than {MOST_STEPS} repeats")),
            false => Ok(part),
        };
        if compiled.len() == MOST_REMEMBERED {
            compiled.clear();
        }
        match parsed.and_then(|tree| compile(&tree, true, true)).and_then(check) {
            Ok(part) => compiled.insert(pattern.to_owned(), Arc::new(part)),
            Err(error) => panic!("cannot generate strings for the regex `{pattern}`: {error}"),
        };
    }
    let part = Arc::clone(&compiled[pattern]);
    closure(true, move |source| {
        source.span(|source| {
            let mut text = String::new();
            part.write(source, &mut text, &mut 0);
            text
        })
    })
}

fn compile(tree: &Hir, is_first: bool, is_last: bool) -> Result<Part, String> {
    Ok(match tree.kind() {
        HirKind::Empty => Part::Text(String::new()),
        HirKind::Look(Look::Start | Look::StartLF | Look::StartCRLF) if is_first => {
            Part::Text(String::new())
        }
        HirKind::Look(Look::End | Look::EndLF | Look::EndCRLF) if is_last => {
            Part::Text(String::new())
        }
        HirKind::Look(_) => {
            return Err("word boundaries and inner anchors are not supported".into());
        }
        HirKind::Literal(literal) => Part::Text(String::from_utf8_lossy(&literal.0).into_owned()),
        HirKind::Class(Class::Unicode(set)) => {
            class(set.iter().map(|it| (it.start(), it.end())).collect())?
        }
        HirKind::Class(Class::Bytes(set)) => {
            class(set.iter().map(|it| (it.start().into(), it.end().into())).collect())?
        }
        HirKind::Repetition(repeat) => {
            let max = repeat.max.map_or(usize::MAX, |max| max as usize);
            let part = compile(&repeat.sub, is_first && max <= 1, is_last && max <= 1)?;
            Part::Repeat { part: Box::new(part), min: repeat.min as usize, max }
        }
        HirKind::Capture(group) => compile(&group.sub, is_first, is_last)?,
        HirKind::Concat(parts) => {
            let part =
                |(at, part)| compile(part, is_first && at == 0, is_last && at + 1 == parts.len());
            Part::Sequence(parts.iter().enumerate().map(part).collect::<Result<_, _>>()?)
        }
        HirKind::Alternation(parts) => Part::Either(
            parts.iter().map(|part| compile(part, is_first, is_last)).collect::<Result<_, _>>()?,
        ),
    })
}

fn class(ranges: Vec<(char, char)>) -> Result<Part, String> {
    let set = CharSet::new(&ranges);
    if set.len == 0 {
        return Err("a class in it matches nothing".into());
    }
    Ok(Part::Class(Box::new(set)))
}

/// The characters of a class, numbered from the simplest. ASCII leads.
#[derive(Debug)]
struct CharSet {
    len: usize,
    ascii: Vec<u8>,
    /// By ASCII character, its number.
    ascii_numbers: [Option<u8>; 128],
    /// The others, ascending. `\w` has hundreds of runs, so they are found by bisection.
    runs: Vec<Run>,
}

#[derive(Debug)]
struct Run {
    /// The place of its first character among all scalars, and that character's number in the class.
    first: u32,
    number: usize,
    len: usize,
}

impl CharSet {
    fn new(ranges: &[(char, char)]) -> Self {
        let holds = |byte: &u8| ranges.iter().any(|it| (it.0..=it.1).contains(&char::from(*byte)));
        let ascii = Vec::from_iter(ASCII.iter().copied().filter(holds));
        let mut ascii_numbers = [None; 128];
        for (number, &byte) in ascii.iter().enumerate() {
            ascii_numbers[usize::from(byte)] = Some(number as u8);
        }
        let (mut runs, mut number) = (Vec::new(), ascii.len());
        for &(first, last) in ranges.iter().filter(|range| !range.1.is_ascii()) {
            let first = scalar_place(first).max(128);
            let len = (scalar_place(last) - first) as usize + 1;
            runs.push(Run { first, number, len });
            number += len;
        }
        Self { len: number, ascii, ascii_numbers, runs }
    }

    fn number_of(&self, char: char) -> Option<usize> {
        if let Some(number) = self.ascii_numbers.get(char as usize) {
            return number.map(usize::from);
        }
        let place = scalar_place(char);
        let run = self.runs[..self.runs.partition_point(|run| run.first <= place)].last()?;
        let offset = (place - run.first) as usize;
        (offset < run.len).then_some(run.number + offset)
    }

    fn at(&self, number: usize) -> char {
        if let Some(&byte) = self.ascii.get(number) {
            return byte.into();
        }
        let run = &self.runs[self.runs.partition_point(|run| run.number <= number) - 1];
        scalar_at(run.first + (number - run.number) as u32)
    }

    /// Three in four are ASCII. Half of the rest are from the early scripts, such as Latin and Greek.
    fn sample(&self, random: &mut Random, hinted: Option<usize>) -> usize {
        let (roll, ascii) = (random.below(8), self.ascii.len());
        if let Some(number) = hinted {
            return number;
        }
        match roll {
            _ if ascii == self.len => random.member(ascii),
            2.. if ascii > 0 => random.member(ascii),
            0 => random.below(self.len.min(EARLY_CHARACTERS)),
            _ => random.below(self.len),
        }
    }
}

impl Part {
    /// The most steps that `write` takes if each repeat runs once, or as often as it must.
    fn steps(&self) -> usize {
        match self {
            Self::Text(literal) => literal.len().max(1),
            Self::Class(_) => 1,
            Self::Repeat { part, min, .. } => part.steps().saturating_mul(*min.max(&1)),
            Self::Sequence(parts) => parts.iter().map(Self::steps).fold(0, usize::saturating_add),
            Self::Either(parts) => parts.iter().map(Self::steps).max().unwrap_or(0),
        }
    }

    fn write(&self, source: &mut Source, text: &mut String, steps: &mut usize) {
        *steps += 1;
        match self {
            Self::Text(literal) => text.push_str(literal),
            Self::Class(set) => {
                let hinted = source.hint.take().and_then(|hint| set.number_of(hint));
                text.push(set.at(source.select(Kind::Pick, set.len, |it| set.sample(it, hinted))));
            }
            &Self::Repeat { ref part, min, max } => {
                let add = |source: &mut Source, count: &mut usize| {
                    let has_room = *count < min || *steps + text.len() < MOST_STEPS;
                    if has_room {
                        *count += 1;
                        part.write(source, text, steps);
                    }
                    has_room
                };
                let lengths = Lengths::new(min, Some(max));
                match &**part {
                    Self::Class(set) => source.fill_text(
                        "regex",
                        lengths,
                        &|it| set.number_of(it).is_some(),
                        |_| 0,
                        add,
                    ),
                    _ => source.fill("regex", lengths, true, |_| 0, add),
                };
            }
            Self::Sequence(parts) => parts.iter().for_each(|part| part.write(source, text, steps)),
            Self::Either(parts) => source.span(|source| {
                let count = parts.len();
                parts[source.select(Kind::Variant, count, |random| random.pick(count))]
                    .write(source, text, steps);
            }),
        }
    }
}
