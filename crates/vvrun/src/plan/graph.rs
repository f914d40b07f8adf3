//! Resolves each test's dependencies to other tests.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::finder::Finder;
use crate::Accept;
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
        let mut finder = Finder::new(tests);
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
