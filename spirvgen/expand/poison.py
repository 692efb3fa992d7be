"""`freeze`. SPIR-V has none, and drivers turn our instructions back into LLVM's, which can make poison again.

So everything that a frozen value is computed from, in whatever function, is made unable to give poison.
That goes for whatever may have been stored in the memory that it was loaded from. Where some of it comes from another
module, or from local memory, which starts undefined, the value also goes through a volatile variable.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir import types, values
from spirvgen.ir.builder import Builder, transfer_bytes
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import constant, i32, known_bits, substitute, zero
from spirvgen.ir.ops import DERIVES_POINTER, LIFETIME_MARKS, PURE, TERMINATORS
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.types import PointerType, TargetType, pointer_type, space_of
from spirvgen.ir.values import Function, Instruction, Scalar, Undef, Value

_POISONING_FLAGS: Final = values.NSW | values.NUW | values.INBOUNDS | values.NNAN | values.NINF
_SPACES: Final = (types.PRIVATE, types.GLOBAL, types.CONSTANT, types.LOCAL)
_SATURATING: Final = {"fptosi": "llvm.fptosi.sat", "fptoui": "llvm.fptoui.sat"}


@module_pass("defuse-poison", ops={"freeze"})
def defuse_poison(job: Job) -> None:
    functions = job.module.definitions()
    freezes: list[Value] = [one for function in functions for one in function.instructions() if one.op == "freeze"]
    flow = _DataFlow(functions)
    users: dict[Value, list[Value]] = {value: [] for value in postorder(freezes, flow.sources)}
    for value in users:
        for source in flow.sources(value):
            users[source].append(value)
    feeding, doubtful = users.keys(), set(postorder(filter(flow.is_opaque, users), users.__getitem__))

    for variable in job.module.variables:
        space = space_of(variable.type)
        if variable.initializer and space != types.LOCAL and flow.spaces.get(space) in feeding:
            variable.initializer = _defined(variable.initializer)

    def defuse(b: Builder, instruction: Instruction) -> Value | None:
        replacement = _defuse(job, b, instruction) if instruction in feeding else None
        if instruction.op != "freeze" or instruction not in doubtful or isinstance(instruction.type, TargetType):
            return replacement
        align = job.module.layout.align(instruction.type)
        variable = b.alloca(instruction.type, align)
        b.store(instruction.operands[0], variable, align, values.VOLATILE)
        return b.load(instruction.type, variable, align, values.VOLATILE)

    job.for_each_function(lambda one: None if feeding.isdisjoint(one.instructions()) else rewrite(one, defuse))


class _DataFlow:
    """What each value is computed from, through calls and through memory.

    An alloca that only loads and stores reach is a place of its own. All other memory of an address space is one.
    """

    def __init__(self, functions: list[Function]) -> None:
        self.inflows: dict[Value, list[Value]] = {}
        self.allocas: dict[Value, Value] = {}  # what each pointer is into
        self.escaped: dict[Value, None] = {}
        self.foreign: set[Value] = set()  # arguments that another module may give
        self.spaces = {space: Value(pointer_type(space)) for space in _SPACES}
        for function in functions:
            if not function.is_kernel and (not function.is_internal or values.ADDRESS_TAKEN in function.attributes):
                self.foreign.update(one for one in function.arguments if "noundef" not in one.attributes)
            for instruction in function.instructions():
                self._note(function, instruction)
            for user in function.instructions():
                if user.op != "load" and user.op not in DERIVES_POINTER and user.op not in LIFETIME_MARKS:
                    operands = user.operands[: 1 if user.op == "store" else None]
                    self.escaped |= {self.allocas[one]: None for one in operands if one in self.allocas}
            for user in function.instructions():
                for place in self._places(user) if user.op != "load" else ():
                    self.inflows.setdefault(place, []).append(user)
        self.inflows.setdefault(self.spaces[types.PRIVATE], []).extend(self.escaped)

    def _note(self, function: Function, instruction: Instruction) -> None:
        op, operands = instruction.op, instruction.operands
        if op == "alloca":
            self.allocas[instruction] = instruction
        elif op in DERIVES_POINTER and operands[0] in self.allocas:
            self.allocas[instruction] = self.allocas[operands[0]]
        elif op == "ret":
            self.inflows.setdefault(function, []).append(instruction)
        elif op == "call" and isinstance(operands[0], Function):
            for parameter in operands[0].arguments:
                self.inflows.setdefault(parameter, []).append(instruction)

    def _places(self, access: Instruction) -> list[Value]:
        """The memory that it may read or write."""
        if access.op in PURE or access.op in TERMINATORS or access.op in LIFETIME_MARKS or access.op == "call":
            return []
        places = []
        for pointer in access.operands[access.op == "store" :]:
            if pointer in self.allocas:
                alloca = self.allocas[pointer]
                places.append(self.spaces[types.PRIVATE] if alloca in self.escaped else alloca)
            elif isinstance(pointer.type.scalar, PointerType):
                own = space_of(pointer.type)
                places += [place for space, place in self.spaces.items() if own in (space, types.GENERIC)]
        return places

    def sources(self, value: Value) -> Iterable[Value]:
        if not isinstance(value, Instruction):
            return self.inflows.get(value, ())
        if value.op == "store":
            return value.operands[:1]
        return [*value.operands, *self._places(value), *self.inflows.get(value, ())]

    def is_opaque(self, value: Value) -> bool:
        """Whether it may bring poison that `sources` doesn't lead to."""
        if isinstance(value, Instruction) and value.op == "call":
            return not (isinstance(value.operands[0], Function) and value.operands[0].blocks)
        return value in self.foreign or value is self.spaces[types.LOCAL]


def _defuse(job: Job, b: Builder, instruction: Instruction) -> Value | None:
    op = instruction.op
    instruction.flags &= ~_POISONING_FLAGS
    operands = instruction.operands = list(map(_defined, instruction.operands))
    if op in ("shl", "lshr", "ashr", "llvm.ushl.sat", "llvm.sshl.sat"):
        operands[1] = _below(b, operands[1], instruction.type.bits)
    elif op in ("extractelement", "insertelement"):
        operands[-1] = _below(b, operands[-1], operands[0].type.lanes)
    elif op == "shufflevector":
        instruction.payload = tuple(max(lane, 0) for lane in instruction.literals)
    elif op in _SATURATING and not instruction.decorations:
        instruction.op = _SATURATING[op]
    elif op == "alloca" and all(isinstance(count, Scalar) for count in operands):
        size = job.module.layout.size(instruction.value_type) * (known_bits(operands[0]) or 0 if operands else 1)
        transfer_bytes(b, "llvm.memset", b.emit(instruction), constant(types.I8, 0), i32(size), (instruction.align, 1))
        return instruction
    return None


def _defined(value: Value) -> Value:
    return substitute(value, lambda leaf: zero(leaf.type) if isinstance(leaf, Undef) else leaf)


def _below(b: Builder, number: Value, limit: int) -> Value:
    """`number` if it is less than `limit`, else some number that is."""
    known = known_bits(number)
    if limit >> number.type.bits or (known is not None and known < limit):
        return number
    return b.select(b.icmp("ult", number, limit), number, 0) if limit & (limit - 1) else b.and_(number, limit - 1)
