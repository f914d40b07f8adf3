//! The values of literals.

use natsym_core::scalar::Prim;
use testkit_model::Diagnostic;

use super::lexer::{Kind, Token};
use super::parser::{Parsed, Parser};
use super::tree::ExprKind;

impl<'a> Parser<'_, 'a> {
    /// The literal that comes next, if one does.
    pub(super) fn literal(&mut self) -> Parsed<Option<ExprKind<'a>>> {
        let is_negative = self.ahead(1).kind == Kind::Number && self.eat_operator("-");
        let Token { kind, text, span } = self.peek();
        let is_long = span.end - span.start == text.len() + 6;
        let string = |text: Option<String>| {
            text.map_or(ExprKind::Other("this escape"), |it| ExprKind::Literal(it.into()))
        };
        let literal = match (kind, text) {
            (Kind::Number, _) => {
                let fault = || {
                    Diagnostic::error("syntax error: this number does not fit its type").at(span)
                };
                ExprKind::Literal(number(text, is_negative).ok_or_else(fault)?)
            }
            (Kind::String, _) if is_long => string(unicode_escapes(text)),
            (Kind::String, _) => string(unescape(text)),
            (Kind::Char, _) => match units(text).as_deref() {
                Some(&[unit]) => ExprKind::Literal(Prim::Char(unit)),
                _ => ExprKind::Other("this character"),
            },
            (Kind::Symbol, _) => ExprKind::Symbol(text),
            (Kind::Xml, _) => ExprKind::Other("XML literals"),
            (Kind::Reserved, "true" | "false") => ExprKind::Literal((text == "true").into()),
            (Kind::Reserved, "null") => ExprKind::Literal(Prim::Null),
            _ => return Ok(None),
        };
        self.next();
        Ok(Some(literal))
    }
}

fn number(source: &str, is_negative: bool) -> Option<Prim> {
    let sign = if is_negative { "-" } else { "" };
    let text = source.replace('_', "").to_lowercase();
    let (digits, is_long) = text.strip_suffix('l').map_or((&*text, false), |it| (it, true));
    if let Some(hex) = digits.strip_prefix("0x") {
        let bits = u64::from_str_radix(hex, 16).ok()?;
        let value = if is_negative { bits.wrapping_neg() } else { bits }.cast_signed();
        return if is_long {
            Some(Prim::Long(value))
        } else {
            u32::try_from(bits).ok().map(|_| Prim::Int(value as i32))
        };
    }
    let signed = format!("{sign}{}", digits.trim_end_matches(['f', 'd']));
    match digits {
        _ if digits.ends_with('f') => signed.parse().ok().map(Prim::Float),
        _ if digits.contains(['.', 'e', 'd']) => signed.parse().ok().map(Prim::Double),
        _ if is_long => signed.parse().ok().map(Prim::Long),
        _ => signed.parse().ok().map(Prim::Int),
    }
}

/// Scala 2 reads `\u0041` even between three quotes, unless its backslash is itself escaped.
fn unicode_escapes(source: &str) -> Option<String> {
    let escaped = |part: &str| part.replace('\\', r"\\").replace(r"\\u", r"\u");
    unescape(&Vec::from_iter(source.split(r"\\").map(escaped)).join(r"\\\\"))
}

pub fn unescape(source: &str) -> Option<String> {
    String::from_utf16(&units(source)?).ok()
}

fn units(source: &str) -> Option<Vec<u16>> {
    let (mut units, mut chars) = (Vec::new(), source.chars());
    while let Some(c) = chars.next() {
        if c != '\\' {
            units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
            continue;
        }
        units.push(match chars.next()? {
            'u' => u16::from_str_radix(&chars.by_ref().take(4).collect::<String>(), 16).ok()?,
            first @ '0'..='7' => {
                let more = chars.clone().take(2).take_while(|c| c.is_digit(8)).count();
                let digits: String = [first].into_iter().chain(chars.by_ref().take(more)).collect();
                u16::from_str_radix(&digits, 8).ok()?
            }
            c => b"\n\t\r\x08\x0c\"'\\"["ntrbf\"'\\".find(c)?].into(),
        });
    }
    Some(units)
}
