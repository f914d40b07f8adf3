//! The parsers, for the targets in `fuzz/` and the seeded tests. No input may make one panic.

use std::fs;
use std::sync::{Arc, LazyLock};

use clap::Parser;
use testkit_model::Value;

use crate::batch::{Description, Schedulers, Ticket, slurm};
use crate::cli::{Cdash, Cli};
use crate::expr::{Comparison, Expr, Slash, Wildcard};
use crate::header::{Header, Keyword};
use crate::layout::MARKER;
use crate::plan::{Inputs, Plan};
use crate::platform::{Allocation, Machine, Specs, allocation};
use crate::project::Project;
use crate::python::Python;
use crate::settings::{Session, Settings};
use crate::store::past::Past;
use crate::store::{History, Results, list, saved};
use crate::suite::{Root, Suite, TestFile, generator};
use crate::{Status, time};

/// Plans a test file, unless that would run a command or read outside the scratch directory.
pub fn header(bytes: &[u8]) {
    let text = testkit_model::decode(bytes).map_or_else(|error| error.text, Into::into);
    if text.contains('/') && (text.contains("include") || text.contains("insert")) {
        return;
    }
    let directory = tempfile::tempdir().expect("a scratch directory");
    let file = TestFile::new(&Root::new(directory.path()).expect("a root"), "t.vvt".to_owned());
    fs::write(file.absolute(), bytes).expect("a scratch file");
    let directives = Header::read(&file.absolute(), &file.shown(), "", &[]).directives;
    if directives
        .iter()
        .any(|it| it.keyword == Keyword::SkipIf || it.attribute("generator").is_some())
    {
        return;
    }
    let (cli, python) = (Cli::parse_from(["vvrun", "-N8"]), Python::new(&[], true));
    let session = Session { settings: Settings::default(), python, supervisor: Default::default() };
    let inputs = Inputs {
        cli: &cli,
        session: &session,
        machine: &Machine::new(&cli, &Specs::default(), None, None),
        pools: &[],
        history: &History::default(),
        results: directory.path(),
        attached_after: 0,
        saved: Default::default(),
        past: &|| None,
        is_probing: false,
        digests: Arc::default(),
        program: String::new(),
        is_restart: false,
        left_out: &|_| None,
        chosen: None,
        is_here: &|_| true,
    };
    let suite = Suite::load(vec![Ok(file)], &session);
    let Ok(plan) = suite.and_then(|suite| Plan::new(suite, &inputs)) else { return };
    for (at, test) in plan.tests.iter().enumerate().take(20) {
        drop((plan.entry(at, directory.path()), test.working_files(""), test.expectations("")));
        drop((test.golds(""), test.goals()));
    }
    let work = plan.work().1;
    assert!(work.iter().enumerate().all(|(at, it)| it.needs.iter().all(|need| need.on < at)));
}

/// Reads what a user types as the value of a flag or an attribute.
pub fn argument(text: &str) {
    if let Ok(words) = Expr::<Wildcard>::parse(text, Slash::Allowed) {
        let negated = Expr::<Wildcard>::parse_negated(text).expect("the same syntax");
        let all = ["a", "é1"];
        assert!(text.contains('/') || words.holds_for(&all) != negated.holds_for(&all));
        words.holds_on_platform("Linux");
    }
    let _ = Expr::<Comparison>::parse(text, Slash::Allowed)
        .map(|it| it.holds_with(&[("a", &Value::new("1"))]));
    let _ = Expr::<Status>::parse(text, Slash::Allowed);
    assert!(time::parse_seconds(text).unwrap_or(0.0).abs() <= 1e9);
    let moment = time::parse_date(text).unwrap_or(0.0);
    assert!(moment.is_finite() && !time::date(moment, "%Y").is_empty());
    let _ = Cdash::parse(text);
    let _ = crate::resources::amount(text);
    let _ = Project::parse(text);
    let _ = text.split_once('=').map(|(key, value)| Specs::default().set(key, value));
}

/// Reads what another program prints: a scheduler's clients, or a generator.
pub fn reply(text: &str) {
    assert!(slurm::read_queue(text).count() <= text.lines().count());
    assert!(slurm::read_handle(text).is_none_or(|it| !it.is_empty()));
    assert!(
        Allocation::parse(text, None).is_none_or(|it| it.total().cores >= it.nodes.len() as u64)
    );
    static DESCRIPTIONS: LazyLock<[Description; 5]> = LazyLock::new(|| {
        let all = Schedulers::new(&toml::Table::new()).expect("the built-in descriptions");
        ["pbs", "lsf", "flux", "moab", "sge"].map(|it| all.get(it, None).ok().flatten().expect(it))
    });
    let ticket = Ticket { name: "v1-1".to_owned(), ..Ticket::default() };
    for description in &*DESCRIPTIONS {
        assert!(description.read(text, &[&ticket])[0].0.is_none() || text.contains("v1-1"));
    }
    assert!(allocation::gpus(text).all(|it| it.1 > 0));
    if let Ok((columns, rows)) = generator::read(text) {
        assert!(rows.iter().all(|row| row.values.len() == columns.len()));
    }
}

/// Reads the bytes as each kind of stored file.
pub fn stored(bytes: &[u8]) {
    let (directory, settings) =
        (tempfile::tempdir().expect("a scratch directory"), Settings::default());
    let holding = |name: &str| {
        let path = directory.path().join(name);
        fs::write(&path, bytes).expect("a scratch file");
        path
    };
    let journal = holding("ticket.json");
    let _ = Ticket::load(directory.path());
    let _ = list::read(&journal, |entry| drop(entry.shown()));
    if let Some(stored) = History::read(journal).unwrap_or_default().take("t") {
        stored.outcome.findings().verdicts().for_each(drop);
    }
    holding(MARKER);
    let _ = Results::existing(directory.path()).map(|it| it.as_ref().map(Results::settings));
    holding(&format!("vvtresults.{}.", time::date(0.0, "%Y_%m_%d")));
    let known = || saved::Known::read(directory.path(), &settings).count();
    let target = saved::Target {
        directory: directory.path(),
        date: 0.0,
        tag: None,
        update_days: None,
        facts: None,
    };
    drop(Past::read(directory.path(), &settings, None));
    let before = known();
    let _ = saved::write(&target, &settings, Vec::new());
    assert_eq!(known(), before);
}

/// `tests/cli/headers.rs` does the same for headers, through the command.
#[test]
fn mangled_inputs_never_panic() {
    use rand::RngExt;

    let mut random = testkit_model::Seed(5).stream(0);
    for seed in include_str!("../tests/data/parsed.txt").split("\n\n") {
        for _ in 0..100 {
            let mut bytes = seed.as_bytes().to_vec();
            for _ in 0..random.random_range(1..4) {
                let (at, from) =
                    (random.random_range(0..bytes.len()), random.random_range(0..seed.len()));
                match random.random_range(0..3) {
                    0 => bytes[at] = random.random(),
                    1 if bytes.len() > 1 => drop(bytes.remove(at)),
                    _ => bytes.insert(at, seed.as_bytes()[from]),
                }
            }
            argument(&String::from_utf8_lossy(&bytes));
            reply(&String::from_utf8_lossy(&bytes));
            stored(&bytes);
        }
    }
}
