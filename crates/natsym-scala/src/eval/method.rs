//! Calls of the job's own methods.

use super::overload::{first_list, overloads};
use super::value::{Args, Env, Function, Item, Slot};
use super::{Eval, Machine, Place, SeqKind, Stop, Value, unsupported};
use crate::ir::{Arg, Method, Param, Site, Type};
use natsym_core::trace;

impl<'p> Machine<'p> {
    pub(super) fn use_slot(
        &mut self,
        scope: &Env<'p>,
        slot: Slot<'p>,
        lists: &'p [Vec<Arg>],
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p> {
        let value = match slot.item {
            Item::Value(value) => {
                self.recorder.loosen_if(slot.loose);
                self.watch.read(Place::variable(scope.slots.serial, slot.name));
                value
            }
            Item::ByName(thunk) => self.apply(&thunk, Vec::new(), site)?,
            Item::Lazy(expr) => {
                let value = self.eval(expr, scope)?;
                self.declare(scope, slot.name, Item::Value(value.clone()));
                value
            }
            Item::Ordering(_) | Item::Implicit(..) => Value::unit(),
            Item::Class(class) => self.class_value(scope, &class.name, site)?,
            Item::Method(latest) => {
                let (method, mut given) = self.meant(latest, scope, lists, site, env)?;
                let (taken, rest) = lists.split_at(method.lists.len().min(lists.len()));
                for (list, params) in taken.iter().zip(&method.lists).skip(given.len()) {
                    given.push(self.arguments(list, |at| is_by_name(params, at), env)?);
                }
                let result = self.invoke(method, [scope, env], given, site)?;
                // Scala lets a Java-style `()` follow a method that has no list.
                let rest = if method.lists.is_empty()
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

    /// The overload that a call means, with its first arguments if choosing took their values.
    fn meant(
        &mut self,
        latest: &'p Method,
        scope: &Env<'p>,
        lists: &'p [Vec<Arg>],
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, (&'p Method, Vec<Args<'p>>)> {
        let candidates = overloads(scope, &latest.name);
        let refusal =
            || unsupported(format!("choosing among the overloads of `{}` here", latest.name), site);
        let (list, others) = match (lists.first(), &candidates[1..]) {
            (_, []) => return Ok((latest, Vec::new())),
            (None, _) => {
                let bare = candidates.iter().find(|it| first_list(it).is_empty());
                return bare.map(|it| (*it, Vec::new())).ok_or_else(refusal);
            }
            (Some(list), others) => (list, others),
        };
        let params = first_list(latest);
        let agrees = |it: &&Method| {
            (0..list.len()).all(|at| is_by_name(first_list(it), at) == is_by_name(params, at))
        };
        if !others.iter().all(agrees) {
            return Err(refusal());
        }
        let args = self.arguments(list, |at| is_by_name(params, at), env)?;
        Ok((self.overload(&candidates, &args, list, site)?.ok_or_else(refusal)?, vec![args]))
    }

    /// Runs a call, so that decisions within it are told apart from those of other calls.
    pub(super) fn within_call(
        &mut self,
        site: Site,
        call: impl FnOnce(&mut Self) -> Eval<'p>,
    ) -> Eval<'p> {
        if !self.recorder.settings.traced {
            return call(self);
        }
        let (outer, recursions) =
            (self.recorder.context, self.calls.iter().filter(|&&it| it == site).count());
        if recursions > 2 * self.recorder.settings.loop_bound as usize {
            return Err(Box::new(Stop::Cut(site)));
        }
        if recursions == 0 {
            self.recorder.context = trace::place(outer, site);
        }
        self.calls.push(site);
        let result = call(self);
        self.calls.pop();
        self.recorder.context = outer;
        result
    }

    /// Calls a method, or gives a function that waits for the argument lists that are missing.
    pub(super) fn invoke(
        &mut self,
        method: &'p Method,
        [owner, caller]: [&Env<'p>; 2],
        mut lists: Vec<Args<'p>>,
        site: Site,
    ) -> Eval<'p> {
        for params in method.lists.iter().skip(lists.len()) {
            if !params
                .iter()
                .all(|param| param.is_implicit || self.context_argument(&param.ty).is_some())
            {
                let scopes = [owner.clone(), caller.clone()];
                return Ok(Value::function(Function::Method(method, scopes, lists)));
            }
            let explicit =
                method.lists.iter().flatten().zip(lists.iter().flat_map(|it| &it.values));
            let explicit =
                Vec::from_iter(explicit.map(|(param, value)| (&param.ty, value.clone())));
            lists.push(self.implicit_arguments(params, &explicit, site, caller)?);
        }
        for (params, args) in method.lists.iter().zip(&mut lists) {
            self.convert_arguments(params, args, site, caller)?;
        }
        let scope = self.scope(owner);
        for (params, args) in method.lists.iter().zip(lists) {
            self.bind_params(params, args, &scope, site)?;
        }
        self.recorder.enter(method.site);
        let result = match self
            .within_call(site, |machine| machine.eval(&method.body, &scope))
            .map_err(|stop| *stop)
        {
            Err(Stop::Return(from, value)) if from == method.site => value,
            other => other?,
        };
        if let Some(term) = result.term() {
            self.recorder.name_part(term, &method.name);
        }
        let mut declared = owner.classes.iter().flat_map(|class| &class.declared);
        let declared = declared.find(|it| it.0 == method.name && method.returns.name.is_empty());
        self.expected(result, declared.map_or(&method.returns, |it| &it.1), site, owner)
    }

    /// There is only one context, so a parameter of its type needs no search.
    pub(super) fn context_argument(&self, ty: &'p Type) -> Option<Value<'p>> {
        matches!(&*ty.name, "SparkContext" | "SparkSession" | "ClassTag")
            .then_some(Value::Library(&ty.name))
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
                    let rest = values.iter().skip(at).map(|it| self.conform(it.clone(), &param.ty));
                    self.seq(SeqKind::WrappedArray, rest.collect())
                }
                (Some(index), _) => values[index].clone(),
                (None, Some(default)) => self.eval(default, scope)?,
                (None, None) => self
                    .context_argument(&param.ty)
                    .ok_or_else(|| unsupported(format!("a call without `{}`", param.name), site))?,
            };
            let item = match value {
                Value::Function(_) if param.by_name => Item::ByName(value),
                _ => Item::Value(self.conform(value, &param.ty)),
            };
            self.declare(scope, &param.name, item);
            if param.is_implicit {
                self.declare(scope, "", Item::Implicit(&param.name, &param.ty));
            }
        }
        Ok(())
    }
}

fn is_by_name(params: &[Param], at: usize) -> bool {
    params.get(at).is_some_and(|it| it.by_name)
}
