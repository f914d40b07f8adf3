name: Release

# A tag such as v0.1.0 builds, tests and uploads. A run by hand only builds and tests.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # CI runs all the tests on Linux.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: >-
          cargo test --locked --no-fail-fast
          -p testkit-model -p pairwise-core -p pairwise-macros -p pairwise-cli
          -p pattern-match -p pattern-match-cli -p propgen -p propgen-macros

  crates:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo xtask dist

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, windows-latest, macos-latest]
        # The others are for Linux alone, and Z3's wheel for Arm needs a newer glibc.
        include:
          - os: ubuntu-24.04-arm
            tools: pairwise pmatch vvrun
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The wheels are built with the last, and tested on the first.
          python-version: |
            3.9
            3.13
      - run: rustup update stable
      - run: cargo xtask dist wheels ${{ matrix.tools }}
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: target/dist/*.whl
          if-no-files-found: error

  web:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: rustup update stable && rustup target add wasm32-unknown-unknown
      - run: PAIRWISE_TEST_BROWSER=$(command -v google-chrome) cargo xtask web
      - uses: actions/upload-artifact@v4
        with:
          name: web
          path: target/dist
          if-no-files-found: error

  npm:
    if: github.event_name == 'push'
    needs: [test, web]
    runs-on: ubuntu-latest
    # The package on npm must name this environment as a trusted publisher.
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          name: web
      # npm holds a package's provenance against its `repository`, which it does not have yet.
      - run: npm publish --provenance=false "./testkit-pairwise-${GITHUB_REF_NAME#v}.tgz"

  pypi:
    if: github.event_name == 'push'
    needs: [test, wheels]
    runs-on: ubuntu-latest
    # Each of the four projects on PyPI must name this environment as a trusted publisher.
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: wheels-*
          merge-multiple: true
          path: dist
      - name: The tag is the wheels' version
        run: ls dist/testkit_pairwise-"${GITHUB_REF_NAME#v}"-*.whl
      - uses: pypa/gh-action-pypi-publish@release/v1
