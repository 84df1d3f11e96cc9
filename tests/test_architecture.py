import re

from harness import ROOT


def test_folders_include_only_what_the_architecture_page_says():
    allowed = {}
    for folder, uses in re.findall(r"(?m)^\| `src/(\w+)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text()):
        allowed[folder] = {folder}.union(*(allowed[each] for each in re.findall(r"\w+", uses)))
    assert set(allowed) == {folder.name for folder in (ROOT / "src").iterdir()}
    for path in ROOT.glob("src/*/*"):
        included = set(re.findall(r'#include "(\w+)/', path.read_text())) - {"gpuvet"}
        assert included <= allowed[path.parent.name], path
