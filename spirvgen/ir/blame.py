"""Saying which line of the input an error is about."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import CompileError
from spirvgen.ir.values import Global, Instruction

_LONGEST_DECLARATION: Final = 200  # characters: an initializer may fill megabytes


def quote(culprit: Instruction | Global) -> str | None:
    if isinstance(culprit, Global):
        return culprit.origin[:_LONGEST_DECLARATION] or f"@{culprit.name}"
    return culprit.origin.strip() or None


def blame(culprit: Instruction | Global, failure: CompileError) -> CompileError:
    """Make `failure` quote the culprit's line, unless it has one. Returns it, to be raised."""
    failure.locate(instruction=quote(culprit))
    return failure
