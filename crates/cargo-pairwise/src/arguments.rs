//! This command's options may stand anywhere among Cargo's, so they are picked out first.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser};

/// Runs a Cargo command on a few sets of features that cover every pair, on and off.
#[derive(Parser)]
#[command(bin_name = "cargo pairwise", version)]
#[command(override_usage = "cargo pairwise [OPTIONS] <COMMAND> [CARGO OPTIONS] [-- ARGUMENTS]")]
pub struct Arguments {
    /// A package to run on, by name [default: as Cargo chooses]
    #[arg(short, long, value_name = "NAME")]
    pub package: Vec<String>,
    /// Run on each package of the workspace in turn
    #[arg(long, alias = "all")]
    pub workspace: bool,
    /// A package to leave out
    #[arg(long, value_name = "NAME")]
    pub exclude: Vec<String>,
    /// The package's or workspace's Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Features that are on in every build
    #[arg(short = 'F', long, value_name = "LIST", value_delimiter = ',')]
    pub features: Vec<String>,
    /// Features that are off in every build
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub exclude_features: Vec<String>,
    /// Cover every combination of any N features
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..))]
    pub order: u8,
    /// Print the builds as a GitHub Actions matrix, and run nothing
    #[arg(long)]
    pub matrix: bool,
    /// The most further builds of a package that look for the cause of a failure
    #[arg(long, value_name = "N", default_value_t = 40)]
    pub max_probes: usize,
    /// The command and its options.
    #[arg(skip)]
    pub cargo: Vec<String>,
    /// `--` and what follows it.
    #[arg(skip)]
    pub tail: Vec<String>,
}

impl Arguments {
    pub fn read(words: Vec<String>) -> Result<Self> {
        let mut command = Self::command();
        command.build();
        // Cargo passes the subcommand's name first.
        let mut words = words.into_iter().peekable();
        words.next_if_eq("pairwise");
        let (mut own, mut cargo) = (vec!["cargo-pairwise".to_owned()], Vec::new());
        while let Some(word) = words.next_if(|word| word != "--") {
            let (name, has_value) = match word.strip_prefix("--") {
                Some(_) => word.split_once('=').map_or((&*word, false), |(name, _)| (name, true)),
                None => (word.get(..2).unwrap_or_default(), word.len() > 2),
            };
            let is_named = |option: &&clap::Arg| {
                let mut longs = option
                    .get_long()
                    .into_iter()
                    .chain(option.get_all_aliases().unwrap_or_default());
                longs.any(|long| name == format!("--{long}"))
                    || option.get_short().is_some_and(|short| name == format!("-{short}"))
            };
            match command.get_arguments().find(is_named) {
                Some(option) => {
                    own.push(word);
                    own.extend(words.next_if(|_| option.get_action().takes_values() && !has_value));
                }
                None if name == "--all-features" => {
                    bail!("`--all-features` would make every build the same")
                }
                None if name == "--no-default-features" => {}
                None => cargo.push(word),
            }
        }
        let mut arguments = Self { cargo, tail: words.collect(), ..Self::parse_from(own) };
        for list in [&mut arguments.features, &mut arguments.exclude_features] {
            *list =
                list.iter().flat_map(|names| names.split_whitespace()).map(String::from).collect();
        }
        if arguments.cargo.is_empty() && !arguments.matrix {
            bail!("name a Cargo command, as in `cargo pairwise check`");
        }
        Ok(arguments)
    }
}
