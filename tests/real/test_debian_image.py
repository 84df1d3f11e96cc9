"""An image made from a real Debian root and real wheels, against the loader inside it."""

import os
import shutil
import subprocess

import pytest
from harness import check_with_replay, run, site
from real.cache import CACHE, package
from real.lab import PRINT_MAPS, nvidia_files_in

VENV = "/opt/venv"
COMPAT = "/usr/local/cuda/compat"


def debian_root():
    folder = CACHE / "debian-root"
    if os.geteuid() != 0 or not shutil.which("debootstrap"):
        pytest.skip("needs root and debootstrap")
    if not (folder / ".done").exists():
        shutil.rmtree(folder, ignore_errors=True)
        command = ["debootstrap", "--variant=minbase", "--include=python3-venv", "bookworm", folder]
        subprocess.run(command, check=True, capture_output=True)
        (folder / ".done").touch()
    return folder


class Image:
    def __init__(self, lab):
        self.lab, self.root = lab, lab.folder / "image"
        subprocess.run(["cp", "-al", debian_root(), self.root], check=True)
        assert self.run("python3", "-m", "venv", "--without-pip", VENV).returncode == 0
        self.add(site(package("torch-cu130")), f"{VENV}/lib/python3.11/site-packages")

    def add(self, source, folder):
        (self.root / folder[1:]).mkdir(parents=True, exist_ok=True)
        subprocess.run(["cp", "-al", f"{source}/.", self.root / folder[1:]], check=True)

    def run(self, *command, env=None):
        enter = ["unshare", "--mount", "--pid", "--fork", "--mount-proc", f"--root={self.root}"]
        return run(command, env={"PATH": "/usr/sbin:/usr/bin"} | (env or {}), wrapper=enter)

    def python(self, code, env=None):
        return self.run(f"{VENV}/bin/python", "-c", code + PRINT_MAPS, env=env)

    def check(self, env=None, gpu="a100", driver="580"):
        variables = [f"--env={name}={value}" for name, value in (env or {}).items()]
        return check_with_replay(self.lab.folder, "--root", self.root, "--gpu", gpu, "--driver", driver, *variables)

    def files(self, report, time=None):
        paths = [each["path"] for each in report.json["libraries"] if time in (None, each["time"])]
        return set(self.run("realpath", *paths).stdout.splitlines())


@pytest.fixture
def image(lab):
    return Image(lab)


def test_torch_loads_what_was_predicted(image):
    report = image.check()
    assert (report.verdict, report.json["target"]["path"]) == ("ok", VENV)
    assert image.files(report, "at-import") == nvidia_files_in(image.python("import torch").stdout)


def test_a_stray_cudnn_behind_an_absolute_link(image):
    image.add(package("cudnn-9.2.1") / "lib", "/usr/local/cudnn-9.2/lib")
    (image.root / "usr/local/cudnn").symlink_to("/usr/local/cudnn-9.2")
    env = {"LD_LIBRARY_PATH": "/usr/local/cudnn/lib", "LD_PRELOAD": "libcudnn.so.9"}
    assert "version incompatibility" in image.python("import torch; torch.backends.cudnn.version()", env).stderr
    report = image.check(env)
    assert (report.verdict, report.codes[0]) == ("broken", "library-shadowed")
    assert image.files(report, "at-import") == nvidia_files_in(image.python("import torch", env).stdout)


def test_a_library_that_only_the_host_has(image):
    for path in image.root.glob("usr/lib/*/libstdc++.so*"):
        path.unlink()
    assert "libstdc++.so.6: cannot open" in image.python("import torch").stderr
    report = image.check()
    assert report.verdict == "broken" and "libstdc++.so.6" in report.text_of("library-missing")


def test_a_compat_libcuda_in_the_images_cache(image):
    image.add(package("compat-13.2") / "cuda-compat", COMPAT)
    (image.root / "etc/ld.so.conf.d/00-compat.conf").write_text(COMPAT)
    assert image.run("ldconfig").returncode == 0
    loaded = nvidia_files_in(image.python("import ctypes; ctypes.CDLL('libcuda.so.1')").stdout)
    report = image.check(gpu="rtx4090")
    assert loaded == {f"{COMPAT}/libcuda.so.595.45.04"} and loaded <= image.files(report)
    assert "804" in report.text_of("forward-compat-unsupported")
    assert "803" in image.check(driver="610").text_of("driver-library-mismatch")
    assert image.check().verdict == "ok"
