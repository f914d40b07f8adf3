//! JUnit XML. Whatever keeps the run from succeeding is a failure or an error here too.

use std::io::Write;

use anyhow::Result;

use super::{Report, Row, xml};
use crate::{Status, time};

const LOG_BYTES: usize = 10 << 10;

/// What the logs of all failures may take, and those of all other tests. GitLab refuses a file of
/// 30 MB.
const FAILURE_BYTES: usize = 16 << 20;
const OTHER_BYTES: usize = 2 << 20;

/// A share that is smaller than this would say nothing.
const LEAST_BYTES: usize = 200;

fn moment(at: f64) -> String {
    time::date(at, "%Y-%m-%dT%H:%M:%S")
}

/// The end of a log, as XML of about this size.
fn log(report: &Report<'_>, row: &Row, share: usize) -> String {
    let mut bytes = share.min(LOG_BYTES);
    while bytes >= LEAST_BYTES {
        let text = xml(&report.log_tail(row, bytes as u64));
        if text.len() <= share + LEAST_BYTES {
            return text;
        }
        bytes /= 2;
    }
    String::new()
}

pub fn write(report: &Report<'_>, out: &mut dyn Write) -> Result<()> {
    let (faults, (start, end)) = (report.errors().count(), report.span());
    let failures = report.rows.iter().filter(|row| row.status().is_failure()).count();
    let others = report.rows.iter().filter(|row| row.has_run()).count().saturating_sub(failures);
    let counts = format!(
        r#"name="vvtest" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3}""#,
        report.rows.len() + faults,
        failures + faults,
        report.count(Status::NotRun) + report.count(Status::NotDone),
        report.count(Status::Skip),
        end - start,
    );
    let class = xml(&format!("vvtest.{}", report.directory_name().replace('.', "_")));
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>")?;
    writeln!(out, r#"<testsuite {counts} timestamp="{}">"#, moment(start))?;
    for row in &report.rows {
        let outcome = &row.outcome;
        let name = xml(&row.entry.id);
        write!(
            out,
            r#"<testcase name="{name}" classname="{class}" time="{:.3}""#,
            outcome.seconds
        )?;
        let started = row.has_run().then(|| format!(r#" timestamp="{}""#, moment(outcome.started)));
        writeln!(out, "{}>", started.unwrap_or_default())?;
        let (word, note) = (outcome.status, xml(&outcome.note));
        let message = if note.is_empty() { word.to_string() } else { format!("{word}: {note}") };
        match outcome.status {
            Status::Pass => (0..outcome.retries)
                .try_for_each(|_| writeln!(out, r#"<flakyFailure type="flaky"/>"#))?,
            Status::Skip => writeln!(out, r#"<skipped message="{note}"/>"#)?,
            Status::NotRun | Status::NotDone => {
                writeln!(out, r#"<error type="{word}" message="{message}">{message}</error>"#)?
            }
            // GitLab shows a failure's text, and not its message.
            _ => {
                let (log, source) = (log(report, row, FAILURE_BYTES / failures / 2), row.source());
                writeln!(
                    out,
                    "<failure type=\"{word}\" message=\"{message}\">{message} ({source})\n{log}</failure>"
                )?;
                writeln!(out, "<system-out>{log}</system-out>")?;
            }
        }
        if row.has_run() && !word.is_failure() {
            let log = log(report, row, OTHER_BYTES / others.max(1));
            (!log.is_empty())
                .then(|| writeln!(out, "<system-out>{log}</system-out>"))
                .transpose()?;
        }
        if row.has_run() {
            writeln!(
                out,
                r#"<properties><property name="source" value="{}"/></properties>"#,
                row.source()
            )?;
        }
        writeln!(out, "</testcase>")?;
    }
    for (at, (subject, message)) in report.errors().enumerate() {
        let kind = if at < report.origin.faults.len() { "header" } else { "run" };
        writeln!(out, r#"<testcase name="{}" classname="{class}" time="0">"#, xml(subject))?;
        writeln!(
            out,
            r#"<failure type="{kind}" message="{kind} error">{}</failure></testcase>"#,
            xml(message)
        )?;
    }
    Ok(writeln!(out, "</testsuite>\n</testsuites>")?)
}
