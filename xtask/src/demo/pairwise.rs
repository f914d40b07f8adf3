use anyhow::Result;

pub fn run() -> Result<()> {
    let model = "crates/pairwise-cli/examples/browsers.pict";
    xtask::run(&mut super::tool("pairwise-cli", "pairwise", &[model]))
}
