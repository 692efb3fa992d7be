"""The target environments, after the OpenCL SPIR-V Environment Specification and Vulkan's appendix on SPIR-V."""

from typing import Final, NamedTuple


class Environment(NamedTuple):
    highest_version: int
    capabilities: frozenset[str] | None  # the core ones that it may have, or None for any
    validator_name: str | None  # spirv-val has none for OpenCL 3.0, so that validates by the module's version
    lowest_version: int = 10
    is_shader: bool = False
    has_program_variables: bool = True  # writable ones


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
    "opencl1.2": Environment(10, _OPENCL_1_2, "opencl1.2", has_program_variables=False),
    "opencl2.0": Environment(10, _OPENCL_2_0, "opencl2.0"),
    "opencl2.1": Environment(10, _OPENCL_2_0, "opencl2.1"),
    "opencl2.2": Environment(12, _OPENCL_2_2, "opencl2.2"),
    # Buffer device addresses and the Vulkan memory model are core from SPIR-V 1.5.
    "vulkan1.2": Environment(15, None, "vulkan1.2", 15, is_shader=True),
    "vulkan1.3": Environment(16, None, "vulkan1.3", 15, is_shader=True),
    "vulkan1.4": Environment(16, None, "vulkan1.4", 15, is_shader=True),
}

# The OpenCL drivers that `Target.driver` may name: how the platform's name begins, the bit of the device's type, and
# the subgroup sizes that a kernel may require, which pyopencl can't ask for.
# PoCL has no row: it runs a subgroup operation as a workgroup barrier, and miscompiles some even where all reach them.
DRIVERS: Final = {
    "intel-cpu": ("Intel(R)", 2, (4, 8, 16, 32, 64)),
    "intel-gpu": ("Intel(R)", 4, (16, 32)),
}

# The extensions that change a Vulkan module. Any other is accepted and not used, so that one list can serve both APIs.
VULKAN_EXTENSIONS: Final = frozenset(
    {
        *(
            "SPV_EXT_shader_atomic_float_add",
            "SPV_EXT_shader_atomic_float16_add",
            "SPV_EXT_shader_atomic_float_min_max",
        ),
        *("SPV_KHR_cooperative_matrix", "SPV_KHR_expect_assume", "SPV_KHR_fma", "SPV_KHR_integer_dot_product"),
        *("SPV_KHR_non_semantic_info", "SPV_KHR_shader_clock", "SPV_KHR_subgroup_rotate"),
        *("SPV_KHR_maximal_reconvergence", "SPV_KHR_subgroup_uniform_control_flow"),
    }
)
