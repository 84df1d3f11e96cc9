"""Times `gpuvet advise`, and what `gpuvet run` adds to a command, warm.

Usage: python3 bench/remedy_speed.py PREFIX...
"""

import sys
from pathlib import Path

from timing import GPUVET, side_by_side

RUNS = 15


def main() -> None:
    machine = ["--gpu", "a100", "--driver", "580"]
    for requirements in ("torch", "mxnet==1.9.1 onnxruntime-gpu", "torch tensorflow jax cupy", "torch jax mxnet"):
        (taken,) = side_by_side([[GPUVET, "advise", *requirements.split(), *machine]], RUNS)
        print(f"{'advise ' + requirements:48}{taken.seconds * 1000:6.0f} ms")
    for prefix in map(Path, sys.argv[1:]):
        command = [str(prefix / "bin/python"), "-c", "pass"]
        bare, wrapped = side_by_side([command, [GPUVET, "run", *machine, "--force", "--", *command]], RUNS)
        print(f"{'run on ' + prefix.name + ' adds':48}{(wrapped.seconds - bare.seconds) * 1000:6.0f} ms")


if __name__ == "__main__":
    main()
