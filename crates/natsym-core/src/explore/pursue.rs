//! Makes the rows that a goal calls for, and runs the job on them.
//!
//! The solver gets two kinds of condition. The *hard* ones are the goal's own path, and must hold.
//! The *soft* ones keep the rest of the run as it was, and hold where they can.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::context::Context;
use super::execution::{Execution, parsed};
use super::goal::{Arrival, Goal, Tactic};
use crate::Error;
use crate::input::Input;
use crate::natural::Random;
use crate::scalar::{Cmp, Num, Op, Prim, RowId, Term};
use crate::solve::{Solver, Unsolved};
use crate::trace::{Event, Fate, Hazard, Reach, Step, StepId, mix};

/// The most rows that an input grows to one row at a time.
const MOST_ADDED: usize = 120;

/// The most conditions that are taken from a run to keep it as it was. More slow the solver down.
const MOST_KEPT: usize = 400;

/// The most failures of one input that are repaired, each of which takes a run.
const MOST_REPAIRS: usize = 12;

/// A random search ends after this many runs, or this much [effort](crate::effort).
const RANDOM_RUNS: usize = 40;
const RANDOM_EFFORT: u64 = 150_000;

type Runs = Vec<Arc<Execution>>;

/// The conditions on the way to a step, without its own.
pub fn conditions_before(execution: &Execution, step: StepId) -> Vec<Term> {
    execution
        .step(step)
        .parents
        .into_iter()
        .flat_map(|parent| execution.run.trace.conditions(parent, Reach::Path))
        .collect()
}

/// The conditions without which the run would have thrown.
pub fn guards(execution: &Execution) -> impl Iterator<Item = Term> {
    let guards = execution
        .run
        .trace
        .steps
        .iter()
        .filter(|step| matches!(step.event, Event::Guard { holds: true, .. }));
    guards.filter_map(|step| step.condition.clone()).take(MOST_KEPT)
}

/// The ids of the assumptions that a split keeps its number of pieces.
pub fn assumptions(execution: &Execution) -> Vec<u64> {
    let is_assumed = |step: &&Step| {
        matches!(step.event, Event::Guard { holds: true, hazard: Hazard::Assumption, .. })
    };
    let conditions =
        execution.run.trace.steps.iter().filter(is_assumed).flat_map(|step| &step.condition);
    conditions
        .filter(|it| matches!(it.parts(), Some((Op::Compare(Cmp::Eq), _))))
        .map(Term::id)
        .take(MOST_KEPT)
        .collect()
}

/// Adds the rows that `other` has at places where `input` has none.
pub fn pad(input: &mut Input, other: &Input, rows: impl IntoIterator<Item = RowId>) {
    for row in rows {
        if let (None, Some(text)) = (input.get(row), other.get(row)) {
            input.set(row, text.clone());
        }
    }
}

pub fn key_of(execution: &Execution, step: StepId) -> &[Term] {
    match &execution.step(step).event {
        Event::Arrive { key, .. } | Event::Group { key, .. } => key,
        _ => &[],
    }
}

impl Context<'_> {
    pub(super) fn solver<'s>(&'s self, input: &Input, random: &'s mut Random) -> Solver<'s> {
        Solver::new(input.clone(), &self.schema, random, self.deadline)
    }

    pub(super) fn pursue(
        &self,
        goal: &Goal,
        random: &mut Random,
    ) -> Result<Result<Runs, Unsolved>, Error> {
        let (from, step) = (&*goal.from, goal.step);
        let solved = match &goal.tactic {
            Tactic::Flip => return self.flip(goal, random),
            Tactic::Exceed => return self.exceed(goal, random),
            Tactic::Grow => return self.grow(goal, random).map(Ok),
            Tactic::Search => return self.search(goal, random).map(Ok),
            Tactic::Pair { right, shared } => self.pair(from, step, right, *shared, random),
            Tactic::Add { same_key } => {
                let Some(rows) = self.rows_to_copy(from, step, *same_key, random)? else {
                    return Ok(Err(Unsolved::Unknown));
                };
                let mut input = from.input.clone();
                self.copy(from, step, &rows, *same_key, &mut input, random)
                    .map(|()| (input, Vec::new()))
            }
        };
        match solved {
            Ok((input, hard)) => self.run_and_repair(input, &hard, random).map(Ok),
            Err(unsolved) => Ok(Err(unsolved)),
        }
    }

    /// Runs the job, and mends the rows for as long as it fails for a reason that has a term.
    pub(super) fn run_and_repair(
        &self,
        mut input: Input,
        hard: &[Term],
        random: &mut Random,
    ) -> Result<Runs, Error> {
        let (mut runs, mut hard) = (Vec::new(), hard.to_vec());
        for _ in 0..MOST_REPAIRS {
            let execution = self.trace(input.clone())?;
            if execution.run.opened.len() > input.tables.len() {
                for table in input.tables.len()..execution.run.opened.len() {
                    input.push(table, self.schema.table(table).row(random));
                }
                continue;
            }
            runs.push(execution.clone());
            let trace = &execution.run.trace;
            let Some(end) = trace.ends.last().filter(|_| !execution.is_clean()) else { break };
            let last = trace
                .ancestors(end.step, Reach::Path)
                .into_iter()
                .rfind(|&id| trace.steps[id].condition.is_some());
            let Some((last, cause)) =
                last.and_then(|id| Some((id, trace.steps[id].condition.as_ref()?)))
            else {
                break;
            };
            hard.push(cause.negated());
            match self.solver(&input, random).solve(&hard, &trace.conditions(last, Reach::Context))
            {
                Ok(mended) => input = mended,
                Err(_) => break,
            }
        }
        Ok(runs)
    }

    fn flip(&self, goal: &Goal, random: &mut Random) -> Result<Result<Runs, Unsolved>, Error> {
        let (from, trace) = (&*goal.from, &goal.from.run.trace);
        let mut hard = conditions_before(from, goal.step);
        hard.extend(from.step(goal.step).condition.as_ref().map(Term::negated));
        let mut soft = trace.conditions(goal.step, Reach::Context);
        soft.retain(|it| Some(it.id()) != from.step(goal.step).condition.as_ref().map(Term::id));
        let mut solved =
            self.solver(&from.input, random).proving(goal.branch.is_some()).solve(&hard, &soft);
        // A row's last piece, say, has a term only while the row keeps its length. The next run has new terms.
        let assumed = assumptions(from);
        if solved.is_err() && hard.iter().any(|it| assumed.contains(&it.id())) {
            for terms in [&mut hard, &mut soft] {
                terms.retain(|it| !assumed.contains(&it.id()));
            }
            solved = self.solver(&from.input, random).solve(&hard, &soft).or(solved);
        }
        let input = match solved {
            Ok(input) => input,
            Err(unsolved) => return Ok(Err(unsolved)),
        };
        if goal.branch.is_none() {
            return Ok(Ok(vec![self.trace(input)?]));
        }
        let mut runs = self.run_and_repair(input, &hard, random)?;
        // A job that fails when no row gets through needs the old rows beside the new.
        let fails = runs.last().is_some_and(|last| !last.is_clean());
        if !fails || !from.is_clean() || from.input.size() >= 40 {
            return Ok(Ok(runs));
        }
        let ends = [runs.first().cloned(), runs.last().cloned().filter(|_| runs.len() > 1)];
        for failed in ends.into_iter().flatten() {
            let mut both = from.input.clone();
            for row in failed.input.rows() {
                if failed.input.get(row) != from.input.get(row) {
                    both.push(row.table, failed.input.tables[row.table][row.index].clone());
                }
            }
            runs.push(self.trace(both)?);
        }
        Ok(Ok(runs))
    }

    fn exceed(&self, goal: &Goal, random: &mut Random) -> Result<Result<Runs, Unsolved>, Error> {
        let from = &*goal.from;
        let Some((num, text)) = parsed(from.step(goal.step)) else {
            return Ok(Err(Unsolved::Unknown));
        };
        let large = match num {
            Num::Long => "10000000000000000000",
            Num::Int => "3000000000",
            _ => "70000",
        };
        let mut hard = conditions_before(from, goal.step);
        hard.push(text.compare(Cmp::Eq, &large.into()));
        let soft = from.run.trace.conditions(from.step(goal.step).parents[0], Reach::Context);
        match self.solver(&from.input, random).solve(&hard, &soft) {
            Ok(input) => Ok(Ok(vec![self.trace(input)?])),
            Err(unsolved) => Ok(Err(unsolved)),
        }
    }

    /// Puts the rows of two arrivals together and gives them one key.
    fn pair(
        &self,
        left: &Execution,
        step: StepId,
        right: &Arrival,
        shared: bool,
        random: &mut Random,
    ) -> Result<(Input, Vec<Term>), Unsolved> {
        let (theirs, ours) = (&*right.execution, left.run.trace.rows(step, Reach::Members));
        let (mut input, mut moved) = (left.input.clone(), Vec::new());
        pad(
            &mut input,
            &theirs.input,
            theirs
                .run
                .trace
                .rows(right.step, Reach::Context)
                .into_iter()
                .filter(|row| ours.iter().all(|it| it.table != row.table) || shared),
        );
        for row in theirs.run.trace.rows(right.step, Reach::Members) {
            let text = theirs.input.tables[row.table][row.index].clone();
            if !shared && ours.iter().any(|it| it.table == row.table) {
                moved.push((row, input.push(row.table, text)));
            } else if !ours.contains(&row) {
                input.set(row, text);
            }
        }
        let rename = |term: &Term| {
            term.replace(&|part| {
                let (Op::Row(row), _) = part.parts()? else { return None };
                moved.iter().find(|it| it.0 == row).map(|it| Term::row(it.1, part.value.clone()))
            })
        };
        let conditions = |reach| {
            let renamed =
                theirs.run.trace.conditions(right.step, reach).into_iter().map(|it| rename(&it));
            left.run.trace.conditions(step, reach).into_iter().chain(renamed).collect::<Vec<_>>()
        };
        let mut hard = conditions(Reach::Path);
        hard.push(Term::all_equal(
            key_of(left, step),
            &Vec::from_iter(key_of(theirs, right.step).iter().map(rename)),
        ));
        let fresh: Vec<_> = moved.iter().map(|it| it.1).collect();
        let input = self.solver(&input, random).only(&fresh).redraw().input;
        Ok((
            self.solver(&input, random).proving(true).solve(&hard, &conditions(Reach::Context))?,
            hard,
        ))
    }

    /// Where the element of a group ends up: in the output if it gets there.
    fn destination(&self, from: &Execution, group: StepId) -> StepId {
        let trace = &from.run.trace;
        let outputs =
            trace.ends.iter().filter(|end| end.fate == Fate::Output && end.step >= group).take(20);
        outputs
            .map(|end| end.step)
            .find(|&end| trace.ancestors(end, Reach::Members).contains(&group))
            .unwrap_or(group)
    }

    /// The rows to copy so that a group gains just one member, or gains a neighbour.
    pub(super) fn rows_to_copy(
        &self,
        from: &Execution,
        group: StepId,
        same_key: bool,
        random: &mut Random,
    ) -> Result<Option<Vec<RowId>>, Error> {
        let (trace, step) = (&from.run.trace, from.step(group));
        let Some(&member) = step.members.last() else { return Ok(None) };
        let all = trace.rows(member, Reach::Members);
        if !same_key {
            let onward = self.destination(from, group);
            let rows = if onward == group { all } else { trace.rows(onward, Reach::Members) };
            return Ok(Some(rows).filter(|rows| !rows.is_empty()));
        }
        if all.len() < 2 {
            return Ok(Some(all).filter(|rows| !rows.is_empty()));
        }
        // Where the key is also a join's, a copy of every row would pair with the old ones too.
        let mut choices = vec![all.clone()];
        choices.extend(all.iter().take(6).map(|&row| vec![row]));
        for rows in choices {
            let mut input = from.input.clone();
            if self.copy(from, group, &rows, true, &mut input, random).is_ok() {
                let run = &self.trace(input)?.run;
                if run
                    .trace
                    .steps
                    .iter()
                    .any(|it| it.place == step.place && it.members.len() == step.members.len() + 1)
                {
                    return Ok(Some(rows));
                }
            }
        }
        Ok(Some(all))
    }

    /// Appends fresh rows that take the same way as `rows` to the group, with its key or another.
    pub(super) fn copy(
        &self,
        from: &Execution,
        group: StepId,
        rows: &[RowId],
        same_key: bool,
        into: &mut Input,
        random: &mut Random,
    ) -> Result<(), Unsolved> {
        let trace = &from.run.trace;
        let mut hard = trace
            .conditions(*from.step(group).members.last().ok_or(Unsolved::Unknown)?, Reach::Members);
        let key: Vec<_> = key_of(from, group).iter().flat_map(Term::pieces).collect();
        let is_same = Term::all_equal(&key, &Vec::from_iter(key.iter().map(Term::constant)));
        hard.extend(is_same.is_symbolic().then(|| is_same.being(same_key)));
        // What follows a larger group is about the whole of it, and not about the new row.
        let mut soft = trace.conditions(
            if same_key { group } else { self.destination(from, group) },
            Reach::Context,
        );
        soft.truncate(200);
        // A copy that shared a join key with its model would pair with the model's rows too.
        let arrivals = trace
            .ancestors(self.destination(from, group), Reach::Members)
            .into_iter()
            .filter(|&id| matches!(from.step(id).event, Event::Arrive { is_left: true, .. }));
        let old_keys: Vec<_> = arrivals.take(12).map(|id| key_of(from, id)).collect();
        let clashes = |input: &Input| {
            old_keys
                .iter()
                .filter(|key| {
                    key.iter().all(|part| input.value(part).as_ref() == Some(&part.value))
                })
                .count()
        };
        let mut best: Option<Input> = None;
        for _ in 0..if into.size() > 24 { 1 } else { 3 } {
            let solved =
                self.solver(&from.input, random).only(rows).redraw().solve(&hard, &soft)?;
            let is_clear = clashes(&solved) == 0 || rows.len() == 1;
            best = [best, Some(solved)].into_iter().flatten().min_by_key(clashes);
            if is_clear {
                break;
            }
        }
        let solved = best.ok_or(Unsolved::Unknown)?;
        into.append(&solved, rows);
        Ok(())
    }

    /// Whether a run takes the goal's branch, or else the gap by which it comes closest.
    fn closeness(&self, goal: &Goal, execution: &Execution) -> Result<(), Option<f64>> {
        let mut gaps = Vec::new();
        for step in execution
            .run
            .trace
            .steps
            .iter()
            .filter(|step| step.place == goal.from.step(goal.step).place)
        {
            if step.event.outcome(0).map(|outcome| mix(step.place, outcome)) == goal.branch {
                return Ok(());
            }
            if let Event::Decision { comparison: Some((_, gap)), .. } = step.event {
                gaps.push(gap);
            }
        }
        Err(gaps.into_iter().min_by(|a, b| a.abs().total_cmp(&b.abs())))
    }

    /// Grows each group before the step, by as much as the change in its comparison predicts.
    fn grow(&self, goal: &Goal, random: &mut Random) -> Result<Runs, Error> {
        let from = &*goal.from;
        for group in from.groups_before(goal.step).take(3) {
            let Some(rows) = self.rows_to_copy(from, group, true, random)? else { continue };
            let (mut input, mut added, mut wanted) = (from.input.clone(), 0, 1);
            let first_gap = self.closeness(goal, from).err().flatten();
            for _ in 0..10 {
                let before = (input.clone(), added);
                if from.input.size() + wanted * rows.len() > self.options.max_rows || self.is_late()
                {
                    break;
                }
                if (added..wanted)
                    .any(|_| self.copy(from, group, &rows, true, &mut input, random).is_err())
                {
                    break;
                }
                added = wanted;
                let execution = self.trace(input.clone())?;
                let Err(gap) = self.closeness(goal, &execution) else { return Ok(vec![execution]) };
                if gap.is_none() && first_gap.is_some() && added < 10 {
                    // The new rows turned the group aside before the step, so it tries others.
                    (input, added) = before;
                    continue;
                }
                let more =
                    gap.zip(first_gap).map(|(gap, first)| gap / (first - gap) * added as f64);
                wanted += match more.filter(|more| more.is_finite() && *more >= 0.0) {
                    Some(more) => (more.min(1e6) as usize).max(1),
                    None if added < 5 => 1,
                    None => break,
                };
            }
        }
        self.lengthen(goal, random)
    }

    /// Adds rows like the step's own. Its outcome may be a matter of the row's place in its input,
    /// as for a header or a sample, or of how many came before.
    fn lengthen(&self, goal: &Goal, random: &mut Random) -> Result<Runs, Error> {
        let from = &*goal.from;
        let (rows, mut input) =
            (from.run.trace.rows(goal.step, Reach::Members), from.input.clone());
        let patience =
            if from.run.uses_random { MOST_ADDED } else { 3.min(30 / from.input.size().max(1)) };
        let gap =
            |run: &Execution| self.closeness(goal, run).err().flatten().map_or(f64::MAX, f64::abs);
        let (mut least_gap, mut fruitless) = (gap(from), 0);
        while fruitless < patience
            && !rows.is_empty()
            && input.size() < MOST_ADDED
            && !self.is_late()
        {
            let Ok(fresh) = self
                .solver(&from.input, random)
                .only(&rows)
                .redraw()
                .solve(&conditions_before(from, goal.step), &[])
            else {
                break;
            };
            input.append(&fresh, &rows);
            let runs = self.run_and_repair(input.clone(), &[], random)?;
            if runs.iter().any(|run| self.closeness(goal, run).is_ok()) {
                return Ok(runs);
            }
            let gap = runs.last().map_or(f64::MAX, |run| gap(run));
            // Only a count comes closer by just one.
            fruitless =
                if least_gap - gap == 1.0 && gap < MOST_ADDED as f64 { 0 } else { fruitless + 1 };
            least_gap = least_gap.min(gap);
        }
        Ok(Vec::new())
    }

    /// Runs the job on random rows that keep to the path, some with a piece repeated or replaced
    /// by one of the job's own constants.
    fn search(&self, goal: &Goal, random: &mut Random) -> Result<Runs, Error> {
        let (from, hard) = (&*goal.from, conditions_before(&goal.from, goal.step));
        let mut pieces = Vec::new();
        let known = from
            .run
            .trace
            .steps
            .iter()
            .flat_map(|step| &step.condition)
            .chain(from.run.trace.names.iter().map(|it| &it.0));
        for term in known.take(200) {
            term.walk(&mut |part| {
                pieces.extend(
                    matches!(part.parts(), Some((Op::Field | Op::Substring | Op::Group { .. }, _)))
                        .then(|| part.clone()),
                );
                true
            });
        }
        let (soft, meter) = (Vec::from_iter(guards(from)), crate::effort::Meter::start());
        for attempt in (0..RANDOM_RUNS).take_while(|_| meter.read() < RANDOM_EFFORT) {
            let mut solver = self.solver(&from.input, random).redraw();
            for _ in 0..attempt % 3 {
                let value =
                    match (pieces.choose(solver.random), self.job.literals().choose(solver.random))
                    {
                        (Some(other), _) if solver.random.random_ratio(1, 3) => {
                            solver.input.value(other).unwrap_or(Prim::Null)
                        }
                        (_, Some(literal)) => literal.clone(),
                        _ => continue,
                    };
                if let Some(piece) = pieces.choose(solver.random) {
                    solver.set(piece, &value);
                }
            }
            let (Ok(input), false) = (solver.solve(&hard, &soft), self.is_late()) else { break };
            let execution = self.trace(input)?;
            if self.closeness(goal, &execution).is_ok() {
                return Ok(vec![execution]);
            }
        }
        Ok(Vec::new())
    }
}
