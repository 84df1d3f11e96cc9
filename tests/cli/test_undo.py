"""Taking a fix back never costs the user a file. test_undo_orders.py tries the same steps in many orders."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import GPUVET, gpuvet, gpuvet_json, has_namespaces, site, state_of, without_privileges
from samples import shadowed_venv
from user_files import contents_of

APPLY = ("--apply", "--yes", "--gpu", "t4", "--driver", "580")
PIP = """
import base64, hashlib, os, pathlib, shutil, subprocess, sys, time
site = pathlib.Path(__file__).parents[1]

def record(package, *names):
    (site / package).mkdir(exist_ok=True)
    hashes = [base64.urlsafe_b64encode(hashlib.sha256((site / name).read_bytes()).digest())[:-1] for name in names]
    (site / package / 'RECORD').unlink(missing_ok=True)
    rows = [f'{name},sha256={digest.decode()},1\\n' for name, digest in zip(names, hashes)]
    (site / package / 'RECORD').write_text(''.join(rows) + 'nvidia/cudnn/lib/libcudnn.so.7,,1\\n')

def wait():
    (site / '../../../../waiting').write_text(str(os.getpid()))
    while (site / '../../../../waiting').exists():
        time.sleep(0.01)

shutil.rmtree(site / 'old', ignore_errors=True)
(site / 'new').mkdir(exist_ok=True)
(site / 'new/half').unlink(missing_ok=True)
(site / 'new/half').write_text('x')
record('nvidia_cudnn_cu11-7.6.5.dist-info', 'new/half')
exec(os.environ['ENDING'])
"""


@pytest.fixture
def venv(tmp_path):
    """A deleted library, and a pip that replaces a package and then does what ENDING says."""
    venv = shadowed_venv(tmp_path)
    (site(venv) / "nvidia/cudnn/lib/libcudnn.so.7").unlink()
    for name in ("pip", "old"):
        (site(venv) / name).mkdir()
    (site(venv) / "old/module.py").write_text("old")
    (site(venv) / "pip/__main__.py").write_text(PIP)
    return venv


def apply(venv, ending="pass"):
    return gpuvet("fix", venv, *APPLY, env={"ENDING": ending})


@contextmanager
def installing(venv, ending="wait()", **options):
    """Yields gpuvet's process while the installer waits. It goes on when the block ends."""
    flag = venv.parent / "waiting"
    command = [GPUVET, "fix", venv, *APPLY]
    options |= {"env": {"ENDING": ending}, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        while not flag.exists() or not flag.read_text():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.installer = int(flag.read_text())
        try:
            yield process
        finally:
            flag.unlink()
        process.said = process.stderr.read()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes() != b""
    except (FileNotFoundError, ProcessLookupError):
        return False


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def kept(venv, name):
    (copy,) = venv.glob(f".gpuvet/kept/*/**/{name}")
    return copy


def test_a_failed_install_is_taken_back_at_once(venv):
    before = state_of(venv)
    result = apply(venv, "exit(1)")
    assert (result.returncode, state_of(venv)) == (2, before)
    assert "--force-reinstall --no-deps nvidia-cudnn-cu11==7.6.5" in result.stderr


def test_undo_leaves_what_was_added_later(venv):
    before = state_of(venv)
    apply(venv)
    mine = [site(venv) / name for name in ("mine.py", "new/mine.py", "new/__pycache__/notes.txt")]
    mine[2].parent.mkdir()
    for path in mine:
        path.write_text("mine")
    assert gpuvet("fix", "--undo", env={"VIRTUAL_ENV": venv}).returncode == 0
    for path in mine:
        path.unlink()
    mine[2].parent.rmdir()
    mine[1].parent.rmdir()
    assert state_of(venv) == before


@pytest.mark.parametrize("ending", ["exit(1)", "exit(0)"])
def test_a_file_saved_while_the_installer_runs_is_kept_and_named(venv, ending):
    before = contents_of(venv)
    with installing(venv, f"wait(); {ending}") as process:
        (venv / "bin/my_job.sh").write_text("my work")
    said = process.said + gpuvet("fix", venv, "--undo").stdout
    copy = kept(venv, "bin/my_job.sh")
    assert (contents_of(venv), copy.read_text()) == (before, "my work")
    assert str(venv / "bin/my_job.sh") in said and str(copy.parents[1]) in said
    assert [path for path in copy.parents[1].rglob("*") if path.is_file()] == [copy]


def test_only_the_packages_of_the_fix_count_as_the_installers(venv):
    (site(venv) / "nvidia_cudnn_cu11-7.6.5.dist-info/METADATA").write_text("Requires-Dist: needed\n")
    install = "(site / '{0}.py').write_text('{0}'); record('{0}-1.0.dist-info', '{0}.py')\n"
    apply(venv, install.format("needed") + install.format("colleagues"))
    names = [os.path.relpath(path, site(venv)) for path in gpuvet_json("fix", venv, "--undo")["kept"]]
    assert names == ["colleagues-1.0.dist-info/RECORD", "colleagues.py"]


def test_a_later_fix_does_not_make_a_killed_one_count_as_finished(venv):
    before = contents_of(venv)
    with installing(venv) as process:
        process.kill()
        process.wait()
    (venv / "bin/my_job.sh").write_text("my work")
    apply(venv)
    second, first = (gpuvet_json("fix", venv, "--undo") for _ in range(2))
    assert (len(second["undone"]), second["leftovers"], contents_of(venv)) == (1, None, before)
    assert Path(first["leftovers"], "bin/my_job.sh").read_text() == "my work"
    assert gpuvet_json("fix", venv, "--undo")["earlier_leftovers"] == [first["leftovers"]]


def replace(path):
    path.unlink()
    path.write_text("mine")


def append(path):
    with path.open("a") as file:
        file.write("mine")


def edit_unseen(path):
    status = path.stat()
    path.write_text("y")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("edit", [replace, append, edit_unseen])
def test_undo_refuses_while_a_file_of_the_fix_is_edited(venv, edit):
    before = state_of(venv)
    apply(venv)
    file = site(venv) / "new/half"
    edit(file)
    edited = contents_of(venv)
    result = gpuvet("fix", venv, "--undo")
    assert (result.returncode, contents_of(venv)) == (2, edited)
    assert str(file) in result.stderr
    file.rename(venv.parent / "moved")
    assert (gpuvet("fix", venv, "--undo").returncode, state_of(venv)) == (0, before)


def test_a_file_that_the_installer_writes_into_comes_back(venv):
    (site(venv) / "easy-install.pth").write_text("/my/project\n")
    before = contents_of(venv)
    apply(venv, "(site / 'easy-install.pth').write_text('')")
    assert (gpuvet_json("fix", venv, "--undo")["not_restored"], contents_of(venv)) == ([], before)


def test_a_file_too_large_to_copy_is_named_if_it_cannot_come_back(venv):
    large = site(venv) / "large.bin"
    large.touch()
    os.truncate(large, 300 << 20)
    apply(venv, "f = open(site / 'large.bin', 'r+'); f.write('x'); f.close()")
    assert gpuvet_json("fix", venv, "--undo")["not_restored"] == [str(large)]


def test_a_folder_that_the_installer_made_anew_gets_its_mode_back(venv):
    (venv / "share/data").mkdir(parents=True)
    (venv / "share/data/table").write_text("old")
    before = contents_of(venv)
    apply(venv, "d = site / '../../../share/data'; shutil.rmtree(d); os.mkdir(d, 0o700)")
    assert (gpuvet("fix", venv, "--undo").returncode, contents_of(venv)) == (0, before)


def test_a_folder_that_the_user_closed_stays_closed(venv):
    with installing(venv, "wait(); exit(1)"):
        site(venv).chmod(0o700)
    assert site(venv).stat().st_mode & 0o777 == 0o700


def test_a_file_that_cannot_be_moved_does_not_stop_the_rest(venv):
    (venv / "bin/unreadable").touch(0)
    before = state_of(venv / "bin"), state_of(site(venv))
    ending = "(site / 'new/f').touch(); os.chmod(site / 'new', 0o555); exit(1)"
    result = gpuvet("fix", venv, *APPLY, env={"ENDING": ending}, wrapper=without_privileges())
    assert "only partly taken back" in result.stderr and (site(venv) / "old/module.py").exists()
    (site(venv) / "new").chmod(0o755)
    assert gpuvet("fix", venv, "--undo", wrapper=without_privileges()).returncode == 0
    assert (state_of(venv / "bin"), state_of(site(venv))) == before


@pytest.mark.skipif(not has_namespaces(), reason="needs user namespaces, to mount a small disk")
def test_an_install_that_fills_the_disk_is_taken_back(venv, tmp_path):
    (tmp_path / "disk").mkdir()
    ending = "open(site / 'toy/__init__.py', 'a').write('x'); os.system(f'cat /dev/zero > {site}/big'); exit(1)"
    script = 'mount -t tmpfs -o size=3m none disk && cp -a "$0" disk/venv; "$@"; diff -rx.gpuvet "$0" disk/venv'
    wrapper = ["unshare", "-rm", "sh", "-c", script, venv]
    result = gpuvet("fix", "disk/venv", *APPLY, env={"ENDING": ending}, wrapper=wrapper, cwd=tmp_path)
    assert result.returncode == 0 and "is back in its earlier state" in result.stderr, result


def test_what_an_interrupted_pip_had_put_away_is_not_kept_twice(venv):
    before = state_of(venv)
    apply(venv, "os.rename(site / 'toy', site / '~oy'); exit(1)")
    assert state_of(venv) == before


def test_an_edit_to_a_file_that_the_installer_then_replaces_is_kept(venv):
    (site(venv) / "settings.py").write_text("old\n")
    before = contents_of(venv)
    with installing(venv, "wait(); (site / 'settings.py').unlink(); exit(1)"):
        append(site(venv) / "settings.py")
    assert (contents_of(venv), kept(venv, "settings.py").read_text()) == (before, "old\nmine")


def test_undo_never_writes_through_a_folder_that_has_become_a_link(venv):
    (site(venv) / "pkg").mkdir()
    (site(venv) / "pkg/a.py").write_text("old")
    apply(venv, "(site / 'pkg/a.py').unlink()")
    checkout = (site(venv) / "pkg").rename(venv.parent / "checkout")
    (checkout / "a.py").write_text("mine")
    (site(venv) / "pkg").symlink_to(checkout)
    assert (gpuvet("fix", venv, "--undo").returncode, (checkout / "a.py").read_text()) == (2, "mine")


def test_a_site_packages_that_is_a_link_is_restored(venv):
    packages = site(venv)
    packages.symlink_to(packages.rename(venv / "lib/python3.0"))
    before = state_of(venv)
    apply(venv)
    assert (gpuvet_json("fix", venv, "--undo")["leftovers"], state_of(venv)) == (None, before)


def test_a_fix_is_found_after_the_venvs_python_has_changed(venv):
    apply(venv)
    packages = site(venv)
    newer = venv.parent / "python/bin/python3.99"
    newer.parent.mkdir(parents=True)
    newer.touch()
    for link in venv.glob("bin/python*"):
        link.unlink()
        link.symlink_to(newer)
    assert gpuvet_json("fix", venv, "--undo")["undone"]
    assert (packages / "old").exists()


# A child that leaves the job, closes every file and ignores what it can.
STUBBORN = """
child = "import os, signal, time\\nfor n in (1, 2, 3, 15): signal.signal(n, signal.SIG_IGN)\\n"
child += "open(%r, 'w').write(str(os.getpid())); time.sleep(60)" % str(site / '../../../../waiting')
subprocess.run([sys.executable, '-c', child], start_new_session=True)
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("ending", ["wait()", STUBBORN], ids=["plain", "stubborn"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_the_installer_ends_with_gpuvet(venv, number, ending, send):
    before = contents_of(venv)
    with installing(venv, ending) as process:
        send(process.pid, number)
        assert process.wait() == (-number if number == signal.SIGKILL else 2)
        result = gpuvet_json("fix", venv, "--undo")
        assert not is_running(process.installer)
    assert contents_of(venv) == before
    assert bool(result["leftovers"]) == (number == signal.SIGKILL)


@pytest.mark.parametrize("victim", ["gpuvet", "install-watch"])
def test_the_installer_ends_when_a_process_is_killed_by_its_name(venv, victim):
    with installing(venv, STUBBORN) as process:
        supervisor = parent_of(parent_of(process.installer))
        names = {Path(f"/proc/{pid}/comm").read_text().strip(): pid for pid in (process.pid, supervisor)}
        os.kill(names[victim], signal.SIGKILL)
        process.wait()
        assert gpuvet("fix", venv, "--undo").returncode == 0
        assert not is_running(process.installer)


def test_a_running_fix_keeps_others_out_and_nohup_keeps_it_running(venv):
    with installing(venv, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as process:
        os.killpg(process.pid, signal.SIGHUP)
        for arguments in (["--undo"], APPLY):
            assert "another gpuvet" in gpuvet("fix", venv, *arguments).stderr
    assert "to take this back" in process.said
