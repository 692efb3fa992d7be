"""The decorations and execution modes that IR may ask for. Each key holds patterns for names, and the first row counts.

A hint can be left out and the module means the same. Anything else is honoured, or is an error, as is a name without a
row.
"""

from typing import Final

# Where each may stand, in the words of `dialects/spirv_friendly/attaching.py`.
HINTS: Final = {
    "Restrict": "object",
    "Constant HostAccessINTEL ImplementInRegisterMapALTERA": "variable",
    "Alignment MaxByteOffset CacheControl.*": "pointer",
    "FuncParamAttr": "parameter function",
    "FPFastMathMode": "floats",
    "No(Signed|Unsigned)Wrap Uniform NonUniform RelaxedPrecision": "instruction",
    "StackCallINTEL ReferencedIndirectlyINTEL": "function",
    "UserSemantic UserTypeGOOGLE (?!InitMode|IOPipe).*ALTERA": "anything",
    # True in any case, or a promise in a form that spirv-val refuses or that metadata can't give.
    "Aliased(Pointer)? RestrictPointer Non(Writ|Read)able InitMode.* UniformId AliasScopeINTEL NoAliasINTEL": "",
    # These are about the stages of graphics, and say nothing of a kernel.
    "Flat NoPerspective Patch Centroid Sample Invariant Stream Location Component Index Xfb.* InputAttachmentIndex": "",
    "ExplicitInterpAMD PerVertexKHR CounterBuffer .*QCOM": "",
}
DEMANDS: Final = {
    "Volatile Coherent": "object",
    "FPRoundingMode SaturatedConversion": "conversion",
    "SaturatedToLargestFloat8NormalConversionEXT": "float8",
    "NoContraction": "arithmetic",
    "FPMaxErrorDecorationINTEL": "floats",
    "LinkageAttributes": "variable function",
    "BuiltIn IOPipeStorageALTERA GlobalVariableOffsetINTEL": "variable",
    "VectorComputeVariableINTEL": "object",
    "FuncParamIOKindINTEL": "parameter",
    "SingleElementVectorINTEL MediaBlockIOINTEL": "anything",
    "SIMTCallINTEL VectorCompute.*FunctionINTEL Function(Rounding|Denorm|FloatingPoint)ModeINTEL": "function",
}
# OpenCL has no use for these. On Vulkan they would be demands, but there the interface is ours to lay out.
DESCRIPTOR_DECORATIONS: Final = ("Binding", "DescriptorSet")
# The numbers that HostAccess, InitMode and ImplementInRegisterMap had in a draft, which SYCL still writes.
DRAFT_HINTS: Final = (6147, 6148, 6149)

# The modes of one row rule each other out: for each width, if they take one.
MODE_HINTS: Final = (
    *("LocalSizeHint", "VecTypeHint", "FPFastMathDefault", "ArithmeticPoisonKHR", "(Named)?MaximumRegistersINTEL"),
    *("MaxWorkgroupSizeINTEL", "MaxWorkDimINTEL", "NoGlobalOffsetINTEL", "NumSIMDWorkitemsINTEL"),
    *("SchedulerTargetFmaxMhzINTEL", "StreamingInterfaceINTEL", "RegisterMapInterfaceINTEL"),
)
WIDTH_MODES: Final = ("Denorm.*", "RoundingMode.*", "SignedZeroInfNanPreserve", "FloatingPointMode.*")
MODE_DEMANDS: Final = (
    *("LocalSize", "SubgroupSize", "SubgroupsPerWorkgroup", "ContractionOff", "Initializer", "Finalizer"),
    *("SharedLocalMemorySizeINTEL", "NamedBarrierCountINTEL", *WIDTH_MODES),
)
# The demands that a shader can meet.
VULKAN_MODES: Final = "LocalSize|SubgroupSize|ContractionOff|Denorm.*|RoundingModeRT[EZ]|SignedZeroInfNanPreserve"

# Metadata holds only numbers, so what takes ids becomes what takes literals.
BY_LITERAL: Final = {
    **{f"{name}Id": name for name in ("Alignment", "MaxByteOffset", "LocalSize", "LocalSizeHint")},
    **{"SubgroupsPerWorkgroupId": "SubgroupsPerWorkgroup", "MaximumRegistersIdINTEL": "MaximumRegistersINTEL"},
}
