//! Makes calls.

use super::value::{Args, Env, Function, Item, Slot};
use super::{Eval, Machine, Native, SeqKind, Stop, Value, throw, unsupported};
use crate::ir::{Arg, Call, Expr, Kind, Method, Param, Site, Type};
use crate::scalar::{Prim, Term};
use crate::trace;

/// A call of a library method, with all its argument lists run together.
pub struct Ask<'p> {
    pub name: &'p str,
    pub args: Vec<Value<'p>>,
    pub types: &'p [Type],
    pub site: Site,
    pub name_site: Site,
}

impl<'p> Ask<'p> {
    pub fn unknown(&self, owner: &str) -> Box<Stop<'p>> {
        let types: Vec<_> = self.args.iter().map(Value::type_name).collect();
        let list = if types.is_empty() { String::new() } else { format!("({})", types.join(", ")) };
        let dot = if owner.is_empty() { "" } else { "." };
        let hint =
            if owner.is_empty() { ", or cannot find it in the job's source tree" } else { "" };
        unsupported(format!("`{owner}{dot}{}{list}`{hint}", self.name), self.name_site)
    }

    /// The arguments, if all are scalars.
    pub fn terms(&self) -> Option<Vec<Term>> {
        self.args.iter().map(|arg| arg.term().cloned()).collect()
    }
}

/// How many argument lists a library method takes. Any more are applied to its result.
fn lists_taken(name: &str, lists: &[Vec<Arg>], receiver: &Value<'_>) -> usize {
    let most = match name {
        _ if lists.first().is_some_and(Vec::is_empty) => 1,
        "foldLeft" | "foldRight" | "fold" | "aggregate" | "treeAggregate" | "aggregateByKey"
        | "foldByKey" | "scanLeft" | "fill" | "tabulate" | "sortBy" | "top" | "takeOrdered"
        | "maxBy" | "minBy" | "/:" => 2,
        "head" | "last" | "tail" | "init" | "value" | "toArray" | "toList" | "toSeq"
        | "toVector" | "toMap" | "toSet" | "toCharArray" | "reverse" | "trim" | "toLowerCase"
        | "toString" | "subgroups" => usize::from(matches!(receiver, Value::Library(_))),
        "get" if matches!(receiver, Value::Product(..)) => 0,
        _ => usize::from(!name.starts_with('_')),
    };
    most.min(lists.len())
}

/// Whether a library method leaves this argument unevaluated until it needs it.
fn is_by_name(name: &str, list: usize, is_last: bool) -> bool {
    match name {
        "getOrElse" | "getOrElseUpdate" | "orElse" | "Try" | "breakable" => is_last,
        "fill" => list == 1,
        _ => false,
    }
}

/// Methods that ask a question. Their answer is a decision even when it is a constant.
fn is_question(name: &str) -> bool {
    name.starts_with("is")
        || matches!(
            name,
            "==" | "!="
                | "equals"
                | "nonEmpty"
                | "contains"
                | "startsWith"
                | "endsWith"
                | "matches"
        )
}

impl<'p> Machine<'p> {
    pub(super) fn call(&mut self, call: &'p Call, site: Site, env: &Env<'p>) -> Eval<'p> {
        self.call_with(call, &call.lists, site, env)
    }

    pub(super) fn call_with(
        &mut self,
        call: &'p Call,
        lists: &'p [Vec<Arg>],
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p> {
        let Some(target) = &call.receiver else {
            if let Some((scope, slot)) = self.resolve(&call.name, site, env)? {
                return self.use_slot(&scope, slot, lists, site, env);
            }
            if call.name == "this" {
                let this = env.chain().find(|scope| !scope.classes.is_empty()).cloned();
                let this =
                    this.map(Value::Object).ok_or_else(|| unsupported("`this` here", site))?;
                return self.apply_lists(this, lists, site, env);
            }
            let (owner, name) = self.imported(&call.name, site);
            return self.call_library(Value::Library(owner), name, call, lists, site, env);
        };
        let receiver = self.receiver(target, env)?;
        let member = match &receiver {
            Value::Object(scope) => scope.own(&call.name).map(|slot| (scope.clone(), slot)),
            // A package of the job's own.
            Value::Library(package)
                if self.program.files.iter().any(|file| file.package.ends_with(package)) =>
            {
                self.root.own(&call.name).map(|slot| (self.root.clone(), slot))
            }
            _ => None,
        };
        if let Some((scope, slot)) = member {
            return self.use_slot(&scope, slot, lists, site, env);
        }
        if let Some(operator) =
            call.name.strip_suffix('=').filter(|it| !matches!(*it, "" | "=" | "!" | "<" | ">"))
            && let Kind::Call(variable) = &target.kind
            && let [list] = lists
            && !changes_in_place(&receiver, operator)
        {
            let args = self.arguments(list, |_| false, env)?.values;
            let value = self.send(&receiver, operator, args, site)?;
            return self.assign(variable, value, site, env);
        }
        if let (Value::Object(scope), "copy", [list, rest @ ..]) = (&receiver, &*call.name, lists) {
            let args = self.arguments(list, |_| false, env)?;
            let copy = self.copy_case(scope, args, site)?;
            return self.apply_lists(copy, rest, site, env);
        }
        if let Some(Value::Object(scope)) =
            self.implicit_wrapper(&receiver, &call.name, site, env)?
            && let Some(slot) = scope.own(&call.name)
        {
            return self.use_slot(&scope, slot, lists, site, env);
        }
        self.call_library(receiver, &call.name, call, lists, site, env)
    }

    /// Evaluates a receiver, which may also be a package or a class.
    fn receiver(&mut self, target: &'p Expr, env: &Env<'p>) -> Eval<'p> {
        let value = self.eval(target, env)?;
        Ok(match &value {
            Value::Function(function)
                if let Function::Builtin(Value::Library(owner), call) = &**function =>
            {
                let name = if call.receiver.is_none() {
                    self.imported(&call.name, target.site).1
                } else {
                    &call.name
                };
                Value::Library(super::library::qualified(owner, name))
            }
            _ => value,
        })
    }

    fn call_library(
        &mut self,
        receiver: Value<'p>,
        name: &'p str,
        call: &'p Call,
        lists: &'p [Vec<Arg>],
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p> {
        if lists.is_empty() {
            let needs_arguments = match &receiver {
                Value::Library(owner) => match self.constant(owner, name, &call.types, site)? {
                    Some(constant) => return Ok(constant),
                    None => true,
                },
                Value::Table(_) if name == "get" => true,
                _ => matches!(
                    name,
                    "contains"
                        | "startsWith"
                        | "endsWith"
                        | "matches"
                        | "equals"
                        | "apply"
                        | "findFirstIn"
                        | "format"
                        | "add"
                ),
            };
            if needs_arguments {
                return Ok(Value::function(Function::Builtin(receiver, call)));
            }
        }
        let (taken, rest) = lists.split_at(lists_taken(name, lists, &receiver));
        let mut args = Vec::new();
        let is_text = receiver.prim().is_some_and(|it| it.text().is_some());
        let takes_any = matches!(name, "println" | "print")
            || is_text && matches!(name, "+" | "format")
            || matches!(&call.types[..], [ty] if ty.name == "Any");
        for (at, list) in taken.iter().enumerate() {
            if takes_any
                && !matches!(name, "Try" | "fill" | "getOrElse")
                && list.iter().all(|arg| !arg.spread)
            {
                for arg in list {
                    args.push(self.eval_as_any(&arg.value, env)?);
                }
                continue;
            }
            args.append(
                &mut self
                    .arguments(list, |index| is_by_name(name, at, index + 1 == list.len()), env)?
                    .values,
            );
        }
        let value = self.builtin(
            &receiver,
            Ask { name, args, types: &call.types, site, name_site: call.name_site },
        )?;
        self.apply_lists(value, rest, site, env)
    }

    /// Calls a method of any value.
    pub fn send(
        &mut self,
        receiver: &Value<'p>,
        name: &'p str,
        args: Vec<Value<'p>>,
        site: Site,
    ) -> Eval<'p> {
        if let Value::Object(scope) = receiver
            && let Some(method) = overloads(scope, name).into_iter().find(|it| fits(it, &args))
        {
            return self.invoke(method, scope, vec![args.into()], site);
        }
        self.builtin(receiver, Ask { name, args, types: &[], site, name_site: site })
    }

    fn builtin(&mut self, receiver: &Value<'p>, ask: Ask<'p>) -> Eval<'p> {
        let result = match (ask.name, &ask.args[..], receiver) {
            ("==" | "!=" | "equals", [Value::Scalar(_)], Value::Scalar(term)) => {
                return self.scalar_method(term, &ask);
            }
            ("==" | "!=", [other], Value::Native(native))
                if matches!(**native, Native::Big(_) | Native::Decimal(..))
                    && other.prim() != Some(&Prim::Null) =>
            {
                return self.native_method(native, &ask);
            }
            ("==" | "equals", [other], _) => receiver.equality(other).into(),
            ("!=", [other], _) => receiver.equality(other).negated().into(),
            ("->" | "→", [other], _) => Value::pair(receiver.clone(), other.clone()),
            ("asInstanceOf", [], _) => {
                ask.types.iter().fold(receiver.clone(), |value, ty| self.conform(value, ty))
            }
            ("isInstanceOf", [], _) if let [ty] = ask.types => {
                self.is_instance(receiver, &ty.name, ask.site)?.into()
            }
            (_, _, Value::Scalar(Term { value: Prim::Null, .. })) if ask.name != "+" => {
                return Err(throw("NullPointerException", "", ask.site));
            }
            ("toString", [], _) => self.show(receiver, ask.site)?.into(),
            (_, _, Value::Scalar(term)) => self.scalar_method(term, &ask)?,
            ("+", [Value::Scalar(text)], Value::Product(..) | Value::Object(_) | Value::Seq(_)) => {
                let shown = self.show(receiver, ask.site)?;
                self.op(crate::scalar::Op::Concat, &[shown, text.clone()], ask.site)?.into()
            }
            ("hashCode", [], Value::Product(..)) => {
                self.trail.loose = true;
                receiver.hash_code().into()
            }
            (_, _, Value::Product(name, parts)) => {
                self.product_method(receiver, name, parts, &ask)?
            }
            (_, _, Value::Seq(seq)) => self.seq_method(seq, &ask)?,
            (_, _, Value::Table(table)) => self.table_method(table, &ask)?,
            (_, _, Value::Object(scope)) => self.object_method(scope, &ask)?,
            (_, _, Value::Rdd(rdd)) => self.rdd_method(rdd, &ask)?,
            (_, _, Value::Library(owner)) => self.library_method(owner, &ask)?,
            (_, _, Value::Native(native)) => self.native_method(native, &ask)?,
            ("apply", args, Value::Function(_)) => self.apply(receiver, args.to_vec(), ask.site)?,
            ("tupled", [], Value::Function(_)) => receiver.clone(),
            ("andThen", [next], Value::Function(_)) => {
                Value::function(Function::AndThen(receiver.clone(), next.clone()))
            }
            ("compose", [first], Value::Function(_)) => {
                Value::function(Function::AndThen(first.clone(), receiver.clone()))
            }
            (_, _, Value::Function(_)) => return Err(ask.unknown("Function")),
        };
        Ok(match result.term() {
            Some(term @ Term { value: Prim::Bool(_), .. })
                if term.is_symbolic() || is_question(ask.name) =>
            {
                self.decide(term, ask.site).into()
            }
            _ => result,
        })
    }

    fn use_slot(
        &mut self,
        scope: &Env<'p>,
        slot: Slot<'p>,
        lists: &'p [Vec<Arg>],
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p> {
        let value = match slot.item {
            Item::Value(value) => {
                self.trail.loose |= slot.loose;
                value
            }
            Item::ByName(thunk) => self.apply(&thunk, Vec::new(), site)?,
            Item::Lazy(expr) => {
                let value = self.eval(expr, scope)?;
                self.declare(scope, slot.name, Item::Value(value.clone()));
                value
            }
            Item::Class(class) => self.class_value(scope, &class.name, site)?,
            Item::Method(latest) => {
                let count = lists.first().map_or(0, Vec::len);
                let candidates = overloads(scope, slot.name);
                let likely = candidates
                    .iter()
                    .find(|it| it.lists.first().map_or(0, Vec::len) == count)
                    .unwrap_or(&latest);
                let (taken, rest) = lists.split_at(likely.lists.len().min(lists.len()));
                let mut given = Vec::new();
                for (list, params) in taken.iter().zip(&likely.lists) {
                    given.push(self.arguments(
                        list,
                        |at| params.get(at).is_some_and(|it| it.by_name),
                        env,
                    )?);
                }
                let method = given
                    .first()
                    .and_then(|args| candidates.iter().find(|it| fits(it, &args.values)))
                    .unwrap_or(likely);
                let result = self.invoke(method, scope, given, site)?;
                // Scala lets a Java-style `()` follow a method that has no list.
                let rest = if likely.lists.is_empty()
                    && matches!(rest, [list] if list.is_empty())
                    && !matches!(result, Value::Function(_))
                {
                    &[]
                } else {
                    rest
                };
                return self.apply_lists(result, rest, site, env);
            }
        };
        self.apply_lists(value, lists, site, env)
    }

    pub(super) fn arguments(
        &mut self,
        list: &'p [Arg],
        by_name: impl Fn(usize) -> bool,
        env: &Env<'p>,
    ) -> Eval<'p, Args<'p>> {
        let mut args = Args { values: Vec::with_capacity(list.len()), names: Vec::new() };
        for (at, arg) in list.iter().enumerate() {
            let value = match by_name(at) {
                true => Value::function(Function::Lambda(&[], &arg.value, env.clone())),
                false => self.eval(&arg.value, env)?,
            };
            args.names.extend(arg.name.as_deref().map(|name| (args.values.len(), name)));
            match arg.spread {
                true => args.values.append(&mut self.elements(&value, arg.value.site)?),
                false => args.values.push(value),
            }
        }
        Ok(args)
    }

    pub(super) fn apply_lists(
        &mut self,
        mut value: Value<'p>,
        lists: &'p [Vec<Arg>],
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p> {
        for list in lists {
            let args = self.arguments(list, |_| false, env)?;
            value = self.within_call(site, |machine| machine.apply_args(&value, args, site))?;
        }
        Ok(value)
    }

    pub fn apply(&mut self, function: &Value<'p>, args: Vec<Value<'p>>, site: Site) -> Eval<'p> {
        self.apply_args(function, args.into(), site)
    }

    /// Applies a predicate.
    pub fn accepts(
        &mut self,
        predicate: &Value<'p>,
        item: &Value<'p>,
        site: Site,
    ) -> Eval<'p, bool> {
        let answer = self.apply(predicate, vec![item.clone()], site)?;
        self.truth(&answer, site)
    }

    /// Applies a partial function, if it is defined there.
    pub fn apply_partial(
        &mut self,
        function: &Value<'p>,
        item: &Value<'p>,
        site: Site,
    ) -> Eval<'p, Option<Value<'p>>> {
        match function {
            Value::Function(function) if let Function::Cases(cases, env) = &**function => {
                self.first_match(cases, item, env)
            }
            _ => Err(unsupported("a partial function that is not a block of cases", site)),
        }
    }

    fn apply_args(&mut self, callee: &Value<'p>, mut args: Args<'p>, site: Site) -> Eval<'p> {
        let function = match callee {
            Value::Function(function) => function,
            Value::Object(scope)
                if let Some(class) = self.implied_constructor(scope, &args.values) =>
            {
                return self.instantiate(class, scope.parent.as_ref().unwrap_or(scope), args, site);
            }
            _ => return self.send(callee, "apply", args.values, site),
        };
        match &**function {
            Function::Lambda(params, body, env) => {
                let scope = if params.is_empty() { env.clone() } else { self.scope(env) };
                self.bind_params(params, args, &scope, site)?;
                self.eval(body, &scope)
            }
            Function::Cases(cases, env) => {
                self.must_match(cases, &Value::tupled(args.values), env, site)
            }
            Function::Method(method, scope, given) => {
                self.invoke(method, scope, given.iter().cloned().chain([args]).collect(), site)
            }
            Function::Constructor(class, scope) => self.instantiate(class, scope, args, site),
            Function::Builtin(receiver, call) => {
                let name = if call.receiver.is_none() {
                    self.imported(&call.name, call.name_site).1
                } else {
                    &call.name
                };
                let site = call.name_site;
                self.builtin(
                    receiver,
                    Ask { name, args: args.values, types: &call.types, site, name_site: site },
                )
            }
            Function::AndThen(first, second) => {
                args = vec![self.apply_args(first, args, site)?].into();
                self.apply_args(second, args, site)
            }
        }
    }

    /// Runs a call, so that decisions within it are told apart from those of other calls.
    fn within_call(&mut self, site: Site, call: impl FnOnce(&mut Self) -> Eval<'p>) -> Eval<'p> {
        if !self.settings.traced {
            return call(self);
        }
        let (outer, recursions) =
            (self.context, self.calls.iter().filter(|&&it| it == site).count());
        if recursions > 2 * self.settings.loop_bound as usize {
            return Err(Box::new(Stop::Cut(site)));
        }
        if recursions == 0 {
            self.context = trace::place(outer, site);
        }
        self.calls.push(site);
        let result = call(self);
        self.calls.pop();
        self.context = outer;
        result
    }

    /// Calls a method, or gives a function that waits for the argument lists that are missing.
    pub(super) fn invoke(
        &mut self,
        method: &'p Method,
        owner: &Env<'p>,
        mut lists: Vec<Args<'p>>,
        site: Site,
    ) -> Eval<'p> {
        for params in method.lists.iter().skip(lists.len()) {
            match params
                .iter()
                .map(|param| self.implicit_argument(param))
                .collect::<Option<Vec<_>>>()
            {
                Some(values) => lists.push(values.into()),
                None => return Ok(Value::function(Function::Method(method, owner.clone(), lists))),
            }
        }
        let scope = self.scope(owner);
        for (params, args) in method.lists.iter().zip(lists) {
            self.bind_params(params, args, &scope, site)?;
        }
        self.enter(method.site);
        let result = match self
            .within_call(site, |machine| machine.eval(&method.body, &scope))
            .map_err(|stop| *stop)
        {
            Err(Stop::Return(from, value)) if from == method.site => value,
            other => other?,
        };
        Ok(self.conform(result, &method.returns))
    }

    /// There is only one context, so a parameter of its type needs no search.
    fn implicit_argument(&self, param: &'p Param) -> Option<Value<'p>> {
        matches!(&*param.ty.name, "SparkContext" | "SparkSession" | "ClassTag")
            .then_some(Value::Library(&param.ty.name))
    }

    pub(super) fn enter(&mut self, site: Site) {
        if self.settings.traced && !self.entered.contains(&site) {
            self.entered.push(site);
        }
    }

    pub(super) fn bind_params(
        &mut self,
        params: &'p [Param],
        args: Args<'p>,
        scope: &Env<'p>,
        site: Site,
    ) -> Eval<'p, ()> {
        let Args { mut values, names } = args;
        match (params, &values[..]) {
            ([only], [_, _, ..]) if !only.repeated => values = vec![Value::tupled(values)],
            ([_, second, ..], [Value::Product("", parts)])
                if parts.len() == params.len() && second.default.is_none() =>
            {
                values = parts.to_vec()
            }
            _ => {}
        }
        let positional = names.first().map_or(values.len(), |named| named.0);
        for (at, param) in params.iter().enumerate() {
            let index = names
                .iter()
                .find(|named| named.1 == param.name)
                .map(|named| named.0)
                .or((at < positional).then_some(at));
            let value = match (index, &param.default) {
                _ if param.repeated => {
                    self.seq(SeqKind::WrappedArray, values.get(at..).unwrap_or_default().to_vec())
                }
                (Some(index), _) => values[index].clone(),
                (None, Some(default)) => self.eval(default, scope)?,
                (None, None) => self
                    .implicit_argument(param)
                    .ok_or_else(|| unsupported(format!("a call without `{}`", param.name), site))?,
            };
            let item = match value {
                Value::Function(_) if param.by_name => Item::ByName(value),
                _ => Item::Value(self.conform(value, &param.ty)),
            };
            self.declare(scope, &param.name, item);
        }
        Ok(())
    }
}

/// The methods of that name, overriding ones first.
pub(super) fn overloads<'p>(scope: &Env<'p>, name: &str) -> Vec<&'p Method> {
    let slots = scope.slots.data.borrow();
    let method =
        |slot: &Slot<'p>| if let Item::Method(method) = slot.item { Some(method) } else { None };
    slots.iter().rev().filter(|slot| slot.name == name).filter_map(method).collect()
}

/// Whether the arguments have the number and, as far as scalars tell, the types that it takes.
pub(super) fn fits(method: &Method, args: &[Value<'_>]) -> bool {
    let params = method.lists.first().map_or(&[][..], Vec::as_slice);
    let needed = params.iter().filter(|param| param.default.is_none() && !param.repeated).count();
    let accepts = |(param, arg): (&Param, &Value<'_>)| match (param.ty.num(), &*param.ty.name, arg)
    {
        (_, _, Value::Function(_) | Value::Scalar(Term { value: Prim::Null, .. })) => true,
        (Some(num), _, _) => arg
            .prim()
            .and_then(Prim::num)
            .is_some_and(|it| it == num || it < num && num.is_whole() == it.is_whole()),
        (_, "String", _) => arg.prim().is_some_and(|it| it.text().is_some()),
        (_, "Array" | "Seq" | "List" | "RDD", _) => arg.term().is_none() || param.repeated,
        _ => true,
    };
    let has_room = args.len() <= params.len() || params.last().is_some_and(|last| last.repeated);
    args.len() >= needed && has_room && params.iter().zip(args).all(accepts)
}

/// Whether `x += y` changes the value itself, and not the variable that holds it.
fn changes_in_place(value: &Value<'_>, operator: &str) -> bool {
    match value {
        _ if !matches!(operator, "+" | "++" | "-" | "--") => false,
        Value::Seq(seq) => matches!(seq.kind, SeqKind::ArrayBuffer | SeqKind::ListBuffer),
        Value::Table(table) => table.is_mutable(),
        Value::Native(native) => matches!(**native, Native::Accumulator(..) | Native::Builder(_)),
        _ => false,
    }
}
