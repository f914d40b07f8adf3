//! Interpolated strings.

use super::Lowering;
use super::expression::call;
use crate::ir::{Expr, Kind, Site};
use crate::syntax::{tree, unescape};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn interpolation(
        &mut self,
        style: &str,
        texts: &[&str],
        values: &[tree::Expr<'a>],
        site: Site,
    ) -> Option<Expr> {
        let cooked = |raw: &&str| {
            let text = Vec::from_iter(raw.split("$$").map(|it| it.replace("$\"", "\""))).join("$");
            match style {
                "s" | "f" => unescape(&text),
                "raw" => Some(text),
                _ => None,
            }
        };
        let mut texts = texts.iter().map(cooked).collect::<Option<Vec<_>>>()?;
        let mut values = Vec::from_iter(values.iter().map(|value| self.expr(value)));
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
