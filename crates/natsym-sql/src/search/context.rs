//! What every part of the search needs, and none changes.

use super::tables::{Link, links};
use crate::execute::{Calls, Certainty, Executor};
use crate::goals::Goals;
use crate::natural::Nature;
use crate::plan::Kind;
use crate::{Program, Row};

/// The most rows that a goal may ask of one operator, such as a limit or `HAVING count(*) > n`.
pub const MOST_IN_A_GROUP: usize = 25;

/// What stays the same throughout a search.
pub struct Context<'p> {
    pub program: &'p Program,
    pub goals: &'p Goals<'p>,
    pub calls: &'p Calls<'p>,
    pub nature: Nature,
    pub links: Vec<Link>,
    pub certainties: Vec<(Certainty, bool)>,
    /// The sizes that a group is tried with.
    pub group_sizes: Vec<usize>,
}

impl<'p> Context<'p> {
    pub fn new(program: &'p Program, goals: &'p Goals<'p>, calls: &'p Calls<'p>) -> Self {
        let mut group_sizes = vec![1, 1, 1, 2, 2, 3];
        program.walk_expressions(&mut |it| {
            // What has no origin in an input may be a count or a rank.
            if matches!(it.kind, Kind::Comparison(_))
                && it.args.iter().all(|it| it.fact.origins.is_empty())
            {
                let bounds =
                    it.args.iter().filter_map(|it| usize::try_from(it.literal()?.int()?).ok());
                group_sizes.extend(
                    bounds
                        .filter(|it| (2..MOST_IN_A_GROUP).contains(it))
                        .flat_map(|it| [it - 1, it, it + 1]),
                );
            }
        });
        let certainties = program.roots.iter().map(|it| it.certainty()).collect();
        Self {
            program,
            goals,
            calls,
            nature: Nature::new(program),
            links: links(program),
            certainties,
            group_sizes,
        }
    }

    pub fn executor<'e>(&'e self, tables: &'e [Vec<Row>], fault: Option<usize>) -> Executor<'e> {
        let mut executor = Executor::new(self.goals, self.calls, tables);
        executor.fault = fault;
        executor
    }
}
