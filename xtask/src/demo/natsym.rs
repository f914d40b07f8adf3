use std::fs;

use anyhow::Result;
use xtask::{root, target};

pub fn run() -> Result<()> {
    crate::natsym::fetch_z3()?;
    // natsym writes beside the job, so the demo works on a copy.
    fs::create_dir_all(target().join("demo"))?;
    let (job, config) = ("target/demo/grades.scala", "crates/natsym/examples/grades.config");
    fs::copy(root().join("crates/natsym/examples/grades.scala"), root().join(job))?;
    xtask::run(&mut super::tool("natsym", "natsym", &[job, config, "--out", "target/demo/grades"]))
}
