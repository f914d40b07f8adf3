//! `testkit_pmatch._native`: pattern-match for Python.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use pattern_match::{Captures, Diff, ErrorKind, Pattern, Place, Tolerance, Value};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyAssertionError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict};

pyo3::create_exception!(
    testkit_pmatch,
    Mismatch,
    PyAssertionError,
    "The output is not as expected. The message says where and how."
);
pyo3::create_exception!(
    testkit_pmatch,
    Error,
    PyValueError,
    "There is no verdict, because a pattern, a rule or a file is at fault."
);

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Error, Mismatch, check, check_file, compare};
}

#[pyfunction]
fn check<'py>(py: Python<'py>, output: &[u8], pattern: &str) -> PyResult<Bound<'py, PyDict>> {
    let captures = py.detach(|| Pattern::new(pattern)?.matches(output));
    to_dict(py, &captures.map_err(raise)?)
}

#[pyfunction]
fn check_file<'py>(py: Python<'py>, output: &[u8], path: PathBuf) -> PyResult<Bound<'py, PyDict>> {
    to_dict(py, &py.detach(|| pattern_match::check_file(&path, output)).map_err(raise)?)
}

#[derive(FromPyObject)]
enum Input {
    Bytes(PyBackedBytes),
    File(PathBuf),
}

impl Input {
    fn open(&self, role: &str) -> PyResult<(String, Box<dyn Read + '_>)> {
        Ok(match self {
            Self::Bytes(bytes) => (role.to_owned(), Box::new(&bytes[..])),
            Self::File(path) => {
                let name = path.display().to_string();
                let refuse = |error| Error::new_err(format!("cannot read {name}: {error}"));
                let file = File::open(path).map_err(refuse)?;
                (name, Box::new(file))
            }
        })
    }
}

#[derive(FromPyObject)]
enum Column {
    Number(usize),
    Name(String),
}

/// A rule without bounds ignores its column.
#[pyfunction]
fn compare(
    py: Python<'_>,
    output: Input,
    reference: Input,
    bounds: (f64, f64),
    rules: Vec<(Column, Option<(f64, f64)>)>,
    ignore_matching: Vec<String>,
    csv: bool,
) -> PyResult<()> {
    let tolerance = |(relative, absolute)| Tolerance { relative, absolute };
    let mut diff = Diff::new(tolerance(bounds));
    for (column, bounds) in rules {
        let place = match column {
            Column::Number(number) => Place::Columns(number..=number),
            Column::Name(name) => Place::Name(name),
        };
        diff = match bounds {
            Some(bounds) => diff.tolerance(place, tolerance(bounds)),
            None => diff.ignore(place),
        };
    }
    diff = ignore_matching.into_iter().fold(diff, Diff::ignore_matching);
    diff = if csv { diff.csv(None) } else { diff };
    py.detach(|| {
        let (mut old, mut new) = (reference.open("the reference")?, output.open("the output")?);
        let found =
            diff.compare_named((&old.0, &mut old.1), (&new.0, &mut new.1)).map_err(raise)?;
        if found.passes() { Ok(()) } else { Err(Mismatch::new_err(message(found))) }
    })
}

fn raise(error: pattern_match::Error) -> PyErr {
    match error.kind() {
        ErrorKind::Mismatch => Mismatch::new_err(message(error)),
        _ => Error::new_err(message(error)),
    }
}

/// Without its opening `error: `, for which Python prints the class.
fn message(report: impl ToString) -> String {
    let report = report.to_string();
    report.strip_prefix("error: ").unwrap_or(&report).trim_end().to_owned()
}

fn to_dict<'py>(py: Python<'py>, captures: &Captures) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    captures.iter().try_for_each(|(name, value)| dict.set_item(name, to_object(py, value)?))?;
    Ok(dict)
}

fn to_object<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Int(integer) => integer.into_bound_py_any(py),
        Value::UInt(integer) => integer.into_bound_py_any(py),
        Value::Float(float) => float.into_bound_py_any(py),
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Str(text) => text.into_bound_py_any(py),
        Value::Bytes(bytes) => PyBytes::new(py, bytes).into_bound_py_any(py),
        Value::Vector(values) => {
            let objects = values.iter().map(|value| to_object(py, value));
            objects.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        _ => Err(Error::new_err(format!("Python has no form for the capture {value:?}"))),
    }
}
