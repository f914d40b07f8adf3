//! The grammar of one table's columns.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while, take_while1};
use nom::character::complete::char;
use nom::combinator::{eof, opt, peek};
use nom::multi::separated_list0;
use nom::number::complete::double;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};
use testkit_model::{Diagnostic, Span};

use super::law::{FAMILIES, Family, Law};
use super::scipy;
use crate::natural::{Numbers, Values};
use crate::scalar::date;

const KINDS: &[&str] =
    &["Discrete", "DiscreteStr", "Uniform", "Gaussian", "Pattern", "Date", "Round"];

type Parsed<'a, T> = IResult<&'a str, T, ()>;

fn blank(input: &str) -> Parsed<'_, &str> {
    take_while(char::is_whitespace).parse(input)
}

fn sign<'a>(text: &'static str) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    delimited(blank, tag(text), blank)
}

fn word(input: &str) -> Parsed<'_, &str> {
    take_while1(|c: char| c.is_alphanumeric() || "_.".contains(c)).parse(input)
}

/// A bracket that ends an annotation, and not one within an example.
fn closing(input: &str) -> Parsed<'_, &str> {
    preceded((opt(sign(",")), sign(")")), alt((eof, tag("|"), tag("#")))).parse(input)
}

/// Examples are not escaped, so a quote ends one only if the next example or the end follows.
fn quoted(input: &str) -> Parsed<'_, &str> {
    let (body, quote) = alt((char('"'), char('\''))).parse(input)?;
    let next = || {
        (
            sign(","),
            alt((
                char(quote).map(drop),
                (double, peek(alt((sign(","), sign(")"), sign(":"))))).map(drop),
            )),
        )
    };
    let ends = |after| {
        preceded(opt((sign(":"), double)), alt((next().map(drop), closing.map(drop))))
            .parse(after)
            .is_ok()
    };
    let end = body
        .match_indices(quote)
        .map(|it| it.0)
        .find(|&at| ends(&body[at + 1..]))
        .ok_or(nom::Err::Error(()))?;
    let text = &body[..end];
    Ok((
        &body[end + 1..],
        text.strip_prefix(quote).and_then(|it| it.strip_suffix(quote)).unwrap_or(text),
    ))
}

fn examples(input: &str) -> Parsed<'_, Vec<(&str, Option<f64>)>> {
    let bare = take_while1(|c: char| c.is_alphanumeric() || "_.-+/".contains(c));
    let example = (alt((quoted, bare)), opt(preceded(sign(":"), double)));
    terminated(separated_list0(sign(","), example), opt(sign(","))).parse(input)
}

fn numbers(input: &str) -> Parsed<'_, Vec<(Option<&str>, f64)>> {
    terminated(
        separated_list0(sign(","), (opt(terminated(word, sign("="))), double)),
        opt(sign(",")),
    )
    .parse(input)
}

pub fn columns<'a>(line: &'a str, text: &'a str) -> Result<Vec<Option<Values>>, Diagnostic> {
    let mut reader = Reader { rest: line, text };
    let mut columns = Vec::new();
    loop {
        reader.rest = reader.rest.trim_start();
        let is_blank = reader.rest.is_empty() || reader.rest.starts_with(['|', '#']);
        columns.push(if is_blank { None } else { reader.annotation(true)? });
        if reader.rest.trim_start().is_empty() || reader.rest.trim_start().starts_with('#') {
            return Ok(columns);
        }
        reader.expect(sign("|"), "`|` between columns")?;
    }
}

struct Reader<'a> {
    rest: &'a str,
    text: &'a str,
}

impl<'a> Reader<'a> {
    fn maybe<T>(&mut self, mut parser: impl Parser<&'a str, Output = T, Error = ()>) -> Option<T> {
        let (rest, value) = parser.parse(self.rest).ok()?;
        self.rest = rest;
        Some(value)
    }

    fn expect<T>(
        &mut self,
        parser: impl Parser<&'a str, Output = T, Error = ()>,
        what: &str,
    ) -> Result<T, Diagnostic> {
        self.maybe(parser).ok_or_else(|| {
            let fault = Diagnostic::error(format!("expected {what}"))
                .at(Span::of(&self.rest[..self.rest.ceil_char_boundary(1)], self.text));
            match self.rest.chars().next() {
                Some('“' | '”' | '‘' | '’') => {
                    fault.help("write straight quotes (\"), not curly ones")
                }
                Some('−' | '–' | '—') => {
                    fault.help("write a plain hyphen (-) as the minus sign")
                }
                Some('"' | '\'') => {
                    fault.help("this example has no closing quote, or no comma or bracket after it")
                }
                _ => fault,
            }
        })
    }

    fn annotation(&mut self, outermost: bool) -> Result<Option<Values>, Diagnostic> {
        let start = Span::of(self.rest, self.text).start;
        let at_most = || alt((sign("<="), sign("≤")));
        let low = self.maybe(terminated(double, at_most()));
        let name = self.expect(word, "an annotation, such as `Uniform(0, 9)`")?;
        self.expect(sign("("), "`(`")?;
        let fault = |reader: &Self, message: String| {
            Diagnostic::error(message).at(start..Span::of(reader.rest, reader.text).start)
        };
        let values = match name {
            "Discrete" | "DiscreteStr" | "DiscreteInt" | "Pattern" | "Date" => {
                let given = self.expect(examples, "examples")?;
                self.expect(sign(")"), "`,` or `)`")?;
                from_examples(name, &given).map_err(|message| fault(self, message))?
            }
            "Round" if outermost => {
                let inner = self.annotation(false)?;
                let decimals = self.expect(
                    delimited(sign(","), nom::character::complete::u8, sign(")")),
                    "`,`, a number of decimals and `)`",
                )?;
                let Some(Values::Numbers(numbers)) = inner else {
                    return Err(fault(self, "`Round` takes a distribution".into()));
                };
                Some(Values::Numbers(Numbers {
                    decimals: Some(decimals.min(15).into()),
                    ..numbers
                }))
            }
            _ if matches!(name, "Uniform" | "Gaussian") || name.starts_with("scipy.") => {
                let args = self.expect(numbers, "numbers")?;
                self.expect(sign(")"), "a number, `,` or `)`")?;
                Some(Values::Numbers(
                    distribution(name, &args)
                        .map_err(|it| it.at(start..Span::of(self.rest, self.text).start))?,
                ))
            }
            _ => {
                let known = KINDS.iter().map(|&kind| kind.to_owned()).chain(
                    [format!("scipy.{name}")].into_iter().filter(|_| Family::named(name).is_some()),
                );
                let fault = Diagnostic::error(format!("there is no annotation `{name}`"))
                    .at(Span::of(name, self.text));
                return Err(fault
                    .suggest(name, known)
                    .help("use Discrete, Uniform, Gaussian, scipy.NAME, Pattern, Date or Round"));
            }
        };
        match (values, low, self.maybe(preceded(at_most(), double))) {
            (values, None, None) => Ok(values),
            (Some(Values::Numbers(numbers)), low, high) => {
                let bounded = numbers
                    .between(low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY));
                Ok(Some(Values::Numbers(bounded.ok_or_else(|| {
                    fault(self, "the lower bound is above the upper one".into())
                })?)))
            }
            _ => Err(fault(self, "only a distribution takes bounds".into())),
        }
    }
}

fn from_examples(kind: &str, given: &[(&str, Option<f64>)]) -> Result<Option<Values>, String> {
    let texts: Vec<_> = given.iter().map(|it| it.0).collect();
    match (kind, &texts[..]) {
        ("Pattern", [_, ..]) => Values::pattern(&texts.join("|"))
            .map(Some)
            .ok_or_else(|| "this is not a regular expression that natsym can draw from".into()),
        ("Date", [format, from, to]) => {
            let read = |text: &str| {
                date::parse(text, format, date::Reading::Zoned)
                    .map_err(|_| format!("`{text}` is not a date in the format `{format}`"))
            };
            let (from, to) = (read(from)?, read(to)?);
            if from > to {
                Err("the first date is after the last".into())
            } else {
                Ok(Some(Values::Dates { format: (*format).into(), from, to }))
            }
        }
        ("Pattern", _) => Err("`Pattern` takes a regular expression in quotes".into()),
        ("Date", _) => {
            Err("`Date` takes a format, the first date and the last, each in quotes".into())
        }
        (_, []) => Ok(None),
        _ => {
            // Examples without a weight share what the others leave of 1, or else weigh their mean.
            let weights: Vec<_> = given.iter().filter_map(|it| it.1).collect();
            let (sum, unweighted) =
                (weights.iter().sum::<f64>(), (given.len() - weights.len()) as f64);
            if weights.iter().any(|it| !(0.0..1e300).contains(it))
                || sum == 0.0 && unweighted == 0.0
            {
                return Err("weights may not be negative, nor all zero".into());
            }
            let share =
                if sum < 1.0 { (1.0 - sum) / unweighted } else { sum / weights.len() as f64 };
            Ok(Some(Values::weighted(
                given.iter().map(|(text, weight)| ((*text).to_owned(), weight.unwrap_or(share))),
            )))
        }
    }
}

fn distribution(name: &str, args: &[(Option<&str>, f64)]) -> Result<Numbers, Diagnostic> {
    let law = match (name, args) {
        ("Uniform", &[(_, low), (_, high)]) if low <= high && (high - low).is_finite() => {
            return Ok(Numbers::uniform(low, high, None));
        }
        ("Uniform", _) => {
            return Err(Diagnostic::error("`Uniform` takes a lower bound and then an upper one"));
        }
        ("Gaussian", &[(_, mean), (_, deviation @ 0.0..)]) if (mean + deviation).is_finite() => {
            Law::standard("norm", mean, deviation)
        }
        ("Gaussian", _) => {
            return Err(Diagnostic::error(
                "`Gaussian` takes a mean and a standard deviation, which is not negative",
            ));
        }
        _ => {
            let name = name.trim_start_matches("scipy.").trim_start_matches("stats.");
            match Family::named(name) {
                Some(family) => family.with(args).map_err(Diagnostic::error)?,
                None => scipy::sample(name, args).map_err(|reason| {
                    Diagnostic::error(format!("`{name}` is not built in, and {reason}"))
                        .suggest(name, FAMILIES.iter().map(|it| it.name))
                })?,
            }
        }
    };
    Ok(Numbers::new(law))
}
