from dlls import add_onnxruntime, add_toolkit, add_windows_torch, toolkit_dll, windows_disk, windows_python
from harness import check, check_with_replay
from rule_cases import rule
from situations import T4

RUNTIME = {"cudart64_12.dll": ["cudaMalloc"]}


def onnxruntime_on(drive, **options):
    site = windows_python(drive / "Python311")
    add_onnxruntime(site, RUNTIME, {"MSVCP140.dll": ["_Mtx_lock"]}, **options)
    return drive / "Python311", *T4, "--env", f"PATH={add_toolkit(drive, '12.4')}"


@rule("visual-cpp-missing", "library-missing", "error")
def test_no_visual_cpp_runtime(tmp_path, fault):
    return check_with_replay(tmp_path, *onnxruntime_on(windows_disk(tmp_path, None if fault else "14.29")))


@rule("visual-cpp-too-old", "library-too-old", "error")
def test_a_runtime_that_cannot_lock_a_newer_mutex(tmp_path, fault):
    drive = windows_disk(tmp_path, "14.39" if fault else "14.40")
    report = check_with_replay(tmp_path, *onnxruntime_on(drive, linker=(14, 40)))
    assert all("Redistributable" in fix["summary"] for each in report.findings for fix in each["fixes"])
    return report


@rule("needs-path", "library-missing", "note")
def test_wheels_that_only_path_can_reach(tmp_path, fault):
    add_onnxruntime(tmp_path / "wheels", RUNTIME)
    runtime = toolkit_dll(
        tmp_path / "wheels/nvidia/cuda_runtime/bin/cudart64_12.dll", "12.4", exports={"cudaMalloc": 0}
    )
    report = check_with_replay(
        tmp_path, tmp_path / "wheels", *T4, *([] if fault else ["--env", f"PATH={runtime.parent}"])
    )
    assert report.verdict == ("unknown" if fault else "ok")
    return report


@rule("msvc-too-new", "host-compiler-unsupported", "error")
def test_an_msvc_that_nvcc_refuses(tmp_path, fault):
    drive = windows_disk(tmp_path)
    add_windows_torch(windows_python(drive / "Python311"))
    toolset = "14.40.33807" if fault else "14.39.33519"
    (drive / "Program Files/Microsoft Visual Studio/2022/Community/VC/Tools/MSVC" / toolset).mkdir(parents=True)
    return check(drive / "Python311", *T4, "--build", "--env", f"PATH={add_toolkit(drive, '12.4', 1940)}")


@rule("other-python", "abi-mismatch", "error")
def test_a_wheel_for_another_python(tmp_path, fault):
    drive = windows_disk(tmp_path)
    add_onnxruntime(windows_python(drive / "py", "312" if fault else "311"), RUNTIME)
    return check(drive / "py", *T4, "--env", f"PATH={add_toolkit(drive, '12.4')}")
