use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use propgen::prelude::*;

use crate::runner;

#[propgen::test(seed = 1, cases = 2000, regressions = false)]
fn ranges_hold(a: i128, b: i128, c: u128, x: f32, y: f32, s: &mut Source) {
    assert!((a.min(b)..=a.max(b)).contains(&s.draw(a.min(b)..=a.max(b))));
    assert!(s.draw(c..) >= c);
    assert!(x >= y || x.is_nan() || y.is_nan() || (x..y).contains(&s.draw(x..y)));
    assert!(s.draw(positive::<f64>()) > 0.0 && s.draw(negative::<i8>()) < 0);
    assert_eq!(s.draw(hash_set(0..20, 20)).len(), 20);
    assert!(s.draw(any::<Vec<u8>>().resize(3)).len() <= 3);
    assert!(!s.draw(any::<String>().non_empty()).is_empty());
}

#[derive(Arbitrary, Debug)]
#[expect(dead_code)]
enum Expression<T> {
    Block(Vec<Statement<T>>, Box<Statement<T>>),
    Map(HashMap<String, Self>),
    Value(T),
}

#[derive(Arbitrary, Debug)]
#[expect(dead_code)]
struct Statement<T> {
    #[with(1..5)]
    least: u8,
    #[with(least..9)]
    most: u8,
    parts: [Expression<T>; 3],
    next: Option<Box<Self>>,
}

type Mixed = (Duration, SystemTime, PathBuf, SocketAddr, VecDeque<HashSet<char>>, Statement<f32>);

#[test]
fn mutual_recursion_ends_without_discards() {
    let report =
        runner(1).cases(500).run(|s| matches!(s.any::<Mixed>().5, it if it.least <= it.most));
    assert!(report.passed() && report.discarded == 0, "{report}");
}

#[propgen::test(seed = 1, cases = 300, regressions = false)]
fn any_bytes_drive_a_generator(bytes: Vec<u8>) {
    let make = || propgen::from_bytes((3..9, any::<Statement<u8>>()), &bytes).map(|it| it.0);
    assert!(matches!(make(), Some(3..9)));
}

#[cfg(feature = "regex")]
#[test]
fn strings_match_their_regex() {
    for pattern in [r"[a-f]{2,4}-\d?x|é+", r"^(ab|c*)+[^a\n]$", r"(?i)ab.{3}"] {
        let (pattern, whole) = (pattern.replace(r"\d", "[0-9]"), format!("^(?:{pattern})$"));
        let whole = regex_lite::Regex::new(&whole).unwrap();
        runner(1).cases(200).for_all(regex(&pattern), |text| whole.is_match(&text));
    }
    crate::shrinks_to("\"aa@7\"", |s| !s.draw(regex("[a-z]{2,}@[0-9]+")).contains('7'));
}

#[cfg(feature = "regex")]
#[test]
fn nested_repeats_are_bounded_or_refused() {
    let nested = format!("{}a{}", "(".repeat(30), "b)+".repeat(30));
    let text = regex(&nested).samples(1).nth(2).unwrap();
    assert!(text.starts_with("ab") && text.len() < 2 << 20);
    let report = runner(1).run(|s| drop(s.draw(regex("(a{9999}){9999}"))));
    assert!(report.to_string().contains("demands more than"), "{report}");
}

#[cfg(feature = "regex")]
#[test]
fn any_pattern_gives_strings_that_match_or_a_reason() {
    runner(1).cases(1000).for_all(string(element("ab.|()[]^$*+?{}2,-".chars()), ..9), |pattern| {
        let whole = regex_lite::Regex::new(&format!("^(?:{pattern})$"));
        let is_match = |text: String| whole.as_ref().map_or(true, |whole| whole.is_match(&text));
        let report = runner(1).cases(3).no_shrink().run(|s| is_match(s.draw(regex(&pattern))));
        report.passed() || report.to_string().contains("cannot generate strings")
    });
}

/// How often each of the values 0, 1 and 2 comes in 3,000.
fn counts(generator: impl Generator<Value = usize>) -> [usize; 3] {
    let mut counts = [0; 3];
    generator.samples(1).take(3000).for_each(|value| counts[value] += 1);
    counts
}

#[test]
fn weights_set_the_odds() {
    let by_element = counts(weighted_element([(9, 0), (1, 1), (0, 2)]));
    let by_generator = counts(weighted(((9, just(0)), (1, just(1)), (0, just(2)))));
    for [common, rare, never] in [by_element, by_generator] {
        assert!(
            (2550..2850).contains(&common) && rare > 0 && never == 0,
            "{common} {rare} {never}"
        );
    }
}

#[test]
fn sized_choices_open_up_as_the_size_grows() {
    let choices = || sized_one_of((just(0), just(1), just(2)));
    assert_eq!(
        [counts(sized_element(0..3).resize(0)), counts(choices().resize(0))],
        [[3000, 0, 0]; 2]
    );
    assert!(!counts(sized_element(0..3)).contains(&0) && !counts(choices()).contains(&0));
    assert_eq!(counts(with_size(just).scale(0.25).resize(8)), [0, 0, 3000]);
}

#[test]
fn a_shuffle_reaches_every_order_and_shrinks_toward_the_first() {
    assert_eq!(HashSet::<Vec<_>>::from_iter(shuffle(0..4).samples(1).take(1000)).len(), 24);
    crate::shrinks_to("[1, 0, 2, 3]", |s| s.draw(shuffle(0..4))[0] == 0);
}

#[test]
fn ordered_collections_shrink_to_their_least_keys() {
    crate::shrinks_to("{0, 1, 2}", |s| s.any::<BTreeSet<u32>>().len() < 3);
    crate::shrinks_to("{0: false, 1: true}", |s| {
        let map = s.any::<BTreeMap<u8, bool>>();
        map.values().is_sorted_by(|a, b| a >= b)
    });
}

#[test]
fn one_of_takes_any_number_of_arms_and_can_be_cloned() {
    macro_rules! arms {
        ($($n:literal)*) => { (one_of![$(just($n)),*], one_of![$($n => $n..=$n),*], one_of(($(just($n),)*))) };
    }
    let (plain, weighted, tuple) =
        arms!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
    let all = |values: SharedGenerator<'_, u32>| BTreeSet::from_iter(values.samples(1).take(5000));
    assert_eq!(
        [all(plain.shared()), all(tuple.shared())],
        [(); 2].map(|()| BTreeSet::from_iter(0..24))
    );
    assert_eq!(all(weighted.clone().shared()), BTreeSet::from_iter(1..24));
    let texts = one_of((string('a'..='b', 1), string('x'..='y', 1)));
    crate::shrinks_to(
        "(\"a\", \"b\")",
        |s| matches!(s.draw((texts.clone(), &texts)), (a, b) if a >= b),
    );
}

#[test]
fn a_shared_generator_crosses_threads() {
    static DEPTHS: std::sync::LazyLock<SharedGenerator<'static, u32>> =
        std::sync::LazyLock::new(|| {
            shared_recursive(just(0), |inner| inner.map(|depth| depth + 1))
        });
    let report = crate::brief(1).run_parallel(2, |s| s.draw(&*DEPTHS) < 3);
    assert_eq!(report.failure().unwrap().draws[0].1, "3");
}

#[test]
fn subsequences_keep_their_order_and_reach_every_subset() {
    let all = BTreeSet::from_iter(subsequence(0..5, 1..).samples(1).take(3000));
    assert!(all.len() == 31 && all.iter().all(|it| it.is_sorted_by(|a, b| a < b)));
    crate::shrinks_to("[0, 7]", |s| !s.draw(subsequence(0..9, 2..=4)).contains(&7));
}

#[test]
fn partitions_have_their_sum_and_reach_every_split() {
    let all = BTreeSet::from_iter(partition(5, 3).samples(1).take(3000));
    let splits = (0..=5).flat_map(|a| (0..=5 - a).map(move |b| vec![a, b, 5 - a - b]));
    assert_eq!(all, BTreeSet::from_iter(splits));
    runner(1).cases(300).for_all(partition(u128::MAX, 9), |parts| {
        parts.len() == 9 && parts.into_iter().try_fold(0, u128::checked_add) == Some(u128::MAX)
    });
    for (total, parts, only) in [(0, 0, vec![]), (0, 2, vec![0, 0]), (7, 1, vec![7])] {
        assert!(partition(total, parts).samples(1).take(50).all(|it| it == only));
    }
    crate::shrinks_to("[0, 3, 97]", |s| s.draw(partition(100, 3))[1] < 3);
}

#[test]
fn no_part_of_a_partition_is_starved() {
    let samples = Vec::from_iter(partition(1000, 20).samples(1).take(2000));
    for at in 0..20 {
        let large = samples.iter().filter(|parts| parts[at] >= 50).count();
        assert!(large > 100 && samples.iter().any(|parts| parts[at] == 0), "{at}: {large}");
    }
}

#[test]
fn an_impossible_partition_fails_the_property() {
    for (total, parts) in [(-1, 1), (1, 0)] {
        let report = crate::brief(1).run(|s| drop(s.draw(partition(total, parts))));
        assert!(!report.passed() && report.to_string().contains("cannot split"), "{report}");
    }
}

#[test]
fn an_index_fits_any_length_and_shrinks_to_its_place() {
    let places =
        BTreeSet::from_iter(any::<propgen::Index>().samples(1).take(2000).map(|it| it.index(50)));
    assert_eq!(places, BTreeSet::from_iter(0..50));
    crate::shrinks_to("Index(2)", |s| *s.any::<propgen::Index>().get(&[5, 6, 7, 8, 9, 10]) != 7);
}

#[test]
fn floats_keep_to_their_classes_and_reach_each() {
    use std::num::FpCategory::*;
    let classes = [
        (Floats::ZERO, Zero),
        (Floats::NORMAL, Normal),
        (Floats::SUBNORMAL, Subnormal),
        (Floats::INFINITE, Infinite),
        (Floats::NAN, Nan),
    ];
    for (a, b) in classes.iter().flat_map(|a| classes.map(|b| (a, b))) {
        let set = a.0.positive() | b.0.negative();
        let name = |class, is_negative| format!("{class:?} {is_negative}");
        let wide = floats::<f64>(set)
            .samples(1)
            .take(200)
            .map(|it| name(it.classify(), it.is_sign_negative()));
        let narrow = floats::<f32>(set)
            .samples(1)
            .take(200)
            .map(|it| name(it.classify(), it.is_sign_negative()));
        let expected = BTreeSet::from([name(a.1, false), name(b.1, true)]);
        assert_eq!(
            [BTreeSet::from_iter(wide), BTreeSet::from_iter(narrow)],
            [expected.clone(), expected]
        );
    }
}
