"""Read: LLVM parses and prints the input, and our reader builds the IR from that text."""

from __future__ import annotations

import re
from typing import Final

from spirvgen.diagnostics import error
from spirvgen.driver.job import Job
from spirvgen.driver.passes import Stage, module_pass
from spirvgen.frontend.llvm.reader import read_in_order
from spirvgen.frontend.llvm.source import parse_with_llvm
from spirvgen.ir.cleanup import drop_debug_records
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.ops import DEBUG_RECORDS
from spirvgen.ir.types import int_type
from spirvgen.target import native_layout


@module_pass("read")
def read(job: Job) -> None:
    """It also settles the width of a pointer, between what the module and the target say."""
    for_kernels = not (job.profile.has_linkage or job.options.entries)  # LLVM has left out what no entry reaches
    module = read_in_order(job.input.text, job.input.handle_types, for_kernels)
    job.input.text = ""
    stated = module.layout.pointer_bits() if module.layout.text else None
    wanted = job.profile.target.pointer_bits_for(module.triple)
    if job.profile.target.triple and stated not in (None, wanted):
        message = f"the module's data layout has {stated}-bit pointers, but -mtriple asks for {wanted}-bit ones"
        raise error("pointer-width", message, "leave -mtriple out, or make the IR for that width")
    is_explicit = re.search(r"(^|-)p0?:", module.layout.text)
    bits = stated if stated and is_explicit else wanted or 64
    if bits not in (32, 64):
        raise error("pointer-width", f"the module's data layout has {bits}-bit pointers; SPIR-V has 32 or 64")
    if bits != stated:
        module.layout = DataLayout(f"{module.layout.text}-p:{bits}:{bits}" if stated else native_layout(bits))
    module.size_type, module.native_layout = int_type(bits), DataLayout(native_layout(bits))
    job.adopt(module)


@module_pass("detach-debug-records", when=lambda job: "llvm.dbg.cu" in job.module.metadata.texts)
def detach_debug_records(job: Job) -> None:
    """A record loses its operand, so that no pass counts it as a use or has to legalize it. Unwanted ones go."""
    is_wanted = "SPV_KHR_non_semantic_info" in job.profile.target.extensions and not job.options.strip
    for function in job.module.definitions():
        drop_debug_records(function, but=("dbg.declare", "dbg.value", "dbg.assign") if is_wanted else ())
        for record in function.instructions():
            if record.op in DEBUG_RECORDS and record.operands:
                function.observed[record] = record.operands.pop()


READ: Final = Stage("read", [parse_with_llvm, read, detach_debug_records])
