//! Builds the test programs, and learns from Cargo how each is to be run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};

use crate::wrapper;

/// The first argument when Cargo runs this program in place of a test program.
pub const DESCRIBE: &str = "--describe-test-program";

/// Optimised, but with the checks of a test build, so that what fails here fails there.
const PROFILE: &[&str] = &[
    "inherits='test'",
    "opt-level=3",
    "debug='line-tables-only'",
    "codegen-units=1",
    "incremental=false",
    "lto='off'",
    "package.propgen.opt-level=3",
    "package.propgen.debug=false",
    "package.propgen.debug-assertions=false",
    "package.propgen.overflow-checks=false",
];

/// What instrumented code calls. propgen has the real ones.
const HOOKS: &str = "8bit_counters_init trace_switch trace_cmp1 trace_cmp2 trace_cmp4 trace_cmp8 \
    trace_const_cmp1 trace_const_cmp2 trace_const_cmp4 trace_const_cmp8";

#[derive(Args)]
pub struct Selection {
    /// Only this package
    #[arg(long, short, value_name = "SPEC")]
    package: Vec<String>,
    /// All packages of the workspace
    #[arg(long)]
    workspace: bool,
    /// Only the library's tests
    #[arg(long)]
    lib: bool,
    /// Only this program's tests
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Only this integration test
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Only this example's tests
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// Turn on these features
    #[arg(long, short = 'F')]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
    /// The package's Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Leave Cargo.lock as it is
    #[arg(long)]
    locked: bool,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
}

/// A test program, with the directory and the variables that Cargo gives it.
#[derive(Serialize, Deserialize)]
pub struct Program {
    pub path: PathBuf,
    directory: PathBuf,
    variables: Vec<(OsString, OsString)>,
}

impl Program {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command
            .current_dir(&self.directory)
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null());
        wrapper::uninstall(&mut command);
        command
    }

    pub fn package(&self) -> String {
        let name = self.variables.iter().find(|variable| variable.0 == "CARGO_PKG_NAME");
        name.map(|it| it.1.to_string_lossy().into_owned()).unwrap_or_default()
    }
}

/// Prints how Cargo would have run a test program.
pub fn describe(arguments: &[OsString]) -> Result<ExitCode> {
    let path = std::path::absolute(arguments.first().context("Cargo named no program")?)?;
    let program =
        Program { path, directory: env::current_dir()?, variables: env::vars_os().collect() };
    println!("{}", serde_json::to_string(&program)?);
    Ok(ExitCode::SUCCESS)
}

fn output(command: &mut Command, failure: &str) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot start {program}"))?;
    ensure!(output.status.success(), "{failure}");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

impl Selection {
    fn cargo(&self, task: &str) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo
            .arg(task)
            .args(self.locked.then_some("--locked"))
            .args(self.offline.then_some("--offline"));
        if let Some(path) = &self.manifest_path {
            cargo.arg("--manifest-path").arg(path);
        }
        cargo
    }

    /// The directory for this command's files, within Cargo's.
    pub fn home(&self) -> Result<PathBuf> {
        #[derive(Deserialize)]
        struct Metadata {
            target_directory: PathBuf,
        }
        let mut cargo = self.cargo("metadata");
        let text = output(
            cargo.args(["--no-deps", "--format-version=1"]),
            "Cargo cannot read the package",
        )?;
        Ok(serde_json::from_str::<Metadata>(&text)?.target_directory.join("propgen"))
    }

    pub fn build(&self, home: &Path) -> Result<Vec<Program>> {
        // Cargo does not know the wrapper's flags, which another version may change.
        let directory = home.join(concat!("build-", env!("CARGO_PKG_VERSION")));
        let host =
            output(rustc().arg("--print=host-tuple"), "the compiler does not name its host")?;
        let runner = serde_json::to_string(&[env::current_exe()?, DESCRIBE.into()])?;
        let mut cargo = self.cargo("test");
        cargo.args(["--profile=propgen", "--target", host.trim(), "--target-dir"]).arg(&directory);
        cargo.arg(format!("--config=target.'{}'.runner={runner}", host.trim()));
        cargo.args(PROFILE.iter().map(|setting| format!("--config=profile.propgen.{setting}")));
        let lists = [
            ("package", &self.package),
            ("bin", &self.bin),
            ("test", &self.test),
            ("example", &self.example),
            ("features", &self.features),
        ];
        for (name, values) in lists {
            cargo.args(values.iter().map(|value| format!("--{name}={value}")));
        }
        let has_target =
            self.lib || !(self.bin.is_empty() && self.test.is_empty() && self.example.is_empty());
        let flags = [
            ("--workspace", self.workspace),
            ("--lib", self.lib),
            ("--tests", !has_target),
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
        ];
        cargo.args(flags.iter().filter(|flag| flag.1).map(|flag| flag.0));
        wrapper::install(&mut cargo, &stubs(&directory)?)?;
        let programs = output(&mut cargo, "the tests do not build")?;
        Ok(programs.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }
}

/// Compiles a library of hooks that do nothing.
fn stubs(directory: &Path) -> Result<PathBuf> {
    let library = directory.join("libstubs.a");
    if !library.exists() {
        fs::create_dir_all(directory)
            .with_context(|| format!("cannot make {}", directory.display()))?;
        let draft = tempfile::tempdir_in(directory)?;
        let stub =
            |hook| format!("#[unsafe(no_mangle)] extern \"C\" fn __sanitizer_cov_{hook}() {{}}\n");
        fs::write(
            draft.path().join("stubs.rs"),
            format!("#![no_std]\n{}", String::from_iter(HOOKS.split(' ').map(stub))),
        )?;
        let mut rustc = rustc();
        rustc
            .args(["--crate-type=rlib", "-O", "--out-dir"])
            .args([draft.path(), &draft.path().join("stubs.rs")]);
        output(&mut rustc, "the compiler cannot build the empty hooks")?;
        fs::rename(draft.path().join("libstubs.rlib"), &library)?;
    }
    Ok(library)
}
