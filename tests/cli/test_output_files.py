"""An output replaces only an empty file or an earlier output."""

import json
import os
import shutil
import subprocess
import zipfile

import pytest
from harness import GPUVET, check_record, gpuvet, library
from samples import make_wheel

TOOLS = {"PATH": os.environ["PATH"]}


@pytest.fixture(params=["snapshot", "bundle"])
def write(request, tmp_path):
    """Runs a command that writes to the path given."""
    if request.param == "snapshot":
        source = library(tmp_path / "libmine.so")
    else:
        source = make_wheel(tmp_path, ["libcudart.so.12"])

    def write(output):
        return gpuvet(request.param, source, "-o", output, env=TOOLS, cwd=tmp_path, text=False)

    write.source = source
    write.output = tmp_path / ("out.json" if request.param == "snapshot" else "out.whl")
    return write


def assert_refused(write, output, reason):
    before = output.read_bytes()
    result = write(output)
    assert (result.returncode, output.read_bytes()) == (2, before)
    assert reason in result.stderr.decode()


def test_the_input_is_never_replaced(write):
    assert_refused(write, write.source, "input")
    os.link(write.source, write.output)
    assert_refused(write, write.output, "is an input")


def test_no_other_file_is_replaced(write):
    for contents in (b"my notes\n", b"{}", b'{"snapshot": 1}', write.source.read_bytes()):
        write.output.write_bytes(contents)
        assert_refused(write, write.output, "as gpuvet wrote it")


def test_an_empty_file_and_an_earlier_output_are_replaced_and_keep_their_mode(write):
    write.output.touch(0o600)
    for _ in range(2):
        assert write(write.output).returncode == 0
        assert (write.output.stat().st_size > 0, write.output.stat().st_mode & 0o777) == (True, 0o600)
    write.output.chmod(0o400)
    assert_refused(write, write.output, "read-only")


def test_an_earlier_output_that_was_added_to_is_the_users(write):
    write(write.output)
    if write.output.suffix == ".whl":
        check_record(write.output)
        with zipfile.ZipFile(write.output, "a") as wheel:
            wheel.writestr("toy/patch.py", "mine")
    else:
        text = write.output.read_text()
        write.output.write_text(f"job 4711 started\n{text}")
        assert_refused(write, write.output, "as gpuvet wrote it")
        write.output.write_text(json.dumps(json.loads(text) | {"note": "mine"}))
    assert_refused(write, write.output, "as gpuvet wrote it")


def test_a_link_stands_for_its_target(write, tmp_path):
    write.output.symlink_to("target")
    assert write(write.output).returncode == 0
    assert write.output.is_symlink() and (tmp_path / "target").stat().st_size > 0
    (tmp_path / "target").write_text("mine")
    assert_refused(write, write.output, "as gpuvet wrote it")


def test_pipes_and_devices_are_written_to(write, tmp_path):
    write(write.output)
    expected = write.output.read_bytes()
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(["cat", tmp_path / "pipe"], stdout=subprocess.PIPE) as reader:
        assert write(tmp_path / "pipe").returncode == 0
        assert reader.stdout.read() == expected
    assert (tmp_path / "pipe").is_fifo()
    assert write("/dev/null").returncode == 0
    assert write("/dev/stdout").stdout == expected


def test_standard_output_may_be_a_log_that_grows(tmp_path):
    log = tmp_path / "log"
    log.write_text("first\n")
    with log.open("a") as file:
        subprocess.run([GPUVET, "snapshot", "--machine-only", "-o", "/dev/stdout"], stdout=file, check=True)
    assert log.read_text().startswith("first\n{")


def test_a_snapshot_that_is_read_is_not_replaced(tmp_path):
    stored = tmp_path / "node.json"
    gpuvet("snapshot", "/bin/true", "--gpu", "t4", "--driver", "580", "-o", stored)
    before = stored.read_bytes()
    for arguments in ([stored, "--gpu", "v100"], ["/bin/true", "--machine", stored]):
        assert (gpuvet("snapshot", *arguments, "-o", stored).returncode, stored.read_bytes()) == (2, before)


def test_the_default_output_of_bundle_spares_another_tools_wheel(tmp_path):
    wheel = make_wheel(tmp_path, ["libcudart.so.12"])
    (tmp_path / "wheelhouse").mkdir()
    shutil.copy(wheel, tmp_path / "wheelhouse")
    assert gpuvet("bundle", wheel, env=TOOLS, cwd=tmp_path).returncode == 2
    assert (tmp_path / "wheelhouse" / wheel.name).read_bytes() == wheel.read_bytes()
