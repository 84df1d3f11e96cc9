"""Wheel variants in `audit` and `bundle`. The real uv judges which machines a declaration selects."""

import os
import sys
import zipfile
from pathlib import Path

import pytest
from harness import Report, check_record, gpuvet, gpuvet_json, library, run
from rules.situations import gpu_code, released
from rules.variant_wheels import declaring, gpu_wheel, variant_json
from samples import container

TOOLS = {"PATH": os.environ["PATH"]}
GPUS = ["6.1", "7.0", "7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "10.3", "12.0"]


def audit(wheel):
    return Report(gpuvet_json("audit", wheel))


def on_variant(report):
    return [(each["rule"], each["severity"]) for each in report.findings if each["rule"].startswith("variant")]


def uv_chooses(wheel, gpu, cuda="13.0"):
    uv = [Path(sys.executable).with_name("uv"), "pip", "install", "--preview-features", "wheel-variants", "--dry-run"]
    uv += ["--offline", "--no-cache", "--no-index", "--no-deps", "--python", sys.executable]
    env = {"NV_VARIANT_PROVIDER_FORCE_SM_ARCH": gpu, "NV_VARIANT_PROVIDER_FORCE_CUDA_DRIVER_VERSION": cuda}
    result = run([*uv, "--target", wheel.parent / "target", wheel], env=env, cwd=wheel.parent)
    assert result.returncode == 0 or "unsupported wheel variants" in result.stderr, result.stderr
    return result.returncode == 0


@pytest.mark.parametrize(
    ("targets", "isa", "supported", "with_jit"),
    [
        ("sm_75 sm_86 sm_100", "8.0", declaring("75_real 86_real 100_real"), None),
        ("sm_80 sm_90 compute_90", "8.7", declaring("80_real 90_real"), "80_real 90_real 100_virtual 120_virtual"),
        ("sm_70 compute_80", "8.4", declaring("70_real"), "70_real 80_virtual 90_virtual 100_virtual 120_virtual"),
        ("compute_86", "8.4", None, "90_virtual 100_virtual 120_virtual"),
        ("", "8.0", declaring(""), None),
    ],
)
def test_what_the_files_support(tmp_path, targets, isa, supported, with_jit):
    report = audit(gpu_wheel(tmp_path, targets, label="", isa=isa))
    # Every driver for Blackwell compiles the PTX of CUDA 12.8, but not every driver for Hopper that of 12.4.
    with_jit = with_jit and declaring(with_jit, "12.4" if isa == "8.4" else "12.0")
    expected = {"label": None, "declared": None, "supported": supported, "supported_with_jit": with_jit}
    assert (report.json["variant"], on_variant(report)) == (expected, [])


def test_the_text_names_what_is_supported_and_what_is_declared(tmp_path):
    text = " ".join(
        gpuvet("audit", gpu_wheel(tmp_path, "sm_80 sm_90", variant_json(declaring("90_real")))).stdout.split()
    )
    assert "supported cuda_version_lower_bound :: 12.0 sm_arch :: 80_real 90_real declared by cu12 " in text


@pytest.mark.parametrize("targets", ["sm_75 sm_86 sm_100", "sm_61 sm_80 sm_90 compute_90", "compute_80"])
def test_with_the_supported_properties_uv_chooses_exactly_the_gpus_that_run_it(tmp_path, targets):
    plain = audit(gpu_wheel(tmp_path, targets, label="")).json
    features = plain["variant"]["supported_with_jit"] or plain["variant"]["supported"]
    wheel = gpu_wheel(tmp_path, targets, variant_json(features))
    runs = {each["capability"] for each in plain["gpus"] if each["code"] != "none"}
    assert [gpu for gpu in GPUS if uv_chooses(wheel, gpu)] == [gpu for gpu in GPUS if gpu in runs]
    assert [uv_chooses(wheel, "8.6", cuda) for cuda in ("11.8", "12.0")] == [False, True]
    assert audit(wheel).verdict == "ok"


@pytest.mark.parametrize("value", ["70_real", "75_real", "80_real", "89_real", "80_virtual", "86_virtual", "100_real"])
def test_a_value_is_overstated_exactly_if_uv_chooses_it_for_a_gpu_without_code(tmp_path, value):
    wheel = gpu_wheel(tmp_path, "sm_75 sm_86 sm_90", variant_json(declaring(f"90_real {value}")))
    is_wrong = any(uv_chooses(wheel, gpu) for gpu in set(GPUS) - {"7.5", "8.6", "8.9", "9.0"})
    assert (("variant-overstated", "error") in on_variant(audit(wheel))) == is_wrong


OVERSTATED, INVALID = "variant-overstated", "variant-invalid"


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        (declaring("80_real 86_real", "12.6", cuda_version_upper_bound=["13"]), []),
        (declaring("80_real", "12"), []),
        (declaring("80_real", "11.8"), [(OVERSTATED, "error")]),
        (declaring("80_real", "11.8 12.0"), [(OVERSTATED, "error")]),
        (declaring("90_virtual", "12.4"), []),
        (declaring("90_virtual", "12"), [(OVERSTATED, "error")]),
        (declaring("90_real", "12.4"), [(OVERSTATED, "warning")]),
        (declaring("80_real", ""), [(OVERSTATED, "note")]),
        (declaring(""), [(OVERSTATED, "note")]),
        (declaring("80_real 86_virtual"), [(INVALID, "note")]),
        (declaring("90a_real"), [(INVALID, "error")]),
        (declaring("80_real", "12.4.1"), [(INVALID, "error")]),
        (declaring("80_real", "12.0", cuda_version_upper_bound=["12"]), [(INVALID, "error")]),
    ],
)
def test_declarations_for_native_code_and_the_ptx_of_cuda_12_4(tmp_path, features, expected):
    assert on_variant(audit(gpu_wheel(tmp_path, "sm_80 compute_80", variant_json(features), isa="8.4"))) == expected


@pytest.mark.parametrize(
    ("target", "value", "is_sound"), [(90, "90_real", 1), (100, "100_real", 0), (120, "120_real", 1)]
)
def test_code_for_exactly_one_architecture(tmp_path, target, value, is_sound):
    """100_real also selects the B300. 120_real also selects the GB10, which never meets an x86-64 wheel."""
    wheel = gpu_wheel(tmp_path, "", variant_json(declaring(value)))
    code = bytearray(container(f"sm_{target}"))
    code[16 + 42] |= 0x10  # The flag of sm_90a.
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.write(library(tmp_path / "exact.so", gpu_code(bytes(code))), "toy/exact.so")
    assert on_variant(audit(wheel)) == ([] if is_sound else [(OVERSTATED, "error")])


def test_a_gpu_that_only_a_smaller_library_serves_is_a_warning(tmp_path):
    wheel = gpu_wheel(tmp_path, "sm_80", variant_json(declaring("80_real 90_real")))
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.write(library(tmp_path / "large.so", gpu_code(*[container("sm_90")] * 3)), "toy/large.so")
    assert on_variant(audit(wheel)) == [(OVERSTATED, "warning")]


def test_a_wheel_for_several_cuda_majors_has_no_known_lower_bound(tmp_path):
    wheel = gpu_wheel(tmp_path, "sm_80", variant_json(declaring("80_real", "12.0")))
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.write(library(tmp_path / "cu13.so", "", library(tmp_path / "libcudart.so.13")), "toy/cu13.so")
    report = audit(wheel)
    assert (on_variant(report), report.json["variant"]["supported"]) == ([], declaring("80_real", ""))
    assert "cuda_version_lower_bound" in report.json["not_checked"][0]["what"]


def test_a_gpu_that_a_bundled_library_has_dropped(tmp_path):
    wheel = gpu_wheel(tmp_path, "sm_60 sm_80", variant_json(declaring("60_real 80_real")))
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.write(released(tmp_path / "libcudnn.so.9", "9.12.0"), "toy/libcudnn.so.9.12.0")
    report = audit(wheel)
    (finding,) = [each for each in report.findings if each["rule"] == OVERSTATED]
    assert "60_real: selects capability 6.0; cuDNN 9.12.0 no longer supports" in finding["evidence"][0]
    assert report.json["variant"]["supported"] == declaring("80_real")


@pytest.mark.parametrize(
    ("text", "label", "message"),
    [
        (None, "cu12", "has no variant.json"),
        (variant_json(declaring("80_real")), "", "name has no label"),
        (variant_json(declaring("80_real")), "cu13", "name has the label cu13"),
        (variant_json(declaring("80_real"))[:90], "cu12", "ends too soon"),
        ("[]", "cu12", "has to be an object"),
        (variant_json({}, variants={"cu12": {}, "cu13": {}}), "cu12", "describes 2"),
        (variant_json({"sm_arch": "80_real"}), "cu12", "list of one or more strings"),
        (variant_json({"sm_arch": [80]}), "cu12", "list of one or more strings"),
        (variant_json({"sm_arch": ["80-real"]}), "cu12", "'80-real' has to consist of"),
        (variant_json(declaring("80_real"), "null"), "null", "reserved"),
    ],
)
def test_metadata_that_installers_cannot_use(tmp_path, text, label, message):
    report = audit(gpu_wheel(tmp_path, "sm_80", text, label))
    assert on_variant(report) == [(INVALID, "error")] and message in report.findings[0]["summary"]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (variant_json(declaring("80_real", driver=["580"])), "unknown"),
        (variant_json(declaring("70_real"), providers={"nvidia": {"requires": ["other"]}}), "unknown"),
        (variant_json(declaring("70_real"), **{"$schema": "https://example.com/v2.0.0.json"}), "unknown"),
        (variant_json({}, variants={"cu12": {"x86_64": {"level": ["v3"]}}}), "ok"),
    ],
)
def test_what_is_not_nvidias_known_provider_is_not_judged(tmp_path, text, verdict):
    report = audit(gpu_wheel(tmp_path, "sm_80", text))
    assert (report.verdict, on_variant(report)) == (verdict, [])


def test_a_build_tag_is_not_a_label(tmp_path):
    wheel = gpu_wheel(tmp_path, "sm_80", label="")
    report = audit(wheel.rename(tmp_path / wheel.name.replace("1.0", "1.0-2")))
    assert (report.verdict, report.json["variant"]["label"]) == ("ok", None)


@pytest.mark.parametrize(
    ("marker", "supply"),
    [
        ('variant_label == "cu12"', "declared"),
        ('variant_label != "cu12"', "left-to-user"),
        ("'cu13' == variant_label", "left-to-user"),
        ("'nvidia' in variant_namespaces and sys_platform == 'linux'", "declared"),
        ("'nvidia' not in variant_namespaces", "left-to-user"),
        ("'nvidia :: sm_arch' in variant_features and extra == 'gpu'", "optional"),
        ("'nvidia::sm_arch::80_real' in variant_properties", "declared"),
        ("'nvidia :: sm_arch :: 90_real' in variant_properties", "left-to-user"),
    ],
)
def test_a_requirement_with_a_variant_marker(tmp_path, marker, supply):
    requires = [f"nvidia-cuda-runtime-cu12; {marker}"]
    report = audit(gpu_wheel(tmp_path, "sm_80", variant_json(declaring("80_real")), requires=requires))
    assert [each["supply"] for each in report.json["needs"]] == [supply]


def test_bundle_keeps_the_variant_and_the_requirements_of_other_variants(tmp_path):
    text, requires = variant_json(declaring("80_real")), ["nvidia-cuda-runtime; variant_label == 'cu13'"]
    wheel = gpu_wheel(tmp_path, "sm_80", text, requires=requires)
    report = gpuvet_json("bundle", wheel, cwd=tmp_path, env=TOOLS)
    made = tmp_path / "wheelhouse" / wheel.name
    assert (report["path"], report["verdict"], report["variant"]["label"]) == (str(made), "ok", "cu12")
    check_record(made)
    with zipfile.ZipFile(made) as archive:
        assert archive.read("toy-1.0.dist-info/variant.json").decode() == text
        assert requires[0] in archive.read("toy-1.0.dist-info/METADATA").decode()
    assert [uv_chooses(made, gpu) for gpu in ("7.5", "8.6")] == [False, True]
