//! Faulty versions of a job, each made by one edit of its text. It shares no code with natsym.

use regex_lite::{Captures, Regex};

pub const KINDS: [&str; 7] =
    ["predicate", "constant", "column", "delimiter", "offset", "join", "operator"];

pub struct Mutant {
    pub kind: &'static str,
    pub edit: String,
    pub source: String,
}

type Edit = fn(&Captures<'_>) -> Vec<String>;

fn neighbours(number: &str) -> impl Iterator<Item = u64> {
    let number: u64 = number.parse().unwrap_or(0);
    [number.checked_sub(1), Some(number + 1)].into_iter().flatten()
}

fn others(choices: &[&str], present: &str) -> Vec<String> {
    choices.iter().filter(|it| **it != present).map(|it| format!(" {it} ")).collect()
}

#[rustfmt::skip]
const EDITS: &[(&str, &str, Edit)] = &[
    ("predicate", r#" (<|<=|>|>=|==|!=) ([^"])"#, |it| others(&["<", "<=", ">", ">=", "==", "!="], &it[1]).into_iter().map(|sign| sign + &it[2]).collect()),
    ("predicate", r#" == ""#, |_| vec![r#" != ""#.into()]),
    ("predicate", r#"\.equals\(("[^"]*")\)"#, |it| vec![format!("{}.unary_!", &it[0])]),
    ("predicate", r" (&&|\|\|)\s", |it| others(&["&&", "||"], &it[1])),
    ("constant", r"( [<>=!]=? | [*+] )(\d+)", |it| neighbours(&it[2]).map(|number| format!("{}{number}", &it[1])).collect()),
    ("constant", r#"(equals\(| == )"([^"]*)""#, |it| vec![format!("{}\"{}x\"", &it[1], &it[2])]),
    ("column", r#"(","\)|cols|item|sale)\((\d+)\)"#, |it| neighbours(&it[2]).map(|index| format!("{}({index})", &it[1])).collect()),
    ("column", r"\._([12])\b", |it| vec![format!("._{}", if &it[1] == "1" { 2 } else { 1 })]),
    ("column", r"=> \(([\w.]+), ([\w.]+)\)", |it| vec![format!("=> ({}, {})", &it[2], &it[1])]),
    ("delimiter", r#"split\(","\)"#, |_| vec![r#"split(":")"#.into(), r#"split("-")"#.into()]),
    ("offset", r"substring\((\d+), (\d+)\)", |it| {
        let starts = neighbours(&it[1]).map(|from| format!("substring({from}, {})", &it[2]));
        starts.chain(neighbours(&it[2]).map(|until| format!("substring({}, {until})", &it[1]))).collect()
    }),
    ("join", r"\.join\((\w+)\)", |it| vec![
        format!(".leftOuterJoin({}).mapValues(v => (v._1, v._2.orNull))", &it[1]),
        format!(".rightOuterJoin({}).mapValues(v => (v._1.orNull, v._2))", &it[1]),
    ]),
    ("operator", r#"([^"]) ([-+*/]) ([^"])"#, |it| others(&["+", "-", "*", "/"], &it[2]).into_iter().map(|sign| format!("{}{sign}{}", &it[1], &it[3])).collect()),
];

pub fn mutants(source: &str) -> Vec<Mutant> {
    let mut mutants = Vec::new();
    for &(kind, pattern, edit) in EDITS {
        for found in Regex::new(pattern).expect("the pattern is valid").captures_iter(source) {
            let span = found.get(0).map_or(0..0, |it| it.range());
            let line = source[..span.start].lines().count();
            mutants.extend(edit(&found).into_iter().map(|new| Mutant {
                kind,
                edit: format!("line {line}: `{}` to `{}`", found[0].trim(), new.trim()),
                source: [&source[..span.start], &new, &source[span.end..]].concat(),
            }));
        }
    }
    mutants
}
