//! The cheapest edits that take the pattern through the output, by Dijkstra's algorithm. A node is a
//! state of the pattern and a line of the output, as in Myers and Miller, "Approximate matching of
//! regular expressions", 1989.
//!
//! That is quadratic where much differs. So a long output is cut at *anchors*, lines that suit just one
//! pattern line, as patience diff does, and a search that has spent its budget goes on from its best node.

use std::{cmp::Reverse, collections::BinaryHeap};

use rustc_hash::FxHashSet;

use super::{Event, Step, Window};
use crate::{
    engine::{
        State,
        pairing::{Pairing, Placed, Row},
    },
    index::Index,
    line::Matcher,
    order::order,
    program::{NONE, Op, Program},
};

/// Costs. A failed check is cheapest, so that no edit can explain one away.
const FAILED: usize = 2;
const COUNT: usize = 4;
const EDIT: usize = 6;
/// The work after which a search settles for its best path so far.
const BUDGET: usize = 150_000;
/// Each search that settles gives the next less, down to this, so that time stays linear.
const LEAST_BUDGET: usize = 300;
/// An output line that may suit more pattern lines than this is no anchor.
const MAX_ANCHOR_CANDIDATES: usize = 64;

#[derive(Clone, Copy)]
enum Edge {
    Free,
    Step(Event, u32),
    /// As many plain lines as the output advances.
    Run,
    Block,
}

#[derive(Clone)]
struct Node {
    state: State,
    at: usize,
    cost: usize,
    is_round_empty: bool,
    parent: usize,
    edge: Edge,
}

pub struct Search<'a> {
    pub matcher: Matcher<'a>,
    pub steps: Vec<Step>,
    window: &'a Window<'a>,
    budget: usize,
    /// For each instruction, the lines before it that must occur exactly once.
    required_before: Vec<u32>,
}

impl<'a> Search<'a> {
    pub fn new(program: &'a Program, window: &'a Window<'a>) -> Self {
        let mut matcher = Matcher::new(program);
        matcher.is_lenient = true;
        Self { matcher, steps: Vec::new(), window, budget: BUDGET, required_before: Vec::new() }
    }

    pub fn run(&mut self) {
        let program = self.matcher.program;
        let end = (program.code.len() as u32 - 1, self.window.lines.len());
        let (mut states, mut at) = (self.window.states.clone(), 0);
        if self.advance(&states, 0, end).2 {
            return;
        }
        self.steps.clear();
        for goal in self.anchors().into_iter().chain([end]) {
            loop {
                let (state, reached, is_done) = self.advance(&states, at, goal);
                (states, at) = (vec![state], reached);
                if is_done {
                    break;
                }
            }
        }
    }

    /// Plain lines that suit one output line each, and stand in the same order.
    fn anchors(&mut self) -> Vec<(u32, usize)> {
        let program = self.matcher.program;
        let first = self.window.states.iter().map(|state| state.pc).max().unwrap_or(0);
        let plain = (0..).zip(&program.code).filter_map(|(pc, i)| match i.op {
            Op::Line(line) if i.block == 0 && pc > first => Some((pc, line)),
            _ => None,
        });
        let (pcs, lines): (Vec<u32>, Vec<u32>) = plain.unzip();
        let (index, mut hits) = (
            Index::new(program, &lines).limited(MAX_ANCHOR_CANDIDATES + 1),
            vec![(0, 0); lines.len()],
        );
        for (at, text) in self.window.lines.iter().enumerate() {
            let candidates = index.candidates(text);
            for &candidate in
                candidates.iter().filter(|_| candidates.len() <= MAX_ANCHOR_CANDIDATES)
            {
                if self.matcher.fits(lines[candidate as usize], text) {
                    hits[candidate as usize] = (hits[candidate as usize].0 + 1, at);
                }
            }
        }
        let unique = pcs.into_iter().zip(hits).filter(|(_, hit)| hit.0 == 1);
        crate::order::rising(&unique.map(|(pc, hit)| (pc, hit.1)).collect::<Vec<_>>())
    }

    /// Records the steps toward the goal. Returns where they end, and whether that is the goal.
    fn advance(&mut self, states: &[State], at: usize, goal: (u32, usize)) -> (State, usize, bool) {
        let root = |state: &State| Node {
            state: state.clone(),
            at,
            cost: 0,
            is_round_empty: false,
            parent: 0,
            edge: Edge::Free,
        };
        let mut nodes: Vec<_> = states.iter().rev().map(root).collect();
        let mut heap: BinaryHeap<_> = (0..nodes.len()).map(|id| (Reverse(0), id)).collect();
        let is_open = !self.window.is_complete && goal.1 == self.window.lines.len();
        let (mut seen, mut work, mut found) = (FxHashSet::default(), 0, None);
        let budget = self.budget + states.len();
        while let Some((_, id)) = heap.pop().filter(|_| work + nodes.len() < budget) {
            let node = Node { parent: id, ..nodes[id].clone() };
            if node.at == goal.1 && (is_open || node.state.pc == goal.0) {
                found = Some(id);
                break;
            }
            if node.state.pc <= goal.0
                && seen.insert((node.state.clone(), node.at, node.is_round_empty))
            {
                let before = nodes.len();
                work += self.expand(&node, goal, &mut nodes);
                heap.extend((before..nodes.len()).map(|id| (Reverse(nodes[id].cost), id)));
            }
        }
        let settled = found.or_else(|| self.settle(&nodes, states.len(), goal));
        let last = settled.unwrap_or(states.len() - 1);
        let back = |&id: &usize| (id >= states.len()).then(|| nodes[id].parent);
        let path: Vec<_> = std::iter::successors(Some(last), back).collect();
        for pair in path.windows(2).rev() {
            let (to, from) = (&nodes[pair[0]], &nodes[pair[1]]);
            let (pc, at) = (from.state.pc, from.at);
            match to.edge {
                Edge::Free => {}
                Edge::Step(event, line) => self.steps.push(Step::new(event, pc, line, at)),
                Edge::Run => self.steps.extend((pc..).zip(at..to.at).map(|(pc, at)| {
                    let line =
                        if let Op::Line(line) = self.matcher.program.op(pc) { line } else { NONE };
                    Step::new(Event::Matched, pc, line, at)
                })),
                Edge::Block => drop(self.pair(from, to.at, true)),
            }
        }
        (nodes[last].state.clone(), nodes[last].at, found.is_some() || settled.is_none())
    }

    /// The node to go on from when the budget is spent, if any has got past the first `roots`.
    fn settle(&mut self, nodes: &[Node], roots: usize, goal: (u32, usize)) -> Option<usize> {
        let program = self.matcher.program;
        self.budget = (self.budget * 7 / 8).max(LEAST_BUDGET);
        if self.required_before.is_empty() {
            let mut count = 0;
            self.required_before.extend((0..program.code.len() as u32).map(|pc| {
                let block = program.block_at(pc);
                let next = count
                    + match (program.op(pc), &block.unordered) {
                        _ if block.repeats => 0,
                        (Op::Line(_), _) => 1,
                        (Op::Unordered, Some(members)) => {
                            members.groups.iter().map(|g| g.min).sum()
                        }
                        _ => 0,
                    };
                std::mem::replace(&mut count, next)
            }));
        }
        let (start, required) =
            (&nodes[roots - 1], |pc: u32| self.required_before[pc as usize] as usize);
        let has_moved = |node: &Node| {
            (node.at, node.state.pc) > (start.at, start.state.pc) && node.state.pc <= goal.0
        };
        // Leaving a repeated line gains nothing, as there is no way back to it.
        let score = |&id: &usize| {
            let Node { state: State { pc, .. }, at, cost, .. } = nodes[id];
            let skew = (required(goal.0) - required(pc)).abs_diff(goal.1 - at);
            (8 * (required(pc) + at) as i64 - (cost + skew) as i64, at, Reverse(pc))
        };
        let best = (0..nodes.len()).filter(|&id| has_moved(&nodes[id])).max_by_key(score)?;
        // The edits after the last line that fitted are guesses, and the next search sees further.
        let back = |&id: &usize| (id >= roots).then(|| nodes[id].parent);
        let half_way = start.at + (nodes[best].at - start.at).div_ceil(2).max(1);
        let mut path =
            std::iter::successors(Some(best), back).take_while(|&id| nodes[id].at >= half_way);
        let fitted = |&id: &usize| {
            matches!(
                nodes[id].edge,
                Edge::Run | Edge::Block | Edge::Step(Event::Matched | Event::Failed, _)
            )
        };
        path.find(fitted).or(Some(best))
    }

    /// Adds the node's successors, the preferred one last, and returns the further work done.
    fn expand(&mut self, node: &Node, goal: (u32, usize), nodes: &mut Vec<Node>) -> usize {
        let (program, pc, at) = (self.matcher.program, node.state.pc, node.at);
        let (block, lines) = (program.block_at(pc), &self.window.lines[..goal.1]);
        let to = |pc, reached, cost, edge| {
            let (is_round_empty, cost) = (node.is_round_empty && reached == at, node.cost + cost);
            let mut next = Node { at: reached, cost, edge, is_round_empty, ..node.clone() };
            next.state.pc = pc;
            next.state.live.prune(program, pc);
            next
        };
        let mut length = 0;
        while let (Op::Line(line), Some(text)) =
            (program.op(pc + length), lines.get(at + length as usize))
            && pc + length < goal.0
            && !program.line(line).feeds
            && self.matcher.matches(line, text, &node.state.live).unwrap_or(false)
        {
            length += 1;
        }
        if length > 0 {
            nodes.push(to(pc + length, at + length as usize, 0, Edge::Run));
            return length as usize / 8;
        }
        let (op, text) = (program.op(pc), lines.get(at));
        if text.is_some() && !matches!(op, Op::Head | Op::Unordered | Op::Skip { .. }) {
            let cost = EDIT + usize::from(block.repeats && op != Op::Enter);
            nodes.push(to(pc, at + 1, cost, Edge::Step(Event::Extra, NONE)));
        }
        match op {
            Op::Line(line) | Op::Optional(line) | Op::Star(line) => {
                let (cost, event) =
                    if op == Op::Line(line) { (EDIT, Event::Missing) } else { (0, Event::Passed) };
                nodes.push(to(pc + 1, at, cost, Edge::Step(event, line)));
                if let Some(text) = text.filter(|text| self.matcher.fits(line, text)) {
                    let holds = self.matcher.matches(line, text, &node.state.live).unwrap_or(false);
                    let (cost, event) =
                        if holds { (0, Event::Matched) } else { (FAILED, Event::Failed) };
                    let next = pc + u32::from(op != Op::Star(line));
                    let mut next = to(next, at + 1, cost, Edge::Step(event, line));
                    next.state.live.absorb(program, &self.matcher.taken);
                    nodes.push(next);
                }
            }
            Op::Skip { .. } => {
                nodes.extend(text.map(|_| to(pc, at + 1, 0, Edge::Step(Event::Matched, NONE))));
                nodes.push(to(pc + 1, at, 0, Edge::Free));
            }
            Op::Enter => {
                let mut next = to(pc + 1, at, 0, Edge::Free);
                if block.unordered.is_none() {
                    next.state.rounds.push(0);
                }
                nodes.push(next);
            }
            Op::Head => {
                let rounds = node.state.rounds.last().copied().unwrap_or(0);
                let cost = COUNT * usize::from(rounds < block.min);
                let mut leaving = to(block.exit, at, cost, Edge::Step(Event::Left, NONE));
                leaving.state.rounds.pop();
                let cost = COUNT * usize::from(rounds == block.max);
                let mut again = to(pc + 1, at, cost, Edge::Step(Event::Round, NONE));
                let most = if block.max == NONE { block.min } else { block.max + 1 };
                again.state.rounds.clone_from(&leaving.state.rounds);
                again.state.rounds.push((rounds + 1).min(most));
                nodes.extend([leaving, Node { is_round_empty: true, ..again }]);
            }
            Op::Again if !node.is_round_empty => nodes.push(to(block.head, at, 0, Edge::Free)),
            Op::Unordered => {
                let costs = self.pair(node, goal.1, false).unwrap_or_default();
                let least = costs.iter().min().copied().unwrap_or(0);
                let ends = (at..).zip(&costs).filter(|(_, cost)| **cost <= least + 4 * EDIT);
                nodes.extend(ends.map(|(end, &cost)| to(pc + 1, end, cost, Edge::Block)));
                return costs.len();
            }
            Op::Again | Op::End => {}
        }
        0
    }

    /// The cost of ending an unordered block after each number of lines, or else its steps.
    fn pair(&mut self, node: &Node, end: usize, records: bool) -> Option<Vec<usize>> {
        let (program, pc) = (self.matcher.program, node.state.pc);
        let block = program.block_at(pc).unordered.as_deref()?;
        let is_resumed = node.at == 0 && self.window.states.iter().any(|state| state.pc == pc);
        let required = if is_resumed { 0 } else { block.groups.iter().map(|g| g.min).sum::<u32>() };
        let (mut pairing, mut extra, mut streak) = (Pairing::new(block), Vec::new(), 0);
        let (mut costs, mut steps) = (vec![EDIT * required as usize], Vec::new());
        let step = |event, line, at| Step::new(event, pc, line, at);
        for at in node.at..end {
            let line = (at, self.window.lines[at]);
            let row = Row::new(&mut self.matcher, block, line, &node.state.live, true);
            streak = match row.map_or(Placed::No, |row| pairing.add(block, &row)) {
                Placed::No => {
                    extra.push(step(Event::Extra, NONE, at));
                    streak + 1
                }
                Placed::Held => 0,
                Placed::Spilled(group, row) => {
                    let line = block.groups.get(group as usize).map_or(NONE, |group| group.line());
                    steps.push(step(Event::Matched, line, row.number));
                    0
                }
            };
            let missing = required.saturating_sub(pairing.filled) as usize;
            costs.push(EDIT * missing + (EDIT - 1) * extra.len());
            if streak > 32 && !records {
                break;
            }
        }
        if records {
            self.steps.append(&mut steps);
            for (group, rows) in block.groups.iter().zip(&pairing.held) {
                let members = &group.members;
                let required_first = order(members.len(), &|a, b| members[b].1.cmp(&members[a].1));
                for (position, member) in required_first.into_iter().enumerate() {
                    let (line, is_required) = members[member];
                    match rows.get(position) {
                        Some(row) => self.steps.push(step(Event::Matched, line, row.number)),
                        None if is_required && !is_resumed => {
                            steps.push(step(Event::Missing, line, end))
                        }
                        None => {}
                    }
                }
                steps.extend(
                    (group.max > group.min).then(|| step(Event::Passed, group.line(), end)),
                );
            }
            self.steps.extend(steps.into_iter().chain(extra));
        }
        Some(costs)
    }
}
