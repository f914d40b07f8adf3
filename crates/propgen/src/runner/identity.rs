//! What a property is called, in files, in replay lines and between processes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::Location;
use std::thread;

use super::Runner;

pub(super) struct Identity {
    /// Safe in a file's name and in a shell.
    pub name: String,
    /// The test's name, as the harness knows it.
    pub test: Option<String>,
    /// Tells this run from all others in the test.
    pub call: String,
}

type Place = &'static Location<'static>;

thread_local! {
    /// By function, the places that have started a run, and how many each has started.
    static CALLS: RefCell<BTreeMap<String, Vec<(Place, usize)>>> = const { RefCell::new(BTreeMap::new()) };
}

impl Identity {
    #[track_caller]
    pub fn new(runner: &Runner, closure: &str) -> Self {
        let place = Location::caller();
        let path = runner.test_path.as_deref();
        let function = path
            .or(closure.split("::{{").next())
            .unwrap_or(closure)
            .replace("r#", "")
            .replace('&', "");
        let thread = thread::current().name().filter(|&name| name != "main").map(str::to_owned);
        let test = path.and_then(|path| Some(path.split_once("::")?.1.to_owned())).or(thread);
        let base = runner.name.clone().unwrap_or_else(|| match &test {
            // A helper may run the properties of many tests.
            Some(test) if !function.ends_with(&test.replace("r#", "")) => {
                format!("{function}::{test}")
            }
            _ => function,
        });
        let (nth, count) = CALLS.with_borrow_mut(|calls| {
            let places = calls.entry(base.clone()).or_default();
            let nth = places.iter().position(|known| known.0 == place).unwrap_or_else(|| {
                places.push((place, 0));
                places.len() - 1
            });
            places[nth].1 += 1;
            (nth, places[nth].1)
        });
        let mut name = base
            .replace("::", ".")
            .replace(|it: char| !it.is_alphanumeric() && !"._-".contains(it), "_");
        if nth > 0 && runner.name.is_none() {
            name += &format!("-{}", nth + 1);
        }
        Self { call: format!("{name} {nth} {count}"), name, test }
    }
}
