//! Matches large output in a process of its own, so that whatever that takes, the run goes on.

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek, Take, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use pattern_match::Pattern;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::pattern::{Verdict, compare_here, compile};
use crate::files;
use crate::process::{INTERNAL, Limit, Supervisor};

/// Up to this size, starting a process would cost more than the match.
const SMALL_BYTES: u64 = 1 << 20;

const MEMORY_GIBIBYTES: u64 = 2;

/// Matches the output with the pattern, which messages call `name`. `seconds` of 0 is no limit.
pub fn compare(
    pattern: &Pattern,
    name: &str,
    output: Take<File>,
    supervisor: &Supervisor,
    seconds: u64,
) -> Result<Verdict> {
    if output.limit() <= SMALL_BYTES {
        return compare_here(pattern, output);
    }
    let (mut source, mut reply) = (tempfile::NamedTempFile::new()?, tempfile::tempfile()?);
    source.write_all(pattern.source().as_bytes())?;
    let mut command = Command::new(env::current_exe()?);
    command.args([INTERNAL, "match", name, &output.limit().to_string()]).arg(source.path());
    command.stdin(output.into_inner()).stdout(reply.try_clone()?).stderr(Stdio::null());
    let ended = supervisor.run(&mut command, Limit { seconds, grace: 0.0 })?;
    ensure!(!ended.timed_out, "matching {name} ran past the test's limit of {seconds} s");
    ensure!(
        ended.status.success(),
        "matching {name} ended with {}; it may take at most {MEMORY_GIBIBYTES} GiB of memory, \
         so capture fewer values",
        ended.status
    );
    reply.rewind()?;
    let reply: Result<Verdict, String> =
        serde_json::from_slice(&files::read_whole(reply)?).context("cannot read the match")?;
    reply.map_err(|it| anyhow!(it))
}

/// The life of that process. The output arrives as standard input.
pub fn serve(name: &str, length: &str, source: &str) -> Result<()> {
    for (resource, most) in [(Resource::Data, MEMORY_GIBIBYTES << 30), (Resource::Core, 0)] {
        let old = getrlimit(resource);
        let current = Some(old.current.map_or(most, |it| it.min(most)));
        let _ = setrlimit(resource, Rlimit { current, ..old });
    }
    let pattern = compile(name, &std::fs::read_to_string(source)?)?;
    let verdict = compare_here(&pattern, io::stdin().lock().take(length.parse()?));
    let reply = serde_json::to_vec(&verdict.map_err(|it| format!("{it:#}")))?;
    Ok(io::stdout().write_all(&reply)?)
}
