//! The part of `-b` and `-B` that rewrites the patterns of `expect`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Take;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::App;
use crate::check::{self, Expectation};
use crate::plan::Plan;
use crate::report::console;
use crate::store::History;
use crate::suite::Test;
use crate::{Status, files, messages};

/// A test whose stored output a pattern must match.
struct User<'a> {
    test: &'a Test,
    expectation: Expectation,
    own_output: (u64, u64),
    is_wanted: bool,
}

impl User<'_> {
    fn output(&self, root: &Path) -> Result<Take<File>> {
        let (directory, log) = (root.join(self.test.directory()), self.test.log());
        let output = self.expectation.output(&directory, &log, self.own_output);
        output.with_context(|| format!("{} must run again", self.test.id))
    }
}

/// Returns how many patterns needed blessing, and whether any was refused.
pub fn patterns(app: &App, plan: &Plan, history: &History, root: &Path) -> (usize, bool) {
    let mut users: BTreeMap<PathBuf, Vec<User<'_>>> = BTreeMap::new();
    for (at, test) in plan.tests.iter().enumerate() {
        let Some(outcome) = history.get(&test.id).map(|it| &it.outcome) else { continue };
        let is_current = plan.is_asked_for[at] || plan.is_fresh[at];
        let Some(findings) = outcome.findings.as_ref().filter(|_| is_current) else { continue };
        let is_wanted = plan.is_asked_for[at] && is_wanted(app, outcome.status);
        for expectation in test.expectations(&app.session.settings.platform) {
            let path = files::real_path(test.family.file.directory().join(&expectation.pattern));
            let user = User { test, expectation, own_output: findings.output, is_wanted };
            users.entry(path).or_default().push(user);
        }
    }
    let (mut count, mut has_failed) = (0, false);
    for (path, users) in users.iter().filter(|it| it.1.iter().any(|it| it.is_wanted)) {
        let name = users[0].test.family.file.shown().with_file_name(&users[0].expectation.pattern);
        match bless(app, path, &name.to_string_lossy(), users, root) {
            Ok(false) => continue,
            Ok(true) => console::print(&format!("Blessed: {}\n", name.display())),
            Err(error) => {
                messages::error(format_args!("cannot bless {}: {error:#}", name.display()));
                has_failed = true;
            }
        }
        count += 1;
    }
    (count, has_failed)
}

/// Returns whether the pattern changed.
fn bless(app: &App, path: &Path, name: &str, users: &[User<'_>], root: &Path) -> Result<bool> {
    let old = check::read_pattern(path, name)?;
    let compare = |pattern: &_, user: &User<'_>| {
        check::compare(pattern, name, user.output(root)?, &app.session.supervisor, 0)
    };
    let mut model = None;
    for user in users.iter().filter(|it| it.is_wanted) {
        if old.as_ref().map(|old| compare(old, user)).transpose()?.is_none_or(|it| it.is_err()) {
            model = Some(user);
            break;
        }
    }
    let Some(model) = model else { return Ok(false) };
    let new = check::bless(old, name, model.output(root)?)?;
    for user in users {
        let report = compare(&new, user)?.err();
        ensure!(
            report.is_none(),
            "{} and {} share it, and disagree; capture what differs, or name a pattern for each, \
             as in `out.$NAME.${{np}}.pat`\n{}",
            model.test.id,
            user.test.id,
            report.unwrap_or_default().trim_end()
        );
    }
    files::write_output(path, |out| Ok(out.write_all(new.source().as_bytes())?))?;
    Ok(true)
}

/// Whether a selected test with this result gets a new baseline. Result words in `-k` replace `diff`.
pub fn is_wanted(app: &App, status: Status) -> bool {
    app.cli.mode.baseline_all || app.cli.select.has_result_words() || status == Status::Diff
}
