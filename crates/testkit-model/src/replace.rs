use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process;

/// The most links that Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Replaces a file with what `write` gives, whole or not at all. The file keeps its permissions.
///
/// A link stays, and the file that it leads to is replaced or made. A device, a pipe or an open
/// stream such as `/dev/stdout` cannot be replaced, and is added to.
pub fn replace_file<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let fill = |file: File| -> Result<(), E> {
        let mut buffer = BufWriter::new(file);
        write(&mut buffer)?;
        Ok(buffer.flush()?)
    };
    let Some(path) = replaceable(path)? else {
        return fill(File::options().append(true).open(path)?);
    };
    let mut number = 0u64;
    let (draft, file) = loop {
        let draft = path.with_file_name(format!(".draft-{}-{number}", process::id()));
        match File::create_new(&draft) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            file => break (draft, file?),
        }
    };
    let attempt = || {
        if let Ok(old) = fs::metadata(&path) {
            file.set_permissions(old.permissions())?;
        }
        fill(file)?;
        Ok(fs::rename(&draft, &path)?)
    };
    let outcome = attempt();
    if outcome.is_err() {
        let _ = fs::remove_file(&draft);
    }
    outcome
}

/// Whether the path names one of the process's open streams. That may lead to a plain file, which
/// its other writers would lose if it were replaced.
pub fn is_stream(path: &Path) -> bool {
    let names = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    names.iter().any(|it| path.starts_with(it))
}

/// The end of the path's links, if a plain file or nothing is there.
fn replaceable(path: &Path) -> io::Result<Option<PathBuf>> {
    if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
        return Ok(None);
    }
    let mut path = path.to_owned();
    for _ in 0..=MAX_LINKS {
        if is_stream(&path) {
            return Ok(None);
        }
        if !path.is_symlink() {
            return Ok(Some(path));
        }
        path = path.with_file_name(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

#[cfg(test)]
#[test]
fn a_failed_write_leaves_the_old_file_and_no_draft() {
    let directory = std::env::temp_dir().join(format!("testkit-replace-{}", process::id()));
    fs::create_dir_all(&directory).unwrap();
    let path = directory.join("file");
    replace_file(&path, |out| out.write_all(b"old")).unwrap();
    replace_file(&path, |out| out.write_all(b"new").and(Err(io::Error::other("full"))))
        .unwrap_err();
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    fs::remove_dir_all(directory).unwrap();
}

#[cfg(all(test, unix))]
#[test]
fn links_and_pipes_stay_what_they_are() {
    use std::os::unix::fs::{FileTypeExt, symlink};

    let directory = std::env::temp_dir().join(format!("testkit-links-{}", process::id()));
    fs::create_dir_all(directory.join("sub")).unwrap();
    let at = |name: &str| directory.join(name);
    let put = |name: &str, text: &str| replace_file(&at(name), |it| it.write_all(text.as_bytes()));
    let links = [("a", "sub/b"), ("sub/b", "../file"), ("loop", "loop"), ("to_pipe", "pipe")];
    links.iter().for_each(|it| symlink(it.1, at(it.0)).unwrap());
    for text in ["made", "new"] {
        put("a", text).unwrap();
        assert_eq!(fs::read_to_string(at("file")).unwrap(), text);
    }
    put("loop", "").unwrap_err();
    put("sub", "").unwrap_err();

    assert!(process::Command::new("mkfifo").arg(at("pipe")).status().unwrap().success());
    for name in ["pipe", "to_pipe"] {
        let pipe = at("pipe");
        let reader = std::thread::spawn(|| fs::read_to_string(pipe).unwrap());
        put(name, "sent").unwrap();
        assert!(fs::metadata(at("pipe")).unwrap().file_type().is_fifo());
        assert_eq!(reader.join().unwrap(), "sent");
    }
    assert!(links.iter().all(|it| at(it.0).is_symlink()));
    fs::remove_dir_all(directory).unwrap();
}
