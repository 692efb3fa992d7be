"""Where a shader's instructions differ from a kernel's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Final

from spirvgen.ir.types import DEVICE, LOCAL, space_of
from spirvgen.ir.values import CONTRACT, NONTEMPORAL, REASSOC, VOLATILE, Instruction
from spirvgen.selection import instructions
from spirvgen.selection.instructions import Selector
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.instructions import OPERATIONS


def _arithmetic(selector: Selector, instruction: Instruction) -> None:
    """A driver may both fuse and reassociate whatever is not marked, and skip a conversion that another undoes."""
    is_free = instruction.flags & (CONTRACT | REASSOC) == CONTRACT | REASSOC
    selector.result(OPERATIONS[instruction.op][0], instruction, *[operand.id for operand in instruction.operands])
    if not is_free:
        selector.sections.decorate(instruction.id, "NoContraction")


def _memory_operands(access: Instruction) -> list[int]:
    """Other work-items' barriers and atomics order only the accesses that are not private."""
    space = space_of(access.operands[-1].type)
    names = ["NonPrivatePointer"] * (space in (DEVICE, LOCAL)) + ["Aligned"] * (space == DEVICE)
    names += [name for flag, name in ((VOLATILE, "Volatile"), (NONTEMPORAL, "Nontemporal")) if access.flags & flag]
    return [grammar.mask_of("MemoryAccess", *names), *[access.align] * (space == DEVICE)] if names else []


def _load(selector: Selector, load: Instruction) -> None:
    selector.result("OpLoad", load, load.operands[0].id, *_memory_operands(load))


def _store(selector: Selector, store: Instruction) -> None:
    selector.statement("OpStore", store.operands[1].id, store.operands[0].id, *_memory_operands(store))


def _access_chain(selector: Selector, instruction: Instruction) -> None:
    variable, _, index = instruction.operands
    selector.result("OpAccessChain", instruction, variable.id, index.id)


RULES: Final[Mapping[str, Callable[[Selector, Instruction], None]]] = {
    **instructions.RULES,
    **dict.fromkeys(["fadd", "fsub", "fmul", "fdiv"], _arithmetic),
    **dict.fromkeys(["fptrunc", "fpext", "sitofp", "uitofp", "fptosi", "fptoui"], _arithmetic),
    "alloca": lambda selector, alloca: selector.result(
        "OpVariable", alloca, grammar.mask_of("StorageClass", "Function")
    ),
    "load": _load,
    "store": _store,
    "getelementptr": _access_chain,
    "selection": lambda selector, header: selector.statement("OpSelectionMerge", header.blocks[0].id, 0),
}
