use serde_json::json;

use crate::{command, finish, piped, run, with_files};

const ODD: &str = "=A: =1+1\nB: -1\nC: -O2\nD: a \"b\", c | <d>_*\nE: @SUM(A1)\n";
const AS_IT_IS: &str = "- /d:; /a:^";

#[test]
fn values_stay_text_in_every_format() {
    let printed = |format: &str| piped(&format!("{AS_IT_IS} {format}"), ODD).stdout;
    assert_eq!(printed("/f:text"), "=A\tB\tC\tD\tE\n=1+1\t-1\t-O2\ta \"b\", c | <d>_*\t@SUM(A1)\n");
    assert_eq!([printed(""), printed("--format tsv")], [printed("/f:text"), printed("/f:text")]);
    assert_eq!(
        printed("--format csv"),
        "'=A,B,C,D,E\n'=1+1,-1,'-O2,\"a \"\"b\"\", c | <d>_*\",'@SUM(A1)\n"
    );
    assert!(
        printed("--format markdown")
            .ends_with("|---|\n| =1+1 | -1 | -O2 | a \"b\", c \\| \\<d\\>\\_\\* | @SUM(A1) |\n")
    );
    let row =
        json!({"=A": "=1+1", "B": "-1", "C": "-O2", "D": "a \"b\", c | <d>_*", "E": "@SUM(A1)"});
    let parsed = |format| serde_json::from_str::<serde_json::Value>(&printed(format)).unwrap();
    assert_eq!(parsed("--format json"), json!([row]));
    assert_eq!(parsed("--format github-matrix")["include"][0]["D"], row["D"]);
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

#[test]
fn a_matrix_has_booleans_and_the_numbers_that_keep_their_spelling() {
    let model = "A: true, FALSE, 0, 3.1, 3.10, 007, 1e3, inf, 12345678901234567, ~-1";
    let printed = piped("- --format github-matrix", model).stdout;
    let matrix: serde_json::Value = serde_json::from_str(&printed).unwrap();
    let rows = matrix["include"].as_array().unwrap();
    let expected =
        json!([true, false, 0, 3.1, "3.10", "007", "1e3", "inf", "12345678901234567", -1]);
    for value in expected.as_array().unwrap() {
        assert!(rows.contains(&json!({"A": value})), "{value} is not in {printed}");
    }
}

#[test]
fn a_workbook_holds_text_cells_and_is_read_back() {
    use calamine::{Data, Reader};
    let folder = tempfile::tempdir().unwrap();
    let within = |arguments: &str| command(arguments).current_dir(&folder).spawn().unwrap();
    std::fs::write(folder.path().join("m"), "A: =1+1, 3.10, 3.1\nB: \"x\"; y, 1-2\n").unwrap();
    let bytes = within("m --format xlsx").wait_with_output().unwrap().stdout;
    let mut book = calamine::Xlsx::new(std::io::Cursor::new(&bytes)).unwrap();
    let cells = book.worksheet_range_at(0).unwrap().unwrap();
    assert_eq!(cells.get_size(), (7, 2));
    assert!(cells.cells().all(|cell| matches!(cell.2, Data::String(_))));
    std::fs::write(folder.path().join("s.xlsx"), &bytes).unwrap();
    assert!(finish(within("verify m s.xlsx")).stdout.starts_with("complete: 6 rows"));
    assert!(finish(within("extend m s.xlsx")).stderr.contains("kept 6 of 6"));
    std::fs::write(folder.path().join("s.xlsx"), &bytes[..bytes.len() / 2]).unwrap();
    finish(within("verify m s.xlsx")).fails(6, &["cannot read s.xlsx as xlsx"]);
}

#[test]
fn a_typed_workbook_is_read_from_the_sheet_that_has_the_header() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("m"), "A: 1, 2.5\nB: true, false\n").unwrap();
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write(0, 0, "notes").unwrap();
    let sheet = book.add_worksheet();
    sheet.write_row(2, 1, ["A", "B", "result"]).unwrap();
    sheet.write_column(3, 1, [1.0, 1.0, 2.5, 2.5]).unwrap();
    sheet.write_column(3, 2, [true, false, true, false]).unwrap();
    sheet.write_column(3, 3, ["pass", "pass", "pass", "fail"]).unwrap();
    book.save(folder.path().join("s.xlsx")).unwrap();
    let run = finish(command("locate m s.xlsx").current_dir(&folder).spawn().unwrap());
    assert!(run.stdout.contains("A=2.5, B=false"), "{}{}", run.stdout, run.stderr);
}
