//! Whether this process was started to run another's cases in isolation.

use std::sync::LazyLock;

pub(crate) const WORKER_VARIABLE: &str = "PROPGEN_WORKER";

/// The run whose isolated cases this process was started to serve.
pub(crate) fn served_run() -> Option<&'static String> {
    static WANTED: LazyLock<Option<String>> = LazyLock::new(|| std::env::var(WORKER_VARIABLE).ok());
    WANTED.as_ref()
}
