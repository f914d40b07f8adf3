//! Saved failures: none is lost, and none passes as something that it was not.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use propgen::Outcome;
use propgen::prelude::*;

use crate::runner;

fn saving(directory: &Path) -> Runner {
    crate::brief(1).regressions(true).name("p").regressions_dir(directory)
}

fn cases_in(directory: &Path) -> Vec<String> {
    let text = fs::read_to_string(directory.join("p.txt")).unwrap_or_default();
    text.lines().filter(|line| line.starts_with(char::is_numeric)).map(str::to_owned).collect()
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
    fs::write(&file, "propgen-failures 3\n").unwrap();
    assert!(
        runner.run(property).to_string().contains("p.txt:1: this propgen reads versions 1 and 2")
    );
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
        (b"propgen-failures 2\n4:n3,i+0x2,i7+ FLAKY", "found `i7+ FLAKY`"),
        (b"propgen-failures 2\n4:n3,i+0x2,i7+FLAKY +in = a b.rs", "[0, 0, 7]"),
        (b"propgen-failures 2\n4:n0 +flakey", "expected a mark such as `+flaky`, found `+flakey`"),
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
            case.insert(
                source.draw(0..=case.len()),
                source.draw(element(":,x-+=9noé #\n".chars())),
            );
        }
        let case = String::from_iter(case);
        let saved = with_saved(format!("propgen-failures 1\n{case}").as_bytes());
        assert!(
            saved.passed()
                || ["p.txt:", "nothing was tested"].iter().any(|it| saved.to_string().contains(it)),
            "{saved}"
        );
        let replayed = runner(1).replay(case).run(|s| drop(s.any::<Vec<u8>>()));
        assert!(replayed.passed() || replayed.to_string().contains("replay"), "{replayed}");
    });
}

#[test]
fn a_file_of_version_1_keeps_its_lines_when_a_case_is_added() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("p.txt");
    let old = b"\xef\xbb\xbf# ours\r\nPropgen-Failures  1 # 1\r\n0:i3 # caf\xe9";
    fs::write(&file, old).unwrap();
    let property = |s: &mut Source| s.any::<u8>() < 9;
    assert!(!saving(directory.path()).run(property).passed());
    let start = b"\xef\xbb\xbf# ours\r\nPropgen-Failures  2 # 1\r\n0:i3 # caf\xe9\n";
    assert!(fs::read(&file).unwrap().starts_with(start));
    assert_eq!(saving(directory.path()).cases(0).run(property).failure().unwrap().draws[0].1, "9");
}

#[test]
fn a_saved_case_follows_its_option_or_is_called_stale() {
    for file in [None, Some("propgen-failures 1\n0:p1,i77 # &str = \"put\", u8 = 77\n")] {
        let directory = tempfile::tempdir().unwrap();
        let run = |verbs: &[&'static str], cases| {
            saving(directory.path())
                .cases(cases)
                .run(|s| (s.draw(element(verbs.to_vec())), s.any::<u8>()) != ("put", 77))
        };
        match file {
            Some(text) => fs::write(directory.path().join("p.txt"), text).unwrap(),
            None => assert!(!run(&["get", "put"], 10_000).passed()),
        }
        for verbs in [&["get", "head", "put"][..], &["put", "get"], &["put"]] {
            assert!(run(verbs, 0).to_string().contains("whose options have moved"), "{verbs:?}");
        }
        let warning = &run(&["get", "post"], 1).warnings[0];
        assert!(
            warning.contains("is stale: it now stands for `&str = \"post\", u8 = 77`"),
            "{warning}"
        );
    }
}

#[test]
fn a_mended_case_is_not_stale_whatever_its_order_or_later_draws() {
    let directory = tempfile::tempdir().unwrap();
    let run = |most| {
        saving(directory.path()).cases(300).run(|s| {
            let (set, _) = s.any::<(HashSet<u8>, std::time::Instant)>();
            set.len() < most && s.any::<u8>() as usize <= 255
        })
    };
    assert!(!run(8).passed());
    let report = run(999);
    assert!(report.passed() && report.warnings.is_empty(), "{:?}", report.warnings);
}

#[test]
fn a_failure_is_saved_before_it_shrinks_and_the_next_run_shrinks_it() {
    let [directory, copy] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let holds = |s: &mut Source| s.any::<Vec<u32>>().iter().filter(|&&it| it > 1000).count() < 3;
    let mut failures = 0;
    _ = saving(directory.path()).run(|s| {
        // The case has failed, and failed again as it was recorded.
        if failures == 2 {
            fs::copy(directory.path().join("p.txt"), copy.path().join("p.txt")).unwrap();
        }
        let holds = holds(s);
        failures += usize::from(!holds || failures == 2);
        holds
    });
    assert!(matches!(&cases_in(copy.path())[..], [line] if line.contains("+unshrunk")));
    assert!(!saving(copy.path()).cases(0).run(holds).passed());
    assert_eq!(cases_in(copy.path()), cases_in(directory.path()));
    assert!(matches!(&cases_in(copy.path())[..], [line] if line.ends_with("[1001, 1001, 1001]")));
}

#[test]
fn a_flaky_case_is_saved_marked_and_tried_several_times() {
    for period in [2, 3, 7] {
        let (directory, mut runs) = (tempfile::tempdir().unwrap(), 0..);
        let mut property = |s: &mut Source| s.any::<u8>() < 9 || runs.next().unwrap() % period > 0;
        let runner = saving(directory.path()).explain_time(Duration::from_secs(60));
        assert!(
            matches!(runner.run(&mut property).outcome, Outcome::Flaky(it) if it.saved_in.is_some())
        );
        assert!(matches!(&cases_in(directory.path())[..], [line] if line.contains("+flaky")));
        assert!((0..period).all(|_| !runner.clone().cases(0).run(&mut property).passed()));
    }
}

#[test]
fn threads_that_share_a_file_lose_no_case() {
    for _ in 0..5 {
        let directory = tempfile::tempdir().unwrap();
        let runner = &saving(directory.path());
        thread::scope(|scope| {
            for own in 0..8 {
                scope.spawn(move || assert!(!runner.run(|s| s.draw(0..8) != own).passed()));
            }
        });
        assert_eq!(cases_in(directory.path()).len(), 8);
    }
}

#[test]
fn a_long_name_is_shortened_and_stays_its_own() {
    let directory = tempfile::tempdir().unwrap();
    let file = |middle| {
        let runner = saving(directory.path()).name(format!("{0}{middle}{0}", "é".repeat(150)));
        runner.run(|s| s.any::<bool>()).failure().unwrap().saved_in.clone().unwrap()
    };
    assert_ne!(file("a"), file("b"));
}

#[test]
fn a_run_that_tests_nothing_is_an_error() {
    let directory = tempfile::tempdir().unwrap();
    for file in ["", "propgen-failures 1\n0:c5\n"] {
        fs::write(directory.path().join("p.txt"), file).unwrap();
        let report = saving(directory.path()).cases(0).run(|s| s.any::<u8>() == 255);
        assert!(report.to_string().starts_with("nothing was tested"), "{report}");
    }
}
