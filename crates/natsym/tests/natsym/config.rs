//! The annotation grammar.

use natsym::Config;

fn parse(text: &str) -> Config {
    Config::parse("c", text).unwrap()
}

#[test]
fn the_quirks_of_real_files_are_read() {
    let config = parse(concat!(
        "input2:=|Discrete()|Discrete(\"1\",\"\",\"\"x y\"\",\"a<comma>b\",\"p|q (r)\")\r\n\n",
        "input1 := -9<=Gaussian(-5, 2)<=-1 | DiscreteStr(\"a\":0.3,\"b\") | scipy.binom(100, 0.1) | Uniform(-3,3)",
    ));
    assert_eq!(
        (config.width(0), config.width(1), config.admits(1, 0, "x"), config.admits(1, 1, "x")),
        (4, 3, None, None)
    );
    for cell in ["1", "", "x y", "a<comma>b", "p|q (r)"] {
        assert_eq!(config.admits(1, 2, cell), Some(true), "{cell}");
    }
    for (column, inside, outside) in
        [(0, "-9", "0"), (1, "b", "c"), (2, "10", "101"), (3, "-3", "4")]
    {
        assert_eq!(
            (config.admits(0, column, inside), config.admits(0, column, outside)),
            (Some(true), Some(false))
        );
    }
}

#[test]
fn faults_name_their_place_and_cause() {
    for (text, words) in [
        ("\ninput1 = Uniform(1,2)", "c:2: this line has no `:=`"),
        ("table := ", "`input1`"),
        ("input1 :=\ninput1 :=", "twice"),
        ("input1 := Unifrom(1,2)", "did you mean `Uniform`"),
        ("input1 := Uniform(2,1)", "lower bound"),
        ("input1 := Uniform(1,2) Uniform(1,2)", "`|` between columns"),
        ("input1 := Discrete(“a”)", "straight quotes"),
        ("input1 := Discrete(\"a)", "closing quote"),
        ("input1 := scipy.binom(100)", "`p` is missing"),
        ("input1 := scipy.binom(100, 2)", "outside their range"),
        ("input1 := scipy.no_such_law(1)", "`no_such_law` is not built in"),
        ("input1 := 5<=Gaussian(0,1)<=1", "lower bound is above"),
    ] {
        let error = Config::parse("c", text).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
