//! The predicate language: reading and checking here, running in `eval`.

pub mod bounds;
mod eval;
mod expr;
mod number;

use nom::{
    IResult, Parser, bytes::complete::take_till1, character::complete::char, multi::fold_many0,
    sequence::delimited,
};
use rustc_hash::FxHashMap;
use testkit_model::{Diagnostic, Span};

pub use self::eval::{equal, holds};
pub use self::expr::{Builtin, Expr};
use self::number::Scalar;
use crate::{Config, Function, Value, scan};

/// Of parentheses. Reading recurses, so it must not overflow the stack.
const MAX_DEPTH: usize = 32;

enum Form<'a> {
    Atom(&'a str),
    List(&'a str, Vec<Form<'a>>),
}

fn forms(text: &str, depth: usize) -> IResult<&str, Vec<Form<'_>>> {
    let push = |mut forms: Vec<_>, form| {
        forms.push(form);
        forms
    };
    let (rest, forms) = fold_many0(|text| form(text, depth), Vec::new, push).parse(text)?;
    Ok((rest.trim_start(), forms))
}

fn form(text: &str, depth: usize) -> IResult<&str, Form<'_>> {
    let text = text.trim_start();
    if text.starts_with('(') {
        if depth == MAX_DEPTH {
            let kind = nom::error::ErrorKind::TooLarge;
            return Err(nom::Err::Failure(nom::error::Error::new(text, kind)));
        }
        let (rest, list) = delimited(char('('), |t| forms(t, depth + 1), char(')')).parse(text)?;
        return Ok((rest, Form::List(&text[..text.len() - rest.len()], list)));
    }
    if text.starts_with('"')
        && let Some(end) = scan::quoted(text.as_bytes(), 0)
    {
        return Ok((&text[end..], Form::Atom(&text[..end])));
    }
    take_till1(|c: char| c.is_whitespace() || "()\"".contains(c)).map(Form::Atom).parse(text)
}

struct Compiler<'a, 'b> {
    source: &'a str,
    config: &'b dyn Config,
    slots: &'b FxHashMap<&'a str, u32>,
    used: &'b mut Vec<(u32, &'a str)>,
    locals: Vec<&'a str>,
}

/// Compiles `code`, a part of `source`, and notes in `used` the captures that it reads.
pub fn compile<'a>(
    code: &'a str,
    source: &'a str,
    config: &dyn Config,
    slots: &FxHashMap<&'a str, u32>,
    used: &mut Vec<(u32, &'a str)>,
) -> Result<Expr, Diagnostic> {
    let mut compiler = Compiler { source, config, slots, used, locals: Vec::new() };
    match forms(code, 0) {
        Ok(("", list)) => match &list[..] {
            [only @ (Form::List(..) | Form::Atom("#t" | "#f"))] => compiler.expr(only),
            _ => compiler.list(code, &list),
        },
        Ok((rest, _)) => Err(compiler.error(rest, "a parenthesis or quote has no partner".into())),
        Err(_) => Err(compiler.error(code, format!("it nests more than {MAX_DEPTH} deep"))),
    }
}

impl<'a> Compiler<'a, '_> {
    fn error(&self, part: &str, message: String) -> Diagnostic {
        Diagnostic::error(message).at(Span::of(part, self.source))
    }

    fn expr(&mut self, form: &Form<'a>) -> Result<Expr, Diagnostic> {
        match form {
            Form::Atom(atom) => self.atom(atom, false),
            Form::List(text, list) => self.list(text, list),
        }
    }

    fn all(&mut self, forms: &[Form<'a>]) -> Result<Vec<Expr>, Diagnostic> {
        forms.iter().map(|form| self.expr(form)).collect()
    }

    /// A capture may share a function's name: the function is meant where it `is_called`.
    fn atom(&mut self, atom: &'a str, is_called: bool) -> Result<Expr, Diagnostic> {
        if let Some(depth) = self.locals.iter().rev().position(|local| *local == atom) {
            return Ok(Expr::Local(depth));
        }
        if !is_called {
            if atom == "this" {
                return Ok(Expr::This);
            } else if let Some(&slot) = self.slots.get(atom) {
                self.used.push((slot, atom));
                return Ok(Expr::Capture(slot));
            } else if atom.starts_with('"') {
                return Ok(Expr::Text(Value::text(&scan::unquote(atom.as_bytes()))));
            } else if let Some(scalar) = Scalar::parse(atom) {
                return scalar.map(Expr::Scalar).map_err(|why| self.error(atom, why.into()));
            }
        }
        let builtin = || eval::builtin(atom).map(|found| Expr::Builtin(found.1, found.0));
        self.config.function(atom).map(Expr::Rust).or_else(builtin).ok_or_else(|| {
            let sort = if is_called { "function" } else { "name" };
            let known = self.slots.keys().copied().chain(["this"]).filter(|_| !is_called);
            let known = known.chain(eval::BUILTINS.iter().map(|entry| entry.0));
            self.error(atom, format!("unknown {sort} `{atom}`")).suggest(atom, known)
        })
    }

    fn lambda(&mut self, names: Vec<&'a str>, body: &Form<'a>) -> Result<Expr, Diagnostic> {
        let count = names.len();
        self.locals.extend(names);
        let body = self.expr(body)?;
        self.locals.truncate(self.locals.len() - count);
        Ok(Expr::Lambda(count, Box::new(body)))
    }

    fn list(&mut self, text: &'a str, list: &[Form<'a>]) -> Result<Expr, Diagnostic> {
        use Form::{Atom, List};
        let usage = |me: &Self, form: &str| me.error(text, format!("expected `{form}`"));
        let (callee, arguments) = match list {
            [Atom(word @ ("and" | "or")), terms @ ..] => {
                return Ok(Expr::Until(*word == "or", self.all(terms)?));
            }
            [Atom("if"), parts @ ..] => {
                let parts = self.all(parts)?.try_into();
                return parts.map(Expr::If).map_err(|_| usage(self, "(if TEST THEN ELSE)"));
            }
            [Atom("lambda"), List(_, names), body] => {
                let names = names.iter().map(|n| if let Atom(n) = n { Some(*n) } else { None });
                let names = names.collect::<Option<_>>();
                return self
                    .lambda(names.ok_or_else(|| usage(self, "(lambda (NAME...) BODY)"))?, body);
            }
            [Atom("let"), List(_, bindings), body] => {
                let (mut names, mut values) = (Vec::new(), Vec::new());
                for binding in bindings {
                    let pair = if let List(_, pair) = binding { &pair[..] } else { &[] };
                    let [Atom(name), value] = pair else {
                        return Err(usage(self, "(let ((NAME VALUE)...) BODY)"));
                    };
                    names.push(*name);
                    values.push(self.expr(value)?);
                }
                (self.lambda(names, body)?, values)
            }
            [Atom("lambda"), ..] => return Err(usage(self, "(lambda (NAME...) BODY)")),
            [Atom("let"), ..] => return Err(usage(self, "(let ((NAME VALUE)...) BODY)")),
            [] => return Err(usage(self, "FUNCTION ARGUMENT...")),
            [Atom(name), rest @ ..] => (self.atom(name, true)?, self.all(rest)?),
            [callee, rest @ ..] => (self.expr(callee)?, self.all(rest)?),
        };
        let arity = match (&callee, &list[0]) {
            (Expr::Builtin(..), Atom(name)) => eval::builtin(name).map(|found| found.2..=found.3),
            (Expr::Rust(Function { arity, .. }) | Expr::Lambda(arity, _), _) => {
                Some(*arity..=*arity)
            }
            _ => None,
        };
        if let Some(arity) = arity {
            eval::check_arity(arity, arguments.len()).map_err(|why| self.error(text, why))?;
        }
        Ok(Expr::Call(Box::new(callee), arguments))
    }
}
