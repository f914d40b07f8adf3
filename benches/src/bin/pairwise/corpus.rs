//! Workloads from outside data, which is read in place.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use testkit_model::Seed;

use crate::tasks::Task;

#[derive(Deserialize)]
struct Reference {
    model: String,
    strength: usize,
    #[serde(deserialize_with = "csv::invalid_option")]
    best_published_rows: Option<usize>,
}

/// `rows` are known to be enough for `k` parameters of `v` values at strength `t`.
#[derive(Deserialize)]
struct Bound {
    t: usize,
    v: usize,
    k: f64,
    #[serde(rename = "N")]
    rows: f64,
}

#[derive(clap::Args)]
pub struct Sample {
    /// The number of shapes drawn from Colbourn's tables
    #[arg(long, default_value_t = 40, value_name = "N")]
    sample: usize,
    /// The seed of that draw
    #[arg(long, default_value_t = 0, value_name = "N")]
    sample_seed: u64,
    /// Shapes with more tuples are drawn again
    #[arg(long, default_value_t = 5e7, value_name = "N")]
    max_tuples: f64,
}

/// The records of a TSV file, or none if there is no such file.
pub fn read_tsv<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let reader = csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_path(path);
    let records = reader.and_then(|reader| reader.into_deserialize().collect());
    records.with_context(|| path.display().to_string())
}

pub fn models(corpus: &Path, order: usize) -> Result<Vec<Task>> {
    let references: Vec<Reference> = read_tsv(&corpus.join("reference.tsv"))?;
    let nested = corpus.join("models");
    let mut tasks = Vec::new();
    for entry in fs::read_dir(if nested.is_dir() { &nested } else { corpus })? {
        let path = entry?.path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_built_in = name.starts_with("u_") || name == "computers";
        if path.extension().is_some_and(|it| it == "pict") && !is_built_in {
            let text = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
            let reference = references.iter().find(|it| it.model == name && it.strength == order);
            tasks.push(Task::new(
                &name,
                text,
                order,
                reference.and_then(|it| it.best_published_rows),
            ));
        }
    }
    tasks.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tasks)
}

pub fn colbourn(corpus: &Path, options: &Sample) -> Result<Vec<Task>> {
    let bounds: Vec<Bound> = read_tsv(&corpus.join("colbourn.tsv"))?;
    let rng = &mut Seed(options.sample_seed).stream(0);
    let mut shapes = Vec::new();
    let mut draws = 0;
    while !bounds.is_empty() && shapes.len() < options.sample {
        draws += 1;
        ensure!(draws < 100_000, "too few shapes in colbourn.tsv fit --max-tuples");
        let (t, v): (usize, usize) = (rng.random_range(2..=4), rng.random_range(2..=12));
        let k = rng.random_range(t + 1..=100);
        let tuples: f64 = (0..t).map(|at| ((k - at) * v) as f64 / (at + 1) as f64).product();
        let enough = bounds.iter().filter(|it| it.t == t && it.v == v && it.k >= k as f64);
        if let Some(record) = enough.map(|it| it.rows as usize).min()
            && tuples <= options.max_tuples
            && !shapes.contains(&(t, v, k, record))
        {
            shapes.push((t, v, k, record));
        }
    }
    shapes.sort_unstable();
    Ok(shapes.into_iter().map(|(t, v, k, record)| Task::shape(&[(v, k)], t, record)).collect())
}
