//! The counts before a run, and the summary after it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use super::console::{print, result};
use super::trend::Change;
use super::{Report, Row};
use crate::cli::Cli;
use crate::messages::plain;
use crate::{Status, files};

const PROBLEMS_SHOWN: usize = 50;
const CHANGES_SHOWN: usize = 10;

/// The block of counts, from each test's result word and each skip's reason. `more` goes before
/// the total.
pub fn counts<'a>(
    title: &str,
    tests: impl Iterator<Item = (&'static str, Option<&'a str>)>,
    faults: usize,
    more: &str,
) -> String {
    let (mut words, mut reasons) = (BTreeMap::new(), BTreeMap::new());
    for (word, reason) in tests {
        *words.entry(word).or_insert(0) += 1;
        if let Some(reason) = reason {
            *reasons.entry(reason).or_insert(0) += 1;
        }
    }
    let count = |word: &str| words.get(word).copied().unwrap_or(0);
    let completed = ["pass", "flaky", "diff", "fail", "timeout"];
    let mut text =
        format!("{title}:\n    completed: {}\n", completed.map(count).iter().sum::<usize>());
    for word in completed.into_iter().filter(|it| count(it) > 0) {
        let _ = writeln!(text, "        {} {word}", count(word));
    }
    let others = [
        ("header errors", faults),
        ("notdone", count("notdone")),
        ("notrun", count("notrun")),
        ("skipped", count("skip")),
    ];
    for (label, count) in others.into_iter().filter(|it| it.1 > 0) {
        let _ = writeln!(text, "    {label}: {count}");
    }
    for (reason, count) in reasons {
        let _ = writeln!(text, "        {count} due to \"{}\"", plain(reason));
    }
    text + more + &format!("    total: {}\n", words.values().sum::<usize>() + faults)
}

/// What the checks found, the worst first. Without `-v`, a long list is cut short.
fn checks(report: &Report<'_>, cli: &Cli) -> String {
    let mut all = Vec::new();
    for row in report.rows.iter().filter(|row| cli.run.quiet == 0 || row.is_bad()) {
        all.extend(
            row.outcome.findings().verdicts().map(|(result, text)| (result, &row.entry.id, text)),
        );
    }
    all.sort_by_key(|it| it.0 == Status::Pass);
    let most = if cli.run.verbose > 0 { usize::MAX } else { PROBLEMS_SHOWN };
    let mut text = String::new();
    for (_, id, verdict) in all.iter().take(most) {
        text += &plain(&format!("{id}: {verdict}"));
        // A table stands apart.
        if verdict.lines().count() > 1 {
            text.push('\n');
        }
    }
    if all.len() > most {
        let _ = writeln!(text, "and {} more checks; -v lists them all", all.len() - most);
    }
    text
}

/// The tests that need attention, or all of them, and then the counts.
pub fn show(report: &Report<'_>, directory: &Path, cli: &Cli) {
    let flags = &cli.report;
    let lists_all = cli.run.verbose > 0 || !flags.sort.is_empty();
    let is_listed = |row: &&Row| match row.entry.skip {
        Some(_) => cli.run.verbose > 1,
        None => lists_all || row.is_bad() || row.outcome.is_flaky(),
    };
    let mut rows: Vec<&Row> = report.rows.iter().filter(is_listed).collect();
    let letters = flags.sort.concat();
    rows.sort_by(|a, b| {
        let by = |letter| match letter {
            'n' => a.entry.name.cmp(&b.entry.name),
            'x' => a.entry.directory.cmp(&b.entry.directory),
            't' => a.outcome.seconds.total_cmp(&b.outcome.seconds),
            'd' => a.outcome.started.total_cmp(&b.outcome.started),
            's' => a.outcome.word().cmp(b.outcome.word()),
            _ => std::cmp::Ordering::Equal,
        };
        letters
            .chars()
            .chain(['x'])
            .map(by)
            .find(|it| it.is_ne())
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    if letters.contains('r') {
        rows.reverse();
    } else if !lists_all {
        rows.sort_by_key(|row| !row.status().is_failure());
    }
    let shown = |row: &Row| plain(&directory.join(row.entry.shown()).to_string_lossy());
    let most = if lists_all { usize::MAX } else { PROBLEMS_SHOWN };
    let mut text = "\n".to_owned();
    text += &checks(report, cli);
    for row in rows.iter().take(most) {
        let needs_note = !row.status().is_failure() && !row.outcome.note.is_empty();
        let notes = [
            // Under `-i` all are stored.
            (row.is_stored && !cli.mode.info).then(|| row.source()),
            needs_note.then(|| plain(&row.outcome.note)),
            row.outcome.is_partial.then(|| "partial".to_owned()),
        ];
        let notes = Vec::from_iter(notes.into_iter().flatten()).join("; ");
        let notes = if notes.is_empty() { notes } else { format!(" ({notes})") };
        let name = &row.entry.id[files::parent(&row.entry.path).len().min(row.entry.id.len())..];
        let digest = row.entry.directory.rsplit('.').next().unwrap_or_default();
        let is_shortened = digest.len() == 10
            && digest.bytes().all(|it| it.is_ascii_hexdigit())
            && !name.contains(digest);
        let name = if is_shortened { format!(" -> {}", plain(name)) } else { String::new() };
        let _ = writeln!(text, "{} {}{name}{notes}", result(&row.outcome), shown(row));
    }
    if rows.len() > most {
        let _ = writeln!(text, "and {} more; -v lists them all", rows.len() - most);
    }
    for fault in &report.origin.faults {
        let _ = writeln!(text, "error   {}", plain(&fault.subject));
    }
    for line in &report.origin.explanations {
        let _ = writeln!(text, "{}", plain(line));
    }
    for change in [Change::NewlyFailing, Change::NewlyPassing, Change::Flaky] {
        let rows = report.rows.iter().filter(|row| row.trend.change == Some(change));
        let ids: Vec<&str> = rows.map(|row| &*row.entry.id).collect();
        if !ids.is_empty() {
            let more = ids.len().saturating_sub(CHANGES_SHOWN);
            let more = if more > 0 { format!(", and {more} more") } else { String::new() };
            let shown = plain(&ids[..ids.len().min(CHANGES_SHOWN)].join(", "));
            let _ = writeln!(text, "{}: {shown}{more}", change.words());
        }
    }
    if let Some(count) = flags.slowest {
        let mut rows: Vec<&Row> = report.rows.iter().filter(|row| row.has_run()).collect();
        rows.sort_by(|a, b| b.outcome.seconds.total_cmp(&a.outcome.seconds));
        text.push_str("Slowest tests:\n");
        for row in rows.iter().take(count) {
            let _ = writeln!(text, "    {:>9.3} s {}", row.outcome.seconds, shown(row));
        }
    }
    let states = report.rows.iter().map(|row| {
        (row.outcome.word(), (row.status() == Status::Skip).then_some(&*row.outcome.note))
    });
    let sources = report.sources().map(|it| format!("    {it}\n")).concat();
    text += &counts("Summary", states, report.origin.faults.len(), &sources);
    let name = if directory.as_os_str().is_empty() { &report.results.root } else { directory };
    print(&format!("{text}Test directory: {}\n", name.display()));
}
