"""Where a shader's instructions differ from a kernel's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.ir.barriers import Scope
from spirvgen.ir.types import DEVICE, LOCAL, STORAGE_BUFFER, space_of
from spirvgen.ir.values import CONTRACT, INBOUNDS, REASSOC, VOLATILE, Instruction
from spirvgen.selection.selector import ALIGNED, Selector, access_mask
from spirvgen.selection.selector import RULES as KERNEL_RULES
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.selected_opcodes import OPERATIONS

_NON_PRIVATE: Final[int] = grammar.mask_of("MemoryAccess", "NonPrivatePointer")
_PUBLISHING: Final = {
    "load": grammar.mask_of("MemoryAccess", "MakePointerVisible"),
    "store": grammar.mask_of("MemoryAccess", "MakePointerAvailable"),
}
# The scope of the work-items that can reach each memory.
_SHARERS: Final = {
    LOCAL: Scope.WORKGROUP,
    **dict.fromkeys([DEVICE, STORAGE_BUFFER], Scope.QUEUE_FAMILY),
}


def _arithmetic(selector: Selector, instruction: Instruction) -> None:
    """A driver may both fuse and reassociate whatever is not marked, and skip a conversion that another undoes."""
    is_free = instruction.flags & (CONTRACT | REASSOC) == CONTRACT | REASSOC
    selector.result(OPERATIONS[instruction.op][0], instruction, instruction.operands)
    if not is_free and not selector.has_defaults:  # which forbid all that unless a decoration allows it
        selector.sections.decorate(instruction.id, "NoContraction")


def _memory_operands(selector: Selector, access: Instruction) -> tuple[int, ...]:
    """Under the Vulkan memory model, barriers and atomics order only the accesses that are not private. And without
    either, as where a flag is polled, a volatile access reaches others only if it is made available or visible."""
    space, mask = space_of(access.operands[-1].type), access_mask(access)
    operands = [access.align] if space == DEVICE else []
    mask |= ALIGNED if operands else 0
    if space in _SHARERS and selector.has_vulkan_model:
        mask |= _NON_PRIVATE
        if access.flags & VOLATILE:
            mask |= _PUBLISHING[access.op]
            operands.append(selector.job.emission.registry.number(_SHARERS[space]))
    return (mask, *operands) if mask else ()


def _load(selector: Selector, load: Instruction) -> None:
    selector.result("OpLoad", load, load.operands, _memory_operands(selector, load))


def _store(selector: Selector, store: Instruction) -> None:
    selector.statement("OpStore", store.operands[::-1], _memory_operands(selector, store))


def _from_address(selector: Selector, cast: Instruction) -> None:
    """Without 64-bit integers, an address is two words."""
    selector.result("OpConvertUToPtr" if cast.operands[0].type.lanes == 1 else "OpBitcast", cast, cast.operands)


def _access_chain(selector: Selector, instruction: Instruction) -> None:
    variable, _, *indices = instruction.operands
    is_inside = instruction.flags & INBOUNDS
    selector.result("OpInBoundsAccessChain" if is_inside else "OpAccessChain", instruction, [variable, *indices])


RULES: Final[dict[str, Callable[[Selector, Instruction], None]]] = {
    **KERNEL_RULES,
    **dict.fromkeys(["fadd", "fsub", "fmul", "fdiv"], _arithmetic),
    **dict.fromkeys(["fptrunc", "fpext", "sitofp", "uitofp", "fptosi", "fptoui"], _arithmetic),
    "alloca": Selector.variable,
    "load": _load,
    "store": _store,
    "inttoptr": _from_address,
    "getelementptr": _access_chain,
    "selection": lambda selector, header: selector.statement("OpSelectionMerge", [header.blocks[0]], (0,)),
}
