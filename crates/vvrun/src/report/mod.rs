//! Shows results: on the console, and in the formats that other tools read.

mod cdash;
pub mod console;
mod gitlab;
mod html;
mod json;
mod junit;
mod publish;
pub mod summary;
mod target;
pub mod trend;

use std::path::PathBuf;

use serde_json::{Value as Json, json};

use self::trend::Trend;
use crate::messages::{log_tail, plain};
use crate::python::Python;
use crate::settings::Settings;
use crate::store::list::{Entry, Origin};
use crate::store::{Outcome, Results};
use crate::{Status, time};

pub use target::{check_targets, refuse_to_replace, targets};

const DATE: &str = "%Y-%m-%d %H:%M:%S";

/// A test and its state.
pub struct Row {
    pub entry: Entry,
    pub outcome: Outcome,
    /// Whether the result is that of an earlier command.
    pub is_stored: bool,
    pub trend: Trend,
}

impl Row {
    /// A test that was left out counts as a skip, whatever is stored about it.
    pub fn new(entry: Entry, stored: Option<Outcome>, is_earlier: bool) -> Self {
        let outcome = match (&entry.skip, stored) {
            (Some(reason), _) => Outcome::new("", Status::Skip, reason),
            (None, Some(stored)) if entry.is_stale && !stored.status.is_failure() => {
                Outcome::new("", Status::NotRun, "its earlier result is stale")
            }
            (None, stored) => stored.unwrap_or_default(),
        };
        let is_stored = is_earlier && outcome.started > 0.0;
        Self { entry, outcome, is_stored, trend: Trend::default() }
    }

    /// `ran`, or `stored` and the result's own date. A test that has not run has neither.
    fn source(&self) -> String {
        match (self.has_run(), self.is_stored) {
            (false, _) => String::new(),
            (true, false) => "ran".to_owned(),
            (true, true) => format!("stored {}", time::date(self.outcome.started, DATE)),
        }
    }

    pub fn status(&self) -> Status {
        self.outcome.status
    }

    /// Whether it keeps the run from succeeding.
    pub fn is_bad(&self) -> bool {
        self.status().exit_bit() != 0
    }

    fn has_run(&self) -> bool {
        self.outcome.started > 0.0
    }
}

/// Everything that a report may say.
pub struct Report<'a> {
    pub rows: Vec<Row>,
    pub origin: Origin,
    /// Why the run fails, besides its rows and the faults of the suite.
    pub objections: Vec<String>,
    pub results: &'a Results,
    pub settings: &'a Settings,
    pub python: &'a Python,
}

impl Report<'_> {
    fn log(&self, row: &Row) -> PathBuf {
        self.results.root.join(&row.entry.directory).join(&row.entry.log)
    }

    /// The end of a test's log, if it has run.
    fn log_tail(&self, row: &Row, bytes: u64) -> String {
        if row.has_run() { log_tail(&self.log(row), bytes) } else { String::new() }
    }

    /// The sum that `--encode-exit-status` gives. A fault of the suite is a failure.
    pub fn exit_bits(&self) -> u8 {
        let faults = if self.origin.faults.is_empty() { 0 } else { Status::Fail.exit_bit() };
        self.rows.iter().fold(faults, |bits, row| bits | row.status().exit_bit())
    }

    fn count(&self, status: Status) -> usize {
        self.rows.iter().filter(|row| row.status() == status).count()
    }

    /// How many results are from this command, and how many are stored, with their dates.
    fn sources(&self) -> [String; 2] {
        let dates = || self.rows.iter().filter(|it| it.is_stored).map(|it| it.outcome.started);
        let [first, last] =
            [f64::min, f64::max].map(|pick| dates().reduce(pick).map(|it| time::date(it, DATE)));
        let span = match first.zip(last) {
            Some((first, last)) if first != last => format!(", from {first} to {last}"),
            Some((only, _)) => format!(", from {only}"),
            None => String::new(),
        };
        [format!("ran: {}", self.ran()), format!("stored: {}{span}", dates().count())]
    }

    fn ran(&self) -> usize {
        self.rows.iter().filter(|it| it.has_run() && !it.is_stored).count()
    }

    /// The subject and the message of each thing that fails the run and is no test.
    fn errors(&self) -> impl Iterator<Item = (&str, &str)> {
        let faults = self.origin.faults.iter().map(|it| (&*it.subject, &*it.message));
        faults.chain(self.objections.iter().map(|it| ("vvrun", &**it)))
    }

    /// The first line of a file of saved results, with vvtest's names.
    pub fn saved_facts(&self, date: f64) -> Json {
        let ((start, end), settings) = (self.span(), self.settings);
        let mut facts = json!({
            "platform": settings.platform,
            "options": settings.options_on,
            "date": date,
            "onopts": settings.options_on.join(","),
            "offopts": settings.options_off.join(","),
            "rundir": self.results.root,
            "hostname": host_name(),
            "starttime": start,
            "endtime": end,
            "duration": end - start,
            "returncode": self.return_code(),
        });
        for it in Status::ALL {
            facts[format!("num_{it}")] = self.count(it).into();
        }
        facts
    }

    /// The exit status under `--encode-exit-status`.
    fn return_code(&self) -> u8 {
        self.exit_bits().max(u8::from(!self.objections.is_empty()))
    }

    /// When the run started, and when its last test ended.
    fn span(&self) -> (f64, f64) {
        let ends = self.rows.iter().map(|row| row.outcome.started + row.outcome.seconds);
        (self.origin.started, ends.fold(self.origin.started, f64::max))
    }

    fn directory_name(&self) -> String {
        self.results.root.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// Text as the content of an XML element or attribute.
fn xml(text: &str) -> String {
    plain(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
