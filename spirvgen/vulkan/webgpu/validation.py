"""What `--validate` checks for WebGPU, beyond `spirv-val`'s rules for Vulkan 1.1.

A module that breaks a rule of the readers is our bug. One that only some implementations take gets a warning.
"""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import Diagnostic, InternalError
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.blame import quote
from spirvgen.spirv.webgpu_rules import violations
from spirvgen.vulkan.webgpu.sizes import DEFAULT_LIMITS, limits_of
from spirvgen.vulkan.webgpu.uniformity import unproven_barrier

_DOUBTS: Final = {
    "spirv.ControlBarrier": (
        "Dawn and browsers refuse this barrier, as WGSL's rules can't prove that all work-items reach it",
        "let only arguments, the workgroup's id and read-only buffers decide whether it is reached",
    ),
    "spirv.MemoryBarrier": (
        "Dawn and browsers refuse this ordering of memory, as WGSL has no fences and only relaxed atomics",
        "use a barrier, or a relaxed atomic",
    ),
    "spirv.AtomicCompareExchange": (
        "this needs a compare-exchange, on which wgpu 29 may abort the process",
        "launch it with spirvgen.runtime, which avoids that, or with a later wgpu or Dawn",
    ),
}


@module_pass("validate-webgpu", when=lambda job: job.options.validate, edits=False)
def validate_webgpu(job: Job) -> None:
    if broken := violations(job.emission.binary):
        message = f"WebGPU refuses the module: it has {', '.join(broken)}"
        raise InternalError(Diagnostic("invalid-module", message, "this is a bug in spirvgen: please report it"))
    for kernel, interface in job.shader.kernels.items():
        job.function = kernel
        for name, needed in limits_of(interface).items():
            message = f"the kernel needs {name} to be {needed}, and WebGPU promises only {DEFAULT_LIMITS[name]}"
            job.warn("portability", message, "ask the adapter for the limits that reflection lists")
        culprits = {one.op: one for one in kernel.instructions()} | {"spirv.ControlBarrier": unproven_barrier(kernel)}
        for op, (message, fix) in _DOUBTS.items():
            if culprit := culprits.get(op):
                job.warn("portability", message, fix)
                job.diagnostics.warnings[-1] = job.diagnostics.warnings[-1].at(instruction=quote(culprit))
    job.function = None
