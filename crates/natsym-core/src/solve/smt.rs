//! Conditions as Z3 sees them: whole numbers exactly, strings as mere identities, and every other
//! operator as an unknown function.
//!
//! To propose values, floating-point numbers are reals, and the operators themselves then check
//! the proposal. To refute, they keep only their order: each may be NaN, and arithmetic on them is
//! unknown, since it rounds. So what [`is_infeasible`] refutes has no solution.

use std::time::Instant;

use rand::RngExt;
use rustc_hash::FxHashMap;
use z3::ast::{Ast, Bool, Dynamic, Int, Real};
use z3::{FuncDecl, Params, SatResult, Sort};

use super::search::{is_real, variables};
use super::{Solver, Unsolved};
use crate::scalar::{Cmp, Num, Op, Prim, Term};

/// Z3's own measure of work, which unlike time is the same on every run.
const EFFORT: u32 = 300_000;
const MOST_CONDITIONS: usize = 400;

/// Z3 runs out of time on higher powers, such as compound interest, so the search has them.
const HIGHEST_DEGREE: u32 = 3;

/// The soft constraints that make a solution natural, least important first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Preference {
    Unchanged,
    Example,
    InRange,
    FewDecimals,
    Plausible,
    Finite,
    NoOverflow,
}

struct Encoding {
    solver: z3::Solver,
    terms: FxHashMap<u64, Dynamic>,
    strings: FxHashMap<String, i64>,
    preferences: Vec<(Preference, Bool)>,
    wraps: bool,
    may_overflow: bool,
    /// Floating-point numbers are reals.
    is_ideal: bool,
}

/// Runs `work` in a context of its own, so that no answer depends on earlier questions. Numbers
/// may wrap only if there is no solution otherwise.
fn with_encoding<T: Send + Sync>(
    conditions: &[Term],
    is_ideal: bool,
    deadline: Instant,
    work: impl Fn(&mut Encoding) -> Result<T, Unsolved> + Send + Sync,
) -> Result<T, Unsolved> {
    let attempt = |wraps: bool| {
        let (solver, mut params) = (z3::Solver::new(), Params::new());
        params.set_u32("rlimit", EFFORT);
        let left = deadline.saturating_duration_since(Instant::now()).as_millis();
        params.set_u32("timeout", left.clamp(1, 1 << 30) as u32);
        params.set_bool("ctrl_c", false);
        solver.set_params(&params);
        // This selects the incremental core, which starts sooner and keeps what it learns.
        solver.push();
        let (terms, strings, preferences) = Default::default();
        let mut encoding =
            Encoding { solver, terms, strings, preferences, wraps, may_overflow: false, is_ideal };
        for condition in conditions.iter().rev().take(MOST_CONDITIONS) {
            let condition = encoding.truth(condition);
            encoding.solver.assert(condition);
        }
        let result = match encoding.solver.check() {
            SatResult::Unsat => Err(Unsolved::Infeasible),
            _ => work(&mut encoding),
        };
        (result, encoding.may_overflow)
    };
    crate::effort::add(40_000);
    z3::with_z3_config(&z3::Config::new(), || match attempt(false) {
        (Err(Unsolved::Infeasible), true) => attempt(true).0,
        (result, _) => result,
    })
}

pub fn has_fractions(conditions: &[Term]) -> bool {
    let mut found = false;
    for condition in conditions {
        condition.walk(&mut |term| {
            found |= term.parts().is_some_and(|it| it.1.iter().any(is_fraction));
            !found
        });
    }
    found
}

fn is_fraction(term: &Term) -> bool {
    num_of(term).is_some_and(|it| !it.is_whole())
}

pub fn is_infeasible(conditions: &[Term], deadline: Instant) -> bool {
    let refute = |encoding: &mut Encoding| {
        encoding.instantiate(conditions);
        encoding.solve_with_preferences().map(drop)
    };
    with_encoding(conditions, false, deadline, refute) == Err(Unsolved::Infeasible)
}

fn decimal(value: f64) -> Real {
    let text = if value.is_infinite() {
        format!("{}1{}", if value < 0.0 { "-" } else { "" }, "0".repeat(309))
    } else {
        value.to_string()
    };
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    Real::from_rational_str(
        &format!("{whole}{fraction}"),
        &format!("1{}", "0".repeat(fraction.len())),
    )
    .unwrap_or_else(|| Real::fresh_const("odd"))
}

/// The type of a term, which may have thrown.
fn num_of(term: &Term) -> Option<Num> {
    match term.parts() {
        Some((Op::Parse(num), _)) => Some(num),
        _ => term.value.num(),
    }
}

/// The degree of a number, as a polynomial in what the rows hold.
fn degree(term: &Term) -> u32 {
    match term.parts() {
        None => 0,
        Some((Op::Mul | Op::Div, args)) => args.iter().map(degree).sum(),
        Some((Op::Add | Op::Sub | Op::Neg | Op::Abs | Op::Cast(_), args)) => {
            args.iter().map(degree).max().unwrap_or(0)
        }
        Some(_) => 1,
    }
}

fn magnitude(number: &Int) -> Int {
    number.ge(0).ite(number, &number.unary_minus())
}

impl Encoding {
    fn truth(&mut self, term: &Term) -> Bool {
        self.encode(term).as_bool().unwrap_or_else(|| Bool::fresh_const("odd"))
    }

    fn int(&mut self, term: &Term) -> Int {
        self.encode(term).as_int().unwrap_or_else(|| Int::fresh_const("odd"))
    }

    fn real(&mut self, term: &Term) -> Real {
        self.encode(term).as_real().unwrap_or_else(|| self.int(term).to_real())
    }

    fn prefer(&mut self, preference: Preference, condition: Bool) {
        let flag = Bool::fresh_const("preference");
        self.solver.assert(flag.implies(condition));
        self.preferences.push((preference, flag));
    }

    fn constant(&mut self, value: &Prim) -> Dynamic {
        match value {
            Prim::Bool(it) => Bool::from_bool(*it).into(),
            Prim::Float(it) if !self.is_ideal && !it.is_nan() => decimal((*it).into()).into(),
            Prim::Float(it) if !it.is_nan() => {
                decimal(it.to_string().parse().unwrap_or(0.0)).into()
            }
            Prim::Double(it) if !it.is_nan() => decimal(*it).into(),
            _ => {
                let next = self.strings.len() as i64;
                Int::from_i64(
                    value.whole().unwrap_or_else(|| {
                        *self.strings.entry(format!("{value:?}")).or_insert(next)
                    }),
                )
                .into()
            }
        }
    }

    fn encode(&mut self, term: &Term) -> Dynamic {
        let Some((op, args)) = term.parts() else { return self.constant(&term.value) };
        if let Some(known) = self.terms.get(&term.id()) {
            return known.clone();
        }
        let encoded =
            self.interpreted(term, op, args).unwrap_or_else(|| self.uninterpreted(term, op, args));
        self.terms.insert(term.id(), encoded.clone());
        encoded
    }

    fn interpreted(&mut self, term: &Term, op: Op, args: &[Term]) -> Option<Dynamic> {
        let is_numeric = args.iter().all(|arg| num_of(arg).is_some());
        Some(match (op, args) {
            (Op::Not, [inner]) => self.truth(inner).not().into(),
            (Op::And, _) => {
                Bool::and(&Vec::from_iter(args.iter().map(|arg| self.truth(arg)))).into()
            }
            (Op::Or, _) => Bool::or(&Vec::from_iter(args.iter().map(|arg| self.truth(arg)))).into(),
            (Op::Compare(cmp), [left, right])
                if args.iter().all(|arg| num_of(arg).is_some_and(Num::is_whole)) =>
            {
                let (a, b) = (self.int(left), self.int(right));
                [a.eq(&b), a.eq(&b).not(), a.lt(&b), a.le(&b), a.gt(&b), a.ge(&b)][cmp as usize]
                    .clone()
                    .into()
            }
            (Op::Compare(cmp), [left, right]) if is_numeric && !self.is_ideal => {
                self.ordered(cmp, [left, right])?.into()
            }
            (Op::Compare(cmp), [left, right]) if is_numeric => {
                let (a, b) = (self.real(left), self.real(right));
                let outcomes = [a.eq(&b), a.eq(&b).not(), a.lt(&b), a.le(&b), a.gt(&b), a.ge(&b)];
                match &self.oddities(term)[..] {
                    [] => outcomes[cmp as usize].clone().into(),
                    any => {
                        Bool::or(any).ite(&Bool::fresh_const("odd"), &outcomes[cmp as usize]).into()
                    }
                }
            }
            (Op::Compare(cmp @ (Cmp::Eq | Cmp::Ne)), [left, right])
                if args.iter().all(|arg| arg.value.text().is_some()) =>
            {
                let equal = self.int(left).eq(self.int(right));
                if cmp == Cmp::Eq { equal } else { equal.not() }.into()
            }
            (Op::Defined, [inner]) => match inner.parts()? {
                (Op::Substring, [text, from, until @ ..]) => {
                    let (length, from) = (
                        self.int(&Term::of(Op::Length, std::slice::from_ref(text))),
                        self.int(from),
                    );
                    let until = until.first().map_or(length.clone(), |until| self.int(until));
                    Bool::and(&[from.ge(0), from.le(&until), until.le(&length)]).into()
                }
                (op, args) => self.apply(&format!("defined {op:?}"), args, &Sort::bool()),
            },
            _ if !is_numeric => return None,
            _ if !self.is_ideal && (is_fraction(term) || args.iter().any(is_fraction)) => {
                return None;
            }
            (Op::Mul | Op::Div, _) if degree(term) > HIGHEST_DEGREE => return None,
            _ if num_of(term)?.is_whole() => self.whole(op, args, num_of(term)?)?.into(),
            _ => self.fractional(op, args)?.into(),
        })
    }

    /// A comparison of floating-point numbers, as the JVM makes it.
    fn ordered(&mut self, cmp: Cmp, sides: [&Term; 2]) -> Option<Bool> {
        let num = num_of(sides[0]).max(num_of(sides[1]))?;
        let [(a, first), (b, second)] = sides.map(|side| {
            // A whole number may be rounded on its way to the other's type.
            let side = if is_fraction(side) {
                side.clone()
            } else {
                Term::of(Op::Cast(num), std::slice::from_ref(side))
            };
            let is_nan = match side.is_symbolic() {
                true => Bool::new_const(format!("nan {}", side.id())),
                false => Bool::from_bool(side.value.real().is_some_and(f64::is_nan)),
            };
            (self.real(&side), is_nan)
        });
        let order = [a.eq(&b), a.eq(&b).not(), a.lt(&b), a.le(&b), a.gt(&b), a.ge(&b)];
        Some(Bool::or(&[first, second]).ite(&Bool::from_bool(cmp == Cmp::Ne), &order[cmp as usize]))
    }

    /// The ways for a number in the term to be NaN or infinite, which no real is.
    fn oddities(&mut self, term: &Term) -> Vec<Bool> {
        let (mut parts, zero) = (Vec::new(), decimal(0.0));
        term.walk(&mut |part| {
            parts.extend(part.parts().filter(|_| num_of(part).is_some_and(|it| !it.is_whole())));
            true
        });
        let mut found = Vec::new();
        for part in parts {
            let odd = match part {
                (Op::Div | Op::Rem, [above, below]) if below.is_symbolic() => {
                    let is_zero = self.real(below).eq(&zero);
                    let is_nan = is_zero.implies(self.real(above).eq(&zero));
                    self.prefer(Preference::Plausible, is_nan);
                    is_zero
                }
                (Op::Math("sqrt"), [number]) => self.real(number).lt(&zero),
                (Op::Math("log" | "log10"), [number]) => self.real(number).le(&zero),
                (Op::Math("asin" | "acos"), [number]) => {
                    let number = self.real(number);
                    Bool::or(&[number.lt(decimal(-1.0)), number.gt(decimal(1.0))])
                }
                _ => continue,
            };
            self.prefer(Preference::Finite, odd.not());
            found.push(odd);
        }
        found
    }

    fn whole(&mut self, op: Op, args: &[Term], num: Num) -> Option<Int> {
        if !num_of(args.first()?)?.is_whole() {
            let real = self.real(&args[0]);
            return match op {
                Op::Round => Some((real + decimal(0.5)).to_int()),
                Op::Cast(Num::Int | Num::Long) => Some(
                    real.ge(decimal(0.0))
                        .ite(&real.to_int(), &real.unary_minus().to_int().unary_minus()),
                ),
                _ => None,
            };
        }
        let (a, b) = (self.int(&args[0]), self.int(args.last()?));
        // Java rounds a quotient towards zero.
        let quotient = || a.ge(0).ite(&a.div(&b), &a.unary_minus().div(&b).unary_minus());
        let exact = match op {
            Op::Add => &a + &b,
            Op::Sub => &a - &b,
            Op::Mul => &a * &b,
            Op::Neg => a.unary_minus(),
            Op::Abs => magnitude(&a),
            Op::Cast(Num::Int | Num::Long) => a.clone(),
            // Only the least number over -1 wraps.
            Op::Div if args[1].is_symbolic() || args[1].value.whole() == Some(-1) => quotient(),
            Op::Div => return Some(quotient()),
            Op::Rem => {
                return Some(a.ge(0).ite(&a.modulo(&b), &a.unary_minus().modulo(&b).unary_minus()));
            }
            Op::Min => return Some(a.le(&b).ite(&a, &b)),
            Op::Max => return Some(a.ge(&b).ite(&a, &b)),
            _ => return None,
        };
        self.may_overflow = true;
        if !self.wraps {
            self.limit(&exact, num);
            return Some(exact);
        }
        let (turns, result) = (Int::fresh_const("turns"), Int::fresh_const("wrapped"));
        self.solver.assert(
            result
                .eq(exact
                    - &turns * Int::from_i128(if num == Num::Long { 1 << 64 } else { 1 << 32 })),
        );
        self.limit(&result, num);
        self.prefer(Preference::NoOverflow, turns.eq(0));
        Some(result)
    }

    fn limit(&self, number: &Int, num: Num) {
        let most = if num == Num::Long { i64::MAX } else { i32::MAX.into() };
        self.solver.assert(Bool::and(&[
            number.ge(Int::from_i64(-most - 1)),
            number.le(Int::from_i64(most)),
        ]));
    }

    fn fractional(&mut self, op: Op, args: &[Term]) -> Option<Real> {
        let (a, b) = (self.real(args.first()?), self.real(args.last()?));
        Some(match op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::Neg => a.unary_minus(),
            Op::Abs => a.ge(decimal(0.0)).ite(&a, &a.unary_minus()),
            Op::Min => a.le(&b).ite(&a, &b),
            Op::Max => a.ge(&b).ite(&a, &b),
            Op::Cast(_) => a,
            Op::Math("floor") => a.to_int().to_real(),
            Op::Math("ceil") => a.unary_minus().to_int().to_real().unary_minus(),
            _ => return None,
        })
    }

    fn apply(&mut self, name: &str, args: &[Term], sort: &Sort) -> Dynamic {
        // `0.0` equals `-0.0`, and NaN has no value, so equal operands may give different results.
        let encode = |arg: &Term| match !self.is_ideal && is_fraction(arg) {
            true => Int::from_u64(arg.id()).into(),
            false => self.encode(arg),
        };
        let args: Vec<Dynamic> = args.iter().map(encode).collect();
        let sorts: Vec<_> = args.iter().map(Ast::get_sort).collect();
        FuncDecl::new(name, &Vec::from_iter(&sorts), sort)
            .apply(&Vec::from_iter(args.iter().map(|arg| arg as &dyn Ast)))
    }

    fn uninterpreted(&mut self, term: &Term, op: Op, args: &[Term]) -> Dynamic {
        let sort = match num_of(term) {
            Some(num) if !num.is_whole() => Sort::real(),
            _ if matches!(term.value, Prim::Bool(_)) => Sort::bool(),
            _ => Sort::int(),
        };
        // Strings and whole numbers share a sort, so the name tells them apart.
        let name = format!("{op:?} {:?}", Vec::from_iter(args.iter().map(num_of)));
        let encoded = self.apply(&name, args, &sort);
        if let (Some(number), Some(num)) = (encoded.as_int(), num_of(term)) {
            self.limit(&number, num);
            match (op, args.first().and_then(Term::parts)) {
                (Op::Count | Op::Size | Op::Length, _) => self.solver.assert(number.ge(0)),
                (Op::Parse(_), Some((Op::Substring, [_, from, until])))
                    if !from.is_symbolic() && !until.is_symbolic() =>
                {
                    if let Some(width @ 1..=9) = until
                        .value
                        .whole()
                        .zip(from.value.whole())
                        .map(|(until, from)| until - from)
                    {
                        let beyond = 10i64.pow(width as u32);
                        self.solver.assert(Bool::and(&[
                            number.lt(Int::from_i64(beyond)),
                            number.gt(Int::from_i64(-beyond / 10)),
                        ]));
                    }
                }
                _ => {}
            }
        }
        encoded
    }

    /// Where a string may equal a constant, tells Z3 what the conditions on it then come to.
    fn instantiate(&mut self, conditions: &[Term]) {
        let equalities =
            conditions.iter().filter_map(super::as_comparison).filter(|it| it.1 == Cmp::Eq);
        for (subject, constant) in equalities
            .flat_map(|(a, _, b)| [(a, b), (b, a)])
            .filter(|it| {
                !it.1.is_symbolic()
                    && !is_fraction(it.0)
                    && !is_fraction(it.1)
                    && it.0.value.type_name() == it.1.value.type_name()
            })
            .take(40)
        {
            let known = |term: &Term| (term.id() == subject.id()).then(|| constant.value.clone());
            let is_about_it = |condition: &Term| {
                let mut only = true;
                condition.walk(&mut |term| {
                    only &=
                        term.id() == subject.id() || !matches!(term.parts(), Some((Op::Row(_), _)));
                    term.id() != subject.id()
                });
                only
            };
            if conditions
                .iter()
                .any(|it| is_about_it(it) && !it.evaluate(&known).is_some_and(|it| it.is_true()))
            {
                let equal = self.truth(&subject.compare(Cmp::Eq, constant));
                self.solver.assert(equal.not());
            }
        }
    }

    /// Solves with as many preferences as it can. Each is an assumption, and the least important one in
    /// an unsatisfiable core is given up.
    fn solve_with_preferences(&mut self) -> Result<z3::Model, Unsolved> {
        for round in 0.. {
            let flags: Vec<_> =
                self.preferences.iter().map(|preference| preference.1.clone()).collect();
            match self.solver.check_assumptions(&flags) {
                SatResult::Sat => return self.solver.get_model().ok_or(Unsolved::Unknown),
                SatResult::Unknown => break,
                SatResult::Unsat => {
                    let core = self.solver.get_unsat_core();
                    let blamed = self
                        .preferences
                        .iter()
                        .enumerate()
                        .filter(|(_, preference)| core.contains(&preference.1));
                    let (at, least) = blamed
                        .map(|(at, preference)| (at, preference.0))
                        .min_by_key(|it| it.1)
                        .ok_or(Unsolved::Infeasible)?;
                    // One at a time keeps the most, but many conflicts need a whole level to go.
                    if round < 24 {
                        drop(self.preferences.remove(at))
                    } else {
                        self.preferences.retain(|preference| preference.0 > least)
                    }
                }
            }
        }
        Err(Unsolved::Unknown)
    }
}

impl Solver<'_> {
    /// Sets the numbers as Z3 proposes, and tells whether it had a proposal.
    pub(super) fn consult_z3(&mut self, conditions: &[Term]) -> Result<bool, Unsolved> {
        let mut variables = variables(conditions);
        // Among equal preferences the first is given up first, so vary which that is.
        let first = self.random.random_range(0..variables.len().max(1));
        variables.rotate_left(first);
        let priors: Vec<_> = variables.iter().map(|variable| self.prior(variable)).collect();
        let proposal = with_encoding(conditions, true, self.deadline, |encoding| {
            let numbers: Vec<_> =
                variables.iter().map(|variable| encoding.real(variable)).collect();
            for ((variable, prior), number) in variables.iter().zip(&priors).zip(&numbers) {
                let within = |[low, high]: [f64; 2]| {
                    Bool::and(&[number.ge(decimal(low)), number.le(decimal(high))])
                };
                let examples: Vec<_> =
                    prior.examples.iter().map(|&it| number.eq(decimal(it))).collect();
                let preferences = [
                    (
                        if prior.is_fixed { Preference::NoOverflow } else { Preference::Unchanged },
                        prior.present.map(|it| number.eq(decimal(it))),
                    ),
                    (Preference::Example, (!examples.is_empty()).then(|| Bool::or(&examples))),
                    (Preference::InRange, prior.range.map(within)),
                    (
                        Preference::FewDecimals,
                        is_real(variable).then(|| {
                            (number * decimal(prior.scale)).eq(Int::fresh_const("units").to_real())
                        }),
                    ),
                    (Preference::Plausible, prior.plausible.map(within)),
                ];
                for (preference, condition) in preferences {
                    if let Some(condition) = condition {
                        encoding.prefer(preference, condition);
                    }
                }
            }
            let model = encoding.solve_with_preferences()?;
            Ok(Vec::from_iter(
                numbers.iter().map(|number| model.eval(number, true).map(|it| it.approx_f64())),
            ))
        });
        let values = match proposal {
            Err(Unsolved::Unknown) => return Ok(false),
            other => other?,
        };
        for ((variable, prior), value) in variables.iter().zip(priors).zip(values) {
            if let Some(value) = value
                && prior.present != Some(value)
                && !prior.is_fixed
            {
                self.assign(variable, value);
            }
        }
        Ok(true)
    }
}
