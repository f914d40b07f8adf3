//! File operations that the stages share.

use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The most of a pattern, or of output, that is read whole.
const MAX_WHOLE_MEBIBYTES: usize = 256;

/// Opens a file that has an end, and so no pipe or device.
pub fn open(path: &Path) -> Result<fs::File> {
    ensure!(fs::metadata(path)?.is_file(), "it is not a plain file");
    Ok(fs::File::open(path)?)
}

pub fn read_whole(mut reader: impl Read) -> Result<Vec<u8>> {
    Ok(testkit_model::read_within(&mut reader, MAX_WHOLE_MEBIBYTES)?)
}

/// A file that a person wrote, as an editor may have saved it.
pub fn read_text(mut reader: impl Read) -> Result<String> {
    Ok(testkit_model::read_text(&mut reader, MAX_WHOLE_MEBIBYTES)?)
}

/// Replaces a file whose name vvrun chose. A link there could lead anywhere, so it is not followed.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    if path.is_symlink() {
        fs::remove_file(path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    write_output(path, write)
}

/// Replaces a file that the user named, atomically and through any link. `-` is stdout.
pub fn write_output(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let attempt = || {
        if path == Path::new("-") {
            let mut text = Vec::new();
            write(&mut text)?;
            return Ok(ignoring_closed_pipe(io::stdout().write_all(&text))?);
        }
        let parent = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".as_ref());
        fs::create_dir_all(parent)?;
        testkit_model::replace_file(path, write)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Replaces a source file with a result. The source keeps its mode.
pub fn copy_back(from: &Path, to: &Path) -> Result<()> {
    let mut new =
        fs::File::open(from).with_context(|| format!("cannot read {}", from.display()))?;
    let mode = fs::metadata(to).or_else(|_| new.metadata())?.permissions();
    write_output(to, |out| Ok(io::copy(&mut new, out).map(drop)?))?;
    Ok(fs::set_permissions(to, mode)?)
}

/// One name for a file that may not exist yet.
pub fn real_path(path: PathBuf) -> PathBuf {
    let by_parent = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(by_parent).unwrap_or(path)
}

/// A reader of stdout that has had enough is no fault.
pub fn ignoring_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    result.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}

/// Removes a file, a link or a whole directory, if there is one. No link is followed.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            // A copy of a read-only directory is read-only.
            fs::set_permissions(path, Permissions::from_mode(0o700))?;
            fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
            fs::remove_dir(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Copies a file with its mode and times, or a directory with its links kept as links.
/// The directory `except` is left out, so that a tree can be copied into itself.
pub fn copy(from: &Path, to: &Path, except: &Path) -> io::Result<()> {
    let source = fs::metadata(from)?;
    if source.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            let (kind, target) = (entry.file_type()?, to.join(entry.file_name()));
            if kind.is_symlink() {
                remove(&target)?;
                symlink(fs::read_link(entry.path())?, target)?;
            } else if !kind.is_dir() || entry.path().canonicalize()? != except {
                copy(&entry.path(), &target, except)?;
            }
        }
        fs::set_permissions(to, source.permissions())?;
    } else {
        fs::copy(from, to)?;
    }
    let times = fs::FileTimes::new().set_accessed(source.accessed()?);
    fs::File::open(to)?.set_times(times.set_modified(source.modified()?))
}

/// The files under `directory` that `name` stands for: itself if it exists, else its matches as a
/// glob. They are relative to `directory`.
pub fn expand(directory: &Path, name: &str) -> Vec<PathBuf> {
    if directory.join(name).exists() {
        return vec![name.into()];
    }
    let base = glob::Pattern::escape(&directory.to_string_lossy());
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let matches = glob::glob_with(&format!("{base}/{}", crate::expr::single_stars(name)), options);
    let relative = |path: PathBuf| Some(path.strip_prefix(directory).ok()?.to_owned());
    matches.into_iter().flatten().flatten().filter_map(relative).collect()
}

/// The directory of a relative path: empty, or with a final `/`.
pub fn parent(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

/// Whether the path is a file that may be executed.
pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}

/// The program of this name in a list such as `PATH`.
pub fn on_path(name: &str, list: &str) -> Option<PathBuf> {
    std::env::split_paths(list).map(|it| it.join(name)).find(|it| is_executable(it))
}

/// The path as text, which every path that reaches a script or a report must be.
pub fn text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("the path {} is not valid UTF-8", path.display()))
}

/// A word that the shell reads back as exactly `text`.
pub fn shell_quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
