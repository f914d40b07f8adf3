//! A loaded job, as the search and the bridge to Spark see it.

use std::path::Path;
use std::sync::Arc;

use natsym_core::scalar::Prim;
use natsym_core::subject::Fork;
use natsym_core::{Error, Input, Run, Settings, Subject, on_deep_stack};
use serde::Serialize;
use testkit_model::{Diagnostic, Source};

use crate::SparkVersion;
use crate::eval::{Entry, OutputMode};
use crate::ir::{Class, ClassKind, Program};
use crate::{lower, project};

/// How to start a job.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct JobOptions {
    #[doc(hidden)]
    pub entry: Option<String>,
    #[doc(hidden)]
    pub args: Option<Vec<String>>,
    #[doc(hidden)]
    pub spark: SparkVersion,
}

impl JobOptions {
    /// `method` or `Object.method`. By default it is `execute`, `main` or the body of an `App`.
    pub fn entry(mut self, entry: impl Into<String>) -> Self {
        self.entry = Some(entry.into());
        self
    }

    /// The arguments of `main`, or the entry's strings and numbers. By default they are made up.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args = Some(args.into_iter().map(Into::into).collect());
        self
    }

    /// The Spark whose results natsym gives. The default is 3.5.
    pub fn spark(mut self, spark: SparkVersion) -> Self {
        self.spark = spark;
        self
    }
}

/// A Scala job, with the files of its source tree that it uses.
#[derive(Clone, Debug)]
pub struct Job {
    pub(crate) program: Arc<Program>,
    /// natsym made its arguments up, and so may try others.
    pub(crate) has_free_args: bool,
    pub(crate) entry: Entry,
}

/// How the JVM starts the job.
#[derive(Clone, Debug, Serialize)]
pub struct Launch {
    /// The JVM's name for the class.
    pub class: String,
    /// The method, which is `main` for an `App`.
    pub method: String,
    /// The simple name of each parameter's type, which tells the method from its overloads.
    pub params: Vec<String>,
    /// The job's arguments.
    pub args: Vec<String>,
    /// A bit for each path that the job asks about, in order, which is set if the path exists.
    pub existing: u32,
    /// What counts as the result: `printed`, `collected` or `last RDD`.
    pub result: &'static str,
    /// An object keeps state from one run to the next, so each test needs it loaded afresh.
    pub reload: bool,
    /// The job has Spark serialize its rows with Kryo.
    pub kryo: bool,
}

impl Job {
    /// Reads the job in a file, and what it needs from the other files of its source tree.
    pub fn load(path: &Path, options: &JobOptions) -> Result<Self, Error> {
        on_deep_stack(|| Self::new(project::load(path)?, options))
    }

    /// Reads a job that needs no other file. `name` is what messages call it.
    pub fn parse(name: &str, source: &str, options: &JobOptions) -> Result<Self, Error> {
        on_deep_stack(|| {
            let mut program = Program::default();
            lower::add_file(&mut program, name, source)?;
            Self::new(program, options)
        })
    }

    /// The arguments that the job is run with.
    pub fn args(&self) -> &[String] {
        &self.entry.args
    }

    /// The job's file, then the others that it uses.
    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        (0..self.program.files.len() as u32).map(|number| self.file(number))
    }

    /// How the JVM starts the job.
    pub fn launch(&self) -> Launch {
        use crate::ir::{Kind, Statement};
        let (class, package) = (self.entry.class(&self.program), &self.program.files[0].package);
        let suffix = if class.kind == ClassKind::Object { "$" } else { "" };
        // An `App` runs its body again each time.
        let objects = self.program.classes.iter().filter(|it| {
            it.kind == ClassKind::Object && (it.site != class.site || self.entry.method.is_some())
        });
        let is_state = |statement: &Statement| match statement {
            Statement::Val { value, mutable, .. } => {
                let source = self.program.text(value.site);
                *mutable
                    || [
                        "mutable",
                        "Buffer",
                        "Hash",
                        "Spark",
                        "sc.",
                        "Source",
                        "Random",
                        "new Array",
                    ]
                    .iter()
                    .any(|it| source.contains(it))
                        && !matches!(value.kind, Kind::Lambda(..))
            }
            Statement::Lazy { .. } | Statement::Expr(_) => true,
            Statement::Method(_)
            | Statement::Class(_)
            | Statement::Ordering(_)
            | Statement::Implicit(..) => false,
        };
        Launch {
            class: format!("{package}.{}{suffix}", class.name).trim_start_matches('.').to_owned(),
            method: self
                .entry
                .method(&self.program)
                .map_or("main", |method| &method.name)
                .to_owned(),
            params: self.entry.method(&self.program).map_or(vec!["Array".into()], |method| {
                method.lists.iter().flatten().map(|it| it.ty.name.to_string()).collect()
            }),
            args: self.entry.args.clone(),
            existing: self.entry.existing,
            result: match self.entry.mode {
                OutputMode::Printed => "printed",
                OutputMode::Collected => "collected",
                OutputMode::LastRdd => "last RDD",
            },
            kryo: self.program.uses_kryo,
            reload: objects.flat_map(|object| &object.body).any(is_state),
        }
    }
}

impl Subject for Job {
    fn run(&self, input: &Input, settings: Settings) -> Result<Run, Error> {
        self.entry.run(&self.program, input, settings).map_err(|(what, site)| {
            self.refusal(Diagnostic::error(format!("natsym does not support {what}")), site)
        })
    }

    fn file(&self, number: u32) -> Source<'_> {
        let file = &self.program.files[number as usize];
        Source { name: &file.name, text: &file.text }
    }

    fn forks(&self) -> &[Fork] {
        &self.program.branches
    }

    fn owns(&self, fork: &Fork) -> bool {
        let mut methods = self.program.classes.iter().flat_map(Class::methods);
        let is_other_entry = methods.any(|it| it.site == fork.owner && it.name == "main");
        fork.site.file == 0 && !is_other_entry
    }

    fn literals(&self) -> &[Prim] {
        &self.program.literals
    }
}
