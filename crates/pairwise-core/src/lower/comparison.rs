//! Comparisons, `IN` and `LIKE`: their types and their formulas.

use std::slice;

use testkit_model::{Diagnostic, Number, Span};
use wildmatch::WildMatch;

use super::{
    Budget, Limit, Lowering, among,
    arithmetic::{self, Amount},
    constant, predicate,
    scope::Values,
    table::Table,
};
use crate::{
    problem::Formula,
    syntax::{self, Comparison, Expr, ExprKind, Operator},
};

/// A side of a comparison.
enum Operand<'a> {
    /// Without a column it is a literal and has one value.
    Numbers(Option<usize>, &'a [Number]),
    Texts(usize, &'a [String]),
    /// As [`Scope::key`](super::Scope::key) gives it.
    Text(String),
    Arithmetic,
}

impl Operand<'_> {
    fn texts(&self) -> Option<(Option<usize>, &[String])> {
        match self {
            Self::Texts(column, texts) => Some((Some(*column), texts)),
            Self::Text(text) => Some((None, slice::from_ref(text))),
            Self::Numbers(..) | Self::Arithmetic => None,
        }
    }
}

impl Lowering<'_> {
    /// Texts that the parameter lacks join `unknown`.
    pub(super) fn compare(
        &self,
        comparison: Comparison,
        left: &Expr,
        right: &Expr,
        unknown: &mut Vec<Diagnostic>,
    ) -> Result<Formula, Diagnostic> {
        let span = left.span.to(right.span);
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::Unequal);
        let aliased =
            || self.scope.aliased(left, right).or_else(|| self.scope.aliased(right, left));
        if is_equality && let Some((column, level)) = aliased() {
            let size = self.scope.domain(column).spellings.len();
            self.spend(size, span)?;
            return Ok(among(column, (0..size).map(|other| comparison.holds(&other, &level))));
        }
        let operands = (self.operand(left)?, self.operand(right)?);
        let formula = match (&operands, operands.0.texts(), operands.1.texts()) {
            (&(Operand::Numbers(a, left), Operand::Numbers(b, right)), ..) => {
                relate((a, left), (b, right), comparison, self.budget)
            }
            (_, Some(left_texts), Some(right_texts)) => {
                if is_equality {
                    unknown.extend(self.check_known(&operands.0, right).err());
                    unknown.extend(self.check_known(&operands.1, left).err());
                }
                relate(left_texts, right_texts, comparison, self.budget)
            }
            (_, None, None) => {
                let test = |a: &Amount, b: &Amount| Ok(arithmetic::holds(comparison, a, b));
                Table::zip(&self.amounts(left)?, &self.amounts(right)?, self.budget, test)
                    .map(Formula::from)
            }
            (_, Some(_), None) => return Err(self.mismatch(left, right)),
            (_, None, Some(_)) => return Err(self.mismatch(right, left)),
        };
        formula.map_err(|limit| beyond(limit, span))
    }

    pub(super) fn among(
        &self,
        subject: &Expr,
        members: &[Expr],
        unknown: &mut Vec<Diagnostic>,
    ) -> Result<Formula, Diagnostic> {
        if let Some((column, verdicts)) = self.among_literals(subject, members) {
            self.spend(verdicts.len(), subject.span)?;
            return Ok(among(column, verdicts.into_iter()));
        }
        let mut tests: Vec<Formula> = Vec::new();
        for member in members {
            match (tests.last_mut(), self.compare(Comparison::Equal, subject, member, unknown)?) {
                (_, test) if test == constant(true) => return Ok(test),
                (_, test) if test == constant(false) => {}
                (
                    Some(Formula::Among { column, levels }),
                    Formula::Among { column: other, levels: more },
                ) if *column == other => *levels |= more,
                (_, test) => tests.push(test),
            }
        }
        Ok(match &tests[..] {
            [Formula::Among { column, levels }] => among(*column, levels.iter().by_vals()),
            _ => Formula::Any(tests),
        })
    }

    /// The usual `IN`, a parameter against literals that need no error, in one pass over its values.
    fn among_literals(&self, subject: &Expr, members: &[Expr]) -> Option<(usize, Vec<bool>)> {
        let kinds = members.iter().map(|member| &member.kind);
        match self.operand(subject).ok()? {
            Operand::Numbers(Some(column), numbers)
                if self.scope.domain(column).aliases.is_empty() =>
            {
                let members = kinds.map(|kind| {
                    if let ExprKind::Number(number) = kind { Some(*number) } else { None }
                });
                Some((column, look_up(numbers, members.collect::<Option<_>>()?).0))
            }
            Operand::Texts(column, texts) => {
                let members = kinds.map(|kind| {
                    if let ExprKind::Text(text) = kind { Some(self.scope.key(text)) } else { None }
                });
                let (verdicts, all_known) = look_up(texts, members.collect::<Option<_>>()?);
                all_known.then_some((column, verdicts))
            }
            _ => None,
        }
    }

    fn spend(&self, cases: usize, span: Span) -> Result<(), Diagnostic> {
        self.budget.spend(cases).map_err(|limit| beyond(limit, span))
    }

    pub(super) fn like(&self, subject: &Expr, pattern: &Expr) -> Result<Formula, Diagnostic> {
        let Operand::Texts(column, texts) = self.operand(subject)? else {
            let error = Diagnostic::error("`LIKE` needs a parameter with text values");
            return Err(error.at(subject.span));
        };
        let Operand::Text(pattern) = self.operand(pattern)? else {
            return Err(Diagnostic::error("`LIKE` needs a pattern in quotes").at(pattern.span));
        };
        // At worst, matching starts again at each character.
        let steps = texts.iter().map(|text| 1 + text.len().saturating_mul(pattern.len()) / 32);
        self.spend(steps.fold(0, usize::saturating_add), subject.span)?;
        let pattern = WildMatch::new(&pattern);
        Ok(among(column, texts.iter().map(|text| pattern.matches(text))))
    }

    pub(super) fn is_negative(
        &self,
        name: Option<&str>,
        span: Span,
    ) -> Result<Formula, Diagnostic> {
        let columns = match name {
            Some(name) => self.scope.column(name, Some(span)).map(|column| column..column + 1)?,
            None => 0..self.scope.domains.len(),
        };
        let marks = |column: usize| &self.scope.domain(column).negative;
        self.spend(columns.clone().map(|column| marks(column).len()).sum(), span)?;
        let tests = columns.map(|column| among(column, marks(column).iter().copied()));
        let tests: Vec<_> = tests.filter(|test| *test != constant(false)).collect();
        Ok(<[_; 1]>::try_from(tests).map_or_else(Formula::Any, |[only]| only))
    }

    fn operand<'a>(&'a self, expr: &'a Expr) -> Result<Operand<'a>, Diagnostic> {
        Ok(match &expr.kind {
            ExprKind::Parameter(name) => {
                let column = self.scope.parameter(name, expr.span)?;
                match &self.scope.domain(column).values {
                    Values::Numbers(numbers) => Operand::Numbers(Some(column), numbers),
                    Values::Texts(texts) => Operand::Texts(column, texts),
                }
            }
            ExprKind::Number(number) => Operand::Numbers(None, slice::from_ref(number)),
            ExprKind::Text(text) => Operand::Text(self.scope.key(text)),
            ExprKind::Sum(_) | ExprKind::Product(_) => Operand::Arithmetic,
            _ => return Err(Diagnostic::error("expected a value, found a condition").at(expr.span)),
        })
    }

    fn amounts(&self, expr: &Expr) -> Result<Table<Amount>, Diagnostic> {
        let terms = |parts: &[(Operator, Expr)]| -> Result<_, Diagnostic> {
            parts.iter().map(|(operator, part)| Ok((*operator, self.amounts(part)?))).collect()
        };
        let table = match (&expr.kind, self.operand(expr)?) {
            (ExprKind::Sum(parts), _) => arithmetic::sum(terms(parts)?, self.budget),
            (ExprKind::Product(parts), _) => arithmetic::product(terms(parts)?, self.budget),
            (_, Operand::Numbers(_, [])) => Ok(Table::constant(None)),
            (_, Operand::Numbers(column, numbers)) => {
                let columns = Vec::from_iter(column.map(|column| (column, numbers.len())));
                let finish = |&level: &usize| arithmetic::amount(numbers[level]);
                Table::build(&columns, self.budget, 0, |_, _, level| Ok(level), finish)
            }
            _ => {
                let error = Diagnostic::error("type mismatch: arithmetic needs numbers");
                return Err(error.label(expr.span, self.why_text(expr)));
            }
        };
        table.map_err(|limit| beyond(limit, expr.span))
    }

    /// A misspelt text would quietly turn its constraint off.
    fn check_known(&self, subject: &Operand, literal: &Expr) -> Result<(), Diagnostic> {
        match (subject, &literal.kind) {
            (&Operand::Texts(column, texts), ExprKind::Text(text))
                if !texts.contains(&self.scope.key(text)) =>
            {
                let message = format!("`{}` has no value \"{text}\"", self.scope.name(column));
                let spellings = &self.scope.domain(column).spellings;
                Err(Diagnostic::error(message).at(literal.span).suggest(text, spellings))
            }
            _ => Ok(()),
        }
    }

    fn mismatch(&self, text: &Expr, number: &Expr) -> Diagnostic {
        let error = Diagnostic::error("type mismatch: a text is compared with a number");
        let why_text = self.why_text(text);
        match (&text.kind, &number.kind) {
            (ExprKind::Text(spelling), _) => {
                let error = error.label(text.span, why_text).label(number.span, "numeric");
                match Number::parse(spelling) {
                    Some(_) => error.help(format!("write {spelling} without quotes")),
                    None => error,
                }
            }
            (_, ExprKind::Number(_)) => error
                .label(number.span, "a number")
                .label(text.span, why_text)
                .help("put the number in quotes to compare it as text"),
            _ => error.label(text.span, why_text).label(number.span, "numeric"),
        }
    }

    fn why_text(&self, expr: &Expr) -> String {
        let Ok(Operand::Texts(column, _)) = self.operand(expr) else { return "text".into() };
        let spellings = &self.scope.domain(column).spellings;
        let word = spellings.iter().find(|spelling| syntax::number(spelling).is_none());
        word.map_or("text".into(), |word| format!("text, since `{word}` is not a number"))
    }
}

/// Compares two sides, each a column with its values or a literal.
fn relate<T: PartialOrd>(
    (left_column, left): (Option<usize>, &[T]),
    (right_column, right): (Option<usize>, &[T]),
    comparison: Comparison,
    budget: &Budget,
) -> Result<Formula, Limit> {
    budget.spend(left.len() + right.len())?;
    let holds = |a: usize, b: usize| comparison.holds(&left[a], &right[b]);
    Ok(match (left_column, right_column) {
        // A parameter without values has its own error.
        _ if left.is_empty() || right.is_empty() => constant(true),
        (None, None) => constant(holds(0, 0)),
        (Some(column), None) => among(column, (0..left.len()).map(|level| holds(level, 0))),
        (None, Some(column)) => among(column, (0..right.len()).map(|level| holds(0, level))),
        (Some(a), Some(b)) if a == b => constant(holds(0, 0)),
        (Some(a), Some(b)) => predicate(&[(a, left.len()), (b, right.len())], budget, |levels| {
            holds(levels[0] as usize, levels[1] as usize)
        })?,
    })
}

fn beyond(limit: Limit, span: Span) -> Diagnostic {
    limit.diagnostic().at(span)
}

/// For each value whether it is one of the `members`, and whether each of those is a value.
fn look_up<T: PartialOrd>(values: &[T], mut members: Vec<T>) -> (Vec<bool>, bool) {
    let order = |a: &T, b: &T| a.partial_cmp(b).expect("no value is NaN");
    members.sort_by(order);
    members.dedup();
    let mut met = vec![false; members.len()];
    let find = |value| {
        members.binary_search_by(|member| order(member, value)).map(|at| met[at] = true).is_ok()
    };
    (values.iter().map(find).collect(), !met.contains(&false))
}
