//! The variables that override a runner's settings.

use std::env;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};

use super::saved::orphans;
use super::{Identity, Runner, replay};

const DIRECTORY: &str = "propgen-regressions";

impl Runner {
    /// The settings for the property called `name`, or what is wrong with a variable.
    pub(super) fn overridden(&self, name: &str) -> Result<Self, String> {
        let mut runner = self.clone();
        runner.saves &= switch("PROPGEN_REGRESSIONS")?.unwrap_or(true);
        runner.seed = number("PROPGEN_SEED")?.or(self.seed);
        runner.cases = number("PROPGEN_CASES")?.or(self.cases);
        if let Some(case) =
            text("PROPGEN_REPLAY").filter(|_| super::isolate::served_run().is_none())
        {
            match case.split_once('@') {
                Some((other, _)) if other != name && replay::demand_replay() => {}
                Some((other, _)) if other != name => {
                    return Err(format!(
                        "PROPGEN_REPLAY names `{other}`, and this property is `{name}`"
                    ));
                }
                _ => runner.replay = Some(case),
            }
        }
        Ok(if switch("PROPGEN_ISOLATE")? == Some(true) { runner.isolate() } else { runner })
    }

    /// Where the failures of a property are saved, if they are.
    pub(crate) fn file(&self, identity: &Identity) -> Option<PathBuf> {
        let usual = || identity.package.root.clone().unwrap_or_default().join(DIRECTORY);
        let directory = || self.directory.clone().unwrap_or_else(usual);
        self.saves.then(|| directory().join(format!("{}.txt", identity.name)))
    }

    /// Says which saved failures have no test. It is enough to ask once in a process.
    pub(super) fn unread_failures(&self, identity: &Identity) -> Vec<String> {
        static HAS_LOOKED: AtomicBool = AtomicBool::new(false);
        let is_on = switch("PROPGEN_REGRESSIONS") != Ok(Some(false));
        let Some(file) = self.file(identity).filter(|_| is_on) else { return Vec::new() };
        let is_lost = self.directory.is_none()
            && identity.package.root.is_none()
            && !Path::new(DIRECTORY).is_dir();
        if !(is_lost || identity.is_test) || HAS_LOOKED.swap(true, Ordering::Relaxed) {
            return Vec::new();
        }
        match is_lost {
            true => vec![format!(
                "the package's directory was not found, so no saved failure runs: set CARGO_MANIFEST_DIR, or run where `{DIRECTORY}` is"
            )],
            false => {
                orphans::beside(identity, &file).iter().map(|it| orphans::warning(it)).collect()
            }
        }
    }
}

fn switch(name: &str) -> Result<Option<bool>, String> {
    let parse = |text: String| match &*text.to_ascii_lowercase() {
        "on" => Ok(true),
        "off" => Ok(false),
        _ => Err(format!("{name} must be `on` or `off`, not `{text}`")),
    };
    text(name).map(parse).transpose()
}

fn text(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
}

fn number<T: FromStr>(name: &str) -> Result<Option<T>, String> {
    let parse = |text: String| {
        text.parse().map_err(|_| format!("{name} must be a whole number, not `{text}`"))
    };
    text(name).map(parse).transpose()
}
