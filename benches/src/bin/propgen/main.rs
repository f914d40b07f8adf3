//! propgen beside proptest and quickcheck.

mod challenges;
mod etna;
#[cfg(feature = "hegel")]
mod hegel;
mod lambda;
mod mutants;
#[cfg(unix)]
mod panics;
mod properties;
mod scale;
mod search;
mod speed;

use std::time::Duration;

use clap::Parser;
use testkit_benches::{CommonOptions, Report, Table, build_times, local_dependency};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    common: CommonOptions,
    /// Also run hegeltest on the challenges and needles; it takes minutes to build
    #[arg(long)]
    hegel: bool,
    /// How long each fuzzer gets for each run of the table `panics`
    #[arg(long, value_name = "SECONDS", default_value_t = 3)]
    fuzz_time: u64,
    /// Do one job of the table `scale`, at one size
    #[arg(long, hide = true, num_args = 2)]
    scale_job: Vec<usize>,
}

fn main() -> anyhow::Result<()> {
    let Arguments { common, hegel, fuzz_time, scale_job } = Arguments::parse();
    if let [job, size] = scale_job[..] {
        scale::work(job, size);
        return Ok(());
    }
    anyhow::ensure!(hegel == cfg!(feature = "hegel"), "`--hegel` goes with the feature `hegel`");
    let has_peers = !common.no_peers;
    let speed = if cfg!(debug_assertions) { "debug-speed" } else { "speed" };
    type Make<'a> = &'a dyn Fn(&Report) -> Table;
    let tables: [(&str, Make<'_>); _] = [
        ("challenges", &|report| challenges::challenges(report, has_peers)),
        ("needles", &|report| challenges::needles(report, has_peers, false)),
        ("variants", &|report| challenges::needles(report, has_peers, true)),
        ("mutants", &|_| mutants::mutants(has_peers)),
        (speed, &|_| speed::speed(speed, has_peers)),
        ("coverage", &|_| speed::coverage()),
    ];
    let mut report = Report::new(
        "propgen",
        &[&tables.map(|table| table.0)[..], &["panics", "tested-panics", "etna", "scale", "build"]]
            .concat(),
        &common,
    )?;
    for (name, make) in tables {
        if report.wants_table(name) {
            report.add(make(&report))?;
        }
    }
    #[cfg(unix)]
    for (name, make) in
        [("panics", panics::Bench::fuzzed as fn(&_) -> _), ("tested-panics", panics::Bench::tested)]
    {
        if report.wants_table(name) {
            let bench = panics::Bench::new(&report, has_peers, Duration::from_secs(fuzz_time))?;
            report.add(make(&bench)?)?;
        }
    }
    let workloads = report.corpus().map(|corpus| corpus.join("etna")).filter(|it| it.is_dir());
    if let Some(folder) = workloads.filter(|_| report.wants_table("etna")) {
        report.add(etna::table(&folder, has_peers)?)?;
    }
    if report.wants_table("scale") {
        report.add(scale::table(&report)?)?;
    }
    if report.wants_table("build") {
        let libraries = [
            ("propgen without macros", local_dependency("propgen", ", default-features = false")),
            ("propgen", local_dependency("propgen", "")),
            ("proptest", "proptest = \"1.12\"".into()),
        ];
        report.add(build_times(&libraries[..2 + usize::from(has_peers)])?)?;
    }
    report.finish()
}
