//! The job's implicit values, conversions and classes. The job is known to compile, so they are
//! found by the values at hand, and a choice that those leave open is an error.

use super::value::{Args, Env, Item, Slot};
use super::{Eval, Invocation, Machine, Native, Stop, Value, unsupported};
use crate::ir::{Class, ClassKind, Kind, Method, Param, Site, Statement, Type};
use natsym_core::scalar::Prim;

fn defines_implicits(statement: &Statement) -> bool {
    match statement {
        Statement::Method(method) => method.converts,
        other => matches!(other, Statement::Implicit(..)),
    }
}

impl<'p> Machine<'p> {
    /// The scopes around a place, and then the objects that it may have imported implicits from.
    fn implicit_scopes(&mut self, env: &Env<'p>) -> Eval<'p, [Vec<Env<'p>>; 2]> {
        let (near, mut far) = (Vec::from_iter(env.chain().cloned()), Vec::new());
        for class in self.program.classes.iter().filter(|it| it.kind == ClassKind::Object) {
            let lineage = self.program.lineage(class);
            if lineage.iter().flat_map(|it| &it.body).any(defines_implicits)
                && let Value::Object(object) = self.object(class, &self.root.clone())?
                && !near.iter().any(|it| std::rc::Rc::ptr_eq(it, &object))
            {
                far.push(object);
            }
        }
        Ok([near, far])
    }

    /// `implicitly`.
    pub(super) fn summon(&mut self, ty: &'p Type, site: Site, env: &Env<'p>) -> Eval<'p> {
        let found = self.implicit_of(ty, &[], site, env)?;
        found.ok_or_else(|| unsupported(format!("finding this implicit `{}`", ty.name), site))
    }

    fn implicit_of(
        &mut self,
        ty: &'p Type,
        explicit: &[(&Type, Value<'p>)],
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, Option<Value<'p>>> {
        Ok(match self.context_argument(ty) {
            None if ty.name == "Ordering" => self
                .implicit_orderings("Ordering", site, env)
                .or(Some(Value::native(Native::Natural))),
            None => self.implicit_value(ty, explicit, site, env)?,
            context => context,
        })
    }

    /// The values for an implicit list. `explicit` has the types and values of the other lists.
    pub(super) fn implicit_arguments(
        &mut self,
        params: &'p [Param],
        explicit: &[(&Type, Value<'p>)],
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, Args<'p>> {
        let mut args = Args::default();
        for param in params {
            let found = self.implicit_of(&param.ty, explicit, site, env)?;
            // One that is left out takes its default.
            args.names.extend(found.as_ref().map(|_| (args.values.len(), &*param.name)));
            args.values.extend(found);
        }
        Ok(args)
    }

    fn implicit_value(
        &mut self,
        wanted: &Type,
        explicit: &[(&Type, Value<'p>)],
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, Option<Value<'p>>> {
        for scopes in self.implicit_scopes(env)? {
            let mut found: Vec<(&str, Value<'p>)> = Vec::new();
            for scope in &scopes {
                let slots = scope.slots.data.borrow().clone();
                for slot in slots {
                    let Item::Implicit(name, ty) = slot.item else { continue };
                    let is_hidden = found.iter().any(|it| it.0 == name);
                    if let Some(slot) = scope.own(name)
                        && !is_hidden
                        && self.arguments_agree(ty, wanted, explicit, site)
                        && (ty.name.is_empty() || self.may_be(ty, wanted))
                    {
                        let value = self.use_slot(scope, slot, &[], site, env)?;
                        let fits = ty.name == wanted.name
                            || self.is_instance(&value, &wanted.name, site).unwrap_or(false);
                        found.extend(fits.then_some((name, value)));
                    }
                }
            }
            if let [(first, _), (second, _), ..] = found[..] {
                let what = format!("choosing between the implicit `{first}` and `{second}`");
                return Err(unsupported(what, site));
            }
            if let Some((_, value)) = found.pop() {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn may_be(&self, declared: &Type, wanted: &Type) -> bool {
        let named = self.program.classes.iter().filter(|it| it.name == declared.name);
        let mut ancestors =
            named.flat_map(|it| self.program.lineage(it)).flat_map(|it| &it.parents);
        declared.name == wanted.name || ancestors.any(|it| *it == wanted.name)
    }

    /// Whether `Show[Int]` will do for `Show[T]`, as far as an argument of type `T` tells.
    fn arguments_agree(
        &self,
        declared: &Type,
        wanted: &Type,
        explicit: &[(&Type, Value<'p>)],
        site: Site,
    ) -> bool {
        let is_variable = |ty: &Type| ty.name.len() == 1;
        declared.args.iter().zip(&wanted.args).all(|(declared, wanted)| {
            match explicit.iter().find(|it| it.0.name == wanted.name) {
                _ if is_variable(declared) => true,
                _ if !is_variable(wanted) => declared.name == wanted.name,
                Some((_, value)) => self.has_type(value, declared, site).unwrap_or(true),
                None => true,
            }
        })
    }

    /// The conversions that take this value, each with its owner.
    fn conversions(
        &mut self,
        value: &Value<'p>,
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, Vec<(&'p Method, Env<'p>)>> {
        let mut found = Vec::new();
        for scope in self.implicit_scopes(env)?.into_iter().flatten() {
            for slot in scope.slots.data.borrow().iter() {
                if let Item::Method(method) = slot.item
                    && method.converts
                    && let [param] = &method.lists[0][..]
                    && !(method.site.file == site.file
                        && method.site.span().range().contains(&(site.start as usize)))
                    && self.is_instance(value, &param.ty.name, site).unwrap_or(false)
                {
                    found.push((method, scope.clone()));
                }
            }
        }
        Ok(found)
    }

    fn convert(
        &mut self,
        (method, owner): &(&'p Method, Env<'p>),
        value: &Value<'p>,
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p> {
        self.invoke(method, [owner, env], vec![vec![value.clone()].into()], site)
    }

    /// The value as one of a declared type, converted if it must be.
    pub(super) fn expected(
        &mut self,
        value: Value<'p>,
        ty: &Type,
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p> {
        let value = match (&value, &*ty.name, &ty.args[..]) {
            (Value::Product("None", _), "Option", [content])
                if let Some(witness) = super::witness_of(content) =>
            {
                self.none_of(Some(&witness))
            }
            _ => self.conform(value, ty),
        };
        if !self.program.has_conversions
            || ty.name.is_empty()
            || value.prim() == Some(&Prim::Null)
            || self.is_instance(&value, &ty.name, site).unwrap_or(false)
        {
            return Ok(value);
        }
        let mut conversions = self.conversions(&value, site, env)?;
        // A number widens further after it is converted.
        let widens = |to: &Type| to.num().zip(ty.num()).is_some_and(|(to, wanted)| to < wanted);
        conversions.sort_by_key(|it| it.0.returns.name != ty.name);
        let is_scalar = ty.num().is_some() || matches!(&*ty.name, "String" | "Boolean");
        let fits = |to: &Type| self.may_be(to, ty) || widens(to) || to.name.is_empty() && is_scalar;
        match conversions.iter().find(|it| fits(&it.0.returns)) {
            Some(conversion) => {
                self.convert(conversion, &value, site, env).map(|it| self.conform(it, ty))
            }
            None => Ok(value),
        }
    }

    pub(super) fn convert_arguments(
        &mut self,
        params: &'p [Param],
        args: &mut Args<'p>,
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, ()> {
        if !self.program.has_conversions {
            return Ok(());
        }
        for (at, value) in args.values.iter_mut().enumerate() {
            let param = match args.names.iter().find(|named| named.0 == at) {
                Some(named) => params.iter().find(|it| it.name == named.1),
                None => params.get(at),
            };
            if let Some(param) = param.filter(|it| !it.by_name) {
                *value = self.expected(value.clone(), &param.ty, site, env)?;
            }
        }
        Ok(())
    }

    /// The member of that name in what an implicit class or a conversion makes of the receiver.
    pub(super) fn enriched(
        &mut self,
        receiver: &Value<'p>,
        name: &str,
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, Option<(Env<'p>, Slot<'p>)>> {
        if let Some(Value::Object(object)) = self.implicit_wrapper(receiver, name, site, env)? {
            return Ok(object.own(name).map(|slot| (object.clone(), slot)));
        }
        if !self.program.has_conversions {
            return Ok(None);
        }
        for conversion in self.conversions(receiver, site, env)? {
            if self.makes_member(conversion.0, name, env)?
                && let Value::Object(object) = self.convert(&conversion, receiver, site, env)?
            {
                return Ok(object.own(name).map(|slot| (object.clone(), slot)));
            }
        }
        Ok(None)
    }

    /// Whether a conversion gives one of the job's classes that has this member.
    fn makes_member(
        &mut self,
        conversion: &'p Method,
        name: &str,
        env: &Env<'p>,
    ) -> Eval<'p, bool> {
        let mut body = &conversion.body;
        while let Kind::Block(statements) = &body.kind
            && let Some(Statement::Expr(last)) = statements.last()
        {
            body = last;
        }
        let class = match &body.kind {
            Kind::Anonymous(class) => Some(&**class),
            Kind::New(call) | Kind::Call(call) if conversion.returns.name.is_empty() => {
                self.find_class(&call.name, body.site, env)?.map(|it| it.0)
            }
            _ => self.find_class(&conversion.returns.name, body.site, env)?.map(|it| it.0),
        };
        Ok(class.is_some_and(|class| {
            class.params.iter().any(|it| it.name == name && class.is_case)
                || self.program.all_methods(class).any(|it| it.name == name)
        }))
    }

    /// A call of the library, with its receiver or an argument converted if it has no meaning else.
    pub(super) fn builtin_converting(
        &mut self,
        receiver: &Value<'p>,
        invocation: &Invocation<'p>,
        env: &Env<'p>,
    ) -> Eval<'p> {
        let is_meaningless = |result: &Eval<'p>| {
            matches!(result.as_ref().map_err(|stop| &**stop),
                Err(&Stop::Unsupported(_, at)) if at == invocation.site || at == invocation.name_site)
        };
        let plain =
            self.builtin(receiver, invocation.instead(invocation.name, invocation.args.clone()));
        let operands = [&invocation.args[..], std::slice::from_ref(receiver)].concat();
        for (at, operand) in operands.iter().enumerate().filter(|_| is_meaningless(&plain)) {
            if let [conversion] = &self.conversions(operand, invocation.site, env)?[..] {
                let mut args = operands.clone();
                args[at] = self.convert(conversion, operand, invocation.site, env)?;
                let receiver = args.pop().unwrap_or_else(Value::unit);
                let result = self.send(&receiver, invocation.name, args, invocation.site);
                if !is_meaningless(&result) {
                    return result;
                }
            }
        }
        plain
    }

    /// The receiver wrapped in an implicit class that has the method.
    fn implicit_wrapper(
        &mut self,
        receiver: &Value<'p>,
        name: &str,
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, Option<Value<'p>>> {
        let nested = self.program.classes.iter().flat_map(|class| &class.body);
        let mut wrappers = nested
            .filter_map(|it| if let Statement::Class(class) = it { Some(class) } else { None });
        let fits = |class: &&Class| {
            let wrapped = class.params.first().map_or("", |param| &param.ty.name);
            class.is_implicit
                && class.methods().any(|method| method.name == name)
                && (wrapped.len() == 1 || self.is_instance(receiver, wrapped, site).unwrap_or(true))
        };
        let Some(wrapper) = wrappers.find(fits) else { return Ok(None) };
        let found = self.find_class(&wrapper.name, site, env)?;
        found
            .map(|(class, scope)| {
                self.instantiate(class, &scope, vec![receiver.clone()].into(), site)
            })
            .transpose()
    }
}
