//! What `#[propgen::machine]` builds on.

use std::any::{Any, type_name};
use std::fmt::Debug;
use std::rc::Rc;

use crate::choice::Kind;
use crate::notes::count_commands;
use crate::{Draw, Lengths, Source, Testable};

/// A state machine. `#[propgen::machine]` implements it for an `impl` block of rules.
pub trait Machine: Sized {
    /// Each rule's name and weight.
    #[doc(hidden)]
    const RULES: &[(&str, u32)];

    #[doc(hidden)]
    fn may_run(&self, rule: usize, values: &Values) -> bool;

    #[doc(hidden)]
    fn run_rule(&mut self, rule: usize, call: Call<'_>);

    #[doc(hidden)]
    fn check_invariants(&mut self);

    /// Runs a sequence of rules, and checks the invariants at the start and after each. A failure
    /// lists the shortest sequence found. Returns the machine, for any last checks.
    fn run_rules(self, source: &mut Source) -> Self {
        self.run_rules_within(source, ..)
    }

    /// Like [`run_rules`](Self::run_rules), with a number or a range for the length of the sequence.
    #[track_caller]
    fn run_rules_within(mut self, source: &mut Source, lengths: impl Into<Lengths>) -> Self {
        let (mut values, mut counts) = (Values::default(), vec![0; Self::RULES.len()]);
        self.check_invariants();
        let step = |source: &mut Source, number: &mut usize| {
            let may_run = |rule| self.may_run(rule, &values);
            // The choice is among all rules, so that it keeps its meaning as earlier steps shrink.
            let rule = source.select(Kind::Variant, counts.len(), |random| {
                random.weighted_in_swarm(counts.len(), |rule| {
                    if may_run(rule) { Self::RULES[rule].1 } else { 0 }
                })
            });
            let runs = may_run(rule);
            if runs {
                (*number, counts[rule]) = (*number + 1, counts[rule] + 1);
                let (name, number) = (Self::RULES[rule].0, *number);
                self.run_rule(
                    rule,
                    Call { source, values: &mut values, name, number, shown: Vec::new() },
                );
                self.check_invariants();
            }
            runs
        };
        source.fill(type_name::<Self>(), lengths.into(), true, |_| 0, step);
        count_commands(Self::RULES.iter().map(|rule| rule.0).zip(counts));
        self
    }
}

/// What rules have returned, each with the number of its command.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Values(Vec<(usize, Rc<dyn Any>)>);

impl Values {
    pub fn has<T: Any>(&self, count: usize) -> bool {
        self.0.iter().filter(|value| value.1.is::<T>()).nth(count - 1).is_some()
    }
}

/// One rule as it gets its arguments and runs.
#[doc(hidden)]
#[derive(Debug)]
pub struct Call<'a> {
    source: &'a mut Source,
    values: &'a mut Values,
    name: &'static str,
    number: usize,
    /// The text of each argument, by its position.
    shown: Vec<(usize, String)>,
}

impl Call<'_> {
    pub fn draw<T: Debug>(&mut self, position: usize, generator: impl Draw<Output = T>) -> T {
        self.source.draws += 1;
        let value = self.source.span(|source| generator.draw_from(source));
        self.source.draws -= 1;
        if self.source.describes() {
            self.shown.push((position, format!("{value:?}")));
        }
        value
    }

    /// Counts back from the newest value, so that dropping an older one changes nothing.
    fn choose<T: Any>(&mut self, position: usize) -> usize {
        let values = &self.values.0;
        let fitting = Vec::from_iter((0..values.len()).rev().filter(|&at| values[at].1.is::<T>()));
        let count = fitting.len();
        let back = self.source.select(Kind::Pick, count, |it| {
            if it.below(2) == 0 { it.few(count) - 1 } else { it.below(count) }
        });
        if self.source.describes() {
            self.shown.push((position, format!("#{}", values[fitting[back]].0)));
        }
        fitting[back]
    }

    pub fn share<T: Any>(&mut self, position: usize) -> Rc<T> {
        let at = self.choose::<T>(position);
        Rc::clone(&self.values.0[at].1).downcast().expect("it was chosen by its type")
    }

    pub fn take<T: Any>(&mut self, position: usize) -> (usize, T) {
        let at = self.choose::<T>(position);
        let (number, value) = self.values.0.remove(at);
        (
            number,
            value
                .downcast()
                .ok()
                .and_then(Rc::into_inner)
                .expect("values are taken before any is shared"),
        )
    }

    pub fn give_back<T: Any>(&mut self, (number, value): (usize, T)) {
        let at = self.values.0.partition_point(|it| it.0 < number);
        self.values.0.insert(at, (number, Rc::new(value)));
    }

    pub fn keep<T: Any>(&mut self, value: Option<T>) {
        if let Some(value) = value {
            self.give_back((self.number, value));
        }
    }

    /// Lists the command in the report.
    pub fn start(&mut self) {
        if self.source.describes() {
            self.shown.sort();
            let arguments = Vec::from_iter(self.shown.iter().map(|it| it.1.as_str())).join(", ");
            self.source.describe(
                &|| format!("#{}", self.number),
                &format_args!("{}({arguments})", self.name),
            );
        }
    }
}

/// Fails if a rule or an invariant returned `false` or an error.
#[track_caller]
pub fn holds(name: &str, result: impl Testable) {
    if let Some(error) = result.into_error() {
        panic!("`{name}` returned {error}");
    }
}

/// Fails if a rule that makes a value returned an error.
#[track_caller]
pub fn succeeds<T, E: Debug>(name: &str, result: Result<T, E>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("`{name}` returned Err({error:?})"),
    }
}
