"""Seeded layouts of DLLs, on which the loader model has to agree with Wine's loader.

A layout has a few DLLs that import from and forward to each other, with copies in the folders that a search can reach.
A framework of the catalog opens the first, and one Python does the same for all the layouts. The DLLs are named as
parts of cuDNN, so that gpuvet reports on them.
"""

import json
import os
import random
import shutil

import pytest
import wine as windows
from dlls import add_wheel, dll
from harness import gpuvet_json

SEARCHES = {"standard": 0, "altered": 0x8, "secure": 0x1100}
LOADS = r"""
import ctypes, json, os, sys
kernel = ctypes.WinDLL("kernel32", use_last_error=True)
kernel.LoadLibraryExW.restype = kernel.GetModuleHandleW.restype = ctypes.c_void_p
kernel.SetErrorMode(1)
results = []
for layout in json.load(open(sys.argv[1])):
    os.chdir(layout["working"])
    os.environ["PATH"] = ";".join(layout["path"])
    kernel.SetDllDirectoryW(layout["set"])
    with os.add_dll_directory(layout["added"]):
        loads = bool(kernel.LoadLibraryExW(layout["open"], None, layout["flags"]))
    paths = []
    for handle in filter(None, map(kernel.GetModuleHandleW, layout["names"] if loads else [])):
        path = ctypes.create_unicode_buffer(1000)
        kernel.GetModuleFileNameW(ctypes.c_void_p(handle), path, 1000)
        paths.append(os.path.abspath(path.value))
    results.append(paths if loads else None)
print(json.dumps(results))
"""
CATALOG = """
[[framework]]
id = "toy"
name = "Toy"
module = "toy"
packages = ["toy"]
marker = "toy/__init__.py"
source = "toy"
certainty = "confirmed"
windows_load = [
  {{ change = "add-dll-directory", open = "{added}" }},
  {{ change = "set-dll-directory", open = "{set}" }},
  {{ open = "{first}", search = "{search}" }},
]
[sources]
toy = "the test"
"""


def embedded_python(folder):
    folder.mkdir()
    base = windows.python()
    for file in [base / "python.exe", *base.glob("*.dll"), base / "Library/bin/ffi-8.dll"]:
        shutil.copy(file, folder)
    paths = [windows.windows_path(base / name) for name in ("Lib", "DLLs")]
    (folder / "python311._pth").write_text("\n".join([*paths, "import site"]))
    site = folder / "Lib/site-packages"
    add_wheel(site, "toy", "1.0")
    (site / "toy").mkdir()
    (site / "toy/__init__.py").write_text("import os\n")
    return folder


def lay_out(seed, root, shared):
    rng = random.Random(seed)
    names = [f"cudnn_s{seed}{letter}64_9.dll" for letter in "abcde"[: rng.randint(2, 5)]]
    own = {name: root / name for name in ("beside", "added", "set", "working", "path1", "path2", "elsewhere")}
    for folder in own.values():
        folder.mkdir(parents=True)

    def spelt(name):
        return rng.choice([name, name, name.upper(), name.capitalize()])

    def write(index, folder):
        later = names[index + 1 :]
        imports = {spelt(name): [rng.choice(["f", "g", 1])] for name in later if rng.random() < 0.45}
        imports["api-ms-win-core-synch-l1-2-0.dll"] = ["Sleep"]
        exports = {"f": 0, "g": spelt(rng.choice(later))[:-3] + "f" if later and rng.random() < 0.25 else 0}
        delayed = {f"absent{seed}.dll": ["f"]}
        is_32_bit = index > 0 and rng.random() < 0.06
        return dll(folder / spelt(names[index]), imports, exports, delayed=delayed, is_32_bit=is_32_bit)

    first = write(0, own["beside"])
    for index in range(1, len(names)):
        for folder in rng.sample([*own.values(), *shared], rng.randint(2, 6)):
            write(index, folder)
    return own, names, first, rng.choice(list(SEARCHES)), rng.random() < 0.25


def predicted(python, own, first, search, sets_folder):
    catalog = own["elsewhere"].parent / "catalog"
    catalog.mkdir()
    values = {"added": own["added"], "set": own["set"] if sets_folder else "{env:UNSET}"}
    (catalog / "toy.toml").write_text(CATALOG.format(first=first, search=search, **values))
    options = ["--catalog", catalog, "--env", f"PATH={own['path1']};{own['path2']}"]
    lookups = gpuvet_json("why", "cudnn", python, *options, cwd=own["working"])["lookups"]
    return sorted(each["loads"]["path"].lower() for each in lookups) if all(each["loads"] for each in lookups) else None


@pytest.mark.parametrize(
    "seeds",
    [pytest.param(range(40), marks=pytest.mark.small), range(40, int(os.environ.get("GPUVET_LAYOUTS", 200)))],
    ids=str,
)
def test_the_model_loads_what_the_loader_loads(wine, tmp_path, seeds):
    drive = wine.prefix / "drive_c"
    python = embedded_python(drive / f"python{seeds.start}")
    layouts, predictions = [], []
    for seed in seeds:
        own, names, first, search, sets_folder = lay_out(
            seed, drive / f"layout{seed}", [python, wine.system32, wine.system32.parent]
        )
        predictions.append(predicted(python, own, first, search, sets_folder))
        spelt = {name: windows.windows_path(folder) for name, folder in own.items()}
        layouts.append(
            spelt
            | {
                "path": [spelt["path1"], spelt["path2"]],
                "set": spelt["set"] if sets_folder else None,
                "open": windows.windows_path(first),
                "flags": SEARCHES[search],
                "names": names,
            }
        )
    (tmp_path / "layouts.json").write_text(json.dumps(layouts))
    results = json.loads(wine.output(python / "python.exe", "-c", LOADS, tmp_path / "layouts.json"))

    def on_linux(path):
        return ((str(drive) if path[0] in "Cc" else "") + path[2:].replace("\\", "/")).lower()

    loaded = [paths and sorted(map(on_linux, paths)) for paths in results]
    assert {seed: pair for seed, *pair in zip(seeds, predictions, loaded, strict=True) if pair[0] != pair[1]} == {}
    assert 0.4 < sum(map(bool, loaded)) / len(loaded) < 0.95
