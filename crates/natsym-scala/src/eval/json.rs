//! Reads JSON as json4s and Jackson do, for values of the types that the job expects.

use std::cell::Cell;

use super::construct::seq_kind;
use super::value::Args;
use super::{Eval, Invocation, Machine, Native, SeqKind, Value, throw, unsupported};
use crate::SparkVersion;
use crate::ir::{Class, Site, Type};
use natsym_core::scalar::json::{self, Kind};
use natsym_core::scalar::{Cmp, Num, Op, Prim, Term};
use natsym_core::trace::Hazard;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    Json4s,
    /// It refuses members that a class lacks, unless it `skips_unknown`.
    Jackson {
        skips_unknown: bool,
    },
}

/// The library behind a `JsonNode`.
const NODES: Library = Library::Jackson { skips_unknown: false };

/// A `JValue` or a `JsonNode`.
pub struct Json {
    pub text: Term,
    library: Library,
}

fn node<'p>(text: Term, library: Library) -> Value<'p> {
    Value::native(Native::Json(Json { text, library }))
}

fn is(text: &Term, kind: Kind) -> Term {
    Term::of(Op::IsJson(kind), std::slice::from_ref(text))
}

fn member(text: &Term, key: impl Into<Term>) -> Term {
    Term::of(Op::Member, &[text.clone(), key.into()])
}

fn named(name: &str) -> Type {
    Type { name: name.into(), args: Vec::new() }
}

/// `JNothing` or `JNull`.
pub(super) fn constant<'p>(name: &str) -> Value<'p> {
    node(if name == "JNull" { "null" } else { "" }.into(), Library::Json4s)
}

/// Jackson's `ObjectMapper`.
#[derive(Default)]
pub struct Mapper {
    skips_unknown: Cell<bool>,
    knows_scala: Cell<bool>,
}

impl<'p> Machine<'p> {
    fn parse_json(&mut self, text: &Term, library: Library, site: Site) -> Eval<'p> {
        if self.recorder.guard(&is(text, Kind::Valid), Hazard::BadValue, site) {
            return Ok(node(text.clone(), library));
        }
        let source = text.value.to_string();
        Err(match source.trim_ascii().chars().next() {
            Some(first) if first.is_alphabetic() && !json::starts_well(&source) => {
                throw("JsonParseException", "Unrecognized token", site)
            }
            // Which exception it is depends on where the text goes wrong.
            Some('{') if self.recorder.catching > 0 && !json::starts_well(&source) => {
                throw("JsonProcessingException", "Malformed JSON", site)
            }
            _ => self.beyond("this text, which is not one JSON value", site),
        })
    }

    /// Goes on only with JSON of this kind, as each library has its own ways with the others.
    fn assume_kind(&mut self, text: &Term, kind: Kind, site: Site) -> Eval<'p, ()> {
        match self.recorder.guard(&is(text, kind), Hazard::Assumption, site) {
            true => Ok(()),
            false => Err(self
                .beyond(&format!("`{}` where the job expects JSON's {kind:?}", text.value), site)),
        }
    }

    fn json_member(&mut self, object: &Term, key: &Term, site: Site) -> Eval<'p, Term> {
        let source = object.value.to_string();
        if json::members(&source).iter().filter(|it| it.0 == key.value).count() > 1 {
            return Err(self.beyond("a JSON member that is given twice", site));
        }
        Ok(member(object, key.clone()))
    }

    fn json_elements(&mut self, array: &Term, site: Site) -> Eval<'p, Vec<Term>> {
        self.assume_kind(array, Kind::Array, site)?;
        let size = Term::of(Op::Size, std::slice::from_ref(array));
        self.recorder.decide(&size.compare(Cmp::Gt, &0.into()), site);
        let source = array.value.to_string();
        let element = |(key, text): (Prim, &str)| {
            Term::derived(Op::Member, &[array.clone(), key.into()], text.into())
        };
        self.recorder.concretize(&size);
        Ok(json::members(&source).into_iter().map(element).collect())
    }

    fn json_scalar(&mut self, text: &Term, ty: &str, site: Site) -> Eval<'p> {
        let (kind, op) = match (ty, Num::named(ty)) {
            ("String", _) => (Kind::String, Op::Unquote),
            ("Boolean", _) => (Kind::Boolean, Op::ParseBool),
            (_, Some(num @ (Num::Int | Num::Long))) => (Kind::Whole, Op::Parse(num)),
            (_, Some(num @ Num::Double)) => (Kind::Number, Op::Parse(num)),
            _ => return Err(unsupported(format!("reading JSON as a `{ty}`"), site)),
        };
        self.assume_kind(text, kind, site)?;
        match Term::of(op, std::slice::from_ref(text)) {
            Term { value: Prim::Null, .. } => {
                Err(self.beyond("a number too large for its type", site))
            }
            value if kind == Kind::Boolean => Ok(self.recorder.decide(&value, site).into()),
            value => Ok(value.into()),
        }
    }

    /// The JSON as a value of a declared type.
    fn decode_json(&mut self, text: &Term, ty: &Type, library: Library, site: Site) -> Eval<'p> {
        self.spend(1, site)?;
        let is_json4s = library == Library::Json4s;
        if let ("Option", [inner]) = (&*ty.name, &ty.args[..]) {
            let is_absent =
                Term::junction(Op::Or, [Kind::Missing, Kind::Null].map(|it| is(text, it)));
            return match self.recorder.decide(&is_absent, site) {
                true => Ok(Value::option(None)),
                false => Ok(Value::wrap("Some", self.decode_json(text, inner, library, site)?)),
            };
        }
        if let (Some(kind), [inner]) = (seq_kind(&ty.name), &ty.args[..]) {
            if self.recorder.decide(&is(text, Kind::Missing), site) {
                return match self.program.spark {
                    _ if is_json4s => Ok(self.seq(kind, Vec::new())),
                    SparkVersion::Three => Ok(Prim::Null.into()),
                    // It is `null` in Spark 4.0, and empty from Jackson 2.19 on.
                    SparkVersion::Four => {
                        Err(self.beyond("a collection that Jackson misses", site))
                    }
                };
            }
            let items = self.json_elements(text, site)?;
            let items = items.iter().map(|it| self.decode_json(it, inner, library, site));
            let items = items.collect::<Eval<'p, _>>()?;
            return Ok(self.seq(kind, items));
        }
        if !is_json4s && self.recorder.decide(&is(text, Kind::Missing), site) {
            return Ok(ty.zero().into());
        }
        let class = self.find_class(&ty.name, site, &self.root.clone())?;
        if class.is_none()
            && !self.recorder.guard(&is(text, Kind::Missing).negated(), Hazard::ShortRow, site)
        {
            return Err(throw(
                "MappingException",
                "Did not find value which can be converted",
                site,
            ));
        }
        if ty.name == "String"
            && !self.recorder.guard(&is(text, Kind::Null).negated(), Hazard::Assumption, site)
        {
            return Ok(Prim::Null.into());
        }
        match class {
            Some((class, scope)) if class.is_case => {
                let fields = self.decode_fields(text, class, library, site)?;
                self.instantiate(class, &scope, fields, site)
            }
            _ => self.json_scalar(text, &ty.name, site),
        }
    }

    fn decode_fields(
        &mut self,
        text: &Term,
        class: &'p Class,
        library: Library,
        site: Site,
    ) -> Eval<'p, Args<'p>> {
        self.assume_kind(text, Kind::Object, site)?;
        let is_field = |key: &Prim| class.params.iter().any(|it| key.text() == Some(&it.name));
        if library == NODES
            && !json::members(&text.value.to_string()).iter().all(|it| is_field(&it.0))
        {
            return Err(throw("UnrecognizedPropertyException", "Unrecognized field", site));
        }
        let mut fields = Args::default();
        for (at, param) in class.params.iter().enumerate() {
            let text = self.json_member(text, &(*param.name).into(), site)?;
            // Each field's decisions are its own.
            let context = self.recorder.context;
            self.recorder.context = natsym_core::trace::mix(context, at as u64);
            let takes_default =
                param.default.is_some() && self.recorder.decide(&is(&text, Kind::Missing), site);
            let value = (!takes_default).then(|| self.decode_json(&text, &param.ty, library, site));
            self.recorder.context = context;
            if let Some(value) = value {
                fields.names.push((fields.values.len(), &param.name));
                fields.values.push(value?);
            }
        }
        Ok(fields)
    }

    /// json4s's `JsonMethods` and `Serialization`.
    pub(super) fn json_function(&mut self, owner: &str, invocation: &Invocation<'p>) -> Eval<'p> {
        let (site, library) = (invocation.site, Library::Json4s);
        Ok(match (invocation.name, &invocation.args[..], invocation.types) {
            ("parse", [Value::Scalar(text)], _) => self.parse_json(text, library, site)?,
            ("parseOpt", [Value::Scalar(text)], _) => {
                let tried = self.try_to(|machine| {
                    Ok(Value::wrap("Success", machine.parse_json(text, library, site)?))
                })?;
                self.member(&tried, "toOption", site)?
            }
            ("read", [Value::Scalar(text)], [ty]) => {
                self.parse_json(text, library, site)?;
                self.decode_json(text, ty, library, site)?
            }
            ("write" | "writePretty", [value] | [value, Value::Library("DefaultFormats")], _) => {
                self.encode_json(
                    value,
                    library,
                    (invocation.name == "writePretty").then_some(0),
                    site,
                )?
                .into()
            }
            _ => return Err(invocation.unknown(owner)),
        })
    }

    pub(super) fn mapper_method(
        &mut self,
        this: Value<'p>,
        Mapper { skips_unknown, knows_scala }: &Mapper,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let (site, library) =
            (invocation.site, Library::Jackson { skips_unknown: skips_unknown.get() });
        Ok(match (invocation.name, &invocation.args[..]) {
            ("registerModule", [Value::Library("DefaultScalaModule")]) => {
                knows_scala.set(true);
                this
            }
            (
                "configure" | "disable",
                [Value::Library("FAIL_ON_UNKNOWN_PROPERTIES"), fails @ ..],
            ) => {
                skips_unknown.set(!fails.iter().any(|it| it.prim().is_some_and(Prim::is_true)));
                this
            }
            ("readTree", [Value::Scalar(text)]) => self.parse_json(text, NODES, site)?,
            _ if !knows_scala.get() => {
                return Err(unsupported("this use of a mapper without `DefaultScalaModule`", site));
            }
            ("readValue", [Value::Scalar(text), Value::Native(class)])
                if let Native::ClassOf(ty) = **class =>
            {
                self.parse_json(text, library, site)?;
                self.decode_json(text, ty, library, site)?
            }
            ("writeValueAsString", [value]) => self.encode_json(value, library, None, site)?.into(),
            _ => return Err(invocation.unknown("ObjectMapper")),
        })
    }

    pub(super) fn json_method(&mut self, json: &Json, invocation: &Invocation<'p>) -> Eval<'p> {
        if json.library != Library::Json4s {
            return self.node_method(&json.text, invocation);
        }
        let (site, Json { text, library }) = (invocation.site, json);
        let optional = |ty: &Type| Type { name: "Option".into(), args: vec![ty.clone()] };
        Ok(match (invocation.name, &invocation.args[..], invocation.types) {
            ("\\", [Value::Scalar(key)], _) if !Kind::Array.holds(&text.value.to_string()) => {
                node(self.json_member(text, key, site)?, *library)
            }
            ("extract", [], [ty]) => self.decode_json(text, ty, *library, site)?,
            ("extractOpt", [], [ty])
                if ty.args.is_empty()
                    && self.find_class(&ty.name, site, &self.root.clone())?.is_none() =>
            {
                self.decode_json(text, &optional(ty), *library, site)?
            }
            ("extractOrElse", [otherwise @ Value::Scalar(_)], types) => {
                let ty = types.first().cloned().unwrap_or_else(|| named(&otherwise.type_name()));
                match self.decode_json(text, &optional(&ty), *library, site)? {
                    Value::Product("Some", found) => found[0].clone(),
                    _ => self.conform(otherwise.clone(), &ty),
                }
            }
            ("children", [], _) => {
                let items = self.json_elements(text, site)?;
                self.seq(SeqKind::List, items.into_iter().map(|it| node(it, *library)).collect())
            }
            _ => return Err(invocation.unknown("JValue")),
        })
    }

    /// What `JString(..)` and its kin take out of a `JValue`, if it is of their kind.
    pub(super) fn unapply_json(
        &mut self,
        json: &Json,
        name: &'p str,
        site: Site,
    ) -> Eval<'p, Option<Value<'p>>> {
        let text = &json.text;
        let (test, ty) = match name {
            "JString" => (is(text, Kind::String), "String"),
            "JBool" => (is(text, Kind::Boolean), "Boolean"),
            "JInt" => (is(text, Kind::Whole), "Long"),
            "JDouble" => {
                let tests = [is(text, Kind::Number), is(text, Kind::Whole).negated()];
                (Term::junction(Op::And, tests), "Double")
            }
            "JArray" => (is(text, Kind::Array), ""),
            _ => return Err(unsupported(format!("the pattern `{name}` on a JValue"), site)),
        };
        if !self.recorder.decide(&test, site) {
            return Ok(None);
        }
        if name == "JArray" {
            return self
                .json_method(json, &Invocation::new("children", Vec::new(), site))
                .map(Some);
        }
        let value = self.json_scalar(text, ty, site)?;
        Ok(Some(if name == "JInt" {
            Value::native(Native::Big(self.big(&value, true, site)?))
        } else {
            value
        }))
    }

    /// The methods of Jackson's `JsonNode`.
    fn node_method(&mut self, text: &Term, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.site;
        Ok(match (invocation.name, &invocation.args[..]) {
            ("path" | "get" | "has" | "hasNonNull", [Value::Scalar(key)]) => {
                let found = self.json_member(text, key, site)?;
                let is_there = is(&found, Kind::Missing).negated();
                match invocation.name {
                    "has" => is_there.into(),
                    "hasNonNull" => {
                        Term::junction(Op::And, [is_there, is(&found, Kind::Null).negated()]).into()
                    }
                    "get" if !self.recorder.decide(&is_there, site) => Prim::Null.into(),
                    _ => node(found, NODES),
                }
            }
            ("isMissingNode", []) => is(text, Kind::Missing).into(),
            ("isNull", []) => is(text, Kind::Null).into(),
            ("isTextual", []) => is(text, Kind::String).into(),
            ("isNumber", []) => is(text, Kind::Number).into(),
            ("isArray", []) => is(text, Kind::Array).into(),
            ("size", []) => Term::of(Op::Size, std::slice::from_ref(text)).into(),
            ("elements" | "iterator" | "asScala", []) => {
                let is_missing = self.recorder.decide(&is(text, Kind::Missing), site);
                let items = if is_missing { Vec::new() } else { self.json_elements(text, site)? };
                let kind =
                    if invocation.name == "asScala" { SeqKind::Values } else { SeqKind::Iterator };
                self.seq(kind, items.into_iter().map(|it| node(it, NODES)).collect())
            }
            ("asText", [])
                if Kind::Whole.holds(&text.value.to_string())
                    || text.value.text() == Some("null") =>
            {
                self.recorder.concretize(text).into()
            }
            (name, otherwise @ ([] | [_])) if let Some(ty) = name.strip_prefix("as") => {
                let ty = named(if ty == "Text" { "String" } else { ty });
                match self.recorder.decide(&is(text, Kind::Missing), site) {
                    true if let [given] = otherwise => self.conform(given.clone(), &ty),
                    true if ty.name == "String" => "".into(),
                    true => ty.zero().into(),
                    false => self.json_scalar(text, &ty.name, site)?,
                }
            }
            _ => return Err(invocation.unknown("JsonNode")),
        })
    }
}
