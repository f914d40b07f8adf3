//! The Rust examples of the READMEs and guides, as doctests. propgen's README is its crate's own doc.

#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(#[doc = include_str!(concat!("../../", $path))] mod $name {})*
    };
}

pages! {
    extending: "docs/extending.md",
    natsym_readme: "crates/natsym/README.md",
    pairwise_cli_readme: "crates/pairwise-cli/README.md",
    pairwise_core_readme: "crates/pairwise-core/README.md",
    pairwise_guide: "docs/pairwise-rust.md",
    pairwise_macros_readme: "crates/pairwise-macros/README.md",
    pairwise_wasm_readme: "crates/pairwise-wasm/README.md",
    pattern_match_readme: "crates/pattern-match/README.md",
    propgen_guide: "docs/propgen.md",
    propgen_macros_readme: "crates/propgen-macros/README.md",
    released_d1f41cc: "xtask/doctests/released/d1f41cc.md",
    testkit_model_readme: "crates/testkit-model/README.md",
    vvrun_readme: "crates/vvrun/README.md",
}
