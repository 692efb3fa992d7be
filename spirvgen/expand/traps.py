"""Traps. SPIR-V can't stop a work-item, and OpUnreachable would let a driver delete the check that led to the trap.

So a trap leaves its number where the host looks for it, and returns. A function that may trap takes a flag to set,
and a caller that finds it set returns as well.
"""

from __future__ import annotations

from typing import Final

from spirvgen.driver.interfaces import located
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.driver.quirks import Quirk
from spirvgen.expand.expander import Expander
from spirvgen.ir.builder import Builder, forwarder
from spirvgen.ir.call_graph import callers_in
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import constant, i32, known_bits, zero
from spirvgen.ir.ops import TRAPS, Atomic
from spirvgen.ir.rewrite import Rewriter
from spirvgen.ir.types import I1, I8, I32, PRIVATE, VOID, pointer_type, struct_type
from spirvgen.ir.values import ADDRESS_TAKEN, Argument, Block, Function, Instruction, Module, Value
from spirvgen.reflection import Trap
from spirvgen.simplify.inlining import inline_calls

_MOST_INLINED: Final = 200_000  # instructions, of functions that have both a barrier and a trap


def trap(x: Expander, instruction: Instruction) -> Value:
    _leave_function(x)
    x.enter(Block())
    x.has_dead_blocks = True
    return instruction


def unreachable_after_call(x: Expander, instruction: Instruction) -> Value | None:
    """A callee in another module that traps does come back."""
    return _leave_function(x) if x.block.instructions and x.block.instructions[-1].op == "call" else None


def _leave_function(x: Expander) -> Value:
    return x.terminate("ret", [] if x.result_type is VOID else [zero(x.result_type)])


def report_trap(job: Job, b: Builder, trap: Instruction, word: Value) -> Value:
    """Put the trap's number into `word`, unless an earlier trap's is there."""
    host, place = job.host, job.module.metadata.place(trap.location)
    index = known_bits(trap.operands[0]) if trap.op == "llvm.trap" and trap.operands else None
    cause = Trap("trap", function=b.function.name.removesuffix(".body")) if index is None else host.causes[index]
    number = host.traps.setdefault(located(cause, place), len(host.traps) + 1)
    relaxed = Atomic("monotonic", "device", failure="monotonic")
    return b.op("cmpxchg", struct_type([I32, I1]), word, i32(0), i32(number), payload=relaxed, align=4)


@module_pass("propagate-traps", ops=TRAPS)
def propagate_traps(job: Job) -> None:
    from spirvgen.expand.regrouping import regroup_at_traps, synchronizing_functions  # which few modules need

    module = job.module
    callers, affected = _affected(module)
    synchronizing = synchronizing_functions(module) & affected if job.avoids(Quirk.EXITS_BEFORE_BARRIERS) else set()
    if any(not function.is_kernel for function in synchronizing):
        inline_calls(module, synchronizing.__contains__, _MOST_INLINED)
        callers, affected = _affected(module)
    flags: dict[Value, Value] = {}
    for function in [one for one in callers if one in affected]:
        if not function.is_internal:  # other modules call it without the flag
            module.functions.append(_take_over_export(function))
            affected.add(module.functions[-1])
        flags[function] = flag = Argument(pointer_type(PRIVATE), "trapped")
        function.arguments.append(flag)
        function.attributes = {key: value for key, value in function.attributes.items() if key != "memory"}
    job.for_each_function(lambda function: _Unwinding(function, flags).run() if function in affected else None)
    if synchronizing:
        together = synchronizing_functions(module)
        for kernel in (one for one in module.functions if one.is_kernel and one in synchronizing):
            regroup_at_traps(job, kernel, together)


def _affected(module: Module) -> tuple[dict[Function, list[Function]], set[Function]]:
    """The callers of each function that can take a flag, and the functions that may trap."""
    trapping = [function for function in module.functions if any(one.op in TRAPS for one in function.instructions())]
    callers = _callers(module)
    return callers, set(postorder(trapping, lambda function: callers.get(function, ())))


def _callers(module: Module) -> dict[Function, list[Function]]:
    """For each function that this module calls, and does nothing else with."""
    escaping: set[Value] = set()
    for function in module.functions:
        for instruction in function.instructions():
            escaping.update(instruction.operands[instruction.op == "call" :])
    called = {function: callers for function, callers in callers_in(module).items() if callers}
    return {one: found for one, found in called.items() if one not in escaping and ADDRESS_TAKEN not in one.attributes}


def _take_over_export(function: Function) -> Function:
    export = forwarder(function.name, function.linkage, function)
    export.decorations, function.decorations = function.decorations, ()
    function.name, function.linkage = f"{function.name}.body", "internal"
    return export


class _Unwinding(Rewriter):
    def __init__(self, function: Function, flags: dict[Value, Value]) -> None:
        super().__init__(function)
        self.flags = flags
        self.flag = flags.get(function)
        # These need no check. It would leave an OpUnreachable, with which PoCL can run part of a kernel twice.
        dead_ends = (block.instructions for block in function.blocks if block.instructions[-1].op == "unreachable")
        self.before_unreachable = {one for instructions in dead_ends for one in instructions[-2:]}
        self.needs_own_flag = not self.flag and not flags.keys().isdisjoint(function.operands())

    def begin(self) -> None:
        if self.needs_own_flag:
            self.flag = self.alloca(I8, 1)
            self.store(zero(I8), self.flag, 1)

    def visit(self, instruction: Instruction) -> Value:
        if self.flag and instruction.op in TRAPS:
            self.store(constant(I8, 1), self.flag, 1)
        self.emit(instruction)
        if self.flag and instruction.op == "call" and instruction.operands[0] in self.flags:
            instruction.operands, instruction.payload = (
                [*instruction.operands, self.flag],
                [*instruction.argument_attributes, {}],
            )
            has_trapped = constant(I8, 1) if instruction in self.before_unreachable else self.load(I8, self.flag, 1)
            self.when(self.icmp("ne", has_trapped, 0), lambda: self.op("llvm.trap", VOID))
        return instruction
