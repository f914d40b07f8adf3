//! Statements and definitions.

use super::expression::Place;
use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use super::tree::{
    Class, Def, Expr, ExprKind, Import, Modifiers, Param, Statement, StatementKind, Template, Type,
};

const MODIFIERS: &[&str] =
    &["abstract", "final", "sealed", "implicit", "lazy", "override", "private", "protected"];

impl<'a> Parser<'_, 'a> {
    pub fn file(&mut self) -> Parsed<Vec<Statement<'a>>> {
        let statements = self.statements(Place::Template)?;
        if self.peek().kind == Kind::End {
            Ok(statements)
        } else {
            Err(self.expected("a definition"))
        }
    }

    /// The statements up to a closing brace or the next case.
    pub(super) fn statements(&mut self, place: Place) -> Parsed<Vec<Statement<'a>>> {
        let is_over =
            |this: &Self| this.sees("}") || this.sees_case() || this.peek().kind == Kind::End;
        let mut statements = Vec::new();
        self.separator();
        while !is_over(self) {
            statements.push(self.nested(|this| this.statement(place))?);
            // What looked like a first statement was the name and type of `this`.
            if place == Place::Template && statements.len() == 1 && self.eat("=>") {
                statements.clear();
                self.separator();
            } else if !self.separator() && !is_over(self) {
                return Err(self.expected("the end of the statement"));
            }
        }
        Ok(statements)
    }

    pub(super) fn braced_statements(&mut self) -> Parsed<Vec<Statement<'a>>> {
        self.expect("{")?;
        let statements = self.statements(Place::Template)?;
        self.expect("}").map(|()| statements)
    }

    fn statement(&mut self, place: Place) -> Parsed<Statement<'a>> {
        let first = self.at;
        let is_closure = self.sees("implicit") && self.ahead(1).is_name();
        let modifiers = if is_closure { Modifiers::default() } else { self.modifiers()? };
        let token = self.peek();
        let kind = match token.text {
            _ if token.kind != Kind::Reserved => StatementKind::Expr(self.expr_in(place)?),
            "package" if !self.ahead(1).is("object") => self.package()?,
            "import" => {
                self.next();
                StatementKind::Import(self.commas(Self::import)?.into_iter().flatten().collect())
            }
            "val" | "var" => self.val()?,
            "def" => StatementKind::Def(self.def()?),
            "type" => {
                self.next();
                self.skip_newlines();
                let name = self.name()?.text;
                self.type_params()?;
                self.bounds()?;
                StatementKind::Alias(name, self.after("=", Self::ty)?.unwrap_or_default())
            }
            "case" | "class" | "object" | "trait" | "package" => {
                StatementKind::Class(self.class()?)
            }
            _ => StatementKind::Expr(self.expr_in(place)?),
        };
        Ok(Statement { span: self.since(first), modifiers, kind })
    }

    /// Annotations and modifiers.
    pub(super) fn modifiers(&mut self) -> Parsed<Modifiers> {
        let mut modifiers = Modifiers::default();
        loop {
            if self.eat("@") {
                modifiers.is_transient |= self.annotation()? == "transient";
            } else if self.peek().is_any(MODIFIERS) {
                let word = self.next().text;
                modifiers.is_implicit |= word == "implicit";
                modifiers.is_lazy |= word == "lazy";
                modifiers.is_override |= word == "override";
                if self.sees("[") {
                    self.list(["[", "]"], |this| Ok(this.next()))?;
                }
            } else {
                return Ok(modifiers);
            }
            self.skip_newlines();
        }
    }

    fn package(&mut self) -> Parsed<StatementKind<'a>> {
        self.next();
        let mut path = vec![self.name()?.text];
        while self.eat(".") {
            path.push(self.name()?.text);
        }
        self.continue_at_brace();
        let body = if self.sees("{") { self.braced_statements()? } else { Vec::new() };
        Ok(StatementKind::Package(path, body))
    }

    fn import(&mut self) -> Parsed<Vec<Import<'a>>> {
        let part = |this: &mut Self| match this.peek().is_any(&["_", "this", "super"]) {
            true => Ok(this.any_name().text),
            false => this.name().map(|name| name.text),
        };
        let mut owner = vec![part(self)?];
        while self.eat(".") {
            if self.sees("{") {
                return self.list(["{", "}"], |this| {
                    let name = part(this)?;
                    let alias = this.after("=>", part)?.unwrap_or(name);
                    this.skip_newlines();
                    Ok(Import { owner: owner.clone(), name, alias })
                });
            }
            owner.push(part(self)?);
        }
        let name = owner.pop().unwrap_or_default();
        Ok(vec![Import { owner, name, alias: name }])
    }

    fn val(&mut self) -> Parsed<StatementKind<'a>> {
        let mutable = self.next().text == "var";
        let patterns = self.commas(Self::bound_pattern)?;
        let ty = self.after(":", Self::ty)?.unwrap_or_default();
        let value = self.after("=", Self::expr)?;
        // `var x: Int = _` is no function.
        if value.as_ref().is_some_and(|it| matches!(it.kind, ExprKind::Placeholder)) {
            self.placeholders.pop();
        }
        Ok(StatementKind::Val { patterns, ty, value, mutable })
    }

    fn def(&mut self) -> Parsed<Def<'a>> {
        self.next();
        let name = if self.sees("this") { self.any_name() } else { self.name()? }.text;
        let (type_params, lists) = (self.type_params()?, self.param_lists()?);
        self.continue_at_brace();
        let groups = self.groups.len();
        let (returns, body) = if self.sees("{") {
            (Type::named("Unit", Vec::new()), Some(self.braces()?))
        } else {
            let returns = self.after(":", Self::ty)?.unwrap_or_default();
            (returns, self.after("=", Self::method_body)?)
        };
        // A constructor must start with a bare call of another.
        if name == "this" {
            self.groups.truncate(groups);
        }
        Ok(Def { name, type_params, lists, returns, body })
    }

    fn method_body(&mut self) -> Parsed<Expr<'a>> {
        let (first, is_macro) = (self.at, self.eat_operator("macro"));
        let body = self.expr()?;
        Ok(if is_macro {
            Expr { span: self.since(first), kind: ExprKind::Other("a macro") }
        } else {
            body
        })
    }

    fn param_lists(&mut self) -> Parsed<Vec<Vec<Param<'a>>>> {
        let mut lists = Vec::new();
        loop {
            self.continue_at(|token| token.is("("));
            if !self.sees("(") {
                return Ok(lists);
            }
            let is_implicit = self.ahead(1).is("implicit");
            lists.push(self.list(["(", ")"], |this| {
                this.modifiers()?;
                _ = this.eat("val") || this.eat("var");
                let name = this.name()?.text;
                this.expect(":")?;
                let ((ty, by_name, repeated), default) =
                    (this.param_type()?, this.after("=", Self::expr)?);
                Ok(Param { name, ty, default, repeated, by_name, is_implicit })
            })?);
        }
    }

    fn class(&mut self) -> Parsed<Class<'a>> {
        let (is_case, keyword) = (self.eat("case"), self.next().text);
        if keyword == "package" {
            self.expect("object")?;
        }
        let (name, mut params) = (self.name()?.text, Vec::new());
        self.type_params()?;
        if keyword == "class" {
            // A constructor's annotation has one list, and the next is the class's own.
            while self.eat("@") {
                self.simple_type()?;
                self.sees("(").then(|| self.arguments()).transpose()?;
            }
            self.modifiers()?;
            params = self.param_lists()?.into_iter().flatten().collect();
        }
        let template = match self.eat("extends") || self.eat("<:") {
            true => self.template()?,
            false => Template { body: self.template_body()?, ..Template::default() },
        };
        Ok(Class { keyword, is_case, name, params, template })
    }

    fn template_body(&mut self) -> Parsed<Option<Vec<Statement<'a>>>> {
        self.continue_at_brace();
        self.sees("{").then(|| self.braced_statements()).transpose()
    }

    pub(super) fn template(&mut self) -> Parsed<Template<'a>> {
        let (first, early) = (self.at, self.template_body()?);
        if early.is_some() && !self.eat("with") {
            return Ok(Template { body: early, ..Template::default() });
        }
        let span = self.since(first);
        let mut template =
            Template { parents: vec![self.annotated_type()?], ..Template::default() };
        while self.sees("(") {
            template.args.push(self.arguments()?);
        }
        while self.eat("with") {
            template.parents.push(self.annotated_type()?);
        }
        template.body = self.template_body()?;
        if early.is_some() {
            let kind =
                StatementKind::Expr(Expr { span, kind: ExprKind::Other("early definitions") });
            template
                .body
                .get_or_insert_default()
                .insert(0, Statement { span, modifiers: Modifiers::default(), kind });
        }
        Ok(template)
    }
}
