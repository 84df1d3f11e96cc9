"""Links the doubles of tests/doubles into libraries with NVIDIA's names."""

import os
import shutil

from harness import BUILD, Report, compile_to, gpuvet_json, with_ld_cache


def double(folder, name, soname, source=""):
    archive = ["-Wl,--whole-archive", BUILD / f"tests/lib{name}_double.a", "-Wl,--no-whole-archive"]
    return compile_to(folder / soname, source, "-shared", "-O2", f"-Wl,-soname,{soname}", *archive)


def driver(folder, release=None):
    library = double(folder, "cuda", "libcuda.so.1")
    if release:
        os.symlink(library.rename(folder / f"libcuda.so.{release}").name, library)
    return folder


def libraries(folder, cuda="10.2", cudnn=7605, cutensor=False):
    """A folder with cuBLAS and cuDNN for that CUDA."""
    major, minor = map(int, cuda.split("."))
    getters = (
        f"long cudnnGetVersion() {{ return {cudnn}; }} long cudnnGetCudartVersion() {{ return {major}0{minor}0; }}"
    )
    double(folder, "cudnn", f"libcudnn.so.{cudnn // 1000}", getters)
    if cudnn >= 8000:
        for part in (f"{kind}_{use}" for kind in ("ops", "cnn", "adv") for use in ("infer", "train")):
            compile_to(folder / f"libcudnn_{part}.so.8", getters, "-shared", "-O2", f"-Wl,-soname,libcudnn_{part}.so.8")
    double(folder, "cublas", f"libcublas.so.{cuda if major < 10 else major}")
    runtime = f"libcudart.so.{cuda if major < 11 else '11.0'}"
    compile_to(folder / runtime, "", "-shared", f"-Wl,-soname,{runtime}")
    if cutensor:
        double(folder, "cutensor", "libcutensor.so.2", "long cutensorGetVersion() { return 20002; }")
    return folder


class Probe(Report):
    def __init__(self, *arguments, **options):
        super().__init__(gpuvet_json("probe", *arguments, **options))

    def operations(self, device=0):
        return {(each["operation"], each["precision"]): each for each in self.json["probes"][device]["operations"]}

    def not_passing(self, device=0):
        operations = self.operations(device).values()
        return {each["operation"]: each["outcome"] for each in operations if each["outcome"] != "passes"}


def machine_with(folder, release, *gpus):
    """A wrapper in which NVML and libcuda are those of a driver with these GPUs, each as "8 0 FREE_MIB NAME"."""
    driver(folder, release)
    shutil.copy(BUILD / "tests/libnvidia-ml.so.1", folder)
    (folder / "nvml.txt").write_text("\n".join([release, *(f"gpu {gpu}" for gpu in gpus)]))
    return with_ld_cache(folder / "cache", [folder])
