//! Runs the engine so that Python stays responsive.
//!
//! Python handles signals only on its main thread, and only when that thread asks. So each job
//! runs on a pool, while the caller waits without the interpreter's lock and asks often.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{mem, process};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);
/// As much as the command's main thread has, for deeply nested constraints.
const STACK_BYTES: usize = 8 << 20;

/// The pool, and the process that made it. Rayon's global pool would hang in a forked child, which
/// has none of its threads.
static POOL: Mutex<Option<(u32, ThreadPool)>> = Mutex::new(None);

/// What `job` returns, or the exception of a signal's handler. In that case the job's flag is set,
/// and it is left to end by itself.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    job: impl FnOnce(&AtomicBool) -> T + Send + 'static,
) -> PyResult<T> {
    let (sender, mut receiver) = mpsc::channel();
    let abandoned = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&abandoned);
    spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(|| job(&flag)))))?;
    loop {
        let receiver = &mut receiver;
        if let Ok(outcome) = py.detach(move || receiver.recv_timeout(SIGNAL_INTERVAL)) {
            return Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)));
        }
        py.check_signals().inspect_err(|_| {
            abandoned.store(true, Ordering::Relaxed);
            // Only generation heeds the flag, and later jobs must not wait behind the others.
            POOL.lock().unwrap_or_else(PoisonError::into_inner).take();
        })?;
    }
}

fn spawn(job: impl FnOnce() + Send + 'static) -> PyResult<()> {
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    // To drop a parent's pool would take locks that its threads may have held.
    mem::forget(pool.take_if(|(owner, _)| *owner != process::id()));
    let (_, pool) = match &mut *pool {
        Some(pool) => pool,
        None => {
            let threads = ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
            let threads = threads.map_err(|error| PyOSError::new_err(error.to_string()))?;
            pool.insert((process::id(), threads))
        }
    };
    pool.spawn(job);
    Ok(())
}
