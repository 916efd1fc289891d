name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    # Debian, because Ubuntu ships Chromium only as a snap.
    runs-on: ubuntu-latest
    container:
      image: python:${{ matrix.python }}-bookworm
      options: --init
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run

  # The macOS code has never been run on a Mac. Until this job has been seen green, it informs
  # and does not block.
  macos:
    runs-on: macos-latest
    continue-on-error: true
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: make test
      - run: .venv/bin/watchrun doctor --full
        if: ${{ !cancelled() }}
