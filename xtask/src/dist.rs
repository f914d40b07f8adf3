//! Gets each crate as a user would, outside the checkout, and uses it there.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xtask::{cargo, output, root, run, scratch_package, target, unnested};

use crate::demo::{DEMOS, Demo};
use crate::markdown::Page;
use crate::workspace::{self, Crate};
use crate::{docs, natsym, select};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const STEPS: &[&str] = &["package", "crates", "libraries", "git", "readme"];

struct Dist {
    scratch: PathBuf,
    /// A git repository with the checkout's files, committed or not.
    clone: PathBuf,
    crates: Vec<Crate>,
    z3: PathBuf,
}

pub fn check(names: &[&str]) -> Result<()> {
    let steps = select(STEPS, names)?;
    let scratch = tempfile::Builder::new().prefix("testkit-dist").tempdir()?;
    let dist = Dist {
        scratch: scratch.path().to_owned(),
        clone: scratch.path().join("testkit"),
        crates: workspace::crates()?,
        z3: natsym::fetch_z3()?,
    };
    let version = make_clone(&dist.clone)?;
    dist.package(&version, steps.contains(&"package"))?;
    for step in &steps {
        match *step {
            "crates" => dist.install_packaged()?,
            "libraries" => dist.use_libraries()?,
            "git" => dist.install_from_git()?,
            "readme" => dist.follow_readmes()?,
            _ => {}
        }
    }
    eprintln!("\nThese work outside the checkout: {}", steps.join(", "));
    Ok(())
}

/// Commits the checkout's files in a new repository at `clone`. Returns their version there.
fn make_clone(clone: &Path) -> Result<String> {
    let git = |files: &Path, arguments: &str| {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_DIR", clone.join(".git"));
        output(git.current_dir(files).args(arguments.split(' ')))
    };
    fs::create_dir(clone)?;
    git(clone, "init")?;
    git(root(), "add --all")?;
    git(clone, "checkout-index --all")?;
    // Cargo caches a package by its version, and would verify against what an earlier run packed.
    let version = format!("{VERSION}+{:.12}", git(clone, "write-tree")?);
    let mut manifest: toml::Table = workspace::read(&clone.join("Cargo.toml"))?.parse()?;
    manifest["workspace"]["package"]["version"] = version.as_str().into();
    // The profiles optimise some crates for their tests, which takes minutes.
    manifest.remove("profile");
    fs::write(clone.join("Cargo.toml"), manifest.to_string())?;
    run(cargo("update --quiet --workspace").current_dir(clone))?;
    git(clone, "-c user.name=xtask -c user.email= commit --all --message=snapshot")?;
    Ok(version)
}

fn commands() -> impl Iterator<Item = &'static Demo> {
    DEMOS.iter().filter(|demo| demo.is_command)
}

/// Lets a build reuse the dependencies that the tests have compiled, which have no debug info.
fn share_builds(command: &mut Command) -> Result<&mut Command> {
    command.env("CARGO_TARGET_DIR", workspace::programs()?.parent().context("no target")?);
    Ok(command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0"))
}

impl Dist {
    fn cargo(&self, arguments: &str) -> Result<Command> {
        let mut command = cargo(arguments);
        share_builds(&mut command)?.current_dir(&self.scratch).env(natsym::Z3_VARIABLE, &self.z3);
        Ok(command)
    }

    /// Packs the crates and unpacks them. To `verify`, Cargo builds each against those before it.
    fn package(&self, version: &str, verify: bool) -> Result<()> {
        eprintln!("\n== package ==");
        let mut command = self.cargo(if verify { "package" } else { "package --no-verify" })?;
        run(command.arg("--locked").current_dir(&self.clone))?;
        for Crate { name, .. } in &self.crates {
            let archive = format!("../package/{name}-{version}.crate");
            fs::create_dir_all(self.unpacked(name))?;
            let mut tar = Command::new("tar");
            tar.args(["--strip-components=1", "-xzmf"]).arg(workspace::programs()?.join(archive));
            run(tar.current_dir(self.unpacked(name)))?;
        }
        Ok(())
    }

    fn unpacked(&self, name: &str) -> PathBuf {
        self.scratch.join("crates").join(name)
    }

    /// Cargo, with the unpacked crates standing in for those of the registry.
    fn cargo_on_packages(&self, arguments: &str) -> Result<Command> {
        let mut command = self.cargo(arguments)?;
        for Crate { name, .. } in &self.crates {
            let patch = format!("patch.crates-io.{name}.path={:?}", self.unpacked(name));
            command.args(["--config", &patch]);
        }
        Ok(command)
    }

    fn install_packaged(&self) -> Result<()> {
        for demo in commands() {
            eprintln!("\n== {} from its package ==", demo.program);
            let mut install =
                self.cargo_on_packages("install --quiet --debug --locked --root from-crates")?;
            run(install.arg("--path").arg(self.unpacked(demo.package)))?;
            self.run_example(demo, "from-crates")?;
        }
        Ok(())
    }

    fn install_from_git(&self) -> Result<()> {
        for demo in commands() {
            eprintln!("\n== {} from git ==", demo.program);
            let mut install =
                self.cargo("install --quiet --debug --locked --root from-git --git")?;
            run(install.arg(format!("file://{}", self.clone.display())).arg(demo.package))?;
            self.run_example(demo, "from-git")?;
        }
        Ok(())
    }

    /// Runs the lines of each command's README that install it, as a user with a new home would.
    fn follow_readmes(&self) -> Result<()> {
        let cargo_home = env::var_os("CARGO_HOME").context("run this through `cargo xtask`")?;
        for demo in commands() {
            eprintln!("\n== {} by its README ==", demo.program);
            let steps =
                docs::steps(&workspace::read(&self.unpacked(demo.package).join("README.md"))?);
            let mut lines: Vec<_> = steps.into_iter().map(|step| step.command).collect();
            lines.retain(|line| line.contains(" install "));
            ensure!(!lines.is_empty(), "the README of {} does not install it", demo.package);
            let unoptimised = r#"cargo() { command cargo "$@" --quiet --debug; }"#;
            let mut shell = unnested("bash");
            shell.args(["-evc", &format!("{unoptimised}\n{}\n", lines.join("\n"))]);
            shell.env("HOME", self.scratch.join("home")).env("CARGO_HOME", &cargo_home);
            shell.env("CARGO_INSTALL_ROOT", self.scratch.join("from-readme"));
            run(share_builds(&mut shell)?
                .env_remove(natsym::Z3_VARIABLE)
                .current_dir(&self.clone))?;
            let program = fs::read(self.scratch.join("from-readme/bin").join(demo.program))?;
            let fetched = target().join("z3");
            let fetched = fetched.as_os_str().as_encoded_bytes();
            let is_tied = program.windows(fetched.len()).any(|bytes| bytes == fetched);
            ensure!(!is_tied, "{} would not outlive `cargo clean`", demo.program);
            self.run_example(demo, "from-readme")?;
        }
        Ok(())
    }

    fn run_example(&self, demo: &Demo, installed: &str) -> Result<()> {
        let programs = self.scratch.join(installed).join("bin");
        demo.run(&programs, &self.unpacked(demo.package), &self.scratch.join("example"))
    }

    /// Runs each library's README as the doctests of a project that depends on nothing else.
    fn use_libraries(&self) -> Result<()> {
        for Crate { name, .. } in &self.crates {
            // natsym's parts are used only through natsym.
            if !self.unpacked(name).join("src/lib.rs").exists() || name.starts_with("natsym-") {
                continue;
            }
            eprintln!("\n== {name} as a library ==");
            let readme = self.unpacked(name).join("README.md");
            let blocks = Page::parse(&workspace::read(&readme)?).blocks;
            let has_example = blocks.iter().any(|block| block.language.starts_with("rust"));
            ensure!(has_example, "the README of {name} has no example in Rust");
            let project = self.scratch.join("users").join(name);
            // These macros write calls of propgen, which exports them.
            let name = if name == "propgen-macros" { "propgen" } else { name };
            let dependency = format!("{name} = \"{VERSION}\"");
            scratch_package(&project, &dependency, &format!("#![doc = include_str!({readme:?})]"))?;
            run(self.cargo_on_packages("test --quiet --doc")?.current_dir(project))?;
        }
        Ok(())
    }
}
