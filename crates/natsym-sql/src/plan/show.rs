//! An expression as SQL, for people.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::fmt;

use super::{Expr, Kind, Node, Op, Quantifier};
use crate::Value;
use crate::schema::Table;

/// A longer list is cut short.
const MOST_ITEMS: usize = 6;

pub fn listed<'p>(expressions: impl IntoIterator<Item = &'p Expr>) -> String {
    let mut texts =
        Vec::from_iter(expressions.into_iter().take(MOST_ITEMS + 1).map(Expr::to_string));
    texts.iter_mut().skip(MOST_ITEMS).for_each(|it| *it = "...".into());
    texts.join(", ")
}

impl Expr {
    fn operator(&self) -> Option<&str> {
        Some(match &self.kind {
            Kind::Connective(true) => "OR",
            Kind::Connective(false) => "AND",
            Kind::Comparison([Less]) => "<",
            Kind::Comparison([Less, Equal]) => "<=",
            Kind::Comparison([Greater]) => ">",
            Kind::Comparison([Greater, Equal]) => ">=",
            Kind::Comparison(_) => "=",
            Kind::NullSafeEqual => "<=>",
            Kind::Call(call) => call.function?.operator?,
            _ => return None,
        })
    }

    fn as_operand(&self) -> String {
        if self.uncast().operator().is_some() { format!("({self})") } else { self.to_string() }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, args, fact, .. } = self.uncast();
        if let (Some(operator), [left, right]) = (self.uncast().operator(), &args[..]) {
            return write!(f, "{} {operator} {}", left.as_operand(), right.as_operand());
        }
        match kind {
            Kind::Literal(Value::Text(text)) => write!(f, "'{}'", text.escape_debug()),
            Kind::Literal(value) if fact.ty.is_time() => write!(f, "'{}'", value.spelt(&fact.ty)),
            Kind::Literal(value) => f.write_str(&value.spelt(&fact.ty)),
            Kind::Column { .. } => f.write_str(&fact.name.replace(char::is_control, " ")),
            Kind::Not => write!(f, "NOT {}", args[0].as_operand()),
            Kind::In => write!(f, "{} IN ({})", args[0], listed(&args[1..])),
            Kind::IsNull(is_null) => {
                write!(f, "{} IS {}NULL", args[0].as_operand(), if *is_null { "" } else { "NOT " })
            }
            Kind::Case => write!(f, "CASE WHEN {} ... END", args[0]),
            Kind::Subquery(Quantifier::Scalar, plan) => {
                write!(f, "(SELECT {} ...)", plan.facts[0].name)
            }
            Kind::Subquery(Quantifier::Exists, _) => f.write_str("EXISTS (...)"),
            Kind::Subquery(Quantifier::In, _) => write!(f, "{} IN (SELECT ...)", listed(args)),
            Kind::Call(call) => match (&*call.class, args.first().map(Self::ty), call.number) {
                ("Cast", ..) => write!(f, "CAST({} AS {})", args[0], fact.ty),
                ("GetStructField", Some(crate::schema::Type::Struct(fields)), Some(at)) => {
                    write!(f, "{}.{}", args[0], fields[at].name)
                }
                _ => write!(
                    f,
                    "{}({}{})",
                    call.name,
                    if call.is_distinct { "DISTINCT " } else { "" },
                    listed(args)
                ),
            },
            _ => write!(f, "coalesce({})", listed(args)),
        }
    }
}

impl Node {
    /// The inputs that it reads, such as `orders` or `orders+items`.
    pub fn label(&self, tables: &[Table]) -> String {
        let mut names = Vec::new();
        self.walk(&mut |node| {
            if let Op::Input { table, .. } = node.op
                && !names.contains(&&*tables[table].name)
            {
                names.push(&*tables[table].name);
            }
        });
        names.iter_mut().skip(3).for_each(|it| *it = "...");
        names.dedup();
        if names.is_empty() { "the job's own rows".into() } else { names.join("+") }
    }
}
