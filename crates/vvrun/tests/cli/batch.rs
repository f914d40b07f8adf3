//! Batch runs with `subprocs`. The scenarios that Slurm shares are functions of the flags.

use rustix::process::{Pid, Signal, kill_process};

use crate::project::{COUNT, HOLD, Project, Running, is_alive, wait_until};

/// Starts a run of `done`, `held` and `after`, and waits until `held` is running and `done` is stored.
pub fn held_run(project: &Project, flags: &str) -> Running {
    project.test("done", "", COUNT).test("held", "depends on : done", HOLD).test(
        "after",
        "depends on : held",
        "",
    );
    let running = project.spawn(flags);
    project.wait_for("held.pid");
    wait_until("the driver to see the test", || {
        running.so_far().contains("Starting: TestResults.Linux/held")
    });
    running
}

/// Lets `held` pass once it has started `starts` times, and checks that no result was lost.
pub fn finish_held_run(
    project: &Project,
    running: Running,
    starts: usize,
) -> crate::project::Output {
    wait_until("the test to start again", || project.read("held.pid").lines().count() == starts);
    project.file("go", "");
    let output = running.wait().exits(0);
    assert_eq!(
        (project.results(), project.read("done.runs")),
        ("after:pass done:pass held:pass".into(), "run\n".into())
    );
    assert_eq!(project.read("held.pid").lines().count(), starts);
    output
}

pub fn job_number(running: &Running) -> String {
    let text = running.so_far();
    text.rsplit("Submitted: job ").next().unwrap().split(',').next().unwrap().to_owned()
}

pub fn the_next_run_attaches(project: &Project, flags: &str) {
    let first = held_run(project, flags);
    first.signal(Signal::KILL);
    first.wait();
    let second = project.spawn(flags);
    wait_until("the run to attach", || second.so_far().contains("attaching"));
    assert!(!finish_held_run(project, second, 1).stdout.contains("Submitted"));
}

pub fn a_test_that_kills_its_job_is_given_up(project: &Project, flags: &str) {
    project.test("poison", "", &format!("{COUNT}; kill -9 $PPID; sleep 300")).test(
        "after",
        "depends on : poison",
        "",
    );
    project
        .run(&format!("{flags} --batch-retries 1 --encode-exit-status"))
        .exits(16 + 32)
        .says("ended early");
    assert_eq!(project.read("poison.runs"), "run\nrun\n");
}

#[test]
fn jobs_carry_results_and_dependencies() {
    let project = Project::new();
    project.test("t", "parameterize : x = 0 64\nanalyze : --go", "exit ${x:-0}").test(
        "bad",
        "",
        "echo why; exit 1",
    );
    project.test("blocked", "depends on : bad t", "").test(
        "wide",
        "parameterize : np = 6\ndepends on : t",
        "echo $RESOURCE_TOTAL_np",
    );
    for flags in ["--batch-limit 1", "--batch-length 0"] {
        project.run(&format!("-w --batch {flags}")).exits(1).says("| why").says("on 2 node(s)");
        assert_eq!(
            project.results(),
            "bad:fail blocked:notrun t:pass t.x=0:pass t.x=64:diff wide.np=6:pass"
        );
        assert_eq!(project.run("--batch").exits(1).started(), "");
    }
}

#[test]
fn a_job_hands_back_what_it_has_no_time_to_start() {
    let project = Project::new();
    project.test("t", "parameterize : np = 4\nparameterize : p = 1 2", "sleep 1.1");
    let output =
        project.run("--batch --batch-limit 1 --batch-length 0.1 --batch-retries 0").exits(0);
    assert_eq!(output.stdout.matches("Submitted").count(), 2);
}

#[test]
fn a_scheduler_needs_a_description_and_the_size_of_a_node() {
    let mut project = Project::new();
    project.test("t", "", "");
    project.run("--batch --platopt batchsys=condor").exits(1).says("no batch system `condor`");
    project.environment.push(("VVTEST_PLATFORM_SPECS", "batchsys=slurm".into()));
    project.run("--batch").exits(1).says("ppn=N");
}

#[test]
fn a_killed_job_is_submitted_again() {
    let project = Project::new();
    let running = held_run(&project, "--batch");
    kill_process(Pid::from_raw(job_number(&running).parse().unwrap()).unwrap(), Signal::KILL)
        .unwrap();
    finish_held_run(&project, running, 2);
    a_test_that_kills_its_job_is_given_up(&Project::new(), "--batch");
}

#[test]
fn a_dead_drivers_jobs_are_attached_to_or_wiped() {
    the_next_run_attaches(&Project::new(), "--batch");
    let project = Project::new();
    held_run(&project, "--batch").signal(Signal::KILL);
    project.run("-w -k done").exits(0).says("cancelling 1 batch job");
    assert!(!is_alive(&project.wait_for("held.pid")));
}
