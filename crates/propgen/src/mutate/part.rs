//! A recorded case as a tree, which is easier to edit than its tokens.

use crate::choice::{Choice, Domain, Kind, Label, Role, Token, char_at, char_place};
use crate::source::Cell;

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Choice(Choice),
    /// Its generator makes it anew.
    Blank,
    Span(Label, Vec<Part>),
    List(Label, Domain, Vec<Part>),
    Row(Row),
}

/// A list whose items are each one choice from the same domain: text, bytes or numbers.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub lengths: Domain,
    pub domain: Domain,
    /// Characters are their code points here, which is what the code under test compares.
    pub values: Vec<i128>,
}

impl Row {
    pub fn is_text(&self) -> bool {
        self.domain.kind == Kind::Char
    }

    pub fn is_bytes(&self) -> bool {
        self.domain.kind == Kind::Int && (self.domain.min, self.domain.max) == (0, 255)
    }

    fn of(lengths: Domain, items: &[Part]) -> Option<Self> {
        let only = |item: &Part| match item.children() {
            [Part::Choice(choice)] => Some(*choice),
            _ => None,
        };
        let domain = only(items.first()?)?.domain;
        let value = |item| match only(item).filter(|it| it.domain == domain)?.value {
            place if domain.kind == Kind::Char => Some(u32::from(char_at(place)).into()),
            value => Some(value),
        };
        let is_plain = matches!(domain.kind, Kind::Int | Kind::Char | Kind::Pick);
        Some(Self { lengths, domain, values: items.iter().map(value).collect::<Option<_>>()? })
            .filter(|_| is_plain)
    }
}

impl Part {
    /// The whole case is a span of its draws.
    pub fn of(tokens: &[Token]) -> Self {
        let (mut outer, mut parts) = (Vec::new(), Vec::new());
        for token in tokens {
            match *token {
                Token::Open(label) => outer.push((label, std::mem::take(&mut parts))),
                Token::Choice(choice) => parts.push(Self::Choice(choice)),
                Token::Close => {
                    let Some((label, siblings)) = outer.pop() else { continue };
                    let part = Self::closed(label, std::mem::replace(&mut parts, siblings));
                    parts.push(part);
                }
            }
        }
        Self::Span(Label { role: Role::Draw, id: 0 }, parts)
    }

    fn closed(label: Label, mut parts: Vec<Self>) -> Self {
        match parts.first() {
            Some(&Self::Choice(Choice { domain, .. })) if label.role == Role::List => {
                parts.remove(0);
                Row::of(domain, &parts).map_or(Self::List(label, domain, parts), Self::Row)
            }
            _ => Self::Span(label, parts),
        }
    }

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Span(_, parts) | Self::List(_, _, parts) => parts,
            _ => &[],
        }
    }

    pub fn children_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Span(_, parts) | Self::List(_, _, parts) => parts,
            _ => &mut [],
        }
    }

    /// Visits this part and those within it, each before its children.
    pub fn visit<'a>(&'a self, each: &mut impl FnMut(&'a Self)) {
        each(self);
        self.children().iter().for_each(|part| part.visit(each));
    }

    /// The first part, in the order of [`visit`](Self::visit), that `is_wanted`.
    pub fn find(&mut self, is_wanted: &mut impl FnMut(&Self) -> bool) -> Option<&mut Self> {
        if is_wanted(self) {
            return Some(self);
        }
        self.children_mut().iter_mut().find_map(|part| part.find(is_wanted))
    }

    /// The part that [`visit`](Self::visit) comes to after `skipped` others.
    pub fn nth(&mut self, mut skipped: usize) -> Option<&mut Self> {
        self.find(&mut |_| {
            skipped = skipped.wrapping_sub(1);
            skipped == usize::MAX
        })
    }

    /// How many choices it holds.
    pub fn size(&self) -> usize {
        match self {
            Self::Choice(_) | Self::Blank => 1,
            Self::Row(row) => 1 + row.values.len(),
            _ => self.children().iter().map(Self::size).sum(),
        }
    }

    /// The script of a whole case.
    pub fn cells(&self) -> Vec<Cell> {
        let mut cells = Vec::with_capacity(self.size() + 8);
        self.children().iter().for_each(|part| part.write(&mut cells));
        cells
    }

    fn write(&self, cells: &mut Vec<Cell>) {
        let start = cells.len();
        let length = |count: usize| Cell::Value(Kind::Length, count as i128);
        match self {
            Self::Choice(choice) => {
                return cells.push(Cell::Value(choice.domain.kind, choice.value));
            }
            Self::Blank => return cells.push(Cell::Blank),
            Self::Span(..) => cells.push(Cell::Open(0)),
            Self::List(_, _, items) => cells.extend([Cell::Open(0), length(items.len())]),
            Self::Row(row) => {
                cells.extend([Cell::Open(0), length(row.values.len())]);
                let (kind, is_text) = (row.domain.kind, row.is_text());
                let place = |code| char_place(char::from_u32(code as u32).unwrap_or(char::MAX));
                let item = |&value| Cell::Item(kind, if is_text { place(value) } else { value });
                cells.extend(row.values.iter().map(item));
            }
        }
        self.children().iter().for_each(|part| part.write(cells));
        cells[start] = Cell::Open(cells.len() - start - 1);
    }
}
