//! The placeholder for the values that one place has had.
//!
//! A few runs say little about a spread, so a tolerance is many times the one seen. If runs scatter
//! normally, a fourth lies over `k` ranges from the middle of three about once in `2.7 k²` times.

use crate::scan::{self, Hole, Kind};

/// Values that agree to this share of their size differ by rounding or by a solver's tolerance.
const CLOSE: f64 = 1e-5;
/// Values that agree to this share estimate one quantity, unless they measure the machine.
pub const LOOSE: f64 = 0.03;
/// Below this size, values that do not agree are what is left of a zero.
const TINY: f64 = 1e-6;
/// A float with this many digits shows its rounding errors.
const ALL_DIGITS: usize = 15;

/// The kinds that are tried for a place, in order, before `%<path>`, `%s` and `%<any>`.
#[rustfmt::skip]
const NARROWEST_FIRST: [Kind; 11] = [
    Kind::Unsigned, Kind::Signed, Kind::Finite, Kind::Float, Kind::Pointer, Kind::Uuid, Kind::Ip,
    Kind::Time, Kind::Duration, Kind::Hex, Kind::Quoted,
];

pub fn reads(kind: Kind, value: &[u8]) -> bool {
    match kind.is_run() {
        true => !value.is_empty() && value.iter().all(|&byte| kind.takes(byte)),
        false => Hole::closed(kind).scan(value, 0).is_some_and(|ends| ends.0 == value.len()),
    }
}

pub fn narrowest(values: &[&[u8]]) -> Kind {
    let is_path = values.iter().all(|value| value.contains(&b'/'));
    let kinds =
        NARROWEST_FIRST.into_iter().chain(is_path.then_some(Kind::Path)).chain([Kind::Word]);
    kinds.into_iter().find(|&kind| values.iter().all(|it| reads(kind, it))).unwrap_or(Kind::Any)
}

/// Floats that stand for one quantity.
pub struct Spread {
    middle: f64,
    range: f64,
    /// The worth of the last digit, and the count of digits, of the one that has most.
    unit: f64,
    digits: usize,
}

impl Spread {
    pub fn of(values: &[&[u8]]) -> Option<Self> {
        if narrowest(values) != Kind::Finite {
            return None;
        }
        let floats = || values.iter().map(|value| scan::parse_float(value));
        let (low, high) = (floats().reduce(f64::min)?, floats().reduce(f64::max)?);
        let precision = |value: &&[u8]| {
            let (mantissa, exponent) = scan::split_float(str::from_utf8(value).unwrap_or_default());
            let places = mantissa.split_once('.').map_or(0, |parts| parts.1.len());
            let digits = mantissa.bytes().filter(u8::is_ascii_digit).skip_while(|&it| it == b'0');
            (digits.count(), exponent.parse().unwrap_or(0i32).saturating_sub(places as i32))
        };
        let (digits, power) = values.iter().map(precision).max()?;
        Some(Self {
            middle: low / 2.0 + high / 2.0,
            range: high - low,
            unit: 10f64.powi(power),
            digits,
        })
    }

    /// The range as a share of the size.
    pub fn share(&self) -> f64 {
        if self.range == 0.0 { 0.0 } else { self.range / self.middle.abs() }
    }

    pub fn is_tiny(&self) -> bool {
        self.middle.abs() + self.range < TINY
    }

    pub fn has_all_digits(&self) -> bool {
        self.digits >= ALL_DIGITS
    }

    /// The predicate that bounds it, if any should. `share` is the greatest in its column, and
    /// `may_be_timed` says that it may measure the machine.
    pub fn predicate(&self, share: f64, may_be_timed: bool) -> Option<String> {
        let (share, size) = (share.max(self.share()), self.middle.abs());
        let is_clock = (1e9..4e9).contains(&size) && self.range > 1e-4;
        let tolerance = if share <= CLOSE && !is_clock && size > 0.0 {
            (100.0 * share).max(1e-12) * size
        } else if share <= LOOSE && self.digits > 2 && !may_be_timed && !is_clock && size > 0.0 {
            20.0 * share * size
        } else if self.is_tiny() && self.unit < TINY && !may_be_timed {
            return about(0.0, (1e3 * (size + self.range)).max(1e-12));
        } else {
            return None;
        };
        about(self.middle, tolerance.max(3.0 * self.unit))
    }
}

/// The predicate for a value and a tolerance, with no more digits than they deserve.
pub fn about(middle: f64, tolerance: f64) -> Option<String> {
    let power = Some(tolerance.log10().floor()).filter(|it| it.abs() < 300.0)?;
    let short = |number: f64| {
        let is_plain = number == 0.0 || (1e-3..1e7).contains(&number.abs());
        if is_plain { format!("{number}") } else { format!("{number:e}") }
    };
    let tolerance: f64 =
        format!("{}e{power}", (tolerance / 10f64.powf(power)).ceil()).parse().ok()?;
    let digits = (middle.abs().log10().floor() - power + 2.0).clamp(0.0, 16.0) as usize;
    let middle: f64 = format!("{middle:.digits$e}").parse().ok()?;
    Some(format!("{{about? this {} {}}}", short(middle), short(tolerance)))
}

fn is_among(word: &[u8], words: &str) -> bool {
    words.split(' ').any(|it| it.as_bytes().eq_ignore_ascii_case(word))
}

/// Whether the number after this word is a duration.
pub fn names_a_duration(word: &[u8]) -> bool {
    is_among(word, "time runtime walltime cputime wall elapsed took duration seconds")
}

/// Whether a decimal beside this word is a share of processor time.
pub fn names_cpu_time(word: &[u8]) -> bool {
    is_among(word, "user usr sys system cusr csys cpu")
}

/// Whether a column with this heading holds durations. A plain `time` may be a simulation's.
pub fn heads_durations(heading: &[u8]) -> bool {
    let heading = heading.to_ascii_lowercase();
    heading != b"time" && (heading.ends_with(b"time") || is_among(&heading, "wall elapsed percall"))
}

/// Whether numbers on a line with this word may measure the machine.
pub fn suggests_timing(word: &[u8]) -> bool {
    names_a_duration(word)
        || is_among(
            word,
            "real user sys system cpu s ms us ns sec secs second rate speed throughput",
        )
        || is_among(
            word,
            "latency load memory mem rss kb mb gb kib mib gib flops mflops gflops speedup",
        )
}

/// Whether what follows this word is a result, though it may look like an address.
pub fn names_a_result(word: &[u8]) -> bool {
    is_among(word, "checksum crc hash digest sum seed mask flags magic signature")
}
