//! How the job uses each part of a row, as its traces show.
//!
//! A job on RDDs has no schema, so its terms stand in for one. From `row.split(",")(2).toInt > 60`, the row
//! has at least three pieces between commas, and the third is a whole number with a threshold at 60. Each
//! such fact goes into a tree of [`Shape`]s, which only grows as more traces are seen.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::matching;
use super::words::ISO_DATE;
use crate::scalar::{CharClass, Cmp, Num, Op, Prim, Term, date, json, regex, text};
use crate::trace::{Event, Trace};

/// The most columns that natsym gives a row of its own accord.
const WIDEST: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    rows: Vec<Shape>,
    unused: Shape,
}

/// The uses of a row or of a part of one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    pub names: Vec<String>,
    pub number: Option<Num>,
    pub is_boolean: bool,
    pub date_format: Option<String>,
    /// What it is compared with.
    pub constants: Vec<String>,
    pub thresholds: Vec<f64>,

    /// The patterns that it is split by, which all stand for `separator`.
    pub patterns: Vec<String>,
    pub separator: String,
    pub parts: BTreeMap<usize, Shape>,
    /// The number of pieces that the job needs, and the number that it insists on.
    pub width: usize,
    pub exact_width: Option<usize>,
    /// The job goes through all the pieces.
    pub is_list: bool,

    pub slices: BTreeMap<(usize, usize), Shape>,
    pub least_length: usize,
    /// The length of an ending that the job cuts off, as of a unit, and the two halves.
    pub ending: Option<(usize, Box<[Shape; 2]>)>,
    pub regex: Option<(String, bool)>,
    pub groups: BTreeMap<usize, Shape>,

    pub json: Option<json::Kind>,
    pub is_xml: bool,
    /// The members of JSON or XML, in the order of their first use. An array's elements are one
    /// member without a name.
    pub members: Vec<(String, Shape)>,
}

/// A text that `pattern` splits at.
pub fn separator(pattern: &str) -> String {
    if let Some(literal) = regex::literal(pattern) {
        return literal.to_owned();
    }
    let drawn = matching::parse(pattern)
        .map(|tree| matching::sample(&tree, &mut testkit_model::Seed(0).stream(0)));
    let candidates = [" ", ",", "\t", ";", "|", ":"].into_iter().chain(drawn.as_deref());
    let mut fitting = candidates.filter(|it| {
        text::pieces(&format!("ab{it}cd"), pattern, 0)
            .is_ok_and(|it| it.len() == 2 && it[0] == (0..2) && it[1].len() == 2)
    });
    fitting.next().unwrap_or_default().to_owned()
}

fn whole(term: &Term) -> Option<usize> {
    term.value.whole().filter(|_| !term.is_symbolic()).and_then(|it| usize::try_from(it).ok())
}

/// For a cut at a fixed distance from the end: whether it keeps the ending (1) or the rest (0).
fn from_end(from: &Term, until: Option<&Term>) -> Option<(usize, usize)> {
    let distance = |place: &Term| match place.parts()? {
        (Op::Sub, [length, by]) if matches!(length.parts(), Some((Op::Length, _))) => {
            whole(by).filter(|&by| by < WIDEST)
        }
        _ => None,
    };
    distance(from)
        .map(|length| (1, length))
        .or_else(|| Some((0, distance(until?).filter(|_| whole(from) == Some(0))?)))
}

/// For the length of a part of a split: the split's own count, and the least at which that length
/// is `wanted`.
fn count_behind(length: &Term, wanted: i64) -> Option<(&Term, usize)> {
    let operands = std::iter::successors(Some(length), |term| match term.parts()? {
        (Op::Max | Op::Min | Op::Sub, [inner, _]) => Some(inner),
        _ => None,
    });
    let count = operands.skip(1).last().filter(|it| matches!(it.parts(), Some((Op::Count, _))))?;
    let fits = |&width: &usize| {
        let known = |term: &Term| (term.id() == count.id()).then(|| width.into());
        wanted > 0 && length.evaluate(&known).and_then(|it| it.whole()) == Some(wanted)
    };
    Some((count, (1..100).find(fits)?))
}

fn begins_a_date(text: &str) -> bool {
    let completed = "2000-01-01".get(text.len()..).map(|rest| format!("{text}{rest}"));
    text.len() >= 4
        && (text.starts_with("19") || text.starts_with("20"))
        && completed.is_some_and(|it| date::parse(&it, ISO_DATE, date::Reading::Zoned).is_ok())
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) && list.len() < 40 {
        list.push(item);
    }
}

impl Usage {
    pub fn row(&self, input: usize) -> &Shape {
        self.rows.get(input).unwrap_or(&self.unused)
    }

    pub fn learn(&mut self, trace: &Trace) {
        for step in trace.steps.iter().take(5000) {
            let is_guard = matches!(step.event, Event::Guard { .. });
            step.condition.iter().for_each(|condition| {
                condition.walk(&mut |term| {
                    self.note(term, is_guard);
                    true
                });
            });
            if let Event::Arrive { key, .. } = &step.event {
                key.iter().for_each(|part| {
                    self.shape(part)
                        .into_iter()
                        .for_each(|shape| add(&mut shape.names, "key".into()))
                });
            }
        }
        for (term, name) in
            trace.names.iter().filter(|named| named.1.len() > 1 && !named.1.starts_with('_'))
        {
            if let Some(shape) = self.shape(term) {
                add(&mut shape.names, name.clone());
            }
        }
        for length in &trace.visited {
            // A part of known length, from `take` or `slice`, says nothing of the rest.
            length.walk(&mut |term| {
                if let Some(shape) = self.split(term) {
                    shape.is_list = true;
                }
                matches!(term.parts(), Some((Op::Max | Op::Sub, _)))
            });
        }
    }

    /// The part of a row that a term is, or is a tidied or parsed form of.
    fn shape(&mut self, term: &Term) -> Option<&mut Shape> {
        let (op, args) = term.parts()?;
        match (op, args) {
            (Op::Row(row), _) => {
                self.rows.resize_with(self.rows.len().max(row.table + 1), Shape::default);
                self.rows.get_mut(row.table)
            }
            (Op::Field, [source, pattern, _, index]) => {
                let index = whole(index).filter(|&index| index < WIDEST)?;
                Some(
                    self.shape(source)?
                        .split_by(pattern.value.text()?)?
                        .parts
                        .entry(index)
                        .or_default(),
                )
            }
            (Op::Substring | Op::Slice, [source, from, until @ ..])
                if let Some((half, length)) = from_end(from, until.first()) =>
            {
                let ending = self.shape(source)?.ending.get_or_insert((length, Box::default()));
                (ending.0 == length).then_some(&mut ending.1[half])
            }
            (Op::Substring | Op::Slice, [source, from, until @ ..]) => {
                let (from, until) = (whole(from)?, until.first().map_or(Some(usize::MAX), whole)?);
                let shape = self.shape(source)?;
                let until = if until >= i32::MAX as usize { usize::MAX } else { until };
                shape.least_length = shape
                    .least_length
                    .max(if until == usize::MAX { from + 1 } else { until })
                    .min(WIDEST);
                Some(shape.slices.entry((from, until)).or_default())
            }
            (Op::Group { whole: all }, [source, pattern, index]) => {
                let (shape, regex) = (self.shape(source)?, (pattern.value.text()?.to_owned(), all));
                (*shape.regex.get_or_insert_with(|| regex.clone()) == regex)
                    .then_some(shape.groups.entry(whole(index)?).or_default())
            }
            (Op::Member, [source, key]) if !key.is_symbolic() => {
                let (shape, name) = (self.shape(source)?, key.value.text());
                shape.json =
                    Some(if name.is_some() { json::Kind::Object } else { json::Kind::Array });
                let member = shape.member(name.unwrap_or(""))?;
                member.json.get_or_insert(json::Kind::Valid);
                Some(member)
            }
            (Op::Select { .. }, [source, name]) if !name.is_symbolic() => {
                let shape = self.shape(source)?;
                shape.is_xml = true;
                shape.member(name.value.text()?)
            }
            (Op::Concat | Op::Unquote | Op::Text, [source]) => self.shape(source),
            // The whole text of a file is its lines with their ends.
            (Op::Concat, [start, source, .., end])
                if start.value.text() == Some("") && end.value.text() == Some("\n") =>
            {
                self.shape(source)
            }
            (
                Op::Trim
                | Op::Lower
                | Op::Upper
                | Op::Capitalize
                | Op::Replace
                | Op::ReplaceAll
                | Op::ReplaceFirst,
                [source, ..],
            )
            | (
                Op::StripPrefix
                | Op::StripSuffix
                | Op::Parse(_)
                | Op::ParseBool
                | Op::ParseDate(_)
                | Op::Cast(_),
                [source, ..],
            ) => self.shape(source),
            _ => None,
        }
    }

    /// The shape whose pieces a `Count` term counts.
    fn split(&mut self, count: &Term) -> Option<&mut Shape> {
        let (Op::Count, [source, pattern, _]) = count.parts()? else { return None };
        self.shape(source)?.split_by(pattern.value.text()?)
    }

    fn note(&mut self, term: &Term, is_guard: bool) -> Option<()> {
        match term.parts()? {
            (Op::Parse(num), [source]) => {
                let number = &mut self.shape(source)?.number;
                *number = Some(number.map_or(num, |other| other.min(num)));
            }
            (Op::ParseBool, [source]) => self.shape(source)?.is_boolean = true,
            (Op::ParseDate(_), [source, format]) => {
                _ = self.shape(source)?.date_format.get_or_insert(format.value.to_string())
            }
            (Op::Matches { whole }, [source, pattern]) => {
                _ = self.shape(source)?.regex.get_or_insert((pattern.value.to_string(), whole))
            }
            (Op::Is(CharClass::Digit), [sign])
                if let Some((Op::CharAt, [source, _])) = sign.parts() =>
            {
                let shape = self
                    .shape(source)
                    .filter(|shape| shape.patterns.is_empty() && shape.least_length == 0)?;
                shape.number.get_or_insert(Num::Long);
            }
            (Op::CharAt, [source, at]) if is_guard => {
                let shape = self.shape(source)?;
                shape.least_length = shape.least_length.max(whole(at)? + 1).min(WIDEST);
            }
            (Op::IndexOf | Op::LastIndexOf, [source, sign, ..])
                if !sign.is_symbolic()
                    && !sign.value.to_string().contains(char::is_alphanumeric) =>
            {
                let shape = self.shape(source)?.split_by(&regex::quote(&sign.value.to_string()))?;
                shape.width = shape.width.max(2);
            }
            (Op::StartsWith, [source, start])
                if !start.is_symbolic() && begins_a_date(start.value.text()?) =>
            {
                _ = self
                    .shape(source)
                    .filter(|it| {
                        it.patterns.is_empty() && !matches!(source.parts(), Some((Op::Row(_), _)))
                    })?
                    .date_format
                    .get_or_insert(ISO_DATE.into())
            }
            (Op::IsJson(kind), [source]) => self.shape(source)?.expect_json(kind, is_guard),
            (Op::IsXml, [source]) => self.shape(source)?.is_xml = true,
            (Op::Count, _) => _ = self.split(term),
            (Op::Substring | Op::Slice, _) => _ = self.shape(term),
            (Op::Compare(cmp), [left, right]) if !right.is_symbolic() => {
                self.compared(left, cmp, &right.value, is_guard)?
            }
            (Op::Compare(cmp), [left, right]) if !left.is_symbolic() => {
                self.compared(right, cmp.mirrored(), &left.value, is_guard)?
            }
            _ => {}
        }
        None
    }

    fn compared(&mut self, term: &Term, cmp: Cmp, constant: &Prim, is_guard: bool) -> Option<()> {
        if let Some(length) =
            constant.whole().map(|it| it.saturating_add(matches!(cmp, Cmp::Gt | Cmp::Le).into()))
            && let Some((count, width)) = count_behind(term, length)
        {
            let cmp = if matches!(cmp, Cmp::Eq | Cmp::Ne) { cmp } else { Cmp::Ge };
            return self.compared(count, cmp, &width.into(), is_guard);
        }
        if let Some(shape) = self.split(term) {
            let count = usize::try_from(constant.whole()?).ok().filter(|&count| count < WIDEST)?;
            match cmp {
                Cmp::Eq | Cmp::Ne if is_guard => {}
                Cmp::Eq | Cmp::Ne => shape.exact_width = shape.exact_width.max(Some(count)),
                Cmp::Gt | Cmp::Le => shape.width = shape.width.max(count + 1),
                Cmp::Ge | Cmp::Lt => shape.width = shape.width.max(count),
            }
            return Some(());
        }
        let shape = self.shape(term)?;
        match constant {
            Prim::Str(text)
                if text.len() == ISO_DATE.len()
                    && begins_a_date(text)
                    && !matches!(cmp, Cmp::Eq | Cmp::Ne) =>
            {
                shape.date_format.get_or_insert(ISO_DATE.into());
            }
            Prim::Str(text) => add(&mut shape.constants, text.to_string()),
            _ if is_guard || matches!(term.parts(), Some((Op::ParseDate(_), _))) => {}
            _ => add(&mut shape.thresholds, constant.real().filter(|it| it.abs() < 1e15)?),
        }
        Some(())
    }
}

impl Shape {
    /// The use of a piece. One that no run has read is like the last, if all of a list are numbers.
    pub fn part(&self, at: usize) -> &Self {
        static UNUSED: LazyLock<Shape> = LazyLock::new(Shape::default);
        let are_numbers = self.parts.values().all(|part| part.number.is_some());
        let is_whole = self.parts.keys().copied().eq(0..self.parts.len());
        let last = self
            .parts
            .values()
            .next_back()
            .filter(|_| are_numbers && is_whole && self.parts.len() > 1);
        self.parts.get(&at).or(last).unwrap_or(&UNUSED)
    }

    pub fn is_document(&self) -> bool {
        self.is_xml || self.json.is_some()
    }

    fn member(&mut self, name: &str) -> Option<&mut Self> {
        if self.members.len() < WIDEST && self.members.iter().all(|it| it.0 != name) {
            // The elements of `tags` are tags.
            let names = if name.is_empty() { self.names.clone() } else { vec![name.into()] };
            self.members.push((name.into(), Self { names, ..Self::default() }));
        }
        self.members.iter_mut().find(|it| it.0 == name).map(|it| &mut it.1)
    }

    fn expect_json(&mut self, kind: json::Kind, is_guard: bool) {
        use json::Kind::{Boolean, Missing, Null, Number, Valid, Whole};
        if matches!(self.json, None | Some(Valid)) {
            self.json = Some(if matches!(kind, Missing | Null) { Valid } else { kind });
        }
        match kind {
            _ if !is_guard && self.json != Some(kind) => {}
            Whole => self.number = Some(Num::Long),
            Number => _ = self.number.get_or_insert(Num::Double),
            Boolean => self.is_boolean = true,
            _ => {}
        }
    }

    /// This shape, unless it is already split at something else.
    fn split_by(&mut self, pattern: &str) -> Option<&mut Self> {
        if !self.patterns.iter().any(|known| known == pattern) {
            let separator = separator(pattern);
            if separator.is_empty() || !self.patterns.is_empty() && separator != self.separator {
                return None;
            }
            self.separator = separator;
            self.patterns.push(pattern.to_owned());
        }
        Some(self)
    }
}
