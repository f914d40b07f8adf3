//! Platform settings, and the cores and devices that a run may use.

pub mod allocation;
pub mod client;
pub mod enclosing;
pub mod sites;

pub use allocation::{Allocation, Node};
use anyhow::{Context, Result, anyhow, bail};

use self::enclosing::Enclosing;
use crate::cli::{Cli, positive};
use crate::python::Environment;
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
    pub variation: Option<String>,
    pub submit_flags: Vec<String>,
}

impl Specs {
    /// The settings of the environment and then of the command line; later ones win.
    pub fn given(cli: &Cli, environment: &Environment) -> Result<Vec<(String, String)>> {
        let variable = environment.get("VVTEST_PLATFORM_SPECS").unwrap_or_default();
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
            "variation" => self.variation = text,
            "submit_flags" | "extra_flags" => {
                self.submit_flags =
                    shlex::split(value).ok_or_else(|| invalid("a quote is not closed".into()))?;
            }
            _ => bail!("`{key}` is not a platform setting; the settings are {KEYS}"),
        }
        Ok(())
    }
}

/// What a run may use.
#[derive(Clone, Debug)]
pub struct Machine {
    pub node: Size,
    /// The largest test allowed.
    pub largest: Size,
    /// What a local run keeps busy.
    pub busy: Size,
    pub allocation: Option<Allocation>,
    /// The job of another scheduler that the run is inside.
    pub enclosing: Option<Enclosing>,
}

impl Machine {
    pub fn new(
        cli: &Cli,
        specs: &Specs,
        allocation: Option<Allocation>,
        enclosing: Option<Enclosing>,
    ) -> Self {
        let (given, slurm) = (&cli.resources, allocation.as_ref());
        let own = || {
            let usable = std::thread::available_parallelism().map_or(1, usize::from);
            usable.min(num_cpus::get_physical()) as u64
        };
        let here = slurm.map(|it| it.cores_here.unwrap_or_else(|| own().min(it.node().cores)));
        let here = here.or(enclosing.as_ref().map(|it| it.cores_here));
        let with_gpus = slurm.filter(|it| it.total().devices > 0);
        let (devices, max_devices) =
            (given.devices.map(u64::from), given.max_devices.map(u64::from));
        let max_devices = max_devices.or(specs.max_devices);
        let max_cores = given.max_cores.or(slurm.map(|it| it.total().cores)).or(specs.max_cores);
        let node = Size {
            cores: slurm
                .map(|it| it.node().cores)
                .or(specs.cores_per_node)
                .or(max_cores)
                .unwrap_or_else(own),
            devices: with_gpus
                .map(|it| it.node().devices)
                .or(specs.devices_per_node)
                .or(max_devices)
                .or(devices)
                .unwrap_or(0),
        };
        // In batch jobs a test may span any number of nodes.
        let nodes = slurm
            .map_or(if cli.batch.batch && enclosing.is_none() { 1 << 20 } else { 1 }, |it| {
                it.nodes.len() as u64
            });
        let device_nodes = if specs.devices_per_node.is_some() { nodes } else { 1 };
        let largest = Size {
            // A job may have asked for fewer cores than it can use, so it never makes a test too large.
            cores: max_cores
                .unwrap_or((node.cores * nodes).max(enclosing.as_ref().map_or(0, |it| it.cores))),
            devices: max_devices
                .or(with_gpus.map(|it| it.total().devices))
                .unwrap_or(node.devices * device_nodes),
        };
        let devices_here = with_gpus.map(|it| it.nodes[it.home()].size.devices);
        let busy = Size {
            cores: given.cores.unwrap_or(largest.cores.min(here.unwrap_or(u64::MAX))),
            devices: devices.or(devices_here).or(max_devices).unwrap_or(node.devices),
        };
        Self { node, largest, busy, allocation, enclosing }
    }
}
