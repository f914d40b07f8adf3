//! The ways in which vvrun and its helper scripts call vvrun.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use testkit_model::Value;

use crate::expr::{Comparison, Expr, Slash, Wildcard};
use crate::process::{self, INTERNAL};
use crate::{batch, check, exec, messages};

/// Does the work, if the command line is one of these calls.
pub fn dispatch(arguments: &[OsString]) -> Option<Result<u8>> {
    arguments.get(1).filter(|it| *it == INTERNAL)?;
    let words: Vec<&str> = arguments[2..].iter().filter_map(|it| it.to_str()).collect();
    Some(match words[..] {
        ["job", file] => batch::run_job(Path::new(file)),
        ["compare", source, output, reference, ref rules @ ..] => {
            exec::comparisons::serve(source, output, reference, rules)
        }
        ["srun", ..] => exec::srun::run(&arguments[3..]),
        ["watchdog", prefix] => process::watch(prefix).map(|()| 0),
        ["match", name, length, source] => check::serve(name, length, source).map(|()| 0),
        ["holds", kind, expression, ref words @ ..] => Ok(match holds(kind, expression, words) {
            Ok(holds) => u8::from(!holds),
            Err(error) => {
                messages::error(error);
                2
            }
        }),
        _ => Err(anyhow!("{INTERNAL} is for vvrun's own use")),
    })
}

/// Serves `platform_expr` and its kin, so that scripts and headers read expressions alike.
fn holds(kind: &str, text: &str, words: &[&str]) -> Result<bool> {
    let over_words = || Expr::<Wildcard>::parse(text, Slash::Allowed).map_err(|it| anyhow!(it));
    Ok(match (kind, words) {
        ("platform", [platform]) => over_words()?.holds_on_platform(platform),
        ("option", _) => {
            over_words()?.holds_for(&Vec::from_iter(words.iter().filter(|it| !it.is_empty())))
        }
        ("parameter", _) => {
            let pairs = words.iter().filter_map(|it| it.split_once('='));
            let pairs: Vec<_> = pairs.map(|(name, value)| (name, Value::new(value))).collect();
            let bindings: Vec<_> = pairs.iter().map(|(name, value)| (*name, value)).collect();
            Expr::<Comparison>::parse(text, Slash::Allowed)
                .map_err(|it| anyhow!(it))?
                .holds_with(&bindings)
        }
        _ => bail!("there are no `{kind}` expressions"),
    })
}
