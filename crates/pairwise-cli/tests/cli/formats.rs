use serde_json::json;

use crate::{piped, run, with_files};

const ODD: &str = "=A: =1+1\nB: -1\nC: -O2\nD: a \"b\", c | <d>_*\nE: @SUM(A1)\n";
const AS_IT_IS: &str = "- /d:; /a:^";

#[test]
fn values_stay_text_in_every_format() {
    let printed = |format: &str| piped(&format!("{AS_IT_IS} {format}"), ODD).stdout;
    assert_eq!(printed("/f:text"), "=A\tB\tC\tD\tE\n=1+1\t-1\t-O2\ta \"b\", c | <d>_*\t@SUM(A1)\n");
    assert_eq!(printed(""), "'=A\tB\tC\tD\tE\n'=1+1\t-1\t-O2\ta \"b\", c | <d>_*\t'@SUM(A1)\n");
    assert_eq!(
        printed("--format csv"),
        "'=A,B,C,D,E\n'=1+1,-1,'-O2,\"a \"\"b\"\", c | <d>_*\",'@SUM(A1)\n"
    );
    assert!(
        printed("--format tsv")
            .ends_with("'=1+1\t-1\t'-O2\t\"a \"\"b\"\", c | <d>_*\"\t'@SUM(A1)\n")
    );
    assert!(
        printed("--format markdown")
            .ends_with("|---|\n| =1+1 | -1 | -O2 | a \"b\", c \\| \\<d\\>\\_\\* | @SUM(A1) |\n")
    );
    let row =
        json!({"=A": "=1+1", "B": "-1", "C": "-O2", "D": "a \"b\", c | <d>_*", "E": "@SUM(A1)"});
    let parsed = |format| serde_json::from_str::<serde_json::Value>(&printed(format)).unwrap();
    assert_eq!(parsed("--format json"), json!([row]));
    assert_eq!(parsed("--format github-matrix"), json!({"include": [row]}));
    assert_eq!(printed("--format github-matrix").lines().count(), 1);
}

#[test]
fn every_table_that_is_printed_can_be_read_back() {
    for format in ["", "/f:text", "--format csv", "--format tsv"] {
        let suite = piped(&format!("{AS_IT_IS} {format}"), ODD).stdout;
        let run = with_files("verify m s /d:; /a:^", &[("m", ODD), ("s", &suite)]);
        assert_eq!(run.code, 0, "{format}: {}{}", run.stdout, run.stderr);
    }
}

#[test]
fn a_budget_reports_the_coverage_reached() {
    let short = run("three_booleans.pict --max-rows 3");
    assert_eq!(short.rows().len(), 3);
    assert!(short.stderr.contains("9 tuples covered (75.0%), 3 missing"), "{}", short.stderr);
    assert_eq!(run("three_booleans.pict --max-rows 9").rows().len(), 4);
    run("three_booleans.pict --max-rows 0").fails(3, &["at least 1"]);
}
