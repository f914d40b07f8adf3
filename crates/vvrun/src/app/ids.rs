//! Test IDs on the command line, and in plain lists such as `--list` prints.
//!
//! A word is a path if it names a test file, a list from `--partition` or a directory outside any
//! results. Anything else selects tests: by ID, by the directory that the console shows, or by a
//! wildcard. Each must match, so that a mistyped one cannot pass by selecting nothing.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::cli::Cli;
use crate::expr::Wildcard;
use crate::files;
use crate::layout::MARKER;
use crate::store::{Results, list};
use crate::suite::{Root, walk};

/// One ID or wildcard.
#[derive(Clone)]
struct Selector {
    id: String,
    /// The file and line that it is from.
    place: Option<String>,
}

#[derive(Clone, Default)]
pub struct Ids {
    selectors: Vec<Selector>,
    /// Whether tests are selected by ID, if only by an empty list.
    pub is_given: bool,
    is_in_results: bool,
    /// The results directories that the IDs were written under.
    results: Vec<PathBuf>,
}

/// A test's ID and directory.
pub type Names<'a> = (&'a str, &'a str);

impl Ids {
    /// Takes the IDs out of the command line's paths. If no path is left, it puts in those of the run
    /// that printed the IDs.
    pub fn take(cli: &mut Cli, is_in_results: bool) -> Result<Self> {
        let mut ids =
            Self { is_given: !cli.select.id.is_empty(), is_in_results, ..Self::default() };
        cli.select.id.iter().for_each(|it| ids.add(it, None));
        for path in std::mem::take(&mut cli.paths) {
            if is_to_scan(&path, is_in_results) {
                cli.paths.push(path);
                continue;
            }
            ids.is_given = true;
            if path == Path::new("-") || path.exists() && !path.is_dir() && !is_namesake(&path) {
                ids.read(&path)
                    .with_context(|| format!("cannot read the list {}", path.display()))?;
            } else {
                ids.add(files::text(&path)?, None);
            }
        }
        if is_in_results {
            // Here the console shows a test as the way to its directory.
            for path in cli.paths.extract_if(.., |it| it.is_dir() && under_results(it).is_some()) {
                ids.is_given = true;
                ids.add(files::text(&path)?, None);
            }
        } else if ids.is_given && cli.paths.is_empty() {
            cli.paths = ids.stored_roots(cli);
        }
        Ok(ids)
    }

    fn add(&mut self, text: &str, place: Option<String>) {
        let text = text.trim().trim_end_matches('/');
        let (directory, stage) = text.split_at(text.rfind(" stage=").unwrap_or(text.len()));
        // Inside the results, a whole ID is not relative to the current directory.
        let is_path = !self.is_in_results || Path::new(directory).is_dir();
        let id = match is_path.then(|| under_results(directory.as_ref())).flatten() {
            Some((results, under)) => {
                if !self.results.contains(&results) {
                    self.results.push(results);
                }
                under + stage
            }
            None => text.to_owned(),
        };
        self.selectors.push(Selector { id, place });
    }

    fn read(&mut self, path: &Path) -> Result<()> {
        let text = match path == Path::new("-") {
            true => files::read_text(io::stdin())?,
            // As the shell's `<(...)` gives.
            false if path.metadata()?.file_type().is_fifo() => files::read_text(File::open(path)?)?,
            false => files::read_text(files::open(path)?)?,
        };
        // After a bare carriage return, a comment would otherwise swallow the IDs below it.
        for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
            let line = line.split(" # ").next().unwrap_or_default().trim();
            if !line.is_empty() && !line.starts_with('#') {
                self.add(line, Some(format!("{}:{number}", path.display())));
            }
        }
        Ok(())
    }

    /// The directories that an earlier run scanned, if it had all these tests. An ID is relative to
    /// those.
    fn stored_roots(&self, cli: &Cli) -> Vec<PathBuf> {
        let here = std::env::current_dir().unwrap_or_default();
        let usual = cli
            .run
            .run_dir
            .clone()
            .map_or_else(|| files::expand(&here, "TestResults.*"), |it| vec![it]);
        let roots = |directory: &PathBuf| {
            let (results, mut entries) = (Results::existing(directory).ok()??, Vec::new());
            list::read(&results.list(), |it| entries.push(it)).ok()?;
            let names: Vec<Names<'_>> =
                entries.iter().map(|it| (&*it.id, &*it.directory)).collect();
            self.select(&names).ok()?;
            let mut seen = HashSet::new();
            entries.retain(|it| seen.insert(it.root.clone()));
            let root = |it: &list::Entry| {
                Some(Path::new(".").join(&Root::restore(&it.root, &results.root).ok()?.given))
            };
            entries.iter().map(root).collect()
        };
        self.results.iter().chain(&usual).find_map(roots).unwrap_or_default()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.selectors.iter().map(|it| &*it.id)
    }

    /// Drops the words that name something else, and says whether there were any.
    pub fn drop_words(&mut self, is_other: impl Fn(&str) -> bool) -> bool {
        let dropped =
            self.selectors.extract_if(.., |it| it.place.is_none() && is_other(&it.id)).count();
        self.is_given &= dropped == 0 || !self.selectors.is_empty();
        dropped > 0
    }

    /// For each of these tests, whether it is selected.
    pub fn select(&self, tests: &[Names<'_>]) -> Result<Vec<bool>> {
        let mut is_selected = vec![!self.is_given; tests.len()];
        // By whole names, and by their ends, for IDs from a scan of a subdirectory.
        let [mut whole, mut ends]: [HashMap<&str, Vec<usize>>; 2] = Default::default();
        for (at, &(id, directory)) in tests.iter().enumerate().filter(|_| self.is_given) {
            for name in [id].into_iter().chain((id != directory).then_some(directory)) {
                whole.entry(name).or_default().push(at);
                name.match_indices('/')
                    .for_each(|(slash, _)| ends.entry(&name[slash + 1..]).or_default().push(at));
            }
        }
        for Selector { id, place } in &self.selectors {
            // A shortened directory is shown with the stage, which its own name lacks.
            let is_stage_shown = |test: &Names<'_>| {
                id.contains(" stage=") && list::shown(test.0, test.1, true) == *id
            };
            let matching = || {
                let (wildcard, below) = (Wildcard::new(id), format!("{id}/"));
                let matches = |it: &Names<'_>| {
                    wildcard.matches(it.0) || it.0.starts_with(&below) || is_stage_shown(it)
                };
                Vec::from_iter((0..tests.len()).filter(|&at| matches(&tests[at])))
            };
            let found =
                whole.get(&**id).or_else(|| ends.get(&**id)).cloned().unwrap_or_else(matching);
            if found.is_empty() {
                let distance = |it: &&str| strsim::levenshtein(it, id);
                let is_near = |it: &&str| {
                    it.len().abs_diff(id.len()) <= 2 && distance(it) <= 2.min(id.len() / 3)
                };
                let hint = match tests.iter().map(|it| it.0).filter(is_near).min_by_key(distance) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => {
                        "`vvrun --list` shows the IDs, given the same paths, -o and -S".to_owned()
                    }
                };
                match place {
                    Some(place) => bail!("{place}: no test has the ID `{id:.200}`; {hint}"),
                    None => bail!("cannot scan {id}: it is no file, directory or test ID; {hint}"),
                }
            }
            for at in found {
                is_selected[at] = true;
            }
        }
        Ok(is_selected)
    }
}

fn is_to_scan(path: &Path, is_in_results: bool) -> bool {
    let is_test = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("vvt"));
    let is_result = || !is_in_results && under_results(path).is_some();
    is_test || is_saved_list(path) || path.is_dir() && !is_result() && !is_namesake(path)
}

/// The results directory that a path leads into, and the rest of the path, which need not exist.
fn under_results(path: &Path) -> Option<(PathBuf, String)> {
    let path = files::real_path(Path::new(".").join(path));
    let results = path.ancestors().skip(1).find(|it| it.join(MARKER).is_file())?;
    // A test that runs vvrun itself has its own suite in there.
    let is_outer = std::env::var_os("VVTEST_TEST_ROOT").is_some_and(|it| it == results);
    let under = path.strip_prefix(results).ok()?.to_str().filter(|_| !is_outer)?;
    Some((results.to_owned(), under.to_owned()))
}

/// Whether it is a test's data or program, which has the name of that test and holds no other.
fn is_namesake(path: &Path) -> bool {
    let holds_tests = || path.is_dir() && Root::new(path).is_ok_and(|it| !walk(&it).is_empty());
    path.with_added_extension("vvt").is_file() && !holds_tests()
}

fn is_saved_list(path: &Path) -> bool {
    let mut start = [0];
    files::open(path).is_ok_and(|mut it| it.read(&mut start).is_ok()) && start == *b"{"
}
