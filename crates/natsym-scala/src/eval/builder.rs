//! `StringBuilder`, which keeps its pieces apart until its text is needed.

use std::rc::Rc;

use super::value::Shared;
use super::{Eval, Invocation, Machine, Native, Place, Value};
use crate::ir::Site;
use natsym_core::scalar::{Op, Term};

impl<'p> Machine<'p> {
    pub(super) fn builder(&self, pieces: Vec<Term>) -> Value<'p> {
        Value::native(Native::Builder(Rc::new(Shared::new(pieces, self.epoch))))
    }

    pub(super) fn built(&mut self, state: &Shared<Vec<Term>>, site: Site) -> Eval<'p, Term> {
        self.watch.read(Place::whole(state.serial));
        let pieces = &state.data;
        if pieces.borrow().len() != 1 {
            let text = self.op(Op::Concat, &pieces.borrow(), site)?;
            pieces.replace(vec![text]);
        }
        Ok(pieces.borrow()[0].clone())
    }

    pub(super) fn builder_method(
        &mut self,
        this: Value<'p>,
        cell: &Rc<Shared<Vec<Term>>>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let site = invocation.site;
        if let ("append" | "++=" | "+=" | "write", [more]) = (invocation.name, &invocation.args[..])
        {
            let more = self.show(more, site)?;
            self.spend(more.value.text().map_or(0, str::len) / 8, site)?;
            self.edit(cell, |it| it).push(more);
            return Ok(this);
        }
        let text = self.built(cell, site)?;
        let splice = |machine: &mut Self, from: &Term, new: Term, until: Term| {
            let head = machine.op(Op::Substring, &[text.clone(), 0.into(), from.clone()], site)?;
            let tail = machine.op(Op::Slice, &[text.clone(), until, i32::MAX.into()], site)?;
            machine.op(Op::Concat, &[head, new, tail], site)
        };
        let changed = match (invocation.name, &invocation.args[..]) {
            ("insert", [Value::Scalar(at), new]) => {
                let new = self.show(new, site)?;
                splice(self, at, new, at.clone())?
            }
            ("delete", [Value::Scalar(from), Value::Scalar(until)]) => {
                splice(self, from, "".into(), until.clone())?
            }
            ("deleteCharAt", [Value::Scalar(at)]) => {
                self.op(Op::CharAt, &[text.clone(), at.clone()], site)?;
                splice(self, at, "".into(), Term::of(Op::Add, &[at.clone(), 1.into()]))?
            }
            ("setLength", [Value::Scalar(length)]) => {
                splice(self, length, "".into(), i32::MAX.into())?
            }
            ("clear", []) => "".into(),
            ("result", []) => return Ok(text.into()),
            (
                "length" | "size" | "isEmpty" | "nonEmpty" | "mkString" | "substring" | "dropRight"
                | "charAt" | "indexOf" | "lastIndexOf" | "stripSuffix",
                args,
            ) => {
                return self.send(&text.into(), invocation.name, args.to_vec(), site);
            }
            _ => return Err(invocation.unknown("StringBuilder")),
        };
        *self.edit(cell, |it| it) = vec![changed];
        Ok(this)
    }
}
