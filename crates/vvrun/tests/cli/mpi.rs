//! Tests that start ranks on the real Slurm. Each rank reports where it runs, and then waits for all
//! the others, so the tests pass only if they run side by side.

use std::collections::BTreeSet;

use crate::project::{Project, VVRUN};
use crate::slurm::{FLAGS, client, with_slurm};

const RANK: &str = r#"#!/bin/sh
# MPICH gives its ranks the script's variables, so its daemon knows better.
node=$(tr '\0' '\n' </proc/$PPID/environ | sed -n 's/^SLURMD_NODENAME=//p')
echo "rank ${node:-$SLURMD_NODENAME} cores=$SLURM_CPUS_ON_NODE gpus=$CUDA_VISIBLE_DEVICES"
touch "$P/ranks/$$"
until [ "$(ls "$P/ranks" | wc -l)" -ge "$1" ]; do sleep 0.2; done
"#;

/// The cluster has only loopback, and runs as root.
const OPEN_MPI: &str = "mpirun.openmpi --allow-run-as-root --mca oob_tcp_if_include lo";
const LAUNCHERS: [&str; 3] = ["srun", OPEN_MPI, "mpirun.mpich"];

/// Runs `count` tests of two ranks, and returns each one's lines: the script's node, then the ranks'.
fn pairs(
    project: &Project,
    count: usize,
    header: &str,
    launcher: &str,
    line: &str,
) -> Vec<Vec<String>> {
    let values = Vec::from_iter((1..=count).map(|it| it.to_string())).join(" ");
    let header =
        format!("parameterize : np = 2\nparameterize : p = {values}\ntimeout : 100\n{header}");
    let body = format!("echo script $SLURMD_NODENAME; {launcher} -n 2 $P/rank {}", 2 * count);
    project.executable("rank", RANK).test("t", &header, &body);
    client(project, &format!("rm -rf ranks; mkdir ranks; {line} -w --minimal-xdirs"));
    let lines = |p| {
        let log = project.printed(&format!("t.p={p}"));
        log.lines()
            .filter(|it| it.starts_with("rank ") || it.starts_with("script "))
            .map(str::to_owned)
            .collect()
    };
    (1..=count).map(lines).collect()
}

/// Checks that each test's ranks were on its script's node, and returns the places that they name.
#[track_caller]
fn places(tests: &[Vec<String>]) -> String {
    for lines in tests {
        let nodes = BTreeSet::from_iter(lines.iter().map(|it| it.split(' ').nth(1)));
        assert!(lines.len() == 3 && nodes.len() == 1 && lines[1] == lines[2], "{lines:?}");
    }
    let mut places = Vec::from_iter(tests.iter().map(|it| &it[1]["rank ".len()..]));
    places.sort_unstable();
    places.join("; ")
}

#[test]
fn the_tests_of_a_job_share_its_node() {
    with_slurm(|project| {
        let line = format!("'{VVRUN}' {FLAGS} --platopt ppn=8 --platopt 'submit_flags=-w node2'");
        for launcher in LAUNCHERS {
            let found = places(&pairs(project, 4, "", launcher, &line));
            assert_eq!(found, ["node2 cores=2 gpus="; 4].join("; "), "{launcher}");
        }
    });
}

#[test]
fn the_tests_of_a_job_have_their_own_gpus() {
    with_slurm(|project| {
        for gpus in ["--gres=gpu:2", "--gpus-per-node=2"] {
            let line = format!(
                "'{VVRUN}' {FLAGS} --platopt ppn=4 --platopt dpn=2 --platopt 'submit_flags=-w node1 {gpus}'"
            );
            let tests = pairs(project, 2, "parameterize : ndevice = 1", "srun", &line);
            let found = places(&tests);
            assert!(
                tests[0][1] != tests[1][1] && !found.contains("=;") && !found.contains(','),
                "{found}"
            );
        }
    });
}

#[test]
fn the_tests_of_an_allocation_have_their_own_nodes_and_gpus() {
    with_slurm(|project| {
        let line = format!("salloc -N2 --ntasks-per-node=4 --gpus-per-node=4 '{VVRUN}' --batch");
        let expected = "node1 cores=2 gpus=0,1; node1 cores=2 gpus=2,3; node2 cores=2 gpus=0,1; node2 cores=2 gpus=2,3";
        for launcher in LAUNCHERS {
            let found = places(&pairs(project, 4, "parameterize : ndevice = 2", launcher, &line));
            // Steps that share a node's GPUs overlap, and so see all its cores.
            assert_eq!(found.replace("cores=4", "cores=2"), expected, "{launcher}");
        }
    });
}

#[test]
fn gpu_tests_with_and_without_srun_never_share_a_gpu() {
    with_slurm(|project| {
        project.executable("rank", RANK);
        let tests = [
            ("a", "1,1", ""),
            ("b", "1,1", "srun"),
            ("c", "2,2", "srun -n 2 --gpus-per-task=1"),
            ("d", "1,1", "/usr/bin/srun"),
            ("e", "1,1", "srun --gres=gpu:1"),
            ("f", "1,1", ""),
            ("g", "1,1", "srun -G 1"),
        ];
        for (name, size, launcher) in tests {
            let header = format!("parameterize : np,ndevice = {size}\ntimeout : 100");
            let body = format!("echo given $CUDA_VISIBLE_DEVICES; {launcher} $P/rank 8");
            project.test(name, &header, &body);
        }
        let line = format!("salloc -N2 --ntasks-per-node=4 --gpus-per-node=4 '{VVRUN}' --batch");
        client(project, &format!("mkdir ranks; {line} --minimal-xdirs"));
        let mut used = BTreeSet::new();
        for (name, ..) in tests {
            let log = project.printed(&format!("{name}."));
            let given: Vec<_> = log.lines().next().unwrap()["given ".len()..].split(',').collect();
            for rank in log.lines().filter(|it| it.starts_with("rank ")) {
                let (node, gpu) = (rank.split(' ').nth(1), rank.rsplit('=').next().unwrap());
                assert!(given.contains(&gpu) && used.insert(format!("{node:?} {gpu}")), "{log}");
            }
        }
        assert_eq!(used.len(), 8);
    });
}

#[test]
fn srun_by_its_full_path_keeps_to_the_tests_node_and_gpus() {
    with_slurm(|project| {
        // With cores to spare on the first node, Slurm would put every step there.
        let line = format!("salloc -N2 --ntasks-per-node=4 '{VVRUN}' --batch --batch-length 0");
        let found = places(&pairs(project, 2, "", "/usr/bin/srun", &line));
        assert_eq!(found, "node1 cores=2 gpus=; node2 cores=2 gpus=");
        // Slurm gives both steps the first GPU, which only one of the tests has.
        let body = r#"touch "$P/$p"; until [ -e "$P/1" ] && [ -e "$P/2" ]; do sleep 0.1; done
            /usr/bin/srun --gpus=1 true"#;
        project.test("t", "parameterize : p,ndevice = 1,1 2,1", body);
        let flags = "--platopt dpn=2 --platopt 'submit_flags=-w node1 --gres=gpu:2'";
        let output = project.run(&format!("-w {FLAGS} {flags}")).exits(1);
        output.says("is not this test's").says("1 pass");
    });
}

#[test]
fn an_allocation_with_a_total_of_gpus_runs_narrow_and_wide_tests() {
    with_slurm(|project| {
        let line = format!("salloc -N2 --ntasks-per-node=2 --gpus=4 '{VVRUN}' --batch");
        assert_eq!(
            places(&pairs(project, 2, "", "srun", &line)),
            "node1 cores=2 gpus=; node2 cores=2 gpus="
        );
        project.test("t", "parameterize : ndevice = 2", "srun $P/rank 0");
        for (at, launcher) in LAUNCHERS.iter().enumerate() {
            project.test(
                &format!("wide{at}"),
                "parameterize : np = 3",
                &format!("{launcher} -n 3 $P/rank 0"),
            );
        }
        client(project, &line);
        assert_eq!(
            project.printed("t.ndevice=2").split("gpus=").nth(1).unwrap().split(',').count(),
            2
        );
        for at in 0..LAUNCHERS.len() {
            let log = project.printed(&format!("wide{at}.np=3"));
            let mut counts = ["rank node1", "rank node2"].map(|it| log.matches(it).count());
            counts.sort_unstable();
            assert_eq!(counts, [1, 2], "{log}");
        }
    });
}

#[test]
fn a_run_inside_a_step_of_the_users_own_shares_that() {
    with_slurm(|project| {
        let line = format!("salloc -w node1 -n1 -c4 --gpus=4 srun -c4 '{VVRUN}'");
        let found = places(&pairs(project, 2, "parameterize : ndevice = 2", "srun", &line));
        assert_eq!(found, "node1 cores=4 gpus=0,1; node1 cores=4 gpus=2,3");
    });
}

#[test]
fn launchers_on_a_shared_machine_are_told_not_to_bind_unless_the_user_says() {
    let mut project = Project::new();
    project.environment.push(("I_MPI_PIN", "1".into()));
    project.test(
        "t",
        "parameterize : p = 1 2",
        "echo $OMPI_MCA_hwloc_base_binding_policy $I_MPI_PIN",
    );
    project.run("").exits(0);
    assert_eq!(project.printed("t.p=1"), "none 1");
}
