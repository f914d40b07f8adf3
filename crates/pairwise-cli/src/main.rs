//! The `pairwise` command.

mod arguments;
mod commands;
mod exit;
mod input;
mod pict_options;
mod progress;
mod report;
mod sheet;
mod workbook;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::{
    arguments::{Arguments, Command},
    commands::{explain, generate, locate, verify},
    exit::Exit,
    input::Loaded,
};

fn main() -> ExitCode {
    let outcome = match Arguments::try_parse_from(pict_options::translate(std::env::args_os())) {
        Ok(arguments) => run(arguments),
        Err(error) => {
            // There is nowhere left to report a failure to print.
            let _ = error.print();
            if error.use_stderr() { Err(Exit::BadOption) } else { Ok(()) }
        }
    };
    outcome.map_or_else(|exit| ExitCode::from(exit.code()), |()| ExitCode::SUCCESS)
}

fn run(arguments: Arguments) -> Result<(), Exit> {
    match arguments.command {
        None => {
            let loaded = Loaded::read(&arguments.model.unwrap_or_default(), &arguments.reading)?;
            generate::run(&loaded, arguments.start.as_deref(), &arguments.generation)
        }
        Some(Command::Extend { model, suite, keep_columns, reading, generation }) => {
            generate::extend(&Loaded::read(&model, &reading)?, &suite, keep_columns, &generation)
        }
        Some(Command::Verify { model, suite, reading, format }) => {
            verify::run(&Loaded::read(&model, &reading)?, &suite, format)
        }
        Some(Command::Explain { model, values, reading, format }) => {
            explain::run(&Loaded::read(&model, &reading)?, &values, format)
        }
        Some(Command::Locate(arguments)) => {
            locate::run(&Loaded::read(&arguments.model, &arguments.reading)?, &arguments)
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "pairwise", &mut script);
            report::result(|out| out.write_all(&script)).map(drop)
        }
        Some(Command::Man) => report::result(commands::write_manual).map(drop),
    }
}
