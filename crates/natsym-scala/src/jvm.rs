//! The random numbers and the hash functions that Java, Scala and Spark use.

use natsym_core::scalar::Prim;

use crate::SparkVersion;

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
        let low = finished(mixed(0x3C07_4A61, &words), 8) as u32;
        let high = finished(mixed(low, &words), 8) as u32;
        Self { state: u64::from(high) << 32 | u64::from(low), shifts: true, spare_gaussian: None }
    }

    pub fn bits(&mut self, count: u32) -> i32 {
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
    pub fn gaussian(&mut self) -> f64 {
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

fn scrambled(word: i32) -> u32 {
    (word as u32).wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593)
}

fn mixed<'w>(seed: u32, words: impl IntoIterator<Item = &'w i32>) -> u32 {
    let mix = |hash: u32, &word| {
        (hash ^ scrambled(word)).rotate_left(13).wrapping_mul(5).wrapping_add(0xE654_6B64)
    };
    words.into_iter().fold(seed, mix)
}

fn finished(mut hash: u32, length: usize) -> i32 {
    hash ^= length as u32;
    hash = (hash ^ (hash >> 16)).wrapping_mul(0x85EB_CA6B);
    hash = (hash ^ (hash >> 13)).wrapping_mul(0xC2B2_AE35);
    (hash ^ (hash >> 16)) as i32
}

fn text_hash(text: &str) -> i32 {
    Prim::from(text).hash_code()
}

/// MurmurHash3 of one word, by which Spark places a key in its maps.
pub fn rehash(word: i32) -> i32 {
    finished(mixed(0, [&word]), 4)
}

/// That of a tuple or a case class. Scala 2.13 mixes in its name.
pub fn product_hash(name: &str, parts: &[i32], spark: SparkVersion) -> i32 {
    let prefix = (spark == SparkVersion::Four).then(|| text_hash(name));
    match parts {
        [] => text_hash(name),
        _ => finished(mixed(0xCAFE_BABE, prefix.iter().chain(parts)), parts.len()),
    }
}

/// That of a sequence. Scala 2.13 gives one with even steps the hash of a range.
pub fn ordered_hash(items: &[i32], spark: SparkVersion) -> i32 {
    let (seed, step) = (text_hash("Seq") as u32, |pair: &[i32]| pair[1].wrapping_sub(pair[0]));
    match items {
        &[first, .., last]
            if spark == SparkVersion::Four
                && items.windows(2).all(|it| step(it) == step(items)) =>
        {
            finished(mixed(seed, &[first, step(items), last]), 0)
        }
        _ => finished(mixed(seed, items), items.len()),
    }
}

/// That of a `Set` or a `Map`.
pub fn unordered_hash(name: &str, items: &[i32], spark: SparkVersion) -> i32 {
    let factor = |hash: i32| if spark == SparkVersion::Four || hash == 0 { hash | 1 } else { hash };
    let add = |(sum, bits, product): (i32, i32, i32), &hash: &i32| {
        (sum.wrapping_add(hash), bits ^ hash, product.wrapping_mul(factor(hash)))
    };
    let (sum, bits, product) = items.iter().fold((0, 0, 1), add);
    finished(mixed(text_hash(name) as u32, &[sum, bits]) ^ scrambled(product), items.len())
}
