//! `testkit_pairwise._native`: pairwise-core for Python.
//!
//! The engine knows a value by its position and its spelling. The objects stay in Python, which
//! describes a model in the form that pairwise-core stores.

mod interrupt;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use pairwise_core::{Diagnostic, Effort, Model, Options, Row, Speller, Value};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyString};
use testkit_model::{Source, Style};

pyo3::create_exception!(
    testkit_pairwise,
    Error,
    PyValueError,
    "A model, or something asked of it, was refused."
);

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Engine, Error};

    #[pymodule_export]
    const MAX_MODEL_BYTES: usize = pairwise_core::MAX_MODEL_BYTES;
}

/// For each parameter, the position of its value, or `None` to leave it open.
type Positions = Vec<Option<usize>>;

/// Parameters' names, each with the position of a value.
type Combination = Vec<(String, usize)>;

/// The order, the effort, the seed, the seconds and the most rows.
type Search = (Option<usize>, String, u64, Option<f64>, Option<usize>);

/// Covered, impossible, missing, the lower bound, and whether the suite is optimal.
type Summary = (u64, u64, u64, usize, bool);

/// Covered, impossible, missing, missing tuples, missing required rows, and rows with the
/// constraints that they break.
type Coverage = (u64, u64, u64, Vec<Combination>, Vec<usize>, Vec<(usize, usize)>);

/// Suspects with their failures and causes, unexplained rows, and the rows to run next.
type Diagnosis = (Vec<(Combination, usize, Option<usize>)>, Vec<usize>, Vec<Vec<usize>>);

#[pyclass(frozen)]
struct Engine {
    model: Arc<Model<Value>>,
    /// What messages call the model's text.
    name: String,
}

#[pymethods]
impl Engine {
    #[staticmethod]
    fn load(py: Python<'_>, stored: &str) -> PyResult<Self> {
        let model = py.detach(|| serde_json::from_str::<Model<Value>>(stored));
        let model = model.map_err(|error| Error::new_err(error.to_string()))?;
        Ok(Self { model: model.into(), name: "model".into() })
    }

    #[staticmethod]
    fn parse(py: Python<'_>, name: String, bytes: &[u8]) -> PyResult<Self> {
        let text = testkit_model::decode(bytes)
            .map_err(|error| refusal(&name, &error.text, &[error.diagnostic]))?
            .into_owned();
        let model = interrupt::run(py, move |_| Model::parse(&text))?;
        let model = model.map_err(|error| refusal(&name, error.text(), error.diagnostics()))?;
        Ok(Self { model: model.into(), name })
    }

    fn store(&self) -> String {
        serde_json::to_string(&*self.model).expect("a model of texts always serialises")
    }

    fn warnings(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        let warnings = self.run(py, |model, _| model.warnings())?;
        let source = Source { name: &self.name, text: self.model.text() };
        Ok(warnings.iter().map(|warning| render(warning, source)).collect())
    }

    /// Each name with its values' spellings, less any prefix that marks one as negative.
    fn parameters(&self) -> Vec<(&str, Vec<&str>)> {
        let speller = self.model.speller();
        let parameters = self.model.parameters().iter().enumerate().map(|(column, parameter)| {
            let values = parameter.values().iter();
            (parameter.name(), values.map(|it| speller.unmarked(column, it.as_str())).collect())
        });
        parameters.collect()
    }

    fn constraint(&self, number: usize) -> Option<String> {
        self.model.constraint(number)
    }

    /// The position of the value that each text spells or is an alias of.
    fn positions(&self, column: usize, texts: Vec<String>) -> Positions {
        let speller = self.model.speller();
        texts.iter().map(|text| speller.value(column, text)).collect()
    }

    /// Rows are made of `values`. `other` gives the object for an alias, or for no text at all where
    /// a result is undecided.
    fn generate<'py>(
        &self,
        py: Python<'py>,
        options: Search,
        values: Vec<Vec<Bound<'py, PyAny>>>,
        other: Bound<'py, PyAny>,
    ) -> PyResult<(Vec<Bound<'py, PyDict>>, Summary)> {
        let options = to_options(options)?;
        let suite = self.run(py, move |model, abandoned| {
            model.generate_observed(&options, |_| match abandoned.load(Ordering::Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            })
        })?;

        let parameters = self.model.parameters();
        let names: Vec<_> = parameters.iter().map(|it| PyString::intern(py, it.name())).collect();
        // A copy of it never has to grow.
        let blank = names.iter().map(|name| (name, py.None())).into_py_dict(py)?;
        let mut speller = self.model.speller();
        let to_dict = |row: Row<Value>| {
            py.check_signals()?;
            let texts = speller.spell(&row).map_err(|error| self.refusal(&error))?;
            let dict = blank.copy()?;
            for (column, (level, text)) in row.indices().zip(texts).enumerate() {
                if row[column] == text {
                    dict.set_item(&names[column], &values[column][level])?;
                } else {
                    let is_undecided = speller.is_result(column) && text == Speller::UNDECIDED;
                    let alias = (!is_undecided).then(|| speller.unmarked(column, text));
                    dict.set_item(&names[column], other.call1((column, alias))?)?;
                }
            }
            Ok(dict)
        };
        let rows = suite.rows().map(to_dict).collect::<PyResult<_>>()?;
        let it = suite.summary();
        Ok((rows, (it.covered, it.impossible, it.missing, it.lower_bound, it.optimal)))
    }

    /// The model that starts with these rows, and those of them that the constraints forbid.
    fn extending(&self, py: Python<'_>, rows: Vec<Positions>) -> PyResult<(Self, Vec<usize>)> {
        let (model, forbidden) = self.run(py, move |model, _| model.extending(rows))?;
        Ok((Self { model: model.into(), name: self.name.clone() }, forbidden))
    }

    fn verify(
        &self,
        py: Python<'_>,
        rows: Vec<Positions>,
        order: Option<usize>,
    ) -> PyResult<Coverage> {
        self.run(py, move |model, _| {
            let it = model.verify_indices(rows, &of_order(order))?;
            let tuples = it.missing_tuples.iter().map(|tuple| combination(model, tuple)).collect();
            let violations = it.violations.iter().map(|it| (it.row, it.constraint)).collect();
            Ok((it.covered, it.impossible, it.missing, tuples, it.missing_required, violations))
        })
    }

    fn locate(
        &self,
        py: Python<'_>,
        results: Vec<(Positions, bool)>,
        order: Option<usize>,
    ) -> PyResult<Diagnosis> {
        self.run(py, move |model, _| {
            let found = model.locate(results, &of_order(order))?;
            let suspects = found.suspects.iter();
            let suspects =
                suspects.map(|it| (combination(model, &it.values), it.failures, it.cause));
            let next = found.next.iter().map(|row| row.indices().collect());
            Ok((suspects.collect(), found.unexplained, next.collect()))
        })
    }
}

impl Engine {
    fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Model<Value>, &AtomicBool) -> Result<T, pairwise_core::Error> + Send + 'static,
    ) -> PyResult<T> {
        let model = Arc::clone(&self.model);
        let outcome = interrupt::run(py, move |abandoned| job(&model, abandoned))?;
        outcome.map_err(|error| self.refusal(&error))
    }

    fn refusal(&self, error: &pairwise_core::Error) -> PyErr {
        refusal(&self.name, error.text(), error.diagnostics())
    }
}

fn to_options((order, effort, seed, seconds, max_rows): Search) -> PyResult<Options> {
    let effort = match &*effort {
        "best" => Effort::Best,
        _ if seconds.is_some() => return Err(Error::new_err("`time` needs effort='best'")),
        "fast" => Effort::Fast,
        "default" => Effort::Default,
        _ => return Err(Error::new_err("the effort must be 'fast', 'default' or 'best'")),
    };
    let time = seconds.map_or(Ok(Options::DEFAULT_TIME), Duration::try_from_secs_f64);
    let time = time.map_err(|_| Error::new_err("`time` must be finite and not negative"))?;
    let options = of_order(order).effort(effort).seed(seed).time(time);
    Ok(max_rows.into_iter().fold(options, Options::max_rows))
}

fn of_order(order: Option<usize>) -> Options {
    order.into_iter().fold(Options::default(), Options::order)
}

/// Two values may be spelt alike, as `1` and `"1"` are, so each is known by its address.
fn combination(model: &Model<Value>, values: &[(&str, &Value)]) -> Combination {
    let place = |&(name, value): &(&str, &Value)| {
        let mut lists = model.parameters().iter().map(|parameter| parameter.values());
        let position = lists.find_map(|values| values.element_offset(value));
        (name.to_owned(), position.expect("the value is the model's own"))
    };
    values.iter().map(place).collect()
}

fn refusal(name: &str, text: &str, diagnostics: &[Diagnostic]) -> PyErr {
    const MAX_SHOWN: usize = 20;
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).take(MAX_SHOWN);
    let shown: Vec<_> = errors.map(|error| render(error, Source { name, text })).collect();
    Error::new_err(shown.join("\n\n"))
}

/// Without its opening `error: ` or `warning: `, for which Python prints the class.
fn render(diagnostic: &Diagnostic, source: Source<'_>) -> String {
    let text = diagnostic.render(source, Style::Plain);
    text.split_once(": ").map_or(&*text, |(_, message)| message).to_owned()
}
