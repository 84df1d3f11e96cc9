"""libgpuvet as it is installed, through the examples and a host with many threads."""

import os
import subprocess

import gpu_doubles
import pytest
from harness import BUILD, ROOT, run

LAYERS = ["convolution", "batch norm", "pooling"]


def shell(command, **env):
    return subprocess.run(
        command, shell=True, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | env
    ).stdout


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    shell(f"cmake --install '{BUILD}' --prefix {root}/elsewhere && mv {root}/elsewhere {root}/prefix")
    shell(f"cmake -G Ninja -S '{ROOT}/examples' -B {root}/examples -DCMAKE_PREFIX_PATH={root}/prefix")
    shell(f"cmake --build {root}/examples")
    gpu_doubles.driver(root / "driver", "470.82.01")
    gpu_doubles.libraries(root / "10.2")
    return root


def layers(root, cache, faults="", cudnn="10.2/libcudnn.so.7", **env):
    env |= {"LD_LIBRARY_PATH": root / "driver", "DOUBLE_FAULTS": faults, "XDG_CACHE_HOME": cache}
    result = run([root / "examples/guarded_layers", *([root / cudnn] if cudnn else [])], env=env)
    lines = result.stderr.splitlines()
    return result, [name for name in LAYERS if f"{name}: cuDNN" in lines], [each for each in lines if "warning" in each]


@pytest.mark.parametrize("can_probe", [True, False])
@pytest.mark.parametrize(
    ("faults", "with_cudnn"),
    [
        ("", LAYERS),
        ("cudnnConvolutionForward=first:8 cudnnPoolingForward=first:8", LAYERS),
        ("cudnnBatchNormalizationForwardInference=status:3", ["convolution", "pooling"]),
    ],
)
def test_the_numbers_are_the_same_with_a_working_a_failing_and_no_cudnn(root, tmp_path, faults, with_cudnn, can_probe):
    expected, used, warnings = layers(root, tmp_path, cudnn=None)
    assert (len(set(expected.stdout.split())) > 5, used, len(warnings)) == (True, [], 1)
    result, used, warnings = layers(root, tmp_path, faults, **({} if can_probe else {"GPUVET_PROGRAM": "/absent"}))
    assert (result.stdout, used, len(warnings)) == (expected.stdout, with_cudnn, len(LAYERS) - len(with_cudnn))
    assert all("batch norm" in each and "CUDNN_STATUS_BAD_PARAM" in each for each in warnings)


@pytest.mark.parametrize("fault", ["wrong", "abort"])
def test_the_probe_keeps_the_host_from_what_it_could_not_notice_or_survive(root, tmp_path, fault):
    result, used, warnings = layers(root, tmp_path, f"cudnnPoolingForward={fault}")
    assert (result.stdout, used, len(warnings)) == (layers(root, tmp_path, cudnn=None)[0].stdout, LAYERS[:2], 1)


def test_the_warning_names_the_cause(root, tmp_path):
    gpu_doubles.libraries(root / "9.0", "9.0", 7402)
    (warning,) = layers(
        root,
        tmp_path,
        "cudnnConvolutionForward=status:8",
        "9.0/libcudnn.so.7",
        LD_PRELOAD=root / "9.0/libcudart.so.9.0",
    )[2]
    assert "CUDA 9.0 predates the Tesla T4" in warning


def test_running_out_of_memory_is_no_reason_to_fall_back(root, tmp_path):
    result, _, warnings = layers(root, tmp_path, "cudnnConvolutionForward=status:2")
    assert (result.returncode, result.stderr, warnings, list(tmp_path.iterdir())) == (1, "std::bad_alloc\n", [], [])


def test_results_are_cached_until_a_library_changes(root, tmp_path):
    assert layers(root, tmp_path, "cudnnPoolingForward=wrong")[1] == LAYERS[:2]
    assert layers(root, tmp_path)[1] == LAYERS[:2]
    (root / "10.2/libcudnn.so.7").touch()
    assert layers(root, tmp_path)[1] == LAYERS


@pytest.mark.parametrize(
    ("built", "loaded", "findings"),
    [
        (("11020", "8100"), 8201, []),  # MXNet warns about this.
        (("11070", "8400"), 8401, ["note[minor-version-compat]"]),  # Paddle calls this serious...
        (("11070", "8400"), 8100, ["warning[library-too-old]", "note[minor-version-compat]"]),  # ...but this is.
        (("12010", "0"), 8201, ["error[driver-too-old]", "note[cuda-major-mismatch]"]),
    ],
)
def test_the_start_up_check_on_the_founding_reports(root, tmp_path, built, loaded, findings):
    cudnn = gpu_doubles.libraries(tmp_path, "11.2", loaded) / "libcudnn.so.8"
    result = run([root / "examples/startup_check", *built, cudnn], env={"LD_LIBRARY_PATH": root / "driver"})
    assert [
        line.split(":")[0]
        for line in result.stdout.splitlines()
        if "]: " in line and "no-driver" not in line and "hidden" not in line
    ] == findings
    assert (result.returncode, result.stderr) == (int("error" in "".join(findings)), "")


def test_many_threads(root, tmp_path):
    env = {"LD_LIBRARY_PATH": root / "driver", "XDG_CACHE_HOME": tmp_path, "GPUVET_PROGRAM": BUILD / "gpuvet"}
    result = run([BUILD / "tests/guard_host", root / "10.2/libcudnn.so.7"], env=env)
    assert (dict(line.split(" ", 1) for line in result.stdout.splitlines()), result.stderr) == (
        {
            "warnings": "1",
            "warm-ups": "2",
            "explained": "8",
            "allowed": "101110",
            "allocations": "0",
            "bad-call": "cannot check /no/such: there is no such file or folder",
            "null": "044",
        },
        "",
    )


@pytest.mark.parametrize(("name", "option"), [("libgpuvet.so", "--dynamic"), ("libgpuvet.a", "--extern-only")])
def test_only_its_own_symbols_are_exported(root, name, option):
    listing = shell(f"nm --defined-only {option} {root}/prefix/lib*/{name}")
    symbols = [line.split()[2] for line in listing.splitlines() if len(line.split()) == 3]
    assert "gpuvet_guard_allows" in symbols
    assert [each for each in symbols if not each.startswith("gpuvet_")] == []


@pytest.mark.parametrize("kind", ["shared", "static"])
def test_pkg_config(root, tmp_path, kind):
    (folder,) = (root / "prefix").glob("lib*/pkgconfig")
    flags = shell("pkg-config --cflags --libs --static gpuvet", PKG_CONFIG_PATH=str(folder)).strip()
    flags = flags.replace("-lgpuvet", "-l:libgpuvet.a" if kind == "static" else f"-lgpuvet -Wl,-rpath,{folder.parent}")
    shell(f"${{CC:-cc}} -std=c99 -pedantic -Werror '{ROOT}/examples/startup_check.c' -o {tmp_path}/check {flags}")
    result = run([tmp_path / "check", "12010", "0"], env={"LD_LIBRARY_PATH": root / "driver"})
    assert result.stdout.startswith("broken: check")


def test_trouble_that_passes_does_not_turn_cudnn_off(root, tmp_path):
    result, _, warnings = layers(root, tmp_path, "cudnnCreate=status:1", DOUBLE_FREE_MIB=90)
    assert (result.stderr, warnings) == ("std::bad_alloc\n", [])
    assert layers(root, tmp_path, "cudnnCreate=status:4")[1] == []
    assert layers(root, tmp_path, GPUVET_PROGRAM="/bin/false")[1] == LAYERS
    assert layers(root, tmp_path)[1] == LAYERS
