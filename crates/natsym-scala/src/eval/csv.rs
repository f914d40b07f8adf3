//! opencsv's reader and writer, as in the version 2.3 that ships with Spark.

use std::cell::RefCell;

use super::files::File;
use super::{Eval, Invocation, Machine, Native, SeqKind, Value};
use crate::ir::Site;
use natsym_core::scalar::{Op, Prim, Term, regex};
use natsym_core::trace::Hazard;

pub struct Csv<'p> {
    separator: char,
    /// The lines that a reader has left, the last first.
    unread: RefCell<Vec<Term>>,
    /// A writer's `StringWriter`.
    target: Option<Value<'p>>,
}

/// The fields of a line, or `None` if a quotation is left open.
fn fields(line: &str, separator: char) -> Option<Vec<String>> {
    let signs: Vec<_> = line.chars().collect();
    let (mut fields, mut field) = (Vec::new(), String::new());
    let (mut is_quoted, mut is_begun, mut at) = (false, false, 0);
    while let Some(&sign) = signs.get(at) {
        let next = signs.get(at + 1).copied();
        let escaped =
            next.filter(|&it| (is_quoted || is_begun) && (it == '"' || sign == '\\' && it == sign));
        match (sign, escaped) {
            ('\\' | '"', Some(escaped)) => {
                field.push(escaped);
                at += 1;
            }
            ('\\', None) => {}
            ('"', None) => {
                // A quote in the middle of a field is text, unless only blanks precede it.
                if at > 2 && signs[at - 1] != separator && next.is_some_and(|it| it != separator) {
                    match !field.is_empty() && field.trim().is_empty() {
                        true => field.clear(),
                        false => field.push(sign),
                    }
                }
                is_quoted = !is_quoted;
            }
            _ if sign == separator && !is_quoted => fields.push(std::mem::take(&mut field)),
            _ => field.push(sign),
        }
        is_begun = match sign {
            '\\' => is_begun,
            '"' => !is_begun,
            _ => sign != separator || is_quoted,
        };
        at += 1;
    }
    fields.push(field);
    (!is_quoted).then_some(fields)
}

impl<'p> Machine<'p> {
    pub(super) fn new_csv(&mut self, invocation: &Invocation<'p>) -> Eval<'p> {
        let (source, options) = invocation
            .args
            .split_at(usize::from(invocation.name != "CSVParser").min(invocation.args.len()));
        let separator = match options {
            [] => ',',
            [sign] if let Some(&Prim::Char(sign @ ..128)) = sign.prim() => char::from(sign as u8),
            _ => return Err(invocation.unknown("")),
        };
        let (unread, target) = match (invocation.name, source.first().and_then(Value::as_native)) {
            ("CSVParser", _) => (Vec::new(), None),
            ("CSVWriter", Some(Native::Builder(_))) => (Vec::new(), source.first().cloned()),
            ("CSVReader", Some(Native::File(File::Text(text)))) => {
                (self.lines_of(text, invocation.site)?, None)
            }
            _ => return Err(invocation.unknown("")),
        };
        let unread = RefCell::new(unread.into_iter().rev().collect());
        Ok(Value::native(Native::Csv(Csv { separator, unread, target })))
    }

    fn parse_csv(&mut self, line: &Term, separator: char, site: Site) -> Eval<'p> {
        let has = |sign: &str| Term::of(Op::Contains, &[line.clone(), sign.into()]).negated();
        if self.recorder.guard(
            &Term::junction(Op::And, ["\"", "\\"].map(has)),
            Hazard::Assumption,
            site,
        ) {
            return self.split(line, &regex::quote(&separator.to_string()).into(), -1, site);
        }
        let fields = fields(&self.recorder.concretize(line).to_string(), separator)
            .ok_or_else(|| self.beyond("a CSV row whose quotation is left open", site))?;
        Ok(self.seq(SeqKind::Array, fields.into_iter().map(Value::from).collect()))
    }

    pub(super) fn csv_method(&mut self, csv: &Csv<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.site;
        Ok(match (invocation.name, &invocation.args[..], &csv.target) {
            ("parseLine", [Value::Scalar(line)], None) => {
                self.parse_csv(line, csv.separator, site)?
            }
            ("readNext", [], None) => match csv.unread.borrow_mut().pop() {
                Some(line) => self.parse_csv(&line, csv.separator, site)?,
                None => Prim::Null.into(),
            },
            ("readAll", [], None) => {
                let lines = csv.unread.take().into_iter().rev();
                let rows = lines.map(|line| self.parse_csv(&line, csv.separator, site));
                let rows = rows.collect::<Eval<'p, _>>()?;
                self.java_list(rows)
            }
            ("writeAll", [rows], Some(_)) => {
                for row in self.elements(rows, site)? {
                    self.csv_method(csv, &invocation.instead("writeNext", vec![row]))?;
                }
                Value::unit()
            }
            ("writeNext", [row], Some(target)) => {
                let mut cells = self.elements(row, site)?;
                for cell in &mut cells {
                    let text = self.show(cell, site)?;
                    let escaped =
                        self.op(Op::Replace, &[text, "\"".into(), "\"\"".into()], site)?;
                    *cell = Term::of(Op::Concat, &["\"".into(), escaped, "\"".into()]).into();
                }
                let line = self.join(
                    &cells,
                    ["".into(), csv.separator.to_string().into(), "\n".into()],
                    site,
                )?;
                self.send(target, "append", vec![line.into()], site).map(|_| Value::unit())?
            }
            ("close" | "flush", [], _) => Value::unit(),
            _ => return Err(invocation.unknown("CSVReader")),
        })
    }
}
