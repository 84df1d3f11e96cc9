# shellcheck shell=bash
# Sourced by the other scripts. Provides the compiler and libraries: from apt with root on Debian and Ubuntu, otherwise
# from conda-forge into .toolchain. GPUVET_TOOLCHAIN=apt, conda or system overrides the choice.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
toolchain=$root/.toolchain

apt_build=(g++ cmake ninja-build pkg-config libcli11-dev libfmt-dev nlohmann-json3-dev libtomlplusplus-dev libre2-dev
  libminizip-dev zlib1g-dev libexpat1-dev libyaml-dev libarchive-dev libzstd-dev liblzma-dev libbz2-dev libssl-dev)
apt_test=(libgtest-dev python3 python3-venv patchelf)
conda_build=(gxx=13 binutils 'cmake>=3.22' ninja pkg-config cli11 fmt nlohmann_json tomlplusplus re2 minizip zlib expat
  yaml libarchive zstd liblzma-devel bzip2 openssl)
conda_test=(gtest python=3.12 patchelf)

say() { printf 'gpuvet: %s\n' "$*" >&2; }

missing_from_apt() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
  done
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo -n "$@"; fi
}

# Fails where apt cannot be used, or lacks a package as older releases do.
install_with_apt() {
  command -v apt-get >/dev/null || return 1
  local missing
  mapfile -t missing < <(missing_from_apt "$@")
  ((${#missing[@]} > 0)) || return 0
  as_root true 2>/dev/null || return 1
  say "installing ${missing[*]}"
  as_root apt-get update -qq >&2 &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# Prints a program that installs conda packages. With none at hand, conda's own Python library fetches micromamba.
conda_program() {
  local program
  for program in micromamba mamba conda "$toolchain/micromamba/bin/micromamba"; do
    command -v "$program" && return
  done
  say "fetching micromamba"
  if python3 -m pip install --quiet --target "$toolchain/rattler" py-rattler >&2 &&
    PYTHONPATH=$toolchain/rattler python3 "$root/scripts/fetch_micromamba.py" "$toolchain/micromamba" >&2; then
    echo "$toolchain/micromamba/bin/micromamba"
  else
    say "without root this needs micromamba, mamba or conda on PATH, or Python with pip to fetch the first"
    return 1
  fi
}

install_with_conda() {
  local prefix=$toolchain/env list=$toolchain/env/installed.txt package missing=() program verb=create
  for package in "$@"; do
    grep -qxF -- "$package" "$list" 2>/dev/null || missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then
    program=$(conda_program)
    [[ -d $prefix/conda-meta ]] && verb=install
    say "installing ${missing[*]} from conda-forge into $prefix"
    MAMBA_ROOT_PREFIX=$toolchain/mamba CONDA_PKGS_DIRS=$toolchain/mamba/pkgs \
      "$program" "$verb" --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
    printf '%s\n' "${missing[@]}" >>"$list"
  fi
  export PATH=$prefix/bin:$PATH CXX=$prefix/bin/g++ CMAKE_PREFIX_PATH=$prefix PKG_CONFIG_PATH=$prefix/lib/pkgconfig
  # The libraries there need its libstdc++, which is newer than the compiler's own.
  export LDFLAGS="-L$prefix/lib"
}

# provide build|test
provide() {
  local from_apt=("${apt_build[@]}") from_conda=("${conda_build[@]}") choice=${GPUVET_TOOLCHAIN:-}
  if [[ $1 == test ]]; then
    from_apt+=("${apt_test[@]}")
    from_conda+=("${conda_test[@]}")
  fi
  [[ -z $choice && -d $toolchain/env ]] && choice=conda
  case $choice in
    system) ;;
    apt) install_with_apt "${from_apt[@]}" ;;
    conda) install_with_conda "${from_conda[@]}" ;;
    *) install_with_apt "${from_apt[@]}" || install_with_conda "${from_conda[@]}" ;;
  esac
}

# The Python tools of the tests and of CI, in .toolchain/python.
provide_python_tools() {
  local venv=$toolchain/python python=python3
  [[ -x /usr/bin/python3 && ! -d $toolchain/env ]] && python=/usr/bin/python3
  if ! cmp -s "$root/tests/requirements.txt" "$venv/requirements.txt"; then
    say "installing the test tools into $venv"
    "$python" -m venv "$venv"
    "$venv/bin/pip" install --quiet --requirement "$root/tests/requirements.txt" >&2
    cp "$root/tests/requirements.txt" "$venv/requirements.txt"
  fi
}

# build TARGET [CMAKE_OPTION...]. The variables under diagnosis are kept away from the compiler.
build() (
  unset LD_PRELOAD LD_LIBRARY_PATH
  local target=$1 folder=$root/build/release compiler
  shift
  compiler=$(command -v "${CXX:-g++}")
  if [[ $(cat "$folder/compiler.txt" 2>/dev/null) != "$compiler" ]]; then
    say "building in $folder; the first build takes a few minutes"
    rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles" "$folder/build.ninja"
  fi
  if (($# > 0)) || [[ ! -f $folder/build.ninja ]]; then
    CXX=$compiler cmake -S "$root" --preset release "$@" >/dev/null
    echo "$compiler" >"$folder/compiler.txt"
  fi
  cmake --build "$folder" --target "$target" | { grep --line-buffered -v -e '^ninja: no work' -e 'Re-checking globbed' >&2 || true; }
)
