"""Environments, advice and lock files for Arm servers and Jetsons."""

import pytest
from harness import check, check_with_replay, gpuvet, gpuvet_json, site
from samples import container
from situations import add_torch, cuda_program, empty_venv, for_arm, gpu_code, machine

GH200 = ("--gpu", "gh200", "--driver", "580")
H100 = ("--gpu", "h100", "--driver", "580")
ORIN = ("--gpu", "jetson orin", "--driver", "r36.4")


@pytest.fixture
def venv(tmp_path):
    return for_arm(add_torch(empty_venv(tmp_path), cuda="12.4"))


def test_a_folder_of_arm_wheels_lacks_no_system_library(tmp_path):
    program = for_arm(cuda_program(tmp_path / "app", source=gpu_code(container("sm_90"))))
    report = check_with_replay(tmp_path, program, *H100)
    assert (report.verdict, report.json["target"]["description"]) == ("ok", "program, for aarch64")
    assert check(program, "--gpu", "gb200", "--driver", "580").faults == ["gpu-too-new"]
    next(program.parent.glob("lib/libcudart.so.12")).unlink()
    assert check(program, *H100).faults == ["library-missing"]


def test_a_venv_that_is_meant_for_another_machine(tmp_path, venv):
    assert check_with_replay(tmp_path, venv, *GH200).verdict == "ok"
    assert check(venv, *H100, "--platform", "linux-aarch64").verdict == "ok"
    report = check_with_replay(tmp_path, venv, *H100)
    assert (report.verdict, report.findings[0]["rule"]) == ("broken", "other-processor")
    assert "its Python is x86_64" in report.findings[0]["summary"]


def test_a_machine_says_its_processor(tmp_path, venv):
    wheels = site(venv).rename(tmp_path / "wheels")
    assert check(wheels, *machine(tmp_path, processor="aarch64")).verdict == "ok"
    assert "the machine is x86_64" in check(wheels, *machine(tmp_path, processor="x86_64")).text_of("abi-mismatch")


def test_this_machines_installer_is_not_offered_for_arm_wheels(tmp_path):
    report = check(for_arm(add_torch(empty_venv(tmp_path), cuda=None)), *GH200)
    assert report.faults == ["cpu-only-build"]
    assert [each["command"] for each in report.findings[0]["fixes"]] == [""]


def test_a_library_that_arm_files_lack(tmp_path):
    program = for_arm(cuda_program(tmp_path, cuda="12.6", source=gpu_code(container("sm_87", "sm_90"))))
    for file in list(program.parent.glob("lib/libcudart*")):
        file.unlink()
    on_a_server = check(program, *GH200)
    assert on_a_server.faults == ["library-missing"]
    assert "pip" not in str(on_a_server.findings)
    assert check_with_replay(tmp_path, program, *ORIN).verdict == "unknown"


@pytest.mark.parametrize(("cuda", "verdict"), [("12.2", "ok"), ("12.6", "ok"), ("12.9", "unknown"), ("13.0", "broken")])
def test_a_jetson_gets_no_advice_for_a_desktop(tmp_path, cuda, verdict):
    program = for_arm(cuda_program(tmp_path, cuda=cuda, source=gpu_code(container("sm_87"))))
    assert check_with_replay(tmp_path, program, *ORIN).verdict == verdict
    text = gpuvet("check", program, *ORIN).stdout + gpuvet("fix", program, *ORIN).stdout
    assert "JetPack 6.1 or 6.2" in text
    assert not [
        word for word in ("580", "upgrade", "nvidia-smi", "modprobe") if word in text.replace(str(tmp_path), "")
    ]


def advise(*arguments):
    return gpuvet_json("advise", *arguments, "--python", "3.12")


@pytest.mark.parametrize(
    ("requirement", "gpu", "driver", "build"),
    [
        ("torch==2.10.0", "dgx spark", "580", "torch==2.10.0+cu130"),
        ("torch==2.11.0", "gb200", "580", "torch==2.11.0"),
        ("torch==2.11.0", "gh200", "570", "torch==2.11.0+cu128"),
        ("torch==2.11.0", "jetson agx thor", "r38.2", "torch==2.11.0"),
        ("vllm==0.36.0", "gh200", "595", "vllm==0.36.0"),
        ("cupy==14.3.0", "gh200", "570", "cupy-cuda12x==14.3.0"),
    ],
)
def test_advice_names_a_cuda_build_for_arm(requirement, gpu, driver, build):
    advice = advise(requirement, "--gpu", gpu, "--driver", driver)
    assert (advice["verdict"], advice["install"][0]["build"]) == ("ok", build)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["tensorflow", *GH200], "for the CPU"),
        (["torch==2.6.0", *H100, "--platform", "linux-aarch64"], "for the CPU"),
        (["torch", *ORIN], "made for JetPack 6.1 or 6.2"),
        (["torch", "--gpu", "v100", "--driver", "580", "--platform", "linux-aarch64"], "no aarch64 build"),
    ],
)
def test_no_build_is_promised_where_arm_has_none(arguments, reason):
    advice = advise(*arguments)
    assert advice["verdict"] == "unknown" and reason in str(advice)


@pytest.mark.parametrize(
    ("pin", "faults"),
    [("torch==2.11.0", []), ("torch==2.10.0", ["cpu-only-build"]), ("tensorflow==2.21.0", ["cpu-only-build"])],
)
def test_requirements_get_pypis_build_for_arm(tmp_path, pin, faults):
    (tmp_path / "requirements.txt").write_text(pin)
    report = check(tmp_path / "requirements.txt", *GH200, "--python", "3.12")
    assert (report.verdict, report.faults) == ("broken" if faults else "ok", faults)


def test_no_command_installs_a_wheel_for_servers_on_an_older_jetson():
    advice = advise("torch", *ORIN)
    assert (advice["verdict"], advice["commands"], advice["install"][0]["command"]) == ("unknown", [], "")


def test_a_jetson_gets_no_promise_for_a_later_cuda_than_its_own():
    thor = ("--gpu", "jetson thor", "--driver", "r38.2")
    advice = advise("torch", *thor)
    assert (advice["verdict"], advice["install"][0]["cuda"]) == ("ok", "13.0")
    assert advise("torch==2.16.0", *thor)["verdict"] == "unknown"
