"""The profile of each environment. Vulkan's own code is loaded only for a target that needs it."""

from __future__ import annotations

from functools import lru_cache
from typing import Final

from spirvgen.describe.stage import DESCRIBE
from spirvgen.dialects.stage import DIALECTS
from spirvgen.doubles.stage import NARROW_DOUBLES, SOFT_DOUBLES
from spirvgen.driver.profile import Profile
from spirvgen.driver.quirks import Api, Quirk
from spirvgen.emit_intrinsics.stage import EMIT_INTRINSICS
from spirvgen.expand.expander import Rules
from spirvgen.expand.stage import EXPAND
from spirvgen.frontend.stage import READ
from spirvgen.matrix.stage import MATRICES
from spirvgen.opencl import stage as opencl
from spirvgen.prelegalize.stage import PRELEGALIZE
from spirvgen.selection import selector
from spirvgen.selection.stage import SELECT
from spirvgen.simplify.stage import SIMPLIFY
from spirvgen.simt.stage import SIMT
from spirvgen.tablegen_data.environments import ENVIRONMENTS
from spirvgen.target import Target

_FRONT: Final = (READ, DIALECTS, MATRICES, SIMPLIFY, SIMT, NARROW_DOUBLES)
_BACK: Final = (EMIT_INTRINSICS, PRELEGALIZE, SELECT, DESCRIBE)


@lru_cache(maxsize=64)
def profile_for(target: Target) -> Profile:
    return _PROFILES[ENVIRONMENTS[target.environment].profile](target)


def _quirks(target: Target, api: Api) -> frozenset[Quirk]:
    faults = {quirk: quirk.value for quirk in Quirk if quirk.value.api is api}
    return frozenset(quirk for quirk, fault in faults.items() if not fault.drivers or target.driver in fault.drivers)


def _opencl(target: Target) -> Profile:
    return Profile(
        target,
        Api.OPENCL,
        stages=(*_FRONT, opencl.HOST, EXPAND, SOFT_DOUBLES, opencl.OPENCL, *_BACK),
        expansions=opencl.RULES if target.has("Float16") else _without_halves(),
        selections=selector.RULES,
        capabilities=("Addresses", "Kernel"),
        addressing_model="Physical{bits}",
        memory_model="OpenCL",
        longest_vector=16,
        has_pointers=True,
        has_linkage=True,
        has_opencl_library=True,
        has_kernel_attributes=True,
        quirks=_quirks(target, Api.OPENCL),
    )


def _without_halves() -> Rules:
    from spirvgen.opencl import halves

    return halves.RULES


def _vulkan(target: Target) -> Profile:
    from spirvgen.selection import shaders
    from spirvgen.vulkan.rules import RULES
    from spirvgen.vulkan.stage import VULKAN, WHOLE_KERNELS

    return Profile(
        target,
        Api.VULKAN,
        stages=(*_FRONT, WHOLE_KERNELS, EXPAND, SOFT_DOUBLES, VULKAN, *_BACK),
        expansions=RULES,
        selections=shaders.RULES,
        capabilities=("Shader",),
        addressing_model="PhysicalStorageBuffer{bits}" if target.has("PhysicalStorageBufferAddresses") else "Logical",
        memory_model="Vulkan" if target.has("VulkanMemoryModel") else "GLSL450",
        longest_vector=4,
        has_pointers=False,
        has_linkage=False,
        has_opencl_library=False,
        has_kernel_attributes=False,
        quirks=_quirks(target, Api.VULKAN),
    )


def _webgpu(target: Target) -> Profile:
    from spirvgen.vulkan.webgpu.stage import LITERALS, WEBGPU

    profile = _vulkan(target)
    stages = [WEBGPU if stage.name == WEBGPU.name else stage for stage in profile.stages]
    return profile._replace(
        stages=(*stages[:-1], LITERALS, DESCRIBE),
        breaks_far=False,
        has_unformatted_images=False,
        specializes_sizes=False,
        heeds_no_contraction=False,
    )


_PROFILES: Final = {"opencl": _opencl, "vulkan": _vulkan, "webgpu": _webgpu}
