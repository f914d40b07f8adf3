//! Stateful testing: sequences of commands, run against a system and a simple model of it.
//!
//! The short way is `#[propgen::machine]` on an `impl` block of rules, which makes a [`Machine`].
//! Without macros, or with commands that are values, implement [`Command`]:
//!
//! ```
//! use propgen::{element, state};
//!
//! #[derive(Clone, Debug)]
//! enum Step { Push, Pop }
//!
//! impl state::Command for Step {
//!     type Model = usize;
//!     type System = Vec<u8>;
//!
//!     fn precondition(&self, length: &usize) -> bool {
//!         matches!(self, Self::Push) || *length > 0
//!     }
//!
//!     fn run(&self, length: &usize, stack: &mut Vec<u8>) {
//!         assert_eq!(stack.len(), *length);
//!         match self {
//!             Self::Push => stack.push(0),
//!             Self::Pop => assert!(stack.pop().is_some()),
//!         }
//!     }
//!
//!     fn apply(&self, length: &mut usize) {
//!         *length = if matches!(self, Self::Push) { *length + 1 } else { *length - 1 };
//!     }
//! }
//!
//! propgen::check(|source| {
//!     state::run(source, &mut 0, &mut Vec::new(), |_| element([Step::Push, Step::Pop]));
//! });
//! ```

pub(crate) mod machine;

use std::any::type_name;
use std::fmt::Debug;

use crate::notes::count_commands;
use crate::{Draw, Lengths, Source};
pub use machine::Machine;

/// One operation on the system under test.
pub trait Command: Debug {
    /// What the system should be like.
    type Model;
    /// What is tested.
    type System;

    /// Whether the command may run now. One that may not is left out, also while shrinking.
    fn precondition(&self, _model: &Self::Model) -> bool {
        true
    }

    /// Does it to the system, and asserts on the result. `model` is the state before.
    fn run(&self, model: &Self::Model, system: &mut Self::System);

    /// Does it to the model.
    fn apply(&self, model: &mut Self::Model);
}

/// Runs a sequence of commands, each from the generator that `commands` gives for the model's
/// state. A failure lists the shortest sequence found.
pub fn run<C: Command, G: Draw<Output = C>>(
    source: &mut Source,
    model: &mut C::Model,
    system: &mut C::System,
    commands: impl Fn(&C::Model) -> G,
) {
    let mut has_tried = false;
    let step = |source: &mut Source, count: &mut usize| {
        has_tried = true;
        source.draws += 1;
        let command = commands(model).draw_from(source);
        source.draws -= 1;
        let may_run = command.precondition(model);
        if may_run {
            *count += 1;
            source.describe(&|| format!("command {count}"), &command);
            command.run(model, system);
            command.apply(model);
        }
        may_run
    };
    let count = source.fill(type_name::<C>(), Lengths::ANY, true, |_| 0, step);
    count_commands(has_tried.then_some((type_name::<C>(), count)));
}
