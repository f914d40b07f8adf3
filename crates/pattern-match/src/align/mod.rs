//! Lines up a pattern with output that does not match it, for the report and for blessing.
//!
//! [`search`] finds the cheapest list of [`Step`]s: lines that match, fail a check, are missing or are
//! extra. Within each run of differences, [`relate`] then pairs extra lines with the missing ones that
//! they resemble, so that a report can say "expected this, found that".
//!
//! An alignment gives no verdict. A poor one makes a longer report or a refusal to bless, never a pass.

mod search;
mod step;

use smallvec::SmallVec;

pub use self::step::{Event, Step, Window};
use crate::{
    line::Matcher,
    order::order,
    program::{NONE, Op, Program},
    text::words,
};

/// How many pairs of lines are compared to relate extra lines to missing ones.
const COMPARISONS: usize = 200_000;
/// The [`likeness`] from which an extra line is shown as a changed one. An optional line needs less,
/// since pairing with it takes no partner from another line.
const LIKE_A_MISSING_LINE: f64 = 0.4;
const LIKE_AN_OPTIONAL_LINE: f64 = 0.3;

pub fn align(program: &Program, window: &Window<'_>) -> Vec<Step> {
    let mut search = search::Search::new(program, window);
    search.run();
    let extras = search.steps.iter().filter(|step| step.event == Event::Extra).count();
    let reach = (COMPARISONS / extras.max(1)).max(4);
    for hunk in search.steps.split_mut(|step| matches!(step.event, Event::Matched | Event::Failed))
    {
        if hunk.iter().any(|step| step.event == Event::Extra) {
            relate(&mut search.matcher, window, hunk, reach);
        }
    }
    search.steps
}

/// From 0 to 1 by the words in common, or 2 if the shape fits.
pub fn likeness(matcher: &mut Matcher<'_>, line: u32, text: &[u8]) -> f64 {
    if matcher.fits(line, text) {
        return 2.0;
    }
    let (program, items) = (matcher.program, matcher.program.items(line));
    let found: SmallVec<[_; 16]> = words(text).filter(|word| !word.is_empty()).take(200).collect();
    let own = items.iter().flat_map(|item| words(program.literal(item))).filter(|w| !w.is_empty());
    let (shared, count) =
        own.fold((0, 0), |(s, n), w| (s + usize::from(found.contains(&w)), n + 1));
    let numbers = found.iter().filter(|word| word[0].is_ascii_digit()).count();
    let holes = items.len() - 1;
    (2 * shared + holes.min(numbers)) as f64 / (count + holes + found.len()).max(1) as f64
}

/// Gives each extra line of a run of differences the pattern line that it most likely was, of
/// the nearest `reach`.
fn relate(matcher: &mut Matcher<'_>, window: &Window<'_>, hunk: &mut [Step], reach: usize) {
    let program = matcher.program;
    if hunk.iter().all(|step| step.is_extra() && !matches!(program.op(step.pc), Op::Star(_))) {
        return;
    }
    let of = |event| (0..hunk.len()).filter(|&i| hunk[i].event == event).collect::<Vec<_>>();
    let (missing, extra) = (of(Event::Missing), of(Event::Extra));
    let mut optional: Vec<_> = of(Event::Passed).into_iter().map(|i| hunk[i].line).collect();
    for block in of(Event::Left).into_iter().map(|i| program.block_at(hunk[i].pc)) {
        let lines = (block.head..block.exit).map(|pc| program.op(pc));
        optional
            .extend(lines.filter_map(|op| if let Op::Line(line) = op { Some(line) } else { None }));
    }
    let (mut pairs, is_even) = (Vec::new(), missing.len() == extra.len());
    for (rank, &e) in extra.iter().enumerate() {
        let (text, from) = (window.lines[hunk[e].at()], rank.saturating_sub(reach / 2));
        for (other, &m) in missing.iter().enumerate().skip(from).take(reach) {
            let score = likeness(matcher, hunk[m].line, text);
            if score >= LIKE_A_MISSING_LINE || is_even {
                pairs.push((score, rank.abs_diff(other), e, m));
            }
        }
        let star = if let Op::Star(line) = program.op(hunk[e].pc) { Some(line) } else { None };
        let lines = star.into_iter().chain(optional.iter().copied().take(reach));
        let scored = lines.map(|line| (likeness(matcher, line, text), line));
        let best =
            scored.filter(|one| one.0 >= LIKE_AN_OPTIONAL_LINE).max_by(|a, b| a.0.total_cmp(&b.0));
        hunk[e].line = best.map_or(NONE, |best| best.1);
    }
    let mut is_paired = vec![false; hunk.len()];
    let best_first =
        |a: usize, b: usize| pairs[b].0.total_cmp(&pairs[a].0).then(pairs[a].1.cmp(&pairs[b].1));
    for pair in order(pairs.len(), &best_first) {
        let (_, _, e, m) = pairs[pair];
        if hunk[m].event == Event::Missing && !is_paired[e] {
            (hunk[e].line, hunk[m].event) = (hunk[m].line, Event::Replaced);
            is_paired[e] = true;
        }
    }
}
