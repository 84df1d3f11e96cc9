"""Hostile surroundings: pipes and devices for files, files that change, full disks, closed pipes and Ctrl-C."""

import csv
import os
import random
import shutil
import signal
import subprocess
import threading
import time

import pytest
from harness import A100, GPUVET, check, gpuvet, has_namespaces, outline, run, site, snapshot, state_of
from samples import cuda_program, make_wheel, shadowed_venv

TOOLS = {"PATH": os.environ["PATH"]}
T4 = ("--gpu", "t4", "--driver", "580")
ENDLESS = {"pipe": os.mkfifo, "zero": lambda path: path.symlink_to("/dev/zero"), "folder": os.mkdir}


@pytest.fixture
def venv(tmp_path):
    return shadowed_venv(tmp_path)


def shadowing(venv):
    return {"LD_LIBRARY_PATH": venv.parent / "old"}


@pytest.mark.parametrize("kind", ENDLESS)
def test_any_file_of_an_environment_may_be_endless(venv, kind):
    (site(venv) / "extra.pth").touch()
    files = [path for path in (venv / "pyvenv.cfg", *site(venv).rglob("*")) if path.is_file()]
    assert len(files) > 8
    for path in files:
        kept = path.rename(venv.parent / "kept")
        ENDLESS[kind](path)
        for command in ("check", "snapshot", "fix"):
            result = gpuvet(command, venv, *A100, timeout=20)
            assert result.returncode in (0, 1, 3) and result.stdout, (path, command, result.stderr)
        path.rmdir() if kind == "folder" else path.unlink()
        kept.rename(path)


@pytest.mark.parametrize(
    "command", ["check", "inspect", "audit", "bundle", "advise -r", "explain", "check /bin/true --machine", "diff ."]
)
@pytest.mark.parametrize("name", ["a.so", "a.whl", "a.json", "a.txt"])
def test_a_device_as_the_argument(tmp_path, command, name):
    (tmp_path / name).symlink_to("/dev/zero")
    result = gpuvet(*command.split(), name, cwd=tmp_path, timeout=20)
    assert result.returncode == 2 and result.stderr.startswith("gpuvet: ")


def test_files_that_change_and_vanish_while_they_are_read(tmp_path):
    program = cuda_program(tmp_path)
    whole = {path: path.read_bytes() for path in (tmp_path / "lib").iterdir() if not path.is_symlink()}
    done, dice = threading.Event(), random.Random(3)

    def churn():
        while not done.is_set():
            path = dice.choice(sorted(whole))
            os.truncate(path, dice.randrange(len(whole[path]))) if dice.random() < 0.7 else path.unlink()
            time.sleep(0.001)
            path.write_bytes(whole[path])

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        results = [gpuvet(command, program, *A100) for _ in range(40) for command in ("check", "snapshot")]
    finally:
        done.set()
        thread.join()
    assert [each.stderr for each in results if each.returncode not in (0, 1, 3) or not each.stdout] == []
    assert check(program, "--gpu", "v100", "--driver", "470").verdict == "ok"


@pytest.mark.parametrize("command", ["check", "snapshot", "matrix", "advise torch", "help", "--help", "--version"])
def test_output_to_a_full_disk_is_an_error(command):
    result = run(["sh", "-c", f'"$0" {command} >/dev/full', GPUVET])
    assert result.returncode == 2 and "cannot write the output" in result.stderr


def test_a_closed_pipe_ends_it_in_silence():
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([GPUVET, "help"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, b"")


def on_a_full_disk(folder, free_pages, *command, env):
    """Runs `command` while `folder` is a copy of itself with little room. Gives its result, and what it changed."""
    if not has_namespaces():
        pytest.skip("needs user namespaces, to mount a small file system")
    script = """
        cp -a "$0" "$0.kept" && mount -t tmpfs -o size=2m none "$0" && cp -a "$0.kept/." "$0" || exit 99
        cat /dev/zero >"$0/filler" 2>/dev/null; truncate -s -$(($1 * 4096)) "$0/filler"; shift
        "$@" >/dev/null; status=$?
        diff -rq --no-dereference -x filler "$0.kept" "$0"; rm -r "$0.kept"; exit $status"""
    return run([GPUVET, *command], env=env, wrapper=["unshare", "-rm", "sh", "-c", script, folder, free_pages])


@pytest.mark.parametrize("free_pages", [0, 1, 2])
def test_a_fix_on_a_full_disk_leaves_nothing_half_done(venv, free_pages):
    result = on_a_full_disk(venv, free_pages, "fix", venv, "--apply", "--yes", *A100, env=shadowing(venv))
    assert (result.returncode, result.stdout) == (2, "")
    assert "no space left" in result.stderr


@pytest.mark.parametrize("free_pages", [0, 2, 5, 8])
def test_a_bundle_on_a_full_disk_leaves_nothing(tmp_path, free_pages):
    wheel = make_wheel(tmp_path, ["libcudart.so.12"])
    (tmp_path / "out").mkdir()
    result = on_a_full_disk(tmp_path / "out", free_pages, "bundle", wheel, "-o", tmp_path / "out", env=TOOLS)
    assert (result.returncode, result.stdout) == (2, "")
    assert "the disk may be full" in result.stderr


def test_a_snapshot_on_a_full_disk_keeps_the_old_one(tmp_path):
    (tmp_path / "out").mkdir()
    stored = snapshot(tmp_path / "out/s.json", "--machine-only", *A100)
    result = on_a_full_disk(stored.parent, 0, "snapshot", "/bin/true", "-o", stored, env={})
    assert (result.returncode, result.stdout) == (2, "")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_bundle_leaves_nothing(tmp_path, ending):
    wheel = make_wheel(tmp_path / "in", ["libcudart.so.12"])
    slow = tmp_path / "bin/patchelf"
    slow.parent.mkdir()
    slow.write_text(f"#!/bin/sh\n: >{tmp_path}/started\nexec {shutil.which('sleep')} 60\n")
    slow.chmod(0o755)
    (tmp_path / "out").mkdir()
    before = state_of(tmp_path)
    command = [GPUVET, "bundle", wheel, "-o", tmp_path / "out"]
    options = {"env": {"PATH": str(slow.parent)}, "start_new_session": True, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **options) as process:
        while not (tmp_path / "started").exists():
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, ending)
        assert b"interrupted; nothing was written" in process.communicate(timeout=20)[1]
    (tmp_path / "started").unlink()
    assert state_of(tmp_path) == before


@pytest.mark.parametrize("name", ["a b", 'it\'s "q" `x`', "模型/модель", "-rf", "a\\b*[c]"])
def test_odd_folder_names_change_nothing(tmp_path, name):
    venv = shadowed_venv(tmp_path / name)
    live = check(venv, *T4, env=shadowing(venv))
    assert live.faults[0] == "library-shadowed"
    assert outline(check(snapshot(tmp_path / "s.json", venv, *T4, env=shadowing(venv)))) == outline(live)
    script = f'{live.command_of("library-shadowed")}\n"$0" -c "import toy; print(toy.version)"'
    assert run(["sh", "-c", script, venv / "bin/python"], env=shadowing(venv)).stdout == "7605\n"
    gpuvet("fix", venv, "--apply", "--yes", *T4, env=shadowing(venv))
    assert run([venv / "bin/python", "-c", "import toy"], env=shadowing(venv)).returncode == 0
    table = gpuvet("matrix", venv, *T4, "--format", "csv").stdout
    assert [row["target"] for row in csv.DictReader(table.splitlines())] == [str(venv)]
