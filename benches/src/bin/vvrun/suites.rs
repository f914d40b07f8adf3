//! Generated suites, and whole commands timed on them.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Result, ensure};
use testkit_benches::{Cell, Report, Table, build_program, measure_command, output, root};

use crate::Arguments;

/// canary runs every test under Python, so the one command here is valid in both languages.
const SHELL: &str = "#!/bin/sh\nHEADER\nexit\n";
const PYTHON: &str = "HEADER\npass\n";
const PYTHON_WITH_VARIABLES: &str =
    "HEADER\ntry:\n    import vvtest_util\nexcept ImportError:\n    pass\n";

pub struct Bench<'a> {
    arguments: &'a Arguments,
    scratch: tempfile::TempDir,
    python: String,
}

impl<'a> Bench<'a> {
    pub fn new(arguments: &'a Arguments) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        symlink(build_program("vvrun", "vvrun")?, scratch.path().join("vvrun"))?;
        // Everyone gets the interpreter itself, without any wrapper.
        let python =
            output(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]))?;
        Ok(Self { arguments, scratch, python: python.trim().to_owned() })
    }

    pub fn directory(&self) -> Result<PathBuf> {
        Ok(tempfile::tempdir_in(&self.scratch)?.keep())
    }

    pub fn shell(&self, directory: &Path, line: &str) -> Command {
        let mut command = Command::new("sh");
        let path =
            format!("{}:{}", self.scratch.path().display(), env::var("PATH").unwrap_or_default());
        command.args(["-c", line]).current_dir(directory).stdin(Stdio::null()).env("PATH", path);
        command.env("VVRUN_PYTHON", &self.python);
        // Cargo's search path would slow down the start of every process.
        command.env_remove("LD_LIBRARY_PATH");
        command
    }

    fn has_peer(&self, program: &str) -> bool {
        !self.arguments.common.no_peers
            && output(&mut self.shell(self.scratch.path(), &format!("command -v {program}")))
                .is_ok()
    }

    /// The median seconds of each line. They take turns, so that a noisy moment favours none.
    /// `ROUND` in a line is the round's number.
    pub fn race(&self, directory: &Path, lines: &[String]) -> Result<Vec<f64>> {
        let mut times = vec![Vec::new(); lines.len()];
        for round in 0..self.arguments.rounds.max(1) {
            for (line, times) in lines.iter().zip(&mut times) {
                let start = Instant::now();
                output(&mut self.shell(directory, &line.replace("ROUND", &round.to_string())))?;
                times.push(start.elapsed().as_secs_f64());
            }
        }
        times.iter_mut().for_each(|it| it.sort_by(f64::total_cmp));
        Ok(times.iter().map(|it| it[it.len() / 2]).collect())
    }

    fn canary(&self, directory: &Path, arguments: &str) -> Result<Cell> {
        if !self.has_peer("canary") {
            return Ok(Cell::Empty);
        }
        let (limit, start) = (self.arguments.canary_limit, Instant::now());
        let ended = self
            .shell(directory, &format!("timeout -k 2 {limit} canary {arguments} >canary.log 2>&1"))
            .status()?;
        let seconds = start.elapsed().as_secs_f64().min(limit as f64);
        let was_stopped = seconds >= limit as f64;
        if !ended.success() && !was_stopped {
            eprintln!("canary failed:\n{}", fs::read_to_string(directory.join("canary.log"))?);
            return Ok(Cell::Empty);
        }
        Ok(Cell::Seconds(seconds).at_least_if(was_stopped))
    }

    pub fn run_table(&self, report: &Report) -> Result<Table> {
        let mut table =
            Table::new("run", ["Workload", "vvrun", "Floor", "vvrun / floor", "CTest", "canary"]);
        let slots = self.arguments.slots;
        for (name, count, script, is_chain) in [
            ("1,000 shell tests", 1000, SHELL, false),
            ("100 Python tests", 100, PYTHON, false),
            ("100 Python tests that import vvtest_util", 100, PYTHON_WITH_VARIABLES, false),
            ("A chain of 20 shell tests", 20, SHELL, true),
            ("A chain of 20 Python tests", 20, PYTHON, true),
        ] {
            if !report.wants_workload(name) {
                continue;
            }
            let directory = self.directory()?;
            let interpreter = if script == SHELL { "" } else { &self.python };
            let (mut names, mut ctest) = (String::new(), String::new());
            for test in 0..count {
                let before = (is_chain && test > 0).then(|| format!("t{}", test - 1));
                let header = before.as_ref().map_or("#VVT: keywords : fast".to_owned(), |it| {
                    format!("#VVT: depends on : {it}")
                });
                let path = directory.join(format!("suite/t{test}.vvt"));
                write(&path, &script.replace("HEADER", &header))?;
                fs::set_permissions(
                    &path,
                    fs::Permissions::from_mode(if script == SHELL { 0o755 } else { 0o644 }),
                )?;
                names += &format!("suite/t{test}.vvt\n");
                ctest += &format!("add_test(t{test} {interpreter} {})\n", path.display());
                ctest.extend(
                    before.map(|it| {
                        format!("set_tests_properties(t{test} PROPERTIES DEPENDS {it})\n")
                    }),
                );
            }
            write(&directory.join("names"), &names)?;
            write(&directory.join("CTestTestfile.cmake"), &ctest)?;
            let floor = match (is_chain, interpreter) {
                (true, _) => format!("while read name; do {interpreter} $name; done <names"),
                (false, "") => format!("xargs -P {slots} -n 1 /bin/sh <names"),
                (false, _) => format!("xargs -P {slots} -n 1 {interpreter} <names"),
            };
            let mut lines =
                vec![format!("vvrun suite -n {slots} --run-dir resultsROUND >vvrun.log"), floor];
            lines.extend(self.has_peer("ctest").then(|| format!("ctest -j {slots} >ctest.log")));
            let times = self.race(&directory, &lines)?;
            ensure!(
                fs::read_to_string(directory.join("vvrun.log"))?
                    .contains(&format!(" {count} pass\n")),
                "not every test passed"
            );
            let canary = if script == PYTHON_WITH_VARIABLES {
                Cell::Empty
            } else {
                self.canary(&directory, &format!("run --workers {slots} suite"))?
            };
            let ctest = times.get(2).map_or(Cell::Empty, |&it| Cell::Seconds(it));
            table.row([
                name.into(),
                Cell::Seconds(times[0]),
                Cell::Seconds(times[1]),
                Cell::Number(times[0] / times[1]),
                ctest,
                canary,
            ]);
        }
        table.note(format!("{slots} slots. The floor is `xargs -P`, or for a chain a shell loop."));
        Ok(table)
    }

    pub fn list_table(&self) -> Result<Table> {
        let directory = self.directory()?;
        for test in 0..10_000 {
            let header = "#VVT: keywords : fast regression\n#VVT: parameterize : np = 1 2\n#VVT: timeout : 5m\n#VVT: link : mesh.g";
            let body =
                "import vvtest_util as vvt\n".to_owned() + &"print(vvt.NAME, vvt.np)\n".repeat(20);
            write(
                &directory.join(format!("suite/d{}/t{test}.vvt", test / 50)),
                &format!("{header}\n{body}"),
            )?;
        }
        let times = self.race(
            &directory,
            &["vvrun suite -N 2 --list >ids".to_owned(), "grep -r '#VVT' suite >lines".to_owned()],
        )?;
        ensure!(
            fs::read_to_string(directory.join("ids"))?.lines().count() == 20_000,
            "tests are missing"
        );
        let mut table = Table::new(
            "list",
            ["Workload", "vvrun --list", "grep -r", "vvrun / grep", "canary find"],
        );
        let (ours, grep, ratio) =
            (Cell::Seconds(times[0]), Cell::Seconds(times[1]), Cell::Number(times[0] / times[1]));
        table.row([
            "10,000 files, 20,000 tests".into(),
            ours,
            grep,
            ratio,
            self.canary(&directory, "find -r suite")?,
        ]);
        Ok(table)
    }

    pub fn slurm_table(&self, cluster: &str) -> Result<Table> {
        let example = root().join("crates/vvrun/examples/convergence");
        let flags = "-w --batch --platopt batchsys=slurm --platopt ppn=2";
        let lines = [
            format!("vvrun '{}' {flags}", example.display()),
            "sbatch --wait --wrap true".to_owned(),
        ];
        let times = self.race(
            &self.directory()?,
            &lines.map(|line| format!("PATH='{cluster}/bin':$PATH {line}")),
        )?;
        let mut table =
            Table::new("slurm", ["Workload", "vvrun --batch", "An empty sbatch --wait"]);
        table.row([
            "The convergence example".into(),
            Cell::Seconds(times[0]),
            Cell::Seconds(times[1]),
        ]);
        Ok(table)
    }

    pub fn plan_table(&self) -> Result<Table> {
        let mut table = Table::new(
            "plan",
            ["Instances", "--list", "Memory", "Run to the first failure", "Memory"],
        );
        for count in [25_000, 50_000, 100_000, 200_000] {
            let directory = self.directory()?;
            let values =
                |count: u64| (0..count).map(|it| it.to_string()).collect::<Vec<_>>().join(" ");
            let header = format!(
                "#VVT: parameterize : a = {}\n#VVT: parameterize : b = {}\n#VVT: analyze : --go",
                values(count / 100),
                values(100)
            );
            write(&directory.join("t.vvt"), &format!("{header}\nraise SystemExit(1)\n"))?;
            let mut row = vec![Cell::Count(count)];
            for line in ["vvrun --list >ids", "! vvrun -w -n 1 --fail-fast >log"] {
                row.push(Cell::Seconds(self.race(&directory, &[line.to_owned()])?[0]));
                let run = measure_command(&self.shell(&directory, line), Stdio::null())?;
                row.push(Cell::Bytes(run.peak_bytes));
            }
            ensure!(
                fs::read_to_string(directory.join("log"))?.contains(&format!("notrun: {count}\n")),
                "the run went wrong"
            );
            table.row(row);
        }
        Ok(table)
    }
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(path, text)?)
}
