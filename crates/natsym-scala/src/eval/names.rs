//! Finds what a name stands for.

use super::value::{Env, Item, Slot};
use super::{Eval, Machine, Value};
use crate::ir::Site;

impl<'p> Machine<'p> {
    /// The nearest definition of a name: in scope, imported from an object, or in a package object.
    pub(super) fn resolve(
        &mut self,
        name: &str,
        site: Site,
        env: &Env<'p>,
    ) -> Eval<'p, Option<(Env<'p>, Slot<'p>)>> {
        if let Some(found) =
            env.chain().find_map(|scope| scope.own(name).map(|slot| (scope.clone(), slot)))
        {
            return Ok(Some(found));
        }
        let imports = self.program.files[site.file as usize].imports.iter();
        for import in imports.filter(|it| it.alias == name || it.name == "_") {
            let original = if import.name == "_" { name } else { &import.name };
            let owner = simple_name(&import.owner);
            let owner = match env.chain().find_map(|scope| Some((scope, scope.own(owner)?.item))) {
                Some((_, Item::Value(value))) => value,
                Some((scope, Item::Class(class)))
                    if let Some(class) = super::object::companion(scope, &class.name) =>
                {
                    self.object(class, scope)?
                }
                _ if import.name != "_" => Value::Object(self.root.clone()),
                _ => continue,
            };
            match &owner {
                Value::Object(scope) if let Some(slot) = scope.own(original) => {
                    return Ok(Some((scope.clone(), slot)));
                }
                Value::Library("SparkSession") if import.name == "sparkContext" => {
                    let item = Item::Value(Value::Library("SparkContext"));
                    return Ok(Some((
                        env.clone(),
                        Slot { name: &import.alias, item, loose: false },
                    )));
                }
                _ => {}
            }
        }
        for class in self.program.classes.iter().filter(|class| class.is_package) {
            if let Value::Object(scope) = self.object(class, &self.root.clone())?
                && let Some(slot) = scope.own(name)
            {
                return Ok(Some((scope, slot)));
            }
        }
        Ok(None)
    }

    /// The library owner and the name that an unbound name stands for.
    pub(super) fn imported(&self, name: &'p str, site: Site) -> (&'p str, &'p str) {
        let imports = &self.program.files[site.file as usize].imports;
        if let Some(import) = imports.iter().find(|import| import.alias == name) {
            return (simple_name(&import.owner), &import.name);
        }
        let mut wildcards = imports
            .iter()
            .filter(|import| import.name == "_")
            .map(|import| simple_name(&import.owner));
        (wildcards.find(|owner| super::library::exports(owner, name)).unwrap_or(""), name)
    }
}

pub(super) fn simple_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or_default()
}
