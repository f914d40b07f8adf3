//! `pmatch PATTERN`: checks or blesses one output.

use std::{
    ffi::OsString,
    io::{self, Read},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use pattern_match::{Captures, Pattern, read_pattern_file};
use testkit_model::{read_text, read_within};

use crate::{
    console, console::Failure, embedded::Embedded, files, files::MAX_MEBIBYTES, options::Bless,
    options::Language,
};

#[derive(Args)]
pub struct Check {
    /// The pattern file
    #[arg(required = true)]
    pattern: Option<PathBuf>,
    /// The output to check [default: stdin]
    #[arg(conflicts_with = "command")]
    output: Option<PathBuf>,
    /// A command whose output to check. It must also succeed
    #[arg(last = true)]
    command: Vec<OsString>,
    /// Take the pattern from the file's comments that start with `PREFIX:`
    #[arg(long)]
    prefix: Option<String>,
    /// Print the captures as JSON
    #[arg(long)]
    captures: bool,
    /// Check the command's stderr too, merged with its stdout
    #[arg(long, requires = "command")]
    stderr: bool,
    /// The exit status that the command must have
    #[arg(long, value_name = "CODE", default_value_t = 0)]
    status: i32,
    #[command(flatten)]
    bless: Bless,
    #[command(flatten)]
    language: Language,
}

impl Check {
    pub fn run(&self) -> Result<()> {
        let path = self.pattern.as_deref().context("name a pattern")?;
        let needs_stdin = self.output() == "-" && self.command.is_empty();
        ensure!(
            path != "-" || !(self.bless.is_on || needs_stdin),
            "here the pattern must be a file"
        );
        let name = path.to_string_lossy();
        let file = if path == "-" {
            read_text(&mut files::open(path)?, MAX_MEBIBYTES).context("cannot read the pattern")?
        } else if self.bless.is_on && self.prefix.is_none() && !path.exists() {
            String::new()
        } else {
            read_pattern_file(path)?
        };
        let escape = self.language.escape;
        let embedded = self.prefix.as_ref().map(|it| Embedded::new(&name, &file, it, escape));
        let embedded = embedded.transpose()?;
        let source = embedded.as_ref().map_or(&file, |it| &it.pattern);
        let pattern = Pattern::named(&name, source, self.language.options())?;
        let captures = if self.bless.is_on {
            let whole = self.with_output(|reader| {
                read_within(reader, MAX_MEBIBYTES).context("cannot bless the output")
            })?;
            let blessing = pattern.bless_with(&whole, &self.bless.options())?;
            drop(pattern);
            let host = embedded.as_ref().map(|it| it.with_pattern(&blessing.text)).transpose()?;
            let texts = [&*file, host.as_ref().unwrap_or(&blessing.text)];
            files::rewrite(path, texts, &blessing.dropped, self.bless.dry_run)?;
            match self.captures {
                true => Pattern::named(&name, &blessing.text, self.language.options())?
                    .matches(&whole)?,
                false => Captures::default(),
            }
        } else if self.captures {
            self.with_output(|reader| Ok(pattern.match_reader(reader)?))?
        } else {
            return self.with_output(|reader| Ok(pattern.check_reader(reader)?));
        };
        if self.captures {
            console::print(&(serde_json::to_string(&captures)? + "\n"))
        } else {
            Ok(())
        }
    }

    fn output(&self) -> &Path {
        self.output.as_deref().unwrap_or(Path::new("-"))
    }

    /// Hands on the file, or the output of the command, which must then end as expected.
    fn with_output<T>(&self, work: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        let [program, rest @ ..] = &self.command[..] else {
            return work(&mut files::open(self.output())?);
        };
        let ((mut reader, writer), mut command) = (io::pipe()?, Command::new(program));
        if self.stderr {
            command.stderr(writer.try_clone()?);
        }
        let spawned = command.args(rest).stdout(writer).spawn();
        // It holds the pipe open.
        drop(command);
        let mut child = spawned.with_context(|| format!("cannot run {}", program.display()))?;
        let outcome = work(&mut reader);
        if outcome.is_err() && reader.read(&mut [0])? > 0 {
            // The verdict is in, and the command may never end.
            child.kill()?;
        }
        let (status, result) = (child.wait()?, outcome?);
        let failure = format!("the command failed ({status}); `--status` expects a code");
        ensure!(status.code() == Some(self.status), Failure(failure));
        Ok(result)
    }
}
