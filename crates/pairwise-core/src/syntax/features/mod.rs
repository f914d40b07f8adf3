//! Feature models. Each feature is a parameter with the values 0 and 1, and the tree and the
//! constraints alike become rules of [`Logic`].

pub(super) mod dimacs;
pub(super) mod featureide;
pub(super) mod uvl;

use testkit_model::{Diagnostic, Span};

use super::{Declaration, FeatureRule, Logic, Reader, ValueDeclaration, Word};
use crate::limits::MAX_NESTING;

/// How a feature's children depend on it. Each needs it, whatever the group.
#[derive(Clone, Copy)]
enum Group {
    Optional,
    Mandatory,
    /// It needs from the first to the second number of them.
    Between(usize, usize),
}

impl Group {
    const OR: Self = Self::Between(1, usize::MAX);
    const ALTERNATIVE: Self = Self::Between(1, 1);
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(format!("the constraint is nested more than {MAX_NESTING} deep")).at(span)
}

impl<'a> Reader<'a, '_> {
    /// Declares a feature and gives its place, unless reading has stopped.
    fn feature(&mut self, name: String, span: Span, is_abstract: bool) -> Option<usize> {
        let values = ["0", "1"].map(|value| ValueDeclaration::plain(value, span)).into();
        let plain = Declaration::plain(Word { text: "", span }, values);
        self.declare(Declaration { name: name.into(), order: is_abstract.then_some(0), ..plain });
        (!self.stopped()).then(|| self.document.parameters.len() - 1)
    }

    fn named_feature(&self, name: &str, span: Span) -> Result<Logic, Diagnostic> {
        self.places.get(&self.key(name)).map(|&place| Logic::On(place)).ok_or_else(|| {
            let names = self.document.parameters.iter().map(|parameter| &parameter.name);
            Diagnostic::error(format!("there is no feature `{name}`")).at(span).suggest(name, names)
        })
    }

    fn feature_constraint(&mut self, logic: Result<Logic, Diagnostic>, span: Span) {
        match logic {
            Ok(logic) => self.document.rules.push(FeatureRule { logic, span, meaning: None }),
            Err(error) => self.report_constraint(error),
        }
    }

    /// A rule of the tree, which is shown at the `feature` and completes a sentence about it.
    fn tree_rule(&mut self, logic: Logic, feature: usize, predicate: String) {
        let Declaration { name, span, .. } = &self.document.parameters[feature];
        let meaning = Some(format!("`{name}` {predicate}"));
        self.document.rules.push(FeatureRule { logic, span: *span, meaning });
    }

    fn root(&mut self, root: usize) {
        self.tree_rule(Logic::On(root), root, "is the root".into());
    }

    fn group(&mut self, parent: usize, group: Group, children: Vec<usize>) {
        use Logic::{Any, Count, Off, On};
        let name = self.document.parameters[parent].name.clone();
        for &child in &children {
            self.tree_rule(Any(vec![Off(child), On(parent)]), child, format!("needs `{name}`"));
            if matches!(group, Group::Mandatory) {
                let logic = Any(vec![Off(parent), On(child)]);
                self.tree_rule(logic, child, format!("is mandatory under `{name}`"));
            }
        }
        let Group::Between(least, most) = group else { return };
        if most < children.len() {
            let logic = Count { features: children.clone(), least: 0, most };
            self.tree_rule(logic, parent, format!("allows at most {most} of its group"));
        }
        if least > 0 {
            let enough = Count { least, most: children.len(), features: children };
            let logic = Any(vec![Off(parent), enough]);
            self.tree_rule(logic, parent, format!("needs at least {least} of its group"));
        }
    }
}
