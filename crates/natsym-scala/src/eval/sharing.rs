//! State that Spark or a wrapper shares. natsym holds a copy of it, and so refuses a change.

use super::value::Item;
use super::{Machine, SHARED, Value};
use crate::ir::ClassKind;

impl<'p> Machine<'p> {
    /// Marks what can change within a value as shared.
    pub(super) fn share(&self, value: &Value<'p>) {
        match value {
            Value::Product(_, parts) => parts.iter().for_each(|part| self.share(part)),
            Value::Seq(seq) if seq.cells().born.replace(SHARED) != SHARED => {
                seq.items().iter().for_each(|item| self.share(item))
            }
            Value::Table(table) if table.entries.born.replace(SHARED) != SHARED => {
                table.members().iter().for_each(|it| self.share(&it.1))
            }
            Value::Object(object)
                if object.classes[0].kind == ClassKind::Class
                    && object.slots.born.replace(SHARED) != SHARED =>
            {
                for slot in object.slots.data.borrow().iter() {
                    if let Item::Value(field) = &slot.item {
                        self.share(field);
                    }
                }
            }
            _ => {}
        }
    }
}
