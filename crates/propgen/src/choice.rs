//! What a case is made of: typed choices, nested in spans, and the order of simplicity on them.
//!
//! A *choice* is one number that a generator asked for, with the [`Domain`] that it had to lie in. A
//! *span* brackets the choices of one part of a value, such as a list or its item. A recorded case is a
//! flat row of [`Token`]s, which open a span, close one, or are a choice.
//!
//! A choice's *rank* is its place in its domain, counted from the simplest value, the *origin*.
//! [`Complexity`] orders whole cases by the shortlex order of their ranks.

/// What a choice stands for, which tells the shrinker how to edit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Int,
    /// One of a few things, such as a bool or an element.
    Pick,
    /// A pick that decides what the rest of its span means.
    Variant,
    /// The number of items in the list that it opens.
    Length,
    /// A character's place in the order of [`char_at`].
    Char,
    /// A float's [`float_key`].
    Float,
    /// The seed and size of a value that must not shrink.
    Opaque,
    /// A step of a custom shrinker: 0 to stop, or the candidate's number.
    Step,
}

impl Kind {
    /// The letters are part of the saved-failure format.
    const LETTERS: [(Self, char); 8] = [
        (Self::Int, 'i'),
        (Self::Pick, 'p'),
        (Self::Variant, 'v'),
        (Self::Length, 'n'),
        (Self::Char, 'c'),
        (Self::Float, 'f'),
        (Self::Opaque, 'o'),
        (Self::Step, 's'),
    ];

    pub fn letter(self) -> char {
        Self::LETTERS[self as usize].1
    }

    pub fn from_letter(letter: char) -> Option<Self> {
        Self::LETTERS.iter().find(|entry| entry.1 == letter).map(|entry| entry.0)
    }
}

/// The values that a choice may take. `origin` is the simplest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Domain {
    pub kind: Kind,
    pub min: i128,
    pub max: i128,
    pub origin: i128,
}

impl Domain {
    #[inline]
    pub const fn new(kind: Kind, min: i128, max: i128) -> Self {
        let origin = if min > 0 {
            min
        } else if max < 0 {
            max
        } else {
            0
        };
        Self { kind, min, max, origin }
    }

    pub fn holds(&self, value: i128) -> bool {
        self.min <= value && value <= self.max
    }

    /// The value at `distance` above or below the origin.
    pub fn at(&self, distance: u128, is_below: bool) -> Option<i128> {
        let value = match is_below {
            true => self.origin.checked_sub_unsigned(distance),
            false => self.origin.checked_add_unsigned(distance),
        };
        value.filter(|&value| self.holds(value))
    }

    /// All values from the simplest: 0, 1, -1, 2, -2 and so on.
    pub fn by_rank(self) -> impl Iterator<Item = i128> {
        let sides = move |distance| [self.at(distance, false), self.at(distance, true)];
        let others = (1..).map(sides).take_while(|sides| *sides != [None, None]);
        [self.origin].into_iter().chain(others.flatten().flatten())
    }
}

/// An integer type of up to 64 bits.
pub(crate) trait Integer: Copy {
    const BITS: u32;
    const DOMAIN: Domain;

    fn from_choice(value: i128) -> Self;
    fn to_choice(self) -> i128;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Choice {
    pub domain: Domain,
    pub value: i128,
}

impl Choice {
    pub fn distance(&self) -> u128 {
        self.value.abs_diff(self.domain.origin)
    }

    pub fn is_below(&self) -> bool {
        self.value < self.domain.origin
    }

    /// Lower is simpler.
    pub fn rank(&self) -> u128 {
        match self.domain.kind {
            Kind::Opaque => 0,
            // Each further step of a custom shrinker is progress.
            Kind::Step if self.value == 0 => u128::MAX,
            _ if self.value == self.domain.origin => 0,
            Kind::Float => float_rank(key_float(self.value)),
            _ if self.domain.min == self.domain.origin => self.distance(),
            _ => self.distance().saturating_mul(2) - u128::from(!self.is_below()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// One call of `draw`, known by its place in the user's code.
    Draw,
    /// A compound value, known by its type.
    Node,
    /// A `Length` and that many items.
    List,
    Item,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    pub role: Role,
    pub id: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    Open(Label),
    Close,
    Choice(Choice),
}

impl Token {
    pub fn choice(&self) -> Option<&Choice> {
        if let Self::Choice(choice) = self { Some(choice) } else { None }
    }

    pub fn label(&self) -> Option<Label> {
        if let Self::Open(label) = self { Some(*label) } else { None }
    }
}

/// For each token, the index just past it, or past the span that it opens.
pub(crate) fn ends(tokens: &[Token]) -> Vec<usize> {
    let mut ends = vec![tokens.len(); tokens.len()];
    let mut open = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Token::Open(_) => open.push(at),
            Token::Close => {
                ends[at] = at + 1;
                ends[open.pop().unwrap_or(at)] = at + 1;
            }
            Token::Choice(_) => ends[at] = at + 1,
        }
    }
    ends
}

/// Orders cases: fewer choices first, then by the first choice that differs.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Complexity {
    count: usize,
    pub ranks: Vec<u128>,
}

impl Complexity {
    pub fn of(tokens: &[Token]) -> Self {
        let mut complexity = Self::default();
        for token in tokens {
            if let Token::Choice(choice) = token {
                complexity.count += usize::from(choice.domain.kind != Kind::Step);
                complexity.ranks.push(choice.rank());
            }
        }
        complexity
    }
}

#[inline]
pub(crate) fn mix(hash: u64, word: u64) -> u64 {
    // The constant is 2⁶⁴ over the golden ratio. It keeps zeros from hashing to zero.
    testkit_model::mix((hash.rotate_left(23) ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15))
}

pub(crate) fn mix_value(hash: u64, value: i128) -> u64 {
    mix(mix(hash, value as u64), (value >> 64) as u64)
}

pub(crate) fn hash_text(text: &str) -> u64 {
    let (words, rest) = text.as_bytes().as_chunks();
    let start = rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte));
    words.iter().fold(start, |hash, word| mix(hash, u64::from_le_bytes(*word)))
}

/// An integer that orders floats as `total_cmp` does, with `0.0` at 0.
#[inline]
pub(crate) fn float_key(float: f64) -> i128 {
    let bits = float.to_bits() as i64;
    (if bits < 0 { bits ^ i64::MAX } else { bits }) as i128
}

#[inline]
pub(crate) fn key_float(key: i128) -> f64 {
    let key = key as i64;
    f64::from_bits((if key < 0 { key ^ i64::MAX } else { key }) as u64)
}

/// Whole numbers come first, then fractions by their number of binary places, infinities and NaN.
fn float_rank(float: f64) -> u128 {
    let bits = float.abs().to_bits();
    let places = match float.is_finite() {
        true if float.fract() == 0.0 => 0,
        true => 1075 - (bits >> 52) - u64::from((bits | 1 << 52).trailing_zeros()),
        false => 2000,
    };
    (u128::from(places) << 65 | u128::from(bits) << 1 | u128::from(float.is_sign_negative())) + 1
}

const SURROGATES: u32 = 0x800;
pub(crate) const LAST_CHAR: i128 = (char::MAX as u32 - SURROGATES) as i128;

/// ASCII from the simplest: letters, digits, the other visible characters, then controls.
pub(crate) const ASCII: &[u8; 128] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ\
    0123456789 !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~\n\t\r\0\x01\x02\x03\x04\x05\x06\x07\x08\x0b\x0c\
    \x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f\x7f";

pub(crate) fn char_at(place: i128) -> char {
    match place as u32 {
        place @ ..128 => char::from(ASCII[place as usize]),
        place => scalar_at(place),
    }
}

pub(crate) fn char_place(char: char) -> i128 {
    static PLACES: [u8; 128] = {
        let (mut places, mut place) = ([0; 128], 0);
        while place < 128 {
            places[ASCII[place] as usize] = place as u8;
            place += 1;
        }
        places
    };
    PLACES.get(char as usize).map_or(scalar_place(char).into(), |&place| place.into())
}

/// The character at `place` when the surrogates are left out.
#[inline]
pub(crate) fn scalar_at(place: u32) -> char {
    char::from_u32(if place < 0xd800 { place } else { place + SURROGATES }).unwrap_or(char::MAX)
}

#[inline]
pub(crate) fn scalar_place(char: char) -> u32 {
    if (char as u32) < 0xd800 { char as u32 } else { char as u32 - SURROGATES }
}

#[test]
fn every_char_has_one_place() {
    for char in ('\0'..'\u{200}').chain('\u{d7f0}'..'\u{e010}').chain([char::MAX]) {
        assert_eq!(char_at(char_place(char)), char);
    }
    assert_eq!(char_place(char::MAX), LAST_CHAR);
}

#[test]
fn floats_rank_from_plain_to_odd() {
    let floats = [0.0, -0.0, 1.0, -1.0, 1e300, 0.5, 7.5, 0.25, 0.1, f64::INFINITY, f64::NAN];
    assert!(floats.map(float_rank).is_sorted());
}
