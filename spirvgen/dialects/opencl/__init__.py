"""The builtins of OpenCL C: the rows are in `tablegen_data/opencl_builtins.py`, and the forms are here."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from importlib import import_module
from typing import Any, Final

from spirvgen.diagnostics import unsupported
from spirvgen.dialects.call import Call, Callee, Lowering
from spirvgen.dialects.opencl.signatures import fits
from spirvgen.ir.values import Value
from spirvgen.tablegen_data.opencl_builtins import MANGLED_ROWS, PLAIN_ROWS

Row = tuple[Any, ...]  # without its names

# The modules with forms. Each is imported only when a form is in none before it, so the rare ones come last.
_FAMILIES: Final = (
    *("work_items", "arithmetic", "synchronization", "conversions", "atomics", "images", "printing"),
    *("data_movement", "groups", "intel_groups", "enqueue"),
)
_LITERAL_START: Final = re.compile(r"\w*(?![?*])")


def refuse(call: Call, extension: str = "") -> Value:
    if extension:
        raise unsupported(f"the builtin {call.name} of {extension}", "define the function in the module")
    types = ", ".join(str(argument.type) for argument in call.arguments)
    raise unsupported(f"the builtin {call.name} with the type {call.type} ({types})")


@cache
def _form(name: str) -> Callable[..., Value]:
    families = (import_module(f"{__name__}.{family}") for family in _FAMILIES)
    return next((form for family in families for form in family.FORMS if form.__name__ == name), refuse)


@cache
def _index(is_mangled: bool) -> dict[str, list[tuple[str, Row]]]:
    """The name patterns and rows, by the first two letters of the name."""
    index: dict[str, list[tuple[str, Row]]] = {}
    for row in PLAIN_ROWS + MANGLED_ROWS * is_mangled:
        for pattern in str(row[0]).split():
            index.setdefault(pattern[:2], []).append((pattern, row[1:]))
    return index


def _matches(pattern: str, name: str) -> bool:
    """The literal start of a pattern spares us compiling most of them."""
    if pattern.isidentifier():
        return pattern == name
    start = _LITERAL_START.match(pattern)
    return name.startswith(start[0] if start else "") and bool(re.fullmatch(pattern, name))


@lru_cache(maxsize=4096)
def rows_named(name: str, is_mangled: bool) -> list[Row]:
    return [row for pattern, row in _index(is_mangled).get(name[:2], ()) if _matches(pattern, name)]


def find_lowering(callee: Callee) -> Lowering | None:
    """None unless a builtin has both that name and those types."""
    types = [callee.result, *callee.arguments]
    for signature, name, *details in rows_named(callee.name, callee.is_mangled):
        if fits(signature, types, callee.parameters):
            return partial(_lower, _form(name), details)
    return None


def _lower(form: Callable[..., Value], details: list[Any], call: Call) -> Value:
    return form(call, *details)
