//! Writes a pattern from runs: align them into rows, find what moves or repeats, then generalise.

mod merge;
mod template;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use self::{
    merge::merge,
    template::{Text, template},
};
use crate::{Error, Options, Pattern, index::hash, input};

/// Lines that correspond, each with the number of its run.
type Row<'a> = Vec<(usize, &'a Text<'a>)>;

/// How many rows a line may move and still count as swapped.
const REACH: usize = 40;
/// How many earlier rows of its shape a moved line is sought among.
const LOOK_BACK: usize = 256;

/// A pattern that matches every run. What varies becomes the narrowest placeholder that fits, and
/// lines that come and go, repeat or swap become optional, repeated or unordered.
///
/// ```
/// let runs = ["took 1.5 s\ndone", "took 0.25 s\nretrying\ndone"];
/// assert_eq!(pattern_match::infer(&runs, Default::default())?, "took %f s\n%? retrying\ndone\n");
/// # Ok::<(), pattern_match::Error>(())
/// ```
pub fn infer(runs: &[impl AsRef<[u8]>], options: Options) -> Result<String, Error> {
    Pattern::with_config("", options)?;
    runs.iter().try_for_each(|run| input::refuse_utf16(run.as_ref()))?;
    let runs: Vec<_> =
        runs.iter().map(|run| input::clean(run.as_ref(), true, options.strip_ansi)).collect();
    let runs: Vec<Vec<_>> =
        runs.iter().map(|run| input::lines(run).map(Text::new).collect()).collect();
    let rows = runs.iter().enumerate().fold(Vec::new(), |rows, (id, run)| merge(rows, id, run));
    let mut volatile = FxHashSet::default();
    for row in &rows {
        volatile.extend(row.iter().flat_map(|line| line.1.changes(row[0].1)));
    }
    let mut author =
        Author { runs: runs.len(), volatile, escape: options.escape, text: String::new() };
    let mut done = 0;
    for region in shuffled(&rows, runs.len()) {
        author.ordered(&rows[done..region.start]);
        done = region.end;
        author.unordered(&rows[region]);
    }
    author.ordered(&rows[done..]);
    Ok(author.text)
}

/// The ranges of rows in which lines have changed places.
fn shuffled(rows: &[Row<'_>], runs: usize) -> Vec<Range<usize>> {
    let (mut regions, mut partial) = (Vec::new(), FxHashMap::<u64, Vec<(usize, usize)>>::default());
    // For each run, a sum over its lines so far. Rows between two equal balances are a permutation.
    let (mut sums, mut balances) =
        (vec![0u64; runs], FxHashMap::from_iter([(hash(vec![0u64; runs]), 0)]));
    let mut partial_count = 0;
    for (at, row) in rows.iter().enumerate() {
        row.iter().for_each(|(run, text)| {
            sums[*run] = sums[*run].wrapping_add(hash(hash(text.bytes) >> 9))
        });
        let balance = hash(sums.iter().map(|sum| sum.wrapping_sub(sums[0])).collect::<Vec<_>>());
        regions.extend(
            balances.insert(balance, at + 1).filter(|&from| from < at).map(|from| from..at + 1),
        );
        if row.len() < runs {
            // The unpaired rows of this shape, each with the number of partial rows before it.
            let earlier = partial.entry(row[0].1.shape).or_default();
            let is_apart = |&(other, _): &(usize, usize)| {
                row.iter().all(|a| rows[other].binary_search_by_key(&a.0, |b| b.0).is_err())
            };
            if let Some(age) = earlier.iter().rev().take(LOOK_BACK).position(is_apart) {
                let (from, count_then) = earlier.remove(earlier.len() - 1 - age);
                let is_busy = (partial_count - count_then) * 4 > at - from;
                regions.extend((at - from <= REACH || is_busy).then_some(from..at + 1));
            } else {
                earlier.push((at, partial_count));
            }
            partial_count += 1;
        }
    }
    regions.sort_by_key(|region| region.start);
    regions.dedup_by(|next, last| {
        let overlaps = next.start < last.end;
        last.end = last.end.max(if overlaps { next.end } else { 0 });
        overlaps
    });
    regions
}

struct Author {
    runs: usize,
    volatile: FxHashSet<u64>,
    escape: char,
    text: String,
}

impl Author {
    /// Writes one pattern line for all of these, optional or repeated as their counts demand.
    fn line(&mut self, lines: &[(usize, &Text<'_>)]) {
        let mut counts = vec![0; self.runs];
        lines.iter().for_each(|line| counts[line.0] += 1);
        let sign = match (counts.contains(&0), counts.iter().any(|&count| count > 1)) {
            (false, false) => None,
            (true, false) => Some('?'),
            (true, true) => Some('*'),
            (false, true) => Some('+'),
        };
        let texts: Vec<_> = lines.iter().map(|line| line.1).collect();
        self.text.extend(sign.iter().flat_map(|&sign| [self.escape, sign, ' ']));
        self.text += &(template(&texts, &self.volatile, self.escape) + "\n");
    }

    fn ordered(&mut self, rows: &[Row<'_>]) {
        for alike in rows.chunk_by(|a, b| a[0].1.shape == b[0].1.shape) {
            // A loop that runs longer in some runs differs at its end; a list has a gap.
            let partial = alike.iter().filter(|row| row.len() < self.runs).count();
            if partial > 0
                && (alike[alike.len() - 1].len() < self.runs || partial * 4 > alike.len())
            {
                self.line(&alike.concat());
            } else {
                alike.iter().for_each(|row| self.line(row));
            }
        }
    }

    fn unordered(&mut self, rows: &[Row<'_>]) {
        self.text += &format!("{}(unordered)\n", self.escape);
        let mut rest: Row<'_> = rows.concat();
        // Lines that are the same in all runs go first, unless so few are that it is chance.
        let exact = grouped(&rest, |text| hash(text.bytes));
        let (steady, others): (Vec<_>, Vec<_>) =
            exact.into_iter().partition(|g| self.dealt(g).is_some());
        if steady.iter().map(Vec::len).sum::<usize>() * 2 > rest.len() {
            steady.iter().for_each(|group| self.members(group));
            rest = others.concat();
        }
        grouped(&rest, |text| text.shape).iter().for_each(|group| self.members(group));
        self.text += &format!("{}(end)\n", self.escape);
    }

    /// How many of the lines each run has, if all have as many.
    fn dealt(&self, lines: &Row<'_>) -> Option<usize> {
        let each = lines.len() / self.runs;
        (0..self.runs)
            .all(|run| lines.iter().filter(|line| line.0 == run).count() == each)
            .then_some(each)
    }

    fn members(&mut self, lines: &Row<'_>) {
        let Some(each) = self.dealt(lines) else { return self.line(lines) };
        // Tokens that take the same values in every run tell the lines apart.
        let is_stable = |&at: &usize| {
            let mut sums = vec![0u64; self.runs];
            for (run, text) in lines {
                sums[*run] =
                    sums[*run].wrapping_add(text.tokens.get(at).map_or(0, |token| token.exact));
            }
            sums.iter().all(|&sum| sum == sums[0])
        };
        let stable: Vec<_> = (0..lines[0].1.tokens.len()).filter(is_stable).collect();
        let key = |t: &Text<'_>| {
            hash(stable.iter().map(|&at| t.tokens.get(at).map(|t| t.exact)).collect::<Vec<_>>())
        };
        let groups = grouped(lines, key);
        if groups.len() > 1 && groups.iter().all(|group| self.dealt(group).is_some()) {
            return groups.iter().for_each(|group| self.members(group));
        }
        let texts: Vec<_> = lines.iter().map(|line| line.1).collect();
        self.text += &(template(&texts, &self.volatile, self.escape) + "\n").repeat(each);
    }
}

/// The lines with equal keys, in the order of first appearance.
fn grouped<'a>(lines: &Row<'a>, key: impl Fn(&Text<'_>) -> u64) -> Vec<Row<'a>> {
    let (mut positions, mut groups) = (FxHashMap::default(), Vec::new());
    for &line in lines {
        let position = *positions.entry(key(line.1)).or_insert(groups.len());
        groups.resize(groups.len().max(position + 1), Vec::new());
        groups[position].push(line);
    }
    groups
}
