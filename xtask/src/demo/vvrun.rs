use anyhow::Result;

pub fn run() -> Result<()> {
    let (example, results) = ("crates/vvrun/examples/convergence", "target/demo/TestResults");
    let vvrun =
        |first: &[&str]| super::tool("vvrun", "vvrun", &[first, &["--run-dir", results]].concat());
    xtask::run(&mut vvrun(&[example, "-w", "--html", "target/demo/vvrun.html"]))?;
    xtask::run(&mut vvrun(&["--show-log", "converge"]))
}
