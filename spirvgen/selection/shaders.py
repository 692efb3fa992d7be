"""Where a shader's instructions differ from a kernel's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.ir.types import DEVICE, LOCAL, space_of
from spirvgen.ir.values import CONTRACT, REASSOC, Instruction
from spirvgen.selection.selector import ALIGNED, Selector, access_mask
from spirvgen.selection.selector import RULES as KERNEL_RULES
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.selected_opcodes import OPERATIONS

_NON_PRIVATE: Final[int] = grammar.mask_of("MemoryAccess", "NonPrivatePointer")


def _arithmetic(selector: Selector, instruction: Instruction) -> None:
    """A driver may both fuse and reassociate whatever is not marked, and skip a conversion that another undoes."""
    is_free = instruction.flags & (CONTRACT | REASSOC) == CONTRACT | REASSOC
    selector.result(OPERATIONS[instruction.op][0], instruction, instruction.operands)
    if not is_free:
        selector.sections.decorate(instruction.id, "NoContraction")


def _memory_operands(access: Instruction) -> tuple[int, ...]:
    """Other work-items' barriers and atomics order only the accesses that are not private."""
    space, mask = space_of(access.operands[-1].type), access_mask(access)
    if space == DEVICE:
        return mask | _NON_PRIVATE | ALIGNED, access.align
    return (mask | _NON_PRIVATE,) if space == LOCAL else (mask,) if mask else ()


def _load(selector: Selector, load: Instruction) -> None:
    selector.result("OpLoad", load, load.operands, _memory_operands(load))


def _store(selector: Selector, store: Instruction) -> None:
    selector.statement("OpStore", store.operands[::-1], _memory_operands(store))


def _access_chain(selector: Selector, instruction: Instruction) -> None:
    variable, _, *indices = instruction.operands
    selector.result("OpAccessChain", instruction, [variable, *indices])


RULES: Final[dict[str, Callable[[Selector, Instruction], None]]] = {
    **KERNEL_RULES,
    **dict.fromkeys(["fadd", "fsub", "fmul", "fdiv"], _arithmetic),
    **dict.fromkeys(["fptrunc", "fpext", "sitofp", "uitofp", "fptosi", "fptoui"], _arithmetic),
    "alloca": Selector.variable,
    "load": _load,
    "store": _store,
    "getelementptr": _access_chain,
    "selection": lambda selector, header: selector.statement("OpSelectionMerge", [header.blocks[0]], (0,)),
}
