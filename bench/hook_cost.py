"""Times `python -c pass` with and without the hook of a search fix.

Usage: python3 bench/hook_cost.py VENV

VENV needs a search fix, as one with `pip install ctranslate2 nvidia-cublas-cu12` does. A linked copy gets the fix.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import GPUVET, print_table, run, side_by_side

RUNS = 51


def main() -> None:
    plain = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(dir=plain.parent) as folder:
        fixed = Path(folder) / "venv"
        subprocess.run(["cp", "-al", plain, fixed], check=True)
        run([GPUVET, "fix", str(fixed), "--apply", "--yes", "--gpu", "t4", "--driver", "580"])
        if not list(fixed.glob("lib/*/site-packages/_gpuvet_fix.pth")):
            raise SystemExit(f"{plain} needs no search fix")
        commands = [[str(venv / "bin/python"), "-c", "pass"] for venv in (plain, fixed)]
        print_table(["before the fix", "after the fix"], side_by_side(commands, RUNS))


if __name__ == "__main__":
    main()
