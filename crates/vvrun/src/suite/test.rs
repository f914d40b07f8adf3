//! One test, and what its family's directives mean for it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::family::{Family, Invocation, WorkingFile};
use super::naming;
use super::paths::substitute;
use super::sweep::Stage;
use crate::check::{Expectation, Goal, Gold};
use crate::expr::Binding;
use crate::settings::Settings;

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
    pub(super) fn all(family: &Arc<Family>, settings: &Settings) -> impl Iterator<Item = Self> {
        let instances = (0..family.sweep.count() as usize).map(Some);
        instances.chain(family.has_analyze_test().then_some(None)).map(|instance| {
            let (id, directory) = naming::names(family, instance, settings);
            let (id, directory) = (id.into(), directory.map(Into::into));
            Self { family: family.clone(), instance, id, directory }
        })
    }

    #[cfg(test)]
    pub fn named(id: &str) -> Self {
        Self { family: Arc::default(), instance: Some(0), id: id.into(), directory: None }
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

    pub fn golds(&self, platform: &str) -> Vec<Gold> {
        let expand = |it: &Gold| Gold {
            output: self.expand(&it.output, platform),
            reference: self.expand(&it.reference, platform),
            rules: it.rules.clone(),
        };
        let parameters = self.parameters();
        let all = self.family.golds.with(&parameters);
        all.filter(|it| it.is_for_analyze == self.is_analyze())
            .map(|it| expand(&it.check))
            .collect()
    }

    /// Its `performance` directives. One for this platform replaces a general one of its kind.
    pub fn goals(&self) -> Vec<&Goal> {
        let parameters = self.parameters();
        let all =
            self.family.goals.with(&parameters).filter(|it| it.is_for_analyze == self.is_analyze());
        let all: Vec<&Goal> = all.map(|it| &it.check).collect();
        let is_replaced = |goal: &Goal| {
            let is_alike =
                |it: &Goal| it.name == goal.name && it.value.is_some() == goal.value.is_some();
            !goal.is_for_platform && all.iter().any(|it| it.is_for_platform && is_alike(it))
        };
        all.iter().copied().filter(|it| !is_replaced(it)).collect()
    }

    /// What its `environment` directives set. The last value for a name wins.
    pub fn environment(&self, platform: &str) -> BTreeMap<String, String> {
        let parameters = self.parameters();
        let all = self.family.environment.with(&parameters);
        all.filter(|it| !(it.names_parameter && self.is_analyze()))
            .map(|it| (it.name.clone(), self.expand(&it.value, platform)))
            .collect()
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
        sorted(self.keywords_with(&self.parameters()).collect())
    }

    pub fn has_keyword(&self, keyword: &str) -> bool {
        self.keywords_with(&self.parameters()).any(|it| it == keyword)
    }

    fn keywords_with<'a>(&'a self, parameters: &[Binding<'a>]) -> impl Iterator<Item = &'a str> {
        let explicit = self.family.keywords.with(parameters).map(String::as_str);
        let names = [&*self.family.name, self.family.file.stem()];
        names.into_iter().chain(explicit).chain(parameters.iter().map(|it| it.0))
    }

    /// `text` with the test's parameters, `$NAME` and `$PLATFORM` put in. Other names stay as they are,
    /// and so do parameters in an analyze test, which has none.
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

    /// The names or globs of the files that its header names, but for those that it watches.
    pub fn named_files(&self, platform: &str) -> Vec<String> {
        let (family, parameters) = (&self.family, self.parameters());
        let baselines = family.baseline_copies.with(&parameters).map(|it| &it.1);
        let others = family.sources.iter().chain(baselines).map(|it| self.expand(it, platform));
        let used = self.working_files(platform).into_iter().map(|it| it.source);
        let patterns = self.expectations(platform).into_iter().map(|it| it.pattern);
        let references = self.golds(platform).into_iter().map(|it| it.reference);
        used.chain(patterns).chain(references).chain(others).collect()
    }

    pub fn watched(&self, platform: &str) -> Vec<String> {
        let parameters = self.parameters();
        self.family.watched.with(&parameters).map(|it| self.expand(it, platform)).collect()
    }

    /// Whether a `watch` directive applies to this instance.
    pub fn declares_program(&self) -> bool {
        self.family.declarations.with(&self.parameters()).next().is_some()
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
