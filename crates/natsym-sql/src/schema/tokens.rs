//! The words, names and signs of SQL text. Spark parses queries; this serves only to cut a file
//! into statements and to read `CREATE TABLE`.

use testkit_model::{Diagnostic, Span};

/// The deepest that types may nest.
const DEEPEST: usize = 64;

/// A cursor over the tokens of a text, each a part of that text. Comments are left out.
pub struct Tokens<'t> {
    text: &'t str,
    tokens: Vec<&'t str>,
    at: usize,
    depth: usize,
}

/// The length of the comment that starts `rest`, if one does. The inner none is for one without an end.
fn comment(rest: &str) -> Option<Option<usize>> {
    if rest.starts_with("--") {
        return Some(Some(line_length(rest)));
    }
    Some(rest.strip_prefix("/*")?.find("*/").map(|end| end + 4))
}

fn line_length(rest: &str) -> usize {
    rest.find(['\n', '\r']).unwrap_or(rest.len())
}

fn ends_with(tokens: &[&str], words: &[&str]) -> bool {
    let last = &tokens[tokens.len().saturating_sub(words.len())..];
    last.len() == words.len() && last.iter().zip(words).all(|(a, b)| a.eq_ignore_ascii_case(b))
}

/// The same for a part of a dump that is not SQL, and may hold a lone quote. `before` is the text so far.
fn foreign_part(before: &str, tokens: &[&str], rest: &str) -> Option<Option<usize>> {
    // MySQL's comment. Within a line, `#` is an operator of PostgreSQL.
    if rest.starts_with('#')
        && matches!(
            before.trim_end_matches([' ', '\t']).chars().next_back(),
            None | Some('\n' | '\r')
        )
    {
        return Some(Some(line_length(rest)));
    }
    // The rows of PostgreSQL's `COPY`, which a line `\.` ends.
    if rest.starts_with(';') && ends_with(tokens, &["from", "stdin"]) {
        return Some(rest.find("\n\\.").map(|end| end + 3));
    }
    // The body of a PostgreSQL function, between two of `$$` or `$name$`.
    let may_be_body = ends_with(tokens, &["as"]) || ends_with(tokens, &["do"]);
    let after_name = rest.strip_prefix('$').filter(|_| may_be_body)?.trim_start_matches(is_word);
    let body = after_name.strip_prefix('$')?;
    let quote = &rest[..rest.len() - body.len()];
    Some(body.find(quote).map(|end| end + 2 * quote.len()))
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The same for a quoted text or name.
fn quotation(rest: &str, has_escapes: bool) -> Option<Option<usize>> {
    let quote = rest.bytes().next().filter(|it| b"'\"`".contains(it))?;
    let (bytes, mut at) = (rest.as_bytes(), 1);
    while at < bytes.len() {
        match bytes[at] {
            b'\\' if has_escapes && quote != b'`' => at += 2,
            byte if byte == quote && bytes.get(at + 1) == Some(&quote) => at += 2,
            byte if byte == quote => return Some(Some(at + 1)),
            _ => at += 1,
        }
    }
    Some(None)
}

impl<'t> Tokens<'t> {
    /// Of Spark's SQL.
    pub fn new(text: &'t str) -> Result<Self, Diagnostic> {
        Self::read(text, false)
    }

    /// Of that, or of a dump from PostgreSQL or MySQL.
    pub fn of_dump(text: &'t str) -> Result<Self, Diagnostic> {
        Self::read(text, true)
    }

    fn read(text: &'t str, is_dump: bool) -> Result<Self, Diagnostic> {
        let (mut tokens, mut rest, mut has_escapes) = (Vec::new(), text.trim_start(), true);
        while let Some(first) = rest.chars().next() {
            let unclosed =
                || Diagnostic::error("this is never closed").at(Span::of(&rest[..1], text));
            let before = &text[..text.len() - rest.len()];
            let ignored =
                comment(rest).or_else(|| is_dump.then(|| foreign_part(before, &tokens, rest))?);
            // PostgreSQL's `E'...'` always has escapes.
            let quoted = || quotation(rest, has_escapes || ends_with(&tokens, &["e"]));
            let length = match ignored.or_else(quoted) {
                Some(length) => length.ok_or_else(unclosed)?,
                None if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
                None => first.len_utf8(),
            };
            if ignored.is_none() {
                tokens.push(&rest[..length]);
            }
            has_escapes &=
                !(is_dump && ends_with(&tokens, &["standard_conforming_strings", "=", "on"]));
            rest = rest[length..].trim_start();
        }
        Ok(Self { text, tokens, at: 0, depth: 0 })
    }

    /// The token that is `ahead` of the next, or nothing at the end.
    pub fn peek(&self, ahead: usize) -> &'t str {
        self.tokens.get(self.at + ahead).copied().unwrap_or(&self.text[self.text.len()..])
    }

    pub fn take(&mut self) -> &'t str {
        self.at += 1;
        self.tokens.get(self.at - 1).copied().unwrap_or("")
    }

    /// Takes these tokens, which spaces separate, if they are next.
    pub fn accept(&mut self, words: &str) -> bool {
        let is_next =
            words.split(' ').enumerate().all(|(at, it)| self.peek(at).eq_ignore_ascii_case(it));
        self.at += if is_next { words.split(' ').count() } else { 0 };
        is_next
    }

    pub fn expect(&mut self, sign: &str) -> Result<(), Diagnostic> {
        if self.accept(sign) { Ok(()) } else { Err(self.fault(format!("expected `{sign}`"))) }
    }

    pub fn fault(&self, message: impl Into<String>) -> Diagnostic {
        self.fault_at(self.peek(0), message)
    }

    pub fn fault_at(&self, token: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(Span::of(token, self.text))
    }

    /// A name, without its quotes.
    pub fn name(&mut self) -> Result<String, Diagnostic> {
        if self.accept("[") {
            let words = Vec::from_iter(std::iter::from_fn(|| {
                Some(self.take()).filter(|it| !matches!(*it, "]" | ""))
            }));
            return Ok(words.join(" "));
        }
        match self.peek(0).chars().next() {
            Some(quote @ ('`' | '"')) => {
                let token = self.take();
                Ok(token[1..token.len() - 1]
                    .replace(&format!("{quote}{quote}"), &quote.to_string()))
            }
            Some(first) if first.is_alphanumeric() || first == '_' => Ok(self.take().to_owned()),
            _ => Err(self.fault("expected a name")),
        }
    }

    /// Passes over one token, or over all that a bracket holds.
    pub fn skip(&mut self) {
        let mut open = 0;
        loop {
            match self.take() {
                "(" | "[" => open += 1,
                ")" | "]" => open -= 1,
                "" => return,
                _ => {}
            }
            if open <= 0 {
                return;
            }
        }
    }

    pub fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        if self.depth == DEEPEST {
            return Err(self.fault(format!("types nest more than {DEEPEST} deep")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}

/// The statements of a file. Each starts with as many line breaks as come before it, so that
/// Spark's line numbers are the file's.
pub fn statements(text: &str) -> Result<Vec<String>, Diagnostic> {
    let tokens = Tokens::new(text)?.tokens;
    let statement = |tokens: &[&str]| {
        let span = Span::of(tokens.first()?, text).to(Span::of(tokens.last()?, text));
        Some("\n".repeat(text[..span.start].matches('\n').count()) + &text[span.range()])
    };
    Ok(tokens.split(|it| *it == ";").filter_map(statement).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_only_at_a_semicolon_that_ends_a_statement() {
        let text = "-- it's one; two\nselect ';' /* ; */, `a;`;;\n\nselect 'it\\'s;' -- end";
        assert_eq!(
            statements(text).unwrap(),
            ["\nselect ';' /* ; */, `a;`", "\n\n\nselect 'it\\'s;'"]
        );
        assert_eq!(statements("select 1; -- one\rselect 2").unwrap(), ["select 1", "select 2"]);
        assert!(statements("select 'open").is_err());
    }
}
