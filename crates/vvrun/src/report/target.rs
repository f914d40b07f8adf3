//! Where reports go, and what they may replace there.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cli;

/// For each kind of report, vvtest's too: how it starts, and a text that follows soon.
const SIGNATURES: &[(&str, &str)] = &[
    ("<?xml", "<testsuite name=\"vvtest\""),
    ("<?xml", " Generator=\"vvrun-"),
    ("<?xml", "<Site BuildStamp="),
    ("{", "\"vvtest\": {"),
    ("<!DOCTYPE html>", "script-src 'unsafe-inline'\">\n<title>Test results</title>"),
    ("<html>\n<head>\n<title>Test Results</title>", "<h1>Summary</h1>"),
    ("# Test results: `", "\n| Result | Tests |\n"),
    ("", "\n* currentepoch = "),
];

fn is_report(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start);
    SIGNATURES.iter().any(|it| start.starts_with(it.0) && start.contains(it.1))
}

/// The files that the flags ask for, and the directory of `--gitlab`.
pub fn targets(flags: &cli::Report) -> impl Iterator<Item = PathBuf> {
    let files = [&flags.junit, &flags.json, &flags.html].into_iter().flatten().cloned();
    let pages = flags.gitlab.iter().filter(|it| !is_url(it)).map(PathBuf::from);
    files.chain(flags.cdash.iter().filter_map(|it| it.file())).chain(pages).filter(|it| it != "-")
}

/// Refuses, before any test has run, what could not be written or sent afterwards.
pub fn check_targets(flags: &cli::Report) -> Result<()> {
    flags.cdash.as_ref().map(|it| it.url(flags.cdash_project.as_ref())).transpose()?;
    let is_pages = |it: &Path| flags.gitlab.as_ref().is_some_and(|pages| it == Path::new(pages));
    targets(flags).try_for_each(|it| check(&if is_pages(&it) { it.join("README.md") } else { it }))
}

/// Refuses a path that holds anything but an earlier report.
pub(super) fn check(path: &Path) -> Result<()> {
    refuse_to_replace(path, "an earlier report", is_report)
}

/// Refuses a test's name, and a file that is not empty and whose start is not of this kind.
pub fn refuse_to_replace(path: &Path, kind: &str, is_such: fn(&[u8]) -> bool) -> Result<()> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let is_test = |it: &Path| it.extension().is_some_and(|it| it == "vvt");
    ensure!(
        !is_test(path) && !is_test(&real),
        "{} names a test, and is not written over",
        path.display()
    );
    if real.is_file() && path != "-" && !testkit_model::is_stream(path) {
        let mut start = Vec::new();
        let read = File::open(path).and_then(|it| it.take(64 << 10).read_to_end(&mut start));
        read.with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            start.is_empty() || is_such(&start),
            "{} is not {kind}, and is not written over; remove it, or choose another place",
            path.display()
        );
    }
    Ok(())
}

pub fn is_url(target: &str) -> bool {
    let host = target.split_once(':').map(|it| it.0).filter(|it| !it.contains('/'));
    target.contains("://")
        || target.trim_end_matches('/').ends_with(".git")
        || host.is_some_and(|it| it.contains('@'))
}
