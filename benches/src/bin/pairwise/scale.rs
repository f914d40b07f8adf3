//! Each feature through each interface at three sizes, with a process for each figure.

use std::env::{self, consts};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use pairwise_core::{Effort, Model, Options};
use testkit_benches::{Report, Scale, Table, cargo, check_tests, output, run};

use crate::generated::{self, mixed_sizes};
use crate::program;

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

pub fn table(report: &Report) -> Result<Table> {
    let mut scale = Scale::new(report);
    let (program, folder) = (program::build()?, tempfile::tempdir()?);
    let folder = folder.path();
    let pairwise = |place: &Path, arguments: &str| {
        let mut command = Command::new(&program);
        command.current_dir(place).args(arguments.split_whitespace());
        command
    };
    // Each tall model's folder is named for the rows of its suite.
    let mut rows = [0; 3];
    for (rows, (width, large)) in rows.iter_mut().zip(TALL) {
        let place = folder.join("new");
        fs::create_dir(&place)?;
        fs::write(place.join("model"), generated::tall(width, large, 0))?;
        fs::write(place.join("changed"), generated::tall(width, large, 1))?;
        let suite = output(&mut pairwise(&place, ON_TALL[0].1))?;
        fs::write(place.join("results"), with_verdicts(&suite))?;
        fs::write(place.join("suite"), &suite)?;
        *rows = suite.lines().count() - 1;
        fs::rename(place, folder.join(rows.to_string()))?;
    }
    for (title, arguments) in ON_TALL {
        scale.row("Command", title, (rows, "rows"), |rows| {
            Ok(pairwise(&folder.join(rows.to_string()), arguments))
        })?;
    }
    for (title, widths, model, options) in SHAPES {
        scale.row("Command", title, (widths, "parameters"), |width| {
            fs::write(folder.join("shape"), model(width))?;
            Ok(pairwise(folder, &format!("shape {options}")))
        })?;
    }
    for (job, title) in LIBRARY.into_iter().enumerate() {
        scale.row("Library", title, ([20, 200, 2000], "parameters"), |width| {
            let mut worker = Command::new(env::current_exe()?);
            worker.args(["--library-job", &job.to_string(), &width.to_string()]);
            Ok(worker)
        })?;
    }
    let title = "`#[pairwise]`, as `rustc` checks it";
    scale
        .row("Macro", title, ([3, 10, 100], "arguments"), |width| check_attribute(folder, width))?;
    Ok(scale.table)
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
    let unoptimised = "profile.dev.package.pairwise-core.opt-level=0";
    run(&mut cargo(&format!("build -q -p pairwise-macros --config {unoptimised}")))?;
    let argument = |(index, size): (usize, usize)| match size {
        2 => format!("p{index}: bool,"),
        4 => format!("p{index}: Level,"),
        _ => format!("#[values({})] p{index}: u8,", generated::values(size)),
    };
    let arguments: String = mixed_sizes(width).into_iter().enumerate().map(argument).collect();
    let level = "#[derive(pairwise_macros::Values)] enum Level { A, B, C, D }";
    let code = format!("{level} #[pairwise_macros::pairwise] fn f({arguments}) {{}}");
    let library = format!("{}pairwise_macros{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    check_tests(folder, &code, "pairwise_macros", &library)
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
