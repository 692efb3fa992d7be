"""The target environments, after the OpenCL SPIR-V Environment Specification."""

from typing import Final, NamedTuple


class Environment(NamedTuple):
    highest_version: int
    capabilities: frozenset[str] | None  # the core ones that it may have, or None for any
    validator_name: str | None  # spirv-val has none for OpenCL 3.0, so that validates by the module's version


_OPENCL_1_2: Final = frozenset(
    {
        *(
            "Addresses",
            "Linkage",
            "Kernel",
            "Vector16",
            "Int8",
            "Int16",
            "Int64",
            "Float16Buffer",
            "Float16",
            "Float64",
        ),
        *("ImageBasic", "LiteralSampler", "Sampled1D", "Image1D", "SampledBuffer", "ImageBuffer"),
    }
)
_OPENCL_2_0: Final = _OPENCL_1_2 | {"ImageReadWrite", "Pipes", "Groups", "DeviceEnqueue", "GenericPointer"}
_OPENCL_2_2: Final = _OPENCL_2_0 | {"SubgroupDispatch", "PipeStorage"}

ENVIRONMENTS: Final = {
    "opencl": Environment(16, None, None),
    "opencl1.2": Environment(10, _OPENCL_1_2, "opencl1.2"),
    "opencl2.0": Environment(10, _OPENCL_2_0, "opencl2.0"),
    "opencl2.1": Environment(10, _OPENCL_2_0, "opencl2.1"),
    "opencl2.2": Environment(12, _OPENCL_2_2, "opencl2.2"),
}
