import subprocess

import pytest
from harness import CXX, compile_to, gpuvet, gpuvet_json, library, site
from real.cache import package
from real.lab import nvidia_files_in

small = pytest.mark.small

KERNEL = """
__global__ void fill(float* values) { values[0] = 1; }
int main() { fill<<<1, 1>>>(nullptr); return cudaDeviceSynchronize(); }
"""

# Calls the functions named by its arguments, then prints its maps.
CUDNN_PROGRAM = r"""
#include <dlfcn.h>
#include <stdio.h>
long cudnnGetVersion(void);
int main(int count, char** names) {
  printf("%ld\n", cudnnGetVersion());
  for (int i = 1; i < count; ++i) printf("%d\n", ((int (*)(void))dlsym(RTLD_DEFAULT, names[i]))());
  FILE* maps = fopen("/proc/self/maps", "r");
  for (int c; (c = getc(maps)) != EOF;) putchar(c);
}
"""


def nvcc(toolkit, *arguments):
    home = site(package(toolkit)) / "nvidia/cu13"
    subprocess.run([home / "bin/nvcc", "-ccbin", CXX, f"-L{home}/lib", *arguments], check=True)


def kernel_program(lab, toolkit, *targets):
    """Compiled and linked in two steps, so that nvcc's link step adds its own empty cubin."""
    (lab.folder / "kernel.cu").write_text(KERNEL)
    nvcc(toolkit, "-c", lab.folder / "kernel.cu", "-o", lab.folder / "kernel.o", *(f"-gencode={t}" for t in targets))
    nvcc(toolkit, lab.folder / "kernel.o", "-o", lab.folder / "kernel")
    return lab.folder / "kernel"


def cudnn_program(lab, folder, tags="--disable-new-dtags"):
    front = next(folder.glob("libcudnn.so.?"))
    return compile_to(lab.folder / "program", CUDNN_PROGRAM, front, "-ldl", f"-Wl,{tags},-rpath,{folder}")


def wheel_cudnn():
    return site(package("torch-cu130")) / "nvidia/cudnn/lib"


@small
def test_a_program_with_only_ptx_for_the_gpu(lab):
    program = kernel_program(lab, "nvcc", "arch=compute_75,code=compute_75")
    for gpu in ("a100", "t4"):
        report = lab.check(program, gpu=gpu)
        assert (report.verdict, report.codes) == ("degraded", ["jit-only"])
    assert gpuvet(program, "--gpu", "a100", "--driver", "580", "--strict").returncode == 1
    assert lab.check(program, driver="570").codes == ["driver-too-old"]


@small
def test_a_program_with_ptx_newer_than_the_driver(lab):
    program = kernel_program(lab, "nvcc-13.2", "arch=compute_75,code=compute_75", "arch=compute_90,code=sm_90")
    report = lab.check(program)
    assert (report.verdict, report.faults) == ("broken", ["ptx-too-new"])
    assert lab.check(program, gpu="h100").codes == ["minor-version-compat"]
    assert lab.check(program, driver="595").faults == ["jit-only"]


@small
def test_inspect_shows_the_variants_that_nvcc_made(lab):
    targets = ["arch=compute_90a,code=sm_90a", "arch=compute_100f,code=sm_100f", "arch=compute_120a,code=compute_120a"]
    (file,) = gpuvet_json("inspect", kernel_program(lab, "nvcc", *targets))["files"]
    assert (file["sass"], file["ptx"], file["ptx_isa"], file["cuda"]) == (
        ["75", "90a", "100f"],
        ["120a"],
        "9.0",
        "13.0",
    )


@small
def test_shadowing_that_ldd_cannot_see(lab):
    program = cudnn_program(lab, wheel_cudnn())
    env = {"LD_LIBRARY_PATH": package("cudnn-9.2.1") / "lib"}
    real = lab.run(program, "cudnnOpsVersionCheck", "cudnnCnnVersionCheck", env=env).stdout
    assert real.startswith("90201\n")
    report = lab.check(program, env=env)
    assert nvidia_files_in(real) <= report.files()
    assert report.codes[0] == "library-shadowed"
    assert all(
        part in report.text_of("library-shadowed") for part in ("9.19.0: libcudnn.so.9", "9.2.1: libcudnn_graph")
    )
    assert lab.check(program).codes == []


@small
def test_a_complete_other_cudnn_that_wins_is_a_note(lab):
    program = cudnn_program(lab, wheel_cudnn(), "--enable-new-dtags")
    env = {"LD_LIBRARY_PATH": package("cudnn-9.2.1") / "lib"}
    report = lab.check(program, env=env)
    assert (report.verdict, len(report.codes), report.faults) == ("ok", 1, [])
    assert nvidia_files_in(lab.run(program, "cudnnOpsVersionCheck", env=env).stdout) <= report.files()


def test_mixed_cudnn_8(lab):
    odd = package("cudnn-8.2.1") / "lib/libcudnn_ops_infer.so.8"
    folder = lab.gather("mixed", *package("cudnn-8.9.7").glob("lib/*.so.8"), odd)
    program = cudnn_program(lab, folder)
    assert "undefined symbol" in lab.run(program, "cudnnCnnTrainVersionCheck").stderr
    report = lab.check(program)
    assert (report.verdict, report.faults) == ("broken", ["cudnn-mixed"])
    assert "8.2.1: libcudnn_ops_infer.so.8" in report.text_of("cudnn-mixed")


@pytest.mark.parametrize(("most", "other"), [("torch-cu130", "torch-cu128"), ("torch-cu128", "torch-cu130")])
def test_mixed_cudnn_9_has_no_undefined_symbol(lab, most, other):
    files = [
        *site(package(most)).glob("nvidia/cudnn/lib/*.so.9"),
        site(package(other)) / "nvidia/cudnn/lib/libcudnn_ops.so.9",
    ]
    program = cudnn_program(lab, lab.gather("mixed", *files))
    assert lab.run(program, "cudnnOpsVersionCheck").stdout.splitlines()[1] == "1002"
    report = lab.check(program)
    assert (report.verdict, report.faults) == ("broken", ["cudnn-mixed"])
    assert ": libcudnn_ops.so.9 in" in report.text_of("cudnn-mixed")


@pytest.mark.parametrize(
    ("release", "part"),
    [("cudnn-8.9.7", "libcudnn_ops_infer.so.8"), pytest.param("cudnn-9.2.1", "libcudnn_graph.so.9", marks=small)],
)
def test_a_front_library_without_its_parts(lab, release, part):
    program = cudnn_program(lab, lab.gather("lone", *package(release).glob("lib/libcudnn.so.?")))
    assert lab.run(program).returncode != 0
    report = lab.check(program)
    assert (report.verdict, report.faults[0]) == ("broken", "library-missing")
    assert part in report.text_of("library-missing")


def test_a_folder_of_cuda_libraries(lab):
    assert lab.check(package("toolkit-11.2") / "lib").verdict == "ok"
    assert lab.check(package("toolkit-10.2"), gpu="a100").faults == ["jit-only"]
    assert lab.check(package("toolkit-11.2"), driver="440", gpu="v100").faults == ["driver-too-old"]


def build_with_nvcc(lab, source, *flags):
    (lab.folder / "source.cu").write_text(source)
    nvcc("nvcc", lab.folder / "source.cu", "-o", lab.folder / "program", *flags)
    return lab.folder / "program"


@small
@pytest.mark.parametrize(("ptx", "faults"), [("75", ["jit-only"]), ("90", ["gpu-too-old"])])
def test_relocatable_code_with_only_ptx(lab, ptx, faults):
    program = build_with_nvcc(lab, KERNEL, "-rdc=true", f"-gencode=arch=compute_{ptx},code=compute_{ptx}")
    assert lab.check(program).faults == faults


@small
@pytest.mark.parametrize("flags", [[], ["-arch=sm_90"], ["-arch=compute_75"]])
def test_a_source_without_kernels_needs_no_gpu_code(lab, flags):
    program = build_with_nvcc(lab, "int main() { int count; return cudaGetDeviceCount(&count); }", *flags)
    assert lab.check(program).verdict == "ok"


@small
def test_sources_built_for_different_gpus(lab):
    (lab.folder / "other.cu").write_text("__global__ void other() {}")
    nvcc("nvcc", "-c", lab.folder / "other.cu", "-o", lab.folder / "other.o", "-gencode=arch=compute_80,code=sm_80")
    program = build_with_nvcc(lab, KERNEL, lab.folder / "other.o", "-gencode=arch=compute_90,code=sm_90")
    for gpu, verdict in (("a100", "degraded"), ("h100", "degraded"), ("b200", "broken")):
        assert lab.check(program, gpu=gpu).verdict == verdict


@small
def test_a_shared_library_that_calls_what_its_cudnn_lacks(lab):
    old = package("cudnn-9.2.1") / "lib"
    source = "void cudnnBackendPopulateCudaGraph(void), from_host(void); void f(void) { from_host(); %s }"
    for call, faults in (("", []), ("cudnnBackendPopulateCudaGraph();", ["library-too-old"])):
        plugin = library(lab.folder / "libplugin.so", source % call, old / "libcudnn.so.9", f"-Wl,-rpath,{old}")
        assert lab.check(plugin).faults == faults
