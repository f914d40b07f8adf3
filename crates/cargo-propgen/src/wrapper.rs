//! Stands between Cargo and the compiler, to instrument all code but propgen's own.
//!
//! `RUSTFLAGS` could not leave propgen out, and would replace the flags that the user has set.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

const STUBS: &str = "CARGO_PROPGEN_STUBS";
const OUTER_WRAPPER: &str = "CARGO_PROPGEN_WRAPPER";

const INSTRUMENT: &[&str] = &[
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=3",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
    // Short strings would be compared inline, where no hook sees them.
    "-Cllvm-args=-max-loads-per-memcmp=0",
    "-Cllvm-args=-max-loads-per-memcmp-opt-size=0",
];

/// Has `cargo` compile through this program. `stubs` is the library of empty hooks.
pub fn install(cargo: &mut Command, stubs: &Path) -> Result<()> {
    cargo.env("RUSTC_WRAPPER", env::current_exe()?).env(STUBS, stubs);
    cargo.envs(
        env::var_os("RUSTC_WRAPPER").filter(|it| !it.is_empty()).map(|it| (OUTER_WRAPPER, it)),
    );
    Ok(())
}

/// Undoes [`install`] for a test program, which may run Cargo itself.
pub fn uninstall(command: &mut Command) {
    command.env_remove(STUBS).env_remove(OUTER_WRAPPER).env_remove("RUSTC_WRAPPER");
    command.envs(env::var_os("RUSTC_WRAPPER").map(|it| ("RUSTC_WRAPPER", it)));
}

/// Runs the compiler, if that is what this process was started for.
pub fn run(arguments: &[OsString]) -> Option<Result<ExitCode>> {
    let stubs = env::var_os(STUBS)?;
    let mut words = env::var_os(OUTER_WRAPPER).into_iter().chain(arguments.iter().cloned());
    let mut compiler = Command::new(words.next()?);
    compiler.args(words);
    let has = |wanted: &str| arguments.iter().any(|argument| argument == wanted);
    // Build scripts and macros are compiled without `--target`. What they compile to probe the
    // compiler has no crate name in its environment.
    if has("--target")
        && let Ok(name) = env::var("CARGO_CRATE_NAME")
    {
        match name.as_str() {
            "propgen" => compiler.arg("--cfg=propgen_fuzz"),
            _ => compiler.args(INSTRUMENT),
        };
        // The linker turns to these only in a program that has no propgen.
        compiler.arg(OsString::from_iter(["-Clink-arg=".into(), stubs]));
    }
    let status = compiler.status().context("cannot start the compiler");
    Some(status.map(|status| ExitCode::from(status.code().map_or(1, |code| code as u8))))
}
