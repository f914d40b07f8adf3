//! Expressions and statements.

use super::value::{Env, Function, Item, Slot};
use super::{Eval, Machine, Place, Stop, Value, throw, unsupported};
use crate::ir::{Call, Case, Expr, Kind, Site, Statement};
use natsym_core::scalar::{Op, Prim};

/// The most expressions that may be under evaluation at once.
const DEEPEST: u32 = 8000;

impl<'p> Machine<'p> {
    pub(super) fn eval(&mut self, expr: &'p Expr, env: &Env<'p>) -> Eval<'p> {
        self.spend(1, expr.site)?;
        if self.depth == DEEPEST {
            return Err(Box::new(Stop::Cut(expr.site)));
        }
        self.depth += 1;
        let result = self.eval_kind(expr, env);
        self.depth -= 1;
        if self.has_changed_shared {
            self.has_changed_shared = false;
            return Err(unsupported(
                "changing what a cache, a broadcast or a `toSeq` shares",
                expr.site,
            ));
        }
        result
    }

    fn eval_kind(&mut self, expr: &'p Expr, env: &Env<'p>) -> Eval<'p> {
        let site = expr.site;
        match &expr.kind {
            Kind::Literal(prim) => Ok(prim.clone().into()),
            Kind::Call(call) => self.call(call, site, env),
            Kind::New(call) => self.construct(call, site, env),
            Kind::Anonymous(class) => self.instantiate(class, env, Vec::new().into(), site),
            Kind::Tuple(parts) => Ok(Value::Product(
                "",
                parts.iter().map(|part| self.eval(part, env)).collect::<Eval<'p, _>>()?,
            )),
            Kind::Interpolate(parts) => {
                let parts = parts
                    .iter()
                    .map(|part| self.eval_as_any(part, env).and_then(|it| self.show(&it, site)));
                let parts: Vec<_> = parts.collect::<Eval<'p, _>>()?;
                self.op(Op::Concat, &parts, site).map(Value::from)
            }
            Kind::Lambda(params, body) => {
                Ok(Value::function(Function::Lambda(params, body, env.clone())))
            }
            Kind::Cases(cases) => Ok(Value::function(Function::Cases(cases, env.clone()))),
            Kind::Block(statements) => {
                let scope = self.scope(env);
                self.hoist(statements, &scope);
                self.execute(statements, &scope)
            }
            Kind::Test(branch, condition) => {
                let outcome = self.holds(condition, env)?;
                self.recorder.cover(*branch, outcome);
                Ok(outcome.into())
            }
            Kind::And(sides) => {
                Ok((self.holds(&sides[0], env)? && self.holds(&sides[1], env)?).into())
            }
            Kind::Or(sides) => {
                Ok((self.holds(&sides[0], env)? || self.holds(&sides[1], env)?).into())
            }
            Kind::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                let (taken, other) =
                    if self.holds(condition, env)? { (then, otherwise) } else { (otherwise, then) };
                let value = self.eval(taken, env)?;
                Ok(self.widen_to_arms(value, [other], env))
            }
            Kind::While { condition, body, body_first } => {
                self.repeat(condition, body, *body_first, env)
            }
            Kind::Match(subject, cases) => {
                let subject = self.eval(subject, env)?;
                self.must_match(cases, &subject, env, site)
            }
            Kind::Try { body, cases, finally } => {
                self.attempt(body, cases, finally.as_deref(), env)
            }
            Kind::Throw(exception) => Err(Box::new(Stop::Throw(self.eval(exception, env)?, site))),
            Kind::Return(method, value) => {
                Err(Box::new(Stop::Return(*method, self.eval(value, env)?)))
            }
            Kind::Assign(target, value) => {
                let value = self.eval(value, env)?;
                self.assign(target, value, site, env)
            }
            Kind::Ascribe(value, ty) => {
                self.eval(value, env).and_then(|it| self.expected(it, ty, site, env))
            }
            Kind::Unsupported(what) => Err(unsupported(what, site)),
        }
    }

    /// Where `Any` is expected, the arms of an `if` or a `match` keep their own types.
    pub(super) fn eval_as_any(&mut self, expr: &'p Expr, env: &Env<'p>) -> Eval<'p> {
        match &expr.kind {
            Kind::If(parts) => {
                let taken = if self.holds(&parts[0], env)? { &parts[1] } else { &parts[2] };
                self.eval_as_any(taken, env)
            }
            Kind::Match(subject, cases) => {
                let subject = self.eval(subject, env)?;
                match self.first_case(cases, &subject, env)? {
                    Some((case, scope)) => self.eval_as_any(&case.body, &scope),
                    None => Err(self
                        .no_match(&subject, cases.first().map_or(expr.site, |it| it.pattern.site))),
                }
            }
            _ => self.eval(expr, env),
        }
    }

    pub(super) fn holds(&mut self, condition: &'p Expr, env: &Env<'p>) -> Eval<'p, bool> {
        let value = self.eval(condition, env)?;
        self.truth(&value, condition.site)
    }

    /// A Boolean is decided where it is computed, so here it is nearly always a constant.
    pub fn truth(&mut self, value: &Value<'p>, site: Site) -> Eval<'p, bool> {
        match value.term() {
            Some(term) if let Prim::Bool(it) = term.value => {
                Ok(if term.is_symbolic() { self.recorder.decide(term, site) } else { it })
            }
            _ => Err(unsupported(format!("a {} as a condition", value.type_name()), site)),
        }
    }

    fn repeat(
        &mut self,
        condition: &'p Expr,
        body: &'p Expr,
        mut skip_test: bool,
        env: &Env<'p>,
    ) -> Eval<'p> {
        let mut turns_on_input = 0;
        loop {
            let recorded = self.recorder.trace().steps.len();
            if !std::mem::take(&mut skip_test) && !self.holds(condition, env)? {
                return Ok(Value::unit());
            }
            turns_on_input += u32::from(
                self.recorder.trace().steps[recorded..].iter().any(|step| step.condition.is_some()),
            );
            if turns_on_input > self.recorder.settings.loop_bound {
                return Err(Box::new(Stop::Cut(condition.site)));
            }
            self.eval(body, env)?;
        }
    }

    fn attempt(
        &mut self,
        body: &'p Expr,
        cases: &'p [Case],
        finally: Option<&'p Expr>,
        env: &Env<'p>,
    ) -> Eval<'p> {
        let handles = u32::from(!cases.is_empty());
        self.recorder.catching += handles;
        let mut result = self.eval(body, env);
        self.recorder.catching -= handles;
        if let Err(stop) = &result
            && let Stop::Throw(exception, _) = &**stop
        {
            // What fails in a task is a crash, and makes a path only once the driver catches it.
            if let ("SparkException", [first, ..]) = (&*exception.type_name(), cases) {
                self.recorder.decide(&true.into(), first.pattern.site);
            }
            if let Some(handled) = self.first_match(cases, exception, env).transpose() {
                result = handled.map(|value| self.widen_to_arms(value, [body], env));
            }
        } else {
            result =
                result.map(|value| self.widen_to_arms(value, cases.iter().map(|it| &it.body), env));
        }
        let is_job_over = result.as_ref().is_err_and(|stop| {
            matches!(**stop, Stop::Cut(_) | Stop::Unsupported(..) | Stop::Exit(..))
        });
        if let Some(finally) = finally.filter(|_| !is_job_over) {
            self.eval(finally, env)?;
        }
        result
    }

    /// Declares what may be used before the statement that defines it.
    pub(super) fn hoist(&mut self, statements: &'p [Statement], scope: &Env<'p>) {
        for statement in statements {
            match statement {
                Statement::Method(method) => {
                    self.declare(scope, &method.name, Item::Method(method))
                }
                Statement::Class(class) => self.declare(scope, &class.name, Item::Class(class)),
                Statement::Lazy { name, value } => self.declare(scope, name, Item::Lazy(value)),
                Statement::Ordering(ordering) => self.declare(scope, "", Item::Ordering(ordering)),
                Statement::Implicit(name, ty) => self.declare(scope, "", Item::Implicit(name, ty)),
                Statement::Val { .. } | Statement::Expr(_) => {}
            }
        }
    }

    pub(super) fn execute(&mut self, statements: &'p [Statement], scope: &Env<'p>) -> Eval<'p> {
        let mut last = Value::unit();
        for statement in statements {
            last = Value::unit();
            match statement {
                Statement::Expr(expr) => {
                    last = self.eval(expr, scope)?;
                    // A statement that names a library method calls it.
                    if matches!(&last, Value::Function(it) if matches!(**it, Function::Builtin(..)))
                    {
                        last = self.apply(&last, Vec::new(), expr.site)?;
                    }
                }
                Statement::Val { pattern, ty, value: expr, mutable } => {
                    let value = self.eval(expr, scope)?;
                    let value = self.expected(value, ty, expr.site, scope)?;
                    if self.recorder.driver.is_none()
                        && matches!(value, Value::Function(_) | Value::Rdd(_) | Value::Object(_))
                    {
                        self.cyclic.push(scope.clone());
                    }
                    // A variable of the driver may hold anything by the time that a task reads it.
                    let was_loose = self.recorder.trail().is_loose();
                    let is_loose = match (&expr.kind, &value) {
                        _ if *mutable && (self.recorder.driver.is_none() || was_loose) => true,
                        (Kind::Literal(_), _) | (_, Value::Function(_) | Value::Rdd(_)) => false,
                        _ => was_loose,
                    };
                    self.recorder.replace_loose(is_loose);
                    let matched = self.bind(pattern, &value, scope);
                    self.recorder.loosen_if(was_loose);
                    if !matched? {
                        return Err(self.no_match(&value, pattern.site));
                    }
                }
                _ => {}
            }
        }
        Ok(last)
    }

    pub(super) fn declare(&mut self, scope: &Env<'p>, name: &'p str, item: Item<'p>) {
        match &item {
            Item::Value(Value::Scalar(term)) => self.recorder.name(term, name),
            Item::Value(Value::Rdd(rdd)) => _ = rdd.name.get_or_init(|| name.to_owned()),
            _ => {}
        }
        scope.slots.data.borrow_mut().push(Slot {
            name,
            item,
            loose: self.recorder.trail().is_loose(),
        });
    }

    pub(super) fn assign(
        &mut self,
        target: &'p Call,
        value: Value<'p>,
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p> {
        if let Some((index, before)) = target.lists.split_last() {
            let collection = self.call_with(target, before, site, env)?;
            let mut args = self.arguments(index, |_| false, env)?.values;
            args.push(value);
            return self.send(&collection, "update", args, site);
        }
        let owner = match &target.receiver {
            None => self.resolve(&target.name, site, env)?.map(|found| found.0),
            Some(receiver) => match self.eval(receiver, env)? {
                Value::Object(scope) => Some(scope),
                _ => None,
            },
        };
        let owner =
            owner.ok_or_else(|| unsupported(format!("assigning to `{}`", target.name), site))?;
        self.store(&owner, &target.name, value, site)
    }

    pub(super) fn store(
        &mut self,
        owner: &Env<'p>,
        name: &str,
        value: Value<'p>,
        site: Site,
    ) -> Eval<'p> {
        let (refusal, loose) = (
            || unsupported(format!("assigning to `{name}`"), site),
            self.recorder.trail().is_loose(),
        );
        let Some(Slot { name, item: Item::Value(old), .. }) = owner.own(name) else {
            return Err(refusal());
        };
        if owner.own(super::identity::IDENTITY).is_some() {
            return Err(unsupported("changing an instance that has its own `equals`", site));
        }
        let value = self.widen_like(value, &old);
        self.watch.change(Place::variable(owner.slots.serial, name));
        let mut slots = self.edit(owner, |scope| &scope.slots);
        let slot = slots.iter_mut().rfind(|slot| slot.name == name).ok_or_else(refusal)?;
        (slot.item, slot.loose) = (Item::Value(value), slot.loose || loose);
        Ok(Value::unit())
    }

    pub(super) fn no_match(&mut self, value: &Value<'p>, site: Site) -> Box<Stop<'p>> {
        let shown =
            self.show(value, site).map_or_else(|_| value.type_name(), |it| it.value.to_string());
        throw("MatchError", shown, site)
    }
}
