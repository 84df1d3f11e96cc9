"""What the benchmarks share."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

GPUVET = os.environ.get("GPUVET", str(Path(__file__).resolve().parents[1] / "build/release/gpuvet"))
BAD_CALL = 2


@dataclass
class Sample:
    seconds: float
    mebibytes: float
    cpu_seconds: float = 0


def run(command: Sequence[str]) -> tuple[float, bytes]:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
    if result.returncode == BAD_CALL or result.returncode > 3 or b"Traceback" in result.stderr:
        raise SystemExit(f"{command[0]} failed: {result.stderr.decode()}")
    return seconds, result.stderr


def measure(command: Sequence[str]) -> Sample:
    # GNU time starts the command: a child of this script would inherit the script's own peak memory.
    seconds, errors = run(["/usr/bin/time", "--format=%U %S %M", *command])
    user, system, kibibytes = map(float, errors.split()[-3:])
    return Sample(seconds, kibibytes / 1024, user + system)


def side_by_side(
    commands: Sequence[Sequence[str]], runs: int, before_each: Callable[[], None] = lambda: None
) -> list[Sample]:
    """The median time of each, as they take turns. A first round warms the caches, and gives the peak memory."""

    def once(command: Sequence[str]) -> float:
        before_each()
        return run(command)[0]

    first = [measure(command) for command in commands]
    rounds = [[once(command) for command in commands] for _ in range(runs)]
    return [Sample(statistics.median(times), each.mebibytes) for each, *times in zip(first, *rounds, strict=True)]


def print_table(names: Iterable[str], samples: Sequence[Sample]) -> None:
    """Each is compared with the first."""
    for name, each in zip(names, samples, strict=True):
        ratio = each.seconds / samples[0].seconds
        print(f"{name:32}{each.seconds * 1000:9.1f} ms{each.mebibytes:7.0f} MiB{ratio:8.1f} times")
