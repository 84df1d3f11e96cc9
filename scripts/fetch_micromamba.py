"""Installs conda-forge's micromamba into the folder given."""

import asyncio
import os
import sys

import rattler


async def fetch(prefix: str) -> None:
    records = await rattler.solve(["conda-forge"], ["micromamba"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1]))
    # Skip Python's shutdown, in which rattler can crash on a busy machine after its work is done.
    os._exit(0)
