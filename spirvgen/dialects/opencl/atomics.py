"""Atomic functions, as LLVM's atomic instructions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from spirvgen.dialects.call import Call
from spirvgen.ir.constants import constant, i32, known_bits
from spirvgen.ir.ops import Atomic
from spirvgen.ir.types import I1, LOCAL, VOID, FloatType, Type, bits_type, space_of, struct_type
from spirvgen.ir.values import Value

# By the values of memory_order and memory_scope. One that is known only at run time gets the strongest, which serves
# for any.
_ORDERINGS: Final[dict[int | None, str]] = {0: "monotonic", 1: "acquire", 2: "acquire", 3: "release", 4: "acq_rel"}
_SCOPES: Final[dict[int | None, str]] = {0: "work_item", 1: "workgroup", 2: "device", 4: "subgroup"}
_FOR_LOADS: Final = {"release": "monotonic", "acq_rel": "acquire"}
_FOR_STORES: Final = {"acquire": "monotonic", "acq_rel": "release"}
_OPERATIONS: Final = {"inc": "add", "dec": "sub", "exchange": "xchg"}  # the others have LLVM's names


def _ordering(order: Sequence[Value]) -> str:
    return _ORDERINGS.get(known_bits(order[0]), "seq_cst") if order else "seq_cst"


def _explicit(options: Sequence[Value], weakened: dict[str, str] | None = None) -> Atomic:
    """From the arguments that may follow the operands: an order, and then a scope."""
    ordering = _ordering(options)
    scope = _SCOPES.get(known_bits(options[1]), "") if options[1:] else "device"
    return Atomic((weakened or {}).get(ordering, ordering), scope)


def _implicit(pointer: Value) -> Atomic:
    """The atomics of OpenCL C 1.x order nothing, and are atomic among all the work-items that can see the memory."""
    return Atomic("monotonic", "workgroup" if space_of(pointer.type) == LOCAL else "device")


def _access(call: Call, op: str, type: Type, atomic: Atomic | None, *operands: Value) -> Value:
    bits = max(value.bits for value in (type, *(operand.type for operand in operands)))
    return call.builder.op(op, type, *operands, payload=atomic, align=bits // 8)


def _update(call: Call, value: Value, atomic: Atomic) -> Value:
    word = call.name.removesuffix("_explicit").rpartition("_")[2]
    operation = _OPERATIONS.get(word, word)
    if isinstance(value.type, FloatType) and operation != "xchg":
        operation = f"f{operation}"
    elif operation in ("min", "max") and call.is_unsigned():
        operation = f"u{operation}"
    return _access(call, "atomicrmw", value.type, atomic._replace(operation=operation), call.arguments[0], value)


def _exchange_if(call: Call, expected: Value, desired: Value, atomic: Atomic) -> Value:
    return _access(call, "cmpxchg", struct_type([expected.type, I1]), atomic, call.arguments[0], expected, desired)


def old_atomic(call: Call) -> Value:
    """`inc` and `dec` have no operand."""
    pointer, *operand = call.arguments
    return _update(call, operand[0] if operand else constant(call.type, 1), _implicit(pointer))


def old_compare_exchange(call: Call) -> Value:
    pointer, expected, desired = call.arguments
    pair = _exchange_if(call, expected, desired, _implicit(pointer)._replace(failure="monotonic"))
    return call.builder.member(pair, 0)


def atomic_init(call: Call) -> Value:
    pointer, value = call.arguments
    return _access(call, "store", VOID, None, value, pointer)


def atomic_load(call: Call) -> Value:
    pointer, *options = call.arguments
    return _access(call, "load", call.type, _explicit(options, _FOR_LOADS), pointer)


def atomic_store(call: Call) -> Value:
    pointer, value, *options = call.arguments
    return _access(call, "store", VOID, _explicit(options, _FOR_STORES), value, pointer)


def atomic_update(call: Call) -> Value:
    _, value, *options = call.arguments
    return _update(call, value, _explicit(options))


def atomic_compare_exchange(call: Call) -> Value:
    """Floats are compared by their bits. What is expected is written only on failure, as others may be reading it."""
    b, (_, place, desired, *options) = call.builder, call.arguments
    type, failure = bits_type(desired.type), _ordering(options[1:])
    atomic = _explicit([*options[:1], *options[2:]])._replace(failure=_FOR_LOADS.get(failure, failure))
    pair = _exchange_if(call, b.load(type, place, type.bits // 8), b.bitcast(desired, type), atomic)
    found, succeeded = b.member(pair, 0), b.member(pair, 1)
    b.when(b.not_(succeeded), lambda: b.store(found, place, type.bits // 8))
    return call.truth(succeeded)


def set_flag(call: Call) -> Value:
    (pointer, *options), one = call.arguments, i32(1)
    old = _access(call, "atomicrmw", one.type, _explicit(options)._replace(operation="xchg"), pointer, one)
    return call.truth(call.condition(old))


def clear_flag(call: Call) -> Value:
    pointer, *options = call.arguments
    return _access(call, "store", VOID, _explicit(options, _FOR_STORES), i32(0), pointer)


FORMS = (
    *(old_atomic, old_compare_exchange, atomic_init, atomic_load, atomic_store, atomic_update),
    *(atomic_compare_exchange, set_flag, clear_flag),
)
