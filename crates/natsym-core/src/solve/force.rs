//! Makes a condition hold, by choosing the value that one of its operands should have.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Solver, as_comparison};
use crate::natural::{Values, words};
use crate::scalar::{CharClass, Cmp, Op, Prim, Term, json, text, xml};

/// What real files hold in place of a value. A regex around the cell may let only the later ones in.
const UNREADABLE: &[&str] = &["N/A", "NA", "x", "none", "-", "1.5", "1.2.3", "1,5", ".", "_", ""];

impl Solver<'_> {
    /// Repairs broken conditions one after another, and tells whether all hold in the end.
    pub(super) fn force_all(&mut self, conditions: &[Term]) -> bool {
        for _ in 0..5 {
            let mut is_whole = true;
            for condition in conditions {
                if !self.input.satisfies(condition) {
                    is_whole = false;
                    self.force(condition, true);
                }
            }
            if is_whole {
                return true;
            }
        }
        self.holds(conditions)
    }

    fn force(&mut self, condition: &Term, wanted: bool) -> Option<()> {
        if let Some((left, cmp, right)) = as_comparison(condition) {
            let cmp = if wanted { cmp } else { cmp.negated() };
            let takes_left = !right.is_symbolic() || left.is_symbolic() && self.random.random();
            return if takes_left {
                self.force_comparison(left, cmp, right)
            } else {
                self.force_comparison(right, cmp.mirrored(), left)
            };
        }
        let (op, args) = condition.parts()?;
        match (op, args) {
            (Op::Not, [inner]) => self.force(inner, !wanted),
            (Op::And | Op::Or, _) if (op == Op::And) == wanted => {
                let broken: Vec<_> =
                    args.iter().filter(|arg| self.input.satisfies(arg) != wanted).collect();
                broken.into_iter().try_for_each(|arg| self.force(arg, wanted))
            }
            (Op::And | Op::Or, _) => {
                args.choose(self.random).and_then(|arg| self.force(arg, wanted))
            }
            (Op::Defined, [inner]) => self.force_defined(inner, wanted),
            (Op::ParseBool, _) => self.try_set(condition, &wanted.into()),
            (Op::IsJson(kind), [subject]) => {
                let new = match (kind, wanted) {
                    (_, true) => kind.example(),
                    (json::Kind::Valid, false) => "N/A",
                    (json::Kind::Missing | json::Kind::Null, false) => json::Kind::String.example(),
                    (_, false) => json::Kind::Null.example(),
                };
                self.try_set(subject, &new.into())
            }
            (Op::IsXml, [subject]) => {
                let new = if wanted { xml::element(xml::ROW, []) } else { "N/A".into() };
                self.try_set(subject, &new.into())
            }
            (Op::Is(class), [sign]) => {
                let sign_of =
                    |class: CharClass| "e7E _".chars().find(|&c| class.contains(c) == wanted);
                self.try_set(sign, &Prim::Char(sign_of(class)? as u16))
            }
            (Op::Matches { whole }, [subject, pattern]) => {
                let old = self.text(subject)?;
                let new = match (wanted, self.random.random_range(0..4)) {
                    (true, choice) => {
                        let drawn = Values::pattern(pattern.value.text()?)?.sample(self.random);
                        if whole || choice == 0 { drawn } else { self.with_part(&old, &drawn) }
                    }
                    (false, 0) => self.word(),
                    (false, 1) => old[..old.floor_char_boundary(old.len() / 2)].to_owned(),
                    (false, 2) => "-".into(),
                    (false, _) => format!("{}?", self.random.random_range(1..100)),
                };
                self.try_set(subject, &new.into())
            }
            (Op::StartsWith | Op::EndsWith | Op::Contains, [subject, part]) => {
                let (old, needle) = (self.text(subject)?, self.text(part)?);
                if !subject.is_symbolic() {
                    return self.try_set(
                        part,
                        &if wanted { old } else { words::others_like(&needle).pop()? }.into(),
                    );
                }
                // A code keeps its length, and anything else its words.
                let is_code = old.len() > needle.len()
                    && old.is_ascii()
                    && !old.contains([' ', ',', '\t'])
                    && old.contains(|c: char| !c.is_alphabetic());
                let gap = if old.contains(' ') && needle.len() > 1 && !needle.contains(' ') {
                    " "
                } else {
                    ""
                };
                let new = match op {
                    _ if !wanted => old.replace(
                        &needle,
                        &words::others_like(&needle)
                            .choose(self.random)
                            .filter(|_| needle.len() > 1)
                            .cloned()
                            .unwrap_or_default(),
                    ),
                    Op::StartsWith if is_code => needle.clone() + &old[needle.len()..],
                    Op::StartsWith => format!("{needle}{gap}{old}"),
                    Op::EndsWith if is_code => old[..old.len() - needle.len()].to_owned() + &needle,
                    Op::EndsWith => format!("{old}{gap}{needle}"),
                    _ => self.with_part(&old, &needle),
                };
                self.try_set(subject, &new.into())
            }
            _ => None,
        }
    }

    /// The text with `part` in place of one of its words, or after one.
    fn with_part(&mut self, old: &str, part: &str) -> String {
        let words: Vec<_> =
            old.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1).collect();
        let span = words
            .choose(self.random)
            .map_or(old.len()..old.len(), |word| testkit_model::Span::of(word, old).range());
        let replaces = words.len() > 1 && part.len() > 1 && self.random.random_ratio(2, 3);
        [&old[..if replaces { span.start } else { span.end }], part, &old[span.end..]].concat()
    }

    fn force_comparison(&mut self, target: &Term, cmp: Cmp, other: &Term) -> Option<()> {
        if let (Some((Op::CompareTo, [left, right])), Prim::Int(0)) = (target.parts(), &other.value)
        {
            return self.force(&left.compare(cmp, right), true);
        }
        if let (Cmp::Eq, ours, theirs) = (cmp, target.pieces(), other.pieces())
            && ours.len() > 1
            && ours.len() == theirs.len()
        {
            return self.force(&Term::all_equal(&ours, &theirs), true);
        }
        let value = self.input.value(other)?;
        let step = if self.random.random() { 1 } else { self.random.random_range(1..4) };
        let shifted = |by: i32| Op::Add.apply(&[value.clone(), by.into()]).ok()?.cast(value.num()?);
        let wanted = match (cmp, value.text()) {
            (Cmp::Eq | Cmp::Le | Cmp::Ge, _) => value.clone(),
            (Cmp::Ne, None) => shifted(if self.random.random() { step } else { -step })?,
            (Cmp::Lt, None) => shifted(-step)?,
            (Cmp::Gt, None) => shifted(step)?,
            (_, Some(text)) => {
                let mut options = words::others_like(text);
                // It may have to stay the same word, for another condition that ignores case.
                options.extend(
                    [text.to_uppercase(), text.to_lowercase()].into_iter().filter(|_| step > 2),
                );
                options.retain(|it| cmp.holds(Some(text::compare(it, text).cmp(&0))));
                let fallback = if cmp == Cmp::Lt {
                    text[..text.floor_char_boundary(text.len().saturating_sub(1))].to_owned()
                } else {
                    format!("{text}s")
                };
                options.choose(self.random).cloned().unwrap_or(fallback).into()
            }
        };
        self.try_set(target, &wanted)
    }

    fn force_defined(&mut self, term: &Term, wanted: bool) -> Option<()> {
        let (op, args) = term.parts()?;
        let old = self.text(&args[0]).unwrap_or_default();
        let new = match (op, wanted) {
            // A place that the text itself gives, such as that of a sign which is missing.
            (Op::Substring | Op::CharAt, true) if self.number(&args[1])? < 0 => {
                return self.try_set(&args[1], &2.into());
            }
            (Op::Substring, true)
                if let [_, from, until] = args
                    && let from = self.number(from)?
                    && self.number(until)? < from =>
            {
                return self.try_set(until, &(from + 5).into());
            }
            (Op::Substring | Op::CharAt, _) => {
                let end = self.number(args.last()?)? + i64::from(op == Op::CharAt);
                if wanted && let Some(longer) = self.completed(&args[0], &old, end) {
                    return self.try_set(&args[0], &longer.into());
                }
                return self.try_set(
                    &Term::derived(Op::Length, &args[..1], 0.into()),
                    &(end - i64::from(!wanted)).into(),
                );
            }
            (_, false) => {
                let before = self.input.clone();
                return UNREADABLE.iter().find_map(|&bad| {
                    self.input = before.clone();
                    self.try_set(&args[0], &bad.into())
                        .filter(|()| self.input.value(term).is_none())
                });
            }
            (Op::Parse(_), _) => old
                .trim()
                .parse::<f64>()
                .map_or_else(|_| self.random.random_range(1..10), |it| it as i64 % 2_000_000_000)
                .to_string(),
            (Op::ParseDate(_), _) => Values::dates(args[1].value.text()?).sample(self.random),
            _ => self.random.random::<bool>().to_string(),
        };
        self.try_set(&args[0], &new.into())
    }
}
