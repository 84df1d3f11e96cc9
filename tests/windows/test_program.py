"""What gpuvet.exe does differently from the Linux program: arguments, files, the console and `run`."""

import io
import json
import os
import pty
import re
import shutil
import subprocess
import tarfile
import time

import pytest
from harness import ROOT, gpuvet_json, library, outline
from samples import cudnn as linux_cudnn
from windows_samples import T4, cudnn, program
from wine import EXE, compile_to, mingw, python, reported_path, windows_path

pytestmark = pytest.mark.small
NAME = "é 模型 😀"
PASTE = "RuntimeError: The NVIDIA driver on your system is too old (found version 11040).\n"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A program with its cuDNN beside it."""
    folder = tmp_path_factory.mktemp("job")
    return program(folder, cudnn(folder))


def test_it_needs_only_what_windows_has():
    headers = subprocess.check_output([mingw("objdump"), "-p", EXE], text=True)
    imports = {name.lower() for name in re.findall(r"DLL Name: (\S+)", headers) if not name.startswith("api-ms-win-")}
    assert {"kernel32.dll"} <= imports <= {"kernel32.dll", "advapi32.dll", "bcrypt.dll", "shell32.dll"}


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("tests/reports/founding-*")))
def test_explain_answers_as_on_linux(wine, name):
    text = (ROOT / "tests/reports" / name / "report.txt").read_text()
    assert wine.gpuvet_json("explain", input=text) == gpuvet_json("explain", input=text)


@pytest.mark.parametrize("platform", ["windows-x86_64", "linux-x86_64"])
@pytest.mark.parametrize("requirement", ["torch>=2", "onnxruntime-gpu"])
def test_advise_answers_as_on_linux(wine, requirement, platform):
    arguments = ("advise", requirement, "--gpu", "RTX 2080 Ti", "--driver", "560", "--python", "3.11")
    here, there = (run(*arguments, "--platform", platform) for run in (wine.gpuvet_json, gpuvet_json))
    assert here == there


def test_input_and_output_are_bytes(wine):
    # As PowerShell's > writes it. In text mode, the 0x1A of this letter would end the input.
    text = ("\u011a\r\n" + PASTE).encode("utf-16")
    result = wine.gpuvet("explain", "--format", "json", input=text, encoding=None)
    assert b"\r" not in result.stdout
    assert json.loads(result.stdout)["findings"][0]["code"] == "driver-too-old"


def test_a_long_path_in_any_script(wine, job, tmp_path):
    folder = tmp_path.joinpath(*[NAME * 6] * 8)
    shutil.copytree(job.parent, folder)
    assert len(str(folder)) > 300
    report = wine.check(folder / job.name, *T4)
    assert reported_path(folder / "cudnn64_7.dll") in [each["path"] for each in report.json["libraries"]]
    assert wine.gpuvet("snapshot", folder / job.name, *T4, "-o", folder / f"{NAME}.json").returncode == 0
    assert outline(wine.check(folder / f"{NAME}.json")) == outline(report)


@pytest.mark.parametrize(
    "spelling", [r".\program.exe", r"..\{name}\program.exe", r"\\?\Z:{folder}\program.exe", r"{folder}\program.exe"]
)
def test_each_way_to_write_a_path(wine, job, spelling):
    path = spelling.format(name=job.parent.name, folder=windows_path(job.parent)[2:])
    why = wine.gpuvet("why", "cudnn", path, *T4, cwd=job.parent)
    assert why.returncode == 0 and reported_path(job.with_name("cudnn64_7.dll")) in why.stdout, why


def test_inspect_expands_wildcards_and_reads_linux_files_too(wine, job):
    files = wine.gpuvet_json("inspect", "*.dll", windows_path("/usr/bin/env"), cwd=job.parent)["files"]
    assert [each["path"] for each in files] == ["cudnn64_7.dll", "Z:/usr/bin/env"]
    assert files[0]["version"] == "7.6.5"
    assert files[1] | {"path": "/usr/bin/env"} == gpuvet_json("inspect", "/usr/bin/env")["files"][0]


@pytest.mark.parametrize("compression", ["gz", "bz2", "xz"])
def test_a_tar_with_names_in_any_script(wine, job, tmp_path, compression):
    with tarfile.open(tmp_path / f"a.tar.{compression}", f"w:{compression}") as archive:
        archive.add(job.with_name("cudnn64_7.dll"), f"{NAME}/cudnn64_7.dll")
    arguments = ("inspect", f"a.tar.{compression}")
    assert wine.gpuvet_json(*arguments, cwd=tmp_path) == gpuvet_json(*arguments, cwd=tmp_path)


def test_a_snapshot_or_an_image_of_linux_is_judged_as_on_linux(wine, tmp_path):
    shutil.copy(ROOT / "tests/fixtures/h200/snapshot.json", tmp_path)
    library(tmp_path / "image/app/program", "", linux_cudnn(tmp_path / "image/app", 7605), "-Wl,-rpath,$ORIGIN")
    with tarfile.open(tmp_path / "image.tar", "w") as archive:
        archive.add(tmp_path / "image", ".")
    for arguments in (["snapshot.json"], ["--root", "image.tar", "/app/program", *T4]):
        here, there = (run("check", *arguments, cwd=tmp_path) for run in (wine.gpuvet_json, gpuvet_json))
        assert here["libraries"]
        assert [here[key] for key in ("findings", "libraries")] == [there[key] for key in ("findings", "libraries")]


def test_names_of_variables_ignore_case(wine, job, tmp_path):
    alone = tmp_path / job.name
    shutil.copy(job, alone)
    assert wine.check(alone, *T4).verdict == "broken"
    assert wine.check(alone, *T4, "--env", f"Path={windows_path(job.parent)}").verdict != "broken"


def test_diff_of_a_snapshot_and_this_machine(wine, job, tmp_path):
    alone = tmp_path / job.name
    shutil.copy(job, alone)
    wine.output(EXE, "snapshot", alone, *T4, "-o", tmp_path / "works.json", path=[job.parent])
    wine.output(EXE, "snapshot", alone, *T4, "-o", tmp_path / "fails.json")
    here = wine.gpuvet_json("diff", "works.json", "fails.json", cwd=tmp_path)
    assert here == gpuvet_json("diff", "works.json", "fails.json", cwd=tmp_path)
    assert "cuDNN" in json.dumps(here["differences"])


def test_an_output_replaces_only_a_snapshot(wine, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for _ in range(2):
        wine.output(EXE, "snapshot", "--machine-only", *T4, "-o", tmp_path / "a.json")
    wine.output(EXE, "snapshot", "--machine-only", *T4, "-o", "NUL", cwd=tmp_path)
    refused = wine.gpuvet("snapshot", "--machine-only", *T4, "-o", tmp_path / "notes.txt")
    assert refused.returncode == 2 and "is not a snapshot" in refused.stderr
    assert (sorted(os.listdir(tmp_path)), (tmp_path / "notes.txt").read_text()) == (["a.json", "notes.txt"], "mine")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["check", "--pid", "4"], "--pid works only on Linux"),
        (["matrix", "--slurm"], "--slurm works only on Linux"),
        (["bundle", "a.whl"], "takes the Linux program"),
        (["check", "--root", "docker://ubuntu"], "docker save -o image.tar ubuntu"),
    ],
)
def test_what_needs_linux_says_so(wine, arguments, advice):
    result = wine.gpuvet(*arguments)
    assert result.returncode == 2 and advice in result.stderr


def in_console(wine, *command, env=None):
    """What a terminal gets from Wine's console."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    shown = io.BytesIO()
    with subprocess.Popen(**wine.popen_arguments(command, env), **streams), open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        with pytest.raises(OSError):  # That is how a terminal ends.
            while True:
                shown.write(terminal.read(4096))
    return shown.getvalue().decode()


def test_the_console_gets_colour_and_any_letter(wine):
    assert "é模型" in in_console(wine, EXE, "inspect", "é模型.dll")
    assert "[1m" in in_console(wine, EXE, "help", "driver-too-old")
    assert "[1m" not in in_console(wine, EXE, "help", "driver-too-old", env={"NO_COLOR": "1"})


def test_run_passes_on_arguments_input_and_status(wine):
    words = ["", "a b", 'say "hi"', "C:\\ends with\\", '\\"', NAME, "%PATH%", "*"]
    code = "import json, os, sys; print(json.dumps([sys.argv[1:], input(), os.environ['NEW']])); sys.exit(300)"
    arguments = ("run", *T4, "--env", f"new={NAME}", "--", "python", "-c", code, *words)
    result = wine.gpuvet(*arguments, input="typed\n", path=[python()])
    assert (json.loads(result.stdout), result.returncode) == ([words, "typed", NAME], 300 % 256)
    assert wine.gpuvet("run", *T4, "--", "no-such-program").returncode == 127


def test_run_keeps_cmd_from_reading_the_arguments_of_a_batch_file(wine, tmp_path):
    (tmp_path / "a tool.bat").write_text('@python -c "import sys; print(sys.argv[1:])" %*\r\n')
    words = ["cudnn>=9,<10", "a b", "x&y", "plain"]
    result = wine.gpuvet("run", *T4, "--", "a tool", *words, path=[tmp_path, python()], cwd=tmp_path)
    assert (result.stdout, os.listdir(tmp_path)) == (f"{words}\n", ["a tool.bat"])


def test_run_corrects_the_search_or_refuses(wine, job, tmp_path):
    shutil.copy(job, tmp_path)
    refused = wine.gpuvet("run", *T4, "--", r".\program", cwd=tmp_path)
    assert refused.returncode == 1 and "the command was not started" in refused.stderr
    toolkit = tmp_path / "CUDA/v10.2"
    cudnn(toolkit / "bin")
    compile_to(toolkit / "bin/cudart64_102.dll", "int cudaMalloc;")
    corrected = wine.gpuvet("run", *T4, "--", r".\program", cwd=tmp_path, env={"CUDA_PATH": windows_path(toolkit)})
    assert (corrected.stdout, corrected.returncode) == ("7605", 0), corrected.stderr


def test_a_command_ends_with_a_gpuvet_that_is_killed(wine):
    code = "import time; print('started', flush=True); time.sleep(100)"
    command = (EXE, "run", *T4, "--", python() / "python.exe", "-c", code)
    with subprocess.Popen(
        **wine.popen_arguments(command), **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    ) as process:
        assert process.stdout.readline().strip() == b"started"
        process.kill()
        start = time.monotonic()
        process.stdout.read()  # The command holds the pipe for as long as it lives.
    assert time.monotonic() - start < 50
