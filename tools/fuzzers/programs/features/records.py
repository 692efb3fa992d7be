"""Named structs: in a list that links them, and passed through memory."""

from __future__ import annotations

from ..builder import Builder
from ..ir_types import I8, PRIVATE, Array, Struct, Type
from ..samples import PLAIN
from ..writer import IN, OUT, Side, Value, constant, listed
from . import places
from .places import ALIGN, alignment


def _named(b: Builder, *fields: Type) -> Struct:
    """To the host it is only as many bytes."""
    literal = Struct(fields, packed=b.chance(0.3))
    name = f'%"{b.symbol("struct")}"'
    for side, body in (Side.DEVICE, literal), (Side.HOST, Struct((Array(b.layout.size(literal), I8),))):
        with b.only(side):
            b.define(f"{name} = type {body}")
    return Struct(fields, literal.packed, name)


def _field(b: Builder, record: Struct, pointer: Value, index: int) -> tuple[Value, int]:
    return places.address(b, record, pointer, constant(I8, 0), (index,)), alignment(b.layout.offset(record, (index,)))


def linked_list(b: Builder, type: Type) -> Value:
    """Walk to the last node. With typed pointers, the node's type would be recursive."""
    node, head = _named(b, type, PRIVATE), Value(PRIVATE, "null")
    for _ in range(2):
        following, head = head, places.alloca(b, node)
        places.store(b, b.value(type), *_field(b, node, head, 0))
        places.store(b, following, *_field(b, node, head, 1))
    walk, done = b.fresh("walk"), b.fresh("done")
    before = b.jump(walk)
    b.start(walk)
    current = b.phi(PRIVATE, (head, before))
    following = b.load(PRIVATE, *_field(b, node, current.value, 1))
    current.add(following, b.branch(b.compare("icmp eq", following, Value(PRIVATE, "null")), done, walk))
    b.start(done)
    return places.load(b, type, *_field(b, node, current.value, 0))


def by_value(b: Builder, type: Type) -> Value:
    """The callee copies a field to its `sret` result and overwrites it, which the caller must not see."""
    record, name = _named(b, b.type(PLAIN), type), b.symbol("function")

    def passing(result: Value, argument: Value) -> str:
        in_memory = [
            f"ptr {how}({record}) align {ALIGN} {one.name}" for how, one in (("sret", result), ("byval", argument))
        ]
        return f"spir_func void {name}({listed([*in_memory, OUT, IN])})"

    result, argument = Value(PRIVATE, "%result"), Value(PRIVATE, "%argument")
    with b.inside(f"define internal {passing(result, argument)}{b.maybe('noinline', 0.7)}"), b.scope(inherit=False):
        places.store(b, places.load(b, type, *_field(b, record, argument, 1)), *_field(b, record, result, 1))
        places.store(b, b.leaf(type), *_field(b, record, argument, 1))
        b.do("ret void")
    result, argument = places.alloca(b, record), places.alloca(b, record)
    places.store(b, b.value(type), *_field(b, record, argument, 1))
    b.do(f"call {passing(result, argument)}")
    b.observe(places.load(b, type, *_field(b, record, argument, 1)))
    return places.load(b, type, *_field(b, record, result, 1))
