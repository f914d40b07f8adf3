//! Equality and hash codes, as Scala has them. Hash codes decide the order of output.

use std::rc::Rc;

use super::native::Native;
use super::spark::Partitioner;
use super::value::{Env, Item, SeqKind, Value};
use super::{Eval, Machine};
use crate::SparkVersion;
use crate::ir::Site;
use crate::jvm::{ordered_hash, product_hash, unordered_hash};
use crate::keys::Key;
use natsym_core::scalar::{Num, Op, Prim, Term};

/// The member that holds an instance's own hash code, and its number among those with that code.
pub const IDENTITY: &str = "<identity>";

impl<'p> Machine<'p> {
    /// Settles which earlier instances the class's own `equals` takes this one for, as keys are
    /// compared without running the job's code.
    pub(super) fn identify(&mut self, object: &Env<'p>, site: Site) -> Eval<'p, ()> {
        let this = Value::Object(object.clone());
        if !this.has_own_hash() {
            return Ok(());
        }
        let pause = self.recorder.pause();
        let identity = self.identity_of(&this, site);
        self.recorder.resume(pause);
        self.recorder.loosen();
        self.declare(object, IDENTITY, Item::Value(identity?));
        Ok(())
    }

    fn identity_of(&mut self, this: &Value<'p>, site: Site) -> Eval<'p> {
        let hash = self.member(this, "hashCode", site)?;
        let hash = hash.prim().and_then(Prim::whole).unwrap_or(0) as i32;
        let known = self.identities.get(&hash).cloned().unwrap_or_default();
        for (at, other) in known.iter().enumerate() {
            let is_equal = other.type_name() == this.type_name()
                && self
                    .send(this, "equals", vec![other.clone()], site)?
                    .prim()
                    .is_some_and(Prim::is_true);
            if is_equal {
                return Ok(Value::pair(hash.into(), at.into()));
            }
        }
        self.identities.entry(hash).or_default().push(this.clone());
        Ok(Value::pair(hash.into(), known.len().into()))
    }
}

impl<'p> Value<'p> {
    /// The kind and the parts of a value that is compared by them.
    fn structure(&self) -> Option<(&'p str, Vec<Self>)> {
        match self {
            Self::Product(name, parts) => Some((name, parts.to_vec())),
            Self::Seq(seq) if !matches!(seq.kind, SeqKind::Array | SeqKind::Iterator) => {
                Some(("Seq", seq.items().to_vec()))
            }
            Self::Object(scope) => match scope.own(IDENTITY).map(|slot| slot.item) {
                Some(Item::Value(Self::Product(_, parts))) => Some((IDENTITY, parts.to_vec())),
                _ => scope.as_case(),
            },
            Self::Table(table) => {
                let mut items = table.in_order_of_insertion();
                items.sort_by_cached_key(Key::digest);
                Some((table.name(), items))
            }
            Self::Library(name) => Some((name, Vec::new())),
            Self::Native(native) => match &**native {
                Native::Java(java) => java.inner.structure(),
                Native::Entry(key, value) => Some(("Entry", vec![key.clone(), value.clone()])),
                Native::Vector(items) => items.structure(),
                Native::Partitioner(Partitioner::Hash(count)) => {
                    Some(("Hash", vec![(*count).into()]))
                }
                Native::Member(name, id) => {
                    Some(("Member", vec![name.clone().into(), (*id).into()]))
                }
                Native::Json(json) => Some(("JSON", vec![json.text.clone().into()])),
                Native::Date(_, millis) => Some(("Date", vec![millis.clone().into()])),
                Native::Named(name, number) => {
                    Some(("Named", vec![name.clone().into(), number.clone().into()]))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn address(&self) -> usize {
        match self {
            Self::Seq(it) => Rc::as_ptr(it).addr(),
            Self::Object(it) => Rc::as_ptr(it).addr(),
            Self::Function(it) => Rc::as_ptr(it).addr(),
            Self::Rdd(it) => Rc::as_ptr(it).addr(),
            Self::Native(it) => Rc::as_ptr(it).addr(),
            _ => 0,
        }
    }

    /// Scalars that are all equal just when the values are.
    pub fn leaves(&self) -> Vec<Term> {
        match (self, self.structure()) {
            (Self::Scalar(term), _) => vec![term.clone()],
            (Self::Native(native), _) if let Native::Big(big) = &**native => vec![big.key()],
            (Self::Native(native), _) if let Native::Decimal(number, _) = &**native => {
                vec![number.clone()]
            }
            (_, Some((name, parts))) => {
                [name.into()].into_iter().chain(parts.iter().flat_map(Self::leaves)).collect()
            }
            _ => vec![(self.address() as i64).into()],
        }
    }

    /// The condition that `==` holds.
    pub fn equality(&self, other: &Self) -> Term {
        Term::all_equal(&self.leaves(), &other.leaves())
    }

    /// Whether the two are one key of a map.
    pub fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Scalar(a), Self::Scalar(b)) if a.value == b.value => true,
            (Self::Product(a, left), Self::Product(b, right)) => {
                a == b
                    && left.len() == right.len()
                    && left.iter().zip(&**right).all(|(a, b)| a.same(b))
            }
            _ => self.equality(other).value.is_true(),
        }
    }

    pub fn is_symbolic(&self) -> bool {
        match self {
            Self::Scalar(term) => term.is_symbolic(),
            _ => self.leaves().iter().any(Term::is_symbolic),
        }
    }

    /// Whether its hash code is the same in every run, and not an address.
    pub fn has_own_hash(&self) -> bool {
        self.structure().is_some()
            || matches!(self, Self::Object(it) if it.own("hashCode").is_some())
    }

    /// Java's `hashCode`.
    pub fn hash_code(&self, spark: SparkVersion) -> i32 {
        if let Self::Scalar(term) = self {
            return term.value.hash_code();
        }
        if let Self::Native(native) = self {
            match &**native {
                Native::Big(big) => return Self::from(big.key()).scala_hash(spark),
                Native::Decimal(number, _) => return Self::from(number.clone()).scala_hash(spark),
                Native::Member(_, id) => return *id,
                _ => {}
            }
        }
        let Some((name, parts)) = self.structure() else { return 0 };
        let hashes = Vec::from_iter(parts.iter().map(|part| part.scala_hash(spark)));
        match (name, self) {
            (IDENTITY, _) => hashes[0],
            (_, Self::Table(_)) => unordered_hash(name, &hashes, spark),
            ("Seq", _) => ordered_hash(&hashes, spark),
            ("", _) => product_hash(&self.type_name(), &hashes, spark),
            _ => product_hash(name, &hashes, spark),
        }
    }

    /// Scala's `##`, which is the same for equal numbers of any type.
    pub fn scala_hash(&self, spark: SparkVersion) -> i32 {
        let narrowed = |prim: &Prim| {
            let narrower =
                [Num::Int, Num::Long, Num::Float].into_iter().filter_map(|num| prim.cast(num));
            let equal = |it: &Prim| {
                Op::CompareTo.apply(&[it.clone(), prim.clone()]).is_ok_and(|it| it == Prim::Int(0))
            };
            narrower.into_iter().find(equal).map(|it| it.hash_code())
        };
        self.prim().and_then(narrowed).unwrap_or_else(|| self.hash_code(spark))
    }
}

impl Key for Value<'_> {
    fn digest(&self) -> i32 {
        self.scala_hash(SparkVersion::Three)
    }

    fn is_same_key(&self, other: &Self) -> bool {
        self.same(other)
    }
}
