"""Execution modes, from `spirv.ExecutionMode` and from Intel's kernel attributes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from spirvgen.diagnostics import error
from spirvgen.dialects.spirv_friendly import requests
from spirvgen.dialects.spirv_friendly.notation import fits
from spirvgen.dialects.spirv_friendly.requests import Obstacle
from spirvgen.driver.job import Job
from spirvgen.driver.quirks import Api
from spirvgen.ir.constants import i32
from spirvgen.ir.types import I32, IntType
from spirvgen.ir.values import CONTRACT, Constant, Decoration, Function, Scalar, Undef, Value
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.spirv_decorations import MODE_DEMANDS, MODE_HINTS, VULKAN_MODES, WIDTH_MODES
from spirvgen.tablegen_data.spirv_friendly import KERNEL_HINTS


def read_modes(job: Job) -> None:
    metadata = job.module.metadata
    for node in metadata.named("spirv.ExecutionMode"):
        kernel, number, *operands = [*metadata.items(node), None, None][: max(2, len(metadata.items(node)))]
        if not isinstance(kernel, Function) or not kernel.is_kernel:
            continue  # as after an optimizer has removed it
        job.function = kernel
        if not (isinstance(number, Scalar) and all(isinstance(operand, Constant) for operand in operands)):
            raise error("operands", "an entry of !spirv.ExecutionMode must be a kernel, a mode's number and constants")
        _add(job, kernel, number.bits, list(filter(None, operands)))
    for kernel in job.module.kernels():
        job.function = kernel
        for kind, mode in KERNEL_HINTS.items():
            if node := metadata.resolve(kernel.attachments.get(kind)):
                numbers = [item for item in metadata.items(node) if isinstance(item, Scalar)]
                count = len(grammar.get("ExecutionMode", mode).operands)
                _add(job, kernel, mode, [*numbers, i32(1), i32(1)][:count])
    job.function = None
    if not job.profile.has_kernel_attributes and any(("ContractionOff",) in one.modes for one in job.module.functions):
        for function in job.module.functions:  # a shader says it of each instruction
            for instruction in function.instructions():
                instruction.flags &= ~CONTRACT


def _add(job: Job, kernel: Function, key: int | str, values: Sequence[Value]) -> None:
    entry = requests.entry_for("ExecutionMode", key)
    if entry is None or requests.row_for((*MODE_HINTS, *MODE_DEMANDS), entry.name) is None:
        raise error("unsupported", f"the execution mode {entry.name if entry else key} is none of a compute kernel")
    is_hint = requests.row_for(MODE_HINTS, entry.name) is not None
    if entry.name == "FPFastMathDefault":  # a value stands for its type
        mode: Decoration = (entry.name, *[Undef(one.type) for one in values[:1]], *values[1:])
        obstacle = _defaults_misfit(job, values)
    else:
        operands = [one.bits if isinstance(one, Scalar) and isinstance(one.type, IntType) else one for one in values]
        mode = (entry.name, *operands)
        obstacle = requests.misfit(job, entry, operands) or _number_misfit(kernel, mode)
    obstacle = _lack(job, entry, is_hint) or obstacle or _rival(kernel, mode)
    if obstacle:
        requests.give_up(job, f"execution mode {entry.name}", obstacle, is_hint)
    else:
        kernel.modes.append(mode)


def _lack(job: Job, entry: grammar.Entry, is_hint: bool) -> Obstacle | None:
    if job.profile.api is Api.VULKAN:
        return None if re.fullmatch(VULKAN_MODES, entry.name) else Obstacle("Vulkan lacks it", "unsupported")
    is_left_to_selection = not is_hint and entry.version != grammar.NEVER  # which knows what version would do
    return None if is_left_to_selection else requests.lack_of(job, entry)


def _defaults_misfit(job: Job, values: Sequence[Value]) -> Obstacle | None:
    flags = values[1] if len(values) == 2 and fits("float", values[0].type, {}) else None
    if not isinstance(flags, Scalar) or flags.type is not I32:
        return Obstacle("its operands must be a value of a floating-point type, and an i32 of flags")
    obstacle = requests.misfit(job, grammar.get("Decoration", "FPFastMathMode"), [flags.bits])
    return obstacle or requests.fast_math_misfit(flags.bits, True)


def _number_misfit(kernel: Function, mode: Decoration) -> Obstacle | None:
    name, *numbers = mode
    if requests.row_for(WIDTH_MODES, name) and numbers[0] not in (16, 32, 64):
        return Obstacle("its width must be 16, 32 or 64")
    if name.startswith("Subgroup") and not numbers[0]:
        return Obstacle("its number can't be 0")
    return Obstacle("the kernel has arguments") if name in ("Initializer", "Finalizer") and kernel.arguments else None


def _rival(kernel: Function, mode: Decoration) -> Obstacle | None:
    rivals = [other for other in kernel.modes if other != mode and _subject(other) == _subject(mode)]
    return Obstacle(f"the kernel has another {rivals[0][0]}") if rivals else None


def _subject(mode: Decoration) -> tuple[object, object]:
    """A kernel may say only one thing about each."""
    name, first, *_ = *mode, None
    width = first.type if isinstance(first, Value) else first if requests.row_for(WIDTH_MODES, name) else None
    return requests.row_for((*MODE_HINTS, *MODE_DEMANDS), name), width
