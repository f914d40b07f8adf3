//! Keeps a property's own `println!` quiet while a failure shrinks. Stable Rust cannot redirect one
//! thread's output, so the calls themselves are rewritten.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

const PRINTS: [&str; 4] = ["print", "println", "eprint", "eprintln"];

/// `code` with a guard around each print. Other macros may treat their arguments as data, so those
/// stay as they are.
pub fn guarded(code: TokenStream) -> TokenStream {
    let mut done: Vec<TokenTree> = Vec::new();
    for token in code {
        let TokenTree::Group(group) = token else {
            done.push(token);
            continue;
        };
        match &done[..] {
            [.., TokenTree::Ident(word), _, _] if word == "macro_rules" => done.push(group.into()),
            [before @ .., TokenTree::Ident(name), bang] if is_mark(bang, '!') => {
                let has_path = before.last().is_some_and(|it| is_mark(it, ':'));
                if has_path || !PRINTS.iter().any(|it| name == it) {
                    done.push(group.into());
                    continue;
                }
                // The arguments may have effects, and formatting them may be what fails.
                let arguments = group.stream();
                let quiet =
                    (!arguments.is_empty()).then(|| quote!(_ = ::std::format!(#arguments);));
                let call = done.split_off(before.len());
                done.extend(quote! {
                    if ::propgen::__private::is_shrinking() { #quiet } else { #(#call)* #group }
                });
            }
            _ => {
                let mut inner = Group::new(group.delimiter(), guarded(group.stream()));
                inner.set_span(group.span());
                done.push(inner.into());
            }
        }
    }
    done.into_iter().collect()
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(it) if it.as_char() == mark)
}
