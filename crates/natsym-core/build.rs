//! Finds Z3's library and records where it lies, so that programs need no library path.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const VARIABLE: &str = "Z3_LIBRARY_PATH_OVERRIDE";

/// Debian 12's. The `z3` crate asks for 4.13.3, but natsym calls nothing that is so new.
const OLDEST: &str = "4.8.12";

const ADVICE: &str = "\
In a checkout of testkit, `cargo xtask z3` fetches one for development. To install natsym, run
    python3 -m pip install --target ~/.local/share/natsym z3-solver==5.1.0.0
    export Z3_LIBRARY_PATH_OVERRIDE=~/.local/share/natsym/z3/lib
and build again.";

fn main() {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    // docs.rs links nothing.
    if env::var_os("DOCS_RS").is_none()
        && let Err(fault) = find_z3()
    {
        for line in [fault.as_str()].into_iter().chain(ADVICE.lines()) {
            println!("cargo::error={line}");
        }
    }
}

fn find_z3() -> Result<(), String> {
    let chosen = env::var_os(VARIABLE).map(PathBuf::from);
    let directory = match chosen.or_else(fetched_by_xtask) {
        Some(directory) => directory,
        None => {
            let mut system = pkg_config::Config::new();
            system.cargo_metadata(false).print_system_libs(false).atleast_version(OLDEST);
            let fault = format!("natsym needs Z3 {OLDEST} or later, and pkg-config finds none.");
            // There is no path if the library lies where the loader looks anyway.
            let Some(path) = system.probe("z3").or(Err(fault))?.link_paths.pop() else {
                return Ok(());
            };
            path
        }
    };
    let place = directory.display();
    if directory.is_relative() {
        return Err(format!("{VARIABLE} is `{place}`, which is not an absolute path."));
    }
    let libraries = libraries_in(&directory).unwrap_or_default();
    if libraries.is_empty() {
        return Err(format!("there is no libz3 in `{place}`."));
    }
    println!("cargo::rustc-link-search=native={place}");
    println!("cargo::metadata=directory={place}");
    if env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{place}");
    }
    #[cfg(unix)]
    offer_to_dependents(&libraries).map_err(|error| format!("cannot link to {place}: {error}"))?;
    Ok(())
}

/// In a checkout of the workspace, the copy that `cargo xtask z3` fetched.
fn fetched_by_xtask() -> Option<PathBuf> {
    let manifest = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR")?);
    let root = manifest.ancestors().find(|root| root.join("target/z3/installed.txt").exists())?;
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::warning=using the Z3 in target/, which `cargo clean` removes");
        println!("cargo::warning=to install natsym for good, follow crates/natsym/README.md");
    }
    Some(root.join("target/z3/lib"))
}

fn libraries_in(directory: &Path) -> io::Result<Vec<fs::DirEntry>> {
    let mut entries = fs::read_dir(directory)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| entry.file_name().as_encoded_bytes().starts_with(b"libz3."));
    Ok(entries)
}

/// The rpath reaches only this package's programs. For those of others, `cargo run` and
/// `cargo test` search the directories that are named here, but only within their own output.
#[cfg(unix)]
fn offer_to_dependents(libraries: &[fs::DirEntry]) -> io::Result<()> {
    let links = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("z3");
    _ = fs::remove_dir_all(&links);
    fs::create_dir(&links)?;
    for library in libraries {
        std::os::unix::fs::symlink(library.path(), links.join(library.file_name()))?;
    }
    println!("cargo::rustc-link-search=native={}", links.display());
    Ok(())
}
