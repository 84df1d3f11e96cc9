"""Some of the orders of tests/cli/test_undo_orders.py, with the real pip, uv and conda on a small real package."""

import json
import os
import signal
import sys
import time

import pytest
from harness import library, make_venv, site
from real.cache import CONDA
from samples import MARK_OF_GPU_CODE, add_package
from user_files import contents_of, work_in

pytestmark = pytest.mark.small
RUNTIME = "nvidia-cuda-runtime-cu12==12.4.127"


@pytest.fixture(params=["pip", "uv", "conda"])
def prefix(request, lab):
    """An environment whose CUDA runtime has lost its library, and has a header that the user has patched."""
    prefix = lab.folder / "env"
    if request.param == "pip":
        make_venv(prefix)
    command = {
        "pip": f"{prefix}/bin/pip install {RUNTIME}",
        "uv": f"uv venv --python {os.path.realpath(sys.executable)} {prefix} && uv pip install -p {prefix} {RUNTIME}",
        "conda": f"{CONDA} create -y -p {prefix} --override-channels -c conda-forge python=3.12 cuda-cudart=12.9",
    }[request.param]
    result = lab.gpuvet("sh", "-c", command)
    assert result.returncode == 0, result.stderr
    runtime = next(prefix.glob("**/libcudart.so.12"))
    core = library(site(prefix) / "toy/core.so", MARK_OF_GPU_CODE, runtime, f"-Wl,-rpath,{runtime.parent}")
    add_package(prefix, "toy", "1.0", [core])
    runtime.resolve().unlink()
    for header in prefix.glob("**/cuda_runtime.h"):
        patched = header.read_bytes() + b"user-work-0;"
        header.unlink()
        header.write_bytes(patched)
    return prefix


def test_real_installers(lab, prefix):
    before, marks = contents_of(prefix), work_in(prefix)

    def undo():
        result = lab.gpuvet("fix", prefix, "--undo", "--format", "json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    # Alone, the installer accounts for every file that it wrote.
    result = lab.gpuvet("fix", prefix, "--apply", "--yes")
    assert result.returncode == 0 and "Expected afterwards: ok" in result.stdout, result.stdout + result.stderr
    mended = next(prefix.glob("[!.]*/**/libcudart.so.12")).resolve()
    mended.chmod(0o600)
    assert "changed after the fix" in lab.gpuvet("fix", prefix, "--undo").stderr
    mended.unlink()
    assert (undo()["kept"], contents_of(prefix) == before) == ([], True)

    for number, (ending, waits_for_a_write) in enumerate(
        [(None, False), (signal.SIGTERM, False), (signal.SIGINT, True), (signal.SIGHUP, True), (signal.SIGKILL, True)],
        1,
    ):
        watched = [prefix / "conda-meta", site(prefix)]
        stamps = [each.exists() and each.stat().st_mtime_ns for each in watched]
        with lab.start_gpuvet("fix", prefix, "--apply", "--yes") as process:
            while not (prefix / ".gpuvet/undo/1").exists():
                assert process.poll() is None
                time.sleep(0.001)
            marks.add(b"user-work-%d;" % number)
            (prefix / "bin/my_job.sh").write_bytes(b"user-work-%d;" % number)
            while waits_for_a_write and stamps == [each.exists() and each.stat().st_mtime_ns for each in watched]:
                assert process.poll() is None
                time.sleep(0.001)
            if ending:
                process.send_signal(ending)
        undo()
        assert marks <= work_in(*prefix.glob(".gpuvet/kept"), *before), ending
        time.sleep(0.5)  # An installer that had lived on would write now.
        (prefix / "bin/my_job.sh").unlink(missing_ok=True)
        assert contents_of(prefix) == before, ending
