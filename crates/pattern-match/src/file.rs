//! Pattern files, blessing them in place, and the assertion macros.

use std::{env, fs::File, path::Path};

use crate::{Captures, Error, ErrorKind, Options, Pattern, parse};

pub fn read(path: &Path) -> Result<String, Error> {
    let name = path.to_string_lossy();
    let bytes = File::open(path)
        .and_then(|mut file| testkit_model::read_within(&mut file, parse::MAX_BYTES >> 20))
        .map_err(|error| Error::io(format_args!("read {name}"), &error))?;
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = memchr::memchr_iter(b'\n', valid).count() + 1;
        let cause = "the text is not UTF-8; it may be UTF-16 or Latin-1, so save it as UTF-8";
        Error::new(ErrorKind::Pattern, format!("error: {name}:{line}: {cause}"))
    })
}

/// Blesses `pattern`, which was read from `path`, and replaces that file atomically. Returns whether
/// it changed. A change is refused when the variable `CI` is set and not empty.
pub fn bless_file(pattern: &Pattern, path: &Path, output: &[u8]) -> Result<bool, Error> {
    if env::var_os("CI").is_some_and(|value| !value.is_empty()) {
        return pattern.matches(output).map(|_| false).map_err(|error| {
            Error::new(
                ErrorKind::Refused,
                format!("{error}\n\nerror: cannot bless, as `CI` is set"),
            )
        });
    }
    let text = pattern.bless(output)?;
    if text == pattern.source() && path.exists() {
        return Ok(false);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let written = testkit_model::replace_file(&target, |out| out.write_all(text.as_bytes()));
    written
        .map(|()| true)
        .map_err(|error| Error::io(format_args!("write {}", path.display()), &error))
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
