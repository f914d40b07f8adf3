//! Chooses among the methods of one name, as the compiler does, or refuses.
//!
//! The compiler goes by static types, and natsym has only values. A value's static type is its own
//! or one above it. So where one candidate takes the values, that is the compiler's choice. Where
//! several do, the most specific is the choice only if the static types are sure to be the values'
//! own: because the source shows it, or because the candidates differ in primitive types alone.

use natsym_core::scalar::{Num, Prim};

use super::value::{Args, Env, Function, Item, Slot};
use super::{Eval, Machine, SeqKind, Value, unsupported};
use crate::ir::{Arg, Expr, Kind, Method, Param, Site, Type};

/// How a value fits a parameter, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    /// It is a number that widens to this type.
    Widens(Num),
    /// The parameter's type is above the value's.
    Above,
    /// natsym does not know the parameter's type.
    Unknown,
    No,
}

const TOPS: &[&str] =
    &["Any", "AnyRef", "AnyVal", "Object", "Serializable", "Product", "Comparable"];
const TRAVERSABLE: &[&str] = &["Iterable", "Traversable", "TraversableOnce", "IterableOnce"];

/// Types that a value has only if it has their name, or is of a kind that `library_fit` knows.
#[rustfmt::skip]
const CLOSED: &[&str] = &[
    "String", "Boolean", "Unit", "Tuple", "Option", "Try", "Either", "Array", "List", "Vector", "Seq",
    "IndexedSeq", "ArrayBuffer", "ListBuffer", "Iterator", "Map", "Set", "RDD", "SparkContext",
    "SparkSession", "DataFrame", "Dataset", "Row", "Date", "Timestamp", "LocalDate", "LocalDateTime",
    "File", "BigDecimal", "BigInt", "Regex", "Broadcast",
];

/// The methods of that name, without those that are overridden.
pub(super) fn overloads<'p>(scope: &Env<'p>, name: &str) -> Vec<&'p Method> {
    let method =
        |slot: &Slot<'p>| if let Item::Method(method) = slot.item { Some(method) } else { None };
    let mut found: Vec<&'p Method> = Vec::new();
    for method in
        scope.slots.data.borrow().iter().rev().filter(|it| it.name == name).filter_map(method)
    {
        let is_same = |(own, above): (&Param, &Param)| {
            own.ty.name == above.ty.name || above.ty.name.len() == 1
        };
        let replaces = |later: &&Method| {
            let (own, above) = (first_list(later), first_list(method));
            later.overrides && own.len() == above.len() && own.iter().zip(above).all(is_same)
        };
        if !found.iter().any(replaces) {
            found.push(method);
        }
    }
    found
}

pub(super) fn first_list(method: &Method) -> &[Param] {
    method.lists.first().map_or(&[], Vec::as_slice)
}

/// Whether the expression's static type is sure to be that of its value.
fn shows_its_type(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Literal(_) | Kind::New(_) | Kind::Interpolate(_) => true,
        Kind::Call(call) => call
            .name
            .strip_prefix("to")
            .is_some_and(|it| it == "String" || Num::named(it).is_some()),
        _ => false,
    }
}

/// The fit of a value of the library's to a type that does not have its name.
fn library_fit(value: &Value<'_>, ty: &str) -> Fit {
    let is_above = match value {
        Value::Scalar(term) => term.value.text().is_some() && ty == "CharSequence",
        Value::Product("", _) => return if ty == "Tuple" { Fit::Exact } else { Fit::No },
        Value::Product("Some" | "None", _) => ty == "Option",
        Value::Product(..) => matches!(ty, "Try" | "Either"),
        Value::Seq(seq) if seq.kind == SeqKind::Iterator => ty.ends_with("Once"),
        Value::Seq(_) => TRAVERSABLE.contains(&ty) || matches!(ty, "Seq" | "IndexedSeq"),
        Value::Table(_) => TRAVERSABLE.contains(&ty) || ty.ends_with(&value.type_name()),
        _ => value.type_name() == "Timestamp" && ty == "Date",
    };
    match is_above {
        true => Fit::Above,
        false if CLOSED.contains(&ty) || TRAVERSABLE.contains(&ty) => Fit::No,
        false if value.term().is_some() && ty.len() > 1 => Fit::No,
        false => Fit::Unknown,
    }
}

impl<'p> Machine<'p> {
    fn fit(&self, value: &Value<'p>, ty: &Type) -> Fit {
        let name = &*ty.name;
        match (value, ty.num()) {
            _ if TOPS.contains(&name)
                || name.len() == 1 && !self.program.class_names.contains(name) =>
            {
                Fit::Above
            }
            (Value::Scalar(term), Some(to)) => match term.value.num() {
                // natsym holds a `Byte` and a `Short` as an `Int`.
                Some(Num::Int) if matches!(to, Num::Byte | Num::Short) => Fit::Unknown,
                Some(from) if from == to => Fit::Exact,
                Some(from) if from < to && to >= Num::Int => Fit::Widens(to),
                _ => Fit::No,
            },
            (_, Some(_)) => Fit::No,
            (Value::Scalar(term), _) if term.value == Prim::Null => Fit::Unknown,
            (Value::Function(function), _) => match &**function {
                Function::Lambda(params, ..)
                    if name == "Function" && params.len() + 1 != ty.args.len() =>
                {
                    Fit::No
                }
                _ if name == "Function" => Fit::Exact,
                _ if CLOSED.contains(&name) => Fit::No,
                _ => Fit::Unknown,
            },
            _ if value.type_name() == name => Fit::Exact,
            (Value::Object(object), _) if object.is_a(name) => Fit::Above,
            (Value::Object(_), _) => Fit::No,
            (Value::Product("", parts), _) if name == "Tuple" && parts.len() != ty.args.len() => {
                Fit::No
            }
            _ if name == "Function" || self.program.class_names.contains(name) => Fit::No,
            _ => library_fit(value, name),
        }
    }

    /// The fit of each argument, unless the parameters cannot take them.
    fn fits(&self, params: &[Param], args: &Args<'p>) -> Option<Vec<Fit>> {
        let place = |at: usize| match args.names.iter().find(|named| named.0 == at) {
            Some(named) => params.iter().position(|param| param.name == named.1),
            None if at < params.len() => Some(at),
            None => params.last().is_some_and(|last| last.repeated).then(|| params.len() - 1),
        };
        let places = (0..args.values.len()).map(place).collect::<Option<Vec<_>>>()?;
        let is_supplied = |(at, param): (usize, &Param)| {
            places.contains(&at) || param.default.is_some() || param.repeated || param.is_implicit
        };
        let fit = |(value, &at): (&Value<'p>, &usize)| {
            if params[at].by_name { Fit::Unknown } else { self.fit(value, &params[at].ty) }
        };
        let fits = Vec::from_iter(args.values.iter().zip(&places).map(fit));
        (params.iter().enumerate().all(is_supplied) && !fits.contains(&Fit::No)).then_some(fits)
    }

    /// The parameter list that a call means, or `None` if none takes its arguments. `source` has
    /// their expressions, if they come from the job.
    pub(super) fn choose(
        &self,
        lists: &[&[Param]],
        args: &Args<'p>,
        source: &[Arg],
        site: Site,
    ) -> Eval<'p, Option<usize>> {
        let fitting =
            lists.iter().enumerate().filter_map(|(at, list)| Some((at, self.fits(list, args)?)));
        let mut fitting = Vec::from_iter(fitting);
        // The compiler prefers a method that needs neither defaults nor repeated parameters.
        let is_plain = |it: &(usize, Vec<Fit>)| {
            let params = lists[it.0].iter().filter(|param| !param.is_implicit);
            params.clone().count() == args.values.len() && params.into_iter().all(|it| !it.repeated)
        };
        if fitting.iter().any(|it| is_plain(it) && it.1.iter().all(|&fit| fit < Fit::Above)) {
            fitting.retain(is_plain);
        }
        let beats = |own: &[Fit], other: &[Fit]| {
            let is_sure = |at: usize| source.get(at).is_some_and(|arg| shows_its_type(&arg.value));
            let no_worse = |(at, (&own, &other)): (usize, (&Fit, &Fit))| match other {
                Fit::Above | Fit::Unknown if own != other => own < Fit::Above && is_sure(at),
                _ => own <= other,
            };
            own != other && own.iter().zip(other).enumerate().all(no_worse)
        };
        let best = fitting
            .iter()
            .find(|own| fitting.iter().all(|it| it.0 == own.0 || beats(&own.1, &it.1)));
        match best {
            None if !fitting.is_empty() => {
                Err(unsupported("choosing among these overloads, which takes static types", site))
            }
            best => Ok(best.map(|it| it.0)),
        }
    }

    /// The method of an object that a call means, or `None` if none takes its arguments.
    pub(super) fn overload(
        &self,
        candidates: &[&'p Method],
        args: &Args<'p>,
        source: &[Arg],
        site: Site,
    ) -> Eval<'p, Option<&'p Method>> {
        let lists = Vec::from_iter(candidates.iter().map(|method| first_list(method)));
        Ok(self.choose(&lists, args, source, site)?.map(|at| candidates[at]))
    }
}
