"""Choosing, for each kernel, between cooperative matrices and the emulation that any device can run."""

from __future__ import annotations

from functools import partial
from math import prod
from typing import Final

from spirvgen.dialects.call import Call, Callee, Inputs
from spirvgen.dialects.ptx.instructions import tensor
from spirvgen.driver.interfaces import FULL_SUBGROUPS
from spirvgen.driver.job import Job
from spirvgen.ir.builder import Builder
from spirvgen.ir.call_graph import callers_in, reaching
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.kernels import fixed_size
from spirvgen.ir.ops import SIMT, WMMA
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.values import Function, Instruction, Value
from spirvgen.simt import choice
from spirvgen.simt.choice import Obstacle
from spirvgen.simt.preparation import adopt, isolate_meetings, prepared_copy
from spirvgen.simt.spreads import Shape, Spread, impure_functions
from spirvgen.simt.uniformity import Uniformity
from spirvgen.simt.wmma.fragments import WARP, Fragments, Unfit
from spirvgen.simt.wmma.memory import synchronize_accesses
from spirvgen.simt.wmma.tiles import Tiler, Tiling

_CAPABILITIES: Final = {
    "f16": ("Float16", "StorageBuffer16BitAccess"),
    **dict.fromkeys(["s8", "u8"], ("Int8", "StorageBuffer8BitAccess")),
}


def lower_module(job: Job) -> None:
    module, callers = job.module, callers_in(job.module)
    users, impure = reaching(callers, lambda one: one.op in WMMA), impure_functions(module.functions)
    inlined, obstacle = users | reaching(callers, lambda one: one.op in SIMT), _against_module(job)
    tilings: list[Tiling] = []

    def lower(original: Function) -> None:
        if not (original.is_kernel and original in users):
            return
        try:
            if obstacle:
                raise Unfit(obstacle)
            tiling = _use_matrices(job, original, prepared_copy(job, original, inlined.__contains__), impure)
        except Unfit as unfit:
            return choice.remark(job, original, "`wmma` is emulated", unfit.args[0])
        tilings.append(tiling)
        return choice.remark(job, original, "`wmma` uses cooperative matrices of {} by {} by {}".format(*tiling.tile))

    job.for_each_function(lower)
    for kernel in module.kernels() if tilings else ():  # Vulkan asks that of the others too
        kernel.attributes = kernel.attributes | {FULL_SUBGROUPS: ""}
    emulate = partial(_emulate, job, Inputs(module))
    job.for_each_function(lambda function: rewrite(function, emulate, WMMA))


def _emulate(job: Job, inputs: Inputs, b: Builder, one: Instruction) -> Value:
    name = str(one.payload)
    return tensor.emulate(name, Call(job, b, Callee(name, one.type, ()), one.operands, one.flags, inputs))


def _width(job: Job) -> int:
    return max((size for size in job.profile.target.subgroup_sizes if size <= WARP), default=0)


def _against_module(job: Job) -> Obstacle | None:
    """Vulkan's rule on the rows of a workgroup holds for each kernel of a module that has the type."""
    target = job.profile.target
    if not job.requirements.allows("Capability", "CooperativeMatrixKHR") or not target.has("VulkanMemoryModel"):
        return Obstacle("the target lacks SPV_KHR_cooperative_matrix")
    if not _width(job) or not choice.reconvergence_mode(job, Spread.WARP) or target.warp_lowering == "scheduler":
        return Obstacle("the target doesn't promise that a subgroup stays together within a warp")
    unit = max(WARP, *target.subgroup_sizes) if len(job.module.kernels()) > 1 else WARP
    for kernel in job.module.kernels():
        if (fixed_size(kernel.modes) or (1,))[0] % unit:
            return Obstacle(f"@{kernel.name} has no fixed block size whose first dimension is a multiple of {unit}")
    return None


def _use_matrices(job: Job, original: Function, kernel: Function, impure: set[Function]) -> Tiling:
    width = _width(job)
    if any(mode[0] == "SubgroupSize" and mode[1] != width for mode in kernel.modes):
        raise Unfit(Obstacle("the kernel requires another subgroup size"))
    synchronize_accesses(kernel)
    isolate_meetings(kernel)
    analysis = Uniformity(kernel, Shape(fixed_size(kernel.modes), WARP), impure)
    if obstacle := choice.against_local_memory(kernel, analysis):
        raise Unfit(obstacle)
    fragments = Fragments(kernel, analysis)
    tiling = _choose_tiling(job, fragments, width)
    Tiler(kernel, fragments, tiling).run()
    remove_dead_code(kernel)
    if left := next((one for one in kernel.instructions() if one.op in WMMA), None):
        raise Unfit(Obstacle("the kernel reads a fragment's elements", left))
    adopt(original, kernel)
    modes = [("SubgroupSize", width), (choice.reconvergence_mode(job, Spread.WARP),)]
    original.modes = list(dict.fromkeys([*original.modes, *modes]))
    return tiling


def _choose_tiling(job: Job, fragments: Fragments, width: int) -> Tiling:
    """The largest tile that has every type. Unsigned factors have unsigned sums here, with the same bits."""
    target, kinds = job.profile.target, {fragment.kind for fragment in fragments.sources}
    products = {
        (sources[0].kind.type, sources[2].kind.type, fragment.kind.type)
        for fragment, sources in fragments.sources.items()
        if sources and sources[0].kind.matrix != fragment.kind.matrix
    }
    has_types = all(target.has(name) for kind in kinds for name in _CAPABILITIES.get(kind.type, ()))
    for tile in sorted({shape[:3] for shape in target.matrix_shapes}, key=lambda one: (prod(one), one), reverse=True):
        offered = [one[3:] for one in target.matrix_shapes if one[:3] == tile]
        rows = [(factors, sums.replace("u", "s")) for factors, sums in offered if factors[0] == sums[0]]
        has_products = all(start == end and (factors, end) in rows for factors, start, end in products)
        has_sums = {kind.type for kind in kinds if kind.matrix == "c"} <= {sums for _, sums in rows}
        if has_types and has_products and has_sums and all(Tiling(tile, width).fits(kind.sizes) for kind in kinds):
            return Tiling(tile, width)
    raise Unfit(Obstacle("the device has no cooperative matrix that fits these types and shapes"))
