//! A compiled pattern: flat tables that the parser fills and every later stage reads.
//!
//! A [`Line`] is a range of [`Item`]s, each a literal and a placeholder, and the [`Instruction`]s say in
//! which order lines may come. `%(repeat 1 3)`, `a %u`, `%(end)`, `%...` compiles to:
//!
//! ```text
//! Enter  Head  Line(0)  Again  Skip  End
//! ```
//!
//! The tables refer to each other by 32-bit indices, which keeps a pattern of a million lines small.

use std::{ops::Range, sync::Arc};

use testkit_model::{Source, Span};

use crate::{
    Config,
    clean::Cleaning,
    config::Reader,
    index::Index,
    member_index::MemberIndex,
    scan::{Hole, Kind},
    scheme::Expr,
};

/// No action, no slot or no limit.
pub const NONE: u32 = u32::MAX;

/// A range in one of the tables or in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent(pub u32, pub u32);

impl Extent {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self(start as u32, end as u32)
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }

    pub fn span(self) -> Span {
        self.range().into()
    }
}

pub struct Program {
    pub name: String,
    pub source: String,
    pub config: Arc<dyn Config>,
    pub cleaning: Cleaning,
    /// The text of all literals.
    pub literals: Vec<u8>,
    pub items: Vec<Item>,
    pub actions: Vec<Action>,
    pub lines: Vec<Line>,
    pub slots: Vec<Slot>,
    pub readers: Vec<Reader>,
    pub code: Vec<Instruction>,
    /// The whole pattern, then each block.
    pub blocks: Vec<Block>,
    pub optional_runs: Vec<OptionalRun>,
    /// Whether any predicate is JavaScript.
    pub has_scripts: bool,
}

/// Many optional or repeated lines in a row, indexed so that a reading need not try each.
pub struct OptionalRun {
    pub code: Range<u32>,
    pub index: Index,
}

/// A literal and the placeholder after it. A line's last item has the placeholder `End`.
#[derive(Clone, Copy)]
pub struct Item {
    pub literal: Extent,
    pub hole: Hole,
    pub action: u32,
    /// The placeholder and its brackets in the source.
    pub source: Extent,
}

/// What to do with a placeholder's value.
pub struct Action {
    /// The slot to capture into.
    pub store: u32,
    /// The slot that the value must equal.
    pub equals: u32,
    pub predicate: Option<Predicate>,
    /// The slots that `equals` and the predicate read.
    pub reads: Vec<u32>,
    /// The predicate in the source, without its braces.
    pub source: Extent,
}

impl Action {
    pub fn is_check(&self) -> bool {
        self.equals != NONE || self.predicate.is_some()
    }
}

pub enum Predicate {
    Scheme(Expr),
    #[cfg(feature = "js")]
    Js(Script),
}

/// A JavaScript predicate.
#[cfg(feature = "js")]
pub struct Script {
    pub slots: Vec<u32>,
    /// The function as written, and with its integer literals as BigInts.
    pub plain: String,
    pub big: String,
    pub uses_big: bool,
    pub uses_bits: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Line {
    pub items: Extent,
    /// The line in the source, without its directive.
    pub body: Extent,
    /// Where the line starts in the source.
    pub start: u32,
    pub captures: bool,
    /// Whether it has a predicate or a `[= name]`.
    pub checks: bool,
    /// Whether its checks read what other lines captured.
    pub reads: bool,
    /// Whether other lines read what it captures.
    pub feeds: bool,
}

impl Line {
    /// Whether it has a check or a capture, which no edit may lose unasked.
    pub fn is_guarded(&self) -> bool {
        self.checks || self.captures
    }
}

/// A capture's name.
pub struct Slot {
    pub name: Arc<str>,
    pub is_vector: bool,
    /// The first line that fills it, and that line's block.
    pub line: u32,
    pub block: u32,
    pub source: Extent,
    /// Whether any check reads it.
    pub is_read: bool,
    /// The last instruction that needs it from an earlier line.
    pub needed_until: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Instruction {
    pub op: Op,
    /// The innermost block.
    pub block: u32,
    /// Where its line starts in the source.
    pub start: u32,
}

/// A step over lines. `Line`, `Optional` and `Star` hold an index into the lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Op {
    Line(u32),
    Optional(u32),
    Star(u32),
    /// `%...`. Readings from the instruction `cuts_from` on must pass through it, and capture
    /// nothing more that is read after it. One that has got here makes those of them needless that
    /// bring the same captures.
    Skip {
        cuts_from: u32,
    },
    /// Starts a block.
    Enter,
    /// Runs a repeated block's body again, or leaves.
    Head,
    /// Goes back to the head.
    Again,
    Unordered,
    End,
}

#[derive(Default)]
pub struct Block {
    pub parent: u32,
    /// The opening directive in the source.
    pub source: Extent,
    /// The instruction after `Enter`, and the one after the block.
    pub head: u32,
    pub exit: u32,
    pub min: u32,
    pub max: u32,
    /// Whether it or a block around it may run more than once.
    pub repeats: bool,
    /// Forbidden lines that can be told at once.
    pub never: Vec<u32>,
    /// Forbidden lines that read captures, and so are judged when the block ends.
    pub never_later: Vec<u32>,
    /// Whether it or a block around it has any `never`.
    pub is_guarded: bool,
    pub unordered: Option<Box<Unordered>>,
}

impl Block {
    /// The count of rounds after one more. Past the least count of an endless repeat, all are alike.
    pub fn next_round(&self, rounds: u32) -> u32 {
        (rounds + 1).min(if self.max == NONE { self.min } else { self.max })
    }
}

#[derive(Default)]
pub struct Unordered {
    pub groups: Vec<Group>,
    pub member_index: MemberIndex,
    /// Whether it has a `%...`.
    pub allows_others: bool,
    /// The groups whose captures are read, so that each way to fill them must be tried.
    pub feeding: Vec<u32>,
    /// The least number of lines that the other groups take.
    pub required: u32,
    /// Whether a line suits the same groups whatever was captured before.
    pub is_independent: bool,
}

/// The members of an unordered block that have the same text.
pub struct Group {
    /// Each member's line, and whether it is required.
    pub members: Vec<(u32, bool)>,
    pub min: u32,
    pub max: u32,
}

impl Group {
    pub fn line(&self) -> u32 {
        self.members[0].0
    }
}

impl Program {
    /// What the spans of its messages point into.
    pub fn named_source(&self) -> Source<'_> {
        Source { name: &self.name, text: &self.source }
    }

    #[inline]
    pub fn line(&self, line: u32) -> &Line {
        &self.lines[line as usize]
    }

    #[inline]
    pub fn items(&self, line: u32) -> &[Item] {
        &self.items[self.line(line).items.range()]
    }

    #[inline]
    pub fn literal(&self, item: &Item) -> &[u8] {
        &self.literals[item.literal.range()]
    }

    #[inline]
    pub fn action(&self, item: &Item) -> Option<&Action> {
        self.actions.get(item.action as usize)
    }

    #[inline]
    pub fn op(&self, pc: u32) -> Op {
        self.code[pc as usize].op
    }

    #[inline]
    pub fn block_at(&self, pc: u32) -> &Block {
        &self.blocks[self.code[pc as usize].block as usize]
    }

    /// As [`Hole::scan`], for a user's placeholders too.
    pub fn scan(&self, hole: Hole, text: &[u8], start: usize) -> Option<(usize, usize)> {
        let Kind::Custom(reader) = hole.kind else { return hole.scan(text, start) };
        let (length, _) = self.readers[usize::from(reader)](&text[start..])?;
        (length <= text.len() - start).then_some((start + length, start + length))
    }

    /// The block of an instruction, then those around it.
    pub fn blocks_around(&self, pc: u32) -> impl Iterator<Item = &Block> {
        std::iter::successors(Some(self.block_at(pc)), |b| self.blocks.get(b.parent as usize))
    }

    /// Whether a line's checks read a vector, which may grow while the line repeats.
    pub fn depends_on_its_past(&self, line: u32) -> bool {
        let mut reads =
            self.items(line).iter().filter_map(|it| self.action(it)).flat_map(|it| &it.reads);
        self.line(line).reads && reads.any(|&slot| self.slots[slot as usize].is_vector)
    }

    /// The lines within a block, at any depth.
    pub fn lines_in(&self, block: &Block) -> Range<u32> {
        let before = |start: u32| self.lines.partition_point(|line| line.start < start) as u32;
        before(block.source.0)..before(self.code[block.exit as usize - 1].start)
    }

    pub fn text(&self, extent: Extent) -> &str {
        &self.source[extent.range()]
    }

    pub fn body(&self, line: u32) -> &str {
        self.text(self.line(line).body)
    }

    /// What stands before a line's body, such as `%? `.
    pub fn directive(&self, line: u32) -> &str {
        &self.source[self.line(line).start as usize..self.line(line).body.0 as usize]
    }

    /// The slot that an item captures into.
    pub fn store(&self, item: &Item) -> Option<&Slot> {
        self.slots.get(self.action(item)?.store as usize)
    }
}
