"""Times `gpuvet check` and counts its file-system calls, as packages and search folders are added to a real venv.

Usage: python3 bench/growth.py VENV
"""

import collections
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from matrix_speed import link_venv
from timing import GPUVET, side_by_side

SIZES = ((0, 0), (500, 20), (5000, 200))


def add_packages(site: Path, count: int) -> None:
    for name in (f"filler{number}" for number in range(count)):
        metadata = site / f"{name}-1.0.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\nRequires-Dist: numpy\n\n" + "About. " * 500)
        (metadata / "WHEEL").write_text("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        (metadata / "RECORD").write_text("".join(f"{name}/module{each}.py,sha256=x,1\n" for each in range(50)))
        (site / name).mkdir()
        (site / name / "__init__.py").touch()


def add_folders(parent: Path, count: int) -> str:
    folders = [parent / f"modules/{number}/lib" for number in range(count)]
    for number, folder in enumerate(folders):
        folder.mkdir(parents=True)
        for each in range(20):
            (folder / f"libtool{number}_{each}.so").touch()
    return ":".join(map(str, folders))


def count_calls(command: list[str]) -> str:
    trace = ["strace", "-f", "-y", "-e", "trace=%file,fstat,getdents64,read,pread64", *command]
    # Before gpuvet asks for its working folder, the calls are those of the loader that starts it.
    lines = subprocess.run(trace, capture_output=True, text=True).stderr.partition("getcwd(")[2]
    calls = collections.Counter(re.findall(r"(?m)^(?:\[pid +\d+\] )?(\w+)\(", lines))
    reads = calls["read"] + calls["pread64"]
    opened = collections.Counter(re.findall(r"(?m)openat\(.*\) = \d+<(.*)>$", lines))
    again = sum(opened.values()) - len(opened)
    return f"{calls.total() - reads:7} look-ups{reads:7} reads{again:4} opened again"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        commands = []
        for packages, folders in SIZES:
            venv = Path(name, str(packages))
            link_venv(Path(sys.argv[1]).resolve(), venv)
            add_packages(next(venv.glob("lib/*/site-packages")), packages)
            search = f"LD_LIBRARY_PATH={add_folders(venv, folders)}"
            commands.append([GPUVET, "check", str(venv), "--gpu", "a100", "--driver", "580", "--env", search])
        for (packages, folders), command, sample in zip(SIZES, commands, side_by_side(commands, 9), strict=True):
            figures = f"{sample.seconds * 1000:6.0f} ms{sample.mebibytes:4.0f} MiB{count_calls(command)}"
            print(f"+{packages:4} packages +{folders:3} folders{figures}")


if __name__ == "__main__":
    main()
