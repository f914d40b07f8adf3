//! The parser's place in the tokens, and the steps that every rule uses.

use std::ops::Range;

use testkit_model::{Diagnostic, Span};

use super::lexer::{Kind, Token};
use super::tree::Name;

/// Later stages recurse on the tree.
const DEEPEST: usize = 1000;

pub type Parsed<T> = Result<T, Diagnostic>;

pub struct Parser<'t, 'a> {
    tokens: &'t [Token<'a>],
    pub(super) at: usize,
    depth: usize,
    /// The token of each `_` whose function has not ended yet.
    pub(super) placeholders: Vec<usize>,
    /// The tokens of each expression that brackets would not change.
    pub groups: Vec<Range<usize>>,
    /// The line ends that separate statements.
    pub separators: Vec<usize>,
}

impl<'t, 'a> Parser<'t, 'a> {
    pub fn new(tokens: &'t [Token<'a>]) -> Self {
        let (placeholders, groups, separators) = Default::default();
        Self { tokens, at: 0, depth: 0, placeholders, groups, separators }
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub(super) fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    pub(super) fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    pub(super) fn sees(&self, reserved: &str) -> bool {
        self.peek().is(reserved)
    }

    pub(super) fn eat(&mut self, reserved: &str) -> bool {
        let is_there = self.sees(reserved);
        self.at += usize::from(is_there);
        is_there
    }

    pub(super) fn eat_operator(&mut self, text: &str) -> bool {
        let is_there = self.peek().is_operator(text);
        self.at += usize::from(is_there);
        is_there
    }

    pub(super) fn expect(&mut self, reserved: &str) -> Parsed<()> {
        if self.eat(reserved) { Ok(()) } else { Err(self.expected(&format!("`{reserved}`"))) }
    }

    /// What `rule` reads after this keyword or sign, if that comes next.
    pub(super) fn after<T>(
        &mut self,
        reserved: &str,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.eat(reserved).then(|| rule(self)).transpose()
    }

    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "the end of the file".to_owned(),
            Kind::Newline | Kind::BlankLine => "the end of the line".to_owned(),
            _ => format!("`{}`", &token.text[..token.text.floor_char_boundary(30)]),
        };
        Diagnostic::error(format!("syntax error: expected {what}, and found {found}"))
            .at(token.span)
    }

    pub(super) fn name(&mut self) -> Parsed<Name<'a>> {
        if self.peek().is_name() { Ok(self.any_name()) } else { Err(self.expected("a name")) }
    }

    /// The next token as a name, even if it is reserved.
    pub(super) fn any_name(&mut self) -> Name<'a> {
        let Token { text, span, .. } = self.next();
        Name { text, span }
    }

    /// From this token to the last one that was read.
    pub(super) fn since(&self, first: usize) -> Span {
        let start = self.tokens[first].span.start;
        let last = self.tokens[first..self.at].iter().rfind(|it| !it.kind.is_newline());
        Span { start, end: last.map_or(start, |it| it.span.end) }
    }

    /// Passes one line end, if what follows continues the construct.
    pub(super) fn continue_at(&mut self, continues: impl Fn(&Token<'a>) -> bool) {
        self.at += usize::from(self.peek().kind == Kind::Newline && continues(&self.ahead(1)));
    }

    pub(super) fn continue_at_brace(&mut self) {
        self.continue_at(|token| token.is("{"));
    }

    pub(super) fn skip_newlines(&mut self) {
        self.at += usize::from(self.peek().kind.is_newline());
    }

    /// Passes whatever separates statements, and tells whether there was any.
    pub(super) fn separator(&mut self) -> bool {
        let start = self.at;
        while self.peek().kind.is_newline() || self.sees(";") {
            self.separators.push(self.at);
            self.at += 1;
        }
        self.at > start
    }

    pub(super) fn commas<T>(
        &mut self,
        mut rule: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.eat(",") {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    /// Any number of items between two brackets.
    pub(super) fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        rule: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let items = if self.sees(close) { Vec::new() } else { self.commas(rule)? };
        self.expect(close).map(|()| items)
    }

    /// Runs a rule one level down. A rule that chains operators calls `deepen` for each.
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = self.depth;
        let result = self.deepen().and_then(|()| rule(self));
        self.depth = outer;
        result
    }

    pub(super) fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= DEEPEST {
            return Ok(());
        }
        let message = format!("the code nests deeper than the limit of {DEEPEST} levels");
        Err(Diagnostic::error(message).at(self.peek().span))
    }
}

/// How tightly an infix operator binds.
pub(super) fn precedence(operator: &str) -> u8 {
    let first = operator.chars().next().unwrap_or(' ');
    let is_comparison = first == '=' || matches!(operator, "<=" | ">=" | "!=");
    match first {
        _ if super::lexer::is_letter(first) => 1,
        _ if operator.ends_with('=') && !is_comparison => 0,
        '|' => 2,
        '^' => 3,
        '&' => 4,
        '=' | '!' => 5,
        '<' | '>' => 6,
        ':' => 7,
        '+' | '-' => 8,
        '*' | '/' | '%' => 9,
        _ => 10,
    }
}

/// The least precedence of an operator that belongs to this one's right operand.
pub(super) fn right_precedence(operator: &str) -> u8 {
    precedence(operator) + u8::from(!operator.ends_with(':'))
}
