//! Finds the directives in a script's header, which ends where Python's tokenizer meets code.

use nom::bytes::complete::tag;
use nom::character::complete::{char, space0};
use nom::{IResult, Parser};
use testkit_model::{Diagnostic, Span};

/// The lines of each directive, as slices of the text with `#VVT:` and a continuation's `:` cut off.
pub struct Lexed<'a> {
    pub directives: Vec<Vec<&'a str>>,
    /// The text up to the first code. If code follows, the header is known to be whole.
    pub header: &'a str,
    /// A warning of the first line that looks like a directive, and is none.
    pub overlooked: Option<Diagnostic>,
}

pub fn lex(text: &str) -> Result<Lexed<'_>, Diagnostic> {
    let mut directives: Vec<Vec<&str>> = Vec::new();
    let mut can_continue = false;
    let mut line_is_blank = true;
    let mut overlooked = None;
    let mut rest = text;
    if let Some(at) = text.find("#\0V\0V\0T\0:").filter(|&at| at < 4096) {
        return Err(Diagnostic::error("the text is UTF-16")
            .at(at..at + 1)
            .help("save it as UTF-8"));
    }
    loop {
        rest = rest.trim_start_matches(is_blank);
        if let Some(next) = rest.strip_prefix("\r\n").or_else(|| rest.strip_prefix(['\n', '\r'])) {
            can_continue &= !line_is_blank;
            (rest, line_is_blank) = (next, true);
            continue;
        }
        line_is_blank = false;
        if rest.starts_with('#') {
            let (comment, next) = rest.split_at(rest.find(['\n', '\r']).unwrap_or(rest.len()));
            rest = next;
            let Ok((body, ())) = marker(comment) else {
                overlooked = overlooked.or_else(|| misspelt(comment, text));
                continue;
            };
            let body = body.trim();
            match (body.strip_prefix(':'), directives.last_mut()) {
                (Some(more), Some(last)) if can_continue => last.push(more.trim()),
                (Some(_), _) => {
                    return Err(Diagnostic::error("this continuation follows no directive")
                        .at(Span::of(comment, text))
                        .help("a blank line, a string or an empty `#VVT:` ends a directive"));
                }
                (None, _) => {
                    can_continue = !body.is_empty();
                    if can_continue {
                        directives.push(vec![body]);
                    }
                }
            }
        } else if let Some(next) = after_string(rest, text)? {
            (rest, can_continue) = (next, false);
        } else if rest.starts_with(char::is_control) && rest.contains("#VVT") {
            return Err(Diagnostic::error("a control character hides the directives after it")
                .at(Span::of(&rest[..rest.ceil_char_boundary(1)], text))
                .help("it may be a terminal's colour code; take it out"));
        } else {
            let overlooked = overlooked.or_else(|| after_code(rest, text));
            return Ok(Lexed { directives, header: &text[..text.len() - rest.len()], overlooked });
        }
    }
}

/// Joining or pasting files leaves byte-order marks and zero-width spaces, which nobody can see.
fn is_blank(it: char) -> bool {
    it.is_whitespace() && !matches!(it, '\n' | '\r') || matches!(it, '\u{feff}' | '\u{200b}')
}

fn marker(comment: &str) -> IResult<&str, ()> {
    (char('#'), space0, tag("VVT"), space0, char(':')).map(drop).parse(comment)
}

/// vvtest takes `#vvt: link : a` and `#VVT link : a` for comments, so they get only a warning.
fn misspelt(comment: &str, text: &str) -> Option<Diagnostic> {
    let (word, rest) = comment[1..].trim_start().split_at_checked(3)?;
    let lacks_colon = comment.starts_with("#VVT ") && rest.contains([':', '=']);
    (word.eq_ignore_ascii_case("vvt") && rest.trim_start().starts_with(':') || lacks_colon).then(
        || {
            Diagnostic::warning("this is a comment, not a directive")
                .at(Span::of(word, text))
                .help("a directive starts with `#VVT:`")
        },
    )
}

/// A directive after the header, unless it may be text that the script writes.
fn after_code(code: &str, text: &str) -> Option<Diagnostic> {
    let at = code.contains("\n#VVT:").then(|| code.find("\n#VVT:"))??;
    let is_quoted = ["\"\"\"", "'''", "<<"].iter().any(|it| code[..at].contains(it));
    (!is_quoted).then(|| {
        Diagnostic::warning("this directive is ignored, as it follows the header")
            .at(Span::of(&code[at + 1..at + 6], text))
            .label(Span::of(&code[..code.ceil_char_boundary(1)], text), "the header ends here")
    })
}

/// What follows the string literal that `rest` starts with, if it starts with one.
fn after_string<'a>(rest: &'a str, text: &str) -> Result<Option<&'a str>, Diagnostic> {
    let quoted = rest.trim_start_matches(['r', 'R', 'b', 'B', 'u', 'U', 'f', 'F']);
    let prefix = rest[..rest.len() - quoted.len()].to_ascii_lowercase();
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|it| quoted.starts_with(it));
    let is_prefix = matches!(&*prefix, "" | "r" | "b" | "u" | "f" | "rb" | "br" | "rf" | "fr");
    let Some(quote) = quote.filter(|_| is_prefix) else { return Ok(None) };
    let mut at = quote.len();
    while let Some(ahead) = quoted.as_bytes().get(at..).filter(|it| !it.is_empty()) {
        at += match ahead {
            _ if ahead.starts_with(quote.as_bytes()) => {
                return Ok(Some(&quoted[at + quote.len()..]));
            }
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', ..] => 2,
            [b'\n' | b'\r', ..] if quote.len() == 1 => break,
            _ => 1,
        };
    }
    if quote.len() == 1 {
        return Ok(None);
    }
    Err(Diagnostic::error("this triple quote is never closed").at(Span::of(&quoted[..3], text)))
}

#[test]
fn the_header_ends_at_the_first_statement() {
    let text = "#!/bin/sh\r\n'''\n#VVT: hidden\n'''\n  # VVT : a\n# note\n#VVT:: b\n##VVT: off\n\
                #vvt: off\n\nr\"x\" #VVT: c\nimport os\n#VVT: late\n";
    assert_eq!(lex(text).unwrap().directives, [vec!["a", "b"], vec!["c"]]);
    for text in [
        "\x1b[0m\n#VVT: a",
        "#VVT: a\n\n#VVT:: b",
        "#VVT: a\n#VVT:\n#VVT:: b",
        "#VVT: a\n''\n#VVT:: b",
        "'''",
    ] {
        assert!(lex(text).is_err(), "{text}");
    }
}
