//! `extrapolate`.

use serde_json::Value;

use crate::project::{Output, Project};

/// Runs a study whose `grids` are pairs of the parameter `h` and the value.
fn study(directive: &str, grids: &str) -> (Output, Value) {
    let project = Project::new();
    let header =
        format!("parameterize : h,value = {grids}\nexpect : t.pat\nextrapolate {directive}");
    project.test("t", &header, "echo $value").file("t.pat", "%f[drag]\n");
    let output = project.run("");
    (output, project.json("-z")["tests"]["cases"][0].take())
}

/// Table 1 of Celik and others (2008), whose grids are in two dimensions.
#[test]
fn the_worked_examples_give_the_published_figures() {
    for (grids, behaviour, order, extrapolated, gci) in [
        ("18000,6.063 8000,5.972 4500,5.863", "monotone", "1.53", "6.1685", "2.2"),
        ("18000,10.7880 4500,10.7250 980,10.6050", "monotone", "0.75", "10.8801", "1.1"),
        ("18000,6.0042 4500,5.9624 980,6.0909", "oscillating", "1.51", "6.0269", "0.5"),
    ] {
        let claim =
            format!("(dimensions=2, oscillating) : drag over 1/h at order {order} within 0.01");
        let (output, case) = study(&claim, grids);
        output.exits(0).says(behaviour);
        let found = &case["extrapolation"][0];
        let figure = |name: &str| found[name].as_f64().unwrap();
        assert_eq!(found["behaviour"], behaviour);
        assert_eq!(
            format!(
                "{:.2} {:.4} {:.1}",
                figure("order"),
                figure("extrapolated"),
                100.0 * figure("gci")
            ),
            format!("{order} {extrapolated} {gci}")
        );
    }
}

/// The supersonic diffuser of NASA Glenn's tutorial "Examining spatial (grid) convergence".
#[test]
fn a_study_with_equal_ratios_gives_its_published_figures() {
    let (output, _) = study(": drag over h at order 2 within 0.3", "1,0.97050 2,0.96854 4,0.96178");
    output.exits(0).says("order 1.786 is 2 within 0.3, extrapolated 0.9713003, GCI 0.103%");
}

#[test]
fn only_a_sequence_that_converges_as_claimed_passes() {
    for (rest, grids, result, message) in [
        (
            "",
            "4,116 2,104 1,101",
            "pass",
            "monotone, order 2.000 is 2 within 0.1, extrapolated 100, GCI 1.24%",
        ),
        ("", "1,101 7,149 2,104 9,3", "pass", "order 2.000 is 2"),
        ("gci 1.3%", "4,116 2,104 1,101", "pass", "GCI 1.24%"),
        ("gci 1.2%", "4,116 2,104 1,101", "diff", "GCI 1.24% is over 1.2%"),
        ("", "4,104 2,102 1,101", "diff", "order 1.000 is not 2"),
        // With the paper's absolute value, this has order 2.
        ("", "4,101 2,104 1,116", "diff", "diverging"),
        ("within 9", "4,3 2,2 1,1", "diff", "diverging"),
        ("", "4,116 2,96 1,101", "diff", "oscillating, order 2.000"),
        ("", "4,900 2,1.001 1,1", "diff", "is not 2"),
        ("", "8,164 4,116 2,104 1,90", "diff", "diverging"),
        ("", "4,15 2,3 1,0", "pass", "band 1.25"),
        ("gci 5%", "4,15 2,3 1,0", "fail", "has no GCI"),
        ("", "4,7 2,7 1,7", "fail", "the same value"),
        ("", "4,1.0000000000000009 2,1.0000000000000002 1,1", "fail", "the same value"),
        ("", "2,104 1,101", "fail", "too few points"),
        ("", "4,116 2,104 1,101 1.0,101", "fail", "the same `h`"),
        ("", "8,nan 4,116 2,104 1,101", "fail", "not finite"),
    ] {
        let (output, case) = study(&format!(": drag over h at order 2 {rest}"), grids);
        output.exits(i32::from(result != "pass")).says(message);
        assert_eq!(case["result"], result, "{grids}");
    }
    let project = Project::new();
    for directive in
        [": d over h", ": d over h at order 2 gci 2", "(oscillating=no) : d over h at order 2"]
    {
        project.test("t", &format!("parameterize : h = 1 2 4\nextrapolate {directive}"), "");
        project.run("--list").exits(1).says("t.vvt:3");
    }
}
