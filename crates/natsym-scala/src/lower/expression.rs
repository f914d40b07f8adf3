//! Expressions, and the branches in them.

use std::mem;

use natsym_core::scalar::Prim;
use testkit_model::Span;

use super::Lowering;
use crate::ir::{Arg, Call, Drain, Expr, Kind, Param, Pattern, PatternKind, Site, Statement, Type};
use crate::signature::{DEFERS, DRAINS_RESULT, FUNCTION, PREDICATE, Receiver, STOPS, Signature};
use crate::syntax::tree::{self, ExprKind};

pub(super) fn call(
    site: Site,
    mut receiver: Option<Expr>,
    name: &str,
    name_site: Site,
    args: Option<Vec<Expr>>,
) -> Expr {
    match (&mut receiver, Signature::of(name, Receiver::Any).drain()) {
        (None, _) | (_, Drain::Unknown) => {}
        (Some(source), how) => drain(source, how),
    }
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
        drain: Drain::Unknown,
    };
    Expr { site, kind: Kind::Call(Box::new(call)) }
}

/// Marks the call that gives an expression its value, and the lazy steps that lead to it.
fn drain(expr: &mut Expr, how: Drain) {
    match &mut expr.kind {
        Kind::Call(call) => {
            call.drain = how;
            if Signature::has(&call.name, DEFERS) && !Signature::has(&call.name, STOPS) {
                call.receiver.iter_mut().for_each(|source| drain(source, Drain::Wholly));
            }
        }
        Kind::Block(statements) => {
            if let Some(Statement::Expr(last)) = statements.last_mut() {
                drain(last, how);
            }
        }
        Kind::If(parts) => parts[1..].iter_mut().for_each(|arm| drain(arm, how)),
        Kind::Lambda(_, body) => drain(body, how),
        Kind::Cases(cases) | Kind::Match(_, cases) => {
            cases.iter_mut().for_each(|case| drain(&mut case.body, how))
        }
        _ => {}
    }
}

pub(super) fn name(site: Site, name: &str) -> Expr {
    call(site, None, name, site, None)
}

impl<'a> Lowering<'_, 'a> {
    /// A whole expression, which is a function if `_` stands within it.
    pub(super) fn expr(&mut self, expr: &tree::Expr<'a>) -> Expr {
        if expr.is_placeholder() {
            return self.operand(expr);
        }
        let outer = mem::take(&mut self.placeholders);
        let body = self.operand(expr);
        match mem::replace(&mut self.placeholders, outer) {
            params if params.is_empty() => body,
            params => Expr { site: body.site, kind: Kind::Lambda(params, Box::new(body)) },
        }
    }

    /// The expression, or `()` if it is absent.
    fn optional(&mut self, expr: Option<&tree::Expr<'a>>, site: Site) -> Expr {
        expr.map_or(Expr { site, kind: Kind::Literal(Prim::Unit) }, |expr| self.expr(expr))
    }

    fn boxed(&mut self, expr: &tree::Expr<'a>) -> Box<Expr> {
        Box::new(self.expr(expr))
    }

    pub(super) fn operand(&mut self, expr: &tree::Expr<'a>) -> Expr {
        let site = self.site(expr.span);
        let kind = match &expr.kind {
            ExprKind::Literal(value) => {
                let is_datum = value.num().is_some()
                    || value.text().is_some_and(|it| (1..30).contains(&it.len()));
                self.program.literals.extend(is_datum.then(|| value.to_string().into()));
                Kind::Literal(value.clone())
            }
            ExprKind::Symbol(text) => {
                let text = Expr { site, kind: Kind::Literal((*text).into()) };
                return call(site, None, "<symbol>", site, Some(vec![text]));
            }
            ExprKind::Interpolated(style, texts, values) => {
                let string = self.interpolation(style, texts, values, site);
                return string
                    .unwrap_or_else(|| self.unsupported("this interpolated string", expr.span));
            }
            ExprKind::Name(text) => return name(site, &self.used_name(text)),
            ExprKind::Placeholder => {
                let param = Param { name: format!("_${}", site.start), ..Param::default() };
                let reference = name(site, &param.name);
                self.placeholders.push(param);
                return reference;
            }
            ExprKind::Select(receiver, member) => return self.select(receiver, *member, site),
            ExprKind::Apply(function, args) => {
                let (function, args) = (self.operand(function), self.arguments(args));
                return self.apply(site, function, args);
            }
            ExprKind::TypeApply(function, types) => match self.operand(function).kind {
                Kind::Call(call) => {
                    Kind::Call(Box::new(Call { types: self.types(types), ..*call }))
                }
                _ => Kind::Unsupported("type arguments here".into()),
            },
            ExprKind::Prefix(operator, operand) => {
                let operator = format!("unary_{}", operator.text);
                return call(site, Some(self.operand(operand)), &operator, site, None);
            }
            ExprKind::Infix(left, operator, right) => {
                return self.infix(left, *operator, right, site);
            }
            ExprKind::Brackets(parts) => match &parts[..] {
                [] => Kind::Literal(Prim::Unit),
                [only] => return self.expr(only),
                _ => Kind::Tuple(parts.iter().map(|part| self.expr(part)).collect()),
            },
            ExprKind::Block(source) => {
                let mut statements = self.statements(source);
                match statements.pop() {
                    Some(Statement::Expr(only)) if statements.is_empty() => return only,
                    last => Kind::Block(statements.into_iter().chain(last).collect()),
                }
            }
            ExprKind::Cases(cases) => Kind::Cases(self.cases(cases, false)),
            ExprKind::Lambda(params, body) => Kind::Lambda(self.params(params), self.boxed(body)),
            ExprKind::Eta(method) => return self.operand(method),
            ExprKind::New(template) => self.instance(template, expr.span),
            ExprKind::Assign(target, value) => match self.operand(target).kind {
                Kind::Call(target) => Kind::Assign(target, self.boxed(value)),
                _ => Kind::Unsupported("this assignment".into()),
            },
            ExprKind::Ascribe(value, ty) => {
                Kind::Ascribe(Box::new(self.operand(value)), self.ty(ty))
            }
            ExprKind::Spread(_) => Kind::Unsupported("`_*` here".into()),
            ExprKind::If(condition, then, otherwise) => {
                let condition = self.test(condition);
                let [then, otherwise] =
                    [(Some(&**then), true), (otherwise.as_deref(), false)].map(|(arm, outcome)| {
                        self.under(implied(&condition, outcome), |this| this.optional(arm, site))
                    });
                Kind::If(Box::new([condition, then, otherwise]))
            }
            &ExprKind::While { ref condition, ref body, body_first } => Kind::While {
                condition: Box::new(self.test(condition)),
                body: self.boxed(body),
                body_first,
            },
            ExprKind::For { clauses, body, yields } => {
                return self.comprehension(clauses, body, *yields, site);
            }
            ExprKind::Match(subject, cases) => {
                Kind::Match(Box::new(self.operand(subject)), self.cases(cases, false))
            }
            ExprKind::Try { body, handler, finally } => Kind::Try {
                body: self.boxed(body),
                cases: match handler.as_deref().map(|it| &it.kind) {
                    None => Vec::new(),
                    Some(ExprKind::Cases(cases)) => self.cases(cases, true),
                    Some(_) => return self.unsupported("a `catch` without cases", expr.span),
                },
                finally: finally.as_deref().map(|it| self.boxed(it)),
            },
            ExprKind::Throw(exception) => Kind::Throw(self.boxed(exception)),
            ExprKind::Return(value) => {
                Kind::Return(self.owner, Box::new(self.optional(value.as_deref(), site)))
            }
            ExprKind::Other(what) => Kind::Unsupported((*what).into()),
        };
        Expr { site, kind }
    }

    fn select(&mut self, receiver: &tree::Expr<'a>, member: tree::Name<'a>, site: Site) -> Expr {
        let mut receiver = self.operand(receiver);
        if let (Kind::Call(finder), "matchData") = (&mut receiver.kind, member.text)
            && finder.name == "findAllIn"
        {
            finder.name = "findAllMatchIn".into();
            return receiver;
        }
        call(site, Some(receiver), &self.used_name(member.text), self.site(member.span), None)
    }

    fn infix(
        &mut self,
        left: &tree::Expr<'a>,
        operator: tree::Name<'a>,
        right: &tree::Expr<'a>,
        site: Site,
    ) -> Expr {
        let (symbol, symbol_site, left) =
            (operator.text, self.site(operator.span), self.operand(left));
        if let "&&" | "||" = symbol {
            let left = self.condition(left);
            let right = self.under(implied(&left, symbol == "&&"), |this| {
                let right = this.operand(right);
                this.condition(right)
            });
            let sides = Box::new([left, right]);
            return Expr {
                site,
                kind: if symbol == "&&" { Kind::And(sides) } else { Kind::Or(sides) },
            };
        }
        if symbol.ends_with(':') {
            // The right side is the receiver, and yet the left is evaluated first.
            let (first, receiver) = (name(left.site, "<left>"), self.operand(right));
            let pattern = binding(left.site, "<left>".into());
            let definition =
                Statement::Val { pattern, ty: Type::default(), value: left, mutable: false };
            let result = call(site, Some(receiver), symbol, symbol_site, Some(vec![first]));
            return Expr { site, kind: Kind::Block(vec![definition, Statement::Expr(result)]) };
        }
        // Other operators take one argument, so the compiler makes a tuple of several.
        let takes_several =
            symbol.starts_with(char::is_alphabetic) || matches!(symbol, "+" | "-" | "+=" | "-=");
        let args = match &right.kind {
            ExprKind::Brackets(args) if takes_several => self.arguments(args),
            _ => vec![Arg { name: None, value: self.operand(right), spread: false }],
        };
        let method = call(site, Some(left), &self.used_name(symbol), symbol_site, None);
        self.apply(site, method, args)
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
            only.may_be_method = Signature::has(&target.name, FUNCTION);
        }
        if Signature::has(&target.name, DRAINS_RESULT) {
            args.iter_mut().for_each(|arg| drain(&mut arg.value, Drain::AtOnce));
        }
        if Signature::has(&target.name, PREDICATE) && args.len() == 1 {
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

    pub(super) fn arguments(&mut self, args: &[tree::Expr<'a>]) -> Vec<Arg> {
        let lower = |arg: &tree::Expr<'a>| match &arg.kind {
            ExprKind::Assign(left, value) if let ExprKind::Name(name) = left.kind => {
                Arg { name: Some(name.to_owned()), value: self.expr(value), spread: false }
            }
            ExprKind::Spread(values) => Arg { name: None, value: self.expr(values), spread: true },
            _ => Arg { name: None, value: self.expr(arg), spread: false },
        };
        args.iter().map(lower).collect()
    }

    fn instance(&mut self, template: &tree::Template<'a>, span: Span) -> Kind {
        let ([class], None) = (&template.parents[..], &template.body) else {
            return Kind::Anonymous(Box::new(self.anonymous(template, span)));
        };
        let (Type { name: class_name, args: types }, name_site) =
            (self.ty(class), self.site(class.name.span));
        Kind::New(Box::new(Call {
            // The package tells Java's collections from Scala's of the same name.
            receiver: class.owner.map(|owner| name(name_site, &self.used_name(owner))),
            name: class_name,
            name_site,
            types,
            lists: template.args.iter().map(|list| self.arguments(list)).collect(),
            may_be_method: false,
            drain: Drain::Unknown,
        }))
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

    pub(super) fn test(&mut self, condition: &tree::Expr<'a>) -> Expr {
        let condition = self.expr(condition);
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

pub(super) fn binding(site: Site, name: String) -> Pattern {
    Pattern {
        site,
        kind: PatternKind::Bind(name, Box::new(Pattern { site, kind: PatternKind::Any })),
    }
}
