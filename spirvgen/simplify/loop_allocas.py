"""Allocas in loops. SPIR-V's variables belong to the function, so each iteration gets the same memory, not new memory.

That is right unless the address is still known when the alloca runs again. The search follows every value that is
computed from the address, into callees too, and assumes the worst of whatever it can't follow.
"""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.blame import blame
from spirvgen.ir.call_graph import callee_of, callees_of
from spirvgen.ir.cfg import Dominators, blocks_in_cycles, postorder
from spirvgen.ir.ops import COPIES, CORE, DERIVES_POINTER, SPIRV, SPIRV_ATOMICS
from spirvgen.ir.types import VOID, PointerType, types_within
from spirvgen.ir.values import Block, Function, Instruction, Scalar, Value
from spirvgen.simplify.splitting import promote_variables

_FIX: Final = "move the alloca to the entry block, with room for every iteration that needs its own"
# The operands whose value an operation writes to memory, and the one that says where.
_WRITES: Final = {"store": ((0,), 1), "atomicrmw": ((1,), 0), "cmpxchg": ((2,), 0)}
_WRITES_TOO: Final = ("llvm.masked.store", "llvm.masked.scatter", "llvm.masked.compressstore", "ocl.vstoren")

# A value, and whether the address lies in the memory that it points at. Otherwise it is made from the address itself.
_Carrier = tuple[Value, bool]


@module_pass("check-allocas", ops={"alloca"}, when=lambda job: any(map(_allocas_in_loops, job.module.functions)))
def check_loop_allocas(job: Job) -> None:
    suspects = [function for function in job.module.definitions() if _allocas_in_loops(function)]
    uses = _Uses()
    for function in postorder(suspects, callees_of):
        if function.blocks:
            promote_variables(job, function)  # unoptimized code keeps every pointer in a variable
            uses.add(function)
    for job.function in suspects:
        _check(job, uses, job.function)
    job.function = None


def _allocas_in_loops(function: Function) -> list[Instruction]:
    late = [(one, block) for block in function.blocks[1:] for one in block.instructions if one.op == "alloca"]
    looping = blocks_in_cycles(function) if late else set()
    return [one for one, block in late if block in looping and all(isinstance(x, Scalar) for x in one.operands)]


class _Uses:
    def __init__(self) -> None:
        self.users: dict[Value, list[Instruction]] = {}
        self.places: dict[Value, tuple[Function, Block, int]] = {}

    def add(self, function: Function) -> None:
        for block in function.blocks:
            for index, instruction in enumerate(block.instructions):
                self.places[instruction] = function, block, index
                for operand in dict.fromkeys(instruction.operands):
                    self.users.setdefault(operand, []).append(instruction)


def _check(job: Job, uses: _Uses, function: Function) -> None:
    dominators = Dominators(function)

    def precedes(one: Value, other: Value) -> bool:
        (_, above, first), (_, below, second) = uses.places[one], uses.places[other]
        return first < second if above is below else dominators.dominates(above, below)

    def is_freed(alloca: Instruction) -> bool:
        """Whether every way round the loop ends its lifetime."""
        ends = [one for one in uses.users.get(alloca, ()) if one.op == "llvm.lifetime.end"]
        ends += [one for one in restores if one.operands[0] in uses.places and precedes(one.operands[0], alloca)]
        home, ending = uses.places[alloca][1], {uses.places[one][1] for one in ends if precedes(alloca, one)}
        return bool(ending) and (
            home in ending or home not in postorder(home.successors, lambda x: () if x in ending else x.successors)
        )

    restores = [one for one in function.instructions() if one.op == "llvm.stackrestore"]
    for alloca in _allocas_in_loops(function):
        search, start = _Search(uses, function), list[_Carrier]([(alloca, False)])
        # In SSA form, only a value from before the alloca can be in use when it runs.
        carriers = [value for value, _ in postorder(start, search.carriers_after) if value in uses.places]
        older = (value for value in carriers if uses.places[value][0] is function and precedes(value, alloca))
        if (any(older) or search.is_lost) and not is_freed(alloca):
            construct = "an alloca in a loop whose address may outlive its iteration"
            job.refuse(blame(alloca, unsupported(construct, _FIX)))


class _Search:
    def __init__(self, uses: _Uses, function: Function) -> None:
        self.uses = uses
        self.function = function
        self.is_lost = False

    def carriers_after(self, carrier: _Carrier) -> list[_Carrier]:
        return [found for user in self.uses.users.get(carrier[0], ()) for found in self._through(user, *carrier)]

    def _through(self, user: Instruction, value: Value, holds: bool) -> list[_Carrier]:
        op, operands = user.op, user.operands
        if op == "call":
            return self._call(user, value, holds)
        if op == "ret":
            owner = self.uses.places[user][0]
            return [(call, holds) for call in self.uses.users.get(owner, ()) if owner is not self.function]
        if op in _WRITES and any(operands[index] is value for index in _WRITES[op][0]):
            return self._kept_in(operands[_WRITES[op][1]])
        if op in COPIES:
            return self._kept_in(operands[0]) if holds and operands[1] is value else []
        if op in _WRITES_TOO or (op in SPIRV_ATOMICS and value in operands[1:]):
            self.is_lost |= value is operands[0] or op in SPIRV
        if user.type is VOID or op == "icmp":
            return []
        return [(user, holds)] if holds or not _only_reads_through(user, value) else []

    def _call(self, call: Instruction, value: Value, holds: bool) -> list[_Carrier]:
        callee = callee_of(call)
        indices = [index for index, argument in enumerate(call.operands[1:]) if argument is value]
        if callee and callee.blocks:
            return [(callee.arguments[index], holds) for index in indices]
        stated = [call.argument_attributes[at] | (callee.arguments[at].attributes if callee else {}) for at in indices]
        self.is_lost |= holds or any(one.get("captures") != "none" and "byval" not in one for one in stated)
        return []

    def _kept_in(self, pointer: Value) -> list[_Carrier]:
        variable = traced_back(pointer, *DERIVES_POINTER)
        if isinstance(variable, Instruction) and variable.op == "alloca":
            return [(variable, True)]
        self.is_lost = True
        return []


def _only_reads_through(user: Instruction, address: Value) -> bool:
    """Whether its result comes from the memory there, and not from the address itself."""
    if user.op in CORE:
        return user.op == "load" or user.op in _WRITES
    return user.op != "llvm.ptrmask" and _has_pointers(address) and not _has_pointers(user)


def _has_pointers(value: Value) -> bool:
    return any(isinstance(type.scalar, PointerType) for type in types_within([value.type]))
