//! Libraries that take text apart: `StringUtils`, `StringTokenizer` and `URL`.

use super::{Eval, Invocation, Machine, Native, SeqKind, Value, throw};
use crate::ir::Site;
use natsym_core::scalar::{Cmp, Op, Prim, Term, regex};
use natsym_core::trace::Hazard;

/// Text of which every character is whitespace, as Java has it.
const BLANK: &str =
    r"[\t-\r\x1C-\x20\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200A}\x{2028}\x{2029}\x{205F}\x{3000}]*";

/// The URLs that natsym takes apart: a protocol, a host, a path and a query.
const URL: &str = r"(https?|ftp)://([\w.-]+)((?:/[\w.~%-]*)*)(?:\?([\w.=&%+-]*))?";

/// A pattern for one of the `signs`, or else for a blank.
fn any_of(signs: Option<&Value<'_>>) -> String {
    let signs = signs.and_then(Value::prim).map_or(" \t\n\r\x0c".into(), Prim::to_string);
    let codes: String = signs.chars().map(|sign| format!(r"\x{{{:X}}}", u32::from(sign))).collect();
    format!("[{codes}]")
}

impl<'p> Machine<'p> {
    /// The pieces that are not empty, between any of the `signs` or else between blanks.
    pub(super) fn tokens(
        &mut self,
        text: &Term,
        signs: Option<&Value<'p>>,
        site: Site,
    ) -> Eval<'p> {
        let pieces = self.split(text, &(any_of(signs) + "+").into(), 0, site)?;
        let is_filled = |token: &Value<'p>| token.prim().is_some_and(|it| it.text() != Some(""));
        if matches!(&pieces, Value::Seq(pieces) if pieces.items().iter().all(is_filled)) {
            return Ok(pieces);
        }
        let tokens = self.elements(&pieces, site)?.into_iter().filter(is_filled).collect();
        Ok(self.seq(SeqKind::Array, tokens))
    }

    pub(super) fn string_util(&mut self, invocation: &Invocation<'p>) -> Eval<'p> {
        let (site, unknown) = (invocation.site, || invocation.unknown("StringUtils"));
        if let ("join", [items @ Value::Seq(_), separator]) =
            (invocation.name, &invocation.args[..])
        {
            return self.send(items, "mkString", vec![separator.clone()], site);
        }
        let [subject @ Value::Scalar(text), rest @ ..] = &invocation.args[..] else {
            return Err(unknown());
        };
        let mut matches = |pattern: &str| {
            self.op(Op::Matches { whole: true }, &[text.clone(), pattern.into()], site)
        };
        let holds = match (invocation.name, rest) {
            ("isEmpty" | "isNotEmpty" | "isBlank" | "isNotBlank", [])
                if text.value == Prim::Null =>
            {
                true.into()
            }
            _ if text.value == Prim::Null => return Err(unknown()),
            ("isEmpty" | "isNotEmpty", []) => text.compare(Cmp::Eq, &"".into()),
            ("isBlank" | "isNotBlank", []) => matches(BLANK)?,
            // Its two versions disagree on an empty text.
            ("isNumeric", []) if text.value.text() == Some("") => {
                return Err(self.beyond("`isNumeric` of an empty text", site));
            }
            ("isNumeric", []) => matches(r"\p{Nd}+")?,
            ("splitPreserveAllTokens", [_]) if text.value.text() == Some("") => {
                return Ok(self.seq(SeqKind::Array, Vec::new()));
            }
            ("splitPreserveAllTokens", [_]) => {
                return self.split(text, &any_of(rest.first()).into(), -1, site);
            }
            ("leftPad" | "rightPad", [Value::Scalar(width), Value::Scalar(sign)])
                if sign.value.to_string().len() == 1 =>
            {
                let missing = Term::of(
                    Op::Sub,
                    &[width.clone(), Term::of(Op::Length, std::slice::from_ref(text))],
                );
                let mut halves = [
                    self.op(Op::Repeat, &[sign.value.to_string().into(), missing], site)?,
                    text.clone(),
                ];
                halves.rotate_left((invocation.name == "rightPad").into());
                return self.op(Op::Concat, &halves, site).map(Value::from);
            }
            ("split", [] | [_]) => {
                return self.tokens(text, rest.first(), site);
            }
            (
                "substringBefore" | "substringAfter" | "substringBeforeLast" | "substringAfterLast",
                [Value::Scalar(sign)],
            ) if sign.value.text().is_some_and(|it| !it.is_empty()) => {
                return Ok(self.beside_sign(text, sign, invocation).into());
            }
            ("countMatches", [Value::Scalar(part)]) if !part.value.to_string().is_empty() => {
                let pattern = regex::quote(&self.recorder.concretize(part).to_string());
                let pieces = self.split(text, &pattern.into(), -1, site)?;
                let count = self.member(&pieces, "length", site)?;
                return self.send(&count, "-", vec![1.into()], site);
            }
            ("lowerCase", []) => return self.member(subject, "toLowerCase", site),
            ("upperCase", []) => return self.member(subject, "toUpperCase", site),
            ("trimToEmpty", []) => return self.member(subject, "trim", site),
            ("reverse", []) => {
                return self.op(Op::Reverse, std::slice::from_ref(text), site).map(Value::from);
            }
            ("trim" | "length" | "capitalize", [])
            | ("contains" | "startsWith" | "endsWith" | "equals" | "equalsIgnoreCase", [_]) => {
                return self.send(subject, invocation.name, rest.to_vec(), site);
            }
            _ => return Err(unknown()),
        };
        Ok(holds.being(!invocation.name.starts_with("isNot")).into())
    }

    /// `substringBefore` and its kin.
    fn beside_sign(&mut self, text: &Term, sign: &Term, invocation: &Invocation<'p>) -> Term {
        let of = |op| Term::of(op, &[text.clone(), sign.clone()]);
        let at = of(if invocation.name.ends_with("Last") { Op::LastIndexOf } else { Op::IndexOf });
        let end =
            Term::of(Op::Add, &[at.clone(), Term::of(Op::Length, std::slice::from_ref(sign))]);
        match (
            invocation.name.contains("Before"),
            self.recorder.decide(&of(Op::Contains), invocation.site),
        ) {
            (true, true) => Term::of(Op::Slice, &[text.clone(), 0.into(), at]),
            (true, false) => text.clone(),
            (false, true) => Term::of(Op::Slice, &[text.clone(), end, i32::MAX.into()]),
            (false, false) => "".into(),
        }
    }

    pub(super) fn new_url(&mut self, text: Term, site: Site) -> Eval<'p> {
        let is_plain = self.op(Op::Matches { whole: true }, &[text.clone(), URL.into()], site)?;
        if self.recorder.guard(&is_plain, Hazard::BadValue, site) {
            return Ok(Value::native(Native::Url(text)));
        }
        Err(match text.value.to_string() {
            text if text.contains(':') => self.beyond("this URL", site),
            text => throw("MalformedURLException", format!("no protocol: {text}"), site),
        })
    }

    pub(super) fn url_decoded(&mut self, text: &Term, site: Site) -> Eval<'p, Term> {
        let spaced = self.op(Op::Replace, &[text.clone(), "+".into(), " ".into()], site)?;
        let has_escapes = Term::of(Op::Contains, &[text.clone(), "%".into()]);
        if self.recorder.guard(&has_escapes.negated(), Hazard::Assumption, site) {
            return Ok(spaced);
        }
        let text = self.recorder.concretize(&spaced).to_string();
        let mut pieces = text.split('%');
        let mut bytes = Vec::from(pieces.next().unwrap_or(""));
        for piece in pieces {
            let code = piece.get(..2).and_then(|it| u8::from_str_radix(it, 16).ok());
            bytes
                .push(code.ok_or_else(|| throw("IllegalArgumentException", "a bad escape", site))?);
            bytes.extend(piece[2..].bytes());
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned().into())
    }

    pub(super) fn url_method(&mut self, text: &Term, invocation: &Invocation<'p>) -> Eval<'p> {
        let parts = ["getProtocol", "getHost", "getPath", "getQuery"];
        let at = parts
            .iter()
            .position(|it| *it == invocation.name)
            .ok_or_else(|| invocation.unknown("URL"))?;
        Ok(Term::of(Op::Group { whole: true }, &[text.clone(), URL.into(), (at + 1).into()]).into())
    }
}
