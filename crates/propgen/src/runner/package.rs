//! Where a property's package is, and how Cargo runs its test.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::site::Site;

#[derive(Debug, Default)]
pub(crate) struct Package {
    pub root: Option<PathBuf>,
    /// The property's source file, from the root.
    pub source: Option<String>,
    /// The name of the crate that the test program was built from.
    pub program: String,
}

impl Package {
    /// `file` is as the compiler was given it: mostly from the workspace's root.
    pub fn find(site: Option<&Site>, file: &str, test_path: &str) -> Self {
        let built_in = site.and_then(|site| site.root).map(PathBuf::from);
        let root = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
        let root = root.or(built_in.filter(|it| it.is_dir())).or_else(|| search(Path::new(file)));
        let source = root.as_ref().and_then(|root| {
            let path = root.ancestors().map(|it| it.join(file)).find(|it| it.exists())?;
            Some(path.strip_prefix(root).ok()?.to_str()?.replace('\\', "/"))
        });
        Self { root, source, program: test_path.split("::").next().unwrap_or("").to_owned() }
    }

    /// The command that runs one test, whether or not it is ignored, from anywhere in its workspace.
    pub fn command(&self, site: Option<&Site>, test: Option<&str>) -> String {
        let mut words = vec!["cargo test".to_owned()];
        let package = site.and_then(|site| site.package).map(str::to_owned);
        words.extend(package.or(env::var("CARGO_PKG_NAME").ok()).map(|name| format!("-p {name}")));
        let Some(test) = test else { return words.join(" ") };
        let folder = self.source.as_deref().and_then(|it| it.split('/').next());
        words.extend(match (site.and_then(|site| site.binary), folder) {
            (Some(name), Some("examples")) => Some(format!("--example {name}")),
            (Some(name), _) => Some(format!("--bin {name}")),
            (None, Some("tests")) => self.integration_test().map(|name| format!("--test {name}")),
            (None, Some("src")) if site.is_some() => Some("--lib".to_owned()),
            _ => None,
        });
        let features = site.map_or("", |site| site.features);
        if !features.is_empty() {
            words.push(format!("--features {features}"));
        }
        words.push(format!("{test} -- --exact --include-ignored"));
        words.join(" ")
    }

    /// A target's name may have hyphens where its crate's has underscores.
    fn integration_test(&self) -> Option<String> {
        let entries = fs::read_dir(self.root.as_ref()?.join("tests")).ok()?.flatten();
        let mut names = entries.filter_map(|it| Some(it.path().file_stem()?.to_str()?.to_owned()));
        names.find(|name| name.replace('-', "_") == self.program)
    }
}

/// Looks for a file that the compiler was given, above the program and above the working directory.
pub(super) fn locate(file: &Path) -> Option<PathBuf> {
    let starts = [env::current_exe().ok(), env::current_dir().ok()];
    let mut paths = starts.iter().flatten().flat_map(|it| it.ancestors()).map(|it| it.join(file));
    paths.find(|path| path.is_file())
}

/// The root of the package that holds a source file.
fn search(file: &Path) -> Option<PathBuf> {
    locate(file)?.ancestors().find(|it| it.join("Cargo.toml").is_file()).map(Path::to_owned)
}
