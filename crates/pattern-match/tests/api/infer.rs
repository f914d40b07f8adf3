//! Inferred patterns take other good runs, and refuse faults.

use pattern_match::{ErrorKind, Pattern};

use crate::properties::{TEXT, check, soup};

fn infer(runs: &[impl AsRef<[u8]>]) -> Pattern {
    Pattern::new(&pattern_match::infer(runs, Default::default()).unwrap()).unwrap()
}

#[test]
fn good_runs_pass_and_faults_do_not() {
    let cases: &[(&[&str], &[&str], &[&str])] = &[
        (
            &["E = -76.0266327341", "E = -76.0266327349"],
            &["E = -76.0266327302"],
            &["E = -12.5", "E = NaN", "E = -76.0267"],
        ),
        (&["x 0.5", "x 7.25"], &["x -3", "x   1e9"], &["x nan", "x inf", "x"]),
        (
            &["INFO 6 MB at 2.7 GB/s, 3 m/s"; 2],
            &["INFO 6 MB at 344 MB/s, 3 m/s"],
            &["INFO 6 kB at 2.7 GB/s, 3 m/s", "INFO 6 MB at 2.7 GB/s, 4 m/s"],
        ),
        (
            &["ok (0.00 usr 0.01 sys) x 1.5"; 2],
            &["ok (0.12 usr 0.00 sys) x 1.5"],
            &["ok (0.00 usr 0.01 sys) x 1.6"],
        ),
        (
            &["time cumtime\n0.1 0.000"; 2],
            &["time cumtime\n0.1 0.004"],
            &["time cumtime\n0.2 0.000"],
        ),
        (&["x 0.5", "x nan"], &["x NaN"], &["x y"]),
        (&["r 1.5-100", "r 2.5-100"], &["r 3.5e-90"], &["r 0.1"]),
        (&["cpu   1.50", "cpu   2.50"], &["cpu  12.50", "cpu 112.50"], &["gpu   1.50"]),
        (&["[  7] ok", "[  9] ok"], &["[ 12] ok", "[100] ok"], &["[  7] no"]),
        (&["3 passed in 0.01s"; 2], &["3 passed in 1.25s"], &["2 passed in 0.01s"]),
        (
            &["2026-03-01 12:00:01 at 0x7ffd10 n 4"; 2],
            &["2027-11-30 09:15:59 at 0x55aa08 n 4"],
            &["2026-03-01 12:00:01 at 0x7ffd10 n 5"],
        ),
        (
            &["Mon Mar  2 12:00:01 2026: 5"; 2],
            &["Fri Jan 15 08:00:00 2027: 5"],
            &["Mon Mar  2 12:00:01 2026: 6"],
        ),
        (&["wall time (s): 0.02"; 2], &["wall time (s): 1.75"], &["wall time (s): nan"]),
        (&["crc32 0x1badf00c, 5 m"; 2], &[], &["crc32 0x1badf010, 5 m", "crc32 0x1badf00c, 6 m"]),
        (
            &["\r 0%\r50%\r100%\nok", "\r 0%\r100%\nok"],
            &["\r10%\r20%\r30%\r100%\r\nok"],
            &["\r 0%\r50%\nok"],
        ),
        (
            &["a\nb 1\na\nb 2\nend", "a\nb 1\na\nb 2\na\nb 3\nend"],
            &["a\nb 1\na\nb 2\na\nb 3\na\nb 4\nend"],
            &["a\nb 1\na\nend"],
        ),
        (
            &["s 1\nretry\ns 2\ns 3\nend", "s 1\ns 2\nretry\nretry\ns 3\nend"],
            &["s 1\ns 2\ns 3\nretry\nend"],
            &["s 1\ns 3\nend"],
        ),
        (
            &[
                "w 1 job 1 = 10\nw 2 job 2 = 40\nw 1 job 3 = 90",
                "w 2 job 2 = 40\nw 2 job 1 = 10\nw 1 job 3 = 90",
            ],
            &["w 3 job 3 = 90\nw 1 job 1 = 10\nw 1 job 2 = 40"],
            &["w 1 job 1 = 40\nw 2 job 2 = 10\nw 1 job 3 = 90"],
        ),
    ];
    for (runs, good, bad) in cases {
        let pattern = infer(runs);
        for (run, expected) in
            good.iter().map(|it| (it, true)).chain(bad.iter().map(|it| (it, false)))
        {
            assert_eq!(
                pattern.is_match(run).unwrap(),
                expected,
                "{run:?} by\n{}",
                pattern.source()
            );
        }
    }
}

#[test]
fn widening_makes_the_smallest_edit() {
    for (pattern, run, expected) in [
        (
            "%# mine\non 4 cores\ne %f{< this 1}\n",
            "on 16 cores\ne 0.5",
            "%# mine\non %u cores\ne %f{< this 1}\n",
        ),
        ("a\nb\n", "a\nslow disk, waited 3s\nb", "a\n%? slow disk, waited %<duration>\nb\n"),
        ("a\nb\nc\n", "a\nc", "a\n%? b\nc\n"),
        ("s\na %u[a]\nb\nend\n", "s\nb\na 1\nend", "s\n%(unordered)\na %u[a]\nb\n%(end)\nend\n"),
        ("i %u\nend\n", "i 1\ni 2\nend", "i %u\n%* i %u\nend\n"),
        ("e %f{about? this 1.5 1e-6}\n", "e 1.5001", "e %f{about? this 1.5 3e-4}\n"),
        ("user ann logged in\n", "user bob logged in", "user %s logged in\n"),
    ] {
        assert_eq!(Pattern::new(pattern).unwrap().widen(run).unwrap(), expected);
    }
}

#[test]
fn widening_never_gets_round_a_check() {
    for (pattern, run) in [
        ("e %f{near? this 1.5 1e-6}", "e 1.5001"),
        ("e %f{about? this -76.03 0.01}", "e -12.5"),
        ("errors: %u{zero? this}", "errors: 7, warnings: 0"),
        ("%? errors: %u{zero? this}\nend", "errors: 7, and more words than that\nend"),
        ("a\ne %f[e]", "a"),
        ("a\n%(never) oops", "a\noops"),
        ("a", ""),
    ] {
        let outcome = Pattern::new(pattern).unwrap().widen(run);
        assert_eq!(outcome.map_err(|it| it.kind()), Err(ErrorKind::Refused), "{pattern}");
    }
}

const LOG: &str = "\n|\nstep |\nw |\nok| 1| 2| 17| 0.5| 0.50001| 1e-9|  3ms| a| b|,| nan";

#[test]
fn an_inferred_pattern_matches_every_run() {
    check(|source| {
        let pieces = [TEXT, LOG][source.draw(0..2usize)];
        let runs: Vec<_> = (0..source.draw(1..4)).map(|_| soup(source, pieces)).collect();
        let pattern = infer(&runs);
        for run in &runs {
            assert!(pattern.is_match(run).unwrap(), "{runs:?}\n{}", pattern.source());
        }
    });
}

#[test]
fn a_pattern_of_loops_and_remarks_matches_every_run() {
    check(|source| {
        let rounds = source.draw(0..5);
        let mut run = |_| -> String {
            let lines = ["a 1\n", "a 2\n", "b\n", "note\n", "", "", "", ""];
            let count = rounds + source.draw(0..4usize) / 3;
            (0..count).map(|at| format!("s {at}\n{}t\n", lines[source.draw(0..8usize)])).collect()
        };
        let runs = [0, 1, 2].map(&mut run);
        let pattern = infer(&runs);
        assert!(
            runs.iter().all(|run| pattern.is_match(run).unwrap()),
            "{runs:?}\n{}",
            pattern.source()
        );
    });
}

#[test]
fn a_widened_pattern_matches_the_old_runs_and_the_new() {
    check(|source| {
        let runs = [(); 3].map(|()| soup(source, LOG));
        let old = infer(&runs[..2]);
        let Ok(text) = old.widen(&runs[2]) else { return };
        let pattern = Pattern::new(&text).unwrap();
        assert!(
            runs.iter().all(|run| pattern.is_match(run).unwrap()),
            "{runs:?}\n{}\n{text}",
            old.source()
        );
    });
}
