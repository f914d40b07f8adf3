//! What the host can ask, and the answers.

use std::time::Duration;

use itertools::Itertools;
use pairwise_cli::Format;
use pairwise_core::{Diagnostic, Effort, ErrorKind, Model, Options, Value};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::{
    Host,
    fault::Fault,
    pairs::{self, Cell},
    pict, rows,
    source::Source,
    table::Table,
};

/// The most suspects in an answer.
const MAX_SUSPECTS: usize = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    /// The text of the file that comes with the message.
    Decode {},
    Pict {
        table: Table,
    },
    Check {
        model: Source,
    },
    Generate {
        model: Source,
        options: Settings,
    },
    Verify {
        model: Source,
        options: Settings,
        rows: Vec<String>,
    },
    Curve {
        model: Source,
        options: Settings,
        rows: Vec<String>,
    },
    Pairs {
        model: Source,
        rows: Vec<String>,
        down: Vec<Cell>,
        across: Vec<Cell>,
    },
    Explain {
        model: Source,
        values: Vec<(String, String)>,
    },
    Locate {
        model: Source,
        options: Settings,
        results: Vec<(String, bool)>,
    },
    Write {
        model: Source,
        rows: Vec<String>,
        format: Format,
        /// Empty, or a further column that says which rows passed.
        #[serde(default)]
        verdicts: Vec<String>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    order: Option<usize>,
    effort: Option<String>,
    seed: Option<u64>,
    seconds: Option<f64>,
    max_rows: Option<usize>,
}

impl Settings {
    fn options(&self) -> Result<Options, Fault> {
        let effort = match (self.effort.as_deref(), self.seconds) {
            (Some("best"), _) => Effort::Best,
            (_, Some(_)) => {
                return Err(Fault::plain("Options", "`seconds` needs the effort `best`"));
            }
            (Some("default") | None, _) => Effort::Default,
            (Some("fast"), _) => Effort::Fast,
            (Some(other), _) => {
                let message = format!("the effort is `fast`, `default` or `best`, not `{other}`");
                return Err(Fault::plain("Options", message));
            }
        };
        let time = self.seconds.map(Duration::try_from_secs_f64).transpose();
        let time = time.map_err(|_| Fault::plain("Options", "`seconds` is out of range"))?;
        let options = time.into_iter().fold(Options::default().effort(effort), Options::time);
        let options = self.order.into_iter().fold(options, Options::order);
        let options = self.seed.into_iter().fold(options, Options::seed);
        Ok(self.max_rows.into_iter().fold(options, Options::max_rows))
    }
}

impl Request {
    /// `file` came with the request, and `written` goes with the answer.
    pub fn answer(self, file: &[u8], written: &mut Vec<u8>, host: Host) -> Result<Json, Fault> {
        Ok(match self {
            Self::Decode {} => {
                json!(testkit_model::decode(file).map_err(|error| Fault::plain("Model", error))?)
            }
            Self::Pict { table } => json!(pict::write(&table)?),
            Self::Check { model: source } => {
                let model = source.model()?;
                let warnings = source.warnings(&model)?;
                json!({ "parameters": model.parameters(), "warnings": warnings })
            }
            Self::Generate { model, options } => {
                generate(&model.model()?, &options.options()?.clock(host.clock), host)?
            }
            Self::Verify { model, options, rows } => {
                verify(&model.model()?, &rows, &options.options()?)?
            }
            Self::Curve { model, options, rows } => {
                let model = model.model()?;
                json!(model.coverage_curve(rows::read_all(&model, &rows)?, &options.options()?)?)
            }
            Self::Pairs { model, rows, down, across } => {
                let model = model.model()?;
                json!(pairs::matrix(&model, &rows::read_all(&model, &rows)?, &down, &across)?)
            }
            Self::Explain { model, values } => explain(&model.model()?, &values)?,
            Self::Locate { model, options, results } => {
                locate(&model.model()?, &results, &options.options()?)?
            }
            Self::Write { model, rows, format, verdicts } => {
                write(written, &model.model()?, &rows, format, &verdicts)?;
                Json::Null
            }
        })
    }
}

fn names(model: &Model<Value>) -> Vec<&str> {
    model.parameters().iter().map(|parameter| parameter.name()).collect()
}

fn generate(model: &Model<Value>, options: &Options, host: Host) -> Result<Json, Fault> {
    let suite = model.generate_observed(options, host.observer)?;
    let summary = suite.summary();
    Ok(json!({
        "names": names(model),
        "rows": rows::write(model, &suite)?,
        "covered": summary.covered,
        "missing": summary.missing,
        "impossible": summary.impossible,
        "lowerBound": summary.lower_bound,
        "optimal": summary.optimal,
    }))
}

fn write(
    out: &mut Vec<u8>,
    model: &Model<Value>,
    lines: &[String],
    format: Format,
    verdicts: &[String],
) -> Result<(), Fault> {
    rows::read_all(model, lines)?;
    let (speller, mut title) = (model.speller(), String::from("Result"));
    while speller.parameter(&title).is_some() {
        title.insert_str(0, "Test ");
    }
    let mut header = names(model);
    header.extend((!verdicts.is_empty()).then_some(&title[..]));
    let rows = lines.iter().enumerate().map(|(row, line)| {
        Ok(line.split('\t').chain(verdicts.get(row).map(String::as_str)).collect())
    });
    pairwise_cli::write_rows(out, Some(format), model, &header, rows)
        .map_err(|error| Fault::plain("TooLarge", error))
}

fn verify(model: &Model<Value>, lines: &[String], options: &Options) -> Result<Json, Fault> {
    let coverage = model.verify_indices(rows::read_all(model, lines)?, options)?;
    let violations = coverage.violations.iter().map(|violation| {
        json!({ "row": violation.row, "constraint": model.constraint(violation.constraint) })
    });
    Ok(json!({
        "complete": coverage.is_complete(),
        "covered": coverage.covered,
        "missing": coverage.missing,
        "impossible": coverage.impossible,
        "missingTuples": coverage.missing_tuples,
        "violations": violations.collect_vec(),
    }))
}

/// A valid row with these values, or the constraints that forbid them.
fn explain(model: &Model<Value>, values: &[(String, String)]) -> Result<Json, Fault> {
    let speller = model.speller();
    let known = values.iter().map(|(name, text)| {
        let unknown = || Diagnostic::error(format!("there is no parameter `{name}`"));
        let column =
            speller.parameter(name).ok_or_else(|| unknown().suggest(name, names(model)))?;
        let position = rows::value(model, &speller, column, text)?;
        Ok((name, model.parameters()[column].values()[position].clone()))
    });
    let known: Result<Vec<_>, Diagnostic> = known.collect();
    match model.row_with(known.map_err(|error| Fault::plain("Options", error))?) {
        Ok(row) => Ok(json!({ "row": rows::write(model, [row])?[0], "constraints": [] })),
        Err(error) if error.kind() == ErrorKind::Unsatisfiable => {
            let numbers = error.constraints().iter();
            let constraints = numbers.map(|&n| json!({ "number": n, "text": model.constraint(n) }));
            Ok(json!({ "row": null, "constraints": constraints.collect_vec() }))
        }
        Err(error) => Err(error.into()),
    }
}

/// Results whose rows no longer fit the model are left out, and listed as `unfit`.
fn locate(
    model: &Model<Value>,
    results: &[(String, bool)],
    options: &Options,
) -> Result<Json, Fault> {
    let speller = model.speller();
    let (mut fit, mut places, mut unfit) = (Vec::new(), Vec::new(), Vec::new());
    for (place, (line, passed)) in results.iter().enumerate() {
        match rows::read(model, &speller, line) {
            Ok(row) => {
                fit.push((row, *passed));
                places.push(place);
            }
            Err(cause) => unfit.push((place, cause.to_string())),
        }
    }
    let diagnosis = model.locate(fit, options)?;
    let suspects = diagnosis.suspects.iter().take(MAX_SUSPECTS);
    let suspects = suspects
        .map(|it| json!({ "values": it.values, "failures": it.failures, "cause": it.cause }));
    Ok(json!({
        "suspects": suspects.collect_vec(),
        "suspectCount": diagnosis.suspects.len(),
        "unexplained": diagnosis.unexplained.iter().map(|&row| places[row]).collect_vec(),
        "next": rows::write(model, diagnosis.next)?,
        "unfit": unfit,
    }))
}
