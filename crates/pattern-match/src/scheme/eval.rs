//! Runs a predicate, with bounds on steps and depth.

use std::{cmp::Ordering, ops::RangeInclusive, rc::Rc, sync::Arc};

use super::{
    Builtin::{self, Chain, Fold, Near, Other, Unary},
    Expr,
    number::{
        self as n, Outcome,
        Scalar::{self, Bool, Float, Int},
    },
};
use crate::{
    Value,
    live::{Held, List, Scope},
};

/// A predicate can loop for ever. This is far more than one needs to go through a long vector.
const MAX_STEPS: usize = 20_000_000;
/// Calls, and the freeing of closures within closures, recurse on the thread's own stack.
const MAX_DEPTH: usize = 100;
const MAX_CLOSURE_CHAIN: usize = 1000;
const MANY: usize = usize::MAX;

#[rustfmt::skip]
pub const BUILTINS: &[(&str, Builtin, usize, usize)] = &[
    ("=", Chain(|&a, &b| n::is(a, b, Ordering::is_eq)), 2, MANY),
    ("<", Chain(|&a, &b| n::is(a, b, Ordering::is_lt)), 2, MANY),
    (">", Chain(|&a, &b| n::is(a, b, Ordering::is_gt)), 2, MANY),
    ("<=", Chain(|&a, &b| n::is(a, b, Ordering::is_le)), 2, MANY),
    (">=", Chain(|&a, &b| n::is(a, b, Ordering::is_ge)), 2, MANY),
    ("+", Fold(|&a, &b| n::add(a, b), Some(0)), 1, MANY),
    ("-", Fold(|&a, &b| n::arithmetic([a, b], i128::checked_sub, |a, b| a - b), Some(0)), 1, MANY),
    ("*", Fold(|&a, &b| n::arithmetic([a, b], i128::checked_mul, |a, b| a * b), Some(1)), 1, MANY),
    ("/", Fold(|&a, &b| n::divide(a, b), Some(1)), 1, MANY),
    ("quotient", Fold(|&a, &b| n::exact(Some(a.integer()?.checked_div(b.integer()?).ok_or("division by zero")?)), None), 2, 2),
    ("remainder", Fold(|&a, &b| n::remainder(a, b), None), 2, 2),
    ("modulo", Fold(|&a, &b| n::modulo(a, b), None), 2, 2),
    ("expt", Fold(|&a, &b| n::power(a, b), None), 2, 2),
    ("min", Fold(|&a, &b| n::extreme(a, b, Ordering::Less), None), 1, MANY),
    ("max", Fold(|&a, &b| n::extreme(a, b, Ordering::Greater), None), 1, MANY),
    ("bitwise-and", Fold(|&a, &b| n::exact(Some(a.integer()? & b.integer()?)), None), 2, MANY),
    ("bitwise-or", Fold(|&a, &b| n::exact(Some(a.integer()? | b.integer()?)), None), 2, MANY),
    ("bitwise-xor", Fold(|&a, &b| n::exact(Some(a.integer()? ^ b.integer()?)), None), 2, MANY),
    ("bitwise-not", Unary(|&a| n::exact(Some(!a.integer()?))), 1, 1),
    ("arithmetic-shift", Fold(|&a, &b| n::shift(a, b), None), 2, 2),
    ("not", Unary(|&a| Ok(Bool(!a.truth()?))), 1, 1),
    ("zero?", Unary(|&a| n::is(a, Int(0), Ordering::is_eq)), 1, 1),
    ("positive?", Unary(|&a| n::is(a, Int(0), Ordering::is_gt)), 1, 1),
    ("negative?", Unary(|&a| n::is(a, Int(0), Ordering::is_lt)), 1, 1),
    ("even?", Unary(|&a| Ok(Bool(a.integer()? & 1 == 0))), 1, 1),
    ("odd?", Unary(|&a| Ok(Bool(a.integer()? & 1 == 1))), 1, 1),
    ("nan?", Unary(|&a| Ok(Bool(a.float()?.is_nan()))), 1, 1),
    ("finite?", Unary(|&a| Ok(Bool(a.float()?.is_finite()))), 1, 1),
    ("abs", Unary(|&a| Ok(if let Int(a) = a { Int(a.abs()) } else { Float(a.float()?.abs()) })), 1, 1),
    ("sqrt", Unary(|&a| n::real(a, f64::sqrt)), 1, 1),
    ("exp", Unary(|&a| n::real(a, f64::exp)), 1, 1),
    ("log", Unary(|&a| n::real(a, f64::ln)), 1, 1),
    ("floor", Unary(|&a| n::rounded(a, f64::floor)), 1, 1),
    ("ceiling", Unary(|&a| n::rounded(a, f64::ceil)), 1, 1),
    ("round", Unary(|&a| n::rounded(a, f64::round_ties_even)), 1, 1),
    ("near?", Near, 3, 4),
    ("about?", Near, 3, 3),
    ("equal?", Other("equal?"), 2, 2),
    ("string=?", Other("string=?"), 2, 2),
    ("string<?", Other("string<?"), 2, 2),
    ("string-length", Other("string-length"), 1, 1),
    ("string-prefix?", Other("string-prefix?"), 2, 2),
    ("string-suffix?", Other("string-suffix?"), 2, 2),
    ("string-contains?", Other("string-contains?"), 2, 2),
    ("vector", Other("vector"), 0, MANY),
    ("vector-length", Other("length"), 1, 1),
    ("length", Other("length"), 1, 1),
    ("vector-ref", Other("ref"), 2, 2),
    ("first", Other("first"), 1, 1),
    ("last", Other("last"), 1, 1),
    ("sum", Other("sum"), 1, 1),
    ("member?", Other("member?"), 2, 2),
    ("vector-fold", Other("fold"), 3, 3),
    ("fold", Other("fold"), 3, 3),
    ("vector-map", Other("map"), 2, 2),
    ("map", Other("map"), 2, 2),
    ("every", Other("every"), 2, 2),
    ("any", Other("any"), 2, 2),
];

pub fn builtin(name: &str) -> Option<&'static (&'static str, Builtin, usize, usize)> {
    BUILTINS.iter().find(|entry| entry.0 == name)
}

pub fn check_arity(arity: RangeInclusive<usize>, given: usize) -> Result<(), String> {
    let wanted = match (*arity.start(), *arity.end()) {
        _ if arity.contains(&given) => return Ok(()),
        (min, MANY) => format!("{min} or more"),
        (min, max) if min == max => min.to_string(),
        (min, max) => format!("{min} to {max}"),
    };
    Err(format!("wrong number of arguments: the function takes {wanted}, but gets {given}"))
}

#[inline]
pub fn holds(expr: &Expr, this: &Value, scope: Scope<'_>) -> Result<bool, String> {
    if let Some(this) = &Scalar::of(this)
        && let Ok(Bool(truth)) = quick(expr, this, scope)
    {
        return Ok(truth);
    }
    Machine { this, scope, steps: 0, depth: 0 }.eval(expr, &Locals::default())?.truth()
}

/// Plain arithmetic and logic, with no allocation. All else, errors too, is left to the machine.
fn quick(expr: &Expr, this: &Scalar, scope: Scope<'_>) -> Outcome {
    let operand = |expr: &Expr| match expr {
        Expr::This => Ok(*this),
        Expr::Scalar(scalar) => Ok(*scalar),
        Expr::Capture(slot) if scope.program.slots[*slot as usize].is_vector => Err(""),
        Expr::Capture(slot) => scope.one(*slot).and_then(Scalar::of).ok_or(""),
        _ => quick(expr, this, scope),
    };
    match expr {
        Expr::Call(callee, arguments) => match (&**callee, &arguments[..]) {
            (Expr::Builtin(_, "last"), [Expr::Capture(slot)])
                if scope.program.slots[*slot as usize].is_vector =>
            {
                let own = scope.taken.iter().rfind(|entry| entry.0 == *slot);
                own.and_then(|entry| Scalar::of(&entry.1)).ok_or("")
            }
            (Expr::Builtin(Unary(f), _), [a]) => f(&operand(a)?),
            (Expr::Builtin(Fold(f, _) | Chain(f), _), [a, b]) => f(&operand(a)?, &operand(b)?),
            (Expr::Builtin(Chain(f), _), [a, b, c]) => {
                let b = operand(b)?;
                Ok(Bool(f(&operand(a)?, &b)?.truth()? & f(&b, &operand(c)?)?.truth()?))
            }
            (Expr::Builtin(Near, _), [a, b, absolute, rest @ ..]) => {
                let relative = rest.first().map_or(Ok(Int(0)), operand)?;
                n::near(operand(a)?, operand(b)?, operand(absolute)?, relative)
            }
            _ => Err(""),
        },
        Expr::Until(stop, terms) => {
            for term in terms {
                if operand(term)?.truth()? == *stop {
                    return Ok(Bool(*stop));
                }
            }
            Ok(Bool(!*stop))
        }
        _ => Err(""),
    }
}

#[derive(Clone)]
enum Datum<'a> {
    Scalar(Scalar),
    Text(Arc<[u8]>),
    Vector(List),
    Function(&'a Expr, Locals<'a>),
}

/// The values, and how long a chain of closures they hold.
type Locals<'a> = Rc<(Vec<Datum<'a>>, usize)>;
type Run<T> = Result<T, String>;

impl Datum<'_> {
    fn of(value: &Value) -> Self {
        match (Scalar::of(value), value) {
            (Some(scalar), _) => Self::Scalar(scalar),
            (_, Value::Vector(values)) => Self::Vector(values.iter().cloned().collect()),
            _ => Self::Text(value.as_bytes().unwrap_or_default().into()),
        }
    }

    fn value(&self) -> Run<Value> {
        match self {
            Self::Scalar(scalar) => Ok(scalar.to_value()),
            Self::Text(text) => Ok(Value::text(text)),
            Self::Vector(list) => Ok(Value::Vector(list.values().to_vec())),
            Self::Function(..) => Err("expected a value, found a function".into()),
        }
    }

    fn element(&self) -> Run<Value> {
        if let Self::Vector(_) = self { Err("vectors do not nest".into()) } else { self.value() }
    }

    fn scalar(&self) -> Run<Scalar> {
        let Self::Scalar(scalar) = self else {
            return Err(format!("expected a number or a truth value, found {}", self.value()?));
        };
        Ok(*scalar)
    }

    fn truth(&self) -> Run<bool> {
        Ok(self.scalar()?.truth()?)
    }
}

pub fn equal(a: &Value, b: &Value) -> bool {
    match (Scalar::of(a).zip(Scalar::of(b)), a.as_slice().zip(b.as_slice())) {
        (Some((x, y)), _) => x.compare(y) == Ok(Some(Ordering::Equal)) || a == b,
        (_, Some((a, b))) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b)),
        _ => a == b,
    }
}

struct Machine<'a> {
    this: &'a Value,
    scope: Scope<'a>,
    steps: usize,
    depth: usize,
}

impl<'a> Machine<'a> {
    fn spend(&mut self, steps: usize) -> Run<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            return Err(format!("it takes over {MAX_STEPS} steps or {MAX_DEPTH} nested calls"));
        }
        Ok(())
    }

    fn eval(&mut self, expr: &'a Expr, locals: &Locals<'a>) -> Run<Datum<'a>> {
        self.depth += 1;
        self.spend(1)?;
        let datum = match expr {
            Expr::Scalar(scalar) => Datum::Scalar(*scalar),
            Expr::Text(text) => Datum::of(text),
            Expr::This => Datum::of(self.this),
            Expr::Capture(slot) => match self.scope.get(*slot).ok_or("a capture has no value")? {
                Held::One(value) => Datum::of(&value),
                Held::Many(list) => Datum::Vector(list),
            },
            Expr::Local(depth) => locals.0[locals.0.len() - 1 - depth].clone(),
            Expr::Builtin(..) | Expr::Rust(_) | Expr::Lambda(..) => {
                Datum::Function(expr, locals.clone())
            }
            Expr::If(parts) => {
                let branch = if self.eval(&parts[0], locals)?.truth()? { 1 } else { 2 };
                self.eval(&parts[branch], locals)?
            }
            Expr::Until(stop, terms) => {
                let mut stopped = false;
                for term in terms {
                    stopped = stopped || self.eval(term, locals)?.truth()? == *stop;
                }
                Datum::Scalar(Bool(stopped == *stop))
            }
            Expr::Call(callee, arguments) => {
                let callee = self.eval(callee, locals)?;
                let arguments: Run<Vec<_>> =
                    arguments.iter().map(|a| self.eval(a, locals)).collect();
                self.call(&callee, &arguments?)?
            }
        };
        self.depth -= 1;
        Ok(datum)
    }

    fn call(&mut self, callee: &Datum<'a>, arguments: &[Datum<'a>]) -> Run<Datum<'a>> {
        match callee {
            Datum::Function(Expr::Lambda(count, body), outer) => {
                check_arity(*count..=*count, arguments.len())?;
                let values = [&outer.0, arguments].concat();
                let chain = |d: &Datum| if let Datum::Function(_, l) = d { l.1 + 1 } else { 0 };
                let chain = values.iter().map(chain).max().unwrap_or(0);
                self.spend(if chain > MAX_CLOSURE_CHAIN { MAX_STEPS } else { values.len() })?;
                self.eval(body, &Rc::new((values, chain)))
            }
            Datum::Function(Expr::Rust(function), _) => {
                check_arity(function.arity..=function.arity, arguments.len())?;
                let values: Run<Vec<_>> = arguments.iter().map(Datum::value).collect();
                Ok(Datum::of(&(function.body)(&values?)?))
            }
            Datum::Function(Expr::Builtin(Other(name), _), _) => self.other(name, arguments),
            Datum::Function(Expr::Builtin(builtin, _), _) => {
                let scalars: Run<Vec<_>> = arguments.iter().map(Datum::scalar).collect();
                Ok(Datum::Scalar(match (*builtin, &scalars?[..]) {
                    (Unary(f), [a]) => f(a)?,
                    (Fold(f, Some(unit)), [a]) => f(&Int(unit.into()), a)?,
                    (Fold(f, _), [a, rest @ ..]) => rest.iter().try_fold(*a, |a, b| f(&a, b))?,
                    (Chain(f), all @ [_, _, ..]) => {
                        let step = |ok, pair: &[_]| Run::Ok(f(&pair[0], &pair[1])?.truth()? && ok);
                        Bool(all.windows(2).try_fold(true, step)?)
                    }
                    (Near, &[a, b, absolute]) => n::near(a, b, absolute, Int(0))?,
                    (Near, &[a, b, absolute, relative]) => n::near(a, b, absolute, relative)?,
                    _ => return Err("wrong number of arguments".into()),
                }))
            }
            _ => Err(format!("{} is not a function", callee.value()?)),
        }
    }

    fn other(&mut self, name: &str, arguments: &[Datum<'a>]) -> Run<Datum<'a>> {
        use Datum::{Text, Vector};
        let truth = |truth| Datum::Scalar(Bool(truth));
        let count = |count: usize| Datum::Scalar(Int(count as i128));
        let at = |list: &List, index: i128| {
            let values = list.values();
            let from_start = if index < 0 { index + values.len() as i128 } else { index };
            let found = usize::try_from(from_start).ok().and_then(|at| values.get(at));
            found.map(Datum::of).ok_or_else(|| format!("no element {index} among {}", values.len()))
        };
        if let Some(Vector(list)) = arguments.last()
            && !matches!(name, "length" | "first" | "last")
        {
            self.spend(list.values().len())?;
        }
        Ok(match (name, arguments) {
            ("equal?", [a, b]) => truth(equal(&a.value()?, &b.value()?)),
            ("string=?", [Text(a), Text(b)]) => truth(a == b),
            ("string<?", [Text(a), Text(b)]) => truth(a < b),
            ("string-length", [Text(a)]) => count(String::from_utf8_lossy(a).chars().count()),
            ("string-prefix?", [Text(part), Text(all)]) => truth(all.starts_with(part)),
            ("string-suffix?", [Text(part), Text(all)]) => truth(all.ends_with(part)),
            ("string-contains?", [Text(all), Text(part)]) => {
                truth(memchr::memmem::find(all, part).is_some())
            }
            ("vector", all) => Vector(all.iter().map(Datum::element).collect::<Run<_>>()?),
            ("length", [Vector(list)]) => count(list.values().len()),
            ("ref", [Vector(list), index]) => at(list, index.scalar()?.integer()?)?,
            ("first", [Vector(list)]) => at(list, 0)?,
            ("last", [Vector(list)]) => at(list, -1)?,
            ("sum", [Vector(list)]) => {
                let add = |sum, value| Run::Ok(n::add(sum, Datum::of(value).scalar()?)?);
                let values = list.values();
                Datum::Scalar(values.iter().try_fold(Int(0), add)?)
            }
            ("member?", [wanted, Vector(list)]) => {
                let wanted = wanted.value()?;
                truth(list.values().iter().any(|value| equal(value, &wanted)))
            }
            // The function may append to the list's storage, so each works on a copy.
            ("fold", [f, start, Vector(list)]) => {
                let values = list.values().to_vec();
                values
                    .iter()
                    .try_fold(start.clone(), |sum, v| self.call(f, &[sum, Datum::of(v)]))?
            }
            ("map", [f, Vector(list)]) => {
                let values = list.values().to_vec();
                let mapped =
                    values.iter().map(|value| self.call(f, &[Datum::of(value)])?.element());
                Vector(mapped.collect::<Run<_>>()?)
            }
            ("every" | "any", [f, Vector(list)]) => {
                let (values, stop) = (list.values().to_vec(), name == "any");
                for value in &values {
                    if self.call(f, &[Datum::of(value)])?.truth()? == stop {
                        return Ok(truth(stop));
                    }
                }
                truth(!stop)
            }
            _ => return Err(format!("the arguments of `{name}` have the wrong types")),
        })
    }
}
