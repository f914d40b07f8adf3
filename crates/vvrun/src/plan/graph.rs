//! Resolves each test's dependencies to other tests.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::Accept;
use crate::expr::Wildcard;
use crate::suite::{Dependency, Test};

const MAX_EDGES: usize = 20_000_000;

#[derive(Clone, Debug)]
pub struct Edge {
    pub on: usize,
    pub accept: Accept,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// A pattern, as written.
    Pattern(Arc<str>),
    /// The edge leads from an analyze test to one of its instances.
    Child,
    EarlierStage,
}

pub struct Graph {
    pub edges: Vec<Vec<Edge>>,
    /// Every test, each after those that it depends on, but for the edges that close cycles.
    pub order: Vec<usize>,
    /// Why a test's dependencies can never be met.
    pub unmet: HashMap<usize, String>,
    /// Each cycle's members, the first of them again at the end.
    pub cycles: Vec<Vec<usize>>,
}

impl Graph {
    pub fn new(tests: &[Test]) -> Result<Self> {
        let mut finder = Finder {
            tests,
            ids: OnceCell::new(),
            suffixes: OnceCell::new(),
            found: HashMap::new(),
        };
        let mut graph = Self {
            edges: Vec::new(),
            order: Vec::new(),
            unmet: HashMap::new(),
            cycles: Vec::new(),
        };
        let (mut family_start, mut count) = (0, 0);
        for (at, test) in tests.iter().enumerate() {
            if !Arc::ptr_eq(&tests[family_start].family, &test.family) {
                family_start = at;
            }
            let mut edges = Vec::new();
            let own = |on, cause| Edge { on, accept: Accept::PASS_OR_DIFF, cause };
            if test.is_analyze() {
                edges.extend((family_start..at).map(|child| own(child, Cause::Child)));
            }
            if let Some(previous) = test.stage().and_then(|stage| stage.previous) {
                let found =
                    tests[family_start..at].binary_search_by_key(&Some(previous), |it| it.instance);
                edges.extend(found.map(|offset| own(family_start + offset, Cause::EarlierStage)));
            }
            for dependency in dependencies(test) {
                let (pattern, written) =
                    (expand(&dependency.pattern, test), Arc::<str>::from(&*dependency.pattern));
                let matches = finder.find(at, &pattern);
                let (least, most) = dependency.expect;
                if !(least..=most).contains(&matches.len()) {
                    let why = match matches.len() {
                        0 => format!("`depends on : {pattern}` matches no test"),
                        found => format!(
                            "`depends on : {pattern}` matches {found} tests, which `expect` does not allow"
                        ),
                    };
                    graph.unmet.entry(at).or_insert(why);
                }
                let edge = |&on| Edge {
                    on,
                    accept: dependency.accept,
                    cause: Cause::Pattern(written.clone()),
                };
                edges.extend(matches.iter().map(edge));
            }
            count += edges.len();
            ensure!(
                count <= MAX_EDGES,
                "with those of {}, the suite has more than {MAX_EDGES} dependencies",
                test.id
            );
            graph.edges.push(edges);
        }
        graph.sort();
        Ok(graph)
    }

    /// A depth-first search with its own stack, as chains may be long.
    fn sort(&mut self) {
        let mut is_done = vec![false; self.edges.len()];
        let mut depth: Vec<Option<usize>> = vec![None; self.edges.len()];
        for start in 0..self.edges.len() {
            let mut path = Vec::from_iter((!is_done[start]).then_some((start, 0)));
            while let Some(top) = path.len().checked_sub(1) {
                let (test, next) = path[top];
                path[top].1 += 1;
                depth[test] = Some(top);
                match self.edges[test].get(next).map(|edge| edge.on) {
                    None => {
                        is_done[test] = true;
                        self.order.push(test);
                        path.pop();
                    }
                    Some(on) if is_done[on] => {}
                    Some(on) => match depth[on] {
                        None => path.push((on, 0)),
                        Some(from) => {
                            let why = || "it is part of a dependency cycle".to_owned();
                            if self.unmet.insert(test, why()) != Some(why())
                                && self.cycles.len() < 20
                            {
                                self.cycles
                                    .push(path[from..].iter().map(|it| it.0).chain([on]).collect());
                                self.unmet.extend(path[from..].iter().map(|it| (it.0, why())));
                            }
                        }
                    },
                }
            }
        }
    }

    /// For each test, those that depend on it.
    pub fn dependents(&self) -> Vec<Vec<usize>> {
        let mut dependents = vec![Vec::new(); self.edges.len()];
        for (test, edges) in self.edges.iter().enumerate() {
            edges.iter().for_each(|edge| dependents[edge.on].push(test));
        }
        dependents
    }
}

/// Those of the header, and those that a generator gave.
pub fn dependencies(test: &Test) -> Vec<Dependency> {
    let rows = test.instance.into_iter().flat_map(|it| test.family.sweep.rows(it));
    let generated =
        rows.flat_map(|(group, row)| &group.rows[row].depends).map(|it| Dependency::plain(it));
    test.family.depends.with(&test.parameters()).cloned().chain(generated).collect()
}

fn expand(pattern: &str, test: &Test) -> String {
    let put = |text: String, (name, value): (&str, &testkit_model::Value)| {
        text.replace(&format!("${{{name}}}"), value.as_str())
    };
    if pattern.contains("${") {
        test.parameters().into_iter().fold(pattern.to_owned(), put)
    } else {
        pattern.to_owned()
    }
}

/// A test's ID from some offset on, and the test.
type Key<'t> = (&'t str, usize);

struct Finder<'t> {
    tests: &'t [Test],
    /// Sorted: whole IDs, and their ends that start after a `/`.
    ids: OnceCell<Vec<Key<'t>>>,
    suffixes: OnceCell<Vec<Key<'t>>>,
    /// Matches by directory, pattern and reading.
    found: HashMap<(&'t str, String, usize), Rc<[usize]>>,
}

impl<'t> Finder<'t> {
    fn find(&mut self, from: usize, pattern: &str) -> Vec<usize> {
        let (directory, wildcard) = (self.tests[from].family.file.parent(), Wildcard::new(pattern));
        for reading in 0..4 {
            let key = (if reading < 2 { directory } else { "" }, pattern.to_owned(), reading);
            let matches = self
                .found
                .get(&key)
                .cloned()
                .unwrap_or_else(|| self.read(key.0, pattern, reading).into());
            self.found.insert(key, matches.clone());
            // A wildcard that happens to cover the test itself does not make a cycle.
            let others: Vec<_> =
                matches.iter().copied().filter(|&it| it != from || wildcard.is_literal()).collect();
            if !others.is_empty() {
                return others;
            }
        }
        Vec::new()
    }

    fn read(&self, directory: &str, pattern: &str, reading: usize) -> Vec<usize> {
        let sorted = |mut keys: Vec<Key<'t>>| {
            keys.sort_unstable();
            keys
        };
        let all = || {
            (0..).zip(self.tests).filter(|it| !it.1.is_probe()).map(|(at, test)| (&*test.id, at))
        };
        let suffixes = || {
            let ends = |(id, at): Key<'t>| {
                id.match_indices('/').map(move |(slash, _)| (&id[slash + 1..], at))
            };
            self.suffixes.get_or_init(|| sorted(all().flat_map(ends).collect()))
        };
        let ids = || self.ids.get_or_init(|| sorted(all().collect()));
        let mut matches: Vec<Key<'t>> = match reading {
            0 | 2 => match relative(directory, pattern) {
                Some((base, pattern)) => self.matching(ids(), base, pattern),
                None => Vec::new(),
            },
            _ => self.matching(suffixes(), "", pattern),
        };
        if reading == 1 {
            let is_below = |id: &str, end: &str| {
                id.starts_with(directory) && id.len() > directory.len() + end.len()
            };
            matches.retain(|&(end, test)| is_below(&self.tests[test].id, end));
        }
        let mut matches: Vec<usize> = matches.into_iter().map(|it| it.1).collect();
        matches.sort_unstable();
        matches.dedup();
        // Of the stages that share a directory, only the last counts.
        let last: HashMap<_, _> =
            matches.iter().map(|&it| (self.tests[it].directory(), it)).collect();
        matches.retain(|&it| last[self.tests[it].directory()] == it);
        matches
    }

    fn matching(&self, keys: &[Key<'t>], base: &str, pattern: &str) -> Vec<Key<'t>> {
        let wildcard = Wildcard::new(pattern);
        let starting_with = |prefix: String| {
            let start = keys.partition_point(|key| key.0 < &*prefix);
            keys[start..].iter().take_while(move |key| key.0.starts_with(&prefix)).copied()
        };
        if !wildcard.is_literal() {
            let candidates = starting_with([base, wildcard.prefix()].concat());
            return candidates.filter(|key| wildcard.matches(&key.0[base.len()..])).collect();
        }
        let whole = [base, pattern].concat();
        let exact = starting_with(whole.clone()).take_while(|key| key.0 == whole);
        exact.chain(starting_with(format!("{whole} stage="))).collect()
    }
}

/// The directory that the pattern's leading `.` and `..` lead to, and the rest of the pattern.
fn relative<'a>(mut directory: &'a str, mut pattern: &'a str) -> Option<(&'a str, &'a str)> {
    loop {
        if let Some(rest) = pattern.strip_prefix("./") {
            pattern = rest;
        } else if let Some(rest) = pattern.strip_prefix("../") {
            let inner = directory.strip_suffix('/')?;
            (directory, pattern) = (&inner[..inner.rfind('/').map_or(0, |it| it + 1)], rest);
        } else {
            return Some((directory, pattern.trim_end_matches('/')));
        }
    }
}
