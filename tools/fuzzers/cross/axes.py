"""The axes, and the combinations of them that are tried."""

from __future__ import annotations

import zlib
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from spirvgen import Target
from tools.drivers import DRIVERS, VULKAN, target_of


class Combination(NamedTuple):
    vulkan: bool
    debug_info: bool = False
    optimized: bool = False
    extended: bool = False

    def __str__(self) -> str:
        words = ["vulkan" if self.vulkan else "opencl", "-g" * self.debug_info, f"-O{self.level}"]
        return " ".join(filter(None, [*words, "all extensions" * self.extended]))

    @property
    def level(self) -> int:
        return 2 if self.optimized else 0

    @property
    def drivers(self) -> tuple[str, ...]:
        return (VULKAN,) if self.vulkan else DRIVERS

    def target(self, own: Target) -> Target:
        """An input's own versions and triple hold for its own API."""
        base = own if ("vulkan" in own.environment) == self.vulkan else target_of(self.drivers[0])
        return replace(base, extensions=("all",) * self.extended)


_ALL = [Combination(*values) for values in product((False, True), repeat=len(Combination._fields))]
# Any two columns hold all four pairs of values, and still do when a column is inverted.
_COVERING_ROWS = ((0, 0, 0, 0), (0, 1, 1, 1), (1, 0, 1, 1), (1, 1, 0, 1), (1, 1, 1, 0))


def fully(name: str) -> list[Combination]:
    return _ALL


def pairwise(name: str) -> list[Combination]:
    """Five that hold every pair of values. They vary with the input's name, so that many inputs cover all sixteen."""
    inverted = _ALL[zlib.crc32(name.encode()) % len(_ALL)]
    return [Combination(*(bit != flip for bit, flip in zip(row, inverted, strict=True))) for row in _COVERING_ROWS]
