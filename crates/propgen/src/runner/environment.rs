//! The variables that override a runner's settings.

use std::env;
use std::path::PathBuf;
use std::str::FromStr;

use super::Runner;

impl Runner {
    /// The settings for the property called `name`, or what is wrong with a variable.
    pub(super) fn overridden(&self, name: &str) -> Result<Self, String> {
        let saves = match text("PROPGEN_REGRESSIONS") {
            None => self.saves,
            Some(on) if on.eq_ignore_ascii_case("on") => self.saves,
            Some(off) if off.eq_ignore_ascii_case("off") => false,
            Some(other) => {
                return Err(format!("PROPGEN_REGRESSIONS must be `on` or `off`, not `{other}`"));
            }
        };
        let replay = text("PROPGEN_REPLAY").filter(|text| text.split('@').next() == Some(name));
        Ok(Self {
            seed: number("PROPGEN_SEED")?.or(self.seed),
            cases: number("PROPGEN_CASES")?.or(self.cases),
            replay: replay.or(self.replay.clone()),
            saves,
            ..self.clone()
        })
    }

    /// Where the failures of the property called `name` are saved, if they are.
    pub(super) fn file(&self, name: &str) -> Option<PathBuf> {
        let root = || PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
        let directory =
            || self.directory.clone().unwrap_or_else(|| root().join("propgen-regressions"));
        self.saves.then(|| directory().join(format!("{name}.txt")))
    }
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
