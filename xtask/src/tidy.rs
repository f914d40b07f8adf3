//! Rules of the workspace that no compiler checks.

use std::path::Path;

use anyhow::{Result, ensure};
use xtask::root;

use crate::markdown::Page;
use crate::workspace::{self, Crate, read};

const MAX_LINES: usize = 800;

const WORKFLOW: &str = ".github/workflows/ci.yml";

/// Crates that nothing else may depend on.
const APPLICATIONS: &[&str] = &["vvrun", "natsym"];

/// What someone who wants only covering arrays must not have to compile.
const NOT_IN_PAIRWISE_CORE: &[&str] = &["clap", "z3"];

pub fn run() -> Result<()> {
    let mut faults = Vec::new();
    for file in workspace::files("rs")? {
        let lines = read(&file)?.lines().count();
        if lines > MAX_LINES {
            faults.push(format!("{}: {lines} lines; split it by job", file.display()));
        }
    }
    for file in workspace::files("md")? {
        let links = Page::parse(&read(&file)?).links;
        for link in links.iter().filter(|link| !leads_somewhere(&file, link)) {
            faults.push(format!("{}: the link to {link} leads nowhere", file.display()));
        }
    }
    for (file, _) in crate::figures::outdated()? {
        faults
            .push(format!("{}: differs from the data; run `cargo xtask figures`", file.display()));
    }
    let architecture = read("docs/architecture.md".as_ref())?;
    for package in workspace::crates()? {
        let found = crate_faults(&package, &architecture);
        faults.extend(found.iter().map(|fault| format!("crates/{}: {fault}", package.name)));
    }
    let image = concat!("image: rust:", env!("CARGO_PKG_RUST_VERSION"), "-");
    if !read(WORKFLOW.as_ref())?.contains(image) {
        faults.push(format!("{WORKFLOW}: it does not test the minimum Rust version"));
    }
    ensure!(faults.is_empty(), "the workspace is untidy\n{}", faults.join("\n"));
    Ok(())
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let has_anchor = |text: String| Page::parse(&text).anchors.iter().any(|it| it == anchor);
    match anchor {
        _ if file.contains(':') => true,
        "" => root().join(target).exists(),
        _ => read(&target).is_ok_and(has_anchor),
    }
}

fn crate_faults(package: &Crate, architecture: &str) -> Vec<String> {
    let name = &package.name;
    let mut faults = Vec::new();
    if package.keys("lints") != ["workspace"] {
        faults.push("the workspace's lints are not inherited".to_owned());
    }
    if !architecture.contains(&format!("`{name}`")) {
        faults.push("docs/architecture.md does not mention it".to_owned());
    }
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        if !package.directory().join(file).exists() {
            faults.push(format!("{file} is missing"));
        }
    }
    for key in ["description", "keywords", "categories", "license", "rust-version"] {
        if !package.keys("package").contains(&key) {
            faults.push(format!("[package] has no `{key}`"));
        }
    }
    let also_barred = if name == "pairwise-core" { NOT_IN_PAIRWISE_CORE } else { &[] };
    for dependency in package.keys("dependencies") {
        if APPLICATIONS.contains(&dependency) || also_barred.contains(&dependency) {
            faults.push(format!("it may not depend on {dependency}"));
        }
    }
    faults
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_workspace_is_tidy() {
        run().unwrap();
    }

    #[test]
    fn finds_dead_links() {
        let check = |link| leads_somewhere(Path::new("docs/architecture.md"), link);
        assert!(
            ["../README.md#licence", "#architecture", "https://example.org"].map(check)
                == [true; 3]
        );
        assert!(["gone.md", "../README.md#gone", "#gone"].map(check) == [false; 3]);
    }

    #[test]
    fn finds_a_dependency_that_points_the_wrong_way() {
        let mut package = workspace::crates().unwrap().remove(0);
        package.manifest.extend("dependencies.vvrun = '1'".parse::<toml::Table>().unwrap());
        let architecture = format!("`{}`", package.name);
        assert_eq!(crate_faults(&package, &architecture), ["it may not depend on vvrun"]);
    }
}
