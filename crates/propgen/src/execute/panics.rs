//! Catches the panics of a case, on its own thread and on those that it starts.
//!
//! Rust does not say which thread started another. On Linux a thread without a name inherits the
//! system's name for its parent, so each thread that runs cases takes a unique one. A panic that is
//! traced this way is held until the case ends. Any other is printed as usual, and joins the report
//! only of a case that says no more than that a thread panicked.

use std::any::Any;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::panic::{self, PanicHookInfo};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once, PoisonError, Weak};
use std::{fs, mem, thread};

use crate::notes::{NOTES, Notes, Panic};

const THREAD_NAME: &str = "/proc/thread-self/comm";
const HAS_THREAD_NAMES: bool = cfg!(all(target_os = "linux", not(miri)));

impl Panic {
    fn of(info: &PanicHookInfo<'_>, is_held: bool) -> Self {
        let place = info.location().map(ToString::to_string).unwrap_or_default();
        Self { place, message: panic_text(info.payload()).to_owned(), is_held }
    }
}

/// The panics of other threads, for one thread that runs cases.
#[derive(Default)]
struct Mailbox {
    thread_name: Option<String>,
    is_open: AtomicBool,
    has_mail: AtomicBool,
    panics: Mutex<Vec<Panic>>,
}

static MAILBOXES: Mutex<Vec<Weak<Mailbox>>> = Mutex::new(Vec::new());

thread_local! {
    static MAILBOX: Arc<Mailbox> = {
        install_hook();
        let mailbox = Arc::new(Mailbox { thread_name: name_thread(), ..Mailbox::default() });
        let mut all = MAILBOXES.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|it| it.strong_count() > 0);
        all.push(Arc::downgrade(&mailbox));
        mailbox
    };
}

fn thread_name() -> Option<String> {
    HAS_THREAD_NAMES.then(|| fs::read_to_string(THREAD_NAME).ok())?
}

fn name_thread() -> Option<String> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    // The main thread's name is the process's, which must stay.
    if HAS_THREAD_NAMES && thread::current().name() != Some("main") {
        fs::write(THREAD_NAME, format!("propgen-{}", COUNT.fetch_add(1, Relaxed))).ok()?;
    }
    thread_name()
}

/// Runs a case, and returns the panics that other threads had meanwhile.
#[inline]
pub(super) fn watch<T>(case: impl FnOnce() -> T) -> (T, Vec<Panic>) {
    MAILBOX.with(|mailbox| {
        let was_open = mailbox.is_open.load(Relaxed);
        mailbox.is_open.store(true, Relaxed);
        let value = case();
        mailbox.is_open.store(was_open, Relaxed);
        if !mailbox.has_mail.load(Relaxed) {
            return (value, Vec::new());
        }
        mailbox.has_mail.store(false, Relaxed);
        (value, mem::take(&mut *mailbox.panics.lock().unwrap_or_else(PoisonError::into_inner)))
    })
}

fn install_hook() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !keep(info) && !post(info) {
                earlier(info);
            }
        }));
    });
}

/// Keeps the panic of a thread that is running a case.
fn keep(info: &PanicHookInfo<'_>) -> bool {
    let keep = |notes: &mut Notes| {
        let backtrace = notes.keeps_log.then(Backtrace::capture);
        notes.backtrace = backtrace
            .filter(|it| it.status() == BacktraceStatus::Captured)
            .map(|it| it.to_string());
        notes.panic = Some(Panic::of(info, true));
    };
    let kept = NOTES.try_with(|notes| {
        notes.try_borrow_mut().ok()?.as_mut().filter(|it| !it.is_fuzzed).map(keep)
    });
    matches!(kept, Ok(Some(())))
}

/// Hands the panic of another thread to the cases that are running. Returns whether one holds it.
fn post(info: &PanicHookInfo<'_>) -> bool {
    let all = MAILBOXES.lock().unwrap_or_else(PoisonError::into_inner);
    let mut open = Vec::from_iter(all.iter().filter_map(Weak::upgrade));
    let name = thread_name().filter(|_| thread::current().name().is_none());
    let is_parent = |mailbox: &Arc<Mailbox>| name.is_some() && mailbox.thread_name == name;
    let is_traced = open.iter().any(is_parent);
    open.retain(|it| it.is_open.load(Relaxed) && (!is_traced || is_parent(it)));
    // A case that hangs or aborts after the panic would take the message with it.
    let is_held = is_traced && !open.is_empty() && super::served_run().is_none();
    for mailbox in open {
        mailbox
            .panics
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(Panic::of(info, is_held));
        mailbox.has_mail.store(true, Relaxed);
    }
    is_held
}

pub(super) fn panic_text(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("(not a string)")
}
