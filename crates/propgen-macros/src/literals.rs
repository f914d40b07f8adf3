//! The literals of a property, which are likely to matter to the code that it tests.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use syn::Lit;

/// The strings in these calls are messages.
const SPEAKERS: [&str; 9] =
    ["panic", "unreachable", "todo", "expect", "print", "println", "eprint", "eprintln", "doc"];

const LONGEST_WORD: usize = 100;

#[derive(Default)]
pub struct Literals {
    pub words: BTreeSet<Vec<u8>>,
    pub numbers: BTreeSet<i128>,
}

impl Literals {
    pub fn read(&mut self, code: TokenStream) {
        let (mut callee, mut is_negative) = (String::new(), false);
        for token in code {
            match &token {
                TokenTree::Ident(name) => callee = name.to_string(),
                TokenTree::Punct(mark) if "!=".contains(mark.as_char()) => {}
                TokenTree::Punct(_) => callee.clear(),
                _ if SPEAKERS.contains(&callee.as_str()) => callee.clear(),
                TokenTree::Group(group) => self.read(without_message(&callee, group.stream())),
                TokenTree::Literal(literal) => self.add(Lit::new(literal.clone()), is_negative),
            }
            is_negative = matches!(token, TokenTree::Punct(mark) if mark.as_char() == '-');
        }
    }

    fn add(&mut self, literal: Lit, is_negative: bool) {
        let word = match literal {
            Lit::Str(text) => text.value().into_bytes(),
            Lit::ByteStr(bytes) => bytes.value(),
            Lit::Char(char) => char.value().to_string().into_bytes(),
            Lit::Byte(byte) => vec![byte.value()],
            Lit::Int(number) => {
                // Small numbers are common enough as it is.
                if let Ok(number @ 9..) = number.base10_parse::<i128>() {
                    self.numbers.insert(number);
                    if is_negative {
                        self.numbers.insert(-number);
                    }
                }
                return;
            }
            _ => return,
        };
        if (1..=LONGEST_WORD).contains(&word.len()) {
            self.words.insert(word);
        }
    }
}

/// The arguments of a call, less the message if it is an assertion.
fn without_message(callee: &str, arguments: TokenStream) -> TokenStream {
    let mut left = match callee {
        "assert" => 1,
        "assert_eq" | "assert_ne" => 2,
        _ => return arguments,
    };
    let is_before = |token: &TokenTree| {
        left -= usize::from(matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','));
        left > 0
    };
    arguments.into_iter().take_while(is_before).collect()
}
