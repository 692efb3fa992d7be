"""The Vulkan devices that are installed, and what each of them has."""

from __future__ import annotations

import ctypes
from collections.abc import Collection, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, Final

from spirvgen.reflection import Reflection
from spirvgen.runtime.resources import LaunchError
from spirvgen.runtime.vulkan import structures as vk
from spirvgen.runtime.vulkan.api import Handle, Structure, call, fetch, fetch_all, text, u64
from spirvgen.tablegen_data.vulkan_devices import PROMOTED, SUBGROUP_OPERATIONS

_OLDEST_MINOR, _NEWEST_MINOR = 2, 4
_RANKS: Final = {2: 0, 1: 1, 3: 1}  # of a discrete, an integrated and a virtual GPU
_ESSENTIALS: Final = ("bufferDeviceAddress", "vulkanMemoryModel", "shaderInt64")


@cache
def _instance() -> Handle:
    application = vk.ApplicationInfo(pEngineName=text("spirvgen"), apiVersion=1 << 22 | _NEWEST_MINOR << 12)
    info = vk.InstanceCreateInfo(pApplicationInfo=application)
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
        minor = min(basics.apiVersion >> 12 & 0x3FF, _NEWEST_MINOR)
        self.name: str = basics.deviceName.decode(errors="replace")
        self.environment = f"vulkan1.{minor}"
        self.rank = _RANKS.get(basics.deviceType, 2)
        self.limits = basics.limits
        listed = fetch_all(vk.ExtensionProperties, "vkEnumerateDeviceExtensionProperties", handle, None)
        self.listed_extensions = frozenset(one.extensionName.decode() for one in listed)
        self.extensions = self.listed_extensions | {name for name in PROMOTED if PROMOTED[name] <= self.environment}
        families = fetch_all(vk.QueueFamilyProperties, "vkGetPhysicalDeviceQueueFamilyProperties", handle)
        self.compute_families = [index for index, one in enumerate(families) if one.queueFlags & vk.COMPUTE_QUEUE]
        self.features: set[str] = set()
        self.properties: set[str] = set()
        self.subgroup_sizes: list[int] = []  # that a pipeline can be sure to get
        self.takes_subgroup_size = False  # whether it has to ask, or may
        if minor >= _OLDEST_MINOR:
            self._query_features()
            self._query_properties()

    def __repr__(self) -> str:
        return f"PhysicalDevice({self.name!r})"

    def _query_features(self) -> None:
        structures = self.feature_chain((), self.extensions)
        call("vkGetPhysicalDeviceFeatures2", self.handle, structures[0])
        self.features.update(name for one in structures for name in _flags(type(one)) if getattr(one, name))

    def _query_properties(self) -> None:
        floats, subgroups = vk.PhysicalDeviceFloatControlsProperties(), vk.PhysicalDeviceSubgroupProperties()
        sizes = vk.PhysicalDeviceSubgroupSizeControlProperties()
        optional = [sizes] * ("subgroupSizeControl" in self.features)
        chain = _chain([vk.PhysicalDeviceProperties2(), floats, subgroups, *optional])
        call("vkGetPhysicalDeviceProperties2", self.handle, chain[0])
        operations = subgroups.supportedOperations if subgroups.supportedStages & vk.COMPUTE_STAGE else 0
        self.properties.update(name for name in _flags(type(floats)) if getattr(floats, name))
        self.properties.update(name for bit, name in enumerate(SUBGROUP_OPERATIONS.values()) if operations >> bit & 1)
        self.takes_subgroup_size = bool(sizes.requiredSubgroupSizeStages & vk.COMPUTE_STAGE)
        if self.takes_subgroup_size or sizes.minSubgroupSize == sizes.maxSubgroupSize:
            powers = (1 << shift for shift in range(32))
            self.subgroup_sizes = [size for size in powers if sizes.minSubgroupSize <= size <= sizes.maxSubgroupSize]

    def feature_chain(self, features: Collection[str], extensions: Collection[str]) -> list[Any]:
        """The structures of the core and of `extensions`, linked, with `features` set."""
        kinds = [kind for kind, source in vk.FEATURE_STRUCTURES.items() if source is None or source in extensions]
        return _chain([kind(**{name: True for name in _flags(kind) if name in features}) for kind in kinds])

    def lacks_for_any_module(self) -> list[str]:
        if self.environment < f"vulkan1.{_OLDEST_MINOR}":
            return [f"Vulkan 1.{_OLDEST_MINOR}"]
        lacking = [f"the feature {name}" for name in _ESSENTIALS if name not in self.features]
        return lacking if self.compute_families else [*lacking, "a compute queue"]

    def lacks(self, module: Reflection) -> list[str]:
        return [
            *[module.environment.replace("vulkan", "Vulkan ")] * (module.environment > self.environment),
            *(name for name in module.device_extensions if name not in self.extensions),
            *(f"the feature {name}" for name in module.features if name not in self.features),
            *(f"the property {name}" for name in module.properties if name not in self.properties),
        ]


def _flags(kind: Any) -> list[str]:
    return [name for name, _ in kind._fields_[2:] if name[0] != "_"]


def _chain(structures: Sequence[Structure]) -> list[Any]:
    """Keep the list while the chain is in use."""
    for one, following in pairwise(structures):
        one.pNext = ctypes.addressof(following)
    return list(structures)
