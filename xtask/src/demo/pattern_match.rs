use anyhow::Result;

pub fn run() -> Result<()> {
    let pattern = "crates/pattern-match-cli/examples/solver.pat";
    let output = "crates/pattern-match-cli/examples/solver.txt";
    xtask::run(&mut super::tool("pattern-match-cli", "pmatch", &[pattern, output, "--captures"]))
}
