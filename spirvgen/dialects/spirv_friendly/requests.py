"""What decorations and execution modes share: a hint that can't be had is left out, and anything else is an error."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spirvgen.diagnostics import error
from spirvgen.driver.job import Job
from spirvgen.driver.quirks import Api
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.spirv_decorations import BY_LITERAL


class Obstacle(NamedTuple):
    reason: str
    code: str = "operands"
    fix: str | None = None


def give_up(job: Job, what: str, obstacle: Obstacle, is_hint: bool) -> None:
    if not is_hint:
        raise error(obstacle.code, f"the {what} can't be honoured: {obstacle.reason}", obstacle.fix)
    job.warn("hint-dropped", f"the {what} is left out: {obstacle.reason}", obstacle.fix)


def entry_for(kind: str, key: int | str) -> grammar.Entry | None:
    entry = grammar.find(kind, key)
    return grammar.get(kind, BY_LITERAL.get(entry.name, entry.name)) if entry else None


def row_for(rows: Iterable[str], name: str) -> str | None:
    return next((row for row in rows if re.fullmatch(row.replace(" ", "|"), name)), None)


def lack_of(job: Job, entry: grammar.Entry) -> Obstacle | None:
    if job.requirements.is_available(entry):
        return None
    extensions = [] if job.profile.api is Api.VULKAN else grammar.enabling_extensions(entry)
    if extensions:
        return Obstacle("the target lacks it", "extension", f"add --spirv-extensions={extensions[0]}")
    return Obstacle("the target lacks it", "unsupported")


def misfit(job: Job, entry: grammar.Entry, operands: Sequence[object]) -> Obstacle | None:
    """Of operands that metadata gives: numbers and strings."""
    kinds = list(map(grammar.kind, entry.operands))
    if kinds and kinds[-1].is_repeated:
        kinds[-1:] = kinds[-1:] * max(1, len(operands) - len(kinds) + 1)
    wrong = Obstacle(f"its operands must be: {', '.join(entry.operands) or 'none'}")
    if len(kinds) != len(operands):
        return wrong
    for kind, operand in zip(kinds, operands, strict=True):
        if kind.name == "LiteralString":
            if not isinstance(operand, str) or "\0" in operand:
                return wrong
        elif not isinstance(operand, int) or operand >> 32 or kind.category == "Id":
            return wrong
        elif kind.category != "Literal":
            is_mask = kind.category == "BitEnum"
            for key in [1 << bit for bit in range(32) if operand >> bit & 1] if is_mask else [operand]:
                enumerant = grammar.find(kind.name, key)
                if obstacle := lack_of(job, enumerant) if enumerant else Obstacle(f"{key} is no {kind.name}"):
                    return obstacle
    return None


def fast_math_misfit(mask: int, has_defaults: bool) -> Obstacle | None:
    fast, transform = grammar.mask_of("FPFastMathMode", "Fast"), grammar.mask_of("FPFastMathMode", "AllowTransform")
    needed = grammar.mask_of("FPFastMathMode", "AllowContract", "AllowReassoc")
    if mask & transform and mask & needed != needed:
        return Obstacle("AllowTransform needs AllowContract and AllowReassoc")
    return Obstacle("FPFastMathDefault rules out Fast") if mask & fast and has_defaults else None
