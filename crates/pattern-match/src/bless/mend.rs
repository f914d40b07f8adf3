//! The smallest edit that makes one pattern line fit a text.

use crate::{
    config::Reading,
    program::{Item, Program},
    scan::{self, Hole, Kind},
    writer::Writer,
};

const MAX_CELLS: usize = 4_000_000;

/// The end of the word, or else of the one byte, at `at`.
fn word_end(text: &[u8], at: usize) -> usize {
    scan::skip(text, at, u8::is_ascii_alphanumeric).max(at + 1)
}

/// `None` if a predicate or a `[= name]` would be lost.
pub fn mend(program: &Program, line: u32, text: &[u8]) -> Option<String> {
    let items = program.items(line);
    // A word of a literal, or a placeholder with the literal before it and the one after.
    let mut atoms = Vec::<(&[u8], Option<(&Item, &[u8])>)>::new();
    for (index, item) in items.iter().enumerate() {
        let literal = program.literal(item);
        let words = literal.chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric());
        atoms.extend(words.map(|word| (word, None)));
        atoms.extend(
            items.get(index + 1).map(|next| (literal, Some((item, program.literal(next))))),
        );
    }
    let (width, escape) = (text.len() + 1, program.config.escape());
    let mut writer = Writer::new(escape);
    if (atoms.len() + 1) * width > MAX_CELLS {
        return (!program.line(line).checks).then(|| writer.literal(text).finish());
    }
    let float = program.config.placeholder("f").map(|placeholder| placeholder.0);
    let can_widen = matches!(float, Some(Reading::Builtin(Kind::Float)));
    // For each atom and position: the cost, the cell before, and the placeholder that led here.
    let mut cells = vec![(u32::MAX, 0, None); (atoms.len() + 1) * width];
    cells[0].0 = 0;
    for cell in 0..cells.len() {
        let (atom, at, cost) = (cell / width, cell % width, cells[cell].0);
        if cost == u32::MAX {
            continue;
        }
        let mut offer = |atom: usize, end: usize, price: u32, kind: Option<Kind>| {
            if cost + price < cells[atom * width + end].0 {
                cells[atom * width + end] = (cost + price, cell, kind);
            }
        };
        if at < text.len() {
            offer(atom, word_end(text, at), 2, None);
        }
        let Some(&(literal, placeholder)) = atoms.get(atom) else { continue };
        offer(atom + 1, at, if placeholder.is_some() { 5 } else { 2 }, None);
        let Some((item, after)) = placeholder else {
            if text[at..].starts_with(literal) {
                offer(atom + 1, at + literal.len(), 0, None);
            }
            continue;
        };
        let kind = item.hole.kind;
        let is_open = |byte: Option<&u8>| !matches!(byte, Some(b'.' | b'-' | b'x' | b'e' | b'E'));
        let hole =
            Hole { kind, open_left: is_open(literal.last()), open_right: is_open(after.first()) };
        if kind.is_run() {
            let near = &text[..text.len().min(at + 1000)];
            let ends =
                at + usize::from(kind != Kind::Any)..=scan::skip(near, at, |&b| kind.takes(b));
            let ends = ends.filter(|&end| text.get(end).is_none_or(|byte| byte & 0xc0 != 0x80));
            ends.for_each(|end| offer(atom + 1, end, 0, Some(kind)));
        } else if let Some((end, shorter)) = program.scan(hole, text, at) {
            offer(atom + 1, end, 0, Some(kind));
            offer(atom + 1, shorter, 0, Some(kind));
        } else if let Some((end, _)) = program.scan(Hole { kind: Kind::Float, ..hole }, text, at)
            && can_widen
            && matches!(kind, Kind::Signed | Kind::Unsigned)
        {
            offer(atom + 1, end, 3, Some(Kind::Float));
        }
    }
    let back = |&cell: &usize| (cell > 0).then(|| cells[cell].1);
    let path: Vec<_> = std::iter::successors(Some(cells.len() - 1), back).collect();
    for pair in path.windows(2).rev() {
        let (to, from) = (pair[0], pair[1]);
        let item = atoms.get(from / width).filter(|_| to / width > from / width).and_then(|a| a.1);
        match (item, cells[to].2) {
            (Some((item, _)), Some(kind)) => {
                let source = program.text(item.source);
                let blocks = &source[source.find(['[', '{']).unwrap_or(source.len())..];
                let widened = kind.spelling(escape) + blocks;
                writer.placeholder(if kind == item.hole.kind { source } else { &widened });
            }
            (Some((item, _)), None) if program.action(item).is_some_and(|a| a.is_check()) => {
                return None;
            }
            _ => _ = writer.literal(&text[from % width..to % width]),
        }
    }
    Some(writer.finish())
}
