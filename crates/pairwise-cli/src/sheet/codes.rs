//! What the cells of a sheet hold, in a byte each where the parameters have few values.

/// In place of a value's position: an empty cell, and one that holds none of its parameter's values.
pub const OPEN: u32 = u32::MAX;
pub const UNKNOWN: u32 = u32::MAX - 1;

/// Row after row.
pub enum Codes {
    /// Signed, so that widening gives [`OPEN`] and [`UNKNOWN`] back.
    Narrow(Vec<i8>),
    Wide(Vec<u32>),
}

impl Codes {
    pub fn new(most_values: usize) -> Self {
        match i8::try_from(most_values) {
            Ok(_) => Self::Narrow(Vec::new()),
            Err(_) => Self::Wide(Vec::new()),
        }
    }

    pub fn extend(&mut self, row: &[u32]) {
        match self {
            Self::Narrow(codes) => codes.extend(row.iter().map(|&code| code as i8)),
            Self::Wide(codes) => codes.extend(row),
        }
    }

    pub fn get(&self, index: usize) -> u32 {
        match self {
            Self::Narrow(codes) => codes[index] as u32,
            Self::Wide(codes) => codes[index],
        }
    }
}
