name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  HF_HUB_DISABLE_TELEMETRY: "1"

jobs:
  everything:
    name: Linters, and tests with a real vLLM server
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run

  systems:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.13", extras: "cpu,dev,ray" }
          - { os: ubuntu-24.04-arm, python: "3.12", extras: "cpu,dev,ray" }
          - { os: macos-latest, python: "3.13", extras: "cpu,dev" }
          - { os: windows-latest, python: "3.12", extras: "cpu,dev" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install the OpenMP runtime that LightGBM needs
        if: runner.os == 'macOS'
        run: brew install libomp
      - name: Install
        env:
          EXTRAS: ${{ matrix.extras }}
        run: |
          python -m pip install --quiet uv
          uv pip install --system --torch-backend cpu --editable ".[$EXTRAS]"
      - name: Link some notes, as a new user would
        run: ontolink link examples/notes.jsonl --out "$RUNNER_TEMP/found.csv"
      - name: Test
        env:
          PYTHONUTF8: "1"
        run: pytest
