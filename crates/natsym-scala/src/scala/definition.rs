//! Definitions, imports and types.

use std::mem;

use tree_sitter::Node;

use super::{Lowering, child, children, field, fields};
use crate::ir::{
    Class, ClassKind, Expr, ImplicitOrdering, Import, Kind, Method, Param, Statement, Type,
};
use natsym_core::scalar::{Num, Prim};

impl Lowering<'_> {
    pub(super) fn top_level(&mut self, parent: Node<'_>) {
        for node in children(parent) {
            match node.kind() {
                "package_clause" => {
                    let name = field(node, "name").map_or("", |name| self.source(name));
                    let package = &mut self.program.files[self.file as usize].package;
                    *package = if package.is_empty() {
                        name.to_owned()
                    } else {
                        format!("{package}.{name}")
                    };
                    field(node, "body").into_iter().for_each(|body| self.top_level(body));
                }
                "import_declaration" => self.import(node),
                "object_definition" | "class_definition" | "trait_definition"
                | "package_object" => {
                    let class = self.class(node);
                    self.program.classes.push(class);
                }
                _ => {}
            }
        }
    }

    /// Imports hold for the whole file, wherever they stand.
    fn import(&mut self, node: Node<'_>) {
        let mut path: Vec<String> = Vec::new();
        let mut imports = Vec::new();
        let import = |path: &[String], name: &str, alias: &str| Import {
            owner: path.join("."),
            name: name.to_owned(),
            alias: alias.to_owned(),
        };
        let parts: Vec<_> = node.children(&mut node.walk()).collect();
        for clause in parts.split(|part| part.kind() == ",") {
            for &part in clause {
                match part.kind() {
                    "identifier" => path.push(self.used_name(part)),
                    "namespace_wildcard" => imports.push(import(&mem::take(&mut path), "_", "_")),
                    "namespace_selectors" => {
                        for selector in children(part) {
                            let name = self.used_name(field(selector, "name").unwrap_or(selector));
                            let alias = self.source(field(selector, "alias").unwrap_or(selector));
                            imports.push(import(&path, &name, alias));
                        }
                        path.clear();
                    }
                    _ => {}
                }
            }
            imports.extend(path.split_last().map(|(name, owner)| import(owner, name, name)));
            path.clear();
        }
        self.program.files[self.file as usize].imports.extend(imports);
    }

    fn has_modifier(&self, node: Node<'_>, word: &str) -> bool {
        child(node, "modifiers")
            .is_some_and(|it| self.source(it).split_whitespace().any(|it| it == word))
    }

    fn is_implicit_ordering(&self, node: Node<'_>) -> bool {
        node.kind() != "class_definition"
            && self.has_modifier(node, "implicit")
            && self.source(node).contains("Ordering")
    }

    fn is_implicit_value(&self, node: Node<'_>) -> bool {
        node.kind() != "class_definition"
            && self.has_modifier(node, "implicit")
            && !takes_arguments(node)
    }

    /// The type that a definition orders, where its source says so.
    fn ordered_type(&mut self, node: Node<'_>) -> Option<Type> {
        let declared = field(node, "type").or(field(node, "return_type")).or(field(node, "extend"));
        let mut pending = vec![declared.or(field(node, "value")).or(field(node, "body"))?];
        if declared.is_none() && self.source(node).contains(".on") {
            return None;
        }
        let ty = loop {
            let part = pending.pop()?;
            let name = self.source(part).strip_prefix("Ordering.");
            match part.kind() {
                "type_arguments" => break self.types(Some(part)).into_iter().next()?,
                "binding" => break self.ty(Some(field(part, "type")?)),
                _ if let Some(name) =
                    name.filter(|it| *it == "String" || Num::named(it).is_some()) =>
                {
                    break Type { name: name.into(), args: Vec::new() };
                }
                _ => pending.extend(children(part).into_iter().rev()),
            }
        };
        match child(node, "type_parameters") {
            Some(params) => Some(self.ty(Some(child(params, "upper_bound")?))),
            None => Some(ty),
        }
    }

    fn implicit_ordering(&mut self, node: Node<'_>) -> Statement {
        let (site, name) = (self.site(node), field(node, "pattern").or(field(node, "name")));
        match self.ordered_type(node) {
            Some(of) => {
                let value = super::expression::name(site, &self.bound_name(name));
                Statement::Ordering(ImplicitOrdering { of, value })
            }
            // It would change the result of sorts that do not mention it.
            None => Statement::Expr(Expr {
                site,
                kind: Kind::Unsupported(
                    "an implicit `Ordering` that does not name its type".into(),
                ),
            }),
        }
    }

    fn class(&mut self, node: Node<'_>) -> Class {
        let kind = match node.kind() {
            "class_definition" => ClassKind::Class,
            "trait_definition" => ClassKind::Trait,
            _ => ClassKind::Object,
        };
        let extends = field(node, "extend");
        let parents = extends.map(|it| fields(it, "type")).unwrap_or_default();
        let params = fields(node, "class_parameters").into_iter().flat_map(children);
        let members = field(node, "body").into_iter().flat_map(children);
        Class {
            site: self.site(node),
            name: self.bound_name(field(node, "name")),
            kind,
            is_case: child(node, "case").is_some(),
            is_package: node.kind() == "package_object",
            is_implicit: self.has_modifier(node, "implicit"),
            params: params.map(|param| self.param(param)).collect(),
            parents: parents.into_iter().map(|parent| self.ty(Some(parent)).name).collect(),
            parent_args: extends
                .and_then(|it| field(it, "arguments"))
                .map_or_else(Vec::new, |it| self.arguments(it)),
            body: self.template(node, field(node, "body")),
            declared: members
                .filter(|it| it.kind() == "function_declaration")
                .map(|it| (self.bound_name(field(it, "name")), self.ty(field(it, "return_type"))))
                .collect(),
        }
    }

    pub(super) fn template(&mut self, owner: Node<'_>, body: Option<Node<'_>>) -> Vec<Statement> {
        let (site, nodes) = (self.site(owner), body.map(children).unwrap_or_default());
        let outer = mem::replace(&mut self.owner, site);
        let statements = self.statements(&nodes);
        self.owner = outer;
        statements
    }

    pub(super) fn statements(&mut self, nodes: &[Node<'_>]) -> Vec<Statement> {
        let mut statements = Vec::new();
        for &node in nodes {
            if self.is_implicit_ordering(node) {
                statements.push(self.implicit_ordering(node));
            } else if self.is_implicit_value(node) {
                let name = self.bound_name(field(node, "pattern").or(field(node, "name")));
                let parent = field(node, "extend").and_then(|it| field(it, "type"));
                let ty = self.ty(field(node, "type").or(field(node, "return_type")).or(parent));
                statements.push(Statement::Implicit(name, ty));
            }
            match node.kind() {
                "import_declaration" => self.import(node),
                "type_definition" => {
                    let alias =
                        (self.bound_name(field(node, "name")), self.ty(field(node, "type")));
                    self.aliases.push(alias);
                }
                "function_declaration" | "val_declaration" | "var_declaration" | "self_type" => {}
                "val_definition" | "var_definition" => self.val(node, &mut statements),
                "function_definition" => statements.push(Statement::Method(self.method(node))),
                "object_definition" | "class_definition" | "trait_definition" => {
                    statements.push(Statement::Class(self.class(node)));
                }
                _ => statements.push(Statement::Expr(self.expr(node))),
            }
        }
        statements
    }

    fn val(&mut self, node: Node<'_>, statements: &mut Vec<Statement>) {
        let (Some(pattern), Some(value)) = (field(node, "pattern"), field(node, "value")) else {
            return statements.push(Statement::Expr(self.unsupported(node)));
        };
        let (site, ty) = (self.site(node), self.ty(field(node, "type")));
        for pattern in
            if pattern.kind() == "identifiers" { children(pattern) } else { vec![pattern] }
        {
            let value = match value.kind() {
                "wildcard" => Expr { site, kind: Kind::Literal(ty.zero()) },
                _ => self.expr(value),
            };
            statements.push(match pattern.kind() {
                "identifier" if self.has_modifier(node, "lazy") => Statement::Lazy {
                    name: self.bound_name(Some(pattern)),
                    value: Expr { site, kind: Kind::Ascribe(Box::new(value), ty.clone()) },
                },
                _ => Statement::Val {
                    pattern: self.definition_pattern(pattern),
                    ty: ty.clone(),
                    value,
                    mutable: node.kind() == "var_definition",
                },
            });
        }
    }

    fn method(&mut self, node: Node<'_>) -> Method {
        let site = self.site(node);
        let outer = (mem::replace(&mut self.owner, site), self.within.take());
        let lists = parameter_lists(node)
            .map(|list| children(list).into_iter().map(|it| self.param(it)).collect())
            .collect();
        let converts = self.has_modifier(node, "implicit") && takes_arguments(node);
        self.program.has_conversions |= converts;
        let returns = match child(node, "=") {
            Some(_) => self.ty(field(node, "return_type")),
            None => Type { name: "Unit".into(), args: Vec::new() },
        };
        let body = self.part(node, "body");
        let body = if returns.name == "Boolean" { self.condition(body) } else { body };
        (self.owner, self.within) = outer;
        Method { site, name: self.bound_name(field(node, "name")), lists, returns, converts, body }
    }

    pub(super) fn param(&mut self, node: Node<'_>) -> Param {
        let ty = field(node, "type");
        let kind = ty.map_or("", |ty| ty.kind());
        Param {
            name: self.bound_name(field(node, "name")),
            ty: self.ty(ty),
            default: field(node, "default_value").map(|value| self.expr(value)),
            repeated: kind == "repeated_parameter_type",
            by_name: kind == "lazy_parameter_type",
            is_implicit: node.parent().is_some_and(is_implicit_list),
        }
    }

    pub(super) fn ty(&mut self, node: Option<Node<'_>>) -> Type {
        let Some(node) = node else { return Type::default() };
        let parts = children(node);
        match node.kind() {
            "type_identifier" | "identifier" => {
                let name = self.used_name(node);
                let alias = self.aliases.iter().rfind(|alias| alias.0 == name);
                alias.map_or(Type { name, args: Vec::new() }, |alias| alias.1.clone())
            }
            "generic_type" => {
                let mut name = self.ty(field(node, "type")).name;
                if name.strip_prefix("Tuple").is_some_and(|it| it.parse::<u8>().is_ok()) {
                    name.truncate("Tuple".len());
                }
                Type { name, args: self.types(field(node, "type_arguments")) }
            }
            "tuple_type" if parts.len() > 1 => {
                Type { name: "Tuple".into(), args: self.types(Some(node)) }
            }
            "stable_type_identifier" | "stable_identifier" => {
                parts.into_iter().fold(Type::default(), |_, part| self.ty(Some(part)))
            }
            "function_type" => {
                let mut args = self.types(field(node, "parameter_types"));
                args.push(self.ty(field(node, "return_type")));
                Type { name: "Function".into(), args }
            }
            _ => self.ty(parts.first().copied()),
        }
    }

    pub(super) fn types(&mut self, list: Option<Node<'_>>) -> Vec<Type> {
        list.into_iter().flat_map(children).map(|ty| self.ty(Some(ty))).collect()
    }
}

fn parameter_lists(method: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    fields(method, "parameters").into_iter().filter(|list| list.kind() == "parameters")
}

fn is_implicit_list(list: Node<'_>) -> bool {
    child(list, "implicit").is_some()
}

fn takes_arguments(definition: Node<'_>) -> bool {
    parameter_lists(definition).next().is_some_and(|list| !is_implicit_list(list))
}

impl Type {
    /// What a variable or an array cell of this type holds at first.
    pub fn zero(&self) -> Prim {
        let other = if self.name == "Boolean" { Prim::Bool(false) } else { Prim::Null };
        self.num().and_then(|num| Prim::Int(0).cast(num)).unwrap_or(other)
    }
}
