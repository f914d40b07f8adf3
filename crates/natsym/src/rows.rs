//! Reads an input file as Spark does, which is not as an editor would.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use natsym_core::error::lines;

use crate::{Error, ErrorKind};

// What `natsym run` can hold in 2 GB.
const MOST_MEBIBYTES: usize = 32;
const MOST_LINES: usize = 1_000_000;

/// Spark unpacks these too, by their names.
const OTHER_PACKINGS: &[&str] = &["bz2", "deflate", "lz4", "snappy", "zst"];

/// The text of a file, or of stdin for `-`, as `wholeTextFiles` reads it: unpacked if its name
/// ends in `.gz`, and as UTF-8 whatever it is.
pub fn read_whole(path: &Path) -> Result<String, Error> {
    let fault = |cause: &str| Error::plain(ErrorKind::Data, format!("{} {cause}", path.display()));
    let open = || File::open(path).map_err(Error::io("read", path));
    let mut source: Box<dyn Read> = match path.extension().and_then(|it| it.to_str()) {
        _ if path == Path::new("-") => Box::new(io::stdin()),
        Some("gz") => Box::new(MultiGzDecoder::new(open()?)),
        Some(packing) if OTHER_PACKINGS.contains(&packing) => {
            return Err(fault("is packed in a way that natsym does not read")
                .help("unpack it, or use gzip"));
        }
        _ => Box::new(open()?),
    };
    let bytes =
        testkit_model::read_within(&mut source, MOST_MEBIBYTES).map_err(Error::io("read", path))?;
    if bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF") {
        return Err(fault("is UTF-16, which Spark does not decode").help("save it as UTF-8"));
    }
    let text = String::from_utf8_lossy(&bytes);
    if lines(&text).nth(MOST_LINES).is_some() {
        return Err(fault(&format!("is longer than the limit of {MOST_LINES} lines")));
    }
    Ok(text.into_owned())
}

/// `textFile` passes over a byte-order mark.
pub fn rows(whole: &str) -> impl Iterator<Item = &str> {
    lines(whole.strip_prefix('\u{feff}').unwrap_or(whole))
}

/// The lines of a file, or of stdin for `-`, as `textFile` reads them.
pub fn read_rows(path: &Path) -> Result<Vec<String>, Error> {
    Ok(rows(&read_whole(path)?).map(str::to_owned).collect())
}
