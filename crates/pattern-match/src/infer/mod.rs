//! Writes a pattern from runs: align them into rows, find what moves or repeats, then generalise.

mod template;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use self::template::{Text, template};
use crate::{Error, Options, Pattern, align::rising, index::hash, input};

/// Lines that correspond, each with the number of its run.
type Row<'a> = Vec<(usize, &'a Text<'a>)>;

const MAX_CELLS: usize = 4_000_000;
/// How many rows a line may move and still count as swapped.
const REACH: usize = 40;

/// From this many lines in each run, a shape is common.
const COMMON: usize = 8;

/// A pattern that matches every run. What varies becomes the narrowest placeholder that fits, and
/// lines that come and go, repeat or swap become optional, repeated or unordered.
pub fn infer(runs: &[impl AsRef<[u8]>], options: Options) -> Result<String, Error> {
    Pattern::with_config("", options)?;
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

/// The rising pairs with the greatest score. Large inputs are searched near the diagonal only.
fn common(n: usize, m: usize, score: impl Fn(usize, usize) -> u32) -> Vec<(usize, usize)> {
    let reach = (MAX_CELLS / 2 / n.max(1)).max(32 + m / n.max(1));
    let band = |i: usize| (i * m / n).saturating_sub(reach)..(i * m / n + reach).min(m);
    let (mut best, mut moves) = (vec![0; m + 1], Vec::new());
    for i in 0..n {
        let mut diagonal = best[band(i).start];
        let row = band(i).map(|j| {
            let paired =
                Some(score(i, j)).filter(|&s| s > 0).map_or(0, |s| diagonal + u64::from(s));
            diagonal = best[j + 1];
            // Ties leave the later lines unpaired.
            let choice =
                [(paired, 0u8), (best[j], 1), (diagonal, 2)].into_iter().max().unwrap_or_default();
            best[j + 1] = choice.0;
            choice.1
        });
        moves.push(row.collect::<Vec<_>>());
    }
    let (mut pairs, mut i, mut j) = (Vec::new(), n, m);
    while i > 0 && j > 0 {
        match (j - 1).checked_sub(band(i - 1).start).map(|at| moves[i - 1].get(at)) {
            Some(Some(0)) => {
                (i, j) = (i - 1, j - 1);
                pairs.push((i, j));
            }
            Some(None | Some(1)) => j -= 1,
            _ => i -= 1,
        }
    }
    pairs.reverse();
    pairs
}

/// Adds the pairs found between each two known ones.
fn refine(
    known: &[(usize, usize)],
    end: (usize, usize),
    score: impl Fn(usize, usize) -> u32,
) -> Vec<(usize, usize)> {
    let (mut pairs, mut a, mut b) = (Vec::new(), 0, 0);
    for &(i, j) in known.iter().chain([&end]) {
        let found = common(i - a, j - b, |x, y| score(a + x, b + y));
        pairs.extend(found.into_iter().map(|(x, y)| (a + x, b + y)).chain([(i, j)]));
        (a, b) = (i + 1, j + 1);
    }
    pairs.pop();
    pairs
}

/// The share of their words that two lines have in common, in percent; 0 if it is too small.
fn likeness(left: &Text<'_>, right: &Text<'_>) -> u32 {
    let [a, b] = [left, right].map(|text| &text.words[..text.words.len().min(60)]);
    let shared = a.iter().filter(|word| b.contains(word)).count();
    let percent = (200 * shared / (a.len() + b.len()).max(1)) as u32;
    let least = if left.tokens.len() == right.tokens.len() { 50 } else { 65 };
    if percent < least { 0 } else { percent }
}

/// Pairs a run's lines with the rows: by shape, and what is left by its words.
fn merge<'a>(rows: Vec<Row<'a>>, id: usize, run: &'a [Text<'a>]) -> Vec<Row<'a>> {
    let (old, end): (Vec<_>, _) =
        (rows.iter().map(|row| row[0].1).collect(), (rows.len(), run.len()));
    let mut places = FxHashMap::<u64, [Vec<usize>; 2]>::default();
    old.iter().enumerate().for_each(|(i, text)| places.entry(text.shape).or_default()[0].push(i));
    run.iter().enumerate().for_each(|(j, text)| places.entry(text.shape).or_default()[1].push(j));
    let unique =
        places.values().filter(|[a, b]| end.0 * end.1 > MAX_CELLS && a.len() == 1 && b.len() == 1);
    let mut anchors: Vec<_> = unique.map(|[a, b]| (a[0], b[0])).collect();
    anchors.sort_unstable();
    // Common shapes that share most words are one kind of line, in which a word varies. Pairing
    // only equal shapes would slide the runs against each other.
    let is_common = |shape: &u64| places[shape].iter().all(|lines| lines.len() >= COMMON);
    let common: Vec<&Text<'_>> = places
        .iter()
        .filter(|(shape, _)| is_common(shape))
        .map(|(_, [lines, _])| old[lines[0]])
        .collect();
    let kinship = |(a, b): (&Text<'_>, &Text<'_>)| {
        Some(((a.shape, b.shape), likeness(a, b))).filter(|kin| kin.1 > 0)
    };
    let pairings = common.iter().flat_map(|&a| common.iter().map(move |&b| (a, b)));
    let kin: FxHashMap<_, _> = pairings.take(MAX_CELLS).filter_map(kinship).collect();
    let pairs = refine(&rising(&anchors), end, |i, j| {
        let same =
            || old[i].tokens.iter().zip(&run[j].tokens).filter(|(a, b)| a.exact == b.exact).count();
        if old[i].shape == run[j].shape {
            100 + (100 * (same() + 1) / (old[i].tokens.len() + 1)) as u32
        } else {
            kin.get(&(old[i].shape, run[j].shape)).map_or(0, |percent| 50 + percent)
        }
    });
    // A shape with unpaired lines on both sides has moved, and is left for `shuffled`.
    let mut paired = FxHashMap::<u64, usize>::default();
    pairs.iter().for_each(|pair| *paired.entry(old[pair.0].shape).or_default() += 1);
    let has_moved = |t: &Text<'_>| {
        places[&t.shape].iter().all(|p| p.len() > paired.get(&t.shape).map_or(0, |n| *n))
    };
    let pairs = refine(&pairs, end, |i, j| {
        let percent = likeness(old[i], &run[j]);
        if percent == 0 || has_moved(old[i]) || has_moved(&run[j]) { 0 } else { percent }
    });
    let (mut merged, mut rows, mut a, mut b) = (Vec::new(), rows.into_iter(), 0, 0);
    for (i, j) in pairs.into_iter().chain([end]) {
        merged.extend(rows.by_ref().take(i - a));
        merged.extend(run[b..j].iter().map(|text| vec![(id, text)]));
        merged.extend(rows.next().map(|row| [row, vec![(id, &run[j])]].concat()));
        (a, b) = (i + 1, j + 1);
    }
    merged
}

/// The ranges of rows in which lines have changed places.
fn shuffled(rows: &[Row<'_>], runs: usize) -> Vec<Range<usize>> {
    let (mut regions, mut partial) = (Vec::new(), FxHashMap::<u64, Vec<usize>>::default());
    // For each run, a sum over its lines so far. Rows between two equal balances are a permutation.
    let (mut sums, mut balances) =
        (vec![0u64; runs], FxHashMap::from_iter([(hash(vec![0u64; runs]), 0)]));
    for (at, row) in rows.iter().enumerate() {
        row.iter().for_each(|(run, text)| {
            sums[*run] = sums[*run].wrapping_add(hash(hash(text.bytes) >> 9))
        });
        let balance = hash(sums.iter().map(|sum| sum.wrapping_sub(sums[0])).collect::<Vec<_>>());
        regions.extend(
            balances.insert(balance, at + 1).filter(|&from| from < at).map(|from| from..at + 1),
        );
        if row.len() < runs {
            let earlier = partial.entry(row[0].1.shape).or_default();
            let is_apart =
                |&other: &usize| rows[other].iter().all(|a| row.iter().all(|b| a.0 != b.0));
            if let Some(position) = earlier.iter().rposition(is_apart) {
                let from = earlier.remove(position);
                let is_busy =
                    || rows[from..at].iter().filter(|row| row.len() < runs).count() * 4 > at - from;
                regions.extend((at - from <= REACH || is_busy()).then_some(from..at + 1));
            } else {
                earlier.push(at);
            }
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
