//! The literals, placeholders, captures and predicates of one line.

use nom::{
    IResult, Parser,
    bytes::complete::{take_till, take_while},
    character::complete::{char, one_of, satisfy, space0},
    combinator::{opt, recognize},
    sequence::delimited,
};
use testkit_model::{CharBoundary, Diagnostic};

use super::{Compiler, Parsed, Times};
use crate::{
    clean,
    config::Reading,
    program::{Action, Extent, Item, Line, NONE, Predicate, Slot},
    scan::{Hole, Kind, NAMES, quoted},
    scheme,
};

/// `[name]`, `[+ name]` or `[= name]`.
fn capture(text: &str) -> IResult<&str, (Option<char>, &str)> {
    let first = satisfy(|c| c.is_alphabetic() || c == '_');
    let name = recognize((first, take_while(|c: char| c.is_alphanumeric() || "_-".contains(c))));
    let inside = (opt(one_of("+=")), delimited(space0, name, space0));
    delimited((char('['), space0), inside, char(']')).parse(text)
}

const MAX_PREDICATE: usize = 64 << 10;

/// What stands between the `{` that starts the text and its `}`.
fn braced(text: &str) -> Option<&str> {
    let text = &text[..text.floor_boundary(MAX_PREDICATE + 2)];
    let (mut depth, mut at, mut unclosed) = (0, 0, Vec::new());
    loop {
        match *text.as_bytes().get(at)? {
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(&text[1..at]),
            b'}' => depth -= 1,
            quote @ (b'"' | b'\'') if !unclosed.contains(&quote) => {
                match quoted(text.as_bytes(), at) {
                    Some(end) => at = end - 1,
                    None => unclosed.push(quote),
                }
            }
            _ => {}
        }
        at += 1;
    }
}

/// JavaScript names the value `this_`, and Scheme cannot.
fn is_javascript(predicate: &str) -> bool {
    let mut code = predicate.split('"').step_by(2);
    code.any(|part| part.split(|c: char| !c.is_alphanumeric() && c != '_').any(|w| w == "this_"))
}

impl<'a> Compiler<'a> {
    pub(super) fn line(&mut self, whole: &'a str, body: &'a str, times: Times) -> Parsed<u32> {
        let id = self.program.lines.len() as u32;
        let (start, first_item) = (self.extent(whole).0, self.program.items.len());
        self.program.lines.push(Line { body: self.extent(body), start, ..Line::default() });
        let mut buffer = [0; 4];
        let escape = self.escape.encode_utf8(&mut buffer).as_bytes();
        let (mut rest, mut literal_start) = (body, self.program.literals.len());
        loop {
            // Literals are short, so a plain loop beats a vectorised search.
            let bytes = rest.as_bytes();
            let is_escape = |&at: &usize| {
                bytes[at] == escape[0] && (escape.len() == 1 || bytes[at..].starts_with(escape))
            };
            let at = (0..bytes.len()).find(is_escape).unwrap_or(bytes.len());
            self.program.literals.extend_from_slice(&bytes[..at]);
            let form = &rest[at..];
            let (mut kind, mut action) = (Kind::End, NONE);
            rest = form;
            if !form.is_empty() {
                let (after, name) = self.form(form, &form[escape.len()..])?;
                rest = after;
                let Some(name) = name else { continue };
                kind = self.placeholder(name, &form[..form.len() - rest.len()])?;
                if let [b'[' | b'{', ..] = rest.as_bytes() {
                    (rest, action) = self.action(rest, times)?;
                } else if kind == Kind::Space && self.program.cleaning.squeezes {
                    self.program.literals.push(b' ');
                    continue;
                }
            }
            if self.program.cleaning.squeezes {
                let written = self.program.literals.split_off(literal_start);
                let ends = [self.program.items.len() == first_item, kind == Kind::End];
                clean::squeeze(&written, ends, &mut self.program.literals);
            }
            let literal = Extent::new(literal_start, self.program.literals.len());
            let mut hole = Hole::closed(kind);
            if literal.0 == literal.1
                && kind != Kind::End
                && let Some(previous) = self.program.items[first_item..].last_mut()
            {
                (previous.hole.open_right, hole.open_left) = (true, true);
            }
            let source = self.extent(&form[..form.len() - rest.len()]);
            self.program.items.push(Item { literal, hole, action, source });
            literal_start = self.program.literals.len();
            if kind == Kind::End {
                self.current().items = Extent::new(first_item, self.program.items.len());
                return Ok(id);
            }
        }
    }

    fn current(&mut self) -> &mut Line {
        self.program.lines.last_mut().expect("a line is being compiled")
    }

    /// Reads what follows an escape. Returns the rest, and the name if it is a placeholder.
    #[inline]
    fn form(&mut self, form: &'a str, text: &'a str) -> Parsed<(&'a str, Option<&'a str>)> {
        let next = text.chars().next();
        let (head, rest) = text.split_at(next.map_or(0, char::len_utf8));
        match next {
            Some(c) if c.is_alphabetic() => return Ok((rest, Some(head))),
            Some(c) if c == self.escape || c == '[' || c == '{' => {
                self.program.literals.extend(head.bytes());
            }
            Some('_') => return Ok((rest, Some(head))),
            Some(';') => {}
            Some('<') => {
                let parsed: IResult<_, _> = (take_till(|c| c == '>'), char('>')).parse(rest);
                let (rest, (name, _)) =
                    parsed.map_err(|_| self.error(form, "the placeholder's name has no `>`"))?;
                let digits = name.strip_prefix("\\x").filter(|digits| digits.len() == 2);
                let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
                self.program.literals.extend(byte);
                return Ok((rest, byte.is_none().then_some(name)));
            }
            _ => return Err(self.unknown(&form[..form.len() - rest.len()], next)),
        }
        Ok((rest, None))
    }

    #[cold]
    fn unknown(&self, form: &str, next: Option<char>) -> Diagnostic {
        let e = self.escape;
        let mut error = self.error(form, format!("unknown form `{form}`"));
        match next {
            Some('.') => error = error.help(format!("`{e}...` stands alone on a line")),
            Some('?' | '*' | '+' | '(' | '#') => {
                error =
                    error.help("a directive starts in the first column, and only one fits a line");
            }
            Some('0'..='9') => error = error.help("placeholders take no width or precision"),
            _ => {}
        }
        error.help(format!("write `{e}{e}` for a literal `{e}`"))
    }

    #[inline]
    fn placeholder(&mut self, name: &'a str, form: &str) -> Parsed<Kind> {
        match self.program.config.placeholder(name).map(|placeholder| placeholder.0) {
            Some(Reading::Builtin(kind)) => Ok(kind),
            Some(Reading::Custom(reader)) => {
                let next = u16::try_from(self.program.readers.len())
                    .map_err(|_| self.error(form, "too many kinds of placeholder"))?;
                let position = *self.readers.entry(name).or_insert(next.into()) as u16;
                if position == next {
                    self.program.readers.push(reader);
                }
                Ok(Kind::Custom(position))
            }
            None if !form.ends_with('>') => Err(self.unknown(form, None)),
            None => {
                let known = NAMES.iter().map(|entry| entry.0);
                let known = known.filter(|name| self.program.config.placeholder(name).is_some());
                Err(self.error(form, format!("unknown placeholder `{form}`")).suggest(name, known))
            }
        }
    }

    /// Reads the `[...]` and `{...}` after a placeholder.
    fn action(&mut self, mut text: &'a str, times: Times) -> Parsed<(&'a str, u32)> {
        let (store, equals, source) = (NONE, NONE, Extent::default());
        let mut action = Action { store, equals, predicate: None, reads: Vec::new(), source };
        if text.starts_with('[') {
            let (rest, (sign, name)) =
                capture(text).map_err(|_| self.stray(text, "expected a capture's name"))?;
            if sign == Some('=') {
                action.equals = self.earlier(name)?;
                self.note_read(action.equals, name, times, &mut action)?;
            } else {
                action.store = self.bind(name, sign.is_some(), times)?;
            }
            text = rest;
        }
        if text.starts_with('{') {
            let code = braced(text).ok_or_else(|| match text.len() > MAX_PREDICATE {
                true => self.stray(text, "the predicate has no `}` within 64 KiB"),
                false => self.stray(text, "the predicate has no `}`"),
            })?;
            let mut used = Vec::new();
            action.predicate = Some(self.predicate(code, &mut used).map_err(|error| {
                let hint = format!("write `{}{{` for a literal `{{`", self.escape);
                if code.contains("this") { error } else { error.help(hint) }
            })?);
            for (slot, name) in used {
                self.note_read(slot, name, times, &mut action)?;
            }
            self.program.has_scripts |= is_javascript(code);
            action.source = self.extent(code);
            text = &text[code.len() + 2..];
        }
        if text.starts_with(['[', '{']) {
            return Err(self.stray(text, "a placeholder takes one capture, then one predicate"));
        }
        self.current().checks |= action.is_check();
        self.program.actions.push(action);
        Ok((text, self.program.actions.len() as u32 - 1))
    }

    fn stray(&self, text: &str, message: &str) -> Diagnostic {
        let (e, bracket) = (self.escape, &text[..1]);
        let example = if bracket == "[" { format!(", as in `{e}s{e}[{e}d]`") } else { "".into() };
        self.error(bracket, message).help(format!(
            "a `{bracket}` right after a placeholder opens a block; write `{e}{bracket}` for a \
             literal one{example}"
        ))
    }

    fn predicate(&self, code: &'a str, used: &mut Vec<(u32, &'a str)>) -> Parsed<Predicate> {
        if !is_javascript(code) {
            let (source, config, slots) = (self.source, &*self.program.config, &self.slots);
            return scheme::compile(code, source, config, slots, used).map(Predicate::Scheme);
        }
        #[cfg(feature = "js")]
        return Ok(Predicate::Js(crate::program::Script::new(code, &self.slots, used)));
        #[cfg(not(feature = "js"))]
        Err(self
            .error(code, "a predicate with `this_` is JavaScript, which needs the feature `js`")
            .help("in Scheme the value is `this`, as in `{zero? (remainder this 8)}`"))
    }

    fn earlier(&self, name: &str) -> Parsed<u32> {
        let &slot = self.slots.get(name).ok_or_else(|| {
            self.error(name, format!("nothing is captured as `{name}` before this"))
                .suggest(name, self.slots.keys())
        })?;
        if self.program.slots[slot as usize].is_vector {
            let error = self.error(name, format!("`{name}` is a vector"));
            return Err(error.help(format!("write `{{equal? this (last {name})}}` for its latest")));
        }
        Ok(slot)
    }

    fn bind(&mut self, name: &'a str, is_vector: bool, times: Times) -> Parsed<u32> {
        if times == Times::Never {
            return Err(self.error(name, "a forbidden line cannot capture"));
        }
        if matches!(name, "this" | "this_") {
            return Err(self.error(name, format!("`{name}` is reserved for predicates")));
        }
        self.current().captures = true;
        let append = || format!("write `[+ {name}]` to collect each value");
        if let Some(&slot) = self.slots.get(name) {
            let first = &self.program.slots[slot as usize];
            if is_vector && first.is_vector {
                return Ok(slot);
            }
            let error = self.error(name, format!("`{name}` is bound twice"));
            let help = format!("{}, or `[= {name}]` to demand the same one", append());
            return Err(error.label(first.source.span(), "first bound here").help(help));
        }
        let slot = self.program.slots.len() as u32;
        self.slots.insert(name, slot);
        self.program.slots.push(Slot {
            name: name.into(),
            is_vector,
            line: self.program.lines.len() as u32 - 1,
            block: self.block,
            source: self.extent(name),
            is_read: false,
            needed_until: None,
        });
        if !is_vector && (self.open().repeats || matches!(times, Times::Any | Times::Several)) {
            let message = format!("`{name}` would be bound twice, as its line repeats");
            return Err(self.error(name, message).help(append()));
        }
        Ok(slot)
    }

    /// Whether `name` stands in `(last NAME)` on a line that has just appended to it. That is how a
    /// repeated line compares its own values, and it needs nothing from earlier lines.
    fn is_latest_on_line(&self, id: u32, name: &str) -> bool {
        let (program, line) = (&self.program, self.program.lines[self.program.lines.len() - 1]);
        let before = &self.source[line.start as usize..self.span(name).start];
        let mut own = program.items.iter().rev().take(64).take_while(|it| it.source.0 > line.start);
        program.slots[id as usize].is_vector
            && before.ends_with("(last ")
            && before.len() < MAX_PREDICATE
            && !["let ", "let(", "lambda"].iter().any(|binder| before.contains(binder))
            && program.config.function("last").is_none()
            && own.any(|item| program.action(item).is_some_and(|action| action.store == id))
    }

    fn note_read(&mut self, id: u32, name: &str, times: Times, action: &mut Action) -> Parsed<()> {
        if !action.reads.contains(&id) {
            action.reads.push(id);
        }
        let is_unordered = self.open().unordered.is_some() && times != Times::Never;
        let until = match times {
            Times::Never if self.block == 0 => NONE,
            Times::Several if self.block == 0 => self.pc() + 1,
            _ => self.pc(),
        };
        let is_own = self.is_latest_on_line(id, name);
        let slot = &mut self.program.slots[id as usize];
        slot.is_read = true;
        if is_own || !slot.is_vector && slot.line as usize + 1 == self.program.lines.len() {
            return Ok(());
        }
        if !slot.is_vector && is_unordered && slot.block == self.block {
            let message = format!("`{name}` is captured in the same unordered block");
            return Err(self.error(name, message).help("its line may come later in the output"));
        }
        slot.needed_until = slot.needed_until.max(Some(until));
        if self.block != 0 {
            self.read_in_block.push(id);
        }
        self.current().reads = true;
        Ok(())
    }
}
