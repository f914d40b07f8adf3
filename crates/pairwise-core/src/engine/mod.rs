//! Turns a [`Problem`](crate::problem::Problem) into a small covering array.
//!
//! Finding the smallest is out of reach for all but tiny or regular models. So the engine starts from
//! the best that algebra or a greedy method gives, and then removes rows by local search. `pipeline`
//! has the order of the stages, and `docs/architecture.md` follows one model through them.
//!
//! # Terms
//!
//! - A *column* is a parameter, a *level* is the number of one of its values, and a *cell* is a column
//!   at one level. A *point* is a cell's number among all cells.
//! - A *tuple* has one cell in each of `strength` columns. It is *possible* if some valid row holds it,
//!   and a suite is *complete* if its rows hold every possible tuple.
//! - A *demand* is a group of columns whose tuples must be covered at some strength.
//! - A *rule* is a constraint, and a *component* is a set of columns that rules connect.
//! - *Work* counts the steps of inner loops. It stands in for time, so that results can be repeated.
//!
//! # Invariants
//!
//! - Each row of a suite is whole and valid at all times, even while the suite is being built.
//! - Rows depend on the problem, the effort and the seed alone: no stage reads a clock, and threads
//!   compare results only at fixed points.

mod binary;
mod bits;
mod bound;
mod construct;
mod fixed_columns;
mod gaps;
mod greedy;
mod grow;
mod incidence;
mod job;
mod locate;
mod oracle;
mod order;
mod pipeline;
mod prefixes;
mod queries;
mod random;
mod reduce;
mod settings;
mod space;
mod starts;
#[cfg(test)]
mod tests;

#[cfg(feature = "starter-search")]
pub use self::construct::starters::search::search_starters;
pub use self::settings::{Effort, Progress};
pub(crate) use self::{
    greedy::Greedy,
    locate::{Results, locate},
    pipeline::generate,
    queries::{Completer, check, dead_cells, explain},
    settings::{Settings, Solution},
};
