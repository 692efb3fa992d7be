"""Building each fragment from cooperative matrices of the device's shape, its tiles.

Where a warp is several subgroups, each of them holds a part of the accumulator, and the rows of A and the columns of B
that go into that part. So they need nothing from each other.
"""

from __future__ import annotations

from itertools import product
from math import gcd
from operator import floordiv, mod, mul
from typing import Final, NamedTuple

from spirvgen.ir.barriers import Scope
from spirvgen.ir.constants import i32
from spirvgen.ir.ops import Lanes
from spirvgen.ir.rewrite import Rewriter
from spirvgen.ir.terms import Term
from spirvgen.ir.types import I32, I64, VOID, Type, int_type, target_type
from spirvgen.ir.values import Function, Instruction, Undef, Value
from spirvgen.ir.variables import before_branch
from spirvgen.simt.wmma.fragments import ELEMENTS, ELEMENTWISE, WARP, Fragment, Fragments, Kind, form_of
from spirvgen.spirv import grammar

_AXES: Final = {"a": (0, 2), "b": (2, 1), "c": (0, 1)}  # of the rows and the columns, among M, N and K
_LAYOUTS: Final = {"row": "RowMajorKHR", "col": "ColumnMajorKHR"}
_SIGNED: Final = [f"Matrix{name}SignedComponentsKHR" for name in ("A", "B", "C", "Result")]
_MOST_ALIGNED: Final = 16  # bytes, as CUDA promises of each row


class Tiling(NamedTuple):
    tile: tuple[int, ...]  # M, N and K
    width: int  # of a subgroup

    def parts(self, sizes: tuple[int, ...]) -> tuple[int, ...]:
        """Into how many the subgroups of a warp cut each axis."""
        rows = gcd(WARP // self.width, sizes[0] // self.tile[0])
        return rows, WARP // self.width // rows, 1

    def fits(self, sizes: tuple[int, ...]) -> bool:
        return not any(map(mod, sizes, map(mul, self.tile, self.parts(sizes))))

    def counts(self, sizes: tuple[int, ...]) -> list[int]:
        """Of a subgroup's tiles along each axis."""
        return list(map(floordiv, sizes, map(mul, self.tile, self.parts(sizes))))

    def places(self, kind: Kind) -> list[tuple[int, ...]]:
        return list(product(*(range(self.counts(kind.sizes)[axis]) for axis in _AXES[kind.matrix])))

    def type(self, kind: Kind) -> Type:
        shape, use = [self.tile[axis] for axis in _AXES[kind.matrix]], "abc".index(kind.matrix)
        numbers = [Scope.SUBGROUP, *shape, use]
        return target_type("spirv.CooperativeMatrixKHR", [ELEMENTS[kind.type]], numbers)


_Tiles = dict[tuple[int, ...], Value]  # by row and column


class Tiler(Rewriter):
    """It replaces the stores. What only they needed is dead afterwards."""

    def __init__(self, kernel: Function, fragments: Fragments, tiling: Tiling) -> None:
        super().__init__(kernel)
        self.fragments, self.tiling = fragments, tiling
        self.tiles: dict[Fragment, _Tiles] = {}
        # A fragment is built where its last register is.
        self.due: dict[Value, list[Fragment]] = {}
        order: dict[Value, int] = {one: at for at, one in enumerate(kernel.instructions())}
        for fragment in fragments.sources:
            if fragment not in fragments.filled:
                self.due.setdefault(max(fragment.registers, key=order.__getitem__), []).append(fragment)

    def run(self) -> None:
        super().run()
        for fragment, tiles in self.tiles.items():
            first = fragment.registers[0]
            parents = first.blocks if isinstance(first, Instruction) else ()
            arrivals = {}
            for parent, source in dict(zip(parents, self.fragments.sources[fragment], strict=False)).items():
                with before_branch(self, parent):
                    arrivals[parent] = self._of(source)
            for parent, place in product(parents, tiles):
                self.add_incoming(tiles[place], arrivals[parent][place], parent)

    def visit(self, instruction: Instruction) -> Value:
        for fragment in self.due.get(instruction, ()):
            self.tiles[fragment] = self._build(fragment, instruction)
        if instruction.op != "wmma.store":
            return self.emit(instruction)
        stored = self.fragments.stored[instruction]
        self._access(instruction, stored.kind, self._of(stored))
        return instruction

    def _of(self, fragment: Fragment) -> _Tiles:
        if fragment in self.tiles:
            return self.tiles[fragment]
        (kind, (register, *_)), element = fragment, ELEMENTS[fragment.kind.type]
        bits = i32(0) if isinstance(register, Undef) else self.bitcast(register, I32)
        value = self.bitcast(self.resize(bits, int_type(element.bits)), element)
        tile = self.op("spirv.CompositeConstruct", self.tiling.type(kind), value)
        return dict.fromkeys(self.tiling.places(kind), tile)

    def _build(self, fragment: Fragment, step: Instruction) -> _Tiles:
        kind, sources = fragment.kind, self.fragments.sources[fragment]
        type, places = self.tiling.type(kind), self.tiling.places(kind)
        if step.op == "phi":
            return {place: self.phi(type) for place in places}
        if step.op == "wmma.load":
            return self._access(step, kind, {})
        operands = list(map(self._of, sources))
        if step.op != "wmma.mma":
            return {place: self.op(ELEMENTWISE[step.op], type, *(one[place] for one in operands)) for place in places}
        a, b, sums = operands[0], operands[1], dict(operands[2])
        signs = i32(grammar.mask_of("CooperativeMatrixOperands", *_SIGNED) * (sources[0].kind.type == "s8"))
        for k, (m, n) in product(range(self.tiling.counts(kind.sizes)[2]), places):
            sums[m, n] = self.op("spirv.CooperativeMatrixMulAddKHR", type, a[m, k], b[k, n], sums[m, n], signs)
        return sums

    def _access(self, access: Instruction, kind: Kind, stored: _Tiles) -> _Tiles:
        tiling, form, element = self.tiling, form_of(access), ELEMENTS[kind.type]
        order, (pointer, *rest) = form.modifiers["order"], access.operands
        step = 1 if order == "row" else -1
        outer, inner = _AXES[kind.matrix][::step]
        has_stride = len(access.operands) == sum(shape.length for shape in form.shapes()[1])
        stride = Term(self, rest[-1] if has_stride else i32(kind.sizes[inner]))
        align = min(_MOST_ALIGNED, tiling.tile[inner] * element.bits // 8)
        how = [i32(grammar.mask_of("CooperativeMatrixLayout", _LAYOUTS[order])), stride.value]
        how += [i32(grammar.mask_of("MemoryAccess", "Aligned", "NonPrivatePointer")), i32(align)]
        corner, pitch, results = self._corner(kind.sizes), stride.resized(I64, signed=False), {}
        for place in tiling.places(kind):
            line, along = map(mul, place[::step], (tiling.tile[outer], tiling.tile[inner]))
            start = self.advance(pointer, ((corner[outer] + line) * pitch + corner[inner] + along).value, element)
            if stored:
                self.op("spirv.CooperativeMatrixStoreKHR", VOID, start, stored[place], *how, payload={0: element})
            else:
                type = tiling.type(kind)
                results[place] = self.op("spirv.CooperativeMatrixLoadKHR", type, start, *how, payload={0: element})
        return results

    def _corner(self, sizes: tuple[int, ...]) -> list[Term]:
        """Where this subgroup's part begins, along each axis."""
        (rows, columns, _), width = self.tiling.parts(sizes), self.tiling.width
        lane = Term(self, self.op("warp.lane", I32, payload=Lanes(WARP)) if width < WARP else i32(0))
        part = lane.shifted_down(width.bit_length() - 1).resized(I64, signed=False)
        row, column = part.shifted_down(columns.bit_length() - 1), part & columns - 1
        return [row * (sizes[0] // rows), column * (sizes[1] // columns), part.like(0)]
