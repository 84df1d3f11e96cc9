"""Puts faults that show without a GPU into PyTorch's stack, and compares PyTorch, gpuvet, env-doctor and cuda-doctor.

Usage: python3 bench/check_accuracy.py ENV_DOCTOR CUDA_DOCTOR OLD_CUDNN OLD_CUDART STUB

Run it with a Python that has PyTorch for CUDA 13 from wheels; its own files are not changed. ENV_DOCTOR comes from
`pip install --target ENV_DOCTOR env-doctor`, and CUDA_DOCTOR likewise. OLD_CUDNN is a folder with an earlier cuDNN 9's
libcudnn.so.9 and libcudnn_graph.so.9, OLD_CUDART the file of CUDA 12's runtime, and STUB a folder with a toolkit's stub
as libcuda.so.1. A CUDA in ld.so.cache would make up for the deleted files.
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import CompletedProcess

from env_doctor_command import env_doctor
from timing import GPUVET

START = """
import torch
torch.backends.cudnn.version()
try:
    torch.cuda.init()
except RuntimeError as error:
    if "Found no NVIDIA driver" not in str(error):
        raise
"""


def without(name: str, folder: Path) -> dict[str, str]:
    """Puts a copy of the packages, made of links, first on Python's path, and deletes one library from it."""
    torch = importlib.util.find_spec("torch")
    assert torch and torch.origin, "this Python has no PyTorch"
    site = Path(torch.origin).parents[1]
    folder.mkdir()
    subprocess.run(["cp", "-as", site / "torch", *site.glob("torch-*"), *site.glob("nvidia*"), folder], check=True)
    (folder / name).unlink()
    return {"PYTHONPATH": str(folder)}


def misnamed(old_cudart: Path, folder: Path) -> Path:
    """A folder in which CUDA 12's runtime answers to the name of CUDA 13's, as forums often advise."""
    folder.mkdir()
    (folder / "libcudart.so.13").symlink_to(old_cudart)
    return folder


def cases(old_cudnn: Path, old_cudart: Path, stub: Path, scratch: Path) -> dict[str, dict[str, str]]:
    def first_on_path(folder: Path) -> dict[str, str]:
        return {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")}

    return {
        "a sound stack": {},
        "an older cuDNN on LD_LIBRARY_PATH": first_on_path(old_cudnn),
        "an older cuDNN in LD_PRELOAD": {"LD_PRELOAD": f"{old_cudnn}/libcudnn.so.9"},
        "CUDA 12's runtime linked to the name of CUDA 13's": first_on_path(misnamed(old_cudart, scratch / "link")),
        "a stub libcuda on LD_LIBRARY_PATH": first_on_path(stub),
        "a library of PyTorch deleted": without("torch/lib/libc10_cuda.so", scratch / "own"),
        "a part of cuDNN deleted": without("nvidia/cudnn/lib/libcudnn_graph.so.9", scratch / "graph"),
    }


def cuda_doctor(python: str, folder: Path) -> list[str]:
    """Its command line. Release 0.2.0 has no code that uses the network, and writes no file."""
    start = f"import sys; sys.path.insert(0, {str(folder)!r}); from cuda_doctor.cli import main; main()"
    return [python, "-c", start, "diagnose"]


def last_words(result: CompletedProcess[str]) -> str:
    return f"ends with status {result.returncode}: {result.stderr.strip()[-200:]!r}"


def env_doctor_says(result: CompletedProcess[str]) -> str:
    if not result.stdout:
        return last_words(result)
    report = json.loads(result.stdout)
    torch = report["checks"]["libraries"]["torch"]
    issues = [issue for each in [*report["checks"].values(), torch] if each for issue in each.get("issues", [])]
    return f"{report['status']}: {issues}; torch is {torch['status']}: {torch['recommendations']}"


def cuda_doctor_says(result: CompletedProcess[str]) -> str:
    if not result.stdout:
        return last_words(result)
    report = json.loads(result.stdout)
    found = [(each["code"], each["title"], each["evidence"]) for each in report["diagnoses"] + report["issues"]]
    return "\n              ".join([report["summary"]["status"], *map(str, found)])


def answers(variables: dict[str, str], env_command: list[str], cuda_command: list[str]) -> list[str]:
    def run(*command: str) -> CompletedProcess[str]:
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)

    real = run(sys.executable, "-c", START)
    ours = json.loads(run(GPUVET, "check", sys.executable, "--import", "torch", "--format", "json").stdout)
    return [
        "PyTorch     " + ("starts" if real.returncode == 0 else last_words(real)),
        f"gpuvet      {ours['verdict']}: {[each['code'] for each in ours['findings']]}",
        f"env-doctor  {env_doctor_says(run(*env_command, '--json'))}",
        f"cuda-doctor {cuda_doctor_says(run(*cuda_command, '--format', 'json'))}",
    ]


def main() -> None:
    env_folder, cuda_folder, old_cudnn, old_cudart, stub = (Path(each).resolve() for each in sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        doctors = env_doctor(sys.executable, env_folder, Path(scratch)), cuda_doctor(sys.executable, cuda_folder)
        named = cases(old_cudnn, old_cudart, stub, Path(scratch))
        for name, lines in zip(named, pool.map(lambda each: answers(each, *doctors), named.values()), strict=True):
            print(name, *lines, sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
