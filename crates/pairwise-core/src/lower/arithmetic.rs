//! Exact arithmetic over columns, so that `0.1 + 0.2 = 0.3` holds.

use std::collections::BTreeMap;

use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub, Zero};
use testkit_model::Number;

use super::{Budget, Limit, table::Table};
use crate::syntax::{Comparison, Operator};

type Ratio = num_rational::Ratio<i128>;

/// A numerator and a denominator in lowest terms, or `None` after a division by zero. A `Ratio`
/// would be hashed and tested for equality by a chain of divisions.
pub(super) type Amount = Option<(i128, i128)>;

fn ratio(amount: &Amount) -> Option<Ratio> {
    amount.map(|(numerator, denominator)| Ratio::new_raw(numerator, denominator))
}

pub(super) fn holds(comparison: Comparison, left: &Amount, right: &Amount) -> bool {
    ratio(left).zip(ratio(right)).is_some_and(|(left, right)| comparison.holds(&left, &right))
}

pub(super) fn amount(number: Number) -> Result<Amount, Limit> {
    let ratio = match number {
        Number::Integer(integer) => Some(integer.into()),
        // A float prints as the shortest decimal that reads back as it, which is what was typed.
        Number::Float(float) => decimal(&float.to_string()),
    };
    ratio.and_then(bounded).map(Some).ok_or(Limit::Digits)
}

fn decimal(text: &str) -> Option<Ratio> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = format!("{whole}{fraction}").parse().ok()?;
    Some(Ratio::new(digits, 10i128.checked_pow(fraction.len() as u32)?))
}

/// `Ratio` negates without a check, which the least integer does not survive.
fn bounded(ratio: Ratio) -> Amount {
    (*ratio.numer() != i128::MIN).then(|| ratio.into_raw())
}

fn apply(operator: Operator, left: &Amount, right: &Amount) -> Result<Amount, Limit> {
    let (Some(left), Some(right)) = &(ratio(left), ratio(right)) else { return Ok(None) };
    let are_whole = left.is_integer() && right.is_integer();
    let result = match operator {
        // Whole numbers are the common case and need no common divisor.
        Operator::Add if are_whole => left.numer().checked_add(right.numer()).map(Ratio::from),
        Operator::Subtract if are_whole => left.numer().checked_sub(right.numer()).map(Ratio::from),
        Operator::Multiply if are_whole => left.numer().checked_mul(right.numer()).map(Ratio::from),
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        Operator::Divide | Operator::Quotient | Operator::Remainder if right.is_zero() => {
            return Ok(None);
        }
        Operator::Quotient if are_whole => left.checked_div(right).map(|q| q.trunc()),
        Operator::Divide | Operator::Quotient => left.checked_div(right),
        Operator::Remainder => left
            .checked_div(right)
            .and_then(|quotient| quotient.trunc().checked_mul(right))
            .and_then(|whole| left.checked_sub(&whole)),
    };
    result.and_then(bounded).map(Some).ok_or(Limit::Digits)
}

type Terms = Vec<(Operator, Table<Amount>)>;

fn fold(start: Table<Amount>, terms: Terms, budget: &Budget) -> Result<Table<Amount>, Limit> {
    terms.iter().try_fold(start, |total, (operator, term)| {
        Table::zip(&total, term, budget, |left, right| apply(*operator, left, right))
    })
}

pub(super) fn product(factors: Terms, budget: &Budget) -> Result<Table<Amount>, Limit> {
    fold(Table::constant(Some((1, 1))), factors, budget)
}

/// Terms of one column each are added in a single pass, whose states are the partial sums.
pub(super) fn sum(terms: Terms, budget: &Budget) -> Result<Table<Amount>, Limit> {
    let zero = Some((0, 1));
    let mut by_column: BTreeMap<(usize, usize), Vec<Amount>> = BTreeMap::new();
    let mut others = Vec::new();
    for (operator, term) in terms {
        let [(column, size)] = term.columns()[..] else {
            others.push((operator, term));
            continue;
        };
        let amounts = by_column.entry((column, size)).or_insert_with(|| vec![zero; size]);
        for (level, amount) in amounts.iter_mut().enumerate() {
            *amount = apply(operator, amount, term.at(column, level))?;
        }
    }
    let (columns, amounts): (Vec<_>, Vec<_>) = by_column.into_iter().unzip();
    let step = |total: &Amount, place: usize, level: usize| {
        apply(Operator::Add, total, &amounts[place][level])
    };
    fold(Table::build(&columns, budget, zero, step, |total| Ok(*total))?, others, budget)
}
