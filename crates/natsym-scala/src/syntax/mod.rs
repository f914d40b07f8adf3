//! Scala 2 source to a syntax tree, by the compiler's own rules.
//!
//! Indentation means nothing. The lexer decides which line ends separate statements, and the parser
//! descends through the grammar of the language's specification. [`explicit`] lets tests hold both
//! against the compiler.

mod definition;
mod expression;
mod lexer;
mod literal;
mod parser;
mod pattern;
pub mod tree;
mod types;

use testkit_model::Diagnostic;

use self::lexer::{Kind, Token};
pub use self::literal::unescape;
use self::parser::Parser;
use self::tree::Statement;

/// A file's statements, and where each of its tokens starts.
pub fn parse(text: &str) -> Result<(Vec<Statement<'_>>, Vec<usize>), Diagnostic> {
    let tokens = lexer::tokens(text)?;
    let statements = Parser::new(&tokens).file()?;
    let counts = |token: &&Token<'_>| !token.kind.is_newline() && !token.is(";");
    Ok((statements, tokens.iter().filter(counts).map(|token| token.span.start).collect()))
}

/// The source on one line, with a `;` wherever natsym ends a statement and brackets around each
/// expression. The compiler reads it as it reads `text` only if natsym does too.
pub fn explicit(text: &str) -> Result<String, Diagnostic> {
    let tokens = lexer::tokens(text)?;
    let mut parser = Parser::new(&tokens);
    parser.file()?;
    let mut marks = vec![(0, 0, false); tokens.len()];
    for group in &parser.groups {
        marks[group.start].0 += 1;
        marks[group.end - 1].1 += 1;
    }
    parser.separators.iter().for_each(|&at| marks[at].2 = true);
    let (mut line, mut end) = (String::new(), 0);
    for (token, (opens, closes, separates)) in tokens.iter().zip(marks) {
        match token.kind {
            Kind::Newline | Kind::BlankLine if separates => line += " ;",
            Kind::Newline | Kind::BlankLine | Kind::End => {}
            _ => {
                let gap = if token.span.start > end { " " } else { "" };
                line.extend([gap, &"(".repeat(opens), &text[token.span.range()]]);
                line += &")".repeat(closes);
                end = token.span.end;
            }
        }
    }
    Ok(line)
}
