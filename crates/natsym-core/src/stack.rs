//! Threads whose stacks suit an evaluator.

use std::thread;

use crate::{Error, ErrorKind};

/// The evaluator recurses as deeply as the job does. Only the part in use takes memory.
const STACK: usize = 256 << 20;

/// Runs `work` on a stack that suits the evaluator.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work);
        worker
            .expect("a thread can start")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Runs `work` where rayon's threads have such stacks.
pub fn in_pool<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    match rayon::ThreadPoolBuilder::new().stack_size(STACK).build() {
        Ok(pool) => pool.install(work),
        Err(error) => Err(Error::plain(ErrorKind::Io, format!("cannot start threads: {error}"))),
    }
}
