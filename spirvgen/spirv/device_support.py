"""Asking a device what SPIR-V it takes.

The device is anything with the attributes of `pyopencl.Device`, or of the runtime's `PhysicalDevice` for Vulkan.
For Vulkan it may also be the path of a report.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from spirvgen.diagnostics import usage_error
from spirvgen.spirv import grammar
from spirvgen.spirv.device_reports import DeviceReport
from spirvgen.tablegen_data import devices, vulkan_devices
from spirvgen.tablegen_data.environments import DRIVERS, ENVIRONMENTS


class Support(NamedTuple):
    highest_version: str
    pointer_bits: int
    extensions: list[str]
    capabilities: list[str]
    environment: str = "opencl"
    program_variables: bool = True
    subgroup_sizes: Sequence[int] = ()
    local_memory: int | None = None
    driver: str | None = None
    without: Sequence[str] = ()
    largest_buffer: int | None = None
    matrix_shapes: Sequence[vulkan_devices.MatrixShape] = ()


def query(device: Any) -> Support:
    if isinstance(device, (str, os.PathLike)):
        return _query_vulkan(DeviceReport(device))
    if hasattr(device, "environment") and hasattr(device, "features"):
        return _query_vulkan(device)
    if not hasattr(device, "address_bits"):
        raise usage_error(f"{device!r} is no device", "give a spirvgen.runtime.Device, a pyopencl.Device or a path")
    # A device refuses the queries of later versions of OpenCL, so each is made only where it exists.
    version = device.version.removeprefix("OpenCL ")[:3]
    features = _features(device, version)
    takes_il = version >= "2.1" or "cl_khr_il_program" in features
    spirv_versions = re.findall(r"SPIR-V_(1\.[0-6])\b", device.il_version) if takes_il else []
    if not spirv_versions:
        raise usage_error(f"the device {device.name!r} doesn't take SPIR-V", "choose another device, or a newer driver")
    rows = [devices.ALWAYS, *(row for feature, row in devices.FEATURES.items() if feature in features)]
    for name, row in devices.FLOAT_ATOMICS.items():
        rows += [row for memory in ("global", "local") if name.format(memory) in features]
    names = " ".join(rows).split()
    extensions = [name for name in names if name.startswith("SPV_")]
    capabilities = [name for name in names if name not in extensions]
    platform = device.platform.name
    driver = next((name for name, row in DRIVERS.items() if platform.startswith(row[0]) and device.type & row[1]), None)
    return Support(
        max(spirv_versions),
        device.address_bits,
        extensions,
        capabilities,
        program_variables=devices.PROGRAM_VARIABLES in features,
        subgroup_sizes=DRIVERS[driver][2] if driver and "cl_intel_required_subgroup_size" in features else (),
        local_memory=device.local_mem_size,
        driver=driver,
        without=[name for name in devices.FINER_FEATURES if name not in features],
    )


def _query_vulkan(device: Any) -> Support:
    table, reported = vulkan_devices, device.features | device.properties
    capabilities = [name for name, needed in table.NEEDS.items() if not reported.isdisjoint(needed)]
    widths = [32, *(bits for bits in (16, 64) if f"shaderFloat{bits}" in reported)]
    lacks_some_fma = any(f"shaderFmaFloat{bits}" not in reported for bits in widths)  # the rules ask only once
    extensions = [name for name, needed in table.EXTENSIONS.items() if needed in device.extensions]
    # Every device takes the one for printf, but only a validation layer acts on it, and the runtime needs none.
    extensions = [name for name in extensions if name != "SPV_KHR_non_semantic_info"]
    version = grammar.version_text(ENVIRONMENTS[device.environment].highest_version)
    return Support(
        version,
        64,
        extensions,
        [*table.ALWAYS.split(), *capabilities],
        device.environment,
        subgroup_sizes=device.subgroup_sizes if "computeFullSubgroups" in device.features else (),
        local_memory=device.limits.maxComputeSharedMemorySize,
        without=[name for name in table.FINER_FEATURES if name not in reported] + ["FMAKHR"] * lacks_some_fma,
        driver="turnip" if getattr(device, "name", "").startswith(DRIVERS["turnip"][0]) else None,
        largest_buffer=getattr(device, "largest_buffer", None),
        matrix_shapes=getattr(device, "matrix_shapes", ()),
    )


def _features(device: Any, version: str) -> set[str]:
    features = set(device.extensions.split())
    if version >= "3.0":
        features.update(feature.name for feature in device.opencl_c_features)
    elif version >= "2.0":
        features.update(devices.FEATURES_OF_OPENCL_2)
        features.update(["__opencl_c_subgroups"] * (version >= "2.1"))
        features.update(["__opencl_c_read_write_images"] * bool(device.image_support))
    features.update([devices.MEMORY_MODEL] * (version >= "2.0"))
    for platform, unstated in devices.UNSTATED_FEATURES.items():
        features.update(unstated if device.platform.name.startswith(platform) else ())
    features.update(["__opencl_c_images"] * bool(device.image_support))
    features.update(["__opencl_c_int64"] * (device.profile == "FULL_PROFILE"))
    return features
