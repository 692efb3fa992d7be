"""Vectors of a length or a lane type that the target lacks."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Final

from spirvgen.expand import bits
from spirvgen.expand.aggregates import ANY_KIND, load_parts, store_parts
from spirvgen.expand.expander import Expander, Parts, Rule
from spirvgen.expand.legality import is_standard
from spirvgen.expand.patched import with_part
from spirvgen.ir.types import Type, VectorType
from spirvgen.ir.values import Instruction, Scalar, Undef, Value


def lanewise(x: Expander, instruction: Instruction) -> Value:
    """Piece by piece if all the vectors are cut alike, else lane by lane. A scalar operand serves every lane."""
    type, operands = instruction.type, instruction.operands
    vectors = [value.type for value in (instruction, *operands) if isinstance(value.type, VectorType)]
    counts = {0 if x.is_legal(vector) else len(x.legality.part_types(vector)) for vector in vectors}
    by_piece = len(counts) == 1
    types = x.legality.part_types(type) if by_piece else [type.scalar] * type.lanes
    split = x.parts if by_piece else x.lanes
    columns = [split(value) if isinstance(value.type, VectorType) else [value] * len(types) for value in operands]
    results = [x.emit(instruction.copy(piece, row)) for piece, *row in zip(types, *columns, strict=True)]
    return Parts(type, results) if by_piece else x.compose(type, results)


def compose_lanes(x: Expander, compose: Instruction) -> Value:
    return Parts(compose.type, x.pieces(compose.type, compose.operands))


def _locate(pieces: Sequence[Value], lane: int) -> tuple[int, int]:
    """Which piece holds a lane, and where. Only the last few pieces can be shorter than the first."""
    at, lane = divmod(lane, pieces[0].type.lanes)
    while lane >= pieces[at].type.lanes:
        at, lane = at + 1, lane - pieces[at].type.lanes
    return at, lane


def _place(pieces: Sequence[Value], lane: int) -> tuple[Value, int]:
    at, lane = _locate(pieces, lane)
    return pieces[at], lane


def _lane(x: Expander, piece: Value, lane: int) -> Value:
    return x.member(piece, lane) if isinstance(piece.type, VectorType) else piece


def _starts(pieces: Sequence[Value]) -> list[int]:
    return list(accumulate([piece.type.lanes for piece in pieces[:-1]], initial=0))


def extract_lane(x: Expander, extract: Instruction) -> Value:
    vector, index = extract.operands
    if isinstance(index, Scalar):
        return _lane(x, *_place(x.parts(vector), index.bits))
    pieces, result = x.parts(vector), None
    for piece, start in zip(pieces, _starts(pieces), strict=True):
        if isinstance(piece.type, VectorType):  # each piece starts at a multiple of its length
            piece = x.op("extractelement", extract.type, piece, x.and_(index, piece.type.count - 1))
        result = x.select(x.icmp("uge", index, start), piece, result) if result else piece
    assert result
    return result


def insert_lane(x: Expander, insert: Instruction) -> Value:
    vector, value, index = insert.operands
    pieces = x.parts(vector)

    def changed(piece: Value, start: int) -> Value:
        length, new = piece.type.lanes, value
        if isinstance(piece.type, VectorType):
            new = x.op("insertelement", piece.type, piece, value, x.and_(index, length - 1))
        return x.select(x.icmp("eq", x.and_(index, -length), start), new, piece)

    if isinstance(index, Scalar):
        at, lane = _locate(pieces, index.bits)
        return Parts(insert.type, with_part(pieces, at, changed(pieces[at], index.bits - lane)))
    return Parts(insert.type, list(map(changed, pieces, _starts(pieces))))


def shuffle_pieces(x: Expander, shuffle: Instruction) -> Value:
    sources = [[vector] if x.is_legal(vector.type) else x.parts(vector) for vector in shuffle.operands]
    length = shuffle.operands[0].type.lanes
    wanted = iter([_place(sources[lane // length], lane % length) if lane >= 0 else None for lane in shuffle.literals])
    is_legal = x.is_legal(shuffle.type)
    types = [shuffle.type] if is_legal else x.legality.part_types(shuffle.type)
    pieces = [_gather(x, type, [next(wanted) for _ in range(type.lanes)]) for type in types]
    return pieces[0] if is_legal else Parts(shuffle.type, pieces)


def _gather(x: Expander, type: Type, places: list[tuple[Value, int] | None]) -> Value:
    """One piece of a shuffle's result: by a legal shuffle if two like pieces hold all its lanes."""
    sources = list(dict.fromkeys(place[0] for place in places if place))
    is_vector = isinstance(type, VectorType)
    if is_vector and 0 < len(sources) <= 2 and sources[0].type is sources[-1].type and sources[0].type.lanes > 1:
        length = sources[0].type.lanes
        lanes = [place[1] + length * sources.index(place[0]) if place else -1 for place in places]
        is_unchanged = sources[0].type is type and lanes == list(range(length))
        return sources[0] if is_unchanged else x.shuffle(sources[0], sources[-1], lanes)
    values = [_lane(x, *place) if place else Undef(type.scalar) for place in places]
    return x.compose(type, values) if is_vector else values[0]


def _is_bit_packed(type: Type) -> bool:
    return type.bits > 0 and not is_standard(type)


def load_pieces(x: Expander, load: Instruction) -> Value:
    return bits.load_bits(x, load) if _is_bit_packed(load.type) else load_parts(x, load)


def store_pieces(x: Expander, store: Instruction) -> Value:
    return bits.store_bits(x, store) if _is_bit_packed(store.operands[0].type) else store_parts(x, store)


RULES: Final[dict[str, Rule]] = {
    **ANY_KIND,
    "lanewise": lanewise,
    "compose": compose_lanes,
    "extractelement": extract_lane,
    "insertelement": insert_lane,
    "shufflevector": shuffle_pieces,
    "load": load_pieces,
    "store": store_pieces,
}
