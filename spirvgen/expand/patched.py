"""A long list of parts with one changed. To copy the list for each insert of a chain would be quadratic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

from spirvgen.ir.values import Value

_FAN_OUT: Final = 32
_EMPTY: Final = (None,) * _FAN_OUT
_SHORT: Final = 4 * _FAN_OUT  # up to here a copy is as cheap


def with_part(parts: Sequence[Value], index: int, part: Value) -> Sequence[Value]:
    if len(parts) > _SHORT:
        return _Patched(parts, index, part)
    return [*parts[:index], part, *parts[index + 1 :]]


class _Patched(Sequence[Value]):
    """The changes are a tree, with a level for each digit of the index. Versions share all of it but one path."""

    __slots__ = ("_changes", "_original")

    def __init__(self, earlier: Sequence[Value], index: int, part: Value) -> None:
        self._original: Sequence[Value] = earlier._original if isinstance(earlier, _Patched) else earlier
        self._changes: list[Any] = list(earlier._changes if isinstance(earlier, _Patched) else _EMPTY)
        *path, last = self._digits(index)
        node = self._changes
        for digit in path:
            node[digit] = list(node[digit] or _EMPTY)
            node = node[digit]
        node[last] = part

    def _digits(self, index: int) -> list[int]:
        digits, largest = [], len(self) - 1
        while largest:
            digits.append(index % _FAN_OUT)
            index, largest = index // _FAN_OUT, largest // _FAN_OUT
        return digits[::-1]

    def __len__(self) -> int:
        return len(self._original)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        original = self._original[index]  # or the IndexError that ends an iteration
        node: Any = self._changes
        for digit in self._digits(index % len(self)):
            node = (node or _EMPTY)[digit]
        return node or original
