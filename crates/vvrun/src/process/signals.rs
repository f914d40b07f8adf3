//! Lends this process's signals to one run at a time.
//!
//! A handler cannot be taken out again without `unsafe`, so one thread keeps listening. Between runs
//! it does what the process did before the first: a handler of the program's own is still called, a
//! signal that was ignored stays so, and any other has its default effect.

use std::sync::{Arc, Mutex};
use std::{fs, io, thread};

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::sync::lock;

type Handler = Arc<dyn Fn(i32) + Send + Sync>;

static HANDLER: Mutex<Option<Handler>> = Mutex::new(None);
static IS_LISTENING: Mutex<bool> = Mutex::new(false);

/// Whether Linux lists the signal in a set such as `SigIgn`. Elsewhere none is.
fn is_in(set: &str, signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix(set)?.strip_prefix(':'));
    mask.and_then(|it| u64::from_str_radix(it.trim(), 16).ok())
        .is_some_and(|it| it >> (signal - 1) & 1 == 1)
}

/// Gives SIGINT, SIGTERM, SIGHUP and SIGCHLD to `handler`, until [`give_back`].
pub fn take(handler: impl Fn(i32) + Send + Sync + 'static) -> io::Result<()> {
    *lock(&HANDLER) = Some(Arc::new(handler));
    let mut is_listening = lock(&IS_LISTENING);
    if *is_listening {
        return Ok(());
    }
    // Under `nohup`, a hang-up must not stop the run.
    let hangup = (!is_in("SigIgn", SIGHUP)).then_some(SIGHUP);
    let wanted = Vec::from_iter([SIGINT, SIGTERM, SIGCHLD].into_iter().chain(hangup));
    let had_default = |it: &i32| !is_in("SigIgn", *it) && !is_in("SigCgt", *it);
    let defaults: Vec<i32> = wanted.iter().copied().filter(had_default).collect();
    let mut signals = Signals::new(wanted)?;
    thread::spawn(move || {
        for signal in signals.forever() {
            let handler = lock(&HANDLER).clone();
            match handler {
                Some(handler) => handler(signal),
                None if defaults.contains(&signal) => _ = emulate_default_handler(signal),
                None => {}
            }
        }
    });
    *is_listening = true;
    Ok(())
}

pub fn give_back() {
    *lock(&HANDLER) = None;
}
