//! The public face of a compiled pattern.

use std::{
    borrow::Cow,
    fmt,
    io::{self, Read},
    path::Path,
    process::{Command, Stdio},
    sync::Arc,
};

use crate::{
    BlessOptions, Blessing, Captures, Config, Error, ErrorKind, Options, align, bless, clean,
    file::read_pattern_file, input, parse, program,
};

/// A compiled pattern. Threads can share it, and clones are cheap.
#[derive(Clone)]
pub struct Pattern(pub(crate) Arc<program::Program>);

impl Pattern {
    /// Compiles a pattern in the standard language.
    pub fn new(source: &str) -> Result<Self, Error> {
        Self::with_config(source, Options::default())
    }

    /// Compiles a pattern in a language of your own.
    pub fn with_config(source: &str, config: impl Config) -> Result<Self, Error> {
        Self::named("pattern", source, config)
    }

    /// Compiles a pattern that reports call `name`.
    pub fn named(name: &str, source: &str, config: impl Config) -> Result<Self, Error> {
        parse::compile(name, source, Arc::new(config)).map(|program| Self(Arc::new(program)))
    }

    /// Reads and compiles a file: UTF-8, or UTF-16 with a byte-order mark.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().to_string_lossy();
        Self::named(&name, &read_pattern_file(path.as_ref())?, Options::default())
    }

    /// The text that it was compiled from.
    pub fn source(&self) -> &str {
        &self.0.source
    }

    fn clean<'a>(&self, output: &'a [u8]) -> Result<Cow<'a, [u8]>, Error> {
        clean::refuse_utf16(output)?;
        Ok(self.0.cleaning.apply(output, true))
    }

    /// Matches the whole of a string or of bytes. A mismatch is an error that holds the report.
    pub fn matches(&self, output: impl AsRef<[u8]>) -> Result<Captures, Error> {
        let output = self.clean(output.as_ref())?;
        let outcome = input::run(&self.0, &output, true)?;
        outcome.map_err(|stop| input::mismatch(&self.0, &align::Window::whole(&output), stop))
    }

    /// Says whether the output matches, and makes no report.
    pub fn is_match(&self, output: impl AsRef<[u8]>) -> Result<bool, Error> {
        Ok(input::run(&self.0, &self.clean(output.as_ref())?, false)?.is_ok())
    }

    /// Matches a stream in constant memory, captures aside. A report covers the few megabytes
    /// around the line where matching stopped, and the rest is left unread.
    pub fn match_reader(&self, mut reader: impl Read) -> Result<Captures, Error> {
        input::stream(&self.0, &mut reader, true)
    }

    /// As [`match_reader`](Self::match_reader), but it keeps only the captures that checks read.
    pub fn check_reader(&self, mut reader: impl Read) -> Result<(), Error> {
        input::stream(&self.0, &mut reader, false).map(drop)
    }

    /// Runs a command and matches its standard output. The command must also succeed.
    pub fn match_command(&self, command: &mut Command) -> Result<Captures, Error> {
        let name = command.get_program().to_string_lossy().into_owned();
        let failure = |error| Error::io(format_args!("run {name}"), &error);
        let mut child = command.stdout(Stdio::piped()).spawn().map_err(failure)?;
        let mut stdout = child.stdout.take().expect("it is piped");
        let outcome = self.match_reader(&mut stdout);
        if stdout.read(&mut [0]).is_ok_and(|count| count > 0) {
            // The verdict is in, and the command may never end.
            let _: io::Result<()> = child.kill();
        }
        let (status, captures) = (child.wait().map_err(failure)?, outcome?);
        let report = format!("error: the output matches, but {name} failed ({status})");
        if status.success() { Ok(captures) } else { Err(Error::new(ErrorKind::Command, report)) }
    }

    /// The pattern's text, with the smallest edit that makes it match. It keeps every placeholder
    /// that still fits. It refuses to get round a failed check or a forbidden line, to part a check
    /// or a capture from its value, and to take empty output.
    ///
    /// ```
    /// let pattern = pattern_match::Pattern::new("took %f{< this 2} s\n")?;
    /// assert_eq!(pattern.bless("took 1.5 seconds")?, "took %f{< this 2} seconds\n");
    /// assert!(pattern.bless("took 2.5 s").is_err());
    /// # Ok::<(), pattern_match::Error>(())
    /// ```
    pub fn bless(&self, output: impl AsRef<[u8]>) -> Result<String, Error> {
        Ok(self.bless_with(output, &BlessOptions::default())?.text)
    }

    /// As [`bless`](Self::bless), but it may do what is permitted, and lists what it drops.
    pub fn bless_with(
        &self,
        output: impl AsRef<[u8]>,
        options: &BlessOptions,
    ) -> Result<Blessing, Error> {
        bless::bless(&self.0, &self.clean(output.as_ref())?, options)
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pattern").field(&self.0.name).finish()
    }
}
