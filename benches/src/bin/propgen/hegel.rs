//! The challenges and needles under hegeltest, which builds too slowly to be a default peer.

use std::any::{Any, TypeId};
use std::panic::{self, AssertUnwindSafe};

use hegel::generators::{default, integers, vecs};
use hegel::{HealthCheck, Hegel, Phase, Settings, TestCase, Verbosity};

use crate::properties::{Expr, Heap, sum};
use crate::search::{Found, Property};

fn between<T: hegel::generators::Integer>(case: &TestCase, min: T, max: T) -> T {
    case.draw_silent(integers().min_value(min).max_value(max))
}

fn expression(case: &TestCase, depth: u32) -> Expr {
    let part = || Box::new(expression(case, depth - 1));
    match if depth == 0 { 0 } else { between(case, 0, 2) } {
        0 => Expr::Int(case.draw_silent(default::<i32>())),
        1 => Expr::Add(part(), part()),
        _ => Expr::Div(part(), part()),
    }
}

fn heap(case: &TestCase, least: i32, depth: u32) -> Heap {
    Heap((depth > 0 && between(case, 0, 3) > 0).then(|| {
        let key = between(case, least, i32::MAX);
        Box::new((key, heap(case, key, depth - 1), heap(case, key, depth - 1)))
    }))
}

/// The input of the task `name`: its own generator, or else its type's default one.
fn input<T: 'static>(name: &str, case: &TestCase) -> Box<dyn Any> {
    use hegel::generators::Generator;
    macro_rules! defaults {
        ($($type:ty),*) => {
            $(if TypeId::of::<T>() == TypeId::of::<$type>() { Box::new(case.draw_silent(default::<$type>())) } else)*
            { panic!("`{name}` has no generator") }
        };
    }
    match name {
        "bound5" => Box::new(
            [(); 5].map(|()| case.draw_silent(default::<Vec<i16>>().filter(|v| sum(v) < 256))),
        ),
        "lengthlist" => {
            let (length, items) =
                (between(case, 1, 100), integers::<i32>().min_value(0).max_value(1000));
            Box::new(case.draw_silent(vecs(items).min_size(length).max_size(length)))
        }
        "calculator" => Box::new(expression(case, 5)),
        "coupling" => Box::new(case.draw_silent(vecs(integers::<usize>().max_value(10)))),
        "deletion" => {
            Box::new((case.draw_silent(default::<Vec<i32>>()), between(case, 0, 10usize)))
        }
        "diff_zero" | "diff_small" | "diff_one" => {
            Box::new((between(case, 1, i32::MAX), between(case, 1, i32::MAX)))
        }
        "binheap" => Box::new(heap(case, 0, 4)),
        _ => {
            defaults!(
                i16,
                i32,
                i64,
                u32,
                u64,
                u128,
                f32,
                f64,
                String,
                Vec<bool>,
                Vec<u8>,
                Vec<u16>,
                Vec<i32>,
                Vec<u64>,
                Vec<Vec<i32>>,
                (i32, i32),
                (i64, i64),
                (u64, u64),
                (u32, u32, u32),
                (String, String)
            )
        }
    }
}

pub fn search<T: 'static>(
    name: &str,
    seed: u64,
    shrinks: bool,
    property: Property<'_, T>,
) -> Found<T> {
    let mut found: Found<T> = None;
    // The last run is that of the reported value.
    let test = |case: TestCase| {
        let value: T = *input::<T>(name, &case).downcast().expect("the task's own type");
        found.iter_mut().for_each(|found| found.1 += 1);
        if !property(&value).unwrap_or_else(|| case.reject()) {
            found = Some((value, found.as_ref().map_or(0, |found| found.1)));
            panic!("the property does not hold");
        }
    };
    let settings = Settings::new().seed(Some(seed)).database(None).verbosity(Verbosity::Quiet);
    let phases = [Phase::Generate].into_iter().chain(shrinks.then_some(Phase::Shrink));
    let settings = settings.phases(phases).suppress_health_check(HealthCheck::all());
    _ = panic::catch_unwind(AssertUnwindSafe(|| Hegel::new(test).settings(settings).run()));
    found
}
