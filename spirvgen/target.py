"""What a module is compiled for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, Final

from spirvgen.diagnostics import did_you_mean, error, usage_error
from spirvgen.spirv import grammar
from spirvgen.spirv.availability import Limits
from spirvgen.tablegen_data import devices
from spirvgen.tablegen_data.environments import DRIVERS, ENVIRONMENTS
from spirvgen.tablegen_data.vulkan_devices import FINER_FEATURES, MATRIX_ELEMENTS, NEEDS, MatrixShape

WARP_LOWERINGS: Final = ("subgroups", "local-memory", "scheduler")
_TRIPLE: Final = re.compile(r"spirv?(32|64)?(?:v(1\.\d))?(?:-.*)?$")
_VERSIONS: Final = {f"1.{minor}": 10 + minor for minor in range(7)}


def native_layout(pointer_bits: int) -> str:
    """The data layout of OpenCL C, which is how a driver lays out SPIR-V types."""
    vectors = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
    return f"e-p:{pointer_bits}:{pointer_bits}-i64:64-{vectors}-n8:16:32:64-G1"


@dataclass(frozen=True, init=False)
class Target:
    """An environment, and what a module may use in it.

    `extensions` may be used, and are declared only where they are. `spirv_version` (such as "1.4") fixes the module's
    version, and `spirv_max_version` bounds it; by default it is the lowest that serves. `triple` overrides the
    module's. `capabilities`, if given, are the only ones that a module may declare, with those that they imply.
    `without` names capabilities, or the API's own features, that the device lacks.
    `program_variables` is false for an OpenCL device that has no writable variables at program scope.

    The rest is for CUDA's and HIP's warps. `warp_lowering` forces one of `WARP_LOWERINGS`. `subgroup_sizes` are those
    that a kernel can be sure to get, `local_memory` is a workgroup's bytes, and `driver` names one with known faults.

    `largest_buffer` is the most bytes that a Vulkan buffer can have. Up to 4 GiB, offsets into one take 32 bits.
    `matrix_shapes` are a Vulkan device's products of cooperative matrices, such as `(16, 16, 16, "f16", "f32")`.
    """

    environment: str
    extensions: tuple[str, ...]
    spirv_version: str | None
    spirv_max_version: str | None
    triple: str | None
    capabilities: tuple[str, ...] | None
    program_variables: bool = True  # the defaults are for a target that was pickled without these
    warp_lowering: str | None = None
    subgroup_sizes: tuple[int, ...] = ()
    local_memory: int | None = None
    driver: str | None = None
    without: tuple[str, ...] = ()
    largest_buffer: int | None = None
    matrix_shapes: tuple[MatrixShape, ...] = ()

    def __init__(
        self,
        environment: str = "opencl",
        *,
        extensions: Iterable[str] = (),
        spirv_version: str | None = None,
        spirv_max_version: str | None = None,
        triple: str | None = None,
        capabilities: Iterable[str] | None = None,
        program_variables: bool = True,
        warp_lowering: str | None = None,
        subgroup_sizes: Iterable[int] = (),
        local_memory: int | None = None,
        driver: str | None = None,
        without: Iterable[str] = (),
        largest_buffer: int | None = None,
        matrix_shapes: Iterable[MatrixShape] = (),
    ) -> None:
        listed = None if capabilities is None else _capability_set(capabilities)
        versions = spirv_version, spirv_max_version
        fields = (environment, _extension_set(extensions), *versions, triple, listed, bool(program_variables))
        for_warps = warp_lowering, tuple(subgroup_sizes), local_memory, driver
        of_device = _without_set(without), largest_buffer, tuple(sorted(set(map(_matrix_shape, matrix_shapes))))
        for name, value in zip(self.__dataclass_fields__, (*fields, *for_warps, *of_device), strict=True):
            object.__setattr__(self, name, value)
        if warp_lowering not in (None, *WARP_LOWERINGS):
            raise usage_error(f"unknown warp lowering {warp_lowering!r}", f"use one of {', '.join(WARP_LOWERINGS)}")
        if driver not in (None, *DRIVERS):
            raise usage_error(f"unknown driver {driver!r}", f"use one of {', '.join(DRIVERS)}, or none")
        sizes = *self.subgroup_sizes, local_memory or 0, largest_buffer or 0
        if not all(isinstance(size, int) and size >= 0 for size in sizes):
            raise usage_error("subgroup_sizes, local_memory and largest_buffer take whole numbers")
        if environment not in ENVIRONMENTS:
            raise usage_error(f"unknown target environment {environment!r}", f"use one of {', '.join(ENVIRONMENTS)}")
        if triple is not None and not (_TRIPLE.match(triple) and re.match(r"spirv(32|64)|spir(64)?\b", triple)):
            raise usage_error(
                f"{triple!r} is no triple for SPIR-V kernels", "use spirv32 or spirv64, as in spirv64v1.4"
            )
        if triple is not None and "vulkan" in triple and not ENVIRONMENTS[environment].is_shader:
            message = f"the triple {triple} is for Vulkan, but the target environment is {environment}"
            raise usage_error(message, "add --target-env=vulkan1.3")
        self.limits_for("")  # refuses versions that contradict each other

    @staticmethod
    def from_device(device: Any, *, extensions: Iterable[str] = (), without: Iterable[str] = ()) -> Target:
        """What a `spirvgen.runtime.Device` or a `pyopencl.Device` says that it has.

        `device` may also be the path of a Vulkan device's report, from `vulkaninfo --json` or gpuinfo.org.

        `extensions` adds those that it has without saying so, and takes away those that begin with `-`.
        """
        from spirvgen.spirv.device_support import query  # most compiles have no device

        native = getattr(device, "native", device)
        if hasattr(native, "create_compute_pipeline"):  # wgpu's, of which a module asks no optional feature
            local_memory = native.limits["max-compute-workgroup-storage-size"]
            return Target("webgpu", extensions=extensions, local_memory=local_memory, without=without)
        support, changes = query(native), _items(extensions)
        added = [name for one in _extension_set(changes) for name in grammar.capabilities_enabled_by(one)]
        brought = _brought_by(added)
        return Target(
            support.environment,
            extensions=[*support.extensions, *changes],
            spirv_max_version=support.highest_version,
            triple=f"spirv{support.pointer_bits}",
            capabilities=[*support.capabilities, *added],
            program_variables=support.program_variables,
            subgroup_sizes=support.subgroup_sizes,
            local_memory=support.local_memory,
            driver=support.driver,
            without=[*(name for name in support.without if name not in brought), *_items(without)],
            largest_buffer=support.largest_buffer,
            matrix_shapes=support.matrix_shapes,
        )

    def has(self, name: str) -> bool:
        """Whether the device has a capability, or a feature of its API that is finer than one."""
        if name in self.without or name in self._withheld:
            return False
        return self.capabilities is None or name in self.capabilities or grammar.find("Capability", name) is None

    @property
    def _withheld(self) -> frozenset[str]:
        environment = ENVIRONMENTS[self.environment]
        unlisted = environment.optional if self.capabilities is None else ()
        return _withheld_capabilities((*self.without, *environment.lacks, *unlisted))

    @property
    def has_program_variables(self) -> bool:
        environment = ENVIRONMENTS[self.environment]
        return environment.is_shader or (self.program_variables and environment.has_program_variables)

    def pointer_bits_for(self, module_triple: str) -> int | None:
        """The width of a pointer, if our triple or else the module's is a SPIR one."""
        triple = self.triple or module_triple
        found = _TRIPLE.match(triple)
        if found is None:
            return None
        return int(found[1]) if found[1] else 64 if triple.startswith("spirv") else 32

    def limits_for(self, module_triple: str) -> Limits:
        environment = ENVIRONMENTS[self.environment]
        highest, reason = environment.highest_version, f"--target-env={self.environment}"
        if self.spirv_max_version is not None and _version(self.spirv_max_version) < highest:
            highest, reason = _version(self.spirv_max_version), f"--spirv-max-version={self.spirv_max_version}"
        lowest = environment.lowest_version
        in_triple = _TRIPLE.match(self.triple or module_triple)
        fixed = self.spirv_version if self.spirv_version is not None else in_triple[2] if in_triple else None
        if environment.is_shader and not (self.spirv_version or self.triple):
            fixed = None  # the module's triple speaks of OpenCL
        if min(highest, _version(fixed) if fixed else highest) < lowest:
            raise usage_error(f"{self.environment} needs SPIR-V {grammar.version_text(lowest)} or later")
        if fixed is not None:
            if _version(fixed) > highest:
                message = f"SPIR-V {fixed} is asked for, but {reason} allows at most {grammar.version_text(highest)}"
                raise error("version", message) if module_triple else usage_error(message)
            lowest = highest = _version(fixed)
            reason = f"--spirv-version={fixed}" if self.spirv_version else f"the triple's version {fixed}"
        usable = environment.extensions
        extensions = frozenset(self.extensions) if usable is None else usable.intersection(self.extensions)
        of_device = self.capabilities, environment.is_shader, self._withheld
        return Limits(self.environment, lowest, highest, reason, extensions, environment.capabilities, *of_device)


def _version(text: str) -> int:
    if text not in _VERSIONS:
        fix = f"use one of {', '.join(_VERSIONS)}" + ("" if isinstance(text, str) else ", as a string")
        raise usage_error(f"unknown SPIR-V version {text!r}", fix)
    return _VERSIONS[text]


def _matrix_shape(given: object) -> MatrixShape:
    match given:
        case [int(m), int(n), int(k), str(factors), str(sums)] if min(m, n, k) > 0:
            if {factors, sums} <= set(MATRIX_ELEMENTS):
                return m, n, k, factors, sums
    raise usage_error(f"{given!r} is no matrix shape", 'give M, N, K and two types, as in (16, 16, 16, "f16", "f32")')


def _items(names: Iterable[str]) -> list[str]:
    """The items of a list, or of a string with commas."""
    items = names.split(",") if isinstance(names, str) else list(names)
    if not all(isinstance(item, str) for item in items):
        raise usage_error(f"{items!r} is not a list of names")
    return list(filter(None, map(str.strip, items)))


def _capability_set(names: Iterable[str]) -> tuple[str, ...]:
    listed = {"Addresses", "Kernel"}  # every module declares them
    for name in _items(names):
        if grammar.find("Capability", name) is None:
            known = [entry.name for entry in grammar.entries("Capability")]
            raise usage_error(f"unknown capability {name!r}", did_you_mean(name, known))
        listed.update(grammar.implied_capabilities(name))
    return tuple(sorted(listed))


def _brought_by(capabilities: Iterable[str]) -> set[str]:
    """These, and their features in either API."""
    given = set(capabilities)
    atomics = [name for name, row in devices.FLOAT_ATOMICS.items() if row.split()[-1] in given]
    in_opencl = [name.format(memory) for name in atomics for memory in ("global", "local")]
    return given.union(in_opencl, *(NEEDS.get(capability, ()) for capability in given))


def _without_set(names: Iterable[str]) -> tuple[str, ...]:
    items = _items(names)
    features = [*devices.FINER_FEATURES, *FINER_FEATURES, *chain(*NEEDS.values())] if items else []
    for name in items:
        if name not in features and grammar.find("Capability", name) is None:
            known = [*features, *grammar.names("Capability")]
            raise usage_error(f"unknown capability or feature {name!r}", did_you_mean(name, known))
    return tuple(sorted({name if name in features else grammar.get("Capability", name).name for name in items}))


@lru_cache(maxsize=64)
def _withheld_capabilities(without: tuple[str, ...]) -> frozenset[str]:
    """Those that are named, those whose features all are, and those that imply any of these."""
    named = {*without, *(name for name, needs in NEEDS.items() if set(needs) <= set(without))}
    named.update(["CooperativeMatrixKHR"] * ("VulkanMemoryModel" in named))  # as its extension says
    every = grammar.entries("Capability") if without else ()
    return frozenset(one.name for one in every if not named.isdisjoint(grammar.implied_capabilities(one.name)))


def _extension_set(items: Iterable[str]) -> tuple[str, ...]:
    """Each item is a name, `all` or `khr`, and adds to the set unless it begins with `-`. Later items win."""
    enabled: set[str] = set()
    for item in _items(items):
        name, known = item.lstrip("+-"), grammar.extension_names()
        named = {"all": known, "khr": [one for one in known if one.startswith("SPV_KHR_")]}.get(name.lower(), [name])
        if named[0] not in known:
            raise usage_error(f"unknown extension {name!r}", did_you_mean(name, known))
        enabled = enabled.difference(*map(grammar.spellings, named)) if item[0] == "-" else enabled.union(named)
    return tuple(sorted(enabled))
