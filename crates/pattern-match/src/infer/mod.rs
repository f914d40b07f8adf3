//! Writes a pattern from runs.
//!
//! `merge` aligns the runs' lines into rows. `shuffle` and `loops` find the rows that move or repeat,
//! `columns` learns which places vary, and `template` writes each line. Every step may only widen
//! the pattern, and each line is tried on its texts, so the result matches all the runs.

mod columns;
mod loops;
mod merge;
mod row;
mod shuffle;
mod template;
mod text;
mod value;
mod widen;

use rustc_hash::FxHashMap;

use self::{
    columns::{Column, columns},
    loops::{Loop, Remarks},
    merge::merge,
    row::{Row, grouped},
    template::{Hints, fields, template},
    text::{Text, has_frames},
};
use crate::{
    Error, Options, Pattern,
    clean::{Cleaning, refuse_utf16},
    text::words,
};

/// A line takes some 300 bytes while it is aligned. Runs with a line for fewer bytes than this are
/// aligned in parts, unless they are small, which keeps memory within ten times their size.
const BYTES_FOR_A_LINE: usize = 48;
const FEW_LINES: usize = 60_000;
/// In order, a place that differs in one line of this many is free in all lines of that shape.
const ONE_IN: usize = 5;

/// A pattern that matches every run. What varies becomes the narrowest placeholder that fits, with
/// a tolerance if the runs nearly agree. Durations, times and addresses are always free. Lines that
/// come and go, repeat or swap become optional, repeated or unordered.
///
/// ```
/// let runs = ["took 1.5 s\nE = -76.0266327341", "took 1.5 s\nretrying\nE = -76.0266327349"];
/// assert_eq!(
///     pattern_match::infer(&runs, Default::default())?,
///     "took %<duration>\n%? retrying\nE = %<number>{about? this -76.0266327345 9e-8}\n"
/// );
/// # Ok::<(), pattern_match::Error>(())
/// ```
pub fn infer(runs: &[impl AsRef<[u8]>], options: Options) -> Result<String, Error> {
    Pattern::with_config("", options)?;
    runs.iter().try_for_each(|run| refuse_utf16(run.as_ref()))?;
    let keeps_last_frame = runs.iter().any(|run| has_frames(run.as_ref()));
    let cleaning = Cleaning { strips_ansi: options.strip_ansi, keeps_last_frame, squeezes: false };
    let runs: Vec<_> = runs.iter().map(|run| cleaning.apply(run.as_ref(), true)).collect();
    let mut text = String::new();
    if options.ignore_spacing {
        text += &format!("{}(ignore-spacing)\n", options.escape);
    }
    if keeps_last_frame {
        text += &format!("{}(last-frame)\n", options.escape);
    }
    let mut runs_left: Vec<_> =
        runs.iter().map(|run| (crate::text::lines(run), crate::text::lines(run).count())).collect();
    let most = FEW_LINES.max(runs.iter().map(|run| run.len()).sum::<usize>() / BYTES_FOR_A_LINE);
    let parts = runs_left.iter().map(|run| run.1).sum::<usize>().div_ceil(most);
    for _ in 0..parts {
        let part = runs_left
            .iter_mut()
            .map(|(lines, count)| lines.take(count.div_ceil(parts)).map(Text::new).collect());
        write(&part.collect::<Vec<_>>(), options.escape, &mut text);
    }
    Ok(text)
}

fn write<'a>(runs: &'a [Vec<Text<'a>>], escape: char, text: &mut String) {
    let remarks = Remarks::find(runs);
    let rows = runs.iter().enumerate().fold(Vec::new(), |rows, (id, run)| {
        merge(
            rows,
            id,
            &Vec::from_iter(run.iter().filter(|it| !remarks.lines.contains_key(&it.shape))),
        )
    });
    let regions = shuffle::regions(&rows, runs.len());
    let starts = [0].into_iter().chain(regions.iter().map(|region| region.end));
    let ends = regions.iter().map(|region| region.start).chain([rows.len()]);
    let in_order: Vec<_> = starts.zip(ends).map(|(start, end)| &rows[start..end]).collect();
    let columns = columns(in_order.iter().copied().flatten(), ONE_IN);
    let mut author = Author {
        runs: runs.len(),
        escape,
        columns,
        remarks,
        written: FxHashMap::default(),
        rounds: None,
        has_timed_heading: false,
        timed_fields: 0,
        text,
    };
    for (at, part) in in_order.into_iter().enumerate() {
        author.ordered(part);
        if let Some(region) = regions.get(at) {
            author.unordered(&rows[region.clone()]);
        }
    }
}

struct Author<'a, 't> {
    runs: usize,
    escape: char,
    columns: FxHashMap<u64, Vec<Column>>,
    remarks: Remarks<'a>,
    /// The pattern line of each remark.
    written: FxHashMap<u64, String>,
    /// The length of the last loop, if it was chance that all runs had it, and for how many more
    /// lines a number may repeat it.
    rounds: Option<(usize, usize)>,
    /// As in [`Hints`].
    has_timed_heading: bool,
    timed_fields: u64,
    text: &'t mut String,
}

impl Author<'_, '_> {
    fn directive(&mut self, name: &str) {
        *self.text += &format!("{}({name})\n", self.escape);
    }

    /// One pattern line for all of these. Their `owners` are runs or rounds, and it is optional or
    /// repeated as their counts demand.
    fn line(
        &self,
        lines: &Row<'_>,
        owners: usize,
        columns: &FxHashMap<u64, Vec<Column>>,
    ) -> String {
        let mut counts = vec![0; owners];
        lines.iter().for_each(|line| counts[line.0] += 1);
        let sign = match (counts.contains(&0), counts.iter().any(|&count| count > 1)) {
            (false, false) => return self.body(lines, owners != self.runs, columns),
            (true, false) => '?',
            (true, true) => '*',
            (false, true) => '+',
        };
        format!(
            "{}{sign} {}",
            self.escape,
            self.body(lines, sign != '?' || owners != self.runs, columns)
        )
    }

    fn body(
        &self,
        lines: &Row<'_>,
        is_series: bool,
        columns: &FxHashMap<u64, Vec<Column>>,
    ) -> String {
        let texts: Vec<_> = lines.iter().map(|line| line.1).collect();
        let columns = columns.get(&texts[0].shape).map_or(&[][..], Vec::as_slice);
        let hints = Hints {
            columns,
            is_series,
            rounds: self.rounds.map(|it| it.0),
            has_timed_heading: self.has_timed_heading,
            timed_fields: self.timed_fields,
        };
        template(&texts, hints, self.escape) + "\n"
    }

    /// The pattern lines of the remarks that may follow these lines.
    fn remarks_after<'r>(
        &mut self,
        lines: impl Iterator<Item = &'r (usize, &'r Text<'r>)>,
    ) -> Vec<String> {
        let mut shapes = Vec::new();
        for shape in lines.filter_map(|line| self.remarks.after.get(&line.1.shape)).flatten() {
            if !shapes.contains(shape) {
                shapes.push(*shape);
            }
        }
        let write = |shape: u64| {
            let own = self.written.entry(shape).or_insert_with(|| {
                let texts: Vec<_> = self.remarks.lines[&shape].iter().map(|line| line.1).collect();
                // Too few have been seen to say that a number in them is fixed.
                let free = [Column { is_volatile: true, ..Column::default() }; 64];
                let hints = Hints { columns: &free, is_series: true, ..Hints::default() };
                format!("{}* {}\n", self.escape, template(&texts, hints, self.escape))
            });
            own.clone()
        };
        shapes.into_iter().map(write).collect()
    }

    /// Writes a line in order, and the remarks that may follow it.
    fn row(&mut self, lines: &Row<'_>, owners: usize) {
        let (mut own, remarks) =
            (self.line(lines, owners, &self.columns), self.remarks_after(lines.iter()));
        let repeats = own.strip_prefix(self.escape).is_some_and(|it| it.starts_with(['*', '+']));
        if !repeats || remarks.is_empty() {
            *self.text += &std::mem::take(&mut own);
        }
        if own.is_empty() && remarks.len() <= 1 {
            self.text.extend(remarks);
        } else {
            self.directive("unordered");
            self.text.extend([own].into_iter().chain(remarks));
            self.directive("end");
        }
        let bytes = lines[0].1.bytes;
        if !bytes.iter().any(u8::is_ascii_digit) && bytes.iter().any(u8::is_ascii_alphabetic) {
            self.has_timed_heading = words(bytes).any(value::suggests_timing);
            let timed = (0..64).zip(fields(bytes)).filter(|it| value::heads_durations(it.1));
            self.timed_fields = timed.map(|(at, _)| 1 << at).sum();
        } else if bytes.is_empty() {
            self.timed_fields = 0;
        }
        self.rounds = self.rounds.and_then(|(rounds, left)| Some((rounds, left.checked_sub(1)?)));
    }

    fn ordered(&mut self, rows: &[Row<'_>]) {
        // A loop lies among rows whose shapes recur or that some runs lack.
        let mut counts = FxHashMap::<u64, usize>::default();
        rows.iter().for_each(|row| *counts.entry(row[0].1.shape).or_default() += 1);
        let runs = self.runs;
        let may_loop = |row: &Row<'_>| counts[&row[0].1.shape] > 1 || row.len() < runs;
        for zone in rows.chunk_by(|a, b| may_loop(a) && may_loop(b)) {
            let is_uneven = zone.iter().any(|row| row.len() < runs);
            // Rows before its first round, such as a blank line, may have a shape that recurs.
            let starts = (0..zone.len().min(3)).filter(|_| is_uneven);
            let Some((start, found)) =
                starts.into_iter().find_map(|at| Some((at, Loop::of(&zone[at..], runs)?)))
            else {
                self.plain(zone);
                continue;
            };
            self.plain(&zone[..start]);
            self.directive(if found.is_optional { "repeat 0 *" } else { "repeat 1 *" });
            found.body.iter().for_each(|lines| self.row(lines, found.rounds));
            self.directive("end");
        }
    }

    fn plain(&mut self, rows: &[Row<'_>]) {
        for alike in rows.chunk_by(|a, b| a[0].1.shape == b[0].1.shape) {
            // A loop that runs longer in some runs differs at its end; a list has a gap.
            let partial = alike.iter().filter(|row| row.len() < self.runs).count();
            if partial > 0
                && (alike[alike.len() - 1].len() < self.runs || partial * 4 > alike.len())
            {
                self.row(&alike.concat(), self.runs);
            } else if loops::converges_freely(alike) {
                self.row(&alike.concat(), self.runs);
                self.rounds = Some((alike.len(), 3));
            } else {
                alike.iter().for_each(|row| self.row(row, self.runs));
            }
        }
    }

    fn unordered(&mut self, rows: &[Row<'_>]) {
        self.directive("unordered");
        for alike in grouped(&rows.concat(), |text| text.shape) {
            let members = shuffle::members(alike, self.runs);
            // Which thread does what is chance, so a place that differs once is free in all.
            let columns = columns(members.iter(), usize::MAX);
            for lines in &members {
                *self.text += &match shuffle::dealt(lines, self.runs) {
                    Some(each) => self.body(lines, each > 1, &columns).repeat(each),
                    None => self.line(lines, self.runs, &columns),
                };
            }
        }
        let remarks = self.remarks_after(rows.iter().flatten());
        self.text.extend(remarks);
        self.directive("end");
    }
}
