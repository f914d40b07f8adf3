//! JSON in vvtest's shape, without the environment.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::{Report, Row, host_name};
use crate::{Status, files, time};

const VERSION: u32 = 1;
const LOG_BYTES: u64 = 100 << 10;

/// The cases are made one at a time, as together their logs may be large.
struct Cases<'a>(&'a Report<'a>);

impl Serialize for Cases<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (report, mut roots) = (self.0, HashMap::new());
        serializer.collect_seq(report.rows.iter().map(|row| {
            let root = roots.entry(&row.entry.root).or_insert_with(|| {
                let root = report.results.root.join(&row.entry.root);
                root.canonicalize().unwrap_or(root)
            });
            case(report, row, root)
        }))
    }
}

#[derive(Serialize)]
struct Tests<'a> {
    #[serde(flatten)]
    counts: Json,
    cases: Cases<'a>,
}

#[derive(Serialize)]
struct Run<'a> {
    #[serde(flatten)]
    facts: Json,
    tests: Tests<'a>,
}

pub fn write(report: &Report<'_>, out: &mut dyn Write) -> Result<()> {
    let ((start, end), system) = (report.span(), rustix::system::uname());
    let facts = json!({
        "format_version": VERSION,
        "vvrun": env!("CARGO_PKG_VERSION"),
        "command": report.origin.command.join(" "),
        "rundir": report.results.root,
        "vvplatform": report.settings.platform,
        "compiler": report.settings.compiler,
        "onopts": report.settings.options_on,
        "offopts": report.settings.options_off,
        "starttime": start,
        "startdate": time::date(start, "%a %b %e %H:%M:%S %Y"),
        "endtime": end,
        "enddate": time::date(end, "%a %b %e %H:%M:%S %Y"),
        "duration": end - start,
        "returncode": report.exit_bits(),
        "machine": {
            "platform": system.sysname().to_string_lossy(),
            "release": system.release().to_string_lossy(),
            "arch": system.machine().to_string_lossy(),
            "site": host_name(),
        },
        "python": {"executable": report.python},
        "errors": report.origin.faults,
        "explanations": report.origin.explanations,
    });
    let mut counts: Json =
        Status::ALL.into_iter().map(|status| (status.word(), report.count(status))).collect();
    counts["tests"] = json!(report.rows.len());
    counts["flaky"] = json!(report.rows.iter().filter(|row| row.outcome.is_flaky()).count());
    let run = Run { facts, tests: Tests { counts, cases: Cases(report) } };
    serde_json::to_writer_pretty(&mut *out, &BTreeMap::from([("vvtest", run)]))?;
    Ok(writeln!(out)?)
}

fn case(report: &Report<'_>, row: &Row, root: &Path) -> Json {
    let Row { entry, outcome } = row;
    let log = row.has_run().then(|| {
        miniz_oxide::deflate::compress_to_vec_zlib(report.log_tail(row, LOG_BYTES).as_bytes(), 1)
    });
    json!({
        "name": entry.name,
        "case": entry.id.strip_prefix(files::parent(&entry.path)),
        "id": entry.id,
        "root": root,
        "path": entry.path,
        "directory": entry.directory,
        "keywords": entry.keywords,
        "parameters": entry.parameter_map(),
        "starttime": row.has_run().then_some(outcome.started),
        "endtime": (row.has_run() && outcome.status.is_finished()).then_some(outcome.started + outcome.seconds),
        "returncode": outcome.exit,
        "result": outcome.status,
        "flaky": outcome.is_flaky(),
        "retries": outcome.retries,
        "reason": outcome.note,
        "timeout": if row.has_run() { outcome.timeout } else { entry.timeout },
        "resources": {
            "processors": outcome.cores.len(),
            "processor ids": outcome.cores,
            "devices": outcome.devices.len(),
            "device ids": outcome.devices,
        },
        "command": outcome.command,
        "captures": outcome.findings.as_ref().map_or(json!({}), |it| json!(it.captures)),
        "convergence": outcome.fits(),
        "log": log.map(|bytes| STANDARD.encode(bytes)),
    })
}
