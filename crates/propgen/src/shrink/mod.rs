//! Makes a failing case simpler, so that a person can see why it fails.
//!
//! # Method
//!
//! The shrinker never sees a value. It edits the choices that the generators made, and has them run
//! again on the edited ones, so whatever it tries is a value that they could have made, through any
//! `map`, `filter` or `flat_map`. This is the internal reduction of MacIver and Donaldson, "Test-Case
//! Reduction via Test-Case Generation" (ECOOP 2020). Here the choices are typed, and nested in spans
//! that keep an edit from shifting the meaning of what follows it:
//!
//! ```text
//! vec![7, 300]    Open(List) Length=2  Open(Item) Int=7 Close  Open(Item) Int=300 Close  Close
//! ```
//!
//! A *pass* tries one kind of edit everywhere, and keeps each that helps: [`lists`] deletes and
//! reorders items, [`values`] moves numbers toward their origins, [`pairs`] moves two at once,
//! [`trees`] replaces nodes and variants, and [`custom`] takes the steps of `shrink_with`. The passes
//! are in stages, from the cheapest. A stage runs only when all before it have stalled, and any
//! progress starts again from the first.
//!
//! # Invariants
//!
//! - The best case has been seen to fail like the first one, so shrinking never slips to another bug.
//!   Its tokens are those that the run recorded, and not those that the edit proposed.
//! - Each step lowers the [`Complexity`]: fewer choices, or else a simpler first one that differs.
//!   That order has no endless descent, so shrinking ends. Only a change of the size may tie.
//! - An edit may be nonsense. A script clamps choices to their domains and fills gaps with the
//!   simplest ones, so a pass need not keep a case valid.
//! - The [`Screen`] stops a case after a draw if it has run before or cannot win, which spares the
//!   property's own work.
//! - Nothing here recurses, so a deep case cannot overflow the stack.
//!
//! To add a pass, write a method that calls `improves` with each edited copy of `best.tokens`, and
//! list it in `run_passes`. The benchmark table `challenges` shows what it gains and costs.

mod custom;
mod lists;
mod pairs;
mod trees;
mod values;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::choice::{self, Choice, Complexity, Token, mix, mix_value};
use crate::execute::schedule::Schedule;
use crate::execute::{Detail, Execution, Fault, Input, Plan, Verdict};
use crate::source::{Screen, Stop};

/// Past this many tokens, edits that rarely help cost too much to try everywhere.
const HUGE: usize = 3000;
/// The tokens that a pass after the first stage may run in vain. Only a huge case comes near it.
const MOST_WASTE: usize = 1 << 21;
/// Each smaller size is tried in turn, from 0, so a huge `max_size` needs a bound.
const MOST_SIZES: usize = 1000;

pub(crate) struct Start {
    pub tokens: Vec<Token>,
    pub size: usize,
    pub reads_size: bool,
    pub fault: Fault,
}

pub(crate) struct Shrunk {
    pub tokens: Vec<Token>,
    pub size: usize,
    pub steps: usize,
    pub is_cut_short: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Tried {
    Better,
    NotBetter,
    Invalid(Stop),
}

struct Shrinker<'a> {
    execute: &'a mut dyn FnMut(Plan) -> Execution,
    best: Shrunk,
    ends: Vec<usize>,
    fault: Fault,
    schedule: Schedule,
    screen: Arc<Screen>,
    /// The edits that gave a valid case that was no better.
    tried: BTreeSet<u64>,
    /// The values that custom shrinkers have come to, by a hash of their text.
    shown: BTreeSet<u64>,
    start: Instant,
    time: Duration,
    /// In a pass with a budget, the tokens that have been run since the last step.
    waste: Option<usize>,
}

pub(crate) fn shrink(
    execute: &mut dyn FnMut(Plan) -> Execution,
    Start { tokens, size, reads_size, fault }: Start,
    schedule: Schedule,
    time: Duration,
) -> Shrunk {
    let mut shrinker = Shrinker {
        execute,
        ends: choice::ends(&tokens),
        screen: Arc::new(Screen { best: Some(Complexity::of(&tokens)), ..Screen::default() }),
        best: Shrunk { tokens, size, steps: 0, is_cut_short: false },
        fault,
        schedule,
        tried: BTreeSet::new(),
        shown: BTreeSet::new(),
        start: Instant::now(),
        time,
        waste: None,
    };
    // A greater size leaves sized generators room to join and rearrange their parts.
    if reads_size {
        shrinker.try_size(schedule.full_size());
    }
    shrinker.run_passes();
    if reads_size && (0..shrinker.best.size.min(MOST_SIZES)).any(|size| shrinker.try_size(size)) {
        shrinker.run_passes();
    }
    Shrunk { is_cut_short: shrinker.must_stop(), ..shrinker.best }
}

impl Shrinker<'_> {
    fn run_passes(&mut self) {
        let stages: [&[fn(&mut Self)]; 5] = [
            &[Self::pack_sums, Self::cut_spans, Self::lower_values, Self::sort_siblings],
            &[Self::change_variants, Self::trade_values],
            &[Self::cut_with_dependents, Self::move_items],
            &[Self::lower_irregular_values, Self::cut_runs_of_draws],
            &[Self::rearrange_trees],
        ];
        let mut stage = 0;
        while stage < stages.len() && !self.must_stop() {
            let steps = self.best.steps;
            for pass in stages[stage] {
                if stage == 0 { pass(self) } else { self.with_budget(pass) }
            }
            stage = if self.best.steps > steps { 0 } else { stage + 1 };
        }
    }

    fn is_huge(&self) -> bool {
        self.best.tokens.len() > HUGE
    }

    /// Runs a pass that may give up.
    fn with_budget<T>(&mut self, pass: impl FnOnce(&mut Self) -> T) -> T {
        self.waste = Some(0);
        let outcome = pass(self);
        self.waste = None;
        outcome
    }

    /// Whether the pass at hand should end.
    fn must_stop(&self) -> bool {
        self.waste > Some(MOST_WASTE) || self.start.elapsed() >= self.time
    }

    fn run(&mut self, tokens: Vec<Token>, size: usize, screen: Option<Arc<Screen>>) -> Execution {
        let plan = self.schedule.plan(Input::tree(&tokens), size, Detail::Choices);
        (self.execute)(Plan { screen, is_quiet: true, ..plan })
    }

    fn same_fault(&self, verdict: Verdict) -> Option<Fault> {
        match verdict {
            Verdict::Failed(fault) if fault.is_like(&self.fault) => Some(fault),
            _ => None,
        }
    }

    /// Takes the case as the best if it fails alike and is simpler, or if it `may_tie`.
    fn consider(&mut self, execution: Execution, may_tie: bool) -> bool {
        let Some(fault) = self.same_fault(execution.verdict) else { return false };
        let complexity = Some(Complexity::of(&execution.record.tokens));
        let is_better = complexity < self.screen.best || may_tie && complexity == self.screen.best;
        if is_better {
            Arc::make_mut(&mut self.screen).best = complexity;
            self.ends = choice::ends(&execution.record.tokens);
            (self.best.tokens, self.fault) = (execution.record.tokens, fault);
            self.best.steps += 1;
            self.waste = self.waste.and(Some(0));
        }
        is_better
    }

    fn try_size(&mut self, size: usize) -> bool {
        let is_kept = !self.must_stop() && {
            let execution = self.run(self.best.tokens.clone(), size, None);
            self.consider(execution, true)
        };
        if is_kept {
            self.best.size = size;
            self.tried.clear();
            Arc::make_mut(&mut self.screen).seen.clear();
        }
        is_kept
    }

    /// Runs an edited case, unless it has been run, and keeps it if it is better.
    fn attempt(&mut self, tokens: Vec<Token>) -> Tried {
        self.waste = self.waste.map(|waste| waste + tokens.len());
        // A hash of the edit. The brackets count as two numbers that choices seldom are.
        let edit = tokens.iter().fold(0, |hash, token| match token {
            Token::Open(_) => mix(hash, 1 << 62),
            Token::Close => mix(hash, 1 << 61),
            Token::Choice(choice) => mix_value(hash, choice.value),
        });
        if self.must_stop() || self.tried.contains(&edit) {
            return Tried::NotBetter;
        }
        let execution = self.run(tokens, self.best.size, Some(Arc::clone(&self.screen)));
        let (seen, hash) = (&mut Arc::make_mut(&mut self.screen).seen, execution.record.hash);
        let stop = match execution.verdict {
            Verdict::Stopped(Stop::Skipped) => seen.get(&hash).copied().flatten(),
            Verdict::Stopped(Stop::Rejected) => Some(Stop::Rejected),
            Verdict::Stopped(stop) => *seen.entry(hash).or_insert(Some(stop)),
            _ => *seen.entry(hash).or_insert(None),
        };
        if let Some(stop) = stop {
            return Tried::Invalid(stop);
        }
        self.tried.insert(edit);
        if self.consider(execution, false) { Tried::Better } else { Tried::NotBetter }
    }

    fn improves(&mut self, tokens: Vec<Token>) -> bool {
        self.attempt(tokens) == Tried::Better
    }

    /// Whether a case, which need not be simpler, fails alike.
    fn still_fails(&mut self, tokens: Vec<Token>) -> bool {
        !self.must_stop() && {
            let verdict = self.run(tokens, self.best.size, None).verdict;
            self.same_fault(verdict).is_some()
        }
    }

    /// Visits each token of the best case, as that changes, until `visit` makes no more of it.
    fn each_token(&mut self, mut visit: impl FnMut(&mut Self, usize) -> bool) {
        let mut at = 0;
        while at < self.best.tokens.len() && !self.must_stop() {
            at += usize::from(!visit(self, at));
        }
    }

    fn choice(&self, at: usize) -> Option<Choice> {
        self.best.tokens.get(at)?.choice().copied()
    }

    fn choices(&self, within: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, Choice)> {
        within.filter_map(|at| Some((at, self.choice(at)?)))
    }

    fn all(&self) -> Range<usize> {
        0..self.best.tokens.len()
    }

    fn inside(&self, span: usize) -> Range<usize> {
        span + 1..self.ends[span] - 1
    }

    /// The spans and choices that lie directly within a range.
    fn children(&self, within: Range<usize>) -> Vec<Range<usize>> {
        let (mut children, mut at) = (Vec::new(), within.start);
        while at < within.end {
            children.push(at..self.ends[at]);
            at = self.ends[at];
        }
        children
    }

    fn with(&self, at: usize, value: i128) -> Vec<Token> {
        let mut tokens = self.best.tokens.clone();
        set(&mut tokens, at, value);
        tokens
    }
}

fn set(tokens: &mut [Token], at: usize, value: i128) {
    if let Token::Choice(choice) = &mut tokens[at] {
        choice.value = value;
    }
}

fn replaced(tokens: &[Token], range: Range<usize>, by: &[Token]) -> Vec<Token> {
    [&tokens[..range.start], by, &tokens[range.end..]].concat()
}

/// Exchanges two ranges, of which `first` ends before `second` starts.
fn swapped(tokens: &[Token], first: Range<usize>, second: Range<usize>) -> Vec<Token> {
    let (before, between, after) = (..first.start, first.end..second.start, second.end..);
    [&tokens[before], &tokens[second], &tokens[between], &tokens[first], &tokens[after]].concat()
}
