//! A first, quick search that learns what the inputs look like, from how the job takes rows apart.
//!
//! Natural rows need a schema, and the schema shows only in runs that get far enough. So the two
//! improve in turn: each run adds to the [`Usage`], which gives better rows for the next.

use std::sync::Arc;

use super::context::Context;
use super::execution::Execution;
use super::findings::Findings;
use super::goal::Priority;
use super::pursue::assumptions;
use crate::natural::{Schema, Usage};
use crate::{Config, Error};

/// Each run on a row that is too short reveals one more column, or one more input.
const MOST_FIRST_RUNS: u64 = 300;

/// A row of more columns than this is learnt many at a time.
const WIDE: usize = 40;

/// How often the search may start again with wider rows.
const MOST_RESTARTS: usize = 8;

/// Crashes and random rows reveal no column.
const PRIORITIES: [Priority; 3] = [Priority::NewBranch, Priority::NewPath, Priority::Grow];

/// What is known of the inputs.
struct Knowledge<'c> {
    config: &'c Config,
    usage: Usage,
    names: Vec<String>,
}

impl Knowledge<'_> {
    /// Updates the schema from some runs, and tells whether they held anything new.
    fn study(&mut self, executions: &[Arc<Execution>], schema: &mut Schema) -> bool {
        let before = (self.usage.clone(), self.names.len());
        for execution in executions {
            self.usage.learn(&execution.run.trace);
            if execution.run.opened.len() > self.names.len() {
                self.names.clone_from(&execution.run.opened);
            }
        }
        let has_learnt = before.0 != self.usage || before.1 != self.names.len();
        if has_learnt {
            *schema = Schema::new(self.config, &self.usage, self.names.len());
        }
        has_learnt
    }
}

/// Sets the context's schema, and returns the inputs' names. It calls `tick` as it goes.
pub fn learn(
    context: &mut Context<'_>,
    config: &Config,
    tick: &dyn Fn(),
) -> Result<Vec<String>, Error> {
    let mut known = Knowledge { config, usage: Usage::default(), names: Vec::new() };
    for round in 0..MOST_FIRST_RUNS {
        let mut input = context.sample(known.names.len(), 1, round);
        // Each run of a wide job would learn one column, so its rows get as many again, as numbers.
        for (table, width) in context.schema.widths().into_iter().enumerate() {
            if width > WIDE {
                let more = format!("{}1", context.schema.table(table).separator).repeat(width);
                input.tables[table][0] = format!("{}{more}", input.tables[table][0]).into();
            }
        }
        if !known.study(&[context.trace(input)?], &mut context.schema) || context.is_late() {
            break;
        }
    }
    // Rows whose last piece matters cannot grow within a search, so it starts again with wider ones.
    for _ in 0..MOST_RESTARTS {
        let (mut findings, mut executions) =
            (Findings::default(), context.first_runs(known.names.len(), 1)?);
        for execution in &executions {
            findings.absorb(execution, 0);
        }
        let (widths, mut needs_last) = (context.schema.widths(), false);
        loop {
            known.study(&executions, &mut context.schema);
            needs_last |= executions.iter().any(|it| !assumptions(it).is_empty());
            tick();
            match context.advance(&mut findings, false, context.options.budget / 3, &PRIORITIES)? {
                Some(more) => executions = more,
                None => break,
            }
        }
        if !needs_last || widths == context.schema.widths() {
            break;
        }
    }
    Ok(known.names)
}
