//! Exclusive locks that last until a file is closed. `File::lock` needs Rust 1.89, and a crate for
//! it would be the only dependency of a build without macros.

#![allow(unsafe_code, reason = "the system's own calls")]

use std::fs::File;

/// Waits for the lock, where the system allows one on a directory.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn lock_directory(directory: &File) {
    #[cfg(unix)]
    flock(directory, LOCK_EX);
}

#[cfg(unix)]
const LOCK_EX: std::ffi::c_int = 2;

#[cfg(unix)]
fn flock(file: &File, operation: std::ffi::c_int) -> bool {
    use std::{ffi::c_int, os::fd::AsRawFd};
    unsafe extern "C" {
        safe fn flock(file: c_int, operation: c_int) -> c_int;
    }
    flock(file.as_raw_fd(), operation) == 0
}

/// Takes the lock if it is free, and says whether it was.
#[cfg(unix)]
pub(crate) fn try_lock(file: &File) -> bool {
    const LOCK_NB: std::ffi::c_int = 4;
    flock(file, LOCK_EX | LOCK_NB)
}

#[cfg(windows)]
pub(crate) fn try_lock(file: &File) -> bool {
    use std::os::windows::io::{AsRawHandle, RawHandle};
    #[link(name = "kernel32")]
    unsafe extern "system" {
        // The range's start and length, each in two halves.
        safe fn LockFile(file: RawHandle, _: u32, _: u32, _: u32, _: u32) -> i32;
    }
    LockFile(file.as_raw_handle(), 0, 0, u32::MAX, u32::MAX) != 0
}

#[cfg(not(any(unix, windows)))]
pub(crate) fn try_lock(_: &File) -> bool {
    false
}
