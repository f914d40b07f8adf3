//! Definitions and imports.

use std::mem;

use natsym_core::scalar::{Num, Prim};
use testkit_model::Span;

use super::Lowering;
use super::expression::name;
use crate::ir::{
    Class, ClassKind, Expr, ImplicitOrdering, Import, Kind, Method, Param, Statement, Type,
};
use crate::syntax::tree::{self, ExprKind, Modifiers, PatternKind, StatementKind};

/// The name, declared type and value of a definition that takes no arguments.
type Definition<'t, 'a> = (&'a str, Option<&'t tree::Type<'a>>, Option<&'t tree::Expr<'a>>);

fn as_value<'t, 'a>(statement: &'t StatementKind<'a>) -> Option<Definition<'t, 'a>> {
    let (name, ty, value) = match statement {
        StatementKind::Val { patterns, ty, value, .. } => {
            let PatternKind::Name { name, .. } = patterns.first()?.kind else { return None };
            (name, Some(ty), value.as_ref())
        }
        StatementKind::Def(def) if !takes_arguments(def) => {
            (def.name, Some(&def.returns), def.body.as_ref())
        }
        StatementKind::Class(class) if class.keyword == "object" => {
            (class.name, class.template.parents.first(), None)
        }
        _ => return None,
    };
    Some((name, ty.filter(|it| !it.name.text.is_empty()), value))
}

fn takes_arguments(def: &tree::Def<'_>) -> bool {
    def.lists.first().is_some_and(|list| list.iter().all(|param| !param.is_implicit))
}

/// The type that an expression orders, where its source says so.
fn ordered_type<'a>(value: &tree::Expr<'a>) -> Option<tree::Type<'a>> {
    match &value.kind {
        ExprKind::TypeApply(_, types) => types.first().cloned(),
        ExprKind::New(template) => template.parents.first()?.args.first().cloned(),
        ExprKind::Lambda(params, _) => Some(params.first()?.ty.clone()),
        ExprKind::Ascribe(_, ty) => Some(ty.clone()),
        ExprKind::Select(_, name) if name.text == "String" || Num::named(name.text).is_some() => {
            Some(tree::Type::named(name.text, Vec::new()))
        }
        ExprKind::Select(inner, name) if name.text != "on" => ordered_type(inner),
        ExprKind::Apply(function, args) => {
            ordered_type(function).or_else(|| ordered_type(args.first()?))
        }
        ExprKind::Brackets(inner) => ordered_type(inner.first()?),
        ExprKind::Block(statements) if let StatementKind::Expr(last) = &statements.last()?.kind => {
            ordered_type(last)
        }
        _ => None,
    }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn top_level(&mut self, statements: &[tree::Statement<'a>]) {
        for statement in statements {
            match &statement.kind {
                StatementKind::Package(path, body) => {
                    let package = &mut self.program.files[self.file as usize].package;
                    *package += if package.is_empty() { "" } else { "." };
                    *package += &path.join(".");
                    self.top_level(body);
                }
                StatementKind::Import(imports) => self.import(imports),
                StatementKind::Class(class) => {
                    let class = self.class(class, statement.modifiers, statement.span);
                    self.program.classes.push(class);
                }
                _ => {}
            }
        }
    }

    /// Imports hold for the whole file, wherever they stand.
    fn import(&mut self, imports: &[tree::Import<'a>]) {
        for import in imports {
            self.used.extend(&import.owner);
            let (owner, name) = (import.owner.join("."), self.used_name(import.name));
            let import = Import { owner, name, alias: import.alias.to_owned() };
            self.program.files[self.file as usize].imports.push(import);
        }
    }

    /// What says that a definition is an implicit value, or the implicit `Ordering` of a type.
    fn implicit(&mut self, statement: &tree::Statement<'a>) -> Option<Statement> {
        let (own, declared, value) =
            as_value(&statement.kind).filter(|_| statement.modifiers.is_implicit)?;
        let source = &self.program.files[self.file as usize].text[statement.span.range()];
        if !declared.map_or(source, |it| it.name.text).contains("Ordering") {
            return Some(Statement::Implicit(
                own.into(),
                declared.map(|it| self.ty(it)).unwrap_or_default(),
            ));
        }
        let mut of = declared.map_or_else(|| ordered_type(value?), |it| it.args.first().cloned());
        if let StatementKind::Def(def) = &statement.kind
            && let Some((_, bound)) = def.type_params.first()
        {
            of = Some(bound.clone());
        }
        Some(match of.filter(|it| !it.name.text.is_empty()) {
            Some(of) => {
                let value = name(self.site(statement.span), own);
                Statement::Ordering(ImplicitOrdering { of: self.ty(&of), value })
            }
            // It would change the result of sorts that do not mention it.
            None => {
                Statement::Expr(self.unsupported(
                    "an implicit `Ordering` that does not name its type",
                    statement.span,
                ))
            }
        })
    }

    fn class(&mut self, class: &tree::Class<'a>, modifiers: Modifiers, span: Span) -> Class {
        self.program.class_names.insert(class.name.to_owned());
        Class {
            name: self.bound_name(class.name),
            kind: match class.keyword {
                "class" => ClassKind::Class,
                "trait" => ClassKind::Trait,
                _ => ClassKind::Object,
            },
            is_case: class.is_case,
            is_package: class.keyword == "package",
            is_implicit: modifiers.is_implicit,
            params: self.params(&class.params),
            ..self.anonymous(&class.template, span)
        }
    }

    pub(super) fn anonymous(&mut self, template: &tree::Template<'a>, span: Span) -> Class {
        let (site, members) = (self.site(span), template.body.as_deref().unwrap_or_default());
        let parents = self.types(&template.parents).into_iter().map(|it| it.name).collect();
        let parent_args = template.args.iter().flat_map(|list| self.arguments(list)).collect();
        let outer = mem::replace(&mut self.owner, site);
        let body = self.statements(members);
        self.owner = outer;
        let (mut declared, mut transient) = (Vec::new(), Vec::new());
        for member in members {
            if let StatementKind::Def(def @ tree::Def { body: None, .. }) = &member.kind {
                declared.push((self.bound_name(def.name), self.ty(&def.returns)));
            }
            transient.extend(
                as_value(&member.kind)
                    .filter(|_| member.modifiers.is_transient)
                    .map(|it| it.0.to_owned()),
            );
        }
        Class {
            site,
            name: "$anon".into(),
            kind: ClassKind::Class,
            is_case: false,
            is_implicit: false,
            is_package: false,
            params: Vec::new(),
            parents,
            parent_args,
            body,
            declared,
            transient,
        }
    }

    pub(super) fn statements(&mut self, source: &[tree::Statement<'a>]) -> Vec<Statement> {
        let mut statements = Vec::new();
        for statement in source {
            let (modifiers, span) = (statement.modifiers, statement.span);
            statements.extend(self.implicit(statement));
            match &statement.kind {
                StatementKind::Import(imports) => self.import(imports),
                StatementKind::Alias(name, ty) => {
                    let ty = self.ty(ty);
                    self.bound.insert(name);
                    self.aliases.push((name, ty));
                }
                StatementKind::Val { patterns, ty, value: Some(value), mutable } => {
                    for pattern in patterns {
                        let ty = self.ty(ty);
                        let value = match value.kind {
                            ExprKind::Placeholder => {
                                Expr { site: self.site(span), kind: Kind::Literal(ty.zero()) }
                            }
                            _ => self.expr(value),
                        };
                        statements.push(match pattern.kind {
                            PatternKind::Name { name, .. } if modifiers.is_lazy => {
                                Statement::Lazy {
                                    name: self.bound_name(name),
                                    value: Expr {
                                        site: self.site(span),
                                        kind: Kind::Ascribe(Box::new(value), ty),
                                    },
                                }
                            }
                            _ => Statement::Val {
                                pattern: self.definition_pattern(pattern),
                                ty,
                                value,
                                mutable: *mutable,
                            },
                        });
                    }
                }
                StatementKind::Def(def @ tree::Def { body: Some(body), .. }) => {
                    statements.push(Statement::Method(self.method(def, body, modifiers, span)));
                }
                StatementKind::Class(class) => {
                    statements.push(Statement::Class(self.class(class, modifiers, span)))
                }
                StatementKind::Expr(expr) => statements.push(Statement::Expr(self.expr(expr))),
                StatementKind::Val { .. } | StatementKind::Def(_) | StatementKind::Package(..) => {}
            }
        }
        statements
    }

    fn method(
        &mut self,
        def: &tree::Def<'a>,
        body: &tree::Expr<'a>,
        modifiers: Modifiers,
        span: Span,
    ) -> Method {
        let site = self.site(span);
        let outer = (mem::replace(&mut self.owner, site), self.within.take());
        let lists = def.lists.iter().map(|list| self.params(list)).collect();
        let converts = modifiers.is_implicit && takes_arguments(def);
        self.program.has_conversions |= converts;
        let (returns, body) = (self.ty(&def.returns), self.expr(body));
        let body = if returns.name == "Boolean" { self.condition(body) } else { body };
        (self.owner, self.within) = outer;
        let (name, overrides) = (self.bound_name(def.name), modifiers.is_override);
        Method { site, name, lists, returns, converts, overrides, body }
    }

    pub(super) fn params(&mut self, params: &[tree::Param<'a>]) -> Vec<Param> {
        let lower = |param: &tree::Param<'a>| Param {
            name: self.bound_name(param.name),
            ty: self.ty(&param.ty),
            default: param.default.as_ref().map(|value| self.expr(value)),
            repeated: param.repeated,
            by_name: param.by_name,
            is_implicit: param.is_implicit,
        };
        params.iter().map(lower).collect()
    }
}

impl Type {
    /// What a variable or an array cell of this type holds at first.
    pub fn zero(&self) -> Prim {
        let other = if self.name == "Boolean" { Prim::Bool(false) } else { Prim::Null };
        self.num().and_then(|num| Prim::Int(0).cast(num)).unwrap_or(other)
    }
}
