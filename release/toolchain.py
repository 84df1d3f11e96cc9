"""Provides the compiler and CMake of a release for one platform, without root."""

from __future__ import annotations

import asyncio
import hashlib
import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import rattler

TOOLS = ["gxx_impl_linux-64=13.4", "sysroot_linux-64=2.17", "cmake=3.31", "ninja=1.13"]


class Platform(NamedTuple):
    wheel_tag: str
    cross_tools: list[str]


# Each also has a toolchain file in platforms/.
PLATFORMS = {
    "linux-x86_64": Platform("manylinux2014_x86_64", []),
    "linux-aarch64": Platform("manylinux2014_aarch64", ["gxx_impl_linux-aarch64=14.3", "sysroot_linux-aarch64=2.17"]),
    "windows-x86_64": Platform("win_amd64", ["gxx_impl_win-64=13.4", "m2w64-sysroot_win-64=12.0"]),
}


async def install_packages(tools: list[str], prefix: Path, cache: Path) -> None:
    # Solved as if on the oldest machine served, so that the tools run there too.
    os.environ["CONDA_OVERRIDE_GLIBC"] = "2.17"
    oldest = rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env())
    gateway = rattler.Gateway(cache_dir=cache / "index")
    records = await rattler.solve(["conda-forge"], tools, gateway=gateway, virtual_packages=oldest)
    await rattler.install(records, target_prefix=prefix, cache_dir=cache, show_progress=False)


def drop_run_path(prefix: Path) -> None:
    """conda-forge's compiler would write its own folder into everything that it links."""
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        specs.write_text(specs.read_text().replace(f"%{{!static:-rpath {prefix}/lib}}", ""))


def provide(platform: Platform, prefix: Path) -> None:
    """Makes `prefix` anew if it is incomplete, has moved, or was made by another version of this file."""
    stamp = prefix / "complete.txt"
    state = hashlib.sha256(Path(__file__).read_bytes() + bytes(prefix)).hexdigest()
    if stamp.is_file() and stamp.read_text() == state:
        return
    print(f"gpuvet: installing a compiler from conda-forge into {prefix}", flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    # Beside the prefix, so that files are linked and not copied.
    with tempfile.TemporaryDirectory(dir=prefix.parent) as folder:
        asyncio.run(install_packages(TOOLS + platform.cross_tools, prefix, Path(folder)))
    drop_run_path(prefix)
    stamp.write_text(state)
