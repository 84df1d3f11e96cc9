"""Runs a command where aarch64 programs can be started like any other, through qemu-user.

Usage: emulated.py [--system FOLDER] COMMAND...

With --system, the aarch64 programs and libraries in FOLDER lie over those of /usr. The shell, the loader, ldconfig and
Python are then those of an Arm machine, while the compilers still run at full speed.
"""

import argparse
import os
import shlex
import shutil

# An ELF file for machine 0xb7, as the kernel's binfmt_misc is told.
RULE = rf":aarch64:M:18:\xb7\x00::{shutil.which('qemu-aarch64')}:F"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--system")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    steps = [
        "mount -t binfmt_misc none /proc/sys/fs/binfmt_misc",
        f"printf %s {shlex.quote(RULE)} >/proc/sys/fs/binfmt_misc/register",
    ]
    if options.system:
        system = shlex.quote(options.system)
        steps += [
            f"mount -t overlay -o lowerdir={system}/usr:/usr none /usr",
            f"ldconfig -X -f {system}/etc/ld.so.conf.d/aarch64-linux-gnu.conf -C {system}/etc/ld.so.cache",
            f"mount -t overlay -o lowerdir={system}/etc:/etc none /etc",
        ]
    os.environ["GPUVET_EMULATED"] = "1"
    # In a user namespace, so that all this holds for this command only.
    os.execvp("unshare", ["unshare", "-rm", "sh", "-c", " && ".join([*steps, 'exec "$@"']), "sh", *options.command])


if __name__ == "__main__":
    main()
