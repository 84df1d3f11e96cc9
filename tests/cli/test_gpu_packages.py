"""Which packages count for the verdict, how their files are found, and what `fix` and `run` make of them."""

import json
import shutil

import pytest
from harness import check, check_with_replay, gpuvet, gpuvet_json, library, site
from rules.situations import T4, add_torch, cudart, empty_venv, gpu_code, run_path
from rules.stand_ins import add_bitsandbytes, add_triton, extension, kernels, standalone, tools, torch_venv, write
from samples import add_package, container


def packages(report):
    return {each["name"]: (each["role"], each["status"], each["verdict"]) for each in report.json["gpu_packages"]}


def files_of(report, name):
    return next(each["files"] for each in report.json["gpu_packages"] if each["name"] == name)


def test_a_package_that_fails_on_a_sound_framework_is_broken(tmp_path):
    venv = torch_venv(tmp_path)
    extension(venv, "toy", "sm_60")
    extension(venv, "sound", "sm_75")
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, report.faults) == ("broken", ["gpu-too-new"])
    assert packages(report) == {
        "torch": ("needed", "judged", "ok"),
        "toy": ("wanted", "judged", "broken"),
        "sound": ("wanted", "judged", "ok"),
    }
    only_torch = check_with_replay(tmp_path, venv, *T4, "--import", "torch")
    assert (only_torch.verdict, packages(only_torch)["toy"]) == ("ok", ("optional", "not-checked", "unknown"))


def test_a_package_that_fails_beside_another_framework_is_named(tmp_path):
    venv = torch_venv(tmp_path)
    standalone(venv, "toy", "sm_60")
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, report.json["summary"]) == ("degraded", "part of this works, but toy 1.0 will fail")
    assert check(venv, *T4, "--import", "toy").verdict == "broken"
    assert gpuvet("fix", venv, *T4, "--apply", "--yes").returncode == 1


@pytest.mark.parametrize("through", ["base", "middle[gpu]"])
def test_a_package_fails_with_one_that_it_requires(tmp_path, through):
    venv = empty_venv(tmp_path)
    standalone(venv, "base", "sm_60")
    standalone(venv, "top", "sm_75", requires=[through])
    add_package(venv, "middle", "1.0", requires=['base; extra == "gpu"'])
    for arguments in ([], ["--import", "top"]):
        report = check_with_replay(tmp_path, venv, *T4, *arguments)
        assert report.verdict == "broken"
        assert packages(report) == {"base": ("needed", "judged", "broken"), "top": ("wanted", "judged", "broken")}


def test_two_packages_that_require_each_other_are_both_wanted(tmp_path):
    venv = empty_venv(tmp_path)
    standalone(venv, "one", "sm_60", requires=["other"])
    standalone(venv, "other", "sm_75", requires=["one"])
    assert set(packages(check(venv, *T4)).values()) == {("wanted", "judged", "broken")}


def test_a_cpu_framework_counts_unless_another_package_requires_it(tmp_path):
    venv = torch_venv(tmp_path, cuda=None)
    standalone(venv, "toy", "sm_75")
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, report.faults) == ("degraded", ["cpu-only-build"])
    assert "PyTorch" in report.json["summary"]
    add_package(venv, "transcriber", "1.0", requires=["torch", "toy"])
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, report.codes) == ("ok", ["cpu-only-build"])


def test_a_cpu_framework_alone_is_broken_though_a_package_requires_it(tmp_path):
    venv = torch_venv(tmp_path, cuda=None)
    add_package(venv, "transformers", "5.0", requires=["torch"])
    add_triton(venv)
    assert check(venv, *T4, env=tools(tmp_path, "gcc")).verdict == "broken"


def test_the_cpu_build_of_torchvision_beside_a_cuda_torch(tmp_path):
    venv = torch_venv(tmp_path)
    add_package(venv, "torchvision", "0.20.1+cpu", [library(site(venv) / "torchvision/_C.so")], ["torch==2.5.1"])
    report = check_with_replay(tmp_path, venv, *T4)
    assert report.verdict == "broken"
    assert report.command_of("cpu-only-build").endswith("--force-reinstall --no-deps torchvision==0.20.1")


def test_a_c_compiler_is_optional_for_torch_and_needed_for_vllm(tmp_path):
    venv = torch_venv(tmp_path, requires=["triton"])
    add_triton(venv)
    report = check_with_replay(tmp_path, venv, *T4, env=tools(tmp_path))
    assert (report.verdict, report.codes) == ("ok", ["build-tools-missing"])
    assert "torch.compile" in report.text_of("build-tools-missing")
    assert packages(report)["triton"] == ("optional", "judged", "broken")
    assert gpuvet_json("fix", venv, *T4, env=tools(tmp_path))["plan"] == []
    extension(venv, "vllm", "sm_75", requires=["torch", "triton"])
    report = check_with_replay(tmp_path, venv, *T4, env=tools(tmp_path))
    assert (report.verdict, report.faults) == ("broken", ["build-tools-missing"])


def test_vllm_needs_triton_though_only_torch_requires_it(tmp_path):
    venv = torch_venv(tmp_path, requires=["triton"])
    add_triton(venv)
    extension(venv, "vllm", "sm_75")
    assert check_with_replay(tmp_path, venv, *T4, env=tools(tmp_path)).faults == ["build-tools-missing"]


def test_a_wanted_package_that_is_not_modelled_is_never_ok(tmp_path):
    venv = torch_venv(tmp_path)
    add_package(venv, "numba", "0.65.0")
    add_package(venv, "models", "1.0", [write(venv, "models/kernel.cu")])
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, report.json["not_checked"]) == ("ok", [])
    assert packages(report)["numba"] == packages(report)["models"] == ("optional", "not-checked", "unknown")
    add_package(venv, "tilelang", "0.1.12", requires=["torch"])
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, packages(report)["torch"][2]) == ("unknown", "ok")


def test_code_in_a_repaired_wheel_is_judged(tmp_path):
    venv = empty_venv(tmp_path)
    runtime = cudart(site(venv) / "toy_cu12.libs")
    code = library(runtime.parent / "libtoy-1a2b3c4d.so", gpu_code(container("sm_60")), "-Wl,--no-as-needed", runtime)
    module = library(site(venv) / "toy/_toy.so", "", "-Wl,--no-as-needed", code, *run_path(site(venv) / "toy", [code]))
    add_package(venv, "toy-cu12", "1.0", [code, module])
    report = check_with_replay(tmp_path, venv, *T4, "--import", "toy")
    assert (report.faults, set(files_of(report, "toy-cu12"))) == (["gpu-too-new"], {str(code), str(module)})


@pytest.mark.parametrize("style", ["path", "finder", "develop"])
def test_an_editable_install_is_judged_like_a_normal_one(tmp_path, style):
    venv = torch_venv(tmp_path)
    checkout = tmp_path / "checkout"
    file = kernels(venv, checkout / "toy/ops/_C.so", "sm_60")
    if style == "develop":
        write(venv, "easy-install.pth", f"{checkout}\n")
        write(venv, checkout / "toy.egg-info/top_level.txt", "toy\n")
        write(venv, checkout / "toy.egg-info/requires.txt", "torch\n")
    else:
        add_package(venv, "toy", "1.0", requires=["torch"])
        write(venv, "toy-1.0.dist-info/RECORD", "toy-1.0.dist-info/direct_url.json,,\n")
        write(venv, "toy-1.0.dist-info/direct_url.json", json.dumps({"dir_info": {"editable": True}}))
        write(venv, "__editable___toy_finder.py", f"MAPPING = {{'toy': '{checkout}/toy'}}")
        write(venv, "toy.pth", f"{checkout}\n" if style == "path" else "import __editable___toy_finder; pass\n")
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.faults[0], files_of(report, "toy")) == ("gpu-too-new", [str(file)])


@pytest.mark.parametrize(("source", "verdict"), [("from . import _fast", "broken"), ("try:\n  import _fast", "ok")])
def test_a_library_that_the_package_always_imports_has_to_suit(tmp_path, source, verdict):
    venv = torch_venv(tmp_path)
    files = [kernels(venv, "toy/_main.so", "sm_75"), kernels(venv, "toy/_fast.so", "sm_60")]
    add_package(venv, "toy", "1.0", [*files, write(venv, "toy/__init__.py", source)], ["torch"])
    assert check_with_replay(tmp_path, venv, *T4).verdict == verdict


@pytest.mark.parametrize(
    ("gpu", "driver", "codes"),
    [("a100", "580", []), ("h100", "580", []), ("5090", "570", ["ptx-too-new"]), ("5090", "580", ["jit-only"])],
)
def test_vllm_picks_its_attention_library_by_the_gpu(tmp_path, gpu, driver, codes):
    venv = torch_venv(tmp_path, cuda="12.8")
    files = [
        kernels(venv, "vllm/_C.abi3.so", "sm_80", "sm_90", "sm_120"),
        kernels(venv, "vllm/vllm_flash_attn/_vllm_fa2_C.abi3.so", "sm_80", "compute_80", isa="8.8"),
        kernels(venv, "vllm/vllm_flash_attn/_vllm_fa3_C.abi3.so", "sm_90"),
    ]
    add_package(venv, "vllm", "0.11.0", files, ["torch"])
    assert check_with_replay(tmp_path, venv, "--gpu", gpu, "--driver", driver).codes == codes


@pytest.mark.parametrize(
    ("falls_back", "variables", "verdict"),
    [(False, {}, "broken"), (True, {}, "ok"), (False, {"BNB_CUDA_VERSION": "121"}, "ok")],
)
def test_bitsandbytes_picks_its_library_as_its_source_does(tmp_path, falls_back, variables, verdict):
    venv = torch_venv(tmp_path)
    add_bitsandbytes(venv, "11.8", "12.1", falls_back=falls_back)
    assert check_with_replay(tmp_path, venv, *T4, env=variables).verdict == verdict


@pytest.mark.parametrize(
    ("requires", "source", "verdict"),
    [
        (["nvidia-cuda-runtime-cu12"], "ctypes.CDLL(path)", "ok"),
        (["nvidia-cuda-runtime-cu12"], "", "unknown"),
        ([], "ctypes.CDLL(path)", "unknown"),
        (["cuda-pathfinder"], "", "ok"),
    ],
)
def test_nvidias_wheels_are_in_reach_only_of_a_package_that_opens_them(tmp_path, requires, source, verdict):
    venv = empty_venv(tmp_path)
    add_package(venv, "nvidia-cuda-runtime-cu12", "12.4.127", [cudart(site(venv) / "nvidia/cuda_runtime/lib")])
    add_package(venv, "cuda-pathfinder", "1.10.2")
    files = [kernels(venv, "toy/_C.so", "sm_75"), write(venv, "toy/loader.py", source)]
    add_package(venv, "toy", "1.0", files, requires)
    assert check_with_replay(tmp_path, venv, *T4).verdict == verdict


@pytest.mark.parametrize("damage", ["deleted", "cut short"])
def test_a_lost_library_of_an_extension_is_noticed(tmp_path, damage):
    venv = torch_venv(tmp_path)
    file = extension(venv, "toy", "sm_75")
    file.unlink() if damage == "deleted" else file.write_bytes(file.read_bytes()[:200])
    report = check_with_replay(tmp_path, venv, *T4)
    assert report.verdict == "broken"
    assert report.command_of("library-missing").endswith("toy==1.0")


@pytest.mark.parametrize("loads", ["", '[[framework.load]]\nopen = "{site}/toy/helper.so"\n'])
def test_a_row_never_hides_what_the_files_show(tmp_path, loads):
    venv = empty_venv(tmp_path)
    standalone(venv, "toy", "sm_60")
    library(site(venv) / "toy/helper.so")
    write(venv, "toy/__init__.py")
    row = 'id = "toy"\nname = "Toy"\nmodule = "toy"\npackages = ["toy"]\nmarker = "toy/__init__.py"\n'
    source = 'source = "own"\ncertainty = "confirmed"\n'
    (tmp_path / "toy.toml").write_text(f'[[framework]]\n{row}{source}{loads}[sources]\nown = "the test"\n')
    assert check(venv, *T4, "--catalog", tmp_path).faults == check(venv, *T4).faults == ["gpu-too-new"]


@pytest.mark.parametrize(
    ("name", "wanted"), [("torchvision", "torchvision==0.26.0"), ("bitsandbytes", "bitsandbytes==0.48.0")]
)
def test_the_fix_moves_the_package_at_fault(tmp_path, name, wanted):
    venv = torch_venv(tmp_path, cuda="13.0", release="2.11.0")
    if name == "torchvision":
        extension(venv, name, "sm_75", version="0.25.0", requires=["torch==2.10.0"], cuda="12.8")
    else:
        add_bitsandbytes(venv, "12.8", "12.9")
    plan = gpuvet_json("fix", venv, *T4)
    assert ([step["command"].split()[-1] for step in plan["plan"]], plan["verdict_after"]) == ([wanted], "ok")


def test_a_plan_and_a_report_name_one_driver(tmp_path):
    venv = empty_venv(tmp_path)
    for name, cuda, targets in (("early", "12.4", ["compute_75"]), ("late", "13.0", ["sm_86"])):
        runtime = cudart(site(venv) / name, cuda)
        flags = ["-Wl,--no-as-needed", runtime, *run_path(runtime.parent, [runtime])]
        file = library(runtime.parent / "_C.so", gpu_code(container(*targets, isa="8.4")), *flags)
        add_package(venv, name, "1.0", [file])
    machine = ("--gpu", "rtx3090", "--driver", "535")
    [step] = gpuvet_json("fix", venv, *machine)["plan"]
    assert step["summary"] == "upgrade the driver to 580.65.06 or newer"
    fixes = [fix for finding in check(venv, *machine).findings for fix in finding["fixes"]]
    assert {fix["summary"] for fix in fixes if fix["kind"] == "driver"} == {step["summary"]}


@pytest.mark.parametrize(("option", "status"), [([], 0), (["--strict"], 1), (["--import", "toy"], 1)])
def test_run_starts_a_job_while_the_framework_works(tmp_path, option, status):
    venv = torch_venv(tmp_path)
    extension(venv, "toy", "sm_60")
    result = gpuvet("run", *T4, *option, "--", venv / "bin/python", "-c", "print('started')")
    assert (result.returncode, "started" in result.stdout) == (status, status == 0)
    assert "toy 1.0 will fail" in result.stderr


def test_the_details_are_behind_verbose(tmp_path):
    venv = torch_venv(tmp_path, requires=["triton"])
    add_triton(venv)
    file = extension(venv, "toy", "sm_75")
    brief, whole = (gpuvet("check", venv, *T4, *flag, env=tools(tmp_path)).stdout for flag in ([], ["--verbose"]))
    for detail in (f"{file}: sm_75", "tool-missing", "install GCC"):
        assert (detail in brief, detail in whole) == (False, True), detail
    assert "note[build-tools-missing]" in brief


@pytest.mark.parametrize(("gpu", "faults"), [("t4", []), ("1080ti", ["gpu-too-old"]), ("5090", ["gpu-too-new"])])
def test_sources_for_newer_gpus_do_not_count_on_one_that_the_others_serve(tmp_path, gpu, faults):
    venv = empty_venv(tmp_path)
    file = standalone(venv, "toy", "sm_75")
    containers = [container("sm_70", "sm_75", "sm_80", "sm_90"), *[container("sm_80", "sm_86", "sm_90")] * 5]
    runtime = file.parent / "lib/libcudart.so.12"
    library(file, gpu_code(*containers), "-Wl,--no-as-needed", runtime, *run_path(file.parent, [runtime]))
    assert check(venv, "--gpu", gpu, "--driver", "580").faults == faults


def test_a_module_for_one_generation_on_a_library_for_all(tmp_path):
    venv = torch_venv(tmp_path)
    shared = kernels(venv, "ops/lib/libops.so", "sm_75", "sm_90")
    add_package(venv, "ops", "1.0", [shared])
    add_package(venv, "ops-torch", "1.0", [kernels(venv, "ops_torch/_C.so", "sm_90", links=[shared])], ["ops", "torch"])
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, report.codes) == ("ok", ["gpu-too-old"])


@pytest.mark.parametrize(("nvcc", "verdict"), [(None, "unknown"), ("12.4", "ok")])
def test_an_unknown_package_that_builds_its_sources_needs_nvcc(tmp_path, nvcc, verdict):
    venv = torch_venv(tmp_path)
    add_package(venv, "splats", "1.0", [write(venv, "splats/raster.cu")], ["torch", "ninja"])
    assert check_with_replay(tmp_path, venv, *T4, env=tools(tmp_path, "c++", nvcc=nvcc)).verdict == verdict


def test_naming_a_package_that_is_only_listed_gives_unknown(tmp_path):
    venv = torch_venv(tmp_path)
    add_package(venv, "my-models", "1.0", [write(venv, "my_models/kernel.cu")])
    assert check_with_replay(tmp_path, venv, *T4, "--import", "torch,my_models").verdict == "unknown"


def test_a_wheel_of_another_version_than_the_required_one_is_not_in_reach(tmp_path):
    venv = empty_venv(tmp_path)
    add_package(venv, "nvidia-cuda-runtime-cu12", "12.4.127", [cudart(site(venv) / "nvidia/cuda_runtime/lib")])
    files = [kernels(venv, "toy/_C.so", "sm_75"), write(venv, "toy/loader.py", "ctypes.CDLL(path)")]
    add_package(venv, "toy", "1.0", files, ["nvidia-cuda-runtime-cu12>=13"])
    assert check(venv, *T4).verdict == "unknown"


def test_a_plug_in_for_an_absent_framework_is_a_note(tmp_path):
    venv = empty_venv(tmp_path)
    runtime = cudart(site(venv) / "toy")
    flags = ["-Wl,--no-as-needed", *run_path(runtime.parent, [runtime])]
    core = library(site(venv) / "toy/libtoy.so", gpu_code(container("sm_75")), *flags, runtime)
    module = library(site(venv) / "toy/bind.abi3.so", "", *flags, core)
    plug_in = kernels(venv, "toy/tf_ops.so", "sm_75", links=[library(tmp_path / "libtensorflow_framework.so.2")])
    add_package(venv, "toy", "1.0", [core, module, plug_in])
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, report.codes) == ("ok", ["library-missing"])


CHECK = "_ZN3c104cuda5checkEi"


def torch_with_c10(folder):
    """A PyTorch whose libc10 has one function, of another signature than CHECK."""
    venv = empty_venv(folder)
    c10 = library(site(venv) / "torch/lib/libc10.so", "void _ZN3c104cuda5checkEj(void) {}")
    return add_torch(venv, c10, cuda="12.4"), c10


def test_a_symbol_of_another_torch_is_found_although_a_library_is_missing_too(tmp_path):
    venv, c10 = torch_with_c10(tmp_path)
    source = gpu_code(container("sm_75")) + f"void {CHECK}(void); void call(void) {{ {CHECK}(); }}"
    file = library(site(venv) / "toy/_C.so", source, "-Wl,--no-as-needed", c10, cudart(tmp_path / "old", "11.8"))
    add_package(venv, "toy", "1.0", [file], ["torch"])
    assert check_with_replay(tmp_path, venv, *T4).faults == ["abi-mismatch"]


def test_an_extension_with_only_cuda_sources_is_still_loaded(tmp_path):
    venv, c10 = torch_with_c10(tmp_path)
    file = library(site(venv) / "toy/_C.abi3.so", f"void {CHECK}(void); void call(void) {{ {CHECK}(); }}", c10)
    add_package(venv, "toy", "1.0", [file, write(venv, "toy/kernel.cu")], ["torch"])
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, report.faults) == ("broken", ["abi-mismatch"])


@pytest.mark.parametrize("sign", ["a pin", "a part of torch"])
def test_the_libraries_of_another_release_are_not_asked_for(tmp_path, sign):
    venv = torch_venv(tmp_path)
    links = [] if sign == "a pin" else [library(tmp_path / "old/libtorch_cuda_cu.so")]
    file = kernels(venv, "toy/_C.so", "sm_75", cuda="11.8", links=links)
    add_package(venv, "toy", "1.0", [file], ["torch==1.13.1" if sign == "a pin" else "torch"])
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, report.faults) == ("broken", ["abi-mismatch"])


def test_a_library_beside_a_module_finds_what_the_module_has_loaded(tmp_path):
    venv = empty_venv(tmp_path)
    runtime = cudart(site(venv) / "runtime")
    flags = ["-Wl,--no-as-needed", runtime, *run_path(site(venv) / "toy", [runtime])]
    module = library(site(venv) / "toy/ops.abi3.so", gpu_code(container("sm_75")), *flags)
    add_package(venv, "toy", "1.0", [module, kernels(venv, "toy/libextra.so", "sm_75")])
    assert check_with_replay(tmp_path, venv, *T4).verdict == "ok"


def test_a_plug_in_finds_the_libraries_of_the_package_whose_folder_it_shares(tmp_path):
    venv = empty_venv(tmp_path)
    core = library(site(venv) / "toy/lib/libtoy.so")
    add_package(venv, "toy", "1.0", [core])
    runtime = cudart(site(venv) / "runtime")
    flags = ["-Wl,--no-as-needed", core, runtime, *run_path(site(venv) / "toy/plugins", [runtime])]
    file = library(site(venv) / "toy/plugins/libtoycuda.so", gpu_code(container("sm_75")), *flags)
    add_package(venv, "toy-cuda", "1.0", [file])
    assert check_with_replay(tmp_path, venv, *T4).verdict == "ok"


@pytest.mark.parametrize("layout", ["toy/torch-{}.{}/libops.so", "toy/ops_torch{}{}.abi3.so"])
def test_of_libraries_for_each_torch_only_that_for_the_installed_one_counts(tmp_path, layout):
    venv = torch_venv(tmp_path)
    major, minor = map(int, check(venv, *T4).json["workloads"][0]["version"].split(".")[:2])
    others = [kernels(venv, layout.format(major, minor + step), "sm_60") for step in (1, 2)]
    add_package(venv, "toy", "1.0", others, ["torch"])
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, report.faults) == ("broken", ["abi-mismatch"])
    shutil.rmtree(site(venv) / "toy-1.0.dist-info")
    add_package(venv, "toy", "1.0", [*others, kernels(venv, layout.format(major, minor), "sm_75")], ["torch"])
    assert check_with_replay(tmp_path, venv, *T4).verdict == "ok"


@pytest.mark.parametrize(("versions", "verdict"), [(">=1.8,<1.13", "degraded"), (">=1.8,<9", "ok")])
def test_an_extension_beside_a_torch_outside_its_range_is_not_ok(tmp_path, versions, verdict):
    venv = torch_venv(tmp_path)
    add_package(venv, "toy", "1.0", [kernels(venv, "toy/_C.so", "sm_75")], ["torch" + versions])
    assert check_with_replay(tmp_path, venv, *T4).verdict == verdict


def test_a_package_needs_the_torch_that_it_imports_and_does_not_declare(tmp_path):
    venv = torch_venv(tmp_path)
    add_package(venv, "toy", "1.0", [kernels(venv, "toy/_C.so", "sm_75")])
    (site(venv) / "toy/__init__.py").write_text("import torch\n")
    assert packages(check_with_replay(tmp_path, venv, *T4, "--import", "toy"))["torch"] == ("needed", "judged", "ok")


def test_of_two_builds_that_a_package_requires_the_one_for_the_frameworks_cuda_counts(tmp_path):
    venv = torch_venv(tmp_path)
    for major, cuda in ((11, "11.8"), (12, "12.4")):
        add_package(venv, f"toy-cu{major}", "1.0", [kernels(venv, f"toy{major}/_C.so", "sm_75", cuda=cuda)], ["torch"])
    assert check(venv, *T4).verdict == "broken"
    add_package(venv, "toy", "1.0", requires=["toy-cu11", "toy-cu12"])
    for arguments in ([], ["--import", "toy"]):
        report = check_with_replay(tmp_path, venv, *T4, *arguments)
        assert (report.verdict, packages(report)["toy-cu12"][0]) == ("ok", "wanted")


def test_the_import_to_try_is_that_of_the_module_which_lacks_a_library(tmp_path):
    venv = empty_venv(tmp_path)
    flags = ["-Wl,--no-as-needed", library(tmp_path / "elsewhere/libverbs.so.1")]
    module = library(site(venv) / "toy/net/ops.abi3.so", gpu_code(container("sm_75")), *flags)
    add_package(venv, "toy", "1.0", [module])
    assert check(venv, *T4).json["not_checked"][-1]["next_step"].endswith("'import toy.net.ops'")


def test_a_bundled_plug_in_costs_at_most_a_note(tmp_path):
    venv = empty_venv(tmp_path)
    core = standalone(venv, "toy", "sm_75")
    kernels_and_call = gpu_code(container("sm_75")) + "void toy_register(void); void start(void) { toy_register(); }"
    flags = ["-Wl,--no-as-needed", cudart(site(venv) / "toy.libs"), "-Wl,-rpath,$ORIGIN/.."]
    calls_its_host = library(site(venv) / "toy.libs/plugins/libone.so", kernels_and_call, *flags)
    absent = library(tmp_path / "elsewhere/libfabric.so.1")
    needs_more = library(site(venv) / "toy.libs/plugins/libother.so", gpu_code(container("sm_75")), *flags, absent)
    shutil.rmtree(site(venv) / "toy-1.0.dist-info")
    add_package(venv, "toy", "1.0", [core, calls_its_host, needs_more])
    report = check_with_replay(tmp_path, venv, *T4)
    assert (report.verdict, report.codes) == ("ok", ["library-missing"])


@pytest.mark.parametrize(("gpu", "codes"), [("t4", []), ("v100", ["gpu-too-old"]), ("5090", ["gpu-too-new"])])
def test_a_few_sources_from_a_static_library_do_not_vouch_for_the_rest(tmp_path, gpu, codes):
    venv = empty_venv(tmp_path)
    own = container("sm_75", "sm_80", "sm_90")
    linked_in = container(*(f"sm_{each}" for each in (50, 60, 61, 70, 75, 80, 86, 89, 90)), "compute_90")
    runtime = cudart(site(venv) / "toy/lib")
    flags = ["-Wl,--no-as-needed", runtime, *run_path(site(venv) / "toy", [runtime])]
    add_package(venv, "toy", "1.0", [library(site(venv) / "toy/_C.so", gpu_code(*[own] * 6, *[linked_in] * 2), *flags)])
    assert check_with_replay(tmp_path, venv, "--gpu", gpu, "--driver", "580").faults == codes


def test_another_torch_is_no_cure_for_an_extension_that_lacks_code_too(tmp_path):
    venv = torch_venv(tmp_path, cuda="12.8", release="2.8.0")
    runtime = cudart(site(venv) / "torch/lib", "12.8")
    flags = ["-Wl,--no-as-needed", runtime, *run_path(site(venv) / "torch", [runtime])]
    library(site(venv) / "torch/_C.so", gpu_code(container("sm_70")), *flags)
    add_package(venv, "toy", "1.0", [kernels(venv, "toy/_C.so", "sm_70", cuda="12.8")], ["torch"])
    plan = gpuvet_json("fix", venv, "--gpu", "p100", "--driver", "580")
    assert "torch==2.8.0+cu126" in plan["plan"][0]["command"] and plan["verdict_after"] == "broken"


def test_of_a_bundle_of_library_packages_only_those_that_are_linked_are_needed(tmp_path):
    venv = empty_venv(tmp_path)
    used = standalone(venv, "used", "sm_75")
    spare = library(site(venv) / "spare/libspare.so", gpu_code(container("sm_60")))
    add_package(venv, "spare", "1.0", [spare])
    add_package(venv, "bundle", "1.0", requires=["used", "spare"])
    flags = ["-Wl,--no-as-needed", used, *run_path(site(venv) / "top", [used])]
    add_package(venv, "top", "1.0", [library(site(venv) / "top/ops.abi3.so", "", *flags)], ["bundle"])
    roles = {name: each[0] for name, each in packages(check_with_replay(tmp_path, venv, *T4)).items()}
    assert roles == {"top": "wanted", "used": "needed", "spare": "optional"}


def test_a_symbol_of_a_copy_that_does_not_load_counts_for_nothing(tmp_path):
    """Imports are looked up ahead of time in every library of that name, of which only one is loaded."""
    venv = torch_venv(tmp_path)
    flags = ["-Wl,-soname,libtorch_own.so"]
    spare = library(site(venv) / "spare/libtorch_own.so", "int wanted() { return 1; }", *flags)
    add_package(venv, "spare", "1.0", files=[spare])
    loaded = library(site(venv) / "toy/libtorch_own.so", "int other() { return 1; }", *flags)
    source = gpu_code(container("sm_75")) + "int wanted(); int (*call)() = wanted;"
    module = library(site(venv) / "toy/_C.abi3.so", source, spare, "-Wl,-rpath,$ORIGIN")
    add_package(venv, "toy", "1.0", files=[module, loaded])
    for _ in range(5):
        report = check(venv, *T4, "--import", "toy")
        assert (report.verdict, report.faults) == ("broken", ["abi-mismatch"])


def test_bitsandbytes_without_torch_is_asked_for_no_cuda(tmp_path):
    venv = empty_venv(tmp_path)
    add_bitsandbytes(venv, "11.8", "12.1")
    report = check(venv, "--gpu", "t4", "--driver", "580")
    assert (report.verdict, report.faults) == ("unknown", [])
    assert "no PyTorch for CUDA" in str(report.json["not_checked"])
