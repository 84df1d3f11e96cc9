"""`inspect` against each library's own getter and cuobjdump, as recorded in the shared truth table."""

import csv

import pytest
from harness import ROOT, gpuvet_json, site
from real.cache import package

TRUTH = ROOT.parent / "shared/reference/library-truth.tsv"
SOURCES = {
    "cuda-compat-impl=575": "compat-12.9",
    "cuda-compat-impl=595": "compat-13.2",
    "cudatoolkit=9.2": "toolkit-9.2",
    "cudatoolkit=10.2": "toolkit-10.2",
    "cudatoolkit=11.2": "toolkit-11.2",
    "cudnn=7.6.5": "cudnn-7.6.5",
    "cudnn=8.1.0": "cudnn-8.1.0",
    "cudnn=8.2.1": "cudnn-8.2.1",
    "cudnn=9.2.1": "cudnn-9.2.1",
    "cupy=": "cupy-conda",
    "cutensor=": "cutensor-2.6",
    "libnvjitlink=12.0": "nvjitlink-12.0",
    "onnxruntime=": "ort-conda",
    "wheel:": "torch-cu130",
}


def rows():
    if not TRUTH.exists():
        yield pytest.param(None, None, marks=[pytest.mark.small, pytest.mark.skip(reason=f"{TRUTH} is absent")])
        return
    for row in csv.DictReader(TRUTH.read_text().splitlines(), delimiter="\t"):
        source = next((name for start, name in SOURCES.items() if row["conda_spec"].startswith(start)), "torch-conda")
        marks = [pytest.mark.small] if source in ("torch-cu130", "cudnn-9.2.1", "compat-13.2") else []
        yield pytest.param(source, row, id=f"{source}/{row['file'].rsplit('/')[-1]}", marks=marks)


@pytest.mark.parametrize(("source", "row"), list(rows()))
def test_inspect_agrees(source, row):
    top = site(package(source)) if row["conda_spec"].startswith("wheel:") else package(source)
    (file,) = gpuvet_json("inspect", top / row["file"])["files"]
    if not row["true_version"].startswith("pkg:"):
        assert file["version"] == row["true_version"]
    for kind in ("sass", "ptx"):
        # cuobjdump drops the f of sm_100f, and adds an a to some Maxwell and Pascal cubins.
        expected = set(row[f"{kind}_archs"].split(",")) - {"-", "50a", "60a", "61a"}
        assert {target.removesuffix("f") for target in file[kind]} == expected
