//! Which random cases a run has, and running them on several threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use super::{Detail, Execution, Input, Plan, Subject, Verdict, execute};
use crate::Source;
use crate::random::{Dictionary, FULL_SIZE};

pub(crate) const DEFAULT_CASES: usize = 10_000;

/// Gives each case's plan from its number alone, so that threads change nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Schedule {
    pub seed: u64,
    pub cases: Option<usize>,
    pub max_size: Option<usize>,
}

impl Schedule {
    pub fn full_size(self) -> usize {
        self.max_size.unwrap_or(FULL_SIZE)
    }

    pub fn plan(self, input: Input, size: usize, detail: Detail) -> Plan {
        Plan::new(input, size, self.max_size.unwrap_or(usize::MAX), detail)
    }

    pub fn random(self, index: usize) -> Plan {
        let ramp = (self.cases.unwrap_or(DEFAULT_CASES) / 2).clamp(1, FULL_SIZE);
        let input = Input::Random { seed: self.seed, index: index as u64, example: None };
        self.plan(input, self.full_size().saturating_mul(index.min(ramp)) / ramp, Detail::Nothing)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Parallel<'a> {
    pub threads: usize,
    pub property: &'a (dyn Fn(&mut Source) -> Option<String> + Sync),
}

/// Runs up to `count` cases from `first` on, and returns them in order, at least to the first failure.
pub(crate) fn batch(
    parallel: Parallel<'_>,
    dictionary: &Option<Arc<Dictionary>>,
    schedule: Schedule,
    first: usize,
    count: usize,
) -> Vec<Execution> {
    let (next, end) = (AtomicUsize::new(first), AtomicUsize::new(first + count));
    let work = || {
        let (mut done, mut property) = (Vec::new(), parallel.property);
        let mut subject = Subject { property: &mut property, dictionary: dictionary.clone() };
        loop {
            let index = next.fetch_add(1, Relaxed);
            if index >= end.load(Relaxed) {
                return done;
            }
            let execution = execute(&mut subject, schedule.random(index), None);
            if matches!(execution.verdict, Verdict::Failed(_)) {
                end.fetch_min(index, Relaxed);
            }
            done.push((index, execution));
        }
    };
    let mut done = thread::scope(|scope| {
        let others = Vec::from_iter((1..parallel.threads.min(count)).map(|_| scope.spawn(work)));
        let mut done = work();
        done.extend(
            others.into_iter().flat_map(|other| other.join().expect("cases catch their panics")),
        );
        done
    });
    done.sort_by_key(|case| case.0);
    done.into_iter().map(|case| case.1).collect()
}
