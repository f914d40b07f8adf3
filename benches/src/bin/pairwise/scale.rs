//! Each feature through each interface at three sizes, with a process for each figure.

use std::env::{self, consts};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use pairwise_core::{Effort, Model, Options};
use testkit_benches::{
    Cell, Report, Table, measure_command, median_time, output, root, run, target,
};

use crate::generated::{self, mixed_sizes};
use crate::{REPEAT_FOR, program};

/// Parameters, and the values of the two large ones that set the number of rows.
const TALL: [(usize, usize); 3] = [(8, 5), (200, 100), (200, 316)];

const ON_TALL: [(&str, &str); 12] = [
    ("`--effort fast`", "model --effort fast"),
    ("Default effort", "model"),
    ("Fast, `--max-rows 100`", "model --effort fast --max-rows 100"),
    ("Fast, `--format csv`", "model --effort fast --format csv"),
    ("Fast, `--format json`", "model --effort fast --format json"),
    ("Fast, `--format markdown`", "model --effort fast --format markdown"),
    ("Fast, `--format github-matrix`", "model --effort fast --format github-matrix"),
    ("Fast, `--start` with the whole suite", "model --effort fast --start suite"),
    ("`verify`", "verify model suite"),
    ("`extend` by a value and a parameter", "extend changed suite"),
    ("`explain`", "explain model P2=1 P4=0"),
    ("`locate`", "locate model results"),
];

/// A title, the numbers of parameters, the model with that many, and the options.
type Shape = (&'static str, [usize; 3], fn(usize) -> String, &'static str);

const SHAPES: [Shape; 10] = [
    ("PICT model", [20, 200, 2000], |width| generated::exclusions(width, width / 4), ""),
    ("ACTS model with relations", [20, 200, 2000], generated::acts, ""),
    ("CTWedge model", [20, 200, 2000], generated::ctwedge, ""),
    ("Aliases, weights and a result", [20, 200, 2000], generated::decorated, ""),
    ("A negative value in each parameter", [10, 100, 1000], generated::negative, ""),
    ("Sub-models of four", [20, 200, 2000], generated::sub_models, ""),
    (
        "Fast, `--max-rows 10`",
        [20, 200, 2000],
        |width| generated::exclusions(width, width / 4),
        "--effort fast --max-rows 10",
    ),
    (
        "Fast, `--order 3`",
        [10, 40, 400],
        |width| generated::exclusions(width, width / 4),
        "--effort fast --order 3",
    ),
    ("Chain of `<=`, 30 values each", [3, 10, 30], |width| generated::chain(width, 30), ""),
    ("At most 5 switches on", [10, 20, 200], generated::at_most_five, ""),
];

const LIBRARY: [&str; 3] = [
    "Builder, `generate` and `verify`",
    "`lazy_rows`, the first 10",
    "Storing and loading with serde",
];

struct Scale<'a> {
    report: &'a Report,
    table: Table,
}

impl Scale<'_> {
    /// `command` prepares the run at one of the three sizes.
    fn row(
        &mut self,
        [interface, title, sizes]: [&str; 3],
        command: impl Fn(usize) -> Result<Command>,
    ) -> Result<()> {
        if !self.report.wants_workload(title) {
            return Ok(());
        }
        let mut cells = vec![interface.into(), title.into(), sizes.into()];
        for size in 0..3 {
            let command = command(size)?;
            let (first, seconds) =
                median_time(REPEAT_FOR, || measure_command(&command, Stdio::null()));
            let first = first?;
            ensure!(first.status.success(), "{title}: {}", String::from_utf8_lossy(&first.stderr));
            cells.extend([Cell::Seconds(seconds), Cell::Bytes(first.peak_bytes)]);
        }
        self.table.row(cells);
        Ok(())
    }
}

pub fn table(report: &Report) -> Result<Table> {
    let headings =
        ["Interface", "Job", "Sizes", "Small", "Memory", "Large", "Memory", "Largest", "Memory"];
    let mut scale = Scale { report, table: Table::new("scale", headings) };
    let (program, folder) = (program::build()?, tempfile::tempdir()?);
    let place = |size: usize| folder.path().join(size.to_string());
    let pairwise = |size: usize, arguments: &str| {
        let mut command = Command::new(&program);
        command.current_dir(place(size)).args(arguments.split_whitespace());
        command
    };
    let mut rows = Vec::new();
    for (size, (width, large)) in TALL.into_iter().enumerate() {
        fs::create_dir(place(size))?;
        fs::write(place(size).join("model"), generated::tall(width, large, 0))?;
        fs::write(place(size).join("changed"), generated::tall(width, large, 1))?;
        let suite = output(&mut pairwise(size, ON_TALL[0].1))?;
        fs::write(place(size).join("results"), with_verdicts(&suite))?;
        fs::write(place(size).join("suite"), &suite)?;
        rows.push(suite.lines().count() - 1);
    }
    for (title, arguments) in ON_TALL {
        scale.row(["Command", title, &listed(&rows, "rows")], |size| {
            Ok(pairwise(size, arguments))
        })?;
    }
    for (title, widths, model, options) in SHAPES {
        scale.row(["Command", title, &listed(&widths, "parameters")], |size| {
            fs::write(place(size).join("shape"), model(widths[size]))?;
            Ok(pairwise(size, &format!("shape {options}")))
        })?;
    }
    for (job, title) in LIBRARY.into_iter().enumerate() {
        let widths = [20, 200, 2000];
        scale.row(["Library", title, &listed(&widths, "parameters")], |size| {
            let mut worker = Command::new(env::current_exe()?);
            worker.args(["--library-job", &job.to_string(), &widths[size].to_string()]);
            Ok(worker)
        })?;
    }
    let widths = [3, 10, 100];
    scale.row(
        ["Macro", "`#[pairwise]`, as `rustc` checks it", &listed(&widths, "arguments")],
        |size| check_attribute(&place(size), widths[size]),
    )?;
    Ok(scale.table)
}

fn listed(sizes: &[usize], unit: &str) -> String {
    format!("{} {unit}", Vec::from_iter(sizes.iter().map(usize::to_string)).join(", "))
}

fn with_verdicts(suite: &str) -> String {
    let line = |line: &str| {
        let verdict = match line.split('\t').take(5).collect::<Vec<_>>()[..] {
            ["P0", ..] => "Result",
            [_, _, "1", _, "0"] => "fail",
            _ => "pass",
        };
        format!("{line}\t{verdict}\n")
    };
    suite.lines().map(line).collect()
}

/// The macro is built as a user's debug build has it, with no optimisation.
fn check_attribute(folder: &Path, width: usize) -> Result<Command> {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(root()).args(["build", "-q", "-p", "pairwise-macros"]);
    run(cargo.args(["--config", "profile.dev.package.pairwise-core.opt-level=0"]))?;
    let argument = |(index, size): (usize, usize)| match size {
        2 => format!("p{index}: bool,"),
        4 => format!("p{index}: Level,"),
        _ => format!("#[values({})] p{index}: u8,", generated::values(size)),
    };
    let arguments: String = mixed_sizes(width).into_iter().enumerate().map(argument).collect();
    let level = "#[derive(pairwise_macros::Values)] enum Level { A, B, C, D }";
    fs::write(
        folder.join("test.rs"),
        format!("{level} #[pairwise_macros::pairwise] fn f({arguments}) {{}}"),
    )?;
    let library = format!("debug/{}pairwise_macros{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    let mut rustc = Command::new("rustc");
    rustc
        .current_dir(folder)
        .args("test.rs --test --edition=2024 --emit=metadata -Awarnings".split(' '));
    rustc.arg(format!("--extern=pairwise_macros={}", target().join(library).display()));
    Ok(rustc)
}

/// One of [`LIBRARY`], on a model of that width.
pub fn library_job(job: usize, width: usize) -> Result<()> {
    let mut builder = Model::builder();
    for (index, size) in mixed_sizes(width).into_iter().enumerate() {
        builder = builder.parameter(format!("P{index}"), 0..size);
        if index % 4 == 1 {
            let names = [index - 1, index].map(|index| format!("P{index}"));
            builder = builder.constraint_fn([&names[0], &names[1]], |[a, b]| a + b != 2);
        }
    }
    let (model, options) = (builder.build()?, Options::default());
    match job {
        0 => ensure!(model.verify(&model.generate()?, &options)?.is_complete()),
        1 => model.lazy_rows(&options)?.take(10).try_for_each(|row| row.map(drop))?,
        _ => {
            let suite = model.generate_with(&options.effort(Effort::Fast))?;
            let stored = serde_json::to_string(&(&model, &suite))?;
            ensure!(
                serde_json::from_str::<(Model<usize>, pairwise_core::Suite<usize>)>(&stored)?.1
                    == suite
            );
        }
    }
    Ok(())
}
