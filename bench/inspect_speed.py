"""Times listing a library's GPU targets with `gpuvet inspect` and with NVIDIA's cuobjdump.

Usage: python3 bench/inspect_speed.py LIBRARY
"""

import sys

from timing import GPUVET, print_table, side_by_side

if __name__ == "__main__":
    commands = {
        "gpuvet inspect": [GPUVET, "inspect", sys.argv[1]],
        "cuobjdump -lelf -lptx": ["cuobjdump", "-lelf", "-lptx", sys.argv[1]],
    }
    print_table(commands, side_by_side(list(commands.values()), 7))
