"""Finding whole matrices in a kernel's registers, backwards from its stores.

LLVM takes a fragment apart into scalars. They still make one matrix if an instruction of `wmma` gave them all, if the
whole warp has one value in them all, or if one operation gives each from the same place of other such matrices.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Final, NamedTuple

from spirvgen.dialects.ptx.instructions import tensor
from spirvgen.dialects.ptx.rows import Form
from spirvgen.dialects.ptx.tables import find_forms
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import known_bits
from spirvgen.ir.ops import WMMA
from spirvgen.ir.types import FLOAT, HALF, I8, I32, Type
from spirvgen.ir.values import CONTRACT, Block, Function, Instruction, Undef, Value
from spirvgen.simt.choice import Obstacle
from spirvgen.simt.spreads import Spread
from spirvgen.simt.uniformity import Uniformity

WARP: Final = 32
ELEMENTS: Final[dict[str, Type]] = {"f16": HALF, "f32": FLOAT, "s8": I8, "u8": I8, "s32": I32}
# What SPIR-V does to each element of a matrix. A driver may fuse those of floats.
ELEMENTWISE: Final = {
    **{"fadd": "spirv.FAdd", "fsub": "spirv.FSub", "fmul": "spirv.FMul", "fneg": "spirv.FNegate"},
    **{"add": "spirv.IAdd", "sub": "spirv.ISub", "mul": "spirv.IMul"},
}


class Unfit(Exception):
    """Its argument is the `Obstacle` that keeps a kernel from cooperative matrices."""


class Kind(NamedTuple):
    matrix: str  # a, b or c
    type: str
    sizes: tuple[int, ...]  # M, N and K of its product


class Fragment(NamedTuple):
    kind: Kind
    registers: tuple[Value, ...]  # or the instruction that gives them all


def form_of(instruction: Instruction) -> Form:
    return find_forms(tuple(str(instruction.payload).split(".")))[0]


def kind_of(instruction: Instruction, matrix: str = "") -> Kind:
    """By default, of what the instruction gives or stores."""
    modifiers = form_of(instruction).modifiers
    matrix = matrix or modifiers.get("matrix", "d")
    type = tensor.type_of(modifiers, matrix)
    if type not in ELEMENTS or modifiers.get("satfinite"):
        raise Unfit(Obstacle("Vulkan has no such matrix", instruction))
    return Kind(matrix.replace("d", "c"), type, tuple(tensor.sizes_of(modifiers, matrix).values()))


class Fragments:
    """`sources` has the operands of each fragment that a store needs. Those that are `filled` have none."""

    def __init__(self, kernel: Function, analysis: Uniformity) -> None:
        self._analysis = analysis
        self._homes: dict[Value, Block] = {one: block for block in kernel.blocks for one in block.instructions}
        self.sources: dict[Fragment, list[Fragment]] = {}
        self.filled: set[Fragment] = set()
        self.stored = {one: self._taken_by(one)[0] for one in kernel.instructions() if one.op == "wmma.store"}
        postorder(self.stored.values(), self._follow)

    def _taken_by(self, instruction: Instruction) -> list[Fragment]:
        shapes = form_of(instruction).shapes()[1]
        ends = pairwise(accumulate([shape.length for shape in shapes], initial=0))
        taken = [instruction.operands[start:end] for start, end in ends]
        if instruction.op == "wmma.mma":
            return [_fragment(kind_of(instruction, matrix), one) for matrix, one in zip("abc", taken, strict=True)]
        return [_fragment(kind_of(instruction), taken[1])] if instruction.op == "wmma.store" else []

    def _follow(self, fragment: Fragment) -> list[Fragment]:
        (kind, registers), first = fragment, fragment.registers[0]
        if isinstance(first, Instruction) and first.op in WMMA and len(registers) == 1 and kind_of(first) == kind:
            self.sources[fragment] = self._taken_by(first)
        elif self._is_filled(fragment):
            self.filled.add(fragment)
            self.sources[fragment] = []
        else:
            self.sources[fragment] = [_fragment(kind, one) for one in self._operands_by_place(fragment)]
        return self.sources[fragment]

    def _is_filled(self, fragment: Fragment) -> bool:
        first, bits = fragment.registers[0], ELEMENTS[fragment.kind.type].bits
        known = known_bits(first)
        if known is not None:
            repeats = len({known >> at & (1 << bits) - 1 for at in range(0, first.type.bits, bits)}) == 1
            return repeats and first.type.bits >= bits and all(known_bits(one) == known for one in fragment.registers)
        if all(isinstance(one, Undef) for one in fragment.registers):
            return True
        is_splat = isinstance(first, Instruction) and first.op == "shufflevector" and len(set(first.literals)) == 1
        repeats = bits == 32 or (is_splat and first.type.bits == bits)
        return repeats and len(set(fragment.registers)) == 1 and self._analysis.spread_of(first) <= Spread.WARP

    def _operands_by_place(self, fragment: Fragment) -> list[list[Value]]:
        steps = [one for one in fragment.registers if isinstance(one, Instruction)]
        if len(steps) < len(fragment.registers) or not all(_is_like(steps[0], one, fragment.kind) for one in steps):
            raise Unfit(Obstacle("the kernel treats a fragment's elements one by one", next(iter(steps), None)))
        blocks = {self._homes[one] for one in steps}
        if any(self._analysis.control[one] > Spread.WARP for one in (*blocks, *steps[0].blocks)):
            raise Unfit(Obstacle("some lanes may change a fragment without the others", steps[0]))
        if steps[0].op != "phi":
            return [list(one) for one in zip(*(step.operands for step in steps), strict=True)]
        if len(blocks) > 1:
            raise Unfit(Obstacle("a fragment's elements are chosen in several places", steps[0]))
        arrivals = [dict(zip(step.blocks, step.operands, strict=True)) for step in steps]
        return [[one[parent] for one in arrivals] for parent in steps[0].blocks]


def _fragment(kind: Kind, values: Sequence[Value]) -> Fragment:
    registers = tuple(traced_back(one, "bitcast") for one in values)
    whole = traced_back(registers[0], "extractvalue")
    is_whole = all(
        isinstance(one, Instruction) and (one.op, one.operands, one.payload) == ("extractvalue", [whole], (at,))
        for at, one in enumerate(registers)
    )
    return Fragment(kind, (whole,) if is_whole and isinstance(whole, Instruction) and whole.op in WMMA else registers)


def _is_like(first: Instruction, step: Instruction, kind: Kind) -> bool:
    is_elementwise = step.op in ELEMENTWISE and step.type is ELEMENTS[kind.type]
    return step.op == first.op and (
        step.op == "phi" or (is_elementwise and (step.type is I32 or bool(step.flags & CONTRACT)))
    )
