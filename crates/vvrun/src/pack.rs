//! Groups tests into batch jobs. It does no I/O.
//!
//! Tests that depend on each other form a unit while they fit in one job. Units go to jobs largest
//! first, each to the job with the least work. A test whose dependencies are spread over several
//! jobs is left for a later round, so no job ever waits on another. The sharing is the rule of the
//! longest processing time (Graham, 1969).

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::schedule::{Need, Size, Work};

/// What a test of unknown runtime counts as, in seconds, when units are formed and balanced.
const NOMINAL_RUNTIME: f64 = 60.0;

/// Work is not spread over more jobs once they would be shorter than this, in seconds.
const SHORTEST_JOB: f64 = 300.0;

/// The machines, and the jobs that the user wants on them.
#[derive(Clone, Copy, Debug)]
pub struct Cluster {
    /// The size of one node.
    pub node: Size,
    /// How many jobs may be queued at once.
    pub job_limit: usize,
    /// How long a job should run, in seconds. With 0 each test gets its own.
    pub job_length: f64,
}

impl Cluster {
    /// The nodes that a test of this size spans.
    fn nodes_for(&self, size: Size) -> u64 {
        let for_devices =
            if self.node.devices == 0 { 0 } else { size.devices.div_ceil(self.node.devices) };
        size.cores.div_ceil(self.node.cores.max(1)).max(for_devices).max(1)
    }

    /// The size of this many nodes.
    pub fn capacity(&self, nodes: u64) -> Size {
        Size { cores: self.node.cores * nodes, devices: self.node.devices * nodes }
    }

    /// The number of nodes, whole or not, that a test keeps from others.
    fn share(&self, size: Size) -> f64 {
        let part = |used: u64, all: u64| if all == 0 { 0.0 } else { used as f64 / all as f64 };
        match self.nodes_for(size) {
            1 => part(size.cores, self.node.cores).max(part(size.devices, self.node.devices)),
            nodes => nodes as f64,
        }
    }
}

/// Where a test stands when a round is packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stand {
    /// It needs a job.
    Waiting,
    /// It is in a job that has not ended.
    Taken,
    /// It has ended, and those that need it may run.
    Done,
}

/// Tests that run together on whole nodes.
#[derive(Clone, Debug)]
pub struct Job {
    /// Their indices, ascending.
    pub tests: Vec<usize>,
    /// The number of nodes.
    pub nodes: u64,
}

impl Job {
    /// The job's own work, which keeps only the dependencies within it.
    pub fn work(&self, all: &[Work]) -> Vec<Work> {
        let within =
            |need: &Need| Some(Need { on: self.tests.binary_search(&need.on).ok()?, ..*need });
        let own = |it: &Work| Work { needs: it.needs.iter().filter_map(within).collect(), ..*it };
        self.tests.iter().map(|&test| own(&all[test])).collect()
    }
}

#[derive(Default)]
struct Unit {
    tests: Vec<usize>,
    nodes: u64,
    /// In node-seconds.
    load: f64,
    known_load: f64,
    /// The nodes that its tests of unknown runtime would fill.
    unknown_share: f64,
    longest_chain: f64,
}

impl Unit {
    fn absorb(&mut self, mut other: Self) {
        self.tests.append(&mut other.tests);
        self.nodes = self.nodes.max(other.nodes);
        self.load += other.load;
        self.known_load += other.known_load;
        self.unknown_share += other.unknown_share;
        self.longest_chain = self.longest_chain.max(other.longest_chain);
    }
}

/// The jobs for the waiting tests that can be submitted now, longest first. Each test of `work`
/// comes after those that it needs.
pub fn pack(work: &[Work], stands: &[Stand], cluster: &Cluster) -> Vec<Job> {
    let mut classes: BTreeMap<u64, Vec<Unit>> = BTreeMap::new();
    for unit in units(work, stands, cluster).into_iter().filter(|it| !it.tests.is_empty()) {
        classes.entry(unit.nodes).or_default().push(unit);
    }
    let mut jobs: Vec<Unit> =
        classes.into_values().flat_map(|units| balance(units, cluster)).collect();
    let length = |it: &Unit| (it.load / it.nodes as f64).max(it.longest_chain);
    jobs.sort_by(|a, b| length(b).total_cmp(&length(a)));
    let job = |Unit { mut tests, nodes, .. }| {
        tests.sort_unstable();
        Job { tests, nodes }
    };
    jobs.into_iter().map(job).collect()
}

fn units(work: &[Work], stands: &[Stand], cluster: &Cluster) -> Vec<Unit> {
    let mut units: Vec<Unit> = Vec::new();
    let mut unit_of: Vec<Option<usize>> = vec![None; work.len()];
    let mut chain_to = vec![0.0f64; work.len()];
    for (test, it) in work.iter().enumerate().filter(|(test, _)| stands[*test] == Stand::Waiting) {
        let needs = || it.needs.iter().map(|need| need.on).filter(|&on| stands[on] != Stand::Done);
        let Some(mut joined) = needs().map(|on| unit_of[on]).collect::<Option<Vec<_>>>() else {
            continue;
        };
        joined.sort_unstable();
        joined.dedup();
        let (runtime, share) = (it.runtime.unwrap_or(NOMINAL_RUNTIME), cluster.share(it.size));
        chain_to[test] = runtime + needs().map(|on| chain_to[on]).fold(0.0, f64::max);
        let own = Unit {
            tests: vec![test],
            nodes: cluster.nodes_for(it.size),
            load: runtime * share,
            known_load: it.runtime.unwrap_or(0.0) * share,
            unknown_share: if it.runtime.is_none() { share } else { 0.0 },
            longest_chain: chain_to[test],
        };
        let Some(&host) = joined.iter().max_by_key(|&&unit| units[unit].tests.len()) else {
            unit_of[test] = Some(units.len());
            units.push(own);
            continue;
        };
        let nodes = joined.iter().map(|&unit| units[unit].nodes).fold(own.nodes, u64::max);
        let load = own.load + joined.iter().map(|&unit| units[unit].load).sum::<f64>();
        // A chain gains nothing from a second node, but tests that could run side by side do.
        let longest = joined.iter().map(|&unit| units[unit].longest_chain).fold(0.0, f64::max);
        let room = cluster.job_length.max(longest + runtime.min(cluster.job_length / 4.0));
        let is_small = (load / nodes as f64).max(own.longest_chain) <= room;
        let wastes_nodes =
            joined.iter().any(|&unit| units[unit].nodes < nodes) && load > SHORTEST_JOB;
        if cluster.job_length <= 0.0 || !is_small || wastes_nodes {
            continue;
        }
        let mut guests: Vec<Unit> = joined
            .iter()
            .filter(|&&it| it != host)
            .map(|&it| std::mem::take(&mut units[it]))
            .collect();
        guests.push(own);
        for guest in guests {
            guest.tests.iter().for_each(|&test| unit_of[test] = Some(host));
            units[host].absorb(guest);
        }
    }
    units
}

/// Shares units of one width among as few jobs as keep the cluster busy.
fn balance(mut units: Vec<Unit>, cluster: &Cluster) -> Vec<Unit> {
    if cluster.job_length <= 0.0 {
        return units;
    }
    let (nodes, limit) = (units[0].nodes as f64, cluster.job_limit.max(1));
    let total = |of: fn(&Unit) -> f64| units.iter().map(of).sum::<f64>() / nodes;
    let is_known = |it: &&Unit| it.unknown_share == 0.0;
    let longest = units.iter().filter(is_known).map(|it| it.longest_chain).fold(0.0, f64::max);
    let jobs_of = |length: f64| (total(|it| it.known_load) / length).ceil() as usize;
    let needed = jobs_of(cluster.job_length.max(longest));
    let count = if needed > limit {
        // Whole waves, so that the last one leaves no node idle.
        needed.next_multiple_of(limit)
    } else {
        let useful = jobs_of(SHORTEST_JOB.min(cluster.job_length).max(longest * 0.9));
        useful.max((total(|it| it.unknown_share) - 1e-9).ceil() as usize).clamp(1, limit)
    };
    let mut jobs: Vec<Unit> = (0..count.min(units.len())).map(|_| Unit::default()).collect();
    let mut lightest: BinaryHeap<_> = (0..jobs.len()).map(|job| Reverse((0, 0, job))).collect();
    units.sort_by(|a, b| b.load.total_cmp(&a.load));
    for unit in units {
        if let Some(Reverse((_, _, job))) = lightest.pop() {
            jobs[job].absorb(unit);
            lightest.push(Reverse((jobs[job].load.to_bits(), jobs[job].tests.len(), job)));
        }
    }
    jobs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::tests::{cores, random_work, work};

    fn sizes(tests: &[Work], job_limit: usize, job_length: f64) -> Vec<usize> {
        let cluster = Cluster { node: cores(2), job_limit, job_length };
        let jobs = pack(tests, &vec![Stand::Waiting; tests.len()], &cluster);
        jobs.iter().map(|job| job.tests.len()).collect()
    }

    #[test]
    fn jobs_are_few_and_full() {
        let child = work(1, None, &[]);
        let study = [child.clone(), child.clone(), child.clone(), work(1, None, &[0, 1, 2])];
        assert_eq!(sizes(&study, 5, 1800.0), [4]);
        assert_eq!(sizes(&study, 5, 0.0), [1, 1, 1]);
        assert_eq!(sizes(&vec![child.clone(); 4], 5, 1800.0), [2, 2]);
        assert_eq!(sizes(&vec![child; 1000], 5, 1800.0), [200; 5]);
        assert_eq!(sizes(&vec![work(1, Some(0.5), &[]); 1000], 5, 1800.0), [1000]);
        assert_eq!(sizes(&vec![work(1, Some(900.0), &[]); 16], 2, 1800.0), [4; 4]);
    }

    #[test]
    fn rounds_place_every_test_once_and_after_what_it_needs() {
        for seed in 0..200 {
            let tests = random_work(seed);
            let cluster = Cluster { node: cores(4), job_limit: 3, job_length: (seed * 20) as f64 };
            let mut stands = vec![Stand::Waiting; tests.len()];
            while stands.contains(&Stand::Waiting) {
                let (before, jobs) = (stands.clone(), pack(&tests, &stands, &cluster));
                assert!(!jobs.is_empty());
                for (job, &test) in
                    jobs.iter().flat_map(|job| job.tests.iter().map(move |it| (job, it)))
                {
                    assert_eq!(std::mem::replace(&mut stands[test], Stand::Done), Stand::Waiting);
                    assert!(tests[test].size.fits(cluster.capacity(job.nodes)));
                    let is_met =
                        |it: &Need| before[it.on] == Stand::Done || job.tests.contains(&it.on);
                    assert!(tests[test].needs.iter().all(is_met));
                }
            }
        }
    }
}
