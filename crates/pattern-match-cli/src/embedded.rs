//! A pattern in the comments of a source file.
//!
//! Each other line of the file becomes a comment of the pattern, so that line numbers stay true, and
//! so that a blessed pattern shows where each of its lines belongs.

use anyhow::{Result, bail, ensure};
use similar::{Algorithm, DiffTag, capture_diff_slices};

pub struct Embedded<'a> {
    pub pattern: String,
    lines: Vec<Line<'a>>,
    prefix: &'a str,
    escape: char,
}

struct Line<'a> {
    whole: &'a str,
    comment: Option<Comment<'a>>,
}

/// The parts of `    run(); /* CHECK: done */`, in order.
#[derive(Clone, Copy)]
struct Comment<'a> {
    code: &'a str,
    opener: &'a str,
    body: &'a str,
    closer: &'a str,
}

const PAIRS: [(&str, &str); 4] = [("/*", "*/"), ("<!--", "-->"), ("(*", "*)"), ("{-", "-}")];

fn comment<'a>(line: &'a str, prefix: &str) -> Result<Option<Comment<'a>>> {
    let is_name = |it: char| it.is_alphanumeric() || it == '_' || it == '-';
    for (at, _) in line.match_indices(prefix) {
        let (before, after) = (&line[..at], &line[at + prefix.len()..]);
        let front = before.trim_end();
        // It is within a longer name, or a string.
        if before
            .strip_suffix('-')
            .unwrap_or(before)
            .ends_with(|it: char| it.is_alphanumeric() || "_\"`".contains(it))
        {
            continue;
        }
        let marks = front.trim_end_matches(|it| "/#*!;-%<({'".contains(it));
        let opener = match &front[marks.len()..] {
            // The `;` of `run();//` is code.
            marks if marks.contains(['/', '#']) => marks.trim_start_matches(';'),
            marks => marks,
        };
        // Fortran's `C`, or `REM`.
        let opener = if opener.is_empty() && !front.trim_start().contains(' ') {
            front.trim_start()
        } else {
            opener
        };
        let suffix = &after[..after.len() - after.trim_start_matches(is_name).len()];
        let has_colon = after[suffix.len()..].trim_start().starts_with(':');
        match after.strip_prefix(':') {
            Some(body) => {
                let pair = PAIRS
                    .iter()
                    .find(|it| opener.starts_with(it.0) && body.trim_end().ends_with(it.1));
                let inside =
                    pair.map_or(body, |it| body.trim_end().trim_end_matches(it.1).trim_end());
                let (code, closer) = (&front[..front.len() - opener.len()], &body[inside.len()..]);
                let (code, opener) =
                    if front.is_empty() { (before, "") } else { (code, &before[code.len()..]) };
                return Ok(Some(Comment {
                    code,
                    opener,
                    body: inside.strip_prefix(' ').unwrap_or(inside),
                    closer,
                }));
            }
            None if has_colon && suffix.starts_with('-') => bail!(
                "`{prefix}{suffix}:` is not known. Each `{prefix}:` is the next line of the output; \
                 `%...` skips lines, `%(never)` forbids one, and `%(unordered)` frees their order"
            ),
            None if has_colon && suffix.is_empty()
                || marks.is_empty() && !front.is_empty() && after.starts_with(' ') =>
            {
                bail!("`{prefix}` needs a `:` right after it, or this line would check nothing")
            }
            None => {}
        }
    }
    Ok(None)
}

impl<'a> Embedded<'a> {
    pub fn new(name: &str, file: &'a str, prefix: &'a str, escape: char) -> Result<Self> {
        ensure!(
            !prefix.is_empty() && !prefix.ends_with(':'),
            "give the prefix as a word, such as CHECK"
        );
        let mut lines = Vec::new();
        for (number, whole) in (1..).zip(file.split_inclusive('\n')) {
            let comment = comment(whole.trim_end_matches(['\n', '\r']), prefix);
            lines.push(Line {
                whole,
                comment: comment.map_err(|it| it.context(format!("{name}:{number}")))?,
            });
        }
        let Some(last) = lines.iter().rposition(|line| line.comment.is_some()) else {
            bail!("{name} has no line with `{prefix}:`, so there is nothing to check");
        };
        let text = |(at, line): (usize, &Line<'_>)| match line.comment {
            Some(comment) => format!("{}\n", comment.body),
            None => format!("{escape}#{at}\n"),
        };
        Ok(Self {
            pattern: lines[..=last].iter().enumerate().map(text).collect(),
            lines,
            prefix,
            escape,
        })
    }

    /// The file with this edit of its pattern. New lines take the style of the comment before them.
    pub fn with_pattern(&self, pattern: &str) -> Result<String> {
        let [old, new] = [&self.pattern, pattern].map(|text| Vec::from_iter(text.lines()));
        let newline = if self.lines[0].whole.ends_with("\r\n") { "\r\n" } else { "\n" };
        let mut comments = self.lines.iter().filter_map(|line| line.comment);
        let (mut file, mut style) = (String::new(), comments.next().expect("there is a pattern"));
        let write = |file: &mut String, Comment { code, opener, body, closer }: Comment<'_>| {
            let space = if str::is_empty(body) { "" } else { " " };
            *file += &format!("{code}{opener}{}:{space}{body}{closer}{newline}", self.prefix);
        };
        let add = |file: &mut String, style: Comment<'a>, bodies: &[&str]| {
            let code = &style.code[..style.code.len() - style.code.trim_start().len()];
            bodies.iter().for_each(|body| write(file, Comment { code, body, ..style }));
        };
        for op in capture_diff_slices(Algorithm::Patience, &old, &new) {
            let (mut bodies, is_paired) = (
                &new[op.new_range()],
                op.old_range().len() == 1 && op.new_range().len() == 1
                    || op.tag() == DiffTag::Equal,
            );
            for line in &self.lines[op.old_range()] {
                // A reworded comment stays beside its code. It is the new line that starts as it did.
                let start = |old: Comment<'_>| {
                    bodies
                        .iter()
                        .take(50)
                        .position(|it| it.split(' ').next() == old.body.split(' ').next())
                };
                let own = if is_paired { Some(0) } else { line.comment.and_then(start) };
                let taken =
                    own.and_then(|own| bodies.split_off(..own + 1)).and_then(<[_]>::split_last);
                add(&mut file, style, taken.map_or(&[], |it| it.1));
                style = line.comment.unwrap_or(style);
                match (line.comment, taken) {
                    (Some(old), Some((&body, _))) if old.body != body => {
                        write(&mut file, Comment { body, ..old })
                    }
                    (Some(old), None) if old.code.trim().is_empty() => {}
                    (Some(old), None) => file.extend([old.code.trim_end(), newline]),
                    _ => file.extend([
                        line.whole,
                        if line.whole.ends_with('\n') { "" } else { newline },
                    ]),
                }
            }
            add(&mut file, style, bodies);
        }
        file.extend(self.lines[old.len()..].iter().map(|line| line.whole));
        // Output that holds the end of a comment, say, would not read back.
        let is_real =
            |line: &&str| !line.strip_prefix(self.escape).is_some_and(|it| it.starts_with('#'));
        let read = Embedded::new("the blessed file", &file, self.prefix, self.escape)?.pattern;
        let breaks_out =
            |body: &&str| !style.closer.is_empty() && body.contains(style.closer.trim());
        ensure!(
            read.lines().filter(is_real).eq(pattern.lines().filter(is_real))
                && !new.iter().any(breaks_out),
            "the blessed pattern cannot be written in these comments"
        );
        Ok(file)
    }
}
