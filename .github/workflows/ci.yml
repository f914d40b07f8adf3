name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      # Debian 12 with the minimum Rust version. `cargo xtask tidy` keeps this tag equal to it.
      image: rust:1.95-bookworm
      # The tests' Slurm makes a network namespace, and its daemons need a reaper.
      options: --init --privileged
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup component add clippy rustfmt
      - run: .ci/run
