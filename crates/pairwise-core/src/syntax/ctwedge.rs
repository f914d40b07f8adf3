//! CTWedge's model language, which the CT Competition uses. Line ends mean nothing in it.

use nom::{
    Parser,
    branch::alt,
    bytes::complete::take_till1,
    character::complete::{i64, u32},
};
use testkit_model::{Diagnostic, Span};

use super::{
    Declaration, Reader, ValueDeclaration,
    infix::{self, after, skip_blank},
};

/// What follows `Model NAME Parameters:`, if the text opens so.
pub(super) fn after_heading(text: &str) -> Option<&str> {
    let named = skip_blank(after("Model", text)?);
    let rest =
        named.trim_start_matches(|next: char| !next.is_whitespace() && next != ':' && next != ',');
    after(":", after("Parameters", rest)?)
}

impl<'a> Reader<'a, '_> {
    pub(super) fn ctwedge(&mut self, mut input: &'a str) {
        self.document.case_sensitive = true;
        loop {
            input = skip_blank(input);
            match after("Constraints", input).and_then(|rest| after(":", rest)) {
                _ if input.is_empty() || self.stopped() => return,
                Some(constraints) => return self.ctwedge_constraints(constraints),
                None => match self.ctwedge_parameter(input) {
                    Ok(rest) => input = after(";", rest).unwrap_or(rest),
                    Err(error) => return self.report(error),
                },
            }
        }
    }

    fn ctwedge_parameter(&mut self, input: &'a str) -> Result<&'a str, Diagnostic> {
        let text = self.text;
        let expected = |what, at| infix::expected(what, text, at);
        let need = |sign, at| {
            after(sign, at).ok_or_else(|| infix::expected(&format!("`{sign}`"), text, at))
        };
        let integer = |at| i64::<_, ()>(skip_blank(at)).map_err(|_| expected("a whole number", at));

        let (rest, name) = infix::word(input).map_err(|_| expected("a parameter's name", input))?;
        let (name, kind) = (self.word(name), skip_blank(need(":", rest)?));
        let span_to = |rest: &str| Span::of(&kind[..kind.len() - rest.len()], text);
        let (rest, values) = if let Some(rest) = after("Boolean", kind) {
            (
                rest,
                ["true", "false"].map(|value| ValueDeclaration::plain(value, span_to(rest))).into(),
            )
        } else if let Some(rest) = after("[", kind) {
            let (rest, first) = integer(rest)?;
            let rest = skip_blank(rest).strip_prefix("..").ok_or_else(|| expected("`..`", rest))?;
            let (rest, last) = integer(rest)?;
            let rest = need("]", rest)?;
            // A parameter may itself be called `step`.
            let step = after("step", rest).and_then(|rest| u32::<_, ()>(skip_blank(rest)).ok());
            let (rest, step) = step.unwrap_or((rest, 1));
            (rest, self.range((first, last, step), span_to(rest)))
        } else {
            self.enumeration(
                after("{", kind).ok_or_else(|| expected("`Boolean`, `{` or `[`", kind))?,
            )?
        };
        self.declare(Declaration::plain(name, values));
        Ok(rest)
    }

    /// Commas between the values are optional.
    fn enumeration(
        &mut self,
        mut input: &'a str,
    ) -> Result<(&'a str, Vec<ValueDeclaration<'a>>), Diagnostic> {
        let bare = take_till1(|next: char| next.is_whitespace() || ",{}:\"".contains(next));
        let mut value = alt((infix::quoted, bare));
        let mut values = Vec::new();
        loop {
            if let Some(rest) = after("}", input) {
                return Ok((rest, values));
            }
            let missing = |_| infix::expected("a value or `}`", self.text, input);
            let (rest, text) = value.parse(skip_blank(input)).map_err(missing)?;
            let span = Span::of(text, self.text);
            if skip_blank(input).starts_with("/*") {
                return Err(Diagnostic::error("this comment is never closed").at(span));
            } else if !self.has_room(1, text.len(), span) {
                return Ok(("", values));
            }
            values.push(ValueDeclaration::plain(text, span));
            input = after(",", rest).unwrap_or(rest);
        }
    }

    fn ctwedge_constraints(&mut self, mut input: &'a str) {
        while !skip_blank(input).is_empty() && !self.stopped() {
            let Some(inside) = after("#", input) else {
                return self.report_constraint(infix::expected("`#`", self.text, input));
            };
            let (mut quote, mut previous) = (None, ' ');
            let closes = |next: char| {
                // An apostrophe within a word opens nothing.
                let opens = next == '"' || next == '\'' && !previous.is_alphanumeric();
                quote = match quote {
                    None => opens.then_some(next),
                    Some(open) => (open != next).then_some(open),
                };
                previous = next;
                next == '#' && quote.is_none()
            };
            let Some((constraint, rest)) = inside.split_once(closes) else {
                let error = Diagnostic::error("the constraint does not end with `#`");
                return self
                    .report_constraint(error.at(Span::of(&skip_blank(input)[..1], self.text)));
            };
            self.infix_constraint(constraint);
            input = rest;
        }
    }
}
