"""Reads the examples in the manual, and runs them as a reader would.

In a `console` block, a line that starts with `$ ` is a command, and the lines after it are its output. `...` stands
for any text within a line, or on a line of its own for any lines. One shell runs all the commands of a page, in a
folder that the page calls /home/you.
"""

import re
import sys

from harness import BUILD, ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# The pages whose examples need real packages, which tests/real/test_manual_examples.py provides.
WITH_REAL_PACKAGES = {"README.md", "tutorial.md", "troubleshooting.md", "clusters.md", "packages.md"}
SEPARATOR = "--- the next command ---"


def page_named(name):
    return next(page for page in PAGES if page.name == name)


def blocks(page, *languages):
    return re.findall(rf"(?ms)^ *```(?:{'|'.join(languages)})\n(.*?)^ *```", page.read_text())


def examples(page):
    """Each command with the output that is shown for it."""
    return re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")))


def shows(shown, output):
    def pattern(line):
        return r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"

    return re.fullmatch("".join(map(pattern, shown.splitlines())), output) is not None


def run_examples(name, home, wrapper=(), env=None):
    commands, expected = zip(*examples(page_named(name)), strict=True)
    script = "exec 2>&1\n" + f"\necho {SEPARATOR}\n".join(commands)
    variables = {"HOME": home, "PATH": f"{BUILD}:/usr/bin:/bin"} | (env or {})
    output = run(["bash", "-c", script], env=variables, wrapper=wrapper, cwd=home, input="").stdout
    output = output.replace(str(home), "/home/you").replace(f"/python3.{sys.version_info.minor}/", "/python3.11/")
    for command, shown, printed in zip(commands, expected, output.split(f"{SEPARATOR}\n"), strict=True):
        assert shows(shown, printed), f"{name} shows this for `{command}`:\n{shown}\nIt prints:\n{printed}"
