//! Random numbers, as Java and Spark draw them. What the job leaves unseeded gets a fixed seed.

use std::rc::Rc;

use super::value::Shared;
use super::{Eval, Generator, Invocation, Machine, Native, SeqKind, Value, throw};

impl<'p> Machine<'p> {
    /// The generator behind `math.random`, the object `Random`, and every seed that is left out.
    pub fn unseeded(&mut self) -> &mut Generator {
        self.recorder.note_random();
        self.recorder.loosen();
        &mut self.environment.random
    }

    pub(super) fn new_random(&mut self, invocation: &Invocation<'p>) -> Eval<'p> {
        let seed = match &invocation.args[..] {
            [] => self.unseeded().long(),
            [Value::Scalar(seed)] if let Some(seed) = self.recorder.concretize(seed).whole() => {
                seed
            }
            _ => return Err(invocation.unknown("")),
        };
        let generator = Shared::new(Generator::java(seed), self.epoch);
        Ok(Value::native(Native::Random(Rc::new(generator))))
    }

    /// A method of a `Random`, or of the unseeded one.
    pub(super) fn random_method(
        &mut self,
        own: Option<&Rc<Shared<Generator>>>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let number = invocation
            .args
            .first()
            .and_then(Value::term)
            .and_then(|it| self.recorder.concretize(it).whole());
        let mut items = match (invocation.name, &invocation.args[..]) {
            ("shuffle", [items]) => self.elements(items, invocation.site)?,
            _ => Vec::new(),
        };
        let mut copy = own.map(|it| self.edit(it, |it| it));
        let unseeded = self.unseeded();
        let random = copy.as_deref_mut().unwrap_or(unseeded);
        Ok(match (invocation.name, &invocation.args[..], number) {
            ("nextDouble" | "random", [], _) => random.double().into(),
            ("nextFloat", [], _) => {
                natsym_core::scalar::Prim::Float(random.bits(24) as f32 / (1 << 24) as f32).into()
            }
            ("nextGaussian", [], _) => random.gaussian().into(),
            ("nextBoolean", [], _) => (random.bits(1) == 1).into(),
            ("nextLong", [], _) => random.long().into(),
            ("nextInt", [], _) => random.int().into(),
            ("nextInt", [_], Some(bound @ 1..)) => random.below(bound as i32).into(),
            ("nextInt", [_], Some(_)) => {
                return Err(throw(
                    "IllegalArgumentException",
                    "bound must be positive",
                    invocation.site,
                ));
            }
            ("setSeed", [_], Some(seed)) => {
                *random = Generator::java(seed);
                Value::unit()
            }
            ("shuffle", [Value::Seq(seq)], _) => {
                random.shuffle(&mut items);
                self.seq(
                    if seq.kind == SeqKind::Array {
                        SeqKind::ArrayBuffer
                    } else {
                        seq.kind.derived(false, self.program.spark)
                    },
                    items,
                )
            }
            _ => return Err(invocation.unknown("Random")),
        })
    }
}
