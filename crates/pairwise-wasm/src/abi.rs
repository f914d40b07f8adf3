//! The module's imports and exports. The host writes a message at `reserve(length)`, calls `call`,
//! which returns the answer's length, and reads the answer at `reserve` of that length.
#![expect(unsafe_code, reason = "naming a symbol counts as unsafe; no pointer is followed here")]

use std::{
    cell::{Cell, RefCell},
    ops::ControlFlow,
    time::Duration,
};

use pairwise_core::Progress;

use crate::Host;

/// Between reports of progress, which cost the host far more than a look at the clock.
const REPORT_MILLISECONDS: f64 = 100.0;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn milliseconds() -> f64;
    /// `rows` is 0 before the first complete suite. It returns whether to stop.
    safe fn progress(done: f64, rows: usize, lower_bound: usize) -> u32;
}

thread_local! {
    static MESSAGE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    /// When the next report is due; never, once the host has said to stop.
    static DUE: Cell<Option<f64>> = const { Cell::new(None) };
}

#[unsafe(no_mangle)]
extern "C" fn reserve(length: usize) -> *mut u8 {
    MESSAGE.with_borrow_mut(|message| {
        message.resize(length, 0);
        message.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
extern "C" fn call() -> usize {
    let clock = || Duration::from_secs_f64(milliseconds() / 1000.0);
    DUE.set(Some(milliseconds() + REPORT_MILLISECONDS));
    MESSAGE.set(crate::answer(&MESSAGE.take(), Host { clock, observer }));
    MESSAGE.with_borrow(Vec::len)
}

fn observer(now: Progress) -> ControlFlow<()> {
    if DUE.get().is_some_and(|due| milliseconds() >= due) {
        let goes_on = progress(now.done, now.rows.unwrap_or(0), now.lower_bound) == 0;
        DUE.set(goes_on.then(|| milliseconds() + REPORT_MILLISECONDS));
    }
    DUE.get().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
}
