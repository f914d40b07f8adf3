//! Decides which test starts next. It reads no clock and starts no process.
//!
//! The ready test at the head of the longest chain goes first. A wider one goes before it as long
//! as the chain would still end with the rest of the work, because narrow tests fill gaps and wide
//! ones leave them. While the chosen test waits for cores, another may go ahead only if that cannot
//! hold it up: it is expected to end in time, or uses cores that the waiting test will not need.
//! This is list scheduling by critical path (Graham, 1969) with EASY backfilling (Lifka, 1995).
//!
//! A test that takes named resources is not considered while its pools are short, so it holds no
//! cores back. It starts at the latest when nothing else is running.
//!
//! Invariants: the running tests never take more than the capacity or a pool, and a test starts only
//! when all that it needs have ended with a result that it accepts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

use crate::resources::{Amounts, Demands};
use crate::{Accept, Status};

/// Cores and devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Size {
    /// The number of cores.
    pub cores: u64,
    /// The number of devices, such as GPUs.
    pub devices: u64,
}

impl Size {
    /// Whether there is room for it in `room`.
    pub fn fits(self, room: Self) -> bool {
        self.cores <= room.cores && self.devices <= room.devices
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { cores: self.cores + other.cores, devices: self.devices + other.devices }
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { cores: self.cores - other.cores, devices: self.devices - other.devices }
    }
}

/// A dependency of one piece of work on an earlier one in the same list.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Need {
    /// The earlier one's index.
    pub on: usize,
    /// The results that will do.
    pub accept: Accept,
}

/// A test, as the planners see it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Work {
    /// What it takes while it runs.
    pub size: Size,
    /// Its runtime in seconds, if that is known.
    pub runtime: Option<f64>,
    /// What must end before it starts.
    pub needs: Vec<Need>,
}

/// A test that can never start, because of how one that it needs ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocked {
    /// The test.
    pub test: usize,
    /// The one that it needs.
    pub by: usize,
    /// How that ended.
    pub status: Status,
}

/// Tracks which tests have what they need.
#[derive(Debug)]
pub(crate) struct Readiness {
    dependents: Vec<Vec<(usize, Accept)>>,
    waiting_for: Vec<usize>,
    is_settled: Vec<bool>,
}

impl Readiness {
    pub fn new(work: &[Work]) -> Self {
        let mut dependents = vec![Vec::new(); work.len()];
        for (test, it) in work.iter().enumerate() {
            it.needs.iter().for_each(|need| dependents[need.on].push((test, need.accept)));
        }
        let waiting_for = work.iter().map(|it| it.needs.len()).collect();
        Self { dependents, waiting_for, is_settled: vec![false; work.len()] }
    }

    pub fn is_settled(&self, test: usize) -> bool {
        self.is_settled[test]
    }

    /// Takes a test's end, tells of the tests that it makes ready, and returns those that it blocks.
    pub fn settle(
        &mut self,
        test: usize,
        status: Status,
        mut ready: impl FnMut(usize),
    ) -> Vec<Blocked> {
        let mut blocked = Vec::new();
        let mut ended = Vec::from_iter((!self.is_settled[test]).then_some((test, status)));
        self.is_settled[test] = true;
        while let Some((by, status)) = ended.pop() {
            for &(test, accept) in &self.dependents[by] {
                self.waiting_for[test] -= 1;
                if self.is_settled[test] {
                } else if !accept.admits(status) {
                    self.is_settled[test] = true;
                    blocked.push(Blocked { test, by, status });
                    ended.push((test, Status::NotRun));
                } else if self.waiting_for[test] == 0 {
                    ready(test);
                }
            }
        }
        blocked
    }
}

/// The longest chain in microseconds, and the test. The least goes first.
type Rank = (Reverse<u64>, usize);

/// What a test takes. Tests that take the same are queued together.
type Class<'w> = (Size, &'w [u64]);

/// How many of the longest tests of a class are tried as ones that may go ahead, besides its shortest.
/// It keeps a decision quick in a large suite.
const BACKFILL_DEPTH: usize = 8;

#[derive(Debug)]
struct Running {
    expected_end: Option<f64>,
    /// Whether it went ahead of a waiting test.
    jumped: bool,
}

/// The state of one run on one set of cores.
#[derive(Debug)]
pub struct Scheduler<'w> {
    work: &'w [Work],
    capacity: Size,
    free: Size,
    chains: Vec<u64>,
    /// The runtime that stands in for an unknown one.
    typical: f64,
    /// The core-seconds of the tests that have not started.
    load: f64,
    readiness: Readiness,
    /// What each test takes of the named resources, and what is left of those.
    demands: &'w [Amounts],
    pools: Amounts,
    ready: BTreeMap<Class<'w>, BTreeSet<Rank>>,
    running: BTreeMap<usize, Running>,
}

impl<'w> Scheduler<'w> {
    /// Schedules `work`, in which each test comes after those that it needs. A test that is larger
    /// than `capacity` runs alone.
    pub fn new(work: &'w [Work], capacity: Size) -> Self {
        const NONE: &Demands = &Demands { pools: Vec::new(), tests: Vec::new() };
        Self::with_demands(work, capacity, NONE)
    }

    /// No test may take more than a whole pool.
    pub(crate) fn with_demands(work: &'w [Work], capacity: Size, demands: &'w Demands) -> Self {
        let known = || work.iter().filter_map(|it| it.runtime);
        let typical = (known().sum::<f64>() / known().count().max(1) as f64).max(1e-3);
        let mut chains = vec![0u64; work.len()];
        for (test, it) in work.iter().enumerate().rev() {
            chains[test] =
                chains[test].saturating_add((it.runtime.unwrap_or(typical) * 1e6) as u64);
            it.needs.iter().for_each(|need| chains[need.on] = chains[need.on].max(chains[test]));
        }
        let (ready, running) = Default::default();
        let readiness = Readiness::new(work);
        let mut scheduler = Self {
            work,
            capacity,
            free: capacity,
            chains,
            typical,
            load: 0.0,
            readiness,
            demands: &demands.tests,
            pools: demands.pools.iter().map(|it| it.size).collect(),
            ready,
            running,
        };
        scheduler.load = (0..work.len()).map(|test| scheduler.load_of(test)).sum();
        (0..work.len())
            .filter(|&test| work[test].needs.is_empty())
            .for_each(|it| scheduler.queue(it));
        scheduler
    }

    fn size(&self, test: usize) -> Size {
        Some(self.work[test].size).filter(|it| it.fits(self.capacity)).unwrap_or(self.capacity)
    }

    fn class(&self, test: usize) -> Class<'w> {
        (self.size(test), self.demands.get(test).map_or(&[], Vec::as_slice))
    }

    /// The queues whose tests the pools have enough for, the narrowest first.
    fn queues(&self) -> impl DoubleEndedIterator<Item = (Size, &BTreeSet<Rank>)> {
        let is_met =
            |demand: &[u64]| demand.iter().zip(&self.pools).all(|(wanted, free)| wanted <= free);
        self.ready.iter().filter(move |it| is_met(it.0.1)).map(|(class, queue)| (class.0, queue))
    }

    fn estimate(&self, test: usize) -> f64 {
        self.work[test].runtime.unwrap_or(self.typical)
    }

    fn load_of(&self, test: usize) -> f64 {
        self.estimate(test) * self.size(test).cores as f64
    }

    fn rank(&self, test: usize) -> Rank {
        (Reverse(self.chains[test]), test)
    }

    fn queue(&mut self, test: usize) {
        let rank = self.rank(test);
        self.ready.entry(self.class(test)).or_default().insert(rank);
    }

    fn unqueue(&mut self, test: usize) {
        self.load -= self.load_of(test);
        let rank = self.rank(test);
        let class = self.class(test);
        if let Some(queue) = self.ready.get_mut(&class) {
            queue.remove(&rank);
        }
    }

    /// The test to start at `now`, in seconds on any clock, if one can start.
    pub fn start(&mut self, now: f64) -> Option<usize> {
        let order = |&(size, rank): &(Size, Rank)| (rank.0, Reverse(size), rank.1);
        let firsts = || self.queues().filter_map(|(size, queue)| Some((size, *queue.first()?)));
        let (longest, widest) = (firsts().min_by_key(order)?, firsts().next_back()?);
        let delayed_end = self.estimate(widest.1.1) + self.chains[longest.1.1] as f64 / 1e6;
        let has_slack = delayed_end <= self.load / self.capacity.cores as f64;
        let (wanted, (_, head)) = if has_slack { widest } else { longest };
        let mut test = head;
        if !wanted.fits(self.free) {
            let fitting = || self.queues().filter(|(size, _)| size.fits(self.free));
            fitting().next()?;
            let ahead = self.running.iter().filter(|it| it.1.jumped);
            let taken = ahead.fold(wanted, |sum, (&test, _)| sum + self.size(test));
            let deadline = self.time_of_room(wanted);
            let is_harmless = |&(size, (_, test)): &(Size, Rank)| {
                let end = self.work[test].runtime.map(|runtime| now + runtime);
                (taken + size).fits(self.capacity)
                    || end.zip(deadline).is_some_and(|(end, by)| end <= by)
            };
            let ends = fitting().flat_map(|(size, queue)| {
                queue.iter().take(BACKFILL_DEPTH).chain(queue.last()).map(move |&rank| (size, rank))
            });
            test = ends.filter(is_harmless).min_by_key(order)?.1.1;
        }
        self.unqueue(test);
        let (size, demand) = self.class(test);
        self.free = self.free - size;
        self.pools.iter_mut().zip(demand).for_each(|(free, taken)| *free -= taken);
        let expected_end = self.work[test].runtime.map(|runtime| now + runtime);
        self.running.insert(test, Running { expected_end, jumped: test != head });
        Some(test)
    }

    /// When `wanted` is expected to be free, if the runtimes that decide it are known.
    fn time_of_room(&self, wanted: Size) -> Option<f64> {
        let end = |(&test, it): (&usize, &Running)| Some((it.expected_end?, self.size(test)));
        let mut ends: Vec<_> = self.running.iter().filter_map(end).collect();
        ends.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut free = self.free;
        ends.into_iter().find_map(|(end, size)| {
            free = free + size;
            wanted.fits(free).then_some(end)
        })
    }

    /// Takes the end of a test, which need not have been started here, and returns the tests that
    /// it blocks.
    pub fn finish(&mut self, test: usize, status: Status) -> Vec<Blocked> {
        match self.running.remove(&test) {
            Some(_) => {
                let (size, demand) = self.class(test);
                self.free = self.free + size;
                self.pools.iter_mut().zip(demand).for_each(|(free, taken)| *free += taken);
            }
            None => self.unqueue(test),
        }
        let mut ready = Vec::new();
        let blocked = self.readiness.settle(test, status, |test| ready.push(test));
        for test in ready {
            self.queue(test);
        }
        self.load -= blocked.iter().map(|it| self.load_of(it.test)).sum::<f64>();
        blocked
    }
}

/// The time that `work` takes on `capacity` if every test passes in its known runtime.
pub fn simulate(work: &[Work], capacity: Size) -> f64 {
    let mut scheduler = Scheduler::new(work, capacity);
    let (mut now, mut ends) = (0.0, BTreeSet::new());
    loop {
        while let Some(test) = scheduler.start(now) {
            // The bits of floats that are not negative sort as the floats do.
            ends.insert(((now + work[test].runtime.unwrap_or(0.0)).to_bits(), test));
        }
        let Some((end, test)) = ends.pop_first() else { return now };
        now = f64::from_bits(end);
        scheduler.finish(test, Status::Pass);
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use rand::RngExt;
    use testkit_model::Seed;

    use super::*;

    pub fn cores(cores: u64) -> Size {
        Size { cores, devices: 0 }
    }

    pub fn work(width: u64, runtime: Option<f64>, needs: &[usize]) -> Work {
        let needs = needs.iter().map(|&on| Need { on, accept: Accept::PASS_OR_DIFF }).collect();
        Work { size: cores(width), runtime, needs }
    }

    pub fn random_work(seed: u64) -> Vec<Work> {
        let mut random = Seed::from(seed).stream(0);
        let test = |at: usize| {
            let needs = (0..at.min(random.random_range(0..3))).map(|_| random.random_range(0..at));
            let needs: Vec<_> = needs.collect();
            let runtime = random.random_bool(0.8).then(|| random.random_range(1.0..900.0));
            work(random.random_range(1..7), runtime, &needs)
        };
        (0..60).map(test).collect()
    }

    #[test]
    fn the_longest_chain_starts_first() {
        let tests = [
            work(1, Some(2.0), &[]),
            work(1, Some(2.0), &[]),
            work(1, Some(1.0), &[]),
            work(1, Some(3.0), &[2]),
        ];
        assert_eq!(simulate(&tests, cores(2)), 4.0);
    }

    #[test]
    fn a_wide_test_does_not_wait_behind_many_longer_ones() {
        let mut tests = vec![work(1, Some(5.0), &[]); 20];
        tests.push(work(2, Some(1.0), &[]));
        assert_eq!(Scheduler::new(&tests, cores(2)).start(0.0), Some(20));
    }

    #[test]
    fn only_harmless_tests_pass_a_wide_one() {
        let (long, wide) = (work(1, Some(40.0), &[]), work(2, Some(20.0), &[]));
        let tests =
            [long, wide, work(1, None, &[]), work(1, Some(8.0), &[]), work(1, Some(7.0), &[])];
        let mut scheduler = Scheduler::new(&tests, cores(2));
        assert_eq!([scheduler.start(0.0), scheduler.start(0.0)], [Some(0), Some(3)]);
        scheduler.finish(3, Status::Pass);
        assert_eq!(scheduler.start(35.0), None);
        scheduler.finish(0, Status::Pass);
        assert_eq!(scheduler.start(40.0), Some(1));
    }

    #[test]
    fn every_test_runs_once_within_capacity_or_is_blocked() {
        for seed in 0..200 {
            let tests = random_work(seed);
            let mut scheduler = Scheduler::new(&tests, cores(4));
            let (mut running, mut ended) = (Vec::new(), BTreeMap::new());
            for now in 0.. {
                while let Some(test) = scheduler.start(f64::from(now) * 100.0) {
                    assert!(tests[test].needs.iter().all(|it| ended[&it.on] == Status::Pass));
                    running.push(test);
                    let used: u64 = running.iter().map(|&it| tests[it].size.cores).sum();
                    assert!(used <= 4 || running.len() == 1);
                }
                let Some(test) = running.pop() else { break };
                let status = if test % 11 == 5 { Status::Fail } else { Status::Pass };
                assert!(ended.insert(test, status).is_none());
                for blocked in scheduler.finish(test, status) {
                    assert_ne!(ended[&blocked.by], Status::Pass);
                    assert!(ended.insert(blocked.test, Status::NotRun).is_none());
                }
            }
            assert_eq!(ended.len(), tests.len());
        }
    }
}
