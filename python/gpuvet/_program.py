"""Finds the program that the wheel brought."""

import os


class Error(Exception):
    """A wrong call or an unreadable input, with gpuvet's message; or the program is gone or has crashed."""


def program() -> str:
    """The path of this installation's `gpuvet`. PATH is not asked: it may lack it, or hold another version."""
    packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    # First for `pip install --target`, then for a prefix, and on Windows last for `pip install --user`.
    if os.name == "nt":
        names = ["bin/gpuvet.exe", "../../Scripts/gpuvet.exe", "../Scripts/gpuvet.exe"]
    else:
        names = ["bin/gpuvet", "../../../bin/gpuvet"]
    places = [os.path.normpath(os.path.join(packages, name)) for name in names]
    for path in places:
        if os.path.isfile(path):
            return path
    raise Error(f"the gpuvet program is at neither {places[0]} nor {places[1]}; install the wheel again")
