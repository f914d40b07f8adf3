cp crates/natsym/examples/frames/* .
