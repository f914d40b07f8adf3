//! The `pairwise` command.

mod arguments;
mod exit;
mod input;
mod progress;
mod report;

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use clap::Parser;
use pairwise_core::{Model, Suite, Value};
use testkit_model::{Diagnostic, Source};

use crate::{arguments::Arguments, exit::Exit, progress::Watcher};

fn main() -> ExitCode {
    let outcome = match Arguments::try_parse().and_then(Arguments::checked) {
        Ok(arguments) => run(&arguments),
        Err(error) => {
            // There is nowhere left to report a failure to print.
            let _ = error.print();
            if error.use_stderr() { Err(Exit::BadOption) } else { Ok(()) }
        }
    };
    outcome.map_or_else(|exit| ExitCode::from(exit as u8), |()| ExitCode::SUCCESS)
}

fn run(arguments: &Arguments) -> Result<(), Exit> {
    let (name, text) = input::read(&arguments.model)?;
    let source = Source { name: &name, text: &text };
    let refuse = |error: pairwise_core::Error| {
        report::show(error.diagnostics(), source);
        Exit::from(error.kind())
    };
    let model = Model::parse(&text).map_err(refuse)?;
    report::show(&model.warnings().map_err(refuse)?, source);

    let watcher = Watcher::start(arguments.time_limit());
    let suite = model.generate_observed(&arguments.options(), |progress| watcher.observe(progress));
    let interrupted = watcher.finish();
    let suite = suite.map_err(refuse)?;

    match write_tsv(&suite) {
        Ok(()) => report::line(suite.summary()),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        Err(error) => {
            report::alone(Diagnostic::error(format!("cannot write the suite: {error}")));
            return Err(Exit::Failed);
        }
    }
    // Ctrl-C is a normal end of an open-ended search. Otherwise the rows are not the usual ones.
    if interrupted && arguments.time_limit().is_none() { Err(Exit::Interrupted) } else { Ok(()) }
}

fn write_tsv(suite: &Suite<Value>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    write_line(&mut out, suite.parameters().iter().map(|parameter| parameter.name()))?;
    for row in suite {
        write_line(&mut out, row.values().map(Value::as_str))?;
    }
    out.flush()
}

fn write_line<'a>(out: &mut impl Write, fields: impl Iterator<Item = &'a str>) -> io::Result<()> {
    for (index, field) in fields.enumerate() {
        if index > 0 {
            out.write_all(b"\t")?;
        }
        out.write_all(field.as_bytes())?;
    }
    out.write_all(b"\n")
}
