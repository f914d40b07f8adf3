//! The batch systems that are described as data: PBS through Slurm's Torque front ends, a real Grid
//! Engine, and stand-ins that print what the others' manuals show.

use std::env;
use std::path::PathBuf;

use rustix::process::Signal;

use crate::batch::{self, finish_held_run, held_run, job_number};
use crate::project::{Project, is_alive, skip, wait_until};
use crate::slurm::{client, with_slurm};

const PBS: &str = "--batch --platopt batchsys=pbs --platopt ppn=2";
const SGE: &str = "--batch --platopt batchsys=sge --platopt ppn=2";

/// Waits are short, as a job that has left the queue is believed only after one.
const QUICK: [(&str, &str); 2] =
    [("VVTEST_BATCH_SLEEP_LENGTH", "0.5"), ("VVTEST_BATCH_CHECK_TIMEOUT", "2")];

/// A project whose `bin`, and then these directories, come first on `PATH`.
fn quick_project(programs: Option<PathBuf>) -> Project {
    let (mut project, path) = (Project::new(), env::var_os("PATH").unwrap());
    let all = [project.path("bin")].into_iter().chain(programs).chain(env::split_paths(&path));
    project.environment.push(("PATH", env::join_paths(all).unwrap()));
    project.environment.extend(QUICK.map(|it| (it.0, it.1.into())));
    project
}

/// Runs `test` on each real system, with the flags that name it.
fn with_each(test: impl Fn(&Project, &str)) {
    for (variable, flags) in [("VVRUN_TEST_SLURM", PBS), ("VVRUN_TEST_SGE", SGE)] {
        match env::var_os(variable) {
            Some(cluster) => test(&quick_project(Some(PathBuf::from(cluster).join("bin"))), flags),
            None => skip(&format!("a part needs {variable}; see crates/vvrun/tests/*.sh")),
        }
    }
}

#[test]
fn jobs_get_the_environment_and_their_cores_in_any_directory() {
    with_each(|project, flags| {
        let meet = "touch $P/$p; until [ -e $P/1 ] && [ -e $P/2 ]; do sleep 0.1; done";
        project.test("t", "parameterize : p = 1 2", meet);
        project.run(&format!("{flags} --run-dir 'R: $x'")).exits(0).says("2 test(s) on 1 node(s)");
        project.run(&format!("{flags} --platopt queue=none")).exits(1).says("`qsub` failed");
    });
    with_slurm(|project| {
        project.test("t", "parameterize : nnode = 2", "echo $SLURM_NNODES $SLURM_NTASKS");
        project.run(&format!("{PBS} --platopt variation=select")).exits(0);
        assert_eq!(project.printed("t.nnode=2"), "2 4");
    });
}

#[test]
fn a_deleted_job_is_submitted_again() {
    with_each(|project, flags| {
        let running = held_run(project, flags);
        client(project, &format!("qdel {}", job_number(&running)));
        finish_held_run(project, running, 2).says("ended early");
    });
}

#[test]
fn the_next_run_attaches_to_live_jobs() {
    with_each(batch::the_next_run_attaches);
}

#[test]
fn an_interrupt_cancels_our_jobs_and_no_others() {
    with_each(|project, flags| {
        let terse = if flags == SGE { "-terse" } else { "" };
        let other = client(project.file("job", "#!/bin/sh\n"), &format!("qsub {terse} -h job"));
        let running = held_run(project, flags);
        running.signal(Signal::INT);
        running.wait().exits(1).says("cancelling 1 batch job");
        wait_until("the test to end", || !is_alive(&project.wait_for("held.pid")));
        let waiting = if flags == SGE { " hqw " } else { " Q " };
        let queue = client(project, "qstat");
        assert!(
            queue
                .lines()
                .any(|it| it.trim().starts_with(&format!("{other} ")) && it.contains(waiting)),
            "{queue}"
        );
        client(project, &format!("qdel {other}"));
    });
}

/// A system's name, its programs, how it answers a submission, and how it lists the job `$id` named
/// `$name` in the state `$state`. Then its words for running and for failed.
type StandIn = (&'static str, [&'static str; 3], &'static str, &'static str, [&'static str; 2]);

const STAND_INS: &[StandIn] = &[
    (
        "pbs",
        ["qsub", "qstat", "qdel"],
        "41.server",
        "Job Id: $id\n    Job_Name = $name\n    Job_Owner = a@b\n    job_state = $state\n",
        ["R", "F"],
    ),
    (
        "lsf",
        ["bsub", "bjobs", "bkill"],
        "Job <41> is submitted to default queue <normal>.",
        "$id $state $name",
        ["RUN", "EXIT"],
    ),
    (
        "flux",
        ["flux-batch", "flux-jobs", "flux-cancel"],
        "ƒ41",
        "ƒ$id $state $name",
        ["RUN", "TIMEOUT"],
    ),
    (
        "moab",
        ["msub", "showq", "mjobctl"],
        "\nMoab.41",
        r#"<Data><queue count=\"1\"><job DRMJID=\"7.a\" GJID=\"8\" JobID=\"$id\" JobName=\"$name\" State=\"$state\"></job></queue></Data>"#,
        ["Running", "Removed"],
    ),
];

/// Submitting starts the script. The status program runs the shell text in `$P/answer`, in which
/// `list ID NAME STATE` prints a job.
fn stand_in([submit, status, cancel]: [&str; 3], reply: &str, listing: &str) -> Project {
    let project = quick_project(None);
    let start = "echo \"$*\" | grep -o 'v[0-9a-f]\\{10\\}-[0-9]*' >$P/name; ./job.sh </dev/null >/dev/null 2>&1 &";
    let list =
        format!("list() {{ id=$1 name=$2 state=$3; echo \"{listing}\"; }}; ours=$(cat $P/name)");
    project.executable("bin/flux", "#!/bin/sh\nprogram=flux-$1; shift; exec $program \"$@\"");
    project.executable(&format!("bin/{submit}"), &format!("#!/bin/sh\n{start}\necho '{reply}'"));
    project.executable(
        &format!("bin/{status}"),
        &format!("#!/bin/sh\n{list}; echo >>$P/queries; . $P/answer"),
    );
    project.executable(&format!("bin/{cancel}"), "#!/bin/sh\necho \"$*\" >>$P/cancelled");
    project.file("queries", "").file("cancelled", "");
    project
}

/// Gives this answer for longer than a missing job would be waited for.
fn answer(project: &Project, text: &str) {
    project.file("queries", "").file("next", text);
    std::fs::rename(project.path("next"), project.path("answer")).unwrap();
    wait_until("queries", || project.read("queries").len() >= 7);
}

#[test]
fn no_failed_query_and_no_unknown_state_ends_a_job() {
    std::thread::scope(|scope| {
        for &(system, programs, reply, listing, [running, _]) in STAND_INS {
            scope.spawn(move || {
                let project = stand_in(programs, reply, listing);
                project.file("answer", format!("list 41 $ours {running}"));
                let run = held_run(&project, &format!("--batch --platopt batchsys={system}"));
                answer(&project, "echo cannot reach the server >&2; exit 1");
                answer(&project, "echo the server is busy");
                answer(&project, "list 41 $ours NEW");
                answer(&project, &format!("list 9 other {running}; list 41 $ours ''"));
                // One listing leaves the job out, again and again.
                answer(&project, &format!("list 9 other {running}; [ $(($(wc -c <$P/queries) % 2)) = 0 ] || list 41 $ours {running}"));
                let output = finish_held_run(&project, run, 1).says("cannot reach").says("is in the state NEW");
                assert_eq!(output.stdout.matches("Submitted").count(), 1, "{system}");
            });
        }
    });
}

#[test]
fn only_a_job_that_is_listed_under_our_name_is_cancelled() {
    for &(system, programs, reply, listing, [running, failed]) in STAND_INS {
        for (text, expected) in [
            (
                format!(
                    "list 7 other {running}; list 41 $ours {running}; list 8 ${{ours}}0 {running}"
                ),
                "41",
            ),
            (format!("list 41 reused {running}"), ""),
            ("exit 1".to_owned(), ""),
        ] {
            let project = stand_in(programs, reply, listing);
            project.file(
                "answer",
                format!("[ -s $P/cancelled ] && list 41 $ours {failed} && exit; {text}"),
            );
            let run = held_run(&project, &format!("--batch --platopt batchsys={system}"));
            run.signal(Signal::INT);
            run.wait().exits(1);
            assert_eq!(
                project.read("cancelled").replace(|it: char| !it.is_ascii_digit(), ""),
                expected,
                "{system}"
            );
            project.file("go", "");
        }
    }
}

#[test]
fn a_site_describes_its_own_and_is_told_of_mistakes() {
    let project = stand_in(["put", "look", "drop"], "17", "$name:$id:$state");
    let site = "watch = []\n[schedulers.site]\nsubmit = ['put $name', '--queue=$queue', '$script']\nstatus = ['look']\n\
                job = '(?<name>.*):(?<id>.*):(?<state>.*)'\ncancel = ['drop $id']\nstuck = ['never']\n";
    project.file("vvrun.toml", site).file("answer", "list 17 $ours going").test("t", "", "");
    project.run("--batch --platopt batchsys=site").exits(0);
    project.executable(
        "bin/put",
        "#!/bin/sh\necho $1 >$P/name; printf '[%s]' \"$@\" >$P/words; echo 17",
    );
    let output = project
        .file("answer", "list 17 $ours never")
        .run("-R --batch --platopt batchsys=site --platopt 'queue=a $(b)'");
    output.exits(1).says("can never start");
    assert!(
        project.read("words").ends_with("[--queue=a $(b)][./job.sh]")
            && project.read("cancelled") == "17\n"
    );
    for (old, new, message) in [
        ("$queue", "$qeue", "there is no `$qeue`"),
        ("put $name", "put", "needs `$name`"),
        ("put $name", "put $name $flags", "`$flags` needs a group of its own"),
        ("'$script'", "'$qos $script'", "`$qos` needs a group of its own"),
        ("'look'", "'look $ids'", "`$ids` needs a group of its own"),
        ("drop $id", "drop --all", "cancels no other job"),
        ("<state>", "<status>", "needs a group"),
        ("stuck", "stuk", "unknown field"),
    ] {
        project.file("vvrun.toml", site.replace(old, new)).run("").exits(1).says(message);
    }
    project
        .file("vvrun.toml", "")
        .run("--batch --platopt batchsys=site")
        .exits(1)
        .says("no batch system `site`");
}

#[test]
fn a_job_has_time_to_confirm_a_regression() {
    let project = quick_project(None);
    project.executable("bin/qsub", "#!/bin/sh\necho \"$*\" >&2; exit 1");
    project.test("t", "timeout : 1000\nperformance : runtime = history +10%", "");
    project.run("--save-results=saved").exits(1).says("no history");
    project.run(&format!("-R --save-results=saved {PBS}")).exits(1).says("walltime=00:55:00");
}

#[test]
fn inside_a_job_nothing_is_submitted_and_its_cores_are_used() {
    for (variable, value, hosts) in [
        ("PBS_NODEFILE", "hosts", "a\na\na\nb\nb\nb\n"),
        ("PE_HOSTFILE", "hosts", "a 3 all.q@a UNDEFINED\nb 3 all.q@b UNDEFINED\n"),
        ("LSB_MCPU_HOSTS", "a 3 b 3", ""),
    ] {
        let mut project = Project::new();
        project.environment.push((variable, value.into()));
        project.file("hosts", hosts).test("t", "parameterize : np = 6", "");
        let output =
            project.run("--batch --platopt batchsys=lsf").exits(0).says("using the 3 cores");
        assert_eq!(output.started(), "t.np=6");
    }
}
