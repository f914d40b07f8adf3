//! A scalar together with how it came from the input rows.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::RowId;
use super::{Cmp, Op, Prim};

/// A term of more operators than this is kept as its value alone.
const LARGEST: u32 = 1200;

#[derive(Clone, Debug)]
pub struct Term {
    /// The value in the run that made the term. `Null` if it threw.
    pub value: Prim,
    node: Option<Arc<Node>>,
}

#[derive(Debug)]
struct Node {
    op: Op,
    args: Box<[Term]>,
    id: u64,
    size: u32,
}

impl<T: Into<Prim>> From<T> for Term {
    fn from(value: T) -> Self {
        Self { value: value.into(), node: None }
    }
}

impl Term {
    pub fn row(row: RowId, text: Prim) -> Self {
        Self::applied(Op::Row(row), Box::default(), text)
    }

    /// The result `value` of `op`, which remembers its operands if any depends on the input.
    pub fn derived(op: Op, args: &[Term], value: Prim) -> Self {
        if args.iter().any(Self::is_symbolic) {
            Self::applied(op, args.into(), value)
        } else {
            value.into()
        }
    }

    /// Applies `op`, which need not have a value.
    pub fn of(op: Op, args: &[Term]) -> Self {
        let values: SmallVec<[Prim; 4]> = args.iter().map(|arg| arg.value.clone()).collect();
        Self::derived(op, args, op.apply(&values).unwrap_or(Prim::Null))
    }

    fn applied(op: Op, args: Box<[Term]>, value: Prim) -> Self {
        let mut hasher = FxHasher::default();
        op.hash(&mut hasher);
        args.iter().for_each(|arg| hasher.write_u64(arg.id().rotate_left(29)));
        let size = args
            .iter()
            .filter_map(|arg| arg.node.as_ref())
            .fold(1, |sum: u32, it| sum.saturating_add(it.size));
        Self { value, node: Some(Arc::new(Node { op, args, id: hasher.finish(), size })) }
    }

    pub fn compare(&self, cmp: Cmp, other: &Term) -> Self {
        Self::of(Op::Compare(cmp), &[self.clone(), other.clone()])
    }

    pub fn negated(&self) -> Self {
        match self.parts() {
            Some((Op::Not, [inner])) => inner.clone(),
            _ => Self::of(Op::Not, std::slice::from_ref(self)),
        }
    }

    /// The condition that this one is `outcome`.
    pub fn being(&self, outcome: bool) -> Self {
        if outcome { self.clone() } else { self.negated() }
    }

    /// `And` or `Or` of the terms, without the constants that make no difference.
    pub fn junction(op: Op, terms: impl IntoIterator<Item = Term>) -> Self {
        let neutral = op == Op::And;
        let mut kept = Vec::new();
        for term in terms {
            if term.is_symbolic() {
                kept.push(term);
            } else if term.value.is_true() != neutral {
                return term;
            }
        }
        if kept.len() == 1 { kept.remove(0) } else { Self::of(op, &kept) }
    }

    /// Whether two lists of scalars are equal.
    pub fn all_equal(left: &[Term], right: &[Term]) -> Self {
        if left.len() != right.len() {
            return false.into();
        }
        let differing =
            left.iter().zip(right).filter(|(a, b)| !a.is_symbolic() || a.id() != b.id());
        Self::junction(Op::And, differing.map(|(a, b)| a.compare(Cmp::Eq, b)))
    }

    pub fn is_symbolic(&self) -> bool {
        self.node.is_some()
    }

    /// The number of operators in it.
    pub fn size(&self) -> u32 {
        self.node.as_ref().map_or(0, |node| node.size)
    }

    pub fn is_too_large(&self) -> bool {
        self.size() > LARGEST
    }

    pub fn constant(&self) -> Self {
        self.value.clone().into()
    }

    pub fn parts(&self) -> Option<(Op, &[Term])> {
        self.node.as_deref().map(|node| (node.op, &*node.args))
    }

    /// The same for terms of the same structure, whatever their values.
    pub fn id(&self) -> u64 {
        if let Some(node) = &self.node {
            return node.id;
        }
        let mut hasher = FxHasher::default();
        (self.value.type_name(), self.value.text(), self.value.hash_code(), self.value.whole())
            .hash(&mut hasher);
        hasher.finish()
    }

    /// The value where `known` gives that of the rows, or `None` if it throws.
    pub fn evaluate(&self, known: &impl Fn(&Term) -> Option<Prim>) -> Option<Prim> {
        let Some((op, args)) = self.parts() else { return Some(self.value.clone()) };
        match (op, known(self)) {
            (_, Some(value)) => Some(value),
            (Op::Row(_), _) => None,
            (Op::Defined, _) => Some(args[0].evaluate(known).is_some().into()),
            _ => op
                .apply(
                    &args
                        .iter()
                        .map(|arg| arg.evaluate(known))
                        .collect::<Option<SmallVec<[_; 4]>>>()?,
                )
                .ok(),
        }
    }

    /// The term with each part replaced for which `swap` gives another.
    pub fn replace(&self, swap: &impl Fn(&Term) -> Option<Term>) -> Self {
        let Some((op, args)) = self.parts() else { return self.clone() };
        swap(self).unwrap_or_else(|| {
            Self::applied(
                op,
                args.iter().map(|arg| arg.replace(swap)).collect(),
                self.value.clone(),
            )
        })
    }

    /// Visits the symbolic parts, outermost first, and those within each for which `visit` is true.
    pub fn walk<'t>(&'t self, visit: &mut impl FnMut(&'t Term) -> bool) {
        if let Some((_, args)) = self.parts()
            && visit(self)
        {
            args.iter().for_each(|arg| arg.walk(visit));
        }
    }

    /// The pieces of a concatenation, or the term alone.
    pub fn pieces(&self) -> Vec<Term> {
        match self.parts() {
            Some((Op::Concat, args)) => args.iter().flat_map(Self::pieces).collect(),
            _ => vec![self.clone()],
        }
    }
}
