//! Runs the real command, and Cargo, on generated packages.

use std::{collections::BTreeSet, fs, path::Path, process::Command};

const FEATURES: &str = r#"
[dependencies]
helper = { path = "helper", optional = true }
[features]
default = ["a"]
a = []
A = []
b = ["a"]
c = ["helper/x"]
d = ["helper?/x"]
e = []
"#;

/// The exit code, stdout and stderr.
fn run(metadata: &str, code: &str, arguments: &str) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    let head = |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let root =
        format!("{}{FEATURES}[workspace]\n[package.metadata.pairwise]\n{metadata}", head("demo"));
    for (path, manifest, code) in
        [(".", root, code), ("helper", head("helper") + "[features]\nx = []", "")]
    {
        let package = folder.path().join(path);
        fs::create_dir_all(package.join("src")).unwrap();
        fs::write(package.join("Cargo.toml"), manifest).unwrap();
        fs::write(package.join("src/lib.rs"), code).unwrap();
    }
    run_in(folder.path(), arguments)
}

fn run_in(folder: &Path, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-pairwise"));
    command.arg("pairwise").args(arguments.split(' ')).current_dir(folder);
    let output = command.env("CARGO_TARGET_DIR", folder.join("target")).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn matrix(metadata: &str, arguments: &str) -> Vec<BTreeSet<String>> {
    let (_, out, errors) = run(metadata, "", arguments);
    let matrix: serde_json::Value = serde_json::from_str(&out).expect(&errors);
    let features = |job: &serde_json::Value| {
        job["features"].as_str().unwrap().split_terminator(',').map(String::from).collect()
    };
    matrix["include"].as_array().unwrap().iter().map(features).collect()
}

#[test]
fn the_builds_hold_each_pair_that_the_manifest_allows_and_no_other() {
    let builds = matrix("at-most-one = [['A', 'e']]", "--matrix");
    assert!(builds[0].is_empty() && builds.len() < 12);
    let names = ["A", "a", "b", "c", "d", "default", "e", "helper"];
    let mut absent = Vec::new();
    for (place, left) in names.into_iter().enumerate() {
        for right in &names[..place] {
            for values in [[false, false], [false, true], [true, false], [true, true]] {
                if !builds.iter().any(|it| [it.contains(left), it.contains(*right)] == values) {
                    absent.push(format!("{left}={} {right}={}", values[0], values[1]));
                }
            }
        }
    }
    assert_eq!(
        absent,
        ["b=true a=false", "default=true a=false", "e=true A=true", "helper=false c=true"]
    );
}

#[test]
fn features_can_be_fixed_and_packages_chosen() {
    let builds = matrix(
        "never = ['a']\nat-least-one = [['c', 'd']]",
        "check --matrix -Fe --exclude-features=A",
    );
    assert!(builds.iter().all(|it| it.contains("e") && !it.contains("b") && !it.contains("A")));
    assert!(builds.iter().all(|it| it.contains("c") || it.contains("d")));
    assert_eq!(matrix("", "--matrix --workspace --exclude demo").len(), 2);
}

#[test]
fn a_failure_is_traced_to_its_features() {
    let code = r#"#[cfg(all(feature = "d", not(feature = "e")))] compile_error!("broken");"#;
    let (status, _, errors) = run("", code, "check --quiet");
    assert_eq!(status, 1, "{errors}");
    assert!(errors.contains("  fails with `d` on and `e` off\n"), "{errors}");
    assert_eq!(errors.matches("fails with").count(), 1, "{errors}");
    assert_eq!(run("always = ['e']", code, "check --order 1").0, 0);
}

#[test]
fn a_member_gets_its_own_features_under_resolver_1() {
    let folder = tempfile::tempdir().unwrap();
    let broken = r#"#[cfg(feature = "std")] compile_error!("broken");"#;
    for (path, name, rest, code) in
        [(".", "root", "[workspace]\nmembers = ['member']", ""), ("member", "member", "", broken)]
    {
        let package = folder.path().join(path);
        let head = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2018'");
        fs::create_dir_all(package.join("src")).unwrap();
        fs::write(package.join("Cargo.toml"), format!("{head}\n[features]\nstd = []\n{rest}"))
            .unwrap();
        fs::write(package.join("src/lib.rs"), code).unwrap();
    }
    let (status, _, errors) = run_in(folder.path(), "rustc --workspace -- --cfg=a(b)");
    assert!(status == 1 && errors.ends_with(" -- '--cfg=a(b)'\n"), "{errors}");
    let (status, _, errors) = run_in(folder.path(), "check --workspace");
    assert!(status == 1 && errors.contains("member: 1 of 2 builds failed"), "{errors}");
}

#[test]
fn features_that_no_build_can_have_are_named() {
    let (_, _, errors) = run("at-most-one = [['a', 'b']]", "", "--matrix");
    assert_eq!(errors, "pairwise: demo, the exclusions keep these off: [b]\n");
}

#[test]
fn slips_never_pass() {
    for (metadata, arguments, code, cause) in [
        ("never = ['z']", "check", 2, "`z`, which is no feature"),
        ("nevr = ['a']", "check", 2, "unknown field `nevr`"),
        ("never = ['a']\nalways = ['b']", "check", 2, "no set of features"),
        ("", "check -p other", 2, "no package `other`"),
        ("", "check --exclude demo", 2, "no package is chosen"),
        ("", "check --features z", 2, "feature `z`"),
        ("", "check --all-features", 2, "every build the same"),
        ("", "check --no-such-option --order 1", 1, "no build passed"),
    ] {
        let (status, _, errors) = run(metadata, "", arguments);
        assert!(status == code && errors.contains(cause), "{arguments}: {errors}");
    }
}
