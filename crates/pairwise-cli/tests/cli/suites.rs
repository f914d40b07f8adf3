//! The subcommands that read a suite or values.

use crate::{Run, piped, with_files};

const MODEL: &str =
    "OS: win, mac\nZoom: 0.5, 1000\nDark: true, false\nIF [OS] = \"mac\" THEN [Zoom] = 0.5;\n";
const SUITE: &str = "OS\tZoom\tDark\nwin\t0.5\ttrue\nwin\t1000\tfalse\nwin\t1000\ttrue\nmac\t0.5\ttrue\nmac\t0.5\tfalse\n";

fn on(arguments: &str, suite: &str) -> Run {
    with_files(arguments, &[("m", MODEL), ("s", suite)])
}

#[test]
fn spreadsheet_exports_verify_as_the_clean_file_does() {
    let clean = on("verify m s", SUITE);
    assert_eq!(
        (clean.code, &*clean.stdout),
        (
            0,
            "complete: 5 rows, 0 invalid; 11 of 11 tuples covered (100.0%), 0 missing, 1 impossible\n"
        )
    );
    let german = "\u{feff}sep=;\r\nTests for OS, May;;;\r\n;;;\r\nNote;dark ;\"ZOOM\";OS\r\n\"a;\r\nb\";TRUE;0,5;win\r\n;FALSE;1,000.00;Win\r\n\r\n\
                  ;TRUE;1E3;win;\r\n;TRUE;.5; mac\r\n;FALSE;0,50;mac";
    for export in
        [german, &SUITE.replace('\t', ","), &SUITE.replace('\n', "\r"), &SUITE.replace('\t', ", ")]
    {
        assert_eq!(on("verify m s", export).stdout, clean.stdout, "{export}");
    }
}

#[test]
fn verify_lists_invalid_rows_and_missing_tuples() {
    let suite = SUITE.replace("mac\t0.5\tfalse", "mac\t1000\tfalse\n\nbsd\t0.5\ttrue\nwin\t\ttrue");
    let run = on("verify m s", &suite);
    let expected = "invalid: s:6: breaks: IF [OS] = \"mac\" THEN [Zoom] = 0.5\ninvalid: s:8: `OS` has no value `bsd`\n\
                    invalid: s:9: the cell for `Zoom` is empty\nmissing: OS=mac, Dark=false\nmissing: Zoom=0.5, Dark=false\nnot complete: 7 rows, 3 invalid; 9 of 11";
    assert!(run.code == 1 && run.stdout.starts_with(expected), "{}", run.stdout);
    let report: serde_json::Value =
        serde_json::from_str(&on("verify m s --format json", &suite).stdout).unwrap();
    assert_eq!(
        (&report["missing_tuples"][0]["OS"], &report["invalid_rows"][1]["line"]),
        (&"mac".into(), &8.into())
    );
    assert_eq!(on("verify m s /o:3", SUITE).code, 1);
}

#[test]
fn a_file_that_cannot_be_the_suite_is_refused() {
    on("verify m s", "a\tb\n1\t2\n").fails(6, &["no header"]);
    on("verify m s", &SUITE.replace("Dark", "Darc")).fails(6, &["no column `Dark`", "`Darc`"]);
    on("verify m s", "OS,Zoom,Dark,os\n").fails(6, &["twice"]);
    on("extend m s", "OS,Zoom,Dark,Note\nwin,0.5,true,\"5 inch\nmac,0.5,true,\n")
        .fails(6, &["s:2:1", "never closed"]);
    on("verify m s", "OS,Zoom,Dark\nwin,0,5,true\n").fails(6, &["s:2:1", "4 cells"]);
}

#[test]
fn extend_keeps_valid_rows_and_adds_the_fewest() {
    assert_eq!(on("extend m s", SUITE).stdout, SUITE);
    let old = "Note,OS,Zoom\nfirst,win,1000\ngone,bsd,0.5\nbroken,mac,1000\n\"la\nst\",mac,0.5\n";
    let run = on("extend m s --keep-columns", old);
    let rows = run.rows();
    assert_eq!(
        (rows.len(), rows[0][1], rows[0][3], rows[1][0], rows[1][3], rows[2][3]),
        (5, "1000", "first", "mac", "la st", "")
    );
    assert!(
        run.stderr.contains("kept 2 of 4 rows")
            && run.stderr.contains("s:3:1")
            && run.stderr.contains("s:4:1")
    );
    assert_eq!(on("verify m s", &run.stdout).code, 0);

    let aliased = "A\tB\nuno\t1\nuno\t2\n";
    assert_eq!(
        with_files("extend m s", &[("m", "A: one | uno\nB: 1, 2"), ("s", aliased)]).stdout,
        aliased
    );
}

#[test]
fn explain_gives_a_row_or_the_constraints() {
    assert_eq!(piped("explain - os=MAC Dark=false", MODEL).rows(), [["mac", "0.5", "false"]]);
    let forbidden = piped("explain - OS=mac Zoom=1e3", MODEL);
    assert!(
        forbidden.code == 1 && forbidden.stdout.contains("4 | IF [OS] = \"mac\""),
        "{}",
        forbidden.stdout
    );
    piped("explain - OS=max", MODEL).fails(3, &["did you mean `mac`"]);
    piped("explain - Zom=1", MODEL).fails(3, &["did you mean `Zoom`"]);
    piped("explain - OS", MODEL).fails(3, &["NAME=VALUE"]);
}

#[test]
fn locate_ranks_suspects_and_proposes_rows() {
    let marked = |name: &str, verdicts: [&str; 5]| {
        SUITE
            .lines()
            .zip([name].into_iter().chain(verdicts))
            .map(|(row, verdict)| format!("{row}\t{verdict}\n"))
            .collect::<String>()
    };
    let results = marked("Result", ["FAIL", "pass", "ok", "Passed", "pass"]);
    let report = on("locate m s", &results).stdout;
    assert!(report.contains("Cause 1:\n  OS=win, Zoom=0.5  (1 failure)"), "{report}");
    assert_eq!(on("locate m s --next", &results).rows(), [["win", "0.5", "false"]]);
    assert_eq!(on("locate m s", &marked("Failed?", ["1", "0", "0", "no", "FALSE"])).stdout, report);
    let json: serde_json::Value =
        serde_json::from_str(&on("locate m s --format json", &results).stdout).unwrap();
    assert_eq!(json["suspects"][0]["values"]["Zoom"], "0.5");
    on("locate m s", &marked("Result", ["1", "0", "0", "0", "0"]))
        .fails(6, &["no column holds verdicts"]);
    on("locate m s", &marked("Result", ["fail", "pass", "pas", "", ""]))
        .fails(6, &["s:4:1", "`pas` is no verdict"]);
}

fn small(arguments: &str, suite: &str) -> Run {
    with_files(arguments, &[("m", "A: 1, 2\nB: x, y"), ("s", suite)])
}

#[test]
fn a_notes_column_is_not_taken_for_the_verdicts() {
    let results = "A,B,R,Notes\n1,x,pass,\n1,y,flaky,\n2,x,fail,\n2,y,pass,ok";
    small("locate m s", results).fails(6, &["`flaky` is no verdict"]);
}

#[test]
fn a_stray_quote_does_not_swallow_rows() {
    for rest in ["\"fine\"", "\"fine"] {
        let suite = format!("A,B,Note\n1,x,\"oops\n2,y,{rest}\n1,y,\n2,x,");
        small("verify m s", &suite).fails(6, &["s:2:1", "never closed"]);
    }
}

#[test]
fn notes_come_through_extend_whole() {
    let suite = "A\tB\t\n1\tx\t\"a\tb\n\"\"c\"\"\"\n1\ty\t\n2\tx\t\n2\ty\t\n";
    let with_footer = format!("{suite}\t\tTotal 4\n");
    assert_eq!(small("extend m s --keep-columns --format tsv", &with_footer).stdout, suite);
    assert_eq!(small("verify m s", &with_footer).code, 0);
}

#[test]
fn numbers_that_may_be_other_values_are_not_taken_silently() {
    let verify = |model, suite| with_files("verify m s", &[("m", model), ("s", suite)]);
    assert!(verify("V: 3.1", "V\n3.10").stderr.contains("`3.10` is taken for the value `3.1`"));
    assert_eq!(verify("A: 100\nB: x", "A;B\n0,100;x").code, 1);
}

#[test]
fn suites_of_odd_models_verify() {
    for model in
        ["A: ,x\nB: ,y", "A: A, x\nB: B, y", "A: Pro|Any, Home|Any\nB: x, y", "A: \"a, \"b\"\nB: x"]
    {
        let run = with_files("verify m s", &[("m", model), ("s", &piped("-", model).stdout)]);
        assert_eq!(run.code, 0, "{model}: {}", run.stdout);
    }
}

#[test]
fn explain_shows_the_result_that_was_asked_for() {
    let model = "A: 1, 2\n$R: ok, bad\nIF [A] = 1 THEN [$R] = \"ok\";";
    assert_eq!(piped("explain - $R=bad", model).rows(), [["2", "bad"]]);
}

#[test]
fn accents_and_thousands_are_read_however_they_are_saved() {
    let verify = |suite| {
        with_files("verify m s /o:1", &[("m", "Thé: café\nN: 1, 1000, 2500.5"), ("s", suite)])
    };
    assert_eq!(verify("The\u{301};N\ncafe\u{301};1\nCAFÉ;1\u{a0}000\ncafé;2.500,5").code, 0);
    let unclear = verify("Thé;N\ncafé;1.000").stdout;
    assert!(unclear.contains("no value `1.000` (a spreadsheet may have respelt it)"), "{unclear}");
}

#[test]
fn a_suite_with_too_many_columns_is_refused() {
    on("verify m s", &format!("OS{}", ",x".repeat(100_000))).fails(6, &["100000 columns"]);
}

#[test]
fn mangled_suites_are_read_or_refused_with_a_reason() {
    use propgen::{Runner, element};
    let results = SUITE.replace("Dark", "Dark\tResult").replace("e\n", "e\tfail\n");
    Runner::new().seed(0).cases(150).regressions(false).check(|source| {
        let mut text = Vec::from_iter(results.chars());
        for _ in 0..source.draw(1..6) {
            let place = source.draw(0..text.len());
            text[place] = source.draw(element("\"',;\t\r\n .0é\0\u{feff}".chars()));
        }
        let arguments =
            source.draw(element(["verify m s", "locate m s", "extend m s --keep-columns"]));
        let run = on(arguments, &String::from_iter(text));
        assert!(run.code <= 1 || run.code == 6 && run.stderr.contains("s:"), "{}", run.stderr);
    });
}

#[test]
fn a_byte_order_mark_may_start_a_later_line() {
    assert_eq!(on("verify m s", &format!("\u{feff}{SUITE}\u{feff}{SUITE}")).code, 0);
    let run = on("verify m s", &format!("{SUITE}\u{feff}"));
    assert!(
        run.stdout.starts_with("invalid: s:7: `OS` has no value `\\u{feff}`"),
        "{}",
        run.stderr
    );
}
