//! The comment that shows a saved case's values.

/// The characters of a comment or an excerpt.
pub(super) const MOST_SHOWN: usize = 200;

pub(super) fn excerpt(text: &str) -> String {
    text.chars().filter(|it| !it.is_control()).take(MOST_SHOWN).collect()
}

pub(in crate::runner) fn comment(draws: &[(String, String)]) -> String {
    let values =
        draws.iter().take(MOST_SHOWN).map(|(name, value)| format!("{name} = {}", excerpt(value)));
    excerpt(&Vec::from_iter(values).join(", "))
}
