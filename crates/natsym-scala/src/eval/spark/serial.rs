//! What Spark cannot send to a task. It checks a function, with all that the function captures,
//! when an RDD method is called.

use rustc_hash::FxHashSet;

use crate::eval::value::{Env, Function, Item};
use crate::eval::{Machine, Native, Value};
use crate::ir::{Class, ClassKind, Expr, Kind};

/// Parents from the libraries that make a class serializable.
#[rustfmt::skip]
const SERIALIZABLE: &[&str] = &[
    "Serializable", "Externalizable", "Partitioner", "Ordering", "AccumulatorV2", "AccumulatorParam",
    "Enumeration", "Exception", "RuntimeException", "Throwable",
];

const OF_THE_DRIVER: &[&str] = &["SparkContext", "FileSystem", "JobConf"];

pub(super) fn is_serializable(classes: &[&Class]) -> bool {
    classes
        .iter()
        .any(|it| it.is_case || it.parents.iter().any(|parent| SERIALIZABLE.contains(&&**parent)))
}

struct Survey {
    seen: FxHashSet<usize>,
}

impl<'p> Machine<'p> {
    /// The type of something within the value that Java cannot serialize.
    pub(super) fn unserializable(&self, value: &Value<'p>) -> Option<String> {
        Survey { seen: FxHashSet::default() }.value(value)
    }
}

impl<'p> Survey {
    fn value(&mut self, value: &Value<'p>) -> Option<String> {
        match value {
            Value::Scalar(_) | Value::Rdd(_) => None,
            Value::Library(name) => OF_THE_DRIVER.contains(name).then(|| (*name).to_owned()),
            Value::Product(_, parts) => parts.iter().find_map(|part| self.value(part)),
            // The elements of a collection are of one type.
            Value::Seq(seq) => seq.items().first().and_then(|item| self.value(item)),
            Value::Table(table) if table.is_view.get() && !table.is_set => {
                Some("view of a map".into())
            }
            Value::Table(table) => table
                .members()
                .iter()
                .take(1)
                .find_map(|it| self.value(&it.0).or_else(|| self.value(&it.1))),
            Value::Native(native) => matches!(&**native, Native::File(file) if !file.is_path())
                .then(|| "reader or writer".into()),
            Value::Object(object) => self.object(object),
            Value::Function(function) => match &**function {
                Function::Lambda(params, body, env) => self.captured(
                    std::iter::once(*body),
                    params.iter().map(|it| &*it.name).collect(),
                    env,
                ),
                Function::Cases(cases, env) => {
                    let own = cases.iter().flat_map(|case| case.pattern.names()).collect();
                    self.captured(
                        cases.iter().flat_map(|case| case.guard.iter().chain([&case.body])),
                        own,
                        env,
                    )
                }
                Function::Method(_, [owner, _], _) => self.owner(owner),
                Function::Builtin(inner, _) | Function::Typed(inner, _) => self.value(inner),
                Function::AndThen(first, second) => {
                    self.value(first).or_else(|| self.value(second))
                }
                Function::Constructor(..) => None,
            },
        }
    }

    fn object(&mut self, object: &Env<'p>) -> Option<String> {
        if !self.seen.insert(std::rc::Rc::as_ptr(object).addr()) {
            return None;
        } else if !is_serializable(&object.classes) {
            return Some(object.classes[0].name.clone());
        }
        // An `object` is sent as its name, and a constructor's parameter may be no field.
        let is_field = |name: &str| {
            let is_left_out = |it: &&Class| {
                it.transient.iter().any(|it| it == name)
                    || !it.is_case && it.params.iter().any(|it| it.name == name)
            };
            object.classes[0].kind != ClassKind::Object && !object.classes.iter().any(is_left_out)
        };
        let slots = object.slots.data.borrow().clone();
        slots.iter().filter(|slot| is_field(slot.name)).find_map(|slot| match &slot.item {
            Item::Value(field) => self.value(field),
            _ => None,
        })
    }

    /// A member of an instance is reached through that instance, and one of an `object` by name.
    fn owner(&mut self, scope: &Env<'p>) -> Option<String> {
        let is_instance = scope.classes.first().is_some_and(|it| it.kind != ClassKind::Object);
        is_instance.then(|| self.object(scope)).flatten()
    }

    fn captured(
        &mut self,
        body: impl Iterator<Item = &'p Expr>,
        mut own: Vec<&'p str>,
        env: &Env<'p>,
    ) -> Option<String> {
        let (mut used, mut pending) = (Vec::new(), Vec::from_iter(body));
        while let Some(expr) = pending.pop() {
            if let Kind::Call(call) | Kind::Assign(call, _) = &expr.kind {
                used.extend(call.receiver.is_none().then_some(&*call.name));
            }
            expr.visit(&mut pending, &mut own);
        }
        used.retain(|name| !own.contains(name));
        used.into_iter().find_map(|name| {
            match env.chain().find_map(|scope| Some((scope, scope.own(name)?.item)))? {
                (_, Item::Class(_)) => None,
                (scope, _) if !scope.classes.is_empty() => self.owner(scope),
                (_, Item::Value(value)) => self.value(&value),
                _ => None,
            }
        })
    }
}
