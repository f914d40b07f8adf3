//! Finds what a call means, and applies functions.

use super::object::WRITER;
use super::overload::{first_list, overloads};
use super::scalar::is_scalar_method;
use super::value::{Args, Env, Function};
use super::{Eval, Invocation, Machine, Native, SeqKind, Stop, Value, throw, unsupported};
use crate::ir::{Arg, Call, Expr, Kind, Method, Site};
use crate::signature::{
    DEFERS, NEEDS_ARGUMENTS, QUESTION, Receiver, Signature, TAKES_ANY, TYPED_ZERO, UNIVERSAL, VIEWS,
};
use natsym_core::scalar::{Op, Prim, Term};

fn signature(name: &str, receiver: &Value<'_>) -> Signature {
    let receiver = match receiver {
        Value::Library(_) => Receiver::Library,
        Value::Product(..) => Receiver::Product,
        Value::Table(_) => Receiver::Table,
        Value::Native(_) => Receiver::Native,
        Value::Function(_) => Receiver::Function,
        _ => Receiver::Any,
    };
    Signature::of(name, receiver)
}

/// Puts named arguments in their places. `None` if natsym does not know a name, or one is missing.
fn by_position<'p>(args: Args<'p>, signature: Signature, before: usize) -> Option<Vec<Value<'p>>> {
    let mut placed = Vec::new();
    for (at, value) in args.values.into_iter().enumerate() {
        let name = args.names.iter().find(|named| named.0 == at);
        placed.push((name.map_or(Some((before + at, 0)), |it| signature.position(it.1))?, value));
    }
    placed.sort_by_key(|it| it.0);
    let is_whole = (before..).zip(&placed).all(|(at, &((own, optional), _))| own <= at + optional);
    is_whole.then(|| placed.into_iter().map(|it| it.1).collect())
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
            if let "this" | "getClass" | "copy" | "toString" | "hashCode" | "productIterator" =
                &*call.name
            {
                let this = env.chain().find(|scope| !scope.classes.is_empty()).cloned();
                let this =
                    this.map(Value::Object).ok_or_else(|| unsupported("`this` here", site))?;
                return match &*call.name {
                    "this" => self.apply_lists(this, lists, site, env),
                    _ => self.call_member(this, call, lists, site, env),
                };
            }
            if let "write" | "print" | "println" | "append" | "flush" | "close" = &*call.name
                && let Some(object) = env.chain().find(|scope| scope.own(WRITER).is_some())
            {
                return self.call_library(
                    Value::Object(object.clone()),
                    &call.name,
                    call,
                    lists,
                    site,
                    env,
                );
            }
            let (owner, name) = self.imported(&call.name, site);
            return self.call_library(Value::Library(owner), name, call, lists, site, env);
        };
        if matches!(&target.kind, Kind::Call(name) if name.name == "super" && name.receiver.is_none())
        {
            let (object, method) = self.inherited(&call.name, site, env)?;
            let given =
                lists.iter().take(method.lists.len()).map(|it| self.arguments(it, |_| false, env));
            let given = given.collect::<Eval<'p, _>>()?;
            return self.invoke(method, [&object, env], given, site);
        }
        let receiver = self.receiver(target, env)?;
        let receiver = self.as_tasks_see(receiver, site)?;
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
        self.call_member(receiver, call, lists, site, env)
    }

    /// Calls what the receiver has without defining it.
    fn call_member(
        &mut self,
        receiver: Value<'p>,
        call: &'p Call,
        lists: &'p [Vec<Arg>],
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p> {
        if let (Value::Object(scope), "copy", [list, rest @ ..]) = (&receiver, &*call.name, lists) {
            let args = self.arguments(list, |_| false, env)?;
            let copy = self.copy_case(scope, args, site)?;
            return self.apply_lists(copy, rest, site, env);
        }
        if !has_own_meaning(&receiver, &call.name, lists)
            && let Some((scope, slot)) = self.enriched(&receiver, &call.name, site, env)?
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
        let implicit = self.implicit_orderings(name, site, env);
        let signature = signature(name, &receiver);
        if lists.is_empty() {
            if let ("implicitly", [ty]) = (name, &call.types[..]) {
                return self.summon(ty, site, env);
            }
            if let ("Ordering", [_], Some(implicit)) = (name, &call.types[..], &implicit) {
                return Ok(implicit.clone());
            }
            let needs_arguments = match &receiver {
                Value::Library(owner) => match self.constant(owner, name, &call.types, site)? {
                    Some(constant) => return Ok(constant),
                    None => true,
                },
                _ => signature.is(NEEDS_ARGUMENTS) || call.may_be_method && name == "println",
            };
            if needs_arguments {
                return Ok(Value::function(Function::Builtin(receiver, call)));
            }
        }
        // Scala lets a Java-style `()` follow a method that has no list.
        let most = if lists.first().is_some_and(Vec::is_empty) && signature.lists == 0 {
            1
        } else {
            signature.lists
        };
        let (taken, rest) = lists.split_at(most.min(lists.len()));
        let mut args = Vec::new();
        let is_text = receiver.prim().is_some_and(|it| it.text().is_some());
        let takes_any = signature.is(TAKES_ANY)
            && (is_text || matches!(receiver, Value::Library(owner) if owner != "String"))
            || matches!(&call.types[..], [ty] if ty.name == "Any");
        for (at, list) in taken.iter().enumerate() {
            if takes_any
                && signature.lazy == crate::signature::Lazy::None
                && list.iter().all(|arg| !arg.spread)
            {
                for arg in list {
                    args.push(self.eval_as_any(&arg.value, env)?);
                }
                continue;
            }
            let given =
                self.arguments(list, |index| signature.is_lazy(at, index, list.len()), env)?;
            let refusal =
                || unsupported(format!("these named arguments of `{name}`"), call.name_site);
            args.append(&mut match given.names.is_empty() {
                true => given.values,
                false => by_position(given, signature, args.len()).ok_or_else(refusal)?,
            });
        }
        if let (Some(zero), [ty]) = (args.first_mut(), &call.types[..])
            && signature.is(TYPED_ZERO)
        {
            *zero = self.conform(zero.clone(), ty);
        }
        super::library::check_locale(name, &mut args, site)?;
        let invocation = Invocation {
            name,
            args,
            types: &call.types,
            implicit,
            site,
            name_site: call.name_site,
        };
        let run = |machine: &mut Self| match machine.program.has_conversions {
            true => machine.builtin_converting(&receiver, &invocation, env),
            false => machine.builtin(&receiver, invocation),
        };
        let is_lazy = match &receiver {
            Value::Seq(seq) => matches!(seq.kind, SeqKind::Iterator | SeqKind::Stream),
            Value::Table(_) => signature.is(VIEWS),
            Value::Rdd(rdd) => rdd.is_iterator,
            _ => false,
        };
        let value = if is_lazy && signature.is(DEFERS) {
            self.eagerly(call.drain, site, run)
        } else {
            run(self)
        };
        let value = value.or_else(|stop| match *stop {
            Stop::Unsupported(_, at)
                if call.may_be_method && lists.is_empty() && at == call.name_site =>
            {
                Ok(Value::function(Function::Builtin(receiver, call)))
            }
            _ => Err(stop),
        })?;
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
        self.send_args(receiver, name, args.into(), site)
    }

    fn send_args(
        &mut self,
        receiver: &Value<'p>,
        name: &'p str,
        args: Args<'p>,
        site: Site,
    ) -> Eval<'p> {
        if let Value::Object(scope) = receiver {
            let candidates = overloads(scope, name);
            let is_only =
                |it: &&Method| candidates.len() == 1 && first_list(it).len() == args.values.len();
            let only = candidates.first().copied().filter(is_only);
            if let Some(method) = self.overload(&candidates, &args, &[], site)?.or(only) {
                return self.invoke(method, [scope, scope], vec![args], site);
            }
        }
        if !args.names.is_empty() {
            return Err(unsupported("named arguments here", site));
        }
        self.builtin(receiver, Invocation::new(name, args.values, site))
    }

    /// Reads a field of any value, or calls a method that takes nothing.
    pub fn member(&mut self, receiver: &Value<'p>, name: &'p str, site: Site) -> Eval<'p> {
        match receiver {
            Value::Object(scope) if let Some(slot) = scope.own(name) => {
                self.use_slot(scope, slot, &[], site, scope)
            }
            _ => self.send(receiver, name, Vec::new(), site),
        }
    }

    pub(super) fn builtin(&mut self, receiver: &Value<'p>, invocation: Invocation<'p>) -> Eval<'p> {
        if invocation.name == "+"
            && invocation.args.len() > 1
            && !matches!(receiver, Value::Table(_))
        {
            return self.builtin(
                receiver,
                invocation.instead("+", vec![Value::tupled(invocation.args.clone())]),
            );
        }
        let result = match (invocation.name, &invocation.args[..], receiver) {
            ("synchronized", [result], _) | ("locally", [result], Value::Library(_)) => {
                result.clone()
            }
            ("==" | "!=" | "equals", [Value::Scalar(_)], Value::Scalar(term)) => {
                return self.scalar_method(term, &invocation);
            }
            ("==" | "!=", [other], Value::Native(native))
                if matches!(**native, Native::Big(_) | Native::Decimal(..))
                    && other.prim() != Some(&Prim::Null) =>
            {
                return self.native_method(native, &invocation);
            }
            ("==" | "!=", [other], Value::Object(object)) if object.own("equals").is_some() => {
                let is_equal =
                    self.send(receiver, "equals", vec![other.clone()], invocation.site)?;
                (self.truth(&is_equal, invocation.site)? == (invocation.name == "==")).into()
            }
            ("==" | "equals", [other], _) => receiver.equality(other).into(),
            ("!=", [other], _) => receiver.equality(other).negated().into(),
            ("->" | "→", [other], _) => Value::pair(receiver.clone(), other.clone()),
            ("asInstanceOf", [], Value::Scalar(term))
                if let [ty] = invocation.types
                    && let Some(num) = ty.num()
                    && term.value.text().is_none() =>
            {
                match term.value {
                    Prim::Null => ty.zero().into(),
                    _ => {
                        self.op(Op::Cast(num), std::slice::from_ref(term), invocation.site)?.into()
                    }
                }
            }
            ("asInstanceOf", [], _) => {
                invocation.types.iter().fold(receiver.clone(), |value, ty| self.conform(value, ty))
            }
            ("isInstanceOf", [], _) if let [ty] = invocation.types => {
                self.is_instance(receiver, &ty.name, invocation.site)?.into()
            }
            (_, _, Value::Scalar(Term { value: Prim::Null, .. })) if invocation.name != "+" => {
                return Err(throw("NullPointerException", "", invocation.site));
            }
            ("toString", [], _) => self.show(receiver, invocation.site)?.into(),
            (_, _, Value::Scalar(term)) => self.scalar_method(term, &invocation)?,
            ("+", [Value::Scalar(text)], _)
                if text.value.text().is_some() && !matches!(receiver, Value::Table(_)) =>
            {
                let shown = self.show(receiver, invocation.site)?;
                self.op(Op::Concat, &[shown, text.clone()], invocation.site)?.into()
            }
            ("hashCode", [], Value::Product(..) | Value::Object(_) | Value::Seq(_))
                if receiver.has_own_hash() =>
            {
                self.recorder.loosen();
                receiver.hash_code(self.program.spark).into()
            }
            (_, _, Value::Product(name, parts)) => {
                self.product_method(receiver, name, parts, &invocation)?
            }
            (_, _, Value::Seq(seq)) => {
                self.on_collection(receiver, &invocation, |it| it.seq_method(seq, &invocation))?
            }
            (_, _, Value::Table(table)) => {
                self.on_collection(receiver, &invocation, |it| it.table_method(table, &invocation))?
            }
            (_, _, Value::Object(scope)) => self.object_method(scope, &invocation)?,
            (_, _, Value::Rdd(rdd)) => self.rdd_method(rdd, &invocation)?,
            (_, _, Value::Library(owner)) => self.library_method(owner, &invocation)?,
            (_, _, Value::Native(native)) => self.native_method(native, &invocation)?,
            ("apply", args, Value::Function(_)) => {
                self.apply(receiver, args.to_vec(), invocation.site)?
            }
            ("tupled", [], Value::Function(_)) => receiver.clone(),
            ("andThen", [next], Value::Function(_)) => {
                Value::function(Function::AndThen(receiver.clone(), next.clone()))
            }
            ("compose", [first], Value::Function(_)) => {
                Value::function(Function::AndThen(first.clone(), receiver.clone()))
            }
            (_, _, Value::Function(_)) => return Err(invocation.unknown("Function")),
        };
        Ok(match result.term() {
            Some(term @ Term { value: Prim::Bool(_), .. })
                if term.is_symbolic() || Signature::has(invocation.name, QUESTION) =>
            {
                self.recorder.decide(term, invocation.site).into()
            }
            _ => result,
        })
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
                if let Some(class) = self.implied_constructor(scope, &args, site)? =>
            {
                return self.instantiate(class, scope.parent.as_ref().unwrap_or(scope), args, site);
            }
            _ => return self.send_args(callee, "apply", args, site),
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
            Function::Method(method, scopes, given) => self.invoke(
                method,
                scopes.each_ref(),
                given.iter().cloned().chain([args]).collect(),
                site,
            ),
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
                    Invocation { types: &call.types, ..Invocation::new(name, args.values, site) },
                )
            }
            Function::Typed(inner, witnesses) => {
                let (params, result) = witnesses.split_at(witnesses.len() - 1);
                for (arg, witness) in args.values.iter_mut().zip(params) {
                    *arg = self.widen_like(arg.clone(), witness);
                }
                self.apply_args(inner, args, site).map(|it| self.widen_like(it, &result[0]))
            }
            Function::AndThen(first, second) => {
                args = vec![self.apply_args(first, args, site)?].into();
                self.apply_args(second, args, site)
            }
        }
    }
}

/// Whether a value is sure to have the method itself, so that Scala tries no implicit for it.
fn has_own_meaning(value: &Value<'_>, name: &str, lists: &[Vec<Arg>]) -> bool {
    let arity = lists.first().map_or(0, Vec::len);
    Signature::has(name, UNIVERSAL)
        || value.prim().is_some_and(|it| is_scalar_method(it, name, arity))
}

/// Whether `x += y` changes the value itself, and not the variable that holds it.
fn changes_in_place(value: &Value<'_>, operator: &str) -> bool {
    match value {
        Value::Native(native) if matches!(**native, Native::Vector(_)) => true,
        _ if !matches!(operator, "+" | "++" | "-" | "--") => false,
        Value::Seq(seq) => seq.kind.is_buffer(),
        Value::Table(table) => table.is_mutable(),
        Value::Native(native) => matches!(
            **native,
            Native::Accumulator(..) | Native::Builder(_) | Native::Heap(_) | Native::Java(_)
        ),
        _ => false,
    }
}
