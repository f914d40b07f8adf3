//! Records where Z3's library lies, so that the program finds it with no library path set.

use std::env;
use std::path::{Path, PathBuf};

fn main() {
    println!("cargo::rerun-if-env-changed=Z3_LIBRARY_PATH_OVERRIDE");
    let chosen = env::var_os("Z3_LIBRARY_PATH_OVERRIDE").map(PathBuf::from);
    let Some(directory) = chosen.or_else(fetched_by_xtask) else { return };
    println!("cargo::rustc-link-search=native={}", directory.display());
    if env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", directory.display());
    }
}

/// In a checkout of the workspace, the copy that `cargo xtask z3` fetched.
fn fetched_by_xtask() -> Option<PathBuf> {
    let manifest = env::var_os("CARGO_MANIFEST_DIR")?;
    let root =
        Path::new(&manifest).ancestors().nth(2).filter(|root| root.join("xtask").is_dir())?;
    let directory = root.join("target/z3/lib");
    println!("cargo::rerun-if-changed={}", directory.display());
    directory.read_dir().ok()?.next().map(|_| directory)
}
