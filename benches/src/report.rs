use std::io::{self, Write};
use std::path::PathBuf;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::{Table, Venv, root, target};

/// The options that every set takes.
#[derive(Clone, Debug, clap::Args)]
pub struct CommonOptions {
    /// Print one line of JSON in place of Markdown
    #[arg(long)]
    pub json: bool,
    /// Add the outside data in DIR, or in DIR/NAME for the set NAME
    #[arg(long, value_name = "DIR")]
    pub corpus: Option<PathBuf>,
    /// Run only these tables
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub table: Vec<String>,
    /// Run only the workloads whose names hold one of these
    #[arg(long, value_name = "TEXT", value_delimiter = ',')]
    pub filter: Vec<String>,
    /// Do not run the peers
    #[arg(long)]
    pub no_peers: bool,
    /// Replace the tables in docs/benchmarks with those of this run
    #[arg(long)]
    pub write_docs: bool,
}

/// One run of one set. Tables are printed, and written to the docs, as they are added.
#[derive(Debug)]
pub struct Report {
    set: &'static str,
    options: CommonOptions,
    tables: Vec<Table>,
}

impl Report {
    /// Starts the set named `set`, whose `tables` are what `--table` may name.
    pub fn new(set: &'static str, tables: &[&str], options: &CommonOptions) -> Result<Self> {
        for name in &options.table {
            let known = tables.join(", ");
            ensure!(tables.contains(&name.as_str()), "no table `{name}`; {set} has {known}");
        }
        if let Some(corpus) = &options.corpus {
            ensure!(corpus.is_dir(), "the corpus {} is not a directory", corpus.display());
        }
        Ok(Self { set, options: options.clone(), tables: Vec::new() })
    }

    /// Whether to run this table.
    pub fn wants_table(&self, name: &str) -> bool {
        self.options.table.is_empty() || self.options.table.iter().any(|table| table == name)
    }

    /// Whether to run this workload.
    pub fn wants_workload(&self, name: &str) -> bool {
        self.options.filter.is_empty() || self.options.filter.iter().any(|part| name.contains(part))
    }

    /// The directory of this set's outside data.
    pub fn corpus(&self) -> Option<PathBuf> {
        let corpus = self.options.corpus.as_ref()?;
        let own = corpus.join(self.set);
        Some(if own.is_dir() { own } else { corpus.clone() })
    }

    /// A peer from PyPI, as [`Venv::install`] gives it. `None` if peers are off, or, with a
    /// message, if it cannot be installed.
    pub fn python_peer(&self, name: &str, version: &str, requirements: &[&str]) -> Option<Venv> {
        if self.options.no_peers {
            return None;
        }
        Venv::install(name, version, requirements)
            .inspect_err(|error| eprintln!("Going on without {name}: {error:#}"))
            .ok()
    }

    /// Reports a finished table.
    pub fn add(&mut self, table: Table) -> Result<()> {
        if !self.options.json {
            writeln!(io::stdout(), "## {}: {}\n\n{table}", self.set, table.name)?;
        }
        if self.options.write_docs {
            self.store(&table)?;
        }
        self.tables.push(table);
        Ok(())
    }

    /// Saves the set's plot in `target/bench`, and in the docs if they are being written.
    pub fn add_plot(&self, svg: &str) -> Result<()> {
        let name = format!("{}.svg", self.set);
        fs::create_dir_all(target().join("bench"))?;
        fs::write(target().join("bench").join(&name), svg)?;
        eprintln!("Wrote target/bench/{name}");
        if self.options.write_docs {
            fs::write(root().join("docs/benchmarks").join(&name), svg)?;
        }
        Ok(())
    }

    /// Writes the table's data file, and its command and notes into the set's page.
    fn store(&self, table: &Table) -> Result<()> {
        let (folder, name) =
            (root().join("docs/benchmarks"), format!("{}/{}", self.set, table.name));
        // The summary page names the usual machine.
        let machine = machine();
        let is_usual = fs::read_to_string(folder.with_extension("md"))?.contains(&machine);
        let hardware = if is_usual { String::new() } else { format!(" on {machine}") };
        let source =
            format!("[{}.tsv]({name}.tsv), by `{}`{hardware}.", table.name, self.command());
        let body = [&[source], table.notes()].concat().join(" ") + "\n";
        let page = folder.join(format!("{}.md", self.set));
        let place = || page.display().to_string();
        let text = fs::read_to_string(&page).with_context(place)?;
        fs::write(&page, splice(&text, &name, &body).with_context(place)?)?;
        Ok(fs::write(folder.join(name + ".tsv"), table.to_tsv())?)
    }

    /// Ends the run, and prints the JSON if that was asked for.
    pub fn finish(self) -> Result<()> {
        ensure!(!self.tables.is_empty(), "the options leave nothing of {} to run", self.set);
        if self.options.json {
            let run = json!({ "set": self.set, "machine": machine(), "tables": self.tables });
            writeln!(io::stdout(), "{run}")?;
        }
        Ok(())
    }

    /// The command that repeats this run, without this machine's paths.
    fn command(&self) -> String {
        let corpus = self.options.corpus.as_ref().map(|path| path.to_string_lossy());
        let mut words = vec![format!("cargo xtask bench {}", self.set)];
        for word in env::args().skip(1).filter(|word| word != "--write-docs") {
            words.push(match word {
                _ if word.starts_with("--corpus=") => "--corpus DIR".to_owned(),
                _ if corpus.as_deref() == Some(&word) || word.starts_with('/') => "DIR".to_owned(),
                _ => word,
            });
        }
        words.join(" ")
    }
}

fn machine() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let model = model.map_or(env::consts::ARCH, |(_, model)| model.trim());
    format!("{cores} cores of {model}, {}", env::consts::OS)
}

/// Puts `body` between the markers of the table `name`.
fn splice(page: &str, name: &str, body: &str) -> Result<String> {
    let (open, close) = (format!("<!-- table {name} -->"), format!("<!-- end {name} -->"));
    let (before, rest) = page.split_once(&open).with_context(|| format!("`{open}` is missing"))?;
    let (_, after) = rest.split_once(&close).with_context(|| format!("`{close}` is missing"))?;
    Ok(format!("{before}{open}\n{body}{close}{after}"))
}

#[test]
fn replaces_only_what_lies_between_the_markers() {
    let page = "a\n<!-- table t -->\nold\n<!-- end t -->\nb";
    assert_eq!(splice(page, "t", "new\n").unwrap(), page.replace("old", "new"));
    assert!(splice(page, "u", "new\n").is_err());
}
