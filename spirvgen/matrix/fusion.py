"""Computing a source: into registers, or tile by tile into memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Final

from spirvgen.ir.types import space_of
from spirvgen.ir.values import Block, Value
from spirvgen.matrix.emitter import Emitter
from spirvgen.matrix.lanes import WIDEST
from spirvgen.matrix.memory import View, may_overlap
from spirvgen.matrix.products import Product
from spirvgen.matrix.shapes import Shape
from spirvgen.matrix.values import Matrix, Source, Window, tile_held

# A tile's sums then fill half the vector registers of a CPU with AVX2.
_TILE_LINES: Final = 4
_TILE_LINE_BITS: Final = 512


def _tile_shape(b: Emitter, source: Source) -> Shape:
    edge = b.options.fuse_matrix_tile_size
    if edge is not None:
        return Shape(edge, edge)
    length = max(1, min(WIDEST, _TILE_LINE_BITS // source.element.bits))
    return Shape(_TILE_LINES, length) if source.by_rows else Shape(length, _TILE_LINES)


def _is_one_tile(b: Emitter, source: Source) -> bool:
    tile = _tile_shape(b, source)
    return not source.needs_loops or (source.shape.rows <= tile.rows and source.shape.columns <= tile.columns)


def in_registers(b: Emitter, source: Source) -> Matrix:
    if not _is_one_tile(b, source) and any(isinstance(part, Product) for part in source.parts()):
        source = in_buffer(b, source, source.by_rows)
    return source.tile(b, Window.whole(b, source.shape))


def in_buffer(b: Emitter, source: Source, by_rows: bool) -> View:
    """A private copy. Nothing else writes to it, so it serves wherever this code dominates."""
    buffer = View.buffer(b, source.element, source.shape, by_rows)
    _write_tiles(b, source, buffer)
    return buffer


def write(b: Emitter, source: Source, target: View) -> None:
    """Store `source` as if all of it were computed first, though `target` may overlap memory that it reads."""
    views = [] if _is_one_tile(b, source) else [part for part in source.parts() if isinstance(part, View)]
    hazards = [view for view in views if may_overlap(view, target)]
    if not hazards:
        _write_tiles(b, source, target)
    elif any(space_of(view.pointer.type) != space_of(target.pointer.type) for view in hazards):
        _write_through_buffer(b, source, target)
    else:
        careful, direct, join = Block(), Block(), Block()
        b.branch(_any_overlaps(b, hazards, target), careful, direct)
        b.enter(careful)
        with b.executed(0):  # remarks count the usual way
            _write_through_buffer(b, source, target)
        b.jump(join)
        b.enter(direct)
        _write_tiles(b, source, target)
        b.jump(join)
        b.enter(join)


def _any_overlaps(b: Emitter, views: Sequence[View], target: View) -> Value:
    start, end = target.bounds(b)
    bounds = (view.bounds(b) for view in views)
    return reduce(b.or_, [b.and_(b.icmp("ult", first, end), b.icmp("ult", start, last)) for first, last in bounds])


def _write_through_buffer(b: Emitter, source: Source, target: View) -> None:
    _write_tiles(b, in_buffer(b, source, target.by_rows), target)


def _write_tiles(b: Emitter, source: Source, target: View) -> None:
    shape = source.shape
    tile = _tile_shape(b, source) if source.needs_loops else shape

    def write_band(column: Value, columns: int, _: Sequence[Value]) -> Sequence[Value]:
        def write_tile(row: Value, rows: int, _: Sequence[Value]) -> Sequence[Value]:
            window = Window(row, column, Shape(rows, columns))
            target.store(b, window, tile_held(b, source, window, target.by_rows))
            return ()

        return b.in_steps(shape.rows, tile.rows, write_tile)

    b.in_steps(shape.columns, tile.columns, write_band)
