//! The packer on a simulated cluster, with the real scheduler inside each job.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::time::Instant;

use rand::RngExt;
use testkit_benches::{Cell, Report, Table};
use testkit_model::Seed;
use vvrun::Accept;
use vvrun::pack::{Cluster, Job, Stand, pack};
use vvrun::schedule::{Need, Size, Work, simulate};

const TESTS: usize = 100_000;
const NODES: usize = 1000;
const CORES: u64 = 32;

/// Runtimes from 10 s to 10 minutes, even on a log scale. Every `study`th test analyzes those before it.
fn suite(widths: &[u64], study: Option<usize>) -> Vec<Work> {
    let mut random = Seed(1).stream(0);
    let test = |at: usize| {
        let children =
            study.filter(|size| at % size == size - 1).map_or(0..0, |size| at + 1 - size..at);
        let cores =
            if children.is_empty() { widths[random.random_range(0..widths.len())] } else { 1 };
        Work {
            size: Size { cores, devices: 0 },
            runtime: Some(10.0 * 60f64.powf(random.random_range(0.0..1.0))),
            needs: children.map(|on| Need { on, accept: Accept::PASS_OR_DIFF }).collect(),
        }
    };
    (0..TESTS).map(test).collect()
}

/// No schedule beats the work shared evenly among all cores, or the longest chain.
fn lower_bound(work: &[Work]) -> f64 {
    let mut ends: Vec<f64> = Vec::new();
    for test in work {
        ends.push(
            test.runtime.unwrap_or(0.0)
                + test.needs.iter().map(|it| ends[it.on]).fold(0.0, f64::max),
        );
    }
    let load: f64 = work.iter().map(|it| it.runtime.unwrap_or(0.0) * it.size.cores as f64).sum();
    ends.into_iter().fold(load / (NODES as u64 * CORES) as f64, f64::max)
}

/// The seconds spent packing, the jobs, and the simulated total time. The packer sees `known`.
fn run(work: &[Work], known: &[Work]) -> (f64, u64, f64) {
    let cluster =
        Cluster { node: Size { cores: CORES, devices: 0 }, job_limit: NODES, job_length: 1800.0 };
    let mut stands = vec![Stand::Waiting; work.len()];
    let (mut queue, mut started, mut ends) =
        (VecDeque::<Job>::new(), Vec::new(), BinaryHeap::new());
    let (mut now, mut planning, mut free) = (0.0, 0.0, NODES as u64);
    loop {
        if queue.is_empty() && stands.contains(&Stand::Waiting) {
            let start = Instant::now();
            queue = pack(known, &stands, &cluster).into();
            planning += start.elapsed().as_secs_f64();
            queue.iter().flat_map(|job| &job.tests).for_each(|&test| stands[test] = Stand::Taken);
        }
        while let Some(job) = queue.pop_front_if(|job| job.nodes <= free) {
            free -= job.nodes;
            let end: f64 = now + simulate(&job.work(work), cluster.capacity(job.nodes));
            ends.push(Reverse((end.to_bits(), started.len())));
            started.push(job);
        }
        let Some(Reverse((end, job))) = ends.pop() else {
            return (planning, started.len() as u64, now);
        };
        (now, free) = (f64::from_bits(end), free + started[job].nodes);
        started[job].tests.iter().for_each(|&test| stands[test] = Stand::Done);
    }
}

pub fn table(report: &Report) -> Table {
    let mut table =
        Table::new("pack", ["Workload", "Planning", "Jobs", "Total time", "Lower bound", "Ratio"]);
    let mixed = [1, 1, 2, 4, 8, 16, 32];
    for (name, widths, study, is_known) in [
        ("One core each", &[1][..], None, true),
        ("1 to 32 cores", &mixed, None, true),
        ("1 to 32 cores, in studies of 10", &mixed, Some(10), true),
        ("1 to 128 cores", &[1, 1, 2, 4, 8, 16, 32, 64, 128], None, true),
        ("1 to 32 cores, runtimes unknown", &mixed, None, false),
    ] {
        if report.wants_workload(name) {
            let work = suite(widths, study);
            let known: Vec<Work> = work
                .iter()
                .map(|it| Work { runtime: it.runtime.filter(|_| is_known), ..it.clone() })
                .collect();
            let ((planning, jobs, total), bound) = (run(&work, &known), lower_bound(&work));
            table.row([
                name.into(),
                Cell::Seconds(planning),
                Cell::Count(jobs),
                Cell::Seconds(total),
                Cell::Seconds(bound),
                Cell::Number(total / bound),
            ]);
        }
    }
    table
}
