//! Which tests the filters leave out, and why.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs;

use rayon::prelude::*;

use super::Inputs;
use super::facts::Facts;
use super::graph::{Cause, Graph};
use crate::cli::Select;
use crate::expr::{Binding, Expr, Wildcard};
use crate::suite::Test;
use crate::{Status, files};

/// Why `-p` or `-P` leaves a test out.
pub const BY_PARAMETER: &str = "excluded by parameter expression";
/// Why a list from `--partition` does.
pub const NOT_LISTED: &str = "not in the list";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// It cannot run here, so no other test brings it in.
    Unable,
    /// Likewise, but only because it or one of its children is too large.
    TooLarge,
    /// It is not wanted, so neither is its analyze test.
    Unwanted,
    /// `-p` or `-P` removes it, and its analyze test does without it.
    Parameter,
    /// It is outside the part of the suite that this run covers.
    Elsewhere,
}

impl Kind {
    pub fn is_unable(self) -> bool {
        matches!(self, Self::Unable | Self::TooLarge)
    }
}

#[derive(Clone, Debug)]
pub struct Exclusion {
    pub kind: Kind,
    pub reason: Cow<'static, str>,
}

fn exclude(kind: Kind, reason: impl Into<Cow<'static, str>>) -> Option<Exclusion> {
    Some(Exclusion { kind, reason: reason.into() })
}

impl Select {
    fn keyword_filters(&self) -> impl Iterator<Item = &Expr<Wildcard>> {
        self.keywords.iter().chain(&self.not_keywords)
    }

    /// Whether `-k` or `-K` asks about results.
    pub fn has_result_words(&self) -> bool {
        self.keyword_filters()
            .any(|it| it.mentions(&|word| Status::from_word(word.text()).is_some()))
    }

    /// Whether the keyword filters pass a test with this result or, given none, with some result.
    pub fn passes_keywords(&self, keywords: &[impl AsRef<str>], result: Option<Status>) -> bool {
        let term = |word: &Wildcard| match Status::from_word(word.text()) {
            _ if keywords.iter().any(|it| word.matches(it.as_ref())) => Some(true),
            Some(asked) => {
                result.map(|it| it == asked || (asked, it) == (Status::Fail, Status::Timeout))
            }
            None => Some(false),
        };
        self.keyword_filters().all(|it| it.decide(&term) != Some(false))
    }

    /// Whether they pass it with the result words struck out. As in vvtest, `-k fast/notrun` then
    /// takes in no slow test that no run has chosen yet.
    pub fn passes_keywords_alone(&self, keywords: &[impl AsRef<str>]) -> bool {
        let term = |word: &Wildcard| {
            let is_keyword = Status::from_word(word.text()).is_none();
            is_keyword.then(|| keywords.iter().any(|it| word.matches(it.as_ref())))
        };
        self.keyword_filters().all(|it| it.holds_without(&term) != Some(false))
    }

    pub fn passes_parameters(&self, parameters: &[Binding<'_>]) -> bool {
        self.parameters.iter().chain(&self.not_parameters).all(|it| it.holds_with(parameters))
    }

    pub fn passes_analyze(&self, is_analyze: bool) -> bool {
        if is_analyze { !self.no_analyze } else { !self.only_analyze }
    }

    pub fn passes_runtime(&self, runtime: Option<f64>) -> bool {
        runtime.is_none_or(|it| {
            self.tmin.is_none_or(|least| it >= least) && self.tmax.is_none_or(|most| it <= most)
        })
    }
}

/// Applies every filter but the result words. Analyze tests lose their edges to removed children.
pub fn exclusions(
    tests: &[Test],
    facts: &[Facts],
    graph: &mut Graph,
    inputs: &Inputs<'_>,
) -> Vec<Option<Exclusion>> {
    let options = inputs.session.settings.filter_options();
    let filter = |(test, facts)| {
        unable(test, facts, &options, inputs).or_else(|| unwanted(test, facts, inputs))
    };
    let mut exclusions: Vec<_> =
        tests.par_iter().zip(facts).with_min_len(256).map(filter).collect();
    if let Some(budget) = inputs.cli.select.tsum.filter(|_| !inputs.is_probing) {
        let runtime = |test: usize| facts[test].runtime.unwrap_or(0.0);
        let mut left: Vec<usize> =
            (0..tests.len()).filter(|&it| exclusions[it].is_none()).collect();
        left.sort_by(|&a, &b| runtime(a).total_cmp(&runtime(b)));
        let mut sum = 0.0;
        for test in left {
            sum += runtime(test);
            if sum > budget {
                exclusions[test] = exclude(Kind::Unwanted, "cumulative runtime exceeded");
            }
        }
    }
    for test in (0..tests.len()).filter(|&it| tests[it].is_analyze()) {
        let kind = |test: usize| exclusions[test].as_ref().map(|it| it.kind);
        let edges = &mut graph.edges[test];
        let has_child = |such: &dyn Fn(Option<Kind>) -> bool| {
            edges.iter().any(|it| it.cause == Cause::Child && such(kind(it.on)))
        };
        // Inside the results, the first run's `-p` says what an analyze test has.
        let is_removed = |child: usize| {
            matches!((inputs.left_out)(&tests[child]), Some(BY_PARAMETER | NOT_LISTED))
                || !inputs.is_restart
                    && !inputs.cli.select.passes_parameters(&tests[child].parameters())
        };
        let children = || edges.iter().filter(|it| it.cause == Cause::Child).map(|it| it.on);
        let keeps_some = children().any(|it| !is_removed(it));
        let unable = children()
            .filter(|&it| !(keeps_some && is_removed(it)))
            .find_map(|it| Some((it, exclusions[it].as_ref().filter(|it| it.kind.is_unable())?)));
        let verdict = match (kind(test), unable) {
            (Some(Kind::Unable), _) => None,
            // An order that nobody has measured must not look as if it had been reached.
            (None, Some((child, why))) if keeps_some && tests[test].family.has_analyze_check() => {
                let (child, why) = (&tests[child].id, &why.reason);
                graph
                    .unmet
                    .insert(test, format!("its check needs {child}, which cannot run ({why})"));
                None
            }
            (_, Some((_, why))) => exclude(why.kind, "analyze dependency skipped"),
            (None, _) if !keeps_some => exclude(Kind::Parameter, BY_PARAMETER),
            (None, _) if has_child(&|it| it == Some(Kind::Unwanted)) => {
                exclude(Kind::Unwanted, "analyze dependency skipped")
            }
            _ => None,
        };
        if keeps_some {
            edges.retain(|it| it.cause != Cause::Child || !is_removed(it.on));
        }
        exclusions[test] = verdict.or(exclusions[test].take());
    }
    exclusions
}

/// Whether an earlier run chose the test, so that no filter applies to it unless it is given again.
fn is_restarted(test: &Test, inputs: &Inputs<'_>) -> bool {
    inputs.is_restart && (inputs.left_out)(test).is_none()
}

fn unable(
    test: &Test,
    facts: &Facts,
    options: &[String],
    inputs: &Inputs<'_>,
) -> Option<Exclusion> {
    let (family, select, mut largest) = (&test.family, &inputs.cli.select, inputs.machine.largest);
    if is_restarted(test, inputs) {
        let given = &inputs.cli.resources;
        largest.cores = given.max_cores.unwrap_or(u64::MAX);
        largest.devices = given.max_devices.map_or(u64::MAX, u64::from);
    }
    let too_large = |reason: &'static str| exclude(Kind::TooLarge, reason);
    let runs_on =
        |platform: &String| family.platforms.iter().all(|it| it.holds_on_platform(platform));
    let mut asked = select.platforms.iter().chain(&select.not_platforms).peekable();
    let suits_platform = match asked.peek() {
        _ if select.any_platform => true,
        Some(_) => asked.all(|it| it.holds(runs_on)),
        None => runs_on(&inputs.session.settings.platform),
    };
    let reason: Cow<'_, str> = match family.disabled.clone() {
        Some(reason) => reason.into(),
        None if !suits_platform => "excluded by platform expression".into(),
        None if !family.options.iter().all(|it| it.holds_for(options)) => {
            "excluded by option expression".into()
        }
        None if facts.size.cores > largest.cores => return too_large("exceeds max processors"),
        None if facts.size.devices > largest.devices => return too_large("exceeds max devices"),
        None => facts.refusal.clone()?.into(),
    };
    exclude(Kind::Unable, reason)
}

fn unwanted(test: &Test, facts: &Facts, inputs: &Inputs<'_>) -> Option<Exclusion> {
    let select = &inputs.cli.select;
    let is_named = inputs.chosen.is_some_and(|ids| ids.contains(&*test.id));
    let has_keyword_filter = select.keyword_filters().next().is_some();
    if let Some(reason) = (inputs.left_out)(test).filter(|_| !inputs.is_probing && !is_named) {
        return exclude(Kind::Elsewhere, reason.to_owned());
    }
    let (kind, reason) = if !test.is_analyze() && !select.passes_parameters(&test.parameters()) {
        (Kind::Parameter, BY_PARAMETER)
    } else if inputs.is_probing {
        return exclude(Kind::Elsewhere, "not a probe").filter(|_| !test.is_probe());
    } else if inputs.chosen.is_some() && !is_named {
        (Kind::Elsewhere, "not among the given IDs")
    } else if has_keyword_filter && !select.passes_keywords(&test.keywords(), None) {
        (Kind::Unwanted, "excluded by keyword expression")
    } else if !select.include_tdd
        && !is_named
        && test.has_keyword("TDD")
        && !is_restarted(test, inputs)
    {
        (Kind::Unwanted, "TDD test")
    } else if !is_named && !(inputs.is_here)(test) {
        (Kind::Elsewhere, "outside this directory")
    } else if !select.passes_analyze(test.is_analyze()) {
        (Kind::Elsewhere, "excluded by -z or -Z")
    } else if !select.passes_runtime(facts.runtime) {
        (Kind::Unwanted, "runtime too low or too high")
    } else if !select.search.is_empty() && !is_found(test, inputs) {
        (Kind::Unwanted, "excluded by file search expression")
    } else {
        return None;
    };
    exclude(kind, reason)
}

fn is_found(test: &Test, inputs: &Inputs<'_>) -> bool {
    let (directory, used) =
        (test.family.file.directory(), test.working_files(&inputs.session.settings.platform));
    let paths = used.iter().flat_map(|it| files::expand(&directory, &it.source));
    let inputs_only =
        paths.filter(|it| it.extension().is_some_and(|it| it == "inp" || it == "apr" || it == "i"));
    let searched = inputs_only.chain([test.family.file.name().into()]);
    searched.filter_map(|it| fs::read(directory.join(it)).ok()).any(|bytes| {
        let text = String::from_utf8_lossy(&bytes);
        inputs.cli.select.search.iter().any(|regex| regex.is_match(&text))
    })
}

/// Deals the selected tests into `count` parts, so that tests linked by dependencies share one.
/// Stored results play no role, so every machine finds the same parts.
pub fn parts(
    graph: &Graph,
    is_selected: impl Fn(usize) -> bool,
    count: usize,
) -> Vec<Option<usize>> {
    let mut leader: Vec<usize> = (0..graph.edges.len()).collect();
    let find = |leader: &mut [usize], mut test: usize| {
        while leader[test] != test {
            leader[test] = leader[leader[test]];
            test = leader[test];
        }
        test
    };
    let mut is_needed: Vec<bool> = (0..leader.len()).map(is_selected).collect();
    for &test in graph.order.iter().rev() {
        for edge in if is_needed[test] { &graph.edges[test][..] } else { &[] } {
            is_needed[edge.on] = true;
            let (a, b) = (find(&mut leader, test), find(&mut leader, edge.on));
            leader[a.max(b)] = a.min(b);
        }
    }
    let mut sizes = vec![0; leader.len()];
    (0..leader.len())
        .filter(|&it| is_needed[it])
        .for_each(|test| sizes[find(&mut leader, test)] += 1);
    let mut groups: Vec<usize> = (0..sizes.len()).filter(|&it| sizes[it] > 0).collect();
    groups.sort_by_key(|&it| Reverse(sizes[it]));
    let mut smallest: BinaryHeap<_> =
        (0..count.min(groups.len())).map(|part| Reverse((0, part))).collect();
    let mut part_of = vec![None; sizes.len()];
    for group in groups {
        if let Some(Reverse((size, part))) = smallest.pop() {
            part_of[group] = Some(part);
            smallest.push(Reverse((size + sizes[group], part)));
        }
    }
    (0..sizes.len()).map(|test| part_of[find(&mut leader, test)]).collect()
}
