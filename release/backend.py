"""The wheel's build backend: scikit-build-core, with the toolchain of a release instead of the machine's."""

from __future__ import annotations

import os
import platform
from pathlib import Path

import toolchain
from scikit_build_core import build
from scikit_build_core.build import build_sdist

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]

ROOT = Path(__file__).resolve().parents[1]
# Environment modules and conda set these, which would let the machine's own libraries into the build.
MACHINE_VARIABLES = (
    *("CC", "CXX", "CFLAGS", "CPPFLAGS", "CXXFLAGS", "LDFLAGS", "CMAKE_ARGS", "CMAKE_GENERATOR", "CMAKE_PREFIX_PATH"),
    *("COMPILER_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "GCC_EXEC_PREFIX", "LIBRARY_PATH"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "LD_RUN_PATH"),
)


def use_toolchain(settings: dict[str, list[str] | str] | None) -> dict[str, list[str] | str]:
    """Provides the toolchain for GPUVET_PLATFORM, and returns scikit-build-core's settings for it."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise SystemExit("gpuvet's wheels are built on Linux on x86-64. On another Linux, use scripts/run.")
    target = os.environ.get("GPUVET_PLATFORM", "linux-x86_64")
    if target not in toolchain.PLATFORMS:
        raise SystemExit(f"{target} is not one of the platforms {', '.join(toolchain.PLATFORMS)}.")
    prefix = ROOT / ".toolchain" / target
    toolchain.provide(toolchain.PLATFORMS[target], prefix)
    for name in MACHINE_VARIABLES:
        os.environ.pop(name, None)
    os.environ.update(
        CMAKE_EXECUTABLE=f"{prefix}/bin/cmake",
        CMAKE_MAKE_PROGRAM=f"{prefix}/bin/ninja",
        PATH=f"{prefix}/bin:{os.environ.get('PATH', os.defpath)}",
        _PYTHON_HOST_PLATFORM=toolchain.PLATFORMS[target].wheel_tag,
    )
    return {
        "build-dir": f"build/{target}",
        "cmake.args": [f"--toolchain=release/platforms/{target}.cmake"],
        "cmake.define.GPUVET_OPTIMIZATION": os.environ.get("GPUVET_OPTIMIZATION", "-O2"),
        "cmake.define.GPUVET_EMBED": os.environ.get("GPUVET_EMBED", ""),
        **(settings or {}),
    }


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: dict[str, list[str] | str] | None = None
) -> str:
    return str(build.prepare_metadata_for_build_wheel(metadata_directory, use_toolchain(config_settings)))


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, list[str] | str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    return str(build.build_wheel(wheel_directory, use_toolchain(config_settings), metadata_directory))
