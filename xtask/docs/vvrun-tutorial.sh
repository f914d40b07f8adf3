cd crates/vvrun/examples/transport
