//! Literals and interpolated strings.

use tree_sitter::Node;

use super::expression::call;
use super::{Lowering, child, children, field};
use crate::ir::{Expr, Kind};
use natsym_core::scalar::Prim;

pub(super) fn literal(kind: &str, source: &str) -> Option<Prim> {
    let number = source.replace(['_', ' '], "").to_lowercase();
    Some(match kind {
        "null_literal" => Prim::Null,
        "unit" => Prim::Unit,
        "boolean_literal" => Prim::Bool(source == "true"),
        "character_literal" => {
            Prim::Char(unescape(source.get(1..source.len() - 1)?)?.encode_utf16().next()?)
        }
        "string" => match source.strip_prefix("\"\"\"") {
            Some(raw) => raw.strip_suffix("\"\"\"")?.into(),
            None => unescape(source.get(1..source.len() - 1)?)?.into(),
        },
        "floating_point_literal" => match number.strip_suffix('f') {
            Some(single) => Prim::Float(single.parse().ok()?),
            None => Prim::Double(number.trim_end_matches('d').parse().ok()?),
        },
        "integer_literal" => {
            let digits = number.trim_end_matches('l');
            let value = match digits.split_once("0x") {
                Some((sign, hex)) => i128::from_str_radix(&format!("{sign}{hex}"), 16).ok()? as i64,
                None => digits.parse().ok()?,
            };
            match (number.ends_with('l'), digits.contains('x')) {
                (true, _) => Prim::Long(value),
                (false, true) => Prim::Int(value as i32),
                (false, false) => Prim::Int(value.try_into().ok()?),
            }
        }
        _ => return None,
    })
}

fn unescape(source: &str) -> Option<String> {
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
    String::from_utf16(&units).ok()
}

impl Lowering<'_> {
    pub(super) fn interpolation(&mut self, node: Node<'_>) -> Option<Expr> {
        let (site, style) = (self.site(node), self.source(field(node, "interpolator")?));
        let string = child(node, "interpolated_string")?;
        let quotes = if self.source(string).starts_with("\"\"\"") { 3 } else { 1 };
        let source = self.text;
        let text = |from: usize, until: usize| {
            let text = source.get(from..until)?.replace("$$", "$");
            match style {
                "s" | "f" => unescape(&text),
                "raw" => Some(text),
                _ => None,
            }
        };
        let (mut texts, mut values, mut from) =
            (Vec::new(), Vec::new(), string.start_byte() + quotes);
        for hole in children(string).into_iter().filter(|part| part.kind() == "interpolation") {
            let inner = *children(hole).first()?;
            texts.push(text(from, source[..inner.start_byte()].rfind('$')?)?);
            values.push(self.expr(inner));
            from = hole.end_byte();
        }
        texts.push(text(from, string.end_byte() - quotes)?);
        let constant = |text: String| Expr { site, kind: Kind::Literal(text.into()) };
        if style != "f" {
            let mut values = values.into_iter();
            let parts = texts.into_iter().flat_map(|text| [Some(constant(text)), values.next()]);
            return Some(Expr { site, kind: Kind::Interpolate(parts.flatten().collect()) });
        }
        let mut template = texts.remove(0);
        for (text, value) in texts.iter().zip(&mut values) {
            let conversion = text
                .strip_prefix('%')
                .and_then(|it| it.chars().find(|&c| c.is_alphabetic() || c == '%'));
            match conversion {
                None | Some('%' | 'n') => template += "%s",
                // Unlike `format`, the interpolator widens a whole number.
                Some('f') => {
                    let number = std::mem::replace(value, constant(String::new()));
                    *value = call(site, Some(number), "toDouble", site, None);
                }
                Some(_) => {}
            }
            template += text;
        }
        Some(call(site, Some(constant(template)), "format", site, Some(values)))
    }
}
