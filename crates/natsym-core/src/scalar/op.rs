//! What each scalar operator means.

use std::cmp::Ordering;

use super::{Failure, Num, Prim, date, format, json, regex, text, xml};

/// The place of a row among the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId {
    pub table: usize,
    pub index: usize,
}

/// The longest string that a job may build, in bytes.
const LONGEST: usize = 1 << 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cmp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Cmp {
    const SYMBOLS: [(Self, &str); 6] = [
        (Self::Eq, "=="),
        (Self::Ne, "!="),
        (Self::Lt, "<"),
        (Self::Le, "<="),
        (Self::Gt, ">"),
        (Self::Ge, ">="),
    ];

    pub fn named(symbol: &str) -> Option<Self> {
        Self::SYMBOLS.iter().find(|it| it.1 == symbol).map(|it| it.0)
    }

    pub fn symbol(self) -> &'static str {
        Self::SYMBOLS[self as usize].1
    }

    pub fn negated(self) -> Self {
        [Self::Ne, Self::Eq, Self::Ge, Self::Gt, Self::Le, Self::Lt][self as usize]
    }

    /// The comparison that holds with the sides exchanged.
    pub fn mirrored(self) -> Self {
        [Self::Eq, Self::Ne, Self::Gt, Self::Ge, Self::Lt, Self::Le][self as usize]
    }

    pub fn holds(self, order: Option<Ordering>) -> bool {
        let Some(order) = order else { return self == Self::Ne };
        [order.is_eq(), order.is_ne(), order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()]
            [self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CharClass {
    Digit,
    Letter,
    LetterOrDigit,
    Upper,
    Lower,
    Whitespace,
}

impl CharClass {
    pub fn contains(self, c: char) -> bool {
        match self {
            Self::Digit => c.is_ascii_digit(),
            Self::Letter => c.is_alphabetic(),
            Self::LetterOrDigit => c.is_alphabetic() || c.is_ascii_digit(),
            Self::Upper => c.is_uppercase(),
            Self::Lower => c.is_lowercase(),
            Self::Whitespace => c.is_whitespace() && c != '\u{a0}',
        }
    }
}

/// An operator on scalars. Where the operands need saying, they follow in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A line of input.
    Row(RowId),
    /// Whether its operand has a value, and does not throw.
    Defined,
    Not,
    And,
    Or,
    Compare(Cmp),
    CompareTo,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
    Abs,
    Min,
    Max,
    /// `&`, `|`, `^` or a shift.
    Bits(&'static str),
    Cast(Num),
    Round,
    /// (number, decimals)
    RoundTo,
    /// A function of `java.lang.Math` on doubles.
    Math(&'static str),
    Parse(Num),
    ParseBool,
    /// The text of each operand, joined.
    Concat,
    /// (template, arguments..)
    Format,
    Length,
    /// (text, from, until if given), which throws outside the text.
    Substring,
    /// (text, from, until), which clamps.
    Slice,
    CharAt,
    Trim,
    Lower,
    Upper,
    Capitalize,
    Reverse,
    Repeat,
    Replace,
    ReplaceAll,
    ReplaceFirst,
    StripPrefix,
    StripSuffix,
    StartsWith,
    EndsWith,
    Contains,
    /// (text, part, from if given)
    IndexOf,
    LastIndexOf,
    /// (text, pattern)
    Matches {
        whole: bool,
    },
    /// (text, pattern, group)
    Group {
        whole: bool,
    },
    /// (text, pattern, limit): the length of `split`'s result.
    Count,
    /// (text, pattern, limit, index): a piece of `split`, even an empty one at the end.
    Field,
    Is(CharClass),
    HashCode,
    /// (text, pattern), as milliseconds.
    ParseDate(date::Reading),
    /// (milliseconds, pattern)
    FormatDate,
    DateField(char),
    /// (milliseconds, months)
    AddMonths,
    MonthsBetween,
    IsJson(json::Kind),
    /// (JSON, name or index)
    Member,
    /// The number of members in some JSON.
    Size,
    /// A JSON string's content.
    Unquote,
    Quote,
    IsXml,
    /// (nodes, name)
    Select {
        is_deep: bool,
    },
    /// The text within XML nodes.
    Text,
}

impl Op {
    /// Whether some operands of the right types make it throw.
    pub fn can_throw(self, first: &Prim) -> bool {
        match self {
            Self::Div | Self::Rem => first.whole().is_some(),
            Self::Parse(_)
            | Self::ParseBool
            | Self::Substring
            | Self::CharAt
            | Self::ParseDate(_) => true,
            _ => false,
        }
    }

    pub fn apply(self, args: &[Prim]) -> Result<Prim, Failure> {
        use Prim::{Bool, Char, Double, Float, Int, Long, Null, Str};
        let result = match (self, args) {
            (Self::Defined, _) => Some(Bool(true)),
            (Self::Not, [Bool(it)]) => Some(Bool(!it)),
            (Self::And, _) => Some(Bool(args.iter().all(Prim::is_true))),
            (Self::Or, _) => Some(Bool(args.iter().any(Prim::is_true))),
            (Self::Compare(cmp), [a, b]) => Some(Bool(cmp.holds(order(a, b)))),
            (Self::CompareTo, [Str(a), Str(b)]) => Some(Int(text::compare(a, b))),
            (Self::CompareTo, [Char(a), Char(b)]) => Some(Int(i32::from(*a) - i32::from(*b))),
            (Self::CompareTo, [a, b]) => {
                let is_nan = |it: &Prim| it.real().is_some_and(f64::is_nan);
                Some(Int(order(a, b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b))) as i32))
            }
            (Self::Concat, _) => Some(bounded(text::concat(args)?)?),
            (Self::Format, [Str(template), rest @ ..]) => {
                Some(format::format(template, rest)?.into())
            }
            (Self::Parse(num), [Null]) if num.is_whole() => {
                return Err(Failure::Throws(
                    "NumberFormatException",
                    "Cannot parse null string".into(),
                ));
            }
            (_, [Null, ..]) => return Err(Failure::Throws("NullPointerException", String::new())),
            (Self::HashCode, [it]) => Some(Int(it.hash_code())),
            (_, [Str(text), rest @ ..]) => self.on_text(text, rest)?,
            (Self::Bits(name), [a, b]) => bits(name, a, b),
            (
                Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Rem | Self::Min | Self::Max,
                [a, b],
            ) => self.arithmetic(a, b)?,
            (Self::Neg, [it]) => return Self::Mul.apply(&[it.clone(), Int(-1)]),
            (Self::Abs, [Int(it)]) => Some(Int(it.wrapping_abs())),
            (Self::Abs, [Long(it)]) => Some(Long(it.wrapping_abs())),
            (Self::Abs, [Float(it)]) => Some(Float(it.abs())),
            (Self::Abs, [Double(it)]) => Some(Double(it.abs())),
            (Self::Cast(num), [it]) => it.cast(num),
            (Self::Round, [Float(it)]) => Some(Int((f64::from(*it) + 0.5).floor() as i32)),
            (Self::Round, [Double(it)]) => {
                Some(Long((it.floor() + f64::from(it - it.floor() >= 0.5)) as i64))
            }
            (Self::Round, [it]) => Some(it.clone()),
            (Self::RoundTo, [it, Int(decimals @ 0..=300)]) => match it.real() {
                Some(real) if real.is_finite() => format::round_half_up(real, *decimals as usize)
                    .parse()
                    .ok()
                    .map(|it: f64| Double(it + 0.0)),
                _ => {
                    return Err(Failure::Throws("NumberFormatException", "Infinite or NaN".into()));
                }
            },
            (Self::Math(name), _) => args
                .iter()
                .map(Prim::real)
                .collect::<Option<Vec<_>>>()
                .and_then(|it| math(name, &it))
                .map(Double),
            (Self::Is(class), [Char(it)]) => {
                Some(Bool(char::from_u32((*it).into()).is_some_and(|c| class.contains(c))))
            }
            (Self::Lower | Self::Upper, [it]) if it.is_surrogate() => Some(it.clone()),
            (Self::Lower | Self::Upper, [it @ Char(_)]) => {
                self.apply(&[it.to_string().into()])?.to_string().encode_utf16().next().map(Char)
            }
            (Self::FormatDate, [Long(millis), Str(pattern)]) => {
                Some(date::format(*millis, pattern)?.into())
            }
            (Self::AddMonths, [Long(millis), Long(months)]) => {
                date::add_months(*millis, *months).map(Long)
            }
            (Self::MonthsBetween, [Long(from), Long(to)]) => {
                Some(Long(date::months_between(*from, *to)))
            }
            (Self::DateField(letter), [Long(millis)]) => Some(Int(date::field(*millis, letter))),
            _ => None,
        };
        result.ok_or_else(|| {
            let types: Vec<_> = args.iter().map(Prim::type_name).collect();
            Failure::Unsupported(format!("this operation on {}", types.join(" and ")))
        })
    }

    fn arithmetic(self, a: &Prim, b: &Prim) -> Result<Option<Prim>, Failure> {
        let Some(num) = promoted(a, b) else { return Ok(None) };
        if let (Some(a), Some(b)) = (a.whole(), b.whole()) {
            let result = match self {
                Self::Div | Self::Rem if b == 0 => {
                    return Err(Failure::Throws("ArithmeticException", "/ by zero".into()));
                }
                Self::Add => a.wrapping_add(b),
                Self::Sub => a.wrapping_sub(b),
                Self::Mul => a.wrapping_mul(b),
                Self::Div => a.wrapping_div(b),
                Self::Rem => a.wrapping_rem(b),
                Self::Min => a.min(b),
                _ => a.max(b),
            };
            return Ok(Prim::Long(result).cast(num));
        }
        // A double holds any such result of two floats closely enough to round it only once.
        let real = |it: &Prim| it.cast(num).and_then(|it| it.real()).unwrap_or_default();
        let (a, b) = (real(a), real(b));
        let result = match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Rem => a % b,
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Min => std::cmp::min_by(a, b, f64::total_cmp),
            _ => std::cmp::max_by(a, b, f64::total_cmp),
        };
        Ok(Prim::Double(result).cast(num))
    }

    fn on_text(self, text: &str, rest: &[Prim]) -> Result<Option<Prim>, Failure> {
        use Prim::{Int, Str};
        let index = |at: Option<usize>| Int(at.map_or(-1, |at| text::length(&text[..at]) as i32));
        let outside = |message| Failure::Throws("StringIndexOutOfBoundsException", message);
        Ok(Some(match (self, rest) {
            (Self::Parse(num), []) => text::parse(text, num)?,
            (Self::ParseBool, []) => {
                text.to_lowercase().parse::<bool>().map(Prim::Bool).map_err(|_| {
                    Failure::Throws(
                        "IllegalArgumentException",
                        format!("For input string: \"{text}\""),
                    )
                })?
            }
            (Self::Length, []) => text::length(text).into(),
            (Self::Substring, [Int(from), until @ ..]) => {
                let length = text::length(text) as i64;
                let (from, until) =
                    (i64::from(*from), until.first().and_then(Prim::whole).unwrap_or(length));
                if from < 0 || from > until || until > length {
                    return Err(outside(format!("begin {from}, end {until}, length {length}")));
                }
                text::cut(text, from, until)?.into()
            }
            (Self::Slice, [Int(from), Int(until)]) => {
                text::cut(text, (*from).into(), (*until).into())?.into()
            }
            (Self::CharAt, [Int(at)]) => {
                let unit = usize::try_from(*at).ok().and_then(|at| text.encode_utf16().nth(at));
                Prim::Char(unit.ok_or_else(|| outside(format!("String index out of range: {at}")))?)
            }
            (Self::Trim, []) => text::trim(text).into(),
            (Self::Lower, []) => text.to_lowercase().into(),
            (Self::Upper, []) => text.to_uppercase().into(),
            (Self::Capitalize, []) => {
                let (first, others) = text.split_at(text.ceil_char_boundary(1));
                (first.to_uppercase() + others).into()
            }
            (Self::Reverse, []) => text.chars().rev().collect::<String>().into(),
            (Self::Repeat, [Int(times)]) => bounded(
                text.repeat((*times.max(&0) as usize).min(LONGEST / text.len().max(1) + 1)),
            )?,
            (Self::Replace, [from, to]) => {
                bounded(text.replace(&from.to_string(), &to.to_string()))?
            }
            (Self::ReplaceAll, [Str(pattern), Str(to)]) => {
                bounded(regex::replace(text, pattern, to, usize::MAX)?)?
            }
            (Self::ReplaceFirst, [Str(pattern), Str(to)]) => {
                bounded(regex::replace(text, pattern, to, 1)?)?
            }
            (Self::StripPrefix, [Str(part)]) => text.strip_prefix(&**part).unwrap_or(text).into(),
            (Self::StripSuffix, [Str(part)]) => text.strip_suffix(&**part).unwrap_or(text).into(),
            (Self::StartsWith, [Str(part)]) => text.starts_with(&**part).into(),
            (Self::EndsWith, [Str(part)]) => text.ends_with(&**part).into(),
            (Self::Contains, [part]) => text.contains(&part.to_string()).into(),
            (Self::IndexOf, [part, from @ ..]) => {
                let from =
                    text::slice(text, from.first().and_then(Prim::whole).unwrap_or(0), 0).start;
                index(text[from..].find(&part.to_string()).map(|at| at + from))
            }
            (Self::LastIndexOf, [part]) => index(text.rfind(&part.to_string())),
            (Self::Matches { whole }, [Str(pattern)]) => {
                regex::groups(text, pattern, whole)?.is_some().into()
            }
            (Self::Group { whole }, [Str(pattern), Int(group)]) => {
                let groups = regex::groups(text, pattern, whole)?;
                let groups = groups.ok_or_else(|| {
                    Failure::Throws("IllegalStateException", "No match found".into())
                })?;
                let missing =
                    || Failure::Throws("IndexOutOfBoundsException", format!("No group {group}"));
                groups
                    .get(*group as usize)
                    .ok_or_else(missing)?
                    .clone()
                    .map_or(Prim::Null, |span| text[span].into())
            }
            (Self::Count, [Str(pattern), Int(limit)]) => {
                text::kept(&text::pieces(text, pattern, (*limit).into())?, (*limit).into()).into()
            }
            (Self::Field, [Str(pattern), Int(limit), Int(at)]) => {
                let pieces = text::pieces(text, pattern, (*limit).into())?;
                let missing = || Failure::Throws("ArrayIndexOutOfBoundsException", String::new());
                text[pieces.get(*at as usize).ok_or_else(missing)?.clone()].into()
            }
            (Self::IsJson(kind), []) => kind.holds(text).into(),
            (Self::Member, [key]) => json::member(text, key).into(),
            (Self::Size, []) => json::members(text).len().into(),
            (Self::Unquote, []) => json::unquote(text).unwrap_or_default().into(),
            (Self::Quote, []) => json::quote(text).into(),
            (Self::IsXml, []) => xml::is_valid(text).into(),
            (Self::Select { is_deep }, [Str(name)]) => xml::select(text, name, is_deep).into(),
            (Self::Text, []) => xml::text(text).into(),
            (Self::ParseDate(reading), [Str(pattern)]) => {
                date::parse(text, pattern, reading)?.into()
            }
            _ => return Ok(None),
        }))
    }
}

fn bounded(text: String) -> Result<Prim, Failure> {
    match text.len() > LONGEST {
        true => Err(Failure::Unsupported(format!("a string of more than {} MB", LONGEST >> 20))),
        false => Ok(text.into()),
    }
}

fn promoted(a: &Prim, b: &Prim) -> Option<Num> {
    Some(a.num()?.max(b.num()?).max(Num::Int))
}

fn order(a: &Prim, b: &Prim) -> Option<Ordering> {
    match (a, b) {
        (Prim::Str(a), Prim::Str(b)) if a == b => Some(Ordering::Equal),
        (Prim::Str(a), Prim::Str(b)) => Some(text::compare(a, b).cmp(&0)),
        (Prim::Bool(a), Prim::Bool(b)) => Some(a.cmp(b)),
        (Prim::Null, Prim::Null) | (Prim::Unit, Prim::Unit) => Some(Ordering::Equal),
        _ => match promoted(a, b)? {
            num if num.is_whole() => a.whole().partial_cmp(&b.whole()),
            num => a.cast(num)?.real().partial_cmp(&b.cast(num)?.real()),
        },
    }
}

fn bits(name: &str, a: &Prim, b: &Prim) -> Option<Prim> {
    if let (Prim::Bool(a), Prim::Bool(b)) = (a, b) {
        return Some(Prim::Bool(
            bits(name, &i32::from(*a).into(), &i32::from(*b).into())?.whole()? != 0,
        ));
    }
    let num = promoted(a, if name.len() == 1 { b } else { a })?;
    let (a, b) = (a.whole()?, b.whole()?);
    let shift = b & if num == Num::Long { 63 } else { 31 };
    let result = match name {
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<<" => a << shift,
        ">>" => a >> shift,
        _ if num == Num::Long => (a as u64 >> shift) as i64,
        _ => (a as u32 >> shift).into(),
    };
    Prim::Long(result).cast(num)
}

fn math(name: &str, args: &[f64]) -> Option<f64> {
    Some(match (name, args) {
        ("sqrt", [x]) => x.sqrt(),
        ("cbrt", [x]) => x.cbrt(),
        ("exp", [x]) => x.exp(),
        ("expm1", [x]) => x.exp_m1(),
        ("log", [x]) => x.ln(),
        ("log10", [x]) => x.log10(),
        ("log1p", [x]) => x.ln_1p(),
        ("sin", [x]) => x.sin(),
        ("cos", [x]) => x.cos(),
        ("tan", [x]) => x.tan(),
        ("asin", [x]) => x.asin(),
        ("acos", [x]) => x.acos(),
        ("atan", [x]) => x.atan(),
        ("sinh", [x]) => x.sinh(),
        ("cosh", [x]) => x.cosh(),
        ("tanh", [x]) => x.tanh(),
        ("floor", [x]) => x.floor(),
        ("ceil", [x]) => x.ceil(),
        ("rint", [x]) => x.round_ties_even(),
        ("toRadians", [x]) => x.to_radians(),
        ("toDegrees", [x]) => x.to_degrees(),
        ("pow", [x, y]) => x.powf(*y),
        ("atan2", [y, x]) => y.atan2(*x),
        ("hypot", [x, y]) => x.hypot(*y),
        _ => return None,
    })
}
