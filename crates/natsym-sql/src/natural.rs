//! Natural values for each column: those that a config or a sample gives, and otherwise those that
//! its name and the job's use of it suggest.

use std::collections::{BTreeMap, BTreeSet};

use natsym_core::natural::{Random, Shape, Values, guess, separator, words};
use natsym_core::scalar::Num;
use natsym_core::scalar::date::DAY;
use rand::RngExt;

use crate::functions::Reads;
use crate::plan::{Expr, Kind, Op, Origin};
use crate::schema::{Column, Type};
use crate::{Program, Value};

/// The values of a column, or of a part of one.
pub enum Domain {
    Plain {
        values: Values,
        ty: Type,
        longest: Option<usize>,
    },
    /// Of one to three elements.
    Array(Box<Domain>),
    /// Of pairs.
    Map(Box<Domain>),
    Struct(Vec<Domain>),
    /// Text that holds a value of this type as JSON.
    Json(Box<Domain>, Type),
}

/// What the plans do with a column.
#[derive(Clone, Default)]
struct Usage {
    shape: Shape,
    /// The times that it is compared with, in milliseconds.
    times: Vec<i64>,
    /// The type that its text holds as JSON.
    document: Option<Type>,
    is_key: bool,
    /// See [`Reads::Edited`].
    is_edited: bool,
}

pub struct Nature {
    /// For each column of each input.
    pub domains: Vec<Vec<Domain>>,
    /// Whether a plan, a key or a foreign key uses each column.
    pub is_used: Vec<Vec<bool>>,
    /// The columns that tie rows together.
    pub keys: BTreeSet<Origin>,
}

impl Domain {
    pub fn draw(&self, random: &mut Random) -> Value {
        match self {
            Self::Plain { values, ty, longest } => {
                let mut text = values.sample(random);
                if let Some(longest) = longest.filter(|&it| it < text.len()) {
                    // What is cut short is taken for a code.
                    text = text.to_uppercase().chars().take(longest).collect();
                }
                // A number that is too large for its type loses its first digits.
                let smaller = |it: f64| {
                    (0..12).rev().find_map(|digits| Value::near(it % 10f64.powi(digits), ty))
                };
                Value::parse(&text, ty).or_else(|| smaller(text.parse().ok()?)).unwrap_or_default()
            }
            Self::Array(element) => {
                (0..random.random_range(1..4)).map(|_| element.draw(random)).collect()
            }
            Self::Map(pair) => {
                let mut pairs = vec![pair.draw(random), pair.draw(random)];
                pairs.dedup_by_key(|it| it.list().map(|it| it[0].clone()));
                pairs.into_iter().collect()
            }
            Self::Struct(fields) => fields.iter().map(|it| it.draw(random)).collect(),
            Self::Json(content, ty) => content.draw(random).json(ty, true).into(),
        }
    }

    /// Whether people would expect this value here. Of text, only a config can say.
    pub fn admits(&self, value: &Value, is_given: bool) -> bool {
        match self {
            Self::Plain { values, ty, .. } if is_given && !value.is_null() => {
                values.admits(&value.spelt(ty))
            }
            Self::Plain { values: Values::Numbers(numbers), .. } => {
                value.number().is_none_or(|it| it >= 0.0 || numbers.bounds[0] < 0.0)
            }
            _ => true,
        }
    }
}

fn note_use(expression: &Expr, usages: &mut BTreeMap<Origin, Usage>) {
    let mut note = |arg: &Expr, change: &dyn Fn(&mut Usage)| {
        arg.fact.origins.iter().for_each(|it| change(usages.entry(it.clone()).or_default()));
    };
    let (args, call) = (&expression.args, expression.call());
    if matches!(expression.kind, Kind::Comparison(_) | Kind::NullSafeEqual | Kind::In) {
        let is_join = expression.is_equality() && args.iter().all(|it| !it.fact.origins.is_empty());
        let constants = Vec::from_iter(args.iter().filter_map(Expr::literal));
        for arg in args {
            note(arg, &|usage| {
                usage.is_key |= is_join;
                for constant in &constants {
                    match arg.ty() {
                        Type::Date => usage.times.extend(constant.int().map(|it| it * DAY)),
                        Type::Timestamp { .. } => {
                            usage.times.extend(constant.int().map(|it| it / 1000))
                        }
                        Type::Text => {
                            usage.shape.constants.extend(constant.text().map(str::to_owned))
                        }
                        _ => usage.shape.thresholds.extend(constant.number()),
                    }
                }
            });
        }
    }
    let Some((call, first)) = call.zip(args.first()) else { return };
    let pattern = args.get(1).and_then(|it| it.literal()?.text()).map(str::to_owned);
    note(first, &|usage| {
        let shape = &mut usage.shape;
        shape.thresholds.extend(call.hints.iter().flat_map(|it| it.parse::<f64>()));
        match (call.function.map_or(Reads::Nothing, |it| it.reads), expression.ty()) {
            (Reads::DateFormat, _) if *first.ty() == Type::Text => {
                shape.date_format = pattern.clone()
            }
            (Reads::Regex, _) if call.class != "RLike" => {
                shape.regex = pattern.clone().map(|it| (it, false))
            }
            (Reads::Separator, _) => {
                shape.separator = separator(pattern.as_deref().unwrap_or(","));
                (shape.patterns, shape.width) = (pattern.iter().cloned().collect(), 3);
            }
            (Reads::Json, ty) => usage.document = Some(ty.clone()),
            (Reads::Edited, _) => usage.is_edited = true,
            (Reads::Converted, ty) if *first.ty() == Type::Text => describe(ty, shape),
            _ => {}
        }
    });
}

/// Makes a shape's values fit a type, without undoing a finer one.
fn describe(ty: &Type, shape: &mut Shape) {
    match ty {
        Type::Int(_) | Type::Decimal { scale: 0, .. } => shape.number = Some(Num::Long),
        Type::Float | Type::Double | Type::Decimal { .. } => {
            _ = shape.number.get_or_insert(Num::Double)
        }
        Type::Bool => shape.is_boolean = true,
        Type::Date => _ = shape.date_format.get_or_insert_with(|| words::ISO_DATE.into()),
        Type::Timestamp { .. } => {
            _ = shape.date_format.get_or_insert_with(|| "yyyy-MM-dd HH:mm:ss".into())
        }
        _ => {}
    }
}

/// Values for a column that is no collection and has none given.
fn guessed(column: &Column, usage: Usage) -> Values {
    let Usage { mut shape, times, is_key, is_edited, .. } = usage;
    // A name such as `l_extendedprice` has no marks between its words, but ends with the main one.
    let endings = column.name.char_indices().map(|it| column.name[it.0..].to_owned());
    shape.names.splice(..0, endings.filter(|it| it.len() > 3 || *it == column.name));
    let is_text = matches!(column.ty, Type::Text | Type::Binary);
    if !is_text {
        shape = Shape { names: shape.names, thresholds: shape.thresholds, ..Shape::default() };
        describe(&column.ty, &mut shape);
    }
    if is_key && shape.thresholds.is_empty() && shape.constants.is_empty() {
        shape.names.push("id".into());
    }
    if let Some(day) = shape
        .constants
        .iter()
        .find_map(|it| Value::parse(it, &Type::Date)?.int())
        .filter(|_| times.is_empty())
    {
        return Values::Dates {
            format: shape.date_format.unwrap_or(words::ISO_DATE.into()),
            from: (day - 200) * DAY,
            to: (day + 200) * DAY,
        };
    }
    if is_edited {
        shape.constants.clear();
    }
    match (guess(&shape), times.iter().min().zip(times.iter().max())) {
        (Values::Dates { format, .. }, Some((first, last))) => {
            Values::Dates { format, from: first - 200 * DAY, to: last + 200 * DAY }
        }
        (values, _) => values,
    }
}

fn domain(column: &Column, origin: &Origin, usages: &BTreeMap<Origin, Usage>) -> Domain {
    let usage = usages.get(origin).cloned().unwrap_or_default();
    let part = |ty: &Type| domain(&Column { ty: ty.clone(), ..column.clone() }, origin, usages);
    match (&column.ty, &usage.document) {
        (Type::Array(element), _) => Domain::Array(part(element).into()),
        (Type::Map(key, value), _) => {
            let keys = domain(&Column::new("", (**key).clone()), origin, &BTreeMap::new());
            Domain::Map(Domain::Struct(vec![keys, part(value)]).into())
        }
        (Type::Struct(fields), _) => {
            let field = |(at, it)| {
                domain(
                    it,
                    &Origin { table: origin.table, path: [&origin.path[..], &[at]].concat() },
                    usages,
                )
            };
            Domain::Struct(fields.iter().enumerate().map(field).collect())
        }
        (_, Some(document)) if column.given.is_none() => {
            let mut inner = usages.clone();
            inner.remove(origin);
            Domain::Json(
                domain(&Column::new(&column.name, document.clone()), origin, &inner).into(),
                document.clone(),
            )
        }
        (ty, _) => {
            let is_whole = ty.is_number().then_some(matches!(ty, Type::Int(_)));
            let values = match column.given.clone() {
                Some(Values::Numbers(numbers)) => Values::Numbers(numbers.settled(is_whole)),
                Some(Values::Dates { from, to, .. }) if ty.is_time() => {
                    Values::Dates { format: "yyyy-MM-dd HH:mm:ss".into(), from, to }
                }
                given => given.unwrap_or_else(|| guessed(column, usage)),
            };
            Domain::Plain { values, ty: ty.clone(), longest: column.longest }
        }
    }
}

impl Nature {
    pub fn new(program: &Program) -> Self {
        let (tables, mut usages) = (&program.tables, BTreeMap::<Origin, Usage>::new());
        let mut is_used = Vec::from_iter(tables.iter().map(|it| vec![false; it.columns.len()]));
        program.walk_expressions(&mut |it| note_use(it, &mut usages));
        for root in &program.roots {
            root.walk(&mut |node| {
                if let Op::Input { table, columns } = &node.op {
                    columns.iter().for_each(|&it| is_used[*table][it] = true);
                }
            });
            // The job's name for a column such as `_c3` says what it is.
            for fact in &root.facts {
                fact.origins.iter().for_each(|it| {
                    usages.entry(it.clone()).or_default().shape.names.push(fact.name.clone())
                });
            }
        }
        for (at, table) in tables.iter().enumerate() {
            for &column in
                table.keys.iter().chain(table.references.iter().map(|it| &it.columns)).flatten()
            {
                is_used[at][column] = true;
                usages.entry(Origin { table: at, path: vec![column] }).or_default().is_key = true;
            }
        }
        let domains = (0..tables.len()).map(|table| {
            let columns = tables[table].columns.iter().enumerate();
            columns.map(|(at, it)| domain(it, &Origin { table, path: vec![at] }, &usages)).collect()
        });
        let domains = domains.collect();
        Self {
            domains,
            is_used,
            keys: usages.into_iter().filter(|it| it.1.is_key).map(|it| it.0).collect(),
        }
    }
}
