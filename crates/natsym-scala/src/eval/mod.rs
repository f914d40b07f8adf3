//! The evaluator. One walk of the IR serves both kinds of run: in a traced run the input rows are
//! terms, so everything computed from them is too, and each decision is recorded with its term.
//!
//! That is concolic execution (Godefroid, Klarlund and Sen, "DART", 2005): each term carries its concrete
//! value too, so a traced run takes the same path as a plain one. Methods are chosen by the value that they
//! are called on, in `call`, and each kind of receiver has a module. `typing` stands in for static types.
//! Whatever is not modelled stops the run with an error at its place, and never gives a guess.

mod accumulator;
mod big;
mod builder;
mod calendar;
mod call;
mod collection;
mod construct;
mod csv;
mod date;
mod endless;
mod entry;
mod enumeration;
mod environment;
mod expression;
mod files;
mod function;
mod heap;
mod identity;
mod implicit;
mod invocation;
mod java;
mod json;
mod json_output;
mod layout;
mod lazy;
mod library;
mod map;
mod matcher;
mod method;
mod names;
mod native;
mod object;
mod option;
mod ordering;
mod overload;
mod pattern;
mod random;
mod record;
mod scalar;
mod sequence;
mod sharing;
mod show;
mod spark;
mod statistics;
mod table;
mod text;
mod time;
mod typing;
mod value;
mod vector;
mod xml;

use std::cell::RefMut;
use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use entry::{ARGUMENTS, Entry, OutputMode};
pub use invocation::Invocation;
pub use native::Native;
pub use table::TableKind;
pub use typing::witness_of;
pub use value::{SeqKind, Value};

use self::environment::Environment;
use self::lazy::{Place, Watch};
use self::value::{Env, Item, Scope, Seq, Shared, Slot};
use crate::ir::{Program, Site};
use crate::jvm::Generator;
use crate::keys::Entries;
use crate::rdd::Tasks;
use natsym_core::input::Input;
use natsym_core::scalar::{Failure, Prim};
use natsym_core::{Recorder, Settings};

/// The birth of state that belongs to an `object`, which tasks share with the driver.
const STATIC: u32 = u32::MAX;

/// That of state which a cache, a broadcast or a wrapper holds too, and natsym holds as a copy.
const SHARED: u32 = u32::MAX - 1;

/// Why evaluation does not go on with the next expression.
pub enum Stop<'p> {
    Throw(Value<'p>, Site),
    Return(Site, Value<'p>),
    /// It has the address of its `Breaks`.
    Break(usize),
    /// `take` has all the rows that it needs.
    Enough,
    Exit(i64, Site),
    /// The run passed a bound.
    Cut(Site),
    /// natsym does not know the meaning of what is described.
    Unsupported(String, Site),
}

pub type Eval<'p, T = Value<'p>> = Result<T, Box<Stop<'p>>>;

pub struct Machine<'p> {
    pub program: &'p Program,
    pub recorder: Recorder<'p>,
    tasks: Tasks<Value<'p>>,
    root: Env<'p>,
    args: Value<'p>,
    objects: FxHashMap<Site, Value<'p>>,
    /// Scopes that may be part of a cycle, which are emptied at the end.
    cyclic: Vec<Env<'p>>,

    calls: Vec<Site>,
    depth: u32,
    environment: Environment<'p>,
    /// Each of the job's own accumulators that tasks have used, and their copy of it.
    task_accumulators: Vec<(Value<'p>, Value<'p>)>,
    /// Some values of `None`, each with a value of the type that it lacks.
    typed_nones: Vec<(Value<'p>, Value<'p>)>,
    /// Unequal instances of the classes that have their own `equals`, by hash code.
    identities: FxHashMap<i32, Vec<Value<'p>>>,

    /// The number of actions begun, or [`STATIC`].
    epoch: u32,
    actions: u32,
    /// The least serial number of any state that has been changed.
    oldest_edited: u64,
    has_changed_shared: bool,
    watch: Watch,
    undo: Vec<Box<dyn FnOnce() + 'p>>,

    pub printed: String,
    /// The number of rows saved under each path.
    pub saved: BTreeMap<String, usize>,
    pub collected: Vec<Value<'p>>,
    pub last_rdd: Option<Value<'p>>,
    /// The path of each input, in the order of opening.
    opened: Vec<String>,
}

impl<'p> Machine<'p> {
    fn new(program: &'p Program, input: &'p Input, settings: Settings) -> Self {
        let classes = program.classes.iter().rev();
        let slots =
            classes.map(|class| Slot { name: &class.name, item: Item::Class(class), loose: false });
        Self {
            program,
            recorder: Recorder::new(input, settings, program.branches.len()),
            tasks: Tasks::default(),
            root: Rc::new(Scope {
                slots: Shared::new(slots.collect(), STATIC),
                parent: None,
                classes: Vec::new(),
            }),
            args: Value::unit(),
            objects: FxHashMap::default(),
            cyclic: Vec::new(),
            calls: Vec::new(),
            depth: 0,
            environment: Environment::default(),
            task_accumulators: Vec::new(),
            typed_nones: Vec::new(),
            identities: FxHashMap::default(),
            epoch: 0,
            actions: 0,
            oldest_edited: u64::MAX,
            has_changed_shared: false,
            watch: Watch::default(),
            undo: Vec::new(),
            printed: String::new(),
            saved: BTreeMap::new(),
            collected: Vec::new(),
            last_rdd: None,
            opened: Vec::new(),
        }
    }

    fn scope(&self, parent: &Env<'p>) -> Env<'p> {
        Rc::new(Scope {
            slots: Shared::new(Vec::new(), self.epoch),
            parent: Some(parent.clone()),
            classes: Vec::new(),
        })
    }

    pub fn seq(&self, kind: SeqKind, items: Vec<Value<'p>>) -> Value<'p> {
        Value::Seq(Rc::new(self.new_seq(kind, items)))
    }

    fn new_seq(&self, kind: SeqKind, items: Vec<Value<'p>>) -> Seq<'p> {
        Seq::new(kind, items, self.epoch)
    }

    /// Opens state for a change. A task's change to the driver's state lasts only for its action.
    fn edit<'o, O: 'p, T: Clone + 'p>(
        &mut self,
        owner: &'o Rc<O>,
        part: fn(&O) -> &Shared<T>,
    ) -> RefMut<'o, T> {
        let shared = part(owner);
        self.oldest_edited = self.oldest_edited.min(shared.serial);
        self.watch.change(Place::whole(shared.serial));
        self.has_changed_shared |= shared.born.get() == SHARED;
        if self.recorder.driver.is_some() && shared.born.get() < self.actions {
            let (owner, data, born) =
                (owner.clone(), shared.data.borrow().clone(), shared.born.replace(STATIC));
            self.undo.push(Box::new(move || {
                part(&owner).data.replace(data);
                part(&owner).born.set(born);
            }));
            self.recorder.loosen();
        }
        shared.data.borrow_mut()
    }

    /// Runs the tasks of an action. What they throw reaches the driver inside a `SparkException`.
    pub fn in_tasks<T>(&mut self, tasks: impl FnOnce(&mut Self) -> Eval<'p, T>) -> Eval<'p, T> {
        if self.recorder.driver.is_some() {
            return tasks(self);
        }
        self.actions += 1;
        self.tasks.rival_crashes.clear();
        self.tasks.at_hand = 0;
        let (trail, outer) =
            (self.recorder.trail(), (self.recorder.catching, self.recorder.context, self.epoch));
        (self.recorder.driver, self.recorder.catching, self.epoch) =
            (Some(self.recorder.trail()), 0, self.actions);
        let result = tasks(self);
        self.undo.drain(..).for_each(|undo| undo());
        let failed_at = self.recorder.trail();
        self.recorder.follow(trail);
        (self.recorder.catching, self.recorder.context, self.epoch) = outer;
        self.recorder.driver = None;
        let copies = std::mem::take(&mut self.task_accumulators);
        let result = result.and_then(|it| self.merge_accumulators(copies).map(|()| it));
        result.map_err(|stop| {
            self.recorder.follow(failed_at);
            match *stop {
                Stop::Throw(cause, site) => {
                    let message = "Job aborted due to stage failure";
                    let wrapper = Native::Exception {
                        class: "SparkException",
                        message: message.into(),
                        cause: Some(cause),
                        is_exact: true,
                    };
                    Box::new(Stop::Throw(Value::native(wrapper), site))
                }
                _ => stop,
            }
        })
    }

    /// The number of the input at `path`. A path that is read again is the same input.
    pub fn open(&mut self, path: String) -> usize {
        self.opened.iter().position(|it| *it == path && !path.is_empty()).unwrap_or_else(|| {
            self.opened.push(path);
            self.opened.len() - 1
        })
    }

    pub fn spend(&mut self, fuel: usize, site: Site) -> Eval<'p, ()> {
        if self.recorder.spend(fuel) { Ok(()) } else { Err(Box::new(Stop::Cut(site))) }
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        self.cyclic.iter().for_each(|scope| drop(scope.slots.data.take()));
    }
}

/// The libraries' exceptions that natsym words as they do, by how their messages start.
const WORDINGS: &[(&str, &str)] = &[
    ("NumberFormatException", "For input string"),
    ("NumberFormatException", "empty String"),
    ("ArithmeticException", "/ by zero"),
    ("ArrayIndexOutOfBoundsException", "Index "),
    ("NoSuchElementException", "key not found"),
    ("NoSuchElementException", "None.get"),
    ("NoSuchElementException", "No value found for"),
    ("IllegalArgumentException", "requirement failed"),
    ("IllegalArgumentException", "For input string"),
    ("ParseException", "Unparseable date"),
    ("AssertionError", ""),
    ("RuntimeException", ""),
];

pub fn throw<'p>(class: &'p str, message: impl Into<String>, site: Site) -> Box<Stop<'p>> {
    let message = message.into();
    let is_exact = WORDINGS.iter().any(|it| it.0 == class && message.starts_with(it.1));
    let message = if message.is_empty() { Prim::Null.into() } else { message.into() };
    Box::new(Stop::Throw(
        Value::native(Native::Exception { class, message, cause: None, is_exact }),
        site,
    ))
}

pub fn unsupported<'p>(what: impl Into<String>, site: Site) -> Box<Stop<'p>> {
    Box::new(Stop::Unsupported(what.into(), site))
}

fn failed<'p>(failure: Failure, site: Site) -> Box<Stop<'p>> {
    match failure {
        Failure::Throws(class, message) => throw(class, message, site),
        Failure::Unsupported(what) => unsupported(what, site),
    }
}
