//! The values that a column, or a part of one, may take.

use rand::RngExt;
use regex_syntax::hir::Hir;

use super::{Random, matching};
use crate::config::law::Law;
use crate::scalar::{Prim, date, json, regex, text, xml};

#[derive(Clone, Debug)]
pub enum Values {
    /// Each example, with the sum of the weights up to it.
    Examples(Vec<(String, f64)>),
    Numbers(Numbers),
    Pattern(String, Hir),
    Dates {
        format: String,
        from: i64,
        to: i64,
    },
    /// At least `least` of the parts, with a separator between them.
    Joined {
        separator: String,
        parts: Vec<Values>,
        least: usize,
    },
    /// A value with some stretches written over.
    Patched(Box<Values>, Vec<(Stretch, Values)>),
    // JSON's object, array and string.
    Object(Vec<(String, Values)>),
    Array(Box<Values>),
    Quoted(Box<Values>),
    /// An XML tag, and values for its attributes, its children, or with no name its text.
    Element(String, Vec<(String, Values)>),
}

#[derive(Clone, Debug)]
pub enum Stretch {
    Slice(usize, usize),
    Group { pattern: String, whole: bool, index: usize },
}

#[derive(Clone, Debug)]
pub struct Numbers {
    pub law: Law,
    pub bounds: [f64; 2],
    /// The part of the law's quantiles that lies within the bounds.
    pub shares: [f64; 2],
    /// `None` until the job's use of the column settles it.
    pub decimals: Option<usize>,
}

impl Numbers {
    pub fn new(law: Law) -> Self {
        Self { law, bounds: [f64::NEG_INFINITY, f64::INFINITY], shares: [0.0, 1.0], decimals: None }
    }

    pub fn uniform(low: f64, high: f64, decimals: Option<usize>) -> Self {
        Self {
            bounds: [low, high],
            decimals,
            ..Self::new(Law::standard("uniform", low, high - low))
        }
    }

    pub fn between(self, low: f64, high: f64) -> Option<Self> {
        let bounds = [low.max(self.bounds[0]), high.min(self.bounds[1])];
        let shares = [self.law.share_below(low), self.law.share_below(high.next_up())];
        (bounds[0] <= bounds[1]).then_some(Self { bounds, shares, ..self })
    }

    /// Settles the decimals: none for whole numbers, and enough to tell values apart otherwise.
    pub fn settled(self, is_whole: Option<bool>) -> Self {
        let spread = self.law.quantile(0.9) - self.law.quantile(0.1);
        let has_whole_bounds = self.bounds.iter().all(|it| it.is_infinite() || it.fract() == 0.0);
        let fine = (2.0 - spread.log10().floor()).clamp(2.0, 9.0) as usize;
        let decimals = match (is_whole, self.decimals) {
            (Some(true), _) => 0,
            (_, Some(decimals)) => decimals,
            _ if self.law.is_discrete() => 0,
            (None, _) if (spread >= 2.0 || spread == 0.0) && has_whole_bounds => 0,
            _ => {
                if spread == 0.0 {
                    2
                } else {
                    fine
                }
            }
        };
        Self { decimals: Some(decimals), ..self }
    }

    /// The value at a quantile of the bounded law, rounded to its decimals.
    pub fn at(&self, u: f64) -> f64 {
        let scale = 10f64.powi(self.decimals.unwrap_or(0) as i32);
        let [low, high] =
            [(self.bounds[0] * scale - 1e-9).ceil(), (self.bounds[1] * scale + 1e-9).floor()];
        let units = match self.law.is_uniform() && (high - low).is_finite() {
            // Rounding would give each end half its due.
            true => (low + u * (high - low + 1.0)).floor(),
            false => (self.law.quantile(self.shares[0] + u * (self.shares[1] - self.shares[0]))
                * scale)
                .round(),
        };
        units.min(high).max(low) / scale + 0.0
    }

    pub fn text(&self, value: f64) -> String {
        format!("{value:.*}", self.decimals.unwrap_or(0))
    }
}

impl Values {
    pub fn weighted(examples: impl IntoIterator<Item = (String, f64)>) -> Self {
        let running = |sum: &mut f64, (text, weight): (String, f64)| {
            *sum += weight;
            Some((text, *sum))
        };
        Self::Examples(examples.into_iter().scan(0.0, running).collect())
    }

    pub fn one_of(examples: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::weighted(examples.into_iter().map(|example| (example.into(), 1.0)))
    }

    pub fn pattern(pattern: &str) -> Option<Self> {
        Some(Self::Pattern(pattern.to_owned(), matching::parse(pattern)?))
    }

    /// Dates of recent years in a format.
    pub fn dates(format: &str) -> Self {
        const YEAR: i64 = 31_557_600_000;
        Self::Dates { format: format.to_owned(), from: 45 * YEAR, to: 55 * YEAR }
    }

    pub fn sample(&self, random: &mut Random) -> String {
        match self {
            Self::Examples(examples) => {
                let point = random.random::<f64>() * examples.last().map_or(0.0, |last| last.1);
                examples
                    .get(examples.partition_point(|it| it.1 <= point))
                    .map_or_else(String::new, |it| it.0.clone())
            }
            Self::Numbers(numbers) => numbers.text(numbers.at(random.random())),
            Self::Pattern(_, tree) => matching::sample(tree, random),
            Self::Dates { format, from, to } => {
                date::format(random.random_range(*from..=*to), format).unwrap_or_default()
            }
            Self::Joined { separator, parts, least } => {
                let parts = &parts[..random.random_range(*least..=parts.len())];
                parts.iter().map(|part| part.sample(random)).collect::<Vec<_>>().join(separator)
            }
            Self::Object(members) => {
                let values = Vec::from_iter(members.iter().map(|it| it.1.sample(random)));
                json::join(
                    members.iter().zip(&values).map(|(it, value)| ((*it.0).into(), &**value)),
                    true,
                )
            }
            Self::Array(items) => {
                let values =
                    Vec::from_iter((0..random.random_range(1..4)).map(|_| items.sample(random)));
                json::join(values.iter().map(|value| (Prim::Null, &**value)), false)
            }
            Self::Element(tag, parts) => {
                let drawn = |(name, values): &(String, Self)| match values.sample(random) {
                    text if name.is_empty() => xml::escape(&text),
                    part => part,
                };
                let texts = Vec::from_iter(parts.iter().map(drawn));
                xml::element(tag, parts.iter().zip(&texts).map(|(it, text)| (&*it.0, &**text)))
            }
            Self::Quoted(content) => json::quote(&content.sample(random)),
            Self::Patched(base, patches) => {
                patches.iter().fold(base.sample(random), |text, (stretch, values)| {
                    stretch.write(&text, &values.sample(random)).unwrap_or(text)
                })
            }
        }
    }

    pub fn admits(&self, cell: &str) -> bool {
        match self {
            Self::Examples(examples) => examples.iter().any(|example| example.0 == cell),
            Self::Numbers(numbers) => cell.parse::<f64>().is_ok_and(|value| {
                // An unbounded law admits all but its farthest tails, and what they round to.
                let [low, high] = [0.0, 1.0].map(|u| numbers.law.quantile(u));
                (numbers.bounds[0].max(low.floor())..=numbers.bounds[1].min(high.ceil()))
                    .contains(&value)
            }),
            Self::Pattern(pattern, _) => {
                regex::groups(cell, pattern, true).is_ok_and(|it| it.is_some())
            }
            Self::Dates { format, from, to } => date::parse(cell, format, date::Reading::Zoned)
                .is_ok_and(|it| (*from..=*to).contains(&it)),
            Self::Joined { .. }
            | Self::Patched(..)
            | Self::Object(_)
            | Self::Array(_)
            | Self::Quoted(_)
            | Self::Element(..) => true,
        }
    }
}

impl Stretch {
    /// The text with `part` in this stretch, if it fits there.
    pub fn write(&self, whole_text: &str, part: &str) -> Option<String> {
        match self {
            Self::Slice(from, until) => {
                let width = until
                    .checked_sub(*from)
                    .filter(|&width| text::length(part) <= width && *until < 1 << 16)?;
                let padded = match part.parse::<i64>() {
                    Ok(number) => format!("{number:0width$}"),
                    Err(_) if text::length(part) == width => part.to_owned(),
                    Err(_) => return None,
                };
                let mut written = format!("{whole_text:0<until$}");
                written.replace_range(text::slice(&written, *from as i64, *until as i64), &padded);
                Some(written)
            }
            Self::Group { pattern, whole, index } => {
                let group =
                    |text: &str| regex::groups(text, pattern, *whole).ok()??.get(*index)?.clone();
                let span = group(whole_text)?;
                let padded = format!("{part:0>width$}", width = span.len());
                let options = [part, &padded].into_iter().take(if part.parse::<u64>().is_ok() {
                    2
                } else {
                    1
                });
                options
                    .map(|part| {
                        (part, [&whole_text[..span.start], part, &whole_text[span.end..]].concat())
                    })
                    .find_map(|(part, written)| {
                        (&written[group(&written)?] == part).then_some(written)
                    })
            }
        }
    }
}
