//! One self-contained page. The results go in as JSON, and the page's script sets them as text.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::trend::Change;
use super::{Report, Row, host_name};
use crate::{files, time};

/// The bytes that the logs of all failures may take together, and those of all other tests, so that
/// a large run still opens quickly.
const FAILURE_BYTES: u64 = 8 << 20;
const OTHER_BYTES: u64 = 2 << 20;
const LOG_BYTES: u64 = 32 << 10;

/// A share that is smaller than this would say nothing.
const LEAST_BYTES: u64 = 400;

/// The command line, without the values that may hold a password.
fn command(words: &[String]) -> String {
    let is_remote = |flag: &str| flag.starts_with("--cd") || flag.starts_with("--gi");
    let shown = words.iter().enumerate().map(|(at, word)| match word.split_once('=') {
        _ if at > 0 && is_remote(&words[at - 1]) && !words[at - 1].contains('=') => {
            "...".to_owned()
        }
        Some((flag, _)) if is_remote(flag) => format!("{flag}=..."),
        _ if word.chars().all(|it| it.is_alphanumeric() || "-_=./,:+".contains(it))
            && !word.is_empty() =>
        {
            word.clone()
        }
        _ => files::shell_quote(word),
    });
    Vec::from_iter(shown).join(" ")
}

/// What was run, as labels and texts.
fn facts(report: &Report<'_>) -> Vec<(&'static str, String)> {
    let (origin, settings, (start, end)) = (&report.origin, report.settings, report.span());
    let named = |label: &str, text: &str| (!text.is_empty()).then(|| format!("{label}{text}"));
    let build = [
        named("", &settings.project),
        named("platform ", &settings.platform),
        named("compiler ", &settings.compiler),
        named("options ", &settings.options_on.join("+")),
        named("digest of what is watched ", &origin.program),
    ];
    let when = time::date(start, "%Y-%m-%d %H:%M %Z");
    let facts = [
        (
            "Run",
            format!(
                "{when} on {}, {}; {}",
                host_name(),
                time::clock(end - start),
                report.sources().join("; ")
            ),
        ),
        ("Command", command(&origin.command)),
        ("Directory", origin.directory.display().to_string()),
        ("Build", Vec::from_iter(build.into_iter().flatten()).join(", ")),
        ("Commit", origin.commits.join("; ")),
    ];
    facts.into_iter().filter(|it| !it.1.is_empty()).collect()
}

pub fn write(report: &Report<'_>, out: &mut dyn Write) -> Result<()> {
    let count = |is_bad| {
        report.rows.iter().filter(|row| row.is_bad() == is_bad && row.has_run()).count().max(1)
            as u64
    };
    let (failure_bytes, other_bytes) = (FAILURE_BYTES / count(true), OTHER_BYTES / count(false));
    let log = |row: &Row| match row.is_bad() {
        true => report.log_tail(row, failure_bytes.clamp(LEAST_BYTES, LOG_BYTES)),
        false if other_bytes < LEAST_BYTES => String::new(),
        false => report.log_tail(row, other_bytes.min(LOG_BYTES)),
    };
    let test = |row: &Row| {
        let (Row { entry, outcome, trend, .. }, findings) = (row, row.outcome.findings());
        let family = format!("{}{}", files::parent(&entry.path), entry.name);
        json!({
            "id": entry.id,
            "family": family,
            "result": outcome.word(),
            "started": outcome.started,
            "seconds": outcome.seconds,
            "parameters": entry.parameters,
            "keywords": entry.keywords,
            "note": outcome.note,
            "source": row.source(),
            "fits": findings.fits,
            "extrapolations": findings.extrapolations,
            "comparisons": findings.comparisons,
            "figures": findings.figures,
            "trends": trend.figures,
            "recent": trend.recent,
            "change": trend.change.map(Change::words),
            "log": log(row),
        })
    };
    let faults = report.errors().map(|(subject, message)| {
        json!({"id": subject, "family": "", "result": "error", "started": 0, "seconds": 0,
               "parameters": [], "keywords": [], "note": message.lines().next(), "source": "", "log": message})
    });
    let run = json!({
        "title": report.settings.label(),
        "facts": facts(report),
        "started": report.span().0,
        "explanations": report.origin.explanations,
    });
    // Without `<`, nothing in the data can end its element.
    let inert = |value: Json| value.to_string().replace('<', "\\u003c");
    let (top, bottom) = include_str!("page.html").split_once("DATA").unwrap_or_default();
    write!(out, "{}[{}", top.replace("/*STYLE*/", include_str!("page.css")), inert(run))?;
    for test in faults.chain(report.rows.iter().map(test)) {
        write!(out, ",\n{}", inert(test))?;
    }
    Ok(write!(
        out,
        "]{}",
        bottom.replace(
            "/*SCRIPT*/",
            concat!(include_str!("page.js"), include_str!("plot.js"), include_str!("checks.js"))
        )
    )?)
}
