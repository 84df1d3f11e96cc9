"""The release for aarch64, as a machine with an Arm processor would run it."""

import json
import subprocess
import sys
import zipfile

import pytest
from harness import ROOT, check_record, run

DIST = ROOT / "dist/linux-aarch64"
GLIBC_2_17 = ROOT / ".toolchain/linux-aarch64/aarch64-conda-linux-gnu/sysroot"
pytestmark = pytest.mark.small


def test_the_wheel_installs_and_starts_on_glibc_2_17(tmp_path):
    (wheel,) = DIST.glob("*-py3-none-manylinux2014_aarch64.whl")
    check_record(wheel)
    options = ["--quiet", "--no-index", "--only-binary", ":all:", "--platform", "manylinux2014_aarch64"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "--target", tmp_path, wheel], check=True)
    result = run(
        [
            "qemu-aarch64",
            "-L",
            GLIBC_2_17,
            tmp_path / "bin/gpuvet",
            "advise",
            "torch==2.11.0",
            "--gpu",
            "gh200",
            "--driver",
            "580",
        ]
    )
    assert result.returncode == 0 and "pip install torch==2.11.0" in result.stdout, result
    assert any(name.endswith("THIRD_PARTY_NOTICES.txt") for name in zipfile.ZipFile(wheel).namelist())


@pytest.fixture
def jetson(tmp_path):
    """A root folder with a Jetson's files. qemu-user looks there first for every absolute path."""
    root = tmp_path / "root"
    subprocess.run(["cp", "-r", "/usr/aarch64-linux-gnu/lib", tmp_path], check=True)
    for folder in ("bin", "etc", "proc/device-tree", "usr/lib/aarch64-linux-gnu"):
        (root / folder).mkdir(parents=True)
    (tmp_path / "lib").rename(root / "lib")
    (root / "etc/ld.so.cache").write_bytes(b"")
    (root / "etc/nv_tegra_release").write_text("# R36 (release), REVISION: 4.3, GCID: 1, BOARD: generic\n")
    (root / "proc/device-tree/compatible").write_bytes(b"nvidia,p3767-0005\0nvidia,tegra234\0")
    cross_compile(root / "bin/sh", "int main(void) { return 0; }")
    return root


def cross_compile(output, source, *flags):
    command = ["aarch64-linux-gnu-gcc", "-O2", "-x", "c", "-", "-x", "none", "-Wl,--no-as-needed", "-o", output, *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return output


def test_its_own_processor_is_not_foreign_to_it(jetson, tmp_path):
    shared = ["-shared", "-fPIC"]
    cross_compile(tmp_path / "libcuda.so.1", "int cuInit(void) { return 0; }", *shared, "-Wl,-soname,libcuda.so.1")
    getter = "int cudaRuntimeGetVersion(int* v) { if (!v) return 1; *v = 12060; return 0; }"
    runtime = cross_compile(tmp_path / "libcudart.so.12", getter, *shared, "-Wl,-soname,libcudart.so.12")
    library = cross_compile(tmp_path / "libapp.so", "", *shared, "-nostdlib", runtime, "-Wl,-rpath,$ORIGIN")
    options = ["--format", "json", "--env", f"LD_LIBRARY_PATH={tmp_path}:{jetson}/lib"]
    report = json.loads(run(["qemu-aarch64", "-L", jetson, DIST / "gpuvet", "check", library, *options]).stdout)
    assert (report["verdict"], report["target"]["description"]) == ("ok", "shared library"), report
    assert (report["machine"]["platform"], report["machine"]["gpus"][0]["capability"]) == ("jetson", "8.7")
    assert "12.6" in [each["version"] for each in report["libraries"]]
