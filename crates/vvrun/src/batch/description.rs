//! Batch systems as data: how to submit, list and cancel jobs, and how to read what that prints.
//!
//! The built-in ones are in `schedulers.toml`, in the form that a site uses in `vvrun.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::platform::enclosing::Variables;

const SUBMIT_VALUES: &str =
    "name script output nodes ppn cores devices seconds minutes hms queue account qos flags";

/// The values that may not be set, so that their group is left out.
const OPTIONAL_VALUES: &[&str] = &["devices", "queue", "account", "qos", "flags"];

/// A command, as groups of words. A group is left out if a `$value` in it is not set.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Template(Vec<String>);

/// What each `$name` stands for. One that is a word by itself may stand for several.
pub type Values<'a> = BTreeMap<&'a str, Vec<String>>;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:(\w+)|\{(\w+)\})").expect("a valid pattern"));

fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.find_iter(text).map(|it| it.as_str().trim_matches(['$', '{', '}']))
}

impl Template {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().flat_map(|it| placeholders(it)).any(|it| it == name)
    }

    fn check(&self, known: &str, optional: &[&str]) -> Result<()> {
        let program =
            self.0.first().filter(|it| !it.trim().is_empty() && !it.trim().starts_with('$'));
        ensure!(program.is_some(), "it must start with a program");
        for (at, group) in self.0.iter().enumerate() {
            ensure!(shlex::split(group).is_some(), "a quote in `{group}` is not closed");
            if let Some(name) =
                placeholders(group).find(|name| known.split(' ').all(|it| it != *name))
            {
                bail!("there is no `${name}`; it takes: {known}");
            }
            let is_needed =
                at == 0 || placeholders(group).any(|it| matches!(it, "name" | "script"));
            if let Some(name) = placeholders(group).find(|it| is_needed && optional.contains(it)) {
                bail!("`${name}` needs a group of its own, as `{group}` is left out without it");
            }
        }
        Ok(())
    }

    /// The words are split before the values go in, so a value stays one word and no shell reads it.
    pub fn words(&self, values: &Values<'_>) -> Vec<String> {
        let get = |name: &str| values.get(name).map_or(&[][..], Vec::as_slice);
        let groups =
            self.0.iter().filter(|group| placeholders(group).all(|it| !get(it).is_empty()));
        let expand = |word: String| match word.strip_prefix('$').map(get) {
            Some(several @ [_, ..]) => several.to_vec(),
            _ => {
                let value = |it: &regex_lite::Captures<'_>| {
                    get(it[0].trim_matches(['$', '{', '}'])).join(",")
                };
                vec![PLACEHOLDER.replace_all(&word, value).into_owned()]
            }
        };
        groups.flat_map(|it| shlex::split(it).unwrap_or_default()).flat_map(expand).collect()
    }
}

/// A regular expression that is kept as its text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(pub Regex);

impl TryFrom<String> for Pattern {
    type Error = regex_lite::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Regex::new(&text).map(Self)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().to_owned()
    }
}

impl Pattern {
    fn check(&self, key: &str, groups: &[&str]) -> Result<()> {
        let lacks = |group: &&&str| self.0.capture_names().all(|it| it != Some(group));
        groups.iter().find(lacks).map_or(Ok(()), |it| bail!("`{key}` needs a group `(?<{it}>...)`"))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    pub submit: Template,
    /// Finds the job's `id` in what `submit` prints.
    #[serde(default = "a_line_that_starts_with_a_digit")]
    pub submitted: Pattern,
    pub status: Template,
    /// What parts one job from the next in what `status` prints.
    #[serde(default = "line_end")]
    pub separator: String,
    /// Finds one job's `id`, `name` and `state`.
    pub job: Pattern,
    /// What `status` prints if it lists no job, unless that is nothing.
    pub no_jobs: Option<Pattern>,
    /// The exit statuses by which `status` says only that it does not know some job.
    #[serde(default)]
    pub unknown_job_codes: Vec<i32>,
    pub cancel: Template,
    /// The states that need no remark. Any that no list has is also taken as alive.
    #[serde(default)]
    pub active: Vec<String>,
    #[serde(default)]
    pub completed: Vec<String>,
    #[serde(default)]
    pub failed: Vec<String>,
    /// The states of a job that will never start.
    #[serde(default)]
    pub stuck: Vec<String>,
    #[serde(default)]
    pub allocation: Variables,
}

fn a_line_that_starts_with_a_digit() -> Pattern {
    Pattern(Regex::new(r"(?m)^\s*(?<id>\d\S*)\s*$").expect("a valid pattern"))
}

fn line_end() -> String {
    "\n".to_owned()
}

impl Description {
    fn new(table: Table) -> Result<Self> {
        let it: Self = table.try_into()?;
        it.submit.check(SUBMIT_VALUES, OPTIONAL_VALUES).context("`submit`")?;
        it.status.check("ids", &["ids"]).context("`status`")?;
        it.cancel.check("id ids", &[]).context("`cancel`")?;
        ensure!(
            it.submit.has("name") && it.submit.has("script"),
            "`submit` needs `$name`, by which a job is known as ours, and `$script`"
        );
        ensure!(
            it.cancel.has("id") != it.cancel.has("ids"),
            "`cancel` needs either `$id` or `$ids`, so that it cancels no other job"
        );
        ensure!(!it.separator.is_empty(), "`separator` is empty");
        it.submitted.check("submitted", &["id"])?;
        it.job.check("job", &["id", "name", "state"])?;
        Ok(it)
    }
}

/// The descriptions, built in and the site's, by name.
pub struct Schedulers(BTreeMap<String, Table>);

impl Schedulers {
    /// A site's entry starts from the one that its `like` names, or else from the built-in one of its
    /// own name.
    pub fn new(site: &Table) -> Result<Self> {
        let mut all = Self(BTreeMap::new());
        all.add(&include_str!("schedulers.toml").parse()?)?;
        all.add(site)?;
        for name in site.keys() {
            ensure!(
                !matches!(&**name, "slurm" | "subprocs"),
                "`{name}` is built in; give the description another name"
            );
            all.get(name, None)?;
        }
        Ok(all)
    }

    fn add(&mut self, entries: &Table) -> Result<()> {
        let (heirs, others): (Vec<_>, Vec<_>) =
            entries.iter().partition(|it| it.1.get("like").is_some());
        for (name, entry) in others.into_iter().chain(heirs) {
            let mut own = entry
                .as_table()
                .with_context(|| format!("the scheduler `{name}` is not a table"))?
                .clone();
            let mut table = match own.remove("like") {
                Some(like) => {
                    let found = like.as_str().and_then(|it| self.0.get(it));
                    found
                        .with_context(|| {
                            format!("the scheduler `{name}` is `like` none that is described")
                        })?
                        .clone()
                }
                None => self.0.remove(name).unwrap_or_default(),
            };
            table.extend(own);
            self.0.insert(name.clone(), table);
        }
        Ok(())
    }

    /// The description of a batch system, or none for the two that are code. A variation `v` of `s`
    /// is the entry `s-v`, if there is one.
    pub fn get(&self, name: &str, variation: Option<&str>) -> Result<Option<Description>> {
        if matches!(name, "slurm" | "subprocs") {
            return Ok(None);
        }
        let varied = variation.and_then(|it| self.0.get(&format!("{name}-{it}")));
        let table = varied.or(self.0.get(name)).with_context(|| {
            let names = Vec::from_iter(self.0.keys().map(|it| &**it)).join(", ");
            format!("there is no batch system `{name}`; describe it in vvrun.toml, or use slurm, subprocs, {names}")
        })?;
        Description::new(table.clone()).map(Some).with_context(|| format!("the scheduler `{name}`"))
    }

    /// The variables by which each system tells a job what it has.
    pub fn variables(&self) -> impl Iterator<Item = (&str, Variables)> {
        let read = |table: &Table| table.get("allocation").cloned().map(Value::try_into)?.ok();
        self.0.iter().filter_map(move |(name, table)| Some((&**name, read(table)?)))
    }
}

#[test]
fn every_built_in_description_is_valid() {
    let all = Schedulers::new(&Table::new()).unwrap();
    assert!(all.0.keys().all(|name| all.get(name, None).unwrap().is_some()));
}
