//! Joins and set operations, by nested loops.

use super::{Executor, MOST_ROWS, Outer, Scope, Stop};
use crate::plan::{Expr, JoinKind, Node};
use crate::{Row, Value};

impl Executor<'_> {
    /// Each pair of rows for which the conditions hold, by their places.
    fn pairs(
        &self,
        sides: [&[Row]; 2],
        conditions: &[Expr],
        outer: Outer<'_>,
    ) -> Result<Vec<[usize; 2]>, Stop> {
        let (mut pairs, mut row) = (Vec::new(), Row::new());
        for (first, left) in sides[0].iter().enumerate() {
            row.clone_from(left);
            for (second, right) in sides[1].iter().enumerate() {
                row.truncate(left.len());
                row.extend_from_slice(right);
                if self.all_hold(conditions, &Scope { row: &row, outer })? {
                    pairs.push([first, second]);
                }
            }
            if pairs.len() > MOST_ROWS {
                return Err(Stop::TooManyRows);
            }
        }
        Ok(pairs)
    }

    pub(super) fn inner_join(
        &self,
        node: &Node,
        levels: &[Vec<Expr>],
        outer: Outer<'_>,
    ) -> Result<Vec<Row>, Stop> {
        let mut joined = vec![Row::new()];
        for (side, conditions) in node.below.iter().zip(levels) {
            if joined.is_empty() && self.reached.is_none() {
                break;
            }
            let rows = self.rows(side, outer)?;
            let pairs = self.pairs([&joined, &rows], conditions, outer)?;
            joined = pairs
                .into_iter()
                .map(|[left, right]| [&joined[left][..], &rows[right]].concat())
                .collect();
        }
        Ok(joined)
    }

    /// Whether a row that has or lacks a partner is kept, when by rights it `is_kept`.
    fn keeps(&self, node: &Node, side: usize, has_partner: bool, is_kept: bool) -> bool {
        let mut pairings = self.goals.at[node.number()].pairings.iter();
        is_kept
            != pairings.any(|it| {
                (it.side, it.has_partner) == (side, has_partner)
                    && self.minds(it.goal)
                    && self.reach(it.goal)
            })
    }

    pub(super) fn join(
        &self,
        node: &Node,
        kind: JoinKind,
        conditions: &[Expr],
        outer: Outer<'_>,
    ) -> Result<Vec<Row>, Stop> {
        let (left, right) = (self.rows(&node.below[0], outer)?, self.rows(&node.below[1], outer)?);
        let pairs = self.pairs([&left, &right], conditions, outer)?;
        let has_partner = |side: usize, at: usize| pairs.iter().any(|it| it[side] == at);
        if !kind.is_outer() {
            let is_kept = |at: usize| {
                self.keeps(
                    node,
                    0,
                    has_partner(0, at),
                    has_partner(0, at) == (kind == JoinKind::Semi),
                )
            };
            return Ok((0..left.len())
                .filter(|&at| is_kept(at))
                .map(|at| left[at].clone())
                .collect());
        }
        let matched = pairs.iter().filter(|_| self.keeps(node, 0, true, true));
        let mut out = Vec::from_iter(
            matched.map(|&[first, second]| [&left[first][..], &right[second]].concat()),
        );
        for (side, rows) in [&left, &right].into_iter().enumerate() {
            let nulls = vec![Value::Null; node.below[1 - side].facts.len()];
            for at in (0..rows.len()).filter(|&at| {
                !has_partner(side, at) && self.keeps(node, side, false, kind.keeps_alone(side))
            }) {
                out.push(
                    if side == 0 { [&rows[at][..], &nulls] } else { [&nulls[..], &rows[at]] }
                        .concat(),
                );
            }
        }
        Ok(out)
    }

    pub(super) fn compare(
        &self,
        node: &Node,
        keeps_common: bool,
        all: bool,
        outer: Outer<'_>,
    ) -> Result<Vec<Row>, Stop> {
        let (mut left, mut right) =
            (self.rows(&node.below[0], outer)?, self.rows(&node.below[1], outer)?);
        if !all {
            left.sort();
            left.dedup();
        }
        left.retain(|row| {
            // Each row of the second side is the partner of one row at most.
            let has_partner =
                right.iter().position(|it| it == row).map(|at| right.swap_remove(at)).is_some();
            self.keeps(node, 0, has_partner, has_partner == keeps_common)
        });
        Ok(left)
    }
}
