//! Blessing never weakens a test.

use pattern_match::{BlessOptions, ErrorKind, Pattern, unified_diff};
use propgen::Source;

use crate::properties::check;

pub fn dropping() -> BlessOptions {
    BlessOptions::default().drop_checks(true).empty_output(true)
}

fn bless(pattern: &str, output: &str) -> Option<String> {
    let outcome = Pattern::new(pattern).unwrap().bless(output);
    outcome.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Refused)).ok()
}

#[test]
fn a_check_stays_with_its_value() {
    let errors = "errors: %u{zero? this}\n";
    for (pattern, output, expected) in [
        (errors, "errors: 0, warnings: 3", "errors: %u{zero? this}, warnings: 3\n"),
        (errors, "warnings: 3, errors: 0", "warnings: 3, errors: %u{zero? this}\n"),
        (errors, "errors =  0", "errors =  %u{zero? this}\n"),
        (errors, "start\nerrors: 0\nend", "start\nerrors: %u{zero? this}\nend\n"),
        ("%u{zero? this} errors", "3 notes, 0 errors", "3 notes, %u{zero? this} errors\n"),
        ("took %f{< this 2} s", "took 1.5 seconds", "took %f{< this 2} seconds\n"),
        ("i %u{< this 5} r %f", "i 1 norm 2", "i %u{< this 5} norm %f\n"),
        ("was %f[err]", "error 16", "error %f[err]\n"),
        ("i %u[i] r %f", "i 1 dt 0.5 r 2", "i %u[i] dt 0.5 r %f\n"),
        ("res %f{< this 1}", "first res 9\nres 0.5", "first res 9\nres %f{< this 1}\n"),
        ("a %u[a]\nb\n", "b\nb\na 1", "b\nb\na %u[a]\n"),
        (
            "%+ iter %u res %f[+ r]",
            "iter 1 res 0.1 dt 0.5\niter 2 res 0.01 dt 0.25",
            "%+ iter %u res %f[+ r] dt %<number>\n",
        ),
        ("%* t %u[+ t]\nz", "t 1 a b c d e f g\nz", "%* t %u[+ t] a b c d e f g\nz"),
    ] {
        assert_eq!(bless(pattern, output).as_deref(), Some(expected), "{pattern} on {output}");
    }
}

#[test]
fn what_would_weaken_a_test_is_refused() {
    let errors = "errors: %u{zero? this}";
    for (pattern, output) in [
        (errors, "errors: 7, warnings: 0"),
        (errors, "warnings: 0, errors: 7"),
        (errors, "warnings: 0"),
        (errors, "errors: 0 7"),
        (errors, "ignored errors: 0, fatal errors: 7"),
        (errors, "errors: 7\nerrors: 0"),
        (errors, "errors: many"),
        (errors, "Segmentation fault"),
        (errors, ""),
        ("done", " \n"),
        ("took %f{< this 2} s", "took 1.5 min"),
        ("took %f{< this 2} ms at step %u", "took 1.5 s at step 3"),
        ("peak %u{< this 900} MB", "peak 3GB"),
        ("kinetic energy %f[e]", "potential energy 1.5"),
        ("found %u{zero? this} errors", "found 0 warnings and 7 errors"),
        ("%u{zero? this} errors", "0 warnings"),
        ("%f %f{< this 1}", "3 0.5 9"),
        ("%? errors: %u{zero? this}", "errors: 7, warnings: 0, notes: 3, hints: 1, files: 2"),
        ("a\ne %f[energy]\nb", "a\nb"),
        ("%(repeat 1 *)\nt %u{< this 5}\n%(end)\nend", "end"),
        ("%(repeat 2 2)\nstep\nt %u{< this 5}\n%(end)", "step\nt 1\nstep"),
        ("part A\ne %u{zero? this}\npart B\ne %u", "part B\ne 0\npart A\ne 7"),
    ] {
        assert_eq!(bless(pattern, output), None, "{pattern} on {output}");
    }
}

#[test]
fn dropping_is_listed_and_never_hides_a_failure() {
    let pattern = Pattern::new("a\nerrors: %u{zero? this}\nt %f[t] s\n").unwrap();
    let blessing = pattern.bless_with("a\nt 1.5 s", &dropping()).unwrap();
    assert_eq!(blessing.text, "a\nt %f[t] s\n");
    assert_eq!(blessing.dropped, ["pattern:2: `%u{zero? this}`: its line is gone"]);
    assert_eq!(pattern.bless_with("", &dropping()).unwrap().dropped.len(), 2);
    assert!(pattern.bless_with("a\nerrors: 7, warnings: 0", &dropping()).is_err());
}

#[test]
fn placeholders_survive_on_a_long_line() {
    let line = |part: &dyn Fn(usize) -> String| (0..2000).map(part).collect::<String>() + "\n";
    let pattern = line(&|at| format!("k{at}=%u "));
    for edit in [|it: &str| it.replace("k5=", "q5="), |it: &str| it.replace(" k", ", k")] {
        let blessed = bless(&pattern, &edit(&line(&|at| format!("k{at}=7 ")))).unwrap();
        assert!(blessed == edit(&pattern).replace(" \n", " %;\n"));
    }
}

#[test]
fn a_long_run_of_new_lines_is_written_whole() {
    let new: String = (0..3000).map(|at| format!("{at}%\r\n")).collect();
    let blessed = bless("a %u[a]\r\nz\r\n", &format!("a 1\n{new}z\n{new}")).unwrap();
    let new = new.replace('%', "%%");
    assert!(blessed == format!("a %u[a]\r\n{new}z\r\n{new}"));
}

#[test]
fn the_diff_has_true_line_numbers() {
    let old: String = (1..30).map(|at| format!("{at}\n")).collect();
    let diff = unified_diff("p", &old, &old.replace("20\n", "x\n"));
    assert_eq!(diff, "--- p\n+++ p\n@@ -17,7 +17,7 @@\n 17\n 18\n 19\n-20\n+x\n 21\n 22\n 23\n");
    assert_eq!(unified_diff("p", &old, &old), "");
}

/// A named value. Those of the first pattern have even numbers as names, and are checked.
#[derive(Clone, Copy)]
struct Field {
    name: usize,
    style: usize,
}

fn render(lines: &[Vec<Field>], value: &dyn Fn(usize) -> String) -> String {
    let field = |&Field { name, style }: &Field| {
        let (label, value) = (format!("{}x", (b'a' + name as u8) as char), value(name));
        match style {
            0 => format!("{label}: {value}"),
            1 => format!("{label}={value}"),
            2 => format!("{label} {value} s"),
            _ => format!("{value} {label}"),
        }
    };
    lines.iter().map(|line| Vec::from_iter(line.iter().map(field)).join(", ") + "\n").collect()
}

fn edit(source: &mut Source, lines: &mut Vec<Vec<Field>>, new: Field) {
    let [a, b] = [(); 2].map(|()| source.draw(0..lines.len()));
    let (place, field) = (source.draw(0..=lines[a].len()), source.draw(0..lines[a].len().max(1)));
    match source.draw(0..8u8) {
        0 | 1 => lines[a].insert(place, new),
        2 => lines.insert(a, vec![new]),
        3 => lines.swap(a, b),
        _ if lines[a].is_empty() => {}
        4 => lines[a][field].name = new.name,
        5 => drop(lines[a].remove(field)),
        6 => lines[a].reverse(),
        _ => {
            let moved = lines[a].remove(field);
            lines[b].push(moved);
        }
    }
}

#[test]
fn no_output_that_failed_a_check_passes_after_bless() {
    let blessed_count = std::sync::atomic::AtomicUsize::new(0);
    check(|source| {
        let mut names = 0..;
        let mut field = |source: &mut Source| Field {
            name: names.next().unwrap(),
            style: source.draw(0..4usize),
        };
        let mut lines: Vec<Vec<_>> = (0..source.draw(1..5))
            .map(|_| (0..source.draw(1..4)).map(|_| field(source)).collect())
            .collect();
        let checked =
            Vec::from_iter(lines.iter().flatten().map(|it| it.name).filter(|it| it % 2 == 0));
        let hole =
            |name| if name % 2 == 0 { format!("%u[+ v{name}]{{< this 50}}") } else { "%u".into() };
        let directive =
            |line| format!("{}{line}\n", ["", "", "%? ", "%+ "][source.draw(0..4usize)]);
        let mut text: String = render(&lines, &hole).lines().map(directive).collect();
        if source.draw(0..4u8) == 0 {
            text = format!("%(unordered)\n{text}%(end)\n");
        }
        for _ in 0..source.draw(1..4) {
            let new = field(source);
            edit(source, &mut lines, new);
        }
        let pattern = Pattern::new(&text).unwrap();
        let output =
            |bad| render(&lines, &|name| if Some(name) == bad { 99 } else { name }.to_string());
        let blessed = pattern.bless(output(None)).ok().map(|it| Pattern::new(&it).unwrap());
        blessed_count
            .fetch_add(usize::from(blessed.is_some()), std::sync::atomic::Ordering::Relaxed);
        for &name in
            checked.iter().filter(|&&name| lines.iter().flatten().any(|it| it.name == name))
        {
            let bad = output(Some(name));
            let outcome = pattern.bless(&bad);
            assert!(outcome.is_err(), "{text}on\n{bad}gave\n{}", outcome.unwrap());
            if let Some(blessed) = &blessed {
                let captures = blessed.matches(output(None)).unwrap();
                let own = captures.get(&format!("v{name}")).and_then(|it| it.as_slice());
                let context = format!("{text}on\n{}gave\n{}", output(None), blessed.source());
                assert_eq!(own, Some(&[(name as u64).into()][..]), "{context}");
                assert!(!blessed.is_match(&bad).unwrap(), "{context}");
            }
        }
    });
    assert!(blessed_count.into_inner() > 400, "refusing everything would pass too");
}
