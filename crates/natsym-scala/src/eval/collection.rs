//! The methods that every collection has, written once on a list of elements.

use super::sequence::converted_kind;
use super::{Entries, Eval, Invocation, Machine, SeqKind, TableKind, Value, throw};
use crate::ir::Site;
use crate::signature::{NEW_TYPE, Signature};
use natsym_core::scalar::{Op, Prim, Term};

type Items<'p> = Vec<Value<'p>>;

impl<'p> Machine<'p> {
    pub(super) fn collection_method(
        &mut self,
        kind: SeqKind,
        items: Items<'p>,
        owner: &str,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        if let Some(answer) = self.summarise(&items, invocation)? {
            return Ok(answer);
        }
        if let Some(parts) = self.regroup(kind, &items, invocation)? {
            return Ok(parts);
        }
        if let (Some(kind), []) =
            (converted_kind(invocation.name, kind, self.program.spark), &invocation.args[..])
        {
            return Ok(self.seq(kind, items));
        }
        let new_type = Signature::has(invocation.name, NEW_TYPE);
        let items = self.transform(items, invocation)?.ok_or_else(|| invocation.unknown(owner))?;
        Ok(self.seq(kind.derived(new_type, self.program.spark), items))
    }

    fn count_of(&mut self, term: &Term) -> usize {
        self.recorder.concretize(term).whole().unwrap_or(0).max(0) as usize
    }

    /// The index of the first element for which the predicate is `wanted`.
    fn search(
        &mut self,
        items: &[Value<'p>],
        predicate: &Value<'p>,
        wanted: bool,
        site: Site,
    ) -> Eval<'p, Option<usize>> {
        for (at, item) in items.iter().enumerate() {
            if self.accepts(predicate, item, site)? == wanted {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    fn partition(
        &mut self,
        items: &[Value<'p>],
        predicate: &Value<'p>,
        site: Site,
    ) -> Eval<'p, [Items<'p>; 2]> {
        let mut halves = [Vec::new(), Vec::new()];
        for item in items {
            halves[usize::from(!self.accepts(predicate, item, site)?)].push(item.clone());
        }
        Ok(halves)
    }

    pub fn keyed(
        &mut self,
        items: Items<'p>,
        key: Option<&Value<'p>>,
        site: Site,
    ) -> Eval<'p, Vec<(Value<'p>, Value<'p>)>> {
        let pair = |item: Value<'p>| {
            Ok((
                key.map_or(Ok(item.clone()), |key| self.apply(key, vec![item.clone()], site))?,
                item,
            ))
        };
        items.into_iter().map(pair).collect()
    }

    pub fn fold(
        &mut self,
        zero: Value<'p>,
        items: impl IntoIterator<Item = Value<'p>>,
        function: &Value<'p>,
        site: Site,
    ) -> Eval<'p> {
        items.into_iter().try_fold(zero, |sum, item| {
            let next = self.apply(function, vec![sum.clone(), item], site)?;
            Ok(self.widen_like(next, &sum))
        })
    }

    /// Methods that give a collection of the same sort.
    fn transform(
        &mut self,
        mut items: Items<'p>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p, Option<Items<'p>>> {
        let (site, length) = (invocation.site, items.len());
        let sorted = |machine: &mut Self, items, key, ordering: Option<Value<'p>>| {
            let keyed = machine.keyed(items, key, site)?;
            machine
                .sort(keyed, ordering.as_ref(), site)
                .map(|it| it.into_iter().map(|it| it.1).collect::<Vec<_>>())
        };
        match (invocation.name, &invocation.args[..]) {
            ("map", [function]) => {
                items =
                    self.keyed(items, Some(function), site)?.into_iter().map(|it| it.0).collect()
            }
            ("flatMap" | "flatten", function) => {
                for item in std::mem::take(&mut items) {
                    let inner = function
                        .first()
                        .map_or(Ok(item.clone()), |it| self.apply(it, vec![item], site))?;
                    items.append(&mut self.elements(&inner, site)?);
                }
            }
            ("collect", [function]) => {
                for item in std::mem::take(&mut items) {
                    items.extend(self.apply_partial(function, &item, site)?);
                }
            }
            ("filter" | "withFilter", [predicate]) => {
                [items, _] = self.partition(&items, predicate, site)?
            }
            ("filterNot", [predicate]) => [_, items] = self.partition(&items, predicate, site)?,
            ("takeWhile", [predicate]) => {
                items.truncate(self.search(&items, predicate, false, site)?.unwrap_or(length))
            }
            ("dropWhile", [predicate]) => {
                _ = items.drain(..self.search(&items, predicate, false, site)?.unwrap_or(length))
            }
            ("take", [Value::Scalar(count)]) => {
                let most = self.count_of(count);
                self.recorder.limit(most, length, invocation.name_site);
                items.truncate(most);
            }
            ("drop", [Value::Scalar(count)]) => _ = items.drain(..self.count_of(count).min(length)),
            ("takeRight", [Value::Scalar(count)]) => {
                _ = items.drain(..length.saturating_sub(self.count_of(count)))
            }
            ("dropRight", [Value::Scalar(count)]) => {
                items.truncate(length.saturating_sub(self.count_of(count)))
            }
            ("slice", [Value::Scalar(from), Value::Scalar(until)]) => {
                items = items
                    .into_iter()
                    .take(self.count_of(until))
                    .skip(self.count_of(from))
                    .collect();
            }
            ("tail" | "init", []) if items.is_empty() => {
                return Err(throw(
                    "UnsupportedOperationException",
                    format!("empty.{}", invocation.name),
                    site,
                ));
            }
            ("tail", []) => _ = items.remove(0),
            ("init", []) => _ = items.pop(),
            ("reverse", []) => items.reverse(),
            ("-" | "--", [gone]) => {
                let gone = if invocation.name == "-" {
                    vec![gone.clone()]
                } else {
                    self.elements(gone, site)?
                };
                let rest = invocation.instead("diff", vec![self.seq(SeqKind::List, gone)]);
                return self.transform(items, &rest);
            }
            ("patch", [Value::Scalar(from), new, Value::Scalar(count)]) => {
                let from = self.count_of(from).min(length);
                let until = (from + self.count_of(count)).min(length);
                items.splice(from..until, self.elements(new, site)?);
            }
            ("sorted" | "sortWith", ordering) => {
                items = sorted(self, items, None, invocation.ordering(ordering.first()))?
            }
            ("sortBy", [key, ordering @ ..]) => {
                items = sorted(self, items, Some(key), invocation.ordering(ordering.first()))?
            }
            ("distinct", []) => {
                items = self.entries(items, true, site)?.iter().map(|it| it.0.clone()).collect()
            }
            ("++" | "union" | "concat", [more]) => items.append(&mut self.elements(more, site)?),
            (":::" | "++:", [more]) => _ = items.splice(..0, self.elements(more, site)?),
            (":+", [item]) => items.push(item.clone()),
            ("::" | "+:", [item]) => items.insert(0, item.clone()),
            ("padTo", [Value::Scalar(count), item]) => {
                items.resize(self.bounded(count, site)?.max(length), item.clone())
            }
            ("updated", [Value::Scalar(at), item]) => {
                self.index(
                    &self.new_seq(SeqKind::List, items.clone()),
                    at,
                    "IndexOutOfBoundsException",
                    site,
                )?;
                items[self.count_of(at)] = item.clone();
            }
            ("diff" | "intersect", [other]) => {
                let mut others = self.elements(other, site)?;
                self.recorder.loosen();
                items.retain(|item| {
                    let found =
                        others.iter().position(|it| it.same(item)).map(|at| others.swap_remove(at));
                    found.is_some() == (invocation.name == "intersect")
                });
            }
            ("zip", [other]) => {
                items = items
                    .into_iter()
                    .zip(self.enough_of(other, length, site)?)
                    .map(|(a, b)| Value::pair(a, b))
                    .collect()
            }
            ("zipAll", [other, left, right]) => {
                let mut others = self.elements(other, site)?;
                others.resize(length.max(others.len()), right.clone());
                items.resize(others.len(), left.clone());
                items = items.into_iter().zip(others).map(|(a, b)| Value::pair(a, b)).collect();
            }
            ("zipWithIndex", []) => {
                items = items
                    .into_iter()
                    .enumerate()
                    .map(|(at, it)| Value::pair(it, at.into()))
                    .collect()
            }
            ("scanRight", [zero, function]) => {
                items.push(zero.clone());
                for at in (0..length).rev() {
                    items[at] = self.apply(function, items[at..at + 2].to_vec(), site)?;
                }
            }
            ("scanLeft" | "scan", [zero, function]) => {
                items.insert(0, zero.clone());
                for at in 1..=length {
                    items[at] =
                        self.fold(items[at - 1].clone(), [items[at].clone()], function, site)?;
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(items))
    }

    /// Methods that give several collections, or one of another sort.
    fn regroup(
        &mut self,
        kind: SeqKind,
        items: &[Value<'p>],
        invocation: &Invocation<'p>,
    ) -> Eval<'p, Option<Value<'p>>> {
        let (site, part_kind) = (
            invocation.site,
            if kind == SeqKind::Iterator {
                SeqKind::List
            } else {
                kind.derived(false, self.program.spark)
            },
        );
        let halves = |machine: &Self, [a, b]: [Items<'p>; 2]| {
            let kind = if kind == SeqKind::Iterator { kind } else { part_kind };
            Value::pair(machine.seq(kind, a), machine.seq(kind, b))
        };
        let split_at = |at: usize| [items[..at].to_vec(), items[at..].to_vec()];
        Ok(Some(match (invocation.name, &invocation.args[..]) {
            ("toSet" | "toMap", []) => {
                self.table(TableKind::Immutable, invocation.name == "toSet", items.to_vec(), site)?
            }
            ("indices", []) => {
                self.seq(SeqKind::Range, (0..items.len()).map(Value::from).collect())
            }
            ("partition", [predicate]) => {
                self.partition(items, predicate, site).map(|it| halves(self, it))?
            }
            ("span", [predicate]) => self
                .search(items, predicate, false, site)
                .map(|at| halves(self, split_at(at.unwrap_or(items.len()))))?,
            ("splitAt", [Value::Scalar(at)]) => {
                let at = self.count_of(at).min(items.len());
                halves(self, split_at(at))
            }
            ("unzip", []) => {
                let (a, b) = items
                    .iter()
                    .map(|item| self.pair(item, site))
                    .collect::<Eval<'p, (Vec<_>, Vec<_>)>>()?;
                halves(self, [a, b])
            }
            ("unzip3" | "transpose", []) => {
                let mut columns: Vec<Items<'p>> =
                    vec![Vec::new(); if invocation.name == "unzip3" { 3 } else { 0 }];
                for (at, item) in items.iter().enumerate() {
                    let row = match item {
                        Value::Product("", parts) => parts.to_vec(),
                        _ => self.elements(item, site)?,
                    };
                    if at == 0 {
                        columns.resize(row.len(), Vec::new());
                    } else if row.len() != columns.len() {
                        return Err(super::unsupported(
                            "transposing rows of several lengths",
                            site,
                        ));
                    }
                    columns.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
                }
                let columns = columns.into_iter().map(|it| self.seq(part_kind, it)).collect();
                if invocation.name == "unzip3" {
                    Value::tupled(columns)
                } else {
                    self.seq(part_kind, columns)
                }
            }
            ("permutations", []) => {
                let mut groups = Entries::<_, Items<'p>>::default();
                items
                    .iter()
                    .for_each(|item| groups.entry(item.clone(), Vec::new).push(item.clone()));
                let mut orders: Vec<Vec<usize>> = vec![Vec::new()];
                for _ in items {
                    let longer = |order: &Vec<usize>| {
                        let is_left = |&at: &usize| {
                            order.iter().filter(|&&it| it == at).count() < groups.list[at].1.len()
                        };
                        Vec::from_iter(
                            (0..groups.list.len())
                                .filter(is_left)
                                .map(|at| [&order[..], &[at]].concat()),
                        )
                    };
                    self.spend(orders.len() * items.len() * items.len(), site)?;
                    orders = orders.iter().flat_map(longer).collect();
                }
                let arranged = |order: Vec<usize>| {
                    self.seq(part_kind, order.iter().map(|&at| groups.list[at].0.clone()).collect())
                };
                self.seq(SeqKind::Iterator, orders.into_iter().map(arranged).collect())
            }
            ("tails" | "inits", []) => {
                self.spend(items.len() * items.len() / 8, site)?;
                let part = |at| {
                    if invocation.name == "tails" {
                        &items[at..]
                    } else {
                        &items[..items.len() - at]
                    }
                };
                let parts = (0..=items.len()).map(|at| self.seq(part_kind, part(at).to_vec()));
                self.seq(SeqKind::Iterator, parts.collect())
            }
            ("reverseIterator", []) => {
                self.seq(SeqKind::Iterator, items.iter().rev().cloned().collect())
            }
            ("groupBy", [key]) => {
                let mut groups = Entries::<_, Items<'p>>::default();
                for (key, item) in self.keyed(items.to_vec(), Some(key), site)? {
                    self.recorder.loosen_if(key.is_symbolic());
                    groups.entry(key, Vec::new).push(item);
                }
                let pairs = groups
                    .list
                    .into_iter()
                    .map(|(key, group)| Value::pair(key, self.seq(part_kind, group)))
                    .collect();
                self.groups(pairs, kind, site)?
            }
            ("sliding" | "grouped", [Value::Scalar(size), step @ ..]) => {
                let size = self.count_of(size).max(1);
                let step = step.first().and_then(Value::term).map(|it| self.count_of(it).max(1));
                let starts = (0..items.len())
                    .step_by(step.unwrap_or(if invocation.name == "sliding" { 1 } else { size }));
                let mut windows = Vec::new();
                for start in starts {
                    windows.push(
                        self.seq(part_kind, items[start..items.len().min(start + size)].to_vec()),
                    );
                    if start + size >= items.len() {
                        break;
                    }
                }
                self.seq(SeqKind::Iterator, windows)
            }
            ("combinations", [Value::Scalar(size)]) => {
                let mut counts = Entries::<_, usize>::default();
                items.iter().for_each(|item| *counts.entry(item.clone(), || 0) += 1);
                let (size, mut partial) = (self.count_of(size), vec![Vec::new()]);
                for (item, count) in counts.list {
                    let extend = |chosen: Items<'p>| {
                        let item = item.clone();
                        (0..=count.min(size - chosen.len()))
                            .rev()
                            .map(move |times| [chosen.clone(), vec![item.clone(); times]].concat())
                    };
                    partial = partial.into_iter().flat_map(extend).collect();
                    self.spend(partial.len(), site)?;
                }
                let whole = partial.into_iter().filter(|chosen| chosen.len() == size);
                self.seq(
                    SeqKind::Iterator,
                    whole.map(|chosen| self.seq(part_kind, chosen)).collect(),
                )
            }
            _ => return Ok(None),
        }))
    }

    /// Methods that give one value.
    pub fn summarise(
        &mut self,
        items: &[Value<'p>],
        invocation: &Invocation<'p>,
    ) -> Eval<'p, Option<Value<'p>>> {
        let site = invocation.site;
        let each = || items.iter().cloned();
        let first = || {
            items.first().cloned().ok_or_else(|| {
                throw("UnsupportedOperationException", format!("empty.{}", invocation.name), site)
            })
        };
        let index = |at: Option<usize>| Value::from(at.map_or(-1, |at| at as i32));
        Ok(Some(match (invocation.name, &invocation.args[..]) {
            ("size" | "length", []) => items.len().into(),
            ("isEmpty", []) => items.is_empty().into(),
            ("nonEmpty", []) => (!items.is_empty()).into(),
            ("head" | "last", []) if items.is_empty() => {
                return Err(throw("NoSuchElementException", "the collection is empty", site));
            }
            ("head", []) => first()?,
            ("last", []) => items[items.len() - 1].clone(),
            ("headOption", []) => Value::option(each().next()),
            ("lastOption", []) => Value::option(each().next_back()),
            ("foreach", [function]) => each()
                .try_for_each(|item| self.apply(function, vec![item], site).map(drop))
                .map(|()| Value::unit())?,
            ("exists", [predicate]) => self.search(items, predicate, true, site)?.is_some().into(),
            ("forall", [predicate]) => self.search(items, predicate, false, site)?.is_none().into(),
            ("find", [predicate]) => Value::option(
                self.search(items, predicate, true, site)?.map(|at| items[at].clone()),
            ),
            ("indexWhere", [predicate]) => index(self.search(items, predicate, true, site)?),
            ("lastIndexWhere", [predicate]) => {
                let found = self.search(&Vec::from_iter(each().rev()), predicate, true, site)?;
                index(found.map(|at| items.len() - 1 - at))
            }
            ("prefixLength", [predicate]) => {
                self.search(items, predicate, false, site)?.unwrap_or(items.len()).into()
            }
            ("corresponds", [other, predicate]) => {
                let others = self.elements(other, site)?;
                let is_as_long = others.len() == items.len();
                let pairs = Vec::from_iter(each().zip(others).map(|(a, b)| Value::pair(a, b)));
                (self.search(&pairs, predicate, false, site)?.is_none() && is_as_long).into()
            }
            ("indexOfSlice" | "containsSlice", [part]) => {
                let part = self.elements(part, site)?;
                self.spend(items.len() * part.len(), site)?;
                let wanted = Value::Product("", part.as_slice().into());
                let found = (0..(items.len() + 1).saturating_sub(part.len())).find(|&at| {
                    self.recorder.decide(
                        &wanted.equality(&Value::Product("", items[at..][..part.len()].into())),
                        site,
                    )
                });
                if invocation.name == "indexOfSlice" {
                    index(found)
                } else {
                    found.is_some().into()
                }
            }
            ("lengthCompare", [count]) => {
                self.send(&items.len().into(), "compare", vec![count.clone()], site)?
            }
            ("startsWith", [prefix]) => {
                let count = self.elements(prefix, site)?.len().min(items.len());
                return self.summarise(
                    &items[..count],
                    &invocation.instead("sameElements", invocation.args.clone()),
                );
            }
            ("reduceRight", [function]) => {
                first()?;
                let (rest, last) = items.split_at(items.len() - 1);
                return self.summarise(
                    rest,
                    &invocation.instead("foldRight", vec![last[0].clone(), function.clone()]),
                );
            }
            ("count", [predicate]) => {
                self.recorder.loosen();
                self.partition(items, predicate, site)?[0].len().into()
            }
            ("collectFirst", [function]) => Value::option(
                items
                    .iter()
                    .find_map(|item| self.apply_partial(function, item, site).transpose())
                    .transpose()?,
            ),
            ("contains", [wanted]) => {
                Term::junction(Op::Or, items.iter().map(|item| wanted.equality(item))).into()
            }
            ("indexOf", [wanted]) => index(
                items.iter().position(|item| self.recorder.decide(&wanted.equality(item), site)),
            ),
            ("lastIndexOf", [wanted]) => index(
                items.iter().rposition(|item| self.recorder.decide(&wanted.equality(item), site)),
            ),
            ("sameElements", [other]) => {
                let others = self.elements(other, site)?;
                self.seq(SeqKind::List, items.to_vec())
                    .equality(&self.seq(SeqKind::List, others))
                    .into()
            }
            ("mkString", [] | [_] | [_, _, _]) if let Some(signs) = invocation.terms() => {
                let signs = signs.try_into().unwrap_or_else(|it: Vec<Term>| {
                    ["".into(), it.first().cloned().unwrap_or("".into()), "".into()]
                });
                self.join(items, signs, site)?.into()
            }
            ("foldLeft" | "fold" | "/:" | "aggregate", [zero, function, ..]) => {
                self.fold(zero.clone(), each(), function, site)?
            }
            ("foldRight" | ":\\", [zero, function]) => each()
                .rev()
                .try_fold(zero.clone(), |sum, item| self.apply(function, vec![item, sum], site))?,
            ("reduceOption" | "reduceLeftOption", [_]) if items.is_empty() => Value::option(None),
            ("reduceOption" | "reduceLeftOption", [function]) => {
                Value::wrap("Some", self.fold(first()?, each().skip(1), function, site)?)
            }
            ("reduce" | "reduceLeft" | "treeReduce", [function, ..]) => {
                self.fold(first()?, each().skip(1), function, site)?
            }
            ("sum" | "product", []) => {
                let (operator, mut rest) =
                    (if invocation.name == "sum" { "+" } else { "*" }, each());
                let start = rest.next().ok_or_else(|| {
                    self.beyond(
                        &format!("the `{}` of no elements of an undeclared type", invocation.name),
                        site,
                    )
                })?;
                rest.try_fold(start, |sum, item| self.send(&sum, operator, vec![item], site))?
            }
            ("max" | "min", [])
                if invocation.implicit.is_none()
                    && items.iter().all(|item| {
                        item.prim().and_then(Prim::real).is_some_and(|it| !it.is_nan())
                    }) =>
            {
                let is_char = matches!(first()?.prim(), Some(Prim::Char(_)));
                let best = each().skip(1).try_fold(first()?, |best, item| {
                    self.send(&best, invocation.name, vec![item], site)
                })?;
                if is_char { self.send(&best, "toChar", Vec::new(), site)? } else { best }
            }
            ("max" | "min" | "maxBy" | "minBy", args) => {
                let (key, ordering) = if invocation.name.ends_with("By") {
                    (args.first(), args.get(1))
                } else {
                    (None, args.first())
                };
                first()?;
                let ordering = invocation.ordering(ordering);
                let mut keyed = self.keyed(items.to_vec(), key, site)?;
                let is_nan = |key: &Value<'p>| {
                    key.leaves().iter().any(|it| it.value.real().is_some_and(f64::is_nan))
                };
                if keyed.len() > 1 && keyed.iter().any(|it| is_nan(&it.0)) {
                    return Err(
                        self.beyond("the greatest or least of numbers that include NaN", site)
                    );
                }
                let mut best = keyed.remove(0);
                for next in keyed {
                    let (low, high) = if invocation.name.starts_with("max") {
                        (&best.0, &next.0)
                    } else {
                        (&next.0, &best.0)
                    };
                    if self.order(ordering.as_ref(), high, low, site)?.is_gt() {
                        best = next;
                    }
                }
                best.1
            }
            _ => return Ok(None),
        }))
    }
}
