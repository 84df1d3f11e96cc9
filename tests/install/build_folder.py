"""Lays out a release like a build folder, so that the command tests can run on it.

Usage: python3 tests/install/build_folder.py UNPACKED_TARBALL FOLDER, and then GPUVET_BUILD=FOLDER pytest tests/cli
"""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]


def compile_with(*arguments: str | Path) -> None:
    subprocess.run([os.environ.get("CXX", "g++"), "-std=c++20", "-fPIC", *arguments], check=True)


def lay_out(release: Path, folder: Path) -> None:
    """The program and the library are the release's. The rest is what tests/CMakeLists.txt builds for the tests."""
    tests = folder / "tests"
    tests.mkdir(parents=True)
    (folder / "gpuvet").symlink_to(release / "bin/gpuvet")
    (folder / "libgpuvet.so").symlink_to(release / "lib/libgpuvet.so")
    # What `cmake --install FOLDER` runs.
    (folder / "cmake_install.cmake").write_text(f'file(COPY "{release}/" DESTINATION "${{CMAKE_INSTALL_PREFIX}}")\n')
    for source in sorted(TESTS.glob("doubles/*.cc")):
        if source.stem == "nvml":
            name = "libnvidia-ml.so.1"
            compile_with("-O2", "-shared", source, "-o", tests / name, f"-Wl,-soname,{name}", "-ldl")
        else:
            compiled = tests / f"{source.stem}.o"
            compile_with("-O2", "-c", source, "-o", compiled)
            subprocess.run(["ar", "rcs", tests / f"lib{source.stem}_double.a", compiled], check=True)
    library = (f"-I{release}/include", f"-L{release}/lib", f"-Wl,-rpath,{release}/lib", "-lgpuvet")
    compile_with(TESTS / "guard_host.cc", "-o", tests / "guard_host", *library, "-lpthread", "-ldl")


if __name__ == "__main__":
    lay_out(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
