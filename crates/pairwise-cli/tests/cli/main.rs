//! Runs the real command.

mod formats;
mod pict;
mod suites;

use std::{
    collections::BTreeSet,
    io::{Read, Write},
    process::{Command, Stdio},
};

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn rows(&self) -> Vec<Vec<&str>> {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout.lines().skip(1).map(|line| line.split('\t').collect()).collect()
    }

    fn pairs(&self, left: usize, right: usize) -> usize {
        self.rows().iter().map(|row| (row[left], row[right])).collect::<BTreeSet<_>>().len()
    }

    #[track_caller]
    fn fails(&self, code: i32, parts: &[&str]) {
        assert_eq!((self.code, &*self.stdout), (code, ""), "{}", self.stderr);
        assert!(parts.iter().all(|part| self.stderr.contains(part)), "{}", self.stderr);
    }
}

fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pairwise"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data"));
    command.args(arguments.split_whitespace()).env("LC_ALL", "C").env_remove("CLICOLOR_FORCE");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn start(arguments: &str, input: impl AsRef<[u8]>) -> std::process::Child {
    let mut child = command(arguments).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    child
}

fn finish(child: std::process::Child) -> Run {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let code = output.status.code().unwrap();
    Run { code, stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn piped(arguments: &str, input: impl AsRef<[u8]>) -> Run {
    finish(start(arguments, input))
}

fn run(arguments: &str) -> Run {
    piped(arguments, "")
}

fn uniform(width: usize, values: &str) -> String {
    (0..width).map(|column| format!("P{column}: {values}\n")).collect()
}

#[test]
fn the_example_gives_a_header_valid_rows_and_a_summary() {
    let run = run("../../examples/browsers.pict");
    assert!(run.stdout.starts_with("OS\tBrowser\tWidth\tLanguage\tAccount\tPayment\n"));
    assert!(run.rows().iter().all(|row| row[1] != "Safari" || row[0] == "macOS"));
    assert_eq!(run.pairs(0, 1), 13);
    assert!(run.stderr.starts_with(&format!("{} rows", run.rows().len())), "{}", run.stderr);
    assert!(run.stderr.ends_with("126 tuples covered, 7 impossible, lower bound 14\n"));
}

#[test]
fn an_ordered_chain_is_solved() {
    let run = run("ordered_chain.pict --effort fast");
    assert!(run.rows().iter().all(|row| row.is_sorted()));
    assert!((0..8).all(|right| (0..right).all(|left| run.pairs(left, right) == 36)));
}

#[test]
fn options_that_do_not_apply_stay_unset() {
    let run = run("not_applicable.pict --effort fast");
    for row in run.rows() {
        assert!((0..16).all(|i| (row[i + 1] == "NA") == (row[0] == ["a", "b"][i % 2])), "{row:?}");
    }
    assert_eq!((run.pairs(1, 3), run.pairs(1, 2)), (10, 6));
}

#[test]
fn order_one_keeps_the_constraints() {
    let run = run("order_one.pict --order 1");
    assert_eq!((run.rows().len(), run.pairs(7, 7)), (40, 40));
    for row in run.rows() {
        let either = |first: usize| row[first] == "1" || row[first + 1] == "1";
        assert!(if row[0] == "net" { either(1) && either(3) } else { either(5) }, "{row:?}");
    }
}

#[test]
fn a_misspelt_name_is_an_error() {
    run("misspelt_name.pict").fails(5, &["misspelt_name.pict:3:22", "did you mean `Browser`?"]);
}

#[test]
fn the_locale_does_not_matter() {
    let run = run("non_ascii.pict");
    assert!(run.stdout.starts_with("Цвет\t色\n"));
    assert_eq!(run.pairs(0, 1), 4);
}

#[test]
fn latin1_is_refused_by_name() {
    run("latin1.pict").fails(4, &["latin1.pict:1:7", "UTF-8", "Latin-1"]);
}

#[test]
fn three_booleans_take_four_rows_on_any_seed() {
    for (seed, effort) in (0..20).flat_map(|seed| [(seed, "fast"), (seed, "default")]) {
        let run = run(&format!("three_booleans.pict --seed {seed} --effort {effort}"));
        assert_eq!(run.rows().len(), 4);
        assert!(run.stderr.contains("optimal"));
    }
}

#[test]
fn a_sub_model_has_its_own_order() {
    let run = run("computers.pict --order 1");
    assert_eq!((run.pairs(6, 7), run.pairs(2, 3), run.pairs(0, 0)), (135, 16, 5));
    assert!(run.stderr.starts_with("135 rows (optimal)"), "{}", run.stderr);
}

#[test]
fn files_from_windows_give_the_same_rows() {
    let text = "A: é, b\nB: 1, 2\n[A] = \"é\" OR [B] = 1;\n";
    let (clean, windows) = (piped("-", text), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(clean.rows().len(), 3);
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(piped("-", &windows).stdout, clean.stdout);
    assert_eq!(piped("-", &utf16).stdout, clean.stdout);
    piped("-", b"A\0:\0 \0x\0").fails(4, &["UTF-16"]);
}

#[test]
fn the_seed_alone_picks_the_rows() {
    let rows = |seed, threads| {
        let mut command =
            command(&format!("ordered_chain.pict --order 3 --effort fast --seed {seed}"));
        command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
    };
    assert_eq!(rows(1, "1"), rows(1, "4"));
    assert_ne!(rows(1, "1"), rows(2, "1"));
}

#[test]
fn warnings_go_to_stderr_without_colour() {
    let run = piped("-", "A: 1, 2\nB: 1, 2\n[A] < 2;");
    assert_eq!(run.rows().len(), 2);
    assert!(
        run.stderr.starts_with("warning: the value `2` of `A` can never appear\n --> <stdin>:1:7")
    );
}

#[test]
fn failures_have_picts_exit_codes() {
    piped("- --order 6", uniform(100, "0, 1, 2")).fails(1, &["869006199600 tuples"]);
    run("three_booleans.pict --order 4").fails(3, &["from 1 to 3"]);
    run("three_booleans.pict --effort most").fails(3, &["most"]);
    run("three_booleans.pict --time 1s").fails(3, &["--effort best"]);
    run("absent.pict").fails(4, &["cannot read absent.pict"]);
    run("-").fails(4, &["no parameters"]);
    let clash = piped("-", "A: 1, 2\nB: 1, 2\n[A] < [B];\n[B] = 1 OR [A] = 2;");
    clash.fails(5, &["2 constraints clash", "[A] < [B]", "[B] = 1 OR"]);
}

#[test]
fn best_effort_ends_on_time_with_a_complete_suite() {
    let run = piped("- --effort best --time 0.1", uniform(9, "0, 1, 2, 3, 4, 5"));
    assert!((0..9).all(|right| (0..right).all(|left| run.pairs(left, right) == 36)));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let value = "x".repeat(20_000);
    let mut child = start("- --effort fast", uniform(20, &format!("{value}1, {value}2")));
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let run = finish(child);
    assert_eq!((run.code, &*run.stderr), (0, ""));
}

/// Runs the command among some files.
fn with_files(arguments: &str, files: &[(&str, &str)]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    finish(command(arguments).current_dir(&folder).stdin(Stdio::null()).spawn().unwrap())
}

#[test]
fn completions_and_the_manual_name_the_options() {
    assert!(run("completions bash").stdout.contains("--max-rows"));
    let manual = run("man").stdout;
    assert!(manual.contains(".TH pairwise 1") && manual.contains("keep\\-columns"));
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_prints_the_best_suite_so_far() {
    let child = start("- --effort best --time 1h", uniform(9, "0, 1, 2, 3, 4, 5"));
    let search_has_begun = || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count();
        // The main thread, the one that waits for Ctrl-C, and the search's.
        threads > 2
    };
    while !search_has_begun() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let run = finish(child);
    assert!((0..9).all(|right| (0..right).all(|left| run.pairs(left, right) == 36)));
}

fn sorted_lines(run: &Run) -> Vec<String> {
    Vec::from_iter(run.rows().iter().map(|row| row.join("\t")).collect::<BTreeSet<_>>())
}
