"""The structures and constants of Vulkan that a compute launch needs."""

from typing import Final

from spirvgen.runtime.vulkan.api import structure

COMPUTE_QUEUE: Final = 0x2
REQUIRE_FULL_SUBGROUPS: Final = 0x2
COMPUTE_STAGE: Final = 0x20
SUBGROUP_SCOPE: Final = 3
ALL_COMMANDS, HOST_STAGE, BOTTOM_OF_PIPE = 0x10000, 0x4000, 0x2000
ENUMERATE_PORTABILITY: Final = 0x1
ONE_TIME_SUBMIT: Final = 0x1
TIMESTAMP_QUERY: Final = 2
RESULT_OF_64_BITS, WAIT_FOR_RESULT = 0x1, 0x2
DEVICE_LOCAL_HEAP: Final = 0x1
HOST_READ, HOST_WRITE, MEMORY_READ, MEMORY_WRITE = 0x2000, 0x4000, 0x8000, 0x10000
DEVICE_LOCAL, HOST_VISIBLE, HOST_COHERENT, HOST_CACHED = 0x1, 0x2, 0x4, 0x8
ALLOCATE_DEVICE_ADDRESS: Final = 0x2
TRANSFER_USAGE: Final = 0x3  # as a source and as a destination, of a buffer or an image
SAMPLED_USAGE, STORAGE_USAGE = 0x4, 0x8  # of an image, or of a buffer of texels
UNIFORM_BUFFER_USAGE, STORAGE_BUFFER_USAGE, DEVICE_ADDRESS_USAGE = 0x10, 0x20, 0x20000
COLOR_ASPECT: Final = 0x1
GENERAL_LAYOUT: Final = 1
COMPUTE_BIND_POINT: Final = 1
IGNORED_FAMILY: Final = 0xFFFFFFFF
RESET_COMMAND_BUFFER: Final = 0x2
SAMPLER, SAMPLED_IMAGE, STORAGE_IMAGE, UNIFORM_TEXEL_BUFFER, STORAGE_TEXEL_BUFFER = 0, 2, 3, 4, 5
UNIFORM_BUFFER, STORAGE_BUFFER = 6, 7

VERSIONS: Final = ("vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4")

_NAMES: Final = "enabledLayerCount ppEnabledLayerNames enabledExtensionCount ppEnabledExtensionNames"
_SHARING: Final = "sharingMode queueFamilyIndexCount pQueueFamilyIndices"

# Instances and devices
ApplicationInfo = structure("ApplicationInfo", 0, "pApplicationName _ pEngineName _ apiVersion")
InstanceCreateInfo = structure("InstanceCreateInfo", 1, f"flags pApplicationInfo {_NAMES}")
PhysicalDeviceLimits = structure(
    "PhysicalDeviceLimits",
    None,
    "maxImageDimension1D maxImageDimension2D maxImageDimension3D _ maxImageArrayLayers maxTexelBufferElements "
    "maxUniformBufferRange maxStorageBufferRange _ maxMemoryAllocationCount _ _:u64*2 _ "
    "maxPerStageDescriptorSamplers _ maxPerStageDescriptorStorageBuffers maxPerStageDescriptorSampledImages "
    "maxPerStageDescriptorStorageImages _*32 "
    "maxComputeSharedMemorySize maxComputeWorkGroupCount*3 maxComputeWorkGroupInvocations maxComputeWorkGroupSize*3 "
    "_*13 _:u64*3 minStorageBufferOffsetAlignment:u64 _*22 timestampPeriod:float _:u64*9",
)
PhysicalDeviceProperties = structure(
    "PhysicalDeviceProperties",
    None,
    "apiVersion driverVersion vendorID deviceID deviceType deviceName:char*256 _*4 limits:PhysicalDeviceLimits _*5",
)
PhysicalDeviceProperties2 = structure("PhysicalDeviceProperties2", 1000059001, "properties:PhysicalDeviceProperties")
PhysicalDeviceMaintenance3Properties = structure(
    "PhysicalDeviceMaintenance3Properties", 1000168000, "_ maxMemoryAllocationSize:u64"
)
PhysicalDeviceMaintenance4Properties = structure(
    "PhysicalDeviceMaintenance4Properties", 1000413001, "maxBufferSize:u64"
)
PhysicalDeviceSubgroupProperties = structure(
    "PhysicalDeviceSubgroupProperties", 1000094000, "subgroupSize supportedStages supportedOperations _"
)
PhysicalDeviceSubgroupSizeControlProperties = structure(
    "PhysicalDeviceSubgroupSizeControlProperties",
    1000225000,
    "minSubgroupSize maxSubgroupSize maxComputeWorkgroupSubgroups requiredSubgroupSizeStages",
)
PhysicalDeviceFloatControlsProperties = structure(
    "PhysicalDeviceFloatControlsProperties",
    1000197000,
    "_*2 shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32 "
    "shaderSignedZeroInfNanPreserveFloat64 shaderDenormPreserveFloat16 shaderDenormPreserveFloat32 "
    "shaderDenormPreserveFloat64 shaderDenormFlushToZeroFloat16 shaderDenormFlushToZeroFloat32 "
    "shaderDenormFlushToZeroFloat64 shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32 "
    "shaderRoundingModeRTEFloat64 shaderRoundingModeRTZFloat16 shaderRoundingModeRTZFloat32 "
    "shaderRoundingModeRTZFloat64",
)
MemoryType = structure("MemoryType", None, "propertyFlags heapIndex")
MemoryHeap = structure("MemoryHeap", None, "size:u64 flags")
PhysicalDeviceMemoryProperties = structure(
    "PhysicalDeviceMemoryProperties",
    None,
    "memoryTypeCount memoryTypes:MemoryType*32 memoryHeapCount memoryHeaps:MemoryHeap*16",
)
QueueFamilyProperties = structure("QueueFamilyProperties", None, "queueFlags _ timestampValidBits _*3")
ExtensionProperties = structure("ExtensionProperties", None, "extensionName:char*256 _")
FormatProperties = structure("FormatProperties", None, "_ optimalTilingFeatures bufferFeatures")
DeviceQueueCreateInfo = structure("DeviceQueueCreateInfo", 2, "flags queueFamilyIndex queueCount pQueuePriorities")
DeviceCreateInfo = structure(
    "DeviceCreateInfo", 3, f"flags queueCreateInfoCount pQueueCreateInfos {_NAMES} pEnabledFeatures"
)

# Each structure of features, with the extension that brings it, or else the versions that take it. Vulkan 1.2 gathers
# those of several extensions in two. The first is the head of their chain.
_FEATURES: Final = (
    (
        ("PhysicalDeviceFeatures2", 1000059000, VERSIONS),
        "_*30 shaderStorageImageMultisample shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat "
        "_*6 shaderFloat64 shaderInt64 shaderInt16 _*13",
    ),
    (("PhysicalDevice16BitStorageFeatures", 1000083000, VERSIONS[1:2]), "storageBuffer16BitAccess _*3"),
    (("PhysicalDeviceVulkan11Features", 49, VERSIONS[2:]), "storageBuffer16BitAccess _*11"),
    (
        ("PhysicalDeviceVulkan12Features", 51, VERSIONS[2:]),
        "_*2 storageBuffer8BitAccess _*2 shaderBufferInt64Atomics shaderSharedInt64Atomics shaderFloat16 shaderInt8 "
        "_*25 shaderSubgroupExtendedTypes _*3 bufferDeviceAddress _*2 vulkanMemoryModel vulkanMemoryModelDeviceScope "
        "_*3 subgroupBroadcastDynamicId",
    ),
    (("PhysicalDeviceMaintenance4Features", 1000413000, "VK_KHR_maintenance4"), "maintenance4"),
    (
        ("PhysicalDeviceSubgroupSizeControlFeatures", 1000225002, "VK_EXT_subgroup_size_control"),
        "subgroupSizeControl computeFullSubgroups",
    ),
    (
        ("PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR", 1000434000, "VK_KHR_shader_maximal_reconvergence"),
        "shaderMaximalReconvergence",
    ),
    (
        (
            "PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR",
            1000323000,
            "VK_KHR_shader_subgroup_uniform_control_flow",
        ),
        "shaderSubgroupUniformControlFlow",
    ),
    (
        ("PhysicalDeviceShaderAtomicFloatFeaturesEXT", 1000260000, "VK_EXT_shader_atomic_float"),
        "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics "
        "shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd "
        "shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd _*4",
    ),
    (
        ("PhysicalDeviceShaderAtomicFloat2FeaturesEXT", 1000273000, "VK_EXT_shader_atomic_float2"),
        "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax "
        "shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics "
        "shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax "
        "shaderSharedFloat64AtomicMinMax _*2",
    ),
    (
        ("PhysicalDeviceShaderClockFeaturesKHR", 1000181000, "VK_KHR_shader_clock"),
        "shaderSubgroupClock shaderDeviceClock",
    ),
    (
        ("PhysicalDeviceShaderFmaFeaturesKHR", 1000579000, "VK_KHR_shader_fma"),
        "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64",
    ),
    (("PhysicalDeviceShaderExpectAssumeFeatures", 1000544000, "VK_KHR_shader_expect_assume"), "shaderExpectAssume"),
    (
        ("PhysicalDeviceShaderFloatControls2Features", 1000528000, "VK_KHR_shader_float_controls2"),
        "shaderFloatControls2",
    ),
    (
        ("PhysicalDeviceShaderSubgroupRotateFeatures", 1000416000, "VK_KHR_shader_subgroup_rotate"),
        "shaderSubgroupRotate shaderSubgroupRotateClustered",
    ),
    (
        ("PhysicalDeviceShaderIntegerDotProductFeatures", 1000280000, "VK_KHR_shader_integer_dot_product"),
        "shaderIntegerDotProduct",
    ),
    (("PhysicalDeviceCooperativeMatrixFeaturesKHR", 1000506000, "VK_KHR_cooperative_matrix"), "cooperativeMatrix _"),
)
FEATURE_STRUCTURES: Final = {structure(name, tag, members): source for (name, tag, source), members in _FEATURES}
# The same, for extensions that are of use in Vulkan 1.1 alone.
EARLY_FEATURE_STRUCTURES: Final = {
    structure("PhysicalDeviceShaderFloat16Int8Features", 1000082000, "shaderFloat16 shaderInt8"): (
        "VK_KHR_shader_float16_int8"
    ),
    structure(
        "PhysicalDeviceShaderAtomicInt64Features", 1000180000, "shaderBufferInt64Atomics shaderSharedInt64Atomics"
    ): "VK_KHR_shader_atomic_int64",
    structure("PhysicalDeviceShaderSubgroupExtendedTypesFeatures", 1000175000, "shaderSubgroupExtendedTypes"): (
        "VK_KHR_shader_subgroup_extended_types"
    ),
}

CooperativeMatrixPropertiesKHR = structure(
    "CooperativeMatrixPropertiesKHR",
    1000506001,
    "MSize NSize KSize AType BType CType ResultType saturatingAccumulation scope",
)

# Memory
MemoryRequirements = structure("MemoryRequirements", None, "size:u64 alignment:u64 memoryTypeBits")
MemoryAllocateInfo = structure("MemoryAllocateInfo", 5, "allocationSize:u64 memoryTypeIndex")
MemoryAllocateFlagsInfo = structure("MemoryAllocateFlagsInfo", 1000060000, "flags deviceMask")
MappedMemoryRange = structure("MappedMemoryRange", 6, "memory:u64 offset:u64 size:u64")
BufferCreateInfo = structure("BufferCreateInfo", 12, f"flags size:u64 usage {_SHARING}")
BufferDeviceAddressInfo = structure("BufferDeviceAddressInfo", 1000244001, "buffer:u64")
BufferViewCreateInfo = structure("BufferViewCreateInfo", 13, "flags buffer:u64 format offset:u64 range:u64")
BufferCopy = structure("BufferCopy", None, "srcOffset:u64 dstOffset:u64 size:u64")
ImageSubresourceRange = structure("ImageSubresourceRange", None, "aspectMask _ levelCount _ layerCount")
ImageSubresourceLayers = structure("ImageSubresourceLayers", None, "aspectMask _*2 layerCount")
ImageCreateInfo = structure(
    "ImageCreateInfo",
    14,
    f"flags imageType format extent*3 mipLevels arrayLayers samples tiling usage {_SHARING} initialLayout",
)
ImageViewCreateInfo = structure(
    "ImageViewCreateInfo", 15, "flags image:u64 viewType format _*4 subresourceRange:ImageSubresourceRange"
)
BufferImageCopy = structure(
    "BufferImageCopy", None, "bufferOffset:u64 _*2 imageSubresource:ImageSubresourceLayers _*3 imageExtent*3"
)
SamplerCreateInfo = structure(
    "SamplerCreateInfo",
    31,
    "flags magFilter minFilter mipmapMode addressModeU addressModeV addressModeW _*7 borderColor "
    "unnormalizedCoordinates",
)

# Pipelines
ShaderModuleCreateInfo = structure("ShaderModuleCreateInfo", 16, "flags codeSize:u64 pCode")
PushConstantRange = structure("PushConstantRange", None, "stageFlags offset size")
PipelineLayoutCreateInfo = structure(
    "PipelineLayoutCreateInfo", 30, "flags setLayoutCount pSetLayouts pushConstantRangeCount pPushConstantRanges"
)
SpecializationMapEntry = structure("SpecializationMapEntry", None, "constantID offset size:u64")
SpecializationInfo = structure("SpecializationInfo", None, "mapEntryCount pMapEntries dataSize:u64 pData")
PipelineShaderStageRequiredSubgroupSizeCreateInfo = structure(
    "PipelineShaderStageRequiredSubgroupSizeCreateInfo", 1000225001, "requiredSubgroupSize"
)
PipelineShaderStageCreateInfo = structure(
    "PipelineShaderStageCreateInfo", 18, "flags stage module:u64 pName pSpecializationInfo"
)
PipelineCacheCreateInfo = structure("PipelineCacheCreateInfo", 17, "flags initialDataSize:u64 pInitialData")
ComputePipelineCreateInfo = structure(
    "ComputePipelineCreateInfo", 29, "flags stage:PipelineShaderStageCreateInfo layout:u64 _:u64 _"
)

# Descriptors
DescriptorSetLayoutBinding = structure(
    "DescriptorSetLayoutBinding", None, "binding descriptorType descriptorCount stageFlags pImmutableSamplers"
)
DescriptorSetLayoutCreateInfo = structure("DescriptorSetLayoutCreateInfo", 32, "flags bindingCount pBindings")
DescriptorPoolSize = structure("DescriptorPoolSize", None, "type descriptorCount")
DescriptorPoolCreateInfo = structure("DescriptorPoolCreateInfo", 33, "flags maxSets poolSizeCount pPoolSizes")
DescriptorSetAllocateInfo = structure(
    "DescriptorSetAllocateInfo", 34, "descriptorPool:u64 descriptorSetCount pSetLayouts"
)
DescriptorBufferInfo = structure("DescriptorBufferInfo", None, "buffer:u64 offset:u64 range:u64")
DescriptorImageInfo = structure("DescriptorImageInfo", None, "sampler:u64 imageView:u64 imageLayout")
WriteDescriptorSet = structure(
    "WriteDescriptorSet",
    35,
    "dstSet:u64 dstBinding _ descriptorCount descriptorType pImageInfo pBufferInfo pTexelBufferView",
)

# Commands
CommandPoolCreateInfo = structure("CommandPoolCreateInfo", 39, "flags queueFamilyIndex")
CommandBufferAllocateInfo = structure("CommandBufferAllocateInfo", 40, "commandPool:u64 level commandBufferCount")
CommandBufferBeginInfo = structure("CommandBufferBeginInfo", 42, "flags pInheritanceInfo")
FenceCreateInfo = structure("FenceCreateInfo", 8, "flags")
QueryPoolCreateInfo = structure("QueryPoolCreateInfo", 11, "flags queryType queryCount _")
SubmitInfo = structure(
    "SubmitInfo", 4, "_ pWaitSemaphores pWaitDstStageMask commandBufferCount pCommandBuffers _ pSignalSemaphores"
)
MemoryBarrier = structure("MemoryBarrier", 46, "srcAccessMask dstAccessMask")
ImageMemoryBarrier = structure(
    "ImageMemoryBarrier",
    45,
    "srcAccessMask dstAccessMask oldLayout newLayout srcQueueFamilyIndex dstQueueFamilyIndex image:u64 "
    "subresourceRange:ImageSubresourceRange",
)
