use rand::RngExt;
use testkit_model::Seed;

use crate::project::Project;

#[test]
fn headers_give_these_ids() {
    let cases = [
        ("parameterize : a = 0.10 0.10\nparameterize : B , a1 = 2 , x", "", "t.B=2.a1=x.a=0.10"),
        ("parameterize : a = 1 2 # note\n: 3 # more", "", "t.a=1 t.a=2 t.a=3"),
        ("parameterize : a = #1 x#y", "", "t.a=#1 t.a=x#y"),
        ("parameterize : a = 1 2\nparameterize = a = 3\nanalyze : --go", "", "t.a=3 t"),
        ("parameterize : a = 1 2", "-S 'a=7 8' -S b=1", "t.a=7 t.a=8"),
        ("parameterize (staged) : np = 1 1", "", "t.np stage=1(np=1) t.np stage=2(np=1)"),
        ("name = x # one\ntestname : y\nparameterize (testname=not x) : p = 1", "", "x y.p=1"),
        ("parameterize (platforms=lin*, options=\"(a or b)\") : p = 1", "-o b+c", "t.p=1"),
        ("parameterize (platform=!Linux) : p = not,checked", "", "t"),
        ("enable (platforms=Darwin/SunOS)", "", ""),
        ("enable (platforms=Darwin/SunOS)", "-x darwin", "t"),
        ("enable (platforms=Darwin)", "-X Darwin", ""),
        ("enable (platforms=Darwin)", "-A", "t"),
        ("enable (options=a) : TRUE", "-o a", "t"),
        ("enable = False", "", ""),
        ("include (options=a) : inc/more", "-o a", "u.q=1"),
        ("insert directive file (testname=t) : inc/more", "", "t.q=1"),
        ("skipif (reason=\"a, b\") : importable('os') and not importable('nil') # why", "", ""),
        ("skipif : os.name == sys.platform", "", "t"),
        ("author : someone", "", "t"),
    ];
    for (header, flags, ids) in cases {
        let project = Project::new();
        project.test("t", header, "").file("inc/more", "#VVT: name : u\n#VVT: include : last");
        project.file("inc/last", "#VVT: parameterize : q = 1");
        assert_eq!(project.list(flags), ids, "{header}");
        assert!(!project.path("TestResults.Linux").exists());
    }
}

#[test]
fn header_errors_name_their_place_and_fail_the_run() {
    let million = "parameterize : a = 1 2 3 4 5 6 7 8 9 0\n";
    let million: String =
        "bcdefghijk".chars().map(|it| million.replace(" a ", &format!(" {it} "))).collect();
    let cases = [
        ("paramterize : a = 1", "did you mean `parameterize`?"),
        ("depends_on : a", "did you mean `depends on`?"),
        ("timeout 10", "with a colon"),
        ("keywords (platforms=Linux) : a", "has no attribute `platforms`"),
        ("link (options='a') : f", "single quotes"),
        ("link (options=a/b) : f", "`/` is not allowed"),
        ("link (options=(a)) : f", "needs double quotes"),
        ("link : /etc/passwd", "must be relative"),
        ("copy (rename) : a", "not a pair"),
        ("timeout : 1h30m", "is not a time"),
        ("parameterize : np = -1", "non-negative integer"),
        ("parameterize (int) : a = 1.5", "must be an integer"),
        ("parameterize : a,b = 1,2 3", "1 values for 2 names"),
        ("parameterize : a = x/y", "cannot be a parameter value"),
        ("parameterize : forced,b = 1,2", "part of a group"),
        ("parameterize (staged) : a = 1\nparameterize (staged) : b = 1", "only one staged"),
        ("parameterize (generator, int) : true", "their own types"),
        ("parameterize (generator) : echo oops >&2; false", "oops"),
        ("analyze : --go", "needs a test that has parameters"),
        ("enable (options=a) : false", "cannot have"),
        ("depends on (result=pas) : x", "is not a result"),
        ("depends on (expect=many) : x", "`expect` is"),
        ("skipif : 1/0", "ZeroDivisionError"),
        ("include (options=off) : missing", "there is no file"),
        ("include : SELF", "cycle"),
        (&million, "expands to 10000000000 instances"),
    ];
    let project = Project::new();
    for (at, (header, _)) in cases.iter().enumerate() {
        project.test(&format!("t{at}"), &header.replace("SELF", &format!("t{at}.vvt")), "");
    }
    project.test("good", "", "").file("open.vvt", "'''never closed\n").test("up", "name : ..", "");
    let output = project.run("-S forced=1 --encode-exit-status").exits(4);
    assert_eq!(output.started(), "good");
    for (at, (_, message)) in cases.iter().enumerate() {
        let shown = output.stderr.split("\nerror").find(|it| it.contains(&format!(" t{at}.vvt:")));
        assert!(shown.is_some_and(|it| it.contains(message)), "{message}: {shown:?}");
    }
    output
        .says("open.vvt:1:1")
        .says("cannot run in `..`")
        .says(&format!("header errors: {}", cases.len() + 2));
    project.run("-i").exits(1);
}

#[test]
fn files_are_read_as_people_save_them() {
    let project = Project::new();
    project.file("bom.vvt", "\u{feff}#VVT: parameterize : a = 1\r\n#VVT:: 2\r\n");
    project.file("latin.vvt", b"# caf\xe9\n#VVT: parameterize :\ta = 1 # caf\xe9\n");
    assert_eq!(project.list(""), "bom.a=1 bom.a=2 latin.a=1");
    project
        .executable("crlf.vvt", "#!/usr/bin/env python3\r\nraise SystemExit(63)\r\n")
        .executable("bare.vvt", "print('Python')\n");
    project.run("crlf.vvt bare.vvt").exits(0);
    assert_eq!(
        (project.results(), project.printed("bare")),
        ("bare:pass crlf:skip".into(), "Python".into())
    );
}

#[test]
fn what_would_be_misread_is_named() {
    let project = Project::new();
    project.executable("crlf.vvt", "#!/bin/bash\r\nset -e\r\nfalse x\r\necho done\r\n");
    project.run("crlf.vvt").exits(1).says("Windows line endings");
    project
        .file("copied.vvt", "#!/bin/sh\necho hi\n")
        .run("copied.vvt")
        .exits(1)
        .says("not executable");
    project.file("wide.vvt", "#\0V\0V\0T\0:\0").run("--list wide.vvt").exits(1).says("UTF-16");
    for (text, warning) in [
        ("#vvt: enable : false\n", "not a directive"),
        ("#VVT enable : false\n", "not a directive"),
        ("import os\n#VVT: enable : false\n", "follows the header"),
        ("# vvt is short for vvtest_util\ntext = '''\n#VVT: enable : false\n'''\n", ""),
    ] {
        let output = project.file("t.vvt", text).run("--list t.vvt").exits(0).says(warning);
        assert_eq!((&*output.stdout, output.stderr.is_empty()), ("t\n", warning.is_empty()));
    }
    project.file("d/._a.vvt", "\0\x05").file("d/a.vvt", "").file("d/B.VVT", "");
    assert_eq!(project.run("--list d").exits(0).says("B.VVT is passed over").stdout, "a\n");
    project.run("d/B.VVT").exits(1).says("no `*.vvt` file");
}

#[test]
fn past_a_limit_the_file_or_the_suite_is_refused() {
    let million: String =
        (0..6).map(|it| format!("parameterize : p{it} = 0 1 2 3 4 5 6 7 8 9\n")).collect();
    let names: String = (0..1000).map(|it| format!("name : n{it}\n")).collect();
    for (header, message) in [
        (format!("{million}parameterize : z = {}", "a".repeat(5000)), "1 GiB"),
        (format!("{million}keywords : {}", "a ".repeat(5000)), "1 GiB"),
        (format!("{names}preload : {}", "a".repeat(50_000)), "16 MiB"),
        (format!("depends on : {}", "*a".repeat(5000)), "4096 bytes"),
        (format!("keywords (testname={}) : a", "*a".repeat(5000)), "4096 bytes"),
        ("include : big\n".repeat(100), "past 4 MiB"),
        ("parameterize (generator) : yes".to_owned(), "the limit of 256 MiB"),
    ] {
        let project = Project::new();
        project.file("big", format!("#VVT: preload : {}", "a".repeat(100_000)));
        project.test("t", &header, "").run("--list").exits(1).says(message);
    }
    let project = Project::new();
    (0..6).for_each(|it| _ = project.test(&format!("t{it}"), &million, ""));
    project.run("--list").exits(1).says("the suite expands to 6000000");
    project.run("/dev/zero").exits(1).says("not a plain file");
}

#[test]
fn scans_follow_links_but_not_loops_or_results() {
    let project = Project::new();
    project
        .test("s/.hidden/a", "", "")
        .test("elsewhere/b", "", "")
        .test("s/old/c", "", "")
        .file("s/old/vvtest.cache", "");
    std::os::unix::fs::symlink("../elsewhere", project.path("s/link")).unwrap();
    std::os::unix::fs::symlink("..", project.path("s/.hidden/loop")).unwrap();
    assert_eq!(project.list("s"), ".hidden/a link/b");
    project.test("twin/b", "", "");
    project.run("--list elsewhere twin/b.vvt").exits(1).says("b of twin/b.vvt is a duplicate");
    project.run("missing").exits(1).says("cannot scan missing");
    project.run("--no-such-flag").exits(2);
}

#[test]
fn long_and_minimal_directory_names() {
    let project = Project::new();
    project.test("t", "parameterize : a = 1\nparameterize : b = 1 2", "").test(
        "u",
        "parameterize : a = 1",
        "",
    );
    assert_eq!(project.run("--minimal-xdirs").exits(0).started(), "t.b=1 t.b=2 u.");
    // From `printf t.a=1.b=1 | sha1sum`.
    assert_eq!(project.run("-w --short-xdirs 5 -p b=1").exits(0).started(), "t.846f83543a");
}

#[test]
fn mangled_headers_never_panic() {
    let clean = "#!/bin/sh\n'''doc'''\n#VVT: name : a (depends on=b*, result=\"pass or fail\", expect=?)\n\
        #VVT: name = b\n#VVT: parameterize (testname=\"not (a)\", int, str) : np,s = 1,é 2,y # c\n#VVT:: 3,z\n\
        #VVT: parameterize (staged) : k = 1 2\n#VVT: link (rename, parameters=np<2) : a$np,b\n\
        #VVT: timeout = 1:30\n#VVT: analyze (options=!x) : --go\n#VVT: depends on : ../[a-b].np=${np}\n\
        #VVT: compare (rel=1e-6, columns=\"e:abs=1 2-:rel=0\") : o g\n#VVT: performance : é = history -1% +2%\n\
        #VVT: extrapolate (testname=a, dimensions=2) : d over 1/np at order 2 gci 1%\n#VVT: resources : m=1.5G l\n";
    let project = Project::new();
    let mut random = Seed(7).stream(0);
    for file in 0..1500 {
        let mut bytes = clean.as_bytes().to_vec();
        for _ in 0..random.random_range(1..5) {
            let at = random.random_range(0..bytes.len());
            match random.random_range(0..4) {
                0 => drop(bytes.drain(at..bytes.len().min(at + random.random_range(1..9)))),
                1 => bytes[at] = random.random(),
                _ => bytes.insert(at, b"()\"',:=# \n\r\\/*[$!"[random.random_range(0..17)]),
            }
        }
        project.file(&format!("d{file}/t.vvt"), bytes);
    }
    let output = project.run("--list").exits(1);
    assert!(!output.stderr.contains("panicked"), "{}", output.stderr);
    assert!(output.stdout.lines().count() > 500, "{:.3000}", output.stderr);
}
