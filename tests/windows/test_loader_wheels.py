"""Real wheels in a real Python: the DLLs that gpuvet predicts are those that the process loads.

Without a GPU a framework stops early in its first use, so that part is compared as far as the process gets.
"""

import os
import re
import shutil

import pytest
import wine as windows
from dlls import dll
from harness import check, gpuvet_json

GPU = ("--gpu", "rtx 4090", "--driver", "576.02")
NVIDIA = re.compile(r"(?i)(cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|nvrtc|nvjitlink).*\.dll")
LIBRARIES = (
    "nvidia-cuda-runtime-cu12==12.9.79",
    "nvidia-cuda-nvrtc-cu12==12.9.86",
    "nvidia-cublas-cu12==12.9.1.4",
    "nvidia-cufft-cu12==11.4.1.4",
    "nvidia-cudnn-cu12==9.1.0.70",
)
SCRIPT = """
import ctypes, sys
import {module}
print("\\nimported", file=sys.stderr, flush=True)
try:
    {use}
except Exception as exception:
    print("\\nfailed:", exception, flush=True)
ctypes.windll.kernel32.TerminateProcess(ctypes.c_void_p(-1), 0)
"""
CUDNN_VERSION = "ctypes.CDLL('cudnn64_9.dll').cudnnGetVersion()"
SESSION = (
    "from onnxruntime.datasets import get_example; "
    "onnxruntime.InferenceSession(get_example('sigmoid.onnx'), providers=['CUDAExecutionProvider'])"
)
COMPILE = (
    "from cupy_backends.cuda.libs import nvrtc; "
    "nvrtc.compileProgram(nvrtc.createProgram('__global__ void k() {}', 'k', [], []), [])"
)


def venv_with(wine, tmp_path, *folders):
    wine.venv(tmp_path / "venv")
    options = {"copy_function": os.link, "dirs_exist_ok": True, "ignore": shutil.ignore_patterns(".recipe")}
    for folder in folders:
        shutil.copytree(folder, tmp_path / "venv/Lib/site-packages", **options)
    return tmp_path / "venv"


def toolkit(tmp_path):
    """The DLLs of NVIDIA's wheels in one folder, as the installers of CUDA and cuDNN leave them."""
    (tmp_path / "cuda/bin").mkdir(parents=True)
    for file in windows.wheels(*LIBRARIES).glob("nvidia/*/bin/*.dll"):
        os.link(file, tmp_path / "cuda/bin" / file.name)
    return tmp_path / "cuda/bin"


def nvidias_in(trace):
    paths = (each.replace("\\\\", "/") for each in re.findall(r'Loaded L"Z:([^"]+)"', trace))
    return {os.path.realpath(path) for path in paths if NVIDIA.match(os.path.basename(path))}


def compare(wine, venv, module, use, path=(), env=None):
    """Returns gpuvet's report, the names of NVIDIA's DLLs that loaded, and the error that the use ended with."""
    env = {name: windows.windows_path(value) for name, value in (env or {}).items()}
    script = SCRIPT.format(module=module, use=use)
    trace = {"WINEDEBUG": "-all,+loaddll"}
    result = wine.run(venv / "Scripts/python.exe", "-c", script, path=path, env=env | trace, errors="replace")
    assert result.returncode == 0, result.stderr
    imported, used = nvidias_in(result.stderr.partition("\nimported")[0]), nvidias_in(result.stderr)
    error = result.stdout.partition("failed:")[2]
    variables = [
        f"--env={name}={value}" for name, value in (env | {"PATH": ";".join(map(windows.windows_path, path))}).items()
    ]
    report = check(venv, *GPU, *variables)
    assert {each for each in report.files("at-import") if NVIDIA.match(os.path.basename(each))} == imported
    assert used <= report.files()
    return report, {os.path.basename(each) for each in used}, error


@pytest.fixture
def folder(wine, request):
    """On drive C:, so that gpuvet finds the Windows around it."""
    path = wine.prefix / "drive_c" / re.sub(r"\W", "", request.node.name)[-40:]
    path.mkdir()
    yield path
    shutil.rmtree(path)


def ctranslate2():
    return windows.wheels("ctranslate2==4.6.0", "setuptools<80", with_dependencies=True)


@pytest.mark.small
def test_ctranslate2_has_only_the_front_of_cudnn(wine, folder):
    report, names, _ = compare(wine, venv_with(wine, folder, ctranslate2()), "ctranslate2", "pass")
    assert names == {"cudnn64_9.dll"}
    assert "cudnn_graph64_9.dll" in report.text_of("library-missing")


@pytest.mark.parametrize("is_on_path", [True, False])
def test_ctranslate2_finds_nvidias_wheels_only_through_path(wine, folder, is_on_path):
    venv = venv_with(wine, folder, ctranslate2(), windows.wheels(*LIBRARIES))
    path = list(venv.glob("Lib/site-packages/nvidia/*/bin")) if is_on_path else []
    # cuDNN ends the process if a part is absent, so its own call is made only where that will work.
    use = CUDNN_VERSION if is_on_path else "ctypes.CDLL('cudnn_graph64_9.dll', winmode=0)"
    report, names, _ = compare(wine, venv, "ctranslate2", use, path)
    assert ("cudnn_graph64_9.dll" in names, report.verdict) == (is_on_path, "ok" if is_on_path else "broken")


@pytest.mark.parametrize("is_on_path", [True, False])
def test_onnxruntime_finds_a_toolkit_through_path(wine, folder, is_on_path):
    venv = venv_with(wine, folder, windows.wheels("onnxruntime-gpu==1.22.0", with_dependencies=True))
    dll(wine.system32 / "dxcore.dll", exports={"DXCoreCreateAdapterFactory": 0x80004005})  # Wine 8 lacks it.
    path = [toolkit(folder)] if is_on_path else []
    report, names, _ = compare(wine, venv, "onnxruntime", SESSION, path)
    assert ("cublas64_12.dll" in names, report.verdict) == (is_on_path, "ok" if is_on_path else "broken")


@pytest.mark.parametrize("variables", ["PATH", "CUDA_PATH", "PATH CUDA_PATH"])
def test_cupy_13_needs_both_cuda_path_and_path(wine, folder, variables):
    venv = venv_with(wine, folder, windows.wheels("cupy-cuda12x==13.6.0", with_dependencies=True))
    cuda = toolkit(folder)
    path = [cuda] if "PATH" in variables.split() else []
    report, _, error = compare(
        wine, venv, "cupy", COMPILE, path, {"CUDA_PATH": cuda.parent} if "CUDA_PATH" in variables else {}
    )
    blames_nvrtc = any("nvrtc" in each["summary"] for each in report.findings)
    assert (bool(error), blames_nvrtc) == (variables != "PATH CUDA_PATH",) * 2, (error, report)


def test_cupy_14_finds_nvidias_wheels(wine, folder):
    venv = venv_with(
        wine, folder, windows.wheels("cupy-cuda12x==14.3.0", with_dependencies=True), windows.wheels(*LIBRARIES)
    )
    report, names, error = compare(wine, venv, "cupy", COMPILE + "; cupy.cuda.cufft")
    assert (error, report.verdict) == ("", "degraded")
    assert {"nvrtc64_120_0.dll", "nvrtc-builtins64_129.dll", "cufft64_11.dll"} <= names
    assert "curand64_10.dll" in report.text_of("library-missing")


def test_versions_are_those_that_the_libraries_report(wine, folder):
    script = """
import ctypes
def load(name): return ctypes.CDLL(name, winmode=0)
runtime, fft = ctypes.c_int(), ctypes.c_int()
load("cudart64_12.dll").cudaRuntimeGetVersion(ctypes.byref(runtime))
load("cufft64_11.dll").cufftGetVersion(ctypes.byref(fft))
print(runtime.value, fft.value, load("cublasLt64_12.dll").cublasLtGetVersion(), load("cudnn64_9.dll").cudnnGetVersion())
"""
    cuda = toolkit(folder)
    numbers = map(int, wine.output(windows.python() / "python.exe", "-c", script, path=[cuda]).split())
    names = ["cudart64_12.dll", "cufft64_11.dll", "cublasLt64_12.dll", "cudnn_graph64_9.dll"]
    files = gpuvet_json("inspect", *(cuda / name for name in names))["files"]
    weights = [(1000, 10), (1000, 100, 1), (10000, 100, 1), (10000, 100, 1)]
    read = [
        sum(int(part) * weight for part, weight in zip(file["version"].split("."), own, strict=True))
        for file, own in zip(files, weights, strict=True)
    ]
    assert read == list(numbers)
