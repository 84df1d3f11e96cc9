"""Wheels with GPU code that declare a variant, as PEP 825 and PEP 850 lay them out."""

import json
import zipfile

from harness import library
from rules.situations import gpu_code
from samples import container, make_wheel

PROVIDER = {"requires": ["nvidia-variant-provider"], "plugin-api": "nvidia_variant_provider.plugin:NvidiaVariantPlugin"}


def declaring(architectures, cuda="12.0", **more):
    """The features of NVIDIA's namespace, for values such as "80_real 90_virtual"."""
    features = {"cuda_version_lower_bound": cuda.split(), "sm_arch": sorted(architectures.split())} | more
    return {name: values for name, values in features.items() if values}


def variant_json(features, label="cu12", **changes):
    document = {
        "$schema": "https://variants-schema.wheelnext.dev/peps/850/v0.2.0.json",
        "default-priorities": {"namespace": ["nvidia"]},
        "providers": {"nvidia": PROVIDER},
        "variants": {label: {"nvidia": features}},
    }
    return json.dumps(document | changes)


def gpu_wheel(folder, targets, variant=None, label="cu12", isa="8.0", **options):
    """A wheel for CUDA 12 with code for targets such as "sm_80 compute_90". `variant` is the text of variant.json."""
    wheel = make_wheel(folder, ["libcudart.so.12"], **options)
    with zipfile.ZipFile(wheel, "a") as archive:
        if targets:
            kernels = library(folder / "kernels.so", gpu_code(container(*targets.split(), isa=isa)))
            archive.write(kernels, "toy/kernels.so")
        if variant is not None:
            archive.writestr("toy-1.0.dist-info/variant.json", variant)
    return wheel.rename(wheel.with_name(f"{wheel.stem}-{label}.whl")) if label else wheel
