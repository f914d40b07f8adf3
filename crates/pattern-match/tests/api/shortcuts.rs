//! Each way to go faster gives what the plain way does.

use pattern_match::{ErrorKind, Pattern, Value};

use crate::properties::check;

fn pick<'a>(source: &mut propgen::Source, choices: &'a str) -> &'a str {
    let choices: Vec<_> = choices.split('|').collect();
    choices[source.draw(0..choices.len())]
}

/// A long loop reads its lines in another way than a single line is read.
#[test]
fn a_long_loop_reads_each_line_as_a_short_one_does() {
    const VALUES: &str = "0|7|8|-8|+3|25|007|123456789|9007199254740993|18446744073709551615|99999999999999999999\
        |1.5|-0.0|5.|.5|1.5e-07|1.5E+3|1.0D+00|1.0-100|0.1234567890123456789|1e400|nan|0x10|0x1f|0X8|ff|(nil)\
        |0xffffffffffffffff| 8|a,b|\"q\"|3ms|1.2.3-rc.1||8\r";
    check(|source| {
        let (mut line, mut good, mut other) = (String::new(), String::new(), String::new());
        for at in 0..source.draw(1..4) {
            let hole = pick(
                source,
                "%u|%d|%f|%<number>|%x|%p|%s|%<any>|%_%f|%q|%<duration>|%<version>|%<ws>|%<path>",
            );
            let test = pick(
                source,
                "|||{< this 9}|{<= 0 this 8}|{near? this 1.5 6.5}|{zero? (remainder this 8)}\
                |{and (> this 0) (not (= this 7))}|{< (abs this) 8}|{finite? this}|{> this 9007199254740992}",
            );
            let after = pick(source, " |,| |-|.|x|e|");
            line += &format!(
                "{hole}{}{test}%;{after}",
                ["", &format!("[+ v{at}]")][source.draw(0..2usize)]
            );
            good += &format!("{}{after}", pick(source, "8|8|0x10|1.5| "));
            other += &format!("{}{after}", pick(source, VALUES));
        }
        let pattern = Pattern::new(&format!("%* {line}")).unwrap();
        let read = |text: &str| pattern.matches(format!("{text}\n")).map_err(|error| error.kind());
        let Ok(usual) = read(&good) else { return };
        let output = format!("{0}{other}\n{0}", format!("{good}\n").repeat(20));
        match (read(&other), pattern.matches(&output)) {
            (Ok(alone), Ok(all)) => {
                for (name, values) in all.iter() {
                    let show =
                        |values: &Value, at: usize| format!("{:?}", values.as_slice().unwrap()[at]);
                    assert_eq!(
                        [show(values, 20), show(values, 30)],
                        [show(&alone[name], 0), show(&usual[name], 0)],
                        "{line} on {other}"
                    );
                }
            }
            (alone, all) => {
                assert_eq!(alone.err(), all.err().map(|it| it.kind()), "{line} on {other}")
            }
        }
        assert_eq!(
            pattern.is_match(&output).ok(),
            pattern.is_match(format!("{other}\n")).ok(),
            "{line} on {other}"
        );
    });
}

#[test]
fn a_loop_that_is_cut_up_keeps_its_order_and_stops_at_the_right_line() {
    let count = 80_000;
    let output: String = (0..count).map(|at| format!("step {at} of the run\n")).collect();
    let source = "most %u[most]\n%+ step %u[+ n]{< this most} of the %s\n%(never) step 1 of the crash\nsteps %u{= this (length n)}";
    let pattern = Pattern::new(source).unwrap();
    let output = format!("most {count}\n{output}steps {count}\n");
    let captures = pattern.match_reader(output.as_bytes()).unwrap();
    assert!(captures["n"].as_slice().unwrap().iter().map(Value::as_u64).eq((0..count).map(Some)));
    pattern.check_reader(output.as_bytes()).unwrap();
    for bad in ["step 80000 of the run", "step 1 of the crash"] {
        let error = pattern.check_reader(output.replace("step 70000 of the run", bad).as_bytes());
        assert_eq!(error.unwrap_err().differences()[0].output_line, 70_002);
    }
}

#[test]
fn parked_readings_give_the_verdict_and_captures_of_plain_ones() {
    check(|source| {
        let text = format!(
            "{}\n{}\n%...\n{}{}\n{}",
            pick(source, "%...|%* %<any>"),
            pick(source, "%u[a] %u[at]|%s[a] %u[at]"),
            pick(source, "|x %u\n%...\n"),
            pick(source, "end %u[= a] %u[to]|end %s[= a] %u[to]|%<any>d %f[= a] %u[to]"),
            pick(source, "|%...|%...\n%u[= a] %u|x %u\n%..."),
        );
        let line =
            |at| format!("{} {at}\n", pick(source, "1|2|3|4|5|6|01|x|end 1|end 4|end 6|end 01"));
        let output: String = (0..24).map(line).collect();
        let captures = |text: &str| Pattern::new(text).unwrap().matches(&output).ok();
        let text = text.trim_end();
        assert_eq!(
            captures(text),
            captures(&format!("%(repeat 1 1)\n{text}\n%(end)")),
            "{text}\non\n{output}"
        );
    });
}

#[test]
fn members_told_apart_by_predicates_pair_as_if_each_were_tried() {
    check(|source| {
        let forms = "= this N|near? this N 1|near? this N 0 0.25|< N this 12|and (>= this N) (< this 99)|<= (abs this) N|equal? N this";
        let tests: Vec<_> =
            (0..10).map(|at| pick(source, forms).replace('N', &at.to_string())).collect();
        let line = pick(source, "v %f|%<any> %f");
        let block = |wrap: &str| {
            let members =
                tests.iter().map(|test| format!("%? {line}{{{}}}\n", wrap.replace('X', test)));
            Pattern::new(&format!("%(unordered)\n{}%(end)", String::from_iter(members))).unwrap()
        };
        let output: String = (0..source.draw(1..7))
            .map(|_| format!("v {}\n", f64::from(source.draw(-2..26i32)) / 2.0))
            .collect();
        let verdict = |wrap| block(wrap).is_match(&output).unwrap();
        assert_eq!(verdict("X"), verdict("not (not (X))"), "{tests:?} on {output}");
    });
}

/// A quadratic method would take minutes on these.
#[test]
fn many_waiting_captures_and_many_predicates_are_near_linear() {
    let lines = |line: &dyn Fn(usize) -> String| (0..10_000).map(line).collect::<String>();
    let waiting = Pattern::new("%...\n%u[a]\n%...\nend %u[= a]").unwrap();
    let output = lines(&|at| format!("{at}\nend {}\n", at + 10_000));
    assert_eq!(waiting.matches(format!("{output}end 5")).unwrap()["a"], Value::Int(5));
    assert!(!waiting.is_match(output).unwrap());
    for (test, name) in [
        ("%u{= this N}", "N"),
        ("%f{near? this N.5 0.1}", "N.5"),
        ("%s{string=? this \"nN\"}", "nN"),
    ] {
        let members = lines(&|at| format!("v {}\n", test.replace('N', &at.to_string())));
        let pattern = Pattern::new(&format!("%(unordered)\n{members}%(end)")).unwrap();
        let output =
            lines(&|at| format!("v {}\n", name.replace('N', &(at * 7919 % 10_000).to_string())));
        assert!(pattern.is_match(&output).unwrap());
        assert_eq!(
            pattern.matches(output.replacen('0', "1", 1)).unwrap_err().kind(),
            ErrorKind::Mismatch
        );
    }
}
