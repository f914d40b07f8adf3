//! How often shrinking reaches the minimum, and how often a needle is found.

use std::fmt::Debug;

use propgen::{Generator, Runner, any, from_fn, range, recursive, vec};
use proptest::prelude::{
    BoxedStrategy, Just, ProptestConfig, Strategy, any as their_any, prop_oneof,
};
use proptest::{collection, option};
use testkit_benches::{Cell, Report, Table, geometric_mean};

use crate::properties::{Expr, Heap, are_least, distinct, is_mid, sorted, sum};
use crate::search::{self, Found, Property};

type Quick<T> = Option<fn(u64, bool, Property<'_, T>) -> Found<T>>;

struct Scores<'a> {
    report: &'a Report,
    has_peers: bool,
    rows: Vec<(&'static str, Vec<Option<f64>>)>,
}

impl Scores<'_> {
    fn challenge<T: Debug + 'static>(
        &mut self,
        name: &'static str,
        (ours, theirs, quick): (impl Generator<Value = T>, impl Strategy<Value = T>, Quick<T>),
        property: impl Fn(&T) -> Option<bool>,
        is_minimal: impl Fn(&T) -> bool,
    ) {
        if !self.report.wants_workload(name) {
            return;
        }
        let score = |run: &dyn Fn(u64) -> Found<T>| {
            let found = Vec::from_iter((1..=100).filter_map(run));
            let evaluations = found.iter().map(|it| it.1 as f64).sum::<f64>() / found.len() as f64;
            [
                Some(found.iter().filter(|it| is_minimal(&it.0)).count() as f64),
                Some(evaluations).filter(|it| it.is_finite()),
            ]
        };
        let ours = score(&|seed| search::propgen(Runner::new().seed(seed), &ours, &property));
        let theirs = self.has_peers.then(|| {
            score(&|seed| search::proptest(ProptestConfig::default(), seed, &theirs, &property))
        });
        let quick =
            quick.filter(|_| self.has_peers).map(|run| score(&|seed| run(seed, true, &property)));
        let hegel = search::hegel().map(|run| score(&|seed| run(name, seed, true, &property)));
        self.rows.push((
            name,
            [Some(ours), theirs, quick, hegel].map(Option::unwrap_or_default).concat(),
        ));
    }

    fn needle<T>(&mut self, name: &'static str, fails: fn(&T) -> bool)
    where
        T: propgen::Arbitrary + proptest::arbitrary::Arbitrary + quickcheck::Arbitrary,
    {
        if !self.report.wants_workload(name) {
            return;
        }
        let property = |value: &T| Some(!fails(value));
        let share = |run: &dyn Fn(u64) -> Found<T>| (1..=100).filter_map(run).count() as f64;
        let ours = |runner: Runner| {
            Some(share(&|seed| {
                search::propgen(runner.clone().seed(seed).no_shrink(), any(), &property)
            }))
        };
        let config = ProptestConfig { max_shrink_iters: 0, ..ProptestConfig::default() };
        let theirs = self.has_peers.then(|| {
            share(&|seed| search::proptest(config.clone(), seed, &their_any::<T>(), &property))
        });
        let quick =
            self.has_peers.then(|| share(&|seed| search::quickcheck(seed, false, &property)));
        let hegel = search::hegel().map(|run| share(&|seed| run(name, seed, false, &property)));
        self.rows.push((
            name,
            vec![ours(Runner::new()), ours(Runner::new().cases(100)), theirs, quick, hegel],
        ));
    }

    fn table(self, name: &str, columns: &[&str]) -> Table {
        let mut table = Table::new(name, columns.iter().copied());
        for (name, figures) in &self.rows {
            let cells = figures
                .iter()
                .map(|it| it.map_or(Cell::Empty, |it| Cell::Count(it.round() as u64)));
            table.row([Cell::from(*name)].into_iter().chain(cells));
        }
        let means = columns[1..].iter().enumerate().map(|(at, column)| {
            let all = Vec::from_iter(self.rows.iter().filter_map(|row| row.1[at]));
            let mean = (!all.is_empty()).then(|| all.iter().sum::<f64>() / all.len() as f64);
            Cell::from(if column.ends_with('%') { mean } else { geometric_mean(all) })
        });
        table.row([Cell::from("Mean")].into_iter().chain(means));
        table
    }
}

fn defaults<T>() -> (propgen::Any<T>, T::Strategy, Quick<T>)
where
    T: propgen::Arbitrary + proptest::arbitrary::Arbitrary + quickcheck::Arbitrary,
{
    (any(), their_any::<T>(), Some(search::quickcheck))
}

fn operation((is_div, a, b): (bool, Expr, Expr)) -> Expr {
    if is_div { Expr::Div(a.into(), b.into()) } else { Expr::Add(a.into(), b.into()) }
}

fn heap(least: i32, depth: u32) -> impl Generator<Value = Heap> {
    from_fn(move |source| {
        Heap((depth > 0 && source.chance(0.75)).then(|| {
            let key = source.draw(least..);
            Box::new((key, source.draw(heap(key, depth - 1)), source.draw(heap(key, depth - 1))))
        }))
    })
}

fn their_heap(least: i32, depth: u32) -> BoxedStrategy<Heap> {
    if depth == 0 {
        return Just(Heap(None)).boxed();
    }
    let node = (least..=i32::MAX).prop_flat_map(move |key| {
        (Just(key), their_heap(key, depth - 1), their_heap(key, depth - 1))
    });
    option::weighted(0.75, node.prop_map(Box::new)).prop_map(Heap).boxed()
}

pub fn challenges(report: &Report, has_peers: bool) -> Table {
    let mut all = Scores { report, has_peers, rows: Vec::new() };
    all.challenge(
        "reverse",
        defaults::<Vec<i32>>(),
        |v| Some(v.iter().eq(v.iter().rev())),
        |v| matches!(v[..], [0, 1 | -1] | [1 | -1, 0]),
    );
    let ours = propgen::array::<_, 5>(any::<Vec<i16>>().filter(|v| sum(v) < 256));
    let theirs =
        proptest::array::uniform5(their_any::<Vec<i16>>().prop_filter("", |v| sum(v) < 256));
    all.challenge(
        "bound5",
        (ours, theirs, None),
        |v| Some(sum(&v.concat()) < 1280),
        |v| sorted(v.concat()) == [i16::MIN, -1],
    );
    all.challenge(
        "large_union",
        defaults::<Vec<Vec<i32>>>(),
        |v| Some(distinct(&v.concat()) < 5),
        |v| v.len() == 1 && are_least(&v[0], 5),
    );
    let ours = range(1..=100usize).flat_map(|n| vec(0..=1000, n));
    let theirs = (1..=100usize).prop_flat_map(|n| collection::vec(0..=1000, n));
    all.challenge(
        "lengthlist",
        (ours, theirs, None),
        |v| Some(v.iter().all(|&it| it < 900)),
        |v| *v == [900],
    );
    let ours = recursive(any().map(Expr::Int), |it| (any(), it.clone(), it).map(operation));
    let theirs = their_any::<i32>().prop_map(Expr::Int).prop_recursive(8, 64, 2, |it| {
        (prop_oneof![Just(false), Just(true)], it.clone(), it).prop_map(operation)
    });
    all.challenge(
        "calculator",
        (ours, theirs, None),
        |e| e.is_fair().then(|| e.value().is_some()),
        |e| format!("{e:?}") == "Div(Int(0), Add(Int(0), Int(0)))",
    );
    let uncoupled = |v: &Vec<usize>| {
        v.iter()
            .all(|&it| it < v.len())
            .then(|| (0..v.len()).all(|at| v[at] == at || v[v[at]] != at))
    };
    all.challenge(
        "coupling",
        (vec(0..=10usize, ..), collection::vec(0..=10usize, 0..100), None),
        uncoupled,
        |v| *v == [1, 0],
    );
    let lists = ((any::<Vec<i32>>(), 0..=10usize), (their_any::<Vec<i32>>(), 0..=10usize), None);
    all.challenge(
        "deletion",
        lists,
        |(v, at)| v.get(*at).map(|one| v.iter().filter(|it| *it == one).count() < 2),
        |it| *it == (vec![0, 0], 0),
    );
    all.challenge(
        "distinct",
        defaults::<Vec<i32>>(),
        |v| Some(distinct(v) < 3),
        |v| are_least(v, 3),
    );
    all.challenge(
        "nestedlists",
        defaults::<Vec<Vec<i32>>>(),
        |v| Some(v.concat().len() <= 10),
        |v| *v == [[0; 11]],
    );
    for (name, gaps, least) in
        [("diff_zero", 0..=0, 10), ("diff_small", 1..=4, 6), ("diff_one", 1..=1, 9)]
    {
        let pair = || (1..=i32::MAX, 1..=i32::MAX);
        all.challenge(
            name,
            (pair(), pair(), None),
            |&(a, b)| Some(a < 10 || !gaps.contains(&a.abs_diff(b))),
            |it| *it == (10, least),
        );
    }
    all.challenge(
        "binheap",
        (heap(0, 4), their_heap(0, 4), None),
        |it| Some(it.sorts()),
        |it| sorted(it.walk()) == [0, 0, 0, 1],
    );
    all.table(
        "challenges",
        &[
            "Challenge",
            "propgen %",
            "Evaluations",
            "proptest %",
            "Evaluations",
            "quickcheck %",
            "Evaluations",
            "hegeltest %",
            "Evaluations",
        ],
    )
}

pub fn needles(report: &Report, has_peers: bool, are_variants: bool) -> Table {
    let mut all = Scores { report, has_peers, rows: Vec::new() };
    if are_variants {
        all.needle("i16 is MAX - 1", |&x: &i16| x == i16::MAX - 1);
        all.needle("u64 is 2^40 - 1", |&x: &u64| x == (1 << 40) - 1);
        all.needle("i32 is -613", |&x: &i32| x == -613);
        all.needle("u128 is a million", |&x: &u128| x == 1_000_000);
        all.needle("f32 is -inf", |&x: &f32| x == f32::NEG_INFINITY);
        all.needle("(i64, i64) is (MAX, MIN)", |&x: &(i64, i64)| x == (i64::MAX, i64::MIN));
        all.needle("three equal large u32", |&(a, b, c): &(u32, u32, u32)| {
            a == b && b == c && (9999..1 << 31).contains(&a)
        });
        all.needle("equal long strings", |(a, b): &(String, String)| a == b && a.len() > 9);
        all.needle("length 173", |v: &Vec<u16>| v.len() == 173);
        all.needle("length 1000 or more", |v: &Vec<bool>| v.len() >= 1000);
        all.needle("20 strictly falling", |v: &Vec<u64>| {
            v.len() >= 20 && v.is_sorted_by(|a, b| a > b)
        });
        all.needle("holds ${", |s: &String| s.contains("${"));
        all.needle("30 digits", |s: &String| {
            s.len() >= 30 && s.bytes().all(|it| it.is_ascii_digit())
        });
    } else {
        all.needle("i32::MIN", |&x: &i32| x == i32::MIN);
        all.needle("equal pair", |(a, b): &(u64, u64)| a == b);
        all.needle("equal mid-range pair", |&(a, b): &(u64, u64)| a == b && is_mid(a));
        all.needle("mid-range repeat", |v: &Vec<u64>| {
            sorted(v.clone()).windows(2).any(|it| it[0] == it[1] && is_mid(it[0]))
        });
        all.needle("NaN", |x: &f64| x.is_nan());
        all.needle("-0.0", |x: &f64| x.to_bits() == 1 << 63);
        all.needle("byte 16 inside a char", |s: &String| s.len() > 16 && !s.is_char_boundary(16));
        all.needle("length 64", |v: &Vec<u8>| v.len() == 64);
        all.needle("length 256 or more", |v: &Vec<u8>| v.len() >= 256);
        all.needle("65536", |&x: &u32| x == 65536);
        all.needle("42", |&x: &i64| x == 42);
        all.needle("10 ascending", |v: &Vec<i32>| {
            v.len() >= 10 && v.is_sorted() && v.first() != v.last()
        });
        all.needle("CR LF", |s: &String| s.contains("\r\n"));
        all.needle("(MIN, -1)", |&x: &(i32, i32)| x == (i32::MIN, -1));
        all.needle("20 bytes of ASCII", |s: &String| s.len() >= 20 && s.is_ascii());
        all.needle("a sixteenth of u32", |&x: &u32| x >> 28 == 9);
    }
    let name = if are_variants { "variants" } else { "needles" };
    all.table(
        name,
        &["Needle", "propgen %", "At 100 cases %", "proptest %", "quickcheck %", "hegeltest %"],
    )
}
