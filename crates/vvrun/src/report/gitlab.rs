//! GitLab Markdown: a `README.md`, and a page for each test that failed.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{Report, Row, host_name, plain};
use crate::{Status, files, time};

const LOG_BYTES: u64 = 32 << 10;

/// Writes to a directory, or pushes a new branch to a Git repository.
pub fn publish(report: &Report<'_>, target: &str) -> Result<()> {
    let host = target.split_once(':').map(|it| it.0).filter(|it| !it.contains('/'));
    if !(target.contains("://")
        || target.trim_end_matches('/').ends_with(".git")
        || host.is_some_and(|it| it.contains('@')))
    {
        return write(report, Path::new(target));
    }
    let directory = tempfile::tempdir()?;
    write(report, directory.path())?;
    let git = |arguments: &[&str]| {
        let mut command = Command::new("git");
        // As set in a Git hook, these would turn the commands on the user's own repository.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(name);
        }
        command.args([
            "-c",
            "user.name=vvrun",
            "-c",
            "user.email=vvrun@localhost",
            "-c",
            "commit.gpgsign=false",
        ]);
        let output = command
            .args(arguments)
            .current_dir(&directory)
            .stdin(Stdio::null())
            .output()
            .context("cannot start `git`")?;
        ensure!(
            output.status.success(),
            "`git {}` failed: {}",
            arguments[0],
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(())
    };
    let remote = Path::new(target)
        .canonicalize()
        .map_or_else(|_| target.to_owned(), |it| it.display().to_string());
    let branch = format!(
        "results_{}_{}",
        time::date(time::now(), "%Y_%m_%d_%H%M%S"),
        file_safe(&report.settings.label())
    );
    git(&["init", "--quiet"])?;
    git(&["add", "--all"])?;
    git(&["commit", "--quiet", "--message", &branch])?;
    git(&["push", "--quiet", "--", &remote, &format!("HEAD:refs/heads/{branch}")])?;
    super::note(format_args!("pushed the results to the branch {branch}"));
    Ok(())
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
                "- Time: {}\n- Command: {}",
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
    for fault in &report.origin.faults {
        writeln!(out, "\n## Error in {}\n\n{}", span(&fault.subject), block(&fault.message))?;
    }
    for status in present {
        writeln!(out, "\n## {status}\n\n| Test | Time | Note | Log |\n|---|--:|---|---|")?;
        for row in report.rows.iter().filter(|row| row.status() == status) {
            let link = if status.is_failure() {
                format!("[log]({})", page_name(row))
            } else {
                String::new()
            };
            let time = if row.has_run() { time::clock(row.outcome.seconds) } else { String::new() };
            let note = if row.outcome.is_flaky() { "flaky" } else { &row.outcome.note };
            writeln!(out, "| {} | {time} | {} | {link} |", cell(&row.entry.id), cell(note))?;
        }
    }
    Ok(())
}
