//! Tells a file as natsym wrote it from one that has been edited.

use std::fs;
use std::path::{Path, PathBuf};

use natsym_core::error::{lines, read_text};

use crate::{Error, ErrorKind};

const SEAL: &str = "natsym replaces this file only while its digest is ";

/// It rests on the lines, so that a checkout's line ends do not count as an edit.
pub fn digest(text: &str) -> String {
    short_hash(&Vec::from_iter(lines(text)).join("\n"))
}

pub fn short_hash(text: &str) -> String {
    sha1_smol::Sha1::from(text).digest().to_string()[..12].to_owned()
}

/// The lines, and one more that holds their digest.
pub fn sealed(text: &str, comment: &str) -> String {
    format!("{text}{comment}{SEAL}{}\n", digest(text))
}

pub fn is_sealed(text: &str) -> bool {
    let (body, last) = text.trim_end().rsplit_once('\n').unwrap_or_default();
    last.ends_with(&format!("{SEAL}{}", digest(&format!("{body}\n"))))
}

pub fn would_replace(path: &Path, advice: &str) -> Error {
    let message = format!("{} is not as natsym wrote it, and would be replaced", path.display());
    Error::plain(ErrorKind::Io, message).help(advice)
}

/// Saves the result of [`infer`](crate::infer). It replaces nothing but an earlier one that is unedited.
pub fn write_inferred(path: &Path, config: &str) -> Result<(), Error> {
    if path.is_file() {
        check_replaceable(path, |old| old.is_empty() || old.starts_with('#') && is_sealed(old))?;
    }
    write_atomically(path, &sealed(config, "# "))
}

/// Saves a [listing](crate::Suite::listing). An old one that is not as natsym wrote it is first
/// copied to a free name, which is the result.
pub fn write_listing(path: &Path, listing: &str) -> Result<Option<PathBuf>, Error> {
    // NaturalSym's layout has no place for a seal, so that lies in a hidden file beside it.
    let name = path.file_name().unwrap_or_default().display();
    let (seal, mut copy) = (path.with_file_name(format!(".{name}.digest")), None);
    let is_own = |old: String| {
        let found = digest(&old);
        old.is_empty()
            || found == digest(listing)
            || fs::read_to_string(&seal).is_ok_and(|known| known.trim_end() == found)
    };
    if path.exists() && !fs::read_to_string(path).is_ok_and(is_own) {
        let mut names = (1..).map(|number| path.with_file_name(format!("{name}.{number}")));
        copy = names.find(|it| it.symlink_metadata().is_err());
    }
    if let Some(copy) = &copy {
        fs::copy(path, copy).map_err(Error::io("write", copy))?;
    }
    write_atomically(path, listing)?;
    write_atomically(&seal, &(digest(listing) + "\n")).map(|()| copy)
}

/// Fails if there is a file that natsym may not replace.
pub fn check_replaceable(path: &Path, is_own: impl Fn(&str) -> bool) -> Result<(), Error> {
    match !path.exists() || is_own(&read_text(path, ErrorKind::Io)?) {
        true => Ok(()),
        false => Err(would_replace(path, "move or remove it")),
    }
}

/// Replaces a file whole or not at all.
pub fn write_atomically(path: &Path, text: &str) -> Result<(), Error> {
    testkit_model::replace_file(path, |out| out.write_all(text.as_bytes()))
        .map_err(Error::io("write", path))
}
