//! From paths to test instances.

mod checks;
mod cover;
mod explain;
mod family;
mod generator;
mod naming;
mod scan;
mod sweep;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use cover::Cover;
pub use explain::Explanation;
pub use family::{Dependency, Family, Invocation, WorkingFile, substitute};
use rayon::prelude::*;
pub use scan::{Root, TestFile, Unreadable, walk};
use serde::{Deserialize, Serialize};
pub use sweep::Cast;

use self::sweep::Stage;
use crate::check::Expectation;
use crate::expr::Binding;
use crate::header::{Header, Problem};
use crate::settings::{Session, Settings};
use crate::{report, store};

/// One instance of a family, or its analyze test.
#[derive(Clone, Debug)]
pub struct Test {
    pub family: Arc<Family>,
    /// Its number in the family's sweep. The analyze test has none.
    pub instance: Option<usize>,
    pub id: Box<str>,
    directory: Option<Box<str>>,
}

impl Test {
    /// A family's instances, and then its analyze test.
    fn all(family: &Arc<Family>, settings: &Settings) -> impl Iterator<Item = Self> {
        let instances = (0..family.sweep.count() as usize).map(Some);
        instances.chain(family.has_analyze_test().then_some(None)).map(|instance| {
            let (id, directory) = naming::names(family, instance, settings);
            let (id, directory) = (id.into(), directory.map(Into::into));
            Self { family: family.clone(), instance, id, directory }
        })
    }

    /// Whether `--isolate` added it.
    pub fn is_probe(&self) -> bool {
        self.family.probe_of.is_some()
    }

    pub fn expectations(&self, platform: &str) -> Vec<Expectation> {
        let expand = |it: &Expectation| Expectation {
            pattern: self.expand(&it.pattern, platform),
            file: it.file.as_ref().map(|file| self.expand(file, platform)),
            ..*it
        };
        let parameters = self.parameters();
        let all = self.family.expects.with(&parameters);
        all.filter(|it| it.is_for_analyze == self.is_analyze()).map(expand).collect()
    }

    /// Where it runs, under the results directory.
    pub fn directory(&self) -> &str {
        self.directory.as_ref().unwrap_or(&self.id)
    }

    pub fn is_analyze(&self) -> bool {
        self.instance.is_none()
    }

    pub fn parameters(&self) -> Vec<Binding<'_>> {
        self.instance.map(|it| self.family.sweep.bindings(it)).unwrap_or_default()
    }

    pub fn stage(&self) -> Option<Stage> {
        self.family.sweep.stage(self.instance?)
    }

    pub fn log(&self) -> String {
        self.stage()
            .map_or("execute.log".to_owned(), |it| format!("execute_stage={}.log", it.number))
    }

    /// The keywords that the header gives it, sorted.
    pub fn explicit_keywords(&self) -> Vec<&str> {
        sorted(self.family.keywords.with(&self.parameters()).map(String::as_str).collect())
    }

    /// Those, with its name, its file's stem and its parameters' names.
    pub fn keywords(&self) -> Vec<&str> {
        let parameters = self.parameters();
        let mut keywords = vec![&*self.family.name, self.family.file.stem()];
        keywords.extend(self.family.keywords.with(&parameters).map(String::as_str));
        keywords.extend(parameters.iter().map(|it| it.0));
        sorted(keywords)
    }

    /// `text` with the test's parameters, `$NAME` and `$PLATFORM` put in.
    pub fn expand(&self, text: &str, platform: &str) -> String {
        let mut variables: Vec<_> =
            self.parameters().iter().map(|it| (it.0, it.1.as_str())).collect();
        variables.extend([("NAME", &*self.family.name), ("PLATFORM", platform)]);
        substitute(text, &variables)
    }

    /// The script that it runs, relative to its file, and the argument that makes it analyze.
    pub fn script(&self) -> (&str, Option<&str>) {
        match self.family.analyze.as_ref().filter(|_| self.is_analyze()) {
            Some(Invocation::Script(script)) => (script, None),
            Some(Invocation::Flag(flag)) => (self.family.file.name(), Some(flag)),
            None => (self.family.file.name(), None),
        }
    }

    /// What its header links and copies, and an analyze script.
    pub fn working_files(&self, platform: &str) -> Vec<WorkingFile> {
        let expand = |it: &WorkingFile| WorkingFile {
            source: self.expand(&it.source, platform),
            target: it.target.as_ref().map(|target| self.expand(target, platform)),
            is_copy: it.is_copy,
        };
        let mut files: Vec<_> =
            self.family.working_files.with(&self.parameters()).map(expand).collect();
        if self.script().0 != self.family.file.name() {
            files.insert(
                0,
                WorkingFile { source: self.script().0.to_owned(), target: None, is_copy: false },
            );
        }
        files
    }
}

fn sorted(mut words: Vec<&str>) -> Vec<&str> {
    words.sort_unstable();
    words.dedup();
    words
}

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
        report::note(&shown);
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
    pub fn load(files: Vec<Result<TestFile, Unreadable>>, session: &Session) -> Self {
        let options = session.settings.filter_options();
        let read = |file: Result<TestFile, Unreadable>| match file {
            Ok(file) => {
                let (tests, problems) = read_file(file.clone(), &options, session);
                (Ok(file), tests, problems)
            }
            Err((path, cause)) => {
                let problem = Problem::plain(format!("cannot read {}: {cause}", path.display()));
                (Err(path), Vec::new(), vec![problem])
            }
        };
        let mut suite = Self::default();
        for (file, tests, problems) in files.into_par_iter().map(read).collect::<Vec<_>>() {
            if problems.iter().any(|it| it.is_error) {
                let path = file.as_ref().map_or_else(PathBuf::clone, TestFile::shown);
                let fault = Fault::announce(path.display().to_string(), &problems);
                let file = file.ok().map(|it| (it.root.directory.clone(), it.path));
                suite.faults.push(Fault { file, ..fault });
            } else {
                problems.iter().for_each(|it| report::note(&it.shown));
                suite.tests.extend(tests);
            }
        }
        suite.drop_duplicates();
        suite
    }

    /// Of two tests that would share a directory, keeps the first.
    fn drop_duplicates(&mut self) {
        let mut owners: HashMap<&str, &Test> = HashMap::with_capacity(self.tests.len());
        let mut is_kept = Vec::with_capacity(self.tests.len());
        for test in &self.tests {
            let owner = match owners.entry(test.directory()) {
                Entry::Occupied(owner) => *owner.get(),
                Entry::Vacant(free) => *free.insert(test),
            };
            let first = |test: &Test| test.stage().map(|it| it.first).or(test.instance);
            let is_owner = Arc::ptr_eq(&owner.family, &test.family) && first(owner) == first(test);
            if !is_owner {
                report::warn(format_args!(
                    "{} of {} is dropped: a test of {} already runs in {}",
                    test.id,
                    test.family.file.shown().display(),
                    owner.family.file.shown().display(),
                    test.directory(),
                ));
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
) -> (Vec<Test>, Vec<Problem>) {
    let settings = &session.settings;
    let Header { directives, includes, mut problems } =
        Header::read(&file.absolute(), &file.shown(), &settings.platform, options);
    let mut tests = Vec::new();
    if problems.iter().any(|it| it.is_error) {
        return (tests, problems);
    }
    file.includes = includes;
    let families = Family::all(&Arc::new(file), &directives, session, &mut problems);
    for family in families.map_err(|problem| problems.push(problem)).unwrap_or_default() {
        tests.extend(Test::all(&Arc::new(family), settings));
    }
    if let Some(test) = tests.iter().find(|it| !store::may_hold_a_test(it.directory())) {
        let file = test.family.file.shown();
        let message =
            format!("{}: a test cannot run in `{}`", Path::display(&file), test.directory());
        problems.push(Problem::plain(message));
    }
    problems.dedup();
    (tests, problems)
}
