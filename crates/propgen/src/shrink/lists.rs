//! Passes over lists, and over the loops in which a property draws again and again.
//!
//! Items are deleted as in delta debugging (Zeller and Hildebrandt, IEEE TSE 28, 2002): all at once, then
//! by halves, down to one at a time. What makes that hard is that other choices may depend on the
//! list. An earlier draw may have set its length, another list may have to be as long, and a later
//! index may point past the gap. So [`Shrinker::delete`] also tries each deletion with those adjusted.

use std::ops::Range;

use super::{HUGE, Shrinker, Tried, replaced, set, swapped};
use crate::choice::{Choice, Complexity, Kind, Label, Role, Token};

/// From this many items on, trying to delete each costs too much to do before they are simple.
const LONG: usize = 100;

/// Finds the items anew after each edit: those of the list at a token, or the turns of a loop
/// within a span, or at the top, that each start with one draw.
#[derive(Clone, Copy)]
enum Items {
    List(usize),
    Loop(Option<usize>, Label),
}

/// The tokens from the first of some neighbours to the last.
fn extent(items: &[Range<usize>]) -> Range<usize> {
    items[0].start..items[items.len() - 1].end
}

impl Shrinker<'_> {
    /// Deletes items from every list and loop, and replaces each node by a part of itself.
    pub(super) fn cut_spans(&mut self) {
        self.cut_loops(None, false);
        self.each_token(|this, at| {
            let Some(label) = this.best.tokens[at].label() else { return false };
            if label.role == Role::List {
                this.cut_items(Items::List(at), false);
                let is_joined = this.with_budget(|this| this.join_lists(at));
                // In a huge case, it is too dear to cut the list again after each join.
                while is_joined && this.is_huge() && this.with_budget(|this| this.join_lists(at)) {}
                return is_joined;
            }
            this.cut_loops(Some(at), false);
            this.cut_node(at)
        });
    }

    /// Deletes items again, with more guesses at the choices that depend on them.
    pub(super) fn cut_with_dependents(&mut self) {
        self.cut_loops(None, true);
        self.each_token(|this, at| {
            match this.best.tokens[at].label() {
                Some(Label { role: Role::List, .. }) => this.cut_items(Items::List(at), true),
                Some(_) => this.cut_loops(Some(at), true),
                None => {}
            }
            false
        });
    }

    fn children_of(&self, span: Option<usize>) -> Vec<Range<usize>> {
        match span {
            Some(at) if self.best.tokens.get(at).and_then(Token::label).is_none() => Vec::new(),
            _ => self.children(span.map_or(self.all(), |at| self.inside(at))),
        }
    }

    fn cut_loops(&mut self, span: Option<usize>, is_thorough: bool) {
        let mut labels = Vec::new();
        for label in
            self.children_of(span).iter().filter_map(|it| self.best.tokens[it.start].label())
        {
            if label.role == Role::Draw && !labels.contains(&label) {
                labels.push(label);
            }
        }
        for label in labels {
            if self.items(Items::Loop(span, label)).len() > 1 {
                self.cut_items(Items::Loop(span, label), is_thorough);
            }
        }
    }

    fn items(&self, items: Items) -> Vec<Range<usize>> {
        match items {
            Items::List(at) if self.length(at).is_none() => Vec::new(),
            Items::List(at) => self.children(at + 2..self.ends[at] - 1),
            Items::Loop(span, label) => {
                let children = self.children_of(span);
                let is_head =
                    |&at: &usize| self.best.tokens[children[at].start].label() == Some(label);
                let mut heads = Vec::from_iter((0..children.len()).filter(is_head));
                if let [.., before, last] = heads[..] {
                    heads.push(children.len().min(2 * last - before));
                }
                heads.windows(2).map(|it| children[it[0]].start..children[it[1] - 1].end).collect()
            }
        }
    }

    fn length(&self, list: usize) -> Option<Choice> {
        self.choice(list + 1).filter(|choice| choice.domain.kind == Kind::Length)
    }

    /// Deletes runs of items, from all of them down to one, and then makes long runs simplest.
    fn cut_items(&mut self, which: Items, is_thorough: bool) {
        if self.items(which).len() > LONG {
            self.each_run(which, LONG, |this, items, run| {
                this.delete(which, items, run.clone(), is_thorough)
                    || this.empty_items(&items[run.clone()])
                    || this.zero_items(items, run)
            });
        }
        self.each_run(which, 0, |this, items, run| {
            // Deleting either of two equal neighbours leaves the same case.
            let tokens = |run: Range<usize>| Some(&this.best.tokens[extent(items.get(run)?)]);
            let is_repeat =
                items.len() > LONG && tokens(run.clone()) == tokens(run.end..run.end + run.len());
            !is_repeat && this.delete(which, items, run, is_thorough)
        });
        self.each_run(which, 3, |this, items, run| {
            items.len() > LONG && this.empty_items(&items[run.clone()])
                || this.zero_items(items, run)
        });
    }

    /// Tries to `edit` ever shorter runs, from the last, while they have more than `least` items.
    fn each_run(
        &mut self,
        which: Items,
        least: usize,
        edit: impl Fn(&mut Self, &[Range<usize>], Range<usize>) -> bool,
    ) {
        let mut items = self.items(which);
        let mut count = items.len();
        while count > least {
            let mut end = items.len();
            while end > 0 && !self.must_stop() {
                let run = end.saturating_sub(count)..end;
                end = run.start;
                if edit(self, &items, run) {
                    items = self.items(which);
                    end = end.min(items.len());
                }
            }
            count = if count == 1 { 0 } else { count.min(items.len()).div_ceil(2) };
        }
    }

    /// Empties the items, which makes each the simplest that it can be, whatever it holds.
    fn empty_items(&mut self, items: &[Range<usize>]) -> bool {
        let tokens = &self.best.tokens;
        let is_item = |item: &Range<usize>| {
            tokens[item.start].label().is_some_and(|it| it.role == Role::Item)
        };
        items.iter().all(is_item) && self.choices(extent(items)).any(|it| it.1.rank() > 0) && {
            let shells =
                Vec::from_iter(items.iter().flat_map(|item| [tokens[item.start], Token::Close]));
            self.improves(replaced(tokens, extent(items), &shells))
        }
    }

    /// Sets each choice within a run of items to its simplest value.
    fn zero_items(&mut self, items: &[Range<usize>], run: Range<usize>) -> bool {
        let can_move = |(_, it): &(usize, Choice)| {
            it.domain.kind != Kind::Opaque && it.value != it.domain.origin
        };
        let movable = Vec::from_iter(self.choices(extent(&items[run])).filter(can_move));
        !movable.is_empty() && {
            let mut tokens = self.best.tokens.clone();
            for (at, choice) in movable {
                set(&mut tokens, at, choice.domain.origin);
            }
            self.improves(tokens)
        }
    }

    /// Tries to delete a `run` of the items, alone or with an edit to what depends on it.
    fn delete(
        &mut self,
        which: Items,
        items: &[Range<usize>],
        run: Range<usize>,
        is_thorough: bool,
    ) -> bool {
        let (total, count) = (items.len() as i128, run.len() as i128);
        let (cut, whole) = (extent(&items[run.clone()]), extent(items));
        let length = if let Items::List(at) = which { self.length(at) } else { None };
        let may_be_counted = length.is_none_or(|it| total - count < it.domain.min);
        let is_index = |it: &Choice| matches!(it.domain.kind, Kind::Int | Kind::Pick);
        let lowering = |this: &Self, places: &[(usize, Choice)]| {
            let mut tokens = this.best.tokens.clone();
            places.iter().for_each(|(at, choice)| set(&mut tokens, *at, choice.value - count));
            tokens
        };
        let mut candidates = Vec::new();
        if may_be_counted {
            // An earlier draw may have set the number of items.
            let fits = |(_, it): &(usize, Choice)| {
                let is_likely = !self.is_huge() || items.len() > LONG || it.value == total;
                is_index(it) && !it.is_below() && it.distance() >= count as u128 && is_likely
            };
            let mut counters = Vec::from_iter(
                self.choices(whole.start.saturating_sub(HUGE)..whole.start)
                    .rev()
                    .filter(fits)
                    .take(200),
            );
            counters.sort_by_key(|it| it.1.value != total);
            for counter in counters.iter().take(if is_thorough { 3 } else { 1 }) {
                let tokens = lowering(self, &[*counter]);
                candidates.extend(self.cut_from_equally_long(which, &run, &tokens));
                candidates.push(replaced(&tokens, cut.clone(), &[]));
            }
        }
        if candidates.into_iter().any(|tokens| self.improves(tokens)) {
            return true;
        }
        if may_be_counted && length.is_some() {
            return false;
        }
        match self.attempt(replaced(&self.best.tokens, cut.clone(), &[])) {
            Tried::Better => return true,
            Tried::NotBetter if !is_thorough => return false,
            _ => {}
        }
        // Indices that point past the deleted items must follow their targets.
        let points_past = |(_, it): &(usize, Choice)| {
            is_index(it) && (run.end as i128..=total).contains(&it.value)
        };
        let indices = Vec::from_iter(self.choices(self.all()).filter(points_past));
        let outside = indices.iter().filter(|it| is_thorough && !whole.contains(&it.0)).take(3);
        let later = Vec::from_iter(
            self.choices(cut.end..whole.end)
                .filter(|(_, it)| it.domain.kind == Kind::Pick && it.value >= count),
        );
        let sets = [&indices[..]]
            .into_iter()
            .chain(outside.map(std::slice::from_ref))
            .chain(is_thorough.then_some(&later[..]));
        let mut candidates = Vec::from_iter(
            sets.filter(|set| !set.is_empty())
                .map(|set| replaced(&lowering(self, set), cut.clone(), &[])),
        );
        candidates.extend(self.cut_from_equally_long(which, &run, &self.best.tokens));
        candidates.into_iter().any(|tokens| self.improves(tokens))
    }

    /// Deletes the same run from all lists that are as long as this one, if there are several.
    fn cut_from_equally_long(
        &self,
        which: Items,
        run: &Range<usize>,
        tokens: &[Token],
    ) -> Option<Vec<Token>> {
        let Items::List(list) = which else { return None };
        let (length, mut cuts, mut at) = (self.length(list)?.value, Vec::new(), 0);
        while at < tokens.len() {
            let holds_list = at < list && list < self.ends[at];
            let is_as_long = !holds_list && self.length(at).is_some_and(|it| it.value == length);
            if is_as_long && let Some(items) = self.items(Items::List(at)).get(run.clone()) {
                cuts.push(extent(items));
            }
            at = if is_as_long { self.ends[at] } else { at + 1 };
        }
        let mut tokens = (cuts.len() > 1).then(|| tokens.to_vec())?;
        cuts.into_iter().rev().for_each(|cut| _ = tokens.drain(cut));
        Some(tokens)
    }

    fn next_like(&self, list: usize) -> Option<usize> {
        (self.ends[list]..self.best.tokens.len())
            .find(|&at| self.best.tokens[at] == self.best.tokens[list] && self.length(at).is_some())
    }

    /// Joins two neighbouring lists within the items of this one.
    fn join_lists(&mut self, outer: usize) -> bool {
        let items = self.items(Items::List(outer));
        items.windows(2).any(|pair| {
            let Some(first) =
                pair[0].clone().find(|&at| self.length(at).is_some()).filter(|_| !self.must_stop())
            else {
                return false;
            };
            let Some(second) = self.next_like(first).filter(|at| pair[1].contains(at)) else {
                return false;
            };
            let tokens = &self.best.tokens;
            let joined =
                replaced(tokens, second + 2..second + 2, &tokens[first + 2..self.ends[first] - 1]);
            self.improves(replaced(&joined, pair[0].clone(), &[]))
        })
    }

    /// Moves items on to the next list of their type, and swaps neighbours that are out of order.
    pub(super) fn move_items(&mut self) {
        self.each_token(|this, list| {
            let items = this.items(Items::List(list));
            let (Some(first), Some(last)) = (items.first(), items.last()) else { return false };
            let moved = this.next_like(list).is_some_and(|next| {
                [first.start..last.end, last.clone()]
                    .into_iter()
                    .any(|part| this.improves(swapped(&this.best.tokens, part, next + 2..next + 2)))
            });
            moved
                || items.windows(2).any(|pair| {
                    this.ranks(&pair[1]) < this.ranks(&pair[0])
                        && !this.must_stop()
                        && this.improves(swapped(
                            &this.best.tokens,
                            pair[0].clone(),
                            pair[1].clone(),
                        ))
                })
        });
    }

    fn ranks(&self, range: &Range<usize>) -> Vec<u128> {
        Complexity::of(&self.best.tokens[range.clone()]).ranks
    }

    /// Puts the simpler of like neighbours first, so that the same failure ends in the same case.
    pub(super) fn sort_siblings(&mut self) {
        self.sort_children(None);
        self.each_token(|this, at| {
            this.sort_children(Some(at));
            false
        });
    }

    fn sort_children(&mut self, span: Option<usize>) {
        let (children, tokens) = (self.children_of(span), &self.best.tokens);
        let shape = |child: &Range<usize>| {
            let first = tokens[child.clone()]
                .iter()
                .find(|it| it.label().is_none_or(|it| it.role != Role::Draw));
            first.map(|token| (token.label(), token.choice().map(|choice| choice.domain)))
        };
        let mut sorted = children.clone();
        for group in sorted.chunk_by_mut(|a, b| shape(a) == shape(b)) {
            group.sort_by_cached_key(|child| self.ranks(child));
        }
        if sorted != children {
            let inside =
                Vec::from_iter(sorted.into_iter().flat_map(|child| &tokens[child]).copied());
            self.improves(replaced(tokens, extent(&children), &inside));
        }
    }
}
