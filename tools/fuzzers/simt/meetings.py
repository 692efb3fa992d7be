"""What threads get when they meet. A rule takes the operands of each lane that takes part, and gives each a result."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, NoReturn

WORD = 2**32 - 1
Operands = Mapping[int, tuple[Any, ...]]
Rule = Callable[[Operands], Mapping[int, Any]]


class Undefined(Exception):
    """The program does something that CUDA or HIP doesn't define."""


class _Unspecified:
    """What a lane reads from one that doesn't take part. It may be dropped, but not used."""

    def _refuse(self, *_: object) -> NoReturn:
        raise Undefined("uses a value from a lane that doesn't take part")

    __bool__ = __eq__ = __ne__ = __lt__ = __gt__ = __le__ = __ge__ = __index__ = __mod__ = __rshift__ = _refuse
    __add__ = __radd__ = __mul__ = __rmul__ = __and__ = __rand__ = __xor__ = __rxor__ = __or__ = __ror__ = _refuse


_ABSENT = (_Unspecified(),)


def _shuffle(mode: str, kept_bits: int, operands: Operands) -> dict[int, Any]:
    """The pseudocode of PTX's `shfl.sync`, with the operand c that CUDA's header makes of a width."""
    results = {}
    for lane, (_, b, width) in operands.items():
        b, segment, clamp = b & 31, 32 - width, 0 if mode == "up" else 31
        lowest = lane & segment
        limit = lowest | clamp & ~segment
        source = {"up": lane - b, "down": lane + b, "xor": lane ^ b, "idx": lowest | b & ~segment}[mode]
        source = source if (source >= limit if mode == "up" else source <= limit) else lane
        results[lane] = operands[source][0] & kept_bits if source in operands else _ABSENT[0]
    return results


def _common(combine: Callable[[list[int]], int]) -> Rule:
    return lambda operands: dict.fromkeys(operands, int(combine([each[0] for each in operands.values()])) & WORD)


def _ballot(operands: Operands) -> dict[int, int]:
    return dict.fromkeys(operands, sum(1 << lane for lane, (vote,) in operands.items() if vote))


def _match_any(operands: Operands) -> dict[int, int]:
    peers: dict[int, int] = {}
    for lane, (key,) in operands.items():
        peers[key] = peers.get(key, 0) | 1 << lane
    return {lane: peers[key] for lane, (key,) in operands.items()}


def _match_all(operands: Operands) -> dict[int, int]:
    """The lanes that have not exited, and the predicate, in one word as builtins.h packs them."""
    agree = len(set(operands.values())) == 1
    return dict.fromkeys(operands, (sum(1 << lane for lane in operands) * 3 + 1) & WORD if agree else 0)


def _bpermute(operands: Operands) -> dict[int, Any]:
    return {lane: operands.get(source, _ABSENT)[0] for lane, (_, source) in operands.items()}


def _readlane(operands: Operands) -> dict[int, Any]:
    if len({source for _, source in operands.values()}) > 1:
        raise Undefined("the lanes give readlane different indices")
    return _bpermute(operands)


def _signed(word: int) -> int:
    return (word ^ 2**31) - 2**31


def _nothing(operands: Operands) -> dict[int, None]:
    return dict.fromkeys(operands)


REDUCTIONS: dict[str, Rule] = {
    "add": _common(sum),
    "min": _common(partial(min, key=_signed)),
    "max": _common(partial(max, key=_signed)),
    "umin": _common(min),
    "umax": _common(max),
    "and": _common(partial(reduce, operator.and_)),
    "or": _common(partial(reduce, operator.or_)),
    "xor": _common(partial(reduce, operator.xor)),
}

# CUDA's, whose first operand is the mask. They wait for each lane of it that has not exited, wherever that lane is.
OF_MASK: dict[str, Rule] = {
    **{
        f"shfl_{mode}{suffix}": partial(_shuffle, mode, kept_bits)
        for mode in ("idx", "up", "down", "xor")
        for suffix, kept_bits in (("", WORD), ("_float", 0xFFFF), ("_wide", 2**64 - 1))
    },
    **{f"redux_{name}": rule for name, rule in REDUCTIONS.items()},
    "ballot": _ballot,
    "vote_all": _common(all),
    "vote_any": _common(any),
    "vote_uni": _common(lambda votes: all(votes) or not any(votes)),
    "match_any": _match_any,
    "match_any_wide": _match_any,
    "match_all": _match_all,
    "match_all_wide": _match_all,
    "syncwarp": _nothing,
}

# AMDGPU's, among the lanes that are active together.
OF_WAVE: dict[str, Rule] = {
    **{f"wave_{name}": rule for name, rule in REDUCTIONS.items()},
    "wave_ballot": _ballot,
    "readlane": _readlane,
    "readfirstlane": lambda operands: dict.fromkeys(operands, operands[min(operands)][0]),
    "bpermute": _bpermute,
    "wave_barrier": _nothing,
}

# Among all threads of the block that have not exited.
OF_BLOCK: dict[str, Rule] = {
    "syncthreads": _nothing,
    "syncthreads_count": _common(lambda votes: sum(map(bool, votes))),
    "syncthreads_and": _common(all),
    "syncthreads_or": _common(any),
    "barrier_unaligned": _nothing,
}

RULES = OF_MASK | OF_WAVE | OF_BLOCK
ORDER_MEMORY = {"syncwarp", "wave_barrier", *OF_BLOCK}
