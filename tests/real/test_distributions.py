"""`audit` and `bundle` on real wheels and libraries."""

import json
import os
import shutil
import subprocess
import zipfile

import harness
import pytest
from harness import Report, check_record, compile_to, gpuvet_json, make_venv, site
from real.cache import package
from real.lab import nvidia_files_in

small = pytest.mark.small


def wheel(name):
    return next(package(f"wheel-{name}").glob("*.whl"))


def audit(*arguments):
    return Report(gpuvet_json("audit", *arguments))


def supplies(report):
    return {each["name"]: each["supply"] for each in report.json["needs"]}


def rules(report, severity):
    return {each["rule"] for each in report.findings if each["severity"] == severity}


def bundle(lab, *arguments):
    env = {"PATH": os.environ["PATH"]}
    return Report(gpuvet_json("bundle", *arguments, wrapper=lab.wrapper, cwd=lab.folder, env=env, timeout=1800))


def test_mxnet_before_and_after_bundle(lab):
    before = audit(wheel("mxnet"))
    assert (set(supplies(before).values()), before.json["cuda"]) == ({"left-to-user"}, "11.2")
    assert {"CUDA runtime", "cuDNN"} <= set(supplies(before))

    after = bundle(lab, wheel("mxnet"))
    assert {(each["supply"], each["reached"]) for each in after.json["needs"]} == {("declared", True)}
    assert "nvidia-cudnn-cu11>=8.1,<9" in after.json["remarks"][0]
    check_record(after.json["path"])

    prefix = make_venv(lab.folder / "venv")
    result = lab.gpuvet("sh", "-c", f"{prefix}/bin/pip install --no-cache-dir {after.json['path']} 'numpy<1.24'")
    assert result.returncode == 0, result.stderr
    driver = package("compat-12.9") / "cuda-compat"
    code = "import mxnet, ctypes; assert ctypes.CDLL('libcudnn.so.8').cudnnCnnTrainVersionCheck() == 0"
    mapped = lab.mapped_after(prefix, code, {"LD_LIBRARY_PATH": driver})
    assert len(mapped) > 10
    assert [path for path in mapped if not path.startswith((str(prefix), str(driver)))] == []


PROGRAM = """
#include <stdio.h>
long cudnnGetVersion(void), cutensorGetVersion(void);
int cudnnCnnVersionCheck(void), cudnnAdvVersionCheck(void), cudnnCreate(void**);
int main(int count, char** arguments) {
  if (count > 1) return cudnnCreate((void**)arguments);
  printf("%ld %ld %d\\n", cudnnGetVersion(), cutensorGetVersion(), cudnnCnnVersionCheck() + cudnnAdvVersionCheck());
  FILE* maps = fopen("/proc/self/maps", "r");
  for (int letter; (letter = fgetc(maps)) != EOF;) putchar(letter);
}
"""


def test_a_vendored_program_runs_after_it_was_moved(lab):
    sources = [package("torch-cu130"), package("cupy-cu13")]
    cudnn = site(sources[0]) / "nvidia/cudnn/lib/libcudnn.so.9"
    cutensor = site(sources[1]) / "cutensor/lib/libcutensor.so.2"
    compile_to(lab.folder / "app/bin/app", PROGRAM, cudnn, cutensor, "-Wl,--allow-shlib-undefined,-rpath,/build/lib")
    assert rules(audit(lab.folder / "app"), "warning") == {"build-run-path"}

    report = bundle(lab, "app", *(f"--from={each}" for each in sources))
    assert (report.verdict, report.findings) == ("ok", [])
    assert {(each["distributable"], each["modified"]) for each in report.json["bundled"]} == {(True, False)}
    moved = (lab.folder / "app-bundled").rename(lab.folder / "moved é")
    result = lab.run(moved / "bin/app")
    assert result.stdout.startswith("91900 20900 0\n"), result.stderr
    assert {os.path.dirname(path) for path in nvidia_files_in(result.stdout)} == {str(moved / "nvidia-libs")}
    assert lab.check(moved / "bin/app").faults == []
    digest = subprocess.check_output(["sha256sum", cudnn], text=True).split()[0]
    assert f"{digest}  libcudnn.so.9  cuDNN 9.19.0" in (moved / "nvidia-libs/NVIDIA-NOTICE.txt").read_text()

    subprocess.run(["patchelf", "--set-rpath", "$ORIGIN/.", moved / "nvidia-libs/libcudnn.so.9"], check=True)
    (moved / "nvidia-libs/libcudnn_ops.so.9").unlink()
    report = audit(moved)
    assert (rules(report, "error"), rules(report, "warning")) == ({"parts-missing"}, {"modified"})


@pytest.mark.parametrize(
    ("name", "cuda", "supply"),
    [
        ("torch", "13", "declared"),
        ("torch-cu128", "12", "declared"),
        pytest.param("ort", "12", "optional", marks=small),
        pytest.param("ort-windows", "12", "optional", marks=small),
        ("cupy", "12", "optional"),
    ],
)
def test_real_wheels_have_no_false_error(name, cuda, supply):
    report = audit(wheel(name))
    assert (rules(report, "error"), report.json["not_checked"], report.json["cuda"][: len(cuda)]) == (set(), [], cuda)
    assert supplies(report)["cuFFT"] == supply
    assert {each["capability"]: each["code"] for each in report.json["gpus"]}["8.6"] == "native"


def test_the_release_gate():
    def errors(*options):
        return rules(audit(wheel("torch"), *options), "error")

    assert errors("--require-gpu", "a100", "--require-driver", "580", "--max-size", "1GiB") == set()
    assert errors("--require-gpu", "v100", "--require-driver", "550", "--max-size", "100MB") == {
        "no-kernel-image",
        "driver-floor",
        "max-size",
    }


def test_a_wheel_with_only_the_front_of_cudnn():
    report = audit(wheel("ctranslate2"))
    assert (rules(report, "error"), {"modified", "no-licence-text"} <= rules(report, "warning")) == (
        {"parts-missing"},
        True,
    )


@small
@pytest.mark.parametrize("name", ["cudart-windows", "cudart-arm"])
def test_nvidias_own_wheel_is_distributable_by_its_own_text(name):
    (file,) = audit(wheel(name)).json["bundled"]
    assert (file["distributable"], "Attachment A" in file["clause"]) == (True, True)


def test_a_file_that_its_own_text_does_not_list(lab):
    packages = site(package("torch-cu130"))
    folder = lab.gather(
        "app", packages / "nvidia/cu13/lib/libnvJitLink.so.13", *packages.glob("nvidia_nvjitlink*/licenses/*")
    )
    os.link(next(package("driver-stub").glob("targets/*/lib/stubs/libcuda.so")), folder / "libcuda.so")
    assert rules(audit(folder), "error") == {"not-distributable", "bundled-stub"}


@small
def test_inspect_reads_a_dll_as_objdump_does(lab):
    with zipfile.ZipFile(wheel("ort-windows")) as archive:
        dll = archive.extract("onnxruntime/capi/onnxruntime_providers_cuda.dll", lab.folder)
        main = archive.extract("onnxruntime/capi/onnxruntime.dll", lab.folder)
    provider, runtime = gpuvet_json("inspect", dll, main)["files"]
    listing = subprocess.check_output(["objdump", "-p", dll], text=True)
    assert {line.split()[-1] for line in listing.splitlines() if "DLL Name:" in line} <= set(provider["needed"])
    assert ("cudnn64_9.dll" in provider["needed"], "75" in provider["sass"], runtime["version"][:4]) == (
        True,
        True,
        "1.22",
    )


@small
def test_a_conda_package(lab):
    create = [
        "create",
        "--yes",
        "--prefix",
        lab.folder / "env",
        "--channel",
        "conda-forge",
        "--no-deps",
        "cuda-cudart_linux-64=12.9.79",
    ]
    assert lab.gpuvet("sh", "-c", '"$@"', "sh", shutil.which(os.environ["GPUVET_CONDA"]), *create).returncode == 0
    report = json.loads(
        harness.gpuvet("audit", next(lab.folder.glob("downloads/**/*.conda")), "--format", "json").stdout
    )
    assert [(each["version"], each["distributable"]) for each in report["bundled"]] == [("12.9", True)]
