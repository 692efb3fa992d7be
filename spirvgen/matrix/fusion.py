"""Computing a source: into registers, or tile by tile into memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Final

from spirvgen.ir.layout import round_up
from spirvgen.ir.types import space_of
from spirvgen.ir.values import VOLATILE, Block, Value
from spirvgen.matrix.emitter import Emitter
from spirvgen.matrix.lanes import WIDEST, spans
from spirvgen.matrix.products import Product
from spirvgen.matrix.shapes import Shape
from spirvgen.matrix.values import Matrix, Source, Window, tile_held
from spirvgen.matrix.views import View, may_overlap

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
    """In a kernel the buffer would take stack even if it is never used: on PoCL, once for each item of a group."""
    b.out_of_line("overlap", lambda: _write_tiles(b, in_buffer(b, source, target.by_rows), target))


def _write_tiles(b: Emitter, source: Source, target: View) -> None:
    shape = source.shape
    tile = _tile_shape(b, source) if source.needs_loops else shape
    may_repeat = not any(isinstance(part, View) and part.flags & VOLATILE for part in (target, *source.parts()))

    def write_band(column: Value, columns: int) -> None:
        def write_tile(row: Value, rows: int) -> None:
            window = Window(row, column, Shape(rows, columns))
            target.store(b, window, tile_held(b, source, window, target.by_rows))

        _cover(b, shape.rows, tile.rows, may_repeat, write_tile)

    _cover(b, shape.columns, tile.columns, may_repeat, write_band)


def _cover(b: Emitter, total: int, edge: int, may_repeat: bool, work: Callable[[Value, int], None]) -> None:
    """A ragged rest is much code, and slow. If work may be done twice, a whole tile moves back to cover it."""
    moves_back = may_repeat and total > edge and len(spans(total % edge)) > 1
    last = b.index(total - edge)

    def step(start: Value, length: int, state: Sequence[Value]) -> Sequence[Value]:
        work(b.select(b.icmp("ult", start, last), start, last) if moves_back else start, length)
        return state

    b.in_steps(round_up(total, edge) if moves_back else total, edge, step)
