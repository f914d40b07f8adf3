//! Strings that a regular expression matches.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::closure;
use crate::choice::{ASCII, Kind, scalar_at, scalar_place};
use crate::{Generator, Lengths, Source};

/// The most steps that a pattern may be sure to take. Past as many, repeats stop at their least.
const MOST_STEPS: usize = 1 << 20;
const MOST_REMEMBERED: usize = 1000;

#[derive(Debug)]
enum Part {
    Text(String),
    /// Runs of characters as a first place and a count, simplest first. ASCII leads.
    Class {
        runs: Vec<(u32, usize)>,
        ascii: usize,
        total: usize,
    },
    Repeat {
        part: Box<Part>,
        min: usize,
        max: usize,
    },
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
    let holds = |byte: &&u8| ranges.iter().any(|it| (it.0..=it.1).contains(&char::from(**byte)));
    let mut runs: Vec<_> = ASCII.iter().filter(holds).map(|&byte| (byte.into(), 1)).collect();
    let ascii = runs.len();
    for &(first, last) in ranges.iter().filter(|range| !range.1.is_ascii()) {
        let first = scalar_place(first).max(128);
        runs.push((first, (scalar_place(last) - first) as usize + 1));
    }
    match runs.iter().map(|run| run.1).sum() {
        0 => Err("a class in it matches nothing".into()),
        total => Ok(Part::Class { runs, ascii, total }),
    }
}

impl Part {
    /// The most steps that `write` takes if each repeat runs once, or as often as it must.
    fn steps(&self) -> usize {
        match self {
            Self::Text(literal) => literal.len().max(1),
            Self::Class { .. } => 1,
            Self::Repeat { part, min, .. } => part.steps().saturating_mul(*min.max(&1)),
            Self::Sequence(parts) => parts.iter().map(Self::steps).fold(0, usize::saturating_add),
            Self::Either(parts) => parts.iter().map(Self::steps).max().unwrap_or(0),
        }
    }

    /// Where a class has this character.
    fn place_of(&self, char: char) -> Option<usize> {
        let Self::Class { runs, ascii, .. } = self else { return None };
        let (wanted, mut place) = (scalar_place(char), 0);
        for &(first, count) in if char.is_ascii() { &runs[..*ascii] } else { runs } {
            if wanted >= first && ((wanted - first) as usize) < count {
                return Some(place + (wanted - first) as usize);
            }
            place += count;
        }
        None
    }

    fn write(&self, source: &mut Source, text: &mut String, steps: &mut usize) {
        *steps += 1;
        match self {
            Self::Text(literal) => text.push_str(literal),
            &Self::Class { ref runs, ascii, total } => {
                let hinted = source.hint.take().and_then(|hint| self.place_of(hint));
                let mut place =
                    source.select(Kind::Pick, total, |random| match (hinted, random.below(8)) {
                        (Some(place), _) => place,
                        _ if ascii == total => random.member(total),
                        (_, 2..) if ascii > 0 => random.member(ascii),
                        (_, 0) => random.below(total.min(2000)),
                        _ => random.below(total),
                    });
                let skipped = place.min(ascii);
                place -= skipped;
                for &(first, count) in &runs[skipped..] {
                    if place < count {
                        return text.push(scalar_at(first + place as u32));
                    }
                    place -= count;
                }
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
                match **part {
                    Self::Class { .. } => source.fill_text(
                        "regex",
                        lengths,
                        &|it| part.place_of(it).is_some(),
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
