//! Scala source to the IR, by way of tree-sitter.

mod definition;
mod expression;
mod literal;
mod pattern;
pub mod tree;

use std::collections::BTreeSet;

use testkit_model::Diagnostic;
use tree_sitter::{Node, Parser};

use crate::ir::{Expr, File, Kind, Param, Program, Site, Type};
use natsym_core::{Error, ErrorKind};

const DEEPEST: usize = 400;

/// Adds a file to the program, and returns the names that it uses but does not bind.
pub fn add_file(program: &mut Program, name: &str, text: &str) -> Result<BTreeSet<String>, Error> {
    natsym_core::error::check_size(name, text.len(), ErrorKind::Job)?;
    // The grammar ends lines at LF only.
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_scala::LANGUAGE.into()).expect("the grammar fits tree-sitter");
    let mut parse = |text: &[u8]| parser.parse(text, None).expect("nothing cancels the parser");
    let mut tree = parse(text.as_bytes());
    if let Some(joined) = join_braces(text, tree.root_node()) {
        tree = parse(&joined);
    }
    let tokens =
        check(tree.root_node()).map_err(|fault| Error::new(ErrorKind::Job, fault, name, text))?;
    let file = program.files.len() as u32;
    program.files.push(File { name: name.to_owned(), text: text.clone(), ..File::default() });
    let mut lowering = Lowering {
        program,
        text,
        file,
        tokens,
        placeholders: Vec::new(),
        owner: Site::default(),
        within: None,
        aliases: Vec::new(),
        shown: 0,
        used: BTreeSet::new(),
        bound: BTreeSet::new(),
    };
    lowering.top_level(tree.root_node());
    lowering.program.files[file as usize].shows_values = lowering.shown > 0;
    Ok(lowering.used.difference(&lowering.bound).map(|&name| name.to_owned()).collect())
}

/// In Scala a brace that starts a line goes on from the line before, which the grammar does not
/// always see. This gives the text with those lines joined, and every token still in its place.
fn join_braces(text: &str, root: Node<'_>) -> Option<Vec<u8>> {
    let mut joined: Option<Vec<u8>> = None;
    for (end, _) in text.match_indices('\n') {
        let line = text[..end].rsplit('\n').next().unwrap_or("").trim_end();
        if line.is_empty() || !text[end + 1..].trim_start_matches([' ', '\t']).starts_with('{') {
            continue;
        }
        let last = root.descendant_for_byte_range(end - 1, end);
        let start = last.filter(|it| it.kind() == "comment").map_or(end, |it| it.start_byte());
        joined.get_or_insert_with(|| text.into())[start..=end].fill(b' ');
    }
    joined
}

/// Finds the first syntax error, and refuses a tree too deep to lower by recursion. Gives the start
/// of each token.
fn check(root: Node<'_>) -> Result<Vec<usize>, Diagnostic> {
    let (mut cursor, mut depth, mut tokens) = (root.walk(), 0, Vec::new());
    let mut fault: Option<Node<'_>> = None;
    'walk: loop {
        let node = cursor.node();
        if depth > DEEPEST {
            let message = format!("the code nests deeper than the limit of {DEEPEST} levels");
            return Err(Diagnostic::error(message).at(node.start_byte()..node.start_byte() + 1));
        }
        if fault.is_some_and(|outer| node.start_byte() >= outer.end_byte()) {
            break;
        }
        if node.is_error() || node.is_missing() {
            fault = Some(node);
        }
        if !is_comment(&node) {
            if cursor.goto_first_child() {
                depth += 1;
                continue;
            }
            tokens.push(node.start_byte());
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                break 'walk;
            }
            depth -= 1;
        }
    }
    match fault {
        Some(node) if node.is_missing() => {
            Err(Diagnostic::error(format!("syntax error: `{}` is missing", node.kind()))
                .at(node.byte_range()))
        }
        Some(node) => {
            Err(Diagnostic::error("syntax error: this is not Scala, or a bracket is left open")
                .at(node.byte_range()))
        }
        None if root.has_error() => {
            Err(Diagnostic::error("syntax error: this is not Scala").at(0..1))
        }
        None => Ok(tokens),
    }
}

struct Lowering<'a> {
    program: &'a mut Program,
    text: &'a str,
    file: u32,
    tokens: Vec<usize>,
    /// The parameters that `_` has stood for in the expression being lowered.
    placeholders: Vec<Param>,
    owner: Site,
    within: Option<(usize, bool)>,
    aliases: Vec<(String, Type)>,
    /// The uses of `println` and its kin, less those on fixed text.
    shown: isize,
    used: BTreeSet<&'a str>,
    bound: BTreeSet<&'a str>,
}

impl<'a> Lowering<'a> {
    fn site(&self, node: Node<'_>) -> Site {
        self.stretch(node.start_byte(), node.end_byte())
    }

    fn stretch(&self, start: usize, end: usize) -> Site {
        let tokens = [start, end].map(|at| self.tokens.partition_point(|&it| it < at) as u32);
        Site { file: self.file, start: start as u32, end: end as u32, tokens }
    }

    fn source(&self, node: Node<'_>) -> &'a str {
        &self.text[node.byte_range()]
    }

    fn used_name(&mut self, node: Node<'_>) -> String {
        let name = self.source(node).trim_matches('`');
        self.used.insert(name);
        self.shown += isize::from(
            matches!(name, "println" | "print" | "printf" | "write") || name.starts_with("saveAs"),
        );
        name.to_owned()
    }

    fn bound_name(&mut self, node: Option<Node<'_>>) -> String {
        let name = node.map_or("_", |node| self.source(node).trim_matches('`'));
        self.bound.insert(name);
        name.to_owned()
    }

    fn unsupported(&self, node: Node<'_>) -> Expr {
        let what = format!("this {}", node.kind().replace('_', " "));
        Expr { site: self.site(node), kind: Kind::Unsupported(what) }
    }
}

/// The named children, without comments.
fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !is_comment(child)).collect()
}

fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk())
        .filter(|it| it.is_named() && !is_comment(it))
        .collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    fields(node, name).first().copied()
}

fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

fn is_comment(node: &Node<'_>) -> bool {
    matches!(node.kind(), "comment" | "block_comment")
}
