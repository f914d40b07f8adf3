//! Writes a wanted value back through the operators of a term, keeping the rest of the row.
//!
//! Each operator has a partial inverse, as the `put` of a lens: from the wanted result and the old
//! operands, it makes a new operand. These are applied from the outside in, until a row is reached. An
//! inverse may be wrong or give up, since the caller runs the conditions afterwards.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Cell, Solver};
use crate::natural::{self, Stretch, words};
use crate::scalar::{Num, Op, Prim, Term, date, json, text, xml};

/// The longest text, and the most pieces, that the solver makes.
const LONGEST: i64 = 2000;

/// A number written as `old` was: as wide if that was padded, and with at least its decimals.
fn styled(number: &Prim, num: Num, old: &str, is_padded: bool) -> Option<String> {
    if num.is_whole() {
        let width = if is_padded || old.len() > 1 && old.starts_with('0') && !old.contains('.') {
            old.len()
        } else {
            0
        };
        return Some(format!("{:0width$}", number.cast(Num::Long)?.whole()?));
    }
    let value = number.real().filter(|it| it.is_finite())?;
    let least = old.split_once('.').map_or(0, |it| it.1.len()).min(12);
    let exact = |text: &String| {
        text.parse::<f64>()
            .is_ok_and(|it| it == value || num == Num::Float && it as f32 == value as f32)
    };
    Some(
        (least..=12)
            .map(|decimals| format!("{value:.decimals$}"))
            .find(exact)
            .unwrap_or_else(|| value.to_string()),
    )
}

impl Solver<'_> {
    pub(super) fn cell_term(&self, (row, column): Cell) -> Term {
        let line = Term::row(row, Prim::Null);
        match column.zip(self.schema.table(row.table).patterns.first()) {
            Some((column, pattern)) => Term::derived(
                Op::Field,
                &[line, (**pattern).into(), 0.into(), column.into()],
                Prim::Null,
            ),
            None => line,
        }
    }

    pub(super) fn write_cell(&mut self, cell: Cell, text: &str) -> bool {
        self.set(&self.cell_term(cell), &text.into())
    }

    pub(super) fn resample(&mut self, cell: Cell) {
        let table = self.schema.table(cell.0.table);
        crate::effort::add(if cell.1.is_some() { 4 } else { 4 * table.columns.len() as u64 });
        match cell.1 {
            Some(column) => {
                let text = table.cell(column, self.random);
                self.write_cell(cell, &text);
            }
            None => self.input.set(cell.0, table.row(self.random)),
        }
    }

    pub(super) fn text(&self, term: &Term) -> Option<String> {
        self.input.value(term).map(|value| value.to_string())
    }

    pub(super) fn number(&self, term: &Term) -> Option<i64> {
        self.input.value(term)?.whole()
    }

    pub(super) fn word(&mut self) -> String {
        words::nouns().sample(self.random)
    }

    /// A cell that is shorter than `length`, with the rest taken from one of its column's examples.
    pub(super) fn completed(&mut self, term: &Term, short: &str, length: i64) -> Option<String> {
        let (row, column) = self.cell(term).filter(|_| (text::length(short) as i64) < length)?;
        let (table, column) = (self.schema.table(row.table), column?);
        let example = (0..16)
            .take_while(|_| table.columns[column].is_given)
            .map(|_| table.cell(column, self.random))
            .find(|example| text::length(example) as i64 >= length)?;
        Some(short.to_owned() + &example[text::offset(&example, text::length(short))..])
    }

    /// Changes the rows so that the term has this value, as far as that can be done directly.
    pub fn set(&mut self, term: &Term, value: &Prim) -> bool {
        self.try_set(term, value).is_some()
    }

    pub(super) fn try_set(&mut self, term: &Term, value: &Prim) -> Option<()> {
        let (op, args) = term.parts()?;
        if let Op::Row(row) = op {
            let Prim::Str(line) = value else { return None };
            return (self.is_free(row) && !line.contains(['\n', '\r']))
                .then(|| self.input.set(row, line.clone()));
        }
        if args[0].value.text().is_none()
            && !matches!(
                args[0].parts(),
                Some((Op::Field | Op::Row(_) | Op::Substring | Op::Group { .. }, _))
            )
            || op == Op::Concat
        {
            return self.set_computed(op, args, value);
        }
        let (mut source, part) = (self.text(&args[0]).unwrap_or_default(), value.to_string());
        match (op, &args[1..]) {
            (Op::Field, [pattern, limit, index]) => {
                let (pattern, limit, index) =
                    (pattern.value.text()?, limit.value.whole()?, index.value.whole()? as usize);
                let mut pieces = text::pieces(&source, pattern, limit).ok()?;
                if pieces.len() <= index {
                    source = self.resized(&args[0], &source, pattern, index + 1)?;
                    pieces = text::pieces(&source, pattern, limit).ok()?;
                }
                // The last piece of a whole file holds the end of its line.
                let piece = pieces.get(index)?.clone();
                let end = piece.end
                    - usize::from(source[piece.clone()].ends_with('\n') && !part.ends_with('\n'));
                source.replace_range(piece.start..end, &part);
                (text::pieces(&source, pattern, limit).ok()?.len() == pieces.len()).then_some(())?;
            }
            (Op::Count, [pattern, _]) => {
                source = self.resized(
                    &args[0],
                    &source,
                    pattern.value.text()?,
                    value.whole().filter(|it| (0..LONGEST).contains(it))? as usize,
                )?;
            }
            (Op::Substring | Op::Slice, [from, until @ ..]) => {
                let from = self.number(from).filter(|it| *it < LONGEST)?.max(0);
                let until = until.first().map_or(Some(i64::MAX), |until| self.number(until))?;
                let is_fixed = until < LONGEST && !args[1..].iter().any(Term::is_symbolic);
                source = self
                    .completed(&args[0], &source, if is_fixed { until } else { from })
                    .unwrap_or(source);
                match Stretch::Slice(from as usize, until.max(0) as usize)
                    .write(&source, &part)
                    .filter(|_| is_fixed)
                {
                    Some(written) => source = written,
                    None if is_fixed
                        && (op == Op::Substring || part.len() as i64 > until - from) =>
                    {
                        return None;
                    }
                    None => {
                        source = format!("{source:0<width$}", width = from as usize);
                        source.replace_range(
                            text::slice(&source, from, if is_fixed { i64::MAX } else { until }),
                            &part,
                        );
                    }
                }
            }
            (Op::CharAt, [at]) => {
                let (at, sign) =
                    (usize::try_from(self.number(at)?).ok()?, value.cast(Num::Char)?.to_string());
                source = Stretch::Slice(at, at + 1).write(&source, &sign)?;
            }
            (Op::Group { whole }, [pattern, index]) => {
                source = Stretch::Group {
                    pattern: pattern.value.to_string(),
                    whole,
                    index: self.number(index)? as usize,
                }
                .write(&source, &part)?;
            }
            (Op::Length, []) => {
                let length = value.whole().filter(|it| (0..LONGEST).contains(it))?;
                while (text::length(&source) as i64) < length {
                    source += &if source.ends_with(|c: char| c.is_ascii_digit()) {
                        self.random.random_range(0..10).to_string()
                    } else {
                        self.word()
                    };
                }
                source.truncate(text::offset(&source, length as usize));
            }
            (Op::Parse(num), []) => {
                let is_in_date = matches!(args[0].parts(), Some((Op::Field, [_, sign, ..])) if matches!(sign.value.text(), Some(":" | "-" | "/")));
                source = styled(
                    value,
                    num,
                    source.trim(),
                    is_in_date && source.len() == 2 && self.cell(&args[0]).is_none(),
                )?;
            }
            (Op::ParseDate(_), [format]) => {
                source = date::format(value.whole()?, format.value.text()?).ok()?
            }
            (Op::IndexOf | Op::LastIndexOf, [needle, ..]) => {
                let needle = self.text(needle)?;
                source = source.replace(&needle, "");
                if let at @ 0..LONGEST = value.whole()? {
                    while (text::length(&source) as i64) < at {
                        source += &self.word();
                    }
                    source.insert_str(text::offset(&source, at as usize), &needle);
                }
            }
            (Op::StripPrefix, [prefix]) if source.starts_with(&self.text(prefix)?) => {
                source = self.text(prefix)? + &part
            }
            (Op::StripSuffix, [suffix]) if source.ends_with(&self.text(suffix)?) => {
                source = part + &self.text(suffix)?
            }
            (Op::Member, [key]) => {
                source = json::with_member(&source, &self.input.value(key)?, &part)
            }
            (Op::Size, []) => {
                let count = value.whole().filter(|it| (0..LONGEST).contains(it))?;
                let (items, spare) = (json::members(&source), json::quote(&self.word()));
                let items =
                    items.into_iter().map(|it| it.1).cycle().chain(std::iter::repeat(&*spare));
                source = json::join((0..count).map(Prim::from).zip(items), false);
            }
            (Op::Unquote, []) => source = json::quote(&part),
            (Op::Select { .. }, [name]) => {
                source = xml::with_part(&source, name.value.text()?, &part)
            }
            (Op::Text, []) => source = xml::with_text(&source, &part),
            (Op::Reverse, []) => source = part.chars().rev().collect(),
            (
                Op::ParseBool
                | Op::Trim
                | Op::Lower
                | Op::Upper
                | Op::Capitalize
                | Op::Replace
                | Op::ReplaceAll
                | Op::ReplaceFirst
                | Op::StripPrefix
                | Op::StripSuffix,
                _,
            ) => source = part,
            _ => return None,
        }
        self.try_set(&args[0], &source.into())
    }

    /// The text with just this many pieces.
    fn resized(
        &mut self,
        term: &Term,
        source: &str,
        pattern: &str,
        count: usize,
    ) -> Option<String> {
        let (pieces, separator) =
            (text::pieces(source, pattern, -1).ok()?, natural::separator(pattern));
        let table = self
            .cell(term)
            .filter(|cell| cell.1.is_none())
            .map(|cell| self.schema.table(cell.0.table));
        let table = table.filter(|table| table.separator == separator);
        let mut parts: Vec<_> =
            pieces.into_iter().take(count).map(|piece| source[piece].to_owned()).collect();
        parts.pop_if(|last| last.is_empty());
        while parts.len() < count {
            parts.push(match (table, parts.last()) {
                (Some(table), _) => table.cell(parts.len(), self.random),
                (None, Some(last)) if last.parse::<f64>().is_ok() => {
                    self.random.random_range(10..29).to_string()
                }
                _ => self.word(),
            });
        }
        Some(if count == 0 { separator } else { parts.join(&separator) })
    }

    /// Sets a term whose first operand is not a text.
    fn set_computed(&mut self, op: Op, args: &[Term], value: &Prim) -> Option<()> {
        let symbolic: Vec<_> = (0..args.len()).filter(|&at| args[at].is_symbolic()).collect();
        let at = *symbolic.choose(self.random)?;
        let other = args.get(1 - at.min(1)).and_then(|other| self.input.value(other));
        let with = |op: Op, a: &Prim, b: &Prim| op.apply(&[a.clone(), b.clone()]).ok();
        let wanted = match (op, at) {
            (Op::Concat, _) => {
                let whole = value.to_string();
                let mut rest = &*whole;
                for (at, piece) in args.iter().enumerate() {
                    let next = args.get(at + 1).map(|next| {
                        next.value.text().filter(|it| !next.is_symbolic() && !it.is_empty())
                    });
                    let length = match next {
                        _ if !piece.is_symbolic() => piece.value.to_string().len(),
                        Some(Some(sign)) => rest.find(sign)?,
                        Some(None) if args[at + 1..].iter().any(Term::is_symbolic) => {
                            self.text(piece)?.len().min(rest.len())
                        }
                        _ => rest.len(),
                    };
                    let part;
                    (part, rest) = rest.split_at_checked(length)?;
                    let part = piece
                        .value
                        .num()
                        .filter(|&num| num != Num::Char)
                        .map_or(Some(part.into()), |num| text::parse(part, num).ok())?;
                    self.set(piece, &part);
                }
                return Some(());
            }
            (Op::Add, _) => with(Op::Sub, value, &other?)?,
            (Op::Sub, 0) => with(Op::Add, value, &other?)?,
            (Op::Sub, _) => with(Op::Sub, &other?, value)?,
            (Op::Mul, _) => with(Op::Div, value, &other?)?,
            (Op::Div, 0) => with(Op::Mul, value, &other?)?,
            (Op::Div, _) => with(Op::Div, &other?, value)?,
            (Op::Neg, _) => Op::Neg.apply(std::slice::from_ref(value)).ok()?,
            (
                Op::Cast(_)
                | Op::Abs
                | Op::Min
                | Op::Max
                | Op::Round
                | Op::RoundTo
                | Op::Lower
                | Op::Upper
                | Op::Math("floor" | "ceil"),
                _,
            ) => value.clone(),
            _ => return None,
        };
        self.try_set(&args[at], &wanted)
    }
}
