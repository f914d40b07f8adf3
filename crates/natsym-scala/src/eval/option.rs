//! The methods of tuples, `Option`, `Try` and `Either`.

use super::{Eval, Invocation, Machine, SeqKind, Stop, Value, throw};
use crate::ir::Site;
use natsym_core::scalar::Prim;

impl<'p> Machine<'p> {
    /// `Try`: what `body` gives, or the `Failure` of what it throws.
    pub(super) fn try_to(&mut self, body: impl FnOnce(&mut Self) -> Eval<'p>) -> Eval<'p> {
        self.recorder.catching += 1;
        let result = body(self);
        self.recorder.catching -= 1;
        match result.map_err(|stop| *stop) {
            Err(Stop::Throw(exception, _)) => Ok(Value::wrap("Failure", exception)),
            other => Ok(other?),
        }
    }

    fn succeed(&mut self, function: &Value<'p>, args: Vec<Value<'p>>, site: Site) -> Eval<'p> {
        self.try_to(|machine| Ok(Value::wrap("Success", machine.apply(function, args, site)?)))
    }

    pub(super) fn product_method(
        &mut self,
        this: &Value<'p>,
        kind: &'static str,
        parts: &[Value<'p>],
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let site = invocation.site;
        if kind.is_empty() {
            let field = invocation
                .name
                .strip_prefix('_')
                .and_then(|it| parts.get(it.parse::<usize>().ok()?.checked_sub(1)?));
            return match (invocation.name, parts) {
                _ if let Some(field) = field => Ok(field.clone()),
                ("swap", [first, second]) => Ok(Value::pair(second.clone(), first.clone())),
                ("zipped", [first @ Value::Seq(seq), second]) => {
                    let pairs =
                        self.elements(first, site)?.into_iter().zip(self.elements(second, site)?);
                    Ok(Value::native(super::Native::Zipped(
                        seq.kind,
                        pairs.map(|(a, b)| Value::pair(a, b)).collect(),
                    )))
                }
                ("compare" | "<" | "<=" | ">" | ">=", _) => {
                    let order =
                        self.order(None, this, &Value::tupled(invocation.args.clone()), site)?
                            as i32;
                    if invocation.name == "compare" {
                        Ok(order.into())
                    } else {
                        self.send(&order.into(), invocation.name, vec![0.into()], site)
                    }
                }
                ("productArity", _) => Ok(parts.len().into()),
                ("productIterator", _) => Ok(self.seq(SeqKind::Iterator, parts.to_vec())),
                _ => Err(invocation.unknown(&this.type_name())),
            };
        }
        let content =
            parts.first().filter(|_| matches!(kind, "Some" | "Success" | "Right")).cloned();
        let is_try = matches!(kind, "Success" | "Failure");
        Ok(match (invocation.name, &invocation.args[..], content) {
            ("isDefined" | "nonEmpty" | "isSuccess" | "isRight", [], content) => {
                content.is_some().into()
            }
            ("isEmpty" | "isFailure" | "isLeft", [], content) => content.is_none().into(),
            ("get" | "orNull", [], Some(content)) | ("getOrElse", [_], Some(content)) => content,
            ("get", [], None) if is_try => {
                return Err(Box::new(Stop::Throw(parts[0].clone(), site)));
            }
            ("get", [], None) => return Err(throw("NoSuchElementException", "None.get", site)),
            ("orNull", [], None) => Prim::Null.into(),
            ("getOrElse" | "orElse", [otherwise], None) => {
                self.apply(otherwise, Vec::new(), site)?
            }
            ("orElse" | "recover" | "recoverWith", [_], Some(_)) => this.clone(),
            ("recover", [handler], None) => match self.apply_partial(handler, &parts[0], site)? {
                Some(value) => Value::wrap("Success", value),
                None => this.clone(),
            },
            ("recoverWith", [handler], None) => {
                self.apply_partial(handler, &parts[0], site)?.unwrap_or(this.clone())
            }
            ("toOption" | "right", [], content) => Value::option(content),
            ("left", [], _) => Value::option(parts.first().filter(|_| kind == "Left").cloned()),
            ("toRight" | "toLeft", [otherwise], content) => {
                let side = if content.is_some() == (invocation.name == "toRight") {
                    "Right"
                } else {
                    "Left"
                };
                Value::wrap(
                    side,
                    content.map_or_else(|| self.apply(otherwise, Vec::new(), site), Ok)?,
                )
            }
            ("failed", [], None) => Value::wrap("Success", parts[0].clone()),
            ("toEither", [], content) => {
                Value::wrap(if content.is_some() { "Right" } else { "Left" }, parts[0].clone())
            }
            ("map" | "flatMap" | "filter" | "filterNot" | "withFilter" | "collect", [_], None)
            | ("flatten", [], None) => this.clone(),
            ("map", [function], Some(content)) if is_try => {
                self.succeed(function, vec![content], site)?
            }
            ("map", [function], Some(content)) => {
                Value::wrap(kind, self.apply(function, vec![content], site)?)
            }
            ("flatMap", [function], Some(content)) => {
                let inner = |machine: &mut Self| machine.apply(function, vec![content], site);
                match if is_try { self.try_to(inner)? } else { inner(self)? } {
                    // The guards of a `for` give `Some` or an empty list.
                    Value::Seq(seq) if kind == "Some" && seq.items().is_empty() => {
                        Value::option(None)
                    }
                    other => other,
                }
            }
            ("flatten", [], Some(content)) => content,
            ("collect", [function], Some(content)) => {
                Value::option(self.apply_partial(function, &content, site)?)
            }
            ("filter" | "filterNot" | "withFilter", [predicate], Some(content)) => {
                match self.accepts(predicate, &content, site)? == (invocation.name != "filterNot") {
                    true => this.clone(),
                    false if is_try => self.try_to(|_| {
                        Err(throw("NoSuchElementException", "Predicate does not hold", site))
                    })?,
                    false => Value::option(None),
                }
            }
            ("fold", [_, function], Some(content)) => self.apply(function, vec![content], site)?,
            ("fold", [otherwise, _], None) if kind == "None" => otherwise.clone(),
            ("fold", [function, _], None) => self.apply(function, parts.to_vec(), site)?,
            (_, _, content) => {
                self.collection_method(SeqKind::List, Vec::from_iter(content), kind, invocation)?
            }
        })
    }
}
