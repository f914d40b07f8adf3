//! The commits that a run's tests and programs were checked out at, for its reports.

use std::path::Path;
use std::process::{Command, Stdio};

/// The commit of each Git checkout that holds one of these directories, as `HASH in DIRECTORY`.
/// Looking for edits reads the whole checkout, so it is done only if asked for.
pub fn of<'a>(directories: impl Iterator<Item = &'a Path>, looks_for_edits: bool) -> Vec<String> {
    let mut tops: Vec<&Path> =
        directories.filter_map(|it| it.ancestors().find(|it| it.join(".git").exists())).collect();
    tops.sort_unstable();
    tops.dedup();
    let describe = |top: &Path| {
        let commit = git(top, &["rev-parse", "--short=12", "HEAD"])?;
        let edits = looks_for_edits
            .then(|| git(top, &["status", "--porcelain", "--untracked-files=no"]))
            .flatten();
        let edited =
            if edits.is_some_and(|it| !it.is_empty()) { ", with uncommitted changes," } else { "" };
        Some(format!("{commit}{edited} in {}", top.display()))
    };
    tops.into_iter().filter_map(describe).collect()
}

fn git(directory: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new("git");
    command.arg("--no-optional-locks").args(arguments).current_dir(directory);
    // As set in a Git hook, these would name another repository.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output = command.stdin(Stdio::null()).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
