"""What can be shown of `probe` with NVIDIA's real headers and libraries and no GPU."""

import os
import re
import subprocess

import gpu_doubles
import pytest
from gpu_doubles import Probe
from harness import CXX, ROOT, site
from real.cache import package

small = pytest.mark.small
API = ROOT / "src/probe/nvidia_api.h"
FUNCTIONS = re.findall(r'(\w+) =\s*\{\s*"\1"\s*\}', API.read_text())
CONSTANTS = re.findall(r"constexpr int (\w+) =", API.read_text())

# Two functions are called alike if each of their types is, to the processor and to what a pointer leads to.
ALIKE = """
template <class T> concept Opaque = std::is_void_v<T> || std::is_class_v<T>;
template <class Ours, class Theirs> constexpr bool alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using A = std::remove_cv_t<std::remove_pointer_t<Ours>>;
    using B = std::remove_cv_t<std::remove_pointer_t<Theirs>>;
    if constexpr (std::is_void_v<A>) return Opaque<B> || std::is_same_v<B, float>; else return alike<A, B>();
  } else if constexpr (std::is_pointer_v<Ours> || std::is_pointer_v<Theirs> || Opaque<Theirs>) {
    return false;
  } else {
    return sizeof(Ours) == sizeof(Theirs) && std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}
template <class R, class... P, class S, class... Q>
constexpr bool alike(gpuvet::nvidia::Function<R(P...)>, S (*)(Q...)) {
  return alike<R, S>() && (alike<P, Q>() && ...);
}
"""


def wheel(name, component):
    return site(package(name)) / "nvidia" / component


def compiles(prefixes, header, folders, api=API):
    def is_wanted(name):
        return name.lower().startswith(prefixes)

    checks = [f"alike(gpuvet::nvidia::{name}, &::{name})" for name in FUNCTIONS if is_wanted(name)]
    checks += [f"gpuvet::nvidia::{name} == static_cast<int>(::{name})" for name in CONSTANTS if is_wanted(name)]
    assert len(checks) >= 10
    source = f'#include <type_traits>\n#include "{api}"\n#include <library_types.h>\n#include <{header}>\n{ALIKE}'
    source += "".join(f'static_assert({each}, "{each}");\n' for each in checks)
    command = [CXX, "-std=c++20", "-fsyntax-only", "-w", "-x", "c++", "-", *(f"-I{each}/include" for each in folders)]
    return subprocess.run(command, input=source, text=True, capture_output=True).stderr


def cuda_13():
    return [wheel("nvcc", "cu13"), wheel("torch-cu130", "cu13")]


def cuda_12():
    return [wheel("torch-cu128", "cublas"), wheel("torch-cu128", "cuda_runtime"), *cuda_13()]


DRIVER = ("cuinit", "cudriver", "cuget", "cudevice", "cuctx", "cumem", "cumodule", "culaunch", "cu_", "cuda_")
HEADERS = [
    pytest.param(DRIVER, "cuda.h", cuda_13, marks=small, id="driver-13"),
    pytest.param(DRIVER, "cuda.h", cuda_12, id="driver-12"),
    pytest.param("cublas", "cublas_v2.h", cuda_13, marks=small, id="cublas-13"),
    pytest.param("cublas", "cublas_v2.h", cuda_12, id="cublas-12"),
    pytest.param("cublas", "cublas_v2.h", lambda: [wheel("cudnn-8.9-cu11", "cublas"), *cuda_13()], id="cublas-11"),
    pytest.param("cudnn", "cudnn.h", lambda: [package("cudnn-7.6.5"), *cuda_13()], id="cudnn-7"),
    pytest.param("cudnn", "cudnn.h", lambda: [package("cudnn-8.9.7"), *cuda_13()], id="cudnn-8"),
    pytest.param("cudnn", "cudnn.h", lambda: [wheel("torch-cu130", "cudnn"), *cuda_13()], marks=small, id="cudnn-9"),
    pytest.param("cutensor", "cutensor.h", lambda: [package("cutensor-2.6"), *cuda_13()], id="cutensor-2"),
]


@pytest.mark.parametrize(("prefixes", "header", "folders"), HEADERS)
def test_our_declarations_are_nvidias(prefixes, header, folders):
    assert compiles(prefixes, header, folders()) == ""


@small
def test_a_wrong_declaration_would_be_noticed(tmp_path):
    assert all(name.lower().startswith((*DRIVER, "cublas", "cudnn", "cutensor")) for name in FUNCTIONS + CONSTANTS)
    assert len(FUNCTIONS) == API.read_text().count("constexpr Function<")
    (tmp_path / "api.h").write_text(API.read_text().replace("int(Address*, std::size_t)", "int(Address*, unsigned)"))
    assert "cuMemAlloc_v2" in compiles(DRIVER, "cuda.h", cuda_13(), tmp_path / "api.h")


@pytest.mark.parametrize(
    ("name", "pattern", "prefixes"),
    [
        ("cudnn-7.6.5", "lib/libcudnn.so.7", "cudnn"),
        ("cudnn-8.1.0", "lib/libcudnn.so.8", "cudnn"),
        ("cudnn-8.9.7", "lib/libcudnn.so.8", "cudnn"),
        ("cudnn-9.2.1", "lib/libcudnn.so.9", "cudnn"),
        ("jax", "**/libcudnn.so.9", "cudnn"),
        pytest.param("torch-cu130", "**/libcudnn.so.9", "cudnn", marks=small),
        pytest.param("torch-cu130", "**/libcublas.so.13", "cublas", marks=small),
        ("toolkit-9.2", "lib/libcublas.so.9.2", "cublas"),
        ("toolkit-11.2", "lib/libcublas.so.11", "cublas"),
        ("cupy", "**/libcutensor.so.2", "cutensor"),
        ("compat-12.9", "cuda-compat/libcuda.so.1", DRIVER),
        pytest.param("driver-stub", "targets/*/lib/stubs/libcuda.so", DRIVER, marks=small),
    ],
)
def test_every_symbol_that_we_call_is_there(name, pattern, prefixes):
    listing = subprocess.run(
        ["nm", "-D", "--defined-only", next(package(name).glob(pattern))], capture_output=True, text=True
    )
    exported = {line.split()[-1].split("@")[0] for line in listing.stdout.splitlines()}
    wanted = {each for each in [*FUNCTIONS, "CUTENSOR_COMPUTE_DESC_32F"] if each.lower().startswith(prefixes)}
    assert wanted
    assert wanted <= exported


@pytest.mark.parametrize(
    ("driver", "code"),
    [
        pytest.param(None, "no-driver", marks=small),
        pytest.param("stub", "stub-driver", marks=small),
        ("compat-13.2", "no-driver"),
    ],
)
def test_without_a_gpu_the_outcome_is_clean(lab, driver, code):
    folder = lab.folder if driver in (None, "stub") else package(driver) / "cuda-compat"
    if driver == "stub":
        os.symlink(next(package("driver-stub").glob("targets/*/lib/stubs/libcuda.so")), folder / "libcuda.so.1")
    report = Probe(package("torch-cu130"), env={"LD_LIBRARY_PATH": folder}, wrapper=lab.wrapper)
    assert (report.verdict, report.faults) == ("broken", [code])
    assert set(report.not_passing().values()) == {"fails", "not-run", "library-absent"}


@pytest.mark.parametrize(
    "names",
    [
        ["cudnn-7.6.5", "toolkit-10.2"],
        ["cudnn-8.2.1", "toolkit-11.2"],
        ["torch-conda"],
        pytest.param(["torch-cu130"], marks=small),
    ],
)
def test_the_real_libraries_load_and_name_their_status(lab, names):
    """They see through the driver's double, and refuse to start."""
    folders = [gpu_doubles.driver(lab.folder), *(package(name) / "lib" for name in names[1:])]
    report = Probe(
        package(names[0]), "--quick", env={"LD_LIBRARY_PATH": ":".join(map(str, folders))}, wrapper=lab.wrapper
    )
    handle = report.operations()["cudnn-handle", None]
    assert (handle["call"], handle["detail"].startswith("CUDNN_STATUS_")) == ("cudnnCreate", True)
    assert "not expected" not in str(report)


@small
def test_the_real_assembler_takes_our_ptx(lab):
    env = {"LD_LIBRARY_PATH": gpu_doubles.driver(lab.folder), "DOUBLE_PTX": lab.folder / "kernel.ptx"}
    Probe(gpu_doubles.libraries(lab.folder / "libraries"), "--quick", env=env)
    result = lab.run(wheel("nvcc", "cu13") / "bin/ptxas", "-arch=sm_90", "kernel.ptx", "-o", "kernel.cubin")
    assert (result.returncode, result.stderr) == (0, "")
