"""What an encoded module needs of a Vulkan device. Its capabilities say much of that, and its instructions the rest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from spirvgen.diagnostics import error
from spirvgen.driver.interfaces import FULL_SUBGROUPS
from spirvgen.driver.job import Job
from spirvgen.ir.barriers import Scope
from spirvgen.ir.blame import blame
from spirvgen.ir.constants import known_bits
from spirvgen.ir.ops import OPS, SPIRV
from spirvgen.ir.types import LOCAL, FloatType, space_of
from spirvgen.ir.values import Function, Instruction
from spirvgen.spirv import grammar
from spirvgen.tablegen_data import vulkan_devices as table
from spirvgen.tablegen_data.environments import ENVIRONMENTS

_FLOAT_ATOMICS: Final = {"FAddEXT": "AtomicAdd", "FMinEXT": "AtomicMinMax", "FMaxEXT": "AtomicMinMax"}
_EXTENDED_SUBGROUP_WIDTHS: Final = {False: (8, 16, 64), True: (16,)}  # by whether it is a float


def _capabilities(job: Job) -> set[str]:
    return {name for one in job.requirements.declared.capabilities for name in grammar.implied_capabilities(one.name)}


def features(job: Job) -> set[str]:
    needed = {table.FEATURES[name] for name in _capabilities(job) if name in table.FEATURES}
    job.for_each_function(lambda function: needed.update(_features_in(job, function)))
    for kernel, interface in job.shader.kernels.items():
        has_size_ids = any(mode[0] == "LocalSizeId" for mode in kernel.modes)
        if has_size_ids and ENVIRONMENTS[job.profile.target.environment].has_local_size_id:
            needed.add("maintenance4")
        if any(mode[0] == "SubgroupSize" for mode in interface.modes):
            needed.add("subgroupSizeControl")
        if FULL_SUBGROUPS in kernel.attributes:
            needed.add("computeFullSubgroups")
        needed.update(table.MODE_FEATURES[mode[0]] for mode in kernel.modes if mode[0] in table.MODE_FEATURES)
    return needed


def _features_in(job: Job, function: Function) -> set[str]:
    users = {name: one for one in function.instructions() if one.op in SPIRV for name in _features_of(one)}
    for name, user in users.items():
        if not job.profile.target.has(name):
            message = f"Op{OPS[user.op].name} on this type or memory needs {name}, which the target's device lacks"
            job.refuse(blame(user, error("capability", message, "do without it, or compile for a device that has it")))
    return set(users)


def _features_of(instruction: Instruction) -> Iterator[str]:
    name, operands = OPS[instruction.op].name, instruction.operands
    if name.startswith("Atomic"):
        type = operands[-1].type if name == "AtomicStore" else instruction.type
        memory = "Shared" if space_of(operands[0].type) == LOCAL else "Buffer"
        if isinstance(type, FloatType):
            yield f"shader{memory}Float{type.bits}{_FLOAT_ATOMICS.get(name.removeprefix('Atomic'), 'Atomics')}"
        elif type.bits == 64:
            yield f"shader{memory}Int64Atomics"
    elif name.startswith("GroupNonUniform"):
        scalars = [value.type.scalar for value in (instruction, *operands)]
        if any(type.bits in _EXTENDED_SUBGROUP_WIDTHS[isinstance(type, FloatType)] for type in scalars):
            yield "shaderSubgroupExtendedTypes"
        if name == "GroupNonUniformBroadcast" and known_bits(operands[2]) is None:
            yield "subgroupBroadcastDynamicId"
        if name == "GroupNonUniformRotateKHR" and operands[3:]:
            yield "shaderSubgroupRotateClustered"
    elif name == "FmaKHR":
        yield f"shaderFmaFloat{instruction.type.scalar.bits}"
    elif name == "ReadClockKHR":
        is_subgroups = known_bits(operands[0]) == Scope.SUBGROUP
        yield "shaderSubgroupClock" if is_subgroups else "shaderDeviceClock"


def properties(job: Job) -> set[str]:
    modes = [mode for kernel in job.shader.kernels for mode in kernel.modes]
    modes += [("SignedZeroInfNanPreserve", mode[1].type.bits) for mode in modes if mode[0] == "FPFastMathDefault"]
    return {
        *(table.SUBGROUP_OPERATIONS[name] for name in _capabilities(job) if name in table.SUBGROUP_OPERATIONS),
        *(f"shader{mode[0]}Float{mode[1]}" for mode in modes if mode[0] in table.FLOAT_MODES),
    }


def extensions(job: Job, features: set[str]) -> set[str]:
    needed = {table.EXTENSIONS[name] for name in job.requirements.declared.extensions if name in table.EXTENSIONS}
    needed.update(["VK_EXT_subgroup_size_control"] * ("subgroupSizeControl" in features))
    needed.update([table.EXTENSION_DEPENDENCIES[name] for name in needed if name in table.EXTENSION_DEPENDENCIES])
    return {
        name for name in needed if name not in table.PROMOTED or table.PROMOTED[name] > job.profile.target.environment
    }
