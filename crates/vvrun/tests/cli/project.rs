//! What all these tests are written with: `Project`, a scratch directory with a suite in it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

pub const VVRUN: &str = env!("CARGO_BIN_EXE_vvrun");

pub struct Project {
    _directory: tempfile::TempDir,
    pub root: PathBuf,
    pub environment: Vec<(&'static str, OsString)>,
}

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// The directories of the tests that were started, sorted, with blanks between.
    pub fn started(&self) -> String {
        let lines = self.stdout.lines().filter_map(|line| line.strip_prefix("Starting: "));
        let mut started: Vec<_> =
            lines.map(|it| it.trim_start_matches("TestResults.Linux/")).collect();
        started.sort_unstable();
        started.join(" ")
    }
}

impl Project {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        fs::write(root.join("vvrun.toml"), "watch = []\n").unwrap();
        Self { _directory: directory, root, environment: Vec::new() }
    }

    /// A suite that does not say what it tests.
    pub fn undeclared() -> Self {
        let project = Self::new();
        fs::remove_file(project.path("vvrun.toml")).unwrap();
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn file(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    /// Another process writes it, as a fork of ours could hold it open and make it "busy".
    pub fn executable(&self, name: &str, text: &str) -> &Self {
        self.file(name, "");
        let mut shell = Command::new("sh");
        shell
            .args(["-c", r#"printf %s "$1" >"$0" && chmod +x "$0""#])
            .arg(self.path(name))
            .arg(text);
        assert!(shell.status().unwrap().success());
        self
    }

    /// A shell test. `directives` has one on each line, and the body finds the project in `$P`.
    pub fn test(&self, name: &str, directives: &str, body: &str) -> &Self {
        let header: String = directives.lines().map(|line| format!("#VVT: {line}\n")).collect();
        self.executable(
            &format!("{name}.vvt"),
            &format!("#!/bin/sh\n{header}set -e\n. ./vvtest_util.sh\n{body}\n"),
        )
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).expect(name)).into_owned()
    }

    /// What a test printed, after the four lines of the harness.
    #[track_caller]
    pub fn printed(&self, directory: &str) -> String {
        let log = self.read(&format!("TestResults.Linux/{directory}/execute.log"));
        log.lines().skip(4).collect::<Vec<_>>().join("\n")
    }

    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for (name, _) in std::env::vars() {
            if ["VVTEST_", "SLURM_", "PBS_", "LSB_", "PE_", "TESTING_DIRECTORY", "CUDA_"]
                .iter()
                .any(|it| name.starts_with(it))
            {
                command.env_remove(name);
            }
        }
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env("P", &self.root)
            .env("no_proxy", "*");
        command
            .env("VVTEST_PLATFORM", "Linux")
            .env("VVTEST_PLATFORM_SPECS", "ppn=4")
            .envs(self.environment.clone());
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(VVRUN);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        Running::start(&mut self.command(arguments)).wait()
    }

    pub fn run_in(&self, directory: &str, arguments: &str) -> Output {
        Running::start(self.command(arguments).current_dir(self.path(directory))).wait()
    }

    pub fn spawn(&self, arguments: &str) -> Running {
        Running::start(&mut self.command(arguments))
    }

    /// The selected IDs, with blanks between.
    pub fn list(&self, arguments: &str) -> String {
        self.run(&format!("--list {arguments}")).stdout.lines().collect::<Vec<_>>().join(" ")
    }

    pub fn json(&self, arguments: &str) -> serde_json::Value {
        let output = self.run(&format!("-i --json - {arguments}"));
        serde_json::from_str::<serde_json::Value>(&output.stdout).expect(&output.stderr)["vvtest"]
            .take()
    }

    /// Each stored test as `id:result`, sorted, with blanks between.
    pub fn results(&self) -> String {
        let json = self.json("");
        let cases = json["tests"]["cases"].as_array().unwrap().iter();
        let results: BTreeMap<_, _> =
            cases.map(|it| (it["id"].as_str().unwrap(), it["result"].as_str().unwrap())).collect();
        results.iter().map(|(id, result)| format!("{id}:{result}")).collect::<Vec<_>>().join(" ")
    }

    /// Waits for a file to hold a line, and returns that.
    #[track_caller]
    pub fn wait_for(&self, name: &str) -> String {
        wait_until(name, || fs::read_to_string(self.path(name)).is_ok_and(|it| it.ends_with('\n')));
        self.read(name).trim_end().to_owned()
    }
}

/// A vvrun under way, which is killed if the test fails first.
pub struct Running {
    child: Child,
    streams: [tempfile::NamedTempFile; 2],
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let streams = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let [stdout, stderr] =
            streams.each_ref().map(|it| File::options().append(true).open(it).unwrap());
        Self {
            child: command.stdout(stdout).stderr(stderr).process_group(0).spawn().unwrap(),
            streams,
        }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn so_far(&self) -> String {
        self.streams.iter().map(|it| fs::read_to_string(it).unwrap()).collect()
    }

    #[track_caller]
    pub fn wait(mut self) -> Output {
        wait_until("vvrun to end", || self.child.try_wait().unwrap().is_some());
        let [stdout, stderr] = self
            .streams
            .each_ref()
            .map(|it| String::from_utf8_lossy(&fs::read(it).unwrap()).into_owned());
        Output { status: self.child.wait().unwrap().code().unwrap_or(-1), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The limit only keeps a fault from hanging the tests.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed().as_secs() < 180, "gave up waiting for {what}");
        std::thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(200)),
        );
    }
}

pub fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|it| !it.contains(") Z "))
}

/// Says so past the test runner, which would hide the output of a passing test.
pub fn skip(why: &str) {
    let name = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::stderr().write_all(format!("SKIPPED {name}: {why}\n").as_bytes()).unwrap();
}

/// A test body that notes its process in `$P/NAME.pid`, then waits for `$P/go`, but not for ever.
pub const HOLD: &str = r#"echo $$ >>"$P/$NAME.pid"; n=0
until [ -e "$P/go" ]; do sleep 0.1; n=$((n + 1)); [ $n -lt 1800 ] && [ -d "$P" ] || exit 1; done"#;

/// A test body that counts its runs in `$P/NAME.runs`.
pub const COUNT: &str = r#"echo run >>"$P/$NAME.runs""#;

pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/convergence");
