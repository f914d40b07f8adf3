//! Changes of one cell that may meet a demand.
//!
//! There are three sources, from the most natural on: new draws from a cell's domain; working back
//! from a wanted value through each function's inverse; and for numbers and times the secant method,
//! which treats all arithmetic and aggregates between a cell and a comparison as a black box.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use natsym_core::natural::{Random, words};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::term::{Demand, Form, Term};
use super::unify::Problem;
use crate::Value;
use crate::functions::{Site, pattern_core};
use crate::goals::Outcome;
use crate::plan::{Call, Expr, Kind};
use crate::schema::Type;

/// The most terms that are looked at for one demand.
const FUEL: usize = 80;

/// How many are picked where there could be many: cells to change, members of `IN`, texts to try.
const PICKS: usize = 3;

const MICROS_AN_HOUR: f64 = 3600e6;

pub struct Proposer<'a, 'p> {
    problem: &'a mut Problem<'p>,
    random: &'a mut Random,
    changes: Vec<(usize, Value)>,
    fuel: usize,
}

impl<'a, 'p> Proposer<'a, 'p> {
    /// Each change is a cell that leads its equals, and a new value for it.
    pub fn changes(
        problem: &'a mut Problem<'p>,
        demand: usize,
        random: &'a mut Random,
    ) -> Vec<(usize, Value)> {
        let terms = Vec::from_iter(problem.demands[demand].terms().into_iter().cloned());
        let mut this = Self { problem, random, changes: Vec::new(), fuel: FUEL };
        match this.problem.demands[demand] {
            Demand::Outcome(_, outcome) => this.toward(&terms[0], outcome),
            Demand::Same(..) => this.order(&terms[0], &terms[1], Equal, None),
            Demand::Differ(_) => {
                if let Some([a, b]) = terms.as_chunks::<2>().0.choose(this.random) {
                    this.order(a, b, Less, None);
                }
            }
        }
        let mut aimed = std::mem::take(&mut this.changes);
        aimed.shuffle(this.random);
        let mut cells = this.free_cells(&terms);
        if terms.iter().any(|it| it.is_executed) {
            // Rows that are in the witness for another reason count in an aggregate or a subquery too.
            let all = Vec::from_iter(
                (0..this.problem.pins.len()).filter(|&it| !this.problem.state.homes[it].is_empty()),
            );
            cells.extend(all.sample(this.random, PICKS));
        }
        let drawn = Vec::from_iter(
            cells.iter().chain(&cells).map(|&it| (it, this.problem.draw(it, this.random))),
        );
        // Where a draw does as well it is the better one, but each try costs a run of the executor.
        if terms.iter().any(|it| it.is_executed) {
            [aimed, drawn].concat()
        } else {
            interleaved(drawn, aimed)
        }
    }

    /// A few leaders of these terms' cells that may change.
    fn free_cells(&mut self, terms: &[Term<'p>]) -> Vec<usize> {
        let mut leaders = Vec::from_iter(
            terms.iter().flat_map(|it| &it.cells).map(|&it| self.problem.state.leaders[it]),
        );
        leaders.retain(|&it| self.problem.pins[it].is_none());
        leaders.sort_unstable();
        leaders.dedup();
        leaders.sample(self.random, PICKS).copied().collect()
    }

    fn value(&self, term: &Term<'p>) -> Value {
        self.problem.state.value(term)
    }

    fn is_spent(&mut self, term: &Term<'p>) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel == 0 || term.cells.is_empty()
    }

    /// Proposes what may give a term this outcome.
    fn toward(&mut self, term: &Term<'p>, outcome: Outcome) {
        if self.is_spent(term) || self.problem.state.holds(term, outcome) {
            return;
        }
        let (parts, expression) = (&term.parts, term.expression());
        match (outcome, expression.map(|it| &it.kind)) {
            (Outcome::Is(truth), Some(Kind::Not)) => self.toward(&parts[0], Outcome::Is(!truth)),
            (Outcome::Is(_), Some(Kind::Connective(_))) => {
                self.shuffled(parts).iter().for_each(|it| self.toward(it, outcome))
            }
            (Outcome::Is(truth), Some(Kind::Comparison(holding))) => {
                let fitting = Vec::from_iter(
                    [Less, Greater, Equal].into_iter().filter(|it| holding.contains(it) == truth),
                );
                // `Equal` comes last and is drawn less, as an edge has a goal of its own.
                let ordering = if self.random.random_bool(0.7) {
                    fitting[0]
                } else {
                    fitting[fitting.len() - 1]
                };
                self.order(&parts[0], &parts[1], ordering, None);
            }
            (Outcome::Is(truth), Some(Kind::NullSafeEqual)) => {
                self.order(&parts[0], &parts[1], if truth { Equal } else { Less }, None)
            }
            (Outcome::Is(truth), Some(Kind::In)) => {
                for member in parts[1..].sample(self.random, PICKS).collect::<Vec<_>>() {
                    self.order(&parts[0], member, if truth { Equal } else { Greater }, None);
                }
            }
            (Outcome::Is(truth), Some(Kind::IsNull(is_null))) => self.toward(
                &parts[0],
                if truth == *is_null { Outcome::Null } else { Outcome::Present },
            ),
            (Outcome::Is(truth), _) => self.aim(term, &Value::Bool(truth)),
            (Outcome::Order(ordering, step), _) => self.order(&parts[0], &parts[1], ordering, step),
            (Outcome::Member(at), _) => self.order(&parts[0], &parts[at], Equal, None),
            (Outcome::NullSides(sides), _) => parts.iter().zip(sides).for_each(|(it, is_null)| {
                self.toward(it, if is_null { Outcome::Null } else { Outcome::Present })
            }),
            (Outcome::Falls(at), _) => {
                parts[..at].iter().for_each(|it| self.toward(it, Outcome::Null));
                self.toward(&parts[at], Outcome::Present);
            }
            (Outcome::NearMiss, _) => {
                let (core, word) = (
                    expression.and_then(pattern_core).unwrap_or_default(),
                    words::nouns().sample(self.random),
                );
                [format!("{word} {core} {word}"), format!("a{core}a")]
                    .into_iter()
                    .for_each(|it| self.aim(&parts[0], &it.into()));
            }
            (Outcome::Length(least), _) => self.aim(
                term,
                &self
                    .value(term)
                    .list()
                    .into_iter()
                    .flatten()
                    .cycle()
                    .take(least)
                    .cloned()
                    .collect(),
            ),
            (Outcome::Fails, Some(Kind::Call(call))) if call.function.is_none() => {
                self.guess_arguments(term, call)
            }
            (Outcome::Fails, _) => self.spoil(term),
            (Outcome::Null | Outcome::Present | Outcome::Substantial, _) => {
                self.toward_nullity(term, outcome)
            }
        }
    }

    fn shuffled(&mut self, parts: &[Term<'p>]) -> Vec<Term<'p>> {
        parts.sample(self.random, parts.len()).cloned().collect()
    }

    fn toward_nullity(&mut self, term: &Term<'p>, outcome: Outcome) {
        let class = term.expression().map_or("", Expr::class);
        match (&term.form, term.expression().map(|it| &it.kind)) {
            (Form::Cell(cell), _) => {
                let leader = self.problem.state.leaders[*cell];
                self.changes.push((
                    leader,
                    if outcome == Outcome::Null {
                        Value::Null
                    } else {
                        self.problem.draw(leader, self.random)
                    },
                ));
            }
            (_, Some(Kind::Case)) => {
                self.switch_arm(term, &|it| outcome.holds(None, Some(it), &[]))
            }
            _ if outcome == Outcome::Null
                && (class == "GetStructField" || matches!(term.form, Form::Generated(_))) =>
            {
                self.aim(term, &Value::Null)
            }
            _ if outcome == Outcome::Null => self.spoil(term),
            _ => Value::near(1.0, term.ty)
                .into_iter()
                .filter(|_| class.starts_with("Get") || class == "ElementAt")
                .for_each(|it| self.aim(term, &it)),
        }
        self.shuffled(&term.parts)
            .iter()
            .filter(|it| *it.ty != Type::Bool || outcome == Outcome::Null)
            .for_each(|it| self.toward(it, outcome));
    }

    fn site<T>(
        &mut self,
        term: &Term<'p>,
        work: impl FnOnce(&'p Call, &Site<'_>, &mut Random) -> Option<T>,
    ) -> Option<T> {
        let args = Vec::from_iter(term.parts.iter().map(|it| self.value(it)));
        work(
            term.expression()?.call()?,
            &Site { call: term.expression()?, args: &args },
            self.random,
        )
    }

    /// Proposes the argument on which a call throws or gives null.
    fn spoil(&mut self, term: &Term<'p>) {
        if let Some((at, value)) = self.site(term, |call, site, _| call.function?.spoil?(site)) {
            self.order(
                &term.parts[at],
                &super::term::constant(value, term.parts[at].ty),
                Equal,
                None,
            );
        }
    }

    /// Steers a `CASE` to an arm whose value suits.
    fn switch_arm(&mut self, case: &Term<'p>, suits: &dyn Fn(&Value) -> bool) {
        let arms = Vec::from_iter(case.parts.chunks(2));
        // Without an `ELSE` there is one more arm, which gives null.
        let fitting = (0..case.parts.len() / 2 + 1).filter(|&at| {
            suits(&arms.get(at).map(|arm| self.value(&arm[arm.len() - 1])).unwrap_or_default())
        });
        let Some(&at) = Vec::from_iter(fitting).choose(self.random) else { return };
        arms[..at].iter().for_each(|arm| self.toward(&arm[0], Outcome::Is(false)));
        arms.get(at)
            .into_iter()
            .filter(|arm| arm.len() == 2)
            .for_each(|arm| self.toward(&arm[0], Outcome::Is(true)));
    }

    /// Works back from the value that a term should have.
    fn aim(&mut self, term: &Term<'p>, wanted: &Value) {
        if self.is_spent(term) {
            return;
        }
        match (&term.form, term.expression().map(|it| &it.kind)) {
            (Form::Cell(cell), _) => {
                self.changes.push((self.problem.state.leaders[*cell], wanted.clone()))
            }
            (Form::Generated(field), _) => {
                let mut rows = self.value(&term.parts[0]).list().unwrap_or_default().to_vec();
                if let Some(mut fields) = rows.first().and_then(Value::list).map(<[_]>::to_vec) {
                    fields[*field] = wanted.clone();
                    rows[0] = Value::List(fields.into());
                    self.aim(&term.parts[0], &Value::List(rows.into()));
                }
            }
            (_, Some(Kind::Call(call))) if let Some(function) = call.function => {
                term.parts.iter().for_each(|it| self.toward(it, Outcome::Present));
                let can_invert = |site: &Site<'_>| {
                    !function.passes_null || !site.args.iter().any(Value::is_null)
                };
                if let Some((at, value)) = self.site(term, |_, site, random| {
                    can_invert(site).then(|| (function.invert)(site, wanted, random))?
                }) {
                    self.aim(&term.parts[at], &value);
                }
            }
            (
                _,
                Some(
                    Kind::Connective(_)
                    | Kind::Not
                    | Kind::Comparison(_)
                    | Kind::NullSafeEqual
                    | Kind::In
                    | Kind::IsNull(_),
                ),
            ) => {
                self.toward(term, wanted.truth().map_or(Outcome::Null, Outcome::Is));
            }
            (_, kind) => {
                match kind {
                    Some(Kind::Case) => self.switch_arm(term, &|it| it == wanted),
                    Some(Kind::Call(call)) => self.guess_arguments(term, call),
                    _ => {}
                }
                // The value of `coalesce`, `max` or an unknown function is often that of an argument.
                for part in self.shuffled(&term.parts).iter().take(PICKS * 2) {
                    let converted = wanted
                        .number()
                        .filter(|_| part.ty.is_number())
                        .and_then(|it| Value::near(it, part.ty));
                    converted
                        .or((part.ty == term.ty).then(|| wanted.clone()))
                        .into_iter()
                        .for_each(|it| self.aim(part, &it));
                }
            }
        }
    }

    /// Tries the constants of a call, and what breaks many functions, as an unknown one's argument.
    fn guess_arguments(&mut self, term: &Term<'p>, call: &Call) {
        let constants =
            term.parts.iter().filter(|it| it.is_constant()).map(|it| self.value(it).spelt(it.ty));
        let texts = Vec::from_iter(
            constants.chain(call.hints.iter().cloned()).chain([String::new(), "0".into()]),
        );
        let Some(part) = self.shuffled(&term.parts).into_iter().find(|it| !it.is_constant()) else {
            return;
        };
        for text in texts.sample(self.random, PICKS).collect::<Vec<_>>() {
            if let Some(it) = Value::parse(text, part.ty) {
                self.aim(&part, &it);
            }
        }
        self.toward(&part, Outcome::Null);
    }

    /// Puts two terms in an order, and with a step just that far apart.
    fn order(&mut self, a: &Term<'p>, b: &Term<'p>, ordering: Ordering, step: Option<f64>) {
        let (left, right) = (self.value(a), self.value(b));
        for it in [a, b] {
            self.toward(it, Outcome::Present);
        }
        // Without a step the gap should look natural: up to 40 days or hours, or 40% of a number
        // below 1,000 and less of a larger one. Small gaps are likelier.
        let distance = step.unwrap_or_else(|| {
            let (unit, size) = (
                a.ty.step().unwrap_or(1.0).max(0.01),
                right.number().or(left.number()).unwrap_or(0.0).abs(),
            );
            let usual = if a.ty.is_time() {
                unit.max(if *a.ty == Type::Date { 1.0 } else { MICROS_AN_HOUR }) * 40.0
            } else {
                size.min(1000.0).max(size / 100.0) * 0.4
            };
            (usual * self.random.random::<f64>().powi(2) / unit).ceil().max(1.0) * unit
        });
        let offset = f64::from(ordering as i8) * distance;
        for (moved, other, offset) in [(a, &right, offset), (b, &left, -offset)] {
            let wanted = match other {
                _ if ordering == Equal => vec![other.clone()],
                Value::Text(text) => {
                    let shorter =
                        text[..text.floor_char_boundary(text.len().saturating_sub(1))].to_owned();
                    let alike = words::others_like(text)
                        .sample(self.random, PICKS)
                        .cloned()
                        .collect::<Vec<_>>();
                    // This is sure to work, but is seldom a word.
                    let sure = if offset < 0.0 { shorter } else { format!("{text}s") };
                    alike
                        .into_iter()
                        .chain(self.random.random_bool(0.2).then_some(sure))
                        .map(Value::from)
                        .collect()
                }
                Value::Bool(truth) => vec![Value::Bool(!truth)],
                _ => {
                    Vec::from_iter(other.number().and_then(|it| Value::near(it + offset, moved.ty)))
                }
            };
            wanted.iter().for_each(|it| self.aim(moved, it));
            if let (Some(Kind::Case), false) =
                (moved.expression().map(|it| &it.kind), ordering == Equal)
            {
                self.switch_arm(moved, &|it| {
                    !it.is_null() && (it < other) == (offset < 0.0) && it != other
                });
            }
        }
        if ordering == Equal {
            // Both sides are often one function of like cells, whatever that function is.
            let (these, those) = (
                self.free_cells(std::slice::from_ref(a)),
                self.free_cells(std::slice::from_ref(b)),
            );
            for (&one, &other) in
                these.iter().flat_map(|one| those.iter().map(move |other| (one, other)))
            {
                if self.problem.type_of(one) == self.problem.type_of(other) {
                    let values = &self.problem.state.values;
                    self.changes
                        .extend([(one, values[other].clone()), (other, values[one].clone())]);
                }
            }
        }
        if [a, b].iter().any(|it| it.cell().is_none() && !it.is_constant())
            && left.number().and(right.number()).is_some()
        {
            self.free_cells(&[a.clone(), b.clone()])
                .into_iter()
                .for_each(|leader| _ = self.secant(leader, [a, b], offset));
        }
    }

    /// Looks for the value of one cell at which the first side exceeds the second by `offset`.
    fn secant(&mut self, leader: usize, sides: [&Term<'p>; 2], offset: f64) -> Option<()> {
        let (ty, original) =
            (self.problem.type_of(leader)?, self.problem.state.values[leader].clone());
        let number = |it: &Value| it.number().or_else(|| it.text()?.parse().ok());
        let start = number(&original)?;
        let mut error_at = |value: Value| {
            let at = number(&value)?;
            let old = self.problem.state.set(leader, value);
            let error = self.value(sides[0]).number().zip(self.value(sides[1]).number());
            self.problem.state.set(leader, old);
            Some((at, error.map(|(a, b)| a - b - offset)?))
        };
        // The second point must be far enough off to change a month, or a rounded number.
        let stride = if ty.is_time() {
            ty.step()? * if *ty == Type::Date { 40.0 } else { 3e6 }
        } else {
            (start.abs() / 4.0).max(1.0)
        };
        let mut points = [error_at(original)?, error_at(Value::near(start + stride, ty)?)?];
        let mut found = Vec::new();
        for _ in 0..4 {
            let [(x0, y0), (x1, y1)] = points;
            let next = x1 - y1 * (x1 - x0) / (y1 - y0);
            let Some(point) = Value::near(next, ty)
                .and_then(|it| error_at(it.clone()).inspect(|_| found = vec![it]))
            else {
                break;
            };
            // Rounding to the cell's type may fall on the wrong side.
            found.extend(Value::near(
                point.0 + ty.step().unwrap_or(1.0).copysign(next - point.0),
                ty,
            ));
            points = [points[1], point];
            if point.1 == 0.0 || point.0 == x1 {
                break;
            }
        }
        self.changes.extend(found.into_iter().map(|it| (leader, it)));
        Some(())
    }
}

/// Two of `first`, all of `second`, and then the rest of `first`.
fn interleaved<T>(first: Vec<T>, second: Vec<T>) -> Vec<T> {
    let mut first = first.into_iter();
    let mut all = Vec::from_iter(first.by_ref().take(2));
    all.extend(second.into_iter().chain(first));
    all
}
