"""Expand: afterwards only types and operations that the target has are left."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import Stage
from spirvgen.expand.initializers import legalize_variables
from spirvgen.expand.legality import Legality
from spirvgen.expand.poison import defuse_poison
from spirvgen.expand.rules import expand
from spirvgen.expand.traps import propagate_traps
from spirvgen.ir.ops import CORE, OPS
from spirvgen.ir.types import StructType, Type
from spirvgen.ir.values import Function, Instruction
from spirvgen.ir.verifier import require


def _check(job: Job, function: Function) -> None:
    """Every operation has a selection rule, every type is legal, and memory holds only native types."""
    legality = Legality(job)

    def is_legal(type: Type) -> bool:
        """A struct that is only passed about may have any layout."""
        return all(map(is_legal, type.fields)) if isinstance(type, StructType) else legality.is_legal(type)

    for instruction in function.instructions():
        op = instruction.op
        has_rule = op in job.profile.selections or (op not in CORE and OPS[op].family != "llvm")
        require(has_rule, "the operation is illegal", instruction)
        has_legal_types = all(is_legal(one.type) for one in (instruction, *instruction.operands))
        require(has_legal_types, "a type is illegal", instruction)
        in_memory = _type_in_memory(instruction) if job.profile.has_pointers else None
        is_number = in_memory is not None and op in ("load", "store") and in_memory.bits > 1
        is_allowed = in_memory is None or legality.is_native(in_memory) or is_number
        require(is_allowed, "the type can't be in memory", instruction)


def _type_in_memory(instruction: Instruction) -> Type | None:
    if instruction.op in ("alloca", "getelementptr"):
        return instruction.value_type
    return instruction.operands[0].type if instruction.op == "store" else {"load": instruction.type}.get(instruction.op)


EXPAND: Final = Stage("expand", [propagate_traps, defuse_poison, legalize_variables, expand], _check)
