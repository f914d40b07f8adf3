//! Removes rows from complete suites, with a portfolio of local searches.
//!
//! No one start, and no one setting of [`search`], is best on all models. So a few *workers* run side
//! by side, each from one of the starting suites and with one of the [`STYLES`]. Between rounds:
//!
//! - a worker that has removed no row for a while gives its place to the next starting suite, or to a
//!   copy of the leader with another style;
//! - a worker that is behind another from the same start carries on from a copy of that one.
//!
//! Rounds have a fixed amount of work, and workers see each other only between them, so the outcome
//! does not depend on threads or on time.

mod board;
mod search;
mod weights;

use rayon::prelude::*;

use self::search::{Search, Style};
pub(super) use self::{board::setup_work, weights::apply_weights};
use super::{job::Job, random::Random};
use crate::problem::{Failure, Level};

/// Growing weights suit mixed and constrained models, and plain tabu search suits uniform ones.
const STYLES: [Style; 4] = [
    Style { weight_growth: 6, tenure: 2, noise: 0 },
    Style { weight_growth: 1, tenure: 2, noise: 0 },
    Style { weight_growth: 0, tenure: 3, noise: 1 },
    Style { weight_growth: 32, tenure: 1, noise: 0 },
];

/// A first round this short is run on the calling thread, and finishes most tiny models.
const FIRST_ROUND: u64 = 100_000;
/// Keeps the progress display and Ctrl-C prompt.
const LONGEST_ROUND: u64 = 10_000_000;

/// A search that is still removing rows may go on to this many times its work, while that is cheap.
const OVERTIME: u64 = 6;
const MAX_OVERTIME: u64 = 80_000_000;

/// One search of the portfolio.
struct Worker<'a> {
    search: Search<'a>,
    /// Which of the starting suites it descends from.
    origin: usize,
    style: usize,
    /// Work since it last lost a row.
    idle: u64,
}

/// Searches from `starts`, the most promising first, in each of `workers`, until a third of `work`
/// has been spent in vain.
pub(super) fn reduce(
    job: &Job,
    starts: &[Vec<Level>],
    workers: usize,
    work: u64,
    random: &mut Random,
) -> Result<(), Failure> {
    let mut waiting = starts.iter().enumerate();
    let patience = work / 3;
    let mut running: Vec<Worker> = Vec::new();
    let (mut spent, mut idle, mut round) = (0, 0, FIRST_ROUND);
    let mut styles = 0..;
    while spent < (OVERTIME * work).min(MAX_OVERTIME).max(work) && !job.finished() {
        // A worker gives way when it is stuck, or behind another that set out from the same suite.
        let leader = running.iter().map(|worker| worker.search.rows()).min().unwrap_or(0);
        let fresh_left = waiting.clone().next().is_some();
        running.retain(|worker| {
            worker.idle
                < if fresh_left || worker.search.rows() > leader { patience / 2 } else { patience }
        });
        while running.len() < if spent == 0 { 1 } else { workers } {
            let style = styles.next().unwrap_or(0);
            let (search, origin) =
                match (waiting.next(), running.iter().min_by_key(|worker| worker.search.rows())) {
                    (Some((origin, cells)), _) => {
                        idle = 0;
                        (Search::new(job, cells, random.fork()), origin)
                    }
                    (None, Some(best)) if idle < patience => {
                        (best.search.fork(random.fork()), best.origin)
                    }
                    _ => break,
                };
            running.push(Worker { search, origin, style, idle: 0 });
        }
        if running.is_empty() {
            break;
        }
        for worker in 0..running.len() {
            let ahead = |other: &&Worker| {
                other.origin == running[worker].origin
                    && other.search.rows() < running[worker].search.rows()
            };
            if let Some(other) = running.iter().find(ahead) {
                running[worker].search = other.search.fork(random.fork());
                running[worker].idle = 0;
            }
        }

        let floor = job.floor();
        let advance = |worker: &mut Worker| {
            let before = worker.search.rows();
            worker.search.run(STYLES[worker.style % STYLES.len()], round, floor)?;
            worker.idle = match worker.search.rows() < before {
                _ if worker.search.work_to_recover() > work => patience,
                true => 0,
                false => worker.idle + round,
            };
            Ok(())
        };
        match &mut running[..] {
            [only] => advance(only)?,
            several => several.par_iter_mut().try_for_each(advance)?,
        }
        running.iter().for_each(|worker| job.offer(&worker.search.best));
        idle = if running.iter().any(|worker| worker.idle == 0) { 0 } else { idle + round };
        spent += round;
        round = (work / 24).clamp(FIRST_ROUND, LONGEST_ROUND);
    }
    Ok(())
}
