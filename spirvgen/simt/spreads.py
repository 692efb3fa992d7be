"""What an instruction's result may differ in from thread to thread, by itself and through its operands."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import Final, NamedTuple

from spirvgen.ir.call_graph import callee_of, callees_of
from spirvgen.ir.cfg import postorder
from spirvgen.ir.cleanup import is_plain
from spirvgen.ir.constants import known_bits
from spirvgen.ir.kernels import builtin_read
from spirvgen.ir.ops import COPIES, DERIVES_POINTER, MEETINGS, OF_BLOCK, PURE, SPIRV
from spirvgen.ir.types import INPUT, VOID, PointerType, space_of
from spirvgen.ir.values import Function, Instruction, Value, phis_in

_OF_THE_LAUNCH: Final = frozenset(
    {"WorkgroupId", "WorkgroupSize", "EnqueuedWorkgroupSize", "NumWorkgroups", "GlobalSize", "GlobalOffset", "WorkDim"}
)
_RESIZES: Final = ("zext", "sext", "trunc", "freeze")
_OF_INDICES: Final = frozenset(
    {*_RESIZES, "extractelement", "add", "mul", "udiv", "shl", "lshr", "ashr", "and", "or", "icmp"}
)
# For each comparison: what to add to its right operand to get the first number for which its outcome changes.
_EDGES: Final = {"ult": 0, "slt": 0, "uge": 0, "sge": 0, "ule": 1, "sle": 1, "ugt": 1, "sgt": 1}


class Spread(IntEnum):
    """The threads among which something is sure to be the same."""

    BLOCK = 0
    WARP = 1
    LANE = 2


class Shape(NamedTuple):
    """What is known of the blocks that a kernel runs in."""

    size: Sequence[int] | None
    row_width: int  # that of a warp, if each row is made of whole warps; else 0


def _component(one: Instruction, builtin: str) -> int | None:
    is_read = one.op == "extractelement" and builtin_read(one.operands[0]) == builtin
    return known_bits(one.operands[1]) if is_read else None


class Sources:
    """`of` gives an instruction's least spread, and the operands that may add to it.

    Where rows are whole warps, a ramp is `threadIdx.x` plus a multiple of the width. Its spread is that of its bits
    above the lane's, and any use but one that drops the lane differs from lane to lane. A ramp that is shifted down
    by less than the lane's bits is one too, with a shorter span.
    """

    def __init__(self, kernel: Function, shape: Shape, impure: set[Function]) -> None:
        self._shape, self._impure = shape, impure
        self.ramps: dict[Value, int] = {}  # with the span of each: how many values it has in a warp
        self._multiples: set[Value] = set()
        self.coarse: set[Value] = set()  # the uses of ramps that are ramps, or drop the lane
        self.private = _written_parameters(kernel)

    def of(self, instruction: Instruction) -> tuple[Spread, Sequence[Value]]:
        """To be asked in dominance order."""
        size, width = self._shape
        axis = _component(instruction, "LocalInvocationId")
        if axis is not None and size and size[axis : axis + 1] == (1,):
            return Spread.BLOCK, ()
        if width and axis is not None:
            self.ramps.update({instruction: width} if axis == 0 else {})
            return Spread.WARP, ()
        if width and instruction.op in _OF_INDICES and self._keeps_warps_whole(instruction):
            self.coarse.add(instruction)
            return Spread.BLOCK, instruction.operands
        operands = instruction.operands[2:] if instruction.op in MEETINGS else instruction.operands  # a shuffle's lane
        return _own_spread(instruction, self._impure), operands

    def _keeps_warps_whole(self, one: Instruction) -> bool:
        width, op, operands = self._shape.row_width, one.op, one.operands
        last = known_bits(operands[-1]) if operands else None
        spans = [self.ramps[value] for value in operands if value in self.ramps]
        span = max(spans, default=width)
        multiples = [value in self._multiples or (known_bits(value) or 1) % span == 0 for value in operands]
        if not spans:
            is_shifted = op == "shl" and 1 << min(last or 0, 6) >= width
            is_product = (op == "mul" and any(multiples)) or ((op in _RESIZES or op == "add") and all(multiples))
            self._multiples.update([one] * (is_shifted or is_product or _component(one, "WorkgroupSize") == 0))
            return False
        if (op in _RESIZES and one.type.bits > 8) or (op in ("add", "or") and any(multiples)):
            self.ramps[one] = span
            return True
        if op == "icmp" and last is not None:
            return one.predicate in _EDGES and (last + _EDGES[one.predicate]) % span == 0
        if op in ("lshr", "ashr") and last is not None:
            self.ramps.update({one: span >> last} if span >> last > 1 else {})
            return True
        return op in ("and", "udiv") and multiples[1]


def _own_spread(instruction: Instruction, impure: set[Function]) -> Spread:
    op, operands = instruction.op, instruction.operands
    if op in OF_BLOCK or instruction.type is VOID:
        return Spread.BLOCK
    if op in MEETINGS:
        is_whole = known_bits(operands[0]) == 0xFFFF_FFFF and op not in ("warp.match", "warp.active")
        return Spread.WARP if is_whole else Spread.LANE
    if op == "warp.index":
        return Spread.WARP
    if op == "load":  # Without a race, all find the same at one address.
        is_same = builtin_read(instruction) in _OF_THE_LAUNCH if space_of(operands[0].type) == INPUT else True
        is_same &= is_plain(instruction)
    elif op == "call":
        callee = callee_of(instruction)
        is_same = callee is not None and callee not in impure
    elif op in PURE:
        is_same = op not in ("alloca", "warp.lane")
    else:
        is_same = bool(operands) and op not in SPIRV and not any(isinstance(x.type, PointerType) for x in operands)
    return Spread.BLOCK if is_same else Spread.LANE


def impure_functions(functions: Sequence[Function]) -> set[Function]:
    """Those that may give two threads different results for the same arguments."""
    impure: set[Function] = set()
    for function in postorder(functions, callees_of):
        own = () if function.is_kernel else function.instructions()
        if not own or _written_parameters(function) or any(_own_spread(one, impure) for one in own):
            impure.add(function)
    return impure


def _written_parameters(function: Function) -> set[Value]:
    """Each thread has its own copy of a `byval` argument, which stays the same for all until it is written."""
    owners: dict[Value, Value] = {one: one for one in function.arguments if "byval" in one.attributes}
    written: set[Value] = set()
    for instruction in function.instructions() if owners else ():
        op, operands = instruction.op, instruction.operands
        if op in DERIVES_POINTER and operands[0] in owners:
            owners[instruction] = owners[operands[0]]
        elif op != "load":
            written.update(owners[one] for one in operands[: 1 if op in COPIES else None] if one in owners)
    return written | {owners[x] for phi in phis_in(function.blocks) for x in phi.operands if x in owners}
