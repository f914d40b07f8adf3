//! The fuzzing loop of one process.
//!
//! It is the loop of AFL and libFuzzer, on choices in place of bytes: take a case from the corpus,
//! mutate it, run it, and keep it if it shows a new *feature*, which is an edge of the code with a rough
//! count. The time is shared among three sources of cases:
//!
//! - fresh random ones, which get half of it at first and then an eighth;
//! - old ones with a few characters repeated very often, which get a twelfth;
//! - mutants, some of which take their values from the comparisons that their parent met, as in
//!   Aschermann and others, "REDQUEEN: fuzzing with input-to-state correspondence", NDSS 2019.

use std::collections::HashSet;
use std::io::{self, Read};
use std::rc::Rc;
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use super::corpus::{self, Corpus, UNKNOWN_SIZE};
use super::hooks::{self, Comparison, Counters};
use super::journal::{Field, Journal, MOST_CELLS};
use super::substitute::{shift, substitute};
use super::{Orders, Tail, append};
use crate::choice::{hash_text, mix};
use crate::execute::schedule::Schedule;
use crate::execute::{Detail, Execution, Fault, Input, Plan, Verdict};
use crate::execute::{Subject, execute};
use crate::mutate::{Mutator, Part};
use crate::random::Random;
use crate::runner::isolate::wire;
use crate::source::{Cell, Stop, read_cells};

pub(super) const VARIABLE: &str = "PROPGEN_FUZZ_WORKER";

/// How many cases run between looks at the clock.
const TURN: usize = 16;
/// How often workers exchange their new cases through the corpus file.
const SYNC_TIME: Duration = Duration::from_millis(50);
/// Of the words that comparisons have shown, which mutants then use.
const MOST_WORDS: usize = 2000;
/// Of a case's comparisons, the last are kept: it was turned away by one of those.
const MOST_COMPARISONS: usize = 512;
const MOST_FAULTS: usize = 20;
/// Nesting as deep as the last overflows a test's stack if each level takes 64 bytes.
const STRETCHES: [usize; 3] = [1100, 7000, 40_000];
const LONGEST_STRETCH_TIME: Duration = Duration::from_millis(5);

/// What the supervisor tells a worker.
#[derive(Clone, Default)]
pub(super) struct Post {
    pub slot: usize,
    /// How many workers have had this slot before.
    pub generation: u64,
    /// The hashes of the cases that have ended a worker, which the corpus may hold.
    pub fatal: Vec<u64>,
}

impl Post {
    pub fn read() -> Option<Self> {
        let text = env::var(VARIABLE).ok()?;
        let mut numbers = text.split(' ').filter_map(|word| word.parse::<u64>().ok());
        Some(Self {
            slot: numbers.next()? as usize,
            generation: numbers.next()?,
            fatal: numbers.collect(),
        })
    }

    pub fn text(&self) -> String {
        let fatal = String::from_iter(self.fatal.iter().map(|hash| format!(" {hash}")));
        format!("{} {}{fatal}", self.slot, self.generation)
    }
}

pub(super) fn hash_of(cells: &[Cell]) -> u64 {
    hash_text(corpus::line(cells).trim_end())
}

struct Worker<'a, 'b> {
    subject: Subject<'b>,
    schedule: Schedule,
    orders: &'a Orders,
    journal: Journal,
    counters: Counters,
    corpus: Corpus,
    random: Random,
    /// The features of the last case.
    features: Vec<u32>,
    words: Vec<Vec<u8>>,
    known_words: HashSet<Vec<u8>>,
    faults: Vec<Fault>,
    fresh_cases: usize,
    /// The lines of the corpus file that need not run again, by their hash.
    known_lines: HashSet<u64>,
    unsent: String,
}

pub(super) fn work(
    subject: Subject<'_>,
    schedule: Schedule,
    orders: &Orders,
    post: Post,
) -> io::Result<()> {
    // The supervisor holds the other end, so a worker never outlives it.
    thread::spawn(|| {
        _ = io::stdin().read_to_end(&mut Vec::new());
        process::exit(0);
    });
    let schedule =
        Schedule { seed: mix(mix(schedule.seed, post.slot as u64), post.generation), ..schedule };
    let (counters, mut random) = (Counters::all(), Random::new(!schedule.seed, 0));
    random.dictionary = subject.dictionary.clone();
    let mut worker = Worker {
        subject,
        schedule,
        orders,
        journal: Journal::open(&orders.scratch.join(format!("journal-{}", post.slot)))?,
        corpus: Corpus::new(counters.len()),
        counters,
        random,
        features: Vec::new(),
        words: Vec::new(),
        known_words: HashSet::new(),
        faults: Vec::new(),
        fresh_cases: 0,
        known_lines: post.fatal.iter().copied().collect(),
        unsent: String::new(),
    };
    worker.counters.drain(|_, _| {});
    worker.run(&post)?;
    worker.journal.set(Field::HasStopped, 1);
    Ok(())
}

impl Worker<'_, '_> {
    fn must_stop(&self) -> bool {
        self.journal.get(Field::MustStop) != 0
    }

    fn run(&mut self, post: &Post) -> io::Result<()> {
        let mut tail = Tail::open(&self.orders.corpus)?;
        let is_loaded = self.sync(&mut tail)?;
        let (start, mut synced) = (Instant::now(), Duration::ZERO);
        let (mut on_fresh, mut on_stretched) = (Duration::ZERO, Duration::from_millis(2));
        while !self.must_stop() {
            let now = start.elapsed();
            // New cases give a wide start, and later a way out of a corner.
            let fresh_share = if self.fresh_cases < 4000 { 2 } else { 8 };
            if now > synced + SYNC_TIME {
                self.sync(&mut tail)?;
                synced = start.elapsed();
            } else if on_fresh * fresh_share <= now || self.corpus.live == 0 {
                (0..TURN).try_for_each(|_| self.fresh())?;
                on_fresh += start.elapsed() - now;
            } else if on_stretched * 12 < now && post.generation == 0 {
                self.stretched()?;
                on_stretched += start.elapsed() - now;
            } else if let Some((at, case)) = self.corpus.next() {
                self.turn(at, &case)?;
                self.corpus.charge(at, start.elapsed() - now);
            }
        }
        append(&self.orders.corpus, &std::mem::take(&mut self.unsent))?;
        if post.slot == 0 && is_loaded {
            // What the others have found lately has not run here, so it is kept as it is.
            fs::write(
                self.orders.scratch.join("known"),
                String::from_iter(self.known_lines.iter().map(|it| format!("{it}\n"))),
            )?;
            fs::write(self.orders.scratch.join("corpus"), self.corpus.text())?;
        }
        Ok(())
    }

    /// Shares new cases, and runs those of the others. Returns whether there was time for all.
    fn sync(&mut self, tail: &mut Tail) -> io::Result<bool> {
        append(&self.orders.corpus, &std::mem::take(&mut self.unsent))?;
        for line in tail.lines()? {
            if self.must_stop() {
                return Ok(false);
            }
            if self.known_lines.insert(hash_text(&line))
                && let Some(cells) = read_cells(line.split_whitespace())
            {
                let plan = self.plan(cells);
                self.consider(plan, false)?;
            }
        }
        Ok(true)
    }

    fn plan(&mut self, cells: Vec<Cell>) -> Plan {
        let input = Input::Tree { cells, seed: Some(self.random.next()) };
        Plan {
            is_quiet: true,
            ..self.schedule.plan(input, self.schedule.full_size(), Detail::Nothing)
        }
    }

    fn fresh(&mut self) -> io::Result<()> {
        let plan = self.schedule.random(self.fresh_cases);
        self.fresh_cases += 1;
        // Small cases run faster and make better parents.
        let size = plan.size / self.random.one_of(&[1, 2, 4, 4, 8, 8, 8, 16]);
        self.consider(Plan { size, is_quiet: true, ..plan }, true)
    }

    fn turn(&mut self, at: usize, case: &Part) -> io::Result<()> {
        let known = self.corpus.entries[at].comparisons.clone();
        let padded =
            (known.is_some() && self.random.below(16) == 0).then(|| self.padded(case)).flatten();
        let case = padded.as_ref().unwrap_or(case);
        let comparisons = known.filter(|_| padded.is_none()).unwrap_or_else(|| self.study(case));
        self.corpus.entries[at].comparisons.get_or_insert_with(|| Rc::clone(&comparisons));
        let donor = self.corpus.any(&mut self.random);
        for _ in 0..TURN {
            let guided =
                (self.random.below(3) == 0).then(|| self.guided(case, &comparisons)).flatten();
            let mut mutator = Mutator {
                random: &mut self.random,
                donor: donor.as_deref().unwrap_or(case),
                words: &self.words,
            };
            let mutant = match guided {
                Some(guided) if mutator.random.below(4) == 0 => mutator.mutant(&guided),
                Some(guided) => guided,
                None => mutator.mutant(case),
            };
            let plan = self.plan(mutant.cells());
            self.consider(plan, true)?;
        }
        Ok(())
    }

    /// A case with a longer row. The smallest case may end before the code has compared all it would.
    fn padded(&mut self, case: &Part) -> Option<Part> {
        let mut case = case.clone();
        let Part::Row(row) = case.find(&mut |part| matches!(part, Part::Row(_)))? else {
            return None;
        };
        let count = 4 + self.random.few(64);
        row.values.extend((0..count).map(|_| 33 + self.random.below(94) as i128));
        Some(case)
    }

    fn guided(&mut self, case: &Part, comparisons: &[Comparison]) -> Option<Part> {
        let (mut mutant, random) = (case.clone(), &mut self.random);
        for _ in 0..8 {
            let back = if random.below(2) == 0 {
                random.few(comparisons.len())
            } else {
                1 + random.below(comparisons.len())
            };
            let comparison = &comparisons[comparisons.len().checked_sub(back)?];
            if substitute(&mut mutant, comparison, random)
                || random.below(4) == 0 && shift(&mut mutant, comparison, random)
            {
                return Some(mutant);
            }
        }
        None
    }

    /// Runs a case to see what it compares, and learns the words that the code looks for.
    fn study(&mut self, case: &Part) -> Rc<[Comparison]> {
        let plan = self.plan(case.cells());
        let mut comparisons = hooks::comparisons(|| _ = self.execute(plan));
        self.counters.drain(|_, _| {});
        let mut texts = Vec::new();
        case.visit(&mut |part| {
            texts.extend(if let Part::Row(row) = part { row.bytes() } else { None })
        });
        let is_in_case = |word: &[u8]| {
            texts
                .iter()
                .any(|text| text.windows(word.len()).any(|it| it.eq_ignore_ascii_case(word)))
        };
        for comparison in &comparisons {
            let (had, wanted) = match comparison {
                Comparison::Words(words) if is_in_case(&words[0]) => (&words[0][..], &words[1][..]),
                Comparison::Words(words) => (&words[1][..], &words[0][..]),
                &Comparison::Numbers { wanted: ..32, .. } => continue,
                Comparison::Numbers { had, wanted, .. } => {
                    let width = 8 - wanted.leading_zeros() as usize / 8;
                    (&had.to_le_bytes()[..width], &wanted.to_le_bytes()[..width])
                }
            };
            if self.words.len() < MOST_WORDS
                && !self.known_words.contains(wanted)
                && is_in_case(had)
                && !is_in_case(wanted)
            {
                self.known_words.insert(wanted.to_vec());
                self.words.push(wanted.to_vec());
            }
        }
        comparisons.split_off(comparisons.len().saturating_sub(MOST_COMPARISONS)).into()
    }

    /// Repeats a few characters very often. Coverage gives no path to a counter that overflows, or to
    /// recursion without a bound.
    fn stretched(&mut self) -> io::Result<()> {
        let Some(case) = self.corpus.any(&mut self.random) else { return Ok(()) };
        let (place, width) = (self.random.next() as usize, self.random.few(8));
        for length in STRETCHES {
            let mut case = Part::clone(&case);
            let mut is_free = |part: &Part| matches!(part, Part::Row(row) if (row.is_text() || row.is_bytes()) && row.lengths.max > 2 * length as i128);
            let Some(Part::Row(row)) = case.find(&mut is_free) else { break };
            let start = place % row.values.len().max(1);
            let end = row.values.len().min(start + width);
            let copies = row.values[start..end].repeat(length / (end - start).max(1));
            row.values.splice(end..end, copies);
            let (plan, started) = (self.plan(case.cells()), Instant::now());
            self.journal.set(Field::IsStretched, 1);
            let verdict = self.execute(plan).map(|it| it.verdict);
            self.journal.set(Field::IsStretched, 0);
            let mut busiest = 0;
            self.counters.drain(|_, count| busiest = busiest.max(count));
            if let Some(Verdict::Failed(fault)) = verdict {
                return self.report(fault);
            }
            // The code may have turned the case away at once, or may take quadratic time.
            if busiest < 16 || started.elapsed() > LONGEST_STRETCH_TIME || self.random.below(4) > 0
            {
                break;
            }
        }
        Ok(())
    }

    /// `None` if it is time to stop, or the journal cannot hold the case.
    fn execute(&mut self, plan: Plan) -> Option<Execution> {
        if self.must_stop()
            || matches!(&plan.input, Input::Tree { cells, .. } if cells.len() > MOST_CELLS)
        {
            return None;
        }
        self.journal.write(&plan);
        Some(execute(&mut self.subject, plan, None))
    }

    /// Runs a case. If it wins a feature, runs it again to record it, and keeps it.
    fn consider(&mut self, plan: Plan, is_own: bool) -> io::Result<()> {
        let size = match &plan.input {
            Input::Tree { cells, .. } => cells.len() as u32,
            _ => UNKNOWN_SIZE,
        };
        let Some(execution) = self.execute(plan) else { return Ok(()) };
        self.features.clear();
        self.counters.drain(|edge, count| corpus::add_features(&mut self.features, edge, count));
        match execution.verdict {
            Verdict::Failed(fault) => return self.report(fault),
            Verdict::Passed => {
                self.journal.count(Field::Passed);
                execution
                    .notes
                    .score
                    .iter()
                    .for_each(|&score| self.corpus.score(score, &mut self.features));
            }
            // Coming nearer to a precondition is progress too.
            Verdict::Stopped(Stop::Discarded) => {}
            Verdict::Stopped(_) => return Ok(()),
        }
        if self.corpus.would_win(&self.features, size) {
            let plan = Plan { detail: Detail::Choices, is_quiet: true, ..self.journal.read() };
            let Some(execution) = self.execute(plan) else { return Ok(()) };
            self.counters.drain(|_, _| {});
            let case = Part::of(&execution.record.tokens);
            let cells = case.cells();
            if self.corpus.add(case, &self.features, cells.len() as u32) && is_own {
                self.known_lines.insert(hash_of(&cells));
                self.unsent += &corpus::line(&cells);
            }
            self.journal.set(Field::Edges, self.corpus.edges as u64);
            self.journal.set(Field::Corpus, self.corpus.live as u64);
        }
        Ok(())
    }

    /// Tells the supervisor of the case that has just failed, if it failed in a new way.
    fn report(&mut self, fault: Fault) -> io::Result<()> {
        if self.faults.len() >= MOST_FAULTS || self.faults.iter().any(|known| known.is_like(&fault))
        {
            return Ok(());
        }
        let line = format!(
            "{}{}{}",
            wire::fault_text(&fault),
            wire::MARK,
            wire::plan_text(&self.journal.read())
        );
        self.faults.push(fault);
        append(&self.orders.scratch.join("found"), &line)
    }
}
