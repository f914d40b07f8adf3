//! Holds the executor against real Spark, on seeded random queries and rows.
//!
//! The test does nothing unless `NATSYM_TEST_SPARK` lists the homes of Sparks, as `PATH` would.
//! `NATSYM_TEST_QUERIES` sets the number of random queries for each.

use natsym_core::natural::Random;
use natsym_sql::schema::{Type, read_tables};
use natsym_sql::{Case, Value, predict};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::survey::Survey;
use super::{Job, Session};
use crate::{JobOptions, Options, Seed, Spark, TestKind};

/// Every relation has these columns, so that any operator fits on any other.
const COLUMNS: &str = "i INT, d DECIMAL(9,2), s STRING, t DATE";

/// Calls that are always compared, on [`ROWS_FOR_CALLS`] rows. A random query may miss any one.
const CALLS: &[&str] = &[
    "replace(s, 'a', 'aa')",
    "replace(s, ' ')",
    "replace(s, '', '-')",
    "replace('aaa12', 'aa', s)",
    "lpad(s, 6, 'éx')",
    "rpad(s, 6, 'éx')",
    "lpad(s, i)",
    "rpad(s, i, '')",
    "lpad('x', 4, s)",
    "rpad('x', 4, s)",
    "lpad(i, 3, '0')",
    "reverse(s)",
    "reverse(array(i, 7, null))",
];

/// Enough for nearly every pair of the values of `cell`.
const ROWS_FOR_CALLS: usize = 100;

/// A capital letter, how many of its first choices hold no capital and so end the growth, and the
/// choices that may replace it. `I`, `D`, `S`, `T` and `B` are values of the columns' types and
/// booleans, `L` is a value for each column, and `R` is a relation. All other SQL is in lower case.
const GRAMMAR: &[(char, usize, &[&str])] = &[
    (
        'I',
        4,
        &[
            "i",
            "i",
            "2",
            "-1",
            "(I + I)",
            "(I * I)",
            "(I % 3)",
            "abs(I)",
            "length(S)",
            "month(T)",
            "dayofweek(T)",
            "datediff(T, T) % 99",
            "coalesce(I, I)",
            "if(B, I, I)",
            "nullif(I, I)",
            "cast(D as int)",
            "try_cast(S as int)",
            "size(split(S, 'a'))",
            "(select cast(count(i) as int) from b)",
        ],
    ),
    (
        'D',
        3,
        &[
            "d",
            "d",
            "1.50",
            "(D - D)",
            "(D * I)",
            "(D / 7)",
            "try_divide(D, I)",
            "round(D, 1)",
            "case when B then D when B then D end",
            "nvl(D, 0.05)",
        ],
    ),
    (
        'S',
        3,
        &[
            "s",
            "s",
            "'ab'",
            "upper(S)",
            "trim(S)",
            "substr(S, 2, 2)",
            "substr(S, 0, 1)",
            "concat(S, S)",
            "replace(S, 'a', S)",
            "lpad(S, I % 5, S)",
            "rpad(S, 4, '0')",
            "reverse(S)",
            "cast(I as string)",
            "cast(T as string)",
            "named_struct('x', S).x",
        ],
    ),
    (
        'T',
        2,
        &[
            "t",
            "date'2024-02-29'",
            "date_add(T, I % 40)",
            "cast(cast(T as timestamp) as date)",
            "trunc(T, 'month')",
        ],
    ),
    (
        'B',
        2,
        &[
            "(i < 2)",
            "(s is null)",
            "(I = I)",
            "(D >= D)",
            "(S < S)",
            "(T <= T)",
            "(I <=> I)",
            "(B and B)",
            "(B or B)",
            "(not B)",
            "(I in (1, 2, null))",
            "(S like '%a_')",
            "contains(S, 'b')",
            "(D between D and 2)",
            "(cast(D as double) * 2 > I)",
        ],
    ),
    ('L', 0, &["cast(I as int) i, cast(D as decimal(9,2)) d, S s, T t"]),
    (
        'R',
        2,
        &[
            "a",
            "b",
            "(select L from R where B)",
            "(select distinct L from R)",
            "(select * from R union all select * from R)",
            "(select * from R intersect select * from R)",
            "(select * from R except all select * from R)",
            "(select * from R except select * from R)",
            "(select x.i, y.d, y.s, x.t from R x, R y, b z where x.i = y.i and z.d >= x.d)",
            "(select y.i, x.d, x.s, y.t from R x left join R y on x.i = y.i and x.s <> y.s)",
            "(select x.i, y.d, x.s, y.t from R x full join R y on x.s = y.s)",
            "(select x.i, y.d, x.s, y.t from R x right join R y on x.d < y.d)",
            "(select x.* from R x left anti join R y on x.i = y.i)",
            "(select * from R x where exists (select 1 from b y where y.i = x.i and y.d > x.d))",
            "(select * from R where i not in (select i from R where B))",
            "(select * from R x where d >= (select avg(d) from a y where y.s = x.s))",
            "(select cast(count(distinct S) as int) i, cast(avg(D) as decimal(9,2)) d, s, max(T) t from R group by s)",
            "(select cast(sum(I) filter (where B) as int) i, cast(stddev(d) as decimal(9,2)) d, min(s) s, t from R group by rollup(t) having count(1) < 4)",
            "(select cast(count(d) as int) i, cast(median(i) as decimal(9,2)) d, first(s) s, min(t) t from R)",
            "(select rank() over (partition by s order by d desc) i, cast(sum(d) over (order by i) as decimal(9,2)) d, lag(s) over (order by t, i, d, s) s, t from R)",
            "(select ntile(2) over (order by i, d, s, t) i, max(d) over (order by i range between 1 preceding and current row) d, s, \
          min(t) over (order by t desc, i, d, s rows between 1 preceding and 1 following) t from R)",
            "(select dense_rank() over (order by s nulls last) i, d, s, t from R)",
            "(select * from R order by d desc, s limit 2)",
            "(select e i, d, s, t from R lateral view outer explode(if(B, array(I, I), null)) v as e)",
        ],
    ),
];

fn grown(pattern: &str, depth: usize, random: &mut Random) -> String {
    let part = |c: char| match GRAMMAR.iter().find(|it| it.0 == c) {
        Some(&(_, leaves, all)) => {
            let choices = if depth == 0 && leaves > 0 { &all[..leaves] } else { all };
            grown(
                choices.choose(random).unwrap(),
                depth.saturating_sub(usize::from(leaves > 0)),
                random,
            )
        }
        None => c.to_string(),
    };
    pattern.chars().map(part).collect()
}

/// Few values, so that rows tie and match.
fn cell(ty: &Type, random: &mut Random) -> Value {
    let texts: &[&str] = match ty {
        Type::Int(_) => &["0", "1", "2", "-3"],
        Type::Text => &["ab", " a ", "", "12", "éab"],
        Type::Date => &["2024-02-29", "2023-12-31", "1969-07-20"],
        _ => &["1.50", "-0.05", "2.00", "0.00"],
    };
    Value::parse(texts.choose(random).unwrap(), ty)
        .filter(|_| random.random_bool(0.8))
        .unwrap_or_default()
}

#[test]
fn the_executor_agrees_with_spark() {
    let Some(homes) = std::env::var_os("NATSYM_TEST_SPARK") else { return };
    let queries = std::env::var("NATSYM_TEST_QUERIES").map_or(30, |it| it.parse().unwrap());
    let tables =
        read_tables(&format!("CREATE TABLE a ({COLUMNS}); CREATE TABLE b ({COLUMNS})")).unwrap();
    let (folder, mut faults, mut compared, mut runs) =
        (tempfile::tempdir().unwrap(), Vec::new(), 0, 0);
    for (stream, home) in std::env::split_paths(&homes).enumerate() {
        let (spark, mut random) = (Spark::at(&home).unwrap(), Seed(20).stream(stream as u64));
        let (session, path) =
            (Session::start(&spark, &|| false).unwrap(), folder.path().join("query.sql"));
        for number in 0..=queries {
            let is_fixed = number == 0;
            let query = if is_fixed {
                format!("select i, s, {} from a", CALLS.join(", "))
            } else {
                grown("select L from R where B or i is not null", 3, &mut random)
            };
            std::fs::write(&path, &query).unwrap();
            let job = Job::load(&path, &JobOptions::default()).unwrap();
            session.load(&job).unwrap();
            let mut survey = Survey::new(&session, &job, tables.clone());
            let report = match survey.complete(&Options::default(), &|_| ()) {
                Ok(report) => report,
                Err(error) if is_fixed => panic!("{error}"),
                // Spark allows a subquery only in some places.
                Err(_) => continue,
            };
            let program = report.program(&survey.tables).unwrap();
            for _ in 0..3 {
                let rows = |table: &natsym_sql::schema::Table| {
                    (0..if is_fixed { ROWS_FOR_CALLS } else { random.random_range(1..7) })
                        .map(|_| table.columns.iter().map(|it| cell(&it.ty, &mut random)).collect())
                        .collect()
                };
                let tables = Vec::from_iter(survey.tables.iter().map(rows));
                let case = Case {
                    kind: TestKind::Path,
                    predictions: predict(&program, &session, &tables),
                    tables,
                    goals: Vec::new(),
                };
                let confirmed = session.confirm(&case, &survey, &report).unwrap();
                let is_compared = !case.predictions.is_empty()
                    && confirmed.test.results.iter().any(|it| !it.lines.is_empty());
                assert!(is_compared || !is_fixed, "one of CALLS throws, so none is compared");
                runs += 1;
                compared += usize::from(is_compared);
                faults.extend(
                    confirmed
                        .disagreement
                        .map(|how| format!("{spark}: {query}\n{:?}\n{how}", confirmed.test.inputs)),
                );
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(
        runs >= queries * 2 && compared * 2 > runs,
        "only {compared} of {runs} runs had rows to compare"
    );
}
