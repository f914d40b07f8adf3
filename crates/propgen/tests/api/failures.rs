//! What a report says of its failures.

use std::thread;
use std::time::Duration;

use propgen::prelude::*;
use propgen::{Report, Testable};

use crate::{brief, runner};

const LONG: Duration = Duration::from_secs(600);

fn first_draws(report: &Report) -> Vec<&str> {
    let mut draws = Vec::from_iter(report.failures().map(|failure| &*failure.draws[0].1));
    draws.sort();
    draws
}

#[test]
fn each_distinct_failure_is_shrunk_saved_and_replayed() {
    let property = |s: &mut Source| {
        let number = s.any::<i32>();
        assert!(number < 1000, "high: {number}");
        assert!(number > -1000, "low: {number}");
        if number == 42 { Err("the answer") } else { Ok(()) }
    };
    let directory = tempfile::tempdir().unwrap();
    let saving = runner(1)
        .regressions(true)
        .regressions_dir(directory.path())
        .name("p")
        .cases(2000)
        .search_on(LONG);
    for report in [saving.run(property), saving.clone().cases(0).run(property)] {
        assert_eq!(first_draws(&report), ["-1000", "1000", "42"]);
        assert!(report.to_string().starts_with("there are 3 distinct failures"), "{report}");
    }
    assert_eq!(brief(1).run(property).failures().count(), 1);
}

/// The draws of the report, with their marks.
fn marked<R: Testable>(property: impl Fn(&mut Source) -> R) -> String {
    let report = brief(1).explain_time(LONG).run(property).to_string();
    Vec::from_iter(
        report
            .lines()
            .filter_map(|line| line.strip_prefix("    "))
            .take_while(|it| !it.starts_with("(~")),
    )
    .join("\n")
}

#[derive(Arbitrary, Debug)]
#[expect(dead_code)]
struct Order {
    name: String,
    rows: Vec<(u32, Option<bool>)>,
    tags: Vec<u8>,
    is_paid: bool,
}

#[test]
fn parts_that_do_not_matter_are_marked() {
    let order = marked(|s| {
        let (order, _) = (s.any::<Order>(), s.any::<u64>());
        !order.is_paid || order.rows.get(1).is_none_or(|row| row.0 < 5)
    });
    let expected = r#"
Order = Order { name: "", rows: [(0, None), (5, None)], tags: [], is_paid: true }
                      ~~          ~  ~~~~       ~~~~          ~~
u64 = 0  // or any other value"#;
    assert_eq!(format!("\n{order}"), expected);
}

#[test]
fn parts_that_matter_are_not_marked() {
    assert_eq!(marked(|s| s.any::<u8>() != s.any::<u8>()), "u8 = 0\nu8 = 0");
    assert_eq!(marked(|s| s.any::<String>().len() > 3), "String = \"\"");
    let set = marked(
        |s| matches!(s.any::<std::collections::BTreeSet<u8>>(), it if it.len() < 3 || !it.contains(&1)),
    );
    assert_eq!(set, "BTreeSet<u8> = {0, 1, 2}");
}

#[test]
fn a_workers_panic_is_in_the_report() {
    let work = |number: u32| move || assert!(number < 1000, "too big: {number}");
    let joined = brief(1).run(|s| thread::spawn(work(s.any())).join().unwrap());
    let scoped = brief(1).run(|s| thread::scope(|scope| drop(scope.spawn(work(s.any())))));
    for report in [joined, scoped] {
        assert!(report.to_string().contains("too big: 1000"), "{report}");
    }
}

#[test]
fn the_search_for_other_failures_ends_when_it_only_repeats_one() {
    let mut calls = 0;
    let report = runner(1).cases(10_000).search_on(LONG).run(|_| {
        calls += 1;
        false
    });
    assert!(report.failure().is_some() && (500..600).contains(&calls), "{calls}");
}
