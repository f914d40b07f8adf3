//! Jobs on DataFrames and SQL, on each real Spark.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use natsym::frames::{Inputs, Job, Session, Suite, read_tests};
use natsym::{Error, JobOptions, Options, TestKind, Verdict};
use tempfile::TempDir;

/// A folder with the examples, and a Spark that works in it.
struct Project<'s> {
    folder: TempDir,
    session: Session<'s>,
    home: PathBuf,
}

impl Project<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    /// `job` is a file's name, and perhaps `:` and an entry.
    fn try_generate(&mut self, job: &str, inputs: &Inputs) -> Result<Suite, Error> {
        let mut options = JobOptions::default();
        options.entry = job.split_once(':').map(|it| it.1.into());
        let job = Job::load(&self.path(job.split(':').next().unwrap()), &options)?;
        self.session.generate(&job, inputs, &Options::default(), &|_| ())
    }

    /// It writes the tests to `tests`.
    fn generate(&mut self, job: &str, inputs: &Inputs) -> Suite {
        let suite = self.try_generate(job, inputs).unwrap();
        assert_eq!(suite.disagreements, []);
        suite.write(&self.path("tests")).unwrap();
        suite
    }

    /// Why each of those tests fails, if it does.
    fn faults(&mut self, job: &str) -> Vec<String> {
        let (tests, options) = (read_tests(&self.path("tests")).unwrap(), JobOptions::default());
        let verdicts =
            self.session.verify(&Job::load(&self.path(job), &options).unwrap(), &tests).unwrap();
        verdicts
            .into_iter()
            .filter_map(|it| if let Verdict::Differs(how) = it { Some(how) } else { None })
            .collect()
    }

    /// The job passes its tests, and fails them after each one of these edits.
    fn assert_finds(&mut self, job: &str, edits: &[(&str, &str)]) {
        assert_eq!(self.faults(job), [""; 0]);
        let text = fs::read_to_string(self.path(job)).unwrap();
        for (old, new) in edits {
            assert!(text.contains(old), "{old}");
            self.write(job, &text.replacen(old, new, 1));
            assert!(!self.faults(job).is_empty(), "{job} passes with `{new}` for `{old}`");
        }
        self.write(job, &text);
    }

    /// Copies a job, with the edit or without, and emits a module for the copy.
    fn emit(&self, suite: &Suite, job: &str, (old, new): (&str, &str)) {
        fs::create_dir_all(self.path("emitted")).unwrap();
        let (module, copy) =
            (self.path("emitted").join(suite.pytest_name()), format!("faulty_{job}"));
        suite.write_pytest(&module).unwrap();
        self.write(&copy, &fs::read_to_string(self.path(job)).unwrap().replacen(old, new, 1));
        let text = fs::read_to_string(&module).unwrap().replacen(
            &format!("\"../{job}\""),
            &format!("\"../{copy}\""),
            1,
        );
        fs::write(
            module.with_file_name(suite.pytest_name().replace("test_", "test_faulty_")),
            text,
        )
        .unwrap();
    }

    fn with_schema(&self) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.schema = Some(self.path("tables.sql"));
        inputs
    }
}

fn assert_covered(suite: &Suite) {
    assert!(
        suite.goals.iter().all(|it| it.kind != TestKind::Path || it.test.is_some()),
        "{}",
        suite.summary(false)
    );
}

fn column(suite: &Suite, input: usize, name: &str) -> Vec<serde_json::Value> {
    let lines = suite.tests.iter().flat_map(|it| &it.inputs[input].lines);
    lines.map(|it| serde_json::from_str::<serde_json::Value>(it).unwrap()[name].clone()).collect()
}

fn a_query_keeps_to_its_schema(project: &mut Project<'_>) {
    let suite = project.generate("report.sql", &project.with_schema());
    assert_covered(&suite);
    assert!(
        suite.tests[0].results[0].lines.len() == 1
            && suite.tests[0].inputs.iter().all(|it| it.lines.len() == 1)
    );
    assert!(
        suite
            .tests
            .iter()
            .any(|it| it.condition.contains(&"line 5: placed is just below '2024-01-01'".into()))
    );
    for test in &suite.tests {
        let cells = |input: usize, name: &str| {
            Vec::from_iter(
                test.inputs[input]
                    .lines
                    .iter()
                    .map(|it| serde_json::from_str::<serde_json::Value>(it).unwrap()[name].clone()),
            )
        };
        let ids = cells(1, "id");
        assert!(
            (1..ids.len()).all(|at| !ids[..at].contains(&ids[at]))
                && cells(0, "customer_id").iter().all(|it| it.is_null() || ids.contains(it))
        );
        assert!(!cells(0, "status").iter().any(serde_json::Value::is_null));
    }
    let edits = [
        (">= DATE", "> DATE"),
        ("> 100", ">= 100"),
        ("count(*)", "count(o.amount)"),
        ("JOIN", "LEFT JOIN"),
        ("DESC", "ASC"),
        ("LIMIT 3", "LIMIT 4"),
        ("AS orders", "AS visits"),
    ];
    project.assert_finds("report.sql", &edits);
    project.emit(&suite, "report.sql", edits[1]);
    let job = Job::load(&project.path("report.sql"), &JobOptions::default()).unwrap();
    let files = ["orders", "customers"].map(|it| project.path(&format!("tests/path-1/{it}.jsonl")));
    for files in [&files[..], &[project.path("tests/path-1")]] {
        assert_eq!(
            project.session.run(&job, files, &project.with_schema()).unwrap().results[0].lines,
            suite.tests[0].results[0].lines
        );
    }
    // An edit is neither lost nor passed over.
    project.write(
        "tests/path-1/expected.result.jsonl",
        "\u{feff}{\"name\": \"Zoe\", \"orders\": 1, \"total\": 1}\r\n\r\n",
    );
    assert!(project.faults("report.sql")[0].contains("lacks {\"name\": \"Zoe\""));
    assert!(
        suite.write(&project.path("tests")).unwrap_err().to_string().contains("would be replaced")
    );
    for (row, cause) in [
        ("{\"nme\": \"Zoe\"}", "there is no column `nme`"),
        ("{“name”: “Zoe”}", "each line must be one whole JSON object"),
        ("{\"total\": 1.004}", "`total`: 1.004 is not of the type DECIMAL"),
    ] {
        project.write("tests/path-1/expected.result.jsonl", &format!("\n{row}"));
        let error = read_tests(&project.path("tests")).unwrap_err().to_string();
        assert!(error.contains(&format!(".jsonl:2: {cause}")), "{error}");
    }
    fs::remove_dir_all(project.path("tests")).unwrap();
}

/// Each condition is met, and by a value on which its function matters.
fn functions_are_inverted(project: &mut Project<'_>) {
    let text =
        "CREATE TABLE parts (code STRING, phone STRING, tag STRING, serial STRING, path STRING);
        SELECT 1 FROM parts WHERE lpad(code, 5, '0') = '00042';
        SELECT 2 FROM parts WHERE replace(phone, '-', '') = '5551234';
        SELECT 3 FROM parts WHERE rpad(tag, 6, '.:') = 'abc.:.';
        SELECT 4 FROM parts WHERE reverse(serial) = 'XYZ';
        SELECT 5 FROM parts WHERE reverse(lpad(replace(path, '/', '_'), 6, '*')) = 'b_a***';
        SELECT 6 FROM parts WHERE rpad(path, 4) LIKE '%zq';
        SELECT 7 FROM parts WHERE replace(phone, '-', '') = '5550000' AND length(phone) = 7;";
    project.write("text.sql", text);
    assert_covered(&project.generate("text.sql", &Inputs::default()));
    project.assert_finds(
        "text.sql",
        &[
            ("lpad(code, 5, '0')", "code"),
            ("replace(phone, '-', '')", "phone"),
            ("rpad(tag", "lpad(tag"),
            ("reverse(serial)", "serial"),
        ],
    );
}

fn python_needs_no_schema(project: &mut Project<'_>) {
    let suite = project.generate("transforms.py:clean", &Inputs::default());
    assert_covered(&suite);
    assert!(
        suite.goals.iter().any(|it| it.to_string().starts_with("line 11: amount > 0")),
        "{}",
        suite.summary(true)
    );
    let throws = suite.tests.iter().any(|it| it.throws.is_some());
    assert_eq!(
        throws,
        project
            .home
            .join("jars")
            .read_dir()
            .unwrap()
            .flatten()
            .any(|it| it.file_name().to_string_lossy().starts_with("spark-core_2.13"))
    );
    project.assert_finds("transforms.py", &[(">= 100", "> 100"), ("F.desc", "F.asc")]);
    project.emit(&suite, "transforms.py", (">= 100", "> 100"));
    let mut inputs = Inputs::default();
    inputs.schema = Some(project.path("tests/schema.sql"));
    assert_eq!(
        project.try_generate("transforms.py:clean", &inputs).unwrap().listing(),
        suite.listing()
    );

    let suite = project.generate("etl.py", &Inputs::default());
    assert!(
        suite.assumed_schema.contains("items ARRAY<STRUCT<price: DOUBLE, quantity: DOUBLE>>"),
        "{}",
        suite.assumed_schema
    );
    assert!(
        suite.goals.iter().any(|it| it.text == "tier(points) = 'gold' is true" && it.is_shown),
        "{}",
        suite.summary(true)
    );
    project
        .assert_finds("etl.py", &[("F.sum", "F.max"), ("s3a://shop/members", "s3a://shop/staff")]);
    project.emit(&suite, "etl.py", ("F.sum", "F.max"));
}

fn python_has_a_fixed_clock_and_its_own_habits(project: &mut Project<'_>) {
    let text = "import datetime\nfrom pyspark.sql import functions as F\n\
        since = datetime.date.today() - datetime.timedelta(days=14)\n\
        is_new = F.udf(lambda day: isinstance(day, datetime.date) and day > since, 'boolean')\n\
        is_adult = F.udf(lambda age: age is not None and age > 17, 'boolean')\n\
        people = spark.read.parquet('people').where(is_new(F.col('joined').cast('date')) & is_adult('age'))\n\
        if 'city' in people.columns:\n    people.groupBy('city', F.lit(since)).sum('points').display()\ninput('Done')\n";
    project.write("habits.py", text);
    let suite = project.generate("habits.py", &Inputs::default());
    assert!(
        ["age DOUBLE", "city STRING", "points DOUBLE"]
            .iter()
            .all(|it| suite.assumed_schema.contains(it)),
        "{}",
        suite.assumed_schema
    );
    assert!(suite.tests[0].results[0].lines[0].contains(": \"2024-06-01\""), "{}", suite.listing());
    project.emit(&suite, "habits.py", ("14", "15"));
}

fn a_udf_may_capture_collected_rows(project: &mut Project<'_>) {
    let text = "from pyspark.sql import functions as F\n\
        ids = spark.table('orders').select('id').where('id > 5')\n\
        total = ids.agg(F.sum('id')).first()[0] or 0\n\
        ids.select(F.udf(lambda it: total - it, 'long')('id').alias('rest')).show()\n";
    project.write("captured.py", text);
    let suite = project.generate("captured.py", &project.with_schema());
    assert_eq!(suite.tests[0].results[1].lines, [r#"{"rest": 0}"#]);
}

fn places_and_names_count(project: &mut Project<'_>) {
    let text = "import uuid\nfrom pyspark.sql import functions as F\ndef split(spark):\n    \
        new, old = (spark.read.parquet(f's3a://shop/{year}/sales').select('id') for year in (2024, 2023))\n    \
        new.subtract(old).withColumn('run', F.lit(uuid.uuid4().hex)).write.parquet('s3a://prod/gained')\n    \
        return {'new': new, 'old': old}\n";
    project.write("places.py", text);
    let suite = project.generate("places.py:split", &Inputs::default());
    project.assert_finds(
        "places.py",
        &[
            ("2024, 2023", "2023, 2024"),
            ("//prod", "//dev"),
            ("'new': new, 'old'", "'old': new, 'new'"),
        ],
    );
    project.emit(&suite, "places.py", ("'run'", "'batch'"));
    let text = "CREATE TABLE sums (id INT, total DECIMAL(10, 0), dt STRING) USING parquet PARTITIONED BY (dt);
        INSERT OVERWRITE TABLE sums PARTITION (dt = '2020') SELECT id, amount FROM orders WHERE placed < curdate();";
    project.write("insert.sql", text);
    let suite = project.generate("insert.sql", &project.with_schema());
    project.assert_finds(
        "insert.sql",
        &[
            ("2020", "1999"),
            ("OVERWRITE", "INTO"),
            ("(10, 0)", "(10, 2)"),
            ("();", "(); DELETE FROM orders"),
        ],
    );
    project.emit(&suite, "insert.sql", ("2020", "1999"));
    let people = project.write("people.json", r#"[["Quuxford"]]"#);
    project.write(
        "leak.py",
        &format!(
            "import json\nspark.createDataFrame(json.load(open({people:?})), ['name']).show()"
        ),
    );
    assert!(
        project
            .try_generate("leak.py", &Inputs::default())
            .unwrap_err()
            .to_string()
            .contains("the tests would hold rows of")
    );
}

fn an_append_keeps_the_old_rows(project: &mut Project<'_>) {
    let text = "old = spark.table('log').select('id')\n\
        spark.table('news').select('id').write.mode('append').saveAsTable('log')\n\
        spark.table('log').select('id').write.parquet('all', 'overwrite')\n";
    project.write("append.py", text);
    let suite = project.generate("append.py", &Inputs::default());
    for test in &suite.tests {
        let given: usize = test.inputs.iter().map(|it| it.lines.len()).sum();
        assert_eq!(test.results[1].lines.len(), given);
    }
    project.assert_finds("append.py", &[("'overwrite'", "'append'")]);
    project.emit(&suite, "append.py", ("'overwrite'", "'append'"));
}

fn scala_has_a_fixed_clock(project: &mut Project<'_>) {
    let text = r#"import org.apache.spark.sql._, functions.lit
        object Today {
          def stamp(rows: DataFrame) = rows.select(rows("id"), lit(Seq(
            java.time.LocalDate.now, java.time.Year.now(java.time.ZoneId.of("Asia/Tokyo")),
            new java.util.Date().getTime, java.util.Calendar.getInstance.getTimeInMillis,
            System.currentTimeMillis).mkString(" ")) as "now")
        }"#;
    project.write("Today.scala", text);
    let suite = project.generate("Today.scala:Today.stamp", &Inputs::default());
    let row = &suite.tests[0].results[0].lines[0];
    assert!(row.contains(&format!("2024-06-15 2024{}", " 1718452800000".repeat(3))), "{row}");
}

fn scala_runs_from_source(project: &mut Project<'_>) {
    assert_covered(&project.generate("Visits.scala", &Inputs::default()));
    project.assert_finds("Visits.scala", &[("countDistinct", "count")]);
}

fn what_is_open_is_not_held_against_a_job(project: &mut Project<'_>) {
    let text = "CREATE TEMP VIEW recent AS SELECT * FROM orders WHERE placed > date_sub(current_date(), 7);
        INSERT OVERWRITE TABLE out.picks SELECT customer_id, rand() AS luck, collect_list(id) AS ids FROM recent GROUP BY customer_id;
        SELECT status FROM orders ORDER BY amount LIMIT 1";
    project.write("open.sql", text);
    let suite = project.generate("open.sql", &project.with_schema());
    assert!(column(&suite, 0, "placed").contains(&"2024-06-09".into()));
    project.assert_finds(
        "open.sql",
        &[
            (", 7)", ", 8)"),
            ("collect_list(id)", "collect_list(id + 1)"),
            ("out.picks", "out.other"),
        ],
    );
    project.write("open.sql", &text.replace("collect_list(id)", "reverse(collect_list(id))"));
    assert_eq!(project.faults("open.sql"), [""; 0]);
    project.write("open.sql", text);
    project.emit(&suite, "open.sql", (", 7)", ", 8)"));
}

fn a_sample_gives_no_text_unasked(project: &mut Project<'_>) {
    let rows =
        String::from_iter((0..60).map(|it| {
            format!("{it};Quux{};{}\r\n", ["ford", "ley"][it % 2], ["A1", "B2"][it % 2])
        }));
    let mut inputs = Inputs::default();
    inputs.samples = vec![(
        "people".into(),
        project.write("people.csv", &format!("\u{feff}age;surname;ward\r\n{rows}")),
    )];
    inputs.keep = vec!["ward".into()];
    inputs.config = Some(project.write("people.config", "people.age := Uniform(60, 70)"));
    project.write("people.sql", "SELECT * FROM people WHERE age > 65");
    let suite = project.generate("people.sql", &inputs);
    assert!(
        !suite.listing().contains("Quux")
            && column(&suite, 0, "ward").iter().all(|it| it == "A1" || it == "B2")
    );
    assert!(
        column(&suite, 0, "age")
            .iter()
            .filter_map(serde_json::Value::as_i64)
            .all(|it| (60..=70).contains(&it))
    );
    project.write("people.config", "agee := Uniform(60, 70)");
    assert!(
        project
            .try_generate("people.sql", &inputs)
            .unwrap_err()
            .to_string()
            .contains("no input has the column `agee`")
    );
    project.write("people.sql", "SELECT 1;\nSELECT '${day}'");
    assert!(
        project
            .try_generate("people.sql", &Inputs::default())
            .unwrap_err()
            .to_string()
            .contains("people.sql:2: `${day}` has no value")
    );
}

fn files_are_read_as_people_save_them(project: &mut Project<'_>) {
    let utf16 = |text: &str| {
        Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes))
    };
    fs::create_dir(project.path("my rows [2]")).unwrap();
    let path = project.write("all.SQL", "-- All rows.\rSELECT id, name FROM customers");
    let job = Job::load(&path, &JobOptions::default()).unwrap();
    let rows = [r#"{"id": 1, "name": "Zoë"}"#, r#"{"id": 2, "name": "Bo"}"#];
    for (name, bytes) in [
        ("customers.jsonl", format!("\u{feff}{}\r\n\r\n", rows.join("\r\n")).into_bytes()),
        ("customers.json", utf16(&rows.join("\n").replace(", ", ",\n"))),
        ("customers.CSV", utf16("id\tname\r\n1\tZoë\n2\tBo")),
        // pandas writes its index first, without a name.
        ("customers.csv", ",id,name\n0,1,Zoë\n1,2,Bo\n".into()),
    ] {
        let file = project.path("my rows [2]").join(name);
        fs::write(&file, bytes).unwrap();
        let outcome = project.session.run(&job, &[file], &Inputs::default()).unwrap();
        assert_eq!(outcome.results[0].lines, rows, "{name}");
    }
    fs::create_dir(project.path("my rows [2]/customers.ndjson")).unwrap();
    let part = project.write("my rows [2]/customers.ndjson/part-0", &rows.join("\n"));
    let outcome = project.session.run(&job, &[part.parent().unwrap().into()], &Inputs::default());
    assert_eq!(outcome.unwrap().results[0].lines, rows);
    // What cannot be used of a sample is not passed over in silence.
    let inputs = project.with_schema().sample("customers", project.path("c.csv"));
    project.write("c.csv", "1,Ann\n2,Bo\n");
    let error = project.try_generate("all.SQL", &inputs).unwrap_err().to_string();
    assert!(error.contains("has no column of `customers`, only `1`, `Ann`"), "{error}");
    project.write("c.csv", "id , surname\nA1 , Ann\n");
    let notes = project.try_generate("all.SQL", &inputs).unwrap().notes.join("\n");
    assert!(
        notes.contains("lacks the sample's `surname`")
            && notes.contains("`customers.id` is of the type BIGINT"),
        "{notes}"
    );
    project.write("all.SQL", "SELECT 1;\nSELECT id\nFROM customers WHERE name = ‘Bo’");
    let error = project.try_generate("all.SQL", &project.with_schema()).unwrap_err().to_string();
    assert!(error.contains("all.SQL:3: "), "{error}");
}

fn nothing_real_is_read_or_written(project: &mut Project<'_>) {
    let (kept, server) =
        (project.write("kept.csv", "secret\nhunter2\n"), TcpListener::bind("127.0.0.2:0").unwrap());
    server.set_nonblocking(true).unwrap();
    let text = format!(
        "import socket\nfrom pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n\
         for act in (lambda: open({kept:?}, 'w'), lambda: socket.create_connection(('127.0.0.2', {port})), lambda: spark._jvm.java.net.Socket('127.0.0.2', {port})):\n    \
             try:\n        act()\n    except Exception:\n        pass\n\
         spark.read.csv({kept:?}, header=True).select('secret').write.mode('overwrite').csv({kept:?})\n",
        port = server.local_addr().unwrap().port()
    );
    project.write("reach.py", &text);
    assert!(!project.generate("reach.py", &Inputs::default()).listing().contains("hunter2"));
    assert!(fs::read_to_string(kept).unwrap() == "secret\nhunter2\n" && server.accept().is_err());
}

/// Each module for a job passes, and each for a faulty copy has a failure.
fn emitted_modules_need_only_pytest(project: &Project<'_>) {
    let python =
        project.home.ancestors().nth(4).map(|it| it.join("bin/python")).unwrap_or_default();
    let mut pytest = Command::new(python);
    pytest
        .args(["-m", "pytest", "-rA", "--tb=short", "-p", "no:cacheprovider", "emitted"])
        .current_dir(project.folder.path());
    let output = pytest
        .env_remove("SPARK_HOME")
        .env_remove("PYSPARK_PYTHON")
        .env("SPARK_LOCAL_IP", "127.0.0.1")
        .env("TZ", "Asia/Tokyo")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    for module in fs::read_dir(project.path("emitted"))
        .unwrap()
        .flatten()
        .map(|it| it.file_name().display().to_string())
        .filter(|it| it.ends_with(".py"))
    {
        let has = |word: &str| report.contains(&format!("{word} emitted/{module}::"));
        assert!(
            has("FAILED") == module.contains("faulty") && (has("FAILED") || has("PASSED")),
            "{module}\n{report}"
        );
    }
}

fn project<'s>(spark: &'s natsym::Spark, home: &Path) -> Project<'s> {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(crate::examples().join("frames"))
        .unwrap()
        .flatten()
        .filter(|it| it.path().is_file())
    {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    Project { folder, session: Session::start(spark, &|| false).unwrap(), home: home.into() }
}

/// One test, as each Spark takes long to start.
#[test]
fn jobs_on_dataframes_and_sql() {
    for home in std::env::var_os("NATSYM_TEST_SPARK").iter().flat_map(std::env::split_paths) {
        let spark = natsym::Spark::at(&home).unwrap();
        let mut project = project(&spark, &home);
        a_query_keeps_to_its_schema(&mut project);
        functions_are_inverted(&mut project);
        what_is_open_is_not_held_against_a_job(&mut project);
        a_sample_gives_no_text_unasked(&mut project);
        files_are_read_as_people_save_them(&mut project);
        python_needs_no_schema(&mut project);
        nothing_real_is_read_or_written(&mut project);
        python_has_a_fixed_clock_and_its_own_habits(&mut project);
        a_udf_may_capture_collected_rows(&mut project);
        places_and_names_count(&mut project);
        an_append_keeps_the_old_rows(&mut project);
        scala_runs_from_source(&mut project);
        scala_has_a_fixed_clock(&mut project);
        emitted_modules_need_only_pytest(&project);
    }
}
