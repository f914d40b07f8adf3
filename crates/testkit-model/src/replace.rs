use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process;

/// Replaces a file with what `write` gives, whole or not at all. The file keeps its permissions.
/// A link is replaced, not followed.
pub fn replace_file<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let mut number = 0u64;
    let (draft, file) = loop {
        let draft = path.with_file_name(format!(".draft-{}-{number}", process::id()));
        match File::create_new(&draft) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            file => break (draft, file?),
        }
    };
    let attempt = || {
        if let Some(old) = fs::symlink_metadata(path).ok().filter(|it| it.is_file()) {
            file.set_permissions(old.permissions())?;
        }
        let mut buffer = BufWriter::new(file);
        write(&mut buffer)?;
        buffer.into_inner().map_err(io::IntoInnerError::into_error)?;
        Ok(fs::rename(&draft, path)?)
    };
    attempt().inspect_err(|_| drop(fs::remove_file(&draft)))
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
