import os
import signal
import sys

from ._program import Error, program

if __name__ == "__main__":
    # Python ignores these, and the program and whatever `gpuvet run` starts would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program(), ["gpuvet", *sys.argv[1:]])
    except (Error, OSError) as error:
        print(f"gpuvet: {error}", file=sys.stderr)
        sys.exit(2)
