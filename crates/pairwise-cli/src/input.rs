use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use testkit_model::{Diagnostic, Source};

use crate::{exit::Exit, report};

const MAX_MEBIBYTES: u64 = 64;

/// The name to report a model under, and its text.
pub fn read(path: &Path) -> Result<(String, String), Exit> {
    let (name, bytes) = match path.to_str() {
        Some("-") => ("<stdin>".into(), read_bytes(io::stdin())),
        _ => (path.display().to_string(), File::open(path).and_then(read_bytes)),
    };
    let bytes = bytes.map_err(|error| {
        report::alone(Diagnostic::error(format!("cannot read {name}: {error}")));
        Exit::BadModel
    })?;
    let text = testkit_model::decode(&bytes).map_err(|error| {
        report::show(&[error.diagnostic], Source { name: &name, text: &error.text });
        Exit::BadModel
    })?;
    Ok((name, text.into_owned()))
}

fn read_bytes(reader: impl Read) -> io::Result<Vec<u8>> {
    let (mut bytes, limit) = (Vec::new(), MAX_MEBIBYTES << 20);
    if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("a model may not exceed {MAX_MEBIBYTES} MiB")));
    }
    Ok(bytes)
}
