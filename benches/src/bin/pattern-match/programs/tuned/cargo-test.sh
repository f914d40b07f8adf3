# faults: 4
command -v cargo >/dev/null || exit 77
mkdir -p src
printf '[package]\nname = "shapes"\nedition = "2021"\n[lib]\ndoctest = false\n[workspace]\n' >Cargo.toml
{
    for name in area bounds centre clip hull inside merge normal rotate scale split winding; do
        [ "$1$name" = 1hull ] && continue
        [ "$1$name" = 2clip ] && echo '#[ignore]'
        echo "#[test] fn $name() { std::thread::yield_now(); assert!(\"$1$name\" != \"3merge\"); }"
    done
    [ "$1" = 4 ] && echo 'fn unused() {}'
} >src/lib.rs
CARGO_TARGET_DIR=target cargo test --offline -- --test-threads 4
