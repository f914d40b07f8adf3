//! GitLab Markdown: a `README.md`, and a page for each test that failed.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::target::{self, is_url};
use super::{Report, Row, host_name};
use crate::messages::{self, plain};
use crate::{Status, cli, files, time};

const LOG_BYTES: u64 = 32 << 10;

/// Another machine may push to the month's branch between our fetch and our push.
const PUSH_ATTEMPTS: usize = 5;

/// Writes to a directory, or pushes to a Git repository in vvtest's layout: a branch for each month,
/// and in it a directory for each run.
pub fn publish(report: &Report<'_>, target: &str, flags: &cli::Report) -> Result<()> {
    if !is_url(target) {
        return write(report, Path::new(target));
    }
    let remote = Path::new(target)
        .canonicalize()
        .map_or_else(|_| target.to_owned(), |it| it.display().to_string());
    let (date, settings) = (flags.results_date.unwrap_or(report.origin.started), report.settings);
    let (branch, hour) = (time::date(date, "results_%Y_%m"), time::date(date, "%Y_%m_%d_%H"));
    let words = [&hour, &settings.platform]
        .into_iter()
        .chain(&settings.options_on)
        .chain(&flags.results_tag);
    let name = Vec::from_iter(words.map(|it| &**it)).join(".");
    let reference = format!("refs/heads/{branch}");
    let attempt = || {
        let directory = tempfile::tempdir()?;
        let git = |arguments: &[&str]| git(directory.path(), arguments);
        git(&["init", "--quiet"])?;
        if !git(&["ls-remote", "--", &remote, &reference])?.is_empty() {
            git(&["fetch", "--quiet", "--depth=1", "--", &remote, &reference])?;
            git(&["reset", "--quiet", "--hard", "FETCH_HEAD"])?;
        }
        files::remove(&directory.path().join(&name))?;
        write(report, &directory.path().join(&name))?;
        git(&["add", "--all"])?;
        let message = format!("vvtest results auto commit {name}");
        git(&["commit", "--quiet", "--allow-empty", "--message", &message])?;
        anyhow::Ok(git(&["push", "--quiet", "--", &remote, &format!("HEAD:{reference}")]))
    };
    let mut pushed = attempt()?;
    for _ in 1..PUSH_ATTEMPTS {
        pushed = if pushed.is_ok() { break } else { attempt()? };
    }
    pushed?;
    messages::note(format_args!("pushed the results to {name} on the branch {branch}"));
    Ok(())
}

/// What the command printed.
fn git(directory: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    // As set in a Git hook, these would turn the commands on the user's own repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    for setting in ["user.name=vvrun", "user.email=vvrun@localhost", "commit.gpgsign=false"] {
        command.args(["-c", setting]);
    }
    command.args(arguments).current_dir(directory).stdin(Stdio::null());
    let output = command.output().context("cannot start `git`")?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`git {}` failed: {}", arguments[0], errors.trim());
    Ok(output.stdout)
}

fn file_safe(text: &str) -> String {
    text.chars()
        .take(80)
        .map(|it| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' })
        .collect()
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|it| it != '`').map(str::len).max().unwrap_or(0)
}

/// A code span, in which neither Markdown nor GitLab's references mean anything.
fn span(text: &str) -> String {
    let text = plain(text).replace('\n', " ");
    let fence = "`".repeat(longest_run_of_backticks(&text) + 1);
    let pad = if fence.len() > 1 { " " } else { "" };
    if text.is_empty() { text } else { format!("{fence}{pad}{text}{pad}{fence}") }
}

/// A span in a table, which is split at bars before spans are read.
fn cell(text: &str) -> String {
    span(&text.replace("\\|", "\\ |")).replace('|', "\\|")
}

fn block(text: &str) -> String {
    let fence = "`".repeat(longest_run_of_backticks(text).max(2) + 1);
    format!("{fence}text\n{}\n{fence}", plain(text).trim_end())
}

fn page_name(row: &Row) -> String {
    format!(
        "{}-{}.md",
        file_safe(&row.entry.id),
        &sha1_smol::Sha1::from(&row.entry.id).digest().to_string()[..8]
    )
}

fn write(report: &Report<'_>, directory: &Path) -> Result<()> {
    target::check(&directory.join("README.md"))?;
    for row in report.rows.iter().filter(|row| row.status().is_failure()) {
        files::replace(&directory.join(page_name(row)), |out| {
            let outcome = &row.outcome;
            writeln!(
                out,
                "# {}\n\n- Result: {} ({})",
                span(&row.entry.id),
                outcome.status,
                span(&outcome.note)
            )?;
            writeln!(
                out,
                "- Source: {}\n- Time: {}\n- Command: {}",
                row.source(),
                time::clock(outcome.seconds),
                span(&outcome.command)
            )?;
            Ok(writeln!(
                out,
                "\n{}\n\n[All results](README.md)",
                block(&report.log_tail(row, LOG_BYTES))
            )?)
        })?;
    }
    files::replace(&directory.join("README.md"), |out| index(report, out))
}

fn index(report: &Report<'_>, out: &mut dyn Write) -> Result<()> {
    let (start, end) = report.span();
    writeln!(out, "# Test results: {}\n", span(&report.settings.label()))?;
    writeln!(
        out,
        "Started {} on {}, and took {}.\n",
        time::date(start, "%Y-%m-%d %H:%M %Z"),
        span(&host_name()),
        time::clock(end - start)
    )?;
    report.sources().iter().try_for_each(|it| writeln!(out, "* {it}"))?;
    // vvtest's dashboard reads these lines, and the headings below.
    for (edge, at) in [("start", start), ("finish", end)] {
        writeln!(
            out,
            "* {edge}epoch = {at:.3}\n* {edge}date = {}",
            time::date(at, "%a %b %e %H:%M:%S %Y")
        )?;
    }
    writeln!(out, "* elapsed = {:.0}s\n* returncode = {}\n", end - start, report.return_code())?;
    let order = [
        Status::Fail,
        Status::Diff,
        Status::Timeout,
        Status::NotDone,
        Status::NotRun,
        Status::Pass,
        Status::Skip,
    ];
    let present: Vec<Status> = order.into_iter().filter(|&it| report.count(it) > 0).collect();
    writeln!(out, "| Result | Tests |\n|---|--:|")?;
    present.iter().try_for_each(|&it| writeln!(out, "| {it} | {} |", report.count(it)))?;
    for (subject, message) in report.errors() {
        writeln!(out, "\n## Error in {}\n\n{}", span(subject), block(message))?;
    }
    for status in order.into_iter().filter(|it| *it != Status::Skip || present.contains(it)) {
        writeln!(out, "\n## Tests that {status} = {}\n", report.count(status))?;
        if !present.contains(&status) {
            continue;
        }
        writeln!(out, "| Test | Time | Note | Source | Log |\n|---|--:|---|---|---|")?;
        for row in report.rows.iter().filter(|row| row.status() == status) {
            let link = if status.is_failure() {
                format!("[log]({})", page_name(row))
            } else {
                String::new()
            };
            let time = if row.has_run() { time::clock(row.outcome.seconds) } else { String::new() };
            let note = if row.outcome.is_flaky() { "flaky" } else { &row.outcome.note };
            writeln!(
                out,
                "| {} | {time} | {} | {} | {link} |",
                cell(&row.entry.id),
                cell(note),
                row.source()
            )?;
        }
    }
    Ok(())
}
