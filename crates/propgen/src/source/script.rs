//! Choices that are given, not sampled.

use super::{Cell, Stop};
use crate::choice::{Domain, Kind};

#[derive(Debug)]
pub(crate) enum Script {
    /// An edited case. Spans keep it aligned: a generator that wants more than its span holds
    /// gets the simplest choices, and what it leaves over is skipped.
    Tree {
        cells: Vec<Cell>,
        at: usize,
        /// For each open span, where it closes, and whether the script has that span at all.
        open: Vec<(usize, bool)>,
        /// What the script lacks is sampled, and not the simplest.
        improvises: bool,
    },
    /// A saved case, which must fit exactly.
    Flat {
        choices: Vec<(Kind, i128)>,
        at: usize,
        is_misfit: bool,
        /// A body that now passes may go on to draws that the failure never reached.
        may_run_out: bool,
    },
    /// A fuzzer's input.
    Bytes { bytes: Vec<u8>, at: usize },
}

impl Script {
    pub fn tree(cells: Vec<Cell>, improvises: bool) -> Self {
        let mut open = Vec::with_capacity(8);
        open.push((cells.len(), true));
        Self::Tree { open, cells, at: 0, improvises }
    }

    pub fn flat(choices: Vec<(Kind, i128)>) -> Self {
        Self::Flat { choices, at: 0, is_misfit: false, may_run_out: true }
    }

    pub fn start_draw(&mut self, is_argument: bool) {
        if let Self::Flat { choices, at, may_run_out, .. } = self {
            *may_run_out = !is_argument && *at >= choices.len();
        }
    }

    pub fn open(&mut self) {
        if let Self::Tree { cells, at, open, .. } = self {
            let limit = open[open.len() - 1].0;
            let (start, end) = match cells[..limit].get(*at) {
                Some(Cell::Open(count)) => (*at + 1, *at + 1 + count),
                Some(Cell::Item(..)) => (*at, *at + 1),
                Some(Cell::Blank) => (*at + 1, *at + 1),
                _ => return open.push((limit, false)),
            };
            *at = start;
            open.push((end.min(limit), true));
        }
    }

    pub fn close(&mut self) {
        if let Self::Tree { at, open, .. } = self
            && let Some((limit, true)) = open.pop()
        {
            *at = limit;
        }
    }

    /// The next choice, or `None` to have it sampled.
    pub fn next(&mut self, domain: &Domain) -> Option<i128> {
        let value = match self {
            Self::Tree { cells, at, open, improvises } => {
                let cells = &cells[..open[open.len() - 1].0];
                while let Some(Cell::Open(_)) = cells.get(*at) {
                    *at += 1;
                }
                let given = cells.get(*at);
                *at += usize::from(given.is_some());
                match given {
                    Some(&(Cell::Value(kind, value) | Cell::Item(kind, value)))
                        if kind == domain.kind =>
                    {
                        value
                    }
                    _ if *improvises => return None,
                    _ if domain.kind == Kind::Opaque => Stop::Rejected.raise(),
                    _ => domain.origin,
                }
            }
            Self::Flat { choices, at, is_misfit, may_run_out } => {
                *at += 1;
                match choices.get(*at - 1) {
                    Some(&(kind, value)) if kind == domain.kind && domain.holds(value) => value,
                    None if *may_run_out => domain.origin,
                    _ => {
                        *is_misfit = true;
                        Stop::Rejected.raise()
                    }
                }
            }
            Self::Bytes { bytes, at } => from_bytes(bytes, at, domain),
        };
        Some(value.clamp(domain.min, domain.max))
    }

    /// The values of the next `count` spans, if each holds one choice of this kind.
    pub fn items(&mut self, count: usize, domain: &Domain) -> Option<Vec<i128>> {
        let Self::Tree { cells, at, open, .. } = self else { return None };
        let mut values = Vec::with_capacity(count);
        for cell in cells[..open[open.len() - 1].0].get(*at..*at + count)? {
            match *cell {
                Cell::Item(kind, value) if kind == domain.kind => {
                    values.push(value.clamp(domain.min, domain.max));
                }
                _ => return None,
            }
        }
        *at += count;
        Some(values)
    }

    pub fn improvises(&self) -> bool {
        matches!(self, Self::Tree { improvises: true, .. })
    }

    /// Whether the next choice will be made up.
    pub fn is_spent(&self) -> bool {
        match self {
            Self::Tree { at, open, .. } => *at >= open[open.len() - 1].0,
            Self::Flat { choices, at, .. } => *at >= choices.len(),
            Self::Bytes { bytes, at } => *at >= bytes.len(),
        }
    }

    /// Recorded cases hold no refused attempts, so a second one must be read or sampled anew.
    pub fn can_retry(&self) -> bool {
        if self.is_spent() { self.improvises() } else { matches!(self, Self::Bytes { .. }) }
    }

    pub fn is_misfit(&self, has_passed: bool) -> bool {
        matches!(self, Self::Flat { choices, at, is_misfit, .. }
            if *is_misfit || has_passed && *at < choices.len())
    }
}

/// Reads as few bytes as can tell the values apart. Zeros, and the end, give the simplest.
fn from_bytes(bytes: &[u8], at: &mut usize, domain: &Domain) -> i128 {
    let mut read = |count: u32| {
        let part = &bytes[*at..bytes.len().min(*at + count as usize)];
        *at += part.len();
        part.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
    };
    let span = domain.max.abs_diff(domain.min);
    let number = match domain.kind {
        Kind::Length if span > 255 => {
            let first = read(1);
            let length = if first == 255 { first + read(2) } else { first };
            length.min((bytes.len() - *at) as u128)
        }
        Kind::Char => match read(1) {
            ascii @ ..128 => ascii,
            first => 128 + (first - 128 + (read(2) << 7)) % (span - 127),
        },
        _ => read((128 - span.leading_zeros()).div_ceil(8)),
    };
    let offset = span.checked_add(1).map_or(number, |count| number % count);
    let above = domain.max.abs_diff(domain.origin);
    match offset <= above {
        true => domain.origin.wrapping_add_unsigned(offset),
        false => domain.min.wrapping_add_unsigned(offset - above - 1),
    }
}
