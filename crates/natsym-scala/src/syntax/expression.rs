//! Expressions.

use testkit_model::Diagnostic;

use super::lexer::{Kind, Token};
use super::parser::{Parsed, Parser, precedence, right_precedence};
use super::tree::{Clause, Expr, ExprKind, Param, Type};

/// Where an expression stands, which decides how far a function's body reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Operand,
    /// The body runs to the end of the block.
    Block,
    /// An arrow after a name belongs to the type of `this`.
    Template,
}

#[rustfmt::skip]
const BEGIN_AN_EXPRESSION: &[&str] = &[
    "true", "false", "null", "this", "super", "if", "for", "new", "_", "try", "while", "do",
    "return", "throw", "(", "{",
];

fn begins_expression(token: &Token<'_>) -> bool {
    match token.kind {
        Kind::Reserved => token.is_any(BEGIN_AN_EXPRESSION),
        kind => !kind.is_newline() && kind != Kind::End,
    }
}

impl Expr<'_> {
    /// `_` or `_: Type`, which make a function of the expression around them.
    pub fn is_placeholder(&self) -> bool {
        match &self.kind {
            ExprKind::Placeholder => true,
            ExprKind::Ascribe(inner, _) => inner.is_placeholder(),
            ExprKind::Brackets(inner) => matches!(&inner[..], [only] if only.is_placeholder()),
            _ => false,
        }
    }
}

/// The parameters that the left side of an arrow declares.
fn as_params(head: Expr<'_>) -> Parsed<Vec<Param<'_>>> {
    let parts = match head.kind {
        ExprKind::Brackets(parts) => parts,
        _ => vec![head],
    };
    parts.into_iter().map(|part| as_param(part, Type::default())).collect()
}

fn as_param<'a>(expr: Expr<'a>, ty: Type<'a>) -> Parsed<Param<'a>> {
    match expr.kind {
        ExprKind::Name(name) => Ok(Param { name, ty, ..Param::default() }),
        ExprKind::Placeholder => Ok(Param { name: "_", ty, ..Param::default() }),
        ExprKind::Ascribe(inner, ty) => as_param(*inner, ty),
        ExprKind::Brackets(mut inner) if inner.len() == 1 => as_param(inner.remove(0), ty),
        _ => {
            Err(Diagnostic::error("syntax error: this is not a function's parameter").at(expr.span))
        }
    }
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn expr(&mut self) -> Parsed<Expr<'a>> {
        self.expr_in(Place::Operand)
    }

    fn child(&mut self) -> Parsed<Box<Expr<'a>>> {
        self.expr().map(Box::new)
    }

    fn node(&self, first: usize, kind: ExprKind<'a>) -> Expr<'a> {
        Expr { span: self.since(first), kind }
    }

    /// A node that could stand in brackets, unless they would end the function of a `_` in it.
    fn group(&mut self, first: usize, kind: ExprKind<'a>) -> Expr<'a> {
        if self.placeholders.last().is_none_or(|&at| at < first) && !self.sees("=") {
            self.groups.push(first..self.at);
        }
        self.node(first, kind)
    }

    pub(super) fn expr_in(&mut self, place: Place) -> Parsed<Expr<'a>> {
        let (first, outer) = (self.at, self.placeholders.len());
        let expr = self.nested(|this| match this.control()? {
            Some(kind) => Ok(this.group(first, kind)),
            None => this.plain(place),
        })?;
        if !expr.is_placeholder() {
            self.placeholders.truncate(outer);
        }
        Ok(expr)
    }

    fn condition(&mut self) -> Parsed<Box<Expr<'a>>> {
        self.expect("(")?;
        let condition = self.child()?;
        self.expect(")").map(|()| condition)
    }

    /// The body of an `if` or a loop, which may start on a later line.
    fn body(&mut self) -> Parsed<Box<Expr<'a>>> {
        self.skip_newlines();
        self.child()
    }

    /// An expression that starts with a keyword.
    fn control(&mut self) -> Parsed<Option<ExprKind<'a>>> {
        Ok(Some(if self.eat("if") {
            ExprKind::If(self.condition()?, self.body()?, self.after("else", Self::child)?)
        } else if self.eat("while") {
            ExprKind::While { condition: self.condition()?, body: self.body()?, body_first: false }
        } else if self.eat("do") {
            let body = self.child()?;
            self.separator();
            self.expect("while")?;
            ExprKind::While { condition: self.condition()?, body, body_first: true }
        } else if self.eat("for") {
            let clauses = self.clauses()?;
            self.skip_newlines();
            ExprKind::For { clauses, yields: self.eat("yield"), body: self.child()? }
        } else if self.eat("try") {
            let (body, handler) = (self.child()?, self.after("catch", Self::child)?);
            ExprKind::Try { body, handler, finally: self.after("finally", Self::child)? }
        } else if self.eat("throw") {
            ExprKind::Throw(self.child()?)
        } else if self.eat("return") {
            ExprKind::Return(begins_expression(&self.peek()).then(|| self.child()).transpose()?)
        } else {
            return Ok(None);
        }))
    }

    fn clauses(&mut self) -> Parsed<Vec<Clause<'a>>> {
        let (closer, mut clauses) = (if self.sees("{") { "}" } else { ")" }, Vec::new());
        self.expect(if closer == "}" { "{" } else { "(" })?;
        loop {
            clauses.push(match self.after("if", Self::guard)? {
                Some(guard) => Clause::If(guard),
                None => {
                    _ = self.eat("val") || self.eat("case");
                    let pattern = self.typed_pattern()?;
                    match self.after("=", Self::expr)? {
                        Some(value) => Clause::Let(pattern, value),
                        None => {
                            Clause::Each(pattern, self.expect("<-").and_then(|()| self.expr())?)
                        }
                    }
                }
            });
            let goes_on = self.separator() || self.sees("if");
            if !goes_on || self.sees(closer) {
                return self.expect(closer).map(|()| clauses);
            }
            // Each clause nests the later ones.
            self.deepen()?;
        }
    }

    pub(super) fn guard(&mut self) -> Parsed<Expr<'a>> {
        self.nested(Self::postfix)
    }

    /// An operation, and then perhaps an assignment, a type, a `match` or a function's arrow.
    fn plain(&mut self, place: Place) -> Parsed<Expr<'a>> {
        let (first, outer, is_implicit) = (self.at, self.placeholders.len(), self.eat("implicit"));
        let mut expr = self.postfix()?;
        if let Some(value) = self.after("=", Self::child)? {
            expr = self.node(first, ExprKind::Assign(Box::new(expr), value));
        } else if self.eat(":") {
            expr = self.ascribed(expr, place).map(|kind| self.node(first, kind))?;
        } else if self.eat("match") {
            self.expect("{")?;
            let cases = self.cases()?;
            self.expect("}")?;
            expr = self.group(first, ExprKind::Match(Box::new(expr), cases));
        }
        let is_self_type = place == Place::Template && !matches!(expr.kind, ExprKind::Brackets(_));
        if self.sees("=>") {
            self.placeholders.truncate(outer);
        }
        if is_self_type || !self.eat("=>") {
            return Ok(expr);
        }
        let mut params = as_params(expr)?;
        params.iter_mut().for_each(|param| param.is_implicit = is_implicit);
        let body = if place == Place::Block { self.block_body()? } else { self.expr()? };
        Ok(self.node(first, ExprKind::Lambda(params, Box::new(body))))
    }

    /// What follows the colon after an expression.
    fn ascribed(&mut self, expr: Expr<'a>, place: Place) -> Parsed<ExprKind<'a>> {
        if self.sees("_") && self.ahead(1).is_operator("*") {
            self.at += 2;
            return Ok(ExprKind::Spread(Box::new(expr)));
        }
        let ty = match place {
            _ if self.sees("@") => {
                while self.eat("@") {
                    self.annotation()?;
                }
                Type::default()
            }
            Place::Operand => self.ty()?,
            _ => self.infix_type()?,
        };
        Ok(ExprKind::Ascribe(Box::new(expr), ty))
    }

    fn postfix(&mut self) -> Parsed<Expr<'a>> {
        let (first, expr) = (self.at, self.infix(0)?);
        if !self.peek().is_name() {
            return Ok(expr);
        }
        let name = self.any_name();
        Ok(self.group(first, ExprKind::Select(Box::new(expr), name)))
    }

    /// Whether an operator and its right operand come next. One line end may lie between them.
    fn sees_infix(&self) -> bool {
        let operand = self.ahead(if self.ahead(1).kind == Kind::Newline { 2 } else { 1 });
        self.peek().is_name() && (begins_expression(&operand) || operand.is("["))
    }

    fn infix(&mut self, least: u8) -> Parsed<Expr<'a>> {
        let (first, mut left) = (self.at, self.nested(Self::prefix)?);
        while self.sees_infix() && precedence(self.peek().text) >= least {
            self.deepen()?;
            let operator = self.any_name();
            if self.sees("[") {
                self.type_arguments()?;
            }
            self.skip_newlines();
            let right = self.nested(|this| this.infix(right_precedence(operator.text)))?;
            left = self.group(first, ExprKind::Infix(Box::new(left), operator, Box::new(right)));
        }
        Ok(left)
    }

    fn prefix(&mut self) -> Parsed<Expr<'a>> {
        let (first, token) = (self.at, self.peek());
        let is_prefix = ["-", "+", "!", "~"].iter().any(|it| token.is_operator(it))
            && begins_expression(&self.ahead(1))
            && !(token.text == "-" && self.ahead(1).kind == Kind::Number);
        if !is_prefix {
            return self.simple();
        }
        let (operator, operand) = (self.any_name(), self.simple()?);
        Ok(self.group(first, ExprKind::Prefix(operator, Box::new(operand))))
    }

    /// A primary expression with its selections and applications.
    fn simple(&mut self) -> Parsed<Expr<'a>> {
        let (first, mut can_apply) = (self.at, !self.peek().is_any(&["{", "new"]));
        let mut expr = self.primary()?;
        loop {
            if can_apply {
                self.continue_at_brace();
            }
            let kind = if self.eat(".") {
                let is_reserved = self.peek().is_any(&["this", "super"]);
                ExprKind::Select(
                    Box::new(expr),
                    if is_reserved { self.any_name() } else { self.name()? },
                )
            } else if self.sees("[") {
                ExprKind::TypeApply(Box::new(expr), self.type_arguments()?)
            } else if can_apply && self.sees("(") {
                ExprKind::Apply(Box::new(expr), self.arguments()?)
            } else if can_apply && self.sees("{") {
                ExprKind::Apply(Box::new(expr), vec![self.braces()?])
            } else if self.eat("_") {
                return Ok(self.node(first, ExprKind::Eta(Box::new(expr))));
            } else {
                return Ok(expr);
            };
            self.deepen()?;
            can_apply = true;
            expr = match kind {
                ExprKind::Apply(..) if !self.sees("_") => self.group(first, kind),
                _ => self.node(first, kind),
            };
        }
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Expr<'a>>> {
        // The latest compilers let Scala 3's word for implicit arguments start a list.
        let mut may_use = true;
        self.list(["(", ")"], |this| {
            if std::mem::take(&mut may_use) && begins_expression(&this.ahead(1)) {
                this.eat_operator("using");
            }
            this.expr()
        })
    }

    fn primary(&mut self) -> Parsed<Expr<'a>> {
        let (first, token) = (self.at, self.peek());
        let kind = if let Some(literal) = self.literal()? {
            literal
        } else if token.is_name() || token.is_any(&["this", "super"]) {
            ExprKind::Name(self.next().text)
        } else if token.kind == Kind::Interpolator {
            self.interpolated()?
        } else if self.eat("_") {
            self.placeholders.push(first);
            ExprKind::Placeholder
        } else if token.is("(") {
            ExprKind::Brackets(self.arguments()?)
        } else if token.is("{") {
            return self.braces();
        } else if self.eat("new") {
            ExprKind::New(self.template()?)
        } else {
            return Err(self.expected("an expression"));
        };
        Ok(self.node(first, kind))
    }

    /// A block, or a function of cases.
    pub(super) fn braces(&mut self) -> Parsed<Expr<'a>> {
        let first = self.at;
        self.expect("{")?;
        let kind = match self.sees_case() {
            true => ExprKind::Cases(self.cases()?),
            false => ExprKind::Block(self.statements(Place::Block)?),
        };
        self.expect("}")?;
        Ok(self.node(first, kind))
    }

    /// The rest of a block, as the body of a function or a case.
    pub(super) fn block_body(&mut self) -> Parsed<Expr<'a>> {
        let (first, statements) = (self.at, self.statements(Place::Block)?);
        Ok(self.node(first, ExprKind::Block(statements)))
    }

    fn interpolated(&mut self) -> Parsed<ExprKind<'a>> {
        let (interpolator, mut texts, mut values) = (self.next().text, Vec::new(), Vec::new());
        loop {
            let text = self.next();
            texts.push(text.text);
            if text.kind != Kind::Text {
                return Ok(ExprKind::Interpolated(interpolator, texts, values));
            }
            values.push(self.nested(Self::primary)?);
        }
    }
}
