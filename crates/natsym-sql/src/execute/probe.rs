//! Finds the rows that a [`Probe`] describes.

use super::{Executor, Outer, Scope, Stop};
use crate::goals::{Outcome, Probe};
use crate::plan::Expr;
use crate::{Row, Value};

/// What a probe needs to know of one row.
struct Candidate {
    at: usize,
    same: Row,
    differ: Row,
    can_lead: bool,
    can_follow: bool,
}

impl Executor<'_> {
    pub(super) fn apply_probe(&self, probe: &Probe<'_>, rows: &mut Vec<Row>, outer: Outer<'_>) {
        if rows.len() < probe.rows || probe.rows == 0 && !rows.is_empty() {
            return;
        }
        self.is_watching.set(false);
        let mut candidates = Vec::from_iter(
            rows.iter().enumerate().flat_map(|(at, row)| self.candidate(probe, at, row, outer)),
        );
        self.is_watching.set(true);
        candidates.sort_by(|a, b| a.same.cmp(&b.same));
        let groups = candidates
            .chunk_by(|a, b| a.same == b.same)
            .filter(|it| !probe.is_exact || it.len() == probe.rows);
        let found = Vec::from_iter(groups.filter_map(|it| choose(probe, it)).flatten());
        if (probe.rows == 0 || !found.is_empty()) && self.reach(probe.goal) {
            let mut places = 0..;
            rows.retain(|_| places.next().is_some_and(|at| !found.contains(&at)));
        }
    }

    fn candidate(
        &self,
        probe: &Probe<'_>,
        at: usize,
        row: &Row,
        outer: Outer<'_>,
    ) -> Result<Candidate, Stop> {
        let row = [&vec![Value::Null; probe.offset][..], row].concat();
        let suits = |need: Option<(&Expr, Outcome)>| {
            need.is_none_or(|(it, outcome)| {
                outcome.holds(None, self.value(it, &Scope { row: &row, outer }).as_ref().ok(), &[])
            })
        };
        Ok(Candidate {
            at,
            same: self.values(probe.same.iter().copied(), &row, outer)?,
            differ: self.values(probe.differ.iter().copied(), &row, outer)?,
            can_lead: suits(probe.first),
            can_follow: suits(probe.others),
        })
    }
}

/// The places of enough rows among those that agree.
fn choose(probe: &Probe<'_>, group: &[Candidate]) -> Option<Vec<usize>> {
    let twin = |of: &Candidate| {
        group.iter().find(|it| probe.has_twin && it.at != of.at && it.differ == of.differ)
    };
    let first = group.iter().find(|it| it.can_lead && twin(it).is_some() == probe.has_twin)?;
    let mut chosen = Vec::from_iter([first].into_iter().chain(twin(first)));
    for next in group.iter().filter(|it| it.can_follow) {
        let is_new = chosen
            .iter()
            .all(|it| it.at != next.at && (probe.differ.is_empty() || it.differ != next.differ));
        if is_new && chosen.len() < probe.rows {
            chosen.push(next);
        }
    }
    (chosen.len() == probe.rows).then(|| chosen.iter().map(|it| it.at).collect())
}
