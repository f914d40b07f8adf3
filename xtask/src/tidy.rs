//! Rules of the workspace that no compiler checks.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use xtask::root;

use crate::tree;

const MAX_LINES: usize = 800;

/// Crates that nothing else may depend on.
const APPLICATIONS: &[&str] = &["vvrun", "natsym"];

/// What someone who wants only covering arrays must not have to compile.
const NOT_IN_PAIRWISE_CORE: &[&str] = &["clap", "z3"];

pub fn run() -> Result<()> {
    let architecture = fs::read_to_string(root().join("docs/architecture.md"))?;
    let mut faults = Vec::new();
    for extension in ["rs", "md", "toml"] {
        for path in tree::files(extension)? {
            let text = fs::read_to_string(root().join(&path))?;
            let found = match extension {
                "rs" => source_faults(&text),
                "md" => link_faults(&path, &text),
                _ => crate_name(&path)
                    .map_or_else(Vec::new, |name| manifest_faults(name, &text, &architecture)),
            };
            faults.extend(found.iter().map(|fault| format!("{}: {fault}", path.display())));
        }
    }
    ensure!(faults.is_empty(), "the workspace is untidy\n{}", faults.join("\n"));
    Ok(())
}

fn source_faults(text: &str) -> Vec<String> {
    let lines = text.lines().count();
    Vec::from_iter((lines > MAX_LINES).then(|| format!("{lines} lines; split it by job")))
}

fn link_faults(page: &Path, text: &str) -> Vec<String> {
    let directory = root().join(page).with_file_name("");
    let outside_blocks = text.split("```").step_by(2);
    let prose = outside_blocks.flat_map(|part| part.split('`').step_by(2));
    prose
        .flat_map(|part| part.split("](").skip(1))
        .filter_map(|link| link.split([')', '#']).next())
        .filter(|file| !file.contains(':') && !directory.join(file).exists())
        .map(|file| format!("the link to {file} leads nowhere"))
        .collect()
}

fn crate_name(manifest: &Path) -> Option<&str> {
    let name = manifest.strip_prefix("crates").ok()?.parent()?.to_str()?;
    (manifest.ends_with("Cargo.toml") && !name.contains(['/', '\\'])).then_some(name)
}

fn manifest_faults(name: &str, manifest: &str, architecture: &str) -> Vec<String> {
    let mut faults = Vec::new();
    if !manifest.contains("[lints]\nworkspace = true") {
        faults.push("the workspace's lints are not inherited".to_owned());
    }
    if !architecture.contains(&format!("`{name}`")) {
        faults.push(format!("docs/architecture.md does not mention `{name}`"));
    }
    let also_barred = if name == "pairwise-core" { NOT_IN_PAIRWISE_CORE } else { &[] };
    let table = manifest.split("\n[").find(|table| table.starts_with("dependencies]"));
    for dependency in table.unwrap_or("").lines().filter_map(|line| line.split(['.', ' ']).next()) {
        if APPLICATIONS.contains(&dependency) || also_barred.contains(&dependency) {
            faults.push(format!("{name} may not depend on {dependency}"));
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
    fn finds_dead_links_outside_code() {
        let text = "[a](../README.md#top) [b](gone.md) `[c](x)` [d](https://example.org)";
        let faults = link_faults(Path::new("docs/page.md"), text);
        assert_eq!(faults, ["the link to gone.md leads nowhere"]);
    }

    #[test]
    fn finds_a_dependency_that_points_the_wrong_way() {
        let manifest = "\n[dependencies]\nvvrun.workspace = true\n\n[lints]\nworkspace = true\n";
        assert_eq!(manifest_faults("a", manifest, "`a`"), ["a may not depend on vvrun"]);
    }
}
