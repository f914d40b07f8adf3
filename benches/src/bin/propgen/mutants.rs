//! Time to find injected bugs in two trees and a typed lambda calculus.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Instant;

use propgen::{Generator, Runner, any, from_fn};
use proptest::prelude::{ProptestConfig, Strategy, any as their_any};
use testkit_benches::{Cell, Table};

use crate::lambda::{self, Type, keeps_its_type};
use crate::search;

#[derive(Clone, Debug)]
struct Node {
    is_red: bool,
    left: Tree,
    entry: (i8, u8),
    right: Tree,
}

type Tree = Option<Box<Node>>;

fn entries(tree: &Tree) -> Vec<(i8, u8)> {
    tree.as_ref()
        .map_or(Vec::new(), |it| [entries(&it.left), vec![it.entry], entries(&it.right)].concat())
}

fn is_red(tree: &Tree) -> bool {
    tree.as_ref().is_some_and(|node| node.is_red)
}

fn rotate(mut node: Box<Node>, is_leftward: bool, bug: u8) -> Box<Node> {
    let Some(mut top) = (if is_leftward { node.right.take() } else { node.left.take() }) else {
        return node;
    };
    let (inner, gap) = if is_leftward {
        (&mut top.left, &mut node.right)
    } else {
        (&mut top.right, &mut node.left)
    };
    *gap = inner.take().filter(|_| bug != 5 || is_leftward);
    (top.is_red, node.is_red) = (node.is_red, bug != 6 || is_leftward);
    *inner = Some(node);
    top
}

/// Inserts into a plain search tree, or into a left-leaning red-black tree.
fn insert(tree: Tree, entry: (i8, u8), balances: bool, bug: u8) -> Box<Node> {
    let Some(mut node) = tree else {
        return Box::new(Node { is_red: true, left: None, entry, right: None });
    };
    if entry.0 < node.entry.0 {
        node.left = Some(insert(node.left, entry, balances, bug));
    } else if entry.0 > node.entry.0 || bug == 1 {
        node.right = Some(insert(node.right, entry, balances, bug));
    } else if bug != 2 {
        node.entry = entry;
    }
    if balances && is_red(&node.right) && !is_red(&node.left) {
        node = rotate(node, true, bug);
    }
    if balances && bug != 7 && node.left.as_ref().is_some_and(|it| it.is_red && is_red(&it.left)) {
        node = rotate(node, false, bug);
    }
    if balances && is_red(&node.left) && is_red(&node.right) {
        node.is_red = true;
        node.left.iter_mut().chain(&mut node.right).for_each(|child| child.is_red = false);
    }
    node
}

fn remove(tree: Tree, key: i8, bug: u8) -> Tree {
    let mut node = tree?;
    if key != node.entry.0 {
        let side = if key < node.entry.0 { &mut node.left } else { &mut node.right };
        *side = remove(side.take(), key, bug);
        return Some(node);
    }
    let Some(&next) = entries(&node.right).first() else { return node.left.filter(|_| bug != 3) };
    node.entry = if bug == 4 { (next.0, node.entry.1) } else { next };
    node.right = remove(node.right, next.0, bug);
    Some(node)
}

fn black_height(tree: &Tree) -> Option<usize> {
    let Some(node) = tree else { return Some(0) };
    let height = black_height(&node.left).filter(|&it| Some(it) == black_height(&node.right))?;
    (!node.is_red || !is_red(&node.left) && !is_red(&node.right))
        .then_some(height + usize::from(!node.is_red))
}

fn tree_holds((added, gone): &(Vec<(i8, u8)>, i8), balances: bool, bug: u8) -> bool {
    let add = |tree, &entry| {
        Some(Box::new(Node { is_red: false, ..*insert(tree, entry, balances, bug) }))
    };
    let (mut tree, mut model) =
        (added.iter().fold(None, add), BTreeMap::from_iter(added.iter().copied()));
    if !balances {
        tree = remove(tree, *gone, bug);
        model.remove(gone);
    }
    entries(&tree).into_iter().eq(model) && (!balances || black_height(&tree).is_some())
}

fn row<T: Debug>(
    (name, bugs, has_peers): (&str, &[u8], bool),
    (ours, theirs): (impl Generator<Value = T>, impl Strategy<Value = T>),
    holds: impl Fn(&T, u8) -> bool,
) -> Vec<Cell> {
    Runner::new().seed(0).cases(1000).regressions(false).for_all(&ours, |value| holds(&value, 0));
    let score = |finds: &dyn Fn(u64, u8) -> bool| {
        let start = Instant::now();
        let found = bugs.iter().map(|&bug| (1..=50).filter(|&seed| finds(seed, bug)).count());
        [found.sum::<usize>().into(), Cell::Seconds(start.elapsed().as_secs_f64())]
    };
    let runner = Runner::new().cases(10_000).no_shrink();
    let ours = score(&|seed, bug| {
        search::propgen(runner.clone().seed(seed), &ours, &|it| Some(holds(it, bug))).is_some()
    });
    let config = ProptestConfig { cases: 10_000, max_shrink_iters: 0, ..ProptestConfig::default() };
    let finds = |seed, bug| {
        search::proptest(config.clone(), seed, &theirs, &|it| Some(holds(it, bug))).is_some()
    };
    let theirs = if has_peers { score(&finds) } else { [Cell::Empty, Cell::Empty] };
    [[name.into(), (50 * bugs.len()).into()], ours, theirs].concat()
}

pub fn mutants(has_peers: bool) -> Table {
    let mut table = Table::new(
        "mutants",
        ["Workload", "Runs", "propgen finds", "Time", "proptest finds", "Time"],
    );
    table.row(row(
        ("Search tree", &[1, 2, 3, 4], has_peers),
        (any(), their_any::<(Vec<(i8, u8)>, i8)>()),
        |it, bug| tree_holds(it, false, bug),
    ));
    table.row(row(
        ("Red-black tree", &[1, 2, 5, 6, 7], has_peers),
        (any(), their_any::<(Vec<(i8, u8)>, i8)>()),
        |it, bug| tree_holds(it, true, bug),
    ));
    table.row(row(
        ("Lambda calculus, terms read from bytes", &[1, 2, 3, 4, 5], has_peers),
        (any(), their_any::<Vec<u8>>()),
        |it: &Vec<u8>, bug| keeps_its_type(&lambda::from_bytes(it), bug),
    ));
    table.row(row(
        ("Lambda calculus, typed generators", &[1, 2, 3, 4, 5], has_peers),
        (
            from_fn(|source| lambda::our_term(source, &Type::Unit, &[], 0)),
            lambda::their_term(Type::Unit, Vec::new(), 0),
        ),
        keeps_its_type,
    ));
    table
}
