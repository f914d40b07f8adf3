//! What takes a whole test program to see. Each test runs some of the ignored ones in another process.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs, thread};

use propgen::prelude::*;

fn is_on(name: &str) -> bool {
    env::var_os(name).is_some()
}

mod subjects {
    use super::*;

    static NEXT: AtomicUsize = AtomicUsize::new(0);

    macro_rules! ignored {
        ($($item:item)*) => { $(#[ignore = "another test runs it"] $item)* };
    }

    ignored! {
        #[propgen::test(seed = 1)] #[should_panic]
        fn all_discarded(_byte: u8) { assume(false) }

        #[propgen::test(seed = 1)] #[should_panic]
        fn empty_range(#[with(0..usize::from(is_on("NEVER")))] _number: usize) {}

        #[propgen::test(seed = 1)] #[should_panic]
        fn no_generator(#[with(element([0u8; 0]))] _byte: u8) {}

        #[propgen::test(seed = 1)] #[should_panic(expected = "255")]
        fn expects_words_of_the_report(byte: u8) { assert!(byte < u8::MAX, "other words") }

        #[propgen::test(seed = 1)]
        fn small(byte: u8) -> bool { byte < 10 || is_on("MENDED") }

        #[propgen::test(seed = 1)]
        fn joined_thread(number: u32) {
            thread::spawn(move || assert!(number < 1000, "too big: {number}")).join().unwrap();
        }

        #[propgen::test]
        fn overflows(depth: u64) { deep(depth); }

        #[propgen::test]
        fn is_killed(_byte: u8) {
            if is_on("KILL") {
                std::process::exit(9);
            }
        }

        #[propgen::test(seed = 1)]
        fn slow(_byte: u8) {
            static FIRST: std::sync::Once = std::sync::Once::new();
            FIRST.call_once(|| thread::sleep(std::time::Duration::from_millis(5100)));
        }

        #[propgen::test(seed = 1)]
        fn verbs(#[with(element(["get", if is_on("NEW") { "head" } else { "put" }]))] verb: &str) -> bool {
            verb != "put"
        }

        #[propgen::test(seed = 1)]
        fn is_numbered(#[with(any().map(|byte: u8| (byte, NEXT.fetch_add(1, Relaxed))))] pair: (u8, usize)) -> bool {
            pair.0 < 10 || is_on("MENDED")
        }

        #[test]
        fn in_a_loop() {
            for width in [1, 2, 3] {
                let holds = |items: Vec<u8>| items.get(2) < Some(&7) || is_on("MENDED");
                Runner::new().seed(1).cases(200).for_all(vec(any(), width + usize::from(is_on("WIDER")) * 3), holds);
            }
        }
    }

    fn deep(depth: u64) -> u64 {
        if depth == 0 { 0 } else { std::hint::black_box(deep(std::hint::black_box(depth - 1))) + 1 }
    }
}

/// Runs a subject as if its package were at `root`. Returns whether it passed, and all its output.
fn run(root: &Path, subject: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([&format!("processes::subjects::{subject}"), "--exact", "--ignored"]);
    command
        .env("CARGO_MANIFEST_DIR", root)
        .env("RUST_BACKTRACE", "0")
        .envs(variables.iter().copied());
    let output = command.current_dir(root).output().unwrap();
    (
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

/// The variables of the replay line in some output.
fn replay_variables(output: &str) -> Vec<(&str, &str)> {
    let line = output
        .lines()
        .find_map(|line| line.strip_prefix("replay: "))
        .unwrap_or_else(|| panic!("{output}"));
    line.split(' ').map_while(|word| word.split_once('=')).collect()
}

#[test]
fn should_panic_is_met_by_the_body_alone() {
    let root = tempfile::tempdir().unwrap();
    for subject in ["all_discarded", "empty_range", "no_generator", "expects_words_of_the_report"] {
        let (passed, output) = run(root.path(), subject, &[]);
        assert!(!passed && output.contains("1 failed"), "{output}");
    }
}

#[test]
fn a_replay_runs_its_case_or_fails() {
    let root = tempfile::tempdir().unwrap();
    let off = ("PROPGEN_REGRESSIONS", "off");
    let replay = |subject, case: &str| {
        run(root.path(), subject, &[off, ("PROPGEN_REPLAY", case), ("MENDED", "")])
    };
    for subject in ["small", "in_a_loop"] {
        let output = run(root.path(), subject, &[off]).1;
        let variable = replay_variables(&output)[0];
        let (name, case) = variable.1.split_once('@').unwrap();
        assert!(
            run(root.path(), subject, &[off, variable]).1.contains("failed on the replayed case")
        );
        assert!(replay(subject, variable.1).0 && replay(subject, case).0);
        for wrong in
            [format!("{name}x@{case}"), format!("{name}@0:c1"), "0:c1".to_owned(), name.to_owned()]
        {
            let (passed, output) = replay(subject, &wrong);
            assert!(!passed && output.contains("replay"), "{wrong}: {output}");
        }
    }
}

#[test]
fn a_case_of_one_turn_of_a_loop_is_stale_only_if_it_fits_none() {
    let root = tempfile::tempdir().unwrap();
    assert!(!run(root.path(), "in_a_loop", &[]).0);
    let again = run(root.path(), "in_a_loop", &[]).1;
    assert!(again.contains("failed on the case saved at") && !again.contains("stale"), "{again}");
    let (passed, mended) = run(root.path(), "in_a_loop", &[("MENDED", "")]);
    assert!(passed && !mended.contains("stale"), "{mended}");
    let (passed, wider) = run(root.path(), "in_a_loop", &[("MENDED", ""), ("WIDER", "")]);
    assert!(!passed && wider.matches("is stale:").count() == 1, "{wider}");
}

#[test]
fn a_stale_case_fails_its_test_until_its_line_is_gone() {
    let root = tempfile::tempdir().unwrap();
    assert!(!run(root.path(), "verbs", &[]).0);
    let stale = run(root.path(), "verbs", &[("NEW", "")]).1;
    assert!(stale.contains("1 failed") && stale.contains("It was `verb = \"put\"`"), "{stale}");
    fs::remove_dir_all(root.path().join("propgen-regressions")).unwrap();
    assert!(run(root.path(), "verbs", &[("NEW", "")]).0);
}

#[test]
fn text_that_differs_in_each_run_makes_no_case_stale() {
    let root = tempfile::tempdir().unwrap();
    assert!(!run(root.path(), "is_numbered", &[]).0);
    let (passed, mended) = run(root.path(), "is_numbered", &[("MENDED", "")]);
    assert!(passed && !mended.contains("stale"), "{mended}");
}

#[test]
fn the_cases_of_a_renamed_test_still_run() {
    let root = tempfile::tempdir().unwrap();
    let source = root.path().join(file!());
    fs::create_dir_all(source.with_file_name("")).unwrap();
    fs::write(source, "").unwrap();
    assert!(!run(root.path(), "small", &[]).0);
    let file =
        |name| root.path().join(format!("propgen-regressions/api.processes.subjects.{name}.txt"));
    fs::rename(file("small"), file("old_name")).unwrap();
    let output = run(root.path(), "small", &[("PROPGEN_CASES", "0")]).1;
    assert!(output.contains("1 failed") && output.contains("old_name.txt:3"), "{output}");
    assert!(run(root.path(), "verbs", &[("NEW", "")]).0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_workers_panic_is_printed_once() {
    let output = run(tempfile::tempdir().unwrap().path(), "joined_thread", &[]).1;
    assert!(output.matches("too big").count() == 1 && output.contains("too big: 1000"), "{output}");
}

#[cfg(unix)]
#[test]
fn an_abort_leaves_its_seed_and_is_then_shrunk_and_saved() {
    let [root, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let aborted = run(root.path(), "overflows", &[]).1;
    let replayed = run(other.path(), "overflows", &replay_variables(&aborted)).1;
    let next = run(root.path(), "overflows", &[]).1;
    for output in [replayed, next] {
        assert!(output.contains("overflowed its stack") && output.contains("saved in"), "{output}");
    }
    let saved = run(root.path(), "overflows", &[("PROPGEN_CASES", "0")]).1;
    assert!(saved.contains("failed on the case saved at") && saved.contains("1 failed"), "{saved}");
}

#[test]
fn the_seed_of_a_killed_run_is_used_once_more() {
    let root = tempfile::tempdir().unwrap();
    assert!(!run(root.path(), "is_killed", &[("KILL", "")]).0);
    let repeats =
        || run(root.path(), "is_killed", &[]).1.contains("did not end, so this one has its seed");
    assert_eq!([repeats(), repeats()], [true, false]);
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 0);
}

#[test]
fn a_slow_property_gets_256_cases_and_says_so() {
    let (passed, output) = run(tempfile::tempdir().unwrap().path(), "slow", &[]);
    assert!(passed && output.contains("only 256 cases ran"), "{output}");
}
