"""Tells whether a fix and its undo kept what a user wrote, and restored the rest."""

import os
import re
import stat
from pathlib import Path

WORK = re.compile(rb"user-work-\d+;")


def contents_of(prefix):
    """Every path of an environment with all that an undo has to bring back. gpuvet's own folder is left out."""
    state = {}
    for parent, folders, files in os.walk(prefix):
        folders[:] = [name for name in folders if name not in (".gpuvet", "__pycache__")]
        for path in (Path(parent, name) for name in folders + files):
            status = path.lstat()
            if stat.S_ISREG(status.st_mode):
                state[path] = (status.st_mode, status.st_mtime_ns, path.read_bytes())
            else:
                state[path] = os.readlink(path) if path.is_symlink() else status.st_mode
    return state


def work_in(*places):
    """The user's marks in these files, or anywhere below these folders."""
    files = [path for place in places for path in (place, *place.rglob("*")) if not path.is_symlink()]
    return {mark for path in files if path.is_file() for mark in WORK.findall(path.read_bytes())}
