"""A vendor's device library, linked into the module."""

from __future__ import annotations

from spirvgen.dialects.cuda_hip import lookup
from spirvgen.ir.call_graph import callers_in
from spirvgen.ir.cfg import postorder
from spirvgen.ir.cleanup import remove_dead_symbols
from spirvgen.ir.values import Foreign, Function, Module, Value, Variable
from spirvgen.tablegen_data.front_ends import LIBRARY_PREFIXES


def prefer_own_library(module: Module) -> None:
    """A vendor's library may be linked in. Where one of its functions needs the vendor's hardware, ours stands in."""
    linked = [
        one for one in module.definitions() if one.name.startswith(LIBRARY_PREFIXES) and lookup.find_row(one.name)
    ]
    if not linked:
        return
    direct = [function for function in module.definitions() if any(map(_needs_hardware, function.operands()))]
    bound = set(postorder(direct, callers_in(module).__getitem__))
    for function in linked:
        if function in bound and function.linkage != "external":
            function.blocks, function.linkage = [], "external"
    remove_dead_symbols(module)


def _needs_hardware(value: Value) -> bool:
    if isinstance(value, Foreign):
        return value.kind != "metadata"
    if isinstance(value, Variable):  # a setting, which the vendor's driver links in
        return value.name.startswith("__oclc_") and not value.initializer
    return (
        isinstance(value, Function)
        and value.name.startswith(lookup.INTRINSIC_PREFIXES)
        and not lookup.find_row(value.name)
    )
