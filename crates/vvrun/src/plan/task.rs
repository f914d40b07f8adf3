//! Turns a planned test into what executors and reports take.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value as Json;

use super::graph::{Cause, dependencies};
use super::{Plan, facts};
use crate::check::{Claim, Goal, Target};
use crate::exec::{Child, Parameter, Task, Values};
use crate::settings::Session;
use crate::store::list::Entry;
use crate::store::past;
use crate::suite::{Invocation, Test, WorkingFile};

impl Plan {
    pub fn task(&self, at: usize, session: &Session) -> Task {
        let (test, settings) = (&self.tests[at], &session.settings);
        let (family, (script, flag)) = (&test.family, test.script());
        let casts = family.sweep.columns().map(|it| it.cast);
        let parameter = |((name, value), cast): ((&str, &testkit_model::Value), _)| Parameter {
            name: name.to_owned(),
            value: value.clone(),
            cast,
        };
        let mut by_pattern: BTreeMap<_, _> =
            dependencies(test).into_iter().map(|it| (it.pattern, Vec::new())).collect();
        let mut all = Vec::new();
        for edge in self.graph.edges[at].iter().filter(|it| self.has_output[it.on]) {
            let directory = self.tests[edge.on].directory().to_owned();
            if let Cause::Pattern(pattern) = &edge.cause {
                by_pattern.entry(pattern.to_string()).or_default().push(directory.clone());
            }
            all.push(directory);
        }
        for directories in by_pattern.values_mut().chain([&mut all]) {
            directories.sort_unstable();
            directories.dedup();
        }
        let inside = format!("{}/", test.directory());
        let nested =
            self.parents.range(inside.clone()..).take_while(|it| it.0.starts_with(&inside));
        let nested = nested.flat_map(|(parent, tests)| {
            let below = parent[inside.len()..].split('/').next().filter(|it| !it.is_empty());
            let names = tests.iter().map(|&it| &self.tests[it].directory()[parent.len()..]);
            below.into_iter().chain(names.take(if below.is_some() { 0 } else { usize::MAX }))
        });
        let child = |test: &Test| Child {
            directory: test.directory().to_owned(),
            stage: test.stage().map(|it| it.number),
            values: test.parameters().iter().map(|it| it.1.clone()).collect(),
            has_captures: !test.expectations(&settings.platform).is_empty(),
        };
        let inputs = self.fingerprint(at, session);
        Task {
            id: test.id.to_string(),
            name: family.name.clone(),
            directory: test.directory().to_owned(),
            log: test.log(),
            source: family.file.directory(),
            has_relative_links: family.file.root.given.is_relative(),
            file: family.file.name().to_owned(),
            script: base_name(script),
            arguments: Vec::from_iter(flag.map(str::to_owned)),
            environment: test.environment(&settings.platform),
            working_files: test.working_files(&settings.platform),
            nested: nested.map(str::to_owned).collect(),
            stage: test.stage().map(|it| it.number),
            parameters: test.parameters().into_iter().zip(casts).map(parameter).collect(),
            child_values: test.is_analyze().then(|| self.child_values(at)),
            child_columns: match test.is_analyze() {
                true => family.sweep.columns().map(|it| (it.name.clone(), it.cast)).collect(),
                false => Vec::new(),
            },
            children: self.children(at).map(child).collect(),
            claims: if test.is_analyze() { self.claims(at) } else { Vec::new() },
            expects: test.expectations(&settings.platform),
            golds: test.golds(&settings.platform),
            targets: test.goals().into_iter().map(|it| self.target(test, it)).collect(),
            has_script: !test.is_analyze() || family.analyze.is_some(),
            keywords: test.explicit_keywords().into_iter().map(str::to_owned).collect(),
            timeout: self.facts[at].timeout,
            specs: session.python.has_hook("test_preload").then(|| facts::specs(test, settings)),
            dependencies: all,
            dependencies_by_pattern: by_pattern,
            has_dependents: !self.dependents[at].is_empty(),
            fault: inputs.as_ref().err().map(ToString::to_string),
            inputs: inputs.unwrap_or_default(),
            program: self.program.clone(),
            is_partial: self.is_partial(at, session) || self.is_narrowed(at, session),
        }
    }

    fn target(&self, test: &Test, goal: &Goal) -> Target {
        let (file, parameters) = (&test.family.file, test.parameters());
        let parameters = parameters.iter().map(|it| (it.0, it.1.as_str()));
        let runs = self
            .past
            .as_ref()
            .map(|it| it.runs((&file.root.directory, &file.path), &test.family.name, parameters));
        goal.target(runs.map(|it| past::history(it, &goal.name)).as_deref())
    }

    /// The task that rebaselines a test, if it has a script for that, and the files to copy back.
    pub fn baseline(&self, at: usize, session: &Session) -> (Option<Task>, Vec<(String, String)>) {
        let (test, parameters) = (&self.tests[at], self.tests[at].parameters());
        let expand = |text: &str| test.expand(text, &session.settings.platform);
        let copies =
            test.family.baseline_copies.with(&parameters).map(|it| (expand(&it.0), expand(&it.1)));
        let has_script = !test.is_analyze() || test.family.analyze.is_some();
        let script = test.family.baseline_scripts.with(&parameters).last().filter(|_| has_script);
        let task = script.map(|invocation| {
            let mut task = Task { log: "baseline.log".to_owned(), ..self.task(at, session) };
            (task.expects, task.claims, task.golds, task.targets) = Default::default();
            match invocation {
                Invocation::Flag(flag) => task.arguments.push(flag.clone()),
                Invocation::Script(script) => {
                    (task.script, task.arguments) = (base_name(script), Vec::new());
                    task.working_files.push(WorkingFile {
                        source: script.clone(),
                        target: None,
                        is_copy: false,
                    });
                }
            }
            task
        });
        (task, copies.collect())
    }

    pub(super) fn children(&self, at: usize) -> impl Iterator<Item = &Test> {
        let edges = self.graph.edges[at].iter().filter(|it| it.cause == Cause::Child);
        edges.map(|it| &self.tests[it.on])
    }

    /// An analyze test's claims, each with its children. One whose instances `-p` took is dropped.
    fn claims(&self, at: usize) -> Vec<(Claim, Vec<usize>)> {
        let (family, mut claims) = (&self.tests[at].family, Vec::new());
        for (claim, applies) in family.claims.each() {
            let members = self.children(at).enumerate().filter(|it| applies(&it.1.parameters()));
            let members: Vec<usize> = members.map(|it| it.0).collect();
            let mut instances = 0..family.sweep.count() as usize;
            if !members.is_empty() || !instances.any(|it| applies(&family.sweep.bindings(it))) {
                claims.push((claim.clone(), members));
            }
        }
        claims
    }

    /// For each group, the rows that an analyze test's remaining children take.
    fn child_values(&self, at: usize) -> Vec<Values> {
        let sweep = &self.tests[at].family.sweep;
        let mut is_used: Vec<_> =
            sweep.groups.iter().rev().map(|it| vec![false; it.rows.len()]).collect();
        for instance in self.children(at).filter_map(|it| it.instance) {
            sweep
                .rows(instance)
                .zip(&mut is_used)
                .for_each(|((_, row), is_used)| is_used[row] = true);
        }
        let mut all = Vec::new();
        for (group, is_used) in sweep.groups.iter().zip(is_used.iter().rev()) {
            // A staged group is offered with the stage numbers, and without.
            for first in 0..=usize::from(group.is_staged) {
                let rows = group.rows.iter().zip(is_used).filter(|it| *it.1);
                all.push(Values {
                    columns: group.columns[first..]
                        .iter()
                        .map(|it| (it.name.clone(), it.cast))
                        .collect(),
                    rows: rows.map(|it| it.0.values[first..].to_vec()).collect(),
                });
            }
        }
        all
    }

    /// Those rows by their names, as the JSON report has them.
    fn parameter_set(&self, at: usize) -> Json {
        let group = |Values { columns, rows }| {
            let row = |row: &Vec<_>| {
                row.iter().zip(&columns).map(|(it, column)| column.1.json(it)).collect()
            };
            let names: Vec<&str> = columns.iter().map(|it| &*it.0).collect();
            (names.join(","), rows.iter().map::<Json, _>(row).collect::<Json>())
        };
        self.child_values(at).into_iter().map(group).collect()
    }

    /// The test's entry in a list whose base directory is `base`.
    pub fn entry(&self, at: usize, base: &Path) -> Entry {
        let test = &self.tests[at];
        Entry {
            id: test.id.to_string(),
            name: test.family.name.clone(),
            root: test.family.file.root.seen_from(base),
            path: test.family.file.path.clone(),
            directory: test.directory().to_owned(),
            log: test.log(),
            parameters: test
                .parameters()
                .iter()
                .map(|it| (it.0.to_owned(), it.1.to_string()).into())
                .collect(),
            keywords: test.keywords().into_iter().map(str::to_owned).collect(),
            is_analyze: test.is_analyze(),
            timeout: self.facts[at].timeout,
            skip: self.choices[at].skip_reason().map(str::to_owned),
            is_stale: false,
            casts: test.family.sweep.casts(),
            parameter_set: test.is_analyze().then(|| self.parameter_set(at).into()),
        }
    }
}

fn base_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_owned()
}
