"""Times `gpuvet check` on an image beside unpacking it, each once.

Usage: python3 bench/image_speed.py IMAGE [OPTION...]

IMAGE is an OCI layout with one image, whose layers tar unpacks, or a squashfs, which unsquashfs does. The options go to
gpuvet. The unpacked copy is made in TMPDIR, and deleted again.
"""

import json
import sys
import tempfile
from pathlib import Path

from timing import GPUVET, Sample, measure


def layers_of(layout: Path) -> list[Path]:
    def blob(descriptor: dict[str, str]) -> Path:
        return layout / "blobs" / descriptor["digest"].replace(":", "/")

    manifest = blob(json.loads((layout / "index.json").read_text())["manifests"][0])
    return [blob(each) for each in json.loads(manifest.read_text())["layers"]]


def unpack(parts: list[Path], is_squashfs: bool) -> Sample:
    with tempfile.TemporaryDirectory() as folder:
        command = ["unsquashfs", "-f", "-d", folder] if is_squashfs else ["tar", "-C", folder, "-xf"]
        samples = [measure([*command, str(part)]) for part in parts]
    cpu_seconds = sum(each.cpu_seconds for each in samples)
    return Sample(sum(each.seconds for each in samples), max(each.mebibytes for each in samples), cpu_seconds)


def main() -> None:
    image = Path(sys.argv[1])
    parts = layers_of(image) if image.is_dir() else [image]
    print(f"{image.name}: {sum(each.stat().st_size for each in parts) / 1e9:.1f} GB")
    results = {
        "unpacking": unpack(parts, image.is_file()),
        "gpuvet check": measure([GPUVET, "check", str(image), *sys.argv[2:]]),
    }
    for name, result in results.items():
        print(f"{name:16}{result.seconds:7.1f} s{result.cpu_seconds:7.1f} s of CPU{result.mebibytes:6.0f} MiB")


if __name__ == "__main__":
    main()
