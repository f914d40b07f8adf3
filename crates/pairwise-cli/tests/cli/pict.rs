//! PICT's options and model features.

use crate::{command, finish, piped, run, sorted_lines, with_files};

#[test]
fn options_take_either_prefix_and_case_and_only_once() {
    for option in ["/o:3", "-O:3", "/o:MAX", "--order max", "/o:3 /v /x:2 -p"] {
        assert_eq!(run(&format!("three_booleans.pict {option}")).rows().len(), 8);
    }
    run("three_booleans.pict /o:2 /O:3").fails(3, &["multiple times"]);
    for option in ["/q", "/o", "/c:1", "/d:ab", "/f:xml", "/r:abc"] {
        run(&format!("three_booleans.pict {option}")).fails(3, &[]);
    }
}

#[test]
fn an_absolute_path_is_not_an_option() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/three_booleans.pict");
    assert_eq!(finish(command("/o:1").arg(path).spawn().unwrap()).rows().len(), 2);
}

#[test]
fn separators_and_the_negative_prefix_can_change() {
    let run = piped("- /d:; /a:+ /n:!", "A: 1,5+x; 2; !3\nB; a|b\n");
    assert_eq!(sorted_lines(&run), ["!3\ta|b", "1,5\ta|b", "2\ta|b"]);
    assert_eq!(piped("- /d:space", "A: a  b c\nB: x").rows().len(), 3);
}

#[test]
fn aliases_take_turns_and_constraints_know_the_first() {
    let run = piped("-", "A: one | uno, two\nB: 1, 2, 3, 4\n[A] = \"one\" OR [B] = 1;");
    let count = |name| run.rows().iter().filter(|row| row[0] == name).count();
    assert_eq!([count("one"), count("uno"), count("two")], [2, 2, 1]);
}

#[test]
fn negative_values_stand_alone_and_cover_nothing_else() {
    let run = piped("-", "A: ~-1, 0, 1\nB: ~x, y, z\nIF [A] = -1 THEN [B] = \"y\";");
    assert_eq!(sorted_lines(&run), ["0\ty", "0\tz", "0\t~x", "1\ty", "1\tz", "1\t~x", "~-1\ty"]);
}

#[test]
fn a_result_column_shows_what_the_constraints_decide() {
    let model = "A: 1, 2\nB: x, y\n$R: ok, bad, odd\nIF [A] = 1 THEN [$R] = \"ok\";\nIF [A] = 2 AND [B] = \"x\" THEN [$R] = \"bad\";";
    let run = piped("-", model);
    assert_eq!(sorted_lines(&run), ["1\tx\tok", "1\ty\tok", "2\tx\tbad", "2\ty\t?"]);
    assert_eq!(with_files("verify m s", &[("m", model), ("s", &run.stdout)]).code, 0);
}

#[test]
fn case_matters_only_on_request() {
    let model = "A: x, X\nB: 1\n[A] <> \"x\" OR [B] = 2;";
    piped("-", model).fails(5, &["no row"]);
    assert_eq!(piped("- /c", model).rows(), [["X", "1"]]);
}

#[test]
fn starting_rows_come_first_and_bad_ones_warn() {
    let files = [
        ("m", "A: 1, 2\nB: x, y\n[A] = 1 OR [B] = \"y\";"),
        ("s", "b\tZ\tA\nY\t3\t2\nx\t\t2\nq\t\t1\n"),
    ];
    let run = with_files("m /e:s", &files);
    assert_eq!((run.rows().len(), &run.rows()[0][..], run.rows()[1][0]), (3, &["2", "y"][..], "1"));
    assert!(
        ["`Z` is not a parameter", "no value `q`", "forbid this row"]
            .iter()
            .all(|part| run.stderr.contains(part))
    );
    with_files("m /e:absent", &files).fails(6, &["absent"]);
}

#[test]
fn the_echoed_seed_gives_the_rows_again() {
    let first = run("ordered_chain.pict /r --effort fast");
    let seed = first.stderr.lines().find_map(|line| line.strip_prefix("Used seed: ")).unwrap();
    assert_eq!(run(&format!("ordered_chain.pict /r:{seed} --effort fast")).stdout, first.stdout);
}

#[test]
fn statistics_and_json_are_laid_out_as_picts() {
    assert!(
        run("three_booleans.pict /s")
            .stdout
            .starts_with("Combinations:   12\nGenerated tests:4\nGeneration time:0:00:")
    );
    let rows: serde_json::Value =
        serde_json::from_str(&piped("- /f:JSON", "A: 1\nB: \"x\"").stdout).unwrap();
    assert_eq!(
        rows,
        serde_json::json!([[{"key": "A", "value": "1"}, {"key": "B", "value": "\"x\""}]])
    );
}

#[test]
fn an_empty_or_ragged_file_of_starting_rows_only_warns() {
    for (seed, warning) in [("", "no header"), ("A\tB\nx\tu\tv\ny\tv\n", "has 3 cells")] {
        let run = with_files("m /e:s", &[("m", "A: x, y\nB: u, v"), ("s", seed)]);
        assert!(run.rows().len() == 4 && run.stderr.contains(warning), "{}", run.stderr);
    }
}

#[test]
fn lenient_reading_lets_slips_pass_as_pict_does() {
    for (slip, code, rows) in [
        ("[A] = \"q\" OR [B] = \"u\";", 5, 2),
        ("[A] NOT IN {\"q\"};", 5, 4),
        ("[C] = 1 AND [B] = \"u\";", 5, 4),
        ("{A, C} @ 1", 4, 4),
    ] {
        let model = format!("A: x, y\nB: u, v\n{slip}");
        piped("-", &model).fails(code, &["error"]);
        let run = piped("- --lenient", &model);
        assert!(run.rows().len() == rows && run.stderr.contains("warning"), "{}", run.stderr);
    }
}

#[test]
fn an_alias_in_a_constraint_names_its_value() {
    for test in ["[A] IN {\"z\"}", "\"Z\" = [A]", "[N] = 3", "[N] IN {3}", "NOT [N] <> \"two\""] {
        let model = format!("A: x, y | z\nN: 1, 2 | 3 | two\n{test};");
        assert_eq!(piped("-", model).rows().len(), 2, "{test}");
    }
}

#[test]
fn a_line_may_break_within_is_positive() {
    assert_eq!(piped("-", "A: 1, ~2\nB: x\nIsPositive(\n  A\n);").rows(), [["1", "x"]]);
}
