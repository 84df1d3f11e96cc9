"""The report `founding-matconvnet`, as gpuvet.exe sees it in files.

The DLLs are NVIDIA's, from JavaCPP's jars. Those have CUDA 9.2 and not the 9.0 of MATLAB R2018a, which is the same
major. MATLAB and the MEX file are stand-ins.
"""

import json
import shutil
import subprocess
import zipfile

import wine as windows
from dlls import dll
from harness import ROOT
from samples import container


def javacpp_dlls(version, *starts):
    def make(folder):
        artifact = f"-Dartifact=org.bytedeco.javacpp-presets:cuda:{version}:jar:windows-x86_64-redist"
        places = [f"-DoutputDirectory={folder}", f"-Dmaven.repo.local={folder}/repository"]
        subprocess.run(["mvn", "--quiet", "--batch-mode", "dependency:copy", artifact, *places], check=True)
        shutil.rmtree(folder / "repository")
        [path] = folder.glob("*.jar")
        with zipfile.ZipFile(path) as jar:
            for entry in jar.namelist():
                if (name := entry.rpartition("/")[2]).startswith(starts):
                    (folder / name).write_bytes(jar.read(entry))
        path.unlink()

    return windows.cached(f"windows-javacpp-{version}", starts, make)


def test_matconvnet_with_cuda_10_beside_matlab_r2018a(wine):
    programs = wine.prefix / "drive_c/Program Files"
    matlab = programs / "MATLAB/R2018a/bin/win64"
    toolkit = programs / "NVIDIA GPU Computing Toolkit/CUDA/v10.0/bin"
    shutil.copytree(javacpp_dlls("9.2-7.1-1.4.2", "cudart64", "cublas64", "cudnn64"), matlab)
    shutil.copytree(javacpp_dlls("10.0-7.4-1.4.4", "cudart64", "cublas64", "cudnn64"), toolkit)
    dll(matlab / "libmex.dll", exports={"mexPrintf": 0})
    project = wine.prefix / "drive_c/matconvnet-1.0-beta25"
    imports = {
        "libmex.dll": ["mexPrintf"],
        "cudart64_92.dll": ["cudaMalloc"],
        "cublas64_92.dll": ["cublasSgemm_v2"],
        "cudnn64_7.dll": ["cudnnCreate", "cudnnConvolutionForward"],
    }
    mex = dll(project / "matlab/mex/vl_nnconv.mexw64", imports, gpu_code=container("sm_70", "compute_70", isa="6.2"))
    shutil.copy(toolkit / "cudnn64_7.dll", mex.parent)  # As MatConvNet's instructions say.
    try:
        turing = wine.check(project, "--gpu", "rtx 2080 ti", "--driver", "417.35", path=[toolkit])
        volta = wine.check(project, "--gpu", "titan v", "--driver", "417.35", path=[toolkit])
    finally:
        for folder in (programs / "MATLAB", programs / "NVIDIA GPU Computing Toolkit", project):
            shutil.rmtree(folder)

    expected = json.loads((ROOT / "tests/reports/founding-matconvnet/expected.json").read_text())
    assert turing.faults[0] == expected["cause"], turing
    assert "MATLAB's own CUDA counts" in turing.text_of("known-issue")
    assert "R2019a" in turing.finding("known-issue")["fixes"][0]["summary"]
    versions = {each["soname"]: each["version"] for each in turing.json["libraries"]}
    assert (versions["cudart64_92.dll"], versions["cudnn64_7.dll"]) == ("9.2", "7.4.1")
    assert "cuda-9-on-turing" not in [each["rule"] for each in volta.findings]
