//! Writes values as JSON, as json4s and Jackson do.

use super::json::Library;
use super::{Eval, Machine, Value, unsupported};
use crate::ir::Site;
use natsym_core::scalar::{Op, Prim, Term};

/// The members of an object, or with no names those of an array.
type Members<'p> = Vec<(Option<Value<'p>>, Value<'p>)>;

impl<'p> Machine<'p> {
    /// `indent` is the number of objects around the value, if it is to be pretty.
    pub(super) fn encode_json(
        &mut self,
        value: &Value<'p>,
        library: Library,
        indent: Option<usize>,
        site: Site,
    ) -> Eval<'p, Term> {
        self.spend(1, site)?;
        match value {
            Value::Scalar(term) => return self.encode_scalar(term, site),
            Value::Product("Some", inner) => {
                return self.encode_json(&inner[0], library, indent, site);
            }
            Value::Product("None", _) if library != Library::Json4s => return Ok("null".into()),
            _ => {}
        }
        let is_array = matches!(value, Value::Seq(_) | Value::Product(..));
        let inner = indent.map(|depth| depth + usize::from(!is_array));
        let mut written = Vec::new();
        for (key, value) in self.json_members(value, library, site)? {
            if library == Library::Json4s && matches!(value, Value::Product("None", _)) {
                continue;
            }
            let mut pieces = vec![self.encode_json(&value, library, inner, site)?];
            if let Some(key) = key {
                let (key, colon) =
                    (self.show(&key, site)?, if indent.is_some() { " : " } else { ":" });
                pieces.splice(..0, [self.encode_scalar(&key, site)?, colon.into()]);
            }
            written.push(self.op(Op::Concat, &pieces, site)?.into());
        }
        let [before, after] = [inner, indent].map(|depth| match depth {
            None => String::new(),
            Some(_) if is_array || written.is_empty() => " ".into(),
            Some(depth) => format!("\n{}", "  ".repeat(depth)),
        });
        let (open, close) = if is_array { ('[', ']') } else { ('{', '}') };
        let first = if written.is_empty() { "" } else { &before };
        let signs = [format!("{open}{first}"), format!(",{before}"), format!("{after}{close}")];
        self.join(&written, signs.map(Term::from), site)
    }

    fn encode_scalar(&mut self, term: &Term, site: Site) -> Eval<'p, Term> {
        let op = match &term.value {
            Prim::Str(text) if !text.contains(char::is_control) => Op::Quote,
            Prim::Null | Prim::Bool(_) | Prim::Int(_) | Prim::Long(_) => Op::Concat,
            Prim::Double(number) if number.is_finite() => Op::Concat,
            Prim::Str(_) | Prim::Double(_) => {
                return Err(
                    self.beyond("writing NaN, infinity or a control character as JSON", site)
                );
            }
            other => {
                return Err(unsupported(format!("writing a {} as JSON", other.type_name()), site));
            }
        };
        self.op(op, std::slice::from_ref(term), site)
    }

    fn json_members(
        &mut self,
        value: &Value<'p>,
        library: Library,
        site: Site,
    ) -> Eval<'p, Members<'p>> {
        Ok(match value {
            Value::Product("", parts) if library != Library::Json4s => {
                parts.iter().map(|it| (None, it.clone())).collect()
            }
            Value::Seq(_) => self.elements(value, site)?.into_iter().map(|it| (None, it)).collect(),
            Value::Table(table) if !table.is_set => {
                let pairs = self.elements(value, site)?.into_iter().map(|it| self.pair(&it, site));
                pairs
                    .map(|it| it.map(|(key, value)| (Some(key), value)))
                    .collect::<Eval<'p, _>>()?
            }
            Value::Object(object)
                if object.classes[0].body.is_empty()
                    && let Some((_, fields)) = object.as_case() =>
            {
                let names = object.classes[0].params.iter().map(|it| Some((*it.name).into()));
                names.zip(fields).collect()
            }
            _ => return Err(unsupported(format!("writing a {} as JSON", value.type_name()), site)),
        })
    }
}
