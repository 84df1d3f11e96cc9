"""Corrects which NVIDIA libraries this environment loads. `gpuvet fix --undo` takes it back."""

import os
import sys

SETTINGS = {}


def _set(name: str, value: str) -> bool:
    changed = os.environ.get(name, "") != value
    if value:
        os.environ[name] = value
    else:
        os.environ.pop(name, None)
    return changed


def _edit_list(name: str, other_separator: str, dropped: list, added: list) -> bool:
    if not dropped and not added:
        return False
    old = os.environ.get(name, "").replace(other_separator, ":")
    kept = [entry for entry in old.split(":") if old and entry not in dropped + added]
    return _set(name, ":".join(added + kept))


def _restart() -> None:
    # The loader reads its variables only once. A program that embeds Python must not be started twice.
    program = os.readlink("/proc/self/exe")
    if os.path.basename(program).startswith(("python", "pypy")) and os.path.samefile(program, sys.executable):
        with open("/proc/self/cmdline", "rb") as command:
            os.execv(program, [sys.executable, *command.read().split(b"\0")[1:-1]])


def _load(paths: list) -> None:
    try:
        import ctypes

        for path in paths:
            ctypes.CDLL(path)
    except (ImportError, OSError) as error:
        print(f"gpuvet's fix is out of date ({error}); run: gpuvet fix --undo", file=sys.stderr)


class _PreloadFinder:
    """Finds no module. It loads a package's libraries when the package is sought, so other programs pay nothing."""

    def __init__(self) -> None:
        self.waiting = SETTINGS["preloads"]

    def find_spec(self, name: object, path: object = None, target: object = None) -> None:
        for each in self.waiting:
            if name in each["modules"] or not each["modules"]:
                self.waiting = [other for other in self.waiting if other is not each]
                _load(each["paths"])


def _apply() -> None:
    if SETTINGS["only_for"] and os.path.realpath(sys.prefix) != SETTINGS["only_for"]:
        return
    for name, value in SETTINGS["settings"].items():
        _set(name, value)
    preloads_changed = _edit_list("LD_PRELOAD", " ", SETTINGS["dropped_preloads"], [])
    if _edit_list("LD_LIBRARY_PATH", ";", SETTINGS["dropped_folders"], SETTINGS["added_folders"]) or preloads_changed:
        _restart()
    finder = _PreloadFinder()
    for module in [None, *sys.modules]:
        finder.find_spec(module)
    if finder.waiting:
        sys.meta_path.insert(0, finder)


_apply()
