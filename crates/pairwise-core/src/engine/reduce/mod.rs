//! Removes rows from complete suites, with a portfolio of local searches.
//!
//! The searches run side by side in rounds of fixed work and compare results only between rounds,
//! so the outcome does not depend on threads or on time.

mod board;
mod favour;
mod search;

use rayon::prelude::*;

use self::search::{Search, Style};
pub(super) use self::{board::survey_work, favour::favour};
use super::{Job, random::Random};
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
struct Lane<'a> {
    search: Search<'a>,
    /// Which of the starting suites it descends from.
    origin: usize,
    style: usize,
    /// Work since it last lost a row.
    idle: u64,
}

/// Searches from `starts`, the most promising first, in each of `lanes`, until a third of `work`
/// has been spent in vain.
pub(super) fn reduce(
    job: &Job,
    starts: &[Vec<Level>],
    lanes: usize,
    work: u64,
    random: &mut Random,
) -> Result<(), Failure> {
    let mut waiting = starts.iter().enumerate();
    let patience = work / 3;
    let mut running: Vec<Lane> = Vec::new();
    let (mut spent, mut idle, mut round) = (0, 0, FIRST_ROUND);
    let mut styles = 0..;
    while spent < (OVERTIME * work).min(MAX_OVERTIME).max(work) && !job.finished() {
        // A lane gives way when it is stuck, or behind another that set out from the same suite.
        let leader = running.iter().map(|lane| lane.search.rows()).min().unwrap_or(0);
        let fresh_left = waiting.clone().next().is_some();
        running.retain(|lane| {
            lane.idle
                < if fresh_left || lane.search.rows() > leader { patience / 2 } else { patience }
        });
        while running.len() < if spent == 0 { 1 } else { lanes } {
            let style = styles.next().unwrap_or(0);
            let (search, origin) =
                match (waiting.next(), running.iter().min_by_key(|lane| lane.search.rows())) {
                    (Some((origin, cells)), _) => {
                        idle = 0;
                        (Search::new(job, cells, random.fork()), origin)
                    }
                    (None, Some(best)) if idle < patience => {
                        (best.search.fork(random.fork()), best.origin)
                    }
                    _ => break,
                };
            running.push(Lane { search, origin, style, idle: 0 });
        }
        if running.is_empty() {
            break;
        }
        for lane in 0..running.len() {
            let ahead = |other: &&Lane| {
                other.origin == running[lane].origin
                    && other.search.rows() < running[lane].search.rows()
            };
            if let Some(other) = running.iter().find(ahead) {
                running[lane].search = other.search.fork(random.fork());
                running[lane].idle = 0;
            }
        }

        let floor = job.floor();
        let advance = |lane: &mut Lane| {
            let before = lane.search.rows();
            lane.search.run(STYLES[lane.style % STYLES.len()], round, floor)?;
            lane.idle = match lane.search.rows() < before {
                _ if lane.search.work_to_recover() > work => patience,
                true => 0,
                false => lane.idle + round,
            };
            Ok(())
        };
        match &mut running[..] {
            [only] => advance(only)?,
            several => several.par_iter_mut().try_for_each(advance)?,
        }
        running.iter().for_each(|lane| job.offer(&lane.search.best));
        idle = if running.iter().any(|lane| lane.idle == 0) { 0 } else { idle + round };
        spent += round;
        round = (work / 24).clamp(FIRST_ROUND, LONGEST_ROUND);
    }
    Ok(())
}
