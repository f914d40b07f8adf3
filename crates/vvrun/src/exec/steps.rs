//! The environment that keeps the `srun` and `mpirun` of tests that run side by side apart.
//!
//! Inside a Slurm job, a test is told that the job is just its own share: its nodes, its number of
//! tasks and its GPUs. With `SLURM_EXACT`, a step takes only the cores that it asks for, so Slurm
//! itself gives each step cores that no other has. The scheduler never starts more than fits, so no
//! step waits. MPI launchers read their hosts and slots from the same variables.
//!
//! GPUs must have one chooser, and Slurm knows nothing of those that a script uses without a step.
//! So where tests share a node's GPUs, vvrun chooses: their steps overlap, take all of the node's
//! GPUs, and are bound to the test's own.
//!
//! A test that fits on one node gets the node that its script runs on. A wider one runs alone, on
//! that node and as many of the next as it needs.

use std::env;
use std::path::Path;

use anyhow::Result;

use super::Grant;
use super::srun::{self, HOSTS};
use crate::files;
use crate::platform::{Allocation, Node};
use crate::python::Environment;
use crate::schedule::Size;

/// The nodes of the allocation that a job of ours has, parted by commas.
pub const NODES: &str = "VVRUN_NODES";

const PROLOG: &str = "SLURM_TASK_PROLOG";

/// What describes the shape of a job, and would be taken as a wish for each step.
pub const SHAPE: &[&str] = &[
    "SLURM_CPUS_PER_GPU",
    "SLURM_CPUS_PER_TASK",
    "SLURM_GPUS",
    "SLURM_GPUS_PER_NODE",
    "SLURM_GPUS_PER_SOCKET",
    "SLURM_GPUS_PER_TASK",
    "SLURM_GRES",
    "SLURM_MEM_PER_GPU",
    "SLURM_NTASKS_PER_GPU",
    "SLURM_NTASKS_PER_NODE",
    "SLURM_NTASKS_PER_SOCKET",
    "SLURM_STEP_GRES",
    "SLURM_TRES_PER_TASK",
    "SRUN_CPUS_PER_TASK",
    "SRUN_EXPORT_ENV",
];

/// What a step leaves in the environment about its own binding.
const BINDING: &[&str] =
    &["SLURM_CPU_BIND", "SLURM_CPU_BIND_LIST", "SLURM_CPU_BIND_TYPE", "SLURM_DISTRIBUTION"];

/// The flags that Open MPI, MPICH and Intel MPI add to the `srun` that starts their daemons.
const DAEMON_FLAGS: &[&str] = &[
    "OMPI_MCA_plm_slurm_args",
    "PRTE_MCA_plm_slurm_args",
    "HYDRA_LAUNCHER_EXTRA_ARGS",
    "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS",
];

/// Left alone, every `mpirun` on a machine binds its ranks to the same first cores.
const UNBOUND: &[(&str, &str)] = &[
    ("OMPI_MCA_hwloc_base_binding_policy", "none"),
    ("PRTE_MCA_hwloc_default_binding_policy", "none"),
    ("I_MPI_PIN", "0"),
    ("MV2_ENABLE_AFFINITY", "0"),
];

/// Lets the kernel find free cores for the ranks of a test that shares its machine.
pub fn unbind(environment: &mut Environment) {
    UNBOUND.iter().for_each(|(name, value)| environment.default_to(name, value));
}

/// Whether the user's own step, such as `srun --pty bash`, holds the cores, so that the tests' steps
/// can only overlap it.
pub fn must_overlap() -> bool {
    // The shell that `salloc` starts has one of the last numbers, and holds nothing.
    let is_step = |it: String| it.parse::<u32>().is_ok_and(|it| it < 0xffff_fff0);
    env::var_os("SLURM_OVERLAP").is_some()
        || env::var_os(NODES).is_none() && env::var("SLURM_STEP_ID").is_ok_and(is_step)
}

/// The part of a Slurm allocation that this process runs tests on.
pub struct Steps {
    /// This process's node comes first.
    nodes: Vec<Node>,
    /// The names of all nodes of the allocation, in Slurm's order.
    names: Vec<String>,
    has_gpus: bool,
    must_overlap: bool,
}

impl Steps {
    /// `cores` is the most to use of any node.
    pub fn new(allocation: &Allocation, cores: u64) -> Option<Self> {
        allocation.has_names().then_some(())?;
        let mut nodes = allocation.nodes.clone();
        nodes.swap(0, allocation.home());
        nodes.iter_mut().for_each(|it| it.size.cores = it.size.cores.min(cores));
        let ours = env::var(NODES).ok();
        let is_ours =
            |node: &Node| ours.as_ref().is_none_or(|it| it.split(',').any(|it| it == node.name));
        let home = nodes.remove(0);
        let nodes = [home].into_iter().chain(nodes.into_iter().filter(is_ours)).collect();
        let names = allocation.nodes.iter().map(|it| it.name.clone()).collect();
        Some(Self {
            nodes,
            names,
            has_gpus: allocation.total().devices > 0,
            must_overlap: must_overlap(),
        })
    }

    /// The GPUs of this process's node, if the allocation has any.
    pub fn gpus_here(&self) -> Option<u64> {
        self.has_gpus.then_some(self.nodes[0].size.devices)
    }

    /// Describes a test's share. `wrappers` is the directory of our `srun`.
    pub fn describe(
        &self,
        grant: &Grant,
        wrappers: &str,
        environment: &mut Environment,
    ) -> Result<()> {
        let (cores, gpus) = (grant.cores.len() as u64, grant.devices.len() as u64);
        let wanted = Size { cores, devices: if self.has_gpus { gpus } else { 0 } };
        let mut room = Size::default();
        let lacks_room = |node: &&Node| {
            let is_needed = !wanted.fits(room);
            room = if is_needed { room + node.size } else { room };
            is_needed
        };
        let mut nodes: Vec<&Node> = self.nodes.iter().take_while(lacks_room).collect();
        // Launchers pair their slots with Slurm's steps by position.
        nodes.sort_by_cached_key(|node| self.names.iter().position(|it| *it == node.name));
        let mut left = cores;
        let mut tasks = Vec::new();
        for (at, node) in nodes.iter().enumerate() {
            // As evenly as the nodes allow, and at least one each.
            let later: u64 = nodes[at + 1..].iter().map(|it| it.size.cores).sum();
            let even = left.div_ceil((nodes.len() - at) as u64).min(node.size.cores);
            tasks.push(even.max(left.saturating_sub(later)).max(1));
            left = left.saturating_sub(tasks[at]);
        }

        let in_step = if environment.get("SLURM_STEP_ID").is_some() { BINDING } else { &[] };
        SHAPE.iter().chain(in_step).for_each(|it| environment.remove(it));
        let names: Vec<&str> = nodes.iter().map(|it| &*it.name).collect();
        let counts: Vec<String> = tasks.iter().map(u64::to_string).collect();
        for (variables, value) in [
            (&["SLURM_JOB_NODELIST", "SLURM_NODELIST", NODES][..], names.join(",")),
            (&["SLURM_JOB_NUM_NODES", "SLURM_NNODES"], nodes.len().to_string()),
            (&["SLURM_NTASKS", "SLURM_NPROCS"], cores.to_string()),
            (&["SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE"], counts.join(",")),
            (&["SLURM_EXPORT_ENV"], "ALL".to_owned()),
            // A test that does not declare its `np` may still start several ranks.
            (&["OMPI_MCA_rmaps_base_oversubscribe"], "1".to_owned()),
        ] {
            variables.iter().for_each(|it| environment.set(it, &value));
        }
        if self.has_gpus {
            environment.set("SLURM_GPUS", gpus);
        }
        // Under `salloc` on a login node, only steps can reach a GPU, and Slurm may choose.
        let is_on_node = nodes.len() == 1 && environment.get("SLURMD_NODENAME").is_some();
        let shares_gpus = is_on_node && (1..room.devices).contains(&wanted.devices);
        if shares_gpus {
            bind_gpus(grant, room.devices, wrappers, environment);
        }
        if self.must_overlap || shares_gpus {
            // Slurm keeps no account of steps that overlap, and would bind them all to the same cores.
            environment.set("SLURM_OVERLAP", 1);
            environment.set("SLURM_CPU_BIND", "none");
        } else if nodes.len() == 1 && cores < room.cores {
            share_node(cores, room.cores, environment);
        }

        if is_on_node {
            environment.set("SLURM_CPUS_ON_NODE", cores);
            // Hydra hands this script's list of GPUs to its ranks, where a step would renumber them.
            environment.default_to("HYDRA_LAUNCHER", "fork");
            environment.default_to("I_MPI_HYDRA_BOOTSTRAP", "fork");
        }

        let others: Vec<&str> =
            self.names.iter().map(|it| &**it).filter(|it| !names.contains(it)).collect();
        if !others.is_empty() && environment.get(HOSTS).is_none() {
            // A test that does not declare its `np` may start a rank on each core.
            let slots = if nodes.len() == 1 { vec![room.cores.max(cores)] } else { tasks };
            let hosts = write_hosts(&names, &slots, wrappers)?;
            environment.set(HOSTS, &hosts);
            environment.set(srun::OUR_HOSTS, hosts);
        }
        let path = environment.get("PATH").unwrap_or_default();
        let on_path = || files::on_path("srun", &path)?.to_str().map(str::to_owned);
        if (shares_gpus || !others.is_empty())
            && let Some(program) = environment.get(srun::PROGRAM).or_else(on_path)
        {
            environment.set(srun::PROGRAM, program);
            environment.set(srun::OTHER_NODES, others.join(","));
            environment.set("PATH", format!("{wrappers}:{path}"));
        }
        Ok(())
    }
}

/// Writes the file that keeps an `srun` that is called by its full path on these nodes. It has a
/// line for each task, and is named for its content, so tests can share it.
fn write_hosts(names: &[&str], slots: &[u64], directory: &str) -> Result<String> {
    let lines =
        names.iter().zip(slots).map(|(name, &count)| format!("{name}\n").repeat(count as usize));
    let text: String = lines.collect();
    let path = format!("{directory}/hosts.{}", sha1_smol::Sha1::from(&text).digest());
    if !Path::new(&path).exists() {
        files::replace(path.as_ref(), |out| Ok(out.write_all(text.as_bytes())?))?;
    }
    Ok(path)
}

/// Binds a test's steps to its own of the `all` GPUs of its node.
fn bind_gpus(grant: &Grant, all: u64, wrappers: &str, environment: &mut Environment) {
    // `--gpu-bind` and CUDA number alike: from 0 if a cgroup hides the other jobs' GPUs.
    let visible = environment.get("CUDA_VISIBLE_DEVICES").unwrap_or_default();
    let names = grant.device_names(&visible);
    let number = |(name, &id): (&String, &u64)| name.parse().unwrap_or(id as u32);
    let gpus: Vec<u32> = names.iter().zip(&grant.devices).map(number).collect();
    environment.set("SLURM_GPUS", all);
    environment.set("SLURM_GPU_BIND", srun::binding([&gpus[..]]));
    environment.set(srun::GPUS, Vec::from_iter(gpus.iter().map(u32::to_string)).join(","));

    // The prolog gets the GPUs of the node and of the test, as CUDA and as Slurm number them.
    let global = environment.get("SLURM_STEP_GPUS").or_else(|| environment.get("SLURM_JOB_GPUS"));
    let global = global.unwrap_or_default();
    environment.set("VVRUN_OWN_DEVICES", names.join(","));
    environment.set("VVRUN_NODE_DEVICES", visible);
    environment.set("VVRUN_OWN_GPUS", grant.device_names(&global).join(","));
    environment.set("VVRUN_NODE_GPUS", global);
    environment.set(srun::USERS_PROLOG, environment.get(PROLOG).unwrap_or_default());
    environment.set(PROLOG, format!("{wrappers}/prolog"));
}

/// By default a step takes all of the job's cores and memory on its node, and the others wait.
fn share_node(cores: u64, of: u64, environment: &mut Environment) {
    environment.set("SLURM_EXACT", 1);
    let memory = environment.get("SLURM_MEM_PER_NODE").and_then(|it| it.parse::<u64>().ok());
    if let Some(memory) = memory.filter(|&it| it > 0) {
        environment.set("SLURM_MEM_PER_NODE", (memory * cores / of).max(1));
    }
    // One daemon starts all the ranks of a node, so it needs all their cores.
    for name in DAEMON_FLAGS {
        let given = environment.get(name).unwrap_or_default();
        environment.set(name, format!("--cpus-per-task={cores} {given}").trim_end());
    }
}
