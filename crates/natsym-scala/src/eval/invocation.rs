//! A call of a library method.

use super::{Stop, Value, unsupported};
use crate::ir::{Site, Type};
use natsym_core::scalar::Term;

/// The call, with all its argument lists run together.
pub struct Invocation<'p> {
    pub name: &'p str,
    pub args: Vec<Value<'p>>,
    pub types: &'p [Type],
    /// The job's implicit orderings that are in scope, if the method takes one.
    pub implicit: Option<Value<'p>>,
    pub site: Site,
    pub name_site: Site,
}

impl<'p> Invocation<'p> {
    pub fn new(name: &'p str, args: Vec<Value<'p>>, site: Site) -> Self {
        Self { name, args, types: &[], implicit: None, site, name_site: site }
    }

    /// Another call at the same place.
    pub fn instead(&self, name: &'p str, args: Vec<Value<'p>>) -> Self {
        Self { name, args, implicit: self.implicit.clone(), ..*self }
    }

    /// The ordering that is `given`, or else the implicit one. `None` is the natural order.
    pub fn ordering(&self, given: Option<&Value<'p>>) -> Option<Value<'p>> {
        given.or(self.implicit.as_ref()).cloned()
    }

    pub fn unknown(&self, owner: &str) -> Box<Stop<'p>> {
        let types: Vec<_> = self.args.iter().map(Value::type_name).collect();
        let list = if types.is_empty() { String::new() } else { format!("({})", types.join(", ")) };
        let dot = if owner.is_empty() { "" } else { "." };
        let hint =
            if owner.is_empty() { ", or cannot find it in the job's source tree" } else { "" };
        unsupported(format!("`{owner}{dot}{}{list}`{hint}", self.name), self.name_site)
    }

    /// The arguments, if all are scalars.
    pub fn terms(&self) -> Option<Vec<Term>> {
        self.args.iter().map(|arg| arg.term().cloned()).collect()
    }
}
