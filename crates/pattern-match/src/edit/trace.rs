//! Follows the parts of one pattern line into a text that it does not match.
//!
//! The line is cut into atoms: tokens of its literals, and placeholders. A cheapest path through
//! (atom, position) says which atoms stay, which are dropped and which tokens are added. The search
//! is Dijkstra's, so a small change to a long line is cheap. When its budget is spent it goes on
//! from its best node, with a smaller one, which keeps time linear on a line of any length.

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range};

use rustc_hash::FxHashSet;

use crate::{
    config::Reading,
    program::{Item, NONE, Program},
    scan::{self, Hole, Kind},
};

/// The nodes that the first search of a line may visit, and the fewest that a later one gets.
const BUDGET: usize = 100_000;
const LEAST_BUDGET: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Word,
    /// A number or a placeholder.
    Value,
    /// Punctuation that ends a clause.
    Break,
    /// Blanks and other punctuation.
    Mark,
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

/// The end and the class of the token at `at`.
pub fn token(text: &[u8], at: usize) -> (usize, Class) {
    let may_be_number = match text[at] {
        b'-' => !is_word(&scan::byte(text, at.wrapping_sub(1))),
        first => first.is_ascii_digit(),
    };
    let number = may_be_number.then(|| Hole::closed(Kind::Float).scan(text, at)).flatten();
    match (number, text[at]) {
        (Some((end, _)), _) => {
            let end = end - usize::from(text[end - 1] == b'.');
            (scan::skip(text, end, is_word), Class::Value)
        }
        (_, first) if is_word(&first) => (scan::skip(text, at, is_word), Class::Word),
        (_, b',' | b';' | b'|') => (at + 1, Class::Break),
        _ => (scan::skip(text, at, scan::is_blank).max(at + 1), Class::Mark),
    }
}

pub fn tokens(text: &[u8]) -> impl Iterator<Item = (&[u8], Class)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (end, class) = (at < text.len()).then(|| token(text, at))?;
        Some((&text[std::mem::replace(&mut at, end)..end], class))
    })
}

#[derive(Clone, Copy)]
pub struct Atom<'a> {
    /// Empty for a placeholder.
    pub text: &'a [u8],
    pub item: Option<&'a Item>,
    pub class: Class,
    /// Whether it is a placeholder, or parts one from the word that names it.
    is_glue: bool,
}

impl Atom<'_> {
    pub fn is_guarded(&self) -> bool {
        self.item.is_some_and(|item| item.action != NONE)
    }
}

pub fn atoms(program: &Program, line: u32) -> Vec<Atom<'_>> {
    let mut atoms = Vec::new();
    for item in program.items(line) {
        let atom = |(text, class)| Atom { text, item: None, class, is_glue: false };
        atoms.extend(tokens(program.literal(item)).map(atom));
        if item.hole.kind != Kind::End {
            let glue =
                atoms.iter_mut().rev().take_while(|it| it.class == Class::Mark && !it.is_glue);
            glue.for_each(|atom| atom.is_glue = true);
            let is_blank = matches!(item.hole.kind, Kind::Space | Kind::Pad);
            let class = if is_blank { Class::Mark } else { Class::Value };
            atoms.push(Atom { text: &[], item: Some(item), class, is_glue: true });
        }
    }
    // A placeholder with no word before it is named by the word after it.
    let (mut follows_word, mut awaits_name) = (false, false);
    for atom in &mut atoms {
        atom.is_glue |= awaits_name && atom.class != Class::Break;
        if atom.class != Class::Mark {
            awaits_name = atom.item.is_some() && !follows_word;
            follows_word = atom.class == Class::Word;
        }
    }
    atoms
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Kept,
    /// An integer's placeholder that has to become `%f`.
    Widened,
    Dropped,
    /// A token of the text, which comes before the atom.
    Added,
}

#[derive(Clone)]
pub struct Piece {
    pub fate: Fate,
    pub class: Class,
    pub atom: usize,
    pub range: Range<usize>,
}

impl Piece {
    pub fn is_edit(&self) -> bool {
        matches!(self.fate, Fate::Dropped | Fate::Added)
    }
}

pub struct Trace<'a> {
    pub atoms: Vec<Atom<'a>>,
    pub text: &'a [u8],
    pub pieces: Vec<Piece>,
    pub program: &'a Program,
}

#[derive(Clone, Copy)]
struct Node {
    atom: usize,
    at: usize,
    cost: usize,
    parent: usize,
    fate: Fate,
}

impl<'a> Trace<'a> {
    pub fn new(program: &'a Program, line: u32, text: &'a [u8]) -> Self {
        let mut trace = Self { atoms: atoms(program, line), text, pieces: Vec::new(), program };
        let (mut from, mut budget) = ((0, 0), BUDGET);
        while from != (trace.atoms.len(), text.len()) {
            from = trace.advance(from, budget);
            budget = (budget * 7 / 8).max(LEAST_BUDGET);
        }
        trace
    }

    /// Records the pieces toward the end, and returns how far they get.
    fn advance(&mut self, (atom, at): (usize, usize), budget: usize) -> (usize, usize) {
        let goal = (self.atoms.len(), self.text.len());
        let mut nodes = vec![Node { atom, at, cost: 0, parent: 0, fate: Fate::Kept }];
        // Of equal paths the one that was offered first wins, which keeps each atom at its first fit.
        let mut heap = BinaryHeap::from([(Reverse(0), atom, Reverse(0))]);
        let (mut seen, mut found) = (FxHashSet::default(), None);
        while let Some((.., Reverse(id))) = heap.pop().filter(|_| nodes.len() < budget) {
            let node = nodes[id];
            if (node.atom, node.at) == goal {
                found = Some(id);
                break;
            }
            if seen.insert((node.atom, node.at)) {
                self.expand(node.atom, node.at, |atom, at, price, fate| {
                    heap.push((Reverse(node.cost + price), atom, Reverse(nodes.len())));
                    nodes.push(Node { atom, at, cost: node.cost + price, parent: id, fate });
                });
            }
        }
        let is_text_longer = (goal.1 - at) * goal.0 >= (goal.0 - atom) * goal.1;
        let progress = |&id: &usize| {
            let node = &nodes[id];
            let lead = if is_text_longer { node.at } else { node.atom };
            (2 * node.atom as i64 - node.cost as i64 / 2, lead)
        };
        let last = found.or_else(|| (1..nodes.len()).max_by_key(progress)).unwrap_or(0);
        let back = |&id: &usize| (id > 0).then(|| nodes[id].parent);
        let path: Vec<_> = std::iter::successors(Some(last), back).collect();
        for pair in path.windows(2).rev() {
            let (to, from) = (nodes[pair[0]], nodes[pair[1]]);
            let class = match to.fate {
                Fate::Added => token(self.text, from.at).1,
                _ => self.atoms[from.atom].class,
            };
            let piece = Piece { fate: to.fate, class, atom: from.atom, range: from.at..to.at };
            match self.pieces.last_mut() {
                // A `%<any>` takes its text token by token.
                Some(last) if last.atom == piece.atom && last.fate == Fate::Kept => {
                    last.range.end = to.at;
                }
                _ => self.pieces.push(piece),
            }
        }
        (nodes[last].atom, nodes[last].at)
    }

    fn expand(&self, index: usize, at: usize, mut offer: impl FnMut(usize, usize, usize, Fate)) {
        let (text, atom) = (self.text, self.atoms.get(index));
        let kind = atom.and_then(|atom| atom.item).map(|item| item.hole.kind);
        let price = |class| if class == Class::Mark { 1 } else { 2 };
        let next = (at < text.len()).then(|| token(text, at));
        if kind == Some(Kind::Any) {
            offer(index + 1, at, 0, Fate::Kept);
            return next.into_iter().for_each(|(end, _)| offer(index, end, 0, Fate::Kept));
        }
        if let Some((end, class)) = next {
            // Text between a value and its name is dear, so that the value stays with the name.
            let parts = class != Class::Mark && index > 0 && atom.is_some_and(|atom| atom.is_glue);
            offer(index, end, price(class) + usize::from(parts), Fate::Added);
        }
        let Some(atom) = atom else { return };
        offer(index + 1, at, if kind.is_some() { 5 } else { price(atom.class) }, Fate::Dropped);
        let after = self.atoms.get(index + 1);
        let Some(kind) = kind else {
            let end = at + atom.text.len();
            let is_whole = next.is_some_and(|next| next.0 == end)
                || after.is_some_and(|after| after.item.is_some())
                || matches!(atom.text, [b'-']);
            if is_whole && text[at..].starts_with(atom.text) {
                offer(index + 1, end, 0, Fate::Kept);
            }
            return;
        };
        let following = after.and_then(|after| after.text.first());
        if kind.is_run() {
            let longest = scan::skip(text, at, |&byte| kind.takes(byte));
            let may_end = |&end: &usize| {
                end == longest || text.get(end) == following || text[end].is_ascii_punctuation()
            };
            let ends = (at + 1..=longest).rev().filter(may_end).take(32);
            return ends.for_each(|end| offer(index + 1, end, 0, Fate::Kept));
        }
        let is_open = |byte: Option<&u8>| !matches!(byte, Some(b'.' | b'-' | b'x' | b'e' | b'E'));
        let before = self.atoms[..index].last().and_then(|before| before.text.last());
        let hole = Hole { kind, open_left: is_open(before), open_right: is_open(following) };
        if let Some((end, shorter)) = self.program.scan(hole, text, at) {
            offer(index + 1, end, 0, Fate::Kept);
            offer(index + 1, shorter, 0, Fate::Kept);
        } else if matches!(kind, Kind::Signed | Kind::Unsigned)
            && let Some((end, _)) = (Hole { kind: Kind::Float, ..hole }).scan(text, at)
            && let Some(Reading::Builtin(Kind::Float)) =
                self.program.config.placeholder("f").map(|placeholder| placeholder.0)
        {
            offer(index + 1, end, 3, Fate::Widened);
        }
    }

    /// A placeholder that stays, as the pattern should spell it, with its brackets or without.
    pub fn spelling(&self, item: &Item, fate: Fate, has_brackets: bool) -> String {
        let source = self.program.text(item.source);
        let (name, brackets) = source.split_at(source.find(['[', '{']).unwrap_or(source.len()));
        let float = Kind::Float.spelling(self.program.config.escape());
        [
            if fate == Fate::Widened { &float } else { name },
            if has_brackets { brackets } else { "" },
        ]
        .concat()
    }
}
