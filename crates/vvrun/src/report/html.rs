//! One self-contained page. The results go in as JSON, and the page's script sets them as text.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::{Report, Row, host_name};
use crate::{files, time};

/// The bytes that all logs may take together, so that a run full of failures still opens quickly.
const ALL_LOG_BYTES: u64 = 8 << 20;

pub fn write(report: &Report<'_>, out: &mut dyn Write) -> Result<()> {
    let failures = report.rows.iter().filter(|row| row.is_bad() && row.has_run()).count() as u64;
    let log_bytes = (ALL_LOG_BYTES / failures.max(1)).clamp(512, 32 << 10);
    let test = |row: &Row| {
        let Row { entry, outcome, .. } = row;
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
            "fits": outcome.fits(),
            "log": if row.is_bad() { report.log_tail(row, log_bytes) } else { String::new() },
        })
    };
    let faults = report.errors().map(|(subject, message)| {
        json!({"id": subject, "family": "", "result": "error", "started": 0, "seconds": 0,
               "parameters": [], "keywords": [], "note": message.lines().next(), "source": "", "log": message})
    });
    let (start, end) = report.span();
    let run = json!({
        "title": report.settings.label(),
        "facts": format!("{} on {}, {}; {}", time::date(start, "%Y-%m-%d %H:%M %Z"), host_name(), time::clock(end - start), report.sources().join("; ")),
        "started": start,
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
        bottom.replace("/*SCRIPT*/", concat!(include_str!("page.js"), include_str!("plot.js")))
    )?)
}
