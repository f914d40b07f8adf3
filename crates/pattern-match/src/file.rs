//! Pattern files, blessing them in place, and the assertion macros.

use std::{env, fs::File, path::Path};

use crate::{Captures, Error, ErrorKind, Options, Pattern, parse, unified_diff};

/// The text of a file that holds a pattern: UTF-8, or UTF-16 with a byte-order mark. A mark of
/// UTF-8 stays, so that blessing keeps it.
pub fn read_pattern_file(path: &Path) -> Result<String, Error> {
    let name = path.to_string_lossy();
    let bytes = File::open(path)
        .and_then(|mut file| testkit_model::read_within(&mut file, parse::MAX_BYTES >> 20))
        .map_err(|error| Error::io(format_args!("read {name}"), &error))?;
    String::from_utf8(bytes).or_else(|other| match testkit_model::decode(other.as_bytes()) {
        Ok(text) => Ok(text.into_owned()),
        Err(error) => {
            let report = format!("error: {name}: {error}; save it as UTF-8");
            Err(Error::new(ErrorKind::Pattern, report))
        }
    })
}

/// Replaces a file atomically, through any link. It refuses when the variable `CI` is set and not
/// empty.
pub fn write_pattern_file(path: &Path, text: &str) -> Result<(), Error> {
    if env::var_os("CI").is_some_and(|value| !value.is_empty()) {
        let report = format!("error: cannot change {}, as `CI` is set", path.display());
        return Err(Error::new(ErrorKind::Refused, report));
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    testkit_model::replace_file(&target, |out| out.write_all(text.as_bytes()))
        .map_err(|error| Error::io(format_args!("write {}", path.display()), &error))
}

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
