"""Select: each instruction becomes words and requires what it needs. Then Construct writes the sections."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import Stage, module_pass
from spirvgen.selection.entry_points import select_entry_points
from spirvgen.selection.symbols import select_functions
from spirvgen.spirv.encoder import encode


@module_pass("describe-source", when=lambda job: "llvm.dbg.cu" in job.module.metadata.texts and not job.options.strip)
def describe_source(job: Job) -> None:
    from spirvgen.selection.debug_info.module import describe_module  # most modules have no debug info

    describe_module(job)


@module_pass("encode")
def encode_module(job: Job) -> None:
    job.emission.binary = encode(job.emission.sections)


SELECT: Final = Stage("select", [describe_source, select_functions, select_entry_points, encode_module])
