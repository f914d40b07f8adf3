//! The job of a scheduler other than Slurm that this process is inside.

use std::{env, fs};

use serde::{Deserialize, Serialize};

/// The variables by which a scheduler tells a job what it has.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variables {
    /// Names a file with a host on each line, and after it the number of its cores unless that is 1.
    hosts_file: Option<String>,
    /// Holds hosts, each followed by the number of its cores.
    hosts: Option<String>,
    /// Holds the cores on this host, where the list may show fewer.
    cores: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Enclosing {
    pub system: String,
    /// On the first host, which is where a job's script runs.
    pub cores_here: u64,
    pub cores: u64,
}

impl Enclosing {
    /// The job that these variables describe, if they are set.
    pub fn current(system: &str, variables: &Variables) -> Option<Self> {
        let value = |name: &Option<String>| env::var(name.as_ref()?).ok();
        let from_file = || fs::read_to_string(value(&variables.hosts_file)?).ok();
        let from_list = || {
            let list = value(&variables.hosts)?;
            let words: Vec<&str> = list.split_whitespace().collect();
            Some(words.chunks(2).map(|it| it.join(" ") + "\n").collect())
        };
        let text: String = from_file().or_else(from_list)?;
        let hosts = text.lines().filter_map(|line| {
            let mut words = line.split_whitespace();
            Some((
                words.next()?,
                words.next().and_then(|it| it.parse::<u32>().ok()).map_or(1, u64::from),
            ))
        });
        let first = hosts.clone().next()?.0;
        let listed: u64 = hosts.clone().filter(|it| it.0 == first).map(|it| it.1).sum();
        let cores_here =
            listed.max(value(&variables.cores).and_then(|it| it.parse().ok()).unwrap_or(1));
        let cores = hosts.map(|it| it.1).sum::<u64>() - listed + cores_here;
        Some(Self { system: system.to_owned(), cores_here, cores })
    }
}
