"""The Vulkan devices that are installed, and what each of them has."""

from __future__ import annotations

import ctypes
from collections.abc import Collection, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any, Final

from spirvgen.reflection import Reflection
from spirvgen.runtime.resources import LaunchError
from spirvgen.runtime.vulkan import structures as vk
from spirvgen.runtime.vulkan.api import Handle, Structure, array, call, check, fetch, fetch_all, loader, text, u32, u64
from spirvgen.tablegen_data.vulkan_devices import MATRIX_ELEMENTS, PROMOTED, SUBGROUP_OPERATIONS, MatrixShape

_RANKS: Final = {2: 0, 1: 1, 3: 1}  # of a discrete, an integrated and a virtual GPU
_CPU: Final = 4
# Without the first, the loader hides a driver that doesn't conform, such as MoltenVK. Its devices' own
# extension depends on the second.
_PORTABILITY: Final = ("VK_KHR_portability_enumeration", "VK_KHR_get_physical_device_properties2")
PORTABILITY_SUBSET: Final = "VK_KHR_portability_subset"  # a device that lists it must have it enabled
STORAGE_CLASS: Final = "VK_KHR_storage_buffer_storage_class"
_PLAIN_EXTENSIONS: Final = {PORTABILITY_SUBSET, STORAGE_CLASS}  # those that we use on Vulkan 1.0
_ALLOCATION_OF_VULKAN_1_0: Final = 1 << 30  # it can't be asked, and later versions promise so much


@cache
def _instance_minor() -> int:
    """A loader of version 1.0 can't be asked, and refuses an application that names a later one."""
    if not hasattr(loader(), "vkEnumerateInstanceVersion"):
        return 0
    return _minor(fetch(u32, "vkEnumerateInstanceVersion").value)


def _minor(version: int) -> int:
    return min(version >> 12 & 0x3FF, len(vk.VERSIONS) - 1)


def _names(function: str, *arguments: Any) -> frozenset[str]:
    return frozenset(
        one.extensionName.decode() for one in fetch_all(vk.ExtensionProperties, function, *arguments, None)
    )


def enabling(names: Collection[str]) -> dict[str, Any]:
    """The members of a structure that enable these extensions."""
    pointers = array([ctypes.c_char_p(name.encode()) for name in sorted(names)])
    return {"enabledExtensionCount": len(names), "ppEnabledExtensionNames": pointers}


@cache
def _instance() -> Handle:
    extensions = _names("vkEnumerateInstanceExtensionProperties").intersection(_PORTABILITY)
    application = vk.ApplicationInfo(pEngineName=text("spirvgen"), apiVersion=1 << 22 | _instance_minor() << 12)
    flags = vk.ENUMERATE_PORTABILITY * (_PORTABILITY[0] in extensions)
    info = vk.InstanceCreateInfo(flags=flags, pApplicationInfo=application, **enabling(extensions))
    return Handle(fetch(u64, "vkCreateInstance", info, None), "vkDestroyInstance")


def physical_devices() -> list[PhysicalDevice]:
    try:
        return [PhysicalDevice(u64(one)) for one in fetch_all(u64, "vkEnumeratePhysicalDevices", _instance())]
    except LaunchError as failure:
        raise LaunchError(f"no Vulkan device is installed ({failure}); lavapipe is a driver for CPUs") from None


class PhysicalDevice:
    """`features`, `properties` and `extensions` hold the names of those that it has, as reflection spells them."""

    def __init__(self, handle: u64) -> None:
        self.handle = handle
        basics = fetch(vk.PhysicalDeviceProperties, "vkGetPhysicalDeviceProperties", handle)
        self.name: str = basics.deviceName.decode(errors="replace")
        self.environment = vk.VERSIONS[min(_minor(basics.apiVersion), _instance_minor())]
        self.rank = _RANKS.get(basics.deviceType, 2)
        self.is_cpu: bool = basics.deviceType == _CPU
        self.limits = basics.limits
        self.identity = bytes(basics)[: vk.PhysicalDeviceProperties.limits.offset - 4]  # with the driver's version
        self.listed_extensions = _names("vkEnumerateDeviceExtensionProperties", handle)
        self.extensions = self.listed_extensions | {name for name in PROMOTED if PROMOTED[name] <= self.environment}
        families = fetch_all(vk.QueueFamilyProperties, "vkGetPhysicalDeviceQueueFamilyProperties", handle)
        self.compute_families = {at: one for at, one in enumerate(families) if one.queueFlags & vk.COMPUTE_QUEUE}
        memory = fetch(vk.PhysicalDeviceMemoryProperties, "vkGetPhysicalDeviceMemoryProperties", handle)
        self.memory_flags = [one.propertyFlags for one in memory.memoryTypes[: memory.memoryTypeCount]]
        heaps = memory.memoryHeaps[: memory.memoryHeapCount]
        self.memory_size: int = max((heap.size for heap in heaps if heap.flags & vk.DEVICE_LOCAL_HEAP), default=0)
        self.features: set[str] = set()
        self.properties: set[str] = set()
        self.subgroup_sizes: list[int] = []  # that a pipeline can be sure to get
        self.takes_subgroup_size = False  # whether it has to ask, or may
        self.most_subgroups = 0  # in a workgroup, if it asks
        self.largest_allocation = _ALLOCATION_OF_VULKAN_1_0
        self.largest_buffer: int | None = None  # unlike an allocation, a buffer has a limit that none may pass
        self.has_chains = self.environment > "vulkan1.0"  # of structures, in which extensions keep their features
        if not self.has_chains:
            self.extensions &= _PLAIN_EXTENSIONS
        self._query_features()
        if self.has_chains:
            self._query_properties()
        self.matrix_shapes = self._query_matrices() if "cooperativeMatrix" in self.features else []

    def __repr__(self) -> str:
        return f"PhysicalDevice({self.name!r})"

    def _query_features(self) -> None:
        structures = self.feature_chain((), self.extensions)
        if self.has_chains:
            call("vkGetPhysicalDeviceFeatures2", self.handle, structures[0])
        else:
            call("vkGetPhysicalDeviceFeatures", self.handle, ctypes.byref(core_features(structures[0])))
        self.features.update(name for one in structures for name in _flags(type(one)) if getattr(one, name))

    def _query_properties(self) -> None:
        floats, subgroups = vk.PhysicalDeviceFloatControlsProperties(), vk.PhysicalDeviceSubgroupProperties()
        sizes = vk.PhysicalDeviceSubgroupSizeControlProperties()
        allocation, buffer = vk.PhysicalDeviceMaintenance3Properties(), vk.PhysicalDeviceMaintenance4Properties()
        optional = (
            (sizes, "subgroupSizeControl" in self.features),
            (floats, self.environment >= "vulkan1.2"),
            (buffer, "maintenance4" in self.features),
        )
        chain = _chain([vk.PhysicalDeviceProperties2(), subgroups, allocation, *(one for one, has in optional if has)])
        call("vkGetPhysicalDeviceProperties2", self.handle, chain[0])
        # Either may be the lower one: Mesa's driver for Intel allocates tens of GiB, and makes buffers of at most 4.
        self.largest_allocation = min(
            filter(None, (allocation.maxMemoryAllocationSize, buffer.maxBufferSize)), default=0
        )
        self.largest_buffer = buffer.maxBufferSize or None
        self.most_subgroups = sizes.maxComputeWorkgroupSubgroups
        operations = subgroups.supportedOperations if subgroups.supportedStages & vk.COMPUTE_STAGE else 0
        self.properties.update(name for name in _flags(type(floats)) if getattr(floats, name))
        self.properties.update(name for bit, name in enumerate(SUBGROUP_OPERATIONS.values()) if operations >> bit & 1)
        self.takes_subgroup_size = bool(sizes.requiredSubgroupSizeStages & vk.COMPUTE_STAGE)
        if self.takes_subgroup_size or sizes.minSubgroupSize == sizes.maxSubgroupSize:
            powers = (1 << shift for shift in range(32))
            self.subgroup_sizes = [size for size in powers if sizes.minSubgroupSize <= size <= sizes.maxSubgroupSize]

    def _query_matrices(self) -> list[MatrixShape]:
        """The loader doesn't export the function, and each structure needs its tag before it is filled."""
        name, kind = "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR", vk.CooperativeMatrixPropertiesKHR
        address, count = call("vkGetInstanceProcAddr", _instance(), text(name)), u32()
        if not address:
            return []
        query = partial(ctypes.CFUNCTYPE(ctypes.c_int, u64, ctypes.c_void_p, ctypes.c_void_p)(address), self.handle)
        check(name, query(ctypes.byref(count), None))
        rows = array([kind() for _ in range(count.value)])
        check(name, query(ctypes.byref(count), rows))
        return [
            (one.MSize, one.NSize, one.KSize, MATRIX_ELEMENTS[one.AType], MATRIX_ELEMENTS[one.CType])
            for one in rows or ()
            if (one.BType, one.ResultType, one.scope) == (one.AType, one.CType, vk.SUBGROUP_SCOPE)
            and max(one.AType, one.CType) < len(MATRIX_ELEMENTS)
            and not one.saturatingAccumulation
        ]

    @property
    def feature_structures(self) -> dict[Any, Any]:
        return vk.FEATURE_STRUCTURES | (vk.EARLY_FEATURE_STRUCTURES if self.environment == "vulkan1.1" else {})

    def feature_chain(self, features: Collection[str], extensions: Collection[str]) -> list[Any]:
        """The structures of the core and of `extensions`, linked, with `features` set."""
        sources = self.feature_structures.items()
        kinds = [kind for kind, of in sources if (of in extensions if isinstance(of, str) else self.environment in of)]
        return _chain([kind(**{name: True for name in _flags(kind) if name in features}) for kind in kinds])

    def extensions_for(self, features: Collection[str]) -> set[str]:
        sources = self.feature_structures.items()
        return {of for kind, of in sources if isinstance(of, str) and any(name in features for name in _flags(kind))}

    def lacks(self, module: Reflection) -> list[str]:
        return [
            *[module.environment.replace("vulkan", "Vulkan ")] * (module.environment > self.environment),
            *(name for name in module.device_extensions if name not in self.extensions),
            *(f"the feature {name}" for name in module.features if name not in self.features),
            *(f"the property {name}" for name in module.properties if name not in self.properties),
        ]


def core_features(head: Any) -> Any:
    """The part of the head of a chain that Vulkan 1.0 takes alone."""
    start = type(head).pNext.offset + type(head).pNext.size
    return (ctypes.c_char * (ctypes.sizeof(head) - start)).from_buffer(head, start)


def _flags(kind: Any) -> list[str]:
    return [name for name, _ in kind._fields_[2:] if name[0] != "_"]


def _chain(structures: Sequence[Structure]) -> list[Any]:
    """Keep the list while the chain is in use."""
    for one, following in pairwise(structures):
        one.pNext = ctypes.addressof(following)
    return list(structures)
