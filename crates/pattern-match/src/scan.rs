//! How each standard placeholder reads text.
//!
//! A [`Kind`] is a placeholder's type, and a [`Hole`] is one in its place in a line. Most kinds read as
//! far as they can, and have at most one shorter reading. A *run*, such as `%s`, may end anywhere, and
//! `line` chooses where. `docs/extending.md` says how to add a kind.

use std::net::{Ipv4Addr, Ipv6Addr};

use crate::Value;

/// The most bytes in a version number. It keeps a search through a long line linear.
const MAX_VERSION: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Signed,
    Unsigned,
    Hex,
    Float,
    /// A finite float, after any blanks.
    Finite,
    Pointer,
    Quoted,
    Uuid,
    Ip,
    Time,
    Duration,
    Version,
    Word,
    Path,
    Space,
    /// Any number of blanks.
    Pad,
    Any,
    /// An index into the program's readers.
    Custom(u16),
    /// The end of the line.
    End,
}

/// Each name, its kind, and what a report says was expected. `%d` has the name `d`.
#[rustfmt::skip]
pub const NAMES: &[(&str, Kind, &str)] = &[
    ("d", Kind::Signed, "an integer"),
    ("f", Kind::Float, "a float"),
    ("s", Kind::Word, "text without whitespace"),
    ("u", Kind::Unsigned, "an unsigned integer"),
    ("p", Kind::Pointer, "a pointer"),
    ("x", Kind::Hex, "a hexadecimal integer"),
    ("q", Kind::Quoted, "a quoted string"),
    ("_", Kind::Pad, "padding"),
    ("number", Kind::Finite, "a finite number"),
    ("any", Kind::Any, "any text"),
    ("ws", Kind::Space, "whitespace"),
    ("uuid", Kind::Uuid, "a UUID"),
    ("ip", Kind::Ip, "an IP address"),
    ("time", Kind::Time, "a time"),
    ("duration", Kind::Duration, "a duration"),
    ("version", Kind::Version, "a version number"),
    ("path", Kind::Path, "a path"),
];

impl Kind {
    #[inline]
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub fn description(self) -> &'static str {
        NAMES.iter().find(|entry| entry.1 == self).map_or("a value", |entry| entry.2)
    }

    /// The placeholder as a pattern writes it.
    pub fn spelling(self, escape: char) -> String {
        match NAMES.iter().find(|entry| entry.1 == self).map_or("", |entry| entry.0) {
            name if name.len() == 1 => format!("{escape}{name}"),
            name => format!("{escape}<{name}>"),
        }
    }

    /// Whether it may stop anywhere in a run of the bytes that it [takes](Self::takes).
    #[inline]
    pub fn is_run(self) -> bool {
        matches!(self, Self::Word | Self::Path | Self::Space | Self::Any)
    }

    #[inline]
    pub fn takes(self, byte: u8) -> bool {
        let is_space = matches!(byte, b' ' | b'\t'..=b'\r');
        match self {
            Self::Word => !is_space,
            Self::Path => !is_space && !matches!(byte, b'"' | b'<' | b'>' | b'|' | b'*' | b'?'),
            Self::Space => is_space,
            _ => true,
        }
    }
}

/// A placeholder in its place. A side is *open* if another placeholder touches it, with no literal
/// between. That one could swallow part of the value, as `%<any>` would the `.5` of `2.5` in
/// `%d%<any>`, so on an open side a value must be whole. On a closed side the pattern spells out
/// what comes next, so `%d.%d` may cut `2.5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hole {
    pub kind: Kind,
    pub open_left: bool,
    pub open_right: bool,
}

/// The byte at `at`, or 0 outside the text, as at `0.wrapping_sub(1)`.
#[inline(always)]
pub fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

#[inline(always)]
pub fn skip(text: &[u8], mut at: usize, accepts: impl Fn(&u8) -> bool) -> usize {
    while text.get(at).is_some_and(&accepts) {
        at += 1;
    }
    at
}

#[inline(always)]
pub fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

#[inline(always)]
fn digits(text: &[u8], at: usize) -> usize {
    skip(text, at, u8::is_ascii_digit)
}

#[inline(always)]
fn after_sign(text: &[u8], at: usize) -> usize {
    at + usize::from(matches!(byte(text, at), b'-' | b'+'))
}

/// The value of each hexadecimal digit, and 16 for other bytes.
pub const HEX: [u8; 256] = {
    let mut table = [16; 256];
    let mut at = 0;
    while at < 256 {
        if let Some(digit) = (at as u8 as char).to_digit(16) {
            table[at] = digit as u8;
        }
        at += 1;
    }
    table
};

#[inline(always)]
pub fn is_hex(byte: &u8) -> bool {
    HEX[usize::from(*byte)] < 16
}

#[inline(always)]
fn has_hex_prefix(text: &[u8], at: usize) -> bool {
    matches!(text.get(at..), Some([b'0', b'x' | b'X', digit, ..]) if is_hex(digit))
}

impl Hole {
    pub fn closed(kind: Kind) -> Self {
        Self { kind, open_left: false, open_right: false }
    }

    /// The preferred end of a placeholder that is no run, and a shorter one to try if the rest of the
    /// line then fails. The two are equal if there is only one. `text` may go on past the line's end.
    #[inline(always)]
    pub fn scan(self, text: &[u8], start: usize) -> Option<(usize, usize)> {
        let one = |end| (end, end);
        match self.kind {
            Kind::Signed => self.integer(text, start, after_sign(text, start)).map(one),
            Kind::Unsigned => self.integer(text, start, start).map(one),
            Kind::Float => self.float(text, start),
            Kind::Hex | Kind::Pointer => self.hex(text, start).map(one),
            _ => self.scan_rare(text, start),
        }
    }

    /// The kinds that are kept out of `scan`, which is inlined.
    fn scan_rare(self, text: &[u8], start: usize) -> Option<(usize, usize)> {
        let one = |end| (end, end);
        let follows_digit = byte(text, start.wrapping_sub(1)).is_ascii_digit();
        match self.kind {
            Kind::Quoted => quoted(text, start).map(one),
            Kind::Finite => self
                .float(text, skip(text, start, is_blank))
                .filter(|&(end, _)| parse_float(&text[start..end]).is_finite()),
            // It may leave one blank for a literal.
            Kind::Pad => {
                let end = skip(text, start, is_blank);
                Some((end, end - usize::from(end > start)))
            }
            // None of the kinds below starts in the middle of a number.
            _ if follows_digit && is_hex(&byte(text, start)) => None,
            Kind::Uuid => fits(text, start, b"hhhhhhhh-hhhh-hhhh-hhhh-hhhhhhhhhhhh")
                .filter(|&end| !is_hex(&byte(text, end)))
                .map(one),
            Kind::Ip => ip(text, start),
            Kind::Time => time(text, start),
            Kind::Duration if !self.is_tail(text, start) => duration(text, start).map(|d| one(d.0)),
            Kind::Version => self.version(text, start),
            _ => None,
        }
    }

    /// Two or more numbers, and then an optional `-pre.release` and `+build`. The shorter reading is
    /// the numbers alone, for a pattern such as `%<version>-linux`.
    fn version(self, text: &[u8], start: usize) -> Option<(usize, usize)> {
        // Two more bytes show whether it goes on past the limit.
        let near = &text[..text.len().min(start + MAX_VERSION + 2)];
        let numbers = dotted(near, start, u8::is_ascii_digit);
        if numbers == digits(near, start) || self.open_left && continues_a_version(text, start) {
            return None;
        }
        let suffix = |at: usize, mark: u8| {
            let is_there = byte(near, at) == mark && byte(near, at + 1).is_ascii_alphanumeric();
            let is_label = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
            if is_there { dotted(near, at + 1, is_label) } else { at }
        };
        let end = suffix(suffix(numbers, b'-'), b'+');
        // Other schemes go on from here, as in `1.2rc1`, `1.2.dev0` and `1.2~beta`.
        let next = end + usize::from(b".~_".contains(&byte(text, end)));
        let is_front = self.open_right && byte(text, next).is_ascii_alphanumeric();
        let shorter = if self.open_right { end } else { numbers };
        (!is_front && end - start <= MAX_VERSION).then_some((end, shorter))
    }

    /// Whether a number at `start` would be the end of a longer one.
    #[inline(always)]
    fn is_tail(self, text: &[u8], start: usize) -> bool {
        (byte(text, start.wrapping_sub(1)).is_ascii_digit() && after_sign(text, start) == start)
            || (self.open_left && continues_a_number(text, start))
    }

    #[inline(always)]
    fn integer(self, text: &[u8], start: usize, first_digit: usize) -> Option<usize> {
        if self.is_tail(text, start) {
            return None;
        }
        let end = digits(text, first_digit);
        let is_front = || match byte(text, end) {
            b'.' => byte(text, end + 1).is_ascii_digit(),
            b'e' | b'E' => exponent(text, end) > end,
            _ => has_hex_prefix(text, first_digit),
        };
        (end > first_digit && !(self.open_right && is_front())).then_some(end)
    }

    #[inline(always)]
    fn float(self, text: &[u8], start: usize) -> Option<(usize, usize)> {
        let first = after_sign(text, start);
        let digit = first + usize::from(byte(text, first) == b'.');
        if !byte(text, digit).is_ascii_digit() {
            return self.not_finite(text, start, first).map(|end| (end, end));
        }
        if self.is_tail(text, start) || (self.open_right && has_hex_prefix(text, first)) {
            return None;
        }
        let whole = digits(text, first);
        let mantissa = if byte(text, whole) == b'.' { digits(text, whole + 1) } else { whole };
        let end = exponent(text, mantissa);
        if end == mantissa && has_bare_exponent(text, whole, mantissa) {
            // It is a range only where the pattern spells out the sign.
            return Some((end + 4, if self.open_right { end + 4 } else { end }));
        }
        // The stop in "took 5." may end the number or the sentence.
        Some((end, if end == whole + 1 { whole } else { end }))
    }

    fn not_finite(self, text: &[u8], start: usize, first: usize) -> Option<usize> {
        let near = &text[..text.len().min(first + "infinity".len() + 1)];
        let word = &text[first..skip(near, first, u8::is_ascii_alphabetic)];
        let before = byte(text, start.wrapping_sub(1));
        let is_tail = first == start && (before.is_ascii_alphabetic() || before == b'-');
        let name = ["infinity", "inf", "nan"].into_iter().find(|name| {
            word.get(..name.len()).is_some_and(|front| front.eq_ignore_ascii_case(name.as_bytes()))
        })?;
        let is_front = word.len() > name.len();
        (!(self.open_left && is_tail || self.open_right && is_front)).then_some(first + name.len())
    }

    #[inline(always)]
    fn hex(self, text: &[u8], start: usize) -> Option<usize> {
        let before = byte(text, start.wrapping_sub(1));
        let follows_prefix = has_hex_prefix(text, start.wrapping_sub(2));
        let first = if has_hex_prefix(text, start) && !follows_prefix {
            start + 2
        } else if self.kind == Kind::Pointer {
            return text[start..].starts_with(b"(nil)").then_some(start + 5);
        } else {
            start
        };
        if before.is_ascii_digit()
            || (self.open_left && first == start && (is_hex(&before) || follows_prefix))
        {
            return None;
        }
        Some(skip(text, first, is_hex)).filter(|&end| end > first)
    }
}

/// The end of the parts at `start`, which have single dots between them.
fn dotted(text: &[u8], start: usize, is_part: impl Fn(&u8) -> bool) -> usize {
    let mut end = skip(text, start, &is_part);
    while end > start && byte(text, end) == b'.' && is_part(&byte(text, end + 1)) {
        end = skip(text, end + 1, &is_part);
    }
    end
}

/// Whether a version number has begun before `start` in the same word, as in `1.0-rc.2.3`.
fn continues_a_version(text: &[u8], start: usize) -> bool {
    let is_in_word = |&at: &usize| text[at].is_ascii_alphanumeric() || b".-+".contains(&text[at]);
    (0..start)
        .rev()
        .take_while(is_in_word)
        .take(MAX_VERSION)
        .any(|at| fits(text, at, b"9.9").is_some())
}

/// Whether the text before `start` makes a longer number with the text from there.
fn continues_a_number(text: &[u8], start: usize) -> bool {
    let back = |distance| byte(text, start.wrapping_sub(distance));
    let is_exponent = |distance| {
        matches!(back(distance), b'e' | b'E' | b'D')
            && matches!(back(distance + 1), b'0'..=b'9' | b'.')
    };
    let is_bare_exponent = |sign: usize| {
        let places = (1..=sign.min(40)).take_while(|&d| text[sign - d].is_ascii_digit()).count();
        has_bare_exponent(text, sign.wrapping_sub(places + 1), sign)
    };
    if after_sign(text, start) > start {
        return is_exponent(1) || is_bare_exponent(start);
    }
    match back(1) {
        b'.' => !back(2).is_ascii_alphabetic() && back(2) != b'.',
        b'-' | b'+' if is_bare_exponent(start - 1) => true,
        b'-' => !back(2).is_ascii_alphanumeric() || is_exponent(2),
        b'+' => is_exponent(2),
        _ => {
            let hex_digits = (1..=start.min(32)).take_while(|&d| is_hex(&back(d))).count();
            is_exponent(1) || has_hex_prefix(text, start.wrapping_sub(hex_digits + 2))
        }
    }
}

/// Whether Fortran's exponent of three digits, which has no letter, stands at `sign`, as in
/// `1.0-100`. The mantissa has its point at `point`, and at most one digit before it.
#[inline(always)]
pub fn has_bare_exponent(text: &[u8], point: usize, sign: usize) -> bool {
    matches!(text.get(sign..), Some([b'-' | b'+', b'1'..=b'9', b'0'..=b'9', b'0'..=b'9', ..]))
        && byte(text, point) == b'.'
        && !(byte(text, point.wrapping_sub(1)).is_ascii_digit()
            && byte(text, point.wrapping_sub(2)).is_ascii_digit())
        && !byte(text, sign + 4 + usize::from(byte(text, sign + 4) == b'.')).is_ascii_digit()
}

/// The end of the exponent at `at`, or `at`.
#[inline(always)]
fn exponent(text: &[u8], at: usize) -> usize {
    if !matches!(byte(text, at), b'e' | b'E' | b'd' | b'D') {
        return at;
    }
    let first = after_sign(text, at + 1);
    Some(digits(text, first)).filter(|&end| end > first).unwrap_or(at)
}

/// The end of text laid out as `layout`, in which `9` is a digit and `h` a hexadecimal one.
pub fn fits(text: &[u8], start: usize, layout: &[u8]) -> Option<usize> {
    let found = text.get(start..start + layout.len())?;
    let agrees = |(wanted, found): (&u8, &u8)| match wanted {
        b'9' => found.is_ascii_digit(),
        b'h' => is_hex(found),
        _ => wanted == found,
    };
    layout.iter().zip(found).all(agrees).then_some(start + layout.len())
}

/// Where the quoted string at `start` ends.
pub fn quoted(text: &[u8], start: usize) -> Option<usize> {
    let quote = *text.get(start).filter(|quote| matches!(quote, b'"' | b'\''))?;
    let mut at = start + 1;
    loop {
        at += memchr::memchr2(quote, b'\\', text.get(at..)?)?;
        if text[at] == quote {
            return Some(at + 1);
        }
        at += 2;
    }
}

fn ip(text: &[u8], start: usize) -> Option<(usize, usize)> {
    // The longest address, an IPv6 one that ends in IPv4 form, has 45 bytes.
    let near = &text[..text.len().min(start + 46)];
    let longest = skip(near, start, |byte| is_hex(byte) || matches!(byte, b':' | b'.'));
    let mut ends = (start + 2..=longest).rev().filter(|&end| {
        let address = || str::from_utf8(&text[start..end]).unwrap_or_default();
        let next = byte(text, end);
        !next.is_ascii_digit()
            && (address().parse::<Ipv4Addr>().is_ok()
                || !is_hex(&next) && address().parse::<Ipv6Addr>().is_ok())
    });
    let end = ends.next()?;
    Some((end, ends.next().unwrap_or(end)))
}

fn time(text: &[u8], start: usize) -> Option<(usize, usize)> {
    let date = fits(text, start, b"9999-99-99").filter(|&e| matches!(byte(text, e), b'T' | b' '));
    let clock = date.map_or(start, |end| end + 1);
    let minutes = fits(text, clock, b"99:99").or_else(|| fits(text, clock, b"9:99"))?;
    let seconds = fits(text, minutes, b":99").unwrap_or(minutes);
    if byte(text, seconds).is_ascii_digit() || text[minutes - 2] > b'5' {
        return None;
    }
    let fraction = fits(text, seconds, b".9").or_else(|| fits(text, seconds, b",9"));
    let fraction = fraction.map_or(seconds, |at| digits(text, at));
    let zone = match byte(text, fraction) {
        b'Z' => Some(fraction + 1),
        b'+' | b'-' if seconds > minutes => fits(text, fraction + 1, b"99:99")
            .or_else(|| fits(text, fraction + 1, b"9999"))
            .filter(|&end| !byte(text, end).is_ascii_digit()),
        _ => None,
    };
    Some(zone.map_or((fraction, seconds), |zone| (zone, fraction)))
}

/// The end of a duration such as `1.5 s` or `2m30s`, and its seconds.
fn duration(text: &[u8], start: usize) -> Option<(usize, f64)> {
    let part = |at: usize| {
        let whole = Some(digits(text, at)).filter(|&end| end > at)?;
        let number = fits(text, whole, b".9").map_or(whole, |at| digits(text, at));
        let number = if byte(text, number) | 32 == b'e' { exponent(text, number) } else { number };
        let unit = number + usize::from(byte(text, number) == b' ');
        let micro = ["µ", "μ"].iter().any(|sign| text[unit..].starts_with(sign.as_bytes()));
        let end = skip(text, unit + 2 * usize::from(micro), u8::is_ascii_alphabetic);
        let (times, over) = match str::from_utf8(&text[unit..end]).ok()? {
            "ns" | "nsec" | "nanoseconds" => (1.0, 1e9),
            "us" | "µs" | "μs" | "usec" | "microseconds" => (1.0, 1e6),
            "ms" | "msec" | "milliseconds" => (1.0, 1e3),
            "s" | "sec" | "secs" | "second" | "seconds" => (1.0, 1.0),
            "m" | "min" | "mins" | "minute" | "minutes" => (60.0, 1.0),
            "h" | "hr" | "hour" | "hours" => (3600.0, 1.0),
            "d" | "day" | "days" => (86400.0, 1.0),
            _ => return None,
        };
        Some((end, parse_float(&text[at..number]) * times / over))
    };
    let (mut end, mut seconds) = part(start)?;
    while let Some(more) = part(end) {
        (end, seconds) = (more.0, seconds + more.1);
    }
    Some((end, seconds))
}

/// The value of text that a standard placeholder has read, or `None` if it does not fit 64 bits.
#[inline(always)]
pub fn value(kind: Kind, text: &[u8]) -> Option<Value> {
    match kind {
        Kind::Signed | Kind::Unsigned => {
            let magnitude = text[after_sign(text, 0)..].iter().try_fold(0u64, |sum, digit| {
                sum.checked_mul(10)?.checked_add(u64::from(digit - b'0'))
            })?;
            match text[0] {
                b'-' => 0i64.checked_sub_unsigned(magnitude).map(Value::Int),
                _ => Some(magnitude.into()),
            }
        }
        Kind::Pointer if text[0] == b'(' => Some(Value::Int(0)),
        Kind::Hex | Kind::Pointer => {
            let digits = &text[2 * usize::from(has_hex_prefix(text, 0))..];
            let (high, low) = digits.split_at(digits.len().saturating_sub(16));
            let sum = low.iter().fold(0, |sum, &d| sum << 4 | u64::from(HEX[usize::from(d)]));
            high.iter().all(|&digit| digit == b'0').then(|| sum.into())
        }
        Kind::Float | Kind::Finite => Some(Value::Float(parse_float(text))),
        Kind::Duration => duration(text, 0).map(|(_, seconds)| Value::Float(seconds)),
        Kind::Quoted => Some(Value::text(&unquote(text))),
        _ => Some(Value::text(text)),
    }
}

/// `mantissa` times ten to the `power`, if both are exact floats, so that one operation rounds right.
#[inline(always)]
pub fn exact_float(mantissa: u64, power: i32) -> Option<f64> {
    const POWERS: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
        1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
    ];
    let scale = POWERS.get(power.unsigned_abs() as usize).filter(|_| mantissa <= 1 << 53)?;
    let mantissa = mantissa as i64 as f64;
    Some(if power < 0 { mantissa / scale } else { mantissa * scale })
}

/// A float's mantissa, and its exponent without the letter that it may have.
pub fn split_float(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let end = skip(bytes, after_sign(bytes, 0), |byte| matches!(byte, b'0'..=b'9' | b'.'));
    (&text[..end], text[end..].trim_start_matches(char::is_alphabetic))
}

/// The value of text that `%f` has read.
pub fn parse_float(text: &[u8]) -> f64 {
    let text = str::from_utf8(text.trim_ascii_start()).unwrap_or_default();
    text.parse().unwrap_or_else(|_| {
        let (mantissa, exponent) = split_float(text);
        format!("{mantissa}e{exponent}").parse().unwrap_or(f64::NAN)
    })
}

/// The content of a quoted string. A backslash before anything unknown stays.
pub fn unquote(text: &[u8]) -> Vec<u8> {
    let mut content = Vec::new();
    let mut bytes = text[1..text.len() - 1].iter().copied();
    while let Some(byte) = bytes.next() {
        match if byte == b'\\' { bytes.next() } else { None } {
            None => content.push(byte),
            Some(b'n') => content.push(b'\n'),
            Some(b'r') => content.push(b'\r'),
            Some(b't') => content.push(b'\t'),
            Some(escaped @ (b'\\' | b'"' | b'\'')) => content.push(escaped),
            Some(other) => content.extend([byte, other]),
        }
    }
    content
}
