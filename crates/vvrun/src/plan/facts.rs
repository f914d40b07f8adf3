//! Each test's size, time limit and known runtime.

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;
use serde_json::{Value as Json, json};

use super::Inputs;
use crate::Status;
use crate::expr::Binding;
use crate::resources::{self, Amounts};
use crate::schedule::Size;
use crate::settings::Settings;
use crate::store::saved::Run;
use crate::suite::Test;

const HOUR: f64 = 3600.0;

#[derive(Debug)]
pub struct Facts {
    pub size: Size,
    /// In seconds; 0 is no limit.
    pub timeout: u64,
    pub runtime: Option<f64>,
    /// What it takes of each pool, or why it never can.
    pub demand: Result<Amounts, String>,
    /// Why a plug-in refuses the test.
    pub refusal: Option<String>,
    /// How a hook failed on it.
    pub fault: Option<String>,
}

/// What `validate_test`, `test_timeout` and `test_runtime` said.
type Assessment = (Option<String>, Option<f64>, Option<f64>);

pub fn gather(tests: &[Test], inputs: &Inputs<'_>) -> Result<Vec<Facts>> {
    let (python, settings) = (&inputs.session.python, &inputs.session.settings);
    let has_hooks =
        ["validate_test", "test_timeout", "test_runtime"].iter().any(|it| python.has_hook(it));
    if !has_hooks {
        let unassessed = |test| facts(test, Assessment::default(), inputs);
        return Ok(tests.par_iter().with_min_len(256).map(unassessed).collect());
    }
    let mut all = Vec::with_capacity(tests.len());
    for chunk in tests.chunks(1000) {
        let assessments: Vec<(Option<Assessment>, Option<String>)> =
            python.call("assess", chunk.iter().map(|it| specs(it, settings)).collect())?;
        let with_fault = |(test, (said, fault)): (_, (Option<_>, _))| Facts {
            fault,
            ..facts(test, said.unwrap_or_default(), inputs)
        };
        all.extend(chunk.iter().zip(assessments).map(with_fault));
    }
    Ok(all)
}

fn declared_timeout(test: &Test, parameters: &[Binding<'_>]) -> Option<f64> {
    test.family.timeouts.with(parameters).last().copied()
}

/// A test as the plug-in hooks see it.
pub fn specs(test: &Test, settings: &Settings) -> Json {
    let parameters = test.parameters();
    let mut specs = json!({
        "name": test.family.name,
        "keywords": test.keywords(),
        "parameters": parameters.iter().copied().collect::<HashMap<_, _>>(),
        "timeout": declared_timeout(test, &parameters).map(|it| it.max(0.0).ceil() as u64),
        "platform": settings.platform,
        "options": settings.filter_options(),
        "testid": test.id,
    });
    if let Some(label) = test.family.preloads.with(&parameters).last().filter(|it| !it.is_empty()) {
        specs["preload"] = json!(label);
    }
    specs
}

fn facts(test: &Test, (refusal, timeout, runtime): Assessment, inputs: &Inputs<'_>) -> Facts {
    let parameters = test.parameters();
    let count = |name| {
        parameters.iter().find(|it| it.0 == name).and_then(|it| it.1.as_str().parse::<u64>().ok())
    };
    let (nodes, node) = (count("nnode").unwrap_or(0), inputs.machine.node);
    let size = Size {
        cores: count("np").unwrap_or(1).max(1).max(nodes * node.cores),
        devices: count("ndevice").unwrap_or(0).max(nodes * node.devices),
    };
    let (settings, saved) = (&inputs.session.settings, inputs.saved.get(test));
    let is_long = || test.has_keyword("long");
    let mut seconds = settings
        .timeout
        .or(timeout)
        .or_else(|| declared_timeout(test, &parameters))
        .or_else(|| from_saved(saved?, is_long()))
        .unwrap_or_else(|| if is_long() { 5.0 * HOUR } else { HOUR });
    seconds *= settings.timeout_multiplier.unwrap_or(1.0);
    if let Some(most) = inputs.cli.resources.max_timeout.filter(|&it| it > 0.0) {
        seconds = if seconds > 0.0 { seconds.min(most) } else { most };
    }
    let earlier = || inputs.history.get(&test.id)?.runtime;
    let runtime = runtime.or_else(earlier).or_else(|| saved?.runtime).filter(|it| *it >= 0.0);
    let timeout = if seconds > 0.0 { seconds.round().clamp(1.0, 1e9) as u64 } else { 0 };
    let wishes = test
        .family
        .resources
        .with(&parameters)
        .map(|it| (&*it.0, test.expand(&it.1, &settings.platform)));
    // An analyze test has no parameters to give an amount.
    let wishes = wishes
        .filter(|it| !(test.is_analyze() && (it.1.contains('$') || test.family.analyze.is_none())));
    let demand = resources::taken(inputs.pools, wishes).map_err(|it| it.to_string());
    Facts { size, timeout, runtime, demand, refusal, fault: None }
}

fn from_saved(saved: &Run, is_long: bool) -> Option<f64> {
    Some(match saved.runtime.filter(|it| *it >= 0.0)? {
        runtime if saved.result == Status::Timeout && is_long => (1.5 * runtime).max(4.0 * HOUR),
        _ if saved.result == Status::Timeout => HOUR,
        runtime @ ..120.0 => (2.0 * runtime).max(120.0),
        runtime @ ..300.0 => (1.5 * runtime).max(300.0),
        runtime if runtime < 4.0 * HOUR => 1.5 * runtime,
        runtime => 1.3 * runtime,
    })
}
