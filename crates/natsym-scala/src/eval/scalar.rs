//! The methods of numbers, characters and strings, as operators on terms.

use super::table::Members;
use super::{Eval, Invocation, Machine, Native, SeqKind, Value, failed, throw};
use crate::SparkVersion;
use crate::ir::Site;
use crate::signature::{HALVES, KEEPS_TEXT, Receiver, Signature, WINDOWS};
use natsym_core::scalar::{CharClass, Cmp, Num, Op, Prim, Term, regex, text};
use natsym_core::trace::Hazard;

/// The operator of a method that takes the receiver and the arguments as they are.
fn operator(name: &str, is_text: bool, arity: usize) -> Option<Op> {
    Some(match (name, is_text, arity) {
        ("compareTo" | "compare", _, 1) => Op::CompareTo,
        ("hashCode", _, 0) => Op::HashCode,
        ("toLowerCase" | "toLower", _, 0) => Op::Lower,
        ("toUpperCase" | "toUpper", _, 0) => Op::Upper,
        ("unary_!", _, 0) => Op::Not,
        ("unary_-", _, 0) => Op::Neg,
        ("+", false, 1) => Op::Add,
        ("-", false, 1) => Op::Sub,
        ("*", false, 1) => Op::Mul,
        ("/", false, 1) => Op::Div,
        ("%", false, 1) => Op::Rem,
        ("min", false, 1) => Op::Min,
        ("max", false, 1) => Op::Max,
        ("abs", false, 0) => Op::Abs,
        ("round", false, 0) => Op::Round,
        ("isDigit", false, 0) => Op::Is(CharClass::Digit),
        ("isLetter" | "isAlphabetic", false, 0) => Op::Is(CharClass::Letter),
        ("isLetterOrDigit", false, 0) => Op::Is(CharClass::LetterOrDigit),
        ("isUpper" | "isUpperCase", false, 0) => Op::Is(CharClass::Upper),
        ("isLower" | "isLowerCase", false, 0) => Op::Is(CharClass::Lower),
        ("isWhitespace" | "isSpaceChar", false, 0) => Op::Is(CharClass::Whitespace),
        (_, false, 0) => Op::Math(
            ["floor", "ceil", "toRadians", "toDegrees"].into_iter().find(|it| *it == name)?,
        ),
        (_, false, 1) => {
            Op::Bits(["&", "|", "^", "<<", ">>", ">>>"].into_iter().find(|it| *it == name)?)
        }
        ("concat" | "++", _, 1) => Op::Concat,
        ("*", _, 1) => Op::Repeat,
        ("length" | "size", _, 0) => Op::Length,
        ("substring", _, 1 | 2) => Op::Substring,
        ("slice", _, 2) => Op::Slice,
        ("charAt" | "apply", _, 1) => Op::CharAt,
        ("trim" | "strip", _, 0) => Op::Trim,
        ("capitalize", _, 0) => Op::Capitalize,
        ("reverse", _, 0) => Op::Reverse,
        ("replace" | "replaceAllLiterally", _, 2) => Op::Replace,
        ("replaceAll", _, 2) => Op::ReplaceAll,
        ("replaceFirst", _, 2) => Op::ReplaceFirst,
        ("stripPrefix", _, 1) => Op::StripPrefix,
        ("stripSuffix", _, 1) => Op::StripSuffix,
        ("startsWith", _, 1) => Op::StartsWith,
        ("endsWith", _, 1) => Op::EndsWith,
        ("contains", _, 1) => Op::Contains,
        ("indexOf", _, 1 | 2) => Op::IndexOf,
        ("lastIndexOf", _, 1) => Op::LastIndexOf,
        ("matches", _, 1) => Op::Matches { whole: true },
        ("toBoolean", _, 0) => Op::ParseBool,
        _ => return None,
    })
}

/// The type that `toInt` or `intValue` converts to.
fn conversion(name: &str) -> Option<Num> {
    let boxed = [
        ("intValue", Num::Int),
        ("longValue", Num::Long),
        ("floatValue", Num::Float),
        ("doubleValue", Num::Double),
    ];
    name.strip_prefix("to")
        .and_then(Num::named)
        .or(boxed.iter().find(|it| it.0 == name).map(|it| it.1))
}

pub(super) fn is_scalar_method(value: &Prim, name: &str, arity: usize) -> bool {
    let is_text = value.text().is_some();
    let is_common = name == "+" || Cmp::named(name).is_some() || conversion(name).is_some();
    (is_text || value.num().is_some()) && (is_common || operator(name, is_text, arity).is_some())
}

impl<'p> Machine<'p> {
    pub(super) fn scalar_method(&mut self, this: &Term, invocation: &Invocation<'p>) -> Eval<'p> {
        let (site, is_text) = (invocation.site, this.value.text().is_some());
        let is_string = |value: &Value<'p>| value.prim().is_some_and(|it| it.text().is_some());
        match (invocation.name, &invocation.args[..]) {
            ("+", [other]) if is_text || is_string(other) => {
                let pieces = [this.clone(), self.show(other, site)?];
                return self.op(Op::Concat, &pieces, site).map(Value::from);
            }
            // Scala 2.12 swaps the halves of a surrogate pair too.
            ("reverse", [])
                if self.program.spark == SparkVersion::Three
                    && this
                        .value
                        .text()
                        .is_some_and(|it| it.chars().any(|c| c.len_utf16() > 1)) =>
            {
                return Err(self.beyond(text::HALF, site));
            }
            ("format", args) if is_text => return self.format(this, args, site).map(Value::from),
            ("toLowerCase" | "toUpperCase", [Value::Library("Locale")]) => {
                return self.send(&this.clone().into(), invocation.name, Vec::new(), site);
            }
            (_, [big])
                if !is_text
                    && matches!(big.as_native(), Some(Native::Big(_) | Native::Decimal(..))) =>
            {
                let is_int = big.type_name() == "BigInt";
                let left = self.big(&this.clone().into(), is_int, site)?;
                return self.big_method(&left, invocation);
            }
            ("*", [vector]) if matches!(vector.as_native(), Some(Native::Vector(_))) => {
                return self.send(vector, "*", vec![this.clone().into()], site);
            }
            ("split", [Value::Seq(signs)]) => {
                let signs: String = signs
                    .items()
                    .iter()
                    .filter_map(Value::prim)
                    .map(|it| format!("{}|", regex::quote(&it.to_string())))
                    .collect();
                return self.split(this, &signs[..signs.len().saturating_sub(1)].into(), 0, site);
            }
            _ => {}
        }
        let Some(mut args) = invocation.terms() else {
            return self.as_characters(this, invocation);
        };
        match (invocation.name, &mut args[..]) {
            // Unlike `==`, it takes NaN for itself.
            ("equals", [other])
                if [&*other, this].iter().any(|it| it.value.real().is_some_and(f64::is_nan)) =>
            {
                return Ok((self.recorder.concretize(this).to_string()
                    == self.recorder.concretize(other).to_string())
                .into());
            }
            ("indexOf" | "lastIndexOf", [code, ..]) if matches!(code.value, Prim::Int(_)) => {
                *code = Term::of(Op::Cast(Num::Char), std::slice::from_ref(code));
            }
            _ => {}
        }
        if let ([other], Some(cmp)) = (
            &args[..],
            Cmp::named(invocation.name).or((invocation.name == "equals").then_some(Cmp::Eq)),
        ) {
            if !matches!(cmp, Cmp::Eq | Cmp::Ne)
                && this.value.num().is_some() != other.value.num().is_some()
            {
                return Err(invocation.unknown(this.value.type_name()));
            }
            let differ_in_type =
                invocation.name == "equals" && this.value.type_name() != other.value.type_name();
            return Ok((!differ_in_type && self.comparison(this, cmp, other, site)).into());
        }
        if let (Some(num), []) = (conversion(invocation.name), &args[..]) {
            return self
                .op(
                    if is_text { Op::Parse(num) } else { Op::Cast(num) },
                    std::slice::from_ref(this),
                    site,
                )
                .map(Value::from);
        }
        if let Some(op) = operator(invocation.name, is_text, args.len()) {
            let operands: Vec<_> = [this.clone()].into_iter().chain(args).collect();
            return self.op(op, &operands, site).map(Value::from);
        }
        if is_text {
            return self.string_method(this, &args, invocation);
        }
        Ok(match (invocation.name, &args[..]) {
            ("unary_+", []) => this.clone().into(),
            ("unary_~", []) => Term::of(Op::Bits("^"), &[this.clone(), (-1).into()]).into(),
            ("isWhole", []) => {
                Term::of(Op::Rem, &[this.clone(), 1.into()]).compare(Cmp::Eq, &0.into()).into()
            }
            ("isNaN", []) => self.pin_if_special(this, f64::is_nan).into(),
            ("isInfinite" | "isInfinity", []) => self.pin_if_special(this, f64::is_infinite).into(),
            ("isFinite", []) => self.pin_if_special(this, f64::is_finite).into(),
            ("asDigit" | "getNumericValue", []) => {
                let is_digit = Term::of(Op::Is(CharClass::Digit), std::slice::from_ref(this));
                match self.recorder.guard(&is_digit, Hazard::Assumption, site) {
                    true => {
                        Term::of(Op::Sub, &[this.clone(), Prim::Char(b'0'.into()).into()]).into()
                    }
                    false => {
                        let digit = self
                            .recorder
                            .concretize(this)
                            .to_string()
                            .chars()
                            .find_map(|it| it.to_digit(36));
                        digit.map_or(-1, |it| it as i32).into()
                    }
                }
            }
            ("toBinaryString" | "toHexString", [])
                if let Prim::Int(_) | Prim::Long(_) = this.value =>
            {
                let bits = match self.recorder.concretize(this) {
                    Prim::Int(number) => u64::from(number.cast_unsigned()),
                    other => other.whole().unwrap_or(0).cast_unsigned(),
                };
                if invocation.name == "toHexString" {
                    format!("{bits:x}")
                } else {
                    format!("{bits:b}")
                }
                .into()
            }
            ("signum", []) => Term::of(Op::CompareTo, &[this.clone(), 0.into()]).into(),
            ("formatted", [template]) => {
                self.format(template, &[this.clone().into()], site)?.into()
            }
            ("to" | "until", [end, step @ ..]) => self.range(
                this,
                end,
                step.first().unwrap_or(&1.into()),
                invocation.name == "to",
                site,
            )?,
            _ => return Err(invocation.unknown(this.value.type_name())),
        })
    }

    fn pin_if_special(&mut self, number: &Term, test: fn(f64) -> bool) -> bool {
        self.recorder.concretize(number).real().is_some_and(test)
    }

    pub(super) fn comparison(&mut self, left: &Term, cmp: Cmp, right: &Term, site: Site) -> bool {
        let gap = left
            .value
            .real()
            .zip(right.value.real())
            .filter(|_| left.value.num() != Some(Num::Char));
        let condition = match cmp {
            Cmp::Eq | Cmp::Ne if gap.is_none() => {
                Term::all_equal(std::slice::from_ref(left), std::slice::from_ref(right))
                    .being(cmp == Cmp::Eq)
            }
            _ => left.compare(cmp, right),
        };
        self.recorder.decide_comparison(
            &condition,
            gap.map(|(left, right)| (cmp, left - right)),
            site,
        )
    }

    pub(super) fn format(
        &mut self,
        template: &Term,
        args: &[Value<'p>],
        site: Site,
    ) -> Eval<'p, Term> {
        let mut operands = vec![template.clone()];
        let text = template.value.to_string().replace("%%", "").replace("%n", "");
        let mut signs = text
            .split('%')
            .skip(1)
            .map(|it| it.chars().find(|it| it.is_alphabetic() || *it == '$'));
        for arg in args {
            let sign = signs.next().flatten().unwrap_or('$');
            operands.push(match arg {
                Value::Native(native) if let Native::Big(big) = &**native => {
                    self.format_big(big, sign, site)?
                }
                Value::Scalar(term) => term.clone(),
                Value::Native(native) if let Native::Decimal(number, _) = &**native => {
                    number.clone()
                }
                _ => self.show(arg, site)?,
            });
        }
        self.op(Op::Format, &operands, site)
    }

    pub(super) fn range(
        &mut self,
        start: &Term,
        end: &Term,
        step: &Term,
        inclusive: bool,
        site: Site,
    ) -> Eval<'p> {
        let (Some(num), Some(step)) = (
            start.value.num().filter(|it| it.is_whole()),
            self.recorder.concretize(step).whole().filter(|&it| it != 0),
        ) else {
            return Err(super::unsupported("this range", site));
        };
        let long = |term: &Term| Term::of(Op::Cast(Num::Long), std::slice::from_ref(term));
        let span = Term::of(Op::Sub, &[long(end), long(start)]);
        let span =
            Term::of(Op::Add, &[span, (step - if inclusive { 0 } else { step.signum() }).into()]);
        let count = if step == 1 { span } else { Term::of(Op::Div, &[span, step.into()]) };
        if count.is_symbolic() {
            self.recorder.decide(&count.compare(Cmp::Gt, &0.into()), site);
        }
        let first = self.recorder.concretize(start).whole().unwrap_or(0);
        let items = (0..self.bounded(&count, site)? as i64)
            .filter_map(|at| Prim::Long(first.wrapping_add(at.wrapping_mul(step))).cast(num));
        Ok(self.seq(SeqKind::Range, items.map(Value::from).collect()))
    }

    fn string_method(
        &mut self,
        this: &Term,
        args: &[Term],
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let site = invocation.site;
        let of = |op, rest: &[Term]| Term::of(op, &[std::slice::from_ref(this), rest].concat());
        let from_end = |count: &Term| Term::of(Op::Sub, &[of(Op::Length, &[]), count.clone()]);
        let slice = |from: Term, until: Term| of(Op::Slice, &[from, until]);
        let result = match (invocation.name, args) {
            ("isEmpty", []) => this.compare(Cmp::Eq, &"".into()),
            ("nonEmpty", []) => this.compare(Cmp::Ne, &"".into()),
            ("isBlank", []) => of(Op::Trim, &[]).compare(Cmp::Eq, &"".into()),
            ("equalsIgnoreCase", [other]) => of(Op::Lower, &[])
                .compare(Cmp::Eq, &Term::of(Op::Lower, std::slice::from_ref(other))),
            ("compareToIgnoreCase", [other]) => Term::of(
                Op::CompareTo,
                &[of(Op::Lower, &[]), Term::of(Op::Lower, std::slice::from_ref(other))],
            ),
            ("lines" | "linesIterator", []) => {
                let lines = self.lines_of(this, site)?;
                return Ok(
                    self.seq(SeqKind::Iterator, lines.into_iter().map(Value::from).collect())
                );
            }
            ("startsWith", [prefix, from]) => {
                Term::of(Op::StartsWith, &[slice(from.clone(), i32::MAX.into()), prefix.clone()])
            }
            ("lastIndexOf", [needle, from]) => {
                let length =
                    Term::of(Op::Length, &[Term::of(Op::Concat, std::slice::from_ref(needle))]);
                Term::of(
                    Op::LastIndexOf,
                    &[slice(0.into(), Term::of(Op::Add, &[from.clone(), length])), needle.clone()],
                )
            }
            ("contentEquals", [other]) => this.compare(Cmp::Eq, other),
            ("take", [count]) => slice(0.into(), count.clone()),
            ("drop", [count]) => slice(count.clone(), i32::MAX.into()),
            ("takeRight", [count]) => slice(from_end(count), i32::MAX.into()),
            ("dropRight", [count]) => slice(0.into(), from_end(count)),
            ("splitAt", [at]) => {
                let mut part =
                    |name| self.send(&this.clone().into(), name, vec![at.clone().into()], site);
                return Ok(Value::pair(part("take")?, part("drop")?));
            }
            ("head" | "last" | "tail" | "init", []) => {
                let is_end = matches!(invocation.name, "head" | "last");
                if !self.recorder.guard(
                    &of(Op::Length, &[]).compare(Cmp::Gt, &0.into()),
                    Hazard::OutOfRange,
                    site,
                ) {
                    let class = if is_end {
                        "NoSuchElementException"
                    } else {
                        "UnsupportedOperationException"
                    };
                    return Err(throw(class, "the text is empty", site));
                }
                match invocation.name {
                    "head" => of(Op::CharAt, &[0.into()]),
                    "last" => of(Op::CharAt, &[from_end(&1.into())]),
                    "tail" => slice(1.into(), i32::MAX.into()),
                    _ => slice(0.into(), from_end(&1.into())),
                }
            }
            ("getBytes", charset)
                if charset.iter().all(|it| it.value.to_string().eq_ignore_ascii_case("UTF-8")) =>
            {
                let text = self.recorder.concretize(this).to_string();
                let bytes = text.bytes().map(|byte| i32::from(byte.cast_signed()).into());
                // Its length remembers the text, for `new String`.
                let length = text.is_ascii().then(|| of(Op::Length, &[]));
                return Ok(self.new_seq(SeqKind::Array, bytes.collect()).with(length, None));
            }
            // Hadoop's `Text`.
            ("getLength", []) => self.recorder.concretize(this).to_string().len().into(),
            ("intern" | "mkString", []) => this.clone(),
            ("stripMargin", []) => of(Op::ReplaceAll, &[r"(?m)^[ \t]*\|".into(), "".into()]),
            ("stripLineEnd", []) => of(Op::StripSuffix, &["\n".into()]),
            ("r", []) => {
                return Ok(Value::native(Native::Regex { pattern: this.clone(), whole: true }));
            }
            ("split", [separator, limit @ ..]) => {
                let limit = limit
                    .first()
                    .and_then(|limit| self.recorder.concretize(limit).whole())
                    .unwrap_or(0);
                let pattern = match self.recorder.concretize(separator) {
                    sign @ Prim::Char(_) => regex::quote(&sign.to_string()).into(),
                    pattern => pattern,
                };
                return self.split(this, &pattern, limit, site);
            }
            _ => return self.as_characters(this, invocation),
        };
        // An operator without a result gives `null`, as a slice through a character does.
        match result.value {
            Prim::Null if args.iter().all(|arg| arg.value != Prim::Null) => {
                Err(self.beyond(text::HALF, site))
            }
            _ => Ok(result.into()),
        }
    }

    pub(super) fn split(
        &mut self,
        whole: &Term,
        pattern: &Prim,
        limit: i64,
        site: Site,
    ) -> Eval<'p> {
        let (source, separator) = (whole.value.text().unwrap_or(""), pattern.text().unwrap_or(""));
        let pieces = text::pieces(source, separator, limit).map_err(|it| failed(it, site))?;
        let count = text::kept(&pieces, limit);
        if count > super::record::LONGEST {
            return Err(super::unsupported("a split into more than 4 million pieces", site));
        }
        self.spend(count / 4, site)?;
        let kept = pieces[..count].iter().map(|piece| Prim::from(&source[piece.clone()]));
        let (mut items, mut length): (Vec<Value<'p>>, _) = (Vec::new(), None);
        if !whole.is_symbolic() {
            items.extend(kept.map(Value::from));
        } else if let Some(fields) =
            fields_of_joined(whole, separator).filter(|it| limit <= 0 && it.len() == pieces.len())
        {
            items.extend(fields.into_iter().take(count).map(Value::from));
            let last_filled =
                |item: &Value<'p>| item.term().map(|it| it.compare(Cmp::Ne, &"".into()));
            let filled =
                items.last().and_then(last_filled).filter(|it| it.value.is_true() && limit == 0);
            filled
                .into_iter()
                .for_each(|it| _ = self.recorder.guard(&it, Hazard::Assumption, site));
        } else {
            let args = [whole.clone(), pattern.clone().into(), Prim::Int(limit as i32).into()];
            // Without a limit a piece is the same whether or not empty ones are dropped.
            let field = |(at, value): (usize, Prim)| {
                Term::derived(
                    Op::Field,
                    &[
                        args[0].clone(),
                        args[1].clone(),
                        Prim::Int(limit.max(0) as i32).into(),
                        at.into(),
                    ],
                    value,
                )
            };
            items.extend(kept.enumerate().map(field).map(Value::from));
            length = Some(Term::derived(Op::Count, &args, count.into()));
        }
        Ok(self.new_seq(SeqKind::Array, items).with(length, Some("".into())))
    }

    pub(super) fn lines_of(&mut self, text: &Term, site: Site) -> Eval<'p, Vec<Term>> {
        let mut lines = vec![text.clone()];
        if text.value.text().is_some_and(|it| it.contains('\n')) {
            let pieces = self.split(text, &"\n".into(), -1, site)?;
            lines = self.elements(&pieces, site)?.iter().filter_map(Value::term).cloned().collect();
        }
        lines.pop_if(|last| self.comparison(last, Cmp::Eq, &"".into(), site));
        Ok(lines)
    }

    pub(super) fn characters(&mut self, text: &Term) -> Vec<Value<'p>> {
        let value = self.recorder.concretize(text);
        let units = value.text().unwrap_or("").encode_utf16().enumerate();
        units
            .map(|(at, unit)| {
                Term::derived(Op::CharAt, &[text.clone(), at.into()], Prim::Char(unit)).into()
            })
            .collect()
    }

    /// Runs a method of collections on a string, and gives a string where Scala does.
    fn as_characters(&mut self, this: &Term, invocation: &Invocation<'p>) -> Eval<'p> {
        if this.value.text().is_none() {
            return Err(invocation.unknown(this.value.type_name()));
        }
        let characters = self.characters(this);
        if invocation.name == "toCharArray" {
            return Ok(self.seq(SeqKind::Array, characters));
        }
        let result = self.collection_method(SeqKind::Vector, characters, "String", invocation)?;
        let signature = Signature::of(invocation.name, Receiver::Any);
        match (invocation.name, &result) {
            _ if signature.is(KEEPS_TEXT) => self.restring(result, invocation.site),
            (_, Value::Seq(windows)) if signature.is(WINDOWS) => {
                let windows = windows
                    .items()
                    .to_vec()
                    .into_iter()
                    .map(|it| self.restring(it, invocation.site));
                let windows = windows.collect::<Eval<'p, _>>()?;
                Ok(self.seq(SeqKind::Iterator, windows))
            }
            ("groupBy", Value::Table(groups)) => {
                let mut texts = Members::default();
                for (key, group) in groups.members().iter() {
                    texts.insert(key.clone(), self.restring(group.clone(), invocation.site)?);
                }
                Ok(self.table_like(groups, texts))
            }
            (_, Value::Product(_, halves)) if signature.is(HALVES) => Ok(Value::pair(
                self.restring(halves[0].clone(), invocation.site)?,
                self.restring(halves[1].clone(), invocation.site)?,
            )),
            _ => Ok(result),
        }
    }

    fn restring(&mut self, characters: Value<'p>, site: Site) -> Eval<'p> {
        let items = self.elements(&characters, site)?;
        match items.iter().all(|item| matches!(item.prim(), Some(Prim::Char(_)))) {
            true => self.join(&items, ["".into(), "".into(), "".into()], site).map(Value::from),
            false => Ok(characters),
        }
    }
}

/// Splits a string that the job joined from rows or fields, so that each piece keeps its source.
fn fields_of_joined(whole: &Term, pattern: &str) -> Option<Vec<Term>> {
    let (Op::Concat, _) = whole.parts()? else { return None };
    let separator = regex::literal(pattern)?;
    let mut fields = vec![Vec::new()];
    for part in whole.pieces() {
        let source = part.value.to_string();
        let pieces: Vec<_> = source.split(separator).collect();
        for (at, &piece) in pieces.iter().enumerate() {
            fields.extend((at > 0).then(Vec::new));
            let args = [part.clone(), pattern.into(), 0.into(), at.into()];
            let piece = if pieces.len() == 1 {
                part.clone()
            } else {
                Term::derived(Op::Field, &args, piece.into())
            };
            fields
                .last_mut()?
                .extend((piece.is_symbolic() || piece.value.text() != Some("")).then_some(piece));
        }
    }
    let join = |parts: Vec<Term>| match &parts[..] {
        [only] if only.value.text().is_some() => only.clone(),
        _ => Term::of(Op::Concat, &parts),
    };
    Some(fields.into_iter().map(join).collect())
}
