//! State machines from `impl` blocks.

use std::collections::BTreeMap;

use propgen::Outcome;
use propgen::prelude::*;

use crate::{brief, shrinks_to};

struct Handle(usize);

#[derive(Default)]
struct Files {
    sizes: BTreeMap<usize, u32>,
    opened: usize,
    is_buggy: bool,
}

#[propgen::machine]
impl Files {
    #[rule(when = self.sizes.len() < 5)]
    fn open(&mut self) -> Result<Option<Handle>, String> {
        self.opened += 1;
        self.sizes.insert(self.opened, 0);
        Ok(Some(Handle(self.opened)))
    }

    #[rule(weight = 2)]
    fn write(&mut self, #[with(file.0 as u32..99)] size: u32, file: &Handle) {
        *self.sizes.get_mut(&file.0).expect("a closed file is never passed") += size;
    }

    #[rule]
    fn swap(&mut self, a: &mut Handle, b: &mut Handle, other: &Handle) -> bool {
        std::mem::swap(a, b);
        a.0 != b.0 && other.0 != a.0 && other.0 != b.0
    }

    #[rule]
    fn close(&mut self, #[take] file: Handle) {
        if !(self.is_buggy && self.sizes[&file.0] >= 10) {
            self.sizes.remove(&file.0).expect("a file is closed once");
        } else {
            self.opened = 0;
        }
    }

    #[rule(when = self.opened > 1 << 30)]
    fn unreachable(&self) {}

    #[invariant]
    fn numbers_are_fresh(&self) -> bool {
        self.sizes.keys().all(|&number| number <= self.opened)
    }
}

#[test]
fn values_pass_between_rules_and_commands_are_counted() {
    let report = brief(1).cases(300).run(|s| drop(Files::default().run_rules_within(s, 20)));
    assert!(report.passed() && report.commands.values().sum::<usize>() == 300 * 20, "{report}");
    assert_eq!(
        Vec::from_iter(report.commands.iter().filter(|it| *it.1 == 0).map(|it| it.0)),
        ["unreachable"]
    );
    assert!(
        report.warnings[0].ends_with("`unreachable` never ran")
            && report.to_string().contains(" × swap")
    );
}

#[test]
fn a_broken_invariant_shrinks_to_the_shortest_sequence() {
    shrinks_to("open(); write(10, #1); close(#1)", |s| {
        drop(Files { is_buggy: true, ..Files::default() }.run_rules(s))
    });
}

#[derive(Debug, Clone)]
struct Stuck(bool);

#[propgen::machine]
impl Stuck {
    #[rule(when = self.0)]
    fn fail(&mut self) -> std::io::Result<()> {
        Err(std::io::ErrorKind::NotFound.into())
    }
}

impl propgen::state::Command for Stuck {
    type Model = ();
    type System = ();

    fn precondition(&self, (): &()) -> bool {
        self.0
    }

    fn run(&self, (): &(), (): &mut ()) {}
    fn apply(&self, (): &mut ()) {}
}

#[test]
fn a_run_in_which_no_command_can_run_gives_up() {
    let commands = |may_run| {
        brief(1)
            .cases(100)
            .run(|s| propgen::state::run(s, &mut (), &mut (), |_| just(Stuck(may_run))))
    };
    let rules = |may_run| brief(1).cases(100).run(|s| _ = Stuck(may_run).run_rules(s));
    assert_eq!([commands(false).outcome, rules(false).outcome], [Outcome::GaveUp, Outcome::GaveUp]);
    assert!(commands(true).passed());
    assert!(rules(true).to_string().contains("`fail` returned Err(Kind(NotFound))"));
}
