//! Scala's static types, where they change a value: a whole number widens to the type expected.
//!
//! `val x: Double = 1` holds `1.0`, and so does `if (c) 1 else 2.5` when `c` is true. The compiler knows
//! that from types, which natsym does not infer. In their place it has *type witnesses*: a witness is any
//! value of the type, such as `0.0` for `Double` or `((), 0L)` for `(String, Long)`. Only the kinds of its
//! numbers count. Collections and RDDs keep one for their elements, so that an empty one still has a type.
//!
//! [`Machine::witness`] finds one for an expression that is not run, such as the other arm of an `if`, by
//! abstract interpretation to a small depth. It has no effects, and where it finds none nothing is widened.

use std::rc::Rc;

use super::table::{Members, Table};
use super::value::{Env, Function, Item, SeqKind};
use super::{Machine, Value};
use crate::ir::{Call, Case, Expr, Kind, Pattern, PatternKind, Statement, Type};
use natsym_core::scalar::{Num, Op, Prim, Term};

/// How far a witness is sought through nested expressions and calls, which may be recursive.
const DEPTH: u32 = 12;

fn widen(value: Value<'_>, to: Option<Num>) -> Value<'_> {
    match (&value, to) {
        (Value::Scalar(term), Some(to)) if term.value.num().is_some_and(|from| from < to) => {
            Term::of(Op::Cast(to), std::slice::from_ref(term)).into()
        }
        _ => value,
    }
}

fn num_of(value: &Value<'_>) -> Option<Num> {
    value.prim()?.num()
}

fn zero_of<'p>(num: Num) -> Option<Value<'p>> {
    Prim::Int(0).cast(num).map(Value::from)
}

/// A value that shows where a type has numbers that others would be widened to, if it has any.
pub fn witness_of<'p>(ty: &Type) -> Option<Value<'p>> {
    let name = match &*ty.name {
        "Tuple" => "",
        "Option" => "Some",
        _ => return zero_of(ty.num().filter(|&num| num > Num::Int)?),
    };
    let parts = Vec::from_iter(ty.args.iter().map(witness_of));
    let has_numbers = parts.iter().any(Option::is_some);
    has_numbers.then(|| {
        Value::Product(name, parts.into_iter().map(|it| it.unwrap_or_else(Value::unit)).collect())
    })
}

impl<'p> Machine<'p> {
    /// Gives a map the type of its values. Only a literal can hold narrower ones till now.
    pub(super) fn declare_values(&self, table: &Table<'p>, ty: &Type) {
        let witness = witness_of(ty).or(ty.name.starts_with("Any").then(Value::unit));
        if let (None, Some(witness)) = (table.witness.get(), witness) {
            let mut widened = Members::default();
            for (key, value) in table.members().iter() {
                widened.insert(key.clone(), self.widen_like(value.clone(), &witness));
            }
            table.entries.data.replace(widened);
            table.witness.get_or_init(|| witness);
        }
    }

    /// The value as one of a declared type.
    pub(super) fn conform(&self, value: Value<'p>, ty: &Type) -> Value<'p> {
        match (&value, &ty.args[..]) {
            _ if ty.name.is_empty() => value,
            _ if ty.name == "Unit" => Value::unit(),
            (Value::Scalar(_), _) => widen(value, ty.num()),
            (Value::Product(name @ ("" | "Some"), parts), types) if parts.len() == types.len() => {
                Value::Product(
                    name,
                    parts
                        .iter()
                        .zip(types)
                        .map(|(part, ty)| self.conform(part.clone(), ty))
                        .collect(),
                )
            }
            (Value::Table(table), [_, values]) if !table.is_set => {
                self.declare_values(table, values);
                value
            }
            (Value::Rdd(rdd), [row]) => {
                rdd.declare_rows(witness_of(row));
                value
            }
            (Value::Function(_), types)
                if ty.name == "Function" && types.iter().any(|it| witness_of(it).is_some()) =>
            {
                let witnesses = types.iter().map(|it| witness_of(it).unwrap_or_else(Value::unit));
                Value::function(Function::Typed(value, witnesses.collect()))
            }
            (Value::Seq(seq), [element]) if seq.kind.is_buffer() && element.num().is_none() => {
                if let Some(witness) = witness_of(element) {
                    _ = seq.witness.set(witness);
                }
                value
            }
            (Value::Seq(seq), _)
                if seq.kind == SeqKind::Array
                    && matches!(&*ty.name, "Seq" | "IndexedSeq" | "Iterable") =>
            {
                self.conform(self.wrapped(seq), ty)
            }
            (Value::Seq(seq), [element])
                if matches!(seq.kind, SeqKind::List | SeqKind::Vector)
                    && !seq.is_deferred()
                    && seq.witness.get().is_none()
                    && let Some(witness @ Value::Product(..)) = witness_of(element) =>
            {
                let items =
                    seq.items().iter().map(|it| self.widen_like(it.clone(), &witness)).collect();
                self.new_seq(seq.kind, items).with(None, Some(witness))
            }
            (Value::Seq(seq), [element])
                if element.num().is_some()
                    && seq.witness.get().and_then(num_of) != element.num()
                    && !seq.is_deferred() =>
            {
                let is_narrower = |item: &Value<'p>| num_of(item) < element.num();
                let is_fixed = matches!(seq.kind, SeqKind::List | SeqKind::Vector);
                if !(seq.items().first().is_some_and(is_narrower)
                    || is_fixed && seq.items().is_empty())
                {
                    return value;
                }
                let items =
                    seq.items().iter().map(|item| widen(item.clone(), element.num())).collect();
                self.new_seq(seq.kind, items).with(None, Some(element.zero().into()))
            }
            _ => value,
        }
    }

    /// The value as one of the same type as `witness`.
    pub fn widen_like(&self, value: Value<'p>, witness: &Value<'p>) -> Value<'p> {
        match (&value, witness) {
            (Value::Product(name, parts), Value::Product(_, witnesses))
                if parts.len() == witnesses.len() =>
            {
                let parts = parts
                    .iter()
                    .zip(&**witnesses)
                    .map(|(part, witness)| self.widen_like(part.clone(), witness));
                Value::Product(name, parts.collect())
            }
            _ => widen(value, num_of(witness)),
        }
    }

    /// The elements of a literal collection, as the widest of their types.
    pub(super) fn harmonise(&self, items: Vec<Value<'p>>) -> Vec<Value<'p>> {
        let widest = items
            .iter()
            .map(num_of)
            .collect::<Option<Vec<_>>>()
            .and_then(|it| it.into_iter().max());
        items.into_iter().map(|item| widen(item, widest)).collect()
    }

    /// `if (c) 0 else 1.5` is a `Double` either way.
    pub(super) fn widen_to_arms(
        &self,
        value: Value<'p>,
        arms: impl IntoIterator<Item = &'p Expr>,
        env: &Env<'p>,
    ) -> Value<'p> {
        if num_of(&value).is_none_or(|num| num == Num::Double) {
            return value;
        }
        widen(
            value,
            arms.into_iter().filter_map(|arm| num_of(&self.witness(arm, env, DEPTH)?)).max(),
        )
    }

    /// The same for a `match`, whose other cases name parts of its subject.
    pub(super) fn widen_to_cases(
        &self,
        value: Value<'p>,
        cases: impl Iterator<Item = &'p Case>,
        subject: &Value<'p>,
        env: &Env<'p>,
    ) -> Value<'p> {
        cases.fold(value, |value, case| {
            if num_of(&value).is_none_or(|num| num == Num::Double) {
                return value;
            }
            let scope = self.scope(env);
            self.shadow_all(&case.pattern, Some(subject.clone()), &scope);
            self.widen_to_arms(value, [&case.body], &scope)
        })
    }

    /// Gives each name of a pattern a value of its type, even if the pattern does not match.
    fn shadow_all(&self, pattern: &'p Pattern, subject: Option<Value<'p>>, scope: &Env<'p>) {
        match &pattern.kind {
            PatternKind::Bind(name, inner) => {
                shadow(scope, name, subject.clone());
                self.shadow_all(inner, subject, scope);
            }
            PatternKind::Typed(inner, ty) => self.shadow_all(inner, witness_of(ty), scope),
            PatternKind::Tuple(parts) | PatternKind::Extract { parts, .. } => {
                for (at, part) in parts.iter().enumerate() {
                    let inner = subject.as_ref().and_then(|subject| match subject {
                        Value::Product("" | "Some", inner) => inner.get(at).cloned(),
                        _ => self.content_witness(subject),
                    });
                    self.shadow_all(part, inner, scope);
                }
            }
            _ => {}
        }
    }

    /// A `None` that remembers the type of what it lacks.
    pub fn none_of(&mut self, witness: Option<&Value<'p>>) -> Value<'p> {
        fn types(value: &Value<'_>) -> Vec<Option<Num>> {
            match value {
                Value::Product(_, parts) => parts.iter().flat_map(types).collect(),
                _ => vec![num_of(value)],
            }
        }
        let (none, wanted) = (Value::option(None), witness.map(types));
        if let Some(known) = self.typed_nones.iter().find(|it| Some(types(&it.1)) == wanted) {
            return known.0.clone();
        }
        self.typed_nones.extend(witness.map(|witness| (none.clone(), witness.clone())));
        none
    }

    fn content_witness(&self, none: &Value<'p>) -> Option<Value<'p>> {
        let is_it = |known: &Value<'p>| matches!((known, none), (Value::Product(_, a), Value::Product(_, b)) if Rc::ptr_eq(a, b));
        self.typed_nones.iter().find(|it| is_it(&it.0)).map(|it| it.1.clone())
    }

    /// The zero of a function's numeric result, which is the sum of none of them.
    pub fn result_zero(&self, function: &Value<'p>) -> Option<Prim> {
        Prim::Int(0).cast(self.result_witness(function, None)?.prim()?.num()?)
    }

    /// A value of the type that a function gives for an argument of this one's type.
    pub(super) fn result_witness(
        &self,
        function: &Value<'p>,
        argument: Option<Value<'p>>,
    ) -> Option<Value<'p>> {
        let Value::Function(function) = function else { return None };
        match &**function {
            Function::Lambda([param], body, env) => {
                let scope = self.scope(env);
                shadow(&scope, &param.name, witness_of(&param.ty).or(argument));
                self.witness(body, &scope, DEPTH)
            }
            Function::Cases(cases, env) => {
                let of_case = |case: &'p Case| {
                    let scope = self.scope(env);
                    self.shadow_all(&case.pattern, argument.clone(), &scope);
                    self.witness(&case.body, &scope, DEPTH)
                };
                cases.iter().filter_map(of_case).max_by_key(num_of)
            }
            Function::Typed(_, witnesses) => witnesses.last().cloned(),
            _ => None,
        }
    }

    /// A value of the expression's type, found from the values in scope without running it.
    pub(super) fn witness(&self, expr: &'p Expr, env: &Env<'p>, depth: u32) -> Option<Value<'p>> {
        let depth = depth.checked_sub(1)?;
        let widest = |arms: &mut dyn Iterator<Item = &'p Expr>| {
            zero_of(arms.filter_map(|arm| num_of(&self.witness(arm, env, depth)?)).max()?)
        };
        match &expr.kind {
            Kind::Literal(prim) => Some(prim.clone().into()),
            Kind::Ascribe(_, ty) => zero_of(ty.num()?),
            // This is what a guard in a `for` becomes.
            Kind::If(parts) if matches!(&parts[2].kind, Kind::Call(it) if matches!(&*it.name, "Nil" | "None")) => {
                self.witness(&parts[1], env, depth)
            }
            Kind::If(parts) => widest(&mut parts[1..].iter()),
            Kind::Match(_, cases) | Kind::Cases(cases) => {
                widest(&mut cases.iter().map(|case| &case.body))
            }
            Kind::Try { body, cases, .. } => {
                widest(&mut cases.iter().map(|it| &it.body).chain([&**body]))
            }
            Kind::Tuple(parts) => {
                let part = |it| self.witness(it, env, depth).unwrap_or_else(Value::unit);
                Some(Value::Product("", parts.iter().map(part).collect()))
            }
            Kind::Lambda(params, body) => {
                let scope = self.scope(env);
                params.iter().for_each(|param| {
                    shadow(&scope, &param.name, param.ty.num().and_then(zero_of))
                });
                self.witness(body, &scope, depth)
            }
            Kind::Block(statements) => {
                let scope = self.scope(env);
                for statement in statements {
                    if let Statement::Val { pattern, ty, value, .. } = statement
                        && let PatternKind::Bind(name, _) = &pattern.kind
                    {
                        shadow(
                            &scope,
                            name,
                            ty.num()
                                .and_then(zero_of)
                                .or_else(|| self.witness(value, &scope, depth)),
                        );
                    }
                }
                let Statement::Expr(last) = statements.last()? else { return None };
                self.witness(last, &scope, depth)
            }
            Kind::Call(call) => self.call_witness(call, env, depth),
            _ => None,
        }
    }

    fn call_witness(&self, call: &'p Call, env: &Env<'p>, depth: u32) -> Option<Value<'p>> {
        let name = &*call.name;
        if let Some(num) =
            name.strip_prefix("to").or(name.strip_prefix("parse")).and_then(Num::named)
        {
            return zero_of(num);
        }
        let receiver = call.receiver.as_ref().and_then(|it| self.witness(it, env, depth));
        let member = match (&call.receiver, &receiver) {
            (None, _) => env.chain().find_map(|scope| Some((scope.clone(), scope.own(name)?))),
            (_, Some(Value::Object(scope))) => scope.own(name).map(|slot| (scope.clone(), slot)),
            _ => None,
        };
        let element = |value: &Value<'p>| match value {
            Value::Seq(seq) => seq.element(),
            Value::Table(table) => table.members().iter().next().map(|entry| entry.1.clone()),
            Value::Product(_, parts) => {
                parts.first().cloned().or_else(|| self.content_witness(value))
            }
            _ => None,
        };
        match member.map(|(scope, slot)| (scope, slot.item)) {
            Some((_, Item::Value(value))) if call.lists.is_empty() => return Some(value),
            Some((_, Item::Value(value))) => return element(&value),
            Some((_, Item::Class(class))) => return self.objects.get(&class.site).cloned(),
            Some((scope, Item::Method(method))) => {
                let scope = self.scope(&scope);
                method
                    .lists
                    .iter()
                    .flatten()
                    .for_each(|it| shadow(&scope, &it.name, it.ty.num().and_then(zero_of)));
                return match method.returns.name.is_empty() {
                    true => self.witness(&method.body, &scope, depth / 2),
                    false => zero_of(method.returns.num()?),
                };
            }
            _ => {}
        }
        let args =
            call.lists.iter().flatten().filter_map(|arg| self.witness(&arg.value, env, depth));
        match name {
            "sum" | "max" | "min" | "head" | "last" | "get"
                if let Some(it) = receiver.as_ref().and_then(element) =>
            {
                Some(it)
            }
            "+" | "-" | "*" | "/" | "%" | "max" | "min" | "abs" | "unary_-" | "getOrElse" => {
                let operands: Vec<_> = receiver.into_iter().chain(args).collect();
                let is_text =
                    operands.iter().any(|it| it.prim().is_some_and(|it| it.text().is_some()));
                zero_of(
                    operands.iter().filter_map(num_of).max().filter(|_| !is_text)?.max(Num::Int),
                )
            }
            "sqrt" | "pow" | "exp" | "log" | "log10" | "floor" | "ceil" | "sin" | "cos" | "tan"
            | "atan2" | "mean" | "Pi" | "PI" => zero_of(Num::Double),
            "Some" => Some(Value::Product("Some", args.collect())),
            "length" | "size" | "indexOf" => zero_of(Num::Int),
            // The constants of a numeric type, such as `Long.MaxValue`.
            _ if let Some(Expr { kind: Kind::Call(owner), .. }) = &call.receiver
                && let Some(num) = Num::named(&owner.name) =>
            {
                zero_of(num)
            }
            _ => match receiver? {
                Value::Product("", parts) => parts
                    .get(name.strip_prefix('_')?.parse::<usize>().ok()?.checked_sub(1)?)
                    .cloned(),
                _ => None,
            },
        }
    }
}

fn shadow<'p>(scope: &Env<'p>, name: &'p str, witness: Option<Value<'p>>) {
    let item = Item::Value(witness.unwrap_or_else(Value::unit));
    scope.slots.data.borrow_mut().push(super::value::Slot { name, item, loose: false });
}
