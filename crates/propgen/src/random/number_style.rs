//! Which kinds of number a case, a list or a tree leans toward.
//!
//! A style, [`Numbers`], is a bias and the share of draws that follow it. Each `match` on a roll is a
//! table of odds: the arm `5..8` of `dice.roll(16)` is taken three times in 16. The odds were tuned on
//! the needles and on ETNA (docs/benchmarks/propgen.md), with two rules: no kind of value is so rare that
//! 10,000 cases miss it, and long lists stay mostly uniform, which is fast.
//!
//! A value that does not shrink is saved as its seed, so which bit decides what must not change.

use super::dice::Dice;

/// Shares of biased draws, out of 256.
const ALWAYS: u16 = 256;
const HALF: u16 = 128;
const QUARTER: u16 = 64;
pub(super) const SELDOM: u16 = 16;
const RARELY: u16 = 12;
const NEVER: u16 = 0;

/// The bits of a uniform value that is as wide as its type.
const FULL_WIDTH: u64 = 64;
/// A list of up to this many items needs a large share of special values to hold any.
const SHORT_LIST: usize = 12;
/// A longer list would be slow to fill in its case's style, which may bias every draw.
const LONGEST_INHERITING: usize = 128;
/// How many integers [`History`] holds.
pub(super) const HISTORY: usize = 64;
/// How many integers are kept in full, for related values.
pub(super) const RECENT: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Bias {
    /// Some of each kind.
    #[default]
    Mixed,
    /// The ends of the range, its origin and their neighbours.
    Edges,
    /// Copies and near-copies of recent values.
    Related,
    /// Copies of a few values.
    Few,
    /// The first integer counts up from the origin as the cases go by.
    Counting,
    /// The first item of a sorted run.
    RunStart,
    /// Each later item of a sorted run.
    Run,
    /// The origin and the next few, as indices and names are.
    Tiny,
    /// Copies of what an earlier collection holds, as the keys to look up in it are.
    Members,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Numbers {
    /// How many draws in 256 follow `bias`. The rest are uniform on `64 - shift` bits, which is
    /// the fast path.
    pub biased: u16,
    pub shift: u8,
    pub bias: Bias,
    /// What sets one run or set of few values apart from another.
    pub detail: u32,
}

impl Default for Numbers {
    #[inline]
    fn default() -> Self {
        Self::all(Bias::Mixed, 0)
    }
}

impl Numbers {
    #[inline]
    pub fn all(bias: Bias, detail: u64) -> Self {
        Self { biased: ALWAYS, shift: 0, bias, detail: detail as u32 }
    }

    #[inline]
    fn uniform(width: u64, biased: u16) -> Self {
        Self { biased, shift: (FULL_WIDTH - width) as u8, bias: Bias::Mixed, detail: 0 }
    }

    #[inline]
    pub fn unbias(&mut self) {
        self.biased = NEVER;
    }

    pub fn wide(bits: u64) -> Self {
        if Dice(bits).one_in(2) { Self::uniform(FULL_WIDTH, NEVER) } else { Self::default() }
    }

    #[inline]
    pub fn for_case(mut dice: Dice, index: u64) -> Self {
        match dice.roll(16) {
            // Every fourth case counts, so a default run tries each of the 2,500 simplest values.
            _ if index % 4 == 3 => Self::all(Bias::Counting, 0),
            0..3 => Self::uniform(FULL_WIDTH, NEVER),
            // Values of 2 to 7 bits often meet.
            3..5 => Self::uniform(2 + dice.rest() % 6, NEVER),
            5..8 => Self::all(Bias::Edges, 0),
            8..11 => Self::all(Bias::Related, 0),
            _ => Self::default(),
        }
    }

    /// A long list holds many special values even if few of its items are special.
    #[inline]
    pub fn for_list(self, bits: u64, length: usize) -> Self {
        let (mut dice, is_short) = (Dice(bits), length <= SHORT_LIST);
        let inherits = (dice.roll(256) as u16) < if is_short { HALF } else { RARELY };
        let (kind, detail) = (dice.roll(256) % 64, dice.rest());
        match kind {
            // These two follow on from one earlier value, and not from a list.
            _ if inherits && matches!(self.bias, Bias::Counting | Bias::Run) => Self::default(),
            _ if inherits && length <= LONGEST_INHERITING => self,
            0..5 => Self::all(Bias::RunStart, detail),
            5..7 => Self::all(Bias::Few, detail),
            // Up to a byte, with many repeats; then up to 31 bits, whose sums do not overflow.
            7..22 => Self::uniform(1 + detail % 8, NEVER),
            22..28 => Self::uniform(8 + detail % 24, NEVER),
            28..34 => Self::uniform(2 + detail % 8, if is_short { QUARTER } else { RARELY }),
            34..48 => Self::uniform(FULL_WIDTH, if is_short { HALF } else { SELDOM }),
            _ => Self::uniform(FULL_WIDTH, NEVER),
        }
    }

    /// Whether a sorted run goes down.
    pub fn is_falling(self) -> bool {
        Dice(self.detail.into()).one_in(4)
    }
}

/// The last integers of a case, as far as 64 bits hold them.
#[derive(Clone, Debug)]
pub(super) struct History(pub [i64; HISTORY]);

impl Default for History {
    #[inline]
    fn default() -> Self {
        Self([0; HISTORY])
    }
}
