//! Lines whose number differs between runs: loops of several lines, and remarks within a loop.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Row, columns::data, grouped, text::Text, value::Spread};
use crate::scan::parse_float;

/// From this many lines in each run, a shape is a loop's.
const LEAST_ROUNDS: usize = 3;
/// The most shapes in a loop's body, or that are compared to find remarks.
const MAX_SHAPES: usize = 64;

/// Lines such as `retrying`, which follow some rounds of a loop in one run and others in the next.
#[derive(Default)]
pub struct Remarks<'a> {
    /// By shape.
    pub lines: FxHashMap<u64, Row<'a>>,
    /// For the shape of a loop's line, those of the remarks that have followed it.
    pub after: FxHashMap<u64, Vec<u64>>,
}

impl<'a> Remarks<'a> {
    pub fn find(runs: &'a [Vec<Text<'a>>]) -> Self {
        // The least and the most lines that a run has of each shape, and one of them.
        let mut counts = FxHashMap::<u64, (usize, usize, &Text<'_>)>::default();
        for (id, run) in runs.iter().enumerate() {
            let mut own = FxHashMap::<u64, (usize, &Text<'_>)>::default();
            run.iter().for_each(|text| own.entry(text.shape).or_insert((0, text)).0 += 1);
            counts.iter_mut().filter(|it| !own.contains_key(it.0)).for_each(|it| it.1.0 = 0);
            for (shape, (count, text)) in own {
                let entry =
                    counts.entry(shape).or_insert((if id == 0 { count } else { 0 }, 0, text));
                (entry.0, entry.1) = (entry.0.min(count), entry.1.max(count));
            }
        }
        let uneven: Vec<_> = counts.values().filter(|it| it.0 < it.1).map(|it| it.2).collect();
        // Shapes that are alike are one line, in which a word varies.
        let is_alone =
            |a: &&&Text<'_>| uneven.iter().all(|b| a.shape == b.shape || a.likeness(b) == 0);
        let mut shapes: FxHashSet<_> = match uneven.len() {
            1..=MAX_SHAPES => uneven.iter().filter(is_alone).map(|text| text.shape).collect(),
            _ => return Self::default(),
        };
        loop {
            let (mut remarks, mut misfits) = (Self::default(), FxHashSet::default());
            let mut places = FxHashMap::<u64, FxHashSet<usize>>::default();
            for (id, run) in runs.iter().enumerate() {
                let (mut host, mut place) = (None, 0);
                for text in run {
                    if !shapes.contains(&text.shape) {
                        let (least, most, _) = counts[&text.shape];
                        host = (least == most && least >= LEAST_ROUNDS).then_some(text.shape);
                        place += usize::from(host.is_some());
                    } else if let Some(host) = host {
                        remarks.lines.entry(text.shape).or_default().push((id, text));
                        let after = remarks.after.entry(host).or_default();
                        if !after.contains(&text.shape) {
                            after.push(text.shape);
                        }
                        places.entry(text.shape).or_default().insert(place);
                    } else {
                        misfits.insert(text.shape);
                    }
                }
            }
            misfits.extend(places.iter().filter(|it| it.1.len() < 2).map(|it| *it.0));
            if misfits.is_empty() {
                return remarks;
            }
            shapes.retain(|shape| !misfits.contains(shape));
        }
    }
}

/// The lines of a loop's body, each with the count of its round in place of its run.
pub struct Loop<'a> {
    pub body: Vec<Row<'a>>,
    pub rounds: usize,
    pub is_optional: bool,
}

impl<'a> Loop<'a> {
    /// If the rows are rounds of several lines in one order, and the runs differ in how many.
    pub fn of(rows: &[Row<'a>], runs: usize) -> Option<Self> {
        let (mut order, mut lines) = (vec![rows[0][0].1.shape], Vec::new());
        let (mut rounds, mut counts) = (0, Vec::new());
        for run in 0..runs {
            let (mut last, before) = (None, rounds);
            for &(_, text) in rows.iter().flatten().filter(|line| line.0 == run) {
                let known = order.iter().position(|&shape| shape == text.shape);
                let at =
                    known.or(last.map(|last| last + 1)).filter(|_| order.len() <= MAX_SHAPES)?;
                if known.is_none() {
                    order.insert(at, text.shape);
                }
                match last.replace(at) {
                    None | Some(1..) if at == 0 => rounds += 1,
                    Some(last) if last <= at => {}
                    _ => return None,
                }
                lines.push((rounds - 1, text));
            }
            counts.push(rounds - before);
        }
        let mut body = grouped(&lines, |text| text.shape);
        body.sort_by_key(|lines| order.iter().position(|&shape| shape == lines[0].1.shape));
        (body.len() > 1 && counts.iter().any(|&count| count != counts[0]) && rounds > runs)
            .then(|| Self { body, rounds, is_optional: counts.contains(&0) })
    }
}

/// Whether rows of one shape show a residual that falls by another path in each run. It is then
/// chance that the runs took as many steps.
pub fn converges_freely(rows: &[Row<'_>]) -> bool {
    let [first, _, .., last] = rows else { return false };
    let values = |row: &'_ Row<'_>, place| -> Vec<Vec<u8>> {
        row.iter()
            .filter_map(|line| Some(data(line.1).find(|it| it.0 == place)?.1.to_vec()))
            .collect()
    };
    let is_free = |row, place| {
        let values = values(row, place);
        let spread = Spread::of(&Vec::from_iter(values.iter().map(Vec::as_slice)));
        spread.is_some_and(|spread| spread.share() > 0.01)
    };
    data(first[0].1).zip(data(last[0].1)).take(16).any(|((place, start), (_, end))| {
        parse_float(end).abs() * 1e3 < parse_float(start).abs()
            && is_free(&rows[rows.len() / 2], place)
            && is_free(last, place)
    })
}
