//! Pattern matching.

use super::value::{Env, Item, Seq, Slot};
use super::{Eval, Machine, Native, SeqKind, Value, failed, unsupported};
use crate::SparkVersion;
use crate::ir::{Case, Pattern, PatternKind, Site};
use natsym_core::scalar::{Cmp, Num, Op, Prim, Term, regex};

/// Each exception that the evaluator or a job may throw, with its parent and its package.
#[rustfmt::skip]
const EXCEPTIONS: &[(&str, &str, &str)] = &[
    ("Throwable", "", "java.lang"),
    ("Error", "Throwable", "java.lang"),
    ("AssertionError", "Error", "java.lang"),
    ("Exception", "Throwable", "java.lang"),
    ("IOException", "Exception", "java.io"),
    ("FileNotFoundException", "IOException", "java.io"),
    ("InterruptedException", "Exception", "java.lang"),
    ("JsonProcessingException", "IOException", "com.fasterxml.jackson.core"),
    ("JsonParseException", "JsonProcessingException", "com.fasterxml.jackson.core"),
    ("UnrecognizedPropertyException", "JsonProcessingException", "com.fasterxml.jackson.databind.exc"),
    ("SAXException", "Exception", "org.xml.sax"),
    ("SAXParseException", "SAXException", "org.xml.sax"),
    ("MappingException", "Exception", "org.json4s"),
    ("MalformedURLException", "IOException", "java.net"),
    ("ParseException", "Exception", "java.text"),
    ("SparkException", "Exception", "org.apache.spark"),
    ("RuntimeException", "Exception", "java.lang"),
    ("ArithmeticException", "RuntimeException", "java.lang"),
    ("ClassCastException", "RuntimeException", "java.lang"),
    ("DateTimeException", "RuntimeException", "java.time"),
    ("DateTimeParseException", "DateTimeException", "java.time.format"),
    ("IllegalArgumentException", "RuntimeException", "java.lang"),
    ("IllegalFormatConversionException", "IllegalArgumentException", "java.util"),
    ("MissingFormatArgumentException", "IllegalArgumentException", "java.util"),
    ("NumberFormatException", "IllegalArgumentException", "java.lang"),
    ("IllegalStateException", "RuntimeException", "java.lang"),
    ("IndexOutOfBoundsException", "RuntimeException", "java.lang"),
    ("ArrayIndexOutOfBoundsException", "IndexOutOfBoundsException", "java.lang"),
    ("StringIndexOutOfBoundsException", "IndexOutOfBoundsException", "java.lang"),
    ("MatchError", "RuntimeException", "scala"),
    ("NoSuchElementException", "RuntimeException", "java.util"),
    ("NullPointerException", "RuntimeException", "java.lang"),
    ("UnsupportedOperationException", "RuntimeException", "java.lang"),
];

pub(super) fn exception_package(class: &str) -> Option<&'static str> {
    EXCEPTIONS.iter().find(|it| it.0 == class).map(|it| it.2)
}

fn descends(class: &str, ancestor: &str) -> bool {
    class == ancestor || EXCEPTIONS.iter().any(|it| it.0 == class && descends(it.1, ancestor))
}

impl<'p> Machine<'p> {
    pub(super) fn must_match(
        &mut self,
        cases: &'p [Case],
        subject: &Value<'p>,
        env: &Env<'p>,
        site: Site,
    ) -> Eval<'p> {
        let result = self.first_match(cases, subject, env)?;
        result.ok_or_else(|| {
            self.no_match(subject, cases.first().map_or(site, |case| case.pattern.site))
        })
    }

    pub(super) fn first_match(
        &mut self,
        cases: &'p [Case],
        subject: &Value<'p>,
        env: &Env<'p>,
    ) -> Eval<'p, Option<Value<'p>>> {
        let Some((case, scope)) = self.first_case(cases, subject, env)? else { return Ok(None) };
        let value = self.eval(&case.body, &scope)?;
        let others = cases.iter().filter(|other| !std::ptr::eq(*other, case));
        Ok(Some(self.widen_to_cases(value, others, subject, env)))
    }

    /// The case that is taken, and the scope of its names.
    pub(super) fn first_case(
        &mut self,
        cases: &'p [Case],
        subject: &Value<'p>,
        env: &Env<'p>,
    ) -> Eval<'p, Option<(&'p Case, Env<'p>)>> {
        for case in cases {
            let scope = self.scope(env);
            let taken = self.bind(&case.pattern, subject, &scope)?
                && case.guard.as_ref().map_or(Ok(true), |guard| self.holds(guard, &scope))?;
            if let Some(branch) = case.branch {
                self.recorder.cover(branch, taken);
            }
            if taken {
                return Ok(Some((case, scope)));
            }
        }
        Ok(None)
    }

    pub(super) fn bind(
        &mut self,
        pattern: &'p Pattern,
        value: &Value<'p>,
        scope: &Env<'p>,
    ) -> Eval<'p, bool> {
        let site = pattern.site;
        Ok(match &pattern.kind {
            PatternKind::Any => true,
            PatternKind::Bind(name, inner) => {
                self.declare(scope, name, Item::Value(value.clone()));
                self.bind(inner, value, scope)?
            }
            PatternKind::Typed(inner, ty) => {
                self.is_instance(value, &ty.name, site)? && self.bind(inner, value, scope)?
            }
            PatternKind::Equal(expr) => {
                let equality = match (value, self.eval(expr, scope)?) {
                    (Value::Seq(seq), Value::Seq(other)) if other.items().is_empty() => {
                        seq.length().compare(Cmp::Eq, &0.into())
                    }
                    (_, Value::Function(_)) => {
                        return Err(unsupported("this name in a pattern", site));
                    }
                    (_, constant) => value.equality(&constant),
                };
                self.recorder.decide(&equality, site)
            }
            PatternKind::Tuple(parts) => match value {
                Value::Product("", values) => self.bind_all(parts, values, scope)?,
                _ => false,
            },
            PatternKind::Either(choices) => {
                for choice in choices {
                    if self.bind(choice, value, scope)? {
                        return Ok(true);
                    }
                }
                false
            }
            PatternKind::Extract { name, parts, rest } => {
                self.extract(name, parts, rest.as_deref(), value, scope, site)?
            }
        })
    }

    fn bind_all(
        &mut self,
        patterns: &'p [Pattern],
        values: &[Value<'p>],
        scope: &Env<'p>,
    ) -> Eval<'p, bool> {
        for (pattern, value) in patterns.iter().zip(values) {
            if !self.bind(pattern, value, scope)? {
                return Ok(false);
            }
        }
        Ok(patterns.len() == values.len())
    }

    fn extract(
        &mut self,
        name: &'p str,
        parts: &'p [Pattern],
        rest: Option<&'p Pattern>,
        value: &Value<'p>,
        scope: &Env<'p>,
        site: Site,
    ) -> Eval<'p, bool> {
        let extractor = match self.resolve(name, site, scope)? {
            Some((_, Slot { item: Item::Value(extractor), .. })) => Some(extractor),
            Some((owner, Slot { item: Item::Lazy(expr), .. })) => Some(self.eval(expr, &owner)?),
            Some((owner, _)) => Some(self.class_value(&owner, name, site)?),
            // A regex of another object, which the pattern names by its path.
            None => self.objects.values().find_map(|object| match object {
                Value::Object(owner)
                    if let Some(Item::Value(regex @ Value::Native(_))) =
                        owner.own(name).map(|it| it.item) =>
                {
                    Some(regex)
                }
                _ => None,
            }),
        };
        match (&extractor, name, value) {
            (Some(Value::Native(native)), _, _)
                if let Native::Regex { pattern, whole } = &**native =>
            {
                let text = match value {
                    Value::Native(found) if let Native::Match(_) = &**found => {
                        &self.show(value, site)?
                    }
                    _ => value.term().ok_or_else(|| unsupported("a regex on this value", site))?,
                };
                let matches =
                    self.op(Op::Matches { whole: *whole }, &[text.clone(), pattern.clone()], site)?;
                let count = regex::group_count(&pattern.value.to_string())
                    .map_err(|it| failed(it, site))?;
                if !self.recorder.decide(&matches, site) || count < parts.len() {
                    return Ok(false);
                }
                let group = |at: usize| {
                    Term::of(
                        Op::Group { whole: *whole },
                        &[text.clone(), pattern.clone(), at.into()],
                    )
                    .into()
                };
                let groups: Vec<_> =
                    (1..=if rest.is_some() { parts.len() } else { count }).map(group).collect();
                self.bind_all(parts, &groups, scope)
            }
            (Some(object @ Value::Object(members)), _, _) if members.own("unapply").is_some() => {
                match self.send(object, "unapply", vec![value.clone()], site)? {
                    Value::Product("Some", inner) => match &inner[0] {
                        Value::Product("", values) if parts.len() > 1 => {
                            self.bind_all(parts, values, scope)
                        }
                        _ => self.bind_all(parts, &inner, scope),
                    },
                    other => Ok(other.prim().is_some_and(Prim::is_true)),
                }
            }
            (None, _, Value::Native(native)) if let Native::Json(json) = &**native => {
                let found = self.unapply_json(json, name, site)?;
                found.map_or(Ok(false), |found| self.bind_all(parts, &[found], scope))
            }
            (_, "NonFatal", _) => self.bind_all(parts, std::slice::from_ref(value), scope),
            (_, _, Value::Object(object)) => match object.as_case() {
                Some((class, fields)) if class == name => self.bind_all(parts, &fields, scope),
                _ => Ok(false),
            },
            (
                None,
                "Some" | "Success" | "Failure" | "Left" | "Right",
                Value::Product(actual, values),
            ) => Ok(self.recorder.decide(&(name == *actual).into(), site)
                && self.bind_all(parts, values, scope)?),
            (None, "->" | "Tuple2" | "Tuple3", Value::Product("", values)) => {
                self.bind_all(parts, values, scope)
            }
            (None, "List" | "::", Value::Seq(seq)) if seq.kind != SeqKind::List => Ok(false),
            (
                None,
                "Array" | "List" | "Seq" | "Vector" | "IndexedSeq" | "ArrayBuffer",
                Value::Seq(seq),
            ) => self.bind_sequence(seq, parts, rest, scope, site),
            (None, "::" | "+:", Value::Seq(seq)) if let [head, tail] = parts => {
                self.bind_sequence(seq, std::slice::from_ref(head), Some(tail), scope, site)
            }
            (None, ":+", Value::Seq(seq)) if parts.len() == 2 => {
                if !self.recorder.decide(&seq.length().compare(Cmp::Gt, &0.into()), site) {
                    return Ok(false);
                }
                let halves = [self.member(value, "init", site)?, self.member(value, "last", site)?];
                self.bind_all(parts, &halves, scope)
            }
            (_, _, Value::Scalar(Term { value: Prim::Null, .. })) => Ok(false),
            _ => Err(unsupported(format!("the pattern `{name}` on a {}", value.type_name()), site)),
        }
    }

    fn bind_sequence(
        &mut self,
        seq: &Seq<'p>,
        parts: &'p [Pattern],
        rest: Option<&'p Pattern>,
        scope: &Env<'p>,
        site: Site,
    ) -> Eval<'p, bool> {
        let fits = seq
            .length()
            .compare(if rest.is_some() { Cmp::Ge } else { Cmp::Eq }, &parts.len().into());
        let items = seq.items().to_vec();
        let (true, Some((first, _))) =
            (self.recorder.decide(&fits, site), items.split_at_checked(parts.len()))
        else {
            return Ok(false);
        };
        let kind = match (seq.kind, self.program.spark) {
            (SeqKind::Array, SparkVersion::Three) => SeqKind::Vector,
            (SeqKind::Array, SparkVersion::Four) => SeqKind::WrappedArray,
            (kind, _) => kind,
        };
        let others = self.dropped(seq, kind, parts.len());
        Ok(self.bind_all(parts, first, scope)?
            && rest.map_or(Ok(true), |rest| self.bind(rest, &others, scope))?)
    }

    pub(super) fn is_instance(&self, value: &Value<'p>, ty: &str, site: Site) -> Eval<'p, bool> {
        Ok(match value {
            Value::Scalar(Term { value: Prim::Null, .. }) => false,
            _ if matches!(ty, "Any" | "AnyRef" | "Object" | "Function")
                || value.type_name() == ty =>
            {
                true
            }
            Value::Scalar(term) => term.value.num().is_some_and(|num| Num::named(ty) == Some(num)),
            Value::Product("", _) => ty == "Tuple",
            Value::Product("Some" | "None", _) => ty == "Option",
            Value::Product(..) => matches!(ty, "Try" | "Either"),
            Value::Seq(seq) => {
                seq.kind != SeqKind::Array && matches!(ty, "Seq" | "Iterable" | "Traversable")
            }
            Value::Table(_) => matches!(ty, "Iterable" | "Traversable"),
            Value::Object(object) => {
                object.is_a(ty)
                    || object
                        .classes
                        .iter()
                        .flat_map(|it| &it.parents)
                        .any(|parent| descends(parent, ty))
            }
            Value::Native(native) if let Native::Exception { class, .. } = **native => {
                descends(class, ty)
            }
            Value::Native(_) if matches!(ty, "String" | "Tuple") || Num::named(ty).is_some() => {
                false
            }
            _ => {
                return Err(unsupported(
                    format!("testing whether a {} is a `{ty}`", value.type_name()),
                    site,
                ));
            }
        })
    }
}
