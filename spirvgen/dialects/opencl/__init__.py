"""The builtins of OpenCL C: the rows are in `tablegen_data/opencl_builtins.py`, and the forms are here."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any, Final

from spirvgen.dialects.call import Call
from spirvgen.dialects.opencl import arithmetic, conversions, images, printing, synchronization, work_items
from spirvgen.ir.values import Value
from spirvgen.tablegen_data.opencl_builtins import MANGLED_ROWS, PLAIN_ROWS

_FORMS: Final[dict[str, Callable[..., Value]]] = {
    form.__name__: form
    for family in (arithmetic, conversions, images, printing, synchronization, work_items)
    for form in family.FORMS
}


@cache
def _index(is_mangled: bool) -> tuple[dict[str, list[Any]], list[tuple[str, Any]]]:
    """The rows by each plain name, and by each name that is a pattern."""
    by_name: dict[str, list[Any]] = {}
    by_pattern = []
    for names, *row in PLAIN_ROWS + MANGLED_ROWS * is_mangled:
        for name in str(names).split():
            if name.isidentifier():
                by_name.setdefault(name, []).append(row)
            else:
                by_pattern.append((name, row))
    return by_name, by_pattern


def find_lowering(name: str, is_mangled: bool, classes: str) -> Callable[[Call], Value] | None:
    by_name, by_pattern = _index(is_mangled)
    # The first letter spares us compiling most of the patterns.
    matching = (row for pattern, row in by_pattern if pattern[0] in (name[:1], "(") and re.fullmatch(pattern, name))
    for pattern, form, *arguments in by_name.get(name) or matching:
        if re.fullmatch(pattern, classes):
            return _bind(_FORMS[form], arguments)
    return None


def _bind(form: Callable[..., Value], arguments: list[Any]) -> Callable[[Call], Value]:
    return lambda call: form(call, *arguments)
