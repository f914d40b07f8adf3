//! The values of a running job.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::rc::Rc;

use super::lazy::Basis;
use super::native::Native;
use super::spark::Rdd;
use super::table::Table;
use crate::ir::{Call, Case, Class, Expr, ImplicitOrdering, Method, Param, Type};
use natsym_core::scalar::{Cmp, Op, Prim, Term};

#[derive(Clone)]
pub enum Value<'p> {
    Scalar(Term),
    /// A tuple, whose name is empty, or `Some`, `None`, `Success`, `Failure`, `Left` or `Right`.
    Product(&'static str, Rc<[Value<'p>]>),
    Seq(Rc<Seq<'p>>),
    Table(Rc<Table<'p>>),
    Object(Env<'p>),
    Function(Rc<Function<'p>>),
    Rdd(Rc<Rdd<'p>>),
    /// A package, object or class of a library, by its simple name.
    Library(&'p str),
    Native(Rc<Native<'p>>),
}

/// State that the job can change. A task changes only its own copy of what was born before it.
pub struct Shared<T> {
    pub data: RefCell<T>,
    pub born: Cell<u32>,
    /// The value of [`births`] when it was made.
    pub serial: u64,
    /// What it was computed from, if it belongs to a lazy collection.
    pub basis: RefCell<Basis>,
}

thread_local! {
    static BIRTHS: Cell<u64> = const { Cell::new(0) };
}

/// How much state this thread has made, which tells older state from newer.
pub fn births() -> u64 {
    BIRTHS.get()
}

impl<T> Shared<T> {
    pub fn new(data: T, born: u32) -> Self {
        Self {
            data: RefCell::new(data),
            born: Cell::new(born),
            serial: BIRTHS.replace(births() + 1),
            basis: RefCell::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeqKind {
    Array,
    List,
    Vector,
    WrappedArray,
    CompactBuffer,
    ArrayBuffer,
    ListBuffer,
    Queue,
    Stack,
    MutableList,
    /// One whose elements are all computed. It is never printed.
    Stream,
    /// A map's values, which are never printed either.
    Values,
    /// The `deep` view of an array.
    Deep,
    /// A Java list, as Scala sees it.
    Buffer,
    Range,
    Iterator,
}

impl SeqKind {
    pub fn is_buffer(self) -> bool {
        matches!(
            self,
            Self::ArrayBuffer | Self::ListBuffer | Self::Queue | Self::MutableList | Self::Buffer
        )
    }
}

pub struct Seq<'p> {
    pub kind: SeqKind,
    items: Shared<Vec<Value<'p>>>,
    /// How many of the items an iterator has already given.
    used: Cell<usize>,
    /// What its items are to be, while nothing has needed them.
    deferred: RefCell<Option<Extension<'p>>>,
    /// How the length depended on the input, for the result of a split, before any change.
    pub length: Option<Term>,
    /// A value of the elements' type, as declared or as the sequence's source had them.
    pub witness: OnceCell<Value<'p>>,
    /// An array as a `Seq`. It stays true, as the array may not change from then on.
    pub wrapper: OnceCell<Rc<Seq<'p>>>,
    /// It is an iterator, and Scala does not say what the last call has left of it.
    pub is_undefined: Cell<bool>,
}

/// A sequence with more elements at its ends, so that adding one does not copy the rest.
#[derive(Clone)]
struct Extension<'p> {
    front: rpds::List<Value<'p>>,
    middle: Rc<Seq<'p>>,
    /// The last comes first.
    back: rpds::List<Value<'p>>,
}

impl<'p> Seq<'p> {
    pub fn new(kind: SeqKind, items: Vec<Value<'p>>, born: u32) -> Self {
        let (used, deferred, length, witness, wrapper, is_undefined) = Default::default();
        let items = Shared::new(items, born);
        Self { kind, items, used, deferred, length, witness, wrapper, is_undefined }
    }

    pub fn with(self, length: Option<Term>, witness: Option<Value<'p>>) -> Value<'p> {
        let witness = witness.map_or_else(OnceCell::new, OnceCell::from);
        Value::Seq(Rc::new(Self { length, witness, ..self }))
    }

    /// A sequence of the same immutable kind, with one more element.
    pub fn extended(self: &Rc<Self>, item: Value<'p>, at_front: bool) -> Value<'p> {
        let mut extension = self.deferred.borrow().clone().unwrap_or_else(|| Extension {
            front: rpds::List::new(),
            middle: self.clone(),
            back: rpds::List::new(),
        });
        if at_front { &mut extension.front } else { &mut extension.back }.push_front_mut(item);
        let empty = Self::new(self.kind, Vec::new(), self.items.born.get());
        Value::Seq(Rc::new(Self { deferred: Some(extension).into(), ..empty }))
    }

    /// The items of an array or a buffer, to change.
    pub fn cells(&self) -> &Shared<Vec<Value<'p>>> {
        &self.items
    }

    /// A value of the elements' type.
    pub fn element(&self) -> Option<Value<'p>> {
        let first = match &*self.deferred.borrow() {
            Some(it) => it.front.first().or(it.back.first()).cloned(),
            None => self.items.data.borrow().first().cloned(),
        };
        first.or_else(|| self.witness.get().cloned())
    }

    pub fn is_deferred(&self) -> bool {
        self.deferred.borrow().is_some()
    }

    pub fn count(&self) -> usize {
        match &*self.deferred.borrow() {
            Some(it) => it.front.len() + it.middle.count() + it.back.len(),
            None => self.items.data.borrow().len() - self.used.get(),
        }
    }

    /// Moves an iterator on.
    pub fn skip(&self, count: usize) {
        self.used.set(self.used.get() + count);
    }

    pub fn items(&self) -> Ref<'_, [Value<'p>]> {
        if let Some(Extension { front, middle, back }) = self.deferred.take() {
            let (middle, back) = (middle.items(), back.reverse());
            self.items.data.replace(front.iter().chain(&*middle).chain(&back).cloned().collect());
        }
        Ref::map(self.items.data.borrow(), |items| &items[self.used.get()..])
    }

    pub fn length(&self) -> Term {
        match self.length.as_ref().map(|first| (first, self.loss(first))) {
            Some((first, 0)) => first.clone(),
            Some((first, lost)) => Term::of(Op::Sub, &[first.clone(), lost.into()]),
            None => self.count().into(),
        }
    }

    /// The condition that it has an element at this index, put in terms of the split itself.
    pub fn reaches(&self, index: &Term) -> Term {
        match self.length.as_ref().zip(index.value.whole().filter(|_| !index.is_symbolic())) {
            Some((first, at)) => {
                first.compare(Cmp::Gt, &(at as i32).saturating_add(self.loss(first)).into())
            }
            None => self.length().compare(Cmp::Gt, index),
        }
    }

    fn loss(&self, first_length: &Term) -> i32 {
        first_length.value.whole().unwrap_or(0) as i32 - self.count() as i32
    }
}

pub type Env<'p> = Rc<Scope<'p>>;

/// The names of a block or a call, or the members of an object.
pub struct Scope<'p> {
    pub slots: Shared<Vec<Slot<'p>>>,
    pub parent: Option<Env<'p>>,
    /// For an object, its class and then those that it inherits from.
    pub classes: Vec<&'p Class>,
}

#[derive(Clone)]
pub struct Slot<'p> {
    pub name: &'p str,
    pub item: Item<'p>,
    /// Reading it makes a trail loose.
    pub loose: bool,
}

#[derive(Clone)]
pub enum Item<'p> {
    Value(Value<'p>),
    Lazy(&'p Expr),
    ByName(Value<'p>),
    Method(&'p Method),
    Class(&'p Class),
    Ordering(&'p ImplicitOrdering),
    /// The name and declared type of an implicit value in the same scope.
    Implicit(&'p str, &'p Type),
}

impl<'p> Scope<'p> {
    pub fn own(&self, name: &str) -> Option<Slot<'p>> {
        self.slots.data.borrow().iter().rfind(|slot| slot.name == name).cloned()
    }

    pub fn chain<'s>(self: &'s Env<'p>) -> impl Iterator<Item = &'s Env<'p>> {
        std::iter::successors(Some(self), |scope| scope.parent.as_ref())
    }

    pub fn is_a(&self, name: &str) -> bool {
        self.classes
            .iter()
            .any(|class| class.name == name || class.parents.iter().any(|it| it == name))
    }

    /// The name and fields of an instance of a case class.
    pub fn as_case(&self) -> Option<(&'p str, Vec<Value<'p>>)> {
        let class = self.classes.first().filter(|class| class.is_case)?;
        let field = |param: &Param| match self.own(&param.name)?.item {
            Item::Value(value) => Some(value),
            _ => None,
        };
        Some((&class.name, class.params.iter().filter_map(field).collect()))
    }
}

pub enum Function<'p> {
    Lambda(&'p [Param], &'p Expr, Env<'p>),
    Cases(&'p [Case], Env<'p>),
    /// A method, its owner and its caller, and the argument lists that it has so far.
    Method(&'p Method, [Env<'p>; 2], Vec<Args<'p>>),
    Constructor(&'p Class, Env<'p>),
    Builtin(Value<'p>, &'p Call),
    AndThen(Value<'p>, Value<'p>),
    /// A function, with a value of the type of each parameter and of its result.
    Typed(Value<'p>, Vec<Value<'p>>),
}

/// The values of one argument list, and the names of those that have one.
#[derive(Clone, Default)]
pub struct Args<'p> {
    pub values: Vec<Value<'p>>,
    pub names: Vec<(usize, &'p str)>,
}

impl<'p> From<Vec<Value<'p>>> for Args<'p> {
    fn from(values: Vec<Value<'p>>) -> Self {
        Self { values, names: Vec::new() }
    }
}

impl<T: Into<Term>> From<T> for Value<'_> {
    fn from(scalar: T) -> Self {
        Self::Scalar(scalar.into())
    }
}

impl<'p> Value<'p> {
    pub fn unit() -> Self {
        Prim::Unit.into()
    }

    pub fn pair(first: Self, second: Self) -> Self {
        Self::Product("", Rc::new([first, second]))
    }

    pub fn wrap(name: &'static str, inner: Self) -> Self {
        Self::Product(name, Rc::new([inner]))
    }

    pub fn option(inner: Option<Self>) -> Self {
        inner.map_or_else(|| Self::Product("None", Rc::new([])), |inner| Self::wrap("Some", inner))
    }

    /// Arguments as one value: a tuple, unless there is just one.
    pub fn tupled(mut args: Vec<Self>) -> Self {
        match args.len() {
            0 => Self::unit(),
            1 => args.remove(0),
            _ => Self::Product("", args.into()),
        }
    }

    pub fn function(function: Function<'p>) -> Self {
        Self::Function(Rc::new(function))
    }

    pub fn native(native: Native<'p>) -> Self {
        Self::Native(Rc::new(native))
    }

    pub fn term(&self) -> Option<&Term> {
        match self {
            Self::Scalar(term) => Some(term),
            _ => None,
        }
    }

    pub fn rdd(&self) -> Option<&Rc<Rdd<'p>>> {
        match self {
            Self::Rdd(rdd) => Some(rdd),
            _ => None,
        }
    }

    pub fn as_native(&self) -> Option<&Native<'p>> {
        match self {
            Self::Native(native) => Some(native),
            _ => None,
        }
    }

    pub fn prim(&self) -> Option<&Prim> {
        self.term().map(|term| &term.value)
    }

    pub fn type_name(&self) -> String {
        match self {
            Self::Scalar(term) => term.value.type_name().into(),
            Self::Product("", parts) => format!("Tuple{}", parts.len()),
            Self::Product(name, _) => (*name).into(),
            Self::Library(name) => (*name).into(),
            Self::Seq(seq) if seq.kind == SeqKind::Deep => "Array".into(),
            Self::Seq(seq) => format!("{:?}", seq.kind),
            Self::Table(table) => table.name().into(),
            Self::Object(scope) => scope.classes[0].name.clone(),
            Self::Function(_) => "Function".into(),
            Self::Rdd(_) => "RDD".into(),
            Self::Native(native) => native.name().into(),
        }
    }
}
