"""What the Container Toolkit and Apptainer make of an image."""

import json
import struct
import tarfile

import pytest
from harness import check, check_with_replay, compile_to, library
from images import add_c_library, layer_of, oci_layout
from rule_cases import rule
from situations import bytes_in_section, cuda_program, libcuda

T4 = ("--gpu", "t4", "--driver", "535.183.01")
# A part of the requirement of nvidia/cuda:12.4.1.
CUDA_12_4 = "cuda>=12.4 " + " ".join(f"brand={each},driver>=535,driver<536" for each in ("tesla", "nvidia", "quadro"))


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "root"
    program = cuda_program(root / "app", cuda="12.2")
    add_c_library(root, program)
    program.rename(program.with_name("train"))
    return root


def check_image(root, *variables, machine=T4):
    image = oci_layout(root.parent / "image", layer_of(root), Env=list(variables))
    return check_with_replay(root.parent, "--root", image, "/app/train", *machine)


def rules_of(report):
    return [each["rule"] for each in report.findings if each["severity"] == "error"]


@rule("image-omits-compute", "no-driver", "error")
def test_capabilities_without_compute(root, fault):
    return check_image(root, "NVIDIA_DRIVER_CAPABILITIES=" + ("video,utility" if fault else "video,compute"))


@rule("image-variable-invalid", "container-runtime", "error")
def test_a_capability_that_the_toolkit_does_not_know(root, fault):
    return check_image(root, "NVIDIA_DRIVER_CAPABILITIES=" + ("compute,gpu" if fault else "all"))


@rule("image-hides-gpus", "no-driver", "note")
def test_an_image_that_asks_for_no_gpu(root, fault):
    return check_image(root, "NVIDIA_VISIBLE_DEVICES=" + ("void" if fault else "all"))


@pytest.mark.parametrize(
    ("variables", "gpu", "driver", "expected"),
    [
        ([f"NVIDIA_REQUIRE_CUDA={CUDA_12_4}"], "t4", "550", "ok"),
        ([f"NVIDIA_REQUIRE_CUDA={CUDA_12_4}"], "t4", "535", "ok"),
        ([f"NVIDIA_REQUIRE_CUDA={CUDA_12_4}"], "t4", "545", "image-refuses-driver"),
        ([f"NVIDIA_REQUIRE_CUDA={CUDA_12_4}"], "rtx3090", "535", "image-refuses-driver"),
        (["NVIDIA_REQUIRE_CUDA=cuda>=12.4 brand=tesla"], "t4", "535", "unknown"),
        (["NVIDIA_REQUIRE_CUDA=", "CUDA_VERSION=12.4.1"], "t4", "535", "image-refuses-driver"),
        (["NVIDIA_REQUIRE_CUDA=cuda>=9.0", "CUDA_VERSION=12.4.1"], "t4", "535", "ok"),
        (["CUDA_VERSION=12.4.1", "NVIDIA_DISABLE_REQUIRE=true"], "t4", "535", "ok"),
        (["CUDA_VERSION=12.4.1", "NVIDIA_DISABLE_REQUIRE=yes"], "t4", "535", "image-refuses-driver"),
        (["NVIDIA_REQUIRE_ARCH=arch>=8.0"], "t4", "535", "image-refuses-gpu"),
        (["NVIDIA_REQUIRE_ARCH=arch>=8.0"], "a100", "535", "ok"),
        (["NVIDIA_REQUIRE_DRIVER=driver>=535.104"], "t4", "535", "unknown"),
        (["NVIDIA_REQUIRE_DRIVER=driver>=535.104"], "t4", "535.54.03", "image-refuses-driver"),
        (["NVIDIA_REQUIRE_JETPACK_HOST_MOUNTS=base-only"], "t4", "535", "ok"),
        (["NVIDIA_REQUIRE_CUDA=cuda=>12.0"], "t4", "535", "image-variable-invalid"),
    ],
)
def test_requirements(root, variables, gpu, driver, expected):
    report = check_image(root, *variables, machine=("--gpu", gpu, "--driver", driver))
    assert (rules_of(report) or [report.verdict]) == [expected]


@rule("image-refuses-gpu", "gpu-too-old", "error")
def test_an_image_for_a_newer_gpu(root, fault):
    return check_image(root, "NVIDIA_REQUIRE_ARCH=arch>=" + ("8.0" if fault else "7.5"))


@pytest.mark.parametrize(
    ("requirement", "code"),
    [
        ("cuda>=11.0,arch>=8.0", "gpu-too-old"),
        ("arch=8.0", "gpu-too-old"),
        ("arch<7.5", "gpu-too-new"),
        ("brand=geforce", "feature-unsupported"),
        ("cuda>=12.4,arch>=7.0", "driver-too-old"),
        ("arch>=8.0 driver>=550", "driver-too-old"),
    ],
)
def test_a_refusal_blames_the_driver_only_if_another_would_do(root, requirement, code):
    assert check_image(root, f"NVIDIA_REQUIRE_CUDA={requirement}").faults == [code]


@pytest.mark.parametrize("closed", ["usr/local", "usr/local/cuda", "usr/local/cuda/lib64"])
@rule("closed-folder", "library-missing", "error")
def test_a_library_in_a_folder_that_the_images_user_may_not_enter(tmp_path, closed, fault):
    root = tmp_path / "root"
    runtime = library(root / "usr/local/cuda/lib64/libcudart.so.11.0")
    add_c_library(root, compile_to(root / "app/train", "int main(void) {}", runtime))
    folder = tarfile.TarInfo(closed)
    folder.type, folder.mode = tarfile.DIRTYPE, 0o700 if fault else 0o755
    process = {"Env": ["LD_LIBRARY_PATH=/usr/local/cuda/lib64"], "User": "1000"}
    image = oci_layout(tmp_path / "image", layer_of(root), folder.tobuf(), **process)
    report = check("--root", image, "/app/train", *T4)
    if fault:
        assert report.findings[0]["summary"].endswith("which is in no folder that the image's user may read")
        assert report.findings[0]["fixes"][0]["dockerfile"] == [f"RUN chmod a+rx /{closed}"]
    return report


def test_an_image_is_refused_in_the_words_of_its_dockerfile(root, tmp_path):
    (tmp_path / "Dockerfile").write_text("FROM nvidia/cuda:12.4.1-runtime-ubuntu22.04\n")
    machine = ("--gpu", "rtx3090", "--driver", "545")
    planned = check(tmp_path / "Dockerfile", *machine).findings[0]
    built = check_image(root, f"NVIDIA_REQUIRE_CUDA={CUDA_12_4}", machine=machine).findings[0]
    for key in ("rule", "summary", "severity", "certainty"):
        assert built[key] == planned[key]


@pytest.mark.parametrize(("driver", "is_used"), [("535.183.01", True), ("545.23.08", False), ("580.65.06", False)])
def test_the_toolkit_turns_on_compat_only_for_the_branches_of_its_note(root, driver, is_used):
    text = json.dumps({"CUDA version": "13.0", "driver": [535, 550]}).encode() + b"\0"
    note = bytes_in_section(".note.cuda.fwd_compatibility", struct.pack("<3I4s", 4, len(text), 1, b"NV") + text)
    libcuda(root / "usr/local/cuda/compat", "580.65.06", note)
    (root / "NGC-DL-CONTAINER-LICENSE").touch()
    report = check_image(root, machine=("--gpu", "t4", "--driver", driver))
    assert report.verdict == "ok"
    assert ("compat-in-use" in [each["rule"] for each in report.findings]) == is_used


def test_apptainer_ignores_the_toolkits_variables(root):
    (root / ".singularity.d").mkdir()
    assert check("--root", root, "/app/train", *T4, "--env", "NVIDIA_REQUIRE_CUDA=cuda>=13.0").verdict == "ok"
