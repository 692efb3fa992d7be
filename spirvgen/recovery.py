"""Reporting all the errors of a module, though a pass stops at its first.

After a failure the module is compiled again, without what was refused. So no pass has to cope with a broken function,
and a module without errors pays nothing.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Final

from spirvgen.context import Context
from spirvgen.diagnostics import CompileError, Diagnostic
from spirvgen.frontend.syntax import name_of
from spirvgen.pipeline import run_passes

_ATTEMPTS: Final = 50
_TEXT_BUDGET: Final = 4 << 20  # characters of IR, over all attempts
_REPEATS: Final = 8  # of one message in one function, after which the function is given up


def all_errors(failed: Context, first: Sequence[Diagnostic]) -> list[Diagnostic]:
    errors, latest = dict.fromkeys(first), first
    omitted: set[str] = set()
    for _ in range(min(_ATTEMPTS, 1 + _TEXT_BUDGET // len(failed.printed_text))):
        repeats = Counter((error.function, error.message) for error in errors)
        culprits = {_culprit(one, omitted, repeats[one.function, one.message] >= _REPEATS) for one in latest} - {""}
        if omitted >= culprits:
            break
        omitted |= culprits
        context = Context(failed.source, failed.target, failed.options._replace(print_after=(), verify_each=False))
        context.text = context.printed_text = failed.printed_text
        context.handle_types, context.omitted = failed.handle_types, omitted
        try:
            run_passes(context)
            break
        except CompileError as failure:
            # What has no place, or is no fault of the input, may be only an effect of what we left out.
            is_about_input = type(failure) is CompileError
            latest = [one for one in failure.diagnostics if is_about_input and (one.function or one.instruction)]
            errors |= dict.fromkeys(latest)
    return list(errors)


def _culprit(error: Diagnostic, omitted: set[str], is_hopeless: bool) -> str:
    """What to leave out next: the instruction or the variable, or else the function."""
    variable = re.match(r'@("[^"]*"|\S+)', error.instruction or "")
    culprit = f"@{name_of(variable[0])}" if variable else error.instruction
    if culprit and culprit not in omitted and not is_hopeless:
        return culprit
    return f"@{error.function}" if error.function else ""
