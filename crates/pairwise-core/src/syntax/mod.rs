//! Turns text into a [`Document`], which says nothing of the syntax that it came from.

mod acts;
mod ctwedge;
mod detect;
mod dialect;
mod expr;
mod features;
mod infix;
mod logic;
mod pict;

use std::borrow::Cow;

pub(crate) use detect::{document, lone_constraint};
pub use dialect::Dialect;
pub(crate) use expr::{Comparison, Expr, ExprKind, Operator};
pub(crate) use logic::{FeatureRule, Logic};
use rustc_hash::FxHashMap;
use testkit_model::{Diagnostic, Number, Span};
use unicode_normalization::UnicodeNormalization;

use crate::{
    ErrorKind,
    faults::Faults,
    limits::{MAX_MODEL_BYTES, MAX_PARAMETERS, MAX_RANGE, MAX_VALUES, too_many_parameters},
};

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// A piece of text and where it stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// A model as written: no name in it is resolved yet.
#[derive(Default)]
pub(crate) struct Document<'a> {
    pub parameters: Vec<Declaration<'a>>,
    pub groups: Vec<GroupDeclaration<'a>>,
    pub constraints: Vec<Expr<'a>>,
    /// Those of a feature model.
    pub rules: Vec<FeatureRule>,
    /// A header, then rows to start from.
    pub test_set: Vec<Vec<Word<'a>>>,
    pub case_sensitive: bool,
    pub lenient: bool,
    pub faults: Faults,
}

pub(crate) struct Declaration<'a> {
    pub name: Cow<'a, str>,
    /// Of the name.
    pub span: Span,
    pub values: Vec<ValueDeclaration<'a>>,
    /// 0 for an abstract feature, which is in no tuple.
    pub order: Option<usize>,
    /// Whether it holds an expected result, which constraints decide and nothing covers.
    pub is_result: bool,
}

#[derive(Clone)]
pub(crate) struct ValueDeclaration<'a> {
    pub text: Cow<'a, str>,
    pub span: Span,
    pub aliases: Vec<Word<'a>>,
    pub weight: Option<u32>,
    pub is_negative: bool,
}

pub(crate) struct GroupDeclaration<'a> {
    pub names: Vec<Word<'a>>,
    /// The suite's order when absent.
    pub order: Option<usize>,
    pub is_sub_model: bool,
    pub span: Span,
}

impl<'a> Declaration<'a> {
    fn plain(name: Word<'a>, values: Vec<ValueDeclaration<'a>>) -> Self {
        Self { name: name.text.into(), span: name.span, values, order: None, is_result: false }
    }
}

impl<'a> ValueDeclaration<'a> {
    fn plain(text: impl Into<Cow<'a, str>>, span: Span) -> Self {
        Self { text: text.into(), span, aliases: Vec::new(), weight: None, is_negative: false }
    }
}

/// A number as PICT reads one, which takes in hexadecimal and infinity.
pub(crate) fn number(text: &str) -> Option<Number> {
    Number::parse(text).or_else(|| {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
        match hexadecimal.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
            Some(integer) => Some(Number::Integer(sign * i128::from(integer))),
            None => text.parse().ok().filter(|float: &f64| float.is_infinite()).map(Number::Float),
        }
    })
}

/// The form in which names and texts are compared. Some programs save `é` as two characters.
pub(crate) fn key(text: &str, case_sensitive: bool) -> String {
    match (text.is_ascii(), case_sensitive) {
        (true, true) => text.into(),
        (true, false) => text.to_ascii_lowercase(),
        (false, true) => text.nfc().collect(),
        (false, false) => text.nfc().flat_map(char::to_lowercase).collect(),
    }
}

/// The [`key`] where case does not matter.
pub(crate) fn fold(text: &str) -> String {
    key(text, false)
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_at(text.find(LINE_ENDS).unwrap_or(text.len()))
}

struct Reader<'a, 'd> {
    text: &'a str,
    dialect: &'d Dialect,
    document: Document<'a>,
    /// By its name as it is compared, where a parameter was first declared.
    places: FxHashMap<String, usize>,
    values: usize,
    value_bytes: usize,
}

impl<'a> Reader<'a, '_> {
    /// Reports on anything but a constraint.
    fn report(&mut self, diagnostic: Diagnostic) {
        self.document.faults.push(ErrorKind::Model, diagnostic);
    }

    fn report_constraint(&mut self, diagnostic: Diagnostic) {
        self.document.faults.push(ErrorKind::Constraint, diagnostic);
    }

    fn stopped(&self) -> bool {
        self.document.faults.stopped()
    }

    fn key(&self, name: &str) -> String {
        key(name, self.document.case_sensitive)
    }

    fn declare(&mut self, declaration: Declaration<'a>) {
        let place = self.document.parameters.len();
        if place == MAX_PARAMETERS {
            return self.document.faults.too_large(too_many_parameters().at(declaration.span));
        }
        self.places.entry(self.key(&declaration.name)).or_insert(place);
        self.document.parameters.push(declaration);
    }

    /// Counts values before they are made, since a few characters can stand for many.
    fn has_room(&mut self, values: usize, bytes: usize, span: Span) -> bool {
        (self.values, self.value_bytes) = (self.values + values, self.value_bytes + bytes);
        let amount = match (self.values > MAX_VALUES, self.value_bytes > MAX_MODEL_BYTES) {
            (true, _) => MAX_VALUES.to_string(),
            (_, true) => format!("{} MiB of", MAX_MODEL_BYTES >> 20),
            _ => return !self.stopped(),
        };
        self.document.faults.too_large(
            Diagnostic::error(format!("the model has more than {amount} values")).at(span),
        );
        false
    }

    fn word(&self, part: &'a str) -> Word<'a> {
        let text = part.trim();
        Word { text, span: Span::of(text, self.text) }
    }

    /// A word without the quotes around it, if it has any.
    fn unquoted(&self, part: &'a str) -> Word<'a> {
        let part = part.trim();
        self.word(part.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(part))
    }

    fn range(
        &mut self,
        (first, last, step): (i64, i64, u32),
        span: Span,
    ) -> Vec<ValueDeclaration<'a>> {
        let count =
            (i128::from(last) - i128::from(first)).checked_div(step.into()).map(|steps| steps + 1);
        let message = match count {
            None => "the step of a range cannot be 0".into(),
            _ if last < first => "the range ends before it starts".into(),
            Some(count) if count > MAX_RANGE => {
                format!("the range has {count} values; the limit is {MAX_RANGE}")
            }
            Some(count) if !self.has_room(count as usize, 0, span) => return Vec::new(),
            _ => {
                let numbers = (first..=last).step_by(step as usize);
                return numbers
                    .map(|number| ValueDeclaration::plain(number.to_string(), span))
                    .collect();
            }
        };
        self.report(Diagnostic::error(message).at(span));
        vec![ValueDeclaration::plain(first.to_string(), span)]
    }
}
