import os
import pty
import re
import subprocess

import pytest
from harness import A100, GPUVET, SCHEMA, check, compile_to, gpuvet, gpuvet_json, library, run


@pytest.fixture
def shadowed(tmp_path):
    """A program whose own libx has the symbol that it needs, and a folder with a libx that lacks it."""
    own = library(tmp_path / "own/libx.so.1", "int needed = 1;")
    library(tmp_path / "it's old/libx.so.1", "int other;")
    source = "extern int needed; int* volatile p = &needed; int main(void) { return 0; }"
    program = compile_to(tmp_path / "program", source, own, "-Wl,--enable-new-dtags,-rpath,$ORIGIN/own")
    return program, {"LD_LIBRARY_PATH": f"/opt/keep me:{tmp_path}/it's old"}


def test_the_printed_fix_mends_the_real_process(shadowed):
    program, env = shadowed
    report = check(program, env=env)
    assert report.faults == ["library-shadowed", "abi-mismatch"]
    assert run([program], env=env).returncode != 0
    mended = run(
        ["sh", "-c", f'{report.command_of("library-shadowed")}; "$0" && echo "$LD_LIBRARY_PATH"', program], env
    )
    assert mended.stdout == "/opt/keep me\n"


def test_why_shows_the_winner_the_losers_and_the_misses(shadowed):
    program, env = shadowed
    (lookup,) = gpuvet_json("why", "x", program, env=env)["lookups"]
    assert lookup["requested_by"] == [str(program)]
    assert [(stop["found_by"], stop["outcome"]) for stop in lookup["searched"][:3]] == [
        ("LD_LIBRARY_PATH", "absent"),
        ("LD_LIBRARY_PATH", "loads"),
        ("RUNPATH", "loses"),
    ]
    assert gpuvet("why", "libnothing", program).returncode == 3


def test_text_starts_with_the_verdict_of_json_and_of_the_exit_status(shadowed):
    program, env = shadowed
    for arguments in ([program], ["check", program], ["--gpu", "a100", "check", program], ["--strict", program]):
        result = gpuvet(*arguments, env=env)
        assert (result.returncode, result.stdout.split(":")[0]) == (1, "broken")


def test_a_program_without_gpu_code_is_unknown():
    assert check("/bin/true", *A100).verdict == "unknown"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["/nowhere"], "no such file"),
        (["/etc/passwd"], "not an ELF"),
        (["/etc"], "holds no Python environment,"),
        ([__file__], "it is a script"),
        (["--gpu", "RTX 9090"], "no GPU is known as 'RTX 9090'"),
        (["--gpu", "gt 730"], "can mean"),
        (["--driver", "12.4"], "The driver that offers CUDA 12.4 is 550"),
        (["--format", "yaml"], "yaml"),
        (["--catalog", "/nowhere"], "/nowhere"),
        (["inspect"], "FILE"),
        (["help", "nonsense"], "not a finding code"),
    ],
)
def test_a_wrong_call_exits_2_and_says_why(arguments, message):
    result = gpuvet(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_help_and_the_schema_cover_the_same_codes():
    codes = re.findall(r"(?m)^  ([a-z-]+) ", gpuvet("help").stdout)
    assert set(codes) == set(SCHEMA.schema["$defs"]["finding"]["properties"]["code"]["enum"])
    for code in codes:
        assert "What to do" in gpuvet("help", code).stdout


@pytest.mark.parametrize(("rule", "code"), [("not-installed", "library-missing"), ("IMAGE_HIDES_GPUS", "no-driver")])
def test_help_on_a_rule_is_the_page_of_its_code(rule, code):
    result = gpuvet("help", rule)
    assert (result.returncode, result.stdout) == (0, gpuvet("help", code).stdout)
    assert code in result.stdout.splitlines()[0]


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_only_on_a_terminal_that_wants_it(env, coloured):
    assert "\x1b" not in gpuvet("/bin/true").stdout
    ours, theirs = pty.openpty()
    subprocess.run([GPUVET, "/bin/true"], stdout=theirs, env=env)
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured


SITE_GPU = """
[[gpu]]
names = ["Lab Prototype"]
capability = "9.0"
kind = "datacenter"
source = "lab"
certainty = "confirmed"

[sources]
lab = "our own machine"
"""


@pytest.mark.parametrize("saved", [SITE_GPU, "\ufeff" + SITE_GPU.replace("\n", "\r\n")])
def test_a_site_catalog_adds_rows(tmp_path, saved):
    (tmp_path / "site.toml").write_bytes(saved.encode())
    (gpu,) = check("/bin/true", "--catalog", tmp_path, "--gpu", "lab prototype").json["machine"]["gpus"]
    assert gpu["capability"] == "9.0"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"9.0"', "9.0", "line 4: write versions and dates in quotes"),
        ("kind", "kinds", "gpu 1: 'kind' is missing"),
        ("kind =", 'colour = "green"\nkind =', "'colour' is not a known field"),
        ('source = "lab"', 'source = "web"', "not in this file's [sources]"),
    ],
)
def test_a_mistake_in_a_site_catalog_is_named(tmp_path, old, new, message):
    (tmp_path / "site.toml").write_text(SITE_GPU.replace(old, new))
    result = gpuvet("/bin/true", "--catalog", tmp_path)
    assert result.returncode == 2
    assert "site.toml" in result.stderr and message in result.stderr
