"""Where a kernel's fragments are in memory, and where its warps must meet for them."""

from __future__ import annotations

from collections import defaultdict

from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import i32
from spirvgen.ir.ops import PASSES_POINTER, PURE, Lanes
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.types import LOCAL, VOID, PointerType, space_of
from spirvgen.ir.values import Argument, Function, Instruction, Null, Undef, Value
from spirvgen.simt.choice import Obstacle
from spirvgen.simt.wmma.fragments import WARP, Unfit


def synchronize_accesses(kernel: Function) -> None:
    """On the hardware a warp loads or stores a fragment at one time, after what its lanes did and before what they do.

    So it meets on both sides of each. Loads in a row share their meetings, and those of a read-only buffer need none.
    """
    writable = _writable_pointers(kernel)
    is_loading = False

    def rule(b: Builder, instruction: Instruction) -> Value:
        nonlocal is_loading
        is_load = instruction.op == "wmma.load" and instruction.operands[0] in writable
        is_store, goes_on = instruction.op == "wmma.store", is_loading and instruction.op in PURE
        if not goes_on and (is_loading or is_load or is_store):
            _meet(b)
        is_loading = goes_on or is_load
        b.emit(instruction)
        if is_store:
            _meet(b)
        return instruction

    rewrite(kernel, rule)


def _meet(b: Builder) -> None:
    b.op("wave.sync", VOID, i32(-1), payload=Lanes(WARP))


def _writable_pointers(kernel: Function) -> set[Value]:
    """Pointers that flow into each other are lowered alike, so none of them may be into memory that has no matrices:
    private memory, or a variable that may become a table of constants."""
    sources: dict[Value, list[Value]] = defaultdict(list)
    users: dict[Value, list[Value]] = defaultdict(list)
    for one in kernel.instructions():
        if one.op in PASSES_POINTER and isinstance(one.type, PointerType):
            sources[one] = [operand for operand in one.operands if _is_into_something(operand)]
            for source in sources[one]:
                users[source].append(one)
    accessed = [one.operands[0] for one in kernel.instructions() if one.op in ("wmma.load", "wmma.store")]
    roots = [one for one in postorder(accessed, lambda one: sources[one] + users[one]) if not sources[one]]
    attributes = {one: one.attributes for one in roots if isinstance(one, Argument) and "byval" not in one.attributes}
    if any(one not in attributes and space_of(one.type) != LOCAL for one in roots):
        raise Unfit(Obstacle("a matrix may be neither in an argument's buffer nor in shared memory"))
    read_only: set[Value] = {one for one, stated in attributes.items() if "readonly" in stated}
    return set(postorder([one for one in roots if one not in read_only], users.__getitem__))


def _is_into_something(value: Value) -> bool:
    return isinstance(value.type, PointerType) and not isinstance(value, (Null, Undef))
