//! Reads a test file's header into directives, with its includes spliced in.

mod directive;
mod lex;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use directive::{Attribute, Directive, Keyword, Place, Problem, attribute, attributes};
use testkit_model::{Span, decode};

use self::directive::Text;

const MAX_BYTES: u64 = 4 << 20;
const MAX_INCLUDE_DEPTH: usize = 32;
const MAX_INCLUDES: usize = 256;
const MAX_DIRECTIVES: usize = 10_000;
const MAX_PROBLEMS: usize = 100;

/// The directives that apply on one platform with one set of options.
#[derive(Default)]
pub struct Header {
    pub directives: Vec<Directive>,
    pub includes: Vec<PathBuf>,
    pub problems: Vec<Problem>,
}

struct Reader<'a> {
    platform: &'a str,
    options: &'a [String],
    header: Header,
    depth: usize,
    directive_bytes: usize,
}

impl Header {
    /// Reads the file at `path`, which messages call `name`.
    pub fn read(path: &Path, name: &Path, platform: &str, options: &[String]) -> Self {
        let mut reader =
            Reader { platform, options, header: Self::default(), depth: 0, directive_bytes: 0 };
        if let Err(problem) = reader.file(path, name, None) {
            reader.header.problems.push(problem);
        }
        reader.header
    }
}

impl Reader<'_> {
    fn file(&mut self, path: &Path, name: &Path, by: Option<&Directive>) -> Result<(), Problem> {
        let refuse = |message| match by {
            Some(include) => include.error(&include.value, message),
            None => Problem::plain(message),
        };
        let mut bytes = Vec::with_capacity(4096);
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes))
            .map_err(|error| refuse(format!("cannot read {}: {error}", name.display())))?;
        // Bytes that are not UTF-8 matter only inside a directive.
        let text = decode(&bytes).unwrap_or_else(|error| error.text.into());
        let keep =
            |text: &str| Text { name: name.to_string_lossy().into_owned(), text: text.to_owned() };
        let lexed = lex::lex(&text).map_err(|error| keep(&text).problem(&error))?;
        // The tests hold on to this for later messages, which never point into the script.
        let source = Arc::new(keep(lexed.header));
        self.directive_bytes += lexed.directives.iter().flatten().map(|it| it.len()).sum::<usize>();
        if lexed.header.len() == text.len() && bytes.len() as u64 == MAX_BYTES
            || self.directive_bytes as u64 > MAX_BYTES
        {
            return Err(refuse(format!("{} takes the header past 4 MiB", name.display())));
        }
        let warning = lexed.overlooked.filter(|_| self.header.problems.len() < MAX_PROBLEMS);
        self.header.problems.extend(warning.map(|it| keep(&text).problem(&it)));
        for mut lines in lexed.directives {
            lines.iter_mut().for_each(|it| *it = &source.text[Span::of(it, &text).range()]);
            let too_many =
                |most, what| refuse(format!("{} has more than {most} {what}", name.display()));
            match Directive::parse(&lines, &source) {
                _ if self.header.directives.len() == MAX_DIRECTIVES => {
                    return Err(too_many(MAX_DIRECTIVES, "directives"));
                }
                Ok(directive) => self.directive(directive, path, name, by)?,
                Err(_) if self.header.problems.len() == MAX_PROBLEMS => {
                    return Err(too_many(MAX_PROBLEMS, "faulty directives"));
                }
                Err(problem) => self.header.problems.push(problem),
            }
        }
        Ok(())
    }

    fn directive(
        &mut self,
        mut directive: Directive,
        path: &Path,
        name: &Path,
        by: Option<&Directive>,
    ) -> Result<(), Problem> {
        let applies = directive.for_platforms.iter().all(|it| it.holds_on_platform(self.platform))
            && directive.for_options.iter().all(|it| it.holds_for(self.options));
        directive.for_tests.extend(by.iter().flat_map(|by| &by.for_tests).cloned());
        if directive.keyword != Keyword::Include {
            let is_hidden =
                directive.keyword == Keyword::TestName && !directive.for_tests.is_empty();
            if applies && !is_hidden {
                self.header.directives.push(directive);
            }
            return Ok(());
        }
        let file = directive.required()?;
        let beside = |path: &Path| path.parent().unwrap_or(path).join(file);
        let (path, name) = (beside(path), beside(name));
        if !path.is_file() {
            return Err(directive.error(file, format!("there is no file {}", name.display())));
        }
        if !applies {
            return Ok(());
        }
        if self.depth == MAX_INCLUDE_DEPTH || self.header.includes.len() == MAX_INCLUDES {
            let message = format!(
                "includes form a cycle, nest more than {MAX_INCLUDE_DEPTH} deep \
                 or number more than {MAX_INCLUDES}"
            );
            return Err(directive.error(file, message));
        }
        self.header.includes.push(path.clone());
        self.depth += 1;
        self.file(&path, &name, Some(&directive))?;
        self.depth -= 1;
        Ok(())
    }
}
