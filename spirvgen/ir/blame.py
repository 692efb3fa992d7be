"""Saying which line of the input an error is about."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import CompileError
from spirvgen.ir.values import Global, Instruction

_LONGEST_DECLARATION: Final = 200  # characters: an initializer may fill megabytes


def blame(culprit: Instruction | Global, failure: CompileError) -> CompileError:
    """Make `failure` quote the culprit's line, unless it has one. Returns it, to be raised."""
    if isinstance(culprit, Global):
        failure.locate(instruction=culprit.source[:_LONGEST_DECLARATION] or f"@{culprit.name}")
    else:
        failure.locate(instruction=culprit.source.strip())
    return failure
