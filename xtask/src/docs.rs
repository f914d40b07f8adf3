//! Runs the commands that the pages show, as transcripts for `pmatch test`. docs/development.md has
//! the rules.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xtask::root;

use crate::markdown::Page;
use crate::{USAGE, natsym, workspace};

/// Commands that build or download. `dist` runs those that install a tool.
const NOT_RUN: &[&str] = &["cargo ", "pip install", "apt install", "apt-get install"];

/// Commands whose answer may be "no", which is status 1.
const MAY_SAY_NO: &[&str] = &["pairwise explain"];

/// Commands, and whole pages, that need Spark.
const NEEDS_SPARK: &[&str] = &["natsym verify", "natsym report.sql", "natsym-frames.md"];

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
        faults.extend(
            steps
                .iter()
                .filter_map(|it| Some(format!("{name}:{}: {}", it.line, unknown_task(it)?))),
        );
        steps.retain(|step| {
            !NOT_RUN.iter().any(|words| step.command.contains(words))
                && (spark.is_some()
                    || !NEEDS_SPARK.iter().any(|it| step.command.contains(it) || name.contains(it)))
        });
        if !steps.is_empty() {
            eprintln!("Running the commands of {name}");
            count += steps.len();
            faults.extend(play(&page, &steps, spark)?);
        }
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

/// Shell functions that run a step, given its place and its command. `shows` frames each line that
/// is not blank in bars, so that a pattern can ask for whole words. `ends_with` is quiet if the
/// command's status is at most the one given.
const FUNCTIONS: &str = r#"
docs_log=$TMPDIR/docs.log
shows() { eval "$2" >"$docs_log" 2>&1; LC_ALL=C sed -n '/[^[:space:]]/s/.*/| & |/p' "$docs_log" | tr '\r' ' '; }
ends_with() { eval "$3" >"$docs_log" 2>&1 || [ $? -le "$1" ] || { cat "$docs_log"; false; }; }
unset LC_ALL TZ COLUMNS
"#;

/// Runs the steps in one shell, in a new directory. Returns the report if any fails.
fn play(page: &Path, steps: &[Step], spark: Option<&Path>) -> Result<Option<String>> {
    let scratch = tempfile::tempdir()?;
    let home = scratch.path().join("home");
    for package in workspace::crates()? {
        let examples = package.directory().join("examples");
        if examples.exists() {
            workspace::copy_directory(&examples, &home.join(examples.strip_prefix(root())?))?;
        }
    }
    let setup = format!(
        "{FUNCTIONS}cd\nset -e\n{{ :\n{}\n}} >/dev/null 2>&1\nset +e\n",
        preparation(page)?
    );
    fs::write(scratch.path().join("setup.sh"), setup)?;
    let mut transcript = String::from("  $ . \"$TESTDIR/setup.sh\"\n");
    for step in steps {
        writeln!(transcript, "  $ {}", step.call(page).replace('\n', "\n  > "))?;
        transcript.extend(step.pattern().iter().map(|line| format!("  {line}\n")));
    }
    fs::write(scratch.path().join("page.t"), transcript)?;
    let (programs, known) = (workspace::programs()?, env::var_os("PATH").unwrap_or_default());
    let mut pmatch = Command::new(programs.join("pmatch"));
    pmatch.args(["test", "page.t", "--shell", "bash", "--ignore-spacing", "--timeout", "900"]);
    pmatch.env("PATH", env::join_paths([programs].into_iter().chain(env::split_paths(&known)))?);
    pmatch.env("HOME", &home).envs(spark.map(|spark| ("SPARK_HOME", spark)));
    pmatch.env("XDG_CACHE_HOME", natsym::cache());
    pmatch.env_remove("CI").env_remove("LD_LIBRARY_PATH").current_dir(&scratch);
    let run = pmatch.stdin(Stdio::null()).output().context("cannot run pmatch")?;
    let report = format!("{}:\n{}", page.display(), String::from_utf8_lossy(&run.stderr));
    Ok((!run.status.success()).then_some(report))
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
    /// Its command in the transcript.
    fn call(&self, page: &Path) -> String {
        let function = match self.shown.is_empty() {
            true if MAY_SAY_NO.iter().any(|it| self.command.starts_with(it)) => "ends_with 1",
            true => "ends_with 0",
            false => "shows",
        };
        let command = self.command.replace('\'', r"'\''");
        format!("{function} {}:{} '{command}'", page.display(), self.line)
    }

    /// The lines of its pattern.
    fn pattern(&self) -> Vec<String> {
        let is_gap = |line: &&String| line.trim() == "...";
        let lines = self.shown.iter().filter(|it| !is_gap(it)).map(|it| it.replace('%', "%%"));
        if !self.shown.iter().any(|it| is_gap(&it)) {
            return lines.map(|line| format!("| {line} |")).collect();
        }
        let parts = lines.flat_map(|line| [format!("%<any> {line} %<any>"), "%...".into()]);
        ["%...".into()].into_iter().chain(parts).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_shown_without_output_must_succeed() {
        let page = "```sh\n# note\ntest 'a' \\\n  = a\n```\n```text\nfalse\n```";
        let calls = Vec::from_iter(steps(page).iter().map(|step| step.call(Path::new("a.md"))));
        assert_eq!(calls, ["ends_with 0 a.md:3 'test '\\''a'\\'' \\\n  = a'"]);
    }

    #[test]
    fn shown_output_is_whole_unless_it_has_dots() {
        let pattern = |shown| steps(&format!("```console\n$ run\n{shown}\n```"))[0].pattern();
        assert_eq!(pattern("9%\n\n10"), ["| 9%% |", "| 10 |"]);
        assert_eq!(pattern("...\n10"), ["%...", "%<any> 10 %<any>", "%..."]);
    }
}
