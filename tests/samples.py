"""Small programs, environments and archives that several test modules build."""

import os
import struct
import zipfile

import gpu_doubles
from harness import compile_to, library, make_venv, site

OWN_PLATFORM = f"linux_{os.uname().machine}"
MARK_OF_GPU_CODE = '__attribute__((section(".nv_fatbin"))) const char code[16] = {0};'


def cudnn(folder, version, functions=""):
    return library(folder / "libcudnn.so.7", f"long cudnnGetVersion(void) {{ return {version}; }} {functions}")


def add_package(venv, name, version, files=(), requires=()):
    metadata = site(venv) / f"{name.replace('-', '_')}-{version}.dist-info"
    metadata.mkdir()
    lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {each}" for each in requires)]
    (metadata / "METADATA").write_text("\n".join(lines) + "\n")
    rows = [f"{file.relative_to(site(venv))},,{file.stat().st_size}\n" for file in files]
    (metadata / "RECORD").write_text("".join(rows))


def shadowed_venv(tmp_path):
    """`toy` needs a function that its own cuDNN has, and that the one in `old` lacks."""
    venv = make_venv(tmp_path / "it's a venv é", "--without-pip")
    own = cudnn(site(venv) / "nvidia/cudnn/lib", 7605, "int cudnnNew(void) { return 0; }")
    cudnn(tmp_path / "old", 7500)
    source = "extern long cudnnGetVersion(), cudnnNew(); long version() { return cudnnNew() + cudnnGetVersion(); }"
    rpath = "-Wl,--enable-new-dtags,-z,now,-rpath,$ORIGIN/../nvidia/cudnn/lib"
    core = library(site(venv) / "toy/core.so", MARK_OF_GPU_CODE + source, own, rpath)
    (core.parent / "__init__.py").write_text(
        "import ctypes\nversion = ctypes.CDLL(__path__[0] + '/core.so').version()\n"
    )
    add_package(venv, "toy", "1.0", [core])
    add_package(venv, "nvidia-cudnn-cu11", "7.6.5", [own])
    return venv


def cuda_program(folder):
    libraries = gpu_doubles.libraries(folder / "lib", cuda="11.2", cudnn=8201)
    needed = [libraries / name for name in ("libcudart.so.11.0", "libcudnn.so.8")]
    source = "void cudnnCreate(void); int main(void) { cudnnCreate(); }"
    return compile_to(folder / "program", source, *needed, "-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib")


def make_wheel(folder, needs, requires=(), rpath="$ORIGIN", place="toy", platform=OWN_PLATFORM):
    libraries = [library(folder / "nvidia" / name) for name in needs]
    core = library(folder / "core.so", "int answer(void) { return 42; }", *libraries, f"-Wl,-rpath,{rpath}")
    path = folder / f"toy-1.0-py3-none-{platform}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(core, f"{place}/core.so")
        archive.writestr('toy/a, "b" é.txt', "text")
        header = "".join(f"Requires-Dist: {each}\r\n" for each in requires)
        archive.writestr(
            "toy-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\r\nName: toy\r\nVersion: 1.0\r\n{header}\r\nAbout."
        )
        tags = "".join(f"Tag: py3-none-{each}\n" for each in platform.split("."))
        archive.writestr("toy-1.0.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\n{tags}")
        archive.writestr("toy-1.0.dist-info/RECORD", "")
    return path


def small_dll():
    section = struct.pack("<8s4I16x", b".rdata", 512, 0x1000, 512, 512)
    directories = struct.pack("<I8x2I", 16, 0x1000, 40).ljust(132, b"\0")
    header = b"PE\0\0" + struct.pack("<2H12x2H", 0x8664, 1, 240, 0x2000) + struct.pack("<H106x", 0x20B) + directories
    imports = struct.pack("<12xI24x", 0x1028) + b"CUDART64_110.dll\0"
    return (b"MZ".ljust(60, b"\0") + struct.pack("<I", 64) + header + section).ljust(512, b"\0") + imports.ljust(
        512, b"\0"
    )


def container(*targets, isa="7.0"):
    """The GPU code of one source file, for targets such as "sm_75" (native) and "compute_75" (PTX of that ISA)."""
    payload = b".text.f .entry f"  # gpuvet tells a kernel by the first word in native code, by the second in PTX.
    major, minor = map(int, isa.split("."))
    entries = b""
    for target in targets:
        kind, architecture = target.split("_")
        header = (1 if kind == "compute" else 2, 72, len(payload), minor, major, int(architecture))
        entries += struct.pack("<H2xIQ8xHHI40x", *header) + payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries
