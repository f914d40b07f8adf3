//! Turns exported plans into a [`Program`].
//!
//! It does three things that Spark's optimiser would do later, as the search needs them too:
//! columns that no result uses are dropped, nested inner joins become one, and each condition is
//! decided as soon as its columns are there.

use std::cmp::Ordering::{Equal, Greater, Less};

use rustc_hash::FxHashSet;

use super::wire::{Attribute, Expression, Operator};
use super::{Call, Expr, Fact, JoinKind, Kind, Node, Op, Origin, Program, Quantifier, SortKey};
use crate::schema::{Column, Table, Type, position};
use crate::{Value, functions};

/// Columns, by Spark's numbers for them.
type Ids = FxHashSet<u64>;

/// The columns of the row that an expression sees.
#[derive(Default)]
struct Scope {
    ids: Vec<u64>,
    facts: Vec<Fact>,
}

struct Loader<'w> {
    tables: &'w [Table],
    next: usize,
    /// The row of the operator in hand, after those of the queries around it.
    scopes: Vec<Scope>,
    /// The outermost scope that has been used since the operator in hand began.
    outermost: usize,
    /// What lies below operators that natsym does not know.
    hidden: Vec<&'w Operator>,
}

/// An operator, and the numbers of its columns.
type Loaded = (Node, Vec<u64>);

/// What an operator does, those below it, and the numbers of its columns.
type Parts = (Op, Vec<Node>, Vec<u64>);

impl Program {
    /// `tables` must have each input that the plans read.
    pub fn load(plans: &[&Operator], tables: Vec<Table>) -> Result<Self, String> {
        let mut loader = Loader {
            tables: &tables,
            next: 0,
            scopes: Vec::new(),
            outermost: usize::MAX,
            hidden: plans.to_vec(),
        };
        let mut roots = Vec::new();
        while let Some(&plan) = loader.hidden.get(roots.len()) {
            roots.push(loader.whole(plan)?);
        }
        let size = loader.next;
        Ok(Self { tables, roots, results: plans.len(), size })
    }
}

fn ids(columns: &[Attribute]) -> impl Iterator<Item = u64> {
    columns.iter().map(|it| it.id)
}

fn with_uses<'w>(mut needed: Ids, expressions: impl IntoIterator<Item = &'w Expression>) -> Ids {
    for it in expressions {
        it.visit_columns(&mut |id| _ = needed.insert(id));
    }
    needed
}

/// Collects the inputs and the conditions of a nest of inner joins and filters.
fn flatten<'w>(
    plan: &'w Operator,
    inputs: &mut Vec<&'w Operator>,
    conditions: &mut Vec<&'w Expression>,
) {
    if is_inner_join(plan) {
        plan.below.iter().for_each(|it| flatten(it, inputs, conditions));
        conditions.extend(plan.list.iter().flat_map(Expression::conjuncts));
    } else {
        inputs.push(plan);
    }
}

fn is_inner_join(plan: &Operator) -> bool {
    match &*plan.op {
        "Filter" => is_inner_join(&plan.below[0]),
        op => op == "Join" && matches!(&*plan.name, "INNER" | "CROSS"),
    }
}

impl<'w> Loader<'w> {
    /// With all its columns in Spark's order, for a parent that takes them by position.
    fn whole(&mut self, plan: &'w Operator) -> Result<Node, String> {
        let column = |it: &Attribute| Expression {
            id: it.id,
            name: it.name.clone(),
            ..Expression::default()
        };
        let loaded = self.numbered(plan, |loader| {
            let below = loader.operator(plan, &ids(&plan.out).collect())?;
            let list = loader.over(&[&below], |it| {
                plan.out.iter().map(|own| it.column(&column(own))).collect()
            })?;
            Ok((Op::Project(list), vec![below.0], ids(&plan.out).collect()))
        });
        Ok(loaded?.0)
    }

    fn number(&mut self) -> usize {
        self.next += 1;
        self.next - 1
    }

    /// Numbers an operator whose parts `build` loads, and works out its facts.
    fn numbered(
        &mut self,
        plan: &Operator,
        build: impl FnOnce(&mut Self) -> Result<Parts, String>,
    ) -> Result<Loaded, String> {
        let (start, before) = (self.number(), std::mem::replace(&mut self.outermost, usize::MAX));
        let (op, below, columns) = build(self)?;
        let is_correlated = self.outermost < self.scopes.len();
        self.outermost = self.outermost.min(before);
        let declared = |id: &u64| plan.out.iter().find(|it| it.id == *id);
        let mut facts = Vec::new();
        if below.is_empty() {
            facts.extend(
                columns
                    .iter()
                    .filter_map(declared)
                    .map(|it| Fact::new(&it.name, Type::parse(&it.ty), it.nullable)),
            );
        }
        if let Op::Input { table, columns } = &op {
            facts.iter_mut().zip(columns).for_each(|(it, &column)| {
                it.origins.push(Origin { table: *table, path: vec![column] })
            });
        }
        let mut node = Node {
            op,
            below,
            facts,
            unique: Vec::new(),
            unique_unless_null: Vec::new(),
            line: plan.line,
            span: start..self.next,
            is_correlated,
        };
        node.derive_facts(self.tables);
        for (fact, column) in node.facts.iter_mut().zip(columns.iter().map(declared)) {
            if let Some(it) = column {
                fact.name.clone_from(&it.name);
            }
        }
        Ok((node, columns))
    }

    /// Loads expressions that see the columns of these operators.
    fn over<T>(
        &mut self,
        below: &[&Loaded],
        load: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Result<T, String> {
        let mut scope = Scope::default();
        for (node, columns) in below {
            scope.ids.extend(columns);
            scope.facts.extend(node.facts.iter().cloned());
        }
        self.scopes.push(scope);
        let result = load(self);
        self.scopes.pop();
        result
    }

    /// It has at least the `needed` of its columns.
    fn operator(&mut self, plan: &'w Operator, needed: &Ids) -> Result<Loaded, String> {
        self.numbered(plan, |it| match &*plan.op {
            _ if is_inner_join(plan) => it.inner_join(plan, needed),
            "Input" | "Values" | "Unknown" => it.leaf(plan, needed),
            "Union" | "Intersect" | "Except" => it.set_operation(plan),
            "Join" => it.other_join(plan, needed),
            _ => it.unary(plan, needed),
        })
    }

    fn leaf(&mut self, plan: &'w Operator, needed: &Ids) -> Result<Parts, String> {
        if plan.op == "Input" {
            let table = self.tables.iter().position(|it| it.name.eq_ignore_ascii_case(&plan.name));
            let table = table.ok_or_else(|| format!("the input `{}` has no schema", plan.name))?;
            let used = plan.out.iter().filter(|it| needed.contains(&it.id));
            let place = |it: &Attribute| {
                position(&self.tables[table].columns, &it.name)
                    .ok_or_else(|| format!("`{}` has no column `{}`", plan.name, it.name))
            };
            let columns = used.clone().map(place).collect::<Result<_, _>>()?;
            return Ok((Op::Input { table, columns }, Vec::new(), used.map(|it| it.id).collect()));
        }
        self.hidden.extend(&plan.below);
        let row = Type::Struct(
            plan.out.iter().map(|it| Column::new(&it.name, Type::parse(&it.ty))).collect(),
        );
        let rows = Value::from_json(&plan.rows, &Type::Array(row.into()))?;
        let rows =
            rows.list().into_iter().flatten().filter_map(Value::list).map(<[_]>::to_vec).collect();
        let is_unknown = plan.op == "Unknown";
        Ok((
            Op::Values { rows, unknown: is_unknown.then(|| plan.name.clone()) },
            Vec::new(),
            ids(&plan.out).collect(),
        ))
    }

    fn set_operation(&mut self, plan: &'w Operator) -> Result<Parts, String> {
        let below: Vec<_> = plan.below.iter().map(|it| self.whole(it)).collect::<Result<_, _>>()?;
        let column = |(slot, fact): (usize, &Fact)| {
            let number = self.number();
            Expr {
                kind: Kind::Column { level: 0, slot },
                args: Vec::new(),
                fact: fact.clone(),
                place: (plan.line, 0),
                span: number..number + 1,
            }
        };
        let op = match &*plan.op {
            "Union" => Op::Union(below[0].facts.iter().enumerate().map(column).collect()),
            name => Op::Compare { keeps_common: name == "Intersect", all: plan.all },
        };
        Ok((op, below, ids(&plan.out).collect()))
    }

    fn inner_join(&mut self, plan: &'w Operator, needed: &Ids) -> Result<Parts, String> {
        let (mut inputs, mut conditions) = (Vec::new(), Vec::new());
        flatten(plan, &mut inputs, &mut conditions);
        let needed = with_uses(needed.clone(), conditions.iter().copied());
        let users = |condition: &'w Expression| {
            let used = with_uses(Ids::default(), [condition]);
            (
                condition,
                Vec::from_iter(
                    (0..inputs.len())
                        .filter(|&at| ids(&inputs[at].out).any(|it| used.contains(&it))),
                ),
            )
        };
        let mut waiting = Vec::from_iter(conditions.into_iter().map(users));
        let (mut order, mut loaded, mut levels) =
            (Vec::<usize>::new(), Vec::<Loaded>::new(), Vec::new());
        while order.len() < inputs.len() {
            // An input that a condition ties to the earlier ones comes first, which spares cross products.
            let is_tied = |at: &usize| {
                waiting.iter().any(|(_, users)| {
                    users.len() > 1
                        && users.contains(at)
                        && users.iter().all(|it| it == at || order.contains(it))
                })
            };
            let mut rest = (0..inputs.len()).filter(|it| !order.contains(it));
            let next = rest.clone().find(is_tied).or_else(|| rest.next()).unwrap_or_default();
            order.push(next);
            let own = Vec::from_iter(waiting.extract_if(.., |it| it.1 == [next]).map(|it| it.0));
            loaded.push(self.filtered(inputs[next], &own, &needed)?);
            let ready = Vec::from_iter(
                waiting
                    .extract_if(.., |it| it.1.iter().all(|it| order.contains(it)))
                    .map(|it| it.0),
            );
            levels.push(self.over(&Vec::from_iter(&loaded), |it| {
                // A row comes this far only if the earlier conditions hold.
                it.scopes.last_mut().into_iter().for_each(|scope| {
                    levels.iter().flatten().for_each(|it: &Expr| it.assume(true, &mut scope.facts))
                });
                it.expressions(ready)
            })?);
        }
        let (below, columns): (Vec<_>, Vec<_>) = loaded.into_iter().unzip();
        Ok((Op::InnerJoin(levels), below, columns.concat()))
    }

    fn filtered(
        &mut self,
        plan: &'w Operator,
        conditions: &[&'w Expression],
        needed: &Ids,
    ) -> Result<Loaded, String> {
        if conditions.is_empty() {
            return self.operator(plan, needed);
        }
        self.numbered(plan, |loader| {
            let below = loader.operator(plan, needed)?;
            let conditions =
                loader.over(&[&below], |it| it.expressions(conditions.iter().copied()))?;
            Ok((Op::Filter(conditions), vec![below.0], below.1))
        })
    }

    fn other_join(&mut self, plan: &'w Operator, needed: &Ids) -> Result<Parts, String> {
        let kind = match &*plan.name {
            "LEFT OUTER" => JoinKind::Left,
            "RIGHT OUTER" => JoinKind::Right,
            "FULL OUTER" => JoinKind::Full,
            "LEFT SEMI" => JoinKind::Semi,
            "LEFT ANTI" => JoinKind::Anti,
            other => return Err(format!("`{other}` is not a kind of join")),
        };
        let needed = with_uses(needed.clone(), &plan.list);
        let (left, right) =
            (self.operator(&plan.below[0], &needed)?, self.operator(&plan.below[1], &needed)?);
        let conditions = self.over(&[&left, &right], |it| {
            it.expressions(plan.list.iter().flat_map(Expression::conjuncts))
        })?;
        let columns = if kind.is_outer() { [left.1, right.1].concat() } else { left.1 };
        Ok((Op::Join { kind, conditions }, vec![left.0, right.0], columns))
    }

    fn unary(&mut self, plan: &'w Operator, needed: &Ids) -> Result<Parts, String> {
        // The columns that it adds come last, one for each expression of its list.
        let width = if plan.op == "Expand" { plan.out.len() } else { plan.list.len() };
        let added = &plan.out[plan.out.len().saturating_sub(width)..];
        let is_pruned = matches!(&*plan.op, "Project" | "Aggregate" | "Window" | "Expand");
        let kept = |list: &'w [Expression]| {
            let is_kept = move |at: &usize| !is_pruned || needed.contains(&added[*at].id);
            (0..list.len()).filter(is_kept).map(move |at| &list[at])
        };
        let used = kept(&plan.list).chain(plan.lists.iter().flat_map(|it| kept(it)));
        let used = used.chain(&plan.keys).chain(plan.order.iter().map(|it| &it.by));
        let makes_all = matches!(&*plan.op, "Project" | "Aggregate" | "Expand");
        let passed = if makes_all { Ids::default() } else { needed.clone() };
        let below = self.operator(
            plan.below.first().ok_or("an operator has no input")?,
            &with_uses(passed, used),
        )?;
        let op = self.over(&[&below], |it| {
            let (keys, mut order) = (it.expressions(&plan.keys)?, Vec::new());
            for key in &plan.order {
                order.push(SortKey {
                    by: it.expression(&key.by)?,
                    ascending: key.ascending,
                    nulls_first: key.nulls_first,
                });
            }
            Ok(match &*plan.op {
                "Project" => Op::Project(it.expressions(kept(&plan.list))?),
                "Filter" => Op::Filter(it.expressions(plan.list[0].conjuncts())?),
                "Aggregate" => Op::Aggregate { keys, calls: it.expressions(kept(&plan.list))? },
                "Window" => Op::Window { keys, order, calls: it.expressions(kept(&plan.list))? },
                "Sort" => Op::Sort(order),
                "Limit" => Op::Slice(0..plan.count),
                "Offset" => Op::Slice(plan.count..usize::MAX),
                "Distinct" => Op::Distinct(keys),
                "Expand" => Op::Expand(
                    plan.lists
                        .iter()
                        .map(|list| it.expressions(kept(list)))
                        .collect::<Result<_, _>>()?,
                ),
                "Generate" => {
                    Op::Generate { call: it.expression(&plan.list[0])?, is_outer: plan.all }
                }
                other => return Err(format!("`{other}` is not an operator")),
            })
        })?;
        let (below, mut columns) = (below.0, if makes_all { Vec::new() } else { below.1 });
        match op {
            Op::Generate { .. } => columns.extend(ids(&plan.out[plan.below[0].out.len()..])),
            Op::Aggregate { .. } => columns.extend(ids(&plan.out[..plan.keys.len()])),
            _ => {}
        }
        columns.extend(ids(added).filter(|it| is_pruned && needed.contains(it)));
        Ok((op, vec![below], columns))
    }

    fn expressions(
        &mut self,
        list: impl IntoIterator<Item = &'w Expression>,
    ) -> Result<Vec<Expr>, String> {
        list.into_iter().map(|it| self.expression(it)).collect()
    }

    fn column(&mut self, wire: &Expression) -> Result<Expr, String> {
        let find = |(depth, scope): (usize, &Scope)| {
            Some((depth, scope.ids.iter().position(|it| *it == wire.id)?))
        };
        let found = self.scopes.iter().enumerate().rev().find_map(find);
        let (depth, slot) =
            found.ok_or_else(|| format!("the column `{}` has no source", wire.name))?;
        self.outermost = self.outermost.min(depth);
        let (kind, number) =
            (Kind::Column { level: self.scopes.len() - 1 - depth, slot }, self.number());
        Ok(Expr {
            kind,
            args: Vec::new(),
            fact: self.scopes[depth].facts[slot].clone(),
            place: (wire.line, wire.start),
            span: number..number + 1,
        })
    }

    fn expression(&mut self, wire: &'w Expression) -> Result<Expr, String> {
        if wire.kind == "Column" {
            return self.column(wire);
        }
        let (start, ty) = (self.number(), Type::parse(&wire.ty));
        let args = self.expressions(&wire.args)?;
        let kind = match (&*wire.kind, &wire.plan) {
            ("Scalar", Some(plan)) => Kind::Subquery(Quantifier::Scalar, self.whole(plan)?.into()),
            ("Exists", Some(plan)) => {
                Kind::Subquery(Quantifier::Exists, self.operator(plan, &Ids::default())?.0.into())
            }
            (_, Some(plan)) => Kind::Subquery(Quantifier::In, self.whole(plan)?.into()),
            ("Literal", _) => Kind::Literal(Value::from_json(&wire.value, &ty)?),
            ("And" | "Or", _) => Kind::Connective(wire.kind == "Or"),
            ("Not", _) => Kind::Not,
            ("EqualTo", _) => Kind::Comparison(&[Equal]),
            ("LessThan", _) => Kind::Comparison(&[Less]),
            ("LessThanOrEqual", _) => Kind::Comparison(&[Less, Equal]),
            ("GreaterThan", _) => Kind::Comparison(&[Greater]),
            ("GreaterThanOrEqual", _) => Kind::Comparison(&[Greater, Equal]),
            ("EqualNullSafe", _) => Kind::NullSafeEqual,
            ("In", _) => Kind::In,
            ("IsNull" | "IsNotNull", _) => Kind::IsNull(wire.kind == "IsNull"),
            ("CaseWhen" | "If", _) => Kind::Case,
            ("Coalesce", _) => Kind::Coalesce,
            _ => Kind::Call(Box::new(Call {
                id: wire.id,
                class: wire.kind.clone(),
                name: wire.name.clone(),
                function: functions::named(&wire.kind),
                throws: wire.strict,
                is_explicit: wire.explicit,
                hints: wire.hints.clone(),
                element: wire.element.as_deref().map(Type::parse),
                number: wire.number,
                is_distinct: wire.distinct,
                filter: wire.filter.as_deref().map(|it| self.expression(it)).transpose()?,
                frame: wire.frame.unwrap_or_default(),
            })),
        };
        let fact = Fact { is_random: wire.random, ..Fact::new("", ty, wire.nullable) };
        let mut expression =
            Expr { kind, args, fact, place: (wire.line, wire.start), span: start..self.next };
        expression.derive_fact();
        Ok(expression)
    }
}
