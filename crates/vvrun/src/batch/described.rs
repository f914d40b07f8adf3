//! Drives a batch system by its [`Description`], with the guarantees that Slurm has.
//!
//! - A failed query means nothing. Nor does one whose output cannot be read.
//! - A job is ours if it has our unique name, and only a job that has just been listed so is
//!   cancelled. Numbers are used again, so a number alone proves nothing.
//! - A state that the description does not list is alive.
//! - A job that is not listed is taken as completed, which the monitor believes only after a wait.
//!   Busy servers do leave jobs out.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::description::{Description, Template, Values};
use super::{Backend, Request, State, Ticket};
use crate::messages;
use crate::platform::{Specs, client};

pub struct Described {
    pub name: String,
    pub description: Description,
    pub specs: Specs,
}

fn command(template: &Template, values: &Values<'_>) -> Result<Command> {
    let words = template.words(values);
    let mut command = Command::new(words.first().context("the scheduler's command is empty")?);
    command.args(&words[1..]);
    Ok(command)
}

impl Description {
    /// The ID and the state of each ticket's job, from what `status` printed.
    pub fn read(&self, text: &str, tickets: &[&Ticket]) -> Vec<(Option<String>, State)> {
        let records: Vec<_> =
            text.split(&self.separator).map(|it| (it, self.job.0.captures(it))).collect();
        let find = |ticket: &&Ticket| {
            let mut found = (None, State::Completed);
            for (at, (record, job)) in records.iter().enumerate() {
                let field =
                    |name| job.as_ref().and_then(|it| it.name(name)).map_or("", |it| it.as_str());
                // Tables cut a long name short, and may mark that.
                let part = field("name").trim_matches(['*', '.']);
                let is_cut = part.len() >= 6
                    && ticket.name.contains(part)
                    && ticket.handle.as_deref() == Some(field("id"));
                // What stands before the first separator may be a heading, with numbers of its own.
                let is_ours = |word: &str| {
                    word == ticket.name || at > 0 && ticket.handle.as_deref() == Some(word)
                };
                let mentions = || {
                    record
                        .split(|it: char| !it.is_alphanumeric() && !"-.".contains(it))
                        .any(is_ours)
                };
                if field("name") == ticket.name || is_cut {
                    // A job that was requeued may be listed as ended too.
                    if !matches!(found.1, State::Alive(_)) || found.0.is_none() {
                        found = (Some(field("id").to_owned()), self.state(field("state")));
                    }
                } else if job.is_none() && found.0.is_none() && mentions() {
                    found.1 =
                        State::Alive(Some("is listed in a form that cannot be read".to_owned()));
                }
            }
            found
        };
        tickets.iter().map(find).collect()
    }

    fn state(&self, word: &str) -> State {
        let is_in = |states: &[String]| states.iter().any(|it| it == word);
        if is_in(&self.active) {
            State::Alive(None)
        } else if is_in(&self.completed) {
            State::Completed
        } else if is_in(&self.failed) {
            State::Ended(word.to_owned())
        } else if is_in(&self.stuck) {
            State::Impossible(format!("it is in the state {word}"))
        } else {
            State::Alive(Some(format!("is in the state {word}")))
        }
    }
}

impl Described {
    fn list(&self, tickets: &[&Ticket]) -> Result<Vec<(Option<String>, State)>> {
        let it = &self.description;
        // A driver that was killed while it submitted has not learnt the ID, and then all are listed.
        let ids: Option<Vec<String>> = tickets.iter().map(|it| it.handle.clone()).collect();
        let mut command = command(&it.status, &[("ids", ids.unwrap_or_default())].into())?;
        let name = command.get_program().to_string_lossy().into_owned();
        let output = client::run(&mut command)?;
        let [text, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));

        let lacks_some =
            output.status.code().is_some_and(|code| it.unknown_job_codes.contains(&code));
        let says = |text: &str| it.no_jobs.as_ref().is_some_and(|it| it.0.is_match(text));
        let has_jobs = text.split(&it.separator).any(|record| it.job.0.is_match(record));
        let is_silent = text.trim().is_empty() && (lacks_some || errors.trim().is_empty());
        let is_answer =
            (output.status.success() || lacks_some) && (has_jobs || is_silent || says(&text));
        let said = if errors.trim().is_empty() { text.trim() } else { errors.trim() };
        ensure!(
            is_answer || text.trim().is_empty() && says(&errors),
            "`{name}` gave no list of jobs ({}): {said:.300}",
            output.status
        );
        Ok(it.read(&text, tickets))
    }
}

impl Backend for Described {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> Option<&Description> {
        Some(&self.description)
    }

    fn submit(&mut self, ticket: &Ticket, request: &Request<'_>) -> Result<String> {
        let (specs, nodes) = (&self.specs, request.shape.nodes);
        let (ppn, minutes) =
            (specs.cores_per_node.unwrap_or(1), (request.seconds / 60.0).ceil() as u64);
        let one = |value: &dyn ToString| vec![value.to_string()];
        // The paths are relative, as schedulers give `:`, `%` and blanks meanings of their own.
        let values = Values::from([
            ("name", one(&ticket.name)),
            ("script", one(&format!("./{}", Ticket::SCRIPT))),
            ("output", one(&Ticket::SCHEDULERS_OUTPUT)),
            ("nodes", one(&nodes)),
            ("ppn", one(&ppn)),
            ("cores", one(&(nodes * ppn))),
            (
                "devices",
                Vec::from_iter(
                    specs.devices_per_node.filter(|&it| it > 0).map(|it| it.to_string()),
                ),
            ),
            ("seconds", one(&(minutes * 60))),
            ("minutes", one(&minutes)),
            ("hms", one(&format!("{:02}:{:02}:00", minutes / 60, minutes % 60))),
            ("queue", Vec::from_iter(specs.queue.clone())),
            ("account", Vec::from_iter(specs.account.clone())),
            ("qos", Vec::from_iter(specs.qos.clone())),
            ("flags", specs.submit_flags.clone()),
        ]);
        let mut command = command(&self.description.submit, &values)?;
        request.environment.apply(&mut command);
        fs::set_permissions(ticket.script(), fs::Permissions::from_mode(0o755))?;
        let reply =
            client::output(command.current_dir(&ticket.directory).env("PWD", &ticket.directory))?;
        let id = self
            .description
            .submitted
            .0
            .captures_iter(&reply)
            .filter_map(|it| it.name("id"))
            .last();
        let program = command.get_program().display();
        Ok(id
            .with_context(|| format!("`{program}` gave no job ID: {}", reply.trim()))?
            .as_str()
            .to_owned())
    }

    fn query(&mut self, tickets: &[&Ticket]) -> Result<Vec<State>> {
        Ok(self.list(tickets)?.into_iter().map(|it| it.1).collect())
    }

    fn cancel(&mut self, tickets: &[&Ticket]) -> Result<()> {
        let listed = self
            .list(tickets)
            .context("no job is cancelled, as ours cannot be told from others")?;
        let alive =
            listed.into_iter().filter(|it| matches!(it.1, State::Alive(_) | State::Impossible(_)));
        let (ids, template) =
            (Vec::from_iter(alive.filter_map(|it| it.0)), &self.description.cancel);
        for some in ids.chunks(if template.has("id") { 1 } else { usize::MAX }) {
            // A job may have ended since it was listed. The next queries show which are left.
            let values = [("id", some.to_vec()), ("ids", some.to_vec())].into();
            if let Err(error) = client::output(&mut command(template, &values)?) {
                messages::warn(format_args!("{error:#}"));
            }
        }
        Ok(())
    }
}
