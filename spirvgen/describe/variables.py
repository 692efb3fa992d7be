"""Describing the variables that the host can read and write."""

from __future__ import annotations

from spirvgen.dialects.itanium import demangle
from spirvgen.driver.job import Job
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.types import ArrayType, Type, types_within
from spirvgen.reflection import Variable


def describe_variables(job: Job) -> tuple[Variable, ...]:
    layout, offsets = job.module.layout, job.shader.in_globals
    return tuple(
        Variable(
            one.name, _source_name(one.name), type.text, layout.size(type), *_numbers(layout, type), offsets.get(one)
        )
        for one, type in job.host.variables.items()
        if one in offsets or job.profile.has_pointers
    )


def _source_name(symbol: str) -> str:
    """With types after it, a variable's mangled name is a function's."""
    signature = demangle(symbol.partition(".")[0] + "vv")
    return signature.name if signature else symbol


def _numbers(layout: DataLayout, type: Type) -> tuple[str | None, tuple[int, ...] | None]:
    """Clang makes a struct of an array whose initializer ends in zeros, which becomes one flat axis."""
    scalar, *others = {one.scalar for one in types_within([type])}
    if others or scalar.bits not in (8, 16, 32, 64):
        return None, None
    shape = []
    while isinstance(type, ArrayType):
        shape.append(type.count)
        type = type.element
    if type is not scalar:
        shape.append(layout.size(type) * 8 // scalar.bits)
    return scalar.text, tuple(shape)
