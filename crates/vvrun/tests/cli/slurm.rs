//! Batch runs on the real daemons that `tests/slurm.sh` starts.

use std::path::PathBuf;
use std::{env, fs};

use rustix::process::Signal;

use crate::batch::{self, finish_held_run, held_run, job_number};
use crate::project::{EXAMPLE, Project, Running, VVRUN, is_alive, skip, wait_until};

pub const FLAGS: &str = "--batch --platopt batchsys=slurm --platopt ppn=2";

/// Runs `test` in a project whose `bin`, and then the cluster's clients, come first on `PATH`.
pub fn with_slurm(test: impl FnOnce(&Project)) {
    let Some(cluster) = env::var_os("VVRUN_TEST_SLURM").map(PathBuf::from) else {
        return skip("it needs Slurm; see crates/vvrun/tests/slurm.sh");
    };
    let mut project = Project::new();
    let path = format!(
        "{}:{}:{}",
        project.path("bin").display(),
        cluster.join("bin").display(),
        env::var("PATH").unwrap()
    );
    project.environment.extend([("PATH", path.into()), ("VVTEST_BATCH_SLEEP_LENGTH", "2".into())]);
    test(&project);
}

pub fn client(project: &Project, line: &str) -> String {
    Running::start(project.program("sh").args(["-c", line]))
        .wait()
        .exits(0)
        .stdout
        .trim()
        .to_owned()
}

fn state(project: &Project, job: &str) -> String {
    client(project, &format!("squeue -h -t all -j {job} -o %T"))
}

#[test]
fn a_job_at_its_time_limit_loses_no_result() {
    with_slurm(|project| {
        let running = held_run(project, FLAGS);
        // Slurm looks at time limits every 30 seconds.
        client(project, &format!("scontrol update job={} EndTime=now+8", job_number(&running)));
        finish_held_run(project, running, 2).says("ended early (TIMEOUT)");
    });
}

#[test]
fn a_requeued_job_carries_on() {
    with_slurm(|project| {
        let running = held_run(project, FLAGS);
        let job = job_number(&running);
        client(project, &format!("scontrol requeue {job}"));
        assert_eq!(finish_held_run(project, running, 2).stdout.matches("Submitted").count(), 1);
    });
}

#[test]
fn the_example_is_one_job() {
    with_slurm(|project| {
        let output = project
            .run(&format!("{EXAMPLE} {FLAGS}"))
            .exits(0)
            .says("4 test(s) on 1 node(s)")
            .says("4 pass");
        assert_eq!(output.stdout.matches("Submitted").count(), 1);
    });
}

#[test]
fn cover_expect_and_converges_work_in_jobs() {
    with_slurm(|project| crate::checks::a_covered_sweep_is_checked_and_fitted(project, FLAGS));
}

#[test]
fn jobs_get_their_settings_and_use_all_their_cores() {
    with_slurm(|project| {
        // Each waits for the other, so they must run at once.
        let meet = r#"touch "$P/$p"; until [ -e "$P/1" ] && [ -e "$P/2" ]; do sleep 0.1; done"#;
        project.test("t", "parameterize : p = 1 2", meet);
        project.test(
            "wide",
            "parameterize : nnode = 2",
            "echo $SLURM_JOB_PARTITION $SLURM_NNODES $RESOURCE_np $SLURM_JOB_ACCOUNT; srun true",
        );
        project.run(&format!("{FLAGS} --platopt queue=short --platopt maxqtime=10m --platopt 'submit_flags=-A lab' --run-dir 'R %j'")).exits(0);
        assert!(project.read("R %j/wide.nnode=2/execute.log").contains("short 2 4 lab\n"));
    });
}

#[test]
fn refused_and_impossible_jobs_are_reported() {
    with_slurm(|project| {
        project.test("t", "", "");
        project
            .run(&format!("{FLAGS} --platopt queue=none"))
            .exits(1)
            .says("invalid partition specified");
        project
            .run(&format!("{FLAGS} --platopt queue=short"))
            .exits(1)
            .says("can never start (PartitionTimeLimit)");
        project.test("huge", "parameterize : nnode = 9", "");
        let output = project.run(FLAGS).exits(1).says("can never start");
        assert_eq!(project.results(), "huge.nnode=9:notrun t:pass");
        let job = output.stderr.split("job ").nth(1).unwrap().split(' ').next().unwrap();
        assert_eq!(state(project, job), "CANCELLED");
    });
}

#[test]
fn jobs_get_the_environment_and_take_slurms_days() {
    with_slurm(|project| {
        project.test("t", "", "srun printenv MINE; squeue -h -j $SLURM_JOB_ID -o %l");
        let flags = format!("{FLAGS} --platopt walltime=1-00:00:00 --platopt maxqtime=2-0");
        client(
            project,
            &format!("MINE=kept SBATCH_EXPORT=NONE SLURM_EXPORT_ENV=NONE '{VVRUN}' {flags}"),
        );
        assert_eq!(project.printed("t"), "kept\n1-00:00:00");
    });
}

#[test]
fn a_job_waits_for_a_drained_node() {
    with_slurm(|project| {
        client(project, "scontrol update NodeName=spare State=DRAIN Reason=test");
        project.test("t", "parameterize : nnode = 2", "");
        let running = project.spawn(&format!("{FLAGS} --platopt queue=draining"));
        wait_until("the job to wait", || running.so_far().contains(" is waiting"));
        client(project, "scontrol update NodeName=spare State=RESUME");
        running.wait().exits(0);
    });
}

#[test]
fn a_cancelled_job_is_submitted_again() {
    with_slurm(|project| {
        let running = held_run(project, FLAGS);
        client(project, &format!("scancel {}", job_number(&running)));
        finish_held_run(project, running, 2).says("ended early (CANCELLED)");
    });
}

#[test]
fn a_killed_job_is_submitted_again_but_not_for_ever() {
    with_slurm(|project| batch::a_test_that_kills_its_job_is_given_up(project, FLAGS));
}

#[test]
fn an_interrupt_cancels_our_jobs_and_no_others() {
    with_slurm(|project| {
        let other = client(project, "sbatch --parsable --hold -o /dev/null --wrap true");
        let running = held_run(project, FLAGS);
        let ours = job_number(&running);
        running.signal(Signal::INT);
        running.wait().exits(1);
        wait_until("our job to be cancelled", || state(project, &ours) == "CANCELLED");
        assert_eq!(state(project, &other), "PENDING");
        client(project, &format!("scancel {other}"));
        assert!(!is_alive(&project.wait_for("held.pid")));
        assert_eq!(project.results(), "after:notrun done:pass held:notdone");
    });
}

#[test]
fn the_next_run_attaches_to_live_jobs() {
    with_slurm(|project| batch::the_next_run_attaches(project, FLAGS));
}

#[test]
fn a_failed_query_ends_no_job() {
    with_slurm(|project| {
        project.executable(
            "bin/squeue",
            "#!/bin/sh\necho \"$@\" >>\"$P/queries\"; echo controller is down >&2; exit 1",
        );
        let running = held_run(project, FLAGS);
        wait_until("two queries", || {
            fs::read_to_string(project.path("queries")).is_ok_and(|it| it.lines().count() >= 2)
        });
        finish_held_run(project, running, 1).says("controller is down");
    });
}

#[test]
fn an_allocation_is_used_in_place_of_new_jobs() {
    with_slurm(|project| {
        // Neither node can finish, and take the other's share, before both have started.
        let body = r#"echo $SLURMD_NODENAME $RESOURCE_TOTAL_np; touch "$P/$SLURMD_NODENAME"
until [ -e "$P/node1" ] && [ -e "$P/node2" ]; do sleep 0.1; done"#;
        project.executable("bin/sbatch", "#!/bin/sh\nexit 1");
        project.test("t", "parameterize : p = 1 2 3 4 5 6", body);
        let run = |shape: &str| {
            client(project, &format!("salloc {shape} '{VVRUN}' -w {FLAGS}"));
            let mut places: Vec<_> =
                (1..=6).map(|p| project.printed(&format!("t.p={p}"))).collect();
            places.sort();
            places.dedup();
            places
        };
        assert_eq!(run("-N 2 --ntasks-per-node 3"), ["node1 3", "node2 3"]);
        assert_eq!(run("-w node1 -N 1 -c 5 srun"), ["node1 5"]);
    });
}
