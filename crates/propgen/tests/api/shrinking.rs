use std::collections::{BTreeMap, BTreeSet};

use propgen::prelude::*;

use crate::{brief, shrinks_to};

#[test]
fn numbers() {
    shrinks_to("-777", |s| s.any::<i64>() > -777);
    shrinks_to("123", |s| s.any::<i32>() != 123);
    shrinks_to("1267650600228229401496703205376", |s| s.any::<u128>() < 1 << 100);
    shrinks_to("1007", |s| !matches!(s.any::<u32>(), x if x > 1000 && x % 10 == 7));
    shrinks_to("504", |s| s.draw(any::<u32>().filter(|x| x % 7 == 0)) < 500);
    shrinks_to("101.0", |s| !matches!(s.any::<f64>(), 100.5..));
    shrinks_to("NaN", |s| !s.any::<f32>().is_nan());
    shrinks_to("0.75", |s| s.draw(0.0..1.0) < 0.6);
    shrinks_to("50; 47", |s| {
        let (a, b) = (s.any::<u64>(), s.any::<u64>());
        a < 50 || a.abs_diff(b) != 3
    });
}

#[test]
fn collections() {
    shrinks_to("\"A\"", |s| !s.any::<String>().contains(char::is_uppercase));
    shrinks_to("\"../\"", |s| !s.any::<String>().contains("../"));
    shrinks_to("{0, 1, 2}", |s| s.any::<BTreeSet<u16>>().len() < 3);
    shrinks_to("{0: 9}", |s| s.any::<BTreeMap<u8, u8>>().values().all(|&it| it < 9));
    shrinks_to("[45, 255]", |s| s.any::<Vec<u8>>().into_iter().map(u32::from).sum::<u32>() < 300);
    shrinks_to(&format!("{:?}", [0; 300]), |s| s.any::<Vec<u16>>().len() < 300);
    shrinks_to("\"aaaaa\"; \"aaaaa\"", |s| {
        let (a, b) = (s.any::<String>(), s.any::<String>());
        a.chars().count() < 5 || a != b
    });
}

#[test]
fn dependent_draws() {
    let counted = || range(1..50usize).flat_map(|count| vec(0..500, count));
    shrinks_to("[400]", |s| s.draw(counted()).iter().all(|&it| it < 400));
    shrinks_to("1; 400", |s| (0..s.draw(1..50)).all(|_| s.draw(0..500) < 400));
    shrinks_to("[70]; 0", |s| {
        let items = s.draw(vec(any::<u8>(), 1..));
        items[s.draw(0..items.len())] < 70
    });
    shrinks_to("11", |s| s.draw(with_size(just)) < 11);
}

#[derive(Arbitrary, Clone, Debug)]
enum Tree {
    Node(Box<Tree>, Box<Tree>),
    Leaf(u8),
}

impl Tree {
    fn has_large_right_leaf(&self) -> bool {
        matches!(self, Self::Node(left, right) if matches!(**right, Self::Leaf(9..))
            || left.has_large_right_leaf() || right.has_large_right_leaf())
    }
}

#[test]
fn trees_however_written() {
    fn node((left, right): (Tree, Tree)) -> Tree {
        Tree::Node(left.into(), right.into())
    }
    fn deferred() -> BoxedGenerator<'static, Tree> {
        one_of((any().map(Tree::Leaf), (lazy(deferred), lazy(deferred)).map(node))).boxed()
    }
    fn plain(s: &mut Source, depth: u32) -> Tree {
        match depth > 0 && s.any() {
            true => node((plain(s, depth - 1), plain(s, depth - 1))),
            false => Tree::Leaf(s.any()),
        }
    }
    let combined = recursive(any().map(Tree::Leaf), |tree| (tree.clone(), tree).map(node));
    for trees in [any().boxed(), deferred(), combined, from_fn(|s| plain(s, 5)).boxed()] {
        shrinks_to("Node(Leaf(0), Leaf(9))", |s| !s.draw(&trees).has_large_right_leaf());
    }
}

#[test]
fn stays_on_the_same_failure() {
    for seed in 0..20 {
        let mut first = None;
        let report = brief(seed).run(|s| match s.any::<u32>() {
            1000.. => Err(format!("too large: {}", first.get_or_insert(1000))),
            500.. => Err(format!("middling: {}", first.get_or_insert(500))),
            _ => Ok(()),
        });
        assert_eq!(report.failure().unwrap().draws[0].1, first.unwrap().to_string());
    }
}

#[test]
fn custom_and_no_shrinking() {
    let by_threes = || range(100..1000).map(|it| it * 3).shrink_with(|&it| [it / 6 * 3, it - 3]);
    shrinks_to("21", |s| s.draw(by_threes()) < 20);
    let mut seen = BTreeSet::new();
    let report = brief(1).run(|s| {
        let value = s.draw(any::<u64>().no_shrink());
        value < 1000 || !seen.insert(value) && seen.is_empty()
    });
    assert!(!report.passed() && seen.len() == 1);
}

#[derive(Arbitrary, Debug)]
enum Operation {
    Push(u8),
    Pop,
}

impl propgen::state::Command for Operation {
    type Model = Vec<u8>;
    type System = Vec<u8>;

    fn precondition(&self, model: &Vec<u8>) -> bool {
        matches!(self, Self::Push(_)) || !model.is_empty()
    }

    fn run(&self, model: &Vec<u8>, stack: &mut Vec<u8>) {
        match self {
            Self::Push(item) => stack.push(if stack.len() == 2 { item & 7 } else { *item }),
            Self::Pop => assert_eq!(stack.pop().unwrap(), model[model.len() - 1]),
        }
    }

    fn apply(&self, model: &mut Vec<u8>) {
        match self {
            Self::Push(item) => model.push(*item),
            Self::Pop => _ = model.pop(),
        }
    }
}

#[test]
fn command_sequences() {
    shrinks_to("Push(0); Push(0); Push(8); Pop", |s| {
        propgen::state::run(s, &mut Vec::new(), &mut Vec::new(), |_| any::<Operation>());
    });
}

#[test]
fn a_long_list_takes_fewer_runs_than_it_has_items() {
    let mut runs = 0;
    let report = brief(1).run(|s| {
        runs += 1;
        s.draw(vec(any::<u32>(), ..=4000)).len() < 2000
    });
    assert_eq!(report.failure().unwrap().draws[0].1, format!("{:?}", [0; 2000]));
    assert!(runs < 500, "{runs}");
}

#[test]
fn a_long_sum_takes_fewer_runs_than_it_has_items() {
    let mut runs = 0;
    let report = brief(1).run(|s| {
        runs += 1;
        s.draw(vec(any::<u8>(), 1200)).into_iter().map(usize::from).sum::<usize>() < 60_000
    });
    let least = [vec![0; 964], vec![75], vec![255; 235]].concat();
    assert_eq!(report.failure().unwrap().draws[0].1, format!("{least:?}"));
    assert!(runs < 1200, "{runs}");
}

#[test]
fn a_custom_shrinker_that_goes_round_stops_at_once() {
    let circles: [fn(&u32) -> Vec<u32>; 3] = [|&x| vec![x], |&x| vec![x ^ 1], |&x| vec![x, x - 1]];
    for (at, simpler) in circles.into_iter().enumerate() {
        let mut runs = 0;
        let report = brief(1).run(|s| {
            runs += 1;
            s.draw(range(200..300).shrink_with(simpler)) < 190
        });
        assert!(
            runs < 400 && (at < 2 || report.failure().unwrap().draws[0].1 == "190"),
            "{runs} {report}"
        );
    }
    shrinks_to("3", |s| s.draw(range(50..99).shrink_with(|&x| [x - 1]).map(|x| x / 10)) < 3);
}

#[test]
fn a_report_says_when_time_ran_out() {
    let limited = brief(1).shrink_time(std::time::Duration::from_nanos(1));
    let says = |runner: Runner| {
        runner.run(|s| s.any::<u64>() < 999).to_string().contains("ran out of time")
    };
    assert!(says(limited) && !says(brief(1)) && !says(brief(1).no_shrink()));
}
