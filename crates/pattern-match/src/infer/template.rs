//! Splits lines into tokens, and writes the narrowest pattern line for several of them.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::merge::common;
use crate::{
    Options, Pattern,
    index::hash,
    live::Live,
    scan::{self, Hole, Kind},
    writer::Writer,
};

/// The most tokens of lines of unlike shapes that are worth aligning.
const MAX_ALIGNED: usize = 10_000;
const NUMBER: u64 = 0;
const SPACE: u64 = 1;
const DATES: &str = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun";
#[rustfmt::skip]
const NARROWEST_FIRST: [Kind; 10] = [
    Kind::Unsigned, Kind::Signed, Kind::Float, Kind::Pointer, Kind::Uuid, Kind::Ip, Kind::Time,
    Kind::Duration, Kind::Hex, Kind::Quoted,
];

pub struct Token {
    range: Range<usize>,
    /// Equal for tokens that differ only as data does.
    pub class: u64,
    pub exact: u64,
    /// The classes up to here.
    context: u64,
}

pub struct Text<'a> {
    pub bytes: &'a [u8],
    pub tokens: Vec<Token>,
    pub shape: u64,
    /// The classes of its words.
    pub words: Vec<u64>,
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (mut tokens, mut words, mut shape, mut at) = (Vec::new(), Vec::new(), 0, 0usize);
        while let Some(&first) = bytes.get(at) {
            let before = bytes.get(at.wrapping_sub(1));
            let may_be_typed =
                (first.is_ascii_hexdigit() || first == b'-') && !before.is_some_and(is_word);
            let kinds = [Kind::Uuid, Kind::Time, Kind::Ip, Kind::Duration, Kind::Float];
            let typed = kinds.iter().filter(|_| may_be_typed).find_map(|&kind| {
                let (end, _) = Hole { kind, open_left: true, open_right: false }.scan(bytes, at)?;
                let end = end - usize::from(bytes[end - 1] == b'.');
                let is_spaced = kind == Kind::Duration && bytes[at..end].contains(&b' ');
                (!is_spaced && !bytes.get(end).is_some_and(is_word)).then_some(end)
            });
            let (end, class) = if let Some(end) = typed {
                (end, NUMBER)
            } else if Kind::Space.takes(first) {
                (scan::skip(bytes, at, |&byte| Kind::Space.takes(byte)), SPACE)
            } else {
                let word = &bytes[at..scan::skip(bytes, at, is_word).max(at + 1)];
                let is_data = word.iter().any(u8::is_ascii_digit)
                    || word.len() > 5 && word.iter().all(u8::is_ascii_hexdigit)
                    || word.len() == 3 && DATES.split(' ').any(|name| name.as_bytes() == word);
                words.extend((!is_data && is_word(&first)).then(|| hash(word)));
                (at + word.len(), if is_data { NUMBER } else { hash(word) })
            };
            shape = hash((shape, class, 1u8));
            tokens.push(Token {
                range: at..end,
                class,
                exact: hash(&bytes[at..end]),
                context: shape,
            });
            at = end;
        }
        tokens.shrink_to_fit();
        Self { bytes, tokens, shape, words }
    }

    /// The contexts of the tokens that differ from those of a line of the same shape.
    pub fn changes(&self, other: &Self) -> impl Iterator<Item = u64> {
        let pairs = self.tokens.iter().zip(&other.tokens);
        pairs.filter(|(a, b)| a.context == b.context && a.exact != b.exact).map(|(a, _)| a.context)
    }
}

fn narrowest(values: &[&[u8]]) -> Kind {
    let all = |test: &dyn Fn(&[u8]) -> bool| values.iter().all(|v| !v.is_empty() && test(v));
    let takes = |kind: Kind| all(&|value| value.iter().all(|&byte| kind.takes(byte)));
    let reads =
        |&kind: &Kind| all(&|v| Hole::closed(kind).scan(v, 0).is_some_and(|e| e.0 == v.len()));
    let path = (all(&|value| value.contains(&b'/')) && takes(Kind::Path)).then_some(Kind::Path);
    let run = || [Kind::Word, Kind::Space].into_iter().find(|&kind| takes(kind));
    NARROWEST_FIRST.into_iter().find(reads).or(path).or_else(run).unwrap_or(Kind::Any)
}

/// The parts of each line that correspond: the tokens that all share, and what lies between.
fn columns<'a>(texts: &[&Text<'a>]) -> Vec<(Vec<&'a [u8]>, Option<u64>)> {
    let first = texts[0];
    let mut places = vec![Vec::new(); first.tokens.len()];
    for text in texts {
        let (a, b) = (&first.tokens, &text.tokens);
        let pairs = match text.shape == first.shape && a.len() == b.len() {
            true => (0..a.len()).map(|i| (i, i)).collect(),
            false => common(a.len(), b.len(), a.len(), |i, j| {
                u32::from(a[i].class == b[j].class)
                    * (2 + u32::from(a[i].exact == b[j].exact) + u32::from(a[i].class > SPACE))
            }),
        };
        pairs.into_iter().for_each(|(i, j)| places[i].push(b[j].range.clone()));
    }
    let (mut columns, mut done) = (Vec::new(), vec![0; texts.len()]);
    for (token, ranges) in first.tokens.iter().zip(&places).filter(|(_, r)| r.len() == texts.len())
    {
        let parts = || texts.iter().zip(ranges);
        columns.push((
            parts().zip(&done).map(|((t, r), &from)| &t.bytes[from..r.start]).collect(),
            None,
        ));
        columns.push((parts().map(|(t, r)| &t.bytes[r.clone()]).collect(), Some(token.context)));
        done = ranges.iter().map(|range| range.end).collect();
    }
    columns.push((texts.iter().zip(done).map(|(text, from)| &text.bytes[from..]).collect(), None));
    columns
}

/// A line seen once has nothing to differ from, so it varies in the `volatile` contexts.
pub fn template(texts: &[&Text<'_>], volatile: &FxHashSet<u64>, escape: char) -> String {
    let mut writer = Writer::new(escape);
    if texts.len() > 1 && texts.iter().all(|text| text.bytes == texts[0].bytes) {
        return writer.literal(texts[0].bytes).finish();
    }
    if texts.iter().any(|text| text.tokens.len() > MAX_ALIGNED && text.shape != texts[0].shape) {
        return Kind::Any.spelling(escape);
    }
    let columns = columns(texts);
    // Typed placeholders may clash with their neighbours, and wildcards cannot.
    for is_typed in [true, false] {
        for (values, context) in &columns {
            let is_volatile = texts.len() == 1 && context.is_some_and(|c| volatile.contains(&c));
            if !is_volatile && values.iter().all(|value| *value == values[0]) {
                writer.literal(values[0]);
                continue;
            }
            let (mut kind, first) = (narrowest(values), values[0]);
            // Letters around a number, as in `node12`, stay literal.
            let front = &first[..scan::skip(first, 0, u8::is_ascii_alphabetic)];
            let back = &first[scan::skip(first, front.len(), u8::is_ascii_digit)..];
            let cores: Option<Vec<_>> =
                values.iter().map(|v| v.strip_prefix(front)?.strip_suffix(back)).collect();
            if is_typed
                && kind == Kind::Word
                && cores.is_some_and(|c| narrowest(&c) == Kind::Unsigned)
            {
                writer.literal(front).placeholder(&Kind::Unsigned.spelling(escape));
                writer.literal(back);
                continue;
            } else if !is_typed && !kind.is_run() {
                kind = if values.iter().any(|value| value.contains(&b' ')) {
                    Kind::Any
                } else {
                    Kind::Word
                };
            }
            writer.placeholder(&kind.spelling(escape));
        }
        let line = writer.finish();
        let Ok(pattern) =
            Pattern::with_config(&format!("{line}\n"), Options { escape, strip_ansi: false })
        else {
            continue;
        };
        let mut matcher = crate::line::Matcher::new(&pattern.0);
        if texts
            .iter()
            .all(|text| matcher.matches(0, text.bytes, &Live::default()).unwrap_or(false))
        {
            return line;
        }
    }
    Kind::Any.spelling(escape)
}
