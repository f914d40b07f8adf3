use std::time::Duration;
use std::{fs, process, thread};

use propgen::Outcome;
use propgen::prelude::*;

use crate::runner;

#[propgen::test(seed = 1)]
#[should_panic(expected = "a = 5\n    items = [0, 0, 0, 0, 0]\n\npanicked at")]
fn arguments_are_listed_by_name(a: usize, #[with(vec(0..9, a % 8))] items: Vec<u8>) {
    assert!(a < 5 || items.len() != 5);
}

#[propgen::test(seed = 1)]
#[example(1, "a".into())]
#[example(987_654, "rare".into())]
#[should_panic(expected = "pinned example 2")]
fn examples_run_first(number: u32, text: String) -> bool {
    (number, &*text) != (987_654, "rare")
}

#[propgen::test(seed = 1, cases = 50)]
#[tokio::test]
#[should_panic(expected = "u8 = 3")]
async fn a_runtime_below(s: &mut Source) -> Result<(), String> {
    tokio::time::timeout(Duration::from_secs(9), async {}).await.map_err(|it| it.to_string())?;
    if s.any::<u8>() < 3 { Ok(()) } else { Err("large".into()) }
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
        let runner = runner(1).name("same").cases(3000);
        assert_eq!(runner.run_parallel(3, property), runner.run(property));
    }
}

#[test]
fn failures_are_saved_replayed_and_found_stale() {
    let directory = tempfile::tempdir().unwrap();
    let runner = Runner::new().seed(1).name("p").regressions_dir(directory.path());
    let property = |s: &mut Source| s.any::<Vec<u8>>().len() < 3;
    let failure = runner.run(property).failure().unwrap().clone();
    assert_eq!(
        runner.clone().replay(failure.replay.unwrap()).run(property).failure().unwrap().draws,
        failure.draws
    );
    let (runner, file) = (runner.cases(0), failure.saved_in.unwrap());
    assert!(!runner.run(property).passed());
    fs::write(&file, "\u{feff}propgen-failures 1\r\n\r\n4:n3,i0x2,i7 # version 1 \r\n").unwrap();
    assert_eq!(runner.run(property).failure().unwrap().draws[0].1, "[0, 0, 7]");
    assert!(runner.run(|s| _ = s.any::<String>()).warnings[0].contains("p.txt:3 is stale"));
    fs::write(&file, "propgen-failures 2\n").unwrap();
    assert!(runner.run(property).to_string().contains("p.txt:1: this propgen reads version 1"));
}

/// The report of a property that fails on `[0, 0, 7]` alone, with this file of saved failures.
fn with_saved(bytes: &[u8]) -> propgen::Report {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("p.txt"), bytes).unwrap();
    let runner = Runner::new().cases(0).name("p").regressions_dir(directory.path());
    runner.run(|s| s.any::<Vec<u8>>() != [0, 0, 7])
}

#[test]
fn saved_failures_are_read_as_people_save_them_or_the_cause_is_named() {
    let utf16 = Vec::from_iter("propgen-failures 1".encode_utf16().flat_map(u16::to_le_bytes));
    for (bytes, words) in [
        (&b"PropGen-Failures\t1\r\r 4 : N3, I0X2 ,i7, # caf\xe9"[..], "[0, 0, 7]"),
        (&utf16, "UTF-16; save it as UTF-8"),
        (b"propgen-failures 1\n<<<<<<< HEAD", "p.txt:2: expected a case"),
        (b"propgen-failures 1\n4:n3,i0y2", "found `i0y2`"),
        (b"propgen-failures 1\n4:i0x9\n4:i0x4194300", "p.txt:3: there are more than"),
    ] {
        let report = with_saved(bytes);
        assert!(report.to_string().contains(words), "{report}");
    }
}

#[test]
fn a_mangled_case_runs_or_is_stale_or_is_refused() {
    runner(1).cases(500).check(|source| {
        let mut case = Vec::from_iter("4:n3,i0x2,i8".chars());
        for _ in 0..source.draw(1..4) {
            case.insert(source.draw(0..=case.len()), source.draw(element(":,x-9noé #\n".chars())));
        }
        let case = String::from_iter(case);
        let saved = with_saved(format!("propgen-failures 1\n{case}").as_bytes());
        assert!(saved.passed() || saved.to_string().contains("p.txt:"), "{saved}");
        let replayed = runner(1).replay(case).run(|s| drop(s.any::<Vec<u8>>()));
        assert!(replayed.passed() || replayed.to_string().contains("replay"), "{replayed}");
    });
}

#[propgen::test(seed = 1, isolate)]
#[should_panic(expected = "items = [200]\n\nthe process ended")]
fn an_abort_is_shrunk(items: Vec<u8>) {
    if items.iter().any(|&item| item >= 200) {
        process::exit(3);
    }
}

#[test]
#[should_panic(expected = "bool = true\n\ntimed out")]
fn a_hang_is_caught() {
    runner(1).timeout(Duration::from_secs(1)).for_all(any::<bool>(), |hangs| {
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
