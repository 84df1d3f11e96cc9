"""Prints the catalog row for a framework's build, read from its real wheels.

Usage: python3 scripts/release_row.py [--default] [--python ">=3.10,<=3.14"] WHEEL...

Give all the wheels that hold the build's GPU code: one for most frameworks; jaxlib, the plug-in and pjrt for JAX.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

GPUVET = Path(os.environ.get("GPUVET_BUILD", Path(__file__).resolve().parents[1] / "build/release")) / "gpuvet"


def ask(*arguments: str | Path) -> Any:
    result = subprocess.run([GPUVET, *arguments, "--format", "json"], capture_output=True, text=True, check=False)
    if not result.stdout:
        sys.exit(result.stderr.strip())
    return json.loads(result.stdout)


def gpu_code(folder: Path) -> dict[str, str]:
    """That of the largest library with any, without the targets such as 90a that serve only some kernels."""
    libraries = sorted(folder.rglob("*.so*"), key=lambda path: path.stat().st_size, reverse=True)
    for library in libraries:
        (file,) = ask("inspect", library)["files"]
        if file["sass"] and not file["component"]:
            return {kind: " ".join(each for each in file[kind] if each.isdigit()) for kind in ("sass", "ptx")}
    return {}


def glibc_of(wheels: list[Path]) -> str:
    minors = [min(map(int, re.findall(r"manylinux_2_(\d+)", wheel.name)), default=17) for wheel in wheels]
    return f"2.{max(minors)}" if max(minors) > 17 else ""


def python_of(wheels: list[Path]) -> str:
    tags = {minor for wheel in wheels for minor in re.findall(r"-cp3(\d+)-cp3", wheel.name)}
    return f"3.{tags.pop()}" if len(tags) == 1 else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheels", nargs="+", type=Path, metavar="WHEEL")
    parser.add_argument("--default", action="store_true", help="it is the build that PyPI has")
    parser.add_argument("--python", help="all the Pythons that it is published for (default: that of the wheel)")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        for wheel in options.wheels:
            try:
                with zipfile.ZipFile(wheel) as archive:
                    archive.extractall(folder)
            except (OSError, zipfile.BadZipFile) as error:
                sys.exit(f"cannot read {wheel}: {error}")
        builds = [each for each in ask("check", folder)["workloads"] if each["framework"] and each["cuda"]]
        if len(builds) != 1:
            sys.exit("the wheels must hold one CUDA build of a framework in data/catalog/frameworks")
        code = gpu_code(Path(folder))
    build = builds[0]
    version = re.split(r"\+|\.post", build["version"])[0]
    row = {name: build[name] for name in ("framework", "version", "cuda", "cudnn")} | code | {"version": version}
    row |= {"default": options.default, "published": version, "python": options.python or python_of(options.wheels)}
    row |= {"glibc": glibc_of(options.wheels), "source": "wheel", "certainty": "confirmed"}
    print("  { " + ", ".join(f"{name} = {json.dumps(value)}" for name, value in row.items() if value) + " },")


if __name__ == "__main__":
    main()
