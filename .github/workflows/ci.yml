name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - run: .ci/run

  # Metal on the runner's virtual GPU, and Direct3D 12 on WARP.
  desktop:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-15, backend: metal }
          - { os: windows-2025, backend: dx12 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    env:
      NDGPU_BACKEND: ${{ matrix.backend }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup update stable && rustup default stable
      - run: cargo run --locked --package ndgpu-cli -- devices
      - run: cargo test --locked --all-features --package ndgpu --package ndgpu-cli --no-fail-fast
      - run: cargo check --locked --package ndgpu-c --package ndgpu-window
      - name: The Python package
        run: |
          pip install --config-settings "maturin.build-args=--profile dev" .
          python -c "import ndgpu as nd; a = nd.arange(4.0); assert float(a @ a) == 14"
