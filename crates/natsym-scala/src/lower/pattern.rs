//! Patterns, cases and `for`.

use super::Lowering;
use super::expression::{binding, call, name};
use crate::ir::{Case, Expr, Kind, Pattern, PatternKind, Site, Statement, Type};
use crate::syntax::tree::{self, Clause, ExprKind, PatternKind as Source};

fn is_rest(pattern: &tree::Pattern<'_>) -> bool {
    match &pattern.kind {
        Source::Bind(_, inner) => is_rest(inner),
        other => matches!(other, Source::Rest),
    }
}

impl<'a> Lowering<'_, 'a> {
    /// In a definition a plain name binds, even if it is capitalised.
    pub(super) fn definition_pattern(&mut self, pattern: &tree::Pattern<'a>) -> Pattern {
        match pattern.kind {
            Source::Name { name, .. } => binding(self.site(pattern.span), self.bound_name(name)),
            _ => self.pattern(pattern),
        }
    }

    fn pattern(&mut self, pattern: &tree::Pattern<'a>) -> Pattern {
        let site = self.site(pattern.span);
        let kind = match &pattern.kind {
            Source::Any | Source::Rest => PatternKind::Any,
            Source::Name { binds: true, .. } => return self.definition_pattern(pattern),
            Source::Name { name: text, .. } => {
                PatternKind::Equal(name(site, &self.used_name(text)))
            }
            Source::Bind(name, inner) => {
                PatternKind::Bind(self.bound_name(name), Box::new(self.pattern(inner)))
            }
            Source::Typed(inner, ty) => {
                PatternKind::Typed(Box::new(self.definition_pattern(inner)), self.ty(ty))
            }
            Source::Equal(value) => PatternKind::Equal(self.expr(value)),
            Source::Tuple(parts) => PatternKind::Tuple(self.patterns(parts)),
            Source::Either(choices) => PatternKind::Either(self.patterns(choices)),
            Source::Extract(path, parts) => {
                let (ExprKind::Name(text) | ExprKind::Select(_, tree::Name { text, .. })) =
                    path.kind
                else {
                    return Pattern {
                        site,
                        kind: PatternKind::Equal(self.unsupported("this pattern", path.span)),
                    };
                };
                // The path's names may be defined in other files.
                self.operand(path);
                let mut lowered = self.patterns(parts);
                let rest = lowered.pop_if(|_| parts.last().is_some_and(is_rest)).map(Box::new);
                PatternKind::Extract { name: text.to_owned(), parts: lowered, rest }
            }
        };
        Pattern { site, kind }
    }

    fn patterns(&mut self, patterns: &[tree::Pattern<'a>]) -> Vec<Pattern> {
        patterns.iter().map(|pattern| self.pattern(pattern)).collect()
    }

    pub(super) fn cases(&mut self, cases: &[tree::Case<'a>], handlers: bool) -> Vec<Case> {
        let is_choice = handlers || cases.len() > 1;
        let lower = |case: &tree::Case<'a>| {
            let branch = is_choice.then(|| self.branch(self.site(case.head), true));
            let pattern = self.pattern(&case.pattern);
            let guard = case.guard.as_ref().map(|guard| self.test(guard));
            let body = self.under(branch.map(|it| (it, true)), |this| this.expr(&case.body));
            Case { pattern, guard, body, branch }
        };
        cases.iter().map(lower).collect()
    }

    /// `for` as calls of `flatMap`, `map` and `foreach`.
    pub(super) fn comprehension(
        &mut self,
        clauses: &[Clause<'a>],
        body: &tree::Expr<'a>,
        yields: bool,
        site: Site,
    ) -> Expr {
        let Some((first, rest)) = clauses.split_first() else { return self.expr(body) };
        // What follows a generator gives a collection, unless nothing can drop an element.
        let is_plain = rest.iter().all(|clause| matches!(clause, Clause::Let(..)));
        let nothing = || name(site, "Nil");
        match first {
            Clause::Each(pattern, source) => {
                let (source, pattern) = (self.expr(source), self.definition_pattern(pattern));
                let (name_site, is_refutable) = (pattern.site, can_fail(&pattern));
                let body = self.comprehension(rest, body, yields, site);
                let method = match (yields, is_plain, is_refutable) {
                    (false, ..) => "foreach",
                    (true, false, _) => "flatMap",
                    (true, true, false) => "map",
                    (true, true, true) => "collect",
                };
                let mut cases = vec![Case { pattern, guard: None, body, branch: None }];
                if is_refutable && method != "collect" {
                    let pattern = Pattern { site, kind: PatternKind::Any };
                    cases.push(Case { pattern, guard: None, body: nothing(), branch: None });
                }
                let function = Expr { site, kind: Kind::Cases(cases) };
                call(site, Some(source), method, name_site, Some(vec![function]))
            }
            Clause::Let(pattern, value) => {
                let (value, pattern) = (self.expr(value), self.definition_pattern(pattern));
                let definition =
                    Statement::Val { pattern, ty: Type::default(), value, mutable: false };
                let rest = Statement::Expr(self.comprehension(rest, body, yields, site));
                Expr { site, kind: Kind::Block(vec![definition, rest]) }
            }
            Clause::If(guard) => {
                let (condition, mut kept) =
                    (self.test(guard), self.comprehension(rest, body, yields, site));
                if is_plain {
                    kept = call(site, None, "Some", site, Some(vec![kept]));
                }
                Expr { site, kind: Kind::If(Box::new([condition, kept, nothing()])) }
            }
        }
    }
}

fn can_fail(pattern: &Pattern) -> bool {
    match &pattern.kind {
        PatternKind::Any => false,
        PatternKind::Bind(_, inner) | PatternKind::Typed(inner, _) => can_fail(inner),
        PatternKind::Tuple(parts) => parts.iter().any(can_fail),
        _ => true,
    }
}
