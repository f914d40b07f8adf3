//! Runs the commands that the pages show. docs/development.md has the rules.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Result, ensure};
use xtask::{output, root};

use crate::markdown::Page;
use crate::{USAGE, workspace};

/// Commands that build or download. `dist` runs those that install a tool.
const NOT_RUN: &[&str] = &["cargo ", "pip install", "apt install", "apt-get install"];

/// Commands whose answer may be "no", which is status 1.
const MAY_SAY_NO: &[&str] = &["pairwise explain"];

const NEEDS_SPARK: &str = "natsym verify";

/// One command, with the lines that its page shows below it.
#[derive(Debug, PartialEq)]
pub struct Step {
    line: usize,
    pub command: String,
    shown: Vec<String>,
}

/// Checks the pages whose paths hold one of `filters`, or all. The commands must be built.
pub fn run(filters: &[&str], spark: Option<&Path>) -> Result<()> {
    let (mut faults, mut count) = (Vec::new(), 0);
    for page in workspace::files("md")? {
        let name = page.to_string_lossy();
        if !filters.is_empty() && !filters.iter().any(|filter| name.contains(filter)) {
            continue;
        }
        let mut steps = steps(&workspace::read(&page)?);
        let mut found =
            Vec::from_iter(steps.iter().filter_map(|it| Some((it.line, unknown_task(it)?))));
        steps.retain(|step| {
            !NOT_RUN.iter().any(|words| step.command.contains(words))
                && (spark.is_some() || !step.command.contains(NEEDS_SPARK))
        });
        if !steps.is_empty() {
            eprintln!("Running the commands of {name}");
            count += steps.len();
            found.extend(play(&page, &steps, spark)?);
        }
        faults.extend(found.iter().map(|(line, fault)| format!("{name}:{line}: {fault}")));
    }
    let hint = "The files that a page's commands need come from its script in xtask/docs.";
    ensure!(faults.is_empty(), "the docs are not true\n\n{}\n\n{hint}", faults.join("\n\n"));
    ensure!(count > 0, "no such page shows a command");
    eprintln!("{count} commands do what the docs say");
    Ok(())
}

/// The commands of a page's `sh` and `console` blocks.
pub fn steps(page: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for block in Page::parse(page).blocks {
        let prompt = match block.language.as_str() {
            "sh" | "bash" | "shell" => "",
            "console" => "$ ",
            _ => continue,
        };
        for (line, text) in (block.line + 1..).zip(block.text.lines()) {
            match (steps.last_mut(), text.strip_prefix(prompt)) {
                (Some(step), _) if step.command.ends_with('\\') => {
                    step.command += &format!("\n{text}")
                }
                _ if text.trim().is_empty() => {}
                (_, Some(comment)) if comment.starts_with('#') => {}
                (_, Some(command)) => {
                    steps.push(Step { line, command: command.to_owned(), shown: Vec::new() });
                }
                (Some(step), None) => step.shown.push(text.to_owned()),
                (None, None) => {}
            }
        }
    }
    steps
}

fn unknown_task(step: &Step) -> Option<String> {
    let task = step.command.strip_prefix("cargo xtask ")?.split_whitespace().next()?;
    (!USAGE.contains(&format!("\n  {task} "))).then(|| format!("xtask has no command `{task}`"))
}

/// Runs the steps in one shell, in a new directory. Returns the faults, each with its line.
fn play(page: &Path, steps: &[Step], spark: Option<&Path>) -> Result<Vec<(usize, String)>> {
    let scratch = tempfile::tempdir()?;
    let (home, logs) = (scratch.path().join("home"), scratch.path());
    for package in workspace::crates()? {
        let examples = package.directory().join("examples");
        if examples.exists() {
            workspace::copy_directory(&examples, &home.join(examples.strip_prefix(root())?))?;
        }
    }
    let mut script = format!("set -e\n{}\nset +e\n", preparation(page)?);
    for (index, Step { command, .. }) in steps.iter().enumerate() {
        writeln!(script, "{{ {command}\n}} >\"$0/{index}\" 2>&1; echo $?")?;
    }
    let known = env::var_os("PATH").unwrap_or_default();
    let path =
        env::join_paths([workspace::programs()?].into_iter().chain(env::split_paths(&known)))?;
    let mut shell = Command::new("bash");
    shell.args(["-c", &script]).arg(logs).current_dir(&home).stdin(Stdio::null());
    shell.env("HOME", &home).env("PATH", path).envs(spark.map(|spark| ("SPARK_HOME", spark)));
    let statuses = output(shell.env_remove("CI").env_remove("LD_LIBRARY_PATH"))?;
    let statuses: Vec<&str> = statuses.lines().collect();
    ensure!(statuses.len() == steps.len(), "the shell of {} ended early", page.display());

    let mut faults = Vec::new();
    for (index, (step, status)) in steps.iter().zip(statuses).enumerate() {
        let printed = fs::read(logs.join(index.to_string()))?;
        let printed = String::from_utf8_lossy(&printed);
        if let Some(fault) = step.fault(status, &printed) {
            faults.push((step.line, format!("`{}` {fault}. It printed:\n{printed}", step.command)));
        }
    }
    Ok(faults)
}

/// The script in `xtask/docs` whose name is the longest start of the page's, or of its crate's.
fn preparation(page: &Path) -> Result<String> {
    let named = if page.ends_with("README.md") { page.with_file_name("") } else { page.to_owned() };
    let name = named.file_stem().unwrap_or_default().to_string_lossy();
    let mut scripts = (1..=name.len())
        .rev()
        .filter_map(|length| Some(root().join(format!("xtask/docs/{}.sh", name.get(..length)?))));
    scripts.find(|script| script.exists()).map_or(Ok(String::new()), |it| workspace::read(&it))
}

impl Step {
    fn fault(&self, status: &str, printed: &str) -> Option<String> {
        if self.shown.is_empty() {
            let says_no = status == "1" && MAY_SAY_NO.iter().any(|it| self.command.starts_with(it));
            return (status != "0" && !says_no).then(|| format!("ended with status {status}"));
        }
        // Spacing is free, so that a page can line up the columns of tab-separated text.
        let words = |line: &str| format!(" {} ", Vec::from_iter(line.split_whitespace()).join(" "));
        let is_excerpt = self.shown.iter().any(|line| line.trim() == "...");
        let mut rest = printed.lines().filter(|line| !line.trim().is_empty()).map(words);
        for line in self.shown.iter().filter(|line| line.trim() != "...") {
            let is_there = match is_excerpt {
                true => rest.any(|it| it.contains(&words(line))),
                false => rest.next() == Some(words(line)),
            };
            if !is_there {
                return Some(format!("did not print `{line}` in its place"));
            }
        }
        (!is_excerpt && rest.next().is_some()).then(|| "printed more than is shown".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faulty_lines(page: &str) -> Vec<usize> {
        let faults = play(Path::new("page.md"), &steps(page), None).unwrap();
        faults.iter().map(|fault| fault.0).collect()
    }

    #[test]
    fn commands_share_a_shell_and_must_succeed() {
        let page = "```sh\n# note\nx=1 # set\ntest $x \\\n  = 1\nfalse\n```\n```text\nfalse\n```";
        assert_eq!(faulty_lines(page), [6]);
    }

    #[test]
    fn shown_output_is_whole_unless_it_has_dots() {
        let check = |shown| faulty_lines(&format!("```console\n$ seq 9 11; false\n{shown}\n```"));
        for shown in ["9\n  10\n11", "...\n10", "9\n...\n11"] {
            assert_eq!(check(shown), [], "{shown}");
        }
        for shown in ["9\n10", "9\n11", "...\n1", "11\n...\n9", ""] {
            assert_eq!(check(shown), [2], "{shown}");
        }
    }
}
