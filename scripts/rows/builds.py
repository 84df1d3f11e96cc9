"""The rows of data/catalog/builds, for packages that are not frameworks."""

import json
import re
import tomllib
from email.message import Message
from pathlib import Path

from packaging.version import Version

from rows import Refusal
from rows.contents import ROOT, Library, glibc_of, own_libraries, python_range, requirements
from rows.index import Wheel
from rows.table import READ_FROM_WHEEL, Row, Table

# The library without which the package is of no use. For other packages, it is the largest with GPU code.
MAIN_LIBRARY = {
    "sgl-kernel": "common_ops*",
    "sglang-kernel": "common_ops*",
    "torchaudio": "libtorchaudio.so",
    "vllm": "vllm/_C*",
    "xformers": "xformers/_C.so",
}
# nvcc's default target, which only a stray source of the main library is compiled for.
STRAY_TARGET = {"vllm": "52"}


def stated_cuda(folder: Path, wheel: Wheel) -> list[str]:
    """The CUDA versions in the build's own records: a tag such as +cu129, or xformers' 1209."""
    texts = [str(wheel.version), *(path.read_text(errors="replace") for path in folder.glob("*/version.py"))]
    found = [f"{major}.{minor}" for text in texts for major, minor in re.findall(r"\d\+cu(\d\d)(\d)\b", text)]
    for path in folder.glob("xformers/cpp_lib.json"):
        if number := json.loads(path.read_text())["version"]["cuda"]:
            found.append(f"{number // 100}.{number % 100}")
    return found


def toolkits_with(ptx_isa: str | None) -> list[str]:
    toolkits = tomllib.loads((ROOT / "data/catalog/cuda.toml").read_text())["toolkit"]
    return sorted({".".join(each["version"].split(".")[:2]) for each in toolkits if each.get("ptx", "") == ptx_isa})


def cuda_of(library: Library, stated: list[str]) -> str:
    major = library.cuda_major
    # CUDA 12.5 and 12.6 write the same PTX, so its version does not always name one toolkit.
    by_ptx = toolkits_with(library.ptx_isa)
    for version in stated + (by_ptx if len(by_ptx) == 1 else []):
        if not major or version.startswith(f"{major}."):
            return version
    if not major:
        raise Refusal(f"{library.path.name} has GPU code, but nothing shows its CUDA version")
    return major


def cuda_builds(folder: Path, wheel: Wheel) -> list[Row]:
    """The CUDA version and GPU code of each build in the wheel; one empty entry if it has no GPU files."""
    libraries = [each for each in own_libraries(folder) if each.has_gpu_code or each.cuda_major]
    if not libraries:
        return [{}]
    named = ((re.search(r"_cuda(\d\d)(\d)\.so$", each.path.name), each) for each in libraries)
    if alternatives := [{"cuda": f"{match[1]}.{match[2]}"} | each.gpu_code() for match, each in named if match]:
        return alternatives
    pattern = MAIN_LIBRARY.get(wheel.package, "*")
    main = max(libraries, key=lambda each: (each.has_gpu_code, each.path.match(pattern)))
    stray = STRAY_TARGET.get(wheel.package)
    code = {key: " ".join(each for each in text.split() if each != stray) for key, text in main.gpu_code().items()}
    return [{"cuda": cuda_of(main, stated_cuda(folder, wheel))} | code]


def read(
    folder: Path, metadata: Message, wheel: Wheel, release: list[Wheel], index_url: str = "", processor: str = "x86_64"
) -> list[Row]:
    """The rows of `wheel`, which is unpacked in `folder`. `release` holds all the wheels of its version."""
    on_torch = [each.specifier for each in requirements(metadata, processor) if each.name == "torch"]
    clauses = sorted({str(clause) for specifier in on_torch for clause in specifier}, reverse=True)
    # The row of an x86-64 wheel also says which other processors have one.
    processors = {name for each in release for name in each.processors} if processor == "x86_64" else {processor}
    common = {
        "requires": "torch" + ",".join(clauses) if on_torch else "",
        "python": python_range(release, metadata, processor),
        "processors": " ".join(sorted(processors, reverse=True)),
        "glibc": glibc_of([wheel]),
        # PyPI takes no version with a local tag, so such a build is on the project's own index.
        "index": index_url if wheel.version.local else "",
    }
    name = {"package": wheel.package, "version": str(wheel.version)}
    return sorted((name | build | common | READ_FROM_WHEEL for build in cuda_builds(folder, wheel)), key=age)


def age(row: Row) -> tuple[Version, Version]:
    return Version(row["version"]), Version(row.get("cuda") or "0")


def table_of(catalog: Path, package: str) -> Table:
    return Table(catalog / "builds" / f"{package}.toml", "build")


def write(catalog: Path, rows: list[Row]) -> None:
    """Replaces the rows of that release and of its earlier post-releases. Each local tag is a build of its own."""
    table = table_of(catalog, rows[0]["package"])
    new = Version(rows[0]["version"])

    def replaced(row: Row) -> bool:
        old = Version(row["version"])
        return Version(new.base_version) <= old <= new and old.local == new.local

    table.rows = sorted([row for row in table.rows if not replaced(row)] + rows, key=age)
    table.save()
