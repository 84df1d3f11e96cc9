"""Seeded orders of apply, undo, signals, failing installers and a user's own writes, edits and deletions.

The installer takes its steps one at a time on the test's word, so that the user can act between any two. Each write of
the user's holds a unique mark. A mark may vanish only if the user or the installer destroys it, and each undo has to
restore every path that the user has not touched.
"""

import base64
import hashlib
import json
import os
import random
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from harness import GPUVET, gpuvet, library, site
from samples import shadowed_venv
from user_files import contents_of, work_in

ORDERS = int(os.environ.get("GPUVET_ORDERS", "300"))
GROUPS = 10
APPLY = ("--apply", "--yes", "--gpu", "t4", "--driver", "580")
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGKILL]
INSTALLER = """
import os, shutil, sys
print("ready", os.getpid(), flush=True)
for line in sys.stdin:
    exec(line)
    print("ready", flush=True)
"""
# Kills its process just before the Nth call that changes a folder. The headers would clash with its declarations.
KILLER = """
void* dlsym(void*, const char*);
char* getenv(const char*);
int atoi(const char*), raise(int);
static int calls;
#define COUNT(name) int name(long a, long b, long c) { \\
  if (getenv("KILL_AT") && ++calls == atoi(getenv("KILL_AT"))) raise(9); \\
  return ((int (*)(long, long, long))dlsym((void*)-1, #name))(a, b, c); }
COUNT(rename) COUNT(remove) COUNT(link) COUNT(symlink) COUNT(mkdir) COUNT(unlinkat) COUNT(sendfile)
"""


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    venv = shadowed_venv(folder)
    (site(venv) / "nvidia/cudnn/lib/libcudnn.so.7").unlink()
    for name, text in {"pip/__main__.py": INSTALLER, "a.py": "a", "pkg/b.py": "b", "pkg/sub/c.py": "c"}.items():
        (site(venv) / name).parent.mkdir(parents=True, exist_ok=True)
        (site(venv) / name).write_text(text)
    (site(venv) / "pkg/link").symlink_to("b.py")
    return venv, library(folder / "killer.so", KILLER, "-ldl", "-lc")


class Order:
    def __init__(self, template, folder, seed):
        self.random = random.Random(seed)
        self.venv, self.elsewhere, self.killer = folder / "venv", folder / "elsewhere", template[1]
        shutil.copytree(template[0], self.venv, symlinks=True)
        self.elsewhere.mkdir()
        names = ["a.py", "pkg/b.py", "pkg/sub/c.py", "pkg/link", "pkg/sub", "new/d.py", "new/e é\udcff.py", "new", "f"]
        self.paths = [site(self.venv) / name for name in names] + [self.venv / "bin/job.sh", self.venv / "etc/g"]
        self.marks = set()
        self.count = 0
        self.fixes = []  # For each open record: the state before it, and the paths that the user has touched since.
        self.said = ""
        self.story = []

    def records(self):
        return len(list(self.venv.glob(".gpuvet/undo/[0-9]*")))

    def any_path(self):
        path = self.random.choice(self.paths)
        is_reachable = all(
            each.is_dir() and not each.is_symlink() or not os.path.lexists(each) for each in path.parents
        )
        return path if is_reachable else self.any_path()

    # The user

    def touch(self, path):
        for _, touched in self.fixes:
            touched.add(path)

    def user_acts(self):
        path = self.any_path()
        action = self.random.choice(["save", "save", "append", "append", "same size", "delete", "link"])
        self.story.append(f"user: {action} {path.name!a}")
        self.touch(path)
        self.count += 1
        mark = b"user-work-%d;" % self.count
        is_file = path.is_file() and not path.is_symlink()
        if action == "append" and is_file:
            with path.open("ab") as file:
                file.write(mark)
        elif action == "same size" and is_file and path.stat().st_size >= len(mark):
            self.marks -= work_in(path)
            with path.open("r+b") as file:
                file.write(mark.ljust(path.stat().st_size))
        else:
            self.marks -= set() if path.is_symlink() else work_in(path)
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
            if action == "delete":
                return
            path.parent.mkdir(parents=True, exist_ok=True)
            if action == "link":
                checkout = self.elsewhere / f"checkout-{self.count}"
                checkout.mkdir()
                path.symlink_to(checkout)
                path = checkout / self.random.choice(["c.py", "d.py"])
            path.write_bytes(mark)
        self.marks.add(mark)

    # The installer

    def installer_step(self, written, linked_inodes, marks_at_start):
        path = self.any_path()
        action = self.random.choice(["write", "write", "write", "in place", "remove", "link", "record", "record"])
        self.story.append(f"installer: {action} {path.name!a}")
        self.count += 1
        text = f"from the installer, step {self.count}"
        if action == "record":
            return self.record_step(written)
        is_in_place = action == "in place" and path.is_file() and not path.is_symlink()
        # What was saved during the fix is in no record, unless it went into a file that has a link there.
        for each in [] if path.is_symlink() else [path, *path.rglob("*")]:
            if each.is_file() and not each.is_symlink() and (is_in_place or each.stat().st_ino not in linked_inodes):
                self.marks -= work_in(each) - marks_at_start
        code = f"p = {str(path)!a}; os.makedirs(os.path.dirname(p), exist_ok=True); "
        if not is_in_place:
            code += "os.path.lexists(p) and (shutil.rmtree if os.path.isdir(p) > os.path.islink(p) else os.remove)(p); "
        if action in ("remove", "link"):
            return code + ("os.symlink('nowhere', p)" if action == "link" else "pass")
        written[path] = text
        return code + f"f = open(p, 'w'); f.write({text!r}); f.close()"

    def record_step(self, written):
        rows = "nvidia/cudnn/lib/libcudnn.so.7,,1\n"
        for path, text in written.items():
            digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
            rows += f"{os.path.relpath(path, site(self.venv))},sha256={digest},{len(text)}\n"
        record = str(site(self.venv) / "nvidia_cudnn_cu11-7.6.5.dist-info/RECORD")
        return f"f = open('draft', 'wb'); f.write({os.fsencode(rows)!r}); f.close(); os.rename('draft', {record!a})"

    # gpuvet

    def apply(self):
        self.fixes.append((contents_of(self.venv), set()))
        files = [path for path, held in self.fixes[-1][0].items() if isinstance(held, tuple)]
        inodes, marks = {path.stat().st_ino for path in files}, work_in(*files)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        options = {"text": True, "errors": "replace", "start_new_session": True, "cwd": self.elsewhere, "env": {}}
        with subprocess.Popen([GPUVET, "fix", self.venv, *APPLY], **pipes, **options) as process:
            word, installer = process.stderr.readline().split()
            assert word == "ready"
            written = {}
            for _ in range(self.random.randrange(7)):
                if self.random.random() < 0.35:
                    self.user_acts()
                else:
                    print(self.installer_step(written, inodes, marks), file=process.stdin, flush=True)
                    assert process.stderr.readline() == "ready\n"
            ending = self.random.choice(["exit(0)"] * 4 + ["exit(1)", "os.abort()", *SIGNALS, signal.SIGKILL])
            self.story.append(f"ending: {ending!r}")
            if isinstance(ending, str):
                print(ending, file=process.stdin, flush=True)
            else:
                (os.killpg if ending == signal.SIGINT or self.random.random() < 0.5 else os.kill)(process.pid, ending)
            self.said += process.stderr.read()
        with suppress(FileNotFoundError):
            assert Path(f"/proc/{installer}/cmdline").read_bytes() == b""
        if ending not in ("exit(0)", signal.SIGKILL):
            assert process.returncode == 2
            self.expect_restored()
        assert self.records() == len(self.fixes)

    def undo(self, kill_at=None):
        self.story.append(f"undo, killed at {kill_at}")
        before = contents_of(self.venv)
        env = {"LD_PRELOAD": self.killer, "KILL_AT": kill_at} if kill_at else {}
        result = gpuvet("fix", self.venv, "--undo", env=env, errors="surrogateescape")
        self.said += result.stdout
        if result.returncode == 2:
            assert contents_of(self.venv) == before
            self.move_away_what_is_named_in(result.stderr)
        elif self.fixes and self.records() < len(self.fixes):
            self.expect_restored()
        else:
            assert result.returncode == (-signal.SIGKILL if self.fixes else 0), result.stderr
            if self.fixes and self.random.random() < 0.3:
                self.user_acts()
            while len(self.fixes) == self.records() > 0 and (count := len(self.fixes)):
                self.undo()
                if len(self.fixes) < count:
                    break

    def move_away_what_is_named_in(self, message):
        assert "changed after the fix" in message
        (path,) = [each for each in [*self.paths, *self.venv.rglob("*")] if message.startswith(f"gpuvet: {each} ")][:1]
        assert self.is_touched(path), message
        self.count += 1
        path.rename(self.elsewhere / f"moved-{self.count}")
        self.touch(path)

    def is_touched(self, path):
        return any(path.is_relative_to(each) or each.is_relative_to(path) for each in self.fixes[-1][1])

    def expect_restored(self):
        then, now = self.fixes[-1][0], contents_of(self.venv)
        differing = [path for path in then | now if then.get(path) != now.get(path) and not self.is_touched(path)]
        assert differing == []
        self.fixes.pop()

    def play(self):
        for _ in range(self.random.randrange(3, 9)):
            act = self.random.choice([self.user_acts] * 3 + [self.apply] * 3 + [self.undo, None])
            act() if act else self.undo(kill_at=self.random.randrange(2, 14) if self.fixes else None)
            assert self.marks <= work_in(self.venv, self.elsewhere)
        while self.fixes:
            self.undo()
        last = json.loads(gpuvet("fix", self.venv, "--undo", "--format", "json").stdout)
        named = [Path(folder) for folder in last["earlier_leftovers"]]
        assert (last["undone"], self.records()) == ([], 0)
        assert self.marks <= work_in(*contents_of(self.venv), self.elsewhere, *named)
        assert all(len(list(checkout.iterdir())) == 1 for checkout in self.elsewhere.glob("checkout-*"))
        if not any("killed at" in line and "None" not in line for line in self.story):
            assert all(str(folder) in self.said for folder in named)


@pytest.mark.parametrize("group", range(GROUPS))
def test_no_order_loses_the_users_work(template, tmp_path, group):
    for seed in range(group, ORDERS, GROUPS):
        order = Order(template, tmp_path / str(seed), seed)
        try:
            order.play()
        except Exception as error:
            error.add_note("\n  ".join([f"seed {seed}:", *order.story]))
            raise
        shutil.rmtree(tmp_path / str(seed))


@pytest.mark.parametrize("command", ["apply", "undo"])
def test_a_search_fix_may_be_killed_at_any_point(template, tmp_path, command):
    venv = shadowed_venv(tmp_path)
    before = contents_of(venv)
    env = {"LD_LIBRARY_PATH": tmp_path / "old"}
    for point in range(1, 200):
        if command == "undo":
            assert gpuvet("fix", venv, *APPLY, env=env).returncode != 2
        killing = env | {"LD_PRELOAD": template[1], "KILL_AT": point}
        result = gpuvet("fix", venv, *(APPLY if command == "apply" else ["--undo"]), env=killing)
        assert gpuvet("fix", venv, "--undo").returncode == 0
        assert contents_of(venv) == before, point
        if result.returncode != -signal.SIGKILL:
            break
    assert 5 < point < 199
