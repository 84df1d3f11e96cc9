# shellcheck shell=bash
# Sourced by the other scripts. Provides the compiler and libraries: from apt with root on Debian and Ubuntu, otherwise
# from conda-forge into .toolchain. GPUVET_TOOLCHAIN=apt, conda or system overrides the choice.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
toolchain=$root/.toolchain
# Written only after conda has succeeded, so an environment without this list is half made.
conda_installed=$toolchain/env/installed.txt

# libraries_from APT|CONDA
libraries_from() { sed -n "s/^  $1 //p" "$root/cmake/manifest.cmake" | tr '\n' ' '; }

read -ra apt_build <<<"g++ cmake ninja-build pkg-config $(libraries_from APT)"
apt_test=(libgtest-dev python3 python3-venv patchelf)
read -ra conda_build <<<"gxx=13 binutils cmake>=3.22 ninja pkg-config $(libraries_from CONDA)"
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

# Runs apt-get as root, and waits while another process holds one of its locks. apt's own DPkg::Lock::Timeout covers
# only dpkg's locks, not those of the package lists and the downloads.
apt_get_when_free() {
  local output lock announced=
  until output=$(as_root env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" 2>&1); do
    if ! lock=$(grep -m 1 '^E: Could not get lock' <<<"$output"); then
      printf '%s\n' "$output" >&2
      return 1
    fi
    [[ $lock == "$announced" ]] || say "waiting for apt: ${lock#E: }"
    announced=$lock
    sleep 1
  done
}

unknown_to_apt() {
  local package
  for package in "$@"; do
    [[ $(LC_ALL=C apt-cache policy "$package") == *"Candidate: "[0-9]* ]] || echo "$package"
  done
}

# Returns $apt_cannot_serve if trying again would not help: there is no apt or no root, or the release lacks a package.
# Any other failure, such as that of the network, returns 1.
apt_cannot_serve=2
install_with_apt() {
  local missing unknown updated=true
  if ! command -v apt-get >/dev/null; then
    say "this system has no apt"
    return "$apt_cannot_serve"
  fi
  mapfile -t missing < <(missing_from_apt "$@")
  ((${#missing[@]} > 0)) || return 0
  if ! as_root true 2>/dev/null; then
    say "apt needs root, or sudo without a password, to install ${missing[*]}"
    return "$apt_cannot_serve"
  fi
  say "installing ${missing[*]}"
  # By default apt only warns of a source that it cannot reach. Go on after a failure: the other sources may suffice.
  apt_get_when_free update -o APT::Update::Error-Mode=any || updated=false
  mapfile -t unknown < <(unknown_to_apt "${missing[@]}")
  if ((${#unknown[@]} > 0)); then
    say "apt's package lists lack ${unknown[*]}"
    $updated || return 1
    return "$apt_cannot_serve"
  fi
  apt_get_when_free install -y --no-install-recommends "${missing[@]}"
}

# Unpacks Python and pip, or whichever is missing, into the folder given. apt needs no root to download them.
unpack_pip_from_apt() {
  local folder=$1 package
  local options=(-qq -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder" -o Debug::NoLocking=true)
  mkdir -p "$folder"/{lists,archives}/partial
  # The system's hooks for an update would fail without root.
  printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$folder/apt.conf"
  apt-get -c "$folder/apt.conf" "${options[@]}" update || return
  apt-get "${options[@]}" install --download-only -y --no-install-recommends python3-pip || return
  for package in "$folder"/archives/*.deb; do
    dpkg-deb --extract "$package" "$folder" || return
  done
}

# conda's own Python library fetches micromamba.
fetch_micromamba() {
  local work=$toolchain/bootstrap libraries variables=()
  rm -rf "$work" "$toolchain/micromamba"
  if ! python3 -m pip --version &>/dev/null; then
    command -v apt-get >/dev/null && unpack_pip_from_apt "$work" || return
    libraries=$(printf '%s:' "$work"{,/usr}/lib/*-linux-gnu*)
    variables=("PATH=$work/usr/bin:/usr/bin:$PATH" "PYTHONPATH=$work/usr/lib/python3/dist-packages"
      "LD_LIBRARY_PATH=${libraries%:}")
  fi
  env "${variables[@]}" python3 -m pip install --quiet --target "$work/rattler" py-rattler &&
    env "${variables[@]}" "PYTHONPATH=$work/rattler" \
      python3 "$root/scripts/fetch_micromamba.py" "$toolchain/micromamba" &&
    rm -rf "$work"
}

# Prints a program that installs conda packages.
conda_program() {
  local program
  for program in micromamba mamba conda "$toolchain/micromamba/bin/micromamba"; do
    command -v "$program" && return
  done
  say "fetching micromamba"
  if ! fetch_micromamba >&2; then
    say "could not fetch micromamba, which needs the network and either apt or Python with pip."
    say "Install micromamba, mamba or conda on PATH, and run this again."
    return 1
  fi
  echo "$toolchain/micromamba/bin/micromamba"
}

install_with_conda() {
  local prefix=$toolchain/env package missing=() program verb=install
  for package in "$@"; do
    grep -qxF -- "$package" "$conda_installed" 2>/dev/null || missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then
    program=$(conda_program) || return
    if [[ ! -f $conda_installed ]]; then
      verb=create
      rm -rf "$prefix"
    fi
    say "installing ${missing[*]} from conda-forge into $prefix"
    MAMBA_ROOT_PREFIX=$toolchain/mamba CONDA_PKGS_DIRS=$toolchain/mamba/pkgs \
      "$program" "$verb" --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return
    printf '%s\n' "${missing[@]}" >>"$conda_installed"
  fi
  export PATH=$prefix/bin:$PATH CXX=$prefix/bin/g++ CMAKE_PREFIX_PATH=$prefix PKG_CONFIG_PATH=$prefix/lib/pkgconfig
  # The libraries there need its libstdc++, which is newer than the compiler's own.
  export LDFLAGS="-L$prefix/lib"
}

# provide build|test
provide() {
  local from_apt=("${apt_build[@]}") from_conda=("${conda_build[@]}") choice=${GPUVET_TOOLCHAIN:-} status=0
  if [[ $1 == test ]]; then
    from_apt+=("${apt_test[@]}")
    from_conda+=("${conda_test[@]}")
  fi
  [[ -z $choice && -f $conda_installed ]] && choice=conda
  case $choice in
    system) ;;
    apt) install_with_apt "${from_apt[@]}" ;;
    conda) install_with_conda "${from_conda[@]}" ;;
    *)
      install_with_apt "${from_apt[@]}" || status=$?
      # A checkout stays with conda once it has used it, so a failure that may pass must not lead there.
      if ((status == apt_cannot_serve)); then
        install_with_conda "${from_conda[@]}"
      elif ((status != 0)); then
        say "apt failed. Run this again, or set GPUVET_TOOLCHAIN=conda to use conda-forge instead."
        return 1
      fi
      ;;
  esac
}

# The Python tools of the tests and of CI, in .toolchain/python.
provide_python_tools() {
  local venv=$toolchain/python python=python3
  [[ -x /usr/bin/python3 && $(command -v python3) != "$toolchain"/* ]] && python=/usr/bin/python3
  # The venv's Python is a link, which dangles once .toolchain/env is deleted.
  if [[ ! -x $venv/bin/python ]] || ! cmp -s "$root/tests/requirements.txt" "$venv/requirements.txt"; then
    say "installing the test tools into $venv"
    "$python" -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --requirement "$root/tests/requirements.txt" >&2
    cp "$root/tests/requirements.txt" "$venv/requirements.txt"
  fi
}

# provide_from_conda FOLDER PACKAGE...
# They go last on PATH, since Emscripten's Clang and Python must not replace the machine's.
provide_from_conda() {
  local prefix=$toolchain/$1 packages=("${@:2}") program
  if [[ $(cat "$prefix/installed.txt" 2>/dev/null) != "${packages[*]}" ]]; then
    program=$(conda_program) || return
    say "installing ${packages[*]} from conda-forge into $prefix"
    rm -rf "$prefix"
    MAMBA_ROOT_PREFIX=$toolchain/mamba CONDA_PKGS_DIRS=$toolchain/mamba/pkgs "$program" create --quiet --yes \
      --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2 || return
    echo "${packages[*]}" >"$prefix/installed.txt"
  fi
  export PATH=$PATH:$prefix/bin
}

# Emscripten's package brings Binaryen 117, which is too old for its output, so the newer one has a folder of its own.
provide_web_tools() { provide_from_conda wasm32 emscripten=4.0.9 && provide_from_conda binaryen binaryen=121; }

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
