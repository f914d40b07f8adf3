//! Runs one case, and catches how it ends.

mod panics;
pub(crate) mod schedule;
mod served;

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use crate::choice::{Kind, Token};
use crate::notes::{NOTES, Notes, Panic};
use crate::random::Dictionary;
use crate::source::{Cell, Event, Record, Recorder, Screen, Script, Source, Stop, cells};
pub(crate) use served::{WORKER_VARIABLE, served_run};

/// What a property may return: `()`, a `bool` or a `Result`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say whether a property holds",
    note = "return `()`, a `bool` or a `Result`; to pass over a case, call `assume` or `discard`"
)]
pub trait Testable {
    /// Why the property failed, if it did.
    fn into_error(self) -> Option<String>;
}

impl Testable for () {
    fn into_error(self) -> Option<String> {
        None
    }
}

impl Testable for bool {
    fn into_error(self) -> Option<String> {
        (!self).then(|| "false".to_owned())
    }
}

impl<T: Testable, E: Debug> Testable for Result<T, E> {
    fn into_error(self) -> Option<String> {
        self.map_or_else(|error| Some(format!("Err({error:?})")), T::into_error)
    }
}

pub(crate) type Property<'a> = &'a mut dyn FnMut(&mut Source) -> Option<String>;

pub(crate) struct Subject<'a> {
    pub property: &'a mut dyn FnMut(&mut Source) -> Option<String>,
    pub dictionary: Option<Arc<Dictionary>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Input {
    Random {
        seed: u64,
        index: u64,
        example: Option<usize>,
    },
    /// With a `seed`, what the cells lack is sampled. Without one it is the simplest.
    Tree {
        cells: Vec<Cell>,
        seed: Option<u64>,
    },
    Flat(Vec<(Kind, i128)>),
}

impl Input {
    pub fn tree(tokens: &[Token]) -> Self {
        Self::Tree { cells: cells(tokens), seed: None }
    }
}

/// How much of a case to record. Each has all of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    Nothing,
    Choices,
    /// The text of the draws.
    Values,
    /// The log and the backtrace.
    Text,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub input: Input,
    pub size: usize,
    pub limit: usize,
    pub detail: Detail,
    pub is_quiet: bool,
    /// The values that a covering array wants, by the key of their factor.
    pub row: BTreeMap<u64, i128>,
    pub screen: Option<Arc<Screen>>,
}

impl Plan {
    pub fn new(input: Input, size: usize, limit: usize, detail: Detail) -> Self {
        Self { input, size, limit, detail, is_quiet: false, row: BTreeMap::new(), screen: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    Returned,
    Panicked,
    /// It panicked while a value was being drawn.
    Generator,
    /// Its process ended, or took too much memory.
    Ended,
    TimedOut,
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub cause: Cause,
    /// Where it panicked, or how its process ended. Empty if it returned an error.
    pub place: String,
    pub message: String,
    /// The message without what propgen adds to it.
    pub payload: String,
}

impl Fault {
    pub fn ends_process(&self) -> bool {
        matches!(self.cause, Cause::Ended | Cause::TimedOut)
    }

    /// Errors have no place, so they are told by the words around the values in them.
    pub fn is_like(&self, other: &Self) -> bool {
        let wording = |message: &str| {
            let text = message.trim_start_matches("Err(").trim_matches(['"', ')']);
            let words = |text: &str| -> Vec<String> {
                let words = text.split(|char: char| !char.is_alphabetic());
                words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
            };
            let delimiters = ['(', '[', '{', ':', '=', '"', '\'', ']', '}', ')'];
            let mut head = words(text.split(delimiters).next().unwrap_or(""));
            head.truncate(2);
            let tail = words(text.rsplit(delimiters).next().unwrap_or(""));
            (head, tail.last_chunk::<2>().cloned())
        };
        self.place == other.place
            && (!self.place.is_empty() || {
                let (ours, theirs) = (wording(&self.message), wording(&other.message));
                ours.0 == theirs.0 || ours.1.is_some() && ours.1 == theirs.1
            })
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Passed,
    Stopped(Stop),
    Failed(Fault),
}

impl Verdict {
    pub fn fault(&self) -> Option<&Fault> {
        if let Self::Failed(fault) = self { Some(fault) } else { None }
    }
}

#[derive(Debug)]
pub(crate) struct Execution {
    pub verdict: Verdict,
    pub record: Record,
    pub notes: Notes,
}

pub(crate) fn execute(
    subject: &mut Subject<'_>,
    plan: Plan,
    listener: Option<fn(&Event)>,
) -> Execution {
    let Plan { input, size, limit, detail, is_quiet, row, screen } = plan;
    let (seed, index, example, script) = match input {
        Input::Random { seed, index, example } => (seed, index, example, None),
        Input::Tree { cells, seed } => {
            (seed.unwrap_or(0), 0, None, Some(Script::tree(cells, seed.is_some())))
        }
        Input::Flat(choices) => (0, 0, None, Some(Script::flat(choices))),
    };
    let mut source = Source::random(seed, index, size, limit);
    source.example = example;
    source.use_dictionary(subject.dictionary.clone());
    if let Some(script) = script {
        source.follow(script);
    }
    if detail != Detail::Nothing {
        let describes = detail >= Detail::Values;
        source.start_recording(Recorder {
            describes,
            screen,
            listener,
            row,
            ..Recorder::default()
        });
    }
    let outer = NOTES.replace(Some(Notes {
        keeps_log: detail == Detail::Text,
        is_quiet,
        ..Notes::default()
    }));
    let (result, others) =
        panics::watch(|| panic::catch_unwind(AssertUnwindSafe(|| (subject.property)(&mut source))));
    let mut notes = NOTES.replace(outer).unwrap_or_default();
    let mut verdict = match result {
        Ok(None) if notes.is_discarded => Verdict::Stopped(Stop::Discarded),
        Ok(None) => Verdict::Passed,
        Ok(Some(message)) => Verdict::Failed(Fault {
            cause: Cause::Returned,
            place: String::new(),
            payload: message.clone(),
            message,
        }),
        Err(payload) => match payload.downcast_ref::<Stop>() {
            Some(&stop) => Verdict::Stopped(stop),
            None => Verdict::Failed(panicked(&*payload, notes.panic.take(), source.draws > 0)),
        },
    };
    match &mut verdict {
        Verdict::Failed(fault) => {
            blame_threads(fault, &others);
            fault
                .message
                .extend(notes.backtrace.take().map(|it| format!("\nstack backtrace:\n{it}")));
        }
        _ if is_quiet => {}
        _ => others.iter().filter(|it| it.is_held).for_each(|it| eprintln!("{}", thread_panic(it))),
    }
    let mut record = source.finish(matches!(verdict, Verdict::Passed));
    if detail != Detail::Nothing {
        record.settle();
    }
    Execution { verdict, record, notes }
}

const UNKNOWN_PLACE: &str = "an unknown place";

fn panicked(payload: &(dyn Any + Send), caught: Option<Panic>, is_in_draw: bool) -> Fault {
    // A panic from another thread, or one that another hook took, has only its payload.
    let text = panics::panic_text(payload);
    let place =
        caught.filter(|it| it.message == text).map_or(UNKNOWN_PLACE.to_owned(), |it| it.place);
    Fault {
        cause: if is_in_draw { Cause::Generator } else { Cause::Panicked },
        message: format!("panicked at {place}:\n{text}"),
        payload: text.to_owned(),
        place,
    }
}

fn thread_panic(panic: &Panic) -> String {
    format!("another thread panicked at {}:\n{}", panic.place, panic.message)
}

/// A worker's panic is the real fault, and the `join` or the closed channel only its echo.
fn blame_threads(fault: &mut Fault, others: &[Panic]) {
    let is_echo = ["Any { .. }", "thread panicked", "JoinError::Panic"]
        .iter()
        .any(|it| fault.payload.contains(it));
    let is_cause = |it: &&Panic| it.is_held || is_echo || it.message == fault.payload;
    let Some(cause) = others.iter().filter(is_cause).min_by_key(|it| (!it.is_held, &it.place))
    else {
        return;
    };
    match fault.place == UNKNOWN_PLACE {
        true => fault.message = thread_panic(cause),
        false => fault.message = format!("{}\n{}", fault.message, thread_panic(cause)),
    }
    fault.payload = format!("{}\n{}", cause.message, fault.payload);
    fault.place = cause.place.clone();
}
