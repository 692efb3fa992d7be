"""What the grammar doesn't say about the `__spirv_*` calls. Each key is a regular expression for instruction names."""

from typing import Final

# The result is a boolean, though the call may return it as an integer.
BOOLEAN_RESULTS: Final = (
    "F(Ord|Unord).*|Is(Nan|Inf|Finite|Normal|ValidEvent|ValidReserveId)|SignBitSet|Ordered|Unordered|Any|All"
    "|Group(Any|All|Logical.*)|GroupNonUniform(Elect|Any|All|AllEqual|InverseBallot|BallotBitExtract|Logical.*)"
    "|AtomicFlagTestAndSet"
)
# The operand that is a boolean, though the call may pass it as an integer.
BOOLEAN_OPERANDS: Final = {
    "Any|All|Select": 0,
    "Group(Any|All)|GroupNonUniform(Any|All|Ballot)": 1,
    "Group(NonUniform)?Logical.*": 2,
}
# Instructions that later versions dropped, and what means the same in all of them.
SUCCESSORS: Final = {"LessOrGreater": "FOrdNotEqual", "AtomicCompareExchangeWeak": "AtomicCompareExchange"}

# What the pointer operands point at, where the mangled name doesn't settle it: "result" or an operand's index for that
# value's type, which "lane" before it narrows to one lane, or a type of its own.
POINTEES: Final = {
    "AtomicFlag.*": "i32",
    "Atomic(Load|I(In|De)crement)|Load": "result",
    "Atomic.*": "-1",
    "Store": "1",
    "GenericCastToPtr.*|PtrCastToGeneric|GenericPtrMemSemantics": "i8",
    "GroupWaitEvents": "event",
    "CooperativeMatrixLoadKHR|vloadn": "lane result",
    "CooperativeMatrixStoreKHR": "lane 1",
    "vstoren": "lane 0",
    "v(load|store)a?_half.*": "half",
    "fract|modf|sincos": "0",
    "frexp|lgamma_r|remquo": "integers",
}

# The builtin variables that hold a size_t. Those that a call indexes hold three.
SIZE_INPUTS: Final = frozenset({"GlobalLinearId", "LocalInvocationIndex"})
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
