//! Runs tests: the boundary that every executor shares, and the local one.

mod children;
pub mod comparisons;
mod judge;
mod launch;
mod launcher;
mod local;
pub mod srun;
pub mod steps;
mod variables;
mod workdir;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use testkit_model::Value;

use crate::check::{Claim, Expectation, Gold, Target};
use crate::resources::Demands;
use crate::schedule::{Blocked, Size, Work};
use crate::store::Outcome;
use crate::suite::{Cast, WorkingFile};

pub use judge::read_captures;
pub use launcher::Launcher;
pub use local::Local;

/// All that is needed to run one test, on this machine or another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub name: String,
    /// Under the results directory, as are the dependencies.
    pub directory: String,
    pub log: String,
    /// The directory of the test's file.
    pub source: PathBuf,
    pub has_relative_links: bool,
    pub file: String,
    /// The name of the script to run, in the test's directory.
    pub script: String,
    pub arguments: Vec<String>,
    /// What its `environment` directives set.
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    pub working_files: Vec<WorkingFile>,
    /// Entries of its directory that hold other tests.
    pub nested: Vec<String>,
    pub stage: Option<usize>,
    pub parameters: Vec<Parameter>,
    /// For an analyze test, its children's values.
    pub child_values: Option<Vec<Values>>,
    pub child_columns: Vec<(String, Cast)>,
    pub children: Vec<Child>,
    /// Each with its places in `children`.
    pub claims: Vec<(Claim, Vec<usize>)>,
    pub expects: Vec<Expectation>,
    #[serde(default)]
    pub golds: Vec<Gold>,
    #[serde(default)]
    pub targets: Vec<Target>,
    /// An analyze test that only `converges` or `extrapolate` asks for has none.
    pub has_script: bool,
    pub keywords: Vec<String>,
    pub timeout: u64,
    /// The argument of `test_preload`, if there is such a hook.
    pub specs: Option<serde_json::Value>,
    pub dependencies: Vec<String>,
    pub dependencies_by_pattern: BTreeMap<String, Vec<String>>,
    pub has_dependents: bool,
    /// The digest of what this test alone rests on, which its result will keep.
    pub inputs: String,
    /// The same for what all tests rest on.
    #[serde(default)]
    pub program: String,
    #[serde(default)]
    pub is_partial: bool,
    /// Why it fails without being started.
    #[serde(default)]
    pub fault: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub value: Value,
    pub cast: Cast,
}

/// An instance, as its analyze test sees it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Child {
    pub directory: String,
    pub stage: Option<usize>,
    /// One for each of the task's `child_columns`.
    pub values: Vec<Value>,
    pub has_captures: bool,
}

/// The values of one parameter or group.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Values {
    pub columns: Vec<(String, Cast)>,
    pub rows: Vec<Vec<Value>>,
}

/// The tests to run, by their index in `work`.
pub struct Workload<'a> {
    pub work: &'a [Work],
    pub demands: &'a Demands,
    pub ids: Vec<&'a str>,
    /// Tasks are made as they are needed, so a large suite stays small in memory.
    pub task: &'a (dyn Fn(usize) -> Task + Sync),
}

impl Workload<'_> {
    fn blocked(&self, blocked: Blocked) -> Outcome {
        let note = format!(
            "it depends on {}, which has the result {}",
            self.ids[blocked.by], blocked.status
        );
        Outcome::new(self.ids[blocked.test], crate::Status::NotRun, note)
    }

    /// Tells the observer of tests that can never start.
    pub fn report_blocked(&self, blocked: Vec<Blocked>, observer: &mut dyn Observer) -> Result<()> {
        blocked.into_iter().try_for_each(|it| observer.ended(it.test, self.blocked(it)))
    }
}

/// Hears what becomes of each test. An error from it stops the run.
pub trait Observer {
    /// `outcome` says `notdone`, and stands unless another follows.
    fn started(&mut self, test: usize, outcome: Outcome) -> Result<()>;
    fn ended(&mut self, test: usize, outcome: Outcome) -> Result<()>;
    /// Whether more tests should be started.
    fn wants_more(&self) -> bool;
    /// A line about the run itself.
    fn remark(&mut self, _line: &str) {}
}

/// A way to run a workload. It returns when nothing of it is running any more.
pub trait Executor {
    fn execute(&mut self, workload: &Workload<'_>, observer: &mut dyn Observer) -> Result<()>;
}

/// How each test of a run is run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunOptions {
    pub keep_files: bool,
    pub analysis_only: bool,
    pub is_baseline: bool,
    pub postclean: bool,
    pub no_log: bool,
    pub test_args: Vec<String>,
    pub retries: u64,
    pub repeats: u64,
    pub grace: f64,
}

/// The IDs of the cores and devices that a test may use.
#[derive(Clone, Debug, Default)]
pub struct Grant {
    pub cores: Vec<u64>,
    pub devices: Vec<u64>,
    pub total: Size,
}

impl Grant {
    /// For a test that has the machine to itself.
    pub fn alone(size: Size, total: Size) -> Self {
        Self { cores: (0..size.cores).collect(), devices: (0..size.devices).collect(), total }
    }

    /// Its devices, counted through the list that vvrun was given itself, such as `2,3`.
    pub fn device_names(&self, given: &str) -> Vec<String> {
        let given: Vec<&str> = given.split(',').filter(|it| !it.is_empty()).collect();
        let name =
            |&id: &u64| given.get(id as usize).map_or_else(|| id.to_string(), |it| it.to_string());
        self.devices.iter().map(name).collect()
    }
}
