//! Finds the literals in Rust source text. A parser's source spells out its keywords and magic
//! numbers, and its tests and examples hold whole valid inputs.
//!
//! This is no full lexer: a literal that it misreads is only a less useful input.

use testkit_model::CharBoundary;

/// Longer strings are mostly documents or tables.
const LONGEST: usize = 400;

/// A literal that follows one of these on its line is a message or a setting, and no input.
const NO_INPUT: [&str; 8] =
    ["#[", "#![", "panic!", "unreachable!", "expect(", "Err(", "write!", "println!"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Literal {
    /// A string or a character, also of bytes.
    Word(Vec<u8>),
    /// A number's hexadecimal digits. Decimal numbers are seldom part of a format.
    Hex(String),
}

/// The distinct literals of one file, in its order. Those in doc comments count.
pub(crate) fn literals(code: &str) -> Vec<Literal> {
    let mut found = Vec::new();
    scan(code, &mut found, false);
    let mut seen = std::collections::HashSet::new();
    found.retain(|literal| seen.insert(literal.clone()));
    found
}

fn scan(code: &str, found: &mut Vec<Literal>, is_comment: bool) {
    let (bytes, mut at, mut line) = (code.as_bytes(), 0, 0);
    while at < bytes.len() {
        // Most bytes start nothing, and this loop runs unoptimised.
        match bytes[at] {
            b'"' | b'\'' | b'/' | b'0' => {}
            byte => {
                at += 1;
                line = if byte == b'\n' { at } else { line };
                continue;
            }
        }
        let (before, rest) = (&code[line..at], &code[at..]);
        let (length, literal) = match rest.as_bytes() {
            [b'/', b'/', ..] => {
                let comment = rest.lines().next().unwrap_or(rest);
                if !is_comment && (comment.starts_with("///") || comment.starts_with("//!")) {
                    scan(comment.trim_start_matches(['/', '!']), found, true);
                }
                (comment.len(), None)
            }
            [b'/', b'*', ..] => (rest.find("*/").unwrap_or(rest.len()), None),
            [b'"', ..] => string(before, rest).unwrap_or((rest.len(), None)),
            [b'\'', ..] => character(rest).unwrap_or((1, None)),
            [b'0', b'x', ..] => {
                let digits =
                    rest[2..].chars().take_while(|it| it.is_ascii_hexdigit() || *it == '_');
                let digits = String::from_iter(digits);
                (2 + digits.len(), Some(Literal::Hex(digits.replace('_', ""))))
            }
            _ => (1, None),
        };
        let is_fit = |literal: &Literal| match literal {
            Literal::Word(word) => (1..=LONGEST).contains(&word.len()),
            Literal::Hex(digits) => (1..=16).contains(&digits.len()),
        };
        // A generated table may be one line, so only its end is searched.
        let before = &before[before.floor_boundary(before.len().saturating_sub(100))..];
        found.extend(
            literal.filter(|it| is_fit(it) && !NO_INPUT.iter().any(|it| before.contains(it))),
        );
        at += length;
    }
}

/// The length and the value of the string that `rest` starts with, if it ends.
fn string(before: &str, rest: &str) -> Option<(usize, Option<Literal>)> {
    let prefix = before.trim_end_matches('#');
    if prefix.ends_with('r') {
        let closer = format!("\"{}", &before[prefix.len()..]);
        let end = 1 + rest[1..].find(&closer)?;
        return Some((end + closer.len(), Some(Literal::Word(rest[1..end].into()))));
    }
    let (mut word, mut inside) = (Vec::new(), &rest[1..]);
    while !inside.starts_with('"') {
        inside = unescape(inside, &mut word)?;
    }
    Some((rest.len() - inside.len() + 1, Some(Literal::Word(word))))
}

/// As [`string`], but `None` for a lifetime.
fn character(rest: &str) -> Option<(usize, Option<Literal>)> {
    let mut word = Vec::new();
    let after = unescape(&rest[1..], &mut word)?.strip_prefix('\'')?;
    Some((rest.len() - after.len(), Some(Literal::Word(word))))
}

/// Adds the character or the escape that `text` starts with, and returns the rest.
fn unescape<'a>(text: &'a str, word: &mut Vec<u8>) -> Option<&'a str> {
    let mut chars = text.chars();
    let char = match chars.next()? {
        '\\' => match chars.next()? {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            '0' => '\0',
            '\n' | '\r' => return Some(chars.as_str().trim_start()),
            'x' => {
                let (digits, rest) = chars.as_str().split_at_checked(2)?;
                word.push(u8::from_str_radix(digits, 16).ok()?);
                return Some(rest);
            }
            'u' => {
                let digits = chars.by_ref().skip(1).take_while(|it| it.is_ascii_hexdigit());
                char::from_u32(u32::from_str_radix(&String::from_iter(digits), 16).ok()?)?
            }
            other => other,
        },
        plain => plain,
    };
    word.extend(char.encode_utf8(&mut [0; 4]).bytes());
    Some(chars.as_str())
}

#[test]
fn inputs_are_read_and_messages_are_not() {
    let code = r##"
        /// Don't: `parse("1 h")`, a 5" disk
        #[cfg(feature = "std")]
        fn f<'a>(x: &'a str) { // "remark"
            /* "remark" */ g(b"\x7fE\"", '"', b'\'', '\u{e9}', r#"a"\b"#, 0xCA_FEu16, 10, "", '"');
            panic!("message");
        }"##;
    let word = |text: &str| Literal::Word(text.into());
    let words = ["1 h", "\x7fE\"", "\"", "'", "é", "a\"\\b"].map(word);
    assert_eq!(literals(code), [&words[..], &[Literal::Hex("CAFE".into())]].concat());
}

#[test]
fn any_text_gives_literals_of_a_fit_length() {
    let pieces = ["\"", "'", "\\", "r#", "///", "/*", "0x", "é", "\n", "u{", "x", "7"];
    let code = crate::vec(crate::element(pieces), ..);
    crate::Runner::new().seed(1).cases(2000).regressions(false).for_all(code, |pieces| {
        let is_empty =
            |it: &Literal| [Literal::Word(Vec::new()), Literal::Hex(String::new())].contains(it);
        !literals(&pieces.concat()).iter().any(is_empty)
    });
}
