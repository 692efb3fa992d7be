"""What the name of a `__spirv_*` call stands for."""

from __future__ import annotations

import re
from functools import partial
from typing import Final

from spirvgen.diagnostics import did_you_mean, error
from spirvgen.dialects.call import Call, Lowering
from spirvgen.dialects.spirv_friendly import emulation, inputs, instructions, small_floats
from spirvgen.ir.values import Value
from spirvgen.spirv import grammar

# `_Rfloat4` only tells overloads apart; the others are options.
_SUFFIXES: Final = re.compile(r"(?:_R[a-zA-Z0-9]+|_sat|_rt[eznp])*(?:\.\w+)?$")


def lowering_for(name: str) -> Lowering:
    if name.startswith("__builtin_spirv_"):
        return partial(small_floats.convert, name=name)
    stem = name.removeprefix("__spirv_")
    if stem.startswith("ocl_"):
        entry = grammar.find("OpenCL.std", _SUFFIXES.sub("", stem[len("ocl_") :]))
        return partial(instructions.extended, entry=entry) if entry else partial(_refuse, name=name)
    base, *suffixes = stem.partition(".")[0].split("_")
    if base in emulation.FORMS:
        return partial(emulation.FORMS[base], name=base)
    if entry := grammar.find("Op", f"Op{base}"):
        return partial(instructions.core, entry=entry, suffixes=suffixes)
    if entry := grammar.find("BuiltIn", base.removeprefix("BuiltIn")):
        return partial(inputs.read, name=entry.name, suffixes=suffixes)
    return partial(_refuse, name=name)


def _refuse(call: Call, name: str) -> Value:
    tables = {"Op": "__spirv_", "OpenCL.std": "__spirv_ocl_", "BuiltIn": "__spirv_BuiltIn"}
    known = [start + one.name.removeprefix("Op") for table, start in tables.items() for one in grammar.entries(table)]
    raise error("unsupported", f"{name} names nothing in the SPIR-V grammar", did_you_mean(name, known))
