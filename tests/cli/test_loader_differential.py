"""Builds random library layouts, and compares gpuvet's prediction with what glibc's loader does."""

import os
import random
import shutil
import subprocess

import pytest
from harness import A100, check, compile_to, compiler, has_namespaces, outline, run, snapshot, with_ld_cache

LAYOUTS = int(os.environ.get("GPUVET_LAYOUTS", "400"))
LIBRARIES = range(5)
FOLDERS = [f"d{number}" for number in range(5)]

# Makes the test libraries known, so that the report lists them, and describes the one dlopen.
CATALOG = """
component = [{ id = "t", name = "T", files = ["libt?"], source = "test", certainty = "confirmed" }]
edge = [{ from = "libt0", open = "libt2.so.1", source = "test", certainty = "confirmed" }]
sources = { test = "this test" }
"""

MAIN = r"""
#include <stdio.h>
int open_plugin(void);
int main(void) {
  if (!open_plugin()) return 1;
  FILE* maps = fopen("/proc/self/maps", "r");
  for (int c; (c = getc(maps)) != EOF;) putchar(c);
}
"""

OPENER = """
#include <dlfcn.h>
int open_plugin(void) { return dlopen("libt2.so.1", RTLD_NOW) != 0; }
"""


def soname(number):
    return f"libt{number}.so.1"


def link(output, *arguments):
    command = [*compiler(), "-shared", "-nostdlib", "-o", output, "-Wl,--no-as-needed", *arguments]
    subprocess.run([str(word) for word in command], check=True)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Object files, and a complete copy of each library to link against, with and without symbol versions."""
    folder = tmp_path_factory.mktemp("parts")
    (folder / "site.toml").write_text(CATALOG)
    compile_to(folder / "main.o", MAIN, "-c")
    compile_to(folder / "opener.o", OPENER, "-c")
    for number in LIBRARIES:
        for age in ("old", "new"):
            name = f"{age}{number}"
            compile_to(folder / f"{name}.o", f"int {name}(void) {{ return 0; }}", "-c")
            call = f"int {name}(void); __attribute__((used)) static int call(void) {{ return {name}(); }}"
            compile_to(folder / f"call_{name}.o", call, "-c")
        (folder / f"one{number}.map").write_text("V1 { global: *; };")
        (folder / f"two{number}.map").write_text(f"V1 {{ global: *; }}; V2 {{ global: new{number}; }} V1;")
        objects = [folder / f"old{number}.o", folder / f"new{number}.o", f"-Wl,-soname,{soname(number)}"]
        objects += [folder / "opener.o"] if number == 0 else []
        link(folder / f"plain{number}.so", *objects)
        link(folder / f"versioned{number}.so", *objects, f"-Wl,--version-script,{folder}/two{number}.map")
    return folder


class Layout:
    def __init__(self, seed, root, parts):
        self.random = random.Random(seed)
        self.root = root
        self.parts = parts
        self.versioned = {number: self.chance(0.5) for number in LIBRARIES}
        self.copies = []
        for folder in FOLDERS:
            (root / folder).mkdir()
        for number in LIBRARIES:
            for folder in self.random.sample(FOLDERS, self.random.randint(2, 4)):
                self.place(number, root / folder / soname(number))
        self.program = root / "d0/program"
        flags = [parts / "main.o", *self.needs(0), *self.some_needs(after=0), *self.run_path()]
        subprocess.run([*compiler(), "-o", self.program, "-Wl,--no-as-needed", *flags], check=True)
        if self.chance(0.2):
            self.program = root / "link"
            self.program.symlink_to("d0/program")

    def chance(self, probability):
        return self.random.random() < probability

    def folders(self, most):
        spellings = ["$ORIGIN/../{}", "${{ORIGIN}}/../{}/", f"{self.root}/{{}}", "../{}"]
        entries = [self.random.choice(spellings).format(each) for each in self.random.sample(FOLDERS, most)]
        entries += [odd for odd in ("$ORIGIN", "", "/nowhere") if self.chance(0.15)]
        self.random.shuffle(entries)
        return entries

    def run_path(self):
        if self.chance(0.25):
            return []
        kind = self.random.choice(["--enable-new-dtags", "--disable-new-dtags"])
        return [f"-Wl,{kind},-rpath={':'.join(self.folders(self.random.randint(1, 4)))}"]

    def needs(self, number):
        against = f"{'versioned' if self.versioned[number] else 'plain'}{number}.so"
        return [self.parts / f"call_{self.random.choice(['old', 'new'])}{number}.o", self.parts / against]

    def some_needs(self, after):
        later = [number for number in LIBRARIES if number > after and self.chance(0.35)]
        self.random.shuffle(later)
        return [flag for number in later for flag in self.needs(number)]

    def build(self, number, path):
        flags = [self.parts / f"old{number}.o", f"-Wl,--hash-style={self.random.choice(['gnu', 'sysv', 'both'])}"]
        flags += [f"-Wl,-soname,{soname(number)}", *self.some_needs(after=number), *self.run_path()]
        flags += [self.parts / "opener.o"] if number == 0 else []
        is_complete = self.chance(0.88)
        flags += [self.parts / f"new{number}.o"] if is_complete else []
        if self.versioned[number]:
            script = "two" if is_complete and self.chance(0.93) else "one"
            flags.append(f"-Wl,--version-script,{self.parts}/{script}{number}.map")
        flags += ["-Wl,-z,nodefaultlib"] if self.chance(0.05) else []
        link(path, *flags)

    def place(self, number, path):
        kinds = ["library", "link", "32-bit", "other processor", "text", "loop", "dangling", "subfolder"]
        kind = self.random.choices(kinds, [70, 8, 5, 5, 2, 4, 3, 3])[0]
        earlier = [copy for copy in self.copies if copy.name == path.name]
        if kind == "link" and earlier:
            path.symlink_to(self.random.choice(earlier))
        elif kind in ("loop", "dangling"):
            path.symlink_to(path.name if kind == "loop" else "gone")
        elif kind == "text":
            path.write_text("INPUT(something else)\n" * 10)
        elif kind == "subfolder":
            deeper = path.parent / "glibc-hwcaps/x86-64-v2"
            deeper.mkdir(parents=True, exist_ok=True)
            self.build(number, deeper / path.name)
        else:
            self.build(number, path)
            if kind in ("32-bit", "other processor"):
                with path.open("r+b") as file:
                    file.seek(4 if kind == "32-bit" else 18)
                    file.write(b"\x01" if kind == "32-bit" else b"\xf3")
            else:
                self.copies.append(path)

    def variables(self):
        variables = {"LD_BIND_NOW": "1"}
        if self.chance(0.7):
            variables["LD_LIBRARY_PATH"] = self.random.choice(":;").join(self.folders(self.random.randint(1, 3)))
        if self.chance(0.25):
            preload = self.random.choice(self.copies)
            variables["LD_PRELOAD"] = self.random.choice([str(preload), preload.name])
        return variables

    def wrapper(self):
        folders = [self.root / folder for folder in self.random.sample(FOLDERS, 2)]
        return with_ld_cache(self.root / "cache", folders) if self.chance(0.25) and has_namespaces() else []


def test_every_layout_loads_as_predicted(tmp_path, parts):
    outcomes = {True: 0, False: 0}
    for seed in range(LAYOUTS):
        root = tmp_path / str(seed)
        root.mkdir()
        layout = Layout(seed, root, parts)
        variables = layout.variables()
        surroundings = {"wrapper": layout.wrapper(), "cwd": root / "d1"}

        real = run([layout.program], env=variables, **surroundings)
        assignments = [f"--env={name}={value}" for name, value in variables.items()]
        report = check(layout.program, *A100, "--catalog", parts, *assignments, **surroundings)

        runs = real.returncode == 0
        assert (report.verdict != "broken") == runs, f"seed {seed}: {real.stderr}{report}"
        if runs:
            mapped = {line.split()[-1] for line in real.stdout.splitlines() if "/libt" in line}
            assert report.files() == mapped, f"seed {seed}"
        if seed % 4 == 0:
            stored = snapshot(root / "s.json", layout.program, *A100, "--catalog", parts, *assignments, **surroundings)
            replayed = check(stored, "--catalog", parts)
            assert outline(replayed) == outline(report), f"seed {seed}"
            assert len(replayed.json["libraries"]) == len(report.json["libraries"]), f"seed {seed}"
        outcomes[runs] += 1
        shutil.rmtree(root)
    assert min(outcomes.values()) > LAYOUTS / 5, outcomes
