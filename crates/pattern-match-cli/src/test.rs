//! `pmatch test`: runs transcripts, and checks or blesses them.

use std::{
    path::{Path, PathBuf},
    sync::atomic::Ordering::Relaxed,
    time::Duration,
};

use anyhow::{Result, anyhow, bail, ensure};
use clap::Args;
use pattern_match::{Pattern, read_pattern_file};

use crate::{
    console,
    console::Failure,
    console::note,
    files,
    options::Bless,
    options::Language,
    shell::{IS_INTERRUPTED, Session},
    transcript::{Step, Transcript},
};

#[derive(Args)]
pub struct Test {
    /// Transcripts: Markdown if the name ends in .md, and otherwise cram's format
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The time limit for each file
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// The shell that runs the commands
    #[arg(long, default_value = "sh")]
    shell: PathBuf,
    #[command(flatten)]
    bless: Bless,
    #[command(flatten)]
    language: Language,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Test {
    pub fn run(&self) -> Result<()> {
        ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Relaxed))?;
        let mut statuses = Vec::new();
        for file in &self.files {
            let status = self.file(file).unwrap_or_else(|error| console::report(&error));
            ensure!(!IS_INTERRUPTED.load(Relaxed), "interrupted");
            console::print(&format!(
                "{} {}\n",
                ["pass", "FAIL", "ERROR"][usize::from(status)],
                file.display()
            ))?;
            statuses.push(status);
        }
        let failed = statuses.iter().filter(|&&status| status > 0).count();
        let summary = format!("{failed} of {} files did not pass", statuses.len());
        match statuses.iter().max() {
            Some(1) => bail!(Failure(summary)),
            Some(2) => bail!(summary),
            _ => Ok(()),
        }
    }

    /// Does something with a step's pattern. If that fails it is done again behind as many comments
    /// as there are lines above it, so that the report has the file's line numbers.
    fn with_pattern<T>(
        &self,
        name: &str,
        step: &Step<'_>,
        work: impl Fn(Pattern) -> Result<T>,
    ) -> Result<T> {
        let attempt = |source: &str| work(Pattern::named(name, source, self.language.options())?);
        attempt(&step.pattern).or_else(|_| attempt(&(self.padding(step) + &step.pattern)))
    }

    fn padding(&self, step: &Step<'_>) -> String {
        format!("{}#\n", self.language.escape).repeat(step.expected.start)
    }

    /// Reports each step that fails, and gives the exit status.
    fn file(&self, path: &Path) -> Result<u8> {
        let (name, text) = (path.to_string_lossy(), read_pattern_file(path)?);
        let transcript = Transcript::parse(&name, &text)?;
        let steps = &transcript.steps;
        steps.iter().try_for_each(|step| self.with_pattern(&name, step, |_| Ok(())))?;
        let commands = Vec::from_iter(steps.iter().map(|step| &*step.command));
        let session = Session::run(&self.shell, path, &commands, self.timeout)?;
        let (mut worst, mut changes, mut dropped) = (0, Vec::new(), Vec::new());
        for (index, step) in steps.iter().enumerate() {
            let mut fail = |error: anyhow::Error| {
                note(format_args!("{name}:{}: $ {}", step.line + 1, step.command));
                worst = worst.max(console::report(&error));
                note("");
            };
            let Some(&status) = session.statuses.get(index) else {
                fail(anyhow!(Failure(format!("the command {}", session.stop))));
                break;
            };
            let output = session.output(index);
            let check = |pattern: Pattern| Ok(pattern.check_reader(files::open(&output)?)?);
            let (outcome, expected) = (self.with_pattern(&name, step, check), step.status);
            // To bless a command that now fails would turn the test into one of that failure.
            let may_change = self.bless.is_on && (status == 0 || self.bless.drop_checks);
            if status != expected && !may_change {
                let mend = if status == 0 {
                    String::new()
                } else {
                    format!("; a last line `[{status}]` expects that")
                };
                outcome.unwrap_or_else(&mut fail);
                fail(anyhow!(Failure(format!(
                    "the exit status is {status}, not {expected}{mend}"
                ))));
            } else if !self.bless.is_on {
                outcome.unwrap_or_else(fail);
            } else if outcome.is_err() || status != expected {
                match self.blessed(&name, step, &output, &mut dropped) {
                    Ok(pattern) => changes.push((step, pattern, status)),
                    Err(error) => fail(error),
                }
            }
        }
        // After a failure, what later commands print may be wrong too.
        if worst == 0 && !changes.is_empty() {
            ensure!(
                read_pattern_file(path)? == text,
                "{name} changed while it ran, so it is not blessed"
            );
            let blessed = transcript.with(&changes, self.language.escape);
            files::rewrite(path, [&text, &blessed], &dropped, self.bless.dry_run)?;
        }
        Ok(worst)
    }

    fn blessed(
        &self,
        name: &str,
        step: &Step<'_>,
        output: &Path,
        dropped: &mut Vec<String>,
    ) -> Result<String> {
        let padding = self.padding(step);
        let pattern =
            Pattern::named(name, &(padding.clone() + &step.pattern), self.language.options())?;
        let blessing = pattern.bless_with(files::read(output)?, &self.bless.options())?;
        dropped.extend(blessing.dropped);
        Ok(blessing.text[padding.len()..].to_owned())
    }
}
