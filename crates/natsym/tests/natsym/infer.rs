//! Configs from sample data.

use std::fs;

use natsym::{Config, InferOptions, Seed};
use rand::RngExt;

fn inferred(text: &str) -> Result<String, natsym::Error> {
    keeping(&[], text)
}

fn keeping(columns: &[&str], text: &str) -> Result<String, natsym::Error> {
    let mut options = InferOptions::default();
    options.keep = columns.iter().map(|&it| it.into()).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    natsym::infer(&[file.path()], &options)
}

fn sample() -> String {
    let mut random = Seed(1).stream(0);
    let row = |at: usize| {
        let (name, wait) =
            (["Quincy", "Xiomara", "Zebulon"][at % 3], -30.0 * random.random::<f64>().ln());
        let (plan, day, phone) =
            (["basic", "basic", "pro"][at % 3], 1 + at % 28, 5_550_100_000u64 + at as u64 * 37);
        format!(
            "{name},zq{at}@corp.test,{phone},{plan},{wait:.2},2021-03-{day:02},{}\n",
            random.random_range(18..=70)
        )
    };
    "first_name,email,phone,plan,wait,joined,age\n".to_owned()
        + &(0..600).map(row).collect::<String>()
}

#[test]
fn types_are_fitted_and_identities_are_not_copied() {
    let text = keeping(&["plan"], &sample()).unwrap();
    for private in ["Quincy", "Xiomara", "zq", "corp", "55501"] {
        assert!(!text.contains(private), "{text}");
    }
    assert!(
        ["\"basic\":0.667", "Date(\"yyyy-MM-dd\"", "Uniform(18, 70)", "Round(0<=scipy."]
            .iter()
            .all(|it| text.contains(it)),
        "{text}"
    );
    let config = Config::parse("c", &text).unwrap();
    for row in sample().lines().skip(1) {
        assert!(
            row.split(',')
                .enumerate()
                .all(|(column, cell)| config.admits(0, column, cell) == Some(true)),
            "{row}\n{text}"
        );
    }
}

#[test]
fn other_spellings_of_a_sample_give_the_same_config() {
    let (plain, expected) = (sample(), inferred(&sample()).unwrap());
    for text in [
        plain.replace(',', ";"),
        plain.replace(',', "\t"),
        plain.replace(',', "::"),
        plain.replace('\n', "\r\n\r\n"),
        format!("\u{feff}Members\n{plain}"),
    ] {
        assert_eq!(inferred(&text).unwrap(), expected);
    }
    assert!(
        inferred("a,b\n1,2\n3\n4,5\n")
            .unwrap_err()
            .to_string()
            .contains(":3: this row has 1 cells")
    );
}

#[test]
fn identities_that_recur_are_not_copied() {
    let names = ["Quincy", "Xiomara"];
    for (heading, values) in [
        ("customer_id", names),
        ("userid", names),
        ("customername", names),
        ("Names", names),
        ("manager", names),
        ("passwd", ["hunter2", "letmein"]),
        ("patient_id", ["48213", "77120"]),
        ("a", ["QUINCY SMITH", "XIOMARA LEE"]),
        ("a", ["maria", "quincy"]),
        ("a", ["12 Elm Street", "4 Oak Rd"]),
        ("api_key", ["tok_51Hx9aQ2mZ", "tok_77Bq0zK4pW"]),
        ("diagnosis", ["asthma", "diabetes"]),
        ("担当", ["田中太郎", "佐藤花子"]),
        ("pin", ["4711", "4711"]),
        ("a", ["5551234567", "5551234569"]),
        ("a", ["91234.56", "91234.56"]),
    ] {
        let rows: String = (0..40).map(|at| format!("{},{at}\n", values[at % 2])).collect();
        let text = inferred(&format!("{heading},n\n{rows}")).unwrap();
        assert!(!values.iter().any(|value| text.contains(value)), "{text}");
        Config::parse("c", &text).unwrap();
    }
    let text = inferred("Quincy Adams,unknown\nAnn Lee,31\nBo Ek,45\n").unwrap();
    assert!(!text.contains("Quincy"), "{text}");
}

#[test]
fn units_totals_and_stray_words_leave_the_numbers_alone() {
    let rows: String = (0..60).map(|at| format!("a,{}\n", 100 + at)).collect();
    let table = |text: String| inferred(&text).unwrap().lines().last().unwrap().to_owned();
    let expected = table(format!("kind,price\n{rows}"));
    assert!(expected.contains("Uniform(100, 159)"), "{expected}");
    for (above, below) in [("text,EUR\n", "Total,7770\n"), ("", "a,#DIV/0!\na,ca. 7\na,n/a\n")] {
        assert_eq!(table(format!("kind,price\n{above}{rows}{below}")), expected);
    }
    assert!(inferred("name,price\n").unwrap_err().to_string().contains("no rows"));
}

#[test]
fn columns_that_give_an_identity_away_are_not_copied() {
    let people = [("Oona", "Quist", "强"), ("Yusuf", "Zander", "娜"), ("Ilse", "Vrba", "芳")];
    let row = |at: usize| {
        let ((first, last, sign), (_, other, _)) = (people[at % 3], people[at / 3 % 3]);
        let login = format!("{}{}", &first[..1], last).to_lowercase();
        format!("{first} {last},{login},{other},李{sign},{}\n", ["PAID", "OPEN"][at % 2])
    };
    let text = inferred(&(0..90).map(row).collect::<String>()).unwrap();
    assert!(["uist", "ander", "李"].iter().all(|it| !text.contains(it)), "{text}");
    assert!(!text.contains("PAID") && text.contains("2 categories, which `--keep 5`"), "{text}");
}

#[test]
fn quotes_and_well_known_forms_are_kept() {
    let row = |at: usize| {
        let (day, land) = (10 + at % 18, ["Chile", "Peru"][at % 2]);
        format!(
            "\"{land}\",2013-07-{day} 00:00:00.0,http://shop.com/{at},at 12:{day}:00 on 10.0.0.{at}\n"
        )
    };
    let text = inferred(&(0..90).map(row).collect::<String>()).unwrap();
    let config = Config::parse("c", &text).unwrap();
    for (column, natural, odd) in [
        (0, "\"Peru\"", "Peru"),
        (1, "2013-07-25 00:00:00.0", "2013-47-25 00:00:00.0"),
        (2, "https://tree.org/7", "womg://tree.org/7"),
        (3, "to 23:59:00 in 10.11.1.12", "to 83:79:00 in 10.11.1.12"),
    ] {
        let admitted = [natural, odd].map(|cell| config.admits(0, column, cell));
        assert_eq!(admitted, [Some(true), Some(false)], "{natural}\n{text}");
    }
    assert!(inferred("{\"a\":1,\"b\":2}\n").unwrap_err().to_string().contains("JSON"));
}

#[test]
fn only_named_columns_are_copied() {
    let text =
        "day,status,owner\n".to_owned() + &"20210105,open,Oona\n20211203,shut,Ilse\n".repeat(5);
    for name in ["status", "STATUS", "2", "input1.2"] {
        let config = keeping(&[name], &text).unwrap();
        assert!(
            config.contains("\"open\":0.5") && config.contains("Date(\"yyyyMMdd\""),
            "{config}"
        );
        assert!(!config.contains("Oona") && !config.contains("owner"), "{config}");
    }
    assert!(
        keeping(&["state"], &text)
            .unwrap_err()
            .to_string()
            .contains("no sample has the column `state`")
    );
}
