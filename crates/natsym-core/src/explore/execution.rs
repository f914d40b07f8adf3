//! Traced runs, and the paths that they took.

use std::sync::Arc;

use crate::Run;
use crate::input::Input;
use crate::scalar::{Num, Op, Term};
use crate::trace::{End, Event, Fate, Hazard, Reach, Step, mix, place};

/// Some rows and the traced run on them.
pub struct Execution {
    pub input: Input,
    pub run: Run,
}

impl Execution {
    pub fn step(&self, id: usize) -> &Step {
        &self.run.trace.steps[id]
    }

    /// Whether the job ran to its end.
    pub fn is_clean(&self) -> bool {
        self.run.crash.is_none() && self.run.cut.is_none()
    }

    /// The groups with members that lead to a step, the nearest first.
    pub fn groups_before(&self, step: usize) -> impl Iterator<Item = usize> {
        self.run.trace.ancestors(step, Reach::Context).into_iter().rev().filter(|&id| {
            matches!(self.step(id).event, Event::Group { .. }) && !self.step(id).members.is_empty()
        })
    }

    /// The paths that the run took. One that fails shows only how it failed.
    pub fn paths(&self) -> impl Iterator<Item = (u64, End)> {
        let ends =
            self.run.trace.ends.iter().filter(|end| self.is_clean() || end.fate >= Fate::Crash);
        ends.map(|&end| (path_id(self, end), end))
    }

    /// The path with this id, if the run took it.
    pub fn taking(self: &Arc<Self>, id: u64) -> Option<Path> {
        self.paths().find(|path| path.0 == id).map(|(id, end)| Path {
            id,
            end,
            execution: self.clone(),
        })
    }
}

/// One way through the job, with a run that took it.
#[derive(Clone)]
pub struct Path {
    pub id: u64,
    pub execution: Arc<Execution>,
    pub end: End,
}

impl Path {
    pub fn last(&self) -> &Step {
        self.execution.step(self.end.step)
    }

    pub fn steps(&self, reach: Reach) -> impl DoubleEndedIterator<Item = (usize, &Step)> {
        self.execution
            .run
            .trace
            .ancestors(self.end.step, reach)
            .into_iter()
            .map(|id| (id, self.execution.step(id)))
    }
}

/// Crashes are told apart by place, except that a table has just one test of a short row, and one
/// of a cell that is too large.
pub fn hazard_id(step: &Step, hazard: Hazard) -> u64 {
    let table_of =
        |line: &Term| if let (Op::Row(row), _) = line.parts()? { Some(row.table) } else { None };
    let mut table = None;
    match (hazard, &step.condition) {
        (Hazard::ShortRow, Some(condition)) => condition.walk(&mut |term| {
            let Some((Op::Count, [source, ..])) = term.parts() else { return true };
            table = table_of(source);
            false
        }),
        (Hazard::TooLarge, _)
            if let Some((Op::Field, [source, ..])) = parsed(step).and_then(|it| it.1.parts()) =>
        {
            table = table_of(source);
        }
        _ => {}
    }
    mix(table.map_or(place(0, step.site), |table| table as u64), hazard as u64)
}

/// The type and the text of the whole number that a guard reads.
pub fn parsed(step: &Step) -> Option<(Num, &Term)> {
    let mut term = step.condition.as_ref()?;
    loop {
        match term.parts()? {
            (Op::Not | Op::Defined, [inner]) => term = inner,
            (Op::Parse(num), [text]) if num.is_whole() => return Some((num, text)),
            _ => return None,
        }
    }
}

fn path_id(execution: &Execution, end: End) -> u64 {
    let step = execution.step(end.step);
    match (end.fate, &step.event) {
        (Fate::Crash, &Event::Guard { holds: false, hazard, .. }) => hazard_id(step, hazard),
        (Fate::Crash | Fate::Cut, _) => place(end.fate as u64, end.site),
        _ => mix(step.branches.path_hash, end.fate as u64),
    }
}
