import os
import signal
import subprocess
import sys

from ._program import Error, program


def become_the_program() -> None:
    if sys.platform == "win32":
        # os.execv would return to the shell at once there. Ctrl-C reaches the program too, which decides.
        signal.signal(signal.SIGINT, lambda number, frame: None)
        sys.exit(subprocess.call([program(), *sys.argv[1:]]))
    # Python ignores these, and the program and whatever `gpuvet run` starts would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program(), ["gpuvet", *sys.argv[1:]])


if __name__ == "__main__":
    try:
        become_the_program()
    except (Error, OSError) as error:
        print(f"gpuvet: {error}", file=sys.stderr)
        sys.exit(2)
