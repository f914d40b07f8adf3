//! The assertion macros, and the blessing of their files.

use std::{env, path::Path};

use crate::{Captures, Error, Options, Pattern, file::write_pattern_file, unified_diff};

/// Blesses `pattern`, which was read from `path`, prints the change on stderr, and replaces that
/// file as [`write_pattern_file`] does. Returns whether it changed.
pub fn bless_file(pattern: &Pattern, path: &Path, output: &[u8]) -> Result<bool, Error> {
    let text = pattern.bless(output)?;
    if text == pattern.source() && path.exists() {
        return Ok(false);
    }
    eprint!("{}", unified_diff(&path.to_string_lossy(), pattern.source(), &text));
    write_pattern_file(path, &text).map(|()| true)
}

#[doc(hidden)]
pub fn check_file(path: &Path, output: &[u8]) -> Result<Captures, Error> {
    if env::var_os("PMATCH_BLESS").is_some_and(|value| !value.is_empty() && value != "0") {
        let pattern = match path.exists() {
            true => Pattern::from_file(path)?,
            false => Pattern::named(&path.to_string_lossy(), "", Options::default())?,
        };
        bless_file(&pattern, path, output)?;
    }
    Pattern::from_file(path)?.matches(output)
}

/// Asserts that text or bytes match an inline pattern, and gives the [`Captures`].
///
/// ```
/// let captures = pattern_match::assert_pattern!("took 1.5 s", "took %f[t]{< this 2} s");
/// assert_eq!(captures["t"].as_f64(), Some(1.5));
/// ```
#[macro_export]
macro_rules! assert_pattern {
    ($output:expr, $pattern:expr $(,)?) => {
        match $crate::Pattern::new(&$pattern).and_then(|pattern| pattern.matches(&$output)) {
            Ok(captures) => captures,
            Err(error) => panic!("{error}"),
        }
    };
}

/// Asserts that text or bytes match a pattern file, whose path starts at the package's root, and
/// gives the [`Captures`]. With `PMATCH_BLESS=1` it first blesses or creates the file.
#[macro_export]
macro_rules! assert_pattern_file {
    ($output:expr, $path:expr $(,)?) => {
        match $crate::check_file(
            &::std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(&$path),
            ::std::convert::AsRef::<[u8]>::as_ref(&$output),
        ) {
            Ok(captures) => captures,
            Err(error) => panic!("{error}"),
        }
    };
}
