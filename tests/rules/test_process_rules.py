import os
import shutil

import pytest
from harness import check, gpuvet, has_namespaces, library, site, without_privileges
from processes import WAIT, opener, running
from rule_cases import rule
from samples import container
from situations import T4, add_torch, cudart, cudnn, empty_venv, gpu_code, run_path


def check_process(*command, **options):
    with running(*command, **options) as pid:
        return check("--pid", pid, *T4)


def cuda_opener(folder, *libraries):
    libraries = [cudart(folder / "lib", "10.2"), *libraries]
    return opener(folder, *libraries, *run_path(folder, libraries))


def torch_venv(folder):
    return add_torch(empty_venv(folder), cudnn(folder / "own", "7.6.5"), built_with_cudnn="7.6.5")


def import_torch(venv, before=None):
    """The stand-in for PyTorch is no real module, so its library is opened as an import would open it."""
    paths = [str(path) for path in (before, site(venv) / "torch/_C.so") if path]
    return venv / "bin/python", "-c", f"import ctypes; [ctypes.CDLL(path) for path in {paths}]" + WAIT


@rule("two-copies-mapped", "library-shadowed", "warning")
def test_a_second_cudnn_that_the_program_opens(tmp_path, fault):
    own = cudnn(tmp_path / "own", "7.6.5")
    return check_process(cuda_opener(tmp_path, own), cudnn(tmp_path / "other", "7.4.2") if fault else own)


def test_the_same_release_twice_is_only_a_note(tmp_path):
    report = check_process(cuda_opener(tmp_path, cudnn(tmp_path / "own", "7.6.5")), cudnn(tmp_path / "other", "7.6.5"))
    assert (report.verdict, [each["rule"] for each in report.findings]) == ("ok", ["two-copies-mapped"])


def test_a_wheels_renamed_copy_is_no_second_copy(tmp_path):
    renamed = cudart(tmp_path / "vision.libs", "12.8").resolve().rename(tmp_path / "libcudart.3eda8113.so.12")
    runtime = [cudart(tmp_path / "lib", "12.4")]
    report = check_process(opener(tmp_path, *runtime, *run_path(tmp_path, runtime)), renamed)
    assert (report.verdict, report.findings) == ("ok", [])


@rule("loaded-first", "library-shadowed", "error")
def test_an_older_cudnn_that_a_script_loads_before_torch(tmp_path, fault):
    return check_process(*import_torch(torch_venv(tmp_path), cudnn(tmp_path / "other", "7.4.2") if fault else None))


@rule("changed-since-loaded", "library-missing", "warning")
def test_a_library_that_is_replaced_under_a_process(tmp_path, fault):
    own, unrelated = cudnn(tmp_path / "own", "7.6.5"), library(tmp_path / "libplain.so")
    with running(cuda_opener(tmp_path, own), unrelated) as pid:
        changed = own if fault else unrelated
        os.replace(shutil.copy(changed, tmp_path / "new"), changed)
        return check("--pid", pid, *T4)


def test_a_stub_that_the_process_has_opened_outranks_a_named_driver(tmp_path):
    stub = library(tmp_path / "stubs/libcuda.so.1", "int cuInit(void) { return 34; }", "-O2")
    venv = torch_venv(tmp_path)
    assert check_process(*import_torch(venv)).verdict == "ok"
    report = check_process(*import_torch(venv, stub))
    assert (report.verdict, report.findings[0]["code"]) == ("broken", "stub-driver")


def test_a_deleted_library_is_not_called_missing(tmp_path):
    venv = torch_venv(tmp_path)
    with running(*import_torch(venv)) as pid:
        (tmp_path / "own/libcudnn.so.7").unlink()
        report = check("--pid", pid, *T4)
    assert (report.verdict, [each["rule"] for each in report.findings]) == ("degraded", ["changed-since-loaded"])
    assert "libcudnn.so.7 was deleted" in report.text_of("library-missing")


def test_a_library_that_only_the_script_can_find_is_not_called_missing(tmp_path):
    venv = torch_venv(tmp_path)
    moved = (tmp_path / "own").rename(tmp_path / "moved") / "libcudnn.so.7"
    assert check(venv, *T4).verdict == "broken"
    report = check_process(*import_torch(venv, moved))
    assert (report.verdict, str(moved) in report.files()) == ("ok", True), report


def test_a_process_that_has_imported_nothing_is_unknown(tmp_path):
    report = check_process(torch_venv(tmp_path) / "bin/python", "-c", WAIT)
    assert (report.verdict, "has loaded no GPU code" in str(report)) == ("unknown", True)


def test_the_venv_is_found_though_the_process_has_changed_its_title(tmp_path):
    python, *arguments = import_torch(torch_venv(tmp_path))
    report = check_process("server: worker", *arguments, executable=python)
    assert (report.verdict, "PyTorch 1.9.0" in report.json["summary"]) == ("ok", True), report


@pytest.mark.parametrize(("target", "verdict"), [("sm_75", "ok"), ("sm_90", "broken")])
def test_gpu_code_from_outside_any_package_is_judged(tmp_path, target, verdict):
    runtime = [cudart(tmp_path / "cache", "11.8")]
    code = gpu_code(container(target))
    plugin = library(tmp_path / "cache/kernels.so", code, *runtime, *run_path(tmp_path / "cache", runtime))
    assert check_process(*import_torch(torch_venv(tmp_path), plugin)).verdict == verdict


def test_libraries_that_a_plain_program_opens_are_judged(tmp_path):
    with running(opener(tmp_path), cudart(tmp_path / "lib", "12.4")) as pid:
        assert check("--pid", pid, *T4).verdict == "ok"
        assert check("--pid", pid, "--gpu", "t4", "--driver", "470").faults == ["driver-too-old"]


def test_a_program_whose_search_path_is_not_known_still_has_its_libraries(tmp_path):
    runtime = cudart(tmp_path / "lib", "10.2")
    with running(opener(tmp_path, runtime), env={"LD_LIBRARY_PATH": runtime.parent}) as pid:
        report = check("--pid", pid, *T4, "--env", "LD_LIBRARY_PATH")
    assert (report.verdict, report.files()) == ("ok", {str(runtime.resolve())}), report


def test_its_own_variables_count_and_their_secrets_stay_out(tmp_path):
    secret = "zq81LmXv0pTt7wKe"
    runtime = cudart(tmp_path / secret, "10.2")
    env = {"LD_LIBRARY_PATH": runtime.parent, "API_TOKEN": secret, "OTHER": "plain-word-of-the-job"}
    with running(opener(tmp_path, runtime), env=env) as pid:
        assert check("--pid", pid, *T4).json["libraries"][0]["found_by"] == "LD_LIBRARY_PATH"
        for form in ("text", "json", "markdown", "html", "sarif"):
            result = gpuvet("check", "--pid", pid, "--gpu", "t4", "--driver", "390", "-v", "--format", form)
            assert result.returncode == 1
            assert [word for word in (secret, env["OTHER"]) if word in result.stdout + result.stderr] == []


@pytest.mark.skipif(not has_namespaces(), reason="needs user namespaces")
def test_a_process_with_its_own_mounts_is_judged_by_its_own_files(tmp_path):
    program = cuda_opener(tmp_path, cudnn(tmp_path / "own", "7.6.5"))
    cudnn(tmp_path / "inside", "7.4.2")
    mount = f'mount --bind {tmp_path}/inside {tmp_path}/own && exec "$0"'
    report = check_process("unshare", "-rm", "sh", "-c", mount, program)
    assert [each["version"] for each in report.json["libraries"] if each["component"] == "cudnn"] == ["7.4.2"]
    assert (report.verdict, report.json["not_checked"]) == ("ok", [])


def test_a_process_that_may_not_be_read_or_has_ended(tmp_path):
    private = "import ctypes; ctypes.CDLL(None).prctl(4, 0)"  # PR_SET_DUMPABLE, as ssh-agent sets it
    with running(empty_venv(tmp_path) / "bin/python", "-c", private + WAIT) as pid:
        result = gpuvet("check", "--pid", pid, wrapper=without_privileges())
    assert (result.returncode, "permission denied. Run gpuvet as the user who owns it" in result.stderr) == (2, True)
    result = gpuvet("check", "--pid", pid)
    assert (result.returncode, f"there is no process {pid}" in result.stderr) == (2, True)
