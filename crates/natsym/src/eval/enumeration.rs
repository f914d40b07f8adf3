//! Objects that extend `Enumeration` with plain `val A, B = Value`.

use super::value::{Env, Function, Item};
use super::{Ask, Eval, Machine, Native, Value, throw, unsupported};
use crate::ir::Site;

impl<'p> Machine<'p> {
    /// Numbers and names the members, once the object's body has run.
    pub(super) fn enumerate(&mut self, object: &Env<'p>, site: Site) -> Eval<'p, ()> {
        let mut id = 0;
        for slot in object.slots.data.borrow_mut().iter_mut() {
            match &slot.item {
                Item::Value(Value::Function(function)) if matches!(&**function, Function::Builtin(_, call) if call.name == "Value") =>
                {
                    slot.item = Item::Value(Value::native(Native::Member(slot.name, id)));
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

    pub(super) fn with_name(&mut self, object: &Env<'p>, ask: &Ask<'p>) -> Eval<'p> {
        let [wanted] = &ask.args[..] else { return Err(ask.unknown("Enumeration")) };
        let slots = object.slots.data.borrow().clone();
        for slot in slots {
            if let Item::Value(member @ Value::Native(_)) = slot.item
                && self.decide(&wanted.equality(&slot.name.into()), ask.site)
            {
                return Ok(member);
            }
        }
        let name = self.show(wanted, ask.site)?.value;
        Err(throw("NoSuchElementException", format!("No value found for '{name}'"), ask.site))
    }
}
