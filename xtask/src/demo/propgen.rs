use anyhow::Result;

pub fn run() -> Result<()> {
    eprintln!("$ cargo run --package propgen --example run_length");
    xtask::run(&mut crate::cargo("run --quiet --package propgen --example run_length"))
}
