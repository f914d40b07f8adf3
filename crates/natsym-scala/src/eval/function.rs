//! The library's functions of scalars alone, such as those of `math`.

use super::construct::seq_kind;
use super::{Eval, Invocation, Machine, Native, SeqKind, Value, throw};
use natsym_core::scalar::{Cmp, Num, Op, Prim, Term, regex};

#[rustfmt::skip]
pub(super) const MATH: &[&str] = &[
    "sqrt", "cbrt", "exp", "expm1", "log", "log10", "log1p", "pow", "hypot",
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh",
    "floor", "ceil", "rint", "toRadians", "toDegrees",
];

impl<'p> Machine<'p> {
    pub(super) fn scalar_function(
        &mut self,
        owner: &'p str,
        args: &[Term],
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let (site, num) = (invocation.site, Num::named(owner));
        let op = match (owner, invocation.name, args) {
            ("math", name, _) if let Some(name) = MATH.iter().find(|it| **it == name) => {
                Op::Math(name)
            }
            ("math", "round", [it]) if it.value.whole().is_some() => Op::Cast(Num::Long),
            ("math", "floorMod", [a, b]) => {
                let remainder = self.op(Op::Rem, &[a.clone(), b.clone()], site)?;
                return Ok(Term::of(
                    Op::Rem,
                    &[Term::of(Op::Add, &[remainder, b.clone()]), b.clone()],
                )
                .into());
            }
            ("math", "floorDiv", [a, b]) => {
                let remainder =
                    self.scalar_function(owner, args, &invocation.instead("floorMod", Vec::new()))?;
                let multiple = self.send(&a.clone().into(), "-", vec![remainder], site)?;
                return self.send(&multiple, "/", vec![b.clone().into()], site);
            }
            (_, "box" | "unbox", [it]) => return Ok(it.clone().into()),
            ("math", "signum", [it]) if let Some(num) = it.value.num() => {
                return Ok(Term::of(
                    Op::Cast(num),
                    &[Term::of(Op::CompareTo, &[it.clone(), 0.into()])],
                )
                .into());
            }
            (
                "math" | "Character" | "Int" | "Long" | "Double" | "Float",
                name,
                [first, rest @ ..],
            ) if !name.starts_with("parse") && name != "valueOf" => {
                return self.send(
                    &first.clone().into(),
                    name,
                    rest.iter().cloned().map(Value::from).collect(),
                    site,
                );
            }
            (_, "parseInt" | "parseLong", [text, radix])
                if let Some(radix @ 2..=36) = self.recorder.concretize(radix).whole() =>
            {
                let text = self.recorder.concretize(text).to_string();
                let number = i64::from_str_radix(&text, radix as u32).ok().map(Prim::Long);
                let narrowed =
                    number.and_then(|it| it.cast(num?).filter(|to| to.whole() == it.whole()));
                let fault = || {
                    throw("NumberFormatException", format!("For input string: \"{text}\""), site)
                };
                return narrowed.map(Value::from).ok_or_else(fault);
            }
            (_, _, [it]) if let Some(num) = num => {
                if it.value.text().is_some() {
                    Op::Parse(num)
                } else {
                    Op::Cast(num)
                }
            }
            ("Boolean", "parseBoolean", [text]) => {
                return Ok(Term::of(Op::Lower, std::slice::from_ref(text))
                    .compare(Cmp::Eq, &"true".into())
                    .into());
            }
            (_, "Range" | "range", [start, end, step @ ..]) => {
                let range =
                    self.range(start, end, step.first().unwrap_or(&1.into()), false, site)?;
                let items = self.elements(&range, site)?;
                return Ok(self.seq(seq_kind(owner).unwrap_or(SeqKind::Range), items));
            }
            ("Pattern", "compile", [pattern, flags @ ..]) => {
                let flags = flags.first().and_then(|it| it.value.whole()).unwrap_or(0);
                let prefixes = [(2, "(?i)"), (8, "(?m)"), (32, "(?s)")]
                    .map(|it| if flags & it.0 > 0 { it.1 } else { "" });
                let pattern = Term::of(Op::Concat, &[prefixes.concat().into(), pattern.clone()]);
                return Ok(Value::native(Native::Regex { pattern, whole: true }));
            }
            ("Pattern" | "Regex", "quote", [text]) => {
                return Ok(regex::quote(&self.recorder.concretize(text).to_string()).into());
            }
            ("Pattern", "matches", [pattern, text]) => {
                return self.send(
                    &text.clone().into(),
                    "matches",
                    vec![pattern.clone().into()],
                    site,
                );
            }
            (_, "BigDecimal" | "BigInt", [number])
                if number.value.num().is_none_or(Num::is_whole) =>
            {
                let big = self.big(&number.clone().into(), invocation.name == "BigInt", site)?;
                return Ok(Value::native(Native::Big(big)));
            }
            ("BigDecimal", "valueOf", [number]) => {
                return Ok(Value::native(Native::Big(self.big(
                    &number.clone().into(),
                    false,
                    site,
                )?)));
            }
            (_, "BigDecimal", [_]) => {
                return Ok(Value::native(Native::Decimal(
                    Term::of(Op::Cast(Num::Double), args),
                    None,
                )));
            }
            _ => return self.time_function(owner, invocation),
        };
        self.op(op, args, site).map(Value::from)
    }
}
