//! The random numbers and the hash function that Java, Scala and Spark use.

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

/// MurmurHash3 of 32-bit words, each of which counts as `word_length` in the total.
pub fn murmur(seed: u32, words: impl Iterator<Item = i32>, word_length: u32) -> i32 {
    let (mut hash, mut length) = (seed, 0);
    for word in words {
        hash ^= (word as u32).wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593);
        hash = hash.rotate_left(13).wrapping_mul(5).wrapping_add(0xE654_6B64);
        length += word_length;
    }
    hash ^= length;
    hash = (hash ^ (hash >> 16)).wrapping_mul(0x85EB_CA6B);
    hash = (hash ^ (hash >> 13)).wrapping_mul(0xC2B2_AE35);
    (hash ^ (hash >> 16)) as i32
}
