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
