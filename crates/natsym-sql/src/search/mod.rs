//! Finds a few tests that between them show every goal of a program.
//!
//! For each goal that no test shows yet, `witness` sketches rows that would carry it to a result,
//! `unify` and `solve` give their cells values, and a `trial` on the executor says whether they do
//! it. A few approaches are tried in turn; if none shows the goal, rows that only reach it will do.
//! The rows then join an earlier test, sharing its rows where they can, provided that all which
//! that test showed still shows. All budgets are in effort and not in time, so a seed gives the same
//! tests on any machine, unless the timeout strikes. `docs/architecture.md` has an example.

mod context;
mod propose;
mod require;
mod solve;
mod tables;
mod term;
mod trial;
mod unify;
mod witness;

use std::time::Instant;

use context::{Context, MOST_IN_A_GROUP};
use natsym_core::explore::Options;
use natsym_core::natural::Random;
use natsym_core::suite::TestKind;
use rand::RngExt;
use tables::{Tables, size};
use testkit_model::Seed;
use trial::Trial;
use witness::{Approach, Choices, Witness};

use crate::execute::{Calls, Oracle, Prediction, Stop};
use crate::goals::Goals;
use crate::{Program, Row};

/// A test takes in more goals while no input has more rows than this, which fit on a screen.
const ROWS_IN_A_TEST: usize = 12;

/// How many of the latest tests are asked to take in a goal.
const OPEN_TESTS: usize = 2;

/// The attempts at showing a goal, and then at only reaching it. The first row of a result gets
/// many more, as all other goals start from the choices that served there.
const ATTEMPTS_TO_SHOW: usize = 16;
const ATTEMPTS_TO_REACH: usize = 10;
const ATTEMPTS_AT_A_RESULT: usize = 300;

/// The effort for each attempt, on average, past which a goal is given up. One unit is a row or a
/// term that is evaluated.
const EFFORT: usize = 12_000;

/// A test, before Spark has run it.
pub struct Case {
    pub kind: TestKind,
    /// The rows of each input.
    pub tables: Vec<Vec<Row>>,
    /// The goals that it is there for.
    pub goals: Vec<usize>,
    /// One for each result, or none if the job throws.
    pub predictions: Vec<Prediction>,
}

/// A goal, and how far the search got with it.
pub struct Reach {
    /// Only those of the kind `Path` are branches.
    pub kind: TestKind,
    pub line: usize,
    pub text: String,
    /// The results in whose plans it lies. It has none if it lies before an unknown operator.
    pub results: Vec<usize>,
    /// The case that reaches it.
    pub case: Option<usize>,
    /// A fault in it changes that case's result.
    pub is_shown: bool,
}

pub struct Findings {
    pub cases: Vec<Case>,
    /// The first are that each result has a row.
    pub goals: Vec<Reach>,
    pub has_timed_out: bool,
}

/// The first two attempts repeat the choices that have served. Later ones go through each setting's
/// values with periods of 3, 4 and 5, so that they meet in every combination.
fn approach(attempt: usize, is_loose: bool, is_result: bool) -> Approach {
    Approach {
        is_loose,
        is_tight: !is_loose && attempt < 2,
        novelty: [0.0, 0.0, 0.2, 0.5, 0.3, 0.8]
            [if attempt < 2 { attempt } else { 2 + attempt % 4 }],
        sharing: [0.0, 0.9, 0.5][attempt % 3],
        reuse: if attempt % 5 == 4 { 0.4 } else { 0.0 },
        wants_values: !is_loose && if is_result { attempt < 12 } else { attempt % 4 == 1 },
    }
}

struct Search<'p> {
    context: &'p Context<'p>,
    findings: Findings,
    choices: Choices,
    deadline: Instant,
}

impl Search<'_> {
    /// Rows for one goal, and whether they show it.
    fn pursue(&mut self, goal: usize, random: &mut Random) -> Option<(Tables, bool)> {
        let (context, is_result) = (self.context, goal < self.context.program.results);
        let is_crash = context.goals.list[goal].kind == TestKind::Crash;
        let has_result =
            self.findings.goals[..context.program.results].iter().any(|it| it.is_shown);
        let strict = if is_result {
            ATTEMPTS_AT_A_RESULT
        } else if has_result && !is_crash {
            ATTEMPTS_TO_SHOW
        } else {
            1
        };
        let mut reaching = None;
        for (is_loose, attempts) in [(false, strict), (true, ATTEMPTS_TO_REACH)] {
            let budget = context.calls.effort() + attempts * EFFORT;
            let is_needless =
                is_loose && (reaching.is_some() || self.findings.goals[goal].case.is_some());
            for attempt in (0..attempts).take_while(|_| {
                !is_needless && context.calls.effort() < budget && Instant::now() < self.deadline
            }) {
                let own = Seed(random.random()).stream(0);
                let Some(mut witness) = Witness::sketch(
                    context,
                    goal,
                    approach(attempt, is_loose, is_result),
                    self.choices.clone(),
                    own,
                ) else {
                    continue;
                };
                let choices = std::mem::take(&mut witness.choices);
                let Some(mut tables) = unify::unify(witness).and_then(|it| it.solve(random)) else {
                    continue;
                };
                context.add_parents(&mut tables, random);
                let trial = Trial::new(context, &tables);
                let (reached, ending) = trial.run();
                if !reached[goal]
                    || ending != if is_crash { Err(Stop::Throws) } else { Ok(()) }
                    || !context.is_valid(&tables)
                {
                    continue;
                }
                let is_shown = is_crash || trial.shows(goal);
                if is_shown && is_result {
                    self.choices = choices;
                }
                if is_shown || is_loose {
                    return Some((tables, is_shown));
                }
                reaching = reaching.or(Some(tables));
            }
        }
        reaching.map(|it| (it, false))
    }

    /// Whether these rows do for each goal what the findings say.
    fn upholds(&self, tables: &Tables, goals: &[usize]) -> bool {
        let trial = Trial::new(self.context, tables);
        let (reached, ending) = trial.run();
        ending.is_ok()
            && goals.iter().all(|&it| reached[it])
            && goals.iter().rev().all(|&it| !self.findings.goals[it].is_shown || trial.shows(it))
    }

    /// Puts a goal's rows into one of the latest tests if it can, or else into a new one.
    fn place(&mut self, goal: usize, tables: Tables) -> usize {
        let (context, own) = (self.context, &self.findings.goals[goal]);
        let serves = |it: &Tables| {
            if own.is_shown {
                Trial::new(context, it).shows(goal)
            } else {
                Trial::new(context, it).run().0[goal]
            }
        };
        // The first test stays as small as it is, since it is the one that people read.
        let is_open = |at: &usize| {
            *at > 0
                && own.kind != TestKind::Crash
                && self.findings.cases[*at].kind != TestKind::Crash
        };
        for at in (0..self.findings.cases.len()).rev().filter(is_open).take(OPEN_TESTS) {
            let case = &self.findings.cases[at];
            let whole = Tables::from_iter(
                case.tables.iter().zip(&tables).map(|(old, new)| [&old[..], new].concat()),
            );
            if case.tables.iter().any(|it| it.len() >= ROWS_IN_A_TEST) {
                continue;
            }
            let kept = Vec::from_iter(case.tables.iter().map(Vec::len));
            let thinned = context.thin(whole.clone(), &kept, serves);
            let goals = Vec::from_iter(
                (0..self.findings.goals.len())
                    .filter(|&it| self.findings.goals[it].case == Some(at) || it == goal),
            );
            let is_thinner = size(&thinned) < size(&whole);
            let mut options = [thinned].into_iter().chain(is_thinner.then_some(whole));
            if let Some(tables) = options.find(|it| {
                it.iter().all(|it| it.len() <= ROWS_IN_A_TEST)
                    && context.is_valid(it)
                    && self.upholds(it, &goals)
            }) {
                self.findings.cases[at].tables = tables;
                return at;
            }
        }
        let is_crash = own.kind == TestKind::Crash;
        let thinned = context.thin(tables.clone(), &vec![0; tables.len()], |it| {
            !is_crash && goal >= context.program.results && serves(it)
        });
        let tables = if size(&thinned) < size(&tables) && self.upholds(&thinned, &[goal]) {
            thinned
        } else {
            tables
        };
        self.findings.cases.push(Case {
            kind: own.kind,
            tables,
            goals: Vec::new(),
            predictions: Vec::new(),
        });
        self.findings.cases.len() - 1
    }

    /// Gives a test the credit for whatever else it does.
    fn credit(&mut self, case: usize) {
        let trial = Trial::new(self.context, &self.findings.cases[case].tables);
        let (reached, ending) = trial.run();
        for (at, goal) in self.findings.goals.iter_mut().enumerate().filter(|(at, it)| {
            ending.is_ok() && reached[*at] && !it.is_shown && it.kind != TestKind::Crash
        }) {
            goal.is_shown = trial.shows(at);
            goal.case = if goal.is_shown { Some(case) } else { goal.case.or(Some(case)) };
        }
    }

    fn finish(mut self, random: &mut Random) -> Findings {
        let context = self.context;
        if self.findings.cases.iter().all(|it| it.kind == TestKind::Crash) {
            let tables = some_rows(context, 1, random);
            self.findings.cases.push(Case {
                kind: TestKind::Path,
                tables,
                goals: Vec::new(),
                predictions: Vec::new(),
            });
        }
        for (at, case) in self.findings.cases.iter_mut().enumerate() {
            context.fill(&mut case.tables, random);
            case.goals = (0..self.findings.goals.len())
                .filter(|&it| self.findings.goals[it].case == Some(at))
                .collect();
            case.kind = case
                .goals
                .iter()
                .map(|&it| self.findings.goals[it].kind)
                .min()
                .unwrap_or(case.kind);
            case.predictions = Trial::new(context, &case.tables).predictions();
        }
        Findings { has_timed_out: Instant::now() >= self.deadline, ..self.findings }
    }
}

fn some_rows(context: &Context<'_>, count: usize, random: &mut Random) -> Tables {
    let mut tables = Tables::from_iter(
        (0..context.program.tables.len())
            .map(|table| (0..count).map(|_| context.natural_row(table, random)).collect()),
    );
    context.add_parents(&mut tables, random);
    tables
}

/// So many natural rows for each input, drawn without a goal. Their keys may clash.
pub fn natural_rows(program: &Program, count: usize, seed: Seed) -> Vec<Vec<Row>> {
    struct Silent;
    impl Oracle for Silent {
        fn ask(&self, _: u64, _: &str) -> Option<String> {
            None
        }
    }
    let (goals, calls) = (Goals::new(program, &[], MOST_IN_A_GROUP), Calls::new(&Silent));
    some_rows(&Context::new(program, &goals, &calls), count, &mut seed.stream(0))
}

/// What the executor expects of each result for these rows, or nothing if the job throws.
pub fn predict(program: &Program, oracle: &dyn Oracle, tables: &Tables) -> Vec<Prediction> {
    let (goals, calls) = (Goals::new(program, &[], MOST_IN_A_GROUP), Calls::new(oracle));
    Trial::new(&Context::new(program, &goals, &calls), tables).predictions()
}

/// `names` are the results' names. `progress` hears how many goals are done, and of how many; the
/// search ends early if it answers false.
pub fn explore(
    program: &Program,
    names: &[&str],
    oracle: &dyn Oracle,
    options: &Options,
    progress: &dyn Fn(usize, usize) -> bool,
) -> Findings {
    let (goals, calls) =
        (Goals::new(program, names, MOST_IN_A_GROUP.min(options.max_rows)), Calls::new(oracle));
    let context = Context::new(program, &goals, &calls);
    let unreached = goals.list.iter().map(|it| Reach {
        kind: it.kind,
        line: it.line,
        text: it.text.clone(),
        results: (0..program.results).filter(|&at| it.lies_in(&program.roots[at])).collect(),
        case: None,
        is_shown: false,
    });
    let findings = Findings { cases: Vec::new(), goals: unreached.collect(), has_timed_out: false };
    let far_off = std::time::Duration::from_secs(1 << 30);
    let mut search = Search {
        context: &context,
        findings,
        choices: Choices::default(),
        deadline: Instant::now() + options.timeout.min(far_off),
    };
    for goal in (0..goals.list.len()).take_while(|&it| progress(it, goals.list.len())) {
        if search.findings.goals[goal].is_shown {
            continue;
        }
        let found = search.pursue(goal, &mut options.seed.stream(goal as u64 + 1));
        if let Some((tables, is_shown)) =
            found.filter(|it| it.1 || search.findings.goals[goal].case.is_none())
        {
            search.findings.goals[goal].is_shown = is_shown;
            let case = search.place(goal, tables);
            search.findings.goals[goal].case = Some(case);
            search.credit(case);
        }
    }
    search.finish(&mut options.seed.stream(0))
}
