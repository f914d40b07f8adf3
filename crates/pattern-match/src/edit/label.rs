//! Which value a check or a capture describes: the one beside its label.
//!
//! A clause runs from a placeholder, `,`, `;` or `|` to the next. A placeholder's label is the
//! words of the clause before it, or else those of the clause after it. Without either, it is
//! known by its position after the nearest label. A check stays with its value only if all from
//! the label to the value is unchanged, spacing and punctuation aside, and no other value has a
//! claim to the label. Nor does it stay if the value's unit changes, or in doubt.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::trace::{Atom, Class, Fate, Piece, Trace, atoms, tokens};
use crate::{
    program::{Action, Item, Program},
    text::hash,
};

/// How many tokens of a label, nearest the value, are looked for in other lines.
const KEY: usize = 3;

fn ends_clause(atom: &Atom<'_>) -> bool {
    atom.class == Class::Break || atom.item.is_some() && atom.class == Class::Value
}

/// The words and numbers of the clause that starts with `outward`, nearest first, if any is a word.
/// Of several, the one next to another placeholder is left to that.
fn clause(atoms: &[Atom<'_>], mut outward: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut parts = Vec::new();
    let end = outward.find(|&at| {
        if !ends_clause(&atoms[at]) && atoms[at].class != Class::Mark {
            parts.push(at);
        }
        ends_clause(&atoms[at])
    });
    let words = parts.iter().filter(|&&at| atoms[at].class == Class::Word).count();
    if words > 1 && end.is_some_and(|at| atoms[at].item.is_some()) {
        parts.pop();
    }
    if words == 0 { Vec::new() } else { parts }
}

fn labels(atoms: &[Atom<'_>], hole: usize) -> [Vec<usize>; 2] {
    [clause(atoms, (0..hole).rev()), clause(atoms, hole + 1..atoms.len())]
}

/// A bound in seconds says nothing of minutes. Spelling a unit out, as `sec` for `s`, does not change it.
fn are_different_units(a: &[u8], b: &[u8]) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let is_spelt_out = long.starts_with(short) && long.len() > 2 && short != b"m";
    a != b && !is_spelt_out && is_unit(a) && is_unit(b)
}

fn is_unit(word: &[u8]) -> bool {
    const PREFIXES: &str = "p n u µ μ m c k g t ki mi gi ti nano micro milli kilo mega giga";
    const UNITS: &str = "s sec second min minute h hr hour day b byte bit hz flop m g w j v ev";
    let word = String::from_utf8_lossy(word).to_lowercase();
    let mut stems = PREFIXES.split(' ').chain([""]).filter_map(|prefix| word.strip_prefix(prefix));
    stems.any(|stem| {
        UNITS.split(' ').any(|unit| stem == unit || stem.strip_suffix('s') == Some(unit))
    })
}

/// Positions among a trace's pieces, in order.
struct Places(Vec<usize>);

impl Places {
    fn of(trace: &Trace<'_>, test: impl Fn(&Piece) -> bool) -> Self {
        Self((0..trace.pieces.len()).filter(|&at| test(&trace.pieces[at])).collect())
    }

    fn first_from(&self, at: usize) -> Option<usize> {
        self.0.get(self.0.partition_point(|&place| place < at)).copied()
    }

    fn last_before(&self, at: usize) -> Option<usize> {
        self.0[..self.0.partition_point(|&place| place < at)].last().copied()
    }

    fn any_in(&self, range: Range<usize>) -> bool {
        self.first_from(range.start).is_some_and(|place| place < range.end)
    }
}

/// The atoms with a check or a capture that cannot be shown to describe the same value, in order.
pub fn strays(trace: &Trace<'_>) -> Vec<usize> {
    let Trace { atoms, pieces, .. } = trace;
    if !atoms.iter().any(Atom::is_guarded) {
        return Vec::new();
    }
    let piece_of = Places::of(trace, |piece| piece.fate != Fate::Added).0;
    let edits =
        Places::of(trace, |it| it.is_edit() && matches!(it.class, Class::Word | Class::Value));
    let value_edits = Places::of(trace, |it| it.is_edit() && it.class == Class::Value);
    let old_words = Places::of(trace, |it| it.fate != Fate::Added && it.class == Class::Word);
    let [words, stops] = [Class::Word, Class::Break].map(|other| {
        Places::of(trace, |it| it.fate != Fate::Dropped && [Class::Word, other].contains(&it.class))
    });
    let added = pieces.iter().filter(|piece| piece.fate == Fate::Added);
    let added: FxHashSet<_> = added.map(|piece| &trace.text[piece.range.clone()]).collect();
    let recurs = |label: &[usize]| {
        let word = label.iter().find(|&&at| atoms[at].class == Class::Word);
        word.is_some_and(|&at| added.contains(atoms[at].text))
    };
    // As in `iter %u res %f`, where `res` says nothing of the integer.
    let names_come_first =
        atoms.iter().rfind(|it| it.class != Class::Mark).is_some_and(ends_clause);
    let changes_unit = |hole: usize, word: usize| {
        let action = atoms[hole].item.and_then(|item| trace.program.action(item));
        let new =
            words.first_from(piece_of[hole] + 1).map(|at| &trace.text[pieces[at].range.clone()]);
        action.is_some_and(Action::is_check)
            && new.is_some_and(|new| are_different_units(atoms[word].text, new))
    };
    let stays = |hole: usize| {
        let (here, [before, after]) = (piece_of[hole], labels(atoms, hole));
        let next = |places: &Places| places.first_from(here).unwrap_or(pieces.len());
        if let Some(&start) = before.last() {
            // A capture's own name is a label too, as in `was %f[err]` against `error 0.5`.
            let word = words.last_before(here).map(|at| &trace.text[pieces[at].range.clone()]);
            let slot = atoms[hole].item.and_then(|item| trace.program.store(item));
            let is_named = slot.zip(word).is_some_and(|(slot, word)| {
                slot.name.len() > 2 && word.starts_with(slot.name.as_bytes())
            }) && before.len() == 1
                && value_edits.0.is_empty();
            let has_rival = after.first().is_some_and(|&word| {
                let names_next =
                    atoms.get(word + 1).is_some_and(|it| matches!(it.text, b":" | b"="));
                let has_moved = match pieces[piece_of[word]].fate {
                    Fate::Dropped => recurs(&after),
                    _ => value_edits.any_in(here..piece_of[word]),
                };
                has_moved && !names_next && !names_come_first
            });
            (is_named || !edits.any_in(piece_of[start]..here + 1))
                && !value_edits.any_in(here..next(&stops))
                && !recurs(&before)
                && !has_rival
                && !after.first().is_some_and(|&word| changes_unit(hole, word))
        } else if let Some(&end) = after.last() {
            !edits.any_in(here..piece_of[end] + 1)
                && !value_edits.any_in(stops.last_before(here).unwrap_or(0)..here)
                && !recurs(&after)
        } else {
            let label = old_words.last_before(here);
            !label.is_some_and(|at| edits.any_in(at..here) || recurs(&[pieces[at].atom]))
                && !value_edits.any_in(label.unwrap_or(0)..next(&words))
        }
    };
    let is_stray = |&at: &usize| {
        atoms[at].is_guarded() && (pieces[piece_of[at]].fate == Fate::Dropped || !stays(at))
    };
    (0..atoms.len()).filter(is_stray).collect()
}

/// A check or a capture whose label and a value stand in some text.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub line: u32,
    pub item: &'a Item,
    /// The token of the label that is nearest the value.
    pub word: &'a [u8],
}

/// Finds the labels of some pattern lines in any text.
#[derive(Default)]
pub struct Claims<'a>(FxHashMap<u64, Claim<'a>>);

impl<'a> Claims<'a> {
    pub fn new(program: &'a Program, lines: impl Iterator<Item = u32>) -> Self {
        let mut claims = Self::default();
        for line in lines {
            let atoms = atoms(program, line);
            for (hole, atom) in atoms.iter().enumerate().filter(|(_, atom)| atom.is_guarded()) {
                let mut sides = labels(&atoms, hole).into_iter().enumerate();
                let Some(((side, label), item)) = sides.find(|it| !it.1.is_empty()).zip(atom.item)
                else {
                    continue;
                };
                let key = label
                    .iter()
                    .take(KEY)
                    .fold(side as u64, |key, &at| hash((key, atoms[at].text)));
                claims.0.entry(key).or_insert(Claim { line, item, word: atoms[label[0]].text });
            }
        }
        claims
    }

    pub fn on(&self, text: &[u8]) -> Vec<Claim<'a>> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let parts: Vec<_> = tokens(text).filter(|token| token.1 != Class::Mark).collect();
        let claim = |side: u64, outward: &mut dyn Iterator<Item = &(&[u8], Class)>| {
            let keys = outward.take(KEY).scan(side, |key, token| {
                *key = hash((*key, token.0));
                Some(*key)
            });
            keys.filter_map(|key| self.0.get(&key).copied()).last()
        };
        let claims = (0..parts.len()).flat_map(|at| {
            let sides =
                [claim(0, &mut parts[..at].iter().rev()), claim(1, &mut parts[at + 1..].iter())];
            let (value, class) = parts[at];
            sides.into_iter().flatten().filter(move |found| {
                let hole = found.item.hole;
                class == Class::Value || hole.kind.is_run() || hole.scan(value, 0).is_some()
            })
        });
        claims.collect()
    }
}
