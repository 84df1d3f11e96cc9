"""Small installed packages that are laid out as the real ones are."""

from harness import library, site
from rules.situations import add_torch, bytes_in_section, cudart, empty_venv, gpu_code, run_path
from samples import add_package, container


def torch_venv(folder, cuda="12.4", release="2.5.1", requires=()):
    venv = add_torch(empty_venv(folder), cuda=cuda)
    (site(venv) / "torch/version.py").write_text(f"__version__ = '{release}'\ncuda = {cuda!r}\n")
    for file in (old := site(venv) / "torch-1.9.0.dist-info").iterdir():
        file.unlink()
    old.rmdir()
    add_package(venv, "torch", release, [site(venv) / "torch/_C.so"], requires)
    return venv


def kernels(venv, name, *targets, cuda="12.4", links=(), isa="7.0"):
    """A library with that GPU code. Like an extension of PyTorch, it has no run path to the CUDA runtime."""
    runtime = cudart(venv.parent / f"toolkit-{cuda}", cuda)
    return library(site(venv) / name, gpu_code(container(*targets, isa=isa)), "-Wl,--no-as-needed", runtime, *links)


def standalone(venv, name, *targets, requires=()):
    """A package on no framework, which finds the CUDA runtime that it bundles."""
    runtime = cudart(site(venv) / name / "lib")
    flags = ["-Wl,--no-as-needed", runtime, *run_path(site(venv) / name, [runtime])]
    file = library(site(venv) / name / "_core.so", gpu_code(container(*targets)), *flags)
    add_package(venv, name, "1.0", [file], requires)
    return file


def extension(venv, name, *targets, version="1.0", requires=("torch",), cuda="12.4"):
    file = kernels(venv, f"{name}/_C.so", *targets, cuda=cuda)
    add_package(venv, name, version, [file], requires)
    return file


def write(venv, name, text=""):
    (site(venv) / name).parent.mkdir(parents=True, exist_ok=True)
    (site(venv) / name).write_text(text)
    return site(venv) / name


def add_bitsandbytes(venv, *cudas, version="0.47.0", falls_back=False):
    names = {cuda: f"bitsandbytes/libbitsandbytes_cuda{cuda.replace('.', '')}.so" for cuda in cudas}
    files = [kernels(venv, name, "sm_75", cuda=cuda) for cuda, name in names.items()]
    write(venv, "bitsandbytes/cextension.py", "available = _find_cuda_libs(prefix)" if falls_back else "")
    add_package(venv, "bitsandbytes", version, files, ["torch"])


def add_triton(venv, ptxas="12.4"):
    banner = bytes_in_section(".rodata", f"Cuda compilation tools, release {ptxas}, V{ptxas}.1".encode())
    library(site(venv) / "triton/backends/nvidia/bin/ptxas", banner)
    add_package(venv, "triton", "3.1.0")


def tools(folder, *names, nvcc=None):
    """Variables under which only these programs are found. gpuvet never runs them, so their names are enough."""
    for name in (*names, *(["nvcc"] if nvcc else [])):
        (folder / "tools/bin").mkdir(parents=True, exist_ok=True)
        (folder / "tools/bin" / name).write_text(f"Cuda compilation tools, release {nvcc}")
    (folder / "include").mkdir(exist_ok=True)
    (folder / "include/Python.h").touch()
    return {"PATH": folder / "tools/bin", "CUDA_HOME": folder / "tools", "CPATH": folder / "include"}
