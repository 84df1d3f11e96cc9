"""Times `gpuvet check` beside the other ways to learn whether an environment's PyTorch can use the GPU.

Usage: python3 bench/check_speed.py PREFIX [--modules torch,jax] [--env-doctor FOLDER] [--cold] [--delay MS] [--runs N]

--delay adds that many milliseconds to each call to the file system, as on NFS or Lustre. It needs strace.
FOLDER comes from `pip install --target FOLDER env-doctor`. --cold empties the page cache before each run, as root.
"""

import argparse
import os
import tempfile
from pathlib import Path

from env_doctor_command import env_doctor
from timing import GPUVET, print_table, side_by_side


def empty_page_cache() -> None:
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")


def delayed(command: list[str], milliseconds: float) -> list[str]:
    calls = "%file,fstat,getdents64,read,pread64,lseek,close"
    injection = f"inject={calls}:delay_enter={round(milliseconds * 1000)}"
    return [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-c",
        "-o",
        os.devnull,
        f"-etrace={calls}",
        "-e",
        injection,
        *command,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="a venv or conda environment")
    parser.add_argument("--modules", default="torch")
    parser.add_argument("--env-doctor", type=Path)
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--delay", type=float)
    parser.add_argument("--runs", type=int, default=21)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    python = str(options.prefix / "bin/python")
    commands = {
        "gpuvet check": [GPUVET, "check", str(options.prefix), "--gpu", "a100", "--driver", "580"],
        f"import {options.modules}": [python, "-c", f"import {options.modules}"],
    }
    with tempfile.TemporaryDirectory() as home:
        if options.env_doctor:
            commands["collect_env"] = [python, "-m", "torch.utils.collect_env"]
            commands["env-doctor check"] = env_doctor(python, options.env_doctor.resolve(), Path(home))
        if options.delay:
            commands = {name: delayed(command, options.delay) for name, command in commands.items()}
        before_each = empty_page_cache if options.cold else lambda: None
        print_table(commands, side_by_side(list(commands.values()), options.runs, before_each))


if __name__ == "__main__":
    main()
