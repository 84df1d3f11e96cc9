"""Input past a stated limit is refused, or read in part, within 256 MiB and five seconds of processor time."""

import json
import os
import re
import struct
import subprocess

import pytest
from harness import A100, gpuvet, library, site, snapshot
from samples import shadowed_venv

# qemu-user takes about 330 MiB of the same address space for itself, and runs it ten times slower.
MEBIBYTES, SECONDS = (256 + 330, 50) if "GPUVET_EMULATED" in os.environ else (256, 5)
CAPPED = ["prlimit", f"--as={MEBIBYTES << 20}", f"--cpu={SECONDS}"]
HUGE = 8 << 30
DEEP = 2_000_000


def sparse(path, start=b""):
    path.write_bytes(start)
    os.truncate(path, HUGE)


def doubling_aliases(path):
    levels = "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))
    path.write_text(f"a0: &a0 [x]\n{levels}dependencies: *a40\n")


def doubling_entities(path):
    levels = "".join(f'<!ENTITY a{i + 1} "&a{i};&a{i};">' for i in range(40))
    path.write_text(f'<!DOCTYPE project [<!ENTITY a0 "x">{levels}]><project>&a40;</project>')


def doubling_includes(path):
    for level in range(14):
        path.with_name(f"{level}.txt").write_text(f"-r {level + 1}.txt\n" * 8)
    path.with_name("14.txt").write_text("# nothing\n")
    path.write_text("-r 0.txt\n")


def huge_table(path):
    content = bytearray(library(path, "int symbol;", "-Wl,--hash-style=gnu").read_bytes())
    offset = re.search(r"GNU_HASH +\w+ (\w+)", subprocess.check_output(["readelf", "-SW", path], text=True))[1]
    struct.pack_into("<I", content, int(offset, 16), 1 << 30)
    sparse(path, content)


def text(content):
    return lambda path: path.write_text(content)


REFUSED = {
    "a huge snapshot": ("check", "s.json", lambda path: sparse(path, b"{"), "larger than 16 MiB"),
    "deep JSON": ("check", "s.json", text('{"a":' * DEEP), "64 levels"),
    "wide JSON": ("check", "s.json", text('{"a":[' + "0," * 7_000_000 + "0]}"), "a million values"),
    "huge requirements": ("advise -r", "r.txt", lambda path: sparse(path, b"torch\n"), "larger than 4 MiB"),
    "many requirements": ("advise -r", "r.txt", text("numpy\n" * 600_000), "10,000"),
    "doubling includes": ("advise -r", "r.txt", doubling_includes, "1,000 others"),
    "deep YAML": ("advise -r", "e.yml", text("a: " + "[" * DEEP), "levels deep"),
    "doubling YAML": ("advise -r", "e.yml", doubling_aliases, "e.yml"),
    "deep TOML": ("advise -r", "pyproject.toml", text("a = " + "[" * DEEP), "pyproject.toml"),
    "dotted TOML": ("advise -r", "pyproject.toml", text("a." * (DEEP // 2) + "a = 1"), "levels deep"),
    "deep XML": ("check", "pom.xml", text("<a>" * (DEEP // 2)), "levels deep"),
    "wide XML": ("check", "pom.xml", text("<a>" + "<b/>" * 4_000_000 + "</a>"), "a million elements"),
    "huge XML": ("check", "pom.xml", lambda path: sparse(path, b"<project>"), "larger than 16 MiB"),
    "doubling XML": ("check", "pom.xml", doubling_entities, "pom.xml"),
    "a huge ELF table": ("inspect", "liba.so", huge_table, "64 MiB"),
    "a huge catalog": ("check /bin/true --catalog . --gpu", "a.toml", sparse, "a.toml"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_it_is_refused(tmp_path, case):
    command, name, write, message = REFUSED[case]
    write(tmp_path / name)
    result = gpuvet(*command.split(), name, cwd=tmp_path, wrapper=CAPPED)
    assert result.returncode == 2 and message in result.stderr, result.stderr[:300]


@pytest.mark.parametrize("name", ["toy-1.0.dist-info/RECORD", "toy-1.0.dist-info/METADATA", "extra.pth"])
def test_only_the_start_of_a_huge_file_in_an_environment_is_read(tmp_path, name):
    venv = shadowed_venv(tmp_path)
    path = site(venv) / name
    sparse(path, path.read_bytes() if path.exists() else b"")
    result = gpuvet(venv, *A100, env={"LD_LIBRARY_PATH": tmp_path / "old"}, wrapper=CAPPED)
    assert "library-shadowed" in result.stdout, result.stderr


def test_a_log_in_one_endless_line(tmp_path):
    (tmp_path / "log").write_text("cuda " * 10_000_000 + "torch.OutOfMemoryError: CUDA out of memory.\n")
    assert "out-of-memory" in gpuvet("explain", tmp_path / "log", wrapper=CAPPED).stdout


@pytest.mark.parametrize("key", ["gpus", "files", "consumers", "folders", "links"])
def test_a_snapshot_with_one_list_as_long_as_fits(tmp_path, key):
    stored = snapshot(tmp_path / "s.json", shadowed_venv(tmp_path), *A100)
    document = json.loads(stored.read_text())
    part = document["machine" if key == "gpus" else "target"]
    part[key] *= 2_000_000 // len(json.dumps(part[key]))
    stored.write_text(json.dumps(document))
    result = gpuvet("check", stored, wrapper=CAPPED)
    assert result.stdout or "more than" in result.stderr, result
