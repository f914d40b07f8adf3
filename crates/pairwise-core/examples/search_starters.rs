//! Prints the table of cover starters. `cargo xtask starters` runs this and stores the table.

fn main() {
    pairwise_core::search_starters(|line| {
        eprintln!("{line}");
        println!("{line}");
    });
}
