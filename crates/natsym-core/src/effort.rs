//! A count of the work that this thread has done. Budgets use it in place of time, so that the
//! same seed gives the same tests on any machine.

use std::cell::Cell;

thread_local! {
    static SPENT: Cell<u64> = const { Cell::new(0) };
}

/// One unit is about one operator applied.
pub fn add(units: u64) {
    SPENT.set(SPENT.get() + units);
}

/// The work done since it was started, on the same thread.
#[derive(Clone, Copy)]
pub struct Meter(u64);

impl Meter {
    pub fn start() -> Self {
        Self(SPENT.get())
    }

    pub fn read(self) -> u64 {
        SPENT.get() - self.0
    }
}
