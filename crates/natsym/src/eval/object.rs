//! The job's own classes and objects.

use std::rc::Rc;

use super::call::{fits, overloads};
use super::value::{Args, Env, Function, Item, Scope, Shared, Slot};
use super::{Ask, Eval, Machine, Native, STATIC, SeqKind, Value, unsupported};
use crate::ir::{Call, Class, ClassKind, Site, Statement};
use crate::scalar::{Cmp, Prim};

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

    /// The case class that a call of its companion makes, when no `apply` of its own fits.
    pub(super) fn implied_constructor(
        &self,
        object: &Env<'p>,
        args: &[Value<'p>],
    ) -> Option<&'p Class> {
        let class = declared(object.parent.as_ref()?, &object.classes[0].name, false)
            .filter(|it| it.is_case)?;
        let is_companion = object.classes[0].kind == ClassKind::Object;
        (is_companion && !overloads(object, "apply").iter().any(|apply| fits(apply, args)))
            .then_some(class)
    }

    /// The one instance of an `object`, made when it is first used.
    pub(super) fn object(&mut self, class: &'p Class, scope: &Env<'p>) -> Eval<'p> {
        if let Some(object) = self.objects.get(&class.site) {
            return Ok(object.clone());
        }
        let epoch = std::mem::replace(&mut self.epoch, STATIC);
        let object = self.instantiate(class, scope, Args::default(), class.site);
        self.epoch = epoch;
        object
    }

    /// The implicit `Ordering` that the companion of a value's class gives it.
    pub(super) fn companion_ordering(&mut self, value: &Env<'p>) -> Eval<'p, Option<Value<'p>>> {
        let Some(outer) = &value.parent else { return Ok(None) };
        let Some(class) = companion(outer, &value.classes[0].name) else { return Ok(None) };
        let Value::Object(object) = self.object(class, outer)? else { return Ok(None) };
        match object.own(crate::ir::OWN_ORDERING).map(|slot| slot.item) {
            Some(Item::Lazy(ordering)) => self.eval(ordering, &object).map(Some),
            _ => Ok(None),
        }
    }

    fn find_class(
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
            if class.methods().any(|method| method.name == "this")
                && args.values.len() != class.params.len()
            {
                return Err(unsupported("a secondary constructor", site));
            }
            return self.instantiate(class, &scope, args, site);
        }
        let (owner, name) = match call.receiver.as_ref().map(|it| &it.kind) {
            Some(crate::ir::Kind::Call(package)) => (&*package.name, &*call.name),
            _ => self.imported(&call.name, site),
        };
        self.library_new(
            owner,
            &Ask { name, args: args.values, types: &call.types, site, name_site: call.name_site },
        )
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
                None => args
                    .values
                    .into_iter()
                    .take(1)
                    .for_each(|it| self.declare(&object, "getMessage", Item::Value(it))),
            }
        }
        object.classes.iter().rev().for_each(|class| self.hoist(&class.body, &object));
        if let Some(Slot { item: Item::Method(method), .. }) = object.own("equals") {
            return Err(unsupported("a class with its own `equals`", method.site));
        }
        for class in object.classes.iter().rev() {
            self.enter(class.site);
            self.execute(&class.body, &object)?;
        }
        if object.is_a("Enumeration") {
            self.enumerate(&object, class.site)?;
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

    /// The receiver wrapped in an implicit class that has the method.
    pub(super) fn implicit_wrapper(
        &mut self,
        receiver: &Value<'p>,
        name: &str,
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, Option<Value<'p>>> {
        let nested = self.program.classes.iter().flat_map(|class| &class.body);
        let mut wrappers = nested
            .filter_map(|it| if let Statement::Class(class) = it { Some(class) } else { None });
        let Some(wrapper) =
            wrappers.find(|it| it.is_implicit && it.methods().any(|method| method.name == name))
        else {
            return Ok(None);
        };
        let wrapped = wrapper.params.first().map_or("", |param| &param.ty.name);
        if !self.is_instance(receiver, wrapped, site).unwrap_or(true) {
            return Ok(None);
        }
        let found = self.find_class(&wrapper.name, site, env)?;
        found
            .map(|(class, scope)| {
                self.instantiate(class, &scope, vec![receiver.clone()].into(), site)
            })
            .transpose()
    }

    /// What an object has without defining it.
    pub(super) fn object_method(&mut self, object: &Env<'p>, ask: &Ask<'p>) -> Eval<'p> {
        let this = Value::Object(object.clone());
        Ok(match (ask.name, &ask.args[..]) {
            ("apply", args) if let Some(class) = self.implied_constructor(object, args) => self
                .instantiate(
                    class,
                    object.parent.as_ref().unwrap_or(object),
                    ask.args.clone().into(),
                    ask.site,
                )?,
            ("productIterator", []) if let Some((_, fields)) = object.as_case() => {
                self.seq(SeqKind::Iterator, fields)
            }
            ("withName", _) if object.is_a("Enumeration") => self.with_name(object, ask)?,
            ("getClass", []) => self.class_name(object),
            ("getMessage", []) => Prim::Null.into(),
            ("printStackTrace", []) => Value::unit(),
            ("reverse", []) if object.is_a("Ordering") => {
                Value::native(Native::Reversed(Some(this)))
            }
            (name, [other]) if let Some(cmp) = Cmp::named(name) => {
                let order = self.send(&this, "compare", vec![other.clone()], ask.site)?;
                self.send(&order, cmp.symbol(), vec![0.into()], ask.site)?
            }
            _ => return Err(ask.unknown(&this.type_name())),
        })
    }

    pub(super) fn class_name(&self, object: &Env<'p>) -> Value<'p> {
        let class = object.classes[0];
        let simple =
            format!("{}{}", class.name, if class.kind == ClassKind::Object { "$" } else { "" });
        Value::native(Native::Class(
            self.program.files[class.site.file as usize].package.clone(),
            simple,
        ))
    }

    /// A copy that shares no mutable state, as Spark makes of a zero value for each key.
    pub fn deep_copy(&self, value: &Value<'p>) -> Value<'p> {
        match value {
            Value::Product(name, parts) => {
                Value::Product(name, parts.iter().map(|it| self.deep_copy(it)).collect())
            }
            Value::Seq(seq) => {
                let items = seq.items().iter().map(|it| self.deep_copy(it)).collect();
                Value::Seq(Rc::new(super::Seq {
                    specimen: seq.specimen.clone(),
                    ..self.new_seq(seq.kind, items)
                }))
            }
            Value::Native(native) if let Native::Java(java) = &**native => {
                java.holding(self.deep_copy(&java.inner))
            }
            Value::Table(table) => self.table_like(table, table.entries.data.borrow().clone()),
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
