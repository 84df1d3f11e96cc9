"""Runs a command where the aarch64 program can be started like any other, through qemu-user.

Usage: emulated.py PROGRAM FOLDER -- COMMAND...   FOLDER is made, and can then serve as GPUVET_BUILD.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

LIBRARIES = "/usr/aarch64-linux-gnu/lib"
# An ELF file for machine 0xb7, as the kernel's binfmt_misc is told.
RULE = rf":aarch64:M:18:\xb7\x00::{shutil.which('qemu-aarch64')}:F"
REGISTER = 'mount -t binfmt_misc none /proc/sys/fs/binfmt_misc && printf %s "$0" >/proc/sys/fs/binfmt_misc/register'


def main(program: str, folder: str, _: str, *command: str) -> None:
    Path(folder).mkdir(parents=True)
    # The tests clear the environment, so the copy has to find the C library for aarch64 by itself.
    copy = shutil.copy(program, folder)
    subprocess.run(["patchelf", "--set-interpreter", f"{LIBRARIES}/ld-linux-aarch64.so.1", copy], check=True)
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", LIBRARIES, copy], check=True)
    # In a user namespace, so that the rule holds for this command only.
    os.execvp("unshare", ["unshare", "-rm", "sh", "-c", f'{REGISTER} && exec "$@"', RULE, *command])


if __name__ == "__main__":
    main(*sys.argv[1:])
