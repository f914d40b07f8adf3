//! JUnit XML. Whatever keeps the run from succeeding is a failure or an error here too.

use std::io::Write;

use anyhow::Result;

use super::{Report, xml};
use crate::{Status, time};

const LOG_BYTES: u64 = 10 << 10;

pub fn write(report: &Report<'_>, out: &mut dyn Write) -> Result<()> {
    let (faults, (start, end)) = (&report.origin.faults, report.span());
    let counts = format!(
        r#"name="vvtest" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3}""#,
        report.rows.len() + faults.len(),
        report.rows.iter().filter(|row| row.status().is_failure()).count() + faults.len(),
        report.count(Status::NotRun) + report.count(Status::NotDone),
        report.count(Status::Skip),
        end - start,
    );
    let class = xml(&format!("vvtest.{}", report.directory_name().replace('.', "_")));
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>")?;
    writeln!(
        out,
        r#"<testsuite {counts} timestamp="{}">"#,
        time::date(start, "%Y-%m-%dT%H:%M:%S")
    )?;
    for row in &report.rows {
        let outcome = &row.outcome;
        writeln!(
            out,
            r#"<testcase name="{}" classname="{class}" time="{:.3}">"#,
            xml(&row.entry.id),
            outcome.seconds
        )?;
        let (word, note) = (outcome.status, xml(&outcome.note));
        let message = if note.is_empty() { word.to_string() } else { format!("{word}: {note}") };
        match outcome.status {
            Status::Pass => (0..outcome.retries)
                .try_for_each(|_| writeln!(out, r#"<flakyFailure type="flaky"/>"#))?,
            Status::Skip => writeln!(out, r#"<skipped message="{note}"/>"#)?,
            Status::NotRun | Status::NotDone => {
                writeln!(out, r#"<error type="{word}" message="{message}"/>"#)?
            }
            _ => writeln!(out, r#"<failure type="{word}" message="{message}"/>"#)?,
        }
        if row.has_run() {
            writeln!(out, "<system-out>{}</system-out>", xml(&report.log_tail(row, LOG_BYTES)))?;
        }
        writeln!(out, "</testcase>")?;
    }
    for fault in faults {
        writeln!(out, r#"<testcase name="{}" classname="{class}" time="0">"#, xml(&fault.subject))?;
        writeln!(
            out,
            r#"<failure type="header" message="header error">{}</failure></testcase>"#,
            xml(&fault.message)
        )?;
    }
    Ok(writeln!(out, "</testsuite>\n</testsuites>")?)
}
