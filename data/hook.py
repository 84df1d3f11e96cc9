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


def _add_dll_folders() -> None:
    added = [os.path.normpath(folder) for folder in SETTINGS["added_folders"]]
    kept = [entry for entry in os.environ.get("PATH", "").split(";") if entry not in added]
    _set("PATH", ";".join(added + kept))
    for folder in reversed(SETTINGS["dll_directories"]):
        if os.path.isdir(folder):
            os.add_dll_directory(os.path.normpath(folder))


def _load(module: str) -> None:
    """Loads the libraries that wait for `module`, or for none."""
    for each in SETTINGS["preloads"]:
        if "done" in each or (each["modules"] and module not in each["modules"]):
            continue
        try:
            import ctypes

            for path in each["paths"]:
                ctypes.CDLL(path)
        except (ImportError, OSError) as error:
            print(f"gpuvet's fix is out of date ({error}); run: gpuvet fix --undo", file=sys.stderr)
        each["done"] = True


class _PreloadFinder:
    """Delays a package's libraries until it is imported, so that other programs pay nothing for them.

    It does not load them itself: a finder holds the global import lock, so importing ctypes there can deadlock with
    another thread. And many packages only ask whether another is installed.
    """

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        module = name.partition(".")[0]
        if not any("done" not in each and module in each["modules"] for each in SETTINGS["preloads"]):
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if spec.loader is not None:
                    spec.loader = _PreloadLoader(spec, module)
                return spec
        return None


class _PreloadLoader:
    """Stands in for a module's loader until the module is about to run."""

    def __init__(self, spec: object, module: str) -> None:
        self._spec, self._loader, self._module = spec, spec.loader, module

    def __getattr__(self, name: str) -> object:
        if name in ("create_module", "exec_module", "load_module", "get_code"):
            self._spec.loader = self._loader
            _load(self._module)
        return getattr(object.__getattribute__(self, "_loader"), name)


def _apply() -> None:
    if SETTINGS["only_for"] and os.path.realpath(sys.prefix) != os.path.normpath(SETTINGS["only_for"]):
        return
    for name, value in SETTINGS["settings"].items():
        _set(name, value)
    if os.name == "nt":
        _add_dll_folders()
        return
    preloads_changed = _edit_list("LD_PRELOAD", " ", SETTINGS["dropped_preloads"], [])
    if _edit_list("LD_LIBRARY_PATH", ";", SETTINGS["dropped_folders"], SETTINGS["added_folders"]) or preloads_changed:
        _restart()
    for module in list(sys.modules):
        _load(module)
    if any("done" not in each for each in SETTINGS["preloads"]):
        sys.meta_path.insert(0, _PreloadFinder())


_apply()
