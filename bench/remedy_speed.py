"""Times `gpuvet advise`, and what `gpuvet run` adds to a command, warm.

Usage: python3 bench/remedy_speed.py PREFIX...
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

GPUVET = str(Path(__file__).resolve().parents[1] / "build/release/gpuvet")
RUNS = 15


def milliseconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=False)
    return (time.perf_counter() - start) * 1000


def medians(*commands: list[str]) -> list[float]:
    # The commands take turns, and the first round only warms the caches.
    rounds = [[milliseconds(command) for command in commands] for _ in range(RUNS + 1)][1:]
    return [statistics.median(samples) for samples in zip(*rounds, strict=True)]


def main() -> None:
    machine = ["--gpu", "a100", "--driver", "580"]
    for requirements in ("torch", "mxnet==1.9.1 onnxruntime-gpu", "torch tensorflow jax cupy", "torch jax mxnet"):
        (taken,) = medians([GPUVET, "advise", *requirements.split(), *machine])
        print(f"{'advise ' + requirements:48}{taken:6.0f} ms")
    for prefix in map(Path, sys.argv[1:]):
        command = [str(prefix / "bin/python"), "-c", "pass"]
        bare, wrapped = medians(command, [GPUVET, "run", *machine, "--force", "--", *command])
        print(f"{'run on ' + prefix.name + ' adds':48}{wrapped - bare:6.0f} ms")


if __name__ == "__main__":
    main()
