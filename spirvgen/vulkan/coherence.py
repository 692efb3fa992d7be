"""What makes one work-item's accesses reach another's, beyond the barriers and atomics that order them.

Under the Vulkan memory model, each access says that it is not private: the selector sees to that, but for images. A
device without that model has GLSL450's, in which the memory itself has to be declared coherent.
"""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import function_pass
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.barriers import Scope, semantics_mask
from spirvgen.ir.builder import Builder
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.ops import SPIRV_ATOMICS
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.types import (
    DESCRIPTOR,
    DEVICE,
    STORAGE_BUFFER,
    TargetType,
    member_type,
    space_of,
    struct_type,
)
from spirvgen.ir.values import VOLATILE, Function, Instruction, Value, Variable
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.spirv_types import COHERENT_BLOCK
from spirvgen.vulkan.memory.device import is_invariant_pointer

# Which operand is the scope of memory. The semantics follow it.
_SCOPE_AT: Final = {"spirv.MemoryBarrier": 0, "spirv.ControlBarrier": 1, **dict.fromkeys(SPIRV_ATOMICS, 1)}
_OPTIONS_AT: Final = {"spirv.ImageRead": 2, "spirv.ImageWrite": 3}
_UNUSED_WAY: Final = {"spirv.ImageRead": ("NonReadable",), "spirv.ImageWrite": ("NonWritable",)}
_STORAGE: Final = 2  # an image's `Sampled` operand
_NON_PRIVATE: Final = grammar.mask_of("ImageOperands", "NonPrivateTexel")
_BUFFERS, _IMAGES = (semantics_mask(name) for name in ("UniformMemory", "ImageMemory"))
_OF_VULKAN_MODEL: Final = semantics_mask("MakeAvailable", "MakeVisible")


def _has_vulkan_model(job: Job) -> bool:
    return job.profile.memory_model == "Vulkan"


def _decorate(variable: Value, decoration: tuple[str]) -> None:
    variable.decorations = tuple(dict.fromkeys([*variable.decorations, decoration]))


def _is_storage_image(value: Value) -> bool:
    return isinstance(value.type, TargetType) and value.type.name == "spirv.Image" and value.type.numbers[4] == _STORAGE


def _has_format(image: Value) -> bool:
    assert isinstance(image, Variable) and isinstance(image.value_type, TargetType)
    return bool(image.value_type.numbers[5])


@function_pass("share-images", when=lambda job: any(space_of(one.type) == DESCRIPTOR for one in job.module.variables))
def share_images(job: Job, function: Function) -> None:
    """An image of an unknown format needs a feature for each way that it isn't declared to be unused."""
    uses: dict[Value, set[str]] = {}
    for instruction in function.instructions():
        operands, at = instruction.operands, _OPTIONS_AT.get(instruction.op)
        if instruction.op == "load" and _is_storage_image(instruction):
            uses.setdefault(operands[0], set())
        elif at:
            uses[traced_back(operands[0], "load")].add(instruction.op)
            if _has_vulkan_model(job):
                options = known_bits(operands[at]) if operands[at:] else 0
                operands[at : at + 1] = [i32((options or 0) | _NON_PRIVATE)]
    for variable, ops in uses.items():
        if not ops and _has_format(variable):  # WebGPU's layouts have no access that is neither
            ops = {"spirv.ImageWrite"}
        for op in (op for op in _UNUSED_WAY if op not in ops):
            _decorate(variable, _UNUSED_WAY[op])


@function_pass("declare-coherent", when=lambda job: not _has_vulkan_model(job))
def declare_coherent(job: Job, function: Function) -> None:
    """Only the kinds of memory that something orders, since a coherent access goes past the caches."""
    ordered = 0
    for instruction in function.instructions():
        if instruction.op in _SCOPE_AT:
            ordered |= _restate(instruction)

    def rule(b: Builder, access: Instruction) -> Value | None:
        if access.op in _OPTIONS_AT and ordered & _IMAGES:
            _decorate(traced_back(access.operands[0], "load"), ("Coherent",))
        if access.op in ("load", "store") and (ordered & _BUFFERS or access.flags & VOLATILE):
            pointer = access.operands[-1]
            if space_of(pointer.type) == STORAGE_BUFFER:
                _decorate(traced_back(pointer, "getelementptr"), ("Coherent",))
            elif space_of(pointer.type) == DEVICE:
                access.operands[-1] = _as_member(b, access, pointer)
        return None

    rewrite(function, rule)
    remove_dead_code(function)


def _restate(instruction: Instruction) -> int:
    """Give a barrier or an atomic the scope and semantics of GLSL450. Returns the semantics."""
    operands, at = instruction.operands, _SCOPE_AT[instruction.op]
    if known_bits(operands[at]) == Scope.QUEUE_FAMILY:
        operands[at] = i32(Scope.DEVICE)
    for index in range(at + 1, at + 2 + (instruction.op == "spirv.AtomicCompareExchange")):
        operands[index] = i32((known_bits(operands[index]) or 0) & ~_OF_VULKAN_MODEL)
    return known_bits(operands[at + 1]) or 0


def _as_member(b: Builder, access: Instruction, pointer: Value) -> Value:
    """The same pointer, to a coherent member of a block."""
    assert isinstance(pointer, Instruction)
    if pointer.op == "getelementptr":  # of a block that serves this access alone
        if not is_invariant_pointer(pointer):
            pointer.payload = struct_type([member_type(pointer.value_type, 0)], name=COHERENT_BLOCK)
        return pointer
    block = struct_type([access.type if access.op == "load" else access.operands[0].type], name=COHERENT_BLOCK)
    start = b.emit(pointer.copy(pointer.type, pointer.operands))
    return b.op("getelementptr", pointer.type, start, i32(0), i32(0), payload=block)
