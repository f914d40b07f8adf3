pub mod explain;
pub mod generate;
pub mod locate;
pub mod verify;

use std::io::{self, IsTerminal, Write};

use clap::CommandFactory;
use clap_mangen::Man;
use pairwise_cli::Format;
use pairwise_core::{Model, Row, Value};

use crate::{arguments::Arguments, input::Loaded};

/// One page, with a section for each subcommand that has options.
pub fn write_manual(out: &mut dyn Write) -> io::Result<()> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    Man::new(command.clone()).render(out)?;
    for subcommand in
        command.get_subcommands().filter(|subcommand| subcommand.get_opts().next().is_some())
    {
        let mut options = Vec::new();
        Man::new(subcommand.clone()).render_options_section(&mut options)?;
        let heading = format!(".SH \"PAIRWISE {}\"", subcommand.get_name().to_uppercase());
        out.write_all(
            String::from_utf8_lossy(&options).replacen(".SH OPTIONS", &heading, 1).as_bytes(),
        )?;
    }
    Ok(())
}

fn write_rows(
    out: &mut dyn Write,
    loaded: &Loaded,
    rows: &[Row<Value>],
    format: Option<Format>,
) -> io::Result<()> {
    let mut speller = loaded.model.speller();
    let rows = rows.iter().map(|row| speller.spell(row).map_err(io::Error::other));
    write_texts(out, format, &loaded.model, &loaded.names(), rows)
}

fn write_texts<'a>(
    out: &mut dyn Write,
    format: Option<Format>,
    model: &Model<Value>,
    header: &[&'a str],
    rows: impl Iterator<Item = io::Result<Vec<&'a str>>>,
) -> io::Result<()> {
    if format == Some(Format::Xlsx) && io::stdout().is_terminal() {
        return Err(io::Error::other("a workbook is not text; add `> cases.xlsx`"));
    }
    pairwise_cli::write_rows(out, format, model, header, rows)
}

/// `OS=Linux, Width=360`.
fn combination(values: &[(&str, &Value)]) -> String {
    values.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", ")
}

/// `1 row`, `2 rows`.
fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
