"""The machine and `probe` on Windows, with tests/doubles as DLLs."""

import pytest
from harness import Report, outline
from windows_samples import GETTERS, double, installed
from wine import EXE, compile_to, reported_path

pytestmark = pytest.mark.small


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    double(folder / "nvml.dll", "nvml")
    double(folder / "nvcuda.dll", "cuda")
    getters = 'extern "C" {' + GETTERS.format(7605, 10020).replace("int ", '[[gnu::optimize("O2")]] size_t ') + "}"
    cudnn = double(folder / "job é/cudnn64_7.dll", "cudnn", getters)
    cublas = double(folder / "job é/cublas64_10.dll", "cublas")
    source = "void cudnnCreate(void), cublasCreate_v2(void); int main(void) { cudnnCreate(); cublasCreate_v2(); }"
    compile_to(folder / "job é/program.exe", source, cudnn, cublas)
    return folder


@pytest.fixture
def machine(wine, files):
    """Installs a driver whose NVML takes these orders."""

    def with_orders(*orders, nvml_folder=wine.system32):
        (files / "nvml.txt").write_text("\n".join(orders))
        return installed(nvml_folder, files / "nvml.dll", files / "nvml.txt")

    with installed(wine.system32, files / "nvcuda.dll"):
        yield with_orders


@pytest.mark.parametrize("place", ["windows/system32", "Program Files/NVIDIA Corporation/NVSMI"])
def test_gpus_and_driver_come_from_nvml(wine, files, machine, tmp_path, place):
    with machine("566.36", "gpu 7 5 8000 Tesla T4", nvml_folder=wine.prefix / "drive_c" / place):
        report = wine.check(files / "job é/program.exe")
        wine.output(EXE, "snapshot", files / "job é/program.exe", "-o", tmp_path / "a.json")
    found = report.json["machine"]
    assert (found["platform"], [gpu["name"] for gpu in found["gpus"]]) == ("windows", ["Tesla T4"])
    assert "566.36" in str(found["driver"])
    assert report.verdict == "ok", report
    assert outline(wine.check(tmp_path / "a.json")) == outline(report)


def test_the_floor_of_a_driver_is_that_of_windows(wine, files, machine):
    # CUDA 10.2 starts at 440.33 on Linux, and at 441.22 on Windows.
    with machine("441.08", "gpu 7 5 8000 Tesla T4"):
        assert "441.22" in wine.check(files / "job é/program.exe").text_of("driver-too-old")


@pytest.mark.parametrize(("order", "word"), [("hang", "answer"), ("crash", "crash"), ("status 9", "Device Manager")])
def test_a_driver_that_fails_gets_no_advice_for_linux(wine, files, machine, order, word):
    with machine("566.36", order):
        text = wine.gpuvet("check", files / "job é/program.exe", "--driver-timeout", "3").stdout
    assert word in text
    assert not [each for each in ("sudo", "modprobe", "dmesg", "/dev/", "kernel", "libcuda", ".so") if each in text], (
        text
    )


def test_no_driver(wine, files):
    result = wine.gpuvet("check", files / "job é/program.exe")
    assert result.returncode == 3
    assert Report(wine.gpuvet_json("probe", files / "job é/program.exe")).faults == ["no-driver"]
    assert not [each for each in ("sudo", "/proc", "/sys", "libcuda") if each in result.stdout], result.stdout


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ("", {}),
        ("cudnnPoolingForward=wrong", {"pooling": "wrong-numbers"}),
        ("cudnnPoolingForward=abort", {"pooling": "crashes"}),
    ],
)
def test_probe(wine, files, machine, faults, expected):
    with machine("566.36", "gpu 7 5 8000 Tesla T4"):
        arguments = ("probe", files / "job é/program.exe", "--quick")
        report = Report(wine.gpuvet_json(*arguments, env={"DOUBLE_FAULTS": faults}))
    outcomes = {each["operation"]: each["outcome"] for each in report.json["probes"][0]["operations"]}
    assert outcomes["gemm"] == outcomes["conv-forward"] == "passes"
    assert {
        name: outcome for name, outcome in outcomes.items() if outcome not in ("passes", "library-absent")
    } == expected
    assert reported_path(files / "job é/cudnn64_7.dll") in [each["path"] for each in report.json["libraries"]]
