//! Reads the command line, and hands over to the mode that it asks for.

use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;

use super::{App, finish, queries, run};
use crate::cli::Cli;

pub fn main(arguments: &[OsString]) -> Result<u8> {
    let cli = Cli::try_parse_from(arguments).map_err(anyhow::Error::from);
    let app = match cli
        .and_then(|cli| App::new(cli, arguments.to_vec()))
        .map_err(|it| it.downcast::<clap::Error>())
    {
        Ok(app) => app,
        Err(Ok(usage)) => {
            let _ = usage.print();
            return Ok(usage.exit_code() as u8);
        }
        Err(Err(error)) => return Err(error),
    };
    let mode = &app.cli.mode;
    if let Some(test) = &mode.show_log {
        queries::show_log(&app, test)
    } else if mode.is_query() {
        queries::answer(&app)
    } else if mode.info && app.cli.report.show_timeouts {
        queries::show_times(&app)
    } else if mode.info {
        finish::info(&app)
    } else {
        run::run(&app)
    }
}
