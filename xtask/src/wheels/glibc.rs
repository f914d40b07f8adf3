//! Reads from a binary what it needs of the system.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use xtask::output;

/// The minor version of the oldest glibc that the wheels run on, which is RHEL 8's.
pub const OLDEST: u32 = 28;

/// glibc's own, and the one that z3-solver brings.
const LIBRARIES: &[&str] = &[
    "ld-linux",
    "libc.so",
    "libdl.so",
    "libm.so",
    "libpthread.so",
    "librt.so",
    "libutil.so",
    "libz3.so",
];

/// How the symbols start that Python and Z3 define, without a version.
const UNVERSIONED: &[&str] = &["Py", "_Py", "Z3_"];

pub fn check(binary: &Path) -> Result<()> {
    let mut readelf = Command::new("readelf");
    readelf.args(["--wide", "--dynamic", "--dyn-syms", "--version-info"]).env("LC_ALL", "C");
    let listing = output(readelf.arg(binary))?;
    ensure!(listing.contains("GLIBC_2."), "{} names no glibc", binary.display());
    let faults: Vec<_> = listing.lines().filter(|line| !is_portable(line)).collect();
    ensure!(
        faults.is_empty(),
        "{} needs more than glibc 2.{OLDEST}:\n{}",
        binary.display(),
        faults.join("\n")
    );
    Ok(())
}

fn is_portable(line: &str) -> bool {
    let is_old = |version: &str| {
        let minor = version.strip_prefix("GLIBC_2.").and_then(|rest| rest.split('.').next());
        minor.and_then(|minor| minor.parse::<u32>().ok()).is_some_and(|minor| minor <= OLDEST)
    };
    let is_among = |name: &str, starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "Name:", version, "Flags:", ..] => is_old(version),
        [_, "(NEEDED)", .., library] => is_among(library.trim_start_matches('['), LIBRARIES),
        // It would name a directory of the machine that built it.
        [_, "(RPATH)" | "(RUNPATH)", ..] => false,
        // A shared library links even if the old glibc lacks a symbol, which then has no version.
        [.., "GLOBAL", _, "UND", symbol] => symbol.contains('@') || is_among(symbol, UNVERSIONED),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_each_need_beyond_the_oldest_glibc() {
        let portable = [
            "  0x0010:   Name: GLIBC_2.2.5  Flags: none  Version: 3",
            "  0x0020:   Name: GLIBC_2.28  Flags: none  Version: 4",
            " 0x0000000000000001 (NEEDED)  Shared library: [libc.so.6]",
            "     7: 0000000000000000     0 NOTYPE  GLOBAL DEFAULT  UND PyDict_New",
            "     8: 0000000000000000     0 NOTYPE  WEAK   DEFAULT  UND gettid",
        ];
        let unportable = [
            "  0x0010:   Name: GLIBC_2.29  Flags: none  Version: 3",
            "  0x0010:   Name: GLIBC_ABI_DT_RELR  Flags: none  Version: 3",
            " 0x0000000000000001 (NEEDED)  Shared library: [libpython3.11.so.1.0]",
            " 0x000000000000001d (RUNPATH)  Library runpath: [/build/z3]",
            "     8: 0000000000000000     0 NOTYPE  GLOBAL DEFAULT  UND gettid",
        ];
        assert_eq!(portable.map(is_portable), [true; 5]);
        assert_eq!(unportable.map(is_portable), [false; 5]);
    }
}
