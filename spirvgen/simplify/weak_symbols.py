"""`extern_weak` symbols. SPIR-V has no weak import, so one whose address the code looks at is null: nothing defined it.

One that is only called or accessed stays an import, which is all that the code can mean by it.
"""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import leaves, zero
from spirvgen.ir.rewrite import globals_used_by, replace_constants, rewrite
from spirvgen.ir.values import Function, Instruction, Null, Value
from spirvgen.reflection import Trap

_REACHED_THROUGH: Final = {"call": 0, "load": 0, "store": 1}  # which operand


@module_pass("resolve-weak-symbols", when=lambda job: any(one.linkage == "extern_weak" for one in job.module.symbols()))
def resolve_weak_symbols(job: Job) -> None:
    module = job.module
    seen = {symbol for variable in module.variables for symbol in globals_used_by(variable)}
    for function in module.functions:
        for one in function.instructions():
            seen.update(leaves(x for index, x in enumerate(one.operands) if index != _REACHED_THROUGH.get(one.op)))
    weak = [symbol for symbol in module.symbols() if symbol.linkage == "extern_weak"]
    absent: dict[Value, Value] = {symbol: Null(symbol.type) for symbol in weak if symbol in seen}

    def trap_on_use(b: Builder, one: Instruction) -> Value | None:
        if one.op not in _REACHED_THROUGH or one.operands[_REACHED_THROUGH[one.op]] not in absent:
            return None
        name = one.operands[_REACHED_THROUGH[one.op]].name
        job.host.trap(b, Trap("trap", f"the weak symbol {name} is used, and nothing defines it"))
        return zero(one.type)

    job.for_each_function(lambda function: rewrite(function, trap_on_use))
    replace_constants(module, absent)
    module.absent_signatures = {symbol.signature for symbol in absent if isinstance(symbol, Function)}
