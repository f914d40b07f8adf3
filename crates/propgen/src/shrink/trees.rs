//! Passes over compound and recursive values.

use std::ops::Range;

use super::{Shrinker, replaced, set, swapped};
use crate::choice::{self, Kind, Role, Token};

/// The most edits that a pass tries when it combines two of them.
const MOST_COMBINATIONS: usize = 1500;

/// The spans within the one at `span` that have its label.
fn descendants<'a>(
    tokens: &'a [Token],
    ends: &'a [usize],
    span: usize,
) -> impl Iterator<Item = Range<usize>> + 'a {
    (span + 1..ends[span]).filter(move |&at| tokens[at] == tokens[span]).map(|at| at..ends[at])
}

fn is_node(token: &Token) -> bool {
    token.label().is_some_and(|label| label.role == Role::Node)
}

impl Shrinker<'_> {
    /// Makes a compound value the simplest of its type, or replaces it by a child.
    pub(super) fn cut_node(&mut self, at: usize) -> bool {
        if self.best.tokens[at].label().is_none_or(|label| label.role == Role::Item) {
            return false;
        }
        let inside = self.inside(at);
        let is_compound = self.choices(inside.clone()).nth(1).is_some()
            && self.choices(inside.clone()).any(|it| it.1.rank() > 0);
        if is_node(&self.best.tokens[at])
            && is_compound
            && self.improves(replaced(&self.best.tokens, inside, &[]))
        {
            return true;
        }
        let mut children: Vec<Range<usize>> = Vec::new();
        for span in descendants(&self.best.tokens, &self.ends, at) {
            if children.last().is_none_or(|last| last.end <= span.start) {
                children.push(span);
            }
        }
        children.into_iter().any(|child| {
            !self.must_stop()
                && self.improves(replaced(
                    &self.best.tokens,
                    at..self.ends[at],
                    &self.best.tokens[child],
                ))
        })
    }

    /// Tries each other variant with the simplest contents, and with some of the present ones.
    pub(super) fn change_variants(&mut self) {
        self.each_token(|this, at| {
            let Some(choice) = this.choice(at).filter(|it| it.domain.kind == Kind::Variant) else {
                return false;
            };
            let mut end = at + 1;
            while this.best.tokens.get(end).is_some_and(|token| *token != Token::Close) {
                end = this.ends[end];
            }
            let fields = this.children(at + 1..end);
            (0..=choice.domain.max.min(64)).any(|variant| {
                let tokens = this.with(at, variant);
                this.improves(replaced(&tokens, at + 1..end, &[]))
                    || variant != choice.value
                        && fields.len() > 1
                        && this.improves(replaced(&tokens, fields[0].clone(), &[]))
            })
        });
    }

    /// A function that recurses with plain draws leaves no spans, but each of its calls starts
    /// with the same draw. Cuts from one such draw to a later one.
    pub(super) fn cut_runs_of_draws(&mut self) {
        let mut budget = MOST_COMBINATIONS;
        self.each_token(|this, at| {
            budget > 0
                && runs_of_draws(&this.best.tokens, &this.ends, at).into_iter().any(|tokens| {
                    budget = budget.saturating_sub(1);
                    budget > 0 && this.improves(tokens)
                })
        });
    }

    /// Leaves a local minimum of a small tree: swaps two subtrees or values, and drops a node.
    pub(super) fn rearrange_trees(&mut self) {
        let (tokens, ends) = (self.best.tokens.clone(), self.ends.clone());
        if tokens.len() > 400 {
            return;
        }
        let is_branch =
            |at: usize| is_node(&tokens[at]) && descendants(&tokens, &ends, at).next().is_some();
        let is_flag = |at: usize| {
            tokens[at].label().is_some() && !runs_of_draws(&tokens, &ends, at).is_empty()
        };
        let labels = Vec::from_iter(
            self.all().filter(|&at| is_branch(at) || is_flag(at)).map(|at| tokens[at]),
        );
        if labels.is_empty() {
            return;
        }
        let mut shuffles = vec![tokens.clone()];
        for first in self.all() {
            for second in ends[first]..tokens.len() {
                match (tokens[first], tokens[second]) {
                    (Token::Choice(a), Token::Choice(b))
                        if [a.domain.kind, b.domain.kind] == [Kind::Int; 2] =>
                    {
                        shuffles.push(swapped(&tokens, first..first + 1, second..second + 1));
                    }
                    (a, b) if a == b && labels.contains(&a) => {
                        let turn = |at: usize| {
                            at..if is_node(&a) {
                                ends[at]
                            } else {
                                next_draw(&tokens, &ends, at).unwrap_or(ends[at])
                            }
                        };
                        shuffles.push(swapped(&tokens, turn(first), turn(second)));
                    }
                    _ => {}
                }
            }
        }
        let cut = |shuffle: Vec<Token>| {
            let (ends, mut cuts) = (choice::ends(&shuffle), Vec::new());
            for at in (0..shuffle.len()).filter(|&at| labels.contains(&shuffle[at])) {
                cuts.extend(runs_of_draws(&shuffle, &ends, at));
                if is_node(&shuffle[at]) {
                    cuts.push(replaced(&shuffle, at + 1..ends[at] - 1, &[]));
                    let hoist =
                        |inner: Range<usize>| replaced(&shuffle, at..ends[at], &shuffle[inner]);
                    cuts.extend(descendants(&shuffle, &ends, at).map(hoist));
                }
            }
            cuts.push(shuffle);
            cuts
        };
        _ = shuffles
            .into_iter()
            .flat_map(cut)
            .take(2 * MOST_COMBINATIONS)
            .any(|tokens| self.improves(tokens));
    }
}

/// The next sibling that is the same draw as the one at `at`.
fn next_draw(tokens: &[Token], ends: &[usize], at: usize) -> Option<usize> {
    let mut next = ends[at];
    while *tokens.get(next).filter(|token| **token != Token::Close)? != tokens[at] {
        next = ends[next];
    }
    Some(next)
}

/// The cases that lack the draws from `at` up to a later call, with or without a leaf in their place.
fn runs_of_draws(tokens: &[Token], ends: &[usize], at: usize) -> Vec<Vec<Token>> {
    let mut cases = Vec::new();
    let head = (at + 1..ends[at]).find_map(|inner| Some((inner, tokens[inner].choice()?)));
    let is_draw = tokens[at].label().is_some_and(|label| label.role == Role::Draw);
    let is_small = |head: &(usize, &choice::Choice)| {
        is_draw && head.1.domain.max.abs_diff(head.1.domain.min) < 8
    };
    if let Some((head, choice)) = head.filter(is_small) {
        let later =
            std::iter::successors(next_draw(tokens, ends, at), |&it| next_draw(tokens, ends, it));
        for next in later.take(12) {
            cases.push(replaced(tokens, at..next, &[]));
            let mut leaf = replaced(tokens, ends[at]..next, &[]);
            set(
                &mut leaf,
                head,
                choice.domain.by_rank().find(|&it| it != choice.value).unwrap_or(choice.value),
            );
            cases.push(leaf);
        }
    }
    cases
}
