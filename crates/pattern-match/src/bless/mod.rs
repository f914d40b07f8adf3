//! Edits a pattern until it matches: first the text of changed lines, then which lines there are.

mod mend;

use rustc_hash::{FxHashMap, FxHashSet};

use self::mend::mend;
use crate::{
    DifferenceKind, Error, ErrorKind,
    align::{Event, Step, Window, align, likeness},
    index::Index,
    input,
    line::Matcher,
    parse::compile,
    program::{NONE, Op, Program},
    report,
    writer::Writer,
};

/// The most pairs of lines that are compared to find where a lost line went.
const COMPARISONS: usize = 4_000_000;

/// What becomes of one line of the source.
#[derive(Default)]
struct Edit {
    before: Vec<String>,
    /// `None` keeps the line.
    lines: Option<Vec<String>>,
    after: Vec<String>,
}

/// By where each line starts.
type Edits = FxHashMap<u32, Edit>;

pub fn bless(original: &Program, output: &[u8]) -> Result<String, Error> {
    let window = Window::whole(output);
    let (mut edited, mut first_mismatch) = (None, None);
    let mut why = "no small edit makes the pattern match";
    for round in 0..6 {
        let program = edited.as_ref().unwrap_or(original);
        let Err(stop) = input::run(program, output)? else { return Ok(program.source.clone()) };
        let steps = align(program, &window);
        let mismatch = report::mismatch(program, &window, &steps, stop);
        let is_check = |kind| matches!(kind, DifferenceKind::Check | DifferenceKind::Forbidden);
        let has_failed = mismatch.differences().iter().any(|difference| is_check(difference.kind));
        first_mismatch.get_or_insert(mismatch);
        let mut plan = Plan::new(program, &window, &steps);
        let reworded = Some(plan.reword()).filter(|edits| round < 2 && !edits.is_empty());
        if reworded.is_none() && !has_failed && !plan.can_trace_checks() {
            why = "too many lines with checks have changed to be sure that none is lost";
            break;
        }
        let Some(edits) = reworded.or_else(|| plan.restructure()).filter(|_| !has_failed) else {
            why = "that would drop a check or pass one that fails";
            break;
        };
        match compile(&program.name, &apply(&program.source, edits), program.config.clone()) {
            Ok(program) => edited = Some(program),
            Err(_) => break,
        }
    }
    let mismatch = first_mismatch.expect("the first round found a mismatch");
    let report = format!("{mismatch}\n\nerror: cannot bless {}: {why}", original.name);
    Err(Error::new(ErrorKind::Refused, report).with_differences(mismatch.differences().to_vec()))
}

fn apply(source: &str, mut edits: Edits) -> String {
    let newline = if source.contains("\r\n") { "\r\n" } else { "\n" };
    let (mut result, mut done) = (String::new(), 0);
    let mut starts: Vec<u32> = edits.keys().copied().collect();
    starts.sort_unstable();
    for start in starts {
        let edit = edits.remove(&start).unwrap_or_default();
        result += &source[done..start as usize];
        if !result.trim_start_matches('\u{feff}').is_empty() && !result.ends_with('\n') {
            result += newline;
        }
        let old = source[start as usize..].split_inclusive('\n').next();
        done = start as usize + old.map_or(0, str::len);
        let kept = old.and_then(|old| old.lines().next());
        let own = edit.lines.unwrap_or_else(|| Vec::from_iter(kept.map(str::to_owned)));
        for line in [edit.before, own, edit.after].concat() {
            result += &line;
            result += newline;
        }
    }
    result + &source[done..]
}

struct Plan<'a> {
    program: &'a Program,
    matcher: Matcher<'a>,
    texts: &'a [&'a [u8]],
    steps: &'a [Step],
    /// For each pattern line, whether anything matched it.
    is_used: Vec<bool>,
    /// Lines that the output lacks where they stand.
    lost: Vec<u32>,
    /// The first of those with each text, an index of them, and those of them that have checks.
    distinct: Vec<u32>,
    index: Index,
    checked: Vec<u32>,
    /// The output lines that a wildcard line has taken.
    wild: Vec<&'a [u8]>,
}

impl<'a> Plan<'a> {
    fn new(program: &'a Program, window: &'a Window<'a>, steps: &'a [Step]) -> Self {
        let (mut is_used, mut lost) = (vec![false; program.lines.len()], Vec::new());
        for step in steps.iter().filter(|step| step.line != NONE) {
            is_used[step.line as usize] |= step.event == Event::Matched;
            lost.extend(
                matches!(step.event, Event::Missing | Event::Replaced).then_some(step.line),
            );
        }
        lost.sort_unstable();
        lost.dedup();
        let mut bodies = FxHashSet::default();
        let distinct: Vec<_> =
            lost.iter().copied().filter(|&line| bodies.insert(program.body(line))).collect();
        let checked = distinct.iter().copied().filter(|&line| program.line(line).checks).collect();
        let is_wild = |line| {
            line == NONE || program.items(line).iter().all(|item| program.literal(item).is_empty())
        };
        let taken = steps.iter().filter(|step| step.event == Event::Matched && is_wild(step.line));
        Self {
            program,
            matcher: Matcher::new(program),
            texts: &window.lines,
            steps,
            is_used,
            lost,
            index: Index::new(program, &distinct).limited(200),
            distinct,
            checked,
            wild: taken.map(|step| window.lines[step.at]).collect(),
        }
    }

    /// Whether each lost line with checks can be compared with each line that might stand for it.
    fn can_trace_checks(&self) -> bool {
        self.checked.len() * (self.wild.len() + self.extras().count()) <= COMPARISONS
    }

    fn extras(&self) -> impl Iterator<Item = &'a Step> + use<'a> {
        self.steps.iter().filter(|step| step.event == Event::Extra)
    }

    /// The lost line that has moved to this text.
    fn moved(&mut self, text: &[u8]) -> Option<u32> {
        let mut lines =
            self.index.candidates(text).into_iter().map(|at| self.distinct[at as usize]);
        lines.find(|&line| self.matcher.fits(line, text))
    }

    /// The output line most like a lost one, among those that a wildcard line has taken.
    fn swallowed(&mut self, line: u32) -> Option<&'a [u8]> {
        let scored = self.wild.iter().map(|&text| (likeness(&mut self.matcher, line, text), text));
        scored.filter(|one| one.0 >= 0.4).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }

    fn prefix(&self, line: u32) -> &'a str {
        let line = self.program.line(line);
        &self.program.source[line.start as usize..line.body.0 as usize]
    }

    /// Mends each unused line whose stand-ins all ask for the same edit.
    fn reword(&mut self) -> Edits {
        // By line, once it has a stand-in: its new body, if all agree on one.
        let mut mended: Vec<Option<Option<String>>> = vec![None; self.program.lines.len()];
        for step in self.extras().filter(|step| step.line != NONE) {
            let text = self.texts[step.at];
            if let Some(line) = self.moved(text) {
                (mended[line as usize], mended[step.line as usize]) = (Some(None), Some(None));
            } else if !self.is_used[step.line as usize] && mended[step.line as usize] != Some(None)
            {
                let body = mend(self.program, step.line, text);
                let agreed = mended[step.line as usize].get_or_insert_with(|| body.clone());
                agreed.take_if(|agreed| Some(&*agreed) != body.as_ref());
            }
        }
        let most = (COMPARISONS / self.wild.len().max(1)).clamp(1, 100);
        for step in self.steps.iter().filter(|step| step.event == Event::Missing).take(most) {
            let line = step.line;
            if !self.is_used[line as usize]
                && let Some(text) = self.swallowed(line)
                && !self.matcher.fits(line, text)
            {
                mended[line as usize].get_or_insert_with(|| mend(self.program, line, text));
            }
        }
        let mut edits = Edits::default();
        for line in 0..mended.len() as u32 {
            let Some(Some(body)) = mended[line as usize].take() else { continue };
            let prefix = self.prefix(line).trim_end();
            let text = if prefix.is_empty() { body } else { format!("{prefix} {body}") };
            edits.entry(self.program.line(line).start).or_default().lines = Some(vec![text]);
        }
        edits
    }

    /// The pattern for an extra line, or `None` if it would slip past a check.
    fn body(&mut self, step: &Step) -> Option<String> {
        let (program, text) = (self.program, self.texts[step.at]);
        let is_single = |line| {
            program.items(line).iter().filter_map(|i| program.store(i)).any(|s| !s.is_vector)
        };
        if let Some(line) = self.moved(text) {
            return Some(program.body(line).to_owned());
        }
        let is_own = |line| step.line != NONE && program.body(line) == program.body(step.line);
        if self
            .checked
            .iter()
            .any(|&line| !is_own(line) && likeness(&mut self.matcher, line, text) >= 0.4)
        {
            return None;
        }
        match program.lines.get(step.line as usize) {
            Some(_) if !is_single(step.line) => mend(program, step.line, text),
            Some(line) if line.checks => None,
            _ => Some(Writer::new(program.config.escape()).literal(text).finish()),
        }
    }

    fn restructure(&mut self) -> Option<Edits> {
        let (program, escape) = (self.program, self.program.config.escape());
        if self.checked.clone().into_iter().any(|line| self.swallowed(line).is_some()) {
            return None;
        }
        let mut edits = Edits::default();
        let is_extra = |step: &Step| step.event == Event::Extra;
        let is_lost = |step: &Step| matches!(step.event, Event::Missing);
        for hunk in self.steps.split(|step| step.event == Event::Matched) {
            let mut checked = hunk.iter().filter(|s| is_lost(s) && program.line(s.line).checks);
            if hunk.iter().any(|s| is_extra(s) && s.line == NONE) && checked.next().is_some() {
                return None;
            }
        }
        let (mut previous, mut added) = (None, FxHashSet::default());
        let mut runs = self.steps.chunk_by(|a, b| (a.event, a.pc) == (b.event, b.pc)).peekable();
        while let Some(run) = runs.next() {
            let (pc, before) = (run[0].pc, previous.replace(run[0]));
            if !is_extra(&run[0]) {
                continue;
            }
            let (op, block) = (program.op(pc), program.block_at(pc));
            let repeats = program.blocks[if op == Op::Enter {
                block.parent
            } else {
                program.code[pc as usize].block
            } as usize]
                .repeats;
            let prefix = if repeats { format!("{escape}? ") } else { String::new() };
            let lines = run.iter().map(|step| Some(prefix.clone() + &self.body(step)?));
            let lines = lines.collect::<Option<Vec<_>>>()?;
            let edit = edits.entry(program.code[pc as usize].start).or_default();
            let is_on = |step: Option<Step>| {
                step.is_some_and(|s| s.event == Event::Matched && op == Op::Star(s.line))
            };
            if let (Op::Star(line), true) = (op, is_on(before)) {
                edit.after.extend(lines);
                let goes_on = is_on(runs.peek().map(|run| run[0]));
                edit.after.extend(goes_on.then(|| format!("{escape}* {}", program.body(line))));
            } else if added.insert((pc, lines.clone())) {
                edit.before.extend(lines);
            }
        }
        for &line in &self.lost {
            let sign = if self.prefix(line).is_empty() { '?' } else { '*' };
            let optional = format!("{escape}{sign} {}", program.body(line));
            let lines = self.is_used[line as usize].then_some(optional).into_iter().collect();
            edits.entry(program.line(line).start).or_default().lines = Some(lines);
        }
        let mut ranges: Vec<_> =
            program.blocks.iter().map(|block| (block.min, block.max)).collect();
        for (step, count) in report::wrong_counts(program, self.steps) {
            let block = program.block_at(step.pc);
            let (min, max) = &mut ranges[program.code[step.pc as usize].block as usize];
            let is_exact = block.min == block.max
                && count > 0
                && !program.blocks[block.parent as usize].repeats;
            (*min, *max) =
                if is_exact { (count, count) } else { (count.min(*min), count.max(*max)) };
            let max = if *max == NONE { "*".into() } else { max.to_string() };
            edits.entry(block.source.0).or_default().lines =
                Some(vec![format!("{escape}(repeat {min} {max})")]);
        }
        Some(edits)
    }
}
