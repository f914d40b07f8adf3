//! The search for paths. Each run suggests goals, each goal gives new rows, and a path counts as
//! found only when a run has taken it.

mod boundary;
mod crowd;
mod goal;
mod polish;
mod pursue;
mod report;
mod strain;
#[cfg(test)]
mod tests;
mod words;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use testkit_model::Seed;

use self::goal::{Goal, Move};
use crate::Site;
use crate::expected::{Expected, expected, whole_run};
use crate::input::Input;
use crate::natural::{Schema, Usage};
use crate::solve::Unsolved;
use crate::suite::Exploration;
use crate::trace::{End, Event, Fate, Reach, Step, mix};
use crate::{Config, Error, ErrorKind, Subject};
use crate::{Run, Settings};

/// How many goals are pursued at once. It is fixed, so that threads do not change the result.
const BATCH: usize = 12;

/// How often the search that learns the columns may start again.
const MOST_RESTARTS: usize = 8;

/// A row of more columns than this is learnt many at a time.
const WIDE: usize = 40;

/// The most expressions that a run may evaluate during the search.
const FUEL: u64 = 2_000_000;

/// The effort that the budget allows for each attempt, on average.
const EFFORT: u64 = 6000;

/// The most of the time that learning the columns may take.
const SHARE_TO_LEARN: f64 = 0.4;

/// The search leaves this share of the time for making tests of its paths, which may always take
/// the least time below.
const SHARE_TO_FINISH: f64 = 0.2;
const LEAST_TO_FINISH: Duration = Duration::from_millis(500);

/// The seed and the bounds of a search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The same seed gives the same tests.
    pub seed: Seed,
    /// Past this many paths, the search only looks for branches that it has not covered.
    pub max_paths: usize,
    /// The most goals to pursue.
    pub budget: usize,
    /// The most turns of a loop whose length depends on the input.
    pub loop_bound: u32,
    /// The most rows that a group may grow to.
    pub max_rows: usize,
    /// When to stop, whatever is left of the budget.
    pub timeout: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: Seed(0),
            max_paths: 100,
            budget: 1500,
            loop_bound: 32,
            max_rows: 1200,
            timeout: Duration::from_secs(30),
        }
    }
}

/// How far a search has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The paths found.
    pub paths: usize,
    /// The goals pursued, out of [`Options::budget`].
    pub attempts: usize,
}

/// Some rows and the traced run on them.
struct Specimen {
    input: Input,
    run: Run,
}

impl Specimen {
    fn step(&self, id: usize) -> &Step {
        &self.run.trace.steps[id]
    }

    fn is_clean(&self) -> bool {
        self.run.crash.is_none() && self.run.cut.is_none()
    }

    /// The groups with members that lead to a step, the nearest first.
    fn groups_before(&self, step: usize) -> impl Iterator<Item = usize> {
        self.run.trace.ancestors(step, Reach::Context).into_iter().rev().filter(|&id| {
            matches!(self.step(id).event, Event::Group { .. }) && !self.step(id).members.is_empty()
        })
    }

    /// The paths that the run took. One that fails shows only how it failed.
    fn paths(&self) -> impl Iterator<Item = (u64, End)> {
        let ends =
            self.run.trace.ends.iter().filter(|end| self.is_clean() || end.fate >= Fate::Crash);
        ends.map(|&end| (goal::path_id(self, end), end))
    }

    fn taking(self: &Arc<Self>, id: u64) -> Option<Path> {
        self.paths().find(|path| path.0 == id).map(|(id, end)| Path {
            id,
            end,
            specimen: self.clone(),
        })
    }
}

#[derive(Clone)]
struct Path {
    id: u64,
    specimen: Arc<Specimen>,
    end: End,
}

impl Path {
    fn last(&self) -> &Step {
        self.specimen.step(self.end.step)
    }

    fn steps(&self, reach: Reach) -> impl DoubleEndedIterator<Item = (usize, &Step)> {
        self.specimen
            .run
            .trace
            .ancestors(self.end.step, reach)
            .into_iter()
            .map(|id| (id, self.specimen.step(id)))
    }
}

/// What every part of the search needs, and none changes.
struct Context<'a> {
    job: &'a dyn Subject,
    options: &'a Options,
    schema: Schema,
    /// When the search ends, and when all work does.
    deadline: Instant,
    last_moment: Instant,
}

impl Context<'_> {
    fn settings(&self) -> Settings {
        Settings {
            loop_bound: self.options.loop_bound,
            deadline: Some(self.deadline),
            ..Settings::concrete(FUEL)
        }
    }

    fn trace(&self, input: Input) -> Result<Arc<Specimen>, Error> {
        let run = self.job.run(&input, Settings { traced: true, ..self.settings() })?;
        crate::effort::add(run.fuel_spent);
        Ok(Arc::new(Specimen { input, run }))
    }

    /// `None` if the time ran out, or the result is in doubt.
    fn expected(&self, input: &Input) -> Result<Option<Expected>, Error> {
        match expected(self.job, input, Some(self.last_moment)) {
            Err(_) if Instant::now() >= self.last_moment => Ok(None),
            // A crash of which it is not sure that Spark would meet it makes no test.
            Err(error)
                if error.kind() == ErrorKind::Unsupported
                    && self.job.run(input, whole_run(input))?.crash.is_some() =>
            {
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }
}

/// What the search has found so far.
#[derive(Default)]
struct Findings {
    paths: Vec<Path>,
    path_index: FxHashMap<u64, usize>,
    signatures: FxHashSet<u64>,
    marks: FxHashSet<u64>,
    coverage: Vec<u8>,
    entered: FxHashSet<Site>,
    /// The goals that wait, by urgency.
    queues: [VecDeque<Goal>; 5],
    /// The variants of each goal that have been queued.
    queued: FxHashMap<u64, Vec<u64>>,
    arrivals: FxHashMap<(u64, bool), Vec<goal::Arrival>>,
    /// The goals that were not met, each with its latest try and why. `None` is the budget.
    missed: BTreeMap<u64, (Goal, Option<Unsolved>)>,
    attempts: usize,
    effort: u64,
}

impl Findings {
    fn absorb(&mut self, specimen: &Arc<Specimen>, max_paths: usize) {
        let run = &specimen.run;
        self.coverage.resize(run.coverage.len(), 0);
        self.coverage.iter_mut().zip(&run.coverage).for_each(|(all, own)| *all |= own);
        self.entered.extend(&run.entered);
        for (id, end) in specimen.paths() {
            let path = Path { id, end, specimen: specimen.clone() };
            let is_news = path.last().marks.iter().any(|mark| !self.marks.contains(&mark));
            let cost = |path: &Path| (path.last().lonely, path.specimen.input.size());
            match self.path_index.get(&id) {
                Some(&known) if cost(&path) < cost(&self.paths[known]) => self.paths[known] = path,
                Some(_) => {}
                None if is_news
                    || end.fate >= Fate::Crash
                    || end.fate != Fate::Finished && self.paths.len() < max_paths
                    || self.paths.is_empty() =>
                {
                    self.marks.extend(path.last().marks.iter().filter(|_| end.fate < Fate::Crash));
                    self.path_index.insert(id, self.paths.len());
                    self.paths.push(path);
                }
                None => {}
            }
        }
        let own = run
            .trace
            .ends
            .last()
            .filter(|_| !specimen.is_clean())
            .map(|end| run.trace.ancestors(end.step, Reach::Path));
        let steps = own.unwrap_or_else(|| (0..run.trace.steps.len()).collect());
        self.signatures.extend(
            steps
                .iter()
                .map(|&id| specimen.step(id))
                .filter(|step| !step.lonely)
                .map(|step| step.marks.signature),
        );
        self.suggest(specimen);
    }

    fn is_met(&self, goal: &Goal) -> bool {
        goal.signature.is_some_and(|signature| self.signatures.contains(&signature))
            || self.path_index.contains_key(&goal.key)
            || goal.signature.is_none() && goal.mark.is_some_and(|mark| self.marks.contains(&mark))
    }

    /// The most urgent goals. One that would only recombine known branches waits, and is given up
    /// once there are enough paths.
    fn next_batch(&mut self, wants_paths: bool, urgencies: usize) -> Vec<Goal> {
        let mut batch: Vec<Goal> = Vec::new();
        for urgency in 0..urgencies {
            let mut later = Vec::new();
            while let Some(goal) =
                (batch.len() < BATCH).then(|| self.queues[urgency].pop_front()).flatten()
            {
                let is_known = goal.mark.is_some_and(|mark| self.marks.contains(&mark));
                let is_refuted = matches!(self.missed.get(&goal.key), Some((old, Some(Unsolved::Infeasible))) if old.is_exact());
                match urgency {
                    _ if self.is_met(&goal) || is_refuted => {}
                    goal::BRANCH if is_known => self.queues[goal::PATH].push_back(goal),
                    goal::PATH if !wants_paths => {
                        _ = self.missed.entry(goal.key).or_insert((goal, None))
                    }
                    _ if batch.iter().any(|it| {
                        it.key == goal.key || !is_known && it.mark.is_some() && it.mark == goal.mark
                    }) =>
                    {
                        later.push(goal)
                    }
                    _ => batch.push(goal),
                }
            }
            later.into_iter().rev().for_each(|goal| self.queues[urgency].push_front(goal));
            if !batch.is_empty() {
                break;
            }
        }
        batch
    }
}

/// Generates tests: one for each path, then for the boundaries of comparisons and for crashes.
/// `watch` is told how the search goes.
pub fn explore(
    job: &dyn Subject,
    config: &Config,
    options: &Options,
    watch: &(dyn Fn(Progress) + Sync),
) -> Result<Exploration, Error> {
    crate::in_pool(|| {
        let (start, timeout) = (Instant::now(), options.timeout.min(Duration::from_secs(1 << 30)));
        let deadline = start + timeout.mul_f64(1.0 - SHARE_TO_FINISH);
        let last_moment = (start + timeout).max(deadline + LEAST_TO_FINISH);
        let mut context =
            Context { job, options, schema: Schema::default(), deadline, last_moment };
        context.deadline = start + timeout.mul_f64(SHARE_TO_LEARN);
        let inputs = learn(&mut context, config, &watch)?;
        context.deadline = deadline.max(Instant::now() + LEAST_TO_FINISH / 5);
        let mut findings = Findings::default();
        context
            .seeds(inputs.len(), 0)?
            .iter()
            .for_each(|seed| findings.absorb(seed, options.max_paths));
        loop {
            let has_room = findings.paths.len() < options.max_paths
                && findings.attempts < options.budget / 2
                && findings.effort < options.budget as u64 * EFFORT / 2;
            if context.advance(&mut findings, has_room, options.budget, 5)?.is_none() {
                break;
            }
            watch(Progress { paths: findings.paths.len(), attempts: findings.attempts });
        }
        for goal in findings.queues.iter_mut().flat_map(std::mem::take).collect::<Vec<_>>() {
            findings.missed.entry(goal.key).or_insert((goal, None));
        }
        context.report(&findings, inputs)
    })
}

/// A first, quick search that learns how the job uses its columns. Returns the inputs' names.
fn learn(
    context: &mut Context<'_>,
    config: &Config,
    watch: &impl Fn(Progress),
) -> Result<Vec<String>, Error> {
    let (mut usage, mut inputs) = (Usage::default(), Vec::new());
    let mut study = |context: &mut Context<'_>, specimens: &[Arc<Specimen>]| {
        let before = (usage.clone(), inputs.len());
        for specimen in specimens {
            usage.learn(&specimen.run.trace);
            if specimen.run.opened.len() > inputs.len() {
                inputs.clone_from(&specimen.run.opened);
            }
        }
        let has_learnt = before.0 != usage || before.1 != inputs.len();
        if has_learnt {
            context.schema = Schema::new(config, &usage, inputs.len());
        }
        (has_learnt, inputs.len())
    };
    let mut count = 0;
    for round in 0..300 {
        let mut input = context.sample(count, 1, round);
        // Each run of a wide job would learn one column, so its rows get as many again, as numbers.
        for (table, width) in
            context.schema.widths().into_iter().enumerate().filter(|it| it.1 > WIDE)
        {
            let more = format!("{}1", context.schema.table(table).separator).repeat(width);
            input.tables[table][0] = format!("{}{more}", input.tables[table][0]).into();
        }
        let (has_learnt, known) = study(context, &[context.trace(input)?]);
        count = known;
        if !has_learnt || context.is_late() {
            break;
        }
    }
    // Rows whose last piece matters cannot grow within a search, so it starts again with wider ones.
    for _ in 0..MOST_RESTARTS {
        let (mut findings, mut specimens) = (Findings::default(), context.seeds(count, 1)?);
        specimens.iter().for_each(|seed| findings.absorb(seed, 0));
        let (widths, mut needs_last) = (context.schema.widths(), false);
        loop {
            count = study(context, &specimens).1;
            needs_last |= specimens.iter().any(|it| !pursue::assumptions(it).is_empty());
            watch(Progress { paths: 0, attempts: 0 });
            match context.advance(&mut findings, false, context.options.budget / 3, goal::CRASH)? {
                Some(more) => specimens = more,
                None => break,
            }
        }
        if !needs_last || widths == context.schema.widths() {
            break;
        }
    }
    Ok(inputs)
}

impl Context<'_> {
    fn sample(&self, inputs: usize, rows: usize, stream: u64) -> Input {
        let mut random = self.options.seed.stream(stream);
        let table = |input| (0..rows).map(|_| self.schema.table(input).row(&mut random)).collect();
        Input { tables: (0..inputs).map(table).collect(), ..Input::default() }
    }

    /// The first runs: one row for each input, and more if the job cannot do with so few.
    fn seeds(&self, inputs: usize, phase: u64) -> Result<Vec<Arc<Specimen>>, Error> {
        let mut specimens = Vec::new();
        for rows in [1, 2, 3, 5, 12] {
            let stream = mix(phase, rows as u64);
            specimens.append(&mut self.settle(
                self.sample(inputs, rows, stream),
                &[],
                &mut self.options.seed.stream(!stream),
            )?);
            // Several actions may be taking the header off each input, which leaves none of one row.
            // The parts of a random split each need rows too.
            let is_enough = |last: &Arc<Specimen>| {
                last.is_clean()
                    && !last.run.draws_lots
                    && (rows > 2 || inputs < 2 || last.run.actions < 3)
            };
            if specimens.last().is_some_and(is_enough) || inputs == 0 {
                break;
            }
        }
        Ok(specimens)
    }

    /// Pursues one batch of goals. Returns the runs, or `None` when the search is over.
    fn advance(
        &self,
        findings: &mut Findings,
        wants_paths: bool,
        budget: usize,
        urgencies: usize,
    ) -> Result<Option<Vec<Arc<Specimen>>>, Error> {
        if findings.attempts >= budget || findings.effort > budget as u64 * EFFORT || self.is_late()
        {
            return Ok(None);
        }
        let batch = findings.next_batch(wants_paths, urgencies);
        let pursue = |(at, goal): (usize, &Goal)| {
            let meter = crate::effort::Meter::start();
            let mut random =
                self.options.seed.stream(mix(goal.key, (findings.attempts + at) as u64));
            (self.pursue(goal, &mut random), meter.read())
        };
        let results: Vec<_> = batch.par_iter().enumerate().map(pursue).collect();
        let (mut all, is_over) = (Vec::new(), batch.is_empty());
        for (goal, (result, effort)) in batch.into_iter().zip(results) {
            findings.effort += effort;
            findings.attempts +=
                if matches!(goal.action, Move::Search | Move::Grow) { 8 } else { 1 };
            let specimens = result?;
            // A run that the clock has cut shows no bound of the job's.
            specimens
                .iter()
                .flatten()
                .filter(|it| it.run.cut.is_none() || !self.is_late())
                .for_each(|specimen| {
                    findings.absorb(specimen, if wants_paths { self.options.max_paths } else { 0 })
                });
            if !findings.is_met(&goal) {
                findings.missed.insert(
                    goal.key,
                    (goal, Some(specimens.as_ref().err().copied().unwrap_or(Unsolved::Unknown))),
                );
            }
            all.extend(specimens.into_iter().flatten());
        }
        Ok((!is_over).then_some(all))
    }
}
