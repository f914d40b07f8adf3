//! The job's own classes and objects.

use std::rc::Rc;

use super::enumeration::members;
use super::overload::{first_list, overloads};
use super::value::{Args, Env, Function, Item, Scope, Shared};
use super::{Eval, Invocation, Machine, Native, STATIC, SeqKind, Value, unsupported};
use crate::ir::{Arg, Call, Class, ClassKind, Kind, Method, Param, Site, Statement};
use natsym_core::scalar::{Cmp, Prim};

/// The member that holds the `PrintWriter` which a class extends.
pub(super) const WRITER: &str = "<writer>";

fn declared<'p>(scope: &Env<'p>, name: &str, is_object: bool) -> Option<&'p Class> {
    scope.slots.data.borrow().iter().rev().find_map(|slot| match slot.item {
        Item::Class(class)
            if slot.name == name && (class.kind == ClassKind::Object) == is_object =>
        {
            Some(class)
        }
        _ => None,
    })
}

fn bean_field<'p>(object: &Env<'p>, accessor: &str, prefix: &str) -> Option<&'p str> {
    let (first, rest) = accessor.strip_prefix(prefix)?.split_at_checked(1)?;
    Some(object.own(&(first.to_lowercase() + rest))?.name)
}

pub(super) fn companion<'p>(scope: &Env<'p>, name: &str) -> Option<&'p Class> {
    declared(scope, name, true)
}

impl<'p> Machine<'p> {
    /// What a class's name means in an expression: its object, or a case class's constructor.
    pub(super) fn class_value(&mut self, scope: &Env<'p>, name: &str, site: Site) -> Eval<'p> {
        match (companion(scope, name), declared(scope, name, false)) {
            (Some(object), _) => self.object(object, scope),
            (None, Some(class)) => Ok(Value::function(Function::Constructor(class, scope.clone()))),
            (None, None) => Err(unsupported(format!("`{name}` here"), site)),
        }
    }

    /// The case class that a call of its companion makes, unless it means an `apply` of its own.
    pub(super) fn implied_constructor(
        &self,
        object: &Env<'p>,
        args: &Args<'p>,
        site: Site,
    ) -> Eval<'p, Option<&'p Class>> {
        let class =
            object.parent.as_ref().and_then(|it| declared(it, &object.classes[0].name, false));
        let Some(class) =
            class.filter(|it| it.is_case && object.classes[0].kind == ClassKind::Object)
        else {
            return Ok(None);
        };
        let mut lists = Vec::from_iter(overloads(object, "apply").into_iter().map(first_list));
        let types = |params: &'p [Param]| Vec::from_iter(params.iter().map(|it| &it.ty.name));
        if lists.iter().any(|own| types(own) == types(&class.params)) {
            return Ok(None);
        }
        lists.insert(0, &class.params);
        Ok(self.choose(&lists, args, &[], site)?.is_none_or(|at| at == 0).then_some(class))
    }

    /// The secondary constructor that a call means, unless it means the class's own.
    fn constructor(
        &self,
        class: &'p Class,
        args: &Args<'p>,
        source: &[Arg],
        site: Site,
    ) -> Eval<'p, Option<&'p Method>> {
        let others = Vec::from_iter(class.methods().filter(|it| it.name == "this"));
        if others.is_empty() {
            return Ok(None);
        }
        let lists =
            Vec::from_iter(others.iter().map(|it| first_list(it)).chain([&class.params[..]]));
        Ok(self.choose(&lists, args, source, site)?.and_then(|at| others.get(at).copied()))
    }

    /// The one instance of an `object`, made when it is first used.
    pub(super) fn object(&mut self, class: &'p Class, scope: &Env<'p>) -> Eval<'p> {
        if let Some(object) = self.objects.get(&class.site) {
            return Ok(object.clone());
        }
        // Finding its parents may lead back here, through an import of its members.
        self.objects.insert(class.site, Value::unit());
        let epoch = std::mem::replace(&mut self.epoch, STATIC);
        let object = self.instantiate(class, scope, Args::default(), class.site);
        self.epoch = epoch;
        object
    }

    /// What `super.name` means at this place, and the object that it is of.
    pub(super) fn inherited(
        &self,
        name: &str,
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, (Env<'p>, &'p Method)> {
        let holds = |class: &&&Class| {
            class.site.file == site.file
                && class.site.span().range().contains(&(site.start as usize))
        };
        let object = env.chain().find(|scope| !scope.classes.is_empty());
        let above =
            object.into_iter().flat_map(|it| it.classes.iter().skip_while(|it| !holds(it)).skip(1));
        let named =
            |class: &&'p Class| Vec::from_iter(class.methods().filter(|it| it.name == name));
        let method =
            above.map(named).find(|it| !it.is_empty()).filter(|it| it.len() == 1).map(|it| it[0]);
        object.cloned().zip(method).ok_or_else(|| unsupported(format!("`super.{name}` here"), site))
    }

    pub(super) fn find_class(
        &mut self,
        name: &str,
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, Option<(&'p Class, Env<'p>)>> {
        if let Some(found) =
            env.chain().find_map(|scope| Some((declared(scope, name, false)?, scope.clone())))
        {
            return Ok(Some(found));
        }
        let holds_it = |it: &Statement| matches!(it, Statement::Class(inner) if inner.name == name);
        let outer = self
            .program
            .classes
            .iter()
            .find(|it| it.kind == ClassKind::Object && it.body.iter().any(holds_it));
        let scope = match outer {
            Some(outer) if let Value::Object(scope) = self.object(outer, &self.root.clone())? => {
                Some(scope)
            }
            _ => self.resolve(name, site, env)?.map(|found| found.0),
        };
        Ok(scope.and_then(|scope| Some((declared(&scope, name, false)?, scope))))
    }

    /// `new`.
    pub(super) fn construct(&mut self, call: &'p Call, site: Site, env: &Env<'p>) -> Eval<'p> {
        let mut args = Args::default();
        for list in &call.lists {
            let more = self.arguments(list, |_| false, env)?;
            args.names.extend(more.names.iter().map(|&(at, name)| (at + args.values.len(), name)));
            args.values.extend(more.values);
        }
        if let Some((class, scope)) = self.find_class(&call.name, site, env)? {
            let source = call.lists.first().map_or(&[][..], Vec::as_slice);
            if let Some(constructor) = self.constructor(class, &args, source, site)? {
                return self.construct_secondary(class, constructor, &scope, args, site);
            }
            let given = class.params.iter().filter(|it| !it.is_implicit).count();
            if args.values.len() == given && args.names.is_empty() {
                let implicit = self.implicit_arguments(&class.params[given..], &[], site, env)?;
                args.values.extend(implicit.values);
                args.names = implicit.names.iter().map(|&(at, name)| (at + given, name)).collect();
            }
            self.convert_arguments(&class.params, &mut args, site, env)?;
            return self.instantiate(class, &scope, args, site);
        }
        let (owner, name) = match call.receiver.as_ref().map(|it| &it.kind) {
            Some(Kind::Call(package)) => (&*package.name, &*call.name),
            _ => self.imported(&call.name, site),
        };
        let implicit = self.implicit_orderings(name, site, env);
        let (mut args, types, name_site) = (args.values, &call.types[..], call.name_site);
        super::library::check_locale(name, &mut args, site)?;
        self.library_new(owner, &Invocation { name, args, types, implicit, site, name_site })
    }

    /// Runs a `def this`, whose first statement calls the class's own constructor.
    fn construct_secondary(
        &mut self,
        class: &'p Class,
        constructor: &'p Method,
        outer: &Env<'p>,
        args: Args<'p>,
        site: Site,
    ) -> Eval<'p> {
        let refusal = || unsupported("this secondary constructor", constructor.site);
        let (first, rest) = match &constructor.body.kind {
            Kind::Block(statements)
                if let [Statement::Expr(first), rest @ ..] = &statements[..] =>
            {
                (first, rest)
            }
            _ => (&constructor.body, &[][..]),
        };
        let (Kind::Call(call), [params]) = (&first.kind, &constructor.lists[..]) else {
            return Err(refusal());
        };
        let scope = self.scope(outer);
        self.recorder.enter(constructor.site);
        self.bind_params(params, args, &scope, site)?;
        let args = self.arguments(call.lists.first().ok_or_else(refusal)?, |_| false, &scope)?;
        let instance = match self.constructor(class, &args, &call.lists[0], site)? {
            // It may call only one that stands before it.
            Some(other) if other.site < constructor.site => {
                self.construct_secondary(class, other, outer, args, site)?
            }
            Some(_) => return Err(refusal()),
            None => self.instantiate(class, outer, args, site)?,
        };
        if let Value::Object(object) = &instance {
            let body = self.scope(object);
            body.slots.data.replace(scope.slots.data.take());
            self.execute(rest, &body)?;
        }
        Ok(instance)
    }

    pub(super) fn instantiate(
        &mut self,
        class: &'p Class,
        outer: &Env<'p>,
        args: Args<'p>,
        site: Site,
    ) -> Eval<'p> {
        let mut classes = vec![class];
        let mut next = 0;
        while let Some(&child) = classes.get(next) {
            for name in child.parents.iter().rev() {
                let parent = self.find_class(name, child.site, outer)?.map(|found| found.0);
                classes.extend(
                    parent.filter(|parent| classes.iter().all(|it| it.site != parent.site)),
                );
            }
            next += 1;
        }
        let object = Rc::new(Scope {
            slots: Shared::new(Vec::new(), self.epoch),
            parent: Some(outer.clone()),
            classes,
        });
        if class.kind == ClassKind::Object {
            self.objects.insert(class.site, Value::Object(object.clone()));
            self.cyclic.push(object.clone());
        }
        self.bind_params(&class.params, args, &object, site)?;
        for child in &object.classes {
            let args = self.arguments(&child.parent_args, |_| false, &object)?;
            match object.classes.iter().find(|it| child.parents.first() == Some(&it.name)) {
                Some(parent) => self.bind_params(&parent.params, args, &object, site)?,
                None if child.parents.first().is_some_and(|it| it == "PrintWriter") => {
                    let writer =
                        self.library_new("", &Invocation::new("PrintWriter", args.values, site))?;
                    self.declare(&object, WRITER, Item::Value(writer));
                }
                None => args
                    .values
                    .into_iter()
                    .take(1)
                    .for_each(|it| self.declare(&object, "getMessage", Item::Value(it))),
            }
        }
        object.classes.iter().rev().for_each(|class| self.hoist(&class.body, &object));
        for class in object.classes.iter().rev() {
            self.recorder.enter(class.site);
            self.execute(&class.body, &object)?;
        }
        if object.is_a("Enumeration") {
            self.enumerate(&object, class.site)?;
        }
        if object.own("equals").is_some() {
            self.identify(&object, site)?;
        }
        Ok(Value::Object(object))
    }

    pub(super) fn copy_case(
        &mut self,
        object: &Env<'p>,
        changes: Args<'p>,
        site: Site,
    ) -> Eval<'p> {
        let (_, mut fields) =
            object.as_case().ok_or_else(|| unsupported("`copy` of this class", site))?;
        let class = object.classes[0];
        for (at, value) in changes.values.into_iter().enumerate() {
            let name = changes.names.iter().find(|named| named.0 == at).map(|named| named.1);
            let at = class.params.iter().position(|param| Some(&*param.name) == name).unwrap_or(at);
            *fields.get_mut(at).ok_or_else(|| unsupported("these arguments of `copy`", site))? =
                value;
        }
        self.instantiate(class, object.parent.as_ref().unwrap_or(object), fields.into(), site)
    }

    /// What an object has without defining it.
    pub(super) fn object_method(
        &mut self,
        object: &Env<'p>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let this = Value::Object(object.clone());
        Ok(match (invocation.name, &invocation.args[..]) {
            ("apply", args)
                if let Some(class) =
                    self.implied_constructor(object, &args.to_vec().into(), invocation.site)? =>
            {
                self.instantiate(
                    class,
                    object.parent.as_ref().unwrap_or(object),
                    invocation.args.clone().into(),
                    invocation.site,
                )?
            }
            ("productIterator", []) if let Some((_, fields)) = object.as_case() => {
                self.seq(SeqKind::Iterator, fields)
            }
            ("values", []) if object.is_a("Enumeration") => {
                self.seq(SeqKind::Stream, members(object))
            }
            ("withName", _) if object.is_a("Enumeration") => self.with_name(object, invocation)?,
            ("getClass", []) => self.class_name(object),
            ("getMessage", []) => Prim::Null.into(),
            ("printStackTrace", []) => Value::unit(),
            _ if let Some(Item::Value(writer)) = object.own(WRITER).map(|it| it.item) => {
                self.send(&writer, invocation.name, invocation.args.clone(), invocation.site)?
            }
            // The accessors of a `@BeanProperty`.
            (name, []) if let Some(field) = bean_field(object, name, "get") => {
                self.member(&this, field, invocation.site)?
            }
            (name, [value]) if let Some(field) = bean_field(object, name, "set") => {
                self.store(object, field, value.clone(), invocation.site)?
            }
            _ if this.is_ordering() => self.ordering_method(this, invocation)?,
            ("compareTo", [_]) if object.own("compare").is_some() => {
                self.send(&this, "compare", invocation.args.clone(), invocation.site)?
            }
            ("productArity", []) if let Some((_, fields)) = object.as_case() => fields.len().into(),

            (name, [other]) if let Some(cmp) = Cmp::named(name) => {
                let order = self.send(&this, "compare", vec![other.clone()], invocation.site)?;
                self.send(&order, cmp.symbol(), vec![0.into()], invocation.site)?
            }
            _ => return Err(invocation.unknown(&this.type_name())),
        })
    }

    pub(super) fn class_name(&self, object: &Env<'p>) -> Value<'p> {
        let class = object.classes[0];
        let simple =
            format!("{}{}", class.name, if class.kind == ClassKind::Object { "$" } else { "" });
        Value::native(Native::Class(self.program.qualifier(class), simple))
    }

    /// A copy that shares no mutable state, as Spark makes of a zero value for each key.
    pub fn deep_copy(&self, value: &Value<'p>) -> Value<'p> {
        match value {
            Value::Product(name, parts) => {
                Value::Product(name, parts.iter().map(|it| self.deep_copy(it)).collect())
            }
            Value::Seq(seq) => {
                let items = seq.items().iter().map(|it| self.deep_copy(it)).collect();
                self.new_seq(seq.kind, items).with(None, seq.witness.get().cloned())
            }
            Value::Native(native) if let Native::Java(java) = &**native => {
                java.holding(self.deep_copy(&java.inner))
            }
            Value::Native(native) if let Native::Stats(stats) = &**native => {
                Value::native(Native::Stats(stats.clone()))
            }
            Value::Native(native) if let Native::Builder(text) = &**native => {
                self.builder(text.data.borrow().clone())
            }
            Value::Native(native) if let Native::Vector(items) = &**native => {
                Value::native(Native::Vector(self.deep_copy(items)))
            }
            Value::Native(native) if let Native::Heap(heap) = &**native => {
                heap.holding(self.deep_copy(&heap.items))
            }
            Value::Table(table) => self.table_like(table, table.members()),
            Value::Object(object) if object.classes[0].kind == ClassKind::Class => {
                let mut slots = object.slots.data.borrow().clone();
                for slot in &mut slots {
                    if let Item::Value(
                        field @ (Value::Seq(_) | Value::Table(_) | Value::Native(_)),
                    ) = &slot.item
                    {
                        slot.item = Item::Value(self.deep_copy(field));
                    }
                }
                let (parent, classes) = (object.parent.clone(), object.classes.clone());
                Value::Object(Rc::new(Scope {
                    slots: Shared::new(slots, self.epoch),
                    parent,
                    classes,
                }))
            }
            _ => value.clone(),
        }
    }
}
