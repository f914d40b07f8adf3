//! Types, type parameters and annotations.

use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use super::tree::{Type, TypeParam};

impl<'a> Parser<'_, 'a> {
    pub(super) fn ty(&mut self) -> Parsed<Type<'a>> {
        self.nested(|this| {
            let starts_a_list = this.sees("(");
            let ty = this.infix_type()?;
            if let Some(result) = this.after("=>", Self::ty)? {
                let is_list = starts_a_list && ty.name.text == "Tuple";
                let mut args = if is_list { ty.args } else { vec![ty] };
                args.push(result);
                return Ok(Type::named("Function", args));
            }
            this.after("forSome", Self::braced_statements)?;
            Ok(ty)
        })
    }

    /// A parameter's type, and whether it is by name and whether repeated.
    pub(super) fn param_type(&mut self) -> Parsed<(Type<'a>, bool, bool)> {
        let by_name = self.eat("=>");
        Ok((self.ty()?, by_name, self.eat_operator("*")))
    }

    pub(super) fn infix_type(&mut self) -> Parsed<Type<'a>> {
        let left = self.compound_type()?;
        let is_repeated =
            self.peek().is_operator("*") && self.ahead(1).is_any(&[")", ",", "=", "}"]);
        if !self.peek().is_name() || is_repeated {
            return Ok(left);
        }
        let name = self.any_name();
        self.continue_at(|token| token.is_name() || token.is("("));
        Ok(Type { owner: None, name, args: vec![left, self.nested(Self::infix_type)?] })
    }

    /// The first type of `A with B { .. }`.
    pub(super) fn compound_type(&mut self) -> Parsed<Type<'a>> {
        let first =
            if self.sees("{") { Type::named("AnyRef", Vec::new()) } else { self.annotated_type()? };
        while self.eat("with") {
            self.annotated_type()?;
        }
        self.continue_at_brace();
        if self.sees("{") {
            self.braced_statements()?;
        }
        Ok(first)
    }

    pub(super) fn annotated_type(&mut self) -> Parsed<Type<'a>> {
        let ty = self.simple_type()?;
        while self.eat("@") {
            self.annotation()?;
        }
        Ok(ty)
    }

    /// What follows an `@`. Gives its name.
    pub(super) fn annotation(&mut self) -> Parsed<&'a str> {
        let name = self.nested(Self::simple_type)?.name.text;
        while self.sees("(") {
            self.arguments()?;
        }
        Ok(name)
    }

    pub(super) fn simple_type(&mut self) -> Parsed<Type<'a>> {
        let token = self.peek();
        let is_literal = matches!(token.kind, Kind::Number | Kind::String | Kind::Char)
            || token.is_any(&["true", "false"]);
        let mut ty = if token.is("(") {
            let mut parts = self.list(["(", ")"], |this| Ok(this.param_type()?.0))?;
            if parts.len() == 1 { parts.remove(0) } else { Type::named("Tuple", parts) }
        } else if token.is("_") || token.is_operator("?") || is_literal {
            self.next();
            self.bounds()?;
            Type::default()
        } else {
            self.type_path()?
        };
        loop {
            if self.sees("[") {
                ty.args = self.type_arguments()?;
            } else if let Some(name) = self.after("#", Self::name)? {
                ty = Type { name, ..Type::default() };
            } else {
                return Ok(ty);
            }
        }
    }

    fn type_path(&mut self) -> Parsed<Type<'a>> {
        let mut ty = Type::default();
        loop {
            if !self.peek().is_name() && !self.peek().is_any(&["this", "super", "type"]) {
                return Err(self.expected("a type"));
            }
            let owner = Some(ty.name.text).filter(|it| !it.is_empty());
            ty = Type { owner, name: self.any_name(), args: Vec::new() };
            if ty.name.text == "super" && self.sees("[") {
                self.type_arguments()?;
            }
            if !self.eat(".") {
                // A singleton type says nothing that natsym uses.
                return Ok(if ty.name.text == "type" { Type::default() } else { ty });
            }
        }
    }

    pub(super) fn type_arguments(&mut self) -> Parsed<Vec<Type<'a>>> {
        self.list(["[", "]"], Self::ty)
    }

    /// Reads any bounds, and gives the upper one.
    pub(super) fn bounds(&mut self) -> Parsed<Type<'a>> {
        self.after(">:", Self::ty)?;
        Ok(self.after("<:", Self::ty)?.unwrap_or_default())
    }

    pub(super) fn type_params(&mut self) -> Parsed<Vec<TypeParam<'a>>> {
        self.continue_at(|token| token.is("["));
        if !self.sees("[") {
            return Ok(Vec::new());
        }
        self.list(["[", "]"], |this| {
            this.modifiers()?;
            _ = this.eat_operator("+") || this.eat_operator("-");
            let name = if this.eat("_") { "_" } else { this.name()?.text };
            this.nested(Self::type_params)?;
            let bound = this.bounds()?;
            while this.eat("<%") || this.eat(":") {
                this.ty()?;
            }
            Ok((name, bound))
        })
    }
}
