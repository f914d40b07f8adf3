//! What a property is called, in files, in replay lines and between processes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::Location;
use std::thread;

use testkit_model::CharBoundary;

use super::Runner;
use super::package::Package;
use super::site::Site;
use crate::choice::hash_text;

/// The most bytes in a file's name on common systems, less those of its extension.
const LONGEST_NAME: usize = 251;

pub(crate) struct Identity {
    /// Safe in a file's name and in a shell.
    pub name: String,
    /// The test's name, as the harness knows it.
    pub test: Option<String>,
    /// Tells this run from all others in the test.
    pub call: String,
    /// The property is known to be in a test of Rust's own harness.
    pub is_test: bool,
    /// The test may run this property again with other generators, and panics if one run fails.
    pub may_repeat: bool,
    pub package: Package,
    site: Option<&'static Site>,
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
        let path = runner.site.map(|site| site.path);
        let function = path
            .or(closure.split("::{{").next())
            .unwrap_or(closure)
            .replace("r#", "")
            .replace('&', "");
        let thread = thread::current().name().filter(|&name| name != "main").map(str::to_owned);
        let test = path.and_then(|path| Some(path.split_once("::")?.1.to_owned())).or(thread);
        let is_test = test.as_ref().is_some_and(|test| function.ends_with(&test.replace("r#", "")));
        let package = Package::find(runner.site, place.file(), &function);
        let base = runner.name.clone().unwrap_or_else(|| match &test {
            // A helper may run the properties of many tests.
            Some(test) if !is_test => format!("{function}::{test}"),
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
        let mut name = file_safe(&base);
        if nth > 0 && runner.name.is_none() {
            name += &format!("-{}", nth + 1);
        }
        if name.len() > LONGEST_NAME {
            // The end has the test's name, by which a file is known to be in use.
            let (head, tail) = (name.floor_boundary(60), name.ceil_boundary(name.len() - 120));
            name = format!("{}_{:016x}_{}", &name[..head], hash_text(&name), &name[tail..]);
        }
        let call = format!("{name} {nth} {count}");
        Self { call, name, test, is_test, may_repeat: false, package, site: runner.site }
    }

    pub fn command(&self) -> String {
        self.package.command(self.site, self.test.as_deref())
    }
}

pub(super) fn file_safe(path: &str) -> String {
    path.replace("::", ".").replace(|it: char| !it.is_alphanumeric() && !"._-".contains(it), "_")
}
