"""The versions that gpuvet reads from NVIDIA's aarch64 libraries, against their own getters under qemu-user."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness import gpuvet_json, run
from real.cache import package

SYSROOT = "/usr/aarch64-linux-gnu"


def packed(scale):
    return lambda number, _: f"{number // scale}.{number % scale // 100}.{number % 100}"


def cuda(number, _):
    return f"{number // 1000}.{number % 1000 // 10}"


def pair(major, minor):
    return f"{major}.{minor}"


# The wheel, its library with the getter, how to call and read that, and other files that have to give the same.
LIBRARIES = [
    pytest.param("cudart-12", "libcudart", "cudaRuntimeGetVersion", "pointers", cuda, [], marks=pytest.mark.small),
    pytest.param("cudart-13", "libcudart", "cudaRuntimeGetVersion", "pointers", cuda, [], marks=pytest.mark.small),
    pytest.param("nvjitlink", "libnvJitLink", "nvJitLinkVersion", "pointers", pair, [], marks=pytest.mark.small),
    ("nvrtc", "libnvrtc", "nvrtcVersion", "pointers", pair, []),
    ("cudnn-9.1", "libcudnn_graph", "cudnnGetVersion", "result", packed(10000), ["libcudnn"]),
    ("cudnn-9.29", "libcudnn_graph", "cudnnGetVersion", "result", packed(10000), ["libcudnn"]),
    ("cublas-11", "libcublasLt", "cublasLtGetVersion", "result", packed(10000), ["libcublas"]),
    ("cublas-13", "libcublasLt", "cublasLtGetVersion", "result", packed(10000), ["libcublas"]),
    ("nccl", "libnccl", "ncclGetVersion", "pointers", packed(10000), []),
    ("cutensor", "libcutensor", "cutensorGetVersion", "result", packed(10000), []),
    ("cufft", "libcufft", "cufftGetVersion", "pointers", packed(1000), []),
    ("curand", "libcurand", "curandGetVersion", "pointers", packed(1000), []),
]


@pytest.fixture(scope="module")
def asker(tmp_path_factory):
    program = tmp_path_factory.mktemp("asker") / "ask_version"
    subprocess.run(["aarch64-linux-gnu-gcc", Path(__file__).with_name("ask_version.c"), "-o", program], check=True)
    return program


def unpack(name, stem, folder):
    """The file alone, so that neither the wheel's metadata nor a long file name gives the version away."""
    with zipfile.ZipFile(next(package(f"arm-{name}").glob("*.whl"))) as wheel:
        (member,) = [each for each in wheel.namelist() if Path(each).name.startswith(f"{stem}.so")]
        with wheel.open(member) as source, (folder / Path(member).name).open("wb") as copy:
            shutil.copyfileobj(source, copy)
    return folder / Path(member).name


@pytest.mark.parametrize(("name", "stem", "getter", "kind", "decode", "others"), LIBRARIES)
def test_the_version_is_what_the_getter_says(tmp_path, asker, name, stem, getter, kind, decode, others):
    files = [unpack(name, each, tmp_path) for each in (stem, *others)]
    # The getters call nothing in these, so empty libraries will do.
    for soname in ("libz.so.1", "libcublasLt.so.12"):
        empty = ["-shared", "-nostdlib", "-x", "c", "/dev/null", f"-Wl,-soname,{soname}", "-o", tmp_path / soname]
        subprocess.run(["aarch64-linux-gnu-gcc", *empty], check=True)
    answer = run(["qemu-aarch64", "-L", SYSROOT, "-E", f"LD_LIBRARY_PATH={tmp_path}", asker, files[0], getter, kind])
    assert answer.returncode == 0, answer.stdout
    version = decode(*map(int, answer.stdout.split()))
    assert [each["version"] for each in gpuvet_json("inspect", *files)["files"]] == [version] * len(files)
