//! Widens a pattern until one more run matches.
//!
//! Each round aligns the two and makes the first sort of edit that it can: wider tolerances, then
//! placeholders within lines, then optional, repeated and unordered lines. No edit takes away a
//! reading, so what matched before still does. The user's checks and captures are never touched.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{
    has_frames,
    template::{Hints, Part, template},
    text::Text,
    value::{self, Spread},
};
use crate::{
    Error,
    align::{Event, Step, Window, align, likeness},
    bless::{has_failed_check, refusal},
    edit::{
        Edits,
        label::{Claims, strays},
        trace::{Class, Fate, Piece, Trace},
    },
    index::Index,
    input,
    line::Matcher,
    live::Live,
    parse::compile,
    program::{Item, NONE, Op, Program},
    report,
    scan::{self, Kind},
    writer::Writer,
};
use crate::{Pattern, clean::refuse_utf16};

/// Each round makes only one sort of edit, so it needs more of them than blessing does.
const ROUNDS: usize = 24;
/// A value further than this share from a tolerance's middle is another value.
const MAX_DRIFT: f64 = 0.1;

impl Pattern {
    /// The pattern's text, widened so that this output matches as well as all that did. It keeps the
    /// user's checks and captures, and refuses if one fails or would be passed over. Of predicates,
    /// it widens only the `about?` that [`infer`](crate::infer()) writes.
    ///
    /// ```
    /// let pattern = pattern_match::Pattern::new("4 threads, error %f{< this 1}\n")?;
    /// assert_eq!(pattern.widen("8 threads, error 0.5")?, "%u threads, error %f{< this 1}\n");
    /// assert!(pattern.widen("8 threads, error 2").is_err());
    /// # Ok::<(), pattern_match::Error>(())
    /// ```
    pub fn widen(&self, output: impl AsRef<[u8]>) -> Result<String, Error> {
        refuse_utf16(output.as_ref())?;
        widen(&self.0, output.as_ref())
    }
}

fn widen(original: &Program, run: &[u8]) -> Result<String, Error> {
    let recompile = |source: &str| compile(&original.name, source, original.config.clone());
    let (escape, mut edited) = (original.config.escape(), None);
    let sees_frames = original.source.to_lowercase().contains("<\\x0d>")
        || original.blocks.iter().any(|it| it.is_guarded);
    let is_matched = input::run(original, &original.cleaning.apply(run, true), false)?.is_ok();
    if has_frames(run) && !original.cleaning.keeps_last_frame && !sees_frames && !is_matched {
        let mut edits = Edits::default();
        let start = if original.source.starts_with('\u{feff}') { 3 } else { 0 };
        edits.at(start).before = format!("{escape}(last-frame)\n");
        edited = Some(recompile(&edits.apply(&original.source))?);
    }
    let output = edited.as_ref().unwrap_or(original).cleaning.apply(run, true);
    let window = Window::whole(&output);
    for round in 0.. {
        let program = edited.as_ref().unwrap_or(original);
        let Err(stop) = input::run(program, &output, false)? else { break };
        let steps = align(program, &window);
        let mismatch = report::mismatch(program, &window, &steps, stop, report::FEW);
        let refuse =
            |why: &str| refusal(&mismatch, &format!("cannot widen {}: {why}", original.name));
        let mut plan = Plan::new(program, &window.lines, &steps);
        plan.loosen();
        if plan.edits.is_empty() && has_failed_check(&mismatch) {
            return Err(refuse("a check fails; if this run is good, edit the check"));
        } else if output.trim_ascii().is_empty() {
            return Err(refuse("the run is empty"));
        } else if round == ROUNDS {
            return Err(refuse("no small edit makes the pattern match"));
        }
        if plan.edits.is_empty() && round < ROUNDS / 2 {
            plan.generalise();
        }
        if plan.edits.is_empty() {
            let at_risk = |line| format!("the run would get round `{}`", program.body(line));
            plan.restructure().map_err(|line| refuse(&at_risk(line)))?;
        }
        let widened = recompile(&plan.edits.apply(&program.source));
        edited = Some(widened.map_err(|error| refuse(&format!("the edit is not valid\n{error}")))?);
    }
    Ok(edited.as_ref().unwrap_or(original).source.clone())
}

/// The middle of a tolerance that inference wrote.
fn inferred(program: &Program, item: &Item) -> Option<f64> {
    let words: Vec<_> = program.text(program.action(item)?.source).split(' ').collect();
    let ["about?", "this", middle, tolerance] = words[..] else { return None };
    tolerance.parse::<f64>().ok().and(middle.parse().ok())
}

/// Whether a line has a check or a capture that the user wrote.
fn is_users(program: &Program, line: u32) -> bool {
    program.items(line).iter().any(|item| {
        program.action(item).is_some_and(|it| {
            it.store != NONE || it.equals != NONE || inferred(program, item).is_none()
        })
    })
}

struct Plan<'a> {
    edits: Edits,
    program: &'a Program,
    matcher: Matcher<'a>,
    texts: &'a [&'a [u8]],
    steps: &'a [Step],
    /// Lines that the run lacks where they stand, and an index of them.
    lost: Vec<u32>,
    index: Index,
}

impl<'a> Plan<'a> {
    fn new(program: &'a Program, texts: &'a [&'a [u8]], steps: &'a [Step]) -> Self {
        let lost =
            steps.iter().filter(|step| matches!(step.event, Event::Missing | Event::Replaced));
        let lost: Vec<_> = lost.map(|step| step.line).collect();
        let (mut matcher, index) = (Matcher::new(program), Index::new(program, &lost).limited(200));
        matcher.is_lenient = true;
        Self { edits: Edits::default(), program, matcher, texts, steps, lost, index }
    }

    /// The lost lines that the text fits.
    fn origins(&mut self, text: &[u8]) -> Vec<u32> {
        let lines = self.index.candidates(text).into_iter().map(|at| self.lost[at as usize]);
        lines.filter(|&line| self.matcher.fits(line, text)).collect()
    }

    /// Widens the inferred tolerances that a value just misses.
    fn loosen(&mut self) {
        let program = self.program;
        for step in self
            .steps
            .iter()
            .filter(|it| matches!(it.event, Event::Failed | Event::Extra) && it.line != NONE)
        {
            let (line, text) = (step.line, self.texts[step.at()]);
            if !self.matcher.fits(line, text) {
                continue;
            }
            let (mut body, mut done) = (String::new(), program.line(line).body.0 as usize);
            for (index, start, end) in self.matcher.spans.clone() {
                let item = &program.items(line)[index];
                let Some((middle, action)) = inferred(program, item).zip(program.action(item))
                else {
                    continue;
                };
                self.matcher.spans = [(index, start, end)].into_iter().collect();
                let gap = (scan::parse_float(&text[start..end]) - middle).abs();
                let is_near = gap <= if middle == 0.0 { 1e-3 } else { MAX_DRIFT * middle.abs() };
                if let Ok(Some(_)) = self.matcher.failing_check(line, text, &Live::default())
                    && let Some(predicate) = value::about(middle, 3.0 * gap).filter(|_| is_near)
                {
                    body += &program.source[done..action.source.0 as usize - 1];
                    body += &predicate;
                    done = item.source.1 as usize;
                }
            }
            if !body.is_empty() {
                body += &program.source[done..program.line(line).body.1 as usize];
                self.edits.reword(program, line, &body);
            }
        }
    }

    /// Puts placeholders where a changed line differs from its pattern.
    fn generalise(&mut self) {
        let (lost, mut done) =
            (FxHashSet::from_iter(self.lost.iter().copied()), FxHashSet::default());
        for step in self.steps.iter().filter(|step| step.is_extra() && step.line != NONE) {
            let (line, text) = (step.line, self.texts[step.at()]);
            if done.contains(&line)
                || self.matcher.fits(line, text)
                || !self.origins(text).is_empty()
            {
                continue;
            }
            let takes_words =
                lost.contains(&line) && likeness(&mut self.matcher, line, text) >= 0.4;
            if let Some(body) = widened(self.program, line, text, takes_words) {
                self.edits.reword(self.program, line, &body);
                done.insert(line);
            }
        }
    }

    /// Frees the order of moved lines, and makes lost and new ones optional. The error is a line
    /// whose check or capture that would weaken.
    fn restructure(&mut self) -> Result<(), u32> {
        let (program, escape) = (self.program, self.program.config.escape());
        let start_of = |pc: u32| program.code[pc as usize].start;
        let places: rustc_hash::FxHashMap<_, _> = self
            .steps
            .iter()
            .map(|it| (it.line, it))
            .filter(|it| matches!(it.1.event, Event::Missing | Event::Replaced))
            .map(|it| (it.0, it.1.pc))
            .collect();
        let mut regions = Vec::new();
        for step in self.steps.iter().filter(|step| step.is_extra()) {
            let origins = self.origins(self.texts[step.at()]).into_iter().map(|line| places[&line]);
            let from = origins.min_by_key(|from| from.abs_diff(step.pc));
            let is_inside = matches!(program.op(step.pc), Op::Unordered | Op::Star(_));
            let range =
                from.map(|from| from.min(step.pc)..(from + 1).max(step.pc + u32::from(is_inside)));
            regions.extend(range.and_then(|range| self.region(range)));
        }
        if self.free_order(regions) {
            return Ok(());
        }
        let used: FxHashSet<_> =
            self.steps.iter().filter(|it| it.event == Event::Passed).map(|it| it.line).collect();
        let claims = Claims::new(program, used.into_iter().filter(|&line| is_users(program, line)));
        let (mut previous, mut added) = (NONE, FxHashSet::default());
        let mut runs = self.steps.chunk_by(|a, b| (a.event, a.pc) == (b.event, b.pc)).peekable();
        while let Some(run) = runs.next() {
            let pc = run[0].pc;
            if !run[0].is_extra() {
                previous =
                    if run[0].event == Event::Matched { run[run.len() - 1].line } else { previous };
                continue;
            }
            let texts: Vec<_> = run.iter().map(|step| Text::new(self.texts[step.at()])).collect();
            let mut lines = String::new();
            for alike in texts.chunk_by(|a, b| a.shape == b.shape) {
                let can_repeat = previous != NONE
                    && program
                        .items(previous)
                        .iter()
                        .filter_map(|it| program.store(it))
                        .all(|it| it.is_vector)
                    && alike.iter().all(|text| self.matcher.fits(previous, text.bytes));
                if can_repeat {
                    lines += &format!("{escape}* {}\n", program.body(previous));
                } else if let Some(claim) =
                    alike.iter().find_map(|text| claims.on(text.bytes).pop())
                {
                    return Err(claim.line);
                } else {
                    let hints = Hints { is_series: alike.len() > 1, ..Hints::default() };
                    let body = template(&Vec::from_iter(alike), hints, escape);
                    lines +=
                        &format!("{escape}{} {body}\n", if alike.len() > 1 { '*' } else { '?' });
                }
            }
            let edit = self.edits.at(start_of(pc));
            match program.op(pc) {
                _ if !added.insert((pc, lines.clone())) => {}
                // In the middle of a repeated line, which goes on after them.
                Op::Star(line) if previous == line => {
                    let goes_on = runs
                        .peek()
                        .is_some_and(|it| it[0].event == Event::Matched && it[0].line == line);
                    let again = format!("{escape}* {}\n", program.body(line));
                    edit.after += &match goes_on {
                        true => format!("{escape}(unordered)\n{lines}{again}{escape}(end)\n"),
                        false => lines,
                    };
                }
                _ => edit.before += &lines,
            }
        }
        for &line in &self.lost {
            if is_users(program, line) {
                return Err(line);
            }
            self.edits.make_optional(program, line);
        }
        for (step, count) in report::wrong_counts(program, self.steps) {
            let block = program.block_at(step.pc);
            if let Some(line) =
                program.lines_in(block).find(|&it| count == 0 && is_users(program, it))
            {
                return Err(line);
            }
            self.edits.set_counts(program, block, block.min.min(count), block.max.max(count));
        }
        Ok(())
    }

    /// The instructions, out to whole lines and blocks, if one unordered block can hold them all.
    fn region(&self, range: Range<u32>) -> Option<Range<u32>> {
        let (program, code) = (self.program, &self.program.code);
        let (first, last) = (range.start, range.end.checked_sub(1)?.min(code.len() as u32 - 2));
        let is_one = |a: u32, b: u32| code[a as usize].start == code[b as usize].start;
        let start = first
            - u32::from(
                program.op(first) == Op::Unordered || first > 0 && is_one(first - 1, first),
            );
        let end = last + 1 + u32::from(program.op(last) == Op::Enter || is_one(last, last + 1));
        let can_join = |pc| match (program.op(pc), program.block_at(pc)) {
            (Op::Line(_) | Op::Optional(_) | Op::Star(_), block) => block.parent == NONE,
            (Op::Enter | Op::Unordered, block) => {
                block.parent == 0
                    && block.unordered.as_ref().is_some_and(|it| !it.allows_others)
                    && block.never.is_empty()
                    && block.never_later.is_empty()
            }
            _ => false,
        };
        // Within a block, a forbidden line would cover less.
        let source = code[start as usize].start..code[end as usize - 1].start;
        let mut nevers = program.blocks[0].never.iter().chain(&program.blocks[0].never_later);
        let is_block = end - start == 2 && program.op(start) == Op::Enter;
        (!is_block
            && (start..end).all(can_join)
            && !nevers.any(|&it| source.contains(&program.line(it).start)))
        .then_some(start..end)
    }

    /// Makes an unordered block of each region, and says whether there is any.
    fn free_order(&mut self, regions: Vec<Range<u32>>) -> bool {
        let (program, escape) = (self.program, self.program.config.escape());
        for region in super::shuffle::joined(regions) {
            let start_of = |pc: u32| program.code[pc as usize].start;
            for pc in
                region.clone().filter(|&pc| matches!(program.op(pc), Op::Enter | Op::Unordered))
            {
                self.edits.at(start_of(pc)).own = Some(String::new());
            }
            self.edits.at(start_of(region.start)).before = format!("{escape}(unordered)\n");
            self.edits.at(start_of(region.end - 1)).after = format!("{escape}(end)\n");
        }
        !self.edits.is_empty()
    }
}

/// The line with a placeholder for each stretch that differs, unless a check would stray, or words
/// differ and it is not one that `takes_words`.
fn widened(program: &Program, line: u32, text: &[u8], takes_words: bool) -> Option<String> {
    let (trace, escape) = (Trace::new(program, line, text), program.config.escape());
    let is_kept = |piece: &Piece| {
        !piece.is_edit()
            || !trace
                .atoms
                .get(piece.atom)
                .is_some_and(|it| it.is_guarded() && piece.fate == Fate::Dropped)
    };
    if !trace.pieces.iter().all(is_kept)
        || is_users(program, line) && !strays(&trace).is_empty()
        || !takes_words && trace.pieces.iter().any(|it| it.is_edit() && it.class == Class::Word)
    {
        return None;
    }
    let mut writer = Writer::new(escape);
    for stretch in trace.pieces.chunk_by(|a, b| a.is_edit() && b.is_edit()) {
        let new = &text[stretch[0].range.start..stretch[stretch.len() - 1].range.end];
        let dropped =
            || stretch.iter().filter(|it| it.fate == Fate::Dropped).map(|it| trace.atoms[it.atom]);
        let kinds: Vec<_> = dropped().filter_map(|atom| Some(atom.item?.hole.kind)).collect();
        let old: Vec<u8> = dropped().flat_map(|atom| atom.text).copied().collect();
        match (stretch[0].is_edit(), &kinds[..]) {
            (false, _) => match trace.atoms[stretch[0].atom].item {
                Some(item) => writer.placeholder(&trace.spelling(item, stretch[0].fate, true)),
                None => _ = writer.literal(new),
            },
            (true, []) => either([&old, new], &mut writer, escape),
            (true, kinds) => {
                // These widen to `%s` where that will do, and not at once to `%<any>`.
                let is_word = matches!(
                    kinds,
                    [Kind::Unsigned
                        | Kind::Signed
                        | Kind::Float
                        | Kind::Hex
                        | Kind::Pointer
                        | Kind::Uuid
                        | Kind::Ip
                        | Kind::Version
                        | Kind::Path]
                );
                let kind = match kinds {
                    [Kind::Finite] if old.is_empty() && value::reads(Kind::Float, new) => {
                        writer.placeholder(&Kind::Pad.spelling(escape));
                        Kind::Float
                    }
                    _ if is_word && old.is_empty() && value::reads(Kind::Word, new) => Kind::Word,
                    _ => Kind::Any,
                };
                writer.placeholder(&kind.spelling(escape));
            }
        }
    }
    Some(writer.finish())
}

/// Writes what takes both texts.
fn either(texts: [&[u8]; 2], writer: &mut Writer, escape: char) {
    let blanks = |writer: &mut Writer, blanks: [&[u8]; 2]| {
        if blanks[0] == blanks[1] {
            writer.literal(blanks[0]);
        } else {
            writer.literal(&b" "[..usize::from(blanks.iter().all(|it| it.starts_with(b" ")))]);
            writer.placeholder(&Kind::Pad.spelling(escape));
        }
    };
    let parts = texts.map(|text| {
        let (front, rest) = text.split_at(scan::skip(text, 0, scan::is_blank));
        let (core, back) =
            rest.split_at(rest.iter().rposition(|it| !scan::is_blank(it)).map_or(0, |at| at + 1));
        [front, core, back]
    });
    let [fronts, cores, backs] = [0, 1, 2].map(|at| parts.map(|it| it[at]));
    if cores[0].is_empty() != cores[1].is_empty() {
        return writer.placeholder(&Kind::Any.spelling(escape));
    }
    blanks(writer, fronts);
    match Spread::of(&cores) {
        _ if cores[0] == cores[1] => Part::Literal(cores[0]),
        Some(spread) => Part::Hole(&[], Kind::Finite, spread.predicate(0.0, true), &[]),
        None => Part::varying(&cores),
    }
    .write(writer, escape, true);
    blanks(writer, backs);
}
