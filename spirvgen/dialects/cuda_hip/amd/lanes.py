"""Moves between the lanes of a wave. A row is 16 lanes, and a bank is every fourth quad."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.dialects.call import Call
from spirvgen.dialects.cuda_hip import warps
from spirvgen.dialects.cuda_hip.formulas import Row, row
from spirvgen.dialects.cuda_hip.launch import call_opencl
from spirvgen.dialects.cuda_hip.warps import ballot, lane, shuffle
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.constants import i32, known_bits, zero
from spirvgen.ir.kernels import builtin_read
from spirvgen.ir.terms import Term
from spirvgen.ir.types import I32
from spirvgen.ir.values import Instruction, Undef, Value

# By its first and last control: the lane that a lane reads, given the control less the first, and whether there is one.
_DPP: Final[dict[tuple[int, int], Callable[[Term, int], tuple[Term, Term | None]]]] = {
    (0x000, 0x0FF): lambda own, n: (own & ~3 | own.like(n).shifted_down((own & 3) << 1) & 3, None),  # quad_perm
    (0x100, 0x10F): lambda own, n: (own + n, own & 15 < 16 - n),  # row_shl
    (0x110, 0x11F): lambda own, n: (own - n, own & 15 >= n),  # row_shr
    (0x120, 0x12F): lambda own, n: (own & ~15 | own - n & 15, None),  # row_ror
    (0x130, 0x130): lambda own, _: (own + 1, own < 63),  # wave_shl
    (0x134, 0x134): lambda own, _: (own + 1, None),  # wave_rol
    (0x138, 0x138): lambda own, _: (own - 1, own > 0),  # wave_shr
    (0x13C, 0x13C): lambda own, _: (own - 1, None),  # wave_ror
    (0x140, 0x140): lambda own, _: (own ^ 15, None),  # row_mirror
    (0x141, 0x141): lambda own, _: (own ^ 7, None),  # row_half_mirror
    (0x142, 0x142): lambda own, _: ((own & ~15) - 1, own > 15),  # row_bcast:15
    (0x143, 0x143): lambda own, _: (own.like(31), own > 31),  # row_bcast:31
    (0x150, 0x15F): lambda own, n: (own & ~15 | n, None),  # row_share, and row_newbcast
    (0x160, 0x16F): lambda own, n: (own ^ n, None),  # row_xmask
}


def _bit(mask: Term, index: Term) -> Term:
    return (mask.shifted_down(index.resized(mask.type) & mask.type.bits - 1) & 1).differs(0)


def _active(call: Call) -> Term:
    return call.once_in_block(lambda: ballot(call), "active lanes")


def _fetch(call: Call, value: Term, source: Term, otherwise: Term | None = None, exists: Term | None = None) -> Term:
    """A lane whose source doesn't exist, or is inactive, gets `otherwise`, or else zero."""
    fetched, otherwise = shuffle(call, value, source), otherwise or Term(call.builder, zero(value.type))
    if isinstance(otherwise.value, Undef):
        return fetched
    is_active = _bit(_active(call), source)
    return (is_active & exists if exists else is_active).choose(fetched, otherwise)


def _update_dpp(call: Call, old: Term, value: Term, control: Term, rows: Term, banks: Term, gives_zero: Term) -> Term:
    own, number = lane(call), known_bits(control.value) or 0
    found = [rule(own, number - first) for (first, last), rule in _DPP.items() if first <= number <= last]
    if not found:
        raise unsupported(f"the DPP control {number:#x}")
    source, exists = found[0]
    result = _fetch(call, value, source, None if known_bits(gives_zero.value) else old, exists)
    for mask, index in ((rows, own.shifted_down(4)), (banks, own.shifted_down(2) & 3)):
        if known_bits((mask & 15).value) != 15:
            result = _bit(mask, index).choose(result, old)
    return result


def _move_dpp(call: Call, value: Term, *controls: Term) -> Term:
    return _update_dpp(call, value, value, *controls)


def _dpp8(call: Call, value: Term, selectors: Term) -> Term:
    own = lane(call)
    return _fetch(call, value, own & ~7 | selectors.shifted_down((own & 7) * 3) & 7)


def _permute_row(call: Call, old: Term, value: Term, *operands: Term, across: int) -> Term:
    """Two words have a selector for each lane of a row, or else each lane has its own.

    An inactive lane has no value to fetch, so the flag that asks for it is ignored.
    """
    own, (*selectors, _, gives_zero) = lane(call), operands
    selector = selectors[0]
    if selectors[1:]:
        selector = selector.unless((own & 8).differs(0), selectors[1]).shifted_down((own & 7) << 2)
    return _fetch(call, value, own & ~15 ^ across | selector & 15, None if known_bits(gives_zero.value) else old)


def _swap(call: Call, first: Term, second: Term, _: Term, gives_zero: Term, size: int) -> Value:
    """The odd groups of so many lanes in the first change places with the even ones in the second."""
    is_odd = (lane(call) & size).differs(0)
    offered = is_odd.choose(first, second)
    taken = _fetch(call, offered, lane(call) ^ size, None if known_bits(gives_zero.value) else offered)
    return call.builder.compose(call.type, [is_odd.choose(taken, first).value, is_odd.choose(second, taken).value])


def _swizzle(call: Call, value: Term, pattern: Term) -> Term:
    own, n = lane(call), (known_bits(pattern.value) or 0) & 0xFFFF
    if n >= 0xE000:  # FFT
        mask, turned = n & 31, own.apply("llvm.bitreverse").shifted_down(27)
        source = turned.shifted_down(mask.bit_count()) | own & (mask | 32)
    elif n >= 0xC000:  # rotation
        kept, step = n & 31 | 32, n >> 5 & 31
        source = own & kept | (own - step if n & 0x400 else own + step) & ~kept
    elif n >= 0x8000:
        source = _DPP[0, 0xFF](own, n & 0xFF)[0]
    else:
        source = (own & (n & 31 | 32) | n >> 5 & 31) ^ n >> 10 & 31
    return _fetch(call, value, source)


def _push(call: Call, address: Term, value: Term) -> Term:
    """Each lane names the one that gets its value. Of several senders the last counts, and with none it is zero."""
    senders = call.once_in_block(lambda: _senders(call, address), "senders", address.value)
    return shuffle(call, value, ~senders.apply("llvm.ctlz")).unless(senders.equals(0), 0)


def _senders(call: Call, address: Term) -> Term:
    own, senders = lane(call), _active(call)
    for bit in range(warps.width(call).bit_length() - 1):
        ones = ballot(call, address & 4 << bit)
        senders &= (own & 1 << bit).differs(0).choose(ones, ~ones)
    return senders


def _read_first_lane(call: Call, value: Term) -> Term:
    """Triton begins each kernel with the `workitem.id.x` of the first lane, which is known without a meeting."""
    b, id = call.builder, traced_back(value.value, "trunc")
    if b.function.is_kernel and b.block is b.function.blocks[0] and value.type is I32 and _is_local_x(id):
        row_size = Term(b, call_opencl(call, "get_local_size", i32(0))).resized(I32)
        return (lane(call, "warp.index") * warps.width(call)).apply("urem", row_size)
    return warps.read_first_lane(call, value)


def _is_local_x(value: Value) -> bool:
    if not (isinstance(value, Instruction) and value.op == "extractelement" and known_bits(value.operands[1]) == 0):
        return False
    return builtin_read(value.operands[0]) == "LocalInvocationId"


ROWS: Final = (
    Row("update.dpp", r"(.):\1\1iiii", _update_dpp),
    row("mov.dpp", "i:iiiii", _move_dpp),
    row("mov.dpp8", r"(.):\1i", _dpp8),
    row("permlane16 permlane16.var", r"(.):\1\1i?iii", partial(_permute_row, across=0)),
    row("permlanex16 permlanex16.var", r"(.):\1\1i?iii", partial(_permute_row, across=16)),
    row("permlane64", r"(.):\1", lambda call, a: shuffle(call, a, lane(call) ^ 32)),
    *(row(f"permlane{size}.swap", "x:iiii", partial(_swap, size=size)) for size in (16, 32)),
    row("ds.swizzle", "i:ii", _swizzle),
    row("ds.permute", "i:ii", _push),
    row("ds.bpermute", "i:ii", lambda call, a, b: shuffle(call, b, a.shifted_down(2))),
    row("readlane wave.shuffle", "i:ii|f:fi|p:pi", shuffle),
    row("readfirstlane", "i:i|f:f|p:p", _read_first_lane),
    row("writelane", r"(.):\1i\1", lambda call, a, b, c: lane(call).equals(b & warps.width(call) - 1).choose(a, c)),
    row("inverse.ballot", "i:i", lambda call, a: _bit(a, lane(call))),
    row("wave.id", "i:", lambda call: lane(call, "warp.index")),
)
