//! Locking.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here guards an invariant that a panic could break.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
