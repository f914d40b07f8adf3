//! Runs tests on this machine's cores. It sleeps until a test ends, and never polls.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use anyhow::{Result, anyhow};

use super::{Executor, Grant, Launcher, Observer, Workload};
use crate::process::Stop;
use crate::schedule::{Scheduler, Size};
use crate::store::Outcome;
use crate::{Status, time};

pub struct Local<'a> {
    pub launcher: &'a Launcher<'a>,
    /// What to keep busy.
    pub capacity: Size,
    /// What there is. If that is less, IDs repeat.
    pub total: Size,
    /// Tests that have ended already.
    pub done: Vec<(usize, Status)>,
}

/// Hands out the lowest free numbers.
#[derive(Default)]
struct Slots {
    returned: BTreeSet<u64>,
    issued: u64,
}

impl Slots {
    fn take(&mut self, count: u64) -> Vec<u64> {
        let mut next = || {
            self.returned.pop_first().unwrap_or_else(|| {
                self.issued += 1;
                self.issued - 1
            })
        };
        (0..count).map(|_| next()).collect()
    }
}

impl Executor for Local<'_> {
    fn execute(&mut self, workload: &Workload<'_>, observer: &mut dyn Observer) -> Result<()> {
        let (launcher, total) = (self.launcher, self.total);
        let supervisor = &launcher.session.supervisor;
        let mut scheduler = Scheduler::with_demands(workload.work, self.capacity, workload.demands);
        for &(test, status) in &self.done {
            scheduler.finish(test, status);
        }
        let (mut cores, mut devices) = (Slots::default(), Slots::default());
        let (start, mut running, mut first_error) = (Instant::now(), 0, None);
        let mut check = |result: Result<()>| {
            if let Err(error) = result {
                supervisor.stop(Stop::Error);
                first_error.get_or_insert(error);
            }
        };
        thread::scope(|scope| {
            let (report, reports) = mpsc::channel();
            let mut idle: Vec<mpsc::Sender<(usize, Grant)>> = Vec::new();
            let mut busy = HashMap::new();
            loop {
                while supervisor.stopped().is_none() && observer.wants_more() {
                    let Some(test) = scheduler.start(start.elapsed().as_secs_f64()) else { break };
                    let started = Outcome {
                        started: time::now(),
                        ..Outcome::new(workload.ids[test], Status::NotDone, "")
                    };
                    // The journal must know before the directory is emptied.
                    check(observer.started(test, started));
                    if supervisor.stopped() == Some(Stop::Error) {
                        break;
                    }
                    let size = workload.work[test].size;
                    let slots = (cores.take(size.cores), devices.take(size.devices));
                    let ids = |slots: &[u64], total: u64| {
                        slots.iter().map(|it| it % total.max(1)).collect()
                    };
                    let grant = Grant {
                        cores: ids(&slots.0, total.cores),
                        devices: ids(&slots.1, total.devices),
                        total,
                    };
                    let worker = idle.pop().unwrap_or_else(|| {
                        let ((worker, orders), report) =
                            (mpsc::channel::<(usize, Grant)>(), report.clone());
                        scope.spawn(move || {
                            for (test, grant) in orders {
                                let run = AssertUnwindSafe(|| {
                                    launcher.run(&(workload.task)(test), &grant)
                                });
                                let outcome = catch_unwind(run)
                                    .unwrap_or_else(|_| Err(anyhow!("a worker panicked")));
                                let _ = report.send((test, outcome));
                            }
                        });
                        worker
                    });
                    let _ = worker.send((test, grant));
                    busy.insert(test, (worker, slots));
                    running += 1;
                }
                let Some((test, outcome)) = (running > 0).then(|| reports.recv().ok()).flatten()
                else {
                    break;
                };
                running -= 1;
                if let Some((worker, slots)) = busy.remove(&test) {
                    idle.push(worker);
                    cores.returned.extend(slots.0);
                    devices.returned.extend(slots.1);
                }
                check(outcome.and_then(|outcome| {
                    let status = outcome.status;
                    observer.ended(test, outcome)?;
                    if status.is_finished() {
                        workload.report_blocked(scheduler.finish(test, status), observer)
                    } else {
                        Ok(())
                    }
                }));
            }
        });
        first_error.map_or(Ok(()), Err)
    }
}
