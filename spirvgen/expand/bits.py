"""Numbers and vectors as strings of bits, lowest first: for bitcasts, and for memory where lanes are not whole."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spirvgen.expand.expander import Expander
from spirvgen.expand.legality import LIMB_BITS, container, is_standard
from spirvgen.ir.constants import zero
from spirvgen.ir.layout import align_at
from spirvgen.ir.types import I64, Type, VectorType, bits_type, int_type
from spirvgen.ir.values import Instruction, Value

Field = tuple[Value, int]  # a standard integer, and how many of its bits count; the others are zero


def limbs(x: Expander, value: Value, limb: Type = I64) -> list[Value]:
    """An integer in parts of the type `limb`, lowest first."""
    type = value.type.with_scalar(limb)
    return [x.resize(x.lshr(value, start), type) for start in range(0, value.type.bits, limb.bits)]


def standard_parts(x: Expander, value: Value) -> list[Value]:
    """An integer, zero-extended, as integers that OpenCL's builtins take, lowest first."""
    return limbs(x, value) if value.type.bits > LIMB_BITS else [x.resize(value, container(value.type))]


def from_limbs(x: Expander, type: Type, parts: Sequence[Value]) -> Value:
    whole = zero(type)
    for index, part in enumerate(parts):
        whole = x.or_(whole, x.shl(x.resize(part, type), LIMB_BITS * index))
    return whole


def _fields(x: Expander, value: Value) -> Iterator[Field]:
    for lane in x.lanes(value):
        number, width = x.bitcast(lane, bits_type(lane.type)), lane.type.bits
        parts = standard_parts(x, number)
        yield from ((part, min(LIMB_BITS, width - LIMB_BITS * index)) for index, part in enumerate(parts))


class _Reader:
    """Takes bits off the front of a string of fields. Past its end they are zero."""

    def __init__(self, x: Expander, fields: Iterator[Field]) -> None:
        self.x = x
        self.fields = fields
        self.field: Field | None = None
        self.used = 0

    def value(self, type: Type) -> Value:
        if isinstance(type, VectorType):
            return self.x.compose(type, [self.value(type.element) for _ in range(type.count)])
        parts = [self._take(min(LIMB_BITS, type.bits - start)) for start in range(0, type.bits, LIMB_BITS)]
        return self.x.bitcast(from_limbs(self.x, bits_type(type), parts), type)

    def _take(self, width: int) -> Value:
        """The next `width` bits, at the bottom of a standard integer whose other bits may be anything."""
        x, type, filled = self.x, container(int_type(width)), 0
        taken = zero(type)
        while filled < width:
            if self.field is None or self.used == self.field[1]:
                self.field, self.used = next(self.fields, None), 0
            if self.field is None:
                break
            taken = x.or_(taken, x.shl(x.resize(x.lshr(self.field[0], self.used), type), filled))
            count = min(width - filled, self.field[1] - self.used)
            filled, self.used = filled + count, self.used + count
        return taken


def bitcast(x: Expander, cast: Instruction) -> Value | None:
    (value,), type = cast.operands, cast.type
    if value.type is type:
        return value
    if not type.bits:  # a pointer and a vector of one
        return x.compose(type, [value]) if isinstance(type, VectorType) else x.member(value, 0)
    if all(x.is_legal(end) and is_standard(end) for end in (type, value.type)):
        return None
    if not isinstance(type, VectorType) and not isinstance(value.type, VectorType):
        return None  # a soft float and its bits
    if all(is_standard(end) and x.is_legal(end.scalar) for end in (type, value.type)):
        sources, results = (x.legality.leaf_types(end) for end in (value.type, type))
        if [one.bits * one.lanes for one in sources] == [one.bits * one.lanes for one in results]:
            return x.from_leaves(type, map(x.bitcast, x.leaves(value), results))
    return _Reader(x, _fields(x, value)).value(type)


def _chunks(size: int) -> Iterator[tuple[int, Type]]:
    """The offset and type of each of the fewest accesses that cover `size` bytes."""
    offset = 0
    for step in (8, 4, 2, 1):
        while size - offset >= step:
            yield offset, int_type(8 * step)
            offset += step


def load_bits(x: Expander, load: Instruction) -> Value:
    fields = [
        (x.load(type, x.advance(load.operands[0], offset), align_at(load.align, offset), load.flags), type.bits)
        for offset, type in _chunks(x.layout.store_size(load.type))
    ]
    return _Reader(x, iter(fields)).value(load.type)


def store_bits(x: Expander, store: Instruction) -> Value:
    value, pointer = store.operands
    reader = _Reader(x, _fields(x, value))
    for offset, type in _chunks(x.layout.store_size(value.type)):
        x.store(reader.value(type), x.advance(pointer, offset), align_at(store.align, offset), store.flags)
    return store
