//! `expect` and `converges`, and the tutorial.

use std::fs;

use crate::project::{Project, Running, VVRUN};

#[test]
fn a_mismatch_is_a_diff_until_it_is_blessed() {
    let project = Project::new();
    project.test("t", "parameterize : n = 1 2\nexpect : out.pat", "echo size $n; echo new");
    project.file("out.pat", "size %d[size]\nold\n");
    project.run("-L").exits(1).says("the output does not match out.pat").says("old");
    assert_eq!(project.results(), "t.n=1:diff t.n=2:diff");
    project.run("-b").exits(0).says("Blessed: out.pat");
    assert_eq!(project.read("out.pat"), "size %d[size]\nnew\n");
    assert_eq!(project.run("").exits(0).started(), "t.n=1 t.n=2");
    assert_eq!(project.json("")["tests"]["cases"][1]["captures"]["size"], 2);
    project.file("out.pat", "size %d{< this 2}\nnew\n").run("").exits(1);
    project.run("-b").exits(1);
    assert_eq!(project.read("out.pat"), "size %d{< this 2}\nnew\n");
}

#[test]
fn instances_that_disagree_bless_nothing() {
    let project = Project::new();
    let header = "parameterize : n = 1 2\nexpect (file=out) : one.pat each.$n.pat";
    project.test("t", header, "echo size $n >out").file("one.pat", "size 1\n");
    project.run("-C").exits(1);
    project.run("-b").exits(1).says("t.n=2 and t.n=1 share it, and disagree");
    assert_eq!([project.read("one.pat"), project.read("each.2.pat")], ["size 1\n", "size 2\n"]);
    project.run("-C").exits(1);
    project.run("-b -p n=2").exits(1).says("disagree");
}

#[test]
fn a_check_that_cannot_be_made_fails() {
    let project = Project::new();
    project.file("any.pat", "%...\n").file("bad.pat", "%z\n").file("hi.pat", "hi\n");
    project.test("absent", "expect (file=out) : any.pat", "").test("bad", "expect : bad.pat", "");
    project.test("crash", "expect : any.pat", "exit 3").test("diff", "expect : any.pat", "exit 64");
    project.test("endless", "expect (file=out) : any.pat", "mkfifo out");
    project.test("reopen", "expect : hi.pat", "echo hi >/dev/stderr").run("").exits(1);
    assert_eq!(
        project.results(),
        "absent:fail bad:fail crash:fail diff:diff endless:fail reopen:pass"
    );
}

#[test]
fn output_larger_than_the_memory_allowed_is_matched() {
    let project = Project::new();
    project.test("t", "expect : t.pat", "yes $(printf %09999d 0) | head -n 20000; echo 7");
    project.file("t.pat", "%...\n7\n");
    let mut limited = project.program("sh");
    limited.args(["-c", "ulimit -d 150000; exec \"$0\"", VVRUN]).env("RAYON_NUM_THREADS", "2");
    Running::start(&mut limited).wait().exits(0);
}

#[test]
fn a_check_that_lacks_an_instance_is_blocked() {
    let project = Project::new();
    let header =
        "parameterize : h,np = 4,1 2,1 1,9\nexpect : t.pat\nconverges : err over h at order 2";
    project.test("t", header, "echo $((h * h))").file("t.pat", "%f[err]\n");
    project
        .run("--encode-exit-status")
        .exits(32)
        .says("its check needs t.h=1.np=9, which cannot run");
    project.run("-p 'np<9'").exits(0).says("order 2.000");
    project.run("").exits(1);
    project
        .test("t", "expect (analyze) : t.pat", "")
        .run("")
        .exits(1)
        .says("there is no analyze test");
}

#[test]
fn large_captures_stay_out_of_the_journal_and_huge_ones_fail_only_their_test() {
    let project = Project::new();
    project.test(
        "t",
        "parameterize : n = 1000 200000\nexpect : t.pat",
        "yes $(printf 'x%099d' 0) | head -n $n",
    );
    project.file("t.pat", "%+ %s[+ word]\n").run("").exits(1).says("pass the limit of 16 MiB");
    assert_eq!(project.results(), "t.n=1000:pass t.n=200000:fail");
    assert!(project.read("TestResults.Linux/.vvrun/journal.jsonl").len() < 4000);
    assert_eq!(
        project.json("")["tests"]["cases"][0]["captures"]["word"].as_array().unwrap().len(),
        1000
    );
}

/// Slurm's tests run this too.
pub fn a_covered_sweep_is_checked_and_fitted(project: &Project, flags: &str) {
    let header = "parameterize : h = 1 2 4\nparameterize : a = x y\nparameterize : b = x y\n\
                  parameterize : c = x y\ncover : 2\nexpect : t.pat\nconverges : err over h at order 2";
    project.test("t", header, "echo error $((h * h))").file("t.pat", "was %f[err]\n");
    project.run(flags).exits(1).says("Submitted").says("the output does not match t.pat");
    project.run("-b").exits(0).says("Blessed: t.pat");
    project.run(flags).exits(0).says("order 2.000 reaches 2").says("13 pass");
    assert_eq!(project.json("-p h=4 -Z")["tests"]["cases"][0]["captures"]["err"], 16.0);
    // The analyze test now gets a job of its own, and its captures from another's.
    project.test("t", header, "echo error $h");
    project.run(&format!("{flags} -Z")).exits(0);
    project.run(flags).exits(1).says("1 test(s) on").says("order 1.000 falls short");
    project.test("t", header, "echo error $((h * h)); [ $a$b != xy ]");
    project.run(&format!("{flags} -Z --isolate")).exits(1).says("t fails whenever a=x and b=y\n");
}

#[test]
fn a_covered_sweep_is_checked_and_fitted_in_local_jobs() {
    a_covered_sweep_is_checked_and_fitted(&Project::new(), "--batch");
}

#[test]
fn captures_reach_the_analyze_test_in_a_batch_job_too() {
    for mode in ["", "--batch"] {
        let project = Project::new();
        let body = r#"show() { echo "${1##*/}" $2 $3; }
            if [ $is_analyze = 1 ]; then each_child show; else echo "it's$n"; fi"#;
        project.test("t", "parameterize : n = 1 2\nexpect : t.pat\nanalyze : --go", body);
        project.file("t.pat", "%s[word]\n").run(mode).exits(0);
        assert_eq!(project.printed("t"), "t.n=1 n=1 word=it's1\nt.n=2 n=2 word=it's2");
    }
}

#[test]
fn the_order_decides_the_result() {
    for (claim, errors, result, message) in [
        ("err over h at order 2", "16 4 1", "pass", "order 2.000 reaches 2"),
        ("err over h at order 2", "4 2 1", "diff", "order 1.000 falls short of 2"),
        ("err over h at order 2 within 1", "4 -2 1", "pass", "order 1.000"),
        ("err over h at order 2", "1 4 16", "diff", "order -2.000"),
        ("err over 1/n at order 2", "16 4 1", "pass", "order 2.000"),
        ("err over h at order 2", "900 1 1.5", "diff", "order -0.585 on the finest grids"),
        ("err over h at order 2", "900 1 1", "diff", "order 0.000 on the finest grids"),
        ("err over h at order 2 within 2", "900 1 1", "diff", "on the finest grids"),
        (
            "err over h at order 2 floor 5",
            "24 6 5",
            "pass",
            "order 2.000 reaches 2 within 0.1, down to",
        ),
        ("err over h at order 2 floor 5", "7 6 0", "diff", "order 0.222"),
        ("err over h at order 2 floor 5", "900 1 6", "diff", "on the finest grids"),
        (
            "err over h at order 2 within 0 floor 1e-9",
            "1 0 1e-12",
            "pass",
            "under its floor of 1e-9",
        ),
        ("err over h at order 2", "16 0 1", "fail", "at h=2 `err` is zero"),
        ("err over h at order 2", "16 nan 1", "fail", "not finite"),
        ("eps over h at order 2", "16 4 1", "fail", "captured `eps`"),
        ("err over one at order 2", "16 4 1", "fail", "too few points"),
    ] {
        let project = Project::new();
        let header = format!(
            "parameterize : h,n = 4,1 2,2 1,4\nparameterize : one = 1\nconverges : {claim}"
        );
        let body = format!("set -- {errors}; shift $((n / 2)); echo $1");
        project.test("t", &format!("{header}\nexpect : t.pat"), &body).file("t.pat", "%f[err]\n");
        project.run("").exits(i32::from(result != "pass")).says(message);
        assert!(project.results().starts_with(&format!("t:{result} ")), "{claim}: {errors}");
    }
}

/// Runs each command of the tutorial, and looks for each line that it shows.
#[test]
fn the_tutorial_is_true() {
    let (project, here) = (Project::new(), env!("CARGO_MANIFEST_DIR"));
    let Ok(tutorial) = fs::read_to_string(format!("{here}/../../docs/vvrun-tutorial.md")) else {
        return crate::project::skip("the docs are not in the package");
    };
    for entry in fs::read_dir(format!("{here}/examples/transport")).unwrap().map(Result::unwrap) {
        let (name, text) =
            (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap());
        let mut directives = text.lines().filter(|it| it.starts_with("#VVT") || it.contains('%'));
        assert!(directives.all(|it| tutorial.contains(it)), "{name}");
        project.file(&name, text);
    }
    let sessions = tutorial.split("```console\n").skip(1).filter_map(|it| it.split("```").next());
    let mut count = 0;
    for step in sessions.flat_map(|it| it.split("$ ").skip(1)) {
        let (command, shown) = step.split_once('\n').unwrap();
        let command = command.replace("vvrun", r#""$0""#);
        let mut shell = project.program("sh");
        let output = Running::start(shell.args(["-c", &command, VVRUN]));
        shown
            .lines()
            .filter(|it| *it != "...")
            .fold(output.wait(), |output, line| output.says(line));
        count += 1;
    }
    assert!(count > 5);
    project.run("--batch -R").exits(0).says("reaches 2 within 0.1");
    assert!(project.read("results.html").contains(r#""capture":"err""#));
}
