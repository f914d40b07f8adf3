//! The helper modules that tests import or source, which are kept inside the binary.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;

use crate::files;

macro_rules! embed {
    ($($path:literal),*) => {
        [$(($path, include_str!(concat!("../support/", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = &embed![
    "exprutil",
    "steps/prolog",
    "steps/srun",
    "script_util.sh",
    "script_util/__init__.py",
    "script_util/arguments.py",
    "script_util/deputils.py",
    "script_util/exprutils.py",
    "script_util/flush_streams.py",
    "script_util/simple_aprepro.py",
    "script_util/standard_utilities.py",
    "script_util/timer.py",
    "script_util/wait_for_disk.py",
    "libvvtest/__init__.py"
];

/// Writes the modules into `directory`, unless they are there as they should be.
pub fn install(directory: &Path) -> Result<()> {
    let program = env::current_exe()?;
    for &(name, text) in FILES.iter().chain([&("vvrun-path", files::text(&program)?)]) {
        let path = directory.join(name);
        if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
            files::replace(&path, |out| Ok(out.write_all(text.as_bytes())?))?;
            if text.starts_with("#!") {
                fs::set_permissions(path, Permissions::from_mode(0o755))?;
            }
        }
    }
    Ok(())
}
