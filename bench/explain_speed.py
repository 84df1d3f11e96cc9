"""Times `gpuvet explain` on 10 MB and 100 MB of training log, beside `grep -ic` on the same file.

Usage: python3 bench/explain_speed.py
"""

import random
import tempfile
from pathlib import Path

from timing import GPUVET, measure


def write_log(path: Path, megabytes: int) -> None:
    numbers = random.Random(1)
    with path.open("w") as log:
        for step in range(megabytes * 10_900):
            loss = f"loss={numbers.random():.6f} lr={numbers.random():.2e} run={numbers.getrandbits(32):08x}"
            log.write(f"2025-03-01 12:00:{step % 60:02} INFO cuda:0 step {step:8} {loss} ok    \n")
        log.write("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for megabytes in (10, 100):
            path = Path(folder) / "train.log"
            write_log(path, megabytes)
            for name, command in (
                ("gpuvet explain", [GPUVET, "explain"]),
                ("grep", ["grep", "-icE", "cuda|error"]),
            ):
                best = min((measure([*command, str(path)]) for _ in range(3)), key=lambda sample: sample.seconds)
                size = path.stat().st_size / 1e6
                print(f"{size:5.0f} MB  {name:16}{best.seconds * 1000:7.0f} ms{best.mebibytes:6.0f} MiB")


if __name__ == "__main__":
    main()
