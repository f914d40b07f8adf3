//! Records where Z3 lies, so that the command needs no library path.

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=DEP_NATSYM_Z3_DIRECTORY");
    if let Ok(directory) = env::var("DEP_NATSYM_Z3_DIRECTORY")
        && env::var_os("CARGO_CFG_UNIX").is_some()
    {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{directory}");
    }
}
