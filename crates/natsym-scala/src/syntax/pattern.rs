//! Patterns and cases.

use natsym_core::scalar::Prim;

use super::lexer::Kind;
use super::parser::{Parsed, Parser, precedence, right_precedence};
use super::tree::{Case, Expr, ExprKind, Pattern, PatternKind};

impl<'a> Parser<'_, 'a> {
    /// The cases up to a closing brace.
    pub(super) fn cases(&mut self) -> Parsed<Vec<Case<'a>>> {
        let mut cases = Vec::new();
        while self.sees_case() {
            let first = self.at;
            self.next();
            let (pattern, guard) = (self.pattern()?, self.after("if", Self::guard)?);
            let head = self.since(first);
            self.expect("=>")?;
            cases.push(Case { head, pattern, guard, body: self.block_body()? });
        }
        Ok(cases)
    }

    pub(super) fn sees_case(&self) -> bool {
        self.sees("case") && !self.ahead(1).is_any(&["class", "object"])
    }

    fn finish(&self, first: usize, kind: PatternKind<'a>) -> Pattern<'a> {
        Pattern { span: self.since(first), kind }
    }

    fn pattern(&mut self) -> Parsed<Pattern<'a>> {
        let (first, mut choices) = (self.at, vec![self.typed_pattern()?]);
        while self.eat_operator("|") {
            choices.push(self.typed_pattern()?);
        }
        Ok(if choices.len() == 1 {
            choices.remove(0)
        } else {
            self.finish(first, PatternKind::Either(choices))
        })
    }

    pub(super) fn typed_pattern(&mut self) -> Parsed<Pattern<'a>> {
        let (first, pattern) = (self.at, self.bound_pattern()?);
        Ok(match self.after(":", Self::compound_type)? {
            Some(ty) => self.finish(first, PatternKind::Typed(Box::new(pattern), ty)),
            None => pattern,
        })
    }

    pub(super) fn bound_pattern(&mut self) -> Parsed<Pattern<'a>> {
        self.nested(|this| {
            let first = this.at;
            if !this.ahead(1).is("@") || this.sees("(") {
                return this.infix_pattern(0);
            }
            let name = this.any_name().text;
            this.next();
            let inner = this.infix_pattern(0)?;
            Ok(this.finish(first, PatternKind::Bind(name, Box::new(inner))))
        })
    }

    fn infix_pattern(&mut self, least: u8) -> Parsed<Pattern<'a>> {
        let (first, mut left) = (self.at, self.simple_pattern()?);
        while self.peek().is_name()
            && !self.peek().is_operator("|")
            && precedence(self.peek().text) >= least
        {
            self.deepen()?;
            let operator = self.any_name();
            let right = self.infix_pattern(right_precedence(operator.text))?;
            let extractor = Expr { span: operator.span, kind: ExprKind::Name(operator.text) };
            left = self.finish(first, PatternKind::Extract(extractor, vec![left, right]));
        }
        Ok(left)
    }

    fn simple_pattern(&mut self) -> Parsed<Pattern<'a>> {
        let (first, token) = (self.at, self.peek());
        let kind = if self.eat("_") {
            let is_rest = self.ahead(1).is(")") && self.eat_operator("*");
            if is_rest { PatternKind::Rest } else { PatternKind::Any }
        } else if token.is("(") {
            let mut parts = self.list(["(", ")"], Self::pattern)?;
            match parts.len() {
                0 => PatternKind::Equal(Expr {
                    span: self.since(first),
                    kind: ExprKind::Literal(Prim::Unit),
                }),
                1 => return Ok(parts.remove(0)),
                _ => PatternKind::Tuple(parts),
            }
        } else if token.kind == Kind::Interpolator {
            while !matches!(self.next().kind, Kind::LastText | Kind::End) {}
            PatternKind::Equal(Expr {
                span: self.since(first),
                kind: ExprKind::Other("an interpolated pattern"),
            })
        } else if let Some(kind) = self.literal()? {
            PatternKind::Equal(Expr { span: self.since(first), kind })
        } else {
            let name = if token.is("this") { self.any_name() } else { self.name()? };
            let mut path = Expr { span: name.span, kind: ExprKind::Name(name.text) };
            while self.eat(".") {
                self.deepen()?;
                let member = if self.sees("this") { self.any_name() } else { self.name()? };
                path = Expr {
                    span: self.since(first),
                    kind: ExprKind::Select(Box::new(path), member),
                };
            }
            if self.sees("[") {
                self.type_arguments()?;
            }
            match path.kind {
                _ if self.sees("(") => {
                    PatternKind::Extract(path, self.list(["(", ")"], Self::pattern)?)
                }
                ExprKind::Name(name) => {
                    let is_variable = name.starts_with(|c: char| c.is_lowercase() || c == '_');
                    PatternKind::Name { name, binds: is_variable && token.kind == Kind::Name }
                }
                _ => PatternKind::Equal(path),
            }
        };
        Ok(self.finish(first, kind))
    }
}
