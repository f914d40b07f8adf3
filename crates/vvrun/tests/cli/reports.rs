use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::{env, thread};

use base64::Engine;
use roxmltree::Document;

use crate::project::{Project, Running, skip};

const MARKUP: &str = "</script><img src=x onerror=document.title=1>]]>&``` |";

/// A finished run with each result, and markup in a name and a log.
fn awkward_run() -> Project {
    let mut project = Project::new();
    project.environment.push(("SECRET", "hunter2".into()));
    project.file(
        "noise",
        [MARKUP.as_bytes(), b"\x1b[31mred\x1b[0m \x00\x07\xff\xef\xbf\xbf\n"].concat(),
    );
    project.test("<b>&\"|", "", r#"cat "$P/noise"; exit 1"#).test(
        "grid",
        "parameterize : x = 0 64\nparameterize : y = a b",
        "exit $x",
    );
    project.test("off", "enable = false", "").test("blocked", "depends on : off", "").test(
        "broken",
        "timeout : soon",
        "",
    );
    project.run("").exits(1);
    project
}

#[test]
fn junit_and_json_are_valid_and_hold_no_secret() {
    let project = awkward_run();
    project.run("-i --junit j.xml --json j.json").exits(1);
    let text = project.read("j.xml");
    let document = Document::parse(&text).unwrap();
    let cases = document.descendants().filter(|it| it.has_tag_name("testcase"));
    let kinds: Vec<_> = cases
        .map(|it| {
            format!(
                "{} {}",
                it.attribute("name").unwrap(),
                it.first_element_child().unwrap().tag_name().name()
            )
        })
        .collect();
    for kind in [
        "<b>&\"| failure",
        "grid.x=64.y=a failure",
        "grid.x=0.y=a system-out",
        "off skipped",
        "blocked error",
        "broken.vvt failure",
    ] {
        assert!(kinds.iter().any(|it| it == kind), "{kind}: {kinds:?}");
    }
    assert!(
        document
            .descendants()
            .any(|it| it.text().is_some_and(|it| it.contains(&format!("{MARKUP}red"))))
    );
    assert!(
        text.contains(r#"tests="8" failures="4" errors="1" skipped="1""#)
            && text.contains("vvtest.TestResults_Linux")
    );

    let json = project.json("");
    let case = &json["tests"]["cases"][0];
    let log =
        base64::engine::general_purpose::STANDARD.decode(case["log"].as_str().unwrap()).unwrap();
    assert!(
        String::from_utf8(miniz_oxide::inflate::decompress_to_vec_zlib(&log).unwrap())
            .unwrap()
            .contains(MARKUP)
    );
    assert_eq!(
        (&json["tests"]["diff"], &json["returncode"], &case["returncode"]),
        (&2.into(), &38.into(), &1.into())
    );
    assert!(!text.contains("hunter2") && !project.read("j.json").contains("hunter2"));
}

#[test]
fn gitlab_pages_keep_text_in_code_and_can_be_pushed() {
    let project = awkward_run();
    project.run("-i --gitlab pages").exits(1);
    let index = project.read("pages/README.md");
    assert!(index.contains("| `<b>&\"\\|` | 0:0") && index.matches("[log](").count() == 3);
    let page = index.split("[log](").nth(1).unwrap().split(')').next().unwrap();
    assert!(project.read(&format!("pages/{page}")).contains("````text\nStarting test"));
    let git =
        |line: &str| Running::start(project.program("git").args(line.split(' '))).wait().exits(0);
    git("init --quiet --bare remote.git");
    project.run("-i --gitlab remote.git").says("pushed the results");
    for day in ["2024-06-01", "2024-06-02"] {
        project.run(&format!("-i --gitlab remote.git --results-tag x --results-date {day}"));
    }
    let names = git("-C remote.git ls-tree --name-only results_2024_06").stdout;
    assert_eq!(names, "2024_06_01_00.Linux.x\n2024_06_02_00.Linux.x\n");
}

/// A server that answers one request with `reply`, and returns the request's head and body.
fn serve(code: u16, reply: &'static str) -> (u16, thread::JoinHandle<(String, String)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let server = thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let head: Vec<String> =
            stream.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
        let length = head
            .iter()
            .find_map(|it| it.strip_prefix("Content-Length: "))
            .unwrap()
            .parse()
            .unwrap();
        let mut body = String::new();
        stream.by_ref().take(length).read_to_string(&mut body).unwrap();
        write!(
            stream.get_mut(),
            "HTTP/1.1 {code} X\r\nContent-Length: {}\r\n\r\n{reply}",
            reply.len()
        )
        .unwrap();
        (head.join("\n"), body)
    });
    (port, server)
}

#[test]
fn cdash_is_written_or_submitted() {
    let project = awkward_run();
    let (port, server) = serve(200, "<cdash><status>OK</status></cdash>");
    let spec = "date=2024-06-01, group=Nightly, site=here, name=a&b";
    let output =
        project.run(&format!("-i --cdash 'http://127.0.0.1:{port}/CDash, project=My app, {spec}'"));
    assert_eq!(output.stderr, "");
    let (request, body) = server.join().unwrap();
    assert!(request.starts_with("PUT /CDash/submit.php?project=My%20app&"));
    let document = Document::parse(&body).unwrap();
    let site = ["BuildName", "BuildStamp", "Name"]
        .map(|it| document.root_element().attribute(it).unwrap());
    assert_eq!(site, ["a&b", "20240601-000000-Nightly", "here"]);
    let statuses: Vec<_> = document.descendants().filter_map(|it| it.attribute("Status")).collect();
    assert_eq!(statuses, ["failed", "notrun", "passed", "passed", "failed", "failed", "failed"]);
    assert_eq!(body.matches("Attached File").count(), 3);
    project.run("-i --cdash 'Test.xml, files=all'");
    assert_eq!(project.read("Test.xml").matches("Attached File").count(), 5);
}

#[test]
fn a_submission_counts_only_if_cdash_says_ok() {
    let mut project = Project::new();
    project.environment.push(("CDASH_TOKEN", "t0ken".into()));
    project.test("t", "", "").run("").exits(0);
    for (code, reply, status, message) in [
        (200, "<cdash>\n <status>OK</status>\n <message></message></cdash>", 0, ""),
        (
            200,
            "<cdash><status>ERROR</status><message>no such project</message></cdash>",
            1,
            "no such project",
        ),
        (200, "<html>Sign in</html>", 1, "Sign in"),
        (200, "", 1, "did not say OK"),
        (
            403,
            "<cdash><status>ERROR</status><message>Invalid Token</message></cdash>",
            1,
            "403): Invalid Token",
        ),
    ] {
        let (port, server) = serve(code, reply);
        project
            .run(&format!("-i --cdash http://127.0.0.1:{port} --cdash-project x"))
            .exits(status)
            .says(message);
        let (head, body) = server.join().unwrap();
        assert!(head.contains("Authorization: Bearer t0ken") && !body.contains("t0ken"));
    }
}

#[test]
fn a_report_can_go_to_an_open_stream() {
    Project::new().test("t", "", "").run("--junit /dev/fd/2").exits(0).says("</testsuites>");
}

#[test]
fn a_link_is_followed_only_where_the_user_named_it() {
    let project = Project::new();
    let link = |to, name| std::os::unix::fs::symlink(project.path(to), project.path(name)).unwrap();
    link("real.xml", "latest.xml");
    project.test("t", "", "").run("--junit latest.xml").exits(0);
    assert!(project.path("latest.xml").is_symlink());
    assert!(project.read("real.xml").contains("</testsuites>"));
    let module = "TestResults.Linux/.vvrun/support/script_util.sh";
    std::fs::remove_file(project.path(module)).unwrap();
    link("mine", module);
    project.file("mine", "mine").run("-R").exits(0);
    assert_eq!(project.read("mine"), "mine");
}

#[test]
fn a_report_replaces_only_an_earlier_report() {
    let project = Project::new();
    project
        .test("t", "", "")
        .file("README.md", "mine")
        .file("data.xml", "<?xml?><mesh/>")
        .file("vvtestlist.0", "mine");
    std::os::unix::fs::symlink("t.vvt", project.path("link")).unwrap();
    let test = project.read("t.vvt");
    for flag in ["--junit", "--json", "--html", "--cdash"] {
        for file in ["t.vvt", "new.vvt", "link", "README.md", "data.xml"] {
            assert_eq!(
                project.run(&format!("{flag} {file}")).exits(1).says("not written over").started(),
                ""
            );
        }
        project.file("out", "").run(&format!("{flag} out")).exits(0);
        project.run(&format!("{flag} out")).exits(0);
    }
    project.run("--gitlab .").exits(1).says("not written over");
    project.run("--partition 1").exits(1).says("not written over");
    project.run("--gitlab pages").exits(0);
    project.run("--gitlab pages").exits(0);
    assert_eq!(
        ["t.vvt", "README.md", "vvtestlist.0"].map(|it| project.read(it)),
        [&test, "mine", "mine"]
    );
}

#[test]
fn every_report_tells_what_ran_from_what_is_stored() {
    let project = Project::new();
    project.test("old", "", "").run("").exits(0);
    let journal = project.read("TestResults.Linux/.vvrun/journal.jsonl");
    let dated = journal.lines().map(|line| {
        let mut line: serde_json::Value = serde_json::from_str(line).unwrap();
        line.get_mut("started").into_iter().for_each(|it| *it = 1e9.into());
        format!("{line}\n")
    });
    project.file("TestResults.Linux/.vvrun/journal.jsonl", dated.collect::<String>());
    let flags = "-v --junit j --json k --html h --cdash c --gitlab g";
    let output = project
        .test("new", "", "")
        .run(flags)
        .exits(0)
        .says("ran: 1\n    stored: 1, from 2001-09-0");
    output.says("old (stored 2001-09-0").says("Linux/new\n");
    for file in ["j", "h", "c", "g/README.md"] {
        let text = project.read(file);
        assert!(text.contains("stored 2001-09-0"), "{file}");
        assert!(["\"ran\"", ">ran<", "| ran |"].iter().any(|it| text.contains(it)), "{file}");
    }
    let json: serde_json::Value = serde_json::from_str(&project.read("k")).unwrap();
    let cases = &json["vvtest"]["tests"]["cases"];
    assert_eq!(
        (&cases[0]["stored"], &cases[1]["stored"], &cases[1]["starttime"]),
        (&false.into(), &true.into(), &1e9.into())
    );
}

#[test]
fn junit_stays_small_and_shows_a_failures_log_as_its_text() {
    let project = Project::new();
    let values = Vec::from_iter((0..400).map(|it| it.to_string())).join(" ");
    project.test(
        "t",
        &format!("parameterize : n = {values}"),
        "yes '<<<<<<<' | head -n 2000; echo last; [ $n != 7 ]",
    );
    project.run("-q --junit j").exits(1);
    let text = project.read("j");
    let document = Document::parse(&text).unwrap();
    let failure = document.descendants().find(|it| it.has_tag_name("failure")).unwrap();
    assert!(text.len() < 3 << 20 && failure.text().unwrap().ends_with("last\n"));
}

/// Uses the page as a reader would, and leaves what it saw in the document.
const PROBE: &str = r##"<script>
const seen = [], rows = () => document.querySelectorAll("#tests tr.test").length, all = (it) => [...document.querySelectorAll(it)];
seen.push(all("#counts button").map((it) => it.textContent).join(), rows());
all("#counts .diff")[0].click(); seen.push(rows()); all("#counts .diff")[0].click();
const search = (text) => { $("search").value = text; $("search").dispatchEvent(new Event("input")); };
search("ONERROR"); seen.push(rows());
const size = () => JSON.stringify($("tests").getBoundingClientRect()), before = size();
all("#tests tr.test button")[0].click();
seen.push($("viewer").open && size() === before && $("log").textContent.includes("<img src=x"), all("img, b").length);
$("close").click();
search("bulk9999"); seen.push(rows()); search("");
seen.push(all("#grid td").map((it) => it.textContent).join());
all("#grid .diff")[0].click(); seen.push(all("#tests tr.test button")[0].textContent);
seen.push($("timeline").getContext("2d").getImageData(0, 0, $("timeline").width, 20).data.some((it) => it));
document.body.textContent = "SEEN " + seen.join("; ");
</script>"##;

/// What a probe leaves in the document of `page.html`, if there is a browser.
fn probe(project: &Project, script: &str) -> Option<String> {
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let on_path = || {
        env::split_paths(&env::var_os("PATH")?)
            .flat_map(|it| names.map(|name| it.join(name)))
            .find(|it| it.is_file())
    };
    let Some(browser) = env::var_os("VVRUN_TEST_BROWSER").map(Into::into).or_else(on_path) else {
        skip("it needs Chromium on PATH, or VVRUN_TEST_BROWSER");
        return None;
    };
    project.file("probed.html", project.read("page.html") + script);
    let mut command = project.program(browser);
    command.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    command.args([
        "--disable-sync",
        "--disable-quic",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--dump-dom",
    ]);
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command
        .arg(format!("--user-data-dir={}", project.path("profile").display()))
        .arg(format!("file://{}", project.path("probed.html").display()));
    let dom = Running::start(&mut command).wait().exits(0).stdout;
    Some(dom.rsplit("SEEN ").next()?.split("</body>").next()?.trim().to_owned())
}

#[test]
fn the_page_works_in_a_browser_with_ten_thousand_tests() {
    let project = awkward_run();
    let values: Vec<String> = (0..10_000).map(|it| format!("bulk{it}")).collect();
    project.test("many", &format!("enable = false\nparameterize : n = {}", values.join(" ")), "");
    project.run("--html page.html").exits(1);
    let Some(seen) = probe(&project, PROBE) else { return };
    assert_eq!(
        seen,
        "1 error,1 fail,2 diff,1 notrun,2 pass,10001 skip; 200; 2; 1; true; 0; 1; pass,pass,diff,diff; grid.x=64.y=a; true"
    );
}

#[test]
fn the_page_shows_the_run_and_each_kind_of_check() {
    let project = Project::new();
    let header = "parameterize : h = 4 2 1\nexpect : t.pat\nconverges : e over h at order 2\n\
                  extrapolate : e over h at order 2\nperformance (parameters=h=1) : e = history +10%";
    project.test("t", header, "echo $((h * h))").file("t.pat", "%f[e]").file("gold", "1\n");
    project.test("g", "compare : out gold", "echo 1 >out");
    let git = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a && git rev-parse --short=12 HEAD";
    let commit = crate::slurm::client(&project, git);
    project.run("--save-results=saved").exits(1);
    project.test("g", "compare : out gold", "echo '<b>' >out");
    project.run("-R --save-results=saved --html page.html --cdash secret.xml").exits(1);
    let script = r##"<script>
const texts = (it) => [...document.querySelectorAll(it)].map((it) => it.textContent).join();
const count = (it) => document.querySelectorAll(it).length;
document.body.textContent = "SEEN " + [texts("#changes th"), texts("#comparisons td"), count("b"), texts("#convergence td:last-child"),
  texts("#extrapolation tr:last-child td"), count("#extrapolation .band"), count("#performance circle"), texts("#facts dd")].join("; ");
</script>"##;
    let Some(seen) = probe(&project, script) else { return };
    let checks = "1 newly failing,1 newly passing; 1,1,`1`,`&lt;`,,; 0; ,2.000,2.000; 1,1,2.000,0,125%; 1; 2; ";
    assert!(seen.starts_with(checks), "{seen}");
    assert!(seen.contains("-R --save-results=saved --html page.html --cdash ...,"), "{seen}");
    assert!(seen.contains(&format!("{commit}, with uncommitted changes,")), "{seen}");
}

#[test]
fn saving_results_loses_nothing_that_the_file_held() {
    let (project, file) = (Project::new(), "saved/vvtresults.2024_06_01.Linux");
    let (flags, theirs) = (
        "--save-results=saved --results-date 2024-06-01",
        r#"{"testid":["u.vvt","u"],"result":"pass","host":"a"}"#,
    );
    project.test("t", "", "").file(file, [b"caf\xe9\n", theirs.as_bytes()].concat());
    project.run(flags).exits(0);
    project.run(flags).exits(0);
    let saved = project.read(file);
    assert!(
        saved.contains("caf") && saved.contains(theirs) && saved.lines().count() == 4,
        "{saved}"
    );
    let newer = "{\"format\":\"vvrun-results\",\"version\":2}\n";
    project.file(file, newer).run(flags).exits(1).says("needs a newer vvrun");
    assert_eq!(project.read(file), newer);
}
