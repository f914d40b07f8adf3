//! Objects that extend `Enumeration` with `val A, B = Value` or `val A = Value("a")`.

use super::value::{Env, Function, Item, Slot};
use super::{Eval, Invocation, Machine, Native, Value, throw, unsupported};
use crate::ir::Site;

pub(super) fn members<'p>(object: &Env<'p>) -> Vec<Value<'p>> {
    let slots = object.slots.data.borrow();
    let member =
        |slot: &Slot<'p>| if let Item::Value(it) = &slot.item { Some(it.clone()) } else { None };
    slots.iter().filter_map(member).collect()
}

impl<'p> Machine<'p> {
    /// A member with a name of its own. It gets its number later.
    pub(super) fn enumeration_value(&self, invocation: &Invocation<'p>) -> Eval<'p> {
        match &invocation.args[..] {
            [Value::Scalar(name)] if name.value.text().is_some() => {
                Ok(Value::native(Native::Member(name.clone(), 0)))
            }
            _ => Err(invocation.unknown("Enumeration")),
        }
    }

    /// Numbers and names the members, once the object's body has run.
    pub(super) fn enumerate(&mut self, object: &Env<'p>, site: Site) -> Eval<'p, ()> {
        let mut id = 0;
        for slot in object.slots.data.borrow_mut().iter_mut() {
            match &slot.item {
                Item::Value(Value::Function(function)) if matches!(&**function, Function::Builtin(_, call) if call.name == "Value") =>
                {
                    slot.item = Item::Value(Value::native(Native::Member(slot.name.into(), id)));
                    id += 1;
                }
                Item::Value(Value::Native(native)) if let Native::Member(name, _) = &**native => {
                    slot.item = Item::Value(Value::native(Native::Member(name.clone(), id)));
                    id += 1;
                }
                Item::Value(_) => {
                    return Err(unsupported("other `val`s in an `Enumeration`", site));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn with_name(&mut self, object: &Env<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        let [wanted] = &invocation.args[..] else { return Err(invocation.unknown("Enumeration")) };
        for member in members(object) {
            let name = self.show(&member, invocation.site)?;
            if self.recorder.decide(&wanted.equality(&name.into()), invocation.site) {
                return Ok(member);
            }
        }
        let name = self.show(wanted, invocation.site)?.value;
        Err(throw(
            "NoSuchElementException",
            format!("No value found for '{name}'"),
            invocation.site,
        ))
    }
}
