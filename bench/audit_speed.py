"""Times `gpuvet audit` beside `unzip -t` on the same wheel, both warm.

Usage: python3 bench/audit_speed.py WHEEL
"""

import sys
from pathlib import Path

from timing import GPUVET, side_by_side


def main() -> None:
    wheel = sys.argv[1]
    commands = {"gpuvet audit": [GPUVET, "audit", wheel], "unzip -t": ["unzip", "-tq", wheel]}
    print(f"{Path(wheel).name}: {Path(wheel).stat().st_size / 1e6:.0f} MB")
    for name, result in zip(commands, side_by_side(list(commands.values()), runs=3), strict=True):
        print(f"{name:16}{result.seconds:6.1f} s{result.mebibytes:6.0f} MiB")


if __name__ == "__main__":
    main()
