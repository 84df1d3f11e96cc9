"""Puts faults that show without a GPU into PyTorch's stack, and compares the real process, gpuvet and env-doctor.

Usage: python3 bench/check_accuracy.py ENV_DOCTOR OLD_CUDNN STUB

Run it with a Python that has PyTorch from wheels; its own files are not changed. ENV_DOCTOR comes from
`pip install --target ENV_DOCTOR env-doctor`. OLD_CUDNN is a folder with an earlier cuDNN 9's libcudnn.so.9 and
libcudnn_graph.so.9, and STUB one with a toolkit's stub as libcuda.so.1. A CUDA in ld.so.cache would make up for
the deleted file.
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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
    next(folder.glob(f"nvidia/*/lib/{name}")).unlink()
    return {"PYTHONPATH": str(folder)}


def cases(old_cudnn: Path, stub: Path, scratch: Path) -> dict[str, dict[str, str]]:
    search = os.environ.get("LD_LIBRARY_PATH", "")
    return {
        "a sound stack": {},
        "an older cuDNN on LD_LIBRARY_PATH": {"LD_LIBRARY_PATH": f"{old_cudnn}:{search}"},
        "an older cuDNN in LD_PRELOAD": {"LD_PRELOAD": f"{old_cudnn}/libcudnn.so.9"},
        "a stub libcuda on LD_LIBRARY_PATH": {"LD_LIBRARY_PATH": f"{stub}:{search}"},
        "a part of cuDNN deleted": without("libcudnn_graph.so.9", scratch / "graph"),
    }


def answers(variables: dict[str, str], doctor: list[str]) -> list[str]:
    def run(*command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)

    real = run(sys.executable, "-c", START)
    ours = json.loads(run(GPUVET, "check", sys.executable, "--import", "torch", "--format", "json").stdout)
    said = run(*doctor, "--json")
    theirs = json.loads(said.stdout or json.dumps({"status": said.stderr[-200:], "checks": {}}))
    checks = [*theirs["checks"].values(), theirs["checks"].get("libraries", {}).get("torch")]
    issues = [issue for each in checks if each for issue in each.get("issues", [])]
    return [
        "PyTorch     " + ("starts" if real.returncode == 0 else f"fails: {real.stderr.strip()[-200:]!r}"),
        f"gpuvet      {ours['verdict']}: {[each['code'] for each in ours['findings']]}",
        f"env-doctor  {theirs['status']}: {issues}",
    ]


def main() -> None:
    folder, old_cudnn, stub = (Path(each).resolve() for each in sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        doctor = env_doctor(sys.executable, folder, Path(scratch))
        named = cases(old_cudnn, stub, Path(scratch))
        for name, lines in zip(named, pool.map(lambda each: answers(each, doctor), named.values()), strict=True):
            print(name, *lines, sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
