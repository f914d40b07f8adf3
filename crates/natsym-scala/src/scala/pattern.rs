//! Patterns, cases and `for`.

use tree_sitter::Node;

use super::expression::{call, name};
use super::{Lowering, child, children, field, fields};
use crate::ir::{Case, Expr, Kind, Pattern, PatternKind, Site, Statement, Type};

impl Lowering<'_> {
    /// In a definition a plain name binds, even if it is capitalised.
    pub(super) fn definition_pattern(&mut self, node: Node<'_>) -> Pattern {
        match node.kind() {
            "identifier" => binding(self.site(node), self.bound_name(Some(node))),
            _ => self.pattern(node),
        }
    }

    fn pattern(&mut self, node: Node<'_>) -> Pattern {
        let (site, parts) = (self.site(node), children(node));
        let inner = |this: &mut Self| match field(node, "pattern") {
            Some(inner) => Box::new(this.pattern(inner)),
            None => Box::new(Pattern { site, kind: PatternKind::Any }),
        };
        let kind = match node.kind() {
            "wildcard" => PatternKind::Any,
            "identifier"
                if self.source(node).starts_with(|c: char| c.is_lowercase() || c == '_') =>
            {
                return self.definition_pattern(node);
            }
            "tuple_pattern" if parts.len() == 1 => return self.pattern(parts[0]),
            "tuple_pattern" => PatternKind::Tuple(self.patterns(&parts)),
            "alternative_pattern" => PatternKind::Either(self.patterns(&parts)),
            "capture_pattern" => {
                PatternKind::Bind(self.bound_name(field(node, "name")), inner(self))
            }
            "typed_pattern" => PatternKind::Typed(inner(self), self.ty(field(node, "type"))),
            "repeat_pattern" => return *inner(self),
            "case_class_pattern" => {
                let mut parts = fields(node, "pattern");
                let rest = parts.pop_if(|last| self.source(*last).ends_with('*'));
                PatternKind::Extract {
                    name: self.ty(field(node, "type")).name,
                    parts: self.patterns(&parts),
                    rest: rest.map(|rest| Box::new(self.pattern(rest))),
                }
            }
            "infix_pattern" => return self.infix_pattern(node, None),
            _ => PatternKind::Equal(self.expr(node)),
        };
        Pattern { site, kind }
    }

    /// The grammar nests `a :: b :: c` to the left, and Scala to the right.
    fn infix_pattern(&mut self, node: Node<'_>, tail: Option<(String, Pattern)>) -> Pattern {
        let site = self.site(node);
        let join = |head: Pattern, tail: Option<(String, Pattern)>| match tail {
            Some((name, tail)) => Pattern {
                site,
                kind: PatternKind::Extract { name, parts: vec![head, tail], rest: None },
            },
            None => head,
        };
        match (node.kind(), &children(node)[..]) {
            ("infix_pattern", &[left, operator, right]) => {
                let right = join(self.pattern(right), tail);
                self.infix_pattern(left, Some((self.source(operator).to_owned(), right)))
            }
            ("infix_pattern", _) => {
                Pattern { site, kind: PatternKind::Equal(self.unsupported(node)) }
            }
            _ => join(self.pattern(node), tail),
        }
    }

    fn patterns(&mut self, nodes: &[Node<'_>]) -> Vec<Pattern> {
        nodes.iter().map(|&node| self.pattern(node)).collect()
    }

    pub(super) fn cases(&mut self, block: Node<'_>, handlers: bool) -> Vec<Case> {
        let clauses = children(block);
        let is_choice = handlers || clauses.len() > 1;
        let lower = |clause: &Node<'_>| {
            let pattern = field(*clause, "pattern")?;
            let guard = child(*clause, "guard");
            let site = self.stretch(clause.start_byte(), guard.unwrap_or(pattern).end_byte());
            let branch = is_choice.then(|| self.branch(site, true));
            let pattern = self.pattern(pattern);
            let guard = guard.map(|guard| self.test(guard, "condition"));
            let body = self.under(branch.map(|it| (it, true)), |this| {
                this.block(*clause, &fields(*clause, "body"))
            });
            Some(Case { pattern, guard, body, branch })
        };
        clauses.iter().filter_map(lower).collect()
    }

    /// `for` as calls of `flatMap`, `map` and `foreach`.
    pub(super) fn comprehension(&mut self, node: Node<'_>) -> Expr {
        let mut clauses = Vec::new();
        for enumerator in fields(node, "enumerators").into_iter().flat_map(children) {
            let parts = children(enumerator);
            let (guards, sides): (Vec<_>, Vec<_>) =
                parts.iter().partition(|part| part.kind() == "guard");
            if let [pattern, value] = sides[..] {
                let is_generator = child(enumerator, "=").is_none();
                clauses.push(if is_generator {
                    Clause::Each(pattern, value)
                } else {
                    Clause::Let(pattern, value)
                });
            }
            clauses.extend(guards.into_iter().map(Clause::If));
        }
        self.clauses(node, &clauses, child(node, "yield").is_some())
    }

    fn clauses(&mut self, node: Node<'_>, clauses: &[Clause<'_>], yields: bool) -> Expr {
        let site = self.site(node);
        let Some((first, rest)) = clauses.split_first() else { return self.part(node, "body") };
        // What follows a generator gives a collection, unless nothing can drop an element.
        let is_plain =
            |rest: &[Clause<'_>]| rest.iter().all(|clause| matches!(clause, Clause::Let(..)));
        let nothing = || name(site, "Nil");
        match *first {
            Clause::Each(pattern, source) => {
                let (source, pattern) = (self.expr(source), self.definition_pattern(pattern));
                let body = self.clauses(node, rest, yields);
                let method = match (yields, is_plain(rest)) {
                    (false, _) => "foreach",
                    (true, true) => "map",
                    (true, false) => "flatMap",
                };
                let (method, mut cases) =
                    (method, vec![Case { pattern, guard: None, body, branch: None }]);
                let refutable = can_fail(&cases[0].pattern);
                if refutable && method != "map" {
                    let pattern = Pattern { site, kind: PatternKind::Any };
                    cases.push(Case { pattern, guard: None, body: nothing(), branch: None });
                }
                let method = if refutable && method == "map" { "collect" } else { method };
                let function = Expr { site, kind: Kind::Cases(cases) };
                call(site, Some(source), method, self.site(first.node()), Some(vec![function]))
            }
            Clause::Let(pattern, value) => {
                let (value, pattern) = (self.expr(value), self.definition_pattern(pattern));
                let definition =
                    Statement::Val { pattern, ty: Type::default(), value, mutable: false };
                Expr {
                    site,
                    kind: Kind::Block(vec![
                        definition,
                        Statement::Expr(self.clauses(node, rest, yields)),
                    ]),
                }
            }
            Clause::If(guard) => {
                let (condition, mut kept) =
                    (self.test(guard, "condition"), self.clauses(node, rest, yields));
                if is_plain(rest) {
                    kept = call(site, None, "Some", site, Some(vec![kept]));
                }
                Expr { site, kind: Kind::If(Box::new([condition, kept, nothing()])) }
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Clause<'t> {
    Each(Node<'t>, Node<'t>),
    Let(Node<'t>, Node<'t>),
    If(Node<'t>),
}

impl<'t> Clause<'t> {
    fn node(self) -> Node<'t> {
        let (Self::Each(node, _) | Self::Let(node, _) | Self::If(node)) = self;
        node
    }
}

fn binding(site: Site, name: String) -> Pattern {
    Pattern {
        site,
        kind: PatternKind::Bind(name, Box::new(Pattern { site, kind: PatternKind::Any })),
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
