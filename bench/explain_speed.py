"""Times `gpuvet explain` on a short report, and on 10 MB and 100 MB of training log beside `grep -ic`.

Usage: python3 bench/explain_speed.py
"""

import random
import tempfile
from pathlib import Path

from timing import GPUVET, measure, print_table, side_by_side

NVIDIA_SMI = Path(__file__).resolve().parents[1] / "tests/fixtures/h200/nvidia-smi.txt"
REPORT = """PyTorch version: 2.4.1+cu121
CUDA used to build PyTorch: 12.1
Python version: 3.11.7
Traceback (most recent call last):
  File "train.py", line 31, in <module>
RuntimeError: cuDNN version incompatibility: PyTorch was compiled against (9, 1, 0) but found runtime version (8, 9, 7).
"""


def write_log(path: Path, megabytes: int) -> None:
    numbers = random.Random(1)
    with path.open("w") as log:
        for step in range(megabytes * 10_900):
            loss = f"loss={numbers.random():.6f} lr={numbers.random():.2e} run={numbers.getrandbits(32):08x}"
            log.write(f"2025-03-01 12:00:{step % 60:02} INFO cuda:0 step {step:8} {loss} ok    \n")
        log.write("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        short = Path(folder) / "report.txt"
        short.write_text(NVIDIA_SMI.read_text() + REPORT)
        print_table(["a short report"], side_by_side([[GPUVET, "explain", str(short)]], 31))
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
