//! Time limits, signals, crashes and full disks.

use rand::RngExt;
use rustix::process::{Pid, Signal, kill_process};
use testkit_model::Seed;

use crate::project::{COUNT, HOLD, Project, Running, VVRUN, is_alive, skip, wait_until};

const STRAYS: &str = r#"sleep 300 & echo $! >>"$P/strays"
setsid sh -c 'echo $$ >>"$P/strays"; exec sleep 300' &
setsid env -i sh -c 'echo $$ >>"$0/strays"; exec sleep 300' "$P" &
until [ "$(wc -l <"$P/strays")" = 3 ]; do sleep 0.05; done"#;

#[test]
fn no_process_outlives_its_test() {
    let project = Project::new();
    project.test("a", "", STRAYS).test(
        "b",
        "depends on : a",
        r#"for pid in $(cat "$P/strays"); do [ ! -e /proc/$pid ]; done"#,
    );
    project.run("").exits(0);
}

#[test]
fn a_running_tests_daemon_survives_the_end_of_another() {
    let project = Project::new();
    project.test("a", "", &format!("(setsid sleep 300 & echo $! >pid); {HOLD}; kill $(cat pid); while kill -0 $(cat pid); do sleep 0.1; done"));
    project.test("b", "", r#"until [ -e "$P/a.pid" ]; do sleep 0.05; done"#).test(
        "c",
        "depends on : b",
        r#"touch "$P/go""#,
    );
    project.run("").exits(0);
}

#[test]
fn a_process_that_the_shell_left_us_is_spared() {
    let project = Project::new();
    project.test("t", "", "");
    let script = "setsid sh -c 'echo $$ >other; exec sleep 60' & until [ -s other ]; do sleep 0.05; done; exec \"$0\"";
    Running::start(project.program("sh").args(["-c", script, VVRUN])).wait().exits(0);
    let other = project.wait_for("other");
    assert!(is_alive(&other));
    kill_process(Pid::from_raw(other.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
}

#[test]
fn time_limits_escalate_and_signals_are_stored() {
    let project = Project::new();
    project.test("deaf", "timeout : 1", "trap '' INT TERM; sleep 300").test(
        "polite",
        "timeout : 1",
        "trap 'exit 0' INT; sleep 300",
    );
    project.test("killed", "timeout : 0", r#"[ -z "$VVTEST_TIMEOUT" ] && kill -9 $$"#);
    project.run("--timeout-grace 0.2 --encode-exit-status").exits(4 + 8);
    assert_eq!(project.results(), "deaf:timeout killed:fail polite:timeout");
    assert_eq!(project.json("-k killed")["tests"]["cases"][0]["returncode"], 247);
    assert_eq!(project.list("-k fail"), "deaf killed polite");
    project.run("-w -T 0 -k polite --total-timeout 1").exits(1).says("--total-timeout");
}

#[test]
fn a_stopped_or_killed_run_leaves_no_process_and_resumes() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let project = Project::new();
        project.test("a", "", COUNT).test("b", "depends on : a", HOLD).test(
            "c",
            "depends on : b",
            "",
        );
        let running = project.spawn("");
        let pid = project.wait_for("b.pid");
        assert_eq!(project.results(), "a:pass b:notdone c:notrun");
        running.signal(signal);
        assert_ne!(running.wait().status, 0);
        assert!(signal == Signal::KILL || !is_alive(&pid));
        wait_until("the test to be killed", || !is_alive(&pid));
        assert_eq!(project.results(), "a:pass b:notdone c:notrun");
        project.file("go", "");
        assert_eq!(project.run("").exits(0).started(), "b c");
    }
}

fn many(project: &Project) {
    let values: Vec<String> = (0..150).map(|it| it.to_string()).collect();
    project.test("t", &format!("parameterize : p = {}", values.join(" ")), "");
}

#[test]
fn kills_at_any_moment_lose_no_finished_result() {
    let project = Project::new();
    many(&project);
    let (mut random, mut finished) = (Seed(3).stream(0), Vec::new());
    for round in 0..=15 {
        let running = project.spawn("");
        if round < 15 {
            std::thread::sleep(std::time::Duration::from_millis(random.random_range(0..90)));
            running.signal(Signal::KILL);
        }
        let output = running.wait();
        assert!(output.status <= 0, "{output:?}");
        assert!(output.started().split(' ').all(|it| !finished.iter().any(|done| done == it)));
        let lines = output.stdout.lines().filter(|it| it.starts_with("Finished: pass"));
        finished.extend(lines.filter_map(|it| it.rsplit('/').next()).map(str::to_owned));
    }
    project.run("-i").exits(0).says("150 pass");
}

#[test]
fn a_second_run_in_the_same_directory_is_refused() {
    let project = Project::new();
    project.test("t", "", HOLD);
    let first = project.spawn("");
    project.wait_for("t.pid");
    project.run("-w --force").exits(1).says("another vvrun is running");
    project.file("go", "");
    first.wait().exits(0);
}

#[test]
fn a_full_disk_stops_the_run_and_fails_no_test() {
    let project = Project::new();
    many(&project);
    std::fs::create_dir(project.path("disk")).unwrap();
    let in_namespace = |script: &str| {
        Running::start(project.program("sh").args([
            "-c",
            "unshare -rm sh -c \"$0\" \"$1\"",
            script,
            VVRUN,
        ]))
        .wait()
    };
    if in_namespace("mount -t tmpfs none disk").status != 0 {
        return skip("it needs to mount a small disk in a namespace");
    }
    let script = "mount -t tmpfs -o size=900k none disk; ! \"$0\" --run-dir disk/R >first 2>&1 && mount -o remount,size=20m disk && \"$0\" --run-dir disk/R";
    let second = in_namespace(script).exits(0).says("150 pass");
    let first = project.read("first");
    assert!(first.contains("No space left") || first.contains("is full"), "{first}");
    let passed = first.matches("Finished: pass").count();
    assert!(passed > 0 && second.stdout.matches("Starting: ").count() + passed == 150);
}

#[test]
fn cores_and_devices_are_never_granted_twice() {
    let project = Project::new();
    let body = r#"for id in $RESOURCE_IDS_np $(echo "$CUDA_VISIBLE_DEVICES" | sed 's/[0-9]/d&/g; s/,/ /g'); do mkdir "$P/held$id"; all="$all $id"; done
sleep 0.02; for id in $all; do rmdir "$P/held$id"; done"#;
    project.test("t", "parameterize : np = 0 1 2 3 6\nparameterize : ndevice = 0 1 2", body).test(
        "node",
        "parameterize : nnode = 1",
        "echo $RESOURCE_np $RESOURCE_ndevice",
    );
    project.run("-n 4 -N 6 --devices 2").exits(0).says("16 pass");
    assert_eq!(project.printed("node.nnode=1"), "4 2");
}

#[test]
fn a_test_with_an_empty_environment_dies_with_a_killed_run() {
    let project = Project::new();
    project.test("a", "", r#"exec env -i sh -c 'sleep 2; echo $$ >"$0"; exec sleep 200' "$P/pid""#);
    let running = project.spawn("");
    let pid = project.wait_for("pid");
    running.signal(Signal::KILL);
    wait_until("the test to die", || !is_alive(&pid));
}

/// The test program starts itself again, to be a host that calls `vvrun::main` and goes on.
#[test]
fn a_host_gets_its_signals_back() {
    let name = "processes::a_host_gets_its_signals_back";
    if std::env::var_os("IS_HOST").is_some() {
        vvrun::main(["vvrun", "--list"].map(Into::into));
        kill_process(rustix::process::getpid(), Signal::TERM).unwrap();
        return std::thread::sleep(std::time::Duration::from_secs(60));
    }
    let project = Project::new();
    let mut host = project.test("t", "", "").program(std::env::current_exe().unwrap());
    let status = host.args(["--exact", name]).env("IS_HOST", "1").output().unwrap().status;
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&status), Some(Signal::TERM.as_raw()));
}
