//! The `pmatch` command.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};
use pattern_match::{Captures, ErrorKind, Options, Pattern};
use testkit_model::read_within;

/// The most that is read whole: a pattern, a run to infer from, or the output to bless.
const MAX_MEBIBYTES: usize = 256;

/// Checks output against a pattern. Exits with 0 for a match, 1 for a mismatch and 2 for an error.
#[derive(Parser)]
#[command(
    name = "pmatch",
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
struct Arguments {
    /// The pattern file
    #[arg(required = true)]
    pattern: Option<PathBuf>,
    /// The output to check [default: stdin]
    #[arg(conflicts_with = "command")]
    output: Option<PathBuf>,
    /// A command whose output to check. It must also succeed
    #[arg(last = true)]
    command: Vec<OsString>,
    /// Print the captures as JSON
    #[arg(long)]
    captures: bool,
    /// Edit or create the pattern file so that it matches. Refused when CI is set
    #[arg(long)]
    bless: bool,
    /// Check the command's stderr too, merged with its stdout
    #[arg(long, requires = "command")]
    stderr: bool,
    /// The exit status that the command must have
    #[arg(long, value_name = "CODE", default_value_t = 0)]
    status: i32,
    /// Drop colour codes and other terminal escapes from the output
    #[arg(long, global = true)]
    strip_ansi: bool,
    /// The pattern's special character
    #[arg(long, global = true, value_name = "CHAR", default_value_t = '%')]
    escape: char,
    #[command(subcommand)]
    mode: Option<Mode>,
}

#[derive(Subcommand)]
enum Mode {
    /// Print a pattern that matches all the runs
    Infer {
        /// Files that each hold the output of one run
        #[arg(required = true)]
        runs: Vec<PathBuf>,
    },
}

fn main() -> ExitCode {
    let (report, code) = match run(&Arguments::parse()) {
        Ok(None) => return ExitCode::SUCCESS,
        Ok(Some(failure)) => (failure, 1),
        Err(error) => match error.downcast_ref::<pattern_match::Error>().map(|e| e.kind()) {
            Some(ErrorKind::Mismatch | ErrorKind::Refused) => (error.to_string(), 1),
            Some(_) => (error.to_string(), 2),
            None => (format!("error: {error:#}"), 2),
        },
    };
    // There is nowhere left to report a failure to print.
    let _ = writeln!(io::stderr(), "{report}");
    ExitCode::from(code)
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = open(path).and_then(|mut reader| read_within(&mut reader, MAX_MEBIBYTES));
    bytes.with_context(|| format!("cannot read {}", path.display()))
}

fn print(text: &str) -> Result<Option<String>> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(None),
    }
}

/// Returns the report if the command under test failed.
fn run(arguments: &Arguments) -> Result<Option<String>> {
    let options = Options { escape: arguments.escape, strip_ansi: arguments.strip_ansi };
    if let Some(Mode::Infer { runs }) = &arguments.mode {
        let runs = runs.iter().map(|run| read(run)).collect::<Result<Vec<_>>>()?;
        return print(&pattern_match::infer(&runs, options)?);
    }
    let path = arguments.pattern.as_deref().context("name a pattern")?;
    let output = arguments.output.as_deref().unwrap_or(Path::new("-"));
    let needs_stdin = output == "-" && arguments.command.is_empty();
    ensure!(path != "-" || !(arguments.bless || needs_stdin), "here the pattern must be a file");
    let name = path.to_string_lossy();
    let bytes = if arguments.bless && !path.exists() { Vec::new() } else { read(path)? };
    let source = testkit_model::decode(&bytes).with_context(|| name.to_string())?;
    let mark = if bytes.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
    let pattern = Pattern::named(&name, &format!("{mark}{source}"), options)?;

    let mut child = None;
    let mut reader: Box<dyn Read> = if let [program, rest @ ..] = &arguments.command[..] {
        let ((reader, writer), mut command) = (io::pipe()?, Command::new(program));
        if arguments.stderr {
            command.stderr(writer.try_clone()?);
        }
        let spawned = command.args(rest).stdout(writer).spawn();
        child = Some(spawned.with_context(|| format!("cannot run {}", program.display()))?);
        Box::new(reader)
    } else {
        open(output).with_context(|| format!("cannot read {}", output.display()))?
    };
    let mut whole = Vec::new();
    let outcome = match arguments.bless {
        true => read_within(&mut reader, MAX_MEBIBYTES).context("cannot bless the output").map(
            |bytes| {
                whole = bytes;
                Captures::default()
            },
        ),
        false => pattern.match_reader(&mut reader).map_err(Into::into),
    };
    let mut failure = None;
    if let Some(mut child) = child {
        if outcome.is_err() && reader.read(&mut [0])? > 0 {
            // The verdict is in, and the command may never end.
            child.kill()?;
        }
        failure = Some(child.wait()?).filter(|status| status.code() != Some(arguments.status));
    }
    let mut captures = outcome?;
    if let Some(status) = failure {
        return Ok(Some(format!(
            "error: the command failed ({status}); `--status` expects a code"
        )));
    }
    if arguments.bless {
        if pattern_match::bless_file(&pattern, path, &whole)? {
            let _ = writeln!(io::stderr(), "blessed {name}");
        }
        let blessed = read(path)?;
        captures =
            Pattern::named(&name, &testkit_model::decode(&blessed)?, options)?.matches(&whole)?;
    }
    if arguments.captures { print(&(serde_json::to_string(&captures)? + "\n")) } else { Ok(None) }
}
