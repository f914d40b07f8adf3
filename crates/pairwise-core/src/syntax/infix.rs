//! The constraint language that ACTS and CTWedge share: C's operators, `=>`, `<=>` and bare names.
//!
//! Generated models put every operator in parentheses, hundreds deep. So this parser keeps its own
//! stack and joins chains of one operator, and only the depth of the resulting tree is limited.

use nom::{
    IResult, Parser,
    branch::alt,
    bytes::complete::{tag, take_till, take_until, take_while1},
    character::complete::{char, satisfy},
    combinator::{not, recognize},
    multi::many0_count,
    number::complete::recognize_float,
    sequence::{delimited, terminated},
};
use testkit_model::{CharBoundary, Diagnostic, Number, Span};
use unicode_normalization::char::is_combining_mark;

use super::Reader;
use super::{Comparison, Expr, ExprKind, LINE_ENDS, Operator};
use crate::limits::MAX_NESTING;

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Open,
    Not,
    Negate,
    Implies,
    Equivalent,
    Or,
    And,
    Compare(Comparison),
    Compute(Operator),
}

/// Longer spellings come before those that they start with.
const BINARY: [(&str, Sign); 23] = [
    ("<=>", Sign::Equivalent),
    ("<->", Sign::Equivalent),
    ("=>", Sign::Implies),
    ("->", Sign::Implies),
    ("||", Sign::Or),
    ("|", Sign::Or),
    ("or", Sign::Or),
    ("&&", Sign::And),
    ("&", Sign::And),
    ("and", Sign::And),
    ("==", Sign::Compare(Comparison::Equal)),
    ("=", Sign::Compare(Comparison::Equal)),
    ("!=", Sign::Compare(Comparison::Unequal)),
    ("<>", Sign::Compare(Comparison::Unequal)),
    ("<=", Sign::Compare(Comparison::AtMost)),
    (">=", Sign::Compare(Comparison::AtLeast)),
    ("<", Sign::Compare(Comparison::Less)),
    (">", Sign::Compare(Comparison::Greater)),
    ("+", Sign::Compute(Operator::Add)),
    ("-", Sign::Compute(Operator::Subtract)),
    ("*", Sign::Compute(Operator::Multiply)),
    ("/", Sign::Compute(Operator::Quotient)),
    ("%", Sign::Compute(Operator::Remainder)),
];
const PREFIX: [(&str, Sign); 4] =
    [("(", Sign::Open), ("!", Sign::Not), ("not", Sign::Not), ("-", Sign::Negate)];

impl Sign {
    fn tightness(self) -> u8 {
        match self {
            Self::Open => 0,
            Self::Implies | Self::Equivalent => 1,
            Self::Or => 2,
            Self::And => 3,
            Self::Not => 4,
            Self::Compare(_) => 5,
            Self::Compute(Operator::Add | Operator::Subtract) => 6,
            Self::Compute(_) => 7,
            Self::Negate => 8,
        }
    }
}

/// Skips white space and C's comments.
pub(super) fn skip_blank(input: &str) -> &str {
    let line_comment = recognize((tag("//"), take_till(|next| LINE_ENDS.contains(&next))));
    let block_comment = recognize((tag("/*"), take_until("*/"), tag("*/")));
    let blanks = many0_count(alt((
        take_while1::<_, _, ()>(char::is_whitespace),
        line_comment,
        block_comment,
    )))
    .parse(input);
    blanks.map_or(input, |(rest, _)| rest)
}

fn in_word(character: char) -> bool {
    character.is_alphanumeric() || is_combining_mark(character) || matches!(character, '_' | '.')
}

pub(super) fn word(input: &str) -> IResult<&str, &str, ()> {
    take_while1(in_word)(input)
}

/// What follows `spelling`, if that comes next: in any case, and not as the start of a longer word.
pub(super) fn after<'a>(spelling: &str, input: &'a str) -> Option<&'a str> {
    let (head, rest) = skip_blank(input).split_at_checked(spelling.len())?;
    let cut_short = head.ends_with(in_word) && rest.starts_with(in_word);
    (head.eq_ignore_ascii_case(spelling) && !cut_short).then_some(rest)
}

fn sign<'a>(table: &[(&str, Sign)], input: &'a str) -> Option<(&'a str, Sign)> {
    table.iter().find_map(|&(spelling, sign)| Some((after(spelling, input)?, sign)))
}

/// What stands between double or single quotes.
pub(super) fn quoted(input: &str) -> IResult<&str, &str, ()> {
    let between = |quote| delimited(char(quote), take_till(move |next| next == quote), char(quote));
    alt((between('"'), between('\''))).parse(input)
}

fn atom(input: &str) -> Option<(&str, ExprKind<'_>)> {
    let number = terminated(recognize_float, not(satisfy(in_word))).map_opt(Number::parse);
    let text = quoted.map(|text: &str| ExprKind::Text(text.into()));
    alt((text, number.map(ExprKind::Number), word.map(ExprKind::Name))).parse(input).ok()
}

/// An error at the next thing in `input`, which is a part of `text`.
pub(super) fn expected(what: &str, text: &str, input: &str) -> Diagnostic {
    let input = skip_blank(input);
    let found = word(input).map_or(&input[..input.ceil_boundary(1)], |(_, word)| word);
    let message = match found {
        "" => format!("expected {what}, but there is no more"),
        found => format!("expected {what}, found `{found}`"),
    };
    Diagnostic::error(message).at(Span::of(found, text))
}

/// The constraint that fills `input`, which is a part of `text`.
pub(super) fn parse<'a>(text: &'a str, mut input: &'a str) -> Result<Expr<'a>, Diagnostic> {
    let mut stack = Stack::default();
    let span = |from: &str, rest: &str| Span::of(&from[..from.len() - rest.len()], text);
    loop {
        input = skip_blank(input);
        let operand = atom(input);
        // A minus before a number belongs to the number.
        if !matches!(operand, Some((_, ExprKind::Number(_))))
            && let Some((rest, sign)) = sign(&PREFIX, input)
        {
            stack.signs.push((sign, span(input, rest)));
            input = rest;
            continue;
        }
        let (rest, kind) =
            operand.ok_or_else(|| expected("a name, a number or a text", text, input))?;
        stack.operands.push((Expr { kind, span: span(input, rest) }, 0));
        input = skip_blank(rest);
        while let Some(rest) = input.strip_prefix(')') {
            stack.close(span(input, rest))?;
            input = skip_blank(rest);
        }
        if input.is_empty() {
            return stack.finish();
        }
        let (rest, sign) =
            sign(&BINARY, input).ok_or_else(|| expected("an operator", text, input))?;
        stack.push_binary(sign, span(input, rest))?;
        input = rest;
    }
}

#[derive(Default)]
struct Stack<'a> {
    signs: Vec<(Sign, Span)>,
    /// Each with the depth of its tree.
    operands: Vec<(Expr<'a>, usize)>,
}

impl<'a> Stack<'a> {
    fn push_binary(&mut self, sign: Sign, span: Span) -> Result<(), Diagnostic> {
        self.apply_from(sign.tightness() + 1)?;
        if let Some(&(earlier, first)) = self.signs.last()
            && earlier.tightness() == sign.tightness()
            && matches!(sign, Sign::Implies | Sign::Equivalent | Sign::Compare(_))
        {
            let error = Diagnostic::error("these operators could be read in either order");
            return Err(error.at(span).at(first).help("add parentheses"));
        }
        self.apply_from(sign.tightness())?;
        self.signs.push((sign, span));
        Ok(())
    }

    fn close(&mut self, span: Span) -> Result<(), Diagnostic> {
        self.apply_from(1)?;
        let (_, open) = self
            .signs
            .pop()
            .ok_or_else(|| Diagnostic::error("this `)` closes nothing").at(span))?;
        // A literal keeps its own span, which gives its spelling.
        if let Some((inner, 1..)) = self.operands.last_mut() {
            inner.span = open.to(span);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Expr<'a>, Diagnostic> {
        self.apply_from(1)?;
        match self.signs.pop() {
            Some((_, open)) => Err(Diagnostic::error("this `(` is never closed").at(open)),
            None => Ok(self.operand().0),
        }
    }

    fn operand(&mut self) -> (Expr<'a>, usize) {
        self.operands.pop().expect("an operand follows every sign")
    }

    /// Applies the latest signs that bind at least that tightly.
    fn apply_from(&mut self, tightness: u8) -> Result<(), Diagnostic> {
        while let Some((sign, sign_span)) =
            self.signs.pop_if(|(sign, _)| sign.tightness() >= tightness)
        {
            let (right, right_depth) = self.operand();
            let mut span = sign_span.to(right.span);
            let (kind, depth) = match sign {
                Sign::Not => (ExprKind::Not(Box::new(right)), right_depth + 1),
                Sign::Negate => (ExprKind::Sum(vec![(Operator::Subtract, right)]), right_depth + 1),
                _ => {
                    let left = self.operand();
                    span = span.to(left.0.span);
                    join(sign, left, (right, right_depth))
                }
            };
            if depth > MAX_NESTING {
                let message = format!("the constraint is nested more than {MAX_NESTING} deep");
                return Err(Diagnostic::error(message).at(sign_span));
            }
            self.operands.push((Expr { kind, span }, depth));
        }
        Ok(())
    }
}

fn join<'a>(
    sign: Sign,
    left: (Expr<'a>, usize),
    right: (Expr<'a>, usize),
) -> (ExprKind<'a>, usize) {
    use ExprKind::{All, Any, Compare, Equivalent, If, Product, Sum};
    let deeper = left.1.max(right.1) + 1;
    let (Expr { kind, span }, left_depth) = left;
    let (right, right_depth) = right;
    match (sign, kind) {
        (Sign::And | Sign::Or, kind) => {
            let flatten = |expr: Expr<'a>, depth| match expr.kind {
                All(parts) if sign == Sign::And => (parts, depth),
                Any(parts) if sign == Sign::Or => (parts, depth),
                _ => (vec![expr], depth + 1),
            };
            let (mut parts, left_depth) = flatten(Expr { kind, span }, left_depth);
            let (mut more, right_depth) = flatten(right, right_depth);
            // The order of the parts means nothing, and this keeps right-nested chains linear.
            if more.len() > parts.len() {
                std::mem::swap(&mut parts, &mut more);
            }
            parts.extend(more);
            (if sign == Sign::And { All(parts) } else { Any(parts) }, left_depth.max(right_depth))
        }
        (Sign::Compute(operator), kind) => {
            let additive = matches!(operator, Operator::Add | Operator::Subtract);
            let (mut parts, depth) = match (kind, additive) {
                (Sum(parts), true) | (Product(parts), false) => {
                    (parts, left_depth.max(right_depth + 1))
                }
                (kind, true) => (vec![(Operator::Add, Expr { kind, span })], deeper),
                (kind, false) => (vec![(Operator::Multiply, Expr { kind, span })], deeper),
            };
            parts.push((operator, right));
            (if additive { Sum(parts) } else { Product(parts) }, depth)
        }
        (sign, kind) => {
            let sides = Box::new([Expr { kind, span }, right]);
            match sign {
                Sign::Compare(comparison) => (Compare(comparison, sides), deeper),
                Sign::Implies => (If(sides, None), deeper),
                _ => (Equivalent(sides), deeper),
            }
        }
    }
}

impl<'a> Reader<'a, '_> {
    pub(super) fn infix_constraint(&mut self, input: &'a str) {
        match parse(self.text, input) {
            Ok(expr) => self.document.constraints.push(expr),
            Err(error) => self.report_constraint(error),
        }
    }
}
