# A tag such as v0.1.0 drafts a release, with an archive for each system. A run by hand only builds them.
name: Release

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
  build:
    strategy:
      fail-fast: false
      matrix:
        # The flags take the place of .cargo/config.toml's, which tune a build to the machine that makes it.
        # Linux builds in Debian 12, so that its binaries ask for no newer glibc than 2.36.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, container: "rust:1.95-bookworm", flags: -C target-cpu=x86-64 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm", flags: -C target-cpu=generic }
          - { target: aarch64-apple-darwin, runner: macos-15, flags: -C target-cpu=apple-m1 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel, flags: -C target-cpu=penryn }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, flags: -C target-cpu=x86-64 -C target-feature=+crt-static }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      RUSTFLAGS: ${{ matrix.flags }}
      RUSTUP_TOOLCHAIN: "1.95"
      TARGET: ${{ matrix.target }}
    steps:
      # The fixtures have paths that pass Windows' 260 characters, and bytes that must stay as they are.
      - run: git config --global core.longpaths true && git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: cargo build --release --locked --target "$TARGET" --package pawtrail --package pawtrail-desktop
      - run: scripts/check-report "target/$TARGET/release/pawtrail"
      - run: python3 scripts/pack_release.py "$TARGET" "target/$TARGET/release" dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Sum the archives, of which none matches unless the tag is their version
        run: sha256sum "pawtrail-${GITHUB_REF_NAME#v}"-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
