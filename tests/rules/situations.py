"""Small machines, libraries, programs and environments for the cases of the rules."""

import json
import os
import struct

from harness import compile_to, library, make_venv, site
from samples import add_package

# A GPU and a driver that suit CUDA 10 to 13 and cuDNN 7 to 9 alike.
T4 = ("--gpu", "t4", "--driver", "580.65.06")


def machine(folder, kernel="580.65.06", gpu=(), driver=(), **fields):
    """The arguments for a machine snapshot with one working T4. The dictionaries and `fields` change its parts."""
    working_gpu = {"name": "Tesla T4", "capability": "7.5", "kind": "datacenter", "listed_by_driver": True}
    release = kernel and {"version": kernel, "from": "the test"}
    working_driver = {"kernel": release, "library": release, "has_libcuda": bool(kernel), "query": "answered"}
    parts = {"gpus": [working_gpu | dict(gpu)], "driver": working_driver | dict(driver)}
    stated = parts | {"platform": "linux", "has_devices": True} | fields
    path = folder / "machine.json"
    path.write_text(json.dumps({"schema": 1, "snapshot": 1, "gpuvet": "0.1.0", "machine": stated}))
    return "--machine", path


def released(path, release, source="", *flags):
    """A library as NVIDIA installs it: the release is in the file's name, and the soname is a link to it."""
    file = library(path, source, *flags).rename(path.with_name(f"{path.name.split('.')[0]}.so.{release}"))
    path.symlink_to(file.name)
    return path


def cudart(folder, cuda="12.4"):
    major = int(cuda.split(".")[0])
    suffix = {10: cuda, 11: "11.0"}.get(major, major)
    return released(folder / f"libcudart.so.{suffix}", f"{cuda}.100")


def libcuda(folder, release, source=""):
    return released(folder / "libcuda.so.1", release, source)


def cudnn(folder, version, cuda="10.2"):
    """The file that programs link, with getters for its version and its CUDA. Up to cuDNN 7 it is the only one."""
    major, minor, patch = map(int, version.split("."))
    cuda_major, cuda_minor = map(int, cuda.split("."))
    source = f"""long cudnnGetVersion(void) {{ return {major * 1000 + minor * 100 + patch}; }}
                 long cudnnGetCudartVersion(void) {{ return {cuda_major * 1000 + cuda_minor * 10}; }}"""
    return library(folder / f"libcudnn.so.{major}", source, "-O2")


def cudnn_8(folder, **odd_versions):
    """cuDNN 8.2.1 for CUDA 11. A keyword such as `front` or `cnn_infer` gives that file another version."""
    for part in ("ops_infer", "ops_train", "cnn_infer", "cnn_train", "adv_infer", "adv_train"):
        released(folder / f"libcudnn_{part}.so.8", odd_versions.get(part, "8.2.1"))
    return cudnn(folder, odd_versions.get("front", "8.2.1"), cuda="11.2")


def bytes_in_section(section, content):
    """C source that puts these bytes into an ELF section."""
    return f'__attribute__((section("{section}"), aligned(8))) const char bytes[] = {{{str(list(content))[1:-1]}}};'


def gpu_code(*containers):
    return bytes_in_section(".nv_fatbin", b"".join(containers))


def run_path(origin, libraries, tag="RPATH"):
    """The linker's flags for a run path from that folder. LD_LIBRARY_PATH beats a RUNPATH, but not an RPATH."""
    switch = {"RPATH": "--disable-new-dtags", "RUNPATH": "--enable-new-dtags"}[tag]
    return [f"-Wl,{switch}", *(f"-Wl,-rpath,$ORIGIN/{os.path.relpath(each.parent, origin)}" for each in libraries)]


def program(folder, *libraries, source="", tag="RPATH"):
    """A program that links these libraries and finds them where they are now."""
    source += "int main(void) { return 0; }"
    return compile_to(folder / "program", source, *libraries, *run_path(folder, libraries, tag))


def cuda_program(folder, *libraries, cuda="12.4", **options):
    return program(folder, cudart(folder / "lib", cuda), *libraries, **options)


def for_arm(target):
    """Marks every ELF file in the target's folder as aarch64. gpuvet runs none of them, so their code can stay."""
    for path in (target if target.is_dir() else target.parent).rglob("*"):
        content = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
        if content.startswith(b"\x7fELF"):
            path.write_bytes(content[:18] + struct.pack("<H", 183) + content[20:])
    return target


def empty_venv(folder):
    return make_venv(folder / "venv", "--without-pip")


def add_torch(venv, *libraries, cuda="10.2", built_with_cudnn=None, tag="RPATH"):
    """As much of PyTorch as gpuvet reads. Without `cuda` it is the build for the CPU."""
    torch = site(venv) / "torch"
    libraries = [cudart(torch / "lib", cuda), *libraries] if cuda else libraries
    files = [library(torch / "lib/libtorch_global_deps.so")]
    files.append(library(torch / "_C.so", "", *libraries, *run_path(torch, libraries, tag)))
    (torch / "__init__.py").write_text("import os\n")
    (torch / "version.py").write_text(f"__version__ = '1.9.0'\ncuda = {cuda!r}\n")
    if built_with_cudnn:
        (torch / "include/caffe2/core").mkdir(parents=True)
        (torch / "include/caffe2/core/macros.h").write_text(f'{{"CUDNN_VERSION", "{built_with_cudnn}"}}')
    add_package(venv, "torch", "1.9.0", files)
    return venv


def add_mxnet(venv, cudnn_file, built_with_cudnn):
    """As much of MXNet as gpuvet reads. Its cuDNN is a number, such as 7605, in the function that checks it."""
    mxnet = site(venv) / "mxnet"
    source = f"int _ZN5mxnet7Context14CuDNNLibChecksEv(void) {{ return {built_with_cudnn}; }}"
    libraries = [cudart(mxnet, "10.2"), cudnn_file]
    core = library(mxnet / "libmxnet.so", source, "-O2", *libraries, *run_path(mxnet, libraries))
    (mxnet / "libinfo.py").write_text("__version__ = '1.9.1'\n")
    add_package(venv, "mxnet-cu102", "1.9.1", [core])
    return venv
