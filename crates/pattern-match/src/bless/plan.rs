//! The edits for one alignment, and the checks and captures that they would lose.
//!
//! A changed line is edited, a missing one is removed or made optional, and a new one is written as a
//! literal. A missing line may only have moved, so each new line is first compared with those. Whatever
//! the plan would part from its value is a [`Loss`]; the caller decides whether that is permitted.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Folds, mend::Mended};
use crate::{
    align::{Event, Step, Window, likeness},
    edit::{Edits, label::Claims, trace::atoms},
    index::Index,
    line::Matcher,
    live::Live,
    program::{Item, NONE, Op, Program},
    report,
    text::hash,
    writer::Writer,
};

/// The most pairs of lines that are compared to find where a lost line went.
const COMPARISONS: usize = 4_000_000;
/// From this many new lines in a row, they are folded.
const LEAST_FOLD: usize = 1000;

const GONE: &str = "its line is gone";
const OPTIONAL: &str = "its line would become optional";
const UNTRACED: &str = "it is not clear which value it describes now";
const ESCAPED: &str = "a new line has such a value, which it would not cover";

/// A placeholder with a check or a capture, and why that no longer binds its value.
pub struct Loss<'a>(&'a Item, &'static str);

impl Loss<'_> {
    pub fn describe(program: &Program, mut losses: Vec<Self>) -> impl Iterator<Item = String> {
        losses.sort_by_key(|loss| loss.0.source.0);
        losses.dedup_by_key(|loss| loss.0.source.0);
        let (mut number, mut done) = (1, 0);
        losses.into_iter().map(move |Loss(item, why)| {
            let start = item.source.0 as usize;
            number +=
                program.source[std::mem::replace(&mut done, start)..start].matches('\n').count();
            format!("{}:{number}: `{}`: {why}", program.name, program.text(item.source))
        })
    }
}

pub struct Plan<'a> {
    pub losses: Vec<Loss<'a>>,
    program: &'a Program,
    matcher: Matcher<'a>,
    texts: &'a [&'a [u8]],
    steps: &'a [Step],
    /// For each pattern line, whether anything matched it.
    is_used: Vec<bool>,
    /// Lines that the output lacks where they stand.
    lost: Vec<u32>,
    /// The first of those with each text, and an index of them.
    distinct: Vec<u32>,
    index: Index,
}

impl<'a> Plan<'a> {
    pub fn new(program: &'a Program, window: &'a Window<'a>, steps: &'a mut [Step]) -> Self {
        let (mut is_used, mut lost) = (vec![false; program.lines.len()], Vec::new());
        let mut may_recur = vec![false; program.lines.len()];
        for step in steps.iter().filter(|step| step.line != NONE) {
            is_used[step.line as usize] |= step.event == Event::Matched;
            may_recur[step.line as usize] |=
                step.event == Event::Passed || program.block_at(step.pc).repeats;
            if matches!(step.event, Event::Missing | Event::Replaced) {
                lost.push(step.line);
            }
        }
        lost.sort_unstable();
        lost.dedup();
        // A new line that has a check's label stands for that check's line, however unlike they are.
        let nevers: FxHashSet<_> =
            program.blocks.iter().flat_map(|it| it.never.iter().chain(&it.never_later)).collect();
        let mut is_related = vec![false; program.lines.len()];
        for step in steps.iter().filter(|step| step.is_extra() && step.line != NONE) {
            is_related[step.line as usize] = true;
        }
        let is_open = |&line: &u32| {
            let at = line as usize;
            program.line(line).is_guarded()
                && (may_recur[at] || !is_used[at] && !is_related[at])
                && !nevers.contains(&line)
        };
        let claims = Claims::new(program, (0..program.lines.len() as u32).filter(is_open));
        let mut losses = Vec::new();
        for step in steps.iter_mut().filter(|step| step.is_extra()) {
            let found = claims.on(window.lines[step.at()]);
            let Some(first) = found.first() else { continue };
            if step.line == NONE {
                step.line = first.line;
            }
            let own: FxHashSet<_> =
                atoms(program, step.line).iter().map(|atom| atom.text).collect();
            let escaped = found.iter().filter(|claim| !own.contains(claim.word));
            losses.extend(escaped.map(|claim| Loss(claim.item, ESCAPED)));
        }
        let mut bodies = FxHashSet::default();
        let distinct: Vec<_> =
            lost.iter().copied().filter(|&line| bodies.insert(program.body(line))).collect();
        let (matcher, index) = (Matcher::new(program), Index::new(program, &distinct).limited(200));
        Self {
            losses,
            program,
            matcher,
            texts: &window.lines,
            steps,
            is_used,
            lost,
            distinct,
            index,
        }
    }

    fn extras(&self) -> impl Iterator<Item = &'a Step> + use<'a> {
        self.steps.iter().filter(|step| step.is_extra())
    }

    /// The output lines that a wildcard line has taken.
    fn wild(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let (program, texts) = (self.program, self.texts);
        let is_wild = |line| {
            line == NONE || program.items(line).iter().all(|item| program.literal(item).is_empty())
        };
        let taken =
            self.steps.iter().filter(move |it| it.event == Event::Matched && is_wild(it.line));
        taken.map(|step| texts[step.at()])
    }

    /// The lost line that has moved to this text.
    fn moved(&mut self, text: &[u8]) -> Option<u32> {
        let mut lines =
            self.index.candidates(text).into_iter().map(|at| self.distinct[at as usize]);
        lines.find(|&line| self.matcher.fits(line, text))
    }

    fn fails(&mut self, line: u32, text: &[u8]) -> bool {
        self.program.line(line).checks
            && self.matcher.fits(line, text)
            && !self.matcher.matches(line, text, &Live::default()).unwrap_or(false)
    }

    /// Why the alignment may be hiding a failed check, which nothing permits.
    pub fn objection(&mut self) -> Option<String> {
        let program = self.program;
        let failure = |line| Some(format!("a line fails the check in `{}`", program.body(line)));
        for text in self.wild().take(if self.lost.is_empty() { 0 } else { usize::MAX }) {
            if let Some(line) = self.moved(text).filter(|&line| self.fails(line, text)) {
                return failure(line);
            }
        }
        // Either of two neighbours of one shape may be the new line.
        let steps = self.steps;
        let sides: [&mut dyn Iterator<Item = &Step>; 2] =
            [&mut steps.iter(), &mut steps.iter().rev()];
        for side in sides {
            let mut neighbour = NONE;
            for step in side {
                if step.event == Event::Matched {
                    neighbour = step.line;
                } else if step.is_extra()
                    && neighbour != NONE
                    && self.fails(neighbour, self.texts[step.at()])
                    && self.moved(self.texts[step.at()]).is_none()
                {
                    return failure(neighbour);
                }
            }
        }
        // Lines of one shape are told apart only by the lines around them.
        let texts = self.texts;
        self.extras().find(|step| self.moved(texts[step.at()]).is_some())?;
        let mut shapes = FxHashMap::<u64, u32>::default();
        let has_twin = |&line: &u32| {
            let shape =
                program.items(line).iter().fold(0, |sum, it| hash((sum, program.literal(it))));
            let twin = *shapes.entry(shape).or_insert(line);
            program.body(twin) != program.body(line)
                && (program.line(twin).is_guarded() || program.line(line).is_guarded())
        };
        let has_text =
            |&line: &u32| program.items(line).iter().any(|it| !program.literal(it).is_empty());
        let line = (0..program.lines.len() as u32).filter(has_text).find(has_twin)?;
        let body = program.body(line);
        Some(format!("lines have moved, and `{body}` could be taken for another of its shape"))
    }

    /// Mends each unused line whose stand-ins all ask for the same edit.
    pub fn reword(&mut self) -> Edits {
        let program = self.program;
        let (mut stand_ins, mut has_moved) = (Vec::new(), FxHashSet::default());
        for step in self.extras().filter(|step| step.line != NONE) {
            if let Some(line) = self.moved(self.texts[step.at()]) {
                has_moved.extend([line, step.line]);
            } else if !self.is_used[step.line as usize] {
                stand_ins.push((step.line, self.texts[step.at()]));
            }
        }
        let related: FxHashSet<_> = stand_ins.iter().map(|it| it.0).collect();
        let most = (COMPARISONS / self.wild().count().max(1)).clamp(1, 100);
        for step in self.steps.iter().filter(|step| step.event == Event::Missing).take(most) {
            let line = step.line;
            if self.is_used[line as usize] || related.contains(&line) {
                continue;
            }
            let scored = self.wild().map(|text| (likeness(&mut self.matcher, line, text), text));
            let best = scored.max_by(|a, b| a.0.total_cmp(&b.0));
            stand_ins.extend(best.filter(|it| (0.4..=1.0).contains(&it.0)).map(|it| (line, it.1)));
        }
        stand_ins.retain(|it| !has_moved.contains(&it.0));
        stand_ins.sort_by_key(|it| it.0);
        let mut edits = Edits::default();
        for group in stand_ins.chunk_by(|a, b| a.0 == b.0) {
            let mut all = group.iter().map(|&(line, text)| Mended::new(program, line, text));
            let Some(mended) = all.next().and_then(|first| all.try_fold(first, Mended::join))
            else {
                continue;
            };
            edits.reword(program, group[0].0, &mended.body(program.config.escape()));
            self.losses.extend(mended.strays.iter().map(|item| Loss(item, UNTRACED)));
        }
        edits
    }

    fn lose(&mut self, line: u32, why: &'static str) {
        let guarded = self.program.items(line).iter().filter(|item| item.action != NONE);
        self.losses.extend(guarded.map(|item| Loss(item, why)));
    }

    /// The pattern for an extra line that has not just moved.
    fn body(&mut self, step: &Step) -> String {
        let (program, text, line) = (self.program, self.texts[step.at()], step.line);
        let escape = program.config.escape();
        if line != NONE {
            let (mended, is_used) = (Mended::new(program, line, text), self.is_used[line as usize]);
            let mut stores = program.items(line).iter().filter_map(|item| program.store(item));
            if is_used && mended.starts_otherwise {
                // It is another line, which shares some words.
            } else if stores.all(|slot| slot.is_vector) {
                self.losses.extend(mended.strays.iter().map(|item| Loss(item, UNTRACED)));
                return mended.body(escape);
            } else if !is_used || program.line(line).checks {
                self.lose(line, ESCAPED);
            }
        }
        Writer::new(escape).literal(text).finish()
    }

    /// Adds the extra lines, removes the lost ones, and corrects the counts of blocks.
    pub fn restructure(&mut self, folds: &mut Folds) -> Edits {
        let (program, escape) = (self.program, self.program.config.escape());
        let (mut edits, mut previous, mut added) = (Edits::default(), None, FxHashSet::default());
        // By a lost line's text, how many required lines are written for it.
        let mut heirs = FxHashMap::<&str, usize>::default();
        let mut runs = self.steps.chunk_by(|a, b| (a.event, a.pc) == (b.event, b.pc)).peekable();
        while let Some(run) = runs.next() {
            let (pc, before) = (run[0].pc, previous.replace(run[0]));
            if !run[0].is_extra() {
                continue;
            }
            let (op, block) = (program.op(pc), program.block_at(pc));
            let around =
                if op == Op::Enter { &program.blocks[block.parent as usize] } else { block };
            let prefix = if around.repeats { format!("{escape}? ") } else { String::new() };
            let (mut lines, mut rest) = (String::new(), run);
            while let [step, ..] = rest {
                let texts = self.texts;
                let is_new = |(at, it): &(usize, &Step)| {
                    it.at() == *at && it.line == NONE && self.moved(texts[it.at()]).is_none()
                };
                let new = (step.at()..).zip(rest).take_while(is_new).count();
                if new >= LEAST_FOLD && !around.repeats {
                    lines += &folds.add(texts[step.at()], texts[step.at() + new - 1]);
                    rest = &rest[new..];
                    continue;
                }
                for step in rest.split_off(..new.max(1)).unwrap_or_default() {
                    let moved = self.moved(texts[step.at()]);
                    let body = moved.map_or_else(|| self.body(step), |it| program.body(it).into());
                    if let Some(line) = moved.or((step.line != NONE).then_some(step.line)) {
                        *heirs.entry(program.body(line)).or_default() +=
                            usize::from(!around.repeats);
                    }
                    lines += &format!("{prefix}{body}\n");
                }
            }
            let edit = edits.at(program.code[pc as usize].start);
            let is_on = |step: Option<Step>| {
                step.is_some_and(|s| s.event == Event::Matched && op == Op::Star(s.line))
            };
            if let (Op::Star(line), true) = (op, is_on(before)) {
                edit.after += &lines;
                if is_on(runs.peek().map(|run| run[0])) {
                    edit.after += &format!("{escape}* {}\n", program.body(line));
                }
            } else if added.insert((pc, lines.clone())) {
                edit.before += &lines;
            }
        }
        for line in std::mem::take(&mut self.lost) {
            let is_used = self.is_used[line as usize];
            match heirs.get_mut(program.body(line)).filter(|count| **count > 0 && !is_used) {
                Some(count) => *count -= 1,
                None => self.lose(line, if is_used { OPTIONAL } else { GONE }),
            }
            if is_used {
                edits.make_optional(program, line);
            } else {
                edits.at(program.line(line).start).own = Some(String::new());
            }
        }
        self.recount(&mut edits);
        edits
    }

    fn recount(&mut self, edits: &mut Edits) {
        let program = self.program;
        let mut ranges: Vec<_> = program.blocks.iter().map(|it| (it.min, it.max)).collect();
        for (step, count) in report::wrong_counts(program, self.steps) {
            let block = program.block_at(step.pc);
            let (min, max) = &mut ranges[program.code[step.pc as usize].block as usize];
            if count == 0 && *min > 0 {
                program.lines_in(block).for_each(|line| self.lose(line, OPTIONAL));
            }
            let is_exact = block.min == block.max
                && count > 0
                && !program.blocks[block.parent as usize].repeats;
            (*min, *max) =
                if is_exact { (count, count) } else { (count.min(*min), count.max(*max)) };
            edits.set_counts(program, block, *min, *max);
        }
    }
}
