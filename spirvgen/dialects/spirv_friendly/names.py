"""What the name of a `__spirv_*` call stands for."""

from __future__ import annotations

import re
from functools import partial
from typing import Final

from spirvgen.diagnostics import did_you_mean, error
from spirvgen.dialects.call import Call, Lowering
from spirvgen.dialects.spirv_friendly import inputs, pseudo, small_floats, spirv_calls
from spirvgen.ir.values import Value
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.spirv_friendly import ROUNDING_SUFFIXES

_RESULT_TYPE: Final = re.compile("_R[a-zA-Z0-9]+")  # `_Rfloat4` only tells overloads apart


def lowering_for(name: str) -> Lowering:
    if name.startswith("__builtin_spirv_"):
        return partial(small_floats.convert, name=name)
    stem = name.removeprefix("__spirv_")
    if stem.startswith("ocl_"):
        return _extended(name, stem.removeprefix("ocl_").partition(".")[0])
    base, *suffixes = stem.partition(".")[0].split("_")
    if base in pseudo.FORMS:
        return partial(pseudo.FORMS[base], name=base)
    if entry := grammar.find("Op", f"Op{base}"):
        return partial(spirv_calls.core, entry=entry, suffixes=suffixes)
    if entry := grammar.find("BuiltIn", base.removeprefix("BuiltIn")):
        return partial(inputs.read, name=entry.name, suffixes=suffixes)
    return partial(_refuse, name=name)


def _extended(name: str, stem: str) -> Lowering:
    """Some instructions end in `_sat` themselves."""
    base, *suffixes = _RESULT_TYPE.sub("", stem).split("_")
    while suffixes and (grammar.find("OpenCL.std", base) is None or suffixes[0] not in ("sat", *ROUNDING_SUFFIXES)):
        base += f"_{suffixes.pop(0)}"
    entry = grammar.find("OpenCL.std", base)
    return partial(spirv_calls.extended, entry=entry, suffixes=suffixes) if entry else partial(_refuse, name=name)


def _refuse(call: Call, name: str) -> Value:
    tables = {"Op": "__spirv_", "OpenCL.std": "__spirv_ocl_", "BuiltIn": "__spirv_BuiltIn"}
    known = [start + one.name.removeprefix("Op") for table, start in tables.items() for one in grammar.entries(table)]
    raise error("unsupported", f"{name} names nothing in the SPIR-V grammar", did_you_mean(name, known))
