//! What the macros' output calls. None of it is stable.

use std::cell::RefCell;
use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

pub use crate::generators::choose::Joined;
use crate::notes::NOTES;
pub use crate::runner::Site;
pub use crate::state::machine::{Call, Values, holds, succeeds};
use crate::{Draw, Runner, Source};

pub fn runner(site: &'static Site) -> Runner {
    Runner::for_test(site)
}

/// Keeps its items only in the build that `cargo propgen fuzz` makes.
#[cfg(propgen_fuzz)]
#[doc(hidden)]
#[macro_export]
macro_rules! __when_fuzzing {
    ($($item:item)*) => { $($item)* };
}

/// Keeps its items only in the build that `cargo propgen fuzz` makes.
#[cfg(not(propgen_fuzz))]
#[doc(hidden)]
#[macro_export]
macro_rules! __when_fuzzing {
    ($($item:tt)*) => {};
}

/// Making the generators of the arguments is no part of the body either.
#[inline]
pub fn start_arguments(source: &mut Source) {
    source.draws += 1;
}

#[inline]
pub fn end_arguments(source: &mut Source) {
    source.draws -= 1;
}

pub fn example(source: &Source) -> Option<usize> {
    source.example
}

#[track_caller]
#[inline]
pub fn argument<G: Draw<Output: Debug>>(source: &mut Source, name: &str, from: G) -> G::Output {
    source.draw_as(Some(name), &from)
}

pub fn pinned<T: Debug>(source: &mut Source, name: &str, value: T) -> T {
    source.pinned(name, value)
}

pub fn is_shrinking() -> bool {
    NOTES.with_borrow(|notes| notes.as_ref().is_some_and(|notes| notes.is_quiet))
}

thread_local! {
    static LENT: RefCell<Option<Source>> = const { RefCell::new(None) };
}

/// Runs a function that a runtime's attribute has left with no arguments.
pub fn lend<T>(source: &mut Source, run: impl FnOnce() -> T) -> T {
    struct Lender<'a>(&'a mut Source);
    impl Drop for Lender<'_> {
        fn drop(&mut self) {
            if let Some(source) = LENT.take() {
                *self.0 = source;
            }
        }
    }
    LENT.set(Some(source.take()));
    let _lender = Lender(source);
    run()
}

#[derive(Debug)]
pub struct Borrowed(pub Source);

pub fn borrow() -> Borrowed {
    Borrowed(LENT.take().expect("the runtime must run the test on the thread that calls it"))
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        LENT.set(Some(self.0.take()));
    }
}

/// Runs an async body that names no runtime.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(value) => return value,
            Poll::Pending => thread::park(),
        }
    }
}
