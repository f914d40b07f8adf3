//! Complete suites for the search to start from: grown from nothing, or from a construction.
//!
//! A construction has equal columns and no rules, and few models are like that. So it serves as a
//! *draft*: its rows are written into the model's largest columns, less the cells that those lack a
//! level for or that the rules forbid, and `grow` covers the rest. Which shape makes the best draft is
//! hard to foresee, so a few are tried.

use super::{
    construct::{Array, Constructor, Shape},
    gaps::Gaps,
    grow::{self, Grown},
    incidence::Incidence,
    job::Job,
    random::Random,
    space::Space,
};
use crate::problem::{Cell, Failure, Level};

/// The most constructions that are fitted to a model, each of which costs as much as growing a
/// suite.
const MAX_DRAFTS: usize = 3;
/// Past this many rows, search removes few in its time, so the start must be good by itself.
const MANY_ROWS: usize = 1000;
/// The estimate of a draft's final size is rough, so those within this factor of the best are fitted.
const DRAFT_MARGIN: f64 = 1.15;
/// A draft is passed over if fitting it would dwarf the work given.
const FITTING_WORK_PER_WORK: u64 = 40;

/// Grows a suite from the required rows and the rows of a `draft`.
pub(super) fn grown(
    job: &Job,
    draft: impl Iterator<Item = Vec<Cell>>,
    random: &mut Random,
) -> Result<Grown, Failure> {
    let given = job.problem.required.iter().map(|cells| cells.to_vec()).chain(draft);
    grow::grow(job.space, &mut job.oracle.fork(), given, random, &|done| job.stopped(done))
}

/// A draft for a suite that is too tall to search: the full product of its largest columns, and
/// their sum in the next one. That covers those columns with no row to spare, which greedy choices
/// do not. It is empty for any other suite, and where rules read those columns.
pub(super) fn zero_sum_rows<'a>(job: &'a Job) -> impl Iterator<Item = Vec<Cell>> + 'a {
    let (sizes, mut columns, mut rows) = (&job.space.sizes, &[][..], 0);
    if let [demand] = &job.space.demands[..]
        && let Some(largest) = demand.columns.get(..=demand.strength)
        && job.problem.required.is_empty()
        && job.space.widest_set(demand) > MANY_ROWS as u128
        && !largest.iter().any(|&column| job.oracle.rules.constrain(column))
    {
        (columns, rows) = (largest, job.space.widest_set(demand) as usize);
    }
    (0..rows).filter_map(move |mut number| {
        let (&last, factors) = columns.split_last()?;
        let (mut cells, mut sum) = (Vec::with_capacity(columns.len()), 0);
        for &column in factors.iter().rev() {
            cells.push((column, (number % sizes[column]) as Level));
            (sum, number) = (sum + number % sizes[column], number / sizes[column]);
        }
        cells.push((last, (sum % sizes[last]) as Level));
        Some(cells)
    })
}

/// The required rows, if they are whole and already cover every possible tuple. Finding that out
/// costs a tenth of growing a suite from them.
pub(super) fn already_complete(job: &Job) -> Result<Option<Grown>, Failure> {
    let (space, required) = (job.space, &job.problem.required);
    if required.is_empty() || required.iter().any(|row| row.len() < space.width()) {
        return Ok(None);
    }
    let cells: Vec<Level> = required.iter().flat_map(|row| row.iter().map(|cell| cell.1)).collect();
    if !Incidence::fits(space, required.len()) {
        return Ok(None);
    }
    let (incidence, mut gaps) = (Incidence::new(space, &cells), Gaps::default());
    let (mut oracle, mut impossible) = (job.oracle.fork(), 0);
    while let Some(points) = gaps.next(space, &incidence) {
        let tuple = space.cells(&points);
        if space.asked_earlier(gaps.demand, &tuple) {
            continue;
        } else if oracle.possible(&tuple)? {
            return Ok(None);
        }
        impossible += 1;
    }
    Ok(Some(Grown { cells, impossible }))
}

/// The problem's shape, if a construction can be its whole answer: it has equal columns at one
/// strength, and no rules or required rows.
pub(super) fn plain_shape(job: &Job) -> Option<Shape> {
    let (sizes, [demand]) = (&job.space.sizes, &job.space.demands[..]) else { return None };
    let plain = job.problem.required.is_empty()
        && demand.columns.len() == sizes.len()
        && (0..sizes.len())
            .all(|column| sizes[column] == sizes[0] && !job.oracle.rules.constrain(column));
    plain.then_some(Shape { strength: demand.strength, levels: sizes[0], columns: sizes.len() })
}

/// Takes an array as it is, with any levels in its free cells.
pub(super) fn filled(array: Array, levels: usize, random: &mut Random) -> Vec<Level> {
    let fill = |level: Level| {
        if (level as usize) < levels { level } else { random.below(levels) as Level }
    };
    array.cells.into_iter().map(fill).collect()
}

/// Suites made from constructions of at most `limit` rows, the most promising first.
pub(super) fn constructed(
    job: &Job,
    limit: usize,
    work: u64,
    random: &mut Random,
) -> Result<Vec<Vec<Level>>, Failure> {
    let space = job.space;
    let Some(demand) = space.demands.iter().max_by_key(|demand| space.widest_set(demand)) else {
        return Ok(Vec::new());
    };
    let mut columns = demand.columns.clone();
    columns.sort_by_key(|&column| std::cmp::Reverse(space.sizes[column]));
    let shapes = shapes(space, &columns, demand.strength);
    let stop = || job.stopped(0.0);
    let mut constructor =
        Constructor { random: random.fork(), work: work / shapes.len().max(1) as u64, stop: &stop };
    let mut drafts = Vec::new();
    for shape in shapes {
        drafts.extend(
            constructor
                .arrays(shape, limit)
                .into_iter()
                .map(|array| (array.estimated_rows(shape), array)),
        );
    }
    drafts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let cutoff = drafts.first().map_or(0.0, |best| best.0 * DRAFT_MARGIN);

    // Rules that call for so many more rows leave little of a construction, and fitting it is dear.
    let least = job.rows().filter(|&rows| rows > MANY_ROWS).map_or(0, |rows| rows / 4);
    drafts.retain(|draft| draft.1.len() >= least);

    let mut suites = Vec::new();
    for (_, array) in drafts.into_iter().take_while(|draft| draft.0 <= cutoff) {
        let suite = match plain_shape(job) {
            Some(shape) if shape.columns == array.columns => filled(array, shape.levels, random),
            _ if suites.len() >= MAX_DRAFTS
                || grow::work(space, array.len()) > FITTING_WORK_PER_WORK * work =>
            {
                continue;
            }
            _ => grown(job, array.partial_rows(space, &columns), random)?.cells,
        };
        job.offer(&suite);
        suites.push(suite);
    }
    Ok(suites)
}

/// Uniform shapes near that of `columns`, which are in order of falling size. The small columns
/// may be left for growing, and so may the top levels of the largest.
fn shapes(space: &Space, columns: &[usize], strength: usize) -> Vec<Shape> {
    let size = |place: usize| space.sizes[columns[place]];
    let above = |least: usize| columns.partition_point(|&column| space.sizes[column] >= least);
    let large = above((size(strength - 1) * 3).div_ceil(4));
    let mut shapes = Vec::new();
    for (levels, columns) in [(size(0), above(2)), (size(0), large), (size(large / 2), large)] {
        let shape = Shape { strength, levels, columns };
        if columns > strength && !shapes.contains(&shape)
            || shapes.is_empty() && columns == strength
        {
            shapes.push(shape);
        }
    }
    shapes
}
