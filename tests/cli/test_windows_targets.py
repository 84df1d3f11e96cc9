"""The Linux program on environments of Windows, as on a disk under WSL."""

import json
import shutil

import pytest
from dlls import (
    add_onnxruntime,
    add_toolkit,
    add_wheel,
    add_windows_torch,
    cudnn_dlls,
    dll,
    toolkit_dll,
    windows_disk,
    windows_python,
)
from harness import check, check_with_replay, gpuvet, gpuvet_json, snapshot
from samples import container

GPU = ("--gpu", "rtx 4090", "--driver", "576.02")
PROVIDER = {"cudart64_12.dll": ["cudaMalloc"], "cudnn64_9.dll": ["cudnnCreate"]}
TOOLKITS = r"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA"


@pytest.fixture
def drive(tmp_path):
    return windows_disk(tmp_path)


@pytest.fixture
def venv(drive):
    """A venv with ONNX Runtime, whose pyvenv.cfg names its Python as Windows does."""
    windows_python(drive / "Python311")
    folder = drive / "Users/Zoë Müller/venv"
    add_onnxruntime(folder / "Lib/site-packages", PROVIDER)
    (folder / "Lib/site-packages/pip").mkdir()
    dll(folder / "Scripts/python.exe")
    (folder / "pyvenv.cfg").write_bytes(b"home = c:\\PYTHON311\r\nversion = 3.11.9\r\n")
    return folder


def on_path(*releases):
    return "--env", "Path=" + ";".join(rf"{TOOLKITS}\v{release}\bin" for release in releases)


def cudnn_of(report):
    return next(each for each in report.json["libraries"] if each["soname"] == "cudnn64_9.dll")


@pytest.mark.parametrize("inside", ["", "Scripts/python.exe", "Lib/site-packages"])
def test_a_sound_venv_is_ok(tmp_path, drive, venv, inside):
    cudnn_dlls(add_toolkit(drive, "12.4"))
    report = check_with_replay(tmp_path, venv / inside, *GPU, *on_path("12.4"))
    assert (report.verdict, report.findings, report.json["not_checked"]) == ("ok", [], [])
    assert (cudnn_of(report)["version"], cudnn_of(report)["found_by"]) == ("9.1.0", "PATH")


def test_wsl_passes_on_the_path_of_windows(drive, venv):
    cudnn_dlls(folder := add_toolkit(drive, "12.4"))
    assert check(venv, *GPU, env={"PATH": f"/usr/bin:{folder}"}).verdict == "ok"


def test_the_driver_floor_is_that_of_windows(drive, venv):
    cudnn_dlls(add_toolkit(drive, "12.4"))
    report = check(venv, "--gpu", "rtx 4090", "--driver", "526.98", *on_path("12.4"))
    assert "527.41" in report.text_of("driver-too-old")


def test_the_dll_behind_winerror_126_is_named(tmp_path, drive, venv):
    add_toolkit(drive, "12.4")
    report = check_with_replay(tmp_path, venv, *GPU, *on_path("12.4"))
    assert (report.verdict, report.finding("library-missing")["certainty"]) == ("broken", "certain")
    assert "needs cudnn64_9.dll" in report.text_of("library-missing")
    assert "WinError 126, which names onnxruntime_providers_cuda.dll" in report.text_of("library-missing")
    assert "nvidia-cudnn-cu12==" in report.command_of("library-missing")
    assert r"venv\Lib\site-packages\nvidia\cudnn\bin;" in report.command_of("library-missing")


def test_cudnn_in_a_toolkit_that_is_not_on_path(tmp_path, drive, venv):
    add_toolkit(drive, "12.4")
    cudnn_dlls(add_toolkit(drive, "11.8"))
    report = check_with_replay(tmp_path, venv, *GPU, *on_path("12.4"))
    assert report.finding("library-missing")["rule"] == "not-searched"
    assert rf"{TOOLKITS}\v11.8\bin;" in report.command_of("library-missing")


def test_an_earlier_toolkit_on_path_shadows_the_right_cudnn(tmp_path, drive, venv):
    cudnn_dlls(add_toolkit(drive, "12.4"))
    cudnn_dlls(add_toolkit(drive, "11.8"), cuda=11080)
    report = check_with_replay(tmp_path, venv, *GPU, *on_path("11.8", "12.4"))
    assert report.faults == ["library-shadowed", "cuda-major-mismatch"]
    assert rf"{TOOLKITS}\v12.4\bin;" in report.command_of("library-shadowed")
    assert check(venv, *GPU, *on_path("12.4", "11.8")).verdict == "ok"


def test_cudnn_8_without_zlib(drive):
    site = windows_python(drive / "Python311")
    add_onnxruntime(site, {"cudnn64_8.dll": ["cudnnCreate"]}, release="1.17.1")
    folder = cudnn_dlls(add_toolkit(drive, "12.4"), "8.8.1", 12000).parent
    dll(folder / "cudnn_cnn_infer64_8.dll", {"zlibwapi.dll": [20]}, version="8.8.1")
    report = check(drive / "Python311", *GPU, *on_path("12.4"))
    assert "cuDNN 8.8.1 needs zlibwapi.dll" in report.text_of("library-missing")
    newer, by_hand = (fix["summary"] for fix in report.finding("library-missing")["fixes"])
    assert newer.startswith("install cuDNN 8.9.7")
    assert "libzlib-wapi" in by_hand
    # The download that is often found first is for 32 bits.
    exports = {f"f{number:02}": 0 for number in range(20)}
    dll(folder / "zlibwapi.dll", exports=exports, is_32_bit=True)
    assert "32-bit" in check(drive / "Python311", *GPU, *on_path("12.4")).text_of("library-missing")
    dll(folder / "zlibwapi.dll", exports=exports)
    assert check(drive / "Python311", *GPU, *on_path("12.4")).verdict == "ok"


@pytest.mark.parametrize(
    ("version", "is_conda", "verdict"),
    [("37", False, "ok"), ("39", False, "broken"), ("39", True, "ok"), ("311", True, "broken")],
)
def test_which_pythons_search_path_for_a_modules_imports(drive, version, is_conda, verdict):
    site = windows_python(drive / "py", version)
    if is_conda:
        (drive / "py/conda-meta").mkdir()
    add_toolkit(drive, "12.4")
    module = dll(
        site / f"toy.cp{version}-win_amd64.pyd", {"cudart64_12.dll": ["cudaMalloc"]}, gpu_code=container("sm_89")
    )
    add_wheel(site, "toy", "1.0", [module])
    report = check(drive / "py", *GPU, *on_path("12.4"))
    assert report.verdict == verdict
    if verdict == "broken":
        assert "does not search PATH" in report.text_of("library-missing")
        assert "os.add_dll_directory" in report.finding("library-missing")["fixes"][0]["summary"]


def test_conda_finds_its_library_folder(drive):
    site = windows_python(drive / "env")
    (drive / "env/conda-meta").mkdir()
    add_onnxruntime(site, PROVIDER)
    shutil.copytree(cudnn_dlls(add_toolkit(drive, "12.4")).parent, drive / "env/Library/bin")
    report = check(drive / "env", *GPU, "--env", "PATH=")
    assert (report.verdict, cudnn_of(report)["path"]) == ("ok", str(drive / "env/Library/bin/cudnn64_9.dll"))


def test_the_python_of_the_store_does_not_search_path(drive, venv):
    cudnn_dlls(add_toolkit(drive, "12.4"))
    home = r"C:\Users\me\AppData\Local\Microsoft\WindowsApps\PythonSoftwareFoundation.Python.3.11_qbz5n2kfra8p0"
    (venv / "pyvenv.cfg").write_text(f"home = {home}\nversion = 3.11.9\n")
    assert check(venv, *GPU, *on_path("12.4")).faults == ["library-missing"]


def test_the_cpu_torch_of_pypi_in_comfyui(drive):
    python = drive / "ComfyUI_windows_portable/python_embeded"
    add_windows_torch(windows_python(python), cuda=None)
    (python / "python311._pth").write_text(
        "../ComfyUI\npython311.zip\n.\n\n# Uncomment to run site.main()\nimport site\n"
    )
    report = check(python.parent, *GPU)
    assert "PyPI" in report.text_of("cpu-only-build")
    command = report.command_of("cpu-only-build")
    assert r'"C:\ComfyUI_windows_portable\python_embeded\python.exe" -m pip install' in command
    assert "torch==2.6.0+cu12" in command
    assert "nvidia-" not in command


def test_an_extension_for_another_torch_gives_winerror_127(tmp_path, drive):
    site = windows_python(drive / "py")
    add_windows_torch(site)
    runtime = {"cudart64_12.dll": ["cudaMalloc"]}
    module = site / "ext/_C.cp311-win_amd64.pyd"
    add_wheel(site, "ext", "1.0", [dll(module, {"c10.dll": ["old"]} | runtime, gpu_code=container("sm_89"))], ["torch"])
    assert check_with_replay(tmp_path, drive / "py", *GPU).verdict == "ok"
    dll(module, {"c10.dll": ["new"]} | runtime, gpu_code=container("sm_89"))
    report = check_with_replay(tmp_path, drive / "py", *GPU)
    assert (report.verdict, report.faults) == ("broken", ["abi-mismatch"])
    assert "WinError 127" in report.text_of("abi-mismatch")


def test_gpu_code_is_read_from_a_dll(drive):
    site = windows_python(drive / "py")
    add_wheel(site, "toy", "1.0", [dll(site / "toy.pyd", gpu_code=container("sm_75"))])
    assert check(drive / "py", *GPU).faults == ["gpu-too-new"]


def test_a_delayed_dll_is_needed_only_at_first_use(tmp_path):
    program = dll(
        tmp_path / "app/app.exe",
        {"cudart64_12.dll": ["cudaMalloc"]},
        delayed={"cufft64_11.dll": ["f"], "other.dll": ["f"]},
    )
    toolkit_dll(program.with_name("cudart64_12.dll"), "12.4", exports={"cudaMalloc": 0})
    report = check_with_replay(tmp_path, program, *GPU)
    assert (report.verdict, report.faults) == ("degraded", ["library-missing"])
    assert "other.dll" not in report.text_of("library-missing")


def test_a_forwarded_export_is_followed(tmp_path):
    program = dll(tmp_path / "app/app.exe", {"shim.dll": ["allocate"]})
    dll(program.with_name("shim.dll"), exports={"allocate": "cudart64_12.cudaMalloc"})
    assert "cudart64_12.dll" in check_with_replay(tmp_path, program, *GPU).text_of("library-missing")
    runtime = toolkit_dll(program.with_name("CUDART64_12.DLL"), "12.4", exports={"cudaMalloc": 0})
    report = check_with_replay(tmp_path, program, *GPU)
    assert (report.verdict, report.files("at-import")) == ("ok", {str(runtime)})


def test_an_unknown_dll_may_be_part_of_a_windows_that_is_not_at_hand(tmp_path):
    program = dll(tmp_path / "app/app.exe", {"mfplat.dll": ["f"]}, gpu_code=container("sm_89"))
    assert check(program, *GPU).verdict == "unknown"


def test_a_dll_that_is_cut_short_is_damaged(drive, venv):
    front = cudnn_dlls(add_toolkit(drive, "12.4"))
    front.write_bytes(front.read_bytes()[:600])
    report = check(venv, *GPU, *on_path("12.4"))
    assert "cut short" in report.text_of("library-missing")
    assert "WinError 193" in report.text_of("library-missing")


def test_why_lists_the_search_order(drive, venv):
    cudnn_dlls(add_toolkit(drive, "12.4"))
    [lookup] = gpuvet_json("why", "CUDNN64_9.dll", venv, *on_path("12.4"))["lookups"]
    order = ["DLL folder", *["system folder"] * 3, "working folder", "PATH"]
    assert [each["found_by"] for each in lookup["searched"]] == order


def test_matlab_runs_mex_files_on_its_own_cuda(drive):
    matlab = drive / "Program Files/MATLAB/R2018a/bin/win64"
    toolkit_dll(matlab / "cudart64_90.dll", "9.0.176", exports={"cudaMalloc": 0})
    imports = {"libmex.dll": ["mexPrintf"], "cudart64_90.dll": ["cudaMalloc"]}
    dll(drive / "matconvnet/matlab/mex/vl_nnconv.mexw64", imports, gpu_code=container("sm_61", "compute_61", isa="6.0"))
    report = check(drive / "matconvnet", "--gpu", "rtx 2080 ti", "--driver", "417.35")
    assert "R2019a" in report.finding("known-issue")["fixes"][0]["summary"]
    assert check(drive / "matconvnet", "--gpu", "gtx 1080", "--driver", "417.35").verdict == "ok"


def test_a_snapshot_names_no_user(tmp_path, drive, venv):
    cudnn_dlls(drive / "Users/Zoë Müller/cudnn")
    text = snapshot(tmp_path / "s.json", venv, *GPU, "--env", r"PATH=C:\Users\Zoë Müller\cudnn").read_text()
    assert "ller" not in text.replace("installer", "")


def test_linux_does_not_change_an_environment_of_windows(venv):
    result = gpuvet("fix", venv, *GPU, "--apply", "--yes")
    assert (result.returncode, "gpuvet.exe" in result.stderr) == (2, True), result.stderr


def test_zeros_between_containers_are_no_damage(tmp_path):
    code = container("sm_75") + bytes(350_000) + container("sm_89")
    assert "sm_89" in gpuvet("inspect", dll(tmp_path / "padded.dll", gpu_code=code)).stdout


def test_directml_is_not_called_a_cpu_build(drive):
    site = windows_python(drive / "py")
    add_wheel(site, "onnxruntime-directml", "1.24.4", [dll(site / "onnxruntime/capi/onnxruntime_pybind11_state.pyd")])
    (site / "onnxruntime/__init__.py").write_text('__version__ = "1.24.4"\n')
    report = check(drive / "py", *GPU)
    assert (report.verdict, report.faults) == ("unknown", [])
    assert "DirectML" in report.json["not_checked"][0]["what"]


def test_a_dll_that_is_gone_from_its_package(drive):
    site = windows_python(drive / "py")
    add_windows_torch(site)
    (site / "torch/lib/c10.dll").unlink()
    report = check(drive / "py", *GPU)
    assert report.finding("library-missing")["rule"] == "deleted-file"
    assert "torch==2.6.0" in report.command_of("library-missing")


def test_a_large_damaged_library_may_have_had_gpu_code(drive):
    site = windows_python(drive / "py")
    add_windows_torch(site)
    library = dll(site / "xgboost/lib/xgboost.dll", gpu_code=bytes(31 << 20))
    add_wheel(site, "xgboost", "2.0.3", [library])
    library.write_bytes(library.read_bytes()[:4096])
    report = check(drive / "py", *GPU)
    assert (report.verdict, "xgboost.dll is damaged" in str(report)) == ("unknown", True)


def test_a_fix_that_was_applied_on_windows_counts(drive, venv):
    cudnn_dlls(add_toolkit(drive, "12.4"))
    settings = {"format": 2, "added_folders": [TOOLKITS.replace("\\", "/") + "/v12.4/bin"]}
    (venv / "Lib/site-packages/_gpuvet_fix.pth").write_text("import _gpuvet_fix\n")
    (venv / "Lib/site-packages/_gpuvet_fix.py").write_text(f"import os\nSETTINGS = {json.dumps(settings, indent=1)}\n")
    assert check(venv, *GPU, "--env", r"PATH=C:\Windows").verdict == "ok"


def advice_for_windows(*requirements):
    return gpuvet_json("advise", *requirements, *GPU, "--platform", "windows-x86_64", "--python", "3.10")


def test_advice_for_windows_never_takes_the_torch_of_pypi():
    advice = advice_for_windows("torch==2.6.0")
    assert advice["verdict"] == "ok"
    assert "torch==2.6.0+cu12" in advice["install"][0]["command"]


def test_advice_for_windows_stops_at_tensorflow_2_10():
    command = advice_for_windows("tensorflow")["install"][0]["command"]
    assert "tensorflow==2.10.1" in command
    assert "nvidia-cudnn-cu11==8.9.5.29" in command


@pytest.mark.parametrize("requirement", ["tensorflow>=2.11", "jax[cuda12]", "vllm"])
def test_no_build_for_linux_is_advised_for_windows(requirement):
    assert advice_for_windows(requirement)["verdict"] == "unknown"


def add_cupy_13(site):
    (site / "cupy/.data").mkdir(parents=True)
    (site / "cupy/_version.py").write_text("__version__ = '13.3.0'")
    (site / "cupy/.data/_wheel.json").write_text('{"cuda": "12.x"}')
    modules = [dll(site / f"cupy_backends/cuda/{name}.cp311-win_amd64.pyd") for name in ("api/runtime", "libs/nvrtc")]
    add_wheel(site, "cupy-cuda12x", "13.3.0", modules)


def test_cupy_cannot_run_without_the_builtins_of_nvrtc(drive, venv):
    add_cupy_13(venv / "Lib/site-packages")
    folder = add_toolkit(drive, "12.4")
    for name in ("nvrtc64_120_0.dll", "nvrtc-builtins64_124.dll"):
        toolkit_dll(folder / name, "12.4")
    arguments = (venv, *GPU, "--import", "cupy", "--env", rf"CUDA_PATH={TOOLKITS}\v12.4")
    assert check(*arguments, *on_path("12.4")).verdict == "degraded"  # It lacks cuBLAS and the like.
    report = check(*arguments, "--env", r"PATH=C:\Windows")
    assert report.verdict == "broken" and "nvrtc-builtins64_124.dll" in report.findings[0]["summary"]


def test_no_step_relies_on_path_once_python_is_known_to_ignore_it(venv):
    site = venv / "Lib/site-packages"
    add_cupy_13(site)
    names = ("nvrtc64_120_0.dll", "nvrtc-builtins64_124.dll")
    add_wheel(
        site,
        "nvidia-cuda-nvrtc-cu12",
        "12.4.127",
        [toolkit_dll(site / "nvidia/cuda_nvrtc/bin" / each, "12.4") for each in names],
    )
    report = check(venv, *GPU, "--import", "cupy", "--env", r"PATH=C:\Windows")
    commands = [finding["fixes"][0]["command"] for finding in report.findings]
    assert len(commands) == 2 and all("gpuvet fix --apply" in each and "env:PATH" not in each for each in commands)
