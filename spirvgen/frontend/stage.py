"""The reader as a pass, which also settles what the module and the target say between them."""

from __future__ import annotations

import re

from spirvgen.context import Context
from spirvgen.diagnostics import error
from spirvgen.frontend.reader import read_in_order
from spirvgen.ir.layout import DataLayout
from spirvgen.target import native_layout


def read(context: Context) -> None:
    module = read_in_order(context.text, context.handle_types)
    context.text = ""
    stated = module.layout.pointer_bits() if module.layout.text else None
    wanted = context.target.pointer_bits_for(module.triple)
    if context.target.triple and stated not in (None, wanted):
        message = f"the module's data layout has {stated}-bit pointers, but -mtriple asks for {wanted}-bit ones"
        raise error("pointer-width", message, "leave -mtriple out, or make the IR for that width")
    is_explicit = re.search(r"(^|-)p0?:", module.layout.text)
    bits = stated if stated and is_explicit else wanted or 64
    if bits not in (32, 64):
        raise error("pointer-width", f"the module's data layout has {bits}-bit pointers; SPIR-V has 32 or 64")
    if bits != stated:
        module.layout = DataLayout(f"{module.layout.text}-p:{bits}:{bits}" if stated else native_layout(bits))
    context.adopt(module)
