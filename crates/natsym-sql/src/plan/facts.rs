//! What holds for every row of an operator, whatever the input.
//!
//! The search leaves out the branches that these facts rule out, such as a null key after a join
//! on that key. So each fact must be sound: in doubt, a column is nullable and no set is unique.

use std::ops::Range;

use super::{Expr, JoinKind, Kind, Node, Op};
use crate::schema::{Table, Type};

/// A column of an input, and the fields within it. An array's element has the array's path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub table: usize,
    pub path: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub name: String,
    pub ty: Type,
    pub nullable: bool,
    /// It has one value in all rows.
    pub is_fixed: bool,
    /// It differs from run to run.
    pub is_random: bool,
    /// Where its values come from, with no more than a conversion on the way.
    pub origins: Vec<Origin>,
}

impl Fact {
    pub fn new(name: &str, ty: Type, nullable: bool) -> Self {
        Self {
            name: name.to_owned(),
            ty,
            nullable,
            is_fixed: false,
            is_random: false,
            origins: Vec::new(),
        }
    }

    /// Widens it to hold for another's values too.
    fn absorb(&mut self, other: &Self) {
        (self.nullable, self.is_fixed) = (self.nullable || other.nullable, false);
        self.is_random |= other.is_random;
        self.origins.extend(other.origins.iter().cloned());
        self.origins.sort();
        self.origins.dedup();
    }
}

impl Expr {
    /// Whether it is null as soon as one of its arguments is.
    pub fn passes_null(&self) -> bool {
        match &self.kind {
            Kind::Comparison(_) | Kind::Not => true,
            Kind::Call(call) => call.function.is_some_and(|it| it.passes_null),
            _ => false,
        }
    }

    /// Sharpens what Spark knows of it by what is known of its arguments.
    pub(super) fn derive_fact(&mut self) {
        let (args, function) = (&self.args, self.call().and_then(|it| it.function));
        let any_null = args.iter().any(|it| it.fact.nullable);
        self.fact.nullable &= match &self.kind {
            Kind::Literal(value) => value.is_null(),
            Kind::Comparison(_) | Kind::Not | Kind::In | Kind::Connective(_) => any_null,
            Kind::Coalesce => args.iter().all(|it| it.fact.nullable),
            Kind::Case => {
                args.len() % 2 == 0 || args.chunks(2).any(|arm| arm[arm.len() - 1].fact.nullable)
            }
            Kind::Call(call) if call.class == "Cast" => {
                any_null || *args[0].ty() == Type::Text && !call.throws
            }
            Kind::Call(call)
                if function.is_some_and(|it| it.is_total || call.throws && it.passes_null) =>
            {
                any_null
            }
            _ => true,
        };
        self.fact.is_random |= args.iter().any(|it| it.fact.is_random);
        self.fact.is_fixed |= self.literal().is_some()
            || function.is_some() && !args.is_empty() && args.iter().all(|it| it.fact.is_fixed);
        let keeps = ["Min", "Max", "Sum", "Average", "First", "Last", "Lag", "Lead", "Explode"];
        if function.is_some_and(|it| it.keeps_value)
            || matches!(self.kind, Kind::Coalesce)
            || keeps.contains(&self.class())
        {
            self.fact.origins = args[0].fact.origins.clone();
            if let (Some(field), "GetStructField") =
                (self.call().and_then(|it| it.number), self.class())
            {
                self.fact.origins.iter_mut().for_each(|it| it.path.push(field));
            }
        }
    }

    /// Notes what follows for a row's columns from its not being null, or from its being true.
    pub(super) fn assume(&self, is_true: bool, facts: &mut [Fact]) {
        match &self.kind {
            Kind::Column { level: 0, slot } => facts[*slot].nullable = false,
            Kind::Connective(false) if is_true => {
                self.args.iter().for_each(|it| it.assume(true, facts))
            }
            Kind::IsNull(false) | Kind::Subquery(..) if is_true => {
                self.args.iter().for_each(|it| it.assume(false, facts))
            }
            Kind::In => self.args[0].assume(false, facts),
            _ if self.passes_null() => self.args.iter().for_each(|it| it.assume(false, facts)),
            _ => {}
        }
        if is_true
            && self.is_equality()
            && self.args[1].literal().is_some()
            && let Some(slot) = self.args[0].slot()
        {
            facts[slot].is_fixed = true;
        }
    }
}

/// The expressions of one side, whose columns are `slots`, that a join equates with the other sides'.
pub fn join_keys<'p>(
    conditions: impl IntoIterator<Item = &'p Expr>,
    slots: &Range<usize>,
) -> Vec<&'p Expr> {
    let uses = |it: &Expr, is_own: bool| {
        it.has(|it| {
            it.slot().is_some_and(|it| slots.contains(&it) == is_own)
                || matches!(it.kind, Kind::Subquery(..))
        })
    };
    let sides = conditions
        .into_iter()
        .filter(|it| it.is_equality())
        .flat_map(|it| [(&it.args[0], &it.args[1]), (&it.args[1], &it.args[0])]);
    sides
        .filter(|(own, other)| {
            uses(own, true) && !uses(own, false) && uses(other, false) && !uses(other, true)
        })
        .map(|it| it.0)
        .collect()
}

impl Node {
    /// Whether these conditions leave a row of the sides before this one at most one partner in it.
    fn has_one_partner(&self, side: usize, conditions: &[Expr]) -> bool {
        let start: usize = self.below[..side].iter().map(|it| it.facts.len()).sum();
        self.below[side].is_unique_on(
            &join_keys(conditions, &(start..start + self.below[side].facts.len())),
            start,
            true,
        )
    }

    /// Whether no two rows agree in all of these expressions. In a join, a null agrees with nothing.
    pub fn is_unique_on(&self, expressions: &[&Expr], offset: usize, is_join: bool) -> bool {
        let has =
            |slot: &usize| expressions.iter().any(|it| it.uncast().slot() == Some(slot + offset));
        self.unique
            .iter()
            .chain(self.unique_unless_null.iter().filter(|_| is_join))
            .any(|key| key.iter().all(has))
    }

    /// Sets the facts of an operator that has all else. Those of an input or of fixed rows are there.
    pub(super) fn derive_facts(&mut self, tables: &[Table]) {
        let of = |list: &[Expr]| Vec::from_iter(list.iter().map(|it| it.fact.clone()));
        let mut facts = Vec::from_iter(self.below.iter().flat_map(|it| it.facts.iter().cloned()));
        let mut unique = self.below.first().map(|it| it.unique.clone()).unwrap_or_default();
        let moved = |keys: &[Vec<usize>], to: &dyn Fn(usize) -> Option<usize>| {
            Vec::from_iter(keys.iter().filter_map(|key| key.iter().map(|&it| to(it)).collect()))
        };
        let mut weak = Vec::new();
        match &self.op {
            Op::Values { .. } => return,
            Op::Input { table, columns } => {
                facts = self.facts.clone();
                weak = moved(&tables[*table].keys, &|column| {
                    columns.iter().position(|&it| it == column)
                });
            }
            Op::Project(list) => {
                facts = of(list);
                unique = moved(&unique, &|slot| list.iter().position(|it| it.slot() == Some(slot)));
            }
            Op::Filter(conditions) => {
                conditions.iter().for_each(|it| it.assume(true, &mut facts));
                weak = self.below[0].unique_unless_null.clone();
            }
            Op::InnerJoin(conditions) => {
                conditions.iter().flatten().for_each(|it| it.assume(true, &mut facts));
                unique.retain(|_| {
                    (1..conditions.len()).all(|side| self.has_one_partner(side, &conditions[side]))
                });
            }
            Op::Join { kind: JoinKind::Semi | JoinKind::Anti, .. } => {
                facts.truncate(self.below[0].facts.len())
            }
            Op::Join { kind, conditions } => {
                for (slot, fact) in facts.iter_mut().enumerate() {
                    if kind.keeps_alone(usize::from(slot < self.below[0].facts.len())) {
                        (fact.nullable, fact.is_fixed) = (true, false);
                    }
                }
                unique.retain(|_| *kind == JoinKind::Left && self.has_one_partner(1, conditions));
            }
            Op::Aggregate { keys, calls } => {
                facts = [of(keys), of(calls)].concat();
                // A group has a row, so these are null only if their values are.
                for (fact, call) in facts[keys.len()..].iter_mut().zip(calls) {
                    let is_plain = matches!(call.class(), "Sum" | "Min" | "Max" | "Average")
                        && call.call().is_some_and(|it| it.filter.is_none());
                    fact.nullable &= keys.is_empty() || !is_plain || call.args[0].fact.nullable;
                }
                unique = vec![(0..keys.len()).collect()];
            }
            Op::Window { calls, .. } => {
                let is_random =
                    self.expressions().iter().any(|it| it.fact.is_random && it.call().is_none());
                facts.extend(calls.iter().map(|it| Fact {
                    is_random: is_random || it.fact.is_random,
                    ..it.fact.clone()
                }));
            }
            Op::Sort(_) | Op::Slice(_) => {}
            Op::Distinct(keys) => {
                unique.extend(keys.iter().map(Expr::slot).collect::<Option<Vec<_>>>())
            }
            Op::Compare { all, .. } => {
                facts.truncate(self.below[0].facts.len());
                unique.extend((!all).then(|| (0..facts.len()).collect()));
            }
            Op::Union(_) | Op::Expand(_) => {
                let mut sides = match &self.op {
                    Op::Expand(lists) => Vec::from_iter(lists.iter().map(|it| of(it))),
                    _ => self.below.iter().map(|it| it.facts.clone()).collect(),
                };
                (facts, unique) = (sides.remove(0), Vec::new());
                sides.iter().for_each(|side| {
                    facts.iter_mut().zip(side).for_each(|(it, other)| it.absorb(other))
                });
            }
            Op::Generate { call, .. } => {
                let Type::Array(element) = call.ty() else { return };
                let Type::Struct(fields) = &**element else { return };
                let field = |it: &crate::schema::Column| Fact {
                    ty: it.ty.clone(),
                    nullable: true,
                    is_fixed: false,
                    ..call.fact.clone()
                };
                facts.extend(fields.iter().map(field));
                unique.clear();
            }
        }
        unique.extend(weak.extract_if(.., |key| key.iter().all(|&slot| !facts[slot].nullable)));
        unique
            .iter_mut()
            .chain(&mut weak)
            .for_each(|key| key.retain(|&slot| !facts[slot].is_fixed));
        (self.facts, self.unique, self.unique_unless_null) = (facts, unique, weak);
    }
}
