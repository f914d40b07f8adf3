/// `str`'s `floor_char_boundary` and `ceil_char_boundary`, which Rust lacks before 1.91.
pub trait CharBoundary {
    /// The last place at or before `index` that splits no character.
    fn floor_boundary(&self, index: usize) -> usize;
    /// The first place at or after `index` that splits no character, or the text's end.
    fn ceil_boundary(&self, index: usize) -> usize;
}

impl CharBoundary for str {
    fn floor_boundary(&self, index: usize) -> usize {
        (0..=index.min(self.len())).rfind(|&at| self.is_char_boundary(at)).unwrap_or(0)
    }

    fn ceil_boundary(&self, index: usize) -> usize {
        (index..self.len()).find(|&at| self.is_char_boundary(at)).unwrap_or(self.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_within_the_text() {
        assert_eq!([0, 1, 2, 3, 4, 9].map(|at| "aéb".floor_boundary(at)), [0, 1, 1, 3, 4, 4]);
        assert_eq!([0, 1, 2, 3, 4, 9].map(|at| "aéb".ceil_boundary(at)), [0, 1, 3, 3, 4, 4]);
    }
}
