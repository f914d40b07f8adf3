//! The names that have a meaning to vvrun, in a suite and in a results directory.

/// The file that keeps scans, vvtest's too, out of a results directory.
pub const MARKER: &str = "vvtest.cache";

/// The subdirectory that holds everything but the tests' directories.
pub const STATE: &str = ".vvrun";

/// Whether a test may run in this directory under the results directory.
pub fn may_hold_a_test(directory: &str) -> bool {
    directory.split('/').all(|part| !matches!(part, "" | "." | ".." | MARKER | STATE))
}

pub const PROJECT_FILE: &str = "vvrun.toml";

/// Why a project file below a scanned directory is not used.
pub const NESTED_PROJECT: &str =
    "a run takes the project file in or above its paths; scan this directory by itself";
