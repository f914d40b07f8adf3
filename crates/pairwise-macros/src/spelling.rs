//! Rust's tokens as the model's text and as test names.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use syn::Lit;

/// A constraint in the model's language: `os == Os::Mac` becomes `os == Mac`.
pub fn constraint(tokens: TokenStream) -> String {
    spell(tokens, true)
}

/// The name by which constraints know a value.
pub fn value(tokens: TokenStream) -> String {
    spell(tokens, false)
}

fn spell(tokens: TokenStream, in_constraint: bool) -> String {
    let quoted = |text: String| if in_constraint { format!("\"{text}\"") } else { text };
    let mut text = String::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        match (&token, tokens.peek()) {
            // Of a path, only the last name counts.
            (TokenTree::Ident(_), Some(TokenTree::Punct(next))) if next.as_char() == ':' => {
                continue;
            }
            (TokenTree::Punct(punct), _) if punct.as_char() == ':' => continue,
            (TokenTree::Ident(name), Some(TokenTree::Group(group)))
                if group.delimiter() != Delimiter::None =>
            {
                text += &match value(group.stream()) {
                    fields if fields.is_empty() => name.to_string(),
                    fields => quoted(format!("{name}({fields})")),
                };
                tokens.next();
            }
            (TokenTree::Ident(name), _) => text += name.to_string().trim_start_matches("r#"),
            (TokenTree::Group(group), _) if group.delimiter() == Delimiter::None => {
                text += &spell(group.stream(), in_constraint)
            }
            (TokenTree::Group(group), _) => {
                text += &format!("({})", spell(group.stream(), in_constraint))
            }
            (TokenTree::Literal(literal), _) => match Lit::new(literal.clone()) {
                Lit::Str(string) => text += &quoted(string.value()),
                Lit::Char(character) => text += &quoted(character.value().into()),
                Lit::Int(integer) => text += integer.base10_digits(),
                Lit::Float(float) => text += float.base10_digits(),
                _ => text += &quoted(literal.to_string()),
            },
            (TokenTree::Punct(punct), _) => text.push(punct.as_char()),
        }
        let joins = matches!(&token, TokenTree::Punct(p) if p.spacing() == Spacing::Joint || p.as_char() == '-');
        if in_constraint && !joins && tokens.peek().is_some() {
            text.push(' ');
        }
    }
    text
}

/// Each value as a part of an identifier, or by its position if that would not tell them apart.
pub fn labels(values: &[String]) -> Vec<String> {
    let label = |value: &String| {
        let value = value.strip_prefix('-').map_or(value.clone(), |rest| format!("minus {rest}"));
        let words =
            value.split(|next: char| !next.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join("_").to_ascii_lowercase()
    };
    let labels: Vec<String> = values.iter().map(label).collect();
    let mut uses: HashMap<&String, usize> = HashMap::new();
    labels.iter().for_each(|label| *uses.entry(label).or_default() += 1);
    let is_clear = |label: &String| (1..=24).contains(&label.len()) && uses[label] == 1;
    (1..)
        .zip(&labels)
        .map(|(place, label)| if is_clear(label) { label.clone() } else { format!("value{place}") })
        .collect()
}
