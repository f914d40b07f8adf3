//! Expressions, and the branches in them.

use std::mem;

use tree_sitter::Node;

use super::literal::literal;
use super::{Lowering, child, children, field, fields};
use crate::ir::{Arg, Call, Class, ClassKind, Expr, Kind, Param, Site, Statement, Type};
use natsym_core::scalar::Prim;

/// Methods whose function argument is a condition.
const TAKE_PREDICATES: &[&str] = &[
    "filter",
    "filterNot",
    "withFilter",
    "exists",
    "forall",
    "find",
    "count",
    "takeWhile",
    "dropWhile",
    "partition",
];

/// Other methods whose one argument is a function.
const TAKE_FUNCTIONS: &[&str] = &[
    "map",
    "flatMap",
    "foreach",
    "mapValues",
    "flatMapValues",
    "keyBy",
    "groupBy",
    "sortBy",
    "filterKeys",
];

pub(super) fn call(
    site: Site,
    receiver: Option<Expr>,
    name: &str,
    name_site: Site,
    args: Option<Vec<Expr>>,
) -> Expr {
    let list = args.map(|args| {
        args.into_iter().map(|value| Arg { name: None, value, spread: false }).collect()
    });
    let call = Call {
        receiver,
        name: name.to_owned(),
        name_site,
        types: Vec::new(),
        lists: Vec::from_iter(list),
        may_be_method: false,
    };
    Expr { site, kind: Kind::Call(Box::new(call)) }
}

pub(super) fn name(site: Site, name: &str) -> Expr {
    call(site, None, name, site, None)
}

impl Lowering<'_> {
    /// A whole expression, which is a function if `_` stands within it.
    pub(super) fn expr(&mut self, node: Node<'_>) -> Expr {
        let is_placeholder = |node: Node<'_>| node.kind() == "wildcard";
        if is_placeholder(node)
            || node.kind() == "ascription_expression" && is_placeholder(children(node)[0])
        {
            return self.operand(node);
        }
        let outer = mem::take(&mut self.placeholders);
        let body = self.operand(node);
        match mem::replace(&mut self.placeholders, outer) {
            params if params.is_empty() => body,
            params => Expr { site: body.site, kind: Kind::Lambda(params, Box::new(body)) },
        }
    }

    /// The expression in a field of `node`, or `()` if it is absent.
    pub(super) fn part(&mut self, node: Node<'_>, name: &str) -> Expr {
        self.optional(node, field(node, name))
    }

    fn optional(&mut self, parent: Node<'_>, node: Option<Node<'_>>) -> Expr {
        let unit = Expr { site: self.site(parent), kind: Kind::Literal(Prim::Unit) };
        node.map_or(unit, |node| self.expr(node))
    }

    pub(super) fn block(&mut self, node: Node<'_>, parts: &[Node<'_>]) -> Expr {
        let mut statements = self.statements(parts);
        match statements.pop() {
            Some(Statement::Expr(only)) if statements.is_empty() => only,
            last => {
                statements.extend(last);
                Expr { site: self.site(node), kind: Kind::Block(statements) }
            }
        }
    }

    fn operand(&mut self, node: Node<'_>) -> Expr {
        self.try_operand(node).unwrap_or_else(|| self.unsupported(node))
    }

    fn try_operand(&mut self, node: Node<'_>) -> Option<Expr> {
        let (site, parts) = (self.site(node), children(node));
        let kind = match node.kind() {
            "identifier" | "operator_identifier" => return Some(name(site, &self.used_name(node))),
            "wildcard" => {
                let param = Param { name: format!("_${}", site.start), ..Param::default() };
                let reference = name(site, &param.name);
                self.placeholders.push(param);
                return Some(reference);
            }
            "parenthesized_expression" => return Some(self.expr(*parts.first()?)),
            "block" | "indented_block" => return Some(self.braces(node, &parts)),
            "field_expression" | "postfix_expression" | "stable_identifier" => {
                let (mut receiver, member) = (self.operand(*parts.first()?), *parts.last()?);
                if let (Kind::Call(finder), "matchData") = (&mut receiver.kind, self.source(member))
                    && finder.name == "findAllIn"
                {
                    finder.name = "findAllMatchIn".into();
                    return Some(receiver);
                }
                return Some(call(
                    site,
                    Some(receiver),
                    &self.used_name(member),
                    self.site(member),
                    None,
                ));
            }
            "prefix_expression" => {
                let operator = format!("unary_{}", self.source(node).get(..1)?);
                let operand = self.operand(*parts.first()?);
                return Some(call(site, Some(operand), &operator, site, None));
            }
            "infix_expression" => return self.infix(node),
            "call_expression" => {
                let function = self.operand(field(node, "function")?);
                let args = self.arguments(field(node, "arguments")?);
                return Some(self.apply(site, function, args));
            }
            "generic_function" => {
                let mut function = self.operand(field(node, "function")?);
                let Kind::Call(call) = &mut function.kind else { return None };
                call.types = self.types(field(node, "type_arguments"));
                function.kind
            }
            "symbol_literal" | "quote_expression" => {
                let text = Kind::Literal(self.source(node).into());
                return Some(call(
                    site,
                    None,
                    "<symbol>",
                    site,
                    Some(vec![Expr { site, kind: text }]),
                ));
            }
            "method_value" => return Some(self.operand(*parts.first()?)),
            "interpolated_string_expression" => return self.interpolation(node),
            "for_expression" => return Some(self.comprehension(node)),
            "instance_expression" => self.instance(node)?,
            "tuple_expression" => Kind::Tuple(parts.iter().map(|&part| self.expr(part)).collect()),
            "lambda_expression" => self.lambda(node, &[])?,
            "case_block" | "indented_cases" => Kind::Cases(self.cases(node, false)),
            "ascription_expression" => {
                Kind::Ascribe(Box::new(self.operand(*parts.first()?)), self.ty(field(node, "type")))
            }
            "assignment_expression" => {
                let Kind::Call(target) = self.operand(field(node, "left")?).kind else {
                    return None;
                };
                Kind::Assign(target, Box::new(self.part(node, "right")))
            }
            "if_expression" => {
                let condition = self.test(node, "condition");
                let [then, otherwise] =
                    [("consequence", true), ("alternative", false)].map(|(arm, outcome)| {
                        self.under(implied(&condition, outcome), |this| this.part(node, arm))
                    });
                Kind::If(Box::new([condition, then, otherwise]))
            }
            "while_expression" | "do_while_expression" => Kind::While {
                condition: Box::new(self.test(node, "condition")),
                body: Box::new(self.part(node, "body")),
                body_first: node.kind() == "do_while_expression",
            },
            "match_expression" => Kind::Match(
                Box::new(self.operand(field(node, "value")?)),
                self.cases(field(node, "body")?, false),
            ),
            "try_expression" => Kind::Try {
                body: Box::new(self.part(node, "body")),
                cases: match child(node, "catch_clause") {
                    Some(clause) => self.cases(
                        child(clause, "case_block").or(child(clause, "indented_cases"))?,
                        true,
                    ),
                    None => Vec::new(),
                },
                finally: child(node, "finally_clause")
                    .map(|it| Box::new(self.block(it, &children(it)))),
            },
            "throw_expression" => Kind::Throw(Box::new(self.expr(*parts.first()?))),
            "return_expression" => {
                Kind::Return(self.owner, Box::new(self.optional(node, parts.first().copied())))
            }
            kind => {
                let value = literal(kind, self.source(node))?;
                let is_datum = value.num().is_some()
                    || value.text().is_some_and(|it| (1..30).contains(&it.len()));
                self.program.literals.extend(is_datum.then(|| value.to_string().into()));
                Kind::Literal(value)
            }
        };
        Some(Expr { site, kind })
    }

    /// In `{ x => a; b }` the function's body runs to the brace, wherever the grammar ends it.
    fn braces(&mut self, node: Node<'_>, parts: &[Node<'_>]) -> Expr {
        match parts {
            [first, rest @ ..] if first.kind() == "lambda_expression" => {
                let site = self.site(node);
                self.lambda(*first, rest)
                    .map_or_else(|| self.unsupported(node), |kind| Expr { site, kind })
            }
            _ => self.block(node, parts),
        }
    }

    fn lambda(&mut self, node: Node<'_>, more: &[Node<'_>]) -> Option<Kind> {
        let head = fields(node, "parameters");
        let first = *head.first()?;
        let params = match first.kind() {
            "bindings" => children(first).into_iter().map(|binding| self.param(binding)).collect(),
            _ => vec![Param {
                name: self.bound_name(Some(first)),
                ty: self.ty(head.get(1).copied()),
                ..Param::default()
            }],
        };
        let mut body: Vec<_> =
            children(node).into_iter().filter(|part| !head.contains(part)).collect();
        if let [only] = body[..]
            && only.kind() == "indented_block"
        {
            body = children(only);
        }
        body.extend(more);
        Some(Kind::Lambda(params, Box::new(self.block(node, &body))))
    }

    fn infix(&mut self, node: Node<'_>) -> Option<Expr> {
        let (site, operator, right) =
            (self.site(node), field(node, "operator")?, field(node, "right")?);
        let (symbol, symbol_site) = (self.source(operator), self.site(operator));
        let left = self.operand(field(node, "left")?);
        if let "&&" | "||" = symbol {
            let left = self.condition(left);
            let right = self.under(implied(&left, symbol == "&&"), |this| {
                let right = this.operand(right);
                this.condition(right)
            });
            let sides = Box::new([left, right]);
            return Some(Expr {
                site,
                kind: if symbol == "&&" { Kind::And(sides) } else { Kind::Or(sides) },
            });
        }
        if symbol.ends_with(':') {
            return Some(call(
                site,
                Some(self.operand(right)),
                symbol,
                symbol_site,
                Some(vec![left]),
            ));
        }
        let args = match right.kind() {
            "tuple_expression"
                if symbol.starts_with(char::is_alphabetic)
                    || matches!(symbol, "+" | "-" | "+=" | "-=") =>
            {
                self.arguments(right)
            }
            _ => vec![Arg { name: None, value: self.operand(right), spread: false }],
        };
        Some(self.apply(site, call(site, Some(left), symbol, symbol_site, None), args))
    }

    fn apply(&mut self, site: Site, mut function: Expr, mut args: Vec<Arg>) -> Expr {
        let (Kind::Call(target) | Kind::New(target)) = &mut function.kind else {
            let name_site = function.site;
            return self.apply(site, call(site, Some(function), "apply", name_site, None), args);
        };
        let is_fixed = |arg: &Arg| matches!(arg.value.kind, Kind::Literal(_));
        self.shown -=
            isize::from(matches!(&*target.name, "println" | "print") && args.iter().all(is_fixed));
        if let [Arg { value: Expr { kind: Kind::Call(only), .. }, .. }] = &mut args[..] {
            only.may_be_method =
                TAKE_FUNCTIONS.iter().chain(TAKE_PREDICATES).any(|it| *it == target.name);
        }
        if TAKE_PREDICATES.contains(&&*target.name) && args.len() == 1 {
            let Arg { name, value, spread } = args.remove(0);
            let kind = match value.kind {
                Kind::Lambda(params, body) => Kind::Lambda(params, Box::new(self.condition(*body))),
                Kind::Cases(cases) if cases.len() == 1 => Kind::Cases(
                    cases
                        .into_iter()
                        .map(|case| crate::ir::Case { body: self.condition(case.body), ..case })
                        .collect(),
                ),
                other => other,
            };
            args.push(Arg { name, value: Expr { site: value.site, kind }, spread });
        }
        target.lists.push(args);
        Expr { site, ..function }
    }

    pub(super) fn arguments(&mut self, node: Node<'_>) -> Vec<Arg> {
        if !matches!(node.kind(), "arguments" | "tuple_expression") {
            return vec![Arg { name: None, value: self.expr(node), spread: false }];
        }
        let lower = |arg: Node<'_>| match (arg.kind(), field(arg, "left")) {
            ("assignment_expression", Some(left)) if left.kind() == "identifier" => Arg {
                name: Some(self.source(left).to_owned()),
                value: self.part(arg, "right"),
                spread: false,
            },
            ("vararg", _) => Arg {
                name: None,
                value: self.optional(arg, children(arg).first().copied()),
                spread: true,
            },
            _ => Arg { name: None, value: self.expr(arg), spread: false },
        };
        children(node).into_iter().map(lower).collect()
    }

    fn instance(&mut self, node: Node<'_>) -> Option<Kind> {
        let class = *children(node).first()?;
        let Type { name, args: types } = self.ty(Some(class));
        let mut lists: Vec<_> =
            fields(node, "arguments").into_iter().map(|list| self.arguments(list)).collect();
        let Some(body) = child(node, "template_body") else {
            // The package tells Java's collections from Scala's of the same name.
            let path = self.source(class).split('[').next()?;
            let receiver = path.rsplit('.').nth(1).map(|owner| self::name(self.site(class), owner));
            return Some(Kind::New(Box::new(Call {
                receiver,
                name,
                name_site: self.site(class),
                types,
                lists,
                may_be_method: false,
            })));
        };
        Some(Kind::Anonymous(Box::new(Class {
            declared: Vec::new(),
            site: self.site(node),
            name: "$anon".into(),
            kind: ClassKind::Class,
            is_case: false,
            is_implicit: false,
            is_package: false,
            params: Vec::new(),
            parents: vec![name],
            parent_args: lists.pop().unwrap_or_default(),
            body: self.template(node, Some(body)),
        })))
    }

    pub(super) fn branch(&mut self, site: Site, is_case: bool) -> usize {
        self.program.branches.push(natsym_core::subject::Fork {
            site,
            is_case,
            within: self.within,
            owner: self.owner,
        });
        self.program.branches.len() - 1
    }

    /// Lowers code that runs only if a branch has this outcome.
    pub(super) fn under<T>(
        &mut self,
        branch: Option<(usize, bool)>,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.within;
        self.within = branch.or(outer);
        let lowered = lower(self);
        self.within = outer;
        lowered
    }

    /// The condition in a field of `node`.
    pub(super) fn test(&mut self, node: Node<'_>, name: &str) -> Expr {
        let condition = match field(node, name).map(|it| (it.kind(), children(it))) {
            Some(("parenthesized_expression", inner)) if inner.len() == 1 => self.operand(inner[0]),
            _ => self.part(node, name),
        };
        self.condition(condition)
    }

    /// Makes a branch of each part of a condition that is not yet one.
    pub(super) fn condition(&mut self, Expr { site, kind }: Expr) -> Expr {
        let kind = match kind {
            Kind::Block(mut statements) => {
                match statements.pop() {
                    Some(Statement::Expr(last)) => {
                        statements.push(Statement::Expr(self.condition(last)))
                    }
                    other => statements.extend(other),
                }
                Kind::Block(statements)
            }
            Kind::Call(mut call) if call.name == "unary_!" => {
                call.receiver = call.receiver.map(|operand| self.condition(operand));
                Kind::Call(call)
            }
            Kind::Call(_) => Kind::Test(self.branch(site, false), Box::new(Expr { site, kind })),
            other => other,
        };
        Expr { site, kind }
    }
}

/// A branch outcome that must have happened if the condition is `outcome`.
fn implied(condition: &Expr, outcome: bool) -> Option<(usize, bool)> {
    match &condition.kind {
        Kind::Test(branch, _) => Some((*branch, outcome)),
        Kind::And(sides) if outcome => implied(&sides[1], true),
        Kind::Or(sides) if !outcome => implied(&sides[1], false),
        Kind::Call(call) if call.name == "unary_!" => implied(call.receiver.as_ref()?, !outcome),
        _ => None,
    }
}
