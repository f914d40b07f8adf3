//! CTest's `Site/Testing` XML, written to a file or submitted to a CDash server with `curl`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Report, Row, host_name, target, xml};
use crate::cli::{self, Cdash};
use crate::messages::plain;
use crate::{Status, files, time};

/// The variable that holds a token. On the command line, it would end up in reports.
const TOKEN: &str = "CDASH_TOKEN";

impl Cdash {
    pub fn publish(&self, report: &Report<'_>, flags: &cli::Report) -> Result<()> {
        let write = |path: &Path| {
            target::check(path)
                .and_then(|()| files::write_output(path, |out| self.write(report, flags, out)))
        };
        let Some(url) = self.url(flags.cdash_project.as_ref())? else {
            return write(Path::new(&self.target));
        };
        let directory = tempfile::tempdir()?;
        let file = directory.path().join("Test.xml");
        write(&file)?;
        let mut curl = Command::new("curl");
        curl.args([
            "--silent",
            "--show-error",
            "--globoff",
            "--location",
            "--max-time",
            "600",
            "--connect-timeout",
            "30",
        ]);
        curl.args(["--write-out", "\\n%{http_code}", "--max-filesize", "10000000"]);
        curl.args(["--header", "Expect:", "--header", "Content-Type: text/xml"]);
        if let Some(token) = env::var(TOKEN).ok().filter(|it| !it.trim().is_empty()) {
            // Any user can read a process's arguments, and only we this file.
            let mut header = tempfile::NamedTempFile::new_in(&directory)?;
            writeln!(header, "Authorization: Bearer {}", token.trim())?;
            curl.arg("--header").arg(format!("@{}", header.keep()?.1.display()));
        }
        curl.args(&self.curl_flags).arg("--upload-file").arg(file).arg("--url").arg(url);
        let output = curl
            .stdin(Stdio::null())
            .output()
            .context("cannot start `curl`, which submits to CDash")?;
        let (reply, errors) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        ensure!(output.status.success(), "the CDash submission failed: {}", errors.trim());
        let (reply, code) = reply.rsplit_once('\n').unwrap_or_default();
        // A refusal, or a proxy's sign-in page, may come with the code 200.
        let element =
            |name: &str| Some(reply.split_once(&format!("<{name}>"))?.1.split_once('<')?.0.trim());
        let hint = if matches!(code, "401" | "403") {
            format!("; {TOKEN} gives it a token")
        } else {
            String::new()
        };
        ensure!(
            code.starts_with('2') && element("status") == Some("OK"),
            "CDash did not say OK to the submission (HTTP {code}): {:.500}{hint}",
            plain(element("message").filter(|it| !it.is_empty()).unwrap_or(reply.trim()))
        );
        Ok(())
    }

    fn write(&self, report: &Report<'_>, flags: &cli::Report, out: &mut dyn Write) -> Result<()> {
        let (start, end) = report.span();
        let stamp = time::date(self.date.or(flags.results_date).unwrap_or(start), "%Y%m%d-%H%M%S");
        let moment = |edge, at: f64| {
            format!(
                "<{edge}DateTime>{}</{edge}DateTime><{edge}TestTime>{}</{edge}TestTime>",
                time::date(at, "%b %d %H:%M %Z"),
                at as u64
            )
        };
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(
            out,
            r#"<Site BuildName="{}" BuildStamp="{stamp}-{}" Name="{}" Generator="vvrun-{}" OSName="{}">"#,
            xml(&self.name.clone().unwrap_or_else(|| report.directory_name())),
            xml(self.group.as_deref().unwrap_or("Experimental")),
            xml(&self.site.clone().unwrap_or_else(host_name)),
            env!("CARGO_PKG_VERSION"),
            xml(&report.settings.platform),
        )?;
        writeln!(out, "<Testing>\n{}\n<TestList>", moment("Start", start))?;
        let rows = || report.rows.iter().filter(|row| row.entry.skip.is_none());
        for name in rows().map(|row| &*row.entry.id).chain(report.errors().map(|it| it.0)) {
            writeln!(out, "<Test>./{}</Test>", xml(name))?;
        }
        writeln!(out, "</TestList>")?;
        for row in rows() {
            let is_shown = self.attaches_all || row.status() != Status::Pass;
            let log = if is_shown { report.log_tail(row, self.file_limit) } else { String::new() };
            self.test(report, row, &log, out)?;
        }
        for (subject, message) in report.errors() {
            let mut row = Row::new(Default::default(), None, false);
            (row.entry.id, row.outcome.status) = (subject.to_owned(), Status::Fail);
            self.test(report, &row, message, out)?;
        }
        let minutes = (end - start) / 60.0;
        Ok(writeln!(
            out,
            "{}\n<ElapsedMinutes>{minutes:.1}</ElapsedMinutes>\n</Testing>\n</Site>",
            moment("End", end)
        )?)
    }

    fn test(&self, report: &Report<'_>, row: &Row, log: &str, out: &mut dyn Write) -> Result<()> {
        let (outcome, name) = (&row.outcome, xml(&row.entry.id));
        let status = match outcome.status {
            Status::Pass => "passed",
            Status::Skip | Status::NotRun => "notrun",
            _ => "failed",
        };
        writeln!(
            out,
            r#"<Test Status="{status}"><Name>{name}</Name><Path>.</Path><FullName>./{name}</FullName>"#
        )?;
        writeln!(out, "<FullCommandLine>{}</FullCommandLine>\n<Results>", xml(&outcome.command))?;
        let mut measure = |kind: &str, name: &str, value: &str| {
            writeln!(
                out,
                r#"<NamedMeasurement {kind} name="{name}"><Value>{}</Value></NamedMeasurement>"#,
                xml(value)
            )
        };
        let text = r#"type="text/string""#;
        measure(r#"type="numeric/double""#, "Execution Time", &format!("{:.3}", outcome.seconds))?;
        measure(text, "Completion Status", outcome.word())?;
        outcome.exit.iter().try_for_each(|exit| measure(text, "Exit Value", &exit.to_string()))?;
        if row.has_run() {
            measure(text, "Source", &row.source())?;
        }
        if !outcome.note.is_empty() {
            measure(text, "Reason", &outcome.note)?;
        }
        if row.has_run()
            && (self.attaches_all || row.is_bad())
            && let Some(archive) = self.archive(&report.results.root.join(&row.entry.directory))
        {
            measure(
                r#"type="file" encoding="base64" compression="tar/gzip" filename="files""#,
                "Attached File",
                &STANDARD.encode(archive),
            )?;
        }
        if !log.is_empty() {
            writeln!(out, "<Measurement><Value>{}</Value></Measurement>", xml(log))?;
        }
        Ok(writeln!(out, "</Results></Test>")?)
    }

    /// A test's smallest files, up to the limit in all. Links lead to sources, so they are left out.
    fn archive(&self, directory: &Path) -> Option<Vec<u8>> {
        let size = |it: fs::DirEntry| {
            Some((
                it.metadata().ok().filter(fs::Metadata::is_file)?.len(),
                Path::new(".").join(it.file_name()),
            ))
        };
        let mut found: Vec<_> = fs::read_dir(directory).ok()?.flatten().filter_map(size).collect();
        found.sort();
        let mut sum = 0;
        found.retain(|it| {
            sum += it.0;
            sum <= self.file_limit
        });
        let mut tar = Command::new("tar");
        tar.args(["czf", "-"]).args(found.iter().take(1000).map(|it| &it.1)).current_dir(directory);
        tar.stdin(Stdio::null()).output().ok().filter(|it| it.status.success()).map(|it| it.stdout)
    }
}
