use std::time::Duration;
use std::{process, thread};

use propgen::Outcome;
use propgen::prelude::*;

use crate::runner;

#[propgen::test(seed = 1)]
#[should_panic(expected = "five")]
fn a_generator_may_use_earlier_arguments(a: usize, #[with(vec(0..9, a % 8))] items: Vec<u8>) {
    assert!(a < 5 || items.len() != 5, "five");
}

#[propgen::test(seed = 1)]
#[example(1, "a".into())]
#[example(987_654, "rare".into())]
#[should_panic(expected = "rare")]
fn examples_run_first(number: u32, text: String) {
    assert!(number.to_string().len() + text.len() != 10 || number % 1000 != 654, "{text}");
}

#[propgen::test(seed = 1, cases = 50)]
#[tokio::test]
#[should_panic(expected = "large: 3")]
async fn a_runtime_below(s: &mut Source) -> Result<(), String> {
    tokio::time::timeout(Duration::from_secs(9), async {}).await.map_err(|it| it.to_string())?;
    match s.any::<u8>() {
        ..3 => Ok(()),
        number => Err(format!("large: {number}")),
    }
}

#[tokio::test]
#[propgen::test(seed = 1, threads = 2, cases = 50, regressions = false)]
async fn a_runtime_above(a: u8) {
    assert_eq!(tokio::spawn(async move { a }).await.unwrap(), a);
}

#[propgen::test(seed = 1, regressions = false)]
#[ignore = "another test runs it and reads what it prints"]
fn prints_and_fails(#[with(vec(1..100, 20))] mut items: Vec<u8>) {
    println!("last {:?}", items.pop());
    eprintln!();
    items.iter().filter(|&&item| item == 0).for_each(|_| print!("never"));
    assert_eq!(stringify!(print!("kept")), "print!(\"kept\")");
    assert_ne!(items.len(), 19);
}

#[test]
fn a_replayed_case_that_is_discarded_is_no_pass() {
    let report = runner(1).replay("0:i7").run(|s| assume(s.any::<u8>() != 7));
    assert!(report.to_string().contains("is discarded"), "{report}");
}

#[test]
fn shrinking_prints_nothing_but_keeps_the_effects_of_arguments() {
    let mut test = process::Command::new(std::env::current_exe().unwrap());
    let output = test.args(["prints_and_fails", "--ignored"]).output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    let prints = Vec::from_iter(output.lines().filter(|line| line.starts_with("last")));
    // The case fails, fails again as it is recorded, and fails at its simplest.
    assert_eq!(prints[1..], [prints[0], "last Some(1)"], "{output}");
    assert!(output.contains(&format!("items = {:?}", [1; 20])), "{output}");
}

#[test]
fn discards_shares_and_flakes() {
    assert_eq!(runner(1).run(|_| assume(false)).outcome, Outcome::GaveUp);
    let tagged = |s: &mut Source| classify(s.chance(0.25), "rare");
    assert!(runner(1).require("rare", 0.2).run(tagged).passed());
    assert!(runner(1).require("rare", 0.3).run(tagged).to_string().contains("30.00% are required"));
    let mut calls = 0..;
    assert!(matches!(runner(1).run(|_| calls.next() != Some(3)).outcome, Outcome::Flaky(_)));
}

#[test]
fn threads_change_nothing() {
    for limit in [77, 999_999] {
        let property = |s: &mut Source| {
            let (a, b) = s.any::<(u32, u32)>();
            assume(b % 5 > 0);
            tag(b % 3);
            a != limit
        };
        let long = Duration::from_secs(600);
        let runner = runner(1).name("same").cases(3000).search_on(long).explain_time(long);
        assert_eq!(runner.run_parallel(3, property), runner.run(property));
    }
}

#[propgen::test(seed = 1, isolate)]
#[should_panic(expected = "the process ended")]
fn an_exit_is_a_failure(exits: bool) {
    if exits {
        process::exit(0);
    }
}

#[test]
#[should_panic(expected = "Vec<u8> = [200]\n\nthe process ended")]
fn an_abort_is_shrunk() {
    crate::brief(1).isolate().for_all(any::<Vec<u8>>(), |items| {
        if items.iter().any(|&item| item >= 200) {
            process::exit(3);
        }
    });
}

#[test]
#[should_panic(expected = "bool = true\n\ntimed out")]
fn a_hang_is_caught() {
    crate::brief(1).timeout(Duration::from_secs(1)).for_all(any::<bool>(), |hangs| {
        if hangs {
            thread::sleep(Duration::MAX);
        }
    });
}

#[cfg(feature = "cover")]
#[test]
fn the_first_cases_cover_all_pairs() {
    let mut rows = Vec::new();
    let report = runner(1).cover(2).cases(0).run(|s| {
        let _: Vec<bool> = s.any();
        let (option, levels) = s.draw((any::<Option<bool>>(), array::<_, 3>(0..3)));
        rows.push([option.is_some().into(), levels[0], levels[1], levels[2]]);
    });
    let pairs =
        |row: [u8; 4]| (0..4).flat_map(move |a| (0..a).map(move |b| (a, b, row[a], row[b])));
    assert_eq!(
        std::collections::BTreeSet::from_iter(rows.iter().copied().flat_map(pairs)).len(),
        45
    );
    assert!(rows.len() < 14 && report.to_string().contains("45 of 45"), "{report}");
}

#[cfg(feature = "cover")]
#[test]
fn factors_are_found_again_after_a_filter_refuses() {
    let report = runner(1).cover(2).cases(0).run(|s| {
        s.draw(hash_set(0..4, ..));
        s.draw((range(0..3).distinct_from(1), array::<_, 40>(any::<bool>())));
    });
    let coverage = report.coverage.unwrap();
    assert_eq!((coverage.factors, coverage.total - coverage.covered), (41, 80));
}

#[test]
fn a_discard_that_the_body_catches_is_no_pass() {
    let runner = Runner::new().seed(1).regressions(false).cases(5);
    let report = runner.run(|_| drop(std::panic::catch_unwind(|| assume(false))));
    assert!(!report.passed() && report.cases == 0, "{report}");

    let even = range(0..9).map(|number| assume(number % 2 == 0));
    let report = runner.run(|_| (&even).samples(1).take(20).count() == 20);
    assert!(report.passed() && report.discarded == 0, "{report}");
}
