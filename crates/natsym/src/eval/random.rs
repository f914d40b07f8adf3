//! Random numbers, as Java and Spark draw them. What the job leaves unseeded gets a fixed seed.

use std::rc::Rc;

use super::value::Shared;
use super::{Ask, Eval, Machine, Native, SeqKind, Value, murmur, throw};

const MULTIPLIER: u64 = 0x5_DEEC_E66D;

#[derive(Clone)]
pub struct Generator {
    state: u64,
    /// It is Spark's `XORShiftRandom`, and not Java's `Random`.
    shifts: bool,
    spare_gaussian: Option<f64>,
}

impl Default for Generator {
    fn default() -> Self {
        Self::java(0)
    }
}

impl Generator {
    pub fn java(seed: i64) -> Self {
        Self { state: seed as u64 ^ MULTIPLIER, shifts: false, spare_gaussian: None }
    }

    pub fn xor_shift(seed: i64) -> Self {
        let words = [(seed >> 32) as i32, seed as i32].map(i32::swap_bytes);
        let low = murmur(0x3C07_4A61, words.into_iter(), 4) as u32;
        let high = murmur(low, words.into_iter(), 4) as u32;
        Self { state: u64::from(high) << 32 | u64::from(low), shifts: true, spare_gaussian: None }
    }

    fn bits(&mut self, count: u32) -> i32 {
        if self.shifts {
            self.state ^= self.state << 21;
            self.state ^= self.state >> 35;
            self.state ^= self.state << 4;
            return (self.state & ((1 << count) - 1)) as i32;
        }
        self.state = self.state.wrapping_mul(MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
        (self.state >> (48 - count)) as i32
    }

    pub fn int(&mut self) -> i32 {
        self.bits(32)
    }

    pub fn long(&mut self) -> i64 {
        (i64::from(self.int()) << 32).wrapping_add(self.int().into())
    }

    pub fn double(&mut self) -> f64 {
        ((i64::from(self.bits(26)) << 27) + i64::from(self.bits(27))) as f64 / 2f64.powi(53)
    }

    pub fn below(&mut self, bound: i32) -> i32 {
        loop {
            let bits = self.bits(31);
            if bound.count_ones() == 1 {
                return ((i64::from(bound) * i64::from(bits)) >> 31) as i32;
            }
            if (bits - bits % bound).checked_add(bound - 1).is_some() {
                return bits % bound;
            }
        }
    }

    /// Marsaglia's polar method, which gives two at a time.
    fn gaussian(&mut self) -> f64 {
        self.spare_gaussian.take().unwrap_or_else(|| {
            loop {
                let [x, y] = [(); 2].map(|()| 2.0 * self.double() - 1.0);
                let square = x * x + y * y;
                if square < 1.0 && square != 0.0 {
                    let scale = (-2.0 * square.ln() / square).sqrt();
                    self.spare_gaussian = Some(y * scale);
                    break x * scale;
                }
            }
        })
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|at| items.swap(at, self.below(at as i32 + 1) as usize));
    }
}

impl<'p> Machine<'p> {
    /// The generator behind `math.random`, the object `Random`, and every seed that is left out.
    pub fn unseeded(&mut self) -> &mut Generator {
        (self.draws_lots, self.trail.loose) = (true, true);
        &mut self.environment.random
    }

    pub(super) fn new_random(&mut self, ask: &Ask<'p>) -> Eval<'p> {
        let seed = match &ask.args[..] {
            [] => self.unseeded().long(),
            [Value::Scalar(seed)] if let Some(seed) = self.pin(seed).whole() => seed,
            _ => return Err(ask.unknown("")),
        };
        let generator = Shared::new(Generator::java(seed), self.epoch);
        Ok(Value::native(Native::Random(Rc::new(generator))))
    }

    /// A method of a `Random`, or of the unseeded one.
    pub(super) fn random_method(
        &mut self,
        own: Option<&Rc<Shared<Generator>>>,
        ask: &Ask<'p>,
    ) -> Eval<'p> {
        let number = ask.args.first().and_then(Value::term).and_then(|it| self.pin(it).whole());
        let mut items = match (ask.name, &ask.args[..]) {
            ("shuffle", [items]) => self.elements(items, ask.site)?,
            _ => Vec::new(),
        };
        let mut copy = own.map(|it| self.edit(it, |it| it));
        let unseeded = self.unseeded();
        let random = copy.as_deref_mut().unwrap_or(unseeded);
        Ok(match (ask.name, &ask.args[..], number) {
            ("nextDouble" | "random", [], _) => random.double().into(),
            ("nextFloat", [], _) => {
                crate::scalar::Prim::Float(random.bits(24) as f32 / (1 << 24) as f32).into()
            }
            ("nextGaussian", [], _) => random.gaussian().into(),
            ("nextBoolean", [], _) => (random.bits(1) == 1).into(),
            ("nextLong", [], _) => random.long().into(),
            ("nextInt", [], _) => random.int().into(),
            ("nextInt", [_], Some(bound @ 1..)) => random.below(bound as i32).into(),
            ("nextInt", [_], Some(_)) => {
                return Err(throw("IllegalArgumentException", "bound must be positive", ask.site));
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
                        seq.kind.derived(false)
                    },
                    items,
                )
            }
            _ => return Err(ask.unknown("Random")),
        })
    }
}
