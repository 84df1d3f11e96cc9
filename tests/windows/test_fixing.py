"""`fix --apply` and `fix --undo` in a real Windows Python."""

import shutil
import signal
import subprocess
import time

import pytest
from harness import state_of
from windows_samples import T4, add_toy, cudnn, unpack, wheel
from wine import EXE, python, windows_path

pytestmark = pytest.mark.small
VERSION = "import toy; print(toy.version)"
APPLY = ("fix", "--apply", "--yes", *T4)


def test_a_search_fix_reaches_a_bare_interpreter_and_can_be_undone(wine, tmp_path):
    interpreter = wine.venv(tmp_path / "it's a venv é 模型")
    add_toy(interpreter, cudnn(tmp_path / "on path"))
    on_path = {"path": [tmp_path / "on path"]}
    before = state_of(interpreter.parents[1])
    # Python does not look for DLLs on PATH.
    assert "FileNotFoundError" in wine.run(interpreter, "-c", VERSION, **on_path).stderr
    assert wine.gpuvet("fix", "--apply", interpreter, *T4, input="n\r\n", **on_path).returncode == 1
    assert state_of(interpreter.parents[1]) == before

    assert wine.gpuvet_json(*APPLY, interpreter, **on_path)["verdict"] == "ok"
    assert wine.output(interpreter, "-c", VERSION) == "7605\n"
    assert len(wine.gpuvet_json("fix", "--undo", interpreter)["undone"]) == 1
    assert state_of(interpreter.parents[1]) == before


DLL = "nvidia/cudnn/bin/cudnn64_7.dll"
# Far more than 260 characters, wherever the venv is.
DEEP = "/".join(["nvidia", *["模型" * 20] * 7, "notes.txt"])
HALF_A_PIP = """import os, pathlib, shutil, subprocess, sys, time
site = pathlib.Path(__file__).parents[1]
shutil.rmtree(site / 'toy')
(site / 'half.py').write_text('half')
subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(100)'], stdin=subprocess.PIPE)
print('installing', flush=True)
exec(os.environ['ENDING'])
"""


@pytest.fixture
def damaged(wine, tmp_path):
    """A venv that has lost the DLL of its cuDNN wheel. That wheel is in the folder `index`."""
    interpreter = wine.venv(tmp_path / "a venv é")
    library = cudnn(tmp_path / "built")
    add_toy(interpreter, library, "nvidia/cudnn/bin")
    files = {DLL: library.read_bytes(), "nvidia/cudnn/__init__.py": b"", "nvidia/cudnn/read-only.txt": b"theirs"}
    unpack(wheel(tmp_path / "index", "nvidia-cudnn-cu11", "7.6.5", files), interpreter)
    (site_of(interpreter) / DLL).unlink()
    return interpreter


def site_of(interpreter):
    return interpreter.parents[1] / "Lib/site-packages"


def with_half_a_pip(interpreter):
    (site_of(interpreter) / "pip").mkdir()
    (site_of(interpreter) / "pip/__init__.py").touch()
    (site_of(interpreter) / "pip/__main__.py").write_text(HALF_A_PIP)
    return state_of(interpreter.parents[1])


def test_a_fix_by_pip_is_undone_with_nothing_lost(wine, damaged, tmp_path):
    site = site_of(damaged)
    shutil.copytree(python() / "Lib/site-packages/pip", site / "pip")
    (site / "nvidia/cudnn/__init__.py").write_text("my edit")
    (site / "nvidia/cudnn/read-only.txt").chmod(0o444)
    (site / DEEP).parent.mkdir(parents=True)
    (site / DEEP).write_text("mine")
    before = state_of(damaged.parents[1])

    index = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": windows_path(tmp_path / "index")}
    assert wine.gpuvet_json(*APPLY, damaged, env=index)["findings"] == []
    assert wine.output(damaged, "-c", VERSION) == "7605\n"
    assert (site / "nvidia/cudnn/__init__.py").read_text() == ""

    (site / "nvidia/cudnn/bin/later.txt").write_text("mine too")
    undone = wine.gpuvet_json("fix", "--undo", damaged)
    assert len(undone["undone"]) == 1
    (site / "nvidia/cudnn/bin/later.txt").unlink()
    assert state_of(damaged.parents[1]) == before


def test_a_failed_install_is_taken_back_at_once(wine, damaged):
    before = with_half_a_pip(damaged)
    start = time.monotonic()
    result = wine.gpuvet(*APPLY, damaged, env={"ENDING": "sys.exit(1)"})
    assert time.monotonic() - start < 90, "what the installer started has outlived it"
    assert result.returncode == 2 and "back in its earlier state" in result.stderr
    assert_restored(damaged, before)


def assert_restored(interpreter, before):
    """No record says who wrote half.py, so it is kept aside."""
    own = interpreter.parents[1] / ".gpuvet"
    assert [path.read_text() for path in own.glob("kept/*/Lib/site-packages/half.py")] == ["half"]
    shutil.rmtree(own)
    assert state_of(interpreter.parents[1]) == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_takes_it_back_and_a_kill_leaves_it_to_undo(wine, damaged, ending):
    before = with_half_a_pip(damaged)
    arguments = wine.popen_arguments((EXE, *APPLY, damaged), {"ENDING": "time.sleep(100)"})
    with subprocess.Popen(**arguments, **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)) as process:
        assert any(b"installing" in line for line in process.stderr)
        assert "another gpuvet" in wine.gpuvet("fix", "--undo", damaged).stderr
        process.send_signal(ending)  # Wine turns SIGINT into Ctrl-C.
        said = process.communicate(timeout=60)[1].decode()
    if ending == signal.SIGINT:
        assert process.returncode == 2 and "the fix was interrupted" in said
    else:
        wine.output(EXE, "fix", "--undo", damaged)
    assert_restored(damaged, before)
