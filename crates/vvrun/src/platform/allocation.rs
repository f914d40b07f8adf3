//! The Slurm allocation that this process is inside.

use std::env;
use std::process::Command;

use anyhow::{Context, Result};

use super::client;
use crate::cli::positive;
use crate::messages;
use crate::schedule::Size;

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    /// The allocation's part of it.
    pub size: Size,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Allocation {
    /// At least one. They have no names and no devices until [`survey`](Self::survey).
    pub nodes: Vec<Node>,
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

    /// Reads a list of cores such as `72(x2),36`.
    pub fn parse(cores: &str, cores_here: Option<u64>) -> Option<Self> {
        let mut nodes = Vec::new();
        for part in cores.split(',') {
            let (cores, count) = part.trim_end_matches(')').split_once("(x").unwrap_or((part, "1"));
            let size = Size { cores: positive(cores).ok()?, devices: 0 };
            let length = nodes.len() + positive(count).ok()? as usize;
            nodes
                .resize((length <= 1 << 20).then_some(length)?, Node { name: String::new(), size });
        }
        Some(Self { nodes, cores_here })
    }

    /// Finds the nodes' names and GPUs. In a container Slurm's clients may be missing, and tests can
    /// still run there.
    pub fn survey(&mut self) {
        if let Err(error) = self.ask() {
            messages::warn(format_args!("{error:#}"));
        }
    }

    pub fn has_names(&self) -> bool {
        self.nodes.iter().all(|it| !it.name.is_empty())
    }

    /// Slurm has to be asked only if there are several nodes.
    fn ask(&mut self) -> Result<()> {
        let variable = |name| env::var(name).unwrap_or_default();
        if let ([only], Some(_)) = (&mut self.nodes[..], self.cores_here) {
            only.name = variable("SLURM_JOB_NODELIST");
            only.size.devices = variable("SLURM_GPUS_ON_NODE").parse().unwrap_or(0);
            return Ok(());
        }
        let scontrol = |arguments: &[&str]| {
            client::output(Command::new("scontrol").args(arguments))
                .context("cannot list the nodes of the Slurm allocation")
        };
        let names = scontrol(&["show", "hostnames", &variable("SLURM_JOB_NODELIST")])?;
        self.nodes
            .iter_mut()
            .zip(names.lines())
            .for_each(|(node, name)| node.name = name.to_owned());
        let details = scontrol(&["--details", "show", "job", &variable("SLURM_JOB_ID")])?;
        for (list, count) in gpus(&details) {
            let names = scontrol(&["show", "hostnames", list])?;
            let names: Vec<&str> = names.lines().collect();
            let those = self.nodes.iter_mut().filter(|it| names.contains(&&*it.name));
            those.for_each(|it| it.size.devices = count);
        }
        Ok(())
    }

    pub fn total(&self) -> Size {
        self.nodes.iter().fold(Size::default(), |sum, it| sum + it.size)
    }

    /// The cores that every node has, and the devices that some node has.
    pub fn node(&self) -> Size {
        let sizes = || self.nodes.iter().map(|it| it.size);
        Size {
            cores: sizes().map(|it| it.cores).min().unwrap_or(1),
            devices: sizes().map(|it| it.devices).max().unwrap_or(0),
        }
    }

    /// The node that this process is on, or else the first.
    pub fn home(&self) -> usize {
        let name = env::var("SLURMD_NODENAME").unwrap_or_default();
        self.nodes.iter().position(|it| it.name == name).unwrap_or(0)
    }
}

/// The lists of nodes that have GPUs, from lines such as `Nodes=n[1-2] GRES=gpu:a100:2(IDX:0,3)`.
pub fn gpus(details: &str) -> impl Iterator<Item = (&str, u64)> {
    details.lines().filter_map(|line| {
        let nodes = line.trim().strip_prefix("Nodes=")?.split(' ').next()?;
        let kinds =
            line.split_once(" GRES=")?.1.split(',').filter_map(|it| it.strip_prefix("gpu:"));
        let count = |it: &str| it.split('(').next()?.rsplit(':').next()?.trim().parse::<u32>().ok();
        Some((nodes, kinds.filter_map(count).map(u64::from).sum())).filter(|it| it.1 > 0)
    })
}

#[test]
fn slurms_lists_are_read() {
    let all = Allocation::parse("72(x2),36", None).unwrap();
    assert_eq!((all.nodes.len(), all.node().cores, all.total().cores), (3, 36, 180));
    assert_eq!(Allocation::parse("", None), None);
    let details = "JOB_GRES=gpu:5\n Nodes=a[1-2] Mem=0 GRES=gpu:v100:2(IDX:0,3),gpu:t4:1(IDX:1)\n \
                   Nodes=b Mem=0 GRES=";
    assert_eq!(Vec::from_iter(gpus(details)), [("a[1-2]", 3)]);
}
