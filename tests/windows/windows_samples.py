"""Small programs, drivers and environments for the tests of gpuvet.exe."""

import base64
import contextlib
import hashlib
import shutil
import zipfile

from harness import ROOT
from wine import compile_to

T4 = ("--gpu", "t4", "--driver", "580")
GETTERS = "int cudnnGetVersion(void) {{ return {}; }} int cudnnGetCudartVersion(void) {{ return {}; }}"


def cudnn(folder, version=7605, cuda=10020):
    return compile_to(folder / f"cudnn64_{version // 1000}.dll", GETTERS.format(version, cuda), "-O2")


def program(folder, library):
    """It prints the version of the cuDNN that it gets."""
    source = '#include <stdio.h>\nint cudnnGetVersion(void); int main(void) { printf("%d", cudnnGetVersion()); }'
    return compile_to(folder / "program.exe", source, library)


def double(path, name, source=""):
    """One of tests/doubles as a DLL."""
    include = f'#include "{ROOT}/tests/doubles/{name}.cc"\n'
    return compile_to(path, include + source, "-std=c++20", "-s", "-Wl,--export-all-symbols", language="c++")


@contextlib.contextmanager
def installed(folder, *files):
    """Copies of the files are in one of Windows' own folders meanwhile."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for file in files:
            shutil.copy(file, folder)
        yield
    finally:
        for file in files:
            (folder / file.name).unlink(missing_ok=True)


def wheel(folder, name, version, files):
    """`files` maps each name in it to its bytes."""
    stem = f"{name.replace('-', '_')}-{version}"
    files = files | {
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n".encode(),
        f"{stem}.dist-info/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-win_amd64\n",
    }
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{stem}-py3-none-win_amd64.whl"
    record = f"{stem}.dist-info/RECORD"
    with zipfile.ZipFile(path, "w") as archive:
        rows = []
        for each, data in files.items():
            archive.writestr(each, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            rows.append(f"{each},sha256={digest},{len(data)}\n")
        archive.writestr(record, "".join(rows) + f"{record},,\n")
    return path


def unpack(wheel_path, python):
    """Installs into a venv, in less time than pip takes to start."""
    with zipfile.ZipFile(wheel_path) as archive:
        archive.extractall(python.parents[1] / "Lib/site-packages")


def add_toy(python, library, dll_folder=None):
    """`import toy` loads a module that needs `library`, and `toy.version` is that cuDNN's."""
    source = """__attribute__((section(".nv_fatb"), used)) const char code[16] = {0};
        int cudnnGetVersion(void); int version(void) { return cudnnGetVersion(); }"""
    work = python.parents[2] / "toy"
    module = compile_to(work / "core.pyd", source, library)
    adding = f"os.add_dll_directory(os.path.abspath(__path__[0] + '/../{dll_folder}'))\n" if dll_folder else ""
    start = f"import ctypes, os\n{adding}version = ctypes.CDLL(__path__[0] + '/core.pyd').version()\n".encode()
    unpack(wheel(work, "toy", "1.0", {"toy/core.pyd": module.read_bytes(), "toy/__init__.py": start}), python)
