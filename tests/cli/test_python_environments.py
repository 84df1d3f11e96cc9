"""gpuvet's idea of sys.path against that of real interpreters."""

import json
import os
import sys
from pathlib import Path

import harness
import pytest
from harness import check, run

BASE_PYTHON = Path(os.path.realpath(sys.executable))
LIB = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"

PACKAGE_FOLDERS = """
import json, os, sys, sysconfig
standard = sysconfig.get_path("stdlib")
print(json.dumps([p for p in sys.path[1:] if os.path.isdir(p) and p not in (standard, standard + "/lib-dynload")]))
"""


def make_venv(folder, *options):
    return harness.make_venv(folder, "--without-pip", *options)


def assert_agrees(python, target, env, cwd=None):
    real = json.loads(run([python, "-c", PACKAGE_FOLDERS], env=env, cwd=cwd).stdout)
    predicted = check(*target, env=env, cwd=cwd).json["target"]["package_folders"]
    assert [os.path.realpath(each) for each in predicted] == list(dict.fromkeys(map(os.path.realpath, real)))


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home/.local" / LIB).mkdir(parents=True)
    return {"HOME": tmp_path / "home"}


@pytest.mark.parametrize("options", [[], ["--system-site-packages"], ["--copies", "--system-site-packages"]])
def test_venv(tmp_path, home, options):
    venv = make_venv(tmp_path / "it's a venv", *options)
    for target in (venv, f"{venv}/", venv / "bin/python", venv / LIB):
        assert_agrees(venv / "bin/python", [target], home)


@pytest.mark.parametrize("variables", [{}, {"PYTHONNOUSERSITE": "1"}, {"PYTHONUSERBASE": "/nowhere"}])
def test_base_interpreter_and_user_site(home, variables):
    assert_agrees(BASE_PYTHON, [BASE_PYTHON], home | variables)


def test_path_files_and_pythonpath(tmp_path, home):
    venv = make_venv(tmp_path / "venv")
    for name in ("first", "second", "with space", "relative", f"venv/{LIB}/beside"):
        (tmp_path / name).mkdir()
    (venv / LIB / "b.pth").write_bytes(f"# note\r\n\r\n{tmp_path}/second  \r\nimport os\r\n/nowhere\r\n".encode())
    (venv / LIB / "a.pth").write_text(f"beside\n{tmp_path}/with space")
    assert_agrees(venv / "bin/python", [venv], home | {"PYTHONPATH": f"{tmp_path}/first:relative"}, cwd=tmp_path)


def add_cpu_torch(folder, version):
    (folder / "torch").mkdir(parents=True)
    (folder / "torch/version.py").write_text(f"__version__ = '{version}'\ncuda = None\n")


def version_found(*arguments, **options):
    return check(*arguments, **options).json["workloads"][0]["version"]


def test_the_first_copy_on_the_path_is_judged(tmp_path):
    venv = make_venv(tmp_path / "venv")
    add_cpu_torch(venv / LIB, "2.1.0")
    add_cpu_torch(tmp_path / "checkout", "2.2.0")
    assert version_found(venv) == "2.1.0"
    assert version_found(venv, env={"PYTHONPATH": tmp_path / "checkout"}) == "2.2.0"


def test_an_editable_install_is_followed(tmp_path):
    venv = make_venv(tmp_path / "venv")
    add_cpu_torch(tmp_path / "checkout", "2.2.0")
    finder = "__editable___torch_2_2_0_finder"
    (venv / LIB / "__editable__.torch.pth").write_text(f"import {finder}; {finder}.install()")
    (venv / LIB / f"{finder}.py").write_text(f"MAPPING: dict[str, str] = {{'torch': '{tmp_path}/checkout/torch'}}\n")
    assert version_found(venv) == "2.2.0"


def test_the_active_environment_is_the_default(tmp_path):
    for name, version in (("outer", "1.0"), ("inner", "2.0"), ("project/.venv", "3.0")):
        add_cpu_torch(make_venv(tmp_path / name) / LIB, version)
    both = {"VIRTUAL_ENV": tmp_path / "outer", "CONDA_PREFIX": tmp_path / "inner"}
    assert version_found(env={"VIRTUAL_ENV": tmp_path / "outer"}) == "1.0"
    assert version_found(env=both | {"PATH": f"{tmp_path}/inner/bin:{tmp_path}/outer/bin"}) == "2.0"
    assert version_found(cwd=tmp_path / "project") == "3.0"
    assert version_found(tmp_path / "project") == "3.0"


def test_a_pyenv_shim_leads_to_the_chosen_version(tmp_path):
    (tmp_path / "pyenv/shims").mkdir(parents=True)
    (tmp_path / "pyenv/shims/python3").write_text("#!/bin/sh\nexit 1\n")
    for number, name in enumerate(["3.11.9", "3.11.10", "3.12.1"]):
        add_cpu_torch(make_venv(tmp_path / "pyenv/versions" / name) / LIB, f"{number}.0")
    (tmp_path / "pyenv/version").write_text("3.12.1\n")
    (tmp_path / "project/deeper").mkdir(parents=True)
    (tmp_path / "project/.python-version").write_text("3.11\r\n")
    path = {"PATH": tmp_path / "pyenv/shims"}
    assert version_found(env=path, cwd=tmp_path) == "2.0"
    assert version_found(env=path, cwd=tmp_path / "project/deeper") == "1.0"
    assert version_found(env=path | {"PYENV_VERSION": "3.11.9"}, cwd=tmp_path / "project") == "0.0"


def test_nothing_of_the_target_is_run(tmp_path):
    venv = make_venv(tmp_path / "venv")
    add_cpu_torch(venv / LIB, "2.1.0")
    trap = f"import pathlib; pathlib.Path('{tmp_path}/ran').touch()\n"
    (venv / LIB / "trap.pth").write_text(trap)
    (venv / LIB / "torch/__init__.py").write_text(trap)
    assert check(venv).faults == ["cpu-only-build"]
    assert not (tmp_path / "ran").exists()
