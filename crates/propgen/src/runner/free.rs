//! Finds the parts of a counterexample that do not matter.
//!
//! Each part, from the outermost in, is made anew many times while the rest stays. If the property
//! fails alike every time, the part is free. Where it lies in the report is learnt from the same
//! runs: it is the stretch of a draw's `Debug` text that changed.

use std::ops::Range;

use super::found::Found;
use super::saved::word_length;
use crate::execute::{Detail, Execution, Input, Plan};
use crate::mutate::Part;
use crate::random::FULL_SIZE;

/// A part is marked if the case fails with each of so many other values. One that matters for a
/// twentieth of them then slips through under once in 100 times.
const TRIES: u64 = 100;
/// A larger counterexample is not read part by part.
const MOST_CHOICES: usize = 200;

/// Runs a case, unless time is up.
type Execute<'a> = &'a mut dyn FnMut(Plan) -> Option<Execution>;

/// For each free part, the number of its draw and its bytes in that draw's text.
pub(super) fn parts(
    execute: Execute<'_>,
    plan: &Plan,
    found: &Found,
) -> Vec<(usize, Range<usize>)> {
    let case = Part::of(&found.tokens);
    let mut all = Vec::new();
    case.visit(&mut |part| all.push(part));
    let (mut free, mut at) = (Vec::new(), 1);
    while at < all.len() && case.size() <= MOST_CHOICES {
        let mut varied = case.clone();
        if let Some(part) = varied.nth(at) {
            *part = Part::Blank;
        }
        // A span of one part is that part, but for a list, which also has a length.
        let is_wrapper = matches!(all[at], Part::Span(_, parts) if parts.len() <= 1);
        match (!is_wrapper).then(|| vary(execute, plan, found, &varied)).flatten() {
            Some(place) => {
                free.push(place);
                all[at].visit(&mut |_| at += 1);
            }
            None => at += 1,
        }
    }
    free
}

/// Where the blank of `varied` shows, if no value of it makes a difference.
fn vary(
    execute: Execute<'_>,
    plan: &Plan,
    found: &Found,
    varied: &Part,
) -> Option<(usize, Range<usize>)> {
    let (draws, cells) = (&found.failure.draws, varied.cells());
    let mut changed: Option<(usize, Range<usize>)> = None;
    for seed in 0..TRIES {
        let input = Input::Tree { cells: cells.clone(), seed: Some(seed) };
        let size = plan.size.max((seed as usize).min(FULL_SIZE / 4).min(plan.limit));
        let execution = execute(Plan { input, size, detail: Detail::Values, ..plan.clone() })?;
        let now = &execution.record.draws;
        if !execution.verdict.fault()?.is_like(&found.fault) || now.len() != draws.len() {
            return None;
        }
        let Some(draw) = (0..draws.len()).find(|&at| draws[at].1 != now[at].1) else { continue };
        let new = difference(&draws[draw].1, &now[draw].1);
        let (known, old) = changed.get_or_insert((draw, new.clone()));
        *old = Some(old.start.min(new.start)..old.end.max(new.end)).filter(|_| *known == draw)?;
    }
    let (draw, range) = changed?;
    Some((draw, whole_value(&draws[draw].1, range)?))
}

/// The bytes of `old` that are not in a start or an end that it shares with `new`.
fn difference(old: &str, new: &str) -> Range<usize> {
    let start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let ends = old.as_bytes()[start..].iter().rev().zip(new.as_bytes()[start..].iter().rev());
    start..old.len() - ends.take_while(|(a, b)| a == b).count()
}

/// Widens a range to whole words and an empty one to its brackets. `None` unless it is then one
/// value, as when a set has put its items in another order.
fn whole_value(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let (mut words, mut at) = (Vec::new(), 0);
    while at < text.len() {
        words.push(at..at + word_length(&text[at..]));
        at = words[words.len() - 1].end;
    }
    let is_mark =
        |word: &Range<usize>, marks: &str| word.len() == 1 && marks.contains(&text[word.clone()]);
    let overlaps = |word: &&Range<usize>| word.start < range.end && range.start < word.end;
    let touches = |word: &&Range<usize>| word.start <= range.end && range.start <= word.end;
    let mut taken = Vec::from_iter(words.iter().filter(overlaps));
    if taken.is_empty() {
        taken.extend(words.iter().filter(touches));
        if taken.iter().any(|word| !is_mark(word, "()[]{}, ")) {
            taken.retain(|word| !is_mark(word, "()[]{}, "));
        }
    }
    let mut depth = 0usize;
    for word in &taken {
        depth =
            (depth + usize::from(is_mark(word, "([{"))).checked_sub(is_mark(word, ")]}").into())?;
        if depth == 0 && is_mark(word, ",") && range.len() < text.len() {
            return None;
        }
    }
    let whole = taken.first()?.start..taken.last()?.end;
    // Every other value of a variant may have ended with the same bracket.
    let closers = text
        .get(whole.end..whole.end + depth)
        .filter(|it| it.chars().all(|it| ")]}".contains(it)))?;
    Some(whole.start..whole.end + closers.len())
}
