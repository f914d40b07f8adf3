//! Scala's `BigInt` and `BigDecimal`, exact within 128 bits and refused beyond.

use super::{Eval, Invocation, Machine, Native, Value, throw, unsupported};
use crate::ir::Site;
use natsym_core::scalar::{Cmp, Num, Op, Prim, Term};

/// The least number with more digits than Scala's `MathContext` keeps.
const PRECISION: i128 = 10i128.pow(34);

#[derive(Clone)]
pub struct Big {
    units: i128,
    scale: u32,
    pub is_int: bool,
    /// The same sum in doubles, which tells the solver how it depends on the input.
    shadow: Term,
}

/// The units and the scale of plain decimal text.
fn parse(text: &str) -> Option<(i128, u32)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    Some((format!("{whole}{fraction}").parse().ok()?, fraction.len().try_into().ok()?))
}

fn divide_rounding(units: i128, divisor: i128, mode: &str) -> Option<i128> {
    let (quotient, rest) = (units / divisor, (units % divisor).abs());
    let half = rest.cmp(&(divisor - rest));
    let is_away = match mode {
        "HALF_UP" => half.is_ge(),
        "HALF_DOWN" => half.is_gt(),
        "HALF_EVEN" => half.is_gt() || half.is_eq() && quotient % 2 != 0,
        "UP" => true,
        "DOWN" => false,
        "CEILING" => units > 0,
        "FLOOR" => units < 0,
        _ => return None,
    };
    Some(quotient + if is_away && rest > 0 { units.signum() } else { 0 })
}

impl Big {
    fn at_scale(&self, scale: u32) -> Option<i128> {
        self.units.checked_mul(10i128.checked_pow(scale.checked_sub(self.scale)?)?)
    }

    fn plain(&self) -> String {
        let (scale, sign) = (self.scale as usize, if self.units < 0 { "-" } else { "" });
        let digits = self.units.unsigned_abs().to_string();
        let digits = "0".repeat((scale + 1).saturating_sub(digits.len())) + &digits;
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        format!("{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" })
    }

    fn double(&self) -> f64 {
        self.plain().parse().unwrap_or(f64::NAN)
    }

    /// A scalar that is equal for equal numbers, whatever their scale or type.
    pub(super) fn key(&self) -> Term {
        let text = self.plain();
        let text =
            if self.scale > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
        match text.parse::<i64>() {
            Ok(whole) => whole.into(),
            _ if self.double().to_string() == text => self.double().into(),
            _ => text.into(),
        }
    }

    /// Long division, to the end or to 34 digits.
    fn quotient(&self, other: &Self) -> Option<(i128, u32)> {
        let divisor = other.units.checked_abs()?;
        let (mut units, mut rest) = ((self.units / divisor).abs(), (self.units % divisor).abs());
        let mut scale = i64::from(self.scale) - i64::from(other.scale);
        while rest != 0 && units < PRECISION / 10 {
            rest = rest.checked_mul(10)?;
            (units, rest, scale) = (units * 10 + rest / divisor, rest % divisor, scale + 1);
        }
        let half = rest.cmp(&(divisor - rest));
        units += i128::from(half.is_gt() || half.is_eq() && units % 2 != 0);
        Some((units * self.units.signum() * other.units.signum(), scale.try_into().ok()?))
    }

    fn combine(&self, operator: &str, other: &Self) -> Option<Self> {
        let (is_int, wider) = (self.is_int && other.is_int, self.scale.max(other.scale));
        let aligned = self.at_scale(wider).zip(other.at_scale(wider));
        let (op, (mut units, mut scale)) = match operator {
            "+" => (Op::Add, (aligned?.0.checked_add(aligned?.1)?, wider)),
            "-" => (Op::Sub, (aligned?.0.checked_sub(aligned?.1)?, wider)),
            "*" => (Op::Mul, (self.units.checked_mul(other.units)?, self.scale + other.scale)),
            "%" if is_int => (Op::Rem, (self.units.checked_rem(other.units)?, 0)),
            "/" if is_int => (Op::Div, (self.units.checked_div(other.units)?, 0)),
            "/" => (Op::Div, self.quotient(other)?),
            _ => return None,
        };
        let excess = units.checked_abs()?.checked_ilog10().unwrap_or(0).saturating_sub(33);
        if !is_int && excess > 0 {
            units = divide_rounding(units, 10i128.pow(excess), "HALF_EVEN")?;
            scale = scale.checked_sub(excess)?;
            (operator == "*" && units.abs() < PRECISION).then_some(())?;
        }
        let shadow = Term::of(op, &[self.shadow.clone(), other.shadow.clone()]);
        (scale <= 100).then_some(Self { units, scale, is_int, shadow })
    }
}

impl<'p> Machine<'p> {
    /// `BigInt(value)` or `BigDecimal(value)`.
    pub(super) fn big(&mut self, value: &Value<'p>, is_int: bool, site: Site) -> Eval<'p, Big> {
        let refusal = || unsupported("this value as a `BigDecimal` or `BigInt`", site);
        let (term, scale) = match value {
            Value::Scalar(term) => (term, None),
            Value::Native(native) => match &**native {
                Native::Big(big) => return Ok(big.clone()),
                Native::Decimal(term, scale) => (term, *scale),
                _ => return Err(refusal()),
            },
            _ => return Err(refusal()),
        };
        let operand = std::slice::from_ref(term);
        let (text, shadow) = match &term.value {
            Prim::Str(text) => {
                let is_long = is_int && text.len() < 19;
                let parsed = Op::Parse(if is_long { Num::Long } else { Num::Double });
                let parsed = self.op(parsed, operand, site)?;
                let is_foreign = |sign: char| {
                    sign.is_ascii()
                        && !matches!(sign, '0'..='9' | '+' | '-')
                        && (is_int || !matches!(sign, '.' | 'e' | 'E'))
                };
                if text.contains(is_foreign) {
                    self.recorder.concretize(term);
                    return Err(throw("NumberFormatException", "", site));
                }
                (text.to_string(), Term::of(Op::Cast(Num::Double), &[parsed]))
            }
            number @ (Prim::Int(_) | Prim::Long(_) | Prim::Double(_)) => {
                let text = match (scale, number.real()) {
                    (Some(scale), Some(real)) => natsym_core::scalar::round_half_up(real, scale),
                    _ => number.to_string(),
                };
                (text, Term::of(Op::Cast(Num::Double), operand))
            }
            _ => return Err(refusal()),
        };
        let (units, scale) = parse(&text)
            .filter(|it| it.0.unsigned_abs() < PRECISION as u128)
            .ok_or_else(|| self.beyond("an exponent or so many digits in a big number", site))?;
        Ok(Big { units, scale, is_int: is_int && scale == 0, shadow })
    }

    pub(super) fn show_big(&mut self, big: &Big, site: Site) -> Eval<'p, Term> {
        if big.scale > 6 + big.units.unsigned_abs().checked_ilog10().unwrap_or(0) {
            return Err(self.beyond("printing a `BigDecimal` with an exponent", site));
        }
        self.recorder.concretize(&big.shadow);
        Ok(big.plain().into())
    }

    /// The exact result of something whose shadow may differ from it.
    fn shadowed(&mut self, shadow: Term, exact: Prim) -> Term {
        if shadow.value == exact {
            return shadow;
        }
        self.recorder.concretize(&shadow);
        exact.into()
    }

    pub(super) fn big_method(&mut self, this: &Big, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.site;
        let unknown = || invocation.unknown(if this.is_int { "BigInt" } else { "BigDecimal" });
        let beyond = || unsupported(format!("`{}` of these big numbers", invocation.name), site);
        let wrap = |big| Value::native(Native::Big(big));
        Ok(match (invocation.name, &invocation.args[..]) {
            (name, [Value::Scalar(text)]) if text.value.text().is_some() => {
                if name != "+" {
                    return Err(unknown());
                }
                let pieces = [self.show_big(this, site)?, text.clone()];
                self.op(Op::Concat, &pieces, site)?.into()
            }
            ("add" | "subtract" | "multiply", [_]) => {
                let operator = match invocation.name {
                    "add" => "+",
                    "subtract" => "-",
                    _ => "*",
                };
                self.big_method(this, &invocation.instead(operator, invocation.args.clone()))?
            }
            ("+" | "-" | "*" | "/" | "%", [other]) => {
                let other = self.big(other, this.is_int, site)?;
                let divides = matches!(invocation.name, "/" | "%");
                if divides && self.compare_big(&other, Cmp::Eq, &0.into(), site)? {
                    return Err(throw("ArithmeticException", "Division by zero", site));
                }
                let mut result = this.combine(invocation.name, &other).ok_or_else(beyond)?;
                if divides && result.is_int {
                    result.shadow = self.shadowed(result.shadow.clone(), result.double().into());
                }
                wrap(result)
            }
            (name, [other]) if let Some(cmp) = Cmp::named(name) => {
                self.compare_big(this, cmp, other, site)?.into()
            }
            ("compare" | "compareTo", [other]) => {
                let above = self.compare_big(this, Cmp::Gt, other, site)?;
                let below = !above && self.compare_big(this, Cmp::Lt, other, site)?;
                (i32::from(above) - i32::from(below)).into()
            }
            ("signum", []) => {
                self.big_method(this, &invocation.instead("compare", vec![0.into()]))?
            }
            ("divide", [divisor, rounding @ ..]) if rounding.len() == 2 => {
                let quotient =
                    self.big_method(this, &invocation.instead("/", vec![divisor.clone()]))?;
                self.send(&quotient, "setScale", rounding.to_vec(), site)?
            }
            ("max" | "min", [other]) => {
                let cmp = if invocation.name == "max" { Cmp::Ge } else { Cmp::Le };
                match self.compare_big(this, cmp, other, site)? {
                    true => wrap(this.clone()),
                    false => wrap(self.big(other, this.is_int, site)?),
                }
            }
            ("abs" | "unary_-" | "negate", []) => {
                let (op, units) = match invocation.name {
                    "abs" => (Op::Abs, this.units.abs()),
                    _ => (Op::Neg, -this.units),
                };
                let shadow = Term::of(op, std::slice::from_ref(&this.shadow));
                wrap(Big { units, shadow, ..*this })
            }
            ("setScale", [Value::Scalar(scale), Value::Library(mode)])
                if let Some(scale @ 0..=30) = self.recorder.concretize(scale).whole() =>
            {
                let scale = scale as u32;
                let divisor = 10i128.checked_pow(this.scale.saturating_sub(scale));
                let units = this.at_scale(scale.max(this.scale)).zip(divisor);
                let units = units.and_then(|(units, by)| divide_rounding(units, by, mode));
                let mut result = Big { units: units.ok_or_else(beyond)?, scale, ..this.clone() };
                result.shadow = self.shadowed(this.shadow.clone(), result.double().into());
                wrap(result)
            }
            ("toDouble" | "doubleValue", []) => {
                self.shadowed(this.shadow.clone(), this.double().into()).into()
            }
            ("toInt" | "intValue" | "toLong" | "longValue", []) => {
                let whole = 10i128.checked_pow(this.scale).map_or(0, |by| this.units / by);
                let (num, exact) = match invocation.name {
                    "toInt" | "intValue" => (Num::Int, Prim::Int(whole as i32)),
                    _ => (Num::Long, Prim::Long(whole as i64)),
                };
                self.shadowed(Term::of(Op::Cast(num), std::slice::from_ref(&this.shadow)), exact)
                    .into()
            }
            _ => return Err(unknown()),
        })
    }

    fn compare_big(&mut self, a: &Big, cmp: Cmp, b: &Value<'p>, site: Site) -> Eval<'p, bool> {
        let b = self.big(b, a.is_int, site)?;
        let scale = a.scale.max(b.scale);
        let (left, right) = a
            .at_scale(scale)
            .zip(b.at_scale(scale))
            .ok_or_else(|| unsupported("comparing these big numbers", site))?;
        let exact = Term::from(left.cmp(&right) as i32).compare(cmp, &0.into()).value.is_true();
        if a.shadow.compare(cmp, &b.shadow).value.is_true() == exact {
            return Ok(self.comparison(&a.shadow, cmp, &b.shadow, site));
        }
        self.recorder.loosen();
        Ok(self.recorder.decide(&exact.into(), site))
    }

    /// What stands for a big number at this conversion of a format.
    pub(super) fn format_big(&mut self, big: &Big, sign: char, site: Site) -> Eval<'p, Term> {
        match sign {
            's' => self.show_big(big, site),
            'f' if !big.is_int && big.units.abs() < 10i128.pow(15) => {
                Ok(self.shadowed(big.shadow.clone(), big.double().into()))
            }
            _ => Err(unsupported("this format of a big number", site)),
        }
    }
}
