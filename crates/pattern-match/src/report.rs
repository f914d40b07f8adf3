//! Turns an alignment into differences, and those into text.

use std::fmt::Write;

use crate::text::{excerpt, quote};
use crate::{
    Difference, DifferenceKind, Error, ErrorKind,
    align::{Event, Step, Window},
    line::Matcher,
    live::{Live, Scope},
    order::order,
    program::{NONE, Program},
    scan::Kind,
};

/// A few screens of differences. Nobody reads more.
const MAX_SHOWN: usize = 50;

/// Why a line does not match: the sort, the byte of the text, and the words.
fn explain(
    m: &mut Matcher<'_>,
    line: u32,
    text: &[u8],
    live: &Live,
) -> (DifferenceKind, usize, String) {
    let (program, items) = (m.program, m.program.items(line));
    if !m.search(line, text, None, None).unwrap_or(false) {
        let (index, agreed, at) = m.furthest;
        let (item, rest) = (&items[index], &program.literal(&items[index])[agreed..]);
        let wanted = match item.hole.kind {
            kind if rest.is_empty() && kind != Kind::End => {
                let next = program.literal(&items[index + 1]);
                let then = if kind.is_run() {
                    format!(", then {}", quote(next, false))
                } else {
                    "".into()
                };
                format!("{} (`{}`){then}", kind.description(), program.text(item.source))
            }
            _ => quote(rest, item.hole.kind == Kind::End),
        };
        let hint = match (rest, &text[at..]) {
            (_, [0x1b, ..]) => "; that is a terminal escape, such as a colour code",
            ([b'\r', ..], _) | (_, [b'\r', ..]) => "; a carriage return alone does not end a line",
            _ => "",
        };
        let found = quote(&text[at..], true);
        return (DifferenceKind::Changed, at, format!("expected {wanted}, found {found}{hint}"));
    }
    let (index, start, end) = match m.failing_check(line, text, live) {
        Ok(Some(span)) => span,
        Ok(None) => return (DifferenceKind::Extra, 0, "unexpected line".into()),
        Err(fault) => return (DifferenceKind::Check, 0, fault.message().into()),
    };
    let (item, scope) = (&items[index], Scope { program, live, taken: &m.taken });
    let mut message = format!("`{}` does not hold", program.text(item.source));
    message.extend(m.value(item, text, start, end).map(|this| format!(": this = {this}")));
    for &slot in program.action(item).iter().flat_map(|action| &action.reads) {
        let value = scope.get(slot).map_or("nothing".into(), |held| held.to_string());
        let _ = write!(message, ", {} = {value}", program.slots[slot as usize].name);
    }
    (DifferenceKind::Check, start, message)
}

/// The number of rounds of each repeat that ends with a wrong count, by its `Left` step.
pub fn wrong_counts(program: &Program, steps: &[Step]) -> Vec<(Step, u32)> {
    let (mut rounds, mut wrong) = (vec![0; program.blocks.len()], Vec::new());
    for step in steps.iter().filter(|step| matches!(step.event, Event::Round | Event::Left)) {
        let block = program.block_at(step.pc);
        let count = &mut rounds[program.code[step.pc as usize].block as usize];
        if step.event == Event::Left && !(block.min..=block.max).contains(count) {
            wrong.push((*step, *count));
        }
        *count = if step.event == Event::Round { *count + 1 } else { 0 };
    }
    wrong
}

/// The differences that are kept while a pattern is edited, where all would take too much memory.
pub const FEW: usize = 1000;

/// `stop` is the output line at which the matcher gave up. Past the `most`, differences are only
/// counted, but for the first check that fails.
pub fn mismatch(
    program: &Program,
    window: &Window<'_>,
    steps: &[Step],
    stop: usize,
    most: usize,
) -> Error {
    use DifferenceKind as Sort;
    let (mut matcher, mut live) = (Matcher::new(program), window.states[0].live.clone());
    matcher.is_lenient = true;
    // The output line, the place in the source, and the sort, byte and words.
    let (mut found, mut unlisted, mut has_failed) = (Vec::new(), 0, false);
    for step in steps {
        let (Step { event, pc, line, .. }, at) = (*step, step.at());
        let start =
            program.lines.get(line as usize).map_or(program.code[pc as usize].start, |l| l.start);
        let fails = !has_failed
            && matches!(event, Event::Extra | Event::Failed)
            && line != NONE
            && program.line(line).checks
            && matcher.fits(line, window.lines[at])
            && !matcher.matches(line, window.lines[at], &live).unwrap_or(false);
        has_failed |= fails;
        match event {
            Event::Missing | Event::Extra | Event::Failed if found.len() >= most && !fails => {
                unlisted += 1;
            }
            Event::Missing => {
                let is_blank = program.body(line).trim().is_empty();
                let message = if is_blank { "missing blank line" } else { "missing line" };
                found.push((at, start, (Sort::Missing, 0, message.into())));
            }
            Event::Extra if line == NONE => {
                let is_blank = window.lines[at].trim_ascii().is_empty();
                let message = if is_blank { "unexpected blank line" } else { "unexpected line" };
                found.push((at, start, (Sort::Extra, 0, message.into())));
            }
            Event::Extra | Event::Failed => {
                found.push((at, start, explain(&mut matcher, line, window.lines[at], &live)));
                if event == Event::Failed {
                    live.absorb(program, &matcher.taken);
                }
            }
            Event::Matched if line != NONE && program.line(line).feeds => {
                let _ = matcher.matches(line, window.lines[at], &live);
                live.absorb(program, &matcher.taken);
            }
            _ => {}
        }
    }
    matcher.is_lenient = false;
    for step in
        steps.iter().filter(|s| matches!(s.event, Event::Matched | Event::Failed | Event::Extra))
    {
        let mut nevers =
            program.blocks_around(step.pc).flat_map(|b| b.never.iter().chain(&b.never_later));
        let text = window.lines[step.at()];
        if let Some(&line) =
            nevers.find(|&&line| matcher.matches(line, text, &live).unwrap_or(true))
        {
            found.push((
                step.at(),
                program.line(line).start,
                (Sort::Forbidden, 0, "forbidden line".into()),
            ));
        }
    }
    for (step, count) in wrong_counts(program, steps).into_iter().filter(|_| window.first == 0) {
        let why = (Sort::Count, 0, format!("the block occurs {count} times"));
        found.push((step.at(), program.block_at(step.pc).source.0, why));
    }
    if found.is_empty() {
        let why = (Sort::Extra, 0, "no reading of the pattern gets past this point".into());
        found.push((stop - window.first, 0, why));
    }
    let (line_of, sort_of) = (|one: usize| found[one].0, |one: usize| found[one].2.0);
    let rank = |one| (line_of(one), sort_of(one) != Sort::Missing, sort_of(one) != Sort::Forbidden);
    let mut shown = order(found.len(), &|a, b| rank(a).cmp(&rank(b)));
    shown.dedup_by(|&mut b, &mut a| {
        line_of(a) == line_of(b) && (sort_of(a), sort_of(b)) == (Sort::Forbidden, Sort::Extra)
    });
    let newlines: Vec<_> = memchr::memchr_iter(b'\n', program.source.as_bytes()).collect();
    let (name, count) = (&program.name, shown.len() + unlisted);
    let plural = if count == 1 { "" } else { "s" };
    let mut report = format!("error: the output does not match {name}: {count} difference{plural}");
    let mut differences = Vec::new();
    for one in shown {
        let (at, start, (kind, byte, ref mut message)) = found[one];
        let message = std::mem::take(message);
        let text = window.lines.get(at).filter(|_| !matches!(kind, Sort::Missing | Sort::Count));
        let pattern_line = newlines.partition_point(|&newline| newline < start as usize) + 1;
        let column =
            text.map_or(0, |text| String::from_utf8_lossy(&text[..byte]).chars().count()) + 1;
        let output_line = window.first + at + 1;
        if differences.len() < MAX_SHOWN {
            let _ = write!(
                report,
                "\n\n{name}:{pattern_line}, output line {output_line}, column {column}: {message}"
            );
            if kind != Sort::Extra {
                let source = program.source[start as usize..].lines().next().unwrap_or_default();
                let _ = write!(
                    report,
                    "\n  pattern | {}",
                    excerpt(source.as_bytes(), byte.min(source.len())).0
                );
            }
            if let Some((shown, indent)) = text.map(|text| excerpt(text, byte)) {
                let _ = write!(report, "\n  output  | {shown}");
                if matches!(kind, Sort::Changed | Sort::Check) {
                    let _ = write!(report, "\n          | {:indent$}^", "");
                }
            }
        }
        differences.push(Difference { kind, pattern_line, output_line, column, message });
    }
    if count > MAX_SHOWN {
        let _ = write!(report, "\n\nand {} more", count - MAX_SHOWN);
    }
    if !window.is_complete {
        let _ = write!(
            report,
            "\n\nthe output was read to line {} only",
            window.first + window.lines.len()
        );
    }
    Error::new(ErrorKind::Mismatch, report).with_differences(differences)
}
