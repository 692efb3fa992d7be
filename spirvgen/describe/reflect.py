"""Filling in a `Reflection`."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, Final

from spirvgen.describe.arguments import Arguments
from spirvgen.driver.interfaces import FULL_SUBGROUPS, HIDDEN, WHOLE_WARPS
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.driver.quirks import Api
from spirvgen.ir import values
from spirvgen.ir.kernels import WORKGROUP_ITEMS, builtin_name
from spirvgen.ir.layout import round_up
from spirvgen.ir.types import LOCAL, PUSH_CONSTANT, space_of
from spirvgen.reflection import (
    ADDRESSING_MODES,
    FILTERS,
    ConstantSampler,
    Globals,
    Kernel,
    Reflection,
    Variable,
)
from spirvgen.spirv import grammar

_PIECE: Final = rb"[^\0]+(?:\0{1,15}[^\0]+)*"  # bytes with no long run of zeros


@module_pass("reflect")
def reflect(job: Job) -> None:
    module, declared = job.module, job.requirements.declared
    imports: list[values.Global] = [function for function in module.functions if not function.blocks]
    imports += [one for one in module.variables if one.initializer is None and not _is_from_driver(one)]
    functions = {function.id: function for function in module.functions}
    variables = {variable.id: variable for variable in module.variables}
    arguments = Arguments(job)
    hidden = {one.attributes[HIDDEN]: one.name for one in module.functions if HIDDEN in one.attributes}
    reflection = Reflection(
        job.profile.target.environment,
        grammar.version_text(declared.version),
        job.module.size_type.bits,
        tuple(capability.name for capability in declared.capabilities),
        tuple(declared.extensions),
        tuple(sorted(symbol.name for symbol in imports)),
        {
            name: _reflect_kernel(job, functions[id], arguments, [variables[one] for one in reached], hidden)
            for id, name, _, reached in job.emission.sections.kernels
            if HIDDEN not in functions[id].attributes
        },
        prints=tuple(job.host.prints),
        traps=tuple(job.host.traps),
        variables=_variables(job),
        constructors=tuple(job.host.constructors),
        destructors=tuple(job.host.destructors),
        constant_types=tuple(job.host.constant_types.items()),
        trap_kernel=hidden.get("traps"),
        variable_kernel=hidden.get("variables"),
    )
    job.emission.reflection = _with_vulkan_needs(job, reflection) if job.profile.api is Api.VULKAN else reflection


def _with_vulkan_needs(job: Job, reflection: Reflection) -> Reflection:
    from spirvgen.describe import vulkan_needs as needs  # most compiles are for OpenCL

    shader, features = job.shader, needs.features(job)
    pieces = tuple((found.start(), found[0].hex()) for found in re.finditer(_PIECE, shader.globals))
    return replace(
        reflection,
        features=tuple(sorted(features)),
        properties=tuple(sorted(needs.properties(job))),
        device_extensions=tuple(sorted(needs.extensions(job, features))),
        globals=Globals(len(shader.globals), pieces, tuple(shader.relocations)) if shader.globals else None,
        renumbered_ids=tuple(shader.renumbered.items()),
        binds_buffers=job.profile.binds_buffers,
        limits=shader.limits,
        literals=shader.literals,
    )


def _variables(job: Job) -> tuple[Variable, ...]:
    if not job.host.variables:
        return ()
    from spirvgen.describe.variables import describe_variables  # which few modules need

    return describe_variables(job)


def _is_from_driver(variable: values.Variable) -> bool:
    return space_of(variable.type) == PUSH_CONSTANT or builtin_name(variable) is not None


def _reflect_kernel(
    job: Job, kernel: values.Function, described: Arguments, reached: list[values.Variable], hidden: dict[object, str]
) -> Kernel:
    interface, arguments = job.shader.kernels.get(kernel), described.of(kernel)
    modes = {mode[0]: mode[1:] for mode in (interface.modes if interface else kernel.modes)}
    chosen = interface.chosen_size if interface else None
    sizes = modes.get("LocalSize", chosen), modes.get("SubgroupSize", [None])[0]
    bounds: dict[str, Any] = {
        "workgroup_items": kernel.attributes.get(WORKGROUP_ITEMS),
        "max_workgroup_size": modes.get("MaxWorkgroupSizeINTEL"),
    }
    if interface is None:
        twin = hidden.get((WHOLE_WARPS, kernel.name))
        return Kernel(kernel.name, arguments, *sizes, _local_memory(job, reached), whole_warps_kernel=twin, **bounds)
    samplers = tuple(
        ConstantSampler(binding, ADDRESSING_MODES[addressing], bool(normalized), FILTERS[filter])
        for binding, (addressing, normalized, filter) in interface.samplers.items()
    )
    sampled = [one.operands for one in kernel.instructions() if one.op == "spirv.SampledImage"]
    return Kernel(
        kernel.name,
        arguments,
        *sizes,
        local_memory=interface.local_memory,
        block_size=interface.block_size,
        is_indirect=interface.is_indirect,
        hidden_arguments=dict(interface.hidden),
        constant_samplers=samplers,
        sampled_images=tuple(sorted({(_binding(image), _binding(sampler)) for image, sampler in sampled})),
        hidden_constants=dict(interface.hidden_constants),
        full_subgroups=FULL_SUBGROUPS in kernel.attributes,
        bindings=tuple(binding for _, binding in sorted(interface.layout.items()) if job.profile.binds_buffers),
        max_buffer_size=interface.max_buffer_size,
        is_resizable=chosen is not None,
        **bounds,
    )


def _local_memory(job: Job, variables: list[values.Variable]) -> int:
    end = 0
    for variable in variables:
        if space_of(variable.type) == LOCAL:
            end = round_up(end, variable.align or 1) + job.module.native_layout.size(variable.value_type)
    return end


def _binding(loaded: values.Value) -> int:
    assert isinstance(loaded, values.Instruction)
    return next(int(decoration[1]) for decoration in loaded.operands[0].decorations if decoration[0] == "Binding")
