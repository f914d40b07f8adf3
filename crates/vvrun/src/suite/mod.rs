//! From paths to test instances.

mod checks;
mod cover;
mod environment;
mod explain;
mod family;
mod filtered;
pub mod generator;
mod naming;
mod paths;
mod scan;
mod sweep;
mod test;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::header::{Header, Problem};
use crate::settings::{Session, Settings};
use crate::{layout, messages};

pub use explain::Explanation;
pub use family::{Dependency, Family, Invocation, WorkingFile};
pub use scan::{Root, TestFile, Unreadable, walk};
pub use sweep::Cast;
pub use test::Test;

const MAX_TESTS: f64 = 5e6;

/// A fault of the suite, such as a header error. It counts as a failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub subject: String,
    pub message: String,
    /// The scan root and the path of the test file at fault, so that later runs do not forget it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<(PathBuf, String)>,
}

impl Fault {
    /// The file at fault, if it still exists.
    pub fn path(&self) -> Option<PathBuf> {
        self.file.as_ref().and_then(|(root, path)| root.join(path).canonicalize().ok())
    }

    /// Shows the problems, and keeps their text for the reports.
    pub fn announce(subject: String, problems: &[Problem]) -> Self {
        let shown = problems.iter().map(|it| &*it.shown).collect::<Vec<_>>().join("\n");
        messages::note(&shown);
        Self { subject, message: anstream::adapter::strip_str(&shown).to_string(), file: None }
    }
}

/// The tests of some files. A family's tests stand together, with its analyze test last.
#[derive(Default)]
pub struct Suite {
    pub tests: Vec<Test>,
    pub faults: Vec<Fault>,
}

impl Suite {
    pub fn load(files: Vec<Result<TestFile, Unreadable>>, session: &Session) -> Result<Self> {
        let options = session.settings.filter_options();
        let read = |file: Result<TestFile, Unreadable>| match file {
            Ok(file) => {
                let (families, problems) = read_file(file.clone(), &options, session);
                (Ok(file), families, problems)
            }
            Err((path, cause)) => {
                let problem = Problem::plain(format!("cannot read {}: {cause}", path.display()));
                (Err(path), Vec::new(), vec![problem])
            }
        };
        let files: Vec<_> = files.into_par_iter().map(read).collect();
        let count: f64 = files.iter().flat_map(|it| &it.1).map(|it| it.sweep.count()).sum();
        ensure!(
            count <= MAX_TESTS,
            "the suite expands to {count} instances; the limit is {MAX_TESTS}"
        );
        let expanded = files.into_par_iter().map(|(file, families, mut problems)| {
            let tests = expand(families, &session.settings, &mut problems);
            (file, tests, problems)
        });
        let mut suite = Self::default();
        for (file, tests, problems) in expanded.collect::<Vec<_>>() {
            if problems.iter().any(|it| it.is_error) {
                let path = file.as_ref().map_or_else(PathBuf::clone, TestFile::shown);
                let fault = Fault::announce(path.display().to_string(), &problems);
                let file = file.ok().map(|it| (it.root.directory.clone(), it.path));
                suite.faults.push(Fault { file, ..fault });
            } else {
                problems.iter().for_each(|it| messages::note(&it.shown));
                suite.tests.extend(tests);
            }
        }
        suite.drop_duplicates();
        Ok(suite)
    }

    /// Adds the instances with these IDs that `cover` has left out, as `--isolate` and `--cover all`
    /// print such IDs.
    pub fn add_uncovered<'a>(&mut self, ids: impl Iterator<Item = &'a str>, settings: &Settings) {
        let known: HashSet<&str> =
            self.tests.iter().flat_map(|it| [&*it.id, it.directory()]).collect();
        let unknown: Vec<&str> = ids.filter(|it| !known.contains(it)).collect();
        let mut added = Vec::new();
        for tests in self.tests.chunk_by(|a, b| Arc::ptr_eq(&a.family, &b.family)) {
            let family = &tests[0].family;
            if family.sweep.table.is_some() {
                let choices: BTreeSet<_> =
                    unknown.iter().filter_map(|id| naming::choice(family, id)).collect();
                let others = Arc::new(family.with_instances(choices.into_iter().collect()));
                added.extend(
                    Test::all(&others, settings).filter(|it| !known.contains(it.directory())),
                );
            }
        }
        self.tests.extend(added);
    }

    /// Of two tests that would share a directory, keeps the first. The other is a fault.
    fn drop_duplicates(&mut self) {
        let mut owners: HashMap<&str, &Test> = HashMap::with_capacity(self.tests.len());
        let (mut is_kept, mut at_fault) = (Vec::with_capacity(self.tests.len()), HashSet::new());
        for test in &self.tests {
            let owner = *owners.entry(test.directory()).or_insert(test);
            let first = |test: &Test| test.stage().map(|it| it.first).or(test.instance);
            let is_owner = Arc::ptr_eq(&owner.family, &test.family) && first(owner) == first(test);
            let file = &test.family.file;
            // One file may be reached from two scan roots.
            let is_same = || {
                let real = |it: &Test| it.family.file.absolute().canonicalize().ok();
                !Arc::ptr_eq(&owner.family.file, file) && real(owner) == real(test)
            };
            if !is_owner && !is_same() && at_fault.insert(Arc::as_ptr(file)) {
                let problem = Problem::plain(format!(
                    "{} of {} is a duplicate: a test of {} already runs in {}; rename one, or scan \
                     a directory above both",
                    test.id,
                    file.shown().display(),
                    owner.family.file.shown().display(),
                    test.directory(),
                ));
                let fault = Fault::announce(file.shown().display().to_string(), &[problem]);
                let file = Some((file.root.directory.clone(), file.path.clone()));
                self.faults.push(Fault { file, ..fault });
            }
            is_kept.push(is_owner);
        }
        let mut is_kept = is_kept.into_iter();
        self.tests.retain(|_| is_kept.next() == Some(true));
    }
}

fn read_file(
    mut file: TestFile,
    options: &[String],
    session: &Session,
) -> (Vec<Arc<Family>>, Vec<Problem>) {
    let Header { directives, includes, mut problems } =
        Header::read(&file.absolute(), &file.shown(), &session.settings.platform, options);
    if problems.iter().any(|it| it.is_error) {
        return (Vec::new(), problems);
    }
    file.includes = includes;
    let families = Family::all(&Arc::new(file), &directives, session, &mut problems);
    let families = families.map_err(|problem| problems.push(problem)).unwrap_or_default();
    problems.dedup();
    // Not `collect`, which would keep the far larger buffer of the families themselves.
    let mut shared = Vec::with_capacity(families.len());
    shared.extend(families.into_iter().map(Arc::new));
    (shared, problems)
}

fn expand(
    families: Vec<Arc<Family>>,
    settings: &Settings,
    problems: &mut Vec<Problem>,
) -> Vec<Test> {
    let mut tests = Vec::new();
    for family in &families {
        tests.extend(Test::all(family, settings));
    }
    if let Some(test) = tests.iter().find(|it| !layout::may_hold_a_test(it.directory())) {
        let (file, directory) = (test.family.file.shown(), test.directory());
        problems.push(Problem::plain(format!(
            "{}: a test cannot run in `{directory}`",
            file.display()
        )));
    }
    tests
}
