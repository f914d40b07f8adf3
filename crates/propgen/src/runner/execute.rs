//! Runs one case, and catches how it ends.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use crate::choice::{Kind, Token};
use crate::notes::{NOTES, Notes};
use crate::source::{Event, Record, Recorder, Screen, Script, Source, Stop};

/// What a property may return: `()`, a `bool` or a `Result`.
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

#[derive(Clone, Debug)]
pub(crate) enum Input {
    Random { seed: u64, index: u64, example: Option<usize> },
    Tree(Vec<Token>),
    Flat(Vec<(Kind, i128)>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Detail {
    Nothing,
    Choices,
    Text,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub input: Input,
    pub size: usize,
    pub limit: usize,
    pub detail: Detail,
    /// The values that a covering array wants, by the key of their factor.
    pub row: BTreeMap<u64, i128>,
    pub screen: Option<Arc<Screen>>,
}

impl Plan {
    pub fn new(input: Input, size: usize, limit: usize, detail: Detail) -> Self {
        Self { input, size, limit, detail, row: BTreeMap::new(), screen: None }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    /// Where it panicked, or how its process ended. Empty if it returned an error.
    pub place: String,
    pub message: String,
}

impl Fault {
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

#[derive(Debug)]
pub(crate) struct Execution {
    pub verdict: Verdict,
    pub record: Record,
    pub notes: Notes,
}

/// Keeps the panics of a thread that is running a case. All others go to the hook from before.
fn install_hook() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let keep = |notes: &mut Notes| {
                let mut message = info.payload_as_str().unwrap_or("(not a string)").to_owned();
                let backtrace = notes.keeps_log.then(Backtrace::capture);
                if let Some(it) = backtrace.filter(|it| it.status() == BacktraceStatus::Captured) {
                    message += &format!("\nstack backtrace:\n{it}");
                }
                notes.panic =
                    Some((info.location().map(ToString::to_string).unwrap_or_default(), message));
            };
            let kept = NOTES.try_with(|notes| {
                notes.try_borrow_mut().ok()?.as_mut().filter(|it| !it.is_fuzzed).map(keep)
            });
            if !matches!(kept, Ok(Some(()))) {
                earlier(info);
            }
        }));
    });
}

pub(crate) fn execute(
    property: Property<'_>,
    plan: Plan,
    listener: Option<fn(&Event)>,
) -> Execution {
    install_hook();
    let Plan { input, size, limit, detail, row, screen } = plan;
    let is_attempt = matches!(input, Input::Tree(_)) && detail == Detail::Choices;
    let mut source = match input {
        Input::Random { seed, index, example } => {
            let mut source = Source::random(seed, index, size, limit);
            source.example = example;
            source
        }
        Input::Tree(tokens) => Source::scripted(Script::tree(tokens), size, limit),
        Input::Flat(choices) => Source::scripted(Script::flat(choices), size, limit),
    };
    let describes = detail == Detail::Text;
    if detail != Detail::Nothing {
        source.start_recording(Recorder {
            describes,
            screen,
            listener,
            row,
            ..Recorder::default()
        });
    }
    let outer = NOTES.replace(Some(Notes { keeps_log: describes, is_attempt, ..Notes::default() }));
    let result = panic::catch_unwind(AssertUnwindSafe(|| property(&mut source)));
    let mut notes = NOTES.replace(outer).unwrap_or_default();
    let verdict = match result {
        Ok(None) => Verdict::Passed,
        Ok(Some(message)) => Verdict::Failed(Fault { place: String::new(), message }),
        Err(payload) => match payload.downcast_ref::<Stop>() {
            Some(&stop) => Verdict::Stopped(stop),
            None => {
                // A panic from another thread, or one that another hook took, has only its payload.
                let (place, message) = notes.panic.take().unwrap_or_else(|| {
                    let text = payload.downcast_ref::<String>().map(String::as_str);
                    let text = text.or(payload.downcast_ref::<&str>().copied());
                    ("an unknown place".to_owned(), text.unwrap_or("(not a string)").to_owned())
                });
                Verdict::Failed(Fault {
                    message: format!("panicked at {place}:\n{message}"),
                    place,
                })
            }
        },
    };
    let mut record = source.finish(matches!(verdict, Verdict::Passed));
    if detail != Detail::Nothing {
        record.settle();
    }
    Execution { verdict, record, notes }
}
