//! What a plan is made from.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use crate::cli::Cli;
use crate::digests::Digests;
use crate::platform::Machine;
use crate::resources::Pool;
use crate::settings::Session;
use crate::store::History;
use crate::store::past::Past;
use crate::store::saved::Known;
use crate::suite::Test;

/// What a plan is made from, besides the suite.
pub struct Inputs<'a> {
    pub cli: &'a Cli,
    pub session: &'a Session,
    pub machine: &'a Machine,
    pub pools: &'a [Pool],
    pub history: &'a History,
    /// The results directory, which may not exist yet.
    pub results: &'a Path,
    /// Results later in the journal than this came from jobs that this run attached to.
    pub attached_after: u64,
    pub saved: Known,
    /// Reads the tests' history, if there is a directory of saved results.
    pub past: &'a (dyn Fn() -> Option<Arc<Past>> + Sync),
    pub digests: Arc<Digests>,
    /// The digest of what all tests rest on.
    pub program: String,
    /// Whether the run is inside its results directory, and takes the tests that are listed there.
    pub is_restart: bool,
    /// Whether only the extra instances of `--isolate` are wanted.
    pub is_probing: bool,
    /// Why the lists that the run is limited to leave a test out.
    pub left_out: &'a (dyn Fn(&Test) -> Option<&'a str> + Sync),
    /// The IDs that the run is limited to, if it is.
    pub chosen: Option<&'a HashSet<String>>,
    /// Whether a test is in the subdirectory that the run is limited to.
    pub is_here: &'a (dyn Fn(&Test) -> bool + Sync),
}
