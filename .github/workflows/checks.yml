name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # tests/test_released.py reads the first edition from the history
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: sudo apt-get update && sudo apt-get install -y poppler-utils fonts-noto-cjk
      - run: bash .ci/run
        env:
          CHROMIUM: google-chrome # the runner has it; Ubuntu's chromium is a snap

  # The README's commands, and then every test that needs no browser.
  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    env:
      OMP_NUM_THREADS: 1
      OPENBLAS_NUM_THREADS: 1
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m venv .venv
      - run: .\.venv\Scripts\python -m pip install uv
      - run: .\.venv\Scripts\python -m uv pip install -r requirements-test.txt
      - run: .\.venv\Scripts\course handouts
      - run: .\.venv\Scripts\python -m pytest -n 2 --dist loadfile --ignore tests/browser

  macos:
    runs-on: ${{ matrix.machine }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        machine: [macos-latest, macos-15-intel]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: make handouts
      - run: make test ARGS="--ignore tests/browser"
