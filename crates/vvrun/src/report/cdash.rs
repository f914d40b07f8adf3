//! CTest's `Site/Testing` XML, written to a file or submitted to a CDash server with `curl`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Report, Row, host_name, plain, target, xml};
use crate::{Status, cli, files, time};

/// The variable that holds a token. On the command line, it would end up in reports.
const TOKEN: &str = "CDASH_TOKEN";

/// The value of `--cdash`.
#[derive(Clone, Debug, Default)]
pub struct Cdash {
    target: String,
    project: Option<String>,
    date: Option<f64>,
    group: Option<String>,
    site: Option<String>,
    name: Option<String>,
    /// More arguments for `curl`.
    curl_flags: Vec<String>,
    attaches_all: bool,
    /// The most bytes of a log, and of a test's attached files.
    file_limit: u64,
}

impl Cdash {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut items = text.split(',').map(str::trim).filter(|it| !it.is_empty());
        let target = items.next().ok_or("expected a file or a URL")?.to_owned();
        let mut cdash = Self { target, file_limit: 100 << 10, ..Self::default() };
        for item in items {
            let (key, value) =
                item.split_once('=').map_or((item, ""), |it| (it.0.trim(), it.1.trim()));
            let text = Some(value.to_owned());
            match (key, value) {
                (_, "") => return Err(format!("`{item}` is not KEY=VALUE")),
                ("project", _) => cdash.project = text,
                ("group", _) => cdash.group = text,
                ("site", _) => cdash.site = text,
                ("name", _) => cdash.name = text,
                ("date", _) => cdash.date = Some(time::parse_date(value)?),
                ("files", "all" | "nonpass") => cdash.attaches_all = value == "all",
                ("filemax", _) => {
                    cdash.file_limit = bytes(value).ok_or("`filemax` is a size such as 100KB")?
                }
                ("method", _) => {
                    let words =
                        shlex::split(value).ok_or("`method` has a quote that is not closed")?;
                    cdash.curl_flags = words.into_iter().skip(1).collect();
                }
                _ => {
                    return Err(format!(
                        "`{item}` is not one of project, date, group, site, name, files=nonpass|all and filemax"
                    ));
                }
            }
        }
        Ok(cdash)
    }

    fn is_url(&self) -> bool {
        self.target.starts_with("http://") || self.target.starts_with("https://")
    }

    /// Where to write, unless the target is a server.
    pub fn file(&self) -> Option<PathBuf> {
        (!self.is_url()).then(|| self.target.clone().into())
    }

    /// Where to submit, if the target is a server.
    pub fn url(&self, flags: &cli::Report) -> Result<Option<String>> {
        if !self.is_url() || self.target.contains("submit.php?") {
            return Ok(self.is_url().then(|| self.target.clone()));
        }
        let project = self.project.as_ref().or(flags.cdash_project.as_ref());
        let project = project.context("a CDash URL needs `project=` or --cdash-project")?;
        let encode = |it: u8| {
            if it.is_ascii_alphanumeric() || b"-._".contains(&it) {
                char::from(it).to_string()
            } else {
                format!("%{it:02X}")
            }
        };
        let base = self.target.trim_end_matches("submit.php").trim_end_matches('/');
        Ok(Some(format!(
            "{base}/submit.php?project={}&FileName=Test.xml",
            project.bytes().map(encode).collect::<String>()
        )))
    }

    pub fn publish(&self, report: &Report<'_>, flags: &cli::Report) -> Result<()> {
        let write = |path: &Path| {
            target::check(path)
                .and_then(|()| files::write_output(path, |out| self.write(report, flags, out)))
        };
        let Some(url) = self.url(flags)? else { return write(Path::new(&self.target)) };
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

/// Reads `500` or `500KB`, `2MB` or `100B`.
fn bytes(text: &str) -> Option<u64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let shift = match &*text[digits.len()..].to_lowercase() {
        "b" => 0,
        "" | "k" | "kb" => 10,
        "m" | "mb" => 20,
        _ => return None,
    };
    Some(u64::from(digits.trim().parse::<u32>().ok()?) << shift)
}
