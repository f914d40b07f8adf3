use pattern_match::{DifferenceKind, ErrorKind, Pattern, assert_pattern};

#[test]
fn verdicts() {
    use ErrorKind::{Mismatch, Pattern as Bad, Predicate};
    let deep = format!("%d{{{}}}", "(".repeat(9999));
    let (anys, many) = ("%<any>%s".repeat(20) + "!", "a".repeat(3000));
    // A pattern, an output, and the error, or `None` for a match.
    for (pattern, output, expected) in [
        ("sinks 1", "sinks 100", Some(Mismatch)),
        ("%(unorderd)\n%(end)", "", Some(Bad)),
        ("%...\nB\nC", "B\nB\nC", None),
        ("%(unordered)\na%s\nab\n%(end)", "ab\nac", None),
        ("%<any>.rs", "a.rs.rs", None),
        ("%(unordered)\n%s\n%s\n%(never) b\n%(end)", "a\nb", Some(Mismatch)),
        (r"a\nb", "a/nb", Some(Mismatch)),
        ("%p{zero? (remainder this 8)}", "0xffff888000000001", Some(Mismatch)),
        ("%f{near? this 1.5 1e-6} %f %f", "1.5000001D+00 nan -inf", None),
        ("%d{< this 3}%<any>", "25", Some(Mismatch)),
        ("%<any>%d{= this 5}", "2.5", Some(Mismatch)),
        ("%d.%d took %f.", "1.2 took 5.", None),
        ("%f{= this 1e-100} %f{= this 0.25e105}", "1.0-100 0.25+105", None),
        ("%f{< this 1}%<any>", "0.1234+105 step 9", Some(Mismatch)),
        ("%<any>%d", "1.0-100", Some(Mismatch)),
        ("%f-%u %f%f", "0.5-100 1.0-100.5", None),
        ("[%_%u] x %<number>", "[  7] x   -1.5", None),
        ("%<number>", "nan", Some(Mismatch)),
        ("%(ignore-spacing)\n a  %u%<ws>b ", "a\t1   b", None),
        ("%(ignore-spacing)\na b", "ab", Some(Mismatch)),
        ("%(ignore-spacing)\n%...\n%(never) a b", " a  b", Some(Mismatch)),
        ("a\n%(ignore-spacing)", "a", Some(Bad)),
        ("%(last-frame)\n100%%", "1%\r50%\r100%\r\n", None),
        ("%* r %u[+ a] %u{> this (last a)}", "r 5 6\nr 1 2", None),
        ("%* r %u[+ a] %u{> this (last a)}", "r 1 2\nr 5 4", Some(Mismatch)),
        ("%u[+ a]\n%* %u{> this (last a)} %u[+ a]", "1\n2 7\n3 9", Some(Mismatch)),
        ("%s[%d]", "", Some(Bad)),
        ("\u{feff}%s%[%d] \r\n", "sshd[123] \r\n", None),
        ("%d[a] %d[a]", "", Some(Bad)),
        ("%d{zero? this 1}", "", Some(Bad)),
        (&deep, "", Some(Bad)),
        (&anys, &many, Some(Mismatch)),
        ("%d{= (/ 1 this) 1}", "0", Some(Predicate)),
        ("%u{> (* this this) 1}", "99999999999", Some(Predicate)),
        ("%d{(lambda (f) (f f)) (lambda (f) (f f))}", "1", Some(Predicate)),
        ("%+ %d[+ v]\n=%d{= this (fold (lambda (a b) (+ a b)) 0 v)}", "1\n2\n=3", None),
        ("%...\np %d[p]\n%...\n%(never) k %d[= p]", "k 1\np 1", Some(Mismatch)),
        ("%<any>[a]%<any>\n%<any>[= a]", "abc\nab", None),
        ("%<ip>:%u %<time> %<duration> %q", "10.0.0.1:80 12:00:01.5 2m3s \"a b\"", None),
        #[cfg(feature = "js")]
        ("%p{(this_ & 7) == 0}", "0xffff888000000001", Some(Mismatch)),
        #[cfg(feature = "js")]
        ("%d[a] %p{(this_ & 7) == a}", "0 0x18", None),
    ] {
        let outcome = Pattern::new(pattern).and_then(|p| p.match_reader(output.as_bytes()));
        assert_eq!(outcome.as_ref().err().map(|e| e.kind()), expected, "{pattern}: {outcome:?}");
    }
}

#[test]
fn a_version_is_read_whole_or_not_at_all() {
    let (longest, too_long) = ("1.".repeat(127) + "11", "1.".repeat(128) + "1");
    for (pattern, output, expected) in [
        ("V", "1.10", Some("1.10")),
        ("vV.", "v1.2.3.4.", Some("1.2.3.4")),
        ("V", "1.2.3-rc.1+build5", Some("1.2.3-rc.1+build5")),
        ("%<any>V%<any>", "gcc-12.2+b-1, ok", Some("12.2+b-1")),
        ("a-V.tar.gz", "a-1.2.3.tar.gz", Some("1.2.3")),
        ("V-linux", "1.2.3-linux", Some("1.2.3")),
        ("V%<any>", &longest, Some(&*longest)),
        ("V%<any>", &too_long, None),
        ("V", "1", None),
        ("V", ".1.2", None),
        ("V", "1..2", None),
        ("V", "1.2-", None),
        ("V", "1.2+a+b", None),
        ("V%<any>", "1.2rc1", None),
        ("V%<any>", "1.2.dev0", None),
        (r#"V{equal? this "1.2"}%<any>"#, "1.2.3", None),
        (r#"V{equal? this "1.2"}%<any>"#, "1.2-rc.1", None),
        (r#"%<any>V{equal? this "2.3"}"#, "12.3", None),
        (r#"%<any>V{equal? this "2.3"}"#, "1.2.3", None),
        (r#"%<any>V{equal? this "2.3"}"#, "1.0-rc.2.3", None),
        ("V %<version>[= v]", "1.1 1.10", None),
    ] {
        let pattern = Pattern::new(&pattern.replace('V', "%<version>[v]")).unwrap();
        let found = pattern.matches(output).map_err(|error| error.kind());
        assert_eq!(
            found.as_ref().map(|captures| captures["v"].as_bytes().unwrap()),
            expected.map(str::as_bytes).ok_or(&ErrorKind::Mismatch),
            "{} on {output}",
            pattern.source()
        );
    }
}

#[cfg(feature = "infer")]
#[test]
fn a_version_is_never_inferred_and_widens_to_a_word() {
    let inferred = pattern_match::infer(&["is 1.2.3", "is 4.5.6-rc.1"], Default::default());
    assert!(!inferred.unwrap().contains("version"));
    let pattern = Pattern::new("the tool is %<version> now\n").unwrap();
    assert_eq!(pattern.widen("the tool is 7 now").unwrap(), "the tool is %s now\n");
    assert_eq!(pattern.bless("the tool is 1.2-a today").unwrap(), "the tool is %<version> today\n");
}

#[test]
fn one_inserted_line_is_the_whole_report_and_the_whole_edit() {
    let lines = |f: &dyn Fn(usize) -> String| (0..20_000).map(f).collect::<Vec<_>>();
    let (mut source, mut output) =
        (lines(&|i| format!("{i} %f\n")), lines(&|i| format!("{i} 1.5\n")));
    let pattern = Pattern::new(&source.concat()).unwrap();
    output.insert(10, "new\n".into());
    source.insert(10, "new\n".into());
    let error = pattern.matches(output.concat()).unwrap_err();
    let found: Vec<_> = error.differences().iter().map(|d| (d.kind, d.output_line)).collect();
    assert_eq!(found, [(DifferenceKind::Extra, 11)]);
    assert!(pattern.bless(output.concat()).unwrap() == source.concat());
}

#[test]
fn bless_keeps_placeholders_and_checks() {
    let bless = |pattern, output| Pattern::new(pattern).unwrap().bless(output).ok();
    assert_eq!(
        bless("a %d[n]{< this 5} ok\r\n", "a 3 fine").unwrap(),
        "a %d[n]{< this 5} fine\r\n"
    );
    assert_eq!(bless("a %d{< this 5} ok", "a 9 fine"), None);
    assert_eq!(bless("%...\na %d{< this 5} ok\n%...", "q\na 9 fine\nz"), None);
    assert_eq!(bless("%(unordered)\na %d{< this 5}\n%...\n%(end)", "b\na 9"), None);
    assert_eq!(bless("%...\nt %f ok\n%...", "q\nt 9 fine\nz").unwrap(), "%...\nt %f fine\n%...");
    assert_eq!(bless("%* t %d{< this 5}", "t 1\nt 9"), None);
    assert_eq!(bless("%* t %d{< this 5} ok", "t 1 ok\nt 9 okay"), None);
}

#[test]
fn captures_are_typed() {
    let captures = assert_pattern!(b"1\n2\nx\xff", "%* %u[+ n]\n%s[name]");
    assert_eq!(captures["name"].as_bytes(), Some(&b"x\xff"[..]));
    #[cfg(feature = "serde")]
    {
        #[derive(serde::Deserialize)]
        struct Run {
            n: Vec<u8>,
        }
        assert_eq!(captures.deserialize::<Run>().unwrap().n, [1, 2]);
    }
}

#[cfg(feature = "infer")]
#[test]
fn infer_is_narrow() {
    let runs =
        ["[1.5] at 0x10\nup\nleft\nright\nend", "[2.25] at 0x28\nup\nright\nleft\nend\nlate"];
    let expected = "[%<number>] at %p\nup\n%(unordered)\nleft\nright\n%(end)\nend\n%? late\n";
    let text = pattern_match::infer(&runs, Default::default()).unwrap();
    assert_eq!(text.replace("right\nleft", "left\nright"), expected);
}

#[cfg(feature = "infer")]
#[test]
fn a_word_that_varies_in_a_common_line_is_not_taken_for_a_shuffle() {
    let run = |stride: usize| -> String {
        let user = |step: usize| ["ann", "bob"][step / stride % 2];
        (0..60)
            .map(|step| {
                format!(
                    "step {step} begins\nsession {stride} opened for {} on console\n",
                    user(step)
                )
            })
            .collect()
    };
    let text = pattern_match::infer(&[run(1), run(2), run(3)], Default::default()).unwrap();
    assert!(!text.contains("unordered") && text.lines().count() == 120, "{text}");
}

/// Release 0.1.0 inferred the pattern from this run and another.
#[test]
fn a_pattern_of_version_1_still_matches() {
    let pattern = Pattern::from_file("tests/version-1/run.pat").unwrap();
    pattern.matches(include_bytes!("../version-1/run.txt")).unwrap();
}
