import os
import shutil

import pytest
from harness import site, with_ld_cache
from real.cache import package
from real.lab import link

small = pytest.mark.small
CU130 = pytest.param("torch-cu130", marks=small)
BUILDS = ["torch-cu121", "torch-cu128", CU130, "torch-cu132", "torch-conda"]

CALL_CUDNN = """
import ctypes, torch
major = torch.backends.cudnn.version() // 10000 or 8
cudnn = ctypes.CDLL(f"libcudnn.so.{major}")
parts = "Graph Ops Cnn Adv" if major == 9 else "OpsInfer CnnInfer OpsTrain CnnTrain AdvInfer AdvTrain"
assert [getattr(cudnn, f"cudnn{part}VersionCheck")() for part in parts.split()] == [0] * len(parts.split())
"""
CUDNN_VERSION = "import torch; print(torch.backends.cudnn.version())"


@pytest.mark.parametrize("gpu", ["a100", "h100", "RTX 4090"])
@pytest.mark.parametrize("build", BUILDS)
def test_a_healthy_install_gets_no_warning(lab, build, gpu):
    report = lab.check(package(build), gpu=gpu)
    assert (report.verdict, report.faults, report.json["not_checked"]) == ("ok", [], [])
    assert "nvcc" not in str(report)


@pytest.mark.parametrize("build", BUILDS)
def test_the_process_maps_what_was_predicted(lab, build):
    report = lab.check(package(build))
    imported = lab.mapped_after(package(build), "import torch")
    assert report.files("at-import") == imported
    used = lab.mapped_after(package(build), CALL_CUDNN)
    assert len(used - imported) >= 4
    assert used <= report.files()


def test_a_newer_minor_than_the_driver_is_a_note(lab):
    report = lab.check(package("torch-cu128"), driver="535")
    assert (report.verdict, report.codes) == ("ok", ["minor-version-compat"])


@pytest.mark.parametrize(
    ("build", "gpu", "driver", "code", "offered"),
    [
        ("torch-cu128", "a100", "470", "driver-too-old", "torch==2.7.1+cu118"),
        ("torch-cu121", "RTX 5090", "580", "gpu-too-new", "torch==2.7.1+cu128"),
        pytest.param("torch-cu130", "v100", "580", "gpu-too-old", "torch==2.11.0+cu126", marks=small),
        pytest.param("torch-cu130", "a100", "570", "driver-too-old", "torch==2.11.0+cu128", marks=small),
    ],
)
def test_the_wrong_build_for_a_machine(lab, build, gpu, driver, code, offered):
    report = lab.check(package(build), gpu=gpu, driver=driver)
    assert (report.verdict, report.codes) == ("broken", [code])
    assert offered in report.command_of(code)


@small
def test_without_a_gpu_it_says_what_is_needed(lab):
    report = lab.check(package("torch-cu130"), gpu=None)
    if report.json["machine"]["gpus"]:
        pytest.skip("this machine has a GPU")
    assert (report.verdict, report.codes, report.faults) == ("unknown", ["no-driver"], [])
    needs = report.json["workloads"][0]["needs"]
    assert (needs["driver"], needs["native"][0]) == ("580.65.06", "7.5")
    assert "Found no NVIDIA driver" in lab.python(package("torch-cu130"), "import torch; torch.cuda.init()").stderr


def test_a_cpu_only_build(lab):
    assert lab.check(package("torch-cpu")).faults == ["cpu-only-build"]


@small
@pytest.mark.parametrize("pattern", ["*", "libcudnn_cnn*"])
def test_a_deleted_cudnn(lab, pattern):
    prefix = lab.clone("torch-cu130")
    for file in site(prefix).glob(f"nvidia/cudnn/lib/{pattern}"):
        file.unlink()
    report = lab.check(prefix)
    assert (report.verdict, report.faults) == ("broken", ["library-missing"])
    assert "nvidia-cudnn-cu13==9.19.0.56" in report.command_of("library-missing")
    assert lab.python(prefix, CALL_CUDNN).returncode != 0


@small
@pytest.mark.parametrize("name", ["nvidia/cu13/lib/libcublas.so.13", "torch/lib/libtorch_cuda.so"])
def test_a_download_that_was_cut_short(lab, name):
    prefix = lab.clone("torch-cu130")
    file = site(prefix) / name
    with file.open("rb") as whole:
        start = whole.read(1 << 20)
    file.unlink()
    file.write_bytes(start)
    report = lab.check(prefix)
    assert (report.verdict, report.faults) == ("broken", ["library-missing"])
    assert f"{file}: it is cut short" in report.text_of("library-missing")


def test_cudnn_wheels_over_each_other(lab):
    prefix = lab.clone("torch-cu130")
    lab.install(prefix, "torch-cu128", "nvidia_cudnn_cu12")
    report = lab.check(prefix)
    assert (report.verdict, report.codes[0]) == ("broken", "package-conflict")
    assert "the files of nvidia-cudnn-cu12" in report.text_of("package-conflict")
    assert report.command_of("package-conflict").endswith("nvidia-cudnn-cu13==9.19.0.56")
    assert "version incompatibility" in lab.python(prefix, CUDNN_VERSION).stderr

    lab.install(prefix, "torch-cu130", "nvidia_cudnn_cu13")
    report = lab.check(prefix)
    assert (report.verdict, report.faults) == ("degraded", ["package-conflict"])


@pytest.mark.parametrize("build", ["torch-conda", CU130])
def test_an_old_cudnn_on_the_library_path_that_loses(lab, build):
    env = {"LD_LIBRARY_PATH": package("cudnn-9.2.1") / "lib"}
    report = lab.check(package(build), env=env)
    really_works = lab.python(package(build), CUDNN_VERSION, env).returncode == 0
    assert (report.verdict == "ok") == really_works, report
    assert really_works or build != "torch-conda"


def test_an_old_cudnn_preloaded(lab):
    old = package("cudnn-9.2.1") / "lib/libcudnn.so.9"
    report = lab.check(package("torch-conda"), env={"LD_PRELOAD": old})
    assert (report.verdict, report.codes[0]) == ("broken", "library-shadowed")
    assert str(old.parent) in report.text_of("library-shadowed")
    assert report.command_of("library-shadowed") == "unset LD_PRELOAD"
    # On an older system it also drags in a libstdc++ that is too old, which stops the import first.
    real = lab.python(package("torch-conda"), CUDNN_VERSION, {"LD_PRELOAD": old}).stderr
    assert ("abi-mismatch" in report.codes) == ("libstdc++.so.6: version" in real)

    env = {"LD_PRELOAD": f"{package('torch-conda')}/lib/libstdc++.so.6:{old}"}
    evidence = lab.check(package("torch-conda"), env=env).finding("library-too-old")["evidence"]
    predicted = next(line for line in evidence if line.startswith("it stops: ")).removeprefix("it stops: ")
    assert predicted in lab.python(package("torch-conda"), CUDNN_VERSION, env).stderr


@pytest.mark.parametrize(("build", "variable"), [("torch-conda", "LD_PRELOAD"), ("torch-cu128", "LD_LIBRARY_PATH")])
def test_an_old_nvjitlink_loaded_first(lab, build, variable):
    old = package("nvjitlink-12.0") / "lib/libnvJitLink.so.12"
    env = {variable: old if variable == "LD_PRELOAD" else old.parent}
    report = lab.check(package(build), env=env)
    real = lab.python(package(build), "import torch", env)
    if real.returncode == 0:
        assert (build, report.verdict) == ("torch-cu128", "ok")
        return
    assert "undefined symbol: __nvJitLink" in real.stderr
    assert (report.verdict, report.faults) == ("broken", ["library-shadowed", "library-too-old"])
    assert str(old) in report.text_of("library-shadowed")


@small
def test_a_stub_counts_only_under_the_drivers_soname(lab):
    stubs = lab.gather("stubs", next(package("driver-stub").glob("targets/*/lib/stubs/libcuda.so")))
    env = {"LD_LIBRARY_PATH": stubs}
    assert lab.check(package("torch-cu130"), env=env).verdict == "ok"
    os.symlink("libcuda.so", stubs / "libcuda.so.1")
    for gpu in ("a100", None):
        report = lab.check(package("torch-cu130"), gpu=gpu, env=env)
        assert (report.verdict, report.faults) == ("broken", ["stub-driver"])
        assert f"{stubs}/libcuda.so.1" in report.text_of("stub-driver")
    assert "Error 34" in lab.python(package("torch-cu130"), "import torch; torch.cuda.init()", env).stderr


@small
def test_a_real_libcuda_without_a_device(lab):
    report = lab.check(
        package("torch-cu130"), gpu=None, env={"LD_LIBRARY_PATH": package("compat-13.2") / "cuda-compat"}
    )
    if report.json["machine"]["gpus"]:
        pytest.skip("this machine has a GPU")
    assert (report.verdict, report.codes) == ("unknown", ["devices-hidden"])


@small
@pytest.mark.parametrize(
    ("gpu", "driver", "faults"),
    [
        ("a100", "535", []),
        ("a100", "550", ["forward-compat-unsupported"]),
        ("RTX 4090", "535", ["forward-compat-unsupported"]),
        ("a100", "610", ["driver-library-mismatch"]),
    ],
)
def test_a_forward_compatibility_package(lab, gpu, driver, faults):
    # Under its soname alone, so that the release has to come from its bytes.
    link(package("compat-13.2") / "cuda-compat/libcuda.so.1", lab.folder / "compat/libcuda.so.1")
    env = {"LD_LIBRARY_PATH": lab.folder / "compat"}
    assert lab.check(package("torch-cu130"), gpu=gpu, driver=driver, env=env).faults == faults


@small
def test_libraries_in_another_folder_of_sys_path_are_preloaded(lab):
    prefix = lab.clone("torch-cu130")
    (lab.folder / "elsewhere").mkdir()
    shutil.move(site(prefix) / "nvidia", lab.folder / "elsewhere")
    assert lab.check(prefix).faults[0] == "library-missing"
    env = {"PYTHONPATH": lab.folder / "elsewhere"}
    report = lab.check(prefix, env=env)
    assert report.verdict == "ok"
    assert report.files("at-import") == lab.mapped_after(prefix, "import torch", env)


def blank_after_the_start(file):
    size = file.stat().st_size
    with file.open("rb") as whole:
        start = whole.read(1 << 16)
    file.unlink()
    file.write_bytes(start)
    os.truncate(file, size)


@small
@pytest.mark.parametrize(
    ("pattern", "damage", "verdict"),
    [
        ("torch/__init__.py", os.unlink, "broken"),
        ("torch/version.py", os.unlink, "broken"),
        ("torch/_C.*.so", lambda file: file.rename(file.with_name("_C.cpython-39-x86_64-linux-gnu.so")), "broken"),
        ("nvidia/cu13/lib/libcudart.so.13", blank_after_the_start, "broken"),
        ("nvidia/cudnn/lib/libcudnn_ops.so.9", blank_after_the_start, "broken"),
        ("nvidia/cudnn/lib/libcudnn_engines_precompiled.so.9", os.unlink, "broken"),
        ("nvidia/cu13/lib/libnvrtc-builtins.so.13.0", os.unlink, "degraded"),
    ],
)
def test_a_damaged_install_is_to_be_reinstalled(lab, pattern, damage, verdict):
    prefix = lab.clone("torch-cu130")
    damage(next(site(prefix).glob(pattern)))
    report = lab.check(prefix)
    assert (report.verdict, report.faults) == (verdict, ["library-missing"])
    assert "--reinstall" in report.command_of("library-missing")


@small
def test_a_deleted_cudnn_that_the_systems_copy_hides(lab):
    prefix = lab.clone("torch-cu130")
    shutil.move(site(prefix) / "nvidia/cudnn/lib", lab.folder / "system")
    lab.wrapper = with_ld_cache(lab.folder / "cache", [lab.folder / "system"])
    report = lab.check(prefix)
    assert (report.verdict, report.faults) == ("degraded", ["library-missing"])
