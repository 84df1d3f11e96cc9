import re

import pytest
from harness import check, compile_to, library, run

# "Ab" and "BA" add the same to a GNU hash, so each pair of twins shares one.
NAMES = [f"f{number}_{twin}" for number in range(700) for twin in ("Ab", "BA")]


def defining(names, is_large):
    """Other names make the table one that is not kept in memory; the old version of a symbol serves nobody."""
    others = [f"other{number}_{'x' * 3000}_{number}" for number in range(200 if is_large else 0)]
    old = [f'int old_{name}; __asm__(".symver old_{name},{name}@OLD");' for name in NAMES[::7]]
    return "".join([*(f"int {name};" for name in names + others), *old])


@pytest.mark.parametrize(("style", "is_large"), [("gnu", False), ("gnu", True), ("sysv", True)])
@pytest.mark.parametrize("lost", [[], ["f0_Ab"], ["f699_BA"], ["f62_Ab", "f64_BA", "f350_Ab", "f350_BA"]])
def test_exactly_the_lost_symbols_are_counted(tmp_path, style, is_large, lost):
    (tmp_path / "versions").write_text("FIRST { none; }; OLD { nor; }; NEW { global: f*; other*; local: *; };")

    def libraries(names):
        halves = [name for name in names if int(name[1:-3]) % 3], [name for name in names if not int(name[1:-3]) % 3]
        flag = f"-Wl,--hash-style={style},--version-script={tmp_path}/versions"
        return [library(tmp_path / f"lib{i}.so.1", defining(half, is_large), flag) for i, half in enumerate(halves)]

    source = f"extern int {','.join(NAMES)}; int *all[] = {{{','.join('&' + name for name in NAMES)}}};"
    user = library(tmp_path / "libuser.so.1", source, *libraries(NAMES))
    program = compile_to(tmp_path / "program", "int main(void) {}", user, f"-Wl,-rpath-link,{tmp_path}")
    libraries([name for name in NAMES if name not in lost])

    env = {"LD_LIBRARY_PATH": tmp_path}
    assert (run([program], env=env).returncode != 0) == bool(lost)
    report = check(program, "--gpu", "a100", "--driver", "580", env=env)
    assert (report.verdict == "broken") == bool(lost)
    named = set(re.findall(r"f\d+_(?:Ab|BA)", str(report.findings)))
    more = re.findall(r"and (\d+) more", str([each["evidence"] for each in report.findings]))
    assert named <= set(lost)
    assert len(named) + sum(map(int, more)) == len(lost)
