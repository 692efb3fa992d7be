"""Refusing what no expansion can give."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.blame import blame
from spirvgen.ir.constants import leaves
from spirvgen.ir.ops import EXCEPTION_HANDLING
from spirvgen.ir.types import VOID, TargetType
from spirvgen.ir.values import Foreign, Function, Instruction

_ASSEMBLY_FIX: Final = "if it is for an Intel device, add --spirv-extensions=SPV_INTEL_inline_assembly"
_CONSTRUCTS: Final = {
    **{op: f"exception handling (`{op}`)" for op in EXCEPTION_HANDLING},
    **dict.fromkeys(["va_arg", "llvm.va_start"], "reading variable arguments"),
    "indirectbr": "a computed goto (`indirectbr`)",
    "callbr": "inline assembly",
}


@module_pass("refuse", edits=False)
def refuse_inexpressible(job: Job) -> None:
    for variable in job.module.variables:
        # Clang makes such an import of a constant sampler that is copied, and drivers crash on it.
        is_foreign_handle = variable.initializer is None and isinstance(variable.value_type, TargetType)
        if is_foreign_handle or variable.is_thread_local:
            kind = "imported handle" if is_foreign_handle else "thread-local variable"
            job.refuse(blame(variable, unsupported(f"the {kind} @{variable.name}")))
    allowed = ("metadata", *["inline assembly"] * job.requirements.allows("Capability", "AsmINTEL"))
    census = job.census()
    is_foreign = any(isinstance(one, Foreign) and one.kind not in allowed for one in census.constants)
    is_suspect = is_foreign or not census.ops.isdisjoint(_CONSTRUCTS)
    job.for_each_function(lambda one: _check(job, one, one.instructions() if is_suspect else [], allowed))


def _check(job: Job, function: Function, instructions: list[Instruction], allowed: tuple[str, ...]) -> None:
    if function.is_kernel and function.result is not VOID:
        raise unsupported(f"a kernel that returns {function.result}", "store the result through a pointer argument")
    for instruction in instructions:
        kinds = [leaf.kind for leaf in leaves(instruction.operands) if isinstance(leaf, Foreign)]
        construct = _CONSTRUCTS.get(instruction.op) or next((kind for kind in kinds if kind not in allowed), None)
        if construct:
            is_assembly_call = (construct, instruction.op) == ("inline assembly", "call")
            job.refuse(blame(instruction, unsupported(construct, _ASSEMBLY_FIX if is_assembly_call else None)))
