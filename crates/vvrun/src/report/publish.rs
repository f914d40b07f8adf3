//! Writes and sends the reports that the flags ask for.

use std::io::Write;

use anyhow::Result;

use super::{Report, gitlab, html, json, junit, target};
use crate::{cli, files};

impl Report<'_> {
    /// Writes each file that the flags ask for. One that fails does not keep the others back.
    pub fn write(&self, flags: &cli::Report) -> Vec<Result<()>> {
        type Writer = fn(&Report<'_>, &mut dyn Write) -> Result<()>;
        let formats: [(_, Writer); 3] =
            [(&flags.junit, junit::write), (&flags.json, json::write), (&flags.html, html::write)];
        let written = formats.into_iter().filter_map(|(path, write)| {
            let path = path.as_ref()?;
            Some(
                target::check(path)
                    .and_then(|()| files::write_output(path, |out| write(self, out))),
            )
        });
        let gitlab = flags.gitlab.iter().map(|target| gitlab::publish(self, target, flags));
        written
            .chain(gitlab)
            .chain(flags.cdash.iter().map(|cdash| cdash.publish(self, flags)))
            .collect()
    }
}
