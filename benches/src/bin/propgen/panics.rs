//! Known panics in published crates: the fuzzer beside `cargo fuzz`, and `cargo test` beside proptest.
//!
//! Each tool gets the same one-line property, and is given no seed inputs and no dictionary.

use std::fmt::Write;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use testkit_benches::{
    Cell, Report, Table, cargo, geometric_mean, local_dependency, output, root, run, target,
};

const TARGETS: &str = "benches/src/bin/propgen/panics.txt";
const FUZZ_RUNS: usize = 3;
const TEST_RUNS: usize = 5;

struct Target {
    /// Whether it was chosen after the last tuning.
    is_held_out: bool,
    package: &'static str,
    version: &'static str,
    is_text: bool,
    call: &'static str,
}

impl Target {
    fn name(&self) -> String {
        format!("t_{}", self.package.replace('-', "_"))
    }
}

fn targets() -> Result<Vec<Target>> {
    let target = |line: &'static str| {
        let (head, call) = line.split_once(" | ")?;
        let [set, package, version] = Vec::from_iter(head.split_whitespace()).try_into().ok()?;
        Some(Target {
            is_held_out: set == "held-out",
            package,
            version,
            is_text: !call.contains("bytes"),
            call,
        })
    };
    let lines = fs::read_to_string(root().join(TARGETS))?.leak().lines();
    let read = |line| target(line).with_context(|| format!("{TARGETS}: cannot read `{line}`"));
    lines.filter(|line| !line.starts_with('#')).map(read).collect()
}

pub struct Bench {
    folder: PathBuf,
    targets: Vec<Target>,
    has_peers: bool,
    time: Duration,
    cores: usize,
}

impl Target {
    fn title(&self) -> [Cell; 2] {
        let set = if self.is_held_out { "held out" } else { "tuning" };
        [format!("{} {}", self.package, self.version).into(), set.into()]
    }
}

fn share<T>(rows: &[T], is_found: impl Fn(&T) -> bool) -> Cell {
    format!("{} of {}", rows.iter().filter(|row| is_found(row)).count(), rows.len()).into()
}

impl Bench {
    pub fn new(report: &Report, has_peers: bool, time: Duration) -> Result<Self> {
        let (folder, cores) =
            (target().join("bench/propgen-panics"), thread::available_parallelism()?.get());
        let mut bench = Self { folder, targets: targets()?, has_peers, time, cores };
        bench.write_packages(&bench.targets)?;
        bench.targets.retain(|it| report.wants_workload(it.package));
        Ok(bench)
    }

    /// Adds a row for the held-out targets and one for all, from a result for each target.
    fn add_totals<T: Copy>(
        &self,
        table: &mut Table,
        results: &[T],
        cells: impl Fn(&[T]) -> Vec<Cell>,
    ) {
        let held_out =
            self.targets.iter().zip(results).filter(|it| it.0.is_held_out).map(|it| *it.1);
        for (title, rows) in [("Held out", &Vec::from_iter(held_out)[..]), ("All", results)] {
            table.row([vec![title.into(), Cell::Empty], cells(rows)].concat());
        }
    }

    pub fn fuzzed(&self) -> Result<Table> {
        let complain = |_: &_| eprintln!("Going on without cargo fuzz, which is not on PATH");
        let has_peer =
            self.has_peers && output(&mut cargo("fuzz --version")).inspect_err(complain).is_ok();
        run(&mut cargo("build -q -p cargo-propgen"))?;
        output(&mut self.ours("--list"))?;
        if has_peer {
            let build = "fuzz build --release --debug-assertions --sanitizer none --no-cfg-fuzzing";
            output(self.cargo(build).args(["--target-dir", "target/libfuzzer"]))?;
        }
        let mut table = Table::new("panics", ["Crate", "Set", "propgen", "cargo fuzz", "× faster"]);
        let (mut results, limit) = (Vec::new(), self.time.as_secs_f64());
        for target in &self.targets {
            let ours = self.median(|seed| self.fuzz(target, seed))?;
            let theirs =
                has_peer.then(|| self.median(|seed| self.libfuzzer(target, seed))).transpose()?;
            let cell = |found: Option<f64>| {
                Cell::Seconds(found.unwrap_or(limit)).at_least_if(found.is_none())
            };
            // A miss of ours counts as the whole time.
            let ratio = theirs.flatten().map(|theirs| theirs / ours.unwrap_or(limit));
            table.row(target.title().into_iter().chain([
                cell(ours),
                theirs.map(cell).into(),
                ratio.into(),
            ]));
            results.push((ours, ratio));
        }
        self.add_totals(&mut table, &results, |rows| {
            let theirs = has_peer.then(|| share(rows, |row| row.1.is_some()));
            let mean = geometric_mean(rows.iter().filter_map(|row| row.1));
            vec![share(rows, |row| row.0.is_some()), theirs.into(), mean.into()]
        });
        Ok(table)
    }

    pub fn tested(&self) -> Result<Table> {
        output(&mut self.cargo("test --no-run --features proptest"))?;
        let mut table = Table::new("tested-panics", ["Crate", "Set", "propgen", "proptest"]);
        let mut results = Vec::new();
        for target in &self.targets {
            let theirs = self.has_peers.then(|| self.test(target, "theirs")).transpose()?;
            let failures = [Some(self.test(target, "ours")?), theirs];
            table.row(target.title().into_iter().chain(failures.map(Cell::from)));
            results.push(failures);
        }
        self.add_totals(&mut table, &results, |rows| {
            let found = |side: usize| share(rows, |row| row[side] > Some(TEST_RUNS / 2));
            vec![found(0), self.has_peers.then(|| found(1)).into()]
        });
        Ok(table)
    }

    fn cargo(&self, arguments: &str) -> Command {
        let mut command = cargo(arguments);
        command.current_dir(&self.folder).env_remove("CARGO_TARGET_DIR");
        command
    }

    fn ours(&self, arguments: &str) -> Command {
        let mut command = Command::new(target().join("debug/cargo-propgen"));
        command.arg("fuzz").args(arguments.split(' ')).current_dir(&self.folder);
        command.env_remove("CARGO_TARGET_DIR").env("PROPGEN_REGRESSIONS", "off");
        command
    }

    fn write_packages(&self, targets: &[Target]) -> Result<()> {
        let (mut dependencies, mut programs) = (String::new(), String::new());
        for it @ Target { package, version, call, .. } in targets {
            // Its default features no longer compile.
            let has_defaults = *package != "num-bigint";
            writeln!(
                dependencies,
                "{package} = {{ version = \"={version}\", default-features = {has_defaults} }}"
            )?;
            writeln!(programs, "[[bin]]\nname = \"{0}\"\npath = \"{0}.rs\"", it.name())?;
            let (input, owned, borrowed) =
                if it.is_text { ("text", "String", "&str") } else { ("bytes", "Vec<u8>", "&[u8]") };
            // Out of the property, so that the literals of the call are no help.
            let call =
                format!("fn call({input}: {borrowed}) {{ _ = std::hint::black_box({call}); }}");
            let ours = format!("#[propgen::test] fn ours(input: {owned}) {{ call(&input) }}");
            let theirs = format!(
                "proptest::proptest! {{ #[test] fn theirs(input: {owned}) {{ call(&input) }} }}"
            );
            self.write(
                &format!("tests/{}.rs", it.name()),
                &format!("{call}\n{ours}\n#[cfg(feature = \"proptest\")] {theirs}\n"),
            )?;
            let fuzzed = format!("libfuzzer_sys::fuzz_target!(|input: {borrowed}| call(input));");
            self.write(
                &format!("fuzz/{}.rs", it.name()),
                &format!("#![no_main]\n{call}\n{fuzzed}\n"),
            )?;
        }
        // Cargo would still build the test of a target that has left the table.
        for test in fs::read_dir(self.folder.join("tests"))? {
            let test = test?.path();
            if targets.iter().all(|it| test.file_stem() != Some(it.name().as_ref())) {
                fs::remove_file(test)?;
            }
        }
        let head = "[workspace]\n[profile.dev]\ndebug = false\n[package]\nedition = \"2024\"";
        let ours = format!(
            "{}\nproptest = {{ version = \"1.12\", optional = true }}",
            local_dependency("propgen", "")
        );
        self.write(
            "Cargo.toml",
            &format!("{head}\nname = \"panics\"\n[dependencies]\n{ours}\n{dependencies}"),
        )?;
        self.write("src/lib.rs", "")?;
        let theirs =
            "name = \"fuzz\"\nmetadata.cargo-fuzz = true\n[dependencies]\nlibfuzzer-sys = \"0.4\"";
        self.write("fuzz/Cargo.toml", &format!("{head}\n{theirs}\n{dependencies}{programs}"))
    }

    /// Leaves a file that is up to date alone, so that nothing is built again.
    fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.folder.join(path);
        fs::create_dir_all(path.with_file_name(""))?;
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::write(path, text)?;
        }
        Ok(())
    }

    /// The median seconds to a panic, or `None` if most runs find none.
    fn median(&self, mut seconds: impl FnMut(usize) -> Result<Option<f64>>) -> Result<Option<f64>> {
        let mut found = Vec::new();
        for seed in 1..=FUZZ_RUNS {
            found.extend(seconds(seed)?);
            if seed - found.len() > FUZZ_RUNS / 2 {
                return Ok(None);
            }
        }
        found.sort_by(f64::total_cmp);
        Ok(Some(found[FUZZ_RUNS / 2]))
    }

    fn fuzz(&self, target: &Target, seed: usize) -> Result<Option<f64>> {
        let corpus = tempfile::tempdir()?;
        let mut command = self.ours(&format!(
            "--test {} --time {}ms --corpus",
            target.name(),
            self.time.as_millis()
        ));
        command.arg(corpus.path()).env("PROPGEN_SEED", seed.to_string()).process_group(0);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let mut lines =
            BufReader::new(child.stderr.take().context("no pipe")?).lines().map_while(Result::ok);
        // Cargo has made sure of the build by now, and the test program starts.
        let start = lines
            .find(|line| line.starts_with("Fuzzing"))
            .map(|_| Instant::now())
            .context("the fuzzer did not start")?;
        let found =
            lines.find(|line| line.starts_with("found")).map(|line| (start.elapsed(), line));
        if let Some((_, line)) = &found {
            eprintln!("{}: {line}", target.package);
            run(Command::new("sh").args(["-c", &format!("kill -9 -{}", child.id())]))?;
        }
        ensure!(
            child.wait()?.success() || found.is_some(),
            "{} could not be fuzzed",
            target.package
        );
        Ok(found.filter(|it| it.0 < self.time).map(|it| it.0.as_secs_f64()))
    }

    /// One process for each core, with a shared corpus, as `-jobs` gives.
    fn libfuzzer(&self, target: &Target, seed: usize) -> Result<Option<f64>> {
        let built = fs::read_dir(self.folder.join("target/libfuzzer"))?.flatten();
        let program =
            built.map(|it| it.path().join("release").join(target.name())).find(|it| it.exists());
        let (program, corpus) =
            (program.context("cargo fuzz built nothing")?, tempfile::tempdir()?);
        let start = Instant::now();
        let spawn = |core| {
            let mut command = Command::new(&program);
            command
                .arg(format!("-seed={}", seed * self.cores + core))
                .arg(Path::new("."))
                .current_dir(&corpus);
            command.env("RUST_BACKTRACE", "0").stdout(Stdio::null()).stderr(Stdio::null()).spawn()
        };
        let mut children = (0..self.cores).map(spawn).collect::<Result<Vec<_>, _>>()?;
        let mut found = None;
        while found.is_none() && start.elapsed() < self.time {
            thread::sleep(Duration::from_micros(500));
            let has_ended =
                children.iter_mut().any(|child| matches!(child.try_wait(), Ok(Some(_))));
            found = has_ended.then(|| start.elapsed().as_secs_f64());
        }
        for mut child in children {
            child.kill()?;
            child.wait()?;
        }
        Ok(found)
    }

    /// In how many runs a test fails, with default settings in a debug build.
    fn test(&self, target: &Target, test: &str) -> Result<usize> {
        let built = output(&mut self.cargo(&format!(
            "test --no-run --features proptest --message-format json --test {}",
            target.name()
        )))?;
        let messages =
            built.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        let program =
            messages.filter_map(|it| Some(it["executable"].as_str()?.to_owned())).next_back();
        let (program, mut failures) = (program.context("Cargo built no test")?, 0);
        for seed in (1..=TEST_RUNS).map(|seed| seed.to_string()) {
            let mut command = Command::new(&program);
            command
                .arg(test)
                .envs([("PROPGEN_SEED", &seed), ("PROPTEST_RNG_SEED", &seed)])
                .env("RUST_BACKTRACE", "0");
            command.envs([
                ("PROPGEN_REGRESSIONS", "off"),
                ("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1"),
            ]);
            failures += usize::from(!command.output()?.status.success());
        }
        Ok(failures)
    }
}
