//! Tokens, among them the line ends that separate statements.
//!
//! A line end is a token if the token before it can end a statement, the one after it can begin
//! one, and the nearest enclosing region is braces or the file: not round or square brackets, nor
//! the stretch from `case` to its arrow.

use testkit_model::{Diagnostic, Span};

#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "abstract", "case", "catch", "class", "def", "do", "else", "extends", "false", "final",
    "finally", "for", "forSome", "if", "implicit", "import", "lazy", "match", "new", "null",
    "object", "override", "package", "private", "protected", "return", "sealed", "super", "this",
    "throw", "trait", "true", "try", "type", "val", "var", "while", "with", "yield",
    "_", ":", "=", "=>", "<-", "<:", "<%", ">:", "#", "@",
];

const END_A_STATEMENT: &[&str] =
    &["this", "null", "true", "false", "return", "type", "_", ")", "]", "}"];

#[rustfmt::skip]
const BEGIN_NO_STATEMENT: &[&str] = &[
    "catch", "else", "extends", "finally", "forSome", "match", "with", "yield",
    ",", ".", ";", ":", "=", "=>", "<-", "<:", "<%", ">:", "#", "[", ")", "]", "}",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    /// A name in backquotes.
    Quoted,
    /// A keyword or a sign.
    Reserved,
    Number,
    Char,
    String,
    Symbol,
    Xml,
    /// The name before an interpolated string, which goes on as text and values in turn.
    Interpolator,
    Text,
    LastText,
    Newline,
    /// A line end with an empty line after it, which nothing continues past.
    BlankLine,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Without its quotes.
    pub text: &'a str,
    pub span: Span,
}

impl Kind {
    pub fn is_newline(self) -> bool {
        matches!(self, Self::Newline | Self::BlankLine)
    }
}

impl Token<'_> {
    pub fn is(&self, reserved: &str) -> bool {
        self.kind == Kind::Reserved && self.text == reserved
    }

    pub fn is_any(&self, reserved: &[&str]) -> bool {
        self.kind == Kind::Reserved && reserved.contains(&self.text)
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Name | Kind::Quoted)
    }

    /// Whether it is this operator, such as `*`, which is a name to the lexer.
    pub fn is_operator(&self, text: &str) -> bool {
        self.kind == Kind::Name && self.text == text
    }
}

pub fn is_letter(c: char) -> bool {
    c.is_alphabetic() || c == '_' || c == '$'
}

fn is_operator(c: char) -> bool {
    match c.is_ascii() {
        true => r"!#%&*+-/:<=>?@\^|~".contains(c),
        false => !c.is_alphanumeric() && !c.is_whitespace() && !"‘’“”\u{feff}\u{200b}".contains(c),
    }
}

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, Diagnostic> {
    let mut lexer = Lexer { text, at: 0, tokens: Vec::new(), open: Vec::new() };
    if text.starts_with("#!") {
        lexer.at = text.find("!#").map_or(lexer.line_end(), |end| end + 2);
    }
    while lexer.skip_blanks()? {
        lexer.token()?;
    }
    lexer.push(Kind::End, text.len());
    Ok(with_line_ends(text, &lexer.tokens))
}

fn with_line_ends<'a>(text: &str, plain: &[Token<'a>]) -> Vec<Token<'a>> {
    let (mut tokens, mut regions) = (Vec::<Token<'a>>::new(), Vec::new());
    for (at, &token) in plain.iter().enumerate() {
        let next = plain.get(at + 1).unwrap_or(&token);
        let opens_case = token.is("case") && !next.is_any(&["class", "object"]);
        let is_trailing = token.is(",")
            && next.is_any(&[")", "]", "}"])
            && text[token.span.end..next.span.start].contains('\n');
        if is_trailing || token.is(";") && next.is("else") {
            continue;
        }
        if let Some(last) = tokens.last().filter(|_| matches!(regions.last(), None | Some(&"}"))) {
            let gap = &text[last.span.end..token.span.start];
            let ends = last.kind != Kind::Reserved || last.is_any(END_A_STATEMENT);
            let begins = !token.is_any(BEGIN_NO_STATEMENT) && token.kind != Kind::End;
            if ends && begins && gap.contains('\n') {
                let mut whole_lines = gap.split_inclusive('\n').skip(1);
                let is_blank = whole_lines.any(|it| it.ends_with('\n') && it.trim().is_empty());
                let kind = if is_blank { Kind::BlankLine } else { Kind::Newline };
                let span = Span { start: last.span.end, end: last.span.end };
                tokens.push(Token { kind, text: "", span });
            }
        }
        match token.text {
            _ if token.kind != Kind::Reserved => {}
            "(" => regions.push(")"),
            "[" => regions.push("]"),
            "{" => regions.push("}"),
            "case" if opens_case => regions.push("=>"),
            "<-" => _ = regions.pop_if(|it| *it == "=>"),
            "}" => regions.truncate(regions.iter().rposition(|it| *it == "}").unwrap_or(0)),
            closer => _ = regions.pop_if(|it| *it == closer),
        }
        tokens.push(token);
    }
    tokens
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    tokens: Vec<Token<'a>>,
    /// For each open brace, the quotes of the interpolated string that goes on after it.
    open: Vec<Option<&'static str>>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn line_end(&self) -> usize {
        self.rest().find('\n').map_or(self.text.len(), |end| self.at + end)
    }

    fn fault(&self, message: &str, start: usize) -> Diagnostic {
        Diagnostic::error(format!("syntax error: {message}"))
            .at(start..self.text.ceil_char_boundary(start + 1))
    }

    fn push(&mut self, kind: Kind, start: usize) {
        self.push_inner(kind, start, &self.text[start..self.at]);
    }

    fn push_inner(&mut self, kind: Kind, start: usize, text: &'a str) {
        self.tokens.push(Token { kind, text, span: Span { start, end: self.at } });
    }

    fn skip_while(&mut self, wanted: impl Fn(char) -> bool) {
        self.at = self.text.len() - self.rest().trim_start_matches(wanted).len();
    }

    /// Whether a token follows the spaces and comments.
    fn skip_blanks(&mut self) -> Result<bool, Diagnostic> {
        loop {
            self.skip_while(|c| c.is_ascii_whitespace() || c == '\u{1a}');
            if self.rest().starts_with("//") {
                self.at = self.line_end();
            } else if self.rest().starts_with("/*") {
                self.block_comment()?;
            } else {
                return Ok(self.at < self.text.len());
            }
        }
    }

    fn block_comment(&mut self) -> Result<(), Diagnostic> {
        let (start, mut depth) = (self.at, 0);
        loop {
            let (change, length) = match &self.text.as_bytes()[self.at..] {
                [] => return Err(self.fault("this comment is not closed", start)),
                [b'/', b'*', ..] => (1, 2),
                [b'*', b'/', ..] => (-1, 2),
                _ => (0, 1),
            };
            (depth, self.at) = (depth + change, self.at + length);
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn token(&mut self) -> Result<(), Diagnostic> {
        let (start, mut chars) = (self.at, self.rest().chars());
        let (first, second) = (chars.next().unwrap_or(' '), chars.next().unwrap_or(' '));
        let follows_a_gap =
            start == 0 || self.text[..start].ends_with([' ', '\t', '\n', '(', '{', '>']);
        match first {
            '0'..='9' => self.number(),
            '.' if second.is_ascii_digit() => self.number(),
            '"' => self.string()?,
            '\'' => self.character()?,
            '`' => {
                let length = self.rest()[1..]
                    .find(['`', '\n'])
                    .filter(|&it| self.rest()[it + 1..].starts_with('`'));
                self.at +=
                    2 + length.ok_or_else(|| self.fault("this name is not closed", start))?;
                self.push_inner(Kind::Quoted, start, &self.text[start + 1..self.at - 1]);
            }
            '<' if follows_a_gap && (second.is_alphabetic() || "_!?".contains(second)) => {
                self.xml()?
            }
            '(' | ')' | '[' | ']' | '{' | '}' | ',' | ';' | '.' => {
                self.at += 1;
                self.push(Kind::Reserved, start);
                if first == '{' {
                    self.open.push(None);
                } else if first == '}'
                    && let Some(Some(quotes)) = self.open.pop()
                {
                    self.interpolated(self.at, quotes)?;
                }
            }
            _ if is_letter(first) || is_operator(first) => {
                self.name();
                let text = match &self.text[start..self.at] {
                    "⇒" => "=>",
                    "←" => "<-",
                    text => text,
                };
                if RESERVED.contains(&text) {
                    self.push_inner(Kind::Reserved, start, text);
                } else if is_letter(first) && self.rest().starts_with('"') {
                    self.push(Kind::Interpolator, start);
                    let (start, quotes) = (self.at, self.quotes());
                    self.interpolated(start, quotes)?;
                } else {
                    self.push(Kind::Name, start);
                }
            }
            _ => return Err(self.fault(&format!("Scala has no use for {first:?} here"), start)),
        }
        Ok(())
    }

    /// Letters and digits, signs, or the one and then the other after an underscore.
    fn name(&mut self) {
        let start = self.at;
        self.skip_while(|c| is_letter(c) || c.is_numeric());
        let word = &self.text[start..self.at];
        if word.is_empty() || word.len() > 1 && word.ends_with('_') {
            while !self.rest().starts_with("//")
                && !self.rest().starts_with("/*")
                && let Some(sign) = self.rest().chars().next().filter(|&c| is_operator(c))
            {
                self.at += sign.len_utf8();
            }
        }
    }

    fn number(&mut self) {
        let start = self.at;
        let is_digit = |c: char| c.is_ascii_digit() || c == '_';
        let digit_after = |text: &str, prefixes: &[&str]| {
            let length = |prefix: &&str| {
                text.strip_prefix(prefix)?
                    .starts_with(|c: char| c.is_ascii_digit())
                    .then_some(prefix.len())
            };
            prefixes.iter().find_map(length)
        };
        if self.rest().starts_with("0x") || self.rest().starts_with("0X") {
            self.at += 2;
            self.skip_while(|c| c.is_ascii_hexdigit() || c == '_');
        } else {
            self.skip_while(is_digit);
            for prefixes in [&["."][..], &["e", "E", "e+", "E+", "e-", "E-"]] {
                if let Some(length) = digit_after(self.rest(), prefixes) {
                    self.at += length;
                    self.skip_while(is_digit);
                }
            }
        }
        self.at += usize::from(self.rest().starts_with(['l', 'L', 'f', 'F', 'd', 'D']));
        self.push(Kind::Number, start);
    }

    /// A character, or a symbol such as `'name`.
    fn character(&mut self) -> Result<(), Diagnostic> {
        let (start, body) = (self.at, &self.rest()[1..]);
        let length = match body.starts_with('\\') {
            true => {
                body.get(2..).and_then(|it| it.find('\'')).map(|it| it + 2).filter(|&it| it < 9)
            }
            false => Some(body.ceil_char_boundary(1)).filter(|&it| body[it..].starts_with('\'')),
        };
        self.at += 1;
        match length {
            Some(length) => {
                self.at += length + 1;
                self.push_inner(Kind::Char, start, &body[..length]);
            }
            None if body.starts_with(|c| is_letter(c) || is_operator(c)) => {
                self.name();
                self.push(Kind::Symbol, start);
            }
            None => return Err(self.fault("this character is not closed", start)),
        }
        Ok(())
    }

    /// Passes the quotes that open a string.
    fn quotes(&mut self) -> &'static str {
        let quotes = if self.rest().starts_with(r#"""""#) { r#"""""# } else { "\"" };
        self.at += quotes.len();
        quotes
    }

    /// Passes a string's text. Gives its end, and whether that is the string's end and not a `$`.
    fn string_text(&mut self, quotes: &str, has_values: bool) -> Result<(usize, bool), Diagnostic> {
        let (start, is_long) = (self.at, quotes.len() == 3);
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            self.at += match rest {
                [] => return Err(self.fault("this string is not closed", start - 1)),
                [b'\n', ..] if !is_long => {
                    return Err(self.fault("this string is not closed", start - 1));
                }
                [b'\\', b'"' | b'\\', ..] if !is_long => 2,
                [b'$', b'$' | b'"', ..] if has_values => 2,
                [b'$', ..] if has_values => {
                    self.at += 1;
                    return Ok((self.at - 1, false));
                }
                // More quotes before the closing three are text.
                [b'"', b'"', b'"', b'"', ..] if is_long => 1,
                _ if rest.starts_with(quotes.as_bytes()) => {
                    self.at += quotes.len();
                    return Ok((self.at - quotes.len(), true));
                }
                _ => 1,
            };
        }
    }

    fn string(&mut self) -> Result<(), Diagnostic> {
        let (start, quotes) = (self.at, self.quotes());
        let (end, _) = self.string_text(quotes, false)?;
        self.push_inner(Kind::String, start, &self.text[start + quotes.len()..end]);
        Ok(())
    }

    /// Goes on in an interpolated string, to its end or into the next `${`.
    fn interpolated(&mut self, mut start: usize, quotes: &'static str) -> Result<(), Diagnostic> {
        loop {
            let (from, (end, is_last)) = (self.at, self.string_text(quotes, true)?);
            self.push_inner(
                if is_last { Kind::LastText } else { Kind::Text },
                start,
                &self.text[from..end],
            );
            start = self.at;
            if is_last {
                return Ok(());
            } else if self.rest().starts_with('{') {
                self.at += 1;
                self.push(Kind::Reserved, start);
                self.open.push(Some(quotes));
                return Ok(());
            }
            self.skip_while(|c| c.is_alphanumeric() || c == '_');
            if self.at == start {
                return Err(
                    self.fault("a `$` in this string needs a name, a `{` or another `$`", end)
                );
            }
            self.push(Kind::Name, start);
            start = self.at;
        }
    }

    /// Passes XML elements, by counting their tags.
    fn xml(&mut self) -> Result<(), Diagnostic> {
        let (start, mut depth) = (self.at, 0);
        loop {
            let rest = self.rest();
            let closer = match rest {
                _ if rest.starts_with("<!--") => "-->",
                _ if rest.starts_with("<![") => "]]>",
                _ if rest.starts_with("<?") => "?>",
                _ => ">",
            };
            let length =
                rest.find(closer).ok_or_else(|| self.fault("this XML is not closed", start))?;
            depth += match &rest[..length] {
                tag if tag.starts_with("</") => -1,
                tag if closer != ">" || tag.ends_with('/') => 0,
                _ => 1,
            };
            self.at += length + closer.len();
            let opens_tag =
                |after: &str| after.starts_with(|c: char| c.is_alphabetic() || "/!?".contains(c));
            let mut tags = self.rest().match_indices('<').map(|it| it.0);
            let next = tags.find(|&at| opens_tag(&self.rest()[at + 1..]));
            match next.filter(|&at| depth > 0 || self.rest()[..at].trim().is_empty()) {
                Some(at) => self.at += at,
                None => {
                    self.push(Kind::Xml, start);
                    return Ok(());
                }
            }
        }
    }
}
