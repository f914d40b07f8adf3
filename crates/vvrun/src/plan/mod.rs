//! From a suite and its stored results to the work of one run.
//!
//! A plan gives each test a [`Choice`], in three passes over the dependency graph:
//!
//! 1. The filters exclude tests (`select`).
//! 2. A stored result is fresh if the digests of what it rests on are unchanged, and each of its
//!    dependencies has an older result that will not be replaced. This is how build systems decide
//!    what to rebuild; see verifying traces in Mokhov, Mitchell and Peyton Jones, "Build systems à la
//!    carte", 2018.
//! 3. A selected test runs unless it is fresh. One that runs brings in the dependencies that have no
//!    usable result, and makes the selected tests that rest on it run too. One whose dependency cannot
//!    give a result that it accepts is blocked.
//!
//! Invariants: a selected test is never skipped, and `Keep` is chosen only for a fresh result.

mod facts;
mod finder;
pub mod fingerprint;
mod graph;
mod inputs;
mod select;
mod task;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use self::facts::Facts;
use self::graph::{Edge, Graph};
use self::select::{Exclusion, Kind};
use crate::cli::Cover;
use crate::digests::Digests;
use crate::header::Problem;
use crate::resources::{Demands, Pool};
use crate::schedule::{Need, Size, Work};
use crate::settings::Session;
use crate::store::past::Past;
use crate::store::{History, Outcome, Stored};
use crate::suite::{Fault, Suite, Test};
use crate::{Accept, Status};

pub use self::inputs::Inputs;
pub use self::select::NOT_LISTED;

/// Why a test of another shard is left out.
pub const OTHER_SHARD: &str = "in another shard";

/// What a run does about a test.
#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    Skip(Cow<'static, str>),
    /// Its stored result stands.
    Keep,
    Run,
    /// It should run but cannot, for this reason.
    Block(String),
}

impl Choice {
    pub fn skip_reason(&self) -> Option<&str> {
        if let Self::Skip(reason) = self { Some(reason) } else { None }
    }
}

pub struct Plan {
    pub tests: Vec<Test>,
    pub faults: Vec<Fault>,
    pub choices: Vec<Choice>,
    /// Whether a test has a result, and nothing that it rests on has changed.
    pub is_fresh: Vec<bool>,
    /// Whether the filters select it, as against its being brought in by another.
    pub is_asked_for: Vec<bool>,
    /// Whether it cannot run on this platform, whatever the filters and the cores.
    pub is_disabled: Vec<bool>,
    /// Whether the filters select anything, in any shard.
    pub selects_any: bool,
    /// The digest of what all tests rest on.
    pub program: String,
    is_analysis_only: bool,
    pools: Vec<Pool>,
    facts: Vec<Facts>,
    graph: Graph,
    dependents: Vec<Vec<usize>>,
    /// Whether it has run, or is meant to.
    has_output: Vec<bool>,
    /// The tests in each subdirectory of the results, which may be another test's directory.
    parents: BTreeMap<String, Vec<usize>>,
    digests: Arc<Digests>,
    past: Option<Arc<Past>>,
}

impl Plan {
    pub fn new(Suite { tests, mut faults }: Suite, inputs: &Inputs<'_>) -> Result<Self> {
        let mut graph = Graph::new(&tests)?;
        let facts = facts::gather(&tests, inputs)?;
        let hook_faults =
            facts.iter().enumerate().filter_map(|(at, it)| Some((at, it.fault.clone()?)));
        graph.unmet.extend(hook_faults);
        let mut exclusions = select::exclusions(&tests, &facts, &mut graph, inputs);
        for cycle in graph.cycles.iter().filter(|_| !inputs.is_probing) {
            let names: Vec<&str> = cycle.iter().map(|&it| &*tests[it].id).collect();
            let problem = Problem::plain(format!("dependency cycle: {}", names.join(" -> ")));
            faults.push(Fault::announce(
                format!("dependency cycle through {}", names[0]),
                &[problem],
            ));
        }
        let mut other_shards_have_tests = false;
        if let Some((shard, count)) = inputs.cli.select.shard.filter(|_| !inputs.is_probing) {
            let parts = select::parts(&graph, |it| exclusions[it].is_none(), count);
            for (exclusion, _) in
                exclusions.iter_mut().zip(parts).filter(|it| it.1 != Some(shard - 1))
            {
                other_shards_have_tests |= exclusion.is_none();
                exclusion
                    .get_or_insert(Exclusion { kind: Kind::Elsewhere, reason: OTHER_SHARD.into() });
            }
        }
        let mut parents: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (at, test) in
            tests.iter().enumerate().filter(|it| !it.1.family.file.parent().is_empty())
        {
            parents.entry(test.family.file.parent().to_owned()).or_default().push(at);
        }
        let mut plan = Self {
            dependents: graph.dependents(),
            is_disabled: exclusions
                .iter()
                .map(|it| it.as_ref().is_some_and(|it| it.kind == Kind::Unable))
                .collect(),
            is_fresh: Vec::new(),
            is_asked_for: Vec::new(),
            choices: Vec::new(),
            has_output: Vec::new(),
            selects_any: other_shards_have_tests,
            digests: inputs.digests.clone(),
            program: inputs.program.clone(),
            past: None,
            pools: inputs.pools.to_vec(),
            is_analysis_only: inputs.cli.run.analysis_only,
            tests,
            faults,
            facts,
            graph,
            parents,
        };
        let stored: Vec<_> = plan.tests.iter().map(|test| inputs.history.get(&test.id)).collect();
        plan.find_fresh(&stored, &exclusions, inputs.session);
        plan.choose(&stored, exclusions, inputs);
        let needs_past = |test: usize| {
            plan.choices[test] == Choice::Run
                && plan.tests[test].family.goals.each().any(|it| it.0.check.value.is_none())
        };
        if inputs.cli.mode.runs_tests() && (0..plan.tests.len()).any(needs_past) {
            plan.past = (inputs.past)();
        }
        Ok(plan)
    }

    fn fingerprint(&self, test: usize, session: &Session) -> Result<String> {
        let dependencies = self.graph.edges[test].iter().map(|edge| &*self.tests[edge.on].id);
        fingerprint::own(&self.tests[test], dependencies, session, &self.digests)
    }

    /// Whether a test's own files are those that an outcome rests on, with the references that its
    /// script has asked for.
    fn is_unchanged(&self, test: usize, outcome: &Outcome, session: &Session) -> bool {
        let digest =
            |name: &str| self.digests.text_of(&self.tests[test].family.file.directory().join(name));
        let mut comparisons = outcome.findings().comparisons.iter();
        self.fingerprint(test, session).is_ok_and(|it| it == outcome.inputs)
            && comparisons
                .all(|it| it.digest.as_ref().is_none_or(|old| *old == digest(&it.gold.reference)))
    }

    /// The selected tests whose own files are no longer those that their passes rest on.
    pub fn changed_during_run(
        &self,
        history: &History,
        before: u64,
        session: &Session,
    ) -> Vec<usize> {
        let counts = |&test: &usize| {
            self.choices[test] == Choice::Keep
                || history.get(&self.tests[test].id).is_some_and(|it| it.sequence > before)
        };
        let selected: Vec<usize> = self.selected().filter(counts).collect();
        let has_changed = |&test: &usize| {
            let stored = history.get(&self.tests[test].id).map(|it| &it.outcome);
            stored.filter(|it| it.status == Status::Pass).is_some_and(|outcome| {
                fingerprint::is_edited(&self.tests[test].family.file, &self.digests)
                    || !self.is_unchanged(test, outcome, session)
            })
        };
        selected.into_par_iter().with_min_len(64).filter(has_changed).collect()
    }

    /// Whether this run does less than the whole test under its ID: only its analysis, or the
    /// analysis of other instances than its header gives.
    pub fn is_partial(&self, test: usize, session: &Session) -> bool {
        let (test, forced) = (&self.tests[test], &session.settings.forced);
        self.is_analysis_only
            || test.is_analyze() && forced.iter().any(|it| test.family.sweep.find(&it.0).is_some())
    }

    /// Whether it is an analyze test from which `-p` or `--cover` may have taken instances.
    pub fn is_narrowed(&self, test: usize, session: &Session) -> bool {
        let is_whole =
            || self.children(test).count() as f64 == self.tests[test].family.sweep.count();
        let is_thinned = matches!(session.settings.cover, Some(Cover::Order(_)));
        self.tests[test].is_analyze() && (is_thinned || !is_whole())
    }

    /// Whether a hook failed on a test that is selected.
    pub fn has_hook_fault(&self) -> bool {
        self.selected().any(|it| self.facts[it].fault.is_some())
    }

    fn find_fresh(
        &mut self,
        stored: &[Option<&Stored>],
        exclusions: &[Option<Exclusion>],
        session: &Session,
    ) {
        let finished = |test: usize| stored[test].filter(|it| it.outcome.status.is_finished());
        let is_unchanged = |test| {
            finished(test).is_some_and(|Stored { outcome, .. }| {
                outcome.program == self.program
                    && (!outcome.is_partial
                        || self.is_partial(test, session)
                        || self.is_narrowed(test, session))
                    && self.is_unchanged(test, outcome, session)
            })
        };
        let mut is_fresh: Vec<bool> =
            (0..stored.len()).into_par_iter().with_min_len(64).map(is_unchanged).collect();
        for &test in &self.graph.order {
            let sequence = |test: usize| stored[test].map(|it| it.sequence);
            let holds = |&Edge { on, .. }: &Edge| {
                let will_rerun =
                    finished(on).is_some() && !is_fresh[on] && !is_unable(&exclusions[on]);
                sequence(on) < sequence(test) && !will_rerun
            };
            is_fresh[test] = is_fresh[test]
                && self.graph.edges[test].iter().all(holds)
                && !self.graph.unmet.contains_key(&test);
        }
        self.is_fresh = is_fresh;
    }

    fn choose(
        &mut self,
        stored: &[Option<&Stored>],
        exclusions: Vec<Option<Exclusion>>,
        inputs: &Inputs<'_>,
    ) {
        let cli = inputs.cli;
        let by_result = cli.select.has_result_words() && !inputs.is_probing;
        let status = |test: usize| stored[test].map_or(Status::NotRun, |it| it.outcome.status);
        let is_asked_for = |test: usize| {
            let passes = || {
                let (keywords, is_new) = (self.tests[test].keywords(), stored[test].is_none());
                cli.select.passes_keywords(&keywords, Some(status(test)))
                    && (!is_new || inputs.is_restart || cli.select.passes_keywords_alone(&keywords))
            };
            exclusions[test].is_none() && (!by_result || passes())
        };
        let is_asked_for: Vec<bool> = (0..stored.len()).map(is_asked_for).collect();
        let is_due = |test: usize| {
            let again = cli.run.rerun
                || by_result
                || status(test) == Status::Skip
                || cli.run.repeat.is_some()
                || cli.run.rerun_failed && status(test).is_failure();
            let is_from_this_run =
                stored[test].is_some_and(|it| it.sequence > inputs.attached_after);
            is_asked_for[test] && (!self.is_fresh[test] || again && !is_from_this_run)
        };

        // By directory, which the stages of a test share.
        let cleaned =
            self.tests.iter().zip(stored).filter(|it| it.1.is_some_and(|it| it.outcome.is_cleaned));
        let cleaned: HashSet<&str> = cleaned.map(|it| it.0.directory()).collect();
        let has_lost_files = |test: usize| {
            cleaned.contains(self.tests[test].directory())
                || !inputs.results.join(self.tests[test].directory()).is_dir()
        };

        // A test that runs brings in what it needs, and what rests on it runs again.
        let mut is_needed: Vec<bool> = (0..stored.len()).map(is_due).collect();
        let mut runs = is_needed.clone();
        let mut queue: Vec<usize> = (0..runs.len()).filter(|&it| runs[it]).collect();
        while let Some(test) = queue.pop() {
            let lacks_result = |edge: &&Edge| {
                let is_unusable =
                    exclusions[edge.on].is_some() && !edge.accept.admits(status(edge.on));
                let is_optional = exclusions[edge.on].is_some() && edge.accept == Accept::ANYTHING;
                !is_unable(&exclusions[edge.on])
                    && !is_optional
                    && (!self.is_fresh[edge.on] || is_unusable || has_lost_files(edge.on))
            };
            let needed = self.graph.edges[test].iter().filter(lacks_result).map(|edge| edge.on);
            needed.clone().for_each(|it| is_needed[it] = true);
            let resting =
                self.dependents[test].iter().copied().filter(|&it| exclusions[it].is_none());
            queue.extend(
                needed.chain(resting).filter(|&it| !std::mem::replace(&mut runs[it], true)),
            );
        }

        let skip = |it: &Option<Exclusion>| {
            it.as_ref().map_or("excluded by result".into(), |it| it.reason.clone())
        };
        let idle = |test: usize| {
            if is_asked_for[test] { Choice::Keep } else { Choice::Skip(skip(&exclusions[test])) }
        };
        let mut choices: Vec<Choice> = (0..runs.len()).map(idle).collect();
        for &test in self.graph.order.iter().filter(|&&it| runs[it]) {
            let edges = &self.graph.edges[test];
            if !is_needed[test] && edges.iter().all(|it| choices[it.on] != Choice::Run) {
                continue;
            }
            let obstacle = |&Edge { on, accept, .. }: &Edge| {
                let (is_met, what) = match &choices[on] {
                    Choice::Run => return None,
                    Choice::Block(_) => (accept.admits(Status::NotRun), "cannot run".to_owned()),
                    Choice::Skip(reason) if !self.is_fresh[on] => {
                        (accept == Accept::ANYTHING, format!("is skipped ({reason})"))
                    }
                    _ => (accept.admits(status(on)), format!("has the result {}", status(on))),
                };
                (!is_met).then(|| format!("it depends on {}, which {what}", self.tests[on].id))
            };
            let unmet = self.graph.unmet.get(&test).or(self.facts[test].demand.as_ref().err());
            let obstacle = unmet.cloned().or_else(|| edges.iter().find_map(obstacle));
            choices[test] = obstacle.map_or(Choice::Run, Choice::Block);
        }
        let has_output =
            |test: usize| choices[test].skip_reason().is_none() || status(test) != Status::NotRun;
        self.has_output = (0..choices.len()).map(has_output).collect();
        self.selects_any |= is_asked_for.contains(&true);
        (self.choices, self.is_asked_for) = (choices, is_asked_for);
    }

    /// The tests that are not skipped, each after those that it depends on.
    pub fn selected(&self) -> impl Iterator<Item = usize> {
        self.graph.order.iter().copied().filter(|&it| self.choices[it].skip_reason().is_none())
    }

    /// Whether each test is passed over, and has no result that will hold after this run.
    pub fn outdated(&self) -> Vec<bool> {
        let mut changes = vec![false; self.tests.len()];
        for &test in &self.graph.order {
            changes[test] = self.choices[test] == Choice::Run
                || self.graph.edges[test].iter().any(|edge| changes[edge.on]);
        }
        let is_outdated = |test: usize| {
            self.choices[test].skip_reason().is_some() && (changes[test] || !self.is_fresh[test])
        };
        (0..self.tests.len()).map(is_outdated).collect()
    }

    /// The tests to run, and each one's work.
    pub fn work(&self) -> (Vec<usize>, Vec<Work>) {
        let queue: Vec<usize> =
            self.selected().filter(|&it| self.choices[it] == Choice::Run).collect();
        let mut position = vec![None; self.tests.len()];
        queue.iter().enumerate().for_each(|(at, &test)| position[test] = Some(at));
        let need = |edge: &Edge| Some(Need { on: position[edge.on]?, accept: edge.accept });
        let work = |&test: &usize| Work {
            size: self.facts[test].size,
            runtime: self.facts[test].runtime,
            needs: self.graph.edges[test].iter().filter_map(need).collect(),
        };
        let work = queue.iter().map(work).collect();
        (queue, work)
    }

    /// What these tests take of the pools.
    pub fn demands(&self, tests: &[usize]) -> Demands {
        let tests = tests.iter().filter(|_| !self.pools.is_empty());
        let tests = tests.map(|&it| self.facts[it].demand.clone().unwrap_or_default()).collect();
        Demands { pools: self.pools.clone(), tests }
    }

    /// Its time limit, and its runtime if that is known.
    pub fn times(&self, test: usize) -> (u64, Option<f64>) {
        (self.facts[test].timeout, self.facts[test].runtime)
    }

    pub fn size(&self, test: usize) -> Size {
        self.facts[test].size
    }

    /// For each test, which of `count` parts it falls in.
    pub fn parts(&self, count: usize) -> Vec<Option<usize>> {
        select::parts(&self.graph, |it| self.choices[it].skip_reason().is_none(), count)
    }
}

fn is_unable(exclusion: &Option<Exclusion>) -> bool {
    exclusion.as_ref().is_some_and(|it| it.kind.is_unable())
}
