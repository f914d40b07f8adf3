//! What an alignment is made from, and what it is made of.

use crate::engine::State;

/// Lines of the output, and where the pattern stood before the first.
pub struct Window<'a> {
    pub lines: Vec<&'a [u8]>,
    pub first: usize,
    pub states: Vec<State>,
    /// Whether the output ends where the lines do.
    pub is_complete: bool,
}

impl<'a> Window<'a> {
    pub fn whole(bytes: &'a [u8]) -> Self {
        let lines = crate::text::lines(bytes).collect();
        Self { lines, first: 0, states: vec![State::default()], is_complete: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Matched,
    /// The shape fits, but a check fails.
    Failed,
    Missing,
    /// An output line with no place. Its step's line is the pattern line that it resembles.
    Extra,
    /// A missing line for which an extra one stands.
    Replaced,
    /// An optional or repeated line is left behind.
    Passed,
    /// A repeated block starts a round, or ends.
    Round,
    Left,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub event: Event,
    pub pc: u32,
    pub line: u32,
    /// There is a step for each line, so it is kept small.
    at: u32,
}

impl Step {
    pub(super) fn new(event: Event, pc: u32, line: u32, at: usize) -> Self {
        Self { event, pc, line, at: at as u32 }
    }

    /// The line of the window.
    pub fn at(&self) -> usize {
        self.at as usize
    }

    pub fn is_extra(&self) -> bool {
        self.event == Event::Extra
    }
}
