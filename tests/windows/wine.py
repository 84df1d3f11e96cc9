"""A Windows made of Wine: its prefix, a real Python, real wheels, MinGW's compiler and gpuvet.exe."""

import functools
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import ROOT, Report, valid_json

CACHE = Path(os.environ.get("GPUVET_TEST_CACHE", Path.home() / ".cache/gpuvet-tests")).resolve()
DIST = Path(os.environ.get("GPUVET_WINDOWS_DIST", ROOT / "dist/windows-x86_64"))
EXE = DIST / "gpuvet.exe"
CONDA = os.environ.get("GPUVET_CONDA", "micromamba")
PYTHON_VERSION = "3.11"
# Debian's `wine` is a script that complains of the missing 32-bit half.
WINE = shutil.which("wine64", path="/usr/lib/wine") or "wine"
WINESERVER = shutil.which("wineserver64", path="/usr/lib/wine") or "wineserver"


def windows_path(path):
    """As a user would type it. Wine shows the whole disk as Z:."""
    return "Z:" + str(path).replace("/", "\\")


def reported_path(path):
    """As gpuvet.exe reports it."""
    return f"Z:{path}"


class Wine:
    """One prefix, set to Windows 10. The `wine` fixture gives it."""

    def __init__(self, prefix):
        self.prefix = Path(prefix)
        self.system32 = self.prefix / "drive_c/windows/system32"
        self.variables = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.prefix),
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(self.prefix),
            "PYTHONUTF8": "1",
            "WINEDEBUG": "-all",
            # A Python's own ucrtbase.dll is used where there is one: NumPy 2 aborts in Wine's. The rest saves time.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
        }

    def start(self):
        """Wine's services would otherwise start with each command, and hold its output open."""
        self.prefix.mkdir(parents=True, exist_ok=True)
        quiet = {"env": self.variables, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "check": True}
        subprocess.run([WINESERVER, "--persistent"], **quiet)
        subprocess.run([WINE, "winecfg", "-v", "win10"], **quiet)

    def stop(self):
        subprocess.run([WINESERVER, "--kill"], env=self.variables, check=False)

    def popen_arguments(self, command, env=None, path=()):
        """A `Path` among the arguments is spelt for Windows. The folders of `path` go before Windows' own on PATH."""
        words = [windows_path(word) if isinstance(word, Path) else str(word) for word in command]
        search = {"WINEPATH": ";".join(map(windows_path, path))} if path else {}
        return {"args": [WINE, *words], "env": self.variables | search | (env or {})}

    def run(self, *command, env=None, path=(), **options):
        if "input" not in options:
            options["stdin"] = subprocess.PIPE  # Python does not start on Wine's /dev/null.
        options = {"encoding": "utf-8", "timeout": 300} | options
        return subprocess.run(**self.popen_arguments(command, env, path), capture_output=True, **options)

    def output(self, *command, **options):
        result = self.run(*command, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def gpuvet(self, *arguments, **options):
        return self.run(EXE, *arguments, **options)

    def gpuvet_json(self, *arguments, **options):
        return valid_json(self.gpuvet(*arguments, "--format", "json", **options))

    def check(self, *arguments, **options):
        return Report(self.gpuvet_json("check", *arguments, **options))

    def venv(self, folder):
        """A new venv of `python()`, without pip. Returns its python.exe."""
        self.output(python() / "python.exe", "-m", "venv", "--without-pip", folder)
        return folder / "Scripts/python.exe"


def cached(name, recipe, make):
    folder = CACHE / name
    done = folder / ".recipe"
    if not done.exists() or done.read_text() != repr(recipe):
        shutil.rmtree(folder, ignore_errors=True)
        make(folder)
        done.write_text(repr(recipe))
    return folder


def conda_environment(name, *packages):
    """conda-forge's packages for Windows. It is shared between tests, so copy it before changing it."""

    def make(folder):
        downloads = CACHE / f"{name}-downloads"
        env = os.environ | dict.fromkeys(["MAMBA_ROOT_PREFIX", "CONDA_PKGS_DIRS"], str(downloads))
        create = [CONDA, "create", "--quiet", "--yes", "--platform", "win-64", "--prefix", folder]
        subprocess.run([*create, "--override-channels", "--channel", "conda-forge", *packages], env=env, check=True)
        shutil.rmtree(downloads)
        # On Linux, micromamba puts pure-Python packages such as pip where a Linux Python would have them.
        for misplaced in folder.glob("lib/python*/site-packages"):
            shutil.copytree(misplaced, folder / "Lib/site-packages", dirs_exist_ok=True)
        shutil.rmtree(folder / "lib", ignore_errors=True)

    return cached(name, packages, make)


def python():
    return conda_environment("windows-python", f"python={PYTHON_VERSION}")


def wheels(*requirements, with_dependencies=False):
    """A folder laid out as site-packages, with these wheels for Windows. It is shared too."""

    def make(folder):
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-cache-dir", "--no-compile"]
        platform = ["--platform", "win_amd64", "--python-version", PYTHON_VERSION, "--only-binary", ":all:"]
        options = [] if with_dependencies else ["--no-deps"]
        subprocess.run([*install, *platform, *options, "--target", folder, *requirements], check=True)

    recipe = (requirements, with_dependencies)
    return cached("windows-wheels-" + hashlib.sha256(repr(recipe).encode()).hexdigest()[:8], recipe, make)


@functools.cache
def mingw(tool):
    """A tool such as g++ or dlltool, from the release's toolchain or else from the machine."""
    folders = os.pathsep.join([str(ROOT / ".toolchain/windows-x86_64/bin"), os.environ["PATH"]])
    found = shutil.which(f"x86_64-w64-mingw32-{tool}", path=folders)
    assert found, "scripts/test-windows installs MinGW-w64"
    return found


def compile_to(path, source, *options, language="c"):
    """A program, or a DLL if `path` does not end in .exe. A DLL among the options is linked against."""
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = [] if path.suffix == ".exe" else ["-shared"]
    compiler = mingw("gcc" if language == "c" else "g++")
    command = [compiler, "-o", path, "-static", *kind, "-x", language, "-", "-x", "none", *options]
    subprocess.run(command, input=source, text=True, check=True)
    return path
