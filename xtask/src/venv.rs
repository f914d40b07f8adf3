use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{output, target};

/// A Python environment.
#[derive(Clone, Debug)]
pub struct Venv {
    directory: PathBuf,
}

impl Venv {
    /// The environment `target/venv/NAME`, made with Python `version` (`"3"` or, say, `"3.10"`) and pip's
    /// pinned `requirements`. It is made again only when those change.
    pub fn install(name: &str, version: &str, requirements: &[&str]) -> Result<Self> {
        let venv = Self { directory: target().join("venv").join(name) };
        let stamp = venv.directory.join("installed.txt");
        let wanted = format!("python{version} {}", requirements.join(" "));
        if venv.program("python").exists()
            && fs::read_to_string(&stamp).is_ok_and(|it| it == wanted)
        {
            return Ok(venv);
        }
        eprintln!("Installing {} in target/venv/{name}", requirements.join(" "));
        Self::create(&venv.directory, version)?;
        output(venv.python().args(["-m", "pip", "install", "--quiet"]).args(requirements))?;
        fs::write(stamp, wanted)?;
        Ok(venv)
    }

    /// An environment with only pip in it, in place of whatever is in `directory`.
    pub fn create(directory: &Path, version: &str) -> Result<Self> {
        let mut python = Command::new(format!("python{version}"));
        if version.contains('.') {
            // pyenv's shims run only the version that is selected.
            python.env("PYENV_VERSION", version);
        }
        output(python.args(["-m", "venv", "--clear"]).arg(directory))
            .with_context(|| format!("Python {version}, with its venv module, is needed"))?;
        Ok(Self { directory: directory.to_owned() })
    }

    /// The path of a program that the environment holds.
    pub fn program(&self, name: &str) -> PathBuf {
        let programs = if cfg!(windows) { "Scripts" } else { "bin" };
        self.directory.join(programs).join(format!("{name}{EXE_SUFFIX}"))
    }

    /// A command that runs the environment's interpreter.
    pub fn python(&self) -> Command {
        Command::new(self.program("python"))
    }
}
