"""The manual's examples on real packages print what their pages show."""

import base64
import hashlib
import json
import os
import shutil
import sys
import zipfile

import pytest
from harness import BUILD, as_ordinary_user, library
from kubernetes_nodes import gpu_labels, node
from manual_pages import run_examples
from projects import SAMPLES
from real.cache import package
from real.lab import NETWORK_SETTING

small = pytest.mark.small


def follow(page, lab, env=None):
    run_examples(page, lab.folder, [*lab.wrapper, *as_ordinary_user()], env)


@small
def test_the_readme_and_my_job_fails(lab):
    lab.clone("torch-cu130").rename(lab.folder / ".venv")
    lab.clone("cudnn-9.2.1").rename(lab.folder / "cuda")
    follow("README.md", lab)
    follow("troubleshooting.md", lab)


@small
def test_i_run_a_cluster(lab):
    (lab.folder / ".venv").symlink_to(package("torch-cu130"))
    shutil.copy(SAMPLES / "uv/uv.lock", lab.folder)
    gpus = {"NVIDIA-A100-SXM4-80GB": "8.0", "Tesla-V100-SXM2-32GB": "7.0"}
    nodes = [node(name.lower(), gpu_labels(name, capability, "580.65.06", "13.0")) for name, capability in gpus.items()]
    (lab.folder / "nodes.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": nodes}))
    follow("clusters.md", lab)


def test_packages(lab):
    (lab.folder / ".venv").symlink_to(package("vllm"))
    follow("packages.md", lab)


def small_cublas(folder):
    """A folder with a wheel that pip prefers to NVIDIA's, which takes half a minute to fetch."""
    metadata = "nvidia_cublas_cu12-12.99.dist-info"
    files = {
        "nvidia/cublas/lib/libcublas.so.12": library(folder / "libcublas.so.12").read_bytes(),
        f"{metadata}/METADATA": b"Metadata-Version: 2.1\nName: nvidia-cublas-cu12\nVersion: 12.99\n",
        f"{metadata}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = f"{metadata}/RECORD,,\n"
    with zipfile.ZipFile(folder / "nvidia_cublas_cu12-12.99-py3-none-any.whl", "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            record += f"{name},sha256={digest},{len(content)}\n"
        wheel.writestr(f"{metadata}/RECORD", record)
    return folder


@pytest.mark.parametrize("cublas", [pytest.param("stand-in", marks=small), "real"])
def test_the_tutorial(lab, cublas):
    env = {name: value for name, value in os.environ.items() if NETWORK_SETTING.search(name)}
    env["PATH"] = f"{BUILD}:{os.path.dirname(os.path.realpath(sys.executable))}:/usr/bin:/bin"
    if cublas == "stand-in":
        env["PIP_COMPILE"] = "0"
        env["PIP_FIND_LINKS"] = small_cublas(lab.folder / "wheels")
    follow("tutorial.md", lab, env)
