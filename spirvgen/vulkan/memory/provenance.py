"""What each pointer of a function may point at.

Pointers that flow into each other form a group. A group is closed if it points into one object and nothing else can
know of that: then each of its pointers is just an offset. Any other pointer is an address.
"""

from __future__ import annotations

from collections.abc import Container
from typing import Final, NamedTuple

from spirvgen.diagnostics import unsupported
from spirvgen.ir import types
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import known_bits
from spirvgen.ir.ops import PASSES_POINTER, SPIRV_ACCESSES, SPIRV_ATOMICS, SPIRV_LOADS
from spirvgen.ir.types import PointerType, Type, space_of
from spirvgen.ir.values import VOLATILE, Argument, Function, Instruction, Null, Undef, Value, Variable
from spirvgen.vulkan.interface import is_buffer

_MEMORY: Final = (types.PRIVATE, types.GLOBAL, types.CONSTANT, types.LOCAL, types.GENERIC)
_ONLY_NAMED: Final = (types.INPUT, types.DESCRIPTOR)


class Access(NamedTuple):
    type: Type  # an integer for a pointer
    align: int
    writes: bool
    is_atomic: bool
    is_volatile: bool = False


class Group:
    def __init__(self) -> None:
        self.roots: list[Value] = []  # variables, allocas and arguments
        self.accesses: list[Access] = []
        self.is_unknown = False  # some pointer comes from memory or from a number
        self.may_be_null = False  # the code tests one of its pointers for that
        self.is_exposed = False  # some pointer's address has to be a real one
        self.is_numbered = False  # some pointer becomes an integer
        self.grain = 1  # if it is closed, its pointers are multiples of so many bytes

    @property
    def is_closed(self) -> bool:
        return len(self.roots) == 1 and not (self.is_unknown or self.is_exposed)


def is_memory_pointer(value: Value) -> bool:
    """Inputs and descriptors are only ever loaded whole, so they keep their pointers."""
    type = value.type
    return isinstance(type, PointerType) and type.space not in _ONLY_NAMED and not isinstance(value, Function)


def accessed_operand(instruction: Instruction) -> int | None:
    if instruction.op == "store":
        return 1
    return 0 if instruction.op == "load" or instruction.op in SPIRV_ACCESSES else None


def _access(instruction: Instruction, pointer: int, address: Type) -> Access:
    if instruction.op in ("load", "store"):
        type = instruction.operands[0].type if pointer else instruction.type
        type = address if isinstance(type, PointerType) else type
        return Access(type, instruction.align, bool(pointer), False, bool(instruction.flags & VOLATILE))
    if not instruction.pointees:
        raise unsupported(f"`{instruction.op}` without a type for what it points at")
    type = instruction.pointees[0]
    is_atomic = instruction.op in SPIRV_ATOMICS
    return Access(type, type.bits * type.lanes // 8, instruction.op not in SPIRV_LOADS, is_atomic)


def _check_space(value: Value) -> None:
    """An input or a descriptor can only be named."""
    type = value.type
    if not isinstance(type, PointerType) or type.space in _MEMORY or isinstance(value, Function):
        return
    if type.space not in _ONLY_NAMED or not isinstance(value, Variable):
        raise unsupported(f"a pointer to address space {type.space}")


def pointer_users(instructions: list[Instruction]) -> list[Instruction]:
    """Those that take or give a pointer."""
    users = []
    for instruction in instructions:
        is_user = isinstance(instruction.type, PointerType)
        for operand in instruction.operands:
            is_user = is_user or isinstance(operand.type, PointerType)
        if is_user:
            users.append(instruction)
    return users


def find_groups(function: Function, address: Type) -> dict[Value, Group]:
    """The group of each pointer but null ones. `address` is the integer that is as wide as they are."""
    instructions = function.instructions()
    for argument in function.arguments:
        _check_space(argument)
    users = pointer_users(instructions)
    groups = _connect(function, users)
    numbered = []
    for instruction in users:
        for index, operand in enumerate(instruction.operands):
            if not isinstance(operand.type, PointerType):
                continue
            _check_space(operand)
            if isinstance(operand, (Null, Undef)) and instruction in groups and is_memory_pointer(operand):
                groups[instruction].is_exposed = True
            elif operand not in groups or instruction.op in PASSES_POINTER:
                continue
            elif index == accessed_operand(instruction):
                groups[operand].accesses.append(_access(instruction, index, address))
            elif instruction.op == "ptrtoint":
                numbered.append(groups[operand])
            else:
                groups[operand].is_exposed = True
    for compare in instructions if numbered else ():
        if compare.op == "icmp" and compare.predicate in ("eq", "ne"):
            left, right = (traced_back(one, "ptrtoint") for one in compare.operands)
            for pointer, other in ((left, right), (right, left)):
                if pointer in groups and known_bits(other) == 0:
                    groups[pointer].may_be_null = True
    # A number becomes a pointer again in this function, or else in a later launch, which only a variable lives to see.
    has_unknown = any(group.is_unknown for group in groups.values())
    for group in dict.fromkeys(numbered):
        group.is_numbered = True
        group.is_exposed |= has_unknown or any(outlives_launch(root) for root in group.roots)
        # In 32 bits, only a binding has a tag to itself.
        group.is_exposed |= address is types.I32 and not all(map(is_buffer, group.roots))
    return groups


def is_invariant(group: Group, constants: Container[Value]) -> bool:
    """Whether nothing writes what its pointers read while the kernel runs. `readonly` alone doesn't say so, since
    another argument may point at the same memory."""
    if group.is_unknown or any(one.writes or one.is_atomic or one.is_volatile for one in group.accesses):
        return False
    for root in group.roots:
        attributes = root.attributes if isinstance(root, Argument) else {}
        is_only_way = "noalias" in attributes and ("readonly" in attributes or not group.is_exposed)
        is_constant = space_of(root.type) == types.CONSTANT or (isinstance(root, Variable) and root.is_constant)
        if not (is_only_way or is_constant or root in constants):
            return False
    return True


def outlives_launch(root: Value) -> bool:
    return isinstance(root, Variable) and space_of(root.type) != types.LOCAL


def is_of_unknown_origin(pointer: Instruction) -> bool:
    """Whether it may point at anything whose address is known. An offset from null is a number like any other."""
    is_number = pointer.op == "getelementptr" and isinstance(pointer.operands[0], Null)
    return is_number or (pointer.op not in PASSES_POINTER and pointer.op != "alloca")


def _connect(function: Function, instructions: list[Instruction]) -> dict[Value, Group]:
    variables = [one for user in instructions for one in user.operands if isinstance(one, Variable)]
    values = [*function.arguments, *instructions, *variables]
    neighbours: dict[Value, list[Value]] = {
        value: [] for value in values if isinstance(value.type, PointerType) and is_memory_pointer(value)
    }
    for instruction in instructions:
        for operand in instruction.operands if instruction in neighbours and instruction.op in PASSES_POINTER else ():
            if operand in neighbours:
                neighbours[instruction].append(operand)
                neighbours[operand].append(instruction)
    groups: dict[Value, Group] = {}
    for pointer in neighbours:
        if pointer not in groups:
            groups.update(dict.fromkeys(postorder([pointer], neighbours.__getitem__), Group()))
        if isinstance(pointer, (Argument, Variable)) or (isinstance(pointer, Instruction) and pointer.op == "alloca"):
            groups[pointer].roots.append(pointer)
        elif isinstance(pointer, Instruction) and is_of_unknown_origin(pointer):
            groups[pointer].is_unknown = True
    return groups
