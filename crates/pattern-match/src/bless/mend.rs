//! One pattern line, edited to fit the texts that stand for it.

use crate::{
    edit::{
        label::strays,
        trace::{Class, Fate, Trace},
    },
    program::{Item, Program},
    scan::{self, Hole, Kind},
    writer::Writer,
};

enum Part<'a> {
    Literal(&'a [u8]),
    Placeholder(&'a Item, String),
    /// A new number or new blanks, and the placeholder for them if they differ between the texts.
    Added(&'a [u8], Option<Kind>),
}

pub struct Mended<'a> {
    parts: Vec<Part<'a>>,
    /// The placeholders that lose their checks and captures.
    pub strays: Vec<&'a Item>,
    /// Whether a word has gone from before the first check or capture.
    pub starts_otherwise: bool,
}

fn kind_of(text: &[u8]) -> Option<Kind> {
    let reads =
        |&kind: &Kind| Hole::closed(kind).scan(text, 0).is_some_and(|it| it.0 == text.len());
    let is_blank = text.iter().all(scan::is_blank);
    [Kind::Unsigned, Kind::Finite].into_iter().find(reads).or(is_blank.then_some(Kind::Space))
}

impl<'a> Mended<'a> {
    pub fn new(program: &'a Program, line: u32, text: &'a [u8]) -> Self {
        let trace = Trace::new(program, line, text);
        let strays = strays(&trace);
        let parts = trace.pieces.iter().filter(|piece| piece.fate != Fate::Dropped).map(|piece| {
            let text = &text[piece.range.clone()];
            match trace.atoms.get(piece.atom).and_then(|atom| atom.item) {
                _ if piece.fate == Fate::Added => Part::Added(text, None),
                None => Part::Literal(text),
                Some(item) => {
                    let stays = strays.binary_search(&piece.atom).is_err();
                    Part::Placeholder(item, trace.spelling(item, piece.fate, stays))
                }
            }
        });
        let first = trace.atoms.iter().position(|atom| atom.is_guarded()).unwrap_or(0);
        let mut front = trace.pieces.iter().take_while(|piece| piece.atom < first);
        Self {
            parts: parts.collect(),
            starts_otherwise: front.any(|it| it.fate == Fate::Dropped && it.class == Class::Word),
            strays: strays.iter().filter_map(|&atom| trace.atoms[atom].item).collect(),
        }
    }

    /// The edit that serves both texts, if they differ only in new numbers and spacing.
    pub fn join(mut self, other: Self) -> Option<Self> {
        if self.parts.len() != other.parts.len()
            || !self.strays.iter().map(|it| it.source).eq(other.strays.iter().map(|it| it.source))
        {
            return None;
        }
        for pair in self.parts.iter_mut().zip(other.parts) {
            match pair {
                (Part::Literal(own), Part::Literal(other)) if *own == other => {}
                (Part::Added(own, _), Part::Added(other, _)) if *own == other => {}
                (Part::Added(own, kind), Part::Added(other, _)) => {
                    *kind = Some(match (kind.or_else(|| kind_of(own))?, kind_of(other)?) {
                        (own, other) if own == other => own,
                        (Kind::Space, _) | (_, Kind::Space) => return None,
                        _ => Kind::Finite,
                    });
                }
                (Part::Placeholder(item, own), Part::Placeholder(same, other))
                    if item.source == same.source =>
                {
                    // Spellings differ only if one is `%d` or `%u` widened to `%f`.
                    if other.chars().nth(1) == Some('f') {
                        *own = other;
                    }
                }
                _ => return None,
            }
        }
        Some(self)
    }

    pub fn body(&self, escape: char) -> String {
        let mut writer = Writer::new(escape);
        for part in &self.parts {
            match part {
                Part::Literal(text) | Part::Added(text, None) => _ = writer.literal(text),
                Part::Added(_, Some(kind)) => writer.placeholder(&kind.spelling(escape)),
                Part::Placeholder(_, spelling) => writer.placeholder(spelling),
            }
        }
        writer.finish()
    }
}
