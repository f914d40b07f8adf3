//! Last words, for when the process aborts or exits. The standard library has no hook for either.

#![expect(unsafe_code, reason = "the C library's `signal` and `atexit` have no safe form")]

use std::ffi::c_int;

const SIGABRT: c_int = 6;
const DEFAULT_HANDLER: usize = 0;
const IS_SUPPORTED: bool = cfg!(all(unix, not(miri)));

#[cfg(any(unix, windows))]
unsafe extern "C" {
    fn signal(number: c_int, handler: usize) -> usize;
    safe fn raise(number: c_int) -> c_int;
    safe fn atexit(call: extern "C" fn()) -> c_int;
    safe fn _exit(status: c_int) -> !;
}

/// Has `last_words` called when the process aborts, unless the program handles that itself. It must
/// neither allocate nor wait for a lock, and must end with [`resume_abort`].
pub(super) fn on_abort(last_words: extern "C" fn(c_int)) {
    #[cfg(any(unix, windows))]
    if IS_SUPPORTED {
        // SAFETY: Each handler is a function of the right type, or what `signal` has just returned.
        unsafe {
            let earlier = signal(SIGABRT, last_words as usize);
            if earlier != DEFAULT_HANDLER {
                signal(SIGABRT, earlier);
            }
        }
    }
}

pub(super) fn resume_abort() {
    #[cfg(any(unix, windows))]
    {
        // SAFETY: The default handler is always valid.
        unsafe { signal(SIGABRT, DEFAULT_HANDLER) };
        raise(SIGABRT);
    }
}

/// Has `call` called when the process exits. Returns whether that could be arranged.
pub(super) fn on_exit(call: extern "C" fn()) -> bool {
    #[cfg(any(unix, windows))]
    return atexit(call) == 0;
    #[cfg(not(any(unix, windows)))]
    false
}

/// Turns an exit that is under way into a failure.
pub(super) fn fail_exit() {
    #[cfg(any(unix, windows))]
    _exit(101);
}
