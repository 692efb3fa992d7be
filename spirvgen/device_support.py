"""Asking an OpenCL device what SPIR-V it takes. The device is anything with the attributes of `pyopencl.Device`."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from spirvgen.diagnostics import usage_error
from spirvgen.tablegen_data.devices import ALWAYS, FEATURES, FEATURES_OF_OPENCL_2, FLOAT_ATOMICS


class Support(NamedTuple):
    highest_version: str
    pointer_bits: int
    extensions: list[str]
    capabilities: list[str]


def query(device: Any) -> Support:
    if not hasattr(device, "address_bits"):
        raise usage_error(f"{device!r} is no device", "give a spirvgen.runtime.Device or a pyopencl.Device")
    # A device refuses the queries of later versions of OpenCL, so each is made only where it exists.
    version = device.version.removeprefix("OpenCL ")[:3]
    features = _features(device, version)
    takes_il = version >= "2.1" or "cl_khr_il_program" in features
    spirv_versions = re.findall(r"SPIR-V_(1\.[0-6])\b", device.il_version) if takes_il else []
    if not spirv_versions:
        raise usage_error(f"the device {device.name!r} doesn't take SPIR-V", "choose another device, or a newer driver")
    rows = [ALWAYS, *(row for feature, row in FEATURES.items() if feature in features)]
    rows += [row for name, row in FLOAT_ATOMICS.items() if {name.format("global"), name.format("local")} <= features]
    names = " ".join(rows).split()
    extensions = [name for name in names if name.startswith("SPV_")]
    return Support(max(spirv_versions), device.address_bits, extensions, [x for x in names if x not in extensions])


def _features(device: Any, version: str) -> set[str]:
    features = set(device.extensions.split())
    if version >= "3.0":
        features.update(feature.name for feature in device.opencl_c_features)
    elif version >= "2.0":
        features.update(FEATURES_OF_OPENCL_2)
        features.update(["__opencl_c_subgroups"] * (version >= "2.1"))
        features.update(["__opencl_c_read_write_images"] * bool(device.image_support))
    features.update(["__opencl_c_images"] * bool(device.image_support))
    features.update(["__opencl_c_int64"] * (device.profile == "FULL_PROFILE"))
    return features
