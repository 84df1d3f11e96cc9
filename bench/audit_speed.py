"""Times `gpuvet audit` beside `unzip -t` on the same wheel, both warm.

Usage: python3 bench/audit_speed.py WHEEL
"""

import statistics
import sys
from pathlib import Path

from check_speed import GPUVET, measure

RUNS = 3


def main() -> None:
    wheel = sys.argv[1]
    commands = {"gpuvet audit": [str(GPUVET), "audit", wheel], "unzip -t": ["unzip", "-tq", wheel]}
    # The commands take turns, and the first round only warms the caches.
    rounds = [[measure(command) for command in commands.values()] for _ in range(RUNS + 1)][1:]
    print(f"{Path(wheel).name}: {Path(wheel).stat().st_size / 1e6:.0f} MB")
    for name, samples in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds = statistics.median(each.seconds for each in samples)
        print(f"{name:16}{seconds:6.1f} s{max(each.mebibytes for each in samples):6.0f} MiB")


if __name__ == "__main__":
    main()
