//! What natsym's eager evaluation and copied values would get wrong, and so is refused: effects
//! within a lazy collection's function, and changes to state that Spark or a wrapper shares.

use super::value::{Item, births};
use super::{Eval, Machine, SHARED, Stop, Value};
use crate::ir::{ClassKind, Drain, Site};

impl<'p> Machine<'p> {
    /// Runs at once what Scala would run only as its elements are needed.
    pub(super) fn eagerly(
        &mut self,
        drain: Drain,
        site: Site,
        work: impl FnOnce(&mut Self) -> Eval<'p>,
    ) -> Eval<'p> {
        let (printed, start) = (self.printed.len(), births());
        let outer = std::mem::replace(&mut self.oldest_edited, u64::MAX);
        let result = work(self);
        // State that is born within the function is its own.
        let has_effects = self.printed.len() > printed || self.oldest_edited < start;
        self.oldest_edited = self.oldest_edited.min(outer);
        let throws = result.as_ref().is_err_and(|stop| matches!(**stop, Stop::Throw(..)));
        match drain {
            Drain::AtOnce => result,
            _ if has_effects => {
                Err(self.beyond("effects in the function of a lazy collection", site))
            }
            Drain::Unknown if throws => {
                Err(self.beyond("a failure in the function of a lazy collection", site))
            }
            _ => result,
        }
    }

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
