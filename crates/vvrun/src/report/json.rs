//! JSON in vvtest's shape, with an empty environment.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};
use testkit_model::Value;

use super::trend::Change;
use super::{Report, Row, host_name};
use crate::exec::read_captures;
use crate::suite::Cast;
use crate::{Status, files, messages, time};

const VERSION: u32 = 2;
const OWN_MEBIBYTES: usize = 16;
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
    let (settings, (python, python_parts)) =
        (report.settings, report.python.version().unwrap_or((String::new(), json!([]))));
    let command = report.origin.command.iter().map(String::as_str);
    let facts = json!({
        "format_version": VERSION,
        "vvrun": env!("CARGO_PKG_VERSION"),
        "command": shlex::try_join(command)?,
        "curdir": report.origin.directory,
        "rundir": report.results.root,
        "vvtestdir": report.results.state("support"),
        "vvplatform": settings.platform,
        "compiler": Some(&settings.compiler).filter(|it| !it.is_empty()),
        "onopts": settings.options_on.join(" "),
        "offopts": settings.options_off.join(" "),
        "testargs": report.origin.test_args.join(" "),
        "environment": {},
        "starttime": start as u64,
        "startdate": time::date(start, "%a %b %e %H:%M:%S %Y"),
        "endtime": end,
        "enddate": time::date(end, "%a %b %e %H:%M:%S %Y"),
        "duration": end - start,
        "returncode": report.return_code(),
        "machine": {
            "platform": system.sysname().to_string_lossy().to_lowercase(),
            "system": system.sysname().to_string_lossy(),
            "nodename": host_name(),
            "version": system.version().to_string_lossy(),
            "release": system.release().to_string_lossy(),
            "arch": system.machine().to_string_lossy(),
            "site": host_name(),
        },
        "python": {"executable": report.python.program(), "version": python, "version info": python_parts},
        "errors": Json::from_iter(report.errors().map(|it| json!({"subject": it.0, "message": it.1}))),
        "commits": report.origin.commits,
        "explanations": report.origin.explanations,
    });
    let mut counts: Json =
        Status::ALL.into_iter().map(|status| (status.word(), report.count(status))).collect();
    counts["tests"] = json!(report.rows.len());
    counts["flaky"] = json!(report.rows.iter().filter(|row| row.outcome.is_flaky()).count());
    counts["ran"] = json!(report.ran());
    counts["stored"] = json!(report.rows.iter().filter(|row| row.is_stored).count());
    let run = Run { facts, tests: Tests { counts, cases: Cases(report) } };
    serde_json::to_writer_pretty(&mut *out, &BTreeMap::from([("vvtest", run)]))?;
    Ok(writeln!(out)?)
}

fn case(report: &Report<'_>, row: &Row, root: &Path) -> Json {
    let Row { entry, outcome, .. } = row;
    let log = row.has_run().then(|| {
        miniz_oxide::deflate::compress_to_vec_zlib(report.log_tail(row, LOG_BYTES).as_bytes(), 1)
    });
    let directory = report.results.root.join(&entry.directory);
    let casts = entry.casts.iter().copied().chain(std::iter::repeat(Cast::Str));
    let typed = entry
        .parameters
        .iter()
        .zip(casts)
        .map(|(it, cast)| (&*it.0, cast.json(&Value::new(&*it.1))));
    let moment = |is_known: bool, at: f64| if is_known { json!(at) } else { json!(-1) };
    let resource = |ids: &[u64], value: Json| if ids.is_empty() { Json::Null } else { value };
    let (cores, devices) = (&outcome.cores, &outcome.devices);
    let captures = match &outcome.findings {
        Some(it) if it.has_more_captures => json!(read_captures(&directory, entry.stage())),
        Some(it) => json!(it.captures),
        None => json!({}),
    };
    let mut case = json!({
        "name": entry.name,
        "case": entry.id.strip_prefix(files::parent(&entry.path)),
        "id": entry.id,
        "root": root,
        "path": entry.path,
        "directory": entry.directory,
        "keywords": entry.explicit_keywords(),
        "parameters": Json::from_iter(typed),
        "starttime": moment(row.has_run(), outcome.started),
        "endtime": moment(row.has_run() && outcome.status.is_finished(), outcome.started + outcome.seconds),
        "stored": row.is_stored,
        "returncode": outcome.exit,
        "result": outcome.status,
        "flaky": outcome.is_flaky(),
        "retries": outcome.retries,
        "reason": outcome.note,
        "timeout": if row.has_run() { outcome.timeout } else { entry.timeout },
        "resources": {
            "processors": resource(cores, json!(cores.len())),
            "processor ids": resource(cores, json!(cores)),
            "total processors": resource(cores, json!(outcome.total.cores)),
            "devices": resource(devices, json!(devices.len())),
            "device ids": resource(devices, json!(devices)),
            "total devices": resource(devices, json!(outcome.total.devices)),
        },
        "command": row.has_run().then_some(&outcome.command),
        "captures": captures,
        "convergence": outcome.findings().fits,
        "extrapolation": outcome.findings().extrapolations,
        "comparisons": outcome.findings().comparisons,
        "performance": outcome.findings().figures,
        "change": row.trend.change.map(Change::words),
        "log": log.map(|bytes| STANDARD.encode(bytes)),
    });
    if let Some(set) = &entry.parameter_set {
        case["parameter set"] = json!(set);
    }
    if outcome.status == Status::Skip {
        (case["skip"], case["skip_reason"]) = (json!(true), json!(outcome.note));
    }
    let own = directory.join("test-out.json");
    if row.has_run() && own.exists() {
        match own_data(&own) {
            Ok(data) => case["additional data"] = data,
            Err(error) => messages::warn(format_args!("{} is left out: {error:#}", own.display())),
        }
    }
    case
}

/// What a test wrote for the report.
fn own_data(path: &Path) -> Result<Json> {
    Ok(serde_json::from_slice(&testkit_model::read_within(
        &mut files::open(path)?,
        OWN_MEBIBYTES,
    )?)?)
}
