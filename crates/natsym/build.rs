//! Records where Z3 lies, so that the command needs no library path. The wheel's launcher
//! finds Z3 instead, so its build sets `NATSYM_NO_RPATH`.

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=DEP_NATSYM_Z3_DIRECTORY");
    println!("cargo::rerun-if-env-changed=NATSYM_NO_RPATH");
    if let Ok(directory) = env::var("DEP_NATSYM_Z3_DIRECTORY")
        && env::var_os("CARGO_CFG_UNIX").is_some()
        && env::var_os("NATSYM_NO_RPATH").is_none()
    {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{directory}");
    }
}
