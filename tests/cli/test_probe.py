"""`probe` against the doubles, which can be told to fail like each founding report."""

import json

import gpu_doubles
import pytest
from gpu_doubles import Probe
from harness import ROOT, gpuvet


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("doubles")
    gpu_doubles.driver(root / "driver")
    gpu_doubles.libraries(root / "usual", cutensor=True)
    gpu_doubles.libraries(root / "cuda-9", "9.0", 7402, cutensor=True)
    return root


@pytest.fixture
def probe(folders):
    def run(faults="", *arguments, libraries="usual", **settings):
        env = {"LD_LIBRARY_PATH": folders / "driver", "DOUBLE_FAULTS": faults}
        env |= {f"DOUBLE_{name.upper()}": value for name, value in settings.items()}
        return Probe(folders / libraries, *(arguments or ["--quick"]), env=env)

    return run


def test_a_sound_stack_passes_everything_and_is_timed(probe):
    report = probe("", "--timeout", "60")
    assert (report.verdict, report.findings, report.not_passing()) == ("ok", [], {})
    on_a_real_gpu = json.loads((ROOT / "tests/fixtures/h200/probe.json").read_text())
    assert list(report.operations()) == [(each["operation"], each["precision"]) for each in on_a_real_gpu]
    assert all(each["gflops"] > 0 for (name, _), each in report.operations().items() if name.endswith("-speed"))
    assert report.json["probes"][0]["first_result_milliseconds"] is not None


@pytest.mark.parametrize(
    ("fault", "operation", "outcome", "detail"),
    [
        ("cudnnConvolutionBackwardFilter=status:8", "conv-filter-gradient", "fails", "CUDNN_STATUS_EXECUTION_FAILED"),
        ("cudnnConvolutionForward=wrong", "conv-forward", "wrong-numbers", "1 of 4608 numbers"),
        ("cudnnPoolingForward=idle", "pooling", "wrong-numbers", "never written"),
        ("cudnnActivationForward=abort", "activation", "crashes", "Aborted, after it said: the double gives up"),
        ("cudnnActivationForward=exit", "activation", "crashes", "exit status 0"),
        ("cudnnBatchNormalizationForwardTraining=hang", "batch-norm-training", "hangs", "no answer in 1.5 s"),
        ("cudnnConvolutionForward=sticky:8", "conv-forward", "fails", "CUDNN_STATUS_EXECUTION_FAILED"),
        ("cublasSgemm_v2=status:13", "gemm", "fails", "CUBLAS_STATUS_EXECUTION_FAILED"),
    ],
)
def test_one_fault_does_not_lose_the_other_operations(probe, fault, operation, outcome, detail):
    report = probe(fault, "--quick", "--timeout", "1.5")
    assert (report.verdict, report.codes, report.not_passing()) == (
        "broken",
        ["operation-failed"],
        {operation: outcome},
    )
    assert detail in report.text_of("operation-failed")


@pytest.mark.parametrize(
    "fault", ["cuModuleLoadData=status:222", "cutensorContract=status:8", "cublasSgemmEx=status:13"]
)
def test_what_the_gpu_can_do_without_only_degrades(probe, fault):
    assert probe(fault).verdict == "degraded"


def test_matconvnet_on_turing_fails_only_its_first_calls(probe):
    faults = "cudnnConvolutionForward=first:8 cublasSgemm_v2=first:13"
    report = probe(faults, libraries="cuda-9", gpus="75 GeForce RTX 2080 Ti")
    assert {name for name, outcome in report.not_passing().items() if outcome == "first-call-fails"} == {
        "conv-forward",
        "gemm",
    }
    causes = [each["evidence"][-1] for each in report.findings if each["rule"] == "first-call"]
    assert (report.verdict, ["cause: CUDA 9.0 predates" in each for each in causes]) == ("degraded", [True, True])
    warm_ups = [each["fixes"][0]["summary"] for each in report.findings if each["rule"] == "first-call"]
    assert ["cublasSgemm_v2" in warm_ups[0], "cudnnConvolutionForward" in warm_ups[1]] == [True, True]


def test_a_feared_issue_that_does_not_show_becomes_a_note(probe):
    report = probe(libraries="cuda-9")
    severities = {each["rule"]: each["severity"] for each in report.findings}
    assert severities == {"batch-norm-epsilon-limit": "warning", "status": "warning", "cuda-9-on-turing": "note"}
    assert report.not_passing() == {"batch-norm-epsilon": "fails"}


def test_dl4js_batch_norm(probe):
    report = probe("cudnnBatchNormalizationForwardInference=status:3")
    assert set(report.not_passing()) == {"batch-norm-inference", "batch-norm-epsilon"}
    assert "CUDNN_STATUS_BAD_PARAM" in report.text_of("operation-failed")


def test_matconvnet_on_pascal_finds_its_memory_taken(probe):
    report = probe("cudnnCreate=status:1", gpus="61 GeForce GTX 1080 Ti", free_mib=90)
    assert (report.verdict, report.codes) == ("unknown", ["out-of-memory"])
    assert set(report.not_passing().values()) == {"memory-taken"}
    assert probe("cudnnCreate=status:1").not_passing()["pooling"] == "not-run"


def test_each_gpu_is_probed_by_itself(probe):
    report = probe("cudnnPoolingForward=wrong", gpus="75 Tesla T4,70 Tesla V100", sound_device=0)
    assert (report.not_passing(0), report.not_passing(1)) == ({}, {"pooling": "wrong-numbers"})
    assert (report.verdict, report.finding("operation-failed")["gpu"]) == ("degraded", "Tesla V100")


@pytest.mark.parametrize(
    ("status", "code"), [(100, "no-driver"), (803, "driver-library-mismatch"), (804, "forward-compat-unsupported")]
)
def test_a_driver_that_does_not_start(probe, status, code):
    report = probe(f"cuInit=status:{status}")
    assert (report.verdict, report.faults) == ("broken", [code])


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_every_form_shows_the_operations(folders, form):
    env = {"LD_LIBRARY_PATH": folders / "driver", "DOUBLE_FAULTS": "cudnnPoolingForward=wrong"}
    result = gpuvet("probe", folders / "usual", "--quick", "--format", form, env=env)
    assert "float: WRONG NUMBERS" in result.stdout
    assert "probing GPU 0" in result.stderr


def test_a_busy_gpu_and_a_predicted_wait_are_no_failures(probe):
    assert probe("cuDevicePrimaryCtxRetain=status:46").verdict == "unknown"
    report = probe("cudnnCreate=hang", "--quick", "--timeout", "1.5", gpus="80 A100")
    assert (report.verdict, report.codes) == ("degraded", ["gpu-too-new"])
    assert "compiling PTX" in str(report)


def test_a_known_issue_explains_only_its_own_symptom(probe):
    report = probe("cudnnPoolingForward=wrong", libraries="cuda-9")
    assert "cause: not known" in report.findings[0]["evidence"]


def test_a_missing_symbol_is_not_taken_for_missing_memory(folders, tmp_path):
    gpu_doubles.libraries(tmp_path)
    gpu_doubles.double(tmp_path, "cublas", "libcublas.so.10", "extern int cudaMallocAsync; int* p = &cudaMallocAsync;")
    report = Probe(tmp_path, "--quick", env={"LD_LIBRARY_PATH": folders / "driver", "DOUBLE_FREE_MIB": 90})
    assert report.not_passing()["cublas-handle"] == "fails"


def test_a_switch_that_forbids_ptx_is_named(probe):
    assert "CUDA_DISABLE_" in probe("cuModuleLoadData=status:223").text_of("operation-failed")
