"""What the grammar doesn't say about SPIR-V-friendly IR. The signatures of calls are in `spirv_signatures.py`."""

from typing import Final

# Instructions that later versions dropped, and what means the same in all of them.
SUCCESSORS: Final = {"OpLessOrGreater": "OpFOrdNotEqual", "OpAtomicCompareExchangeWeak": "OpAtomicCompareExchange"}

# The conversions that may be told how to round, and to saturate.
ROUNDED: Final = frozenset({"ConvertFToU", "ConvertFToS", "ConvertUToF", "ConvertSToF", "FConvert"})
SATURATED: Final = frozenset({"ConvertFToU", "ConvertFToS", "UConvert", "SConvert"})
ROUNDING_SUFFIXES: Final = ("rte", "rtz", "rtp", "rtn")

# The builtin variables of a kernel, each with its number of lanes: those that hold size_t, and those that hold i32.
SIZE_INPUTS: Final = {
    **dict.fromkeys(["GlobalLinearId", "LocalInvocationIndex"], 1),
    **dict.fromkeys(["GlobalInvocationId", "LocalInvocationId", "WorkgroupId", "GlobalOffset"], 3),
    **dict.fromkeys(["GlobalSize", "WorkgroupSize", "EnqueuedWorkgroupSize", "NumWorkgroups"], 3),
}
WORD_INPUTS: Final = {
    **dict.fromkeys(["WorkDim", "SubgroupSize", "SubgroupMaxSize", "NumSubgroups", "NumEnqueuedSubgroups"], 1),
    **dict.fromkeys(["SubgroupId", "SubgroupLocalInvocationId", "DeviceIndex"], 1),
    **dict.fromkeys(["CoreIDARM", "CoreCountARM", "CoreMaxIDARM", "WarpIDARM", "WarpMaxIDARM"], 1),
    **{f"Subgroup{relation}Mask": 4 for relation in ("Eq", "Ge", "Gt", "Le", "Lt")},
}
# Those that are 1 in a dimension that is out of range. The others are 0.
EXTENT_INPUTS: Final = frozenset({"GlobalSize", "WorkgroupSize", "EnqueuedWorkgroupSize", "NumWorkgroups"})

# SYCL's address spaces for device-only and host-only global memory, and for code.
EXTRA_SPACES: Final = (5, 6, 9)

# Metadata on a kernel, and the execution mode that takes its numbers.
KERNEL_HINTS: Final = {
    "max_work_group_size": "MaxWorkgroupSizeINTEL",
    "max_global_work_dim": "MaxWorkDimINTEL",
    "no_global_work_offset": "NoGlobalOffsetINTEL",
    "num_simd_work_items": "NumSIMDWorkitemsINTEL",
    "scheduler_target_fmax_mhz": "SchedulerTargetFmaxMhzINTEL",
}
