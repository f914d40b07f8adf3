//! Each feature at three sizes, with a process for each figure.

use std::env;
use std::fs;
use std::hint::black_box;
use std::process::Command;

use anyhow::Result;
use propgen::prelude::*;
use propgen::{Testable, state};
use testkit_benches::{Report, Scale, Table, cargo, check_tests, run};

/// A title, the sizes and their unit, and the work.
type Job = (&'static str, [usize; 3], &'static str, fn(usize));

const JOBS: [Job; 15] = [
    ("Two numbers and a string", [100, 100_000, 1_000_000], "cases", |n| {
        passes(runner().cases(n), |source| source.any::<(u32, f64, String)>());
    }),
    ("The same on two threads", [100, 100_000, 1_000_000], "cases", |n| {
        runner()
            .cases(n)
            .check_parallel(2, |source| drop(black_box(source.any::<(u32, f64, String)>())));
    }),
    ("The same isolated", [100, 10_000, 100_000], "cases", |n| {
        passes(runner().cases(n).isolate(), |source| source.any::<(u32, f64, String)>());
    }),
    ("100 maps", [10, 10_000, 100_000], "entries", |n| {
        passes(runner().cases(100), |source| source.draw(hash_map(any::<u64>(), 0..9, n)));
    }),
    ("Derived trees", [100, 10_000, 100_000], "cases", |n| {
        passes(runner().cases(n), Source::any::<Tree>)
    }),
    ("100 strings from a regex", [10, 1000, 10_000], "words", |n| {
        let words = regex(&format!(r"(\w{{1,8}}(, |-)){{{n}}}"));
        passes(runner().cases(100), |source| source.draw(&words));
    }),
    ("Shrinking a list to the one at fault", [10, 10_000, 100_000], "numbers", |n| {
        shrinks(1, |source| source.draw(vec(any::<i64>(), n / 2..=n)).iter().all(|&it| it < 1000));
    }),
    ("Shrinking a list that must be long", [10, 1000, 10_000], "items", |n| {
        shrinks(1, |source| source.draw(vec(any::<u32>(), ..=2 * n)).len() < n);
    }),
    ("Shrinking a sum", [10, 200, 2000], "bytes", |n| {
        shrinks(1, |source| {
            source.draw(vec(any::<u8>(), n)).into_iter().map(usize::from).sum::<usize>() < 50 * n
        });
    }),
    ("Shrinking a set that must be large", [10, 50, 500], "numbers", |n| {
        shrinks(1, |source| source.draw(btree_set(any::<u32>(), ..=2 * n)).len() < n);
    }),
    ("Shrinking a regex's string", [10, 1000, 10_000], "words", |n| {
        let words = regex(&format!("([a-z]{{1,8}} ){{{n}}}"));
        shrinks(1, |source| !source.draw(&words).contains('q'));
    }),
    ("Shrinking a stateful test that must be long", [5, 100, 1000], "commands", |n| {
        let steps = |_: &_| weighted_element([(9, Step::Push(n)), (1, Step::Pop)]);
        shrinks(n, |source| state::run(source, &mut 0, &mut (), steps));
    }),
    ("Pairwise cover", [5, 100, 1000], "factors", |n| {
        passes(runner().cases(0).cover(2), |source| {
            (source.any::<Vec<bool>>(), Vec::from_iter((0..n).map(|at| source.draw(0..2 + at % 3))))
        });
    }),
    ("Running saved failures", [1, 1000, 10_000], "cases", |n| {
        let folder = tempfile::tempdir().expect("there is a temporary directory");
        let cases: String = (0..n).map(|case| format!("9:n50,i{case}x50\n")).collect();
        fs::write(folder.path().join("p.txt"), format!("propgen-failures 1\n{cases}"))
            .expect("it takes a file");
        let saved = Runner::new().cases(0).name("p").regressions_dir(folder.path());
        passes(saved, Source::any::<Vec<u32>>);
    }),
    ("A value from a fuzzer", [100, 100_000, 1_000_000], "bytes", |n| {
        let bytes = Vec::from_iter((0..n).map(|at| !(at * at) as u8));
        black_box(propgen::from_bytes(any::<Vec<Vec<Tree>>>(), &bytes));
    }),
];

#[derive(Arbitrary, Debug)]
#[expect(dead_code, reason = "it is only generated")]
enum Tree {
    Leaf(i32),
    Named { name: String, inner: Box<Tree> },
    Node(Vec<Tree>),
}

/// A stack that fails once it holds as many items as `Push` says.
#[derive(Clone, Debug)]
enum Step {
    Push(usize),
    Pop,
}

impl state::Command for Step {
    type Model = usize;
    type System = ();

    fn run(&self, length: &usize, (): &mut ()) {
        assert!(!matches!(self, &Self::Push(room) if length + 1 == room));
    }

    fn apply(&self, length: &mut usize) {
        *length = if matches!(self, Self::Pop) { length.saturating_sub(1) } else { *length + 1 };
    }
}

fn runner() -> Runner {
    Runner::new().seed(12).regressions(false)
}

fn passes<T>(runner: Runner, draw: impl Fn(&mut Source) -> T) {
    let report = runner.run(|source| drop(black_box(draw(source))));
    assert!(report.passed() && report.warnings.is_empty(), "{report}");
}

fn shrinks<R: Testable>(draws: usize, property: impl Fn(&mut Source) -> R) {
    assert_eq!(runner().run(property).failure().map(|failure| failure.draws.len()), Some(draws));
}

pub fn work(job: usize, size: usize) {
    JOBS[job].3(size);
}

pub fn table(report: &Report) -> Result<Table> {
    let mut scale = Scale::new(report);
    for (job, (title, sizes, unit, _)) in JOBS.into_iter().enumerate() {
        scale.row("Library", title, (sizes, unit), |size| {
            let mut worker = Command::new(env::current_exe()?);
            worker.args(["--scale-job", &job.to_string(), &size.to_string()]);
            Ok(worker)
        })?;
    }
    let folder = tempfile::tempdir()?;
    let check = |code: &str| {
        run(&mut cargo("build -q -p propgen"))?;
        check_tests(folder.path(), code, "propgen", "libpropgen.rlib")
    };
    scale.row("Macro", "`rustc` checks a derived enum", ([4, 100, 1000], "variants"), |size| {
        let variants: String =
            (0..size / 2).map(|at| format!("V{at}(u8, Option<Box<E>>), W{at},")).collect();
        check(&format!("#[derive(propgen::Arbitrary)] enum E {{ {variants} }}"))
    })?;
    scale.row("Macro", "`rustc` checks `#[propgen::test]`", ([1, 100, 1000], "tests"), |size| {
        let test = |at| format!("#[propgen::test] fn t{at}(a: u32, #[with(0..=a)] b: u32) {{}}");
        check(&(0..size).map(test).collect::<String>())
    })?;
    Ok(scale.table)
}
