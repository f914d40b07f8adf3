//! Finds how to start a job so that it gets to its work: its arguments, which paths exist, and
//! what counts as its result.

use crate::eval::{ARGUMENTS, Entry, OutputMode};
use crate::ir::Program;
use crate::{Job, JobOptions};
use natsym_core::Error;
use natsym_core::input::Input;
use natsym_core::scalar::{Op, Term};
use natsym_core::{Run, Settings};

/// Every set of answers for the first four paths that a job asks about.
const MOST_ANSWERS: u32 = 1 << 4;

const DRY_FUEL: u64 = 1_000_000;

/// The most tests whose runs are searched for what the arguments are compared with.
const MOST_PROBES: usize = 20;

// What an argument is if the job reads it as a number.
const NUMBER: &str = "3";
const FRACTION: &str = "0.5";

/// What to try next for an argument that the job cannot parse, by the exception and the last try.
fn next_guess(exception: &str, last: &str) -> &'static str {
    let guesses: &[_] = match exception {
        "IllegalArgumentException" => &["true", "2020-01-15"],
        "ParseException" | "DateTimeParseException" => &["2020-01-15", "20200115", "01/15/2020"],
        _ => &[],
    };
    let tried = guesses.iter().position(|it| *it == last).map_or(0, |at| at + 1);
    guesses.get(tried).unwrap_or(&NUMBER)
}

/// The number of the argument that a term is, or is a tidied or parsed form of.
fn argument(term: &Term) -> Option<usize> {
    match term.parts()? {
        (Op::Row(row), _) => (row.table == ARGUMENTS).then_some(row.index),
        (Op::Trim | Op::Lower | Op::Upper | Op::Parse(_) | Op::Cast(_), [inner]) => argument(inner),
        _ => None,
    }
}

/// If the term tests an argument: its number, with each value that would tell the outcomes apart.
fn telling_values(term: &Term) -> Option<Vec<(usize, String)>> {
    let (at, values) = match term.parts()? {
        (Op::ParseBool, [text]) => (argument(text)?, vec!["true".into(), "false".into()]),
        (Op::Compare(_) | Op::StartsWith | Op::EndsWith | Op::Contains, [a, b]) => {
            let (tested, constant) = if b.is_symbolic() { (b, a) } else { (a, b) };
            let beside = [1, -1].into_iter().filter(|_| constant.value.num().is_some());
            let beside = beside.flat_map(|by| Op::Add.apply(&[constant.value.clone(), by.into()]));
            let values = [constant.value.clone()].into_iter().chain(beside);
            (
                argument(tested).filter(|_| !constant.is_symbolic())?,
                values.map(|it| it.to_string()).collect(),
            )
        }
        _ => return None,
    };
    Some(values.into_iter().map(|value| (at, value)).collect())
}

impl Job {
    pub(crate) fn new(mut program: Program, options: &JobOptions) -> Result<Self, Error> {
        program.spark = options.spark;
        let entry = Entry::find(&program, options.entry.as_deref())?;
        let mut job =
            Self { program: program.into(), entry, has_free_args: options.args.is_none() };
        match &options.args {
            Some(args) => job.entry.args.clone_from(args),
            None => job.invent_args(),
        }
        job.settle_mode();
        Ok(job)
    }

    fn settle_mode(&mut self) {
        self.entry.mode = OutputMode::Printed;
        let is_idle = self.dry_run().is_some_and(|run| run.actions == 0 && run.crash.is_none());
        self.entry.mode = match self.program.files.iter().any(|file| file.shows_values) {
            _ if is_idle => OutputMode::LastRdd,
            true => OutputMode::Printed,
            false => OutputMode::Collected,
        };
    }

    /// The job with one argument more, or with one changed to a value that runs on these inputs
    /// compare it with. There are none if the user gave the arguments.
    pub fn variants(&self, inputs: &[Input]) -> Vec<Self> {
        if !self.has_free_args {
            return Vec::new();
        }
        let (entry, mut changes) = (Entry { traces_args: true, ..self.entry.clone() }, Vec::new());
        let settings = Settings { traced: true, loop_bound: 100, ..Settings::concrete(DRY_FUEL) };
        natsym_core::on_deep_stack(|| {
            for run in inputs
                .iter()
                .take(MOST_PROBES)
                .flat_map(|it| entry.run(&self.program, it, settings))
            {
                for condition in run.trace.steps.iter().flat_map(|step| &step.condition) {
                    condition.walk(&mut |term| {
                        changes.extend(telling_values(term).into_iter().flatten());
                        true
                    });
                }
            }
            let count = self.entry.args.len();
            changes.push((count, NUMBER.into()));
            let mut variants: Vec<Self> = Vec::new();
            for (at, value) in changes {
                let mut variant = self.clone();
                variant.entry.args.splice(at..count.min(at + 1), [value]);
                if variants.iter().chain([self]).all(|it| it.args() != variant.args()) {
                    variant.settle_mode();
                    variants.push(variant);
                }
            }
            // All the tests of a suite start the job in one way.
            variants.retain(|it| {
                (it.entry.mode, it.entry.existing) == (self.entry.mode, self.entry.existing)
            });
            variants
        })
    }

    /// Runs the job on empty inputs. If it asks which paths exist, this finds answers with which
    /// it goes on to read something.
    fn dry_run(&mut self) -> Option<Run> {
        for existing in 0..MOST_ANSWERS {
            self.entry.existing = existing;
            let run = self.run_on_nothing()?;
            if !run.opened.is_empty() || run.paths_asked == 0 {
                return Some(run);
            }
        }
        self.entry.existing = 0;
        self.run_on_nothing()
    }

    fn run_on_nothing(&self) -> Option<Run> {
        self.entry
            .run(&self.program, &Input::default(), Settings::concrete(DRY_FUEL))
            .ok()
            .filter(|run| run.cut.is_none())
    }

    /// Finds arguments with which the job gets as far as its inputs: a number where it parses
    /// one, and a name elsewhere.
    fn invent_args(&mut self) {
        let params = self
            .entry
            .method(&self.program)
            .map_or(&[][..], |method| &method.lists)
            .iter()
            .flatten();
        let params: Vec<_> = self.entry.class(&self.program).params.iter().chain(params).collect();
        let array =
            params.iter().find(|param| param.ty.name == "Array").map(|param| param.name.clone());
        let Some(array) = array.or(self.entry.method.is_none().then(|| "args".into())) else {
            let plain = params.iter().filter(|it| {
                it.default.is_none() && (it.ty.name == "String" || it.ty.num().is_some())
            });
            self.entry.args = plain
                .map(|it| if it.ty.name == "String" { &it.name } else { NUMBER }.to_owned())
                .collect();
            return;
        };
        let file = self.entry.method.map_or(0, |method| method.file as usize);
        let text = &self.program.files[file].text.clone();
        let mentions = |before: &str, at: usize, after: &str| {
            text.contains(&format!("{before}{array}({at}){after}"))
        };
        let invent = |at: usize| {
            let is_parsed = |it: &&str| {
                mentions("", at, &format!(".to{it}")) || mentions(&format!("parse{it}("), at, "")
            };
            if ["Int", "Long"].iter().any(is_parsed) {
                NUMBER.to_owned()
            } else if ["Double", "Float"].iter().any(is_parsed) {
                FRACTION.to_owned()
            } else {
                format!("arg{at}")
            }
        };
        let mut all: Vec<_> = (0..10).map(invent).collect();
        let used = (0..all.len()).rfind(|&at| mentions("", at, "")).map_or(0, |last| last + 1);
        let mut counts: Vec<_> = (used..=all.len()).chain((0..used).rev()).collect();
        counts.retain(|_| text.matches(&array).count() > usize::from(self.entry.method.is_some()));
        for count in counts {
            for _ in 0..=3 * count {
                self.entry.args = all[..count].to_vec();
                let Some(run) = self.dry_run() else { return };
                let crash = run.crash.unwrap_or_default();
                let is_miscounted = crash.class == "ArrayIndexOutOfBoundsException"
                    || crash.class == "MatchError" && crash.message.starts_with("[L");
                let is_quoted = |arg: &str| {
                    ['"', '\''].iter().any(|it| crash.message.contains(&format!("{it}{arg}{it}")))
                };
                match all.iter_mut().find(|arg| is_quoted(arg) && *arg != NUMBER) {
                    Some(unparsed) => *unparsed = next_guess(&crash.class, unparsed).into(),
                    None if !run.opened.is_empty() && !is_miscounted => return,
                    None => break,
                }
            }
        }
        self.entry.args = all[..used].to_vec();
        if text.contains("\"--") {
            self.invent_options();
        }
    }

    /// Gives `--name value` for each name that the job looks up in vain.
    fn invent_options(&mut self) {
        for _ in 0..10 {
            let crash = self.dry_run().and_then(|run| run.crash).unwrap_or_default();
            if let Some(name) = crash.message.strip_prefix("key not found: ") {
                let name = name.trim_start_matches(['\'', '-']);
                self.entry.args.extend([format!("--{name}"), name.to_owned()]);
            } else if let ("NumberFormatException", Some(last)) =
                (&*crash.class, self.entry.args.last_mut())
            {
                *last = NUMBER.into();
            } else {
                return;
            }
        }
    }
}
