"""The wheel's build backend: scikit-build-core, with the toolchain of a release instead of the machine's."""

from __future__ import annotations

import os
import platform
from pathlib import Path

import toolchain
from scikit_build_core import build
from scikit_build_core.build import build_sdist

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]

PREFIX = Path(__file__).resolve().parents[1] / ".toolchain/release"
# Environment modules and conda set these, which would let the machine's own libraries into the build.
MACHINE_VARIABLES = (
    *("CC", "CXX", "CFLAGS", "CPPFLAGS", "CXXFLAGS", "LDFLAGS", "CMAKE_ARGS", "CMAKE_GENERATOR", "CMAKE_PREFIX_PATH"),
    *("COMPILER_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "GCC_EXEC_PREFIX", "LIBRARY_PATH"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "LD_RUN_PATH"),
)


def use_toolchain() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise SystemExit("gpuvet's wheel is for Linux on x86-64. On other processors, use scripts/run in a checkout.")
    toolchain.provide(PREFIX)
    for name in MACHINE_VARIABLES:
        os.environ.pop(name, None)
    os.environ.update(
        CMAKE_EXECUTABLE=f"{PREFIX}/bin/cmake",
        CMAKE_MAKE_PROGRAM=f"{PREFIX}/bin/ninja",
        PATH=f"{PREFIX}/bin:{os.environ.get('PATH', os.defpath)}",
        _PYTHON_HOST_PLATFORM="manylinux2014_x86_64",
    )


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: dict[str, list[str] | str] | None = None
) -> str:
    use_toolchain()
    return str(build.prepare_metadata_for_build_wheel(metadata_directory, config_settings))


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, list[str] | str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    use_toolchain()
    return str(build.build_wheel(wheel_directory, config_settings, metadata_directory))
