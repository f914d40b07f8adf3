//! PICT's constraint language, with arithmetic. Conditions and values share one grammar, so a
//! parenthesis never needs a second try.

use nom::{
    IResult, Parser,
    branch::alt,
    bytes::complete::{tag, tag_no_case, take_till, take_while1},
    character::complete::{alphanumeric0, char},
    combinator::{opt, recognize},
    multi::{fold_many0, many0_count},
    number::complete::recognize_float,
    sequence::delimited,
};
use testkit_model::{CharBoundary, Diagnostic, Span};

use super::split_line;
use crate::{
    limits::MAX_NESTING,
    syntax::{self, Comparison, Expr, ExprKind, Operator},
};

const COMPARISONS: [(&str, Comparison); 6] = [
    ("<>", Comparison::Unequal),
    ("<=", Comparison::AtMost),
    (">=", Comparison::AtLeast),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
    ("=", Comparison::Equal),
];
const ADDITIVE: &[(&str, Operator)] = &[("+", Operator::Add), ("-", Operator::Subtract)];
const MULTIPLICATIVE: &[(&str, Operator)] =
    &[("*", Operator::Multiply), ("/", Operator::Divide), ("%", Operator::Remainder)];

type Parsed<'a, T = Expr<'a>> = Result<(&'a str, T), Fault<'a>>;

/// The constraint that starts `input`, which is a tail of `text`, up to its `;`.
pub(super) fn parse<'a>(text: &'a str, input: &'a str) -> Parsed<'a> {
    Grammar { text, depth: 0 }.constraint(skip_blank(input))
}

pub(super) fn starts_with_keyword(input: &str) -> bool {
    ["IF", "NOT", "IsNegative", "IsPositive"].iter().any(|word| keyword(word, input).is_some())
}

/// Where reading stopped, and why.
pub(super) struct Fault<'a> {
    pub at: &'a str,
    cause: Cause,
}

enum Cause {
    Expected(&'static str),
    TooDeep,
}

impl<'a> Fault<'a> {
    pub fn expected(what: &'static str, at: &'a str) -> Self {
        Self { at: skip_blank(at), cause: Cause::Expected(what) }
    }

    pub fn diagnostic(&self, text: &str) -> Diagnostic {
        let first = &self.at[..self.at.ceil_boundary(1)];
        let token = word(self.at).map_or(first, |(_, word)| word);
        let span = Span::of(token, text);
        let Cause::Expected(what) = self.cause else {
            let message = format!("the constraint is nested more than {MAX_NESTING} deep");
            return Diagnostic::error(message).at(span);
        };
        if token.is_empty() {
            let end = text.trim_end().len();
            return Diagnostic::error(format!("expected {what}, but the text ends")).at(end..end);
        }
        let error = Diagnostic::error(format!("expected {what}, found `{token}`")).at(span);
        match token {
            "“" | "”" | "„" | "‘" | "’" | "'" => {
                error.help("write text in straight quotes: \"a\"")
            }
            "\"" if !split_line(self.at).0[1..].contains('"') => error.help("close the quote"),
            "[" if what == OPERAND => error.help("close the bracket"),
            "!" | "=" | "&" | "|" => {
                error.help("the operators are `=`, `<>`, `AND`, `OR` and `NOT`")
            }
            _ if what == OPERAND && word(self.at).is_some() => {
                error.help(format!("write a parameter as [{token}] and a text as \"{token}\""))
            }
            _ => error,
        }
    }
}

const OPERAND: &str = "a parameter, a number or a text";

fn word(input: &str) -> Option<(&str, &str)> {
    take_while1::<_, _, ()>(|next: char| next.is_alphanumeric() || next == '_')(input).ok()
}

/// What follows `name`, if that comes next in any case.
fn keyword<'a>(name: &str, input: &'a str) -> Option<&'a str> {
    word(skip_blank(input))
        .filter(|(_, word)| word.eq_ignore_ascii_case(name))
        .map(|(rest, _)| rest)
}

fn symbol<'a>(symbol: &str, input: &'a str) -> Option<&'a str> {
    skip_blank(input).strip_prefix(symbol)
}

fn one_of<'a, T: Copy>(table: &[(&str, T)], input: &'a str) -> Option<(&'a str, T)> {
    table.iter().find_map(|&(name, meaning)| Some((symbol(name, input)?, meaning)))
}

/// A quoted text, in which `\"`, `\\` and `\]` stand for their second character.
fn quoted(input: &str) -> IResult<&str, String, ()> {
    let escape = alt((tag("\\\""), tag("\\\\"), tag("\\]"))).map(|pair: &str| &pair[1..]);
    let plain = take_while1(|next| !matches!(next, '"' | '\\' | '\n' | '\r'));
    let pieces = fold_many0(alt((plain, escape, tag("\\"))), String::new, |a, b| a + b);
    delimited(char('"'), pieces, char('"')).parse(input)
}

/// Each method reads one level of precedence, loosest first.
#[derive(Clone, Copy)]
struct Grammar<'a> {
    text: &'a str,
    depth: usize,
}

impl<'a> Grammar<'a> {
    fn node(self, input: &'a str, rest: &'a str, kind: ExprKind<'a>) -> Parsed<'a> {
        let span = (self.text.len() - skip_blank(input).len()..self.text.len() - rest.len()).into();
        Ok((rest, Expr { kind, span }))
    }

    fn deeper(self, at: &'a str) -> Result<Self, Fault<'a>> {
        if self.depth == MAX_NESTING {
            return Err(Fault { at: skip_blank(at), cause: Cause::TooDeep });
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    fn constraint(self, input: &'a str) -> Parsed<'a> {
        let Some(rest) = keyword("IF", input) else { return self.any(input) };
        let (rest, condition) = self.any(rest)?;
        let rest = keyword("THEN", rest).ok_or_else(|| Fault::expected("`THEN`", rest))?;
        let (rest, then) = self.any(rest)?;
        let (rest, otherwise) = match keyword("ELSE", rest) {
            Some(rest) => self.any(rest).map(|(rest, expr)| (rest, Some(Box::new(expr))))?,
            None => (rest, None),
        };
        self.node(input, rest, ExprKind::If(Box::new([condition, then]), otherwise))
    }

    fn any(self, input: &'a str) -> Parsed<'a> {
        self.joined(input, "OR", Self::all, ExprKind::Any)
    }

    fn all(self, input: &'a str) -> Parsed<'a> {
        self.joined(input, "AND", Self::negation, ExprKind::All)
    }

    fn joined(
        self,
        input: &'a str,
        joint: &str,
        part: fn(Self, &'a str) -> Parsed<'a>,
        kind: fn(Vec<Expr<'a>>) -> ExprKind<'a>,
    ) -> Parsed<'a> {
        let (mut rest, first) = part(self, input)?;
        if keyword(joint, rest).is_none() {
            return Ok((rest, first));
        }
        let mut parts = vec![first];
        while let Some(after) = keyword(joint, rest) {
            let (after, next) = part(self, after)?;
            parts.push(next);
            rest = after;
        }
        self.node(input, rest, kind(parts))
    }

    fn negation(self, input: &'a str) -> Parsed<'a> {
        let Some(rest) = keyword("NOT", input) else { return self.relation(input) };
        let (rest, inner) = self.deeper(input)?.negation(rest)?;
        self.node(input, rest, ExprKind::Not(Box::new(inner)))
    }

    fn relation(self, input: &'a str) -> Parsed<'a> {
        let (rest, left) = self.sum(input)?;
        if let Some((rest, comparison)) = one_of(&COMPARISONS, rest) {
            let (rest, right) = self.sum(rest)?;
            return self.node(input, rest, ExprKind::Compare(comparison, Box::new([left, right])));
        }
        let negated = keyword("NOT", rest);
        let (rest, test) = if let Some(rest) = keyword("IN", negated.unwrap_or(rest)) {
            let (rest, members) = self.set(rest)?;
            self.node(input, rest, ExprKind::In(Box::new(left), members))?
        } else if let Some(rest) = keyword("LIKE", negated.unwrap_or(rest)) {
            let (rest, pattern) = self.operand(rest)?;
            self.node(input, rest, ExprKind::Like(Box::new([left, pattern])))?
        } else {
            return Ok((rest, left));
        };
        match negated {
            Some(_) => self.node(input, rest, ExprKind::Not(Box::new(test))),
            None => Ok((rest, test)),
        }
    }

    fn set(self, input: &'a str) -> Parsed<'a, Vec<Expr<'a>>> {
        let mut rest = symbol("{", input).ok_or_else(|| Fault::expected("`{`", input))?;
        let mut members = Vec::new();
        loop {
            let (after, member) = self.operand(rest)?;
            members.push(member);
            let comma = symbol(",", after);
            if let Some(rest) = symbol("}", comma.unwrap_or(after)) {
                return Ok((rest, members));
            }
            rest = comma.ok_or_else(|| Fault::expected("`,` or `}`", after))?;
        }
    }

    fn sum(self, input: &'a str) -> Parsed<'a> {
        self.chain(input, ADDITIVE, Self::product, ExprKind::Sum)
    }

    fn product(self, input: &'a str) -> Parsed<'a> {
        self.chain(input, MULTIPLICATIVE, Self::operand, ExprKind::Product)
    }

    /// The first part takes the first of the `operators`.
    fn chain(
        self,
        input: &'a str,
        operators: &[(&str, Operator)],
        part: fn(Self, &'a str) -> Parsed<'a>,
        kind: fn(Vec<(Operator, Expr<'a>)>) -> ExprKind<'a>,
    ) -> Parsed<'a> {
        let (mut rest, first) = part(self, input)?;
        if one_of(operators, rest).is_none() {
            return Ok((rest, first));
        }
        let mut parts = vec![(operators[0].1, first)];
        while let Some((after, operator)) = one_of(operators, rest) {
            let (after, next) = part(self, after)?;
            parts.push((operator, next));
            rest = after;
        }
        self.node(input, rest, kind(parts))
    }

    fn operand(self, input: &'a str) -> Parsed<'a> {
        let input = skip_blank(input);
        if let Some(rest) = input.strip_prefix('(') {
            let (rest, inner) = self.deeper(input)?.any(rest)?;
            let rest = symbol(")", rest).ok_or_else(|| Fault::expected("`)`", rest))?;
            return self.node(input, rest, inner.kind);
        }
        for (function, negative) in [("IsNegative", true), ("IsPositive", false)] {
            if let Some(rest) = keyword(function, input) {
                let inside = take_till::<_, _, ()>(|next| matches!(next, ')' | ';'));
                let argument = delimited(char('('), inside, char(')')).parse(skip_blank(rest));
                let (rest, name) =
                    argument.map_err(|_| Fault::expected("a name in parentheses", rest))?;
                let name = name.trim();
                let name =
                    name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name);
                let test = self.node(
                    input,
                    rest,
                    ExprKind::IsNegative(Some(name).filter(|name| !name.is_empty())),
                )?;
                return if negative {
                    Ok(test)
                } else {
                    self.node(input, rest, ExprKind::Not(Box::new(test.1)))
                };
            }
        }
        match (atom(input), input.strip_prefix('-')) {
            (Some((rest, kind)), _) => self.node(input, rest, kind),
            (None, Some(rest)) => {
                let (rest, inner) = self.deeper(input)?.operand(rest)?;
                self.node(input, rest, ExprKind::Sum(vec![(Operator::Subtract, inner)]))
            }
            (None, None) => Err(Fault::expected(OPERAND, input)),
        }
    }
}

fn atom(input: &str) -> Option<(&str, ExprKind<'_>)> {
    let piece = alt((
        tag("\\]"),
        tag("\\\\"),
        take_while1(|next| !matches!(next, ']' | '\\' | '\n' | '\r')),
        tag("\\"),
    ));
    let name = delimited(char('['), recognize(many0_count(piece)), char(']'));
    let parameter = name.map(|name: &str| ExprKind::Parameter(name.trim()));
    let spelt_out =
        recognize((opt(char('-')), alt((tag_no_case("0x"), tag_no_case("inf"))), alphanumeric0));
    let number = alt((spelt_out, recognize_float)).map_opt(syntax::number).map(ExprKind::Number);
    alt((parameter, quoted.map(ExprKind::Text), number)).parse(input).ok()
}

/// Skips white space and comments.
pub(super) fn skip_blank(text: &str) -> &str {
    let mut rest = text.trim_start();
    while rest.starts_with('#') {
        rest = split_line(rest).1.trim_start();
    }
    rest
}
