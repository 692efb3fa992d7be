"""What a module asks of a Vulkan device, after the appendix "Vulkan Environment for SPIR-V" of its specification."""

from typing import Final

ALWAYS: Final = "Shader Matrix Sampled1D Image1D SampledBuffer ImageBuffer ImageQuery"

# The feature that each capability needs.
FEATURES: Final = {
    "PhysicalStorageBufferAddresses": "bufferDeviceAddress",
    "VulkanMemoryModel": "vulkanMemoryModel",
    "VulkanMemoryModelDeviceScope": "vulkanMemoryModelDeviceScope",
    "Int8": "shaderInt8",
    "Int16": "shaderInt16",
    "Int64": "shaderInt64",
    "Float16": "shaderFloat16",
    "Float64": "shaderFloat64",
    "StorageBuffer8BitAccess": "storageBuffer8BitAccess",
    "StorageBuffer16BitAccess": "storageBuffer16BitAccess",
    "StorageImageMultisample": "shaderStorageImageMultisample",
    "StorageImageReadWithoutFormat": "shaderStorageImageReadWithoutFormat",
    "StorageImageWriteWithoutFormat": "shaderStorageImageWriteWithoutFormat",
    "DotProduct": "shaderIntegerDotProduct",
    "DotProductInputAll": "shaderIntegerDotProduct",
    "DotProductInput4x8Bit": "shaderIntegerDotProduct",
    "DotProductInput4x8BitPacked": "shaderIntegerDotProduct",
    "CooperativeMatrixKHR": "cooperativeMatrix",
    "ExpectAssumeKHR": "shaderExpectAssume",
    "FloatControls2": "shaderFloatControls2",
    "GroupNonUniformRotateKHR": "shaderSubgroupRotate",
}

_ATOMICS: Final = {
    "Int64Atomics": "Int64Atomics",
    **{f"AtomicFloat{bits}{op}EXT": f"Float{bits}Atomic{op}" for bits in (16, 32, 64) for op in ("Add", "MinMax")},
}
# The bit of the property `subgroupSupportedOperations` that each capability needs, from the lowest up.
SUBGROUP_OPERATIONS: Final = {
    "GroupNonUniform": "VK_SUBGROUP_FEATURE_BASIC_BIT",
    "GroupNonUniformVote": "VK_SUBGROUP_FEATURE_VOTE_BIT",
    "GroupNonUniformArithmetic": "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT",
    "GroupNonUniformBallot": "VK_SUBGROUP_FEATURE_BALLOT_BIT",
    "GroupNonUniformShuffle": "VK_SUBGROUP_FEATURE_SHUFFLE_BIT",
    "GroupNonUniformShuffleRelative": "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT",
    "GroupNonUniformClustered": "VK_SUBGROUP_FEATURE_CLUSTERED_BIT",
    "GroupNonUniformQuad": "VK_SUBGROUP_FEATURE_QUAD_BIT",
}

# Each is a capability and an execution mode, and needs the property `shader{mode}Float{width}`.
FLOAT_MODES: Final = (
    "SignedZeroInfNanPreserve",
    "DenormPreserve",
    "DenormFlushToZero",
    "RoundingModeRTE",
    "RoundingModeRTZ",
)

# The capabilities that cover several features or properties. A device with any of them has the capability, and each
# instruction or mode needs its own.
FEATURES_BY_USE: Final = {
    **{capability: f"shaderBuffer{name} shaderShared{name}" for capability, name in _ATOMICS.items()},
    **{mode: f"shader{mode}Float16 shader{mode}Float32 shader{mode}Float64" for mode in FLOAT_MODES},
    "FMAKHR": "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64",
    "ShaderClockKHR": "shaderSubgroupClock shaderDeviceClock",
}

# The feature that each execution mode needs.
MODE_FEATURES: Final = {
    "MaximallyReconvergesKHR": "shaderMaximalReconvergence",
    "SubgroupUniformControlFlowKHR": "shaderSubgroupUniformControlFlow",
}

# For each capability, the features or properties of which a device needs one.
NEEDS: Final = {name: row.split() for name, row in (FEATURES | FEATURES_BY_USE | SUBGROUP_OPERATIONS).items()}
# What a module may need that its capabilities don't tell.
FINER_FEATURES: Final = (
    *" ".join(FEATURES_BY_USE.values()).split(),
    *(f"shader{memory}Float{bits}Atomics" for memory in ("Buffer", "Shared") for bits in (16, 32, 64)),
    *("shaderSubgroupExtendedTypes", "subgroupBroadcastDynamicId", "shaderSubgroupRotateClustered"),
    *MODE_FEATURES.values(),
)

MatrixShape = tuple[int, int, int, str, str]  # M, N and K of a product, the type of its factors and that of its sums
MATRIX_ELEMENTS: Final = ("f16", "f32", "f64", "s8", "s16", "s32", "s64", "u8", "u16", "u32", "u64")  # by number

# The device extension that each SPIR-V extension needs.
EXTENSIONS: Final = {
    "SPV_EXT_shader_atomic_float_add": "VK_EXT_shader_atomic_float",
    "SPV_EXT_shader_atomic_float16_add": "VK_EXT_shader_atomic_float2",
    "SPV_EXT_shader_atomic_float_min_max": "VK_EXT_shader_atomic_float2",
    "SPV_KHR_cooperative_matrix": "VK_KHR_cooperative_matrix",
    "SPV_KHR_expect_assume": "VK_KHR_shader_expect_assume",
    "SPV_KHR_float_controls2": "VK_KHR_shader_float_controls2",
    "SPV_KHR_fma": "VK_KHR_shader_fma",
    "SPV_KHR_integer_dot_product": "VK_KHR_shader_integer_dot_product",
    "SPV_KHR_maximal_reconvergence": "VK_KHR_shader_maximal_reconvergence",
    "SPV_KHR_non_semantic_info": "VK_KHR_shader_non_semantic_info",
    "SPV_KHR_shader_clock": "VK_KHR_shader_clock",
    "SPV_KHR_subgroup_rotate": "VK_KHR_shader_subgroup_rotate",
    "SPV_KHR_subgroup_uniform_control_flow": "VK_KHR_shader_subgroup_uniform_control_flow",
}
EXTENSION_DEPENDENCIES: Final = {"VK_EXT_shader_atomic_float2": "VK_EXT_shader_atomic_float"}

# The first environment that has each of these extensions in its core.
PROMOTED: Final = {
    "VK_EXT_subgroup_size_control": "vulkan1.3",
    "VK_KHR_maintenance4": "vulkan1.3",
    "VK_KHR_shader_integer_dot_product": "vulkan1.3",
    "VK_KHR_shader_non_semantic_info": "vulkan1.3",
    "VK_KHR_shader_expect_assume": "vulkan1.4",
    "VK_KHR_shader_float_controls2": "vulkan1.4",
    "VK_KHR_shader_subgroup_rotate": "vulkan1.4",
}
