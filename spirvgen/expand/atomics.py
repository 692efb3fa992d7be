"""Atomics. SPIR-V has some operations on words of 32 and 64 bits; the rest are compare-exchange loops on a word."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.driver.quirks import Quirk
from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.addresses import alternatives
from spirvgen.ir.barriers import semantics_mask
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import constant, i32
from spirvgen.ir.ops import DERIVES_POINTER
from spirvgen.ir.types import (
    CONSTANT,
    GENERIC,
    GLOBAL,
    I32,
    LOCAL,
    PRIVATE,
    VOID,
    PointerType,
    Type,
    int_type,
    pointer_type,
    space_of,
)
from spirvgen.ir.values import Block, Instruction, Null, Undef, Value
from spirvgen.spirv import grammar
from spirvgen.spirv.operand_capabilities import has_float_atomic
from spirvgen.tablegen_data.selected_opcodes import FLOAT_ATOMICS

Update = Callable[[Value], Value]
_Access = Callable[[Expander, Instruction, Value], Value]  # through the given pointer

_SHARED_SPACES: Final = {GLOBAL: "CrossWorkgroup", LOCAL: "Workgroup"}
# What Vulkan and OpenCL call the minimum and maximum of floats in each memory, and their sum.
_FLOAT_FEATURES: Final = {
    space: [
        (f"shader{vulkan}Float{{bits}}Atomic{operation}", f"__opencl_c_ext_fp{{bits}}_{opencl}_atomic_{word}")
        for operation, word in (("MinMax", "min_max"), ("Add", "add"))
    ]
    for space, vulkan, opencl in ((GLOBAL, "Buffer", "global"), (LOCAL, "Shared", "local"))
}
_SCOPES: Final = {
    **dict.fromkeys(["singlethread", "work_item"], "Invocation"),
    **dict.fromkeys(["subgroup", "sub_group", "wavefront"], "Subgroup"),
    **dict.fromkeys(["workgroup", "work_group", "block"], "Workgroup"),
    **dict.fromkeys(["device", "agent", "cluster"], "Device"),
}  # any other is the whole system
_ORDERINGS: Final = {
    "acquire": "Acquire",
    "release": "Release",
    "acq_rel": "AcquireRelease",
    "seq_cst": "SequentiallyConsistent",
}
_NATIVE: Final = {
    **{"xchg": "Exchange", "add": "IAdd", "sub": "ISub", "and": "And", "or": "Or", "xor": "Xor"},
    **{"max": "SMax", "min": "SMin", "umax": "UMax", "umin": "UMin"},
}
_SAME_AS: Final = {
    **{op: op for op in ("add", "sub", "and", "or", "xor", "fadd", "fsub")},
    **{"max": "llvm.smax", "min": "llvm.smin", "umax": "llvm.umax", "umin": "llvm.umin", "usub_sat": "llvm.usub.sat"},
    **{"fmax": "llvm.maxnum", "fmin": "llvm.minnum", "fmaximum": "llvm.maximum", "fminimum": "llvm.minimum"},
}
_UPDATES: Final[dict[str, Callable[[Expander, Value, Value], Value]]] = {
    "xchg": lambda x, old, value: value,
    "nand": lambda x, old, value: x.not_(x.and_(old, value)),
    "usub_cond": lambda x, old, value: x.select(x.icmp("uge", old, value), x.sub(old, value), old),
    "uinc_wrap": lambda x, old, value: x.select(x.icmp("ult", old, value), x.add(old, 1), 0),
    "udec_wrap": lambda x, old, value: x.select(x.icmp("ult", x.sub(old, 1), value), x.sub(old, 1), value),
}


def scope_of(instruction: Instruction) -> Value:
    return i32(grammar.mask_of("Scope", _SCOPES.get(instruction.atomic.scope.removesuffix("-one-as"), "CrossDevice")))


def semantics_of(ordering: str) -> Value:
    """In LLVM an ordering covers all memory, not just the address space of the access."""
    if ordering not in _ORDERINGS:
        return i32(0)
    return i32(semantics_mask(_ORDERINGS[ordering], "WorkgroupMemory", "CrossWorkgroupMemory"))


def _success_ordering(instruction: Instruction) -> str:
    """LLVM lets a cmpxchg that fails be ordered more strongly than one that succeeds; SPIR-V doesn't."""
    success, failure = str(instruction.atomic.ordering), str(instruction.atomic.failure)
    if failure == "acquire":
        return {"monotonic": "acquire", "release": "acq_rel"}.get(success, success)
    return failure if failure == "seq_cst" else success


class _Word:
    """The word of 32 or 64 bits that holds the value at `pointer`, and where in it the value lies."""

    def __init__(self, x: Expander, access: Instruction, pointer: Value, type: Type) -> None:
        self.x, self.access, self.value_type = x, access, type
        self.field = int_type(x.layout.bit_size(type))
        if self.field.bits > 64 or 8 * access.align < self.field.bits:
            raise unsupported(f"an atomic access of {self.field.bits} bits that is aligned to {8 * access.align} bits")
        self.type = self.field if self.field.bits >= 32 else I32
        self.is_whole = self.type is self.field
        self.pointer, self.shift = pointer, constant(self.type, 0)
        if access.align < 4:
            skew = x.and_(x.cast("ptrtoint", pointer, I32), 3)
            self.pointer, self.shift = x.advance(pointer, x.negate(skew)), x.shl(skew, 3)

    def emit(self, name: str, ordering: str, *operands: Value) -> Value:
        arguments = (self.pointer, scope_of(self.access), semantics_of(ordering), *operands)
        result = VOID if name == "Store" else self.type
        return self.x.op(f"spirv.Atomic{name}", result, *arguments, payload={0: self.type})

    def encode(self, value: Value) -> Value:
        bits = self.x.cast("ptrtoint" if isinstance(value.type, PointerType) else "bitcast", value, self.field)
        return self.x.shl(self.x.resize(bits, self.type), self.shift)

    def decode(self, word: Value) -> Value:
        bits = self.x.resize(self.x.lshr(word, self.shift), self.field)
        return self.x.cast("inttoptr" if isinstance(self.value_type, PointerType) else "bitcast", bits, self.value_type)

    def exchange_if(self, expected: Value, desired: Value) -> Value:
        failure = semantics_of(self.access.atomic.failure)
        return self.emit("CompareExchange", _success_ordering(self.access), failure, desired, expected)

    def update(self, update: Update) -> Value:
        """Replace the value by `update` of it. Returns the old value."""
        x = self.x
        others = x.not_(x.shl(constant(self.type, (1 << self.field.bits) - 1), self.shift))

        def iteration(state: list[Value]) -> tuple[list[Value], Value]:
            (expected,) = state
            desired = x.or_(x.and_(expected, others), self.encode(update(self.decode(expected))))
            seen = self.exchange_if(expected, desired)
            return [seen], x.icmp("ne", seen, expected)

        return self.decode(x.repeat([self.emit("Load", "monotonic")], iteration)[0])


def _is_unshared(pointer: Value) -> bool:
    """No other work-item can write this memory, and drivers have no atomics for it."""
    return space_of(pointer.type) in (PRIVATE, CONSTANT)


def _update_in_place(x: Expander, access: Instruction, pointer: Value, type: Type, update: Update) -> Value:
    old = x.load(type, pointer, access.align)
    x.store(update(old), pointer, access.align)
    return old


def _in_its_space(x: Expander, access: Instruction, pointer: Value, rule: _Access) -> Value:
    """`rule` on the pointer, or if that is generic, on it as a pointer into the memory that it turns out to be in."""
    if space_of(pointer.type) != GENERIC or not x.job.avoids(Quirk.GENERIC_ATOMICS):
        return rule(x, access, pointer)
    join, arrivals = Block(), []
    for space, name in _SHARED_SPACES.items():
        storage, inside, outside = i32(grammar.mask_of("StorageClass", name)), Block(), Block()
        narrow = x.op("spirv.GenericCastToPtrExplicit", pointer_type(space), pointer, storage)
        x.branch(x.icmp("ne", narrow, Null(narrow.type)), inside, outside)
        x.enter(inside)
        arrivals.append((rule(x, access, narrow), x.jump(join)))
        x.enter(outside)
    arrivals.append((rule(x, access, x.cast("addrspacecast", pointer, pointer_type(PRIVATE))), x.jump(join)))
    return x.merge(join, arrivals)


def atomic_load(x: Expander, load: Instruction) -> Value:
    return _in_its_space(x, load, load.operands[0], _load)


def atomic_store(x: Expander, store: Instruction) -> Value:
    return _in_its_space(x, store, store.operands[1], _store)


def read_modify_write(x: Expander, instruction: Instruction) -> Value:
    return _in_its_space(x, instruction, instruction.operands[0], _modify)


def compare_exchange(x: Expander, instruction: Instruction) -> Value:
    old = _in_its_space(x, instruction, instruction.operands[0], _exchange_if_equal)
    return x.compose(instruction.type, [old, x.icmp("eq", old, instruction.operands[1])])


def _load(x: Expander, load: Instruction, pointer: Value) -> Value:
    if _is_unshared(pointer):
        return x.load(load.type, pointer, load.align, load.flags)
    word = _Word(x, load, pointer, load.type)
    return word.decode(word.emit("Load", load.atomic.ordering))


def _store(x: Expander, store: Instruction, pointer: Value) -> Value:
    value = store.operands[0]
    if _is_unshared(pointer):
        return x.store(value, pointer, store.align, store.flags)
    word = _Word(x, store, pointer, value.type)
    if word.is_whole:
        return word.emit("Store", store.atomic.ordering, word.encode(value))
    word.update(lambda _: value)
    return Undef(VOID)


def _has_float_operation(x: Expander, name: str | None, type: Type, pointer: Value) -> bool:
    """A device may have it in buffers or in local memory alone."""
    if not (name and x.is_legal(type) and has_float_atomic(x.job.requirements, name, type)):
        return False
    lacking = {
        space
        for space, row in _FLOAT_FEATURES.items()
        if not all(x.job.profile.target.has(feature.format(bits=type.bits)) for feature in row["Add" in name])
    }
    return not lacking or _spaces_of(pointer, x.known_spaces).isdisjoint({GENERIC, *lacking})


def _spaces_of(pointer: Value, known: dict[Value, set[int]]) -> set[int]:
    """Those of the pointers that it is made of. For a shader, no pass has inferred them yet."""

    def sources(value: Value) -> list[Value]:
        if value in known or space_of(value.type) != GENERIC or not isinstance(value, Instruction):
            return []
        return value.operands[:1] if value.op in DERIVES_POINTER else alternatives(value)

    ends = [one for one in postorder([pointer], sources) if not sources(one)]
    return known.setdefault(pointer, {space for one in ends for space in known.get(one, [space_of(one.type)])})


def _modify(x: Expander, instruction: Instruction, pointer: Value) -> Value:
    value, operation = instruction.operands[1], instruction.atomic.operation

    def update(old: Value) -> Value:
        return x.apply(_SAME_AS[operation], old, value) if operation in _SAME_AS else _UPDATES[operation](x, old, value)

    if _is_unshared(pointer):
        return _update_in_place(x, instruction, pointer, value.type, update)
    if _has_float_operation(x, FLOAT_ATOMICS.get(operation), value.type, pointer):
        operand = x.apply("fneg", value) if operation == "fsub" else value
        arguments = (pointer, scope_of(instruction), semantics_of(instruction.atomic.ordering), operand)
        return x.op(f"spirv.{FLOAT_ATOMICS[operation]}", value.type, *arguments, payload={0: value.type})
    word = _Word(x, instruction, pointer, value.type)
    if word.is_whole and operation in _NATIVE:
        return word.decode(word.emit(_NATIVE[operation], instruction.atomic.ordering, word.encode(value)))
    return word.update(update)


def _exchange_if_equal(x: Expander, instruction: Instruction, pointer: Value) -> Value:
    _, expected, desired = instruction.operands

    def update(old: Value) -> Value:
        return x.select(x.icmp("eq", old, expected), desired, old)

    if _is_unshared(pointer):
        return _update_in_place(x, instruction, pointer, expected.type, update)
    word = _Word(x, instruction, pointer, expected.type)
    if word.is_whole:
        return word.decode(word.exchange_if(word.encode(expected), word.encode(desired)))
    return word.update(update)


def fence(x: Expander, instruction: Instruction) -> Value:
    return x.op("spirv.MemoryBarrier", VOID, scope_of(instruction), semantics_of(instruction.atomic.ordering))


RULES: Final[dict[str, Rule]] = {"atomicrmw": read_modify_write, "cmpxchg": compare_exchange, "fence": fence}
