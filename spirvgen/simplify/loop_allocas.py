"""Allocas in loops. SPIR-V's variables belong to the function, so each iteration gets the same memory, not new memory.

That is right unless the address is still known when the alloca runs again. The search follows every value that is
computed from the address, into callees too, and assumes the worst of whatever it can't follow.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.blame import blame
from spirvgen.ir.call_graph import callee_of, callees_of
from spirvgen.ir.cfg import Dominators, blocks_in_cycles, postorder
from spirvgen.ir.ops import COPIES, CORE, DERIVES_POINTER, LIFETIME_MARKS, PASSES_POINTER, SPIRV, SPIRV_ATOMICS
from spirvgen.ir.types import VOID, PointerType, types_within
from spirvgen.ir.values import Block, Function, Instruction, Scalar, Value
from spirvgen.simplify.splitting import promote_variables

_FIX: Final = "move the alloca to the entry block, with room for every iteration that needs its own"
# The operands whose value an operation writes to memory, and the one that says where.
_WRITES: Final = {"store": ((0,), 1), "atomicrmw": ((1,), 0), "cmpxchg": ((2,), 0)}
_WRITES_TOO: Final = ("llvm.masked.store", "llvm.masked.scatter", "llvm.masked.compressstore", "ocl.vstoren")

_MOST_LOADS: Final = 4  # a variable that holds its own address would give no end of them

# A value, and how many loads lead from it to the address. With none, it is made from the address itself.
_Carrier = tuple[Value, int]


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
        search, start = _Search(uses, alloca, precedes), list[_Carrier]([(alloca, 0)])
        # In SSA form, only a value from before the alloca can be in use when it runs.
        carriers = [value for value, _ in postorder(start, search.carriers_after) if value in uses.places]
        older = (value for value in carriers if uses.places[value][0] is function and precedes(value, alloca))
        if (any(older) or search.is_lost) and not is_freed(alloca):
            construct = "an alloca in a loop whose address may outlive its iteration"
            job.refuse(blame(alloca, unsupported(construct, _FIX)))


class _Search:
    def __init__(self, uses: _Uses, alloca: Instruction, precedes: Callable[[Value, Value], bool]) -> None:
        self.uses = uses
        self.alloca = alloca
        self.function = uses.places[alloca][0]
        self.precedes = precedes  # within that function
        # For each callee, the calls that give it the address, and the ways in which it returns that.
        self.givers: dict[Function, dict[Instruction, None]] = {}
        self.returns: dict[Function, dict[int, None]] = {}
        self.is_lost = False

    def carriers_after(self, carrier: _Carrier) -> list[_Carrier]:
        return [found for user in self.uses.users.get(carrier[0], ()) for found in self._through(user, *carrier)]

    def _through(self, user: Instruction, value: Value, loads: int) -> list[_Carrier]:
        op, operands = user.op, user.operands
        if op == "call":
            return self._call(user, value, loads)
        if op == "ret":
            owner = self.uses.places[user][0]
            self.returns.setdefault(owner, {})[loads] = None
            return [(call, loads) for call in self.givers.get(owner, ())]
        if op in _WRITES and any(operands[index] is value for index in _WRITES[op][0]):
            readers = self._readers_after(user) if op == "store" and loads < _MOST_LOADS else None
            if readers is not None:
                return [found for reader, pointer in readers for found in self._through(reader, pointer, loads + 1)]
            return self._kept_in(operands[_WRITES[op][1]], loads + 1)
        if op in COPIES:
            return self._kept_in(operands[0], loads) if loads and operands[1] is value else []
        if op in _WRITES_TOO or (op in SPIRV_ATOMICS and value in operands[1:]):
            self.is_lost |= value is operands[0] or op in SPIRV
        if user.type is VOID or op == "icmp" or (op == "sub" and self._is_distance(operands)):
            return []
        loaded: list[_Carrier] = [(user, loads - 1)] if loads else []
        if _only_reads_through(user, value):
            return loaded
        return [(user, loads)] if op in CORE else [(user, loads), *loaded]

    def _call(self, call: Instruction, value: Value, loads: int) -> list[_Carrier]:
        callee = callee_of(call)
        indices = [index for index, argument in enumerate(call.operands[1:]) if argument is value]
        if callee and callee.blocks:
            self.givers.setdefault(callee, {})[call] = None
            results: list[_Carrier] = [(call, way) for way in self.returns.get(callee, ())]
            return results + [(callee.arguments[index], loads) for index in indices]
        stated = [call.argument_attributes[at] | (callee.arguments[at].attributes if callee else {}) for at in indices]
        self.is_lost |= loads > 0 or any(one.get("captures") != "none" and "byval" not in one for one in stated)
        return []

    def _is_distance(self, operands: list[Value]) -> bool:
        """Whether both are addresses in the alloca, so that their difference says nothing of where it is."""
        pointers = [traced_back(one, "ptrtoint") for one in operands]
        origins = [one for one in postorder(pointers, _passed_pointers) if not _passed_pointers(one)]
        return origins == [self.alloca]

    def _readers_after(self, store: Instruction) -> list[tuple[Instruction, Value]] | None:
        """What may read the place, and by which pointer, if each iteration overwrites it before any of them runs."""
        variable = store.operands[1]
        while isinstance(variable, Instruction) and variable.op in DERIVES_POINTER:
            if not all(isinstance(index, Scalar) for index in variable.operands[1:]):
                return None
            variable = variable.operands[0]
        is_variable = isinstance(variable, Instruction) and variable.op == "alloca"
        if not (is_variable and self.uses.places[store][0] is self.function and self.precedes(self.alloca, store)):
            return None
        users = self.uses.users
        pointers = postorder([variable], lambda x: [one for one in users.get(x, ()) if one.op in DERIVES_POINTER])
        readers = [(one, pointer) for pointer in pointers for one in users.get(pointer, ()) if _may_read(one, pointer)]
        is_fresh = all(one.op not in _WRITES and one.op != "phi" and self.precedes(store, one) for one, _ in readers)
        return readers if is_fresh else None

    def _kept_in(self, pointer: Value, loads: int) -> list[_Carrier]:
        variable = traced_back(pointer, *DERIVES_POINTER)
        if isinstance(variable, Instruction) and variable.op == "alloca" and loads <= _MOST_LOADS:
            return [(variable, loads)]
        self.is_lost = True
        return []


def _only_reads_through(user: Instruction, address: Value) -> bool:
    """Whether its result comes from the memory there, and not from the address itself."""
    if user.op in CORE:
        return user.op == "load" or user.op in _WRITES
    return user.op != "llvm.ptrmask" and _has_pointers(address) and not _has_pointers(user)


def _may_read(user: Instruction, pointer: Value) -> bool:
    is_written = user.op == "store" and user.operands[0] is not pointer
    return not (is_written or user.op in DERIVES_POINTER or user.op in LIFETIME_MARKS)


def _passed_pointers(value: Value) -> list[Value]:
    if isinstance(value, Instruction) and value.op in PASSES_POINTER:
        return list(filter(_has_pointers, value.operands))
    return []


def _has_pointers(value: Value) -> bool:
    return any(isinstance(type.scalar, PointerType) for type in types_within([value.type]))
