//! Platform settings, and the cores and devices that a run may use.

use std::env;

use anyhow::{Context, Result, anyhow, bail};

use crate::cli::{Cli, positive};
use crate::schedule::Size;
use crate::time::parse_seconds;

const KEYS: &str = "batchsys, ppn, dpn, queue, account, QoS, walltime, maxprocs, maxdevices, \
                    maxqtime, maxsubs, variation, submit_flags";

/// What `--platopt`, `VVTEST_PLATFORM_SPECS` and `idplatform.py` say.
#[derive(Clone, Debug, Default)]
pub struct Specs {
    pub batch_system: Option<String>,
    pub cores_per_node: Option<u64>,
    pub devices_per_node: Option<u64>,
    pub queue: Option<String>,
    pub account: Option<String>,
    pub qos: Option<String>,
    pub walltime: Option<f64>,
    pub max_cores: Option<u64>,
    pub max_devices: Option<u64>,
    pub max_queue_time: Option<f64>,
    pub max_submissions: Option<u64>,
    pub submit_flags: Vec<String>,
}

impl Specs {
    /// The settings of the environment and then of the command line; later ones win.
    pub fn given(cli: &Cli) -> Result<Vec<(String, String)>> {
        let variable = env::var("VVTEST_PLATFORM_SPECS").unwrap_or_default();
        let items = variable.split(',').chain(cli.resources.platopt.iter().map(String::as_str));
        let pair = |item: &str| {
            let (key, value) = item
                .split_once('=')
                .with_context(|| format!("the platform setting `{item}` is not KEY=VALUE"))?;
            Ok((key.trim().to_owned(), value.trim().to_owned()))
        };
        items.filter(|item| !item.trim().is_empty()).map(pair).collect()
    }

    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let invalid = |cause: String| anyhow!("the platform setting {key}={value}: {cause}");
        let count = || positive(value).map(Some).map_err(invalid);
        let devices = || if value == "0" { Ok(Some(0)) } else { count() };
        let time = || parse_seconds(value).map(|it| (it > 0.0).then_some(it)).map_err(invalid);
        let text = (!value.is_empty()).then(|| value.to_owned());
        match key {
            "batchsys" | "batch_system" => self.batch_system = text,
            "ppn" | "cores_per_node" | "processors_per_node" => self.cores_per_node = count()?,
            "dpn" | "devices_per_node" => self.devices_per_node = devices()?,
            "queue" | "q" | "partition" => self.queue = text,
            "account" | "PT" => self.account = text,
            "QoS" => self.qos = text,
            "walltime" => self.walltime = time()?,
            "maxprocs" => self.max_cores = count()?,
            "maxdevices" => self.max_devices = devices()?,
            "maxqtime" => self.max_queue_time = time()?,
            "maxsubs" => self.max_submissions = count()?,
            // It picks a dialect of schedulers other than Slurm.
            "variation" => {}
            "submit_flags" | "extra_flags" => {
                self.submit_flags =
                    shlex::split(value).ok_or_else(|| invalid("a quote is not closed".into()))?;
            }
            _ => bail!("`{key}` is not a platform setting; the settings are {KEYS}"),
        }
        Ok(())
    }
}

/// The Slurm allocation that this process is inside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allocation {
    pub nodes: u64,
    /// On the node that has fewest.
    pub cores_per_node: u64,
    pub total_cores: u64,
    /// On this machine, which under `salloc` may not be part of it.
    pub cores_here: Option<u64>,
}

impl Allocation {
    pub fn current() -> Option<Self> {
        env::var_os("SLURM_JOB_ID")?;
        let here = env::var("SLURM_CPUS_ON_NODE").ok().and_then(|it| positive(&it).ok());
        Self::parse(
            &env::var("SLURM_JOB_CPUS_PER_NODE").ok().or(here.map(|it| it.to_string()))?,
            here,
        )
    }

    /// Reads a list such as `72(x2),36`.
    pub fn parse(cores: &str, cores_here: Option<u64>) -> Option<Self> {
        let mut all = Self { nodes: 0, cores_per_node: u64::MAX, total_cores: 0, cores_here };
        for part in cores.split(',') {
            let (cores, nodes) = part.trim_end_matches(')').split_once("(x").unwrap_or((part, "1"));
            let (cores, nodes) = (positive(cores).ok()?, positive(nodes).ok()?);
            all.nodes += nodes;
            all.total_cores = all.total_cores.checked_add(cores * nodes)?;
            all.cores_per_node = all.cores_per_node.min(cores);
        }
        Some(all)
    }
}

/// What a run may use.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub node: Size,
    /// The largest test allowed.
    pub largest: Size,
    /// What a local run keeps busy.
    pub busy: Size,
    pub allocation: Option<Allocation>,
}

impl Machine {
    pub fn new(cli: &Cli, specs: &Specs) -> Self {
        let (given, allocation) = (&cli.resources, Allocation::current());
        let own = || {
            let usable = std::thread::available_parallelism().map_or(1, usize::from);
            usable.min(num_cpus::get_physical()) as u64
        };
        let here =
            allocation.map(|it| it.cores_here.unwrap_or_else(|| own().min(it.cores_per_node)));
        let (devices, max_devices) =
            (given.devices.map(u64::from), given.max_devices.map(u64::from));
        let max_devices = max_devices.or(specs.max_devices);
        let max_cores = given.max_cores.or(allocation.map(|it| it.total_cores)).or(specs.max_cores);
        let node = Size {
            cores: allocation
                .map(|it| it.cores_per_node)
                .or(specs.cores_per_node)
                .or(max_cores)
                .unwrap_or_else(own),
            devices: specs.devices_per_node.or(max_devices).or(devices).unwrap_or(0),
        };
        // On a cluster a test may span any number of nodes.
        let is_open = cli.batch.batch && specs.cores_per_node.is_some() && allocation.is_none();
        let nodes = allocation.map_or(if is_open { 1 << 20 } else { 1 }, |it| it.nodes);
        let largest = Size {
            cores: max_cores.unwrap_or(node.cores * nodes),
            devices: max_devices.unwrap_or(node.devices * nodes),
        };
        let busy = Size {
            cores: given.cores.unwrap_or(largest.cores.min(here.unwrap_or(u64::MAX))),
            devices: devices.or(max_devices).unwrap_or(node.devices),
        };
        Self { node, largest, busy, allocation }
    }
}

#[test]
fn an_allocation_is_read_from_slurms_list() {
    let expected = Allocation { nodes: 3, cores_per_node: 36, total_cores: 180, cores_here: None };
    assert_eq!(Allocation::parse("72(x2),36", None), Some(expected));
    assert_eq!(Allocation::parse("", None), None);
}
