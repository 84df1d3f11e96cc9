"""Starts env-doctor, the tool that gpuvet is compared with."""

import shutil
from pathlib import Path


def env_doctor(python: str, folder: Path, home: Path) -> list[str]:
    """Its command line. Fresh copies of its own data in HOME keep it from fetching any."""
    for cache, bundled in (("cache", "compatibility"), ("engines_cache", "inference_engines")):
        shutil.copyfile(folder / f"env_doctor/data/{bundled}.json", home / f".env_doctor_{cache}.json")
    start = f"import sys; sys.path.insert(0, {str(folder)!r}); from env_doctor.cli import main; main()"
    return ["env", f"HOME={home}", python, "-c", start, "check"]
