//! Reads the files that the command is given, and rewrites patterns.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, Result};
use pattern_match::unified_diff;
use testkit_model::read_within;

use crate::console::{Failure, note};

/// The most that is read whole: a pattern, a run to infer from, or the output to bless.
pub const MAX_MEBIBYTES: usize = 256;

pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).with_context(|| format!("cannot read {}", path.display()))?))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = read_within(&mut open(path)?, MAX_MEBIBYTES);
    bytes.with_context(|| format!("cannot read {}", path.display()))
}

/// Shows a change to a file and what it drops, and makes it unless this is a dry run.
pub fn rewrite(
    path: &Path,
    [old, new]: [&str; 2],
    dropped: &[String],
    is_dry_run: bool,
) -> Result<()> {
    if old == new && path.exists() {
        return Ok(());
    }
    let name = path.to_string_lossy();
    note(unified_diff(&name, old, new).trim_end_matches('\n'));
    dropped.iter().for_each(|check| note(format_args!("dropped {check}")));
    if is_dry_run {
        return Err(Failure(format!("{name} would change; this was a dry run")).into());
    }
    pattern_match::write_pattern_file(path, new)?;
    note(format_args!("wrote {name}"));
    Ok(())
}
