"""The interface of each kernel: its block of arguments, its specialization constants and its execution modes."""

from __future__ import annotations

from itertools import count, filterfalse
from typing import Final

from spirvgen.diagnostics import error
from spirvgen.driver.interfaces import FIRST_LAUNCH_ID, FIRST_LOCAL_SIZE_ID, HIDDEN, KernelInterface
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.constants import i32
from spirvgen.ir.kernels import fixed_size
from spirvgen.ir.layout import DataLayout, round_up
from spirvgen.ir.rewrite import globals_used_by
from spirvgen.ir.types import I32, LOCAL, PointerType, TargetType
from spirvgen.ir.values import Argument, Expression, Function, Scalar, Undef, Value, Variable
from spirvgen.reflection import Binding
from spirvgen.tablegen_data.environments import ENVIRONMENTS
from spirvgen.tablegen_data.vulkan_devices import MODE_FEATURES
from spirvgen.vulkan.builtins.lone_items import has_subgroups

DESCRIBED: Final = "described"  # the attribute of a hidden word about an image; its value is the image
_FLOAT_MODES: Final = ("DenormPreserve", "DenormFlushToZero", "RoundingModeRTE", "RoundingModeRTZ")


@module_pass("open-interfaces", edits=False)
def open_interfaces(job: Job) -> None:
    kernels = [function for function in job.module.functions if function.is_kernel]
    for kernel in kernels:
        declared = [one for one in kernel.arguments if HIDDEN not in one.attributes]
        interface = job.shader.kernels[kernel] = KernelInterface(declared, kernel.modes)
        interface.hidden_parameters = {x: x.attributes[HIDDEN] for x in kernel.arguments if HIDDEN in x.attributes}
        local = [one for one in kernel.arguments if isinstance(one.type, PointerType) and one.type.space == LOCAL]
        interface.size_ids = {argument: id for id, argument in enumerate(local, FIRST_LOCAL_SIZE_ID)}
        bound = [x for x in declared if isinstance(x.type, TargetType) or (job.profile.binds_buffers and is_buffer(x))]
        interface.bindings = {argument: binding for binding, argument in enumerate(bound)}
    job.for_each_function(lambda function: _check_subgroup_size(job, function))
    if _has_one_size_for_all(job) and not job.profile.binds_buffers:
        message = "on Vulkan 1.2 a module can't mix kernels that fix their workgroup size with kernels that don't"
        raise error(
            "workgroup-size",
            message,
            "compile them apart with --entry, give --workgroup-size, or use --target-env=vulkan1.3",
        )


def _check_subgroup_size(job: Job, function: Function) -> None:
    for mode in function.modes:
        if mode[0] == "SubgroupSize" and not has_subgroups(job):
            if mode[1] != 1:
                message = f"the kernel requires subgroups of {mode[1]}, and the target has no subgroups"
                raise error("capability", message, "leave their size open, so that each work-item is one")
            function.modes.remove(mode)


def is_buffer(value: Value) -> bool:
    """Whether it is an argument for which the host gives a buffer."""
    is_pointer = isinstance(value.type, PointerType) and value.type.space != LOCAL
    return is_pointer and isinstance(value, Argument) and "byval" not in value.attributes


def _has_one_size_for_all(job: Job) -> bool:
    """Without LocalSizeId, the constants that size some kernels override the fixed sizes of the others."""
    is_mixed = len({not (fixed_size(one.modes) or one.chosen_size) for one in job.shader.kernels.values()}) > 1
    return is_mixed and not ENVIRONMENTS[job.profile.target.environment].has_local_size_id


@module_pass("renumber-constants", ops={"spirv.SpecConstant"}, edits=False)
def renumber_constants(job: Job) -> None:
    """The input's specialization ids make way for ours."""
    interfaces = job.shader.kernels.values()
    first_free = max([FIRST_LOCAL_SIZE_ID - 1, *(id for one in interfaces for id in one.size_ids.values())]) + 1
    operands = (value for function in job.module.functions for value in function.constant_operands())
    constants = [one for one in operands if isinstance(one, Expression) and one.op == "spirv.SpecConstant"]
    ids = {constant: constant.operands[0].bits for constant in constants if isinstance(constant.operands[0], Scalar)}
    taken = set(ids.values())
    colliding = sorted(id for id in taken if id < first_free or id >= FIRST_LAUNCH_ID)
    free = filterfalse(taken.__contains__, count(first_free))  # mypyc would make a list of a generator
    job.shader.renumbered = dict(zip(colliding, free, strict=False))
    job.shader.own_ids = {job.shader.renumbered.get(id, id) for id in taken}
    for constant, id in ids.items():
        constant.operands[0] = i32(job.shader.renumbered.get(id, id))


def workgroup_size(interface: KernelInterface) -> list[Value]:
    fixed = fixed_size(interface.modes)
    return list(map(i32, fixed)) if fixed else _size_constants(interface.chosen_size or (1, 1, 1))


def _size_constants(defaults: tuple[int, ...]) -> list[Value]:
    return [Expression("spirv.SpecConstant", I32, [i32(id), i32(default)]) for id, default in enumerate(defaults)]


def lay_out_arguments(layout: DataLayout, interface: KernelInterface) -> int:
    """Give an offset in the block to each argument that has no other place. Returns where they end."""
    end = 0
    for argument in interface.arguments:
        if argument not in interface.size_ids and argument not in interface.bindings:
            size, align = argument.extent(layout)
            interface.offsets[argument] = end = round_up(end, align)
            end += size
    for word in interface.hidden_parameters:
        if DESCRIBED in word.attributes:
            interface.offsets[word] = interface.offsets[word.attributes[DESCRIBED]] = end = round_up(end, 4)
            end += 4
    return end


def bind(interface: KernelInterface, variable: Variable, binding: Binding) -> None:
    variable.initializer = Undef(variable.value_type)
    variable.decorations += (("DescriptorSet", 0), ("Binding", binding.number))
    interface.layout[binding.number] = binding


@module_pass("drop-unused-bindings", when=lambda job: job.profile.binds_buffers)
def drop_unused_bindings(job: Job) -> None:
    """So that reflection lists just what a host finds if it derives the layout from the module."""
    used = {kernel: globals_used_by(kernel) for kernel in job.shader.kernels}
    for kernel, interface in job.shader.kernels.items():
        numbers = {one[1] for variable in used[kernel] for one in variable.decorations if one[0] == "Binding"}
        interface.layout = {number: binding for number, binding in interface.layout.items() if number in numbers}
    kept = {variable for variables in used.values() for variable in variables}
    job.module.variables = [one for one in job.module.variables if one in kept or not one.decorations]


@module_pass("set-modes")
def set_modes(job: Job) -> None:
    is_overridden = _has_one_size_for_all(job)
    for kernel, interface in job.shader.kernels.items():
        kernel.modes = [mode for mode in interface.modes if mode[0] in _FLOAT_MODES or mode[0] in MODE_FEATURES]
        fixed = interface.chosen_size or (None if is_overridden else fixed_size(interface.modes))
        kernel.modes.append(("LocalSize", *fixed) if fixed else ("LocalSizeId", *_size_constants((1, 1, 1))))
