//! Tabu search: drop a row, then edit the others until all that it covered is covered again.
//!
//! A step picks a lost tuple at random, and writes it into the row where that does the most good: the
//! weight of the lost tuples that the row gains, less that of the tuples which only the overwritten
//! cells held (Nurmela, "Upper bounds for covering arrays by tabu search", 2004). It looks first at
//! rows that are one cell away, then at all rows, and as a last resort forces the tuple into any.
//!
//! Two things lead it out of local minima. A changed cell is *tabu*, and stays, for a few steps. And
//! when no move gains, the lost tuples grow heavier, until one is worth what it costs (Morris, "The
//! breakout method for escaping from local minima", AAAI 1993).
//!
//! A move includes the changes that keep its row valid, and never changes a cell that the user gave.
//! So the board is a complete suite whenever no tuple is lost.

use smallvec::SmallVec;

use super::board::Board;
use crate::engine::{
    bits,
    job::Job,
    oracle::Oracle,
    random::Random,
    space::{Point, Tuple},
};
use crate::problem::{Cell, Failure, Level};

/// A cell's loss is a sum of weights, in 32 bits.
const MAX_WEIGHT: i32 = 1 << 20;

/// How a search gets out of local minima.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    /// The weight that a tuple gains at each step that leaves it uncovered for nothing.
    pub weight_growth: i32,
    /// Steps for which a changed cell stays as it is.
    pub tenure: u64,
    /// Steps in a thousand that move at random.
    pub noise: usize,
}

pub(super) struct Search<'a> {
    board: Board<'a>,
    oracle: Oracle,
    random: Random,
    /// The first rows stay, and so do the cells that they were given.
    required: usize,
    /// By row and column, the step from which the cell may change.
    tabu_until: Vec<u64>,
    step: u64,
    /// The smallest complete suite seen.
    pub best: Vec<Level>,
    near: Vec<usize>,
}

struct Move {
    row: usize,
    changes: Tuple,
    score: i64,
    ties: usize,
}

impl<'a> Search<'a> {
    pub fn new(job: &Job<'a>, complete: &[Level], random: Random) -> Self {
        let board = Board::new(job.space, complete);
        let mut tabu_until = vec![0; complete.len()];
        for (row, cells) in job.problem.required.iter().enumerate() {
            cells.iter().for_each(|cell| tabu_until[board.span(row).start + cell.0] = u64::MAX);
        }
        let (oracle, required, best) =
            (job.oracle.fork(), job.problem.required.len(), complete.to_vec());
        Self { board, oracle, random, required, tabu_until, step: 0, best, near: Vec::new() }
    }

    /// The same search, to go its own way from here.
    pub fn fork(&self, random: Random) -> Self {
        Self {
            board: self.board.clone(),
            oracle: self.oracle.fork(),
            random,
            tabu_until: self.tabu_until.clone(),
            best: self.best.clone(),
            near: Vec::new(),
            ..*self
        }
    }

    pub fn rows(&self) -> usize {
        self.best.len() / self.board.space.width()
    }

    /// The least that covering the lost tuples again would take. A construction's rows hold
    /// thousands of tuples that no other row does, and searching from there is hopeless.
    pub fn work_to_recover(&self) -> u64 {
        (self.board.ledger.lost.len() as u64).pow(2) * 4
    }

    /// Searches until `work` more is spent or the suite is down to `floor` rows.
    pub fn run(&mut self, style: Style, work: u64, floor: usize) -> Result<(), Failure> {
        let limit = self.board.ledger.work + work;
        while self.rows() > floor && self.board.ledger.work < limit {
            if self.board.ledger.lost.is_empty() {
                self.drop_weakest_row();
            } else {
                self.step(style)?;
            }
            if self.board.ledger.lost.is_empty() {
                self.best = self.board.live_cells();
            }
        }
        Ok(())
    }

    fn drop_weakest_row(&mut self) {
        let board = &mut self.board;
        let alone = |&row: &usize| {
            board.ledger.loss[board.span(row)].iter().map(|&l| i64::from(l)).sum::<i64>()
        };
        let weakest = bits::members(&board.live).skip(self.required).min_by_key(alone);
        board.ledger.work += board.cells.len() as u64 / 2;
        board.drop_row(weakest.expect("the floor counts the required rows"));
    }

    fn step(&mut self, style: Style) -> Result<(), Failure> {
        self.step += 1;
        let lost = &self.board.ledger.lost;
        let target = lost[self.random.below(lost.len())].clone();
        self.board.ledger.work += 20 + 2 * (lost.len() * target.points.len()) as u64;

        let mut best = Move { row: 0, changes: Tuple::new(), score: i64::MIN, ties: 0 };
        let noisy = self.random.below(1000) < style.noise;
        if !noisy {
            self.weigh_single_changes(&target.points, &mut best);
            if best.changes.is_empty() {
                self.weigh_all_rows(&target.points, target.weight, &mut best);
            }
        }
        if best.changes.is_empty() {
            self.force(&target.points, &mut best)?;
        }
        if best.score <= 0 && style.weight_growth > 0 {
            for tuple in &mut self.board.ledger.lost {
                tuple.weight = (tuple.weight + style.weight_growth).min(MAX_WEIGHT);
            }
        }
        self.board.change(best.row, &best.changes);
        for &(column, _) in &best.changes {
            self.tabu_until[self.board.span(best.row).start + column] =
                self.step + 1 + style.tenure;
        }
        Ok(())
    }

    /// Weighs the rows that are one cell away from the target.
    fn weigh_single_changes(&mut self, target: &[Point], best: &mut Move) {
        for (place, &point) in target.iter().enumerate() {
            let cell = self.board.space.cell(point);
            let rest: SmallVec<[Point; 4]> =
                [&target[..place], &target[place + 1..]].into_iter().flatten().copied().collect();
            self.near.clear();
            let lost = self.board.ledger.lost.iter().enumerate();
            self.near.extend(
                lost.filter(|(_, tuple)| tuple.points.contains(&point)).map(|(index, _)| index),
            );
            for word in 0..self.board.live.len() {
                let rows = rest.iter().fold(self.board.live[word], |rows, &p| {
                    rows & self.board.incidence.rows[p][word]
                });
                for row in bits::in_word(rows, word) {
                    let index = self.board.span(row).start + cell.0;
                    if self.tabu_until[index] > self.step {
                        continue;
                    }
                    let (held, ledger) =
                        (&self.board.incidence.points[row], &mut self.board.ledger);
                    ledger.work += 2 + 2 * self.near.len() as u64;
                    let gain: i64 = (self.near.iter().map(|&index| &ledger.lost[index]))
                        .filter(|tuple| tuple.completed(held, point))
                        .map(|tuple| i64::from(tuple.weight))
                        .sum();
                    if gain - i64::from(ledger.loss[index]) >= best.score {
                        self.weigh(row, &[cell], gain, best);
                    }
                }
            }
        }
    }

    fn weigh_all_rows(&mut self, target: &[Point], weight: i32, best: &mut Move) {
        let cells = self.board.space.cells(target);
        for word in 0..self.board.live.len() {
            for row in bits::in_word(self.board.live[word], word) {
                let start = self.board.span(row).start;
                self.board.ledger.work += cells.len() as u64;
                let differing =
                    cells.iter().filter(|cell| self.board.cells[start + cell.0] != cell.1);
                let loss: i64 = differing
                    .clone()
                    .map(|cell| i64::from(self.board.ledger.loss[start + cell.0]))
                    .sum();
                if i64::from(weight) - loss >= best.score
                    && differing.clone().all(|cell| self.tabu_until[start + cell.0] <= self.step)
                {
                    self.weigh(row, &cells, weight.into(), best);
                }
            }
        }
    }

    /// Weighs writing `cells` into a row, with the further changes that keep it valid.
    fn weigh(&mut self, row: usize, cells: &[Cell], gain: i64, best: &mut Move) {
        let span = self.board.span(row);
        let (loss, tabu_until) =
            (&self.board.ledger.loss[span.clone()], &self.tabu_until[span.clone()]);
        let price = |column: usize| (tabu_until[column] <= self.step).then(|| loss[column] as u32);
        let changes = self.oracle.propose(&mut self.board.cells[span], cells, price);
        self.board.ledger.work += self.oracle.take_work();
        let Some(changes) = changes else { return };
        let score = gain - changes.iter().map(|cell| i64::from(loss[cell.0])).sum::<i64>();
        let ties = if score == best.score { best.ties + 1 } else { 1 };
        if score > best.score || score == best.score && self.random.below(ties) == 0 {
            *best = Move { row, changes, score, ties };
        } else if score == best.score {
            best.ties = ties;
        }
    }

    /// Writes the target into some row whatever that costs, if the row's given cells allow it.
    fn force(&mut self, target: &[Point], chosen: &mut Move) -> Result<(), Failure> {
        let live = bits::members(&self.board.live);
        let Some(row) = live.into_iter().nth(self.random.below(self.rows() - 1)) else {
            return Ok(());
        };
        let (span, cells) = (self.board.span(row), self.board.space.cells(target));
        let (before, tabu_until) = (&self.board.cells[span.clone()], &self.tabu_until[span]);
        let price = |column: usize| (tabu_until[column] != u64::MAX).then_some(0);
        let mut after = before.to_vec();
        if cells.iter().all(|&(column, level)| before[column] == level || price(column).is_some())
            && self.oracle.assign(&mut after, &cells, price)?
        {
            // The solver changes more than it must.
            for column in
                (0..after.len()).filter(|&column| cells.iter().all(|cell| cell.0 != column))
            {
                if after[column] != before[column] {
                    self.oracle.rules.try_set(&mut after, column, before[column]);
                }
            }
            let changes =
                after.into_iter().enumerate().filter(|&(column, level)| before[column] != level);
            (chosen.row, chosen.changes) = (row, changes.collect());
        }
        chosen.score = 0;
        self.board.ledger.work += self.oracle.take_work() + before.len() as u64;
        Ok(())
    }
}
