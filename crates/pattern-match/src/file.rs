//! Reads and replaces pattern files.

use std::{
    env,
    fs::File,
    io::{self, Read},
    path::Path,
};

use crate::{Error, ErrorKind, parse};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The text of a file that holds a pattern.
#[doc(hidden)]
pub fn read_pattern_file(path: &Path) -> Result<String, Error> {
    let name = path.display();
    let read = |mut file| testkit_model::read_text(&mut file, parse::MAX_BYTES >> 20);
    File::open(path).and_then(read).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => {
            Error::new(ErrorKind::Pattern, format!("error: {name}: {error}"))
        }
        _ => Error::io(format_args!("read {name}"), &error),
    })
}

/// Replaces a file atomically, through any link. It refuses when the variable `CI` is set and not
/// empty.
#[doc(hidden)]
pub fn write_pattern_file(path: &Path, text: &str) -> Result<(), Error> {
    if env::var_os("CI").is_some_and(|value| !value.is_empty()) {
        let report = format!("error: cannot change {}, as `CI` is set", path.display());
        return Err(Error::new(ErrorKind::Refused, report));
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // Reading dropped the mark, which the compiler of a file with patterns in its comments may need.
    let mut start = [0; BYTE_ORDER_MARK.len()];
    let _ = File::open(&target).and_then(|mut file| file.read_exact(&mut start));
    let lacks_mark = start == BYTE_ORDER_MARK && !text.as_bytes().starts_with(BYTE_ORDER_MARK);
    let parts = [if lacks_mark { BYTE_ORDER_MARK } else { b"" }, text.as_bytes()];
    testkit_model::replace_file(&target, |out| parts.iter().try_for_each(|it| out.write_all(it)))
        .map_err(|error| Error::io(format_args!("write {}", path.display()), &error))
}
