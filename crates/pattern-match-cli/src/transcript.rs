//! The commands of a `.t` or Markdown file, each with its pattern and its exit status.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

/// The languages of Markdown blocks that are run if they start with a command.
const SHELLS: [&str; 7] = ["console", "shell-session", "sh-session", "sh", "shell", "bash", ""];

pub struct Step<'a> {
    /// The position of its `$` line, from 0.
    pub line: usize,
    pub command: String,
    pub pattern: String,
    pub status: i32,
    /// The lines of its pattern and status.
    pub expected: Range<usize>,
    /// What each of its lines starts with, and the fence that would end its block.
    margin: &'a str,
    fence: &'a str,
}

pub struct Transcript<'a> {
    lines: Vec<&'a str>,
    newline: &'static str,
    pub steps: Vec<Step<'a>>,
}

fn is_command(line: &str) -> bool {
    line.starts_with("$ ")
}

/// A line of a block may have less than the block's margin, as an empty one in a quotation does.
fn without_margin<'a>(line: &'a str, margin: &str) -> &'a str {
    line.strip_prefix(margin).unwrap_or_else(|| line.trim_start_matches([' ', '>']))
}

fn status(line: &str) -> Option<i32> {
    let digits = line.trim_end().strip_prefix('[')?.strip_suffix(']')?;
    digits.parse::<u8>().ok().filter(|&it| it > 0).map(i32::from)
}

/// A line of Markdown that opens or closes a block: its margin, its fence and its language.
fn fence(line: &str) -> Option<(&str, &str, &str)> {
    let rest = line.trim_start_matches([' ', '\t', '>']);
    let mark = rest.chars().next().filter(|it| matches!(it, '`' | '~'))?;
    let info = rest.trim_start_matches(mark);
    let (margin, fence) = (&line[..line.len() - rest.len()], &rest[..rest.len() - info.len()]);
    (fence.len() >= 3 && !info.contains('`')).then_some((margin, fence, info.trim()))
}

impl<'a> Transcript<'a> {
    pub fn parse(name: &str, text: &'a str) -> Result<Self> {
        let lines = text.lines().collect();
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let mut transcript = Self { lines, newline, steps: Vec::new() };
        let is_markdown = [".md", ".markdown"].iter().any(|end| name.to_lowercase().ends_with(end));
        let outcome = if is_markdown { transcript.markdown() } else { transcript.cram() };
        outcome.map_err(|error| anyhow::anyhow!("{name}:{error}"))?;
        let form = if is_markdown {
            "a line `$ COMMAND` in a `console` block"
        } else {
            "a line `  $ COMMAND`"
        };
        ensure!(!transcript.steps.is_empty(), "{name} has no command to run, which is {form}");
        Ok(transcript)
    }

    fn markdown(&mut self) -> Result<()> {
        let mut at = 0;
        while at < self.lines.len() {
            at += 1;
            let Some((margin, opening, info)) = fence(self.lines[at - 1]) else { continue };
            let closes = |line: &&str| {
                fence(line).is_some_and(|it| it.1.starts_with(opening) && it.2.is_empty())
            };
            let Some(length) = self.lines[at..].iter().position(closes) else {
                bail!("{at}: this block is not closed");
            };
            let (block, mut words) = (at..at + length, info.split([' ', ',']));
            let language = words.next().unwrap_or_default();
            let mut texts = self.lines[block.clone()].iter().map(|it| without_margin(it, margin));
            let first = texts.clone().find(|it| !it.trim().is_empty() && !it.starts_with('#'));
            let is_session =
                first.is_some_and(is_command) || language == "console" && texts.any(is_command);
            if SHELLS.contains(&language) && is_session && !words.any(|word| word == "ignore") {
                self.session(block, margin, opening)?;
            }
            at += length + 1;
        }
        Ok(())
    }

    /// The first command's indentation is that of all. Lines with less are prose.
    fn cram(&mut self) -> Result<()> {
        let margin_of = |line: &'a str| {
            is_command(line.trim_start()).then(|| &line[..line.len() - line.trim_start().len()])
        };
        let mut margins = self.lines.iter().filter_map(|line| margin_of(line));
        let Some(margin) = margins.next() else { return Ok(()) };
        let mut at = 0;
        while at < self.lines.len() {
            let is_inside = |line: &&&str| line.starts_with(margin) || line.is_empty();
            let length = self.lines[at..].iter().take_while(is_inside).count();
            if length == 0 && margin_of(self.lines[at]).is_some() {
                bail!("{}: this command is not indented like the first, and would not run", at + 1);
            }
            self.session(at..at + length, margin, "")?;
            at += length.max(1);
        }
        Ok(())
    }

    /// Reads the steps of some lines. What comes before the first command is a remark.
    fn session(&mut self, block: Range<usize>, margin: &'a str, fence: &'a str) -> Result<()> {
        let lines = &self.lines;
        let text = |at: usize| without_margin(lines[at], margin);
        let starts: Vec<_> = block.clone().filter(|&at| is_command(text(at))).collect();
        let mut remarks = block.start..starts.first().copied().unwrap_or(block.end);
        if let Some(at) = remarks.find(|&at| is_command(text(at).trim_start())) {
            bail!("{}: this command is not indented like the first, and would not run", at + 1);
        }
        for (&line, &next) in starts.iter().zip(starts.iter().skip(1).chain([&block.end])) {
            let (mut command, mut start) = (text(line)[2..].to_owned(), line + 1);
            while start < next {
                let more = text(start).strip_prefix("> ").or((text(start) == ">").then_some(""));
                let Some(more) = more.or(command.ends_with('\\').then(|| text(start))) else {
                    break;
                };
                (command, start) = (format!("{command}\n{more}"), start + 1);
            }
            // Empty lines part the steps. One that cram has indented is output.
            let is_gap =
                |at: &usize| lines[*at].is_empty() || !fence.is_empty() && text(*at).is_empty();
            let end = (start..next).rfind(|at| !is_gap(at)).map_or(start, |last| last + 1);
            let status = (start < end).then(|| status(text(end - 1))).flatten();
            let shown = (start..end - usize::from(status.is_some())).map(text);
            let pattern =
                shown.flat_map(|it| [it.strip_suffix(" (no-eol)").unwrap_or(it), "\n"]).collect();
            self.steps.push(Step {
                line,
                command,
                pattern,
                status: status.unwrap_or(0),
                expected: start..end,
                margin,
                fence,
            });
        }
        Ok(())
    }

    /// The file with other patterns and statuses for some steps, which are in order.
    pub fn with(&self, changes: &[(&Step<'_>, String, i32)], escape: char) -> String {
        let mut file = String::new();
        let mut done = 0;
        for (step, pattern, code) in changes {
            file.extend(
                self.lines[done..step.expected.start].iter().flat_map(|it| [it, self.newline]),
            );
            let count = pattern.lines().count();
            for (at, line) in pattern.lines().enumerate() {
                // Output that looks like a part of the transcript is marked as a pattern.
                let is_misread = is_command(line)
                    || at == 0 && line.starts_with('>')
                    || at + 1 == count && (line.is_empty() || status(line).is_some())
                    || !step.fence.is_empty() && fence(line).is_some();
                let mark = format!("{escape};");
                let front = if is_misread { &mark } else { "" };
                let back = if line.ends_with(" (no-eol)") { &mark } else { "" };
                let margin = if line.is_empty() && !is_misread {
                    step.margin.trim_end()
                } else {
                    step.margin
                };
                file.extend([margin, front, line, back, self.newline]);
            }
            if *code != 0 {
                file += &format!("{}[{code}]{}", step.margin, self.newline);
            }
            done = step.expected.end;
        }
        file.extend(self.lines[done..].iter().flat_map(|it| [it, self.newline]));
        file
    }
}
