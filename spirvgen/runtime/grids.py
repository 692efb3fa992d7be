"""Checking the sizes of a launch, and choosing a workgroup size that the kernel's bounds allow."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Final

import numpy as np

from spirvgen.reflection import Kernel
from spirvgen.runtime.resources import Driver, Grid, LaunchError

Size = int | Sequence[int]

_USUAL_WORKGROUP: Final = 256  # work-items; a kernel that needs many registers may not get more


def make_grid(
    driver: Driver, kernel: Kernel, global_size: Size, workgroup_size: Size | None, offset: Size | None
) -> Grid:
    total, fixed, most = _numbers("global_size", global_size, 0), kernel.workgroup_size, driver.largest_workgroup
    group = fixed if workgroup_size is None else _numbers("workgroup_size", workgroup_size, 1)
    start = None if offset is None else _numbers("offset", offset, 0)
    if start and len(start) != len(total):
        raise LaunchError(f"offset {start} and global_size {total} differ in their dimensions")
    if group is None:
        if not (kernel.workgroup_items or kernel.max_workgroup_size) or not all(total):
            return Grid(total, None, start)
        group = _choose_workgroup(driver, kernel, total)
    if fixed and _in_three(group) != fixed:
        raise LaunchError(f"workgroup_size is {group}, but the kernel fixes it at {fixed}")
    _check_bounds(kernel, group)
    if any(size % step for size, step in zip(_in_three(total), _in_three(group), strict=True)):
        raise LaunchError(f"global_size {total} is no multiple of the workgroup size {group}; it counts work-items")
    if math.prod(group) > most:
        raise LaunchError(f"a workgroup of {group} has more than the {most} work-items that the device allows")
    return Grid(total, _in_three(group)[: len(total)], start)


def _check_bounds(kernel: Kernel, group: tuple[int, ...]) -> None:
    least, most = kernel.workgroup_items or (1, math.inf)
    if not least <= math.prod(group) <= most:
        raise LaunchError(f"a workgroup of {group} breaks the kernel's launch bounds of {least} to {most} work-items")
    if any(size > limit for size, limit in zip(group, kernel.max_workgroup_size or (), strict=False)):
        raise LaunchError(f"a workgroup of {group} breaks the kernel's launch bounds of {kernel.max_workgroup_size}")


def _choose_workgroup(driver: Driver, kernel: Kernel, total: tuple[int, ...]) -> tuple[int, ...]:
    """The largest up to the usual size, and else the smallest above it. The first dimension is filled first."""
    least, most = kernel.workgroup_items or (1, driver.largest_workgroup)
    budget = min(most, driver.largest_workgroup)
    longest = map(min, driver.longest_workgroup, kernel.max_workgroup_size or driver.longest_workgroup)
    groups: list[tuple[int, ...]] = [()]
    for whole, limit, count in zip(total, longest, driver.most_workgroups, strict=False):
        parts = [part for part in range(-(-whole // count), min(limit, budget, whole) + 1) if whole % part == 0]
        groups = [(*group, part) for group in groups for part in parts if math.prod(group) * part <= budget]
    allowed = [(math.prod(group), group) for group in groups if math.prod(group) >= least]
    if not allowed:
        bounds = f"{least} to {most} work-items" if kernel.workgroup_items else kernel.max_workgroup_size
        raise LaunchError(f"no workgroup size suits the device, global_size {total} and the launch bounds of {bounds}")
    return max(allowed, key=lambda one: (one[0] if one[0] <= _USUAL_WORKGROUP else -one[0], one[1]))[1]


def _in_three(sizes: tuple[int, ...]) -> tuple[int, ...]:
    return (*sizes, 1, 1)[:3]


def _numbers(name: str, given: Any, lowest: int) -> tuple[int, ...]:
    numbers = tuple(given) if isinstance(given, tuple | list) or np.ndim(given) else (given,)
    if not 1 <= len(numbers) <= 3 or not all(isinstance(x, Integral) and lowest <= int(x) < 2**63 for x in numbers):
        raise LaunchError(f"{name} is one to three integers, of {lowest} or more; not {given!r}")
    return tuple(map(int, numbers))
