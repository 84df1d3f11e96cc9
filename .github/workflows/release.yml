# For a tag such as v0.2.0: builds and tests the packages of each platform, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    # The tests expect Debian 12, and need user namespaces.
    container:
      image: debian:12
      options: --privileged
    strategy:
      matrix:
        include:
          - { platform: linux-x86_64, tests: scripts/test-install, folder: dist }
          - { platform: linux-aarch64, tests: scripts/test-arm, folder: dist/linux-aarch64 }
          - { platform: windows-x86_64, tests: scripts/test-windows, folder: dist/windows-x86_64 }
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git python3-pip python3-venv
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the packages, and test those very files
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          ${{ matrix.tests }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: |
            ${{ matrix.folder }}/gpuvet*
            ${{ matrix.folder }}/THIRD_PARTY_NOTICES.txt
          if-no-files-found: error

  attach:
    needs: packages
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Attach the packages with their licences and checksums
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          scripts/release-assets "${GITHUB_REF_NAME#v}" assets built/*
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md assets/*
