//! Pattern text to a [`Program`]: the directives here, and the placeholders in `line`.

mod line;
mod link;

use std::sync::Arc;

use nom::{
    IResult, Parser,
    branch::alt,
    bytes::complete::{tag, take_till},
    character::complete::{char, space0, space1, u32 as number},
    combinator::{all_consuming, opt, value},
    sequence::{delimited, preceded},
};
use rustc_hash::FxHashMap;
use testkit_model::{Diagnostic, Source, Span};

use crate::{
    Config, Error, ErrorKind,
    clean::Cleaning,
    program::{Block, Extent, Group, Instruction, NONE, Op, Program, Unordered},
};

/// The newest version of the pattern language.
const VERSION: u32 = 1;
pub const MAX_BYTES: usize = 256 << 20;
/// Of blocks. No real pattern comes near it.
const MAX_DEPTH: usize = 32;
/// Later errors mostly follow from the first ones.
const MAX_ERRORS: usize = 20;

type Parsed<T> = Result<T, Diagnostic>;

struct Compiler<'a> {
    source: &'a str,
    escape: char,
    program: Program,
    slots: FxHashMap<&'a str, u32>,
    readers: FxHashMap<&'a str, u32>,
    /// The innermost open block, and for it and each around it whether its body must take a line.
    block: u32,
    takes_a_line: Vec<bool>,
    groups: FxHashMap<&'a str, u32>,
    /// The slots read inside the outermost open block, which needs them to its end.
    read_in_block: Vec<u32>,
}

/// How often a line stands in the output.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Times {
    Once,
    Optional,
    Any,
    Several,
    Never,
}

pub fn compile(name: &str, source: &str, config: Arc<dyn Config>) -> Result<Program, Error> {
    let escape = config.escape();
    if escape.is_alphanumeric() || escape.is_whitespace() || "()[]{}<>".contains(escape) {
        let report = format!("error: {escape:?} cannot be the escape character; use a symbol");
        return Err(Error::new(ErrorKind::Pattern, report));
    }
    if source.len() > MAX_BYTES {
        let report = format!("error: {name} is larger than {} MiB", MAX_BYTES >> 20);
        return Err(Error::new(ErrorKind::Limit, report));
    }
    let line_count = memchr::memchr_iter(b'\n', source.as_bytes()).count() + 1;
    let program = Program {
        name: name.to_owned(),
        source: source.to_owned(),
        cleaning: Cleaning {
            strips_ansi: config.strip_ansi(),
            squeezes: config.ignore_spacing(),
            keeps_last_frame: false,
        },
        config,
        literals: Vec::with_capacity(source.len()),
        items: Vec::with_capacity(line_count + source.len() / 8),
        actions: Vec::new(),
        lines: Vec::with_capacity(line_count),
        slots: Vec::new(),
        readers: Vec::new(),
        code: Vec::with_capacity(line_count + 1),
        optional_runs: Vec::new(),
        has_scripts: false,
        blocks: vec![Block { parent: NONE, ..Block::default() }],
    };
    let mut compiler = Compiler {
        source,
        escape,
        program,
        slots: FxHashMap::default(),
        readers: FxHashMap::default(),
        block: 0,
        takes_a_line: vec![false],
        groups: FxHashMap::default(),
        read_in_block: Vec::new(),
    };
    let mut errors = Vec::new();
    for line in source.strip_prefix('\u{feff}').unwrap_or(source).split_terminator('\n') {
        let line = line.strip_suffix('\r').unwrap_or(line);
        errors.extend(compiler.source_line(line).err().map(|error| match line.contains('\r') {
            true => error.help("a carriage return alone does not end a line; use LF or CRLF"),
            false => error,
        }));
        if errors.len() == MAX_ERRORS {
            break;
        }
    }
    if compiler.block != 0 && errors.is_empty() {
        let error = Diagnostic::error("this block is not closed").at(compiler.open().source.span());
        errors.push(error.help(format!("add a line `{escape}(end)`")));
    }
    if !errors.is_empty() {
        return Err(Error::diagnosed(ErrorKind::Pattern, &errors, Source { name, text: source }));
    }
    compiler.emit(Op::End, &source[source.len()..]);
    link::link(&mut compiler.program);
    Ok(compiler.program)
}

/// `MIN MAX`, or one count for both.
fn counts(text: &str) -> IResult<&str, (u32, Option<u32>)> {
    let max = alt((number, value(NONE, alt((tag("*"), tag("inf"))))));
    all_consuming(delimited(space0, (number, opt(preceded(space1, max))), space0)).parse(text)
}

impl<'a> Compiler<'a> {
    fn span(&self, part: &str) -> Span {
        Span::of(part, self.source)
    }

    fn extent(&self, part: &str) -> Extent {
        let span = self.span(part);
        Extent::new(span.start, span.end)
    }

    fn error(&self, part: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span(part))
    }

    fn open(&mut self) -> &mut Block {
        &mut self.program.blocks[self.block as usize]
    }

    fn pc(&self) -> u32 {
        self.program.code.len() as u32
    }

    fn emit(&mut self, op: Op, line: &str) {
        let start = self.extent(line).0;
        self.program.code.push(Instruction { op, block: self.block, start });
    }

    fn source_line(&mut self, line: &'a str) -> Parsed<()> {
        let escape = self.escape;
        let Some(rest) = line.strip_prefix(escape).filter(|rest| !rest.starts_with(escape)) else {
            return self.output_line(line, line, Times::Once);
        };
        let times = match rest.bytes().next() {
            Some(b'#') => return Ok(()),
            Some(b'(') => return self.directive(line, rest),
            Some(b'.') if rest.trim_ascii_end() == "..." => {
                match &mut self.open().unordered {
                    Some(unordered) => unordered.allows_others = true,
                    None => self.emit(Op::Skip { cuts_from: NONE }, line),
                }
                return Ok(());
            }
            Some(b'?') => Times::Optional,
            Some(b'*') => Times::Any,
            Some(b'+') => Times::Several,
            _ => return self.output_line(line, line, Times::Once),
        };
        self.prefixed_line(line, &rest[1..], times)
    }

    fn prefixed_line(&mut self, line: &'a str, rest: &'a str, times: Times) -> Parsed<()> {
        let prefix = &line[..line.len() - rest.len()];
        match rest.strip_prefix(' ') {
            Some(body) => self.output_line(line, body, times),
            None if rest.is_empty() => self.output_line(line, rest, times),
            None => Err(self.error(prefix, format!("`{prefix}` needs a space before its line"))),
        }
    }

    fn output_line(&mut self, line: &'a str, body: &'a str, times: Times) -> Parsed<()> {
        let id = self.line(line, body, times)?;
        let is_required = matches!(times, Times::Once | Times::Several);
        if is_required && let Some(takes_a_line) = self.takes_a_line.last_mut() {
            *takes_a_line = true;
        }
        let reads = self.program.line(id).reads;
        let block = &mut self.program.blocks[self.block as usize];
        match (times, &mut block.unordered) {
            (Times::Never, _) if reads => block.never_later.push(id),
            (Times::Never, _) => block.never.push(id),
            (_, Some(unordered)) => {
                let position = *self.groups.entry(body).or_insert_with(|| {
                    unordered.groups.push(Group { members: Vec::new(), min: 0, max: 0 });
                    unordered.groups.len() as u32 - 1
                });
                let group = &mut unordered.groups[position as usize];
                let most = if matches!(times, Times::Any | Times::Several) { NONE } else { 1 };
                group.members.push((id, is_required));
                group.min += u32::from(is_required);
                group.max = group.max.saturating_add(most);
            }
            (Times::Once, _) => self.emit(Op::Line(id), line),
            (Times::Optional, _) => self.emit(Op::Optional(id), line),
            (Times::Any, _) => self.emit(Op::Star(id), line),
            (Times::Several, _) => {
                self.emit(Op::Line(id), line);
                self.emit(Op::Star(id), line);
            }
        }
        Ok(())
    }

    fn directive(&mut self, line: &'a str, text: &'a str) -> Parsed<()> {
        let parsed: IResult<_, _> =
            delimited(char('('), take_till(|c| c == ')'), char(')')).parse(text);
        let (rest, inside) = parsed.map_err(|_| self.error(line, "the directive has no `)`"))?;
        let (name, arguments) = inside.split_once(' ').unwrap_or((inside, ""));
        let known =
            ["repeat", "unordered", "never", "end", "version", "ignore-spacing", "last-frame"];
        if !known.contains(&name) {
            let error = self.error(name, format!("unknown directive `{name}`"));
            return Err(error.suggest(name, known));
        }
        if !matches!(name, "repeat" | "version") && !arguments.is_empty() {
            return Err(self.error(arguments, format!("`{name}` takes no arguments")));
        }
        match name {
            "never" => return self.prefixed_line(line, rest, Times::Never),
            "unordered" => self.open_block(line, 1, 1, Some(Box::default()))?,
            "end" => self.close_block(line)?,
            "ignore-spacing" | "last-frame" if !self.program.lines.is_empty() => {
                return Err(self.error(name, format!("`{name}` must come before the first line")));
            }
            "ignore-spacing" => self.program.cleaning.squeezes = true,
            "last-frame" => self.program.cleaning.keeps_last_frame = true,
            "version" if arguments.parse() == Ok(VERSION) => {}
            "version" => {
                let message = format!("this release reads patterns of version {VERSION} only");
                return Err(self.error(inside, message));
            }
            _ => {
                let counts = counts(arguments).map(|(_, (min, max))| (min, max.unwrap_or(min)));
                let counts = counts.ok().filter(|(min, max)| min <= max);
                let (min, max) = counts.unwrap_or((1, 1));
                self.open_block(line, min, max, None)?;
                counts.ok_or_else(|| {
                    self.error(inside, "`repeat` needs a least and a greatest count, in that order")
                        .help("write `repeat 2 5`, `repeat 3 3`, or `repeat 1 *` for no limit")
                })?;
            }
        }
        if rest.trim_ascii().is_empty() {
            return Ok(());
        }
        Err(self.error(rest, format!("`{name}` must stand alone on its line")))
    }

    fn open_block(
        &mut self,
        line: &str,
        min: u32,
        max: u32,
        unordered: Option<Box<Unordered>>,
    ) -> Parsed<()> {
        let is_in_unordered = self.open().unordered.is_some();
        let is_repeat = unordered.is_none();
        let block = Block {
            parent: self.block,
            source: self.extent(line),
            head: self.pc() + 1,
            min,
            max,
            repeats: self.open().repeats || max > 1,
            unordered,
            ..Block::default()
        };
        self.block = self.program.blocks.len() as u32;
        self.program.blocks.push(block);
        self.takes_a_line.push(false);
        self.groups.clear();
        self.emit(Op::Enter, line);
        if is_repeat {
            self.emit(Op::Head, line);
        }
        if is_in_unordered {
            return Err(self.error(line, "an unordered block holds lines, not blocks"));
        }
        if self.takes_a_line.len() > MAX_DEPTH + 1 {
            return Err(self.error(line, format!("blocks nest more than {MAX_DEPTH} deep")));
        }
        Ok(())
    }

    fn close_block(&mut self, line: &str) -> Parsed<()> {
        if self.block == 0 {
            return Err(self.error(line, "there is no block to end"));
        }
        let op = if self.open().unordered.is_some() { Op::Unordered } else { Op::Again };
        self.emit(op, line);
        self.groups.clear();
        let (exit, takes_a_line) = (self.pc(), self.takes_a_line.pop() == Some(true));
        let block = self.open();
        block.exit = exit;
        // Rounds that take no line make up any count.
        if !takes_a_line {
            block.min = 0;
        }
        let is_required = block.min > 0;
        self.block = block.parent;
        if let Some(outer) = self.takes_a_line.last_mut() {
            *outer |= is_required;
        }
        if self.block == 0 {
            for slot in self.read_in_block.drain(..) {
                let until = &mut self.program.slots[slot as usize].needed_until;
                *until = Some(exit - 1).max(*until);
            }
        }
        Ok(())
    }
}
