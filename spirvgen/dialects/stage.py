"""Map dialects. Few modules have SPIR-V-friendly IR, so its checks and tables are loaded only for those."""

from __future__ import annotations

from typing import Final

from spirvgen.dialects.assertions import read_assertions
from spirvgen.dialects.calls import map_calls
from spirvgen.dialects.cuda_hip.orderings import weaken_atomics
from spirvgen.dialects.entries import choose_entries
from spirvgen.dialects.front_ends import adopt_front_end
from spirvgen.dialects.handles import recover_handles
from spirvgen.dialects.host_variables import expose_variables
from spirvgen.dialects.kernels import fix_sizes, read_signatures
from spirvgen.dialects.precision import round_as_opencl_asks
from spirvgen.dialects.spirv_friendly.spaces import merge_address_spaces
from spirvgen.driver.job import Job
from spirvgen.driver.passes import Stage, module_pass
from spirvgen.ir.values import Function
from spirvgen.ir.verifier import require
from spirvgen.tablegen_data.spirv_friendly import KERNEL_HINTS


def _states_modes(job: Job) -> bool:
    kernels = {kind for kernel in job.module.kernels() for kind in kernel.attachments}
    return "spirv.ExecutionMode" in job.module.metadata.texts or not kernels.isdisjoint(KERNEL_HINTS)


def _has_friendly_names(job: Job) -> bool:
    return "__spirv_" in " ".join([symbol.name for symbol in job.module.symbols()])


def _states_decorations(job: Job) -> bool:
    symbols = job.module.symbols()
    if any(symbol.name.startswith("llvm.") for symbol in symbols if ".annotation" in symbol.name):
        return True
    has_bounds = job.requirements.allows("Decoration", "FPMaxErrorDecorationINTEL")
    kinds = job.census().attachments.union(*[symbol.attachments for symbol in symbols])
    return any(kind.startswith("spirv.") for kind in kinds) or (has_bounds and "fpmath" in kinds)


@module_pass("read-modes", when=_states_modes)
def read_modes(job: Job) -> None:
    from spirvgen.dialects.spirv_friendly import modes

    modes.read_modes(job)


@module_pass("pass-by-value", when=_has_friendly_names)
def pass_by_value(job: Job) -> None:
    from spirvgen.dialects.spirv_friendly import by_value

    by_value.pass_by_value(job)


@module_pass("read-builtin-variables", when=_has_friendly_names)
def read_builtin_variables(job: Job) -> None:
    from spirvgen.dialects.spirv_friendly import inputs

    inputs.read_variables(job)


@module_pass("read-decorations", when=_states_decorations)
def read_decorations(job: Job) -> None:
    from spirvgen.dialects.spirv_friendly import decorations

    decorations.read_decorations(job)


def _check(job: Job, function: Function) -> None:
    """No intrinsic is still a call."""
    for call in function.instructions():
        is_intrinsic = call.op == "call" and call.operands[0].name.startswith("llvm.")
        require(not is_intrinsic, "an intrinsic is still a call", call)


DIALECTS: Final = Stage(
    "dialects",
    [
        choose_entries,
        adopt_front_end,
        expose_variables,
        read_assertions,
        recover_handles,
        read_signatures,
        read_modes,
        fix_sizes,
        pass_by_value,
        read_builtin_variables,
        round_as_opencl_asks,
        map_calls,
        weaken_atomics,  # once inline PTX has shown its own
        read_decorations,
        merge_address_spaces,
    ],
    _check,
)
