"""The win_amd64 wheel, installed by the Windows Python's own pip."""

import subprocess
import zipfile

import pytest
from windows_samples import add_toy, cudnn
from wine import DIST, python, windows_path

pytestmark = pytest.mark.small
USE = """import gpuvet
print(gpuvet.check(gpu="t4", driver="580").verdict)
print(gpuvet.explain(RuntimeError("CUDA driver version is insufficient for CUDA runtime version")).findings[0].code)
"""


@pytest.fixture
def wheel():
    (path,) = DIST.glob("gpuvet-*-py3-none-win_amd64.whl")
    return path


def test_in_a_venv(wine, wheel, tmp_path):
    interpreter = wine.venv(tmp_path / "a venv é")
    add_toy(interpreter, cudnn(tmp_path / "elsewhere"))
    wine.output(python() / "python.exe", "-m", "pip", "--python", interpreter, "install", "--no-index", wheel)
    assert wine.output(interpreter.with_name("gpuvet.exe"), "--version").startswith("gpuvet 0.")
    assert wine.output(interpreter, "-c", USE).split() == ["broken", "driver-too-old"]
    assert wine.run(interpreter, "-m", "gpuvet", "check", interpreter, "--gpu=t4", "--driver=580").returncode == 1


def test_for_the_user_alone(wine, wheel, tmp_path):
    interpreter = python() / "python.exe"
    env = {"PYTHONUSERBASE": windows_path(tmp_path)}
    wine.output(interpreter, "-m", "pip", "install", "--user", "--no-index", wheel, env=env)
    assert wine.output(interpreter, "-m", "gpuvet", "--version", env=env).startswith("gpuvet 0.")


def test_notices_and_checksums(wheel):
    (package,) = DIST.glob("gpuvet-*-windows-x86_64.zip")
    for path in (wheel, package):
        with zipfile.ZipFile(path) as archive:
            (name,) = [each for each in archive.namelist() if each.endswith("/THIRD_PARTY_NOTICES.txt")]
            notices = archive.read(name).decode()
        assert all(each in notices for each in ("The RE2 Authors", "GCC RUNTIME LIBRARY EXCEPTION", "MinGW-w64"))
    assert subprocess.check_output(["sha256sum", "--check", "SHA256SUMS"], cwd=DIST, text=True).count(": OK") == 3
