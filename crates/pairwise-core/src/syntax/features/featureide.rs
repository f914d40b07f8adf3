//! FeatureIDE's `model.xml`.

use roxmltree::{Document, Node};
use testkit_model::{Diagnostic, Span};

use super::{Group, Logic, too_deep};
use crate::{limits::MAX_NESTING, syntax::Reader};

/// The XML parser recurses.
const MAX_DEPTH: usize = 300;
/// Elements that say nothing of which features go together.
const REMARKS: [&str; 5] = ["description", "graphics", "attribute", "property", "tags"];

pub(in crate::syntax) fn recognises(text: &str) -> bool {
    text.trim_start().starts_with('<')
        && (text.contains("<featureModel") || text.contains("<extendedFeatureModel"))
}

fn tag<'t>(node: Node<'_, 't>) -> &'t str {
    node.tag_name().name()
}

fn parts<'a, 't>(node: Node<'a, 't>) -> impl DoubleEndedIterator<Item = Node<'a, 't>> {
    node.children().filter(|child| child.is_element() && !REMARKS.contains(&tag(*child)))
}

fn opening(node: Node) -> Span {
    (node.range().start..node.range().start + 1 + tag(node).len()).into()
}

fn is_set(node: Node, attribute: &str) -> bool {
    node.attribute(attribute) == Some("true")
}

/// The first element that lies too deep.
fn too_deep_element(text: &str) -> Option<Span> {
    let mut depth = 0usize;
    let element = text.split('<').skip(1).find(|element| {
        let inside = element.rsplit_once('>').map_or(*element, |(inside, _)| inside);
        match inside.chars().next() {
            Some('/') => depth = depth.saturating_sub(1),
            Some('!' | '?') => {}
            _ => depth += usize::from(!inside.ends_with('/')),
        }
        depth > MAX_DEPTH
    });
    element.map(|element| Span::of(&element[..0], text))
}

impl Reader<'_, '_> {
    pub(in crate::syntax) fn featureide(&mut self) {
        self.document.case_sensitive = true;
        if let Some(span) = too_deep_element(self.text) {
            let message = format!("the XML is nested more than {MAX_DEPTH} deep");
            return self.document.faults.too_large(Diagnostic::error(message).at(span));
        }
        let xml = match Document::parse(self.text) {
            Ok(xml) => xml,
            Err(error) => {
                return self.report(Diagnostic::error(format!("the XML is malformed: {error}")));
            }
        };
        let sections = |name| parts(xml.root_element()).filter(move |&node| tag(node) == name);
        for root in sections("struct").flat_map(parts) {
            if let Some(root) = self.xml_feature(root) {
                self.root(root);
            }
        }
        let is_constraints =
            |node: Node| tag(node) == "constraints" && node.parent() == Some(xml.root_element());
        let is_stray =
            |node: &Node| tag(*node) == "rule" && !node.parent().is_some_and(is_constraints);
        if let Some(rule) = xml.descendants().find(is_stray) {
            let message = "this `rule` is not in the model's `constraints`";
            return self.report_constraint(Diagnostic::error(message).at(opening(rule)));
        }
        for rule in sections("constraints").flat_map(parts) {
            let logic = match parts(rule).collect::<Vec<_>>()[..] {
                _ if self.stopped() => return,
                [only] if tag(rule) == "rule" => self.xml_logic(only, 0),
                _ => {
                    Err(Diagnostic::error("expected a `rule` with one condition").at(opening(rule)))
                }
            };
            self.feature_constraint(logic, rule.range().into());
        }
    }

    fn xml_feature(&mut self, node: Node) -> Option<usize> {
        let ("feature" | "and" | "or" | "alt", Some(name)) =
            (tag(node), node.attribute_node("name"))
        else {
            let message = "expected `feature`, `and`, `or` or `alt`, with a `name`";
            self.report(Diagnostic::error(message).at(opening(node)));
            return None;
        };
        let place =
            self.feature(name.value().into(), name.range().into(), is_set(node, "abstract"))?;
        let (mut members, mut mandatory) = (Vec::new(), Vec::new());
        let group = match tag(node) {
            "or" => Group::OR,
            "alt" => Group::ALTERNATIVE,
            _ => Group::Optional,
        };
        for child in parts(node) {
            // FeatureIDE writes `mandatory` in the other groups too, where it means nothing.
            let is_mandatory = matches!(group, Group::Optional) && is_set(child, "mandatory");
            if is_mandatory { &mut mandatory } else { &mut members }
                .extend(self.xml_feature(child));
        }
        self.group(place, Group::Mandatory, mandatory);
        if !members.is_empty() {
            self.group(place, group, members);
        }
        Some(place)
    }

    fn xml_logic(&self, node: Node, depth: usize) -> Result<Logic, Diagnostic> {
        if depth > MAX_NESTING {
            return Err(too_deep(opening(node)));
        } else if tag(node) == "var" {
            return self.named_feature(node.text().unwrap_or_default(), node.range().into());
        }
        let (mut operands, mut pending) = (Vec::new(), Vec::from_iter(parts(node).rev()));
        while let Some(part) = pending.pop() {
            // A chain of one operator is saved as a nest.
            match tag(part) {
                own @ ("conj" | "disj") if own == tag(node) => pending.extend(parts(part).rev()),
                _ => operands.push(self.xml_logic(part, depth + 1)?),
            }
        }
        let pair = |operands: Vec<Logic>| <[Logic; 2]>::try_from(operands).ok();
        let logic = match (tag(node), operands.len()) {
            ("conj", 1..) => Some(Logic::All(operands)),
            ("disj", 1..) => Some(Logic::Any(operands)),
            ("not", 1) => operands.pop().map(|inner| Logic::Not(Box::new(inner))),
            ("imp", _) => pair(operands).map(|[condition, then]| condition.implies(then)),
            ("eq", _) => pair(operands).map(|sides| Logic::Same(Box::new(sides))),
            ("atmost1", _) => at_most_one(&operands),
            _ => None,
        };
        logic.ok_or_else(|| {
            let error = Diagnostic::error(format!("this `{}` is no condition", tag(node)));
            error.at(opening(node)).help(
                "use `var`, `not` of one part, `imp` or `eq` of two, `conj`, `disj`, or `atmost1` of distinct `var`s",
            )
        })
    }
}

fn at_most_one(operands: &[Logic]) -> Option<Logic> {
    let place = |logic: &Logic| if let Logic::On(place) = logic { Some(*place) } else { None };
    let mut features: Vec<usize> = operands.iter().map(place).collect::<Option<_>>()?;
    features.sort_unstable();
    features.is_sorted_by(|a, b| a < b).then_some(Logic::Count { features, least: 0, most: 1 })
}
