//! From the findings of a search to a suite.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::boundary::comparisons;
use super::context::Context;
use super::execution::{Execution, Path};
use super::findings::Findings;
use super::goal::{Goal, Tactic};
use super::limit::limits;
use super::reduction::reduction_edges;
use crate::Error;
use crate::recorder::BOTH_OUTCOMES;
use crate::solve::Unsolved;
use crate::suite::{Branch, Exploration, Gap, Status, Test, TestKind};
use crate::trace::{Event, Fate, mix, place};

impl Context<'_> {
    pub(super) fn report(
        &self,
        findings: &Findings,
        inputs: Vec<String>,
    ) -> Result<Exploration, Error> {
        let paths = chosen(findings);
        let passing: Vec<_> =
            paths.iter().copied().filter(|path| path.end.fate == Fate::Output).collect();
        let random = |id: u64, stage: u64| self.options.seed.stream(mix(id, stage));
        let refined: Vec<_> = paths
            .par_iter()
            .map(|path| self.refine(path, &passing, &mut random(path.id, 1)))
            .collect();
        let mut refined = refined.into_iter().collect::<Result<Vec<_>, _>>()?;
        // Fresh rows may miss a branch that the first ones took by the way.
        let mut covered = vec![0; findings.coverage.len()];
        let mut covers_more = |execution: &Execution| {
            let before = covered.clone();
            for (all, own) in covered.iter_mut().zip(&execution.run.coverage) {
                *all |= own & BOTH_OUTCOMES;
            }
            covered != before
        };
        for path in &refined {
            covers_more(&path.execution);
        }
        for path in &findings.paths {
            if path.end.fate < Fate::Crash && covers_more(&path.execution) {
                refined.push(path.clone());
            }
        }
        let comparisons = comparisons(&refined);
        let boundaries = comparisons
            .par_iter()
            .take(self.options.max_paths)
            .enumerate()
            .map(|(at, uses)| self.boundaries(uses, &mut random(at as u64, 2)));
        let boundaries =
            boundaries.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;

        let limits = limits(&refined);
        let past_limits = limits
            .par_iter()
            .map(|&(from, limit)| self.exceed_limit(from, limit, &mut random(limit.place, 3)));
        let past_limits =
            past_limits.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;

        let reduction_edges = reduction_edges(&refined);
        let at_edges = reduction_edges
            .par_iter()
            .map(|it| self.reach_edge(it, &mut random(place(0, it.site()), 4)));
        let at_edges = at_edges.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;

        let mut drafts = Vec::new();
        for path in &refined {
            let (execution, place, source) =
                (&*path.execution, self.job.place(path.end.site), self.quote(path.end.site));
            let mut condition = self.describe(execution, path.end.step);
            condition.push(match (path.end.fate, &execution.run.crash) {
                (_, Some(crash)) => format!("{place}: the job fails with {}", crash.class),
                (Fate::Dropped, _) => format!("{place}: {source} drops the row"),
                (Fate::Output, _) if source.len() < 30 => {
                    format!("{place}: the row reaches {source}")
                }
                (Fate::Output, _) => "the row reaches the result".to_owned(),
                _ => "the job runs to its end".to_owned(),
            });
            drafts.push((
                if execution.is_clean() { TestKind::Path } else { TestKind::Crash },
                execution,
                condition,
            ));
        }
        for boundary in boundaries.iter().flatten() {
            let (execution, site) =
                (&*boundary.execution, boundary.execution.step(boundary.step).site);
            let remark = boundary.remark;
            let mut condition = self.describe(execution, boundary.step);
            condition.push(format!(
                "{}: the left side of {} is {remark}",
                self.job.place(site),
                self.quote(site)
            ));
            if drafts.iter().all(|draft| draft.1.input != execution.input) {
                drafts.push((TestKind::Boundary, execution, condition));
            }
        }
        let past_limits = past_limits
            .iter()
            .zip(&limits)
            .map(|it| (it.0, it.1.1.site, "gets more than it keeps"));
        let at_edges =
            at_edges.iter().zip(&reduction_edges).map(|it| (it.0, it.1.site(), it.1.remark()));
        for (execution, site, remark) in past_limits.chain(at_edges) {
            let remark = format!("{}: {} {remark}", self.job.place(site), self.quote(site));
            drafts.extend(execution.as_deref().map(|it| (TestKind::Boundary, it, vec![remark])));
        }

        let test = |(kind, execution, condition): &(TestKind, &Execution, Vec<String>)| {
            let rows =
                |table| execution.input.table(table).iter().map(ToString::to_string).collect();
            let test = |expected| Test {
                name: String::new(),
                kind: *kind,
                inputs: (0..inputs.len().max(execution.run.opened.len())).map(rows).collect(),
                condition: condition.clone(),
                expected,
            };
            Ok(self
                .expected(&execution.input)?
                .map(|it| (test(it), execution.run.coverage.clone())))
        };
        let tests: Vec<Result<_, Error>> = drafts.par_iter().map(test).collect();
        let runs = || drafts.iter().map(|draft| &draft.1.run);
        let fixed = [
            runs().any(|run| run.reads_clock).then_some("clock"),
            runs().any(|run| run.uses_random).then_some("random numbers"),
        ];
        Ok(Exploration {
            tests: tests.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?,
            branches: self.branches(findings),
            gaps: self.gaps(findings),
            fixed: fixed.into_iter().flatten().collect(),
            inputs,
        })
    }

    /// The paths that have no test, and why.
    fn gaps(&self, findings: &Findings) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for (goal, reason) in findings.missed.values().filter(|(goal, _)| is_path(findings, goal)) {
            let step = goal.from.step(goal.step);
            let mut condition: Vec<_> = step
                .parents
                .into_iter()
                .flat_map(|parent| self.describe(&goal.from, parent))
                .collect();
            let wanted = match step.event {
                Event::Decision { outcome, .. } => format!("is {}", !outcome),
                Event::Guard { holds, .. } => if holds { "throws" } else { "succeeds" }.to_owned(),
                Event::Arrive { .. } => "has matching keys".to_owned(),
                _ => "has keys that differ".to_owned(),
            };
            condition.push(format!(
                "{}: {} {wanted}",
                self.job.place(step.site),
                self.quote(step.site)
            ));
            let (status, reason) = match reason {
                Some(Unsolved::Infeasible) if goal.is_exact() => {
                    (Status::Infeasible, "its conditions contradict each other")
                }
                Some(Unsolved::Infeasible) => {
                    (Status::Unreached, "no rows take it in the numbers tried")
                }
                Some(Unsolved::Unknown) => (Status::Unreached, "the solver and the search gave up"),
                None if self.is_late() => (Status::Unreached, "the search timed out"),
                None => (Status::Unreached, "the budget of paths or attempts was spent"),
            };
            gaps.push(Gap { status, reason: reason.to_owned(), condition });
        }
        for path in findings.paths.iter().filter(|path| path.end.fate == Fate::Cut) {
            let condition = vec![format!(
                "{}: {} goes on",
                self.job.place(path.end.site),
                self.quote(path.end.site)
            )];
            gaps.push(Gap {
                status: Status::Unreached,
                reason: "it was cut by the bound on loops or steps".into(),
                condition,
            });
        }
        gaps.sort_by(|a, b| {
            (a.status, &a.reason, &a.condition).cmp(&(b.status, &b.reason, &b.condition))
        });
        gaps.dedup();
        gaps
    }

    /// Each outcome, as infeasible or unreached. Which are covered is for the finished tests to say.
    fn branches(&self, findings: &Findings) -> Vec<Branch> {
        let forks = self.job.forks();
        let is_open = |(goal, reason): &(Goal, Option<Unsolved>)| {
            // Even a loose goal may lead to code that other trails reach too.
            let is_loose =
                goal.from.step(goal.step).loose && goal.branch.is_some() && !findings.is_met(goal);
            is_loose || is_path(findings, goal) && *reason != Some(Unsolved::Infeasible)
        };
        let is_thorough = !self.is_late()
            && !findings.missed.values().any(is_open)
            && findings.paths.iter().all(|path| path.end.fate != Fate::Cut);
        let mut statuses: Vec<[Status; 2]> = Vec::new();
        for (at, branch) in forks.iter().enumerate() {
            let seen = findings.coverage[at];
            let is_shut_out = branch.within.is_some_and(|(outer, outcome)| {
                statuses[outer][usize::from(outcome)] == Status::Infeasible
            });
            statuses.push([0, 1].map(|outcome| match seen {
                0 if is_shut_out => Status::Infeasible,
                1..=BOTH_OUTCOMES if is_thorough && seen >> outcome & 1 == 0 => Status::Infeasible,
                _ => Status::Unreached,
            }));
        }
        let mut branches = Vec::new();
        for (at, (fork, statuses)) in forks.iter().zip(statuses).enumerate() {
            let outcomes: &[_] = match fork.is_case {
                _ if !findings.entered.contains(&fork.owner) && !self.job.owns(fork) => &[],
                true => &[("is taken", true)],
                false => &[("is true", true), ("is false", false)],
            };
            branches.extend(outcomes.iter().map(|&(words, outcome)| Branch {
                place: self.job.place(fork.site),
                outcome: format!("{} {words}", self.quote(fork.site)),
                status: statuses[usize::from(outcome)],
                tests: Vec::new(),
                key: (fork.site, at, !outcome),
            }));
        }
        branches
    }
}

/// Whether a goal stands for a path that no run has taken.
fn is_path(findings: &Findings, goal: &Goal) -> bool {
    matches!(goal.tactic, Tactic::Flip | Tactic::Pair { .. })
        && goal.branch.is_some()
        && !findings.is_met(goal)
}

/// The paths that deserve a test, those that reach the output first.
fn chosen(findings: &Findings) -> Vec<&Path> {
    let mut paths: Vec<_> =
        findings.paths.iter().filter(|path| path.end.fate != Fate::Cut).collect();
    paths.sort_by_key(|path| (path.end.fate, path.execution.input.size()));
    let is_plain = |path: &Path| {
        let mut steps = path.steps(crate::trace::Reach::Path);
        steps
            .all(|(_, step)| matches!(step.event, Event::Row(_)) || step.event.outcome(0).is_none())
    };
    let has_decisions = paths.iter().any(|path| path.end.fate == Fate::Output && !is_plain(path));
    let (mut branches, mut count) = (FxHashSet::default(), 0);
    paths.retain(|path| {
        let known = branches.len();
        branches.extend(path.last().branches.iter());
        let is_new = branches.len() > known;
        let is_kept = match path.end.fate {
            Fate::Output => !(has_decisions && is_plain(path)),
            Fate::Finished => {
                count == 0
                    || is_new
                        && path
                            .steps(crate::trace::Reach::Path)
                            .any(|(_, step)| step.loose || step.condition.is_some())
            }
            _ => true,
        };
        count += usize::from(is_kept);
        is_kept
    });
    paths
}
