//! The `vvrun` command.

// Scanning allocates on all cores, and glibc grows each thread's heap by a system call for each page.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    vvrun::main(std::env::args_os())
}
