"""The rows of data/catalog/releases, for frameworks, and what follows from them in published.toml."""

import datetime
import re
from dataclasses import dataclass
from email.message import Message
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from rows import Refusal, builds
from rows.contents import ask, glibc_of, own_libraries, requirements
from rows.index import Wheel
from rows.table import READ_FROM_WHEEL, Row, Table


@dataclass(frozen=True)
class Framework:
    id: str
    # Set where the package's name chooses the CUDA major. Otherwise the index has the framework's default build.
    cuda: str = ""
    # Other packages of the same version that hold parts of the build.
    parts: tuple[str, ...] = ()


FRAMEWORKS = {
    "torch": Framework("pytorch"),
    "tensorflow": Framework("tensorflow"),
    "jax-cuda12-plugin": Framework("jax", "12", ("jaxlib", "jax-cuda12-pjrt")),
    "jax-cuda13-plugin": Framework("jax", "13", ("jaxlib", "jax-cuda13-pjrt")),
    "cupy-cuda12x": Framework("cupy", "12"),
    "cupy-cuda13x": Framework("cupy", "13"),
    "onnxruntime-gpu": Framework("onnxruntime"),
    "ctranslate2": Framework("ctranslate2"),
}
TORCH_COMPANIONS = ("torchvision", "torchaudio")


def major(cuda: str) -> str:
    return cuda.partition(".")[0]


def table_of(catalog: Path, framework: str) -> Table:
    return Table(catalog / "releases" / f"{framework}.toml", "release")


def published(catalog: Path, framework: Framework) -> list[Version]:
    """The versions of the framework's package that have a row."""
    rows = table_of(catalog, framework.id).rows
    rows = [row for row in rows if (major(row["cuda"]) == framework.cuda if framework.cuda else row.get("default"))]
    return [Version(each) for row in rows for each in row.get("published", "").split()]


def read(folder: Path, wheels: list[Wheel], default: bool, python: str) -> Row:
    """The row of the build whose wheels are unpacked in `folder`."""
    found = [each for each in ask("check", folder)["workloads"] if each["framework"] and each["cuda"]]
    if len(found) != 1:
        raise Refusal("the wheels must hold one CUDA build of a framework in data/catalog/frameworks")
    version = re.split(r"\+|\.post", found[0]["version"])[0]
    row = {name: found[0][name] for name in ("framework", "version", "cuda", "cudnn")} | {"version": version}
    row |= next((each.gpu_code() for each in own_libraries(folder) if each.sass), {})
    row |= {"default": default, "published": version, "python": python, "glibc": glibc_of(wheels), "companions": {}}
    return row | READ_FROM_WHEEL


def write(catalog: Path, row: Row) -> None:
    """Replaces the row that stands for this build alone. A row that stands for several releases is kept."""
    table = table_of(catalog, row["framework"])

    def same_build(old: Row) -> bool:
        same_cuda = old["cuda"] in (row["cuda"], major(row["cuda"])) or major(old["cuda"]) == row["cuda"]
        return old.get("published") == row["published"] and same_cuda

    def competes(old: Row) -> bool:
        return same_build(old) or f"{row['version']}.".startswith(f"{old['version']}.")

    # The first row that fits wins, so 4.9.5 has to come before the row for every 4.x.
    place = next((number for number, old in enumerate(table.rows) if competes(old)), len(table.rows))
    table.rows = [*table.rows[:place], row, *(old for old in table.rows[place:] if not same_build(old))]
    table.save()


def companion(rows: list[Row], torch: str, cuda: str) -> str:
    """The release of a companion that accepts this torch and has its CUDA major.

    A release that pins this torch is best, then one with the same CUDA minor, and then the newest.
    """

    def fits(row: Row) -> bool:
        accepts = torch in Requirement(row.get("requires", "torch")).specifier
        return accepts and "index" not in row and major(row.get("cuda", "")) == major(cuda)

    def rank(row: Row) -> tuple[bool, bool, Version]:
        return "==" in row.get("requires", ""), row["cuda"] == cuda, Version(row["version"])

    return str(max(filter(fits, rows), key=rank, default={"version": ""})["version"])


def match_companions(catalog: Path) -> None:
    """Sets `companions` in torch's default rows, wherever builds/ has a companion for each release of the row."""
    table = table_of(catalog, "pytorch")
    for name in TORCH_COMPANIONS:
        candidates = builds.table_of(catalog, name).rows
        for row in table.rows:
            chosen = [companion(candidates, torch, row["cuda"]) for torch in row.get("published", "").split()]
            if row.get("default") and chosen and all(chosen):
                row["companions"] = row.get("companions", {}) | {name: " ".join(chosen)}
                row |= {key: row.pop(key) for key in READ_FROM_WHEEL}
    if table.rows:
        table.save()


def pinned_cudnn(metadata: Message, processor: str) -> list[tuple[str, str]]:
    """Each package of cuDNN that the wheel pins, and its version."""
    wanted = [each for each in requirements(metadata, processor) if re.fullmatch(r"nvidia-cudnn-cu\d+", each.name)]
    exact = [(each.name, clause.version) for each in wanted for clause in each.specifier if clause.operator == "=="]
    return [(name, version) for name, version in exact if "*" not in version]


def add_cudnn(catalog: Path, wheel: Wheel) -> None:
    """Lists a wheel of cuDNN in the row for its CUDA and glibc."""
    table = Table(catalog / "published.toml", "published")
    cuda, glibc = wheel.package.removeprefix("nvidia-cudnn-cu"), glibc_of([wheel])
    rows = [row for row in table.rows if (row["component"], row["cuda"]) == ("cudnn", cuda) and "pip" in row]
    if any(str(wheel.version) in row["pip"].split() for row in rows):
        return
    row = next((row for row in rows if row.get("glibc", "") == glibc), None)
    if not row:
        row = {"component": "cudnn", "cuda": cuda, "pip": "", "glibc": glibc} | READ_FROM_WHEEL
        table.rows.append(row)
    row["pip"] = " ".join(sorted([*row["pip"].split(), str(wheel.version)], key=Version))
    table.save()


def set_date(catalog: Path) -> None:
    path = catalog / "published.toml"
    if path.exists():
        path.write_text(re.sub(r'(?m)^date = ".*"', f'date = "{datetime.date.today()}"', path.read_text()))
