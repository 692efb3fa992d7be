"""Tables of offsets from the table itself, which LLVM makes of a switch in position-independent code.

SPIR-V can't initialize a variable from its own address, so they become tables of plain pointers again.
"""

from __future__ import annotations

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.builder import Builder
from spirvgen.ir.rewrite import globals_used_by, rewrite
from spirvgen.ir.types import array_type, space_of
from spirvgen.ir.values import Composite, Expression, Instruction, Value, Variable


@module_pass("resolve-relative-tables", ops={"llvm.load.relative"})
def resolve_relative_tables(job: Job) -> None:
    absolute: dict[Value, Variable] = {}

    def load(b: Builder, call: Instruction) -> Value | None:
        if call.op != "llvm.load.relative":
            return None
        table, offset = call.operands
        if table not in absolute:
            absolute[table] = _absolute(table)
            job.module.variables.append(absolute[table])
        entry = b.advance(absolute[table], b.lshr(offset, 2), call.type)
        return b.load(call.type, entry, job.module.layout.align(call.type))

    job.for_each_function(lambda function: rewrite(function, load))
    used = {one for user in job.module.symbols() for one in globals_used_by(user) if one is not user}
    job.module.variables = [one for one in job.module.variables if one in used or one not in absolute]


def _absolute(table: Value) -> Variable:
    entries = table.initializer if isinstance(table, Variable) and table.is_constant else None
    targets = [_target(entry, table) for entry in entries.operands] if isinstance(entries, Composite) else [None]
    pointers = [target for target in targets if target and target.type is table.type]
    if len(pointers) < len(targets):
        raise unsupported("llvm.load.relative on anything but a constant table of offsets from its own start")
    variable = Variable(table.name, array_type(table.type, len(pointers)), space_of(table.type))
    variable.initializer, variable.is_constant = Composite(variable.value_type, pointers), True
    return variable


def _target(entry: Value, table: Value) -> Value | None:
    difference = traced_back(entry, "trunc")
    if not (isinstance(difference, Expression) and difference.op == "sub"):
        return None
    target, base = (traced_back(operand, "ptrtoint") for operand in difference.operands)
    return target if base is table else None
