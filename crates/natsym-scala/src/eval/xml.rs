//! `scala.xml`'s loading of a string, and the selections in what it gives.

use super::{Eval, Invocation, Machine, Native, SeqKind, Value, throw, unsupported};
use crate::ir::Site;
use natsym_core::scalar::{Cmp, Op, Term, xml};
use natsym_core::trace::Hazard;

/// An `Elem` or a `NodeSeq`.
pub struct Nodes {
    text: Term,
    is_attribute: bool,
}

fn nodes<'p>(text: Term, is_attribute: bool) -> Value<'p> {
    Value::native(Native::Xml(Nodes { text, is_attribute }))
}

impl Nodes {
    fn content(&self) -> Term {
        Term::of(Op::Text, std::slice::from_ref(&self.text))
    }
}

impl<'p> Machine<'p> {
    pub(super) fn load_xml(&mut self, text: &Term, site: Site) -> Eval<'p> {
        let is_valid = self.op(Op::IsXml, std::slice::from_ref(text), site)?;
        let source = text.value.to_string();
        // Java's parser passes over a prefix that no one declared, and a label then lacks it.
        let has_prefix = source.split('<').skip(1).any(|tag| {
            tag.split(['"', '\''])
                .step_by(2)
                .any(|it| it.split('>').next().is_some_and(|it| it.contains(':')))
        });
        match self.recorder.guard(&is_valid, Hazard::BadValue, site) {
            _ if has_prefix || source.contains("<!DOCTYPE") => {
                Err(self.beyond("XML with a namespace or a DTD", site))
            }
            true => Ok(nodes(text.clone(), false)),
            false => Err(throw("SAXParseException", "The text is not well-formed XML", site)),
        }
    }

    pub(super) fn show_xml(&mut self, shown: &Nodes, site: Site) -> Eval<'p, Term> {
        if !shown.is_attribute {
            return Err(unsupported("printing an XML element", site));
        }
        xml::ESCAPES.into_iter().try_fold(shown.content(), |text, (sign, name)| {
            self.op(Op::Replace, &[text, sign.into(), name.into()], site)
        })
    }

    /// Each node. One that is alone keeps its term.
    pub(super) fn xml_items(&mut self, all: &Nodes, site: Site) -> Vec<Value<'p>> {
        self.recorder.decide(&all.text.compare(Cmp::Ne, &"".into()), site);
        let items = xml::elements(&self.recorder.concretize(&all.text).to_string());
        match items.len() {
            1 => vec![nodes(all.text.clone(), all.is_attribute)],
            _ => items.into_iter().map(|it| nodes(it.into(), all.is_attribute)).collect(),
        }
    }

    pub(super) fn xml_method(&mut self, this: &Nodes, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.site;
        Ok(match (invocation.name, &invocation.args[..]) {
            ("text", []) => this.content().into(),
            ("\\" | "\\\\", [Value::Scalar(name)])
                if let Some(label) = name.value.text()
                    && label != "_" =>
            {
                let (is_deep, is_attribute) = (invocation.name != "\\", label.starts_with('@'));
                // Scala looks for an attribute only in a node that is alone.
                let is_void = is_attribute
                    && !is_deep
                    && xml::elements(&this.text.value.to_string()).len() > 1;
                let found = Term::of(Op::Select { is_deep }, &[this.text.clone(), name.clone()]);
                nodes(if is_void { "".into() } else { found }, is_attribute)
            }
            ("\\@" | "attribute", [Value::Scalar(name)]) => {
                let name = format!("@{}", self.recorder.concretize(name));
                let found = self.xml_method(this, &invocation.instead("\\", vec![name.into()]))?;
                if invocation.name != "attribute" {
                    return self.member(&found, "text", site);
                }
                let is_there = self.member(&found, "nonEmpty", site)?;
                Value::option(self.truth(&is_there, site)?.then_some(found))
            }
            ("isEmpty", []) => this.text.compare(Cmp::Eq, &"".into()).into(),
            ("nonEmpty", []) => this.text.compare(Cmp::Ne, &"".into()).into(),
            _ => {
                let items = self.xml_items(this, site);
                self.send(
                    &self.seq(SeqKind::List, items),
                    invocation.name,
                    invocation.args.clone(),
                    site,
                )?
            }
        })
    }
}
