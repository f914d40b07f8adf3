//! The `vvrun` command.

fn main() -> std::process::ExitCode {
    vvrun::main(std::env::args_os())
}
