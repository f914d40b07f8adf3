//! Inputs on which a shortcut decides, or a limit. A quadratic method would take minutes on these.

use pattern_match::{DifferenceKind, ErrorKind, Pattern};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

#[test]
fn stray_lines_in_a_long_loop_are_the_only_differences() {
    let output = lines(100_000, |at| if at % 100 == 7 { "stray" } else { "t 1.5" }.into());
    for source in ["%* t %f\nend", "%(repeat 1 *)\nt %f\n%(end)\nend"] {
        let error = Pattern::new(source).unwrap().matches(output.clone() + "end").unwrap_err();
        let found: Vec<_> = error.differences().iter().map(|it| it.output_line).collect();
        assert!(found == Vec::from_iter((8..100_000).step_by(100)), "{source}: {}", found.len());
    }
}

#[test]
fn a_change_to_every_line_is_reported_and_blessed_line_by_line() {
    let pattern = Pattern::new(&lines(3000, |at| format!("cell {at} %f{{< this 2}} ok"))).unwrap();
    let output = lines(3000, |at| format!("cell {at} 1.5 fine"));
    let error = pattern.matches(&output).unwrap_err();
    assert!(error.differences().iter().all(|it| it.kind == DifferenceKind::Changed));
    assert!(pattern.bless(&output).unwrap() == pattern.source().replace("ok", "fine"));
}

#[test]
fn long_patterns_with_many_readings_match() {
    let (count, cell) = (20_000, |at| format!("cell {at} 1.5"));
    let each = |prefix| lines(count, |at| format!("{prefix}cell {at} %f"));
    for (source, output) in [
        (each("%? "), lines(count / 2, |at| cell(2 * at))),
        (format!("%u[id]\n{}%u[= id]", each("%...\n")), format!("7\n{}7", lines(count, cell))),
        (
            format!("%...\n%(unordered)\n{}%(end)\n%...", each("")),
            format!("cell 1 2\n{}", lines(count, |at| cell(at * 7919 % count))),
        ),
    ] {
        let pattern = Pattern::new(&source).unwrap();
        assert!(pattern.is_match(&output).unwrap());
        assert!(!pattern.is_match(output.replace("cell 500 1.5", "cell 500 x")).unwrap());
    }
}

#[test]
fn past_a_limit_is_an_error() {
    let long = format!("%d{{+ {}}}", "1 ".repeat(40_000));
    assert!(Pattern::new(&long).unwrap_err().to_string().contains("64 KiB"));
    let rival = Pattern::new("%<any>%s{string=? this \"b\"}%<any>").unwrap();
    assert_eq!(rival.matches("a".repeat(100_000)).unwrap_err().kind(), ErrorKind::Limit);
    assert!(!Pattern::new("%<any>%f!").unwrap().is_match("1".repeat(300_000)).unwrap());
    #[cfg(unix)]
    assert_eq!(Pattern::from_file("/dev/zero").unwrap_err().kind(), ErrorKind::Limit);
}
