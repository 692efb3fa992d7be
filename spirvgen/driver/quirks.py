"""The faults of drivers on valid modules."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Api(Enum):
    """Whose environment specification says which of SPIR-V's instructions and operands a module may have."""

    OPENCL = "OpenCL"
    VULKAN = "Vulkan"  # WebGPU takes a part of Vulkan's


class Fault(NamedTuple):
    symptom: str
    remedy: str  # what is emitted to avoid it
    drivers: tuple[str | None, ...] = ()  # if any, it is avoided only for these. None is a driver that we don't know.
    api: Api = Api.OPENCL


class Quirk(Enum):
    AGGREGATE_PHIS = Fault("Intel's vectorizer crashes on a phi of an aggregate", "a phi or a select for each member")
    SMALL_BYVAL_HALVES = Fault(
        "Intel loses a `half` from a `byval` struct of up to 16 bytes", "an array of as many bytes"
    )
    BYVAL_NUMBERS = Fault(
        "Intel takes a `byval` kernel argument that is no struct for a pointer", "a struct that wraps it"
    )
    LINEAR_IDS = Fault("Intel links the linear ids only for OpenCL C 2.0 and later", "arithmetic on the other ids")
    GENERIC_ATOMICS = Fault(
        "Intel links atomics on generic pointers only under -cl-std", "a branch for each address space"
    )
    CHECKED_CASTS = Fault(
        "Intel and PoCL find a generic pointer in every address space", "inference, or a test of its address"
    )
    INITIALIZER_MODE = Fault(
        "the `Initializer` mode crashes Intel, and makes PoCL fail every launch", "an ordinary kernel"
    )
    UNDEFINED_CONSTANTS = Fault("constant data without an initializer is taken for an import", "zeros")
    SHARED_NAMES = Fault("private functions of one name are taken for one after linking", "a second name with a mark")
    INITIALIZER_ALIGNMENT = Fault(
        "PoCL initializes a variable as if it had its type's alignment", "at least that alignment"
    )
    EXITS_BEFORE_BARRIERS = Fault("PoCL goes wrong where a trap may skip a barrier", "a workgroup that stops together")
    SEVERAL_RETURNS = Fault("Intel's -cl-opt-disable skips work-items of a kernel with several returns", "one return")
    SWITCHES_BY_BARRIERS = Fault(
        "PoCL miscompiles a switch beside barriers that are in no loop", "a loop that runs once", ("pocl", None)
    )
    BARRIERS_IN_BRANCHES = Fault(
        "PoCL crashes on some barriers in uniform branches", "emulation that never skips one", ("pocl", None)
    )
    SUNK_LOADS = Fault(
        "PoCL moves a load from local memory past a barrier", "a volatile load for a shuffle", ("pocl", None)
    )
    THREADED_SCHEDULER = Fault(
        "Intel's vectorizer miscompiles a scheduler whose next step it sees", "a volatile variable"
    )
    PARTED_SUBGROUP_BARRIERS = Fault(
        "Intel loses stores round a barrier that only some subgroups reach", "emulated warps", ("intel-cpu",)
    )
    SUBGROUPS_BY_SCHEDULER = Fault(
        "Intel aborts on a kernel with both subgroups and the scheduler", "emulated warps", ("intel-cpu",)
    )
    UNREACHED_BARRIERS = Fault(
        "a barrier slows a kernel on Intel's CPU driver though nothing reaches it", "a twin without it", ("intel-cpu",)
    )
    SLOW_SHUFFLES = Fault(
        "Intel's CPU driver shuffles five times slower than it uses local memory", "emulated warps", ("intel-cpu",)
    )
    SUBGROUPS_AS_BARRIERS = Fault(
        "PoCL's subgroup operations are barriers of the workgroup", "one only where all reach it", ("pocl",)
    )
    IRREDUCIBLE_FLOW = Fault("rusticl hangs on a loop with several entries", "a header that switches to the entry")
    NUMBERED_POINTERS = Fault("rusticl can't build a table of functions' numbers as pointers", "a table of their bytes")
    CASES_INTO_PHIS = Fault(
        "Intel's GPU compiler 22.43 aborts when two cases reach one phi", "a block that forwards them"
    )
    UNINLINED_CALLS = Fault(
        "Intel's CPU driver gives wrong numbers from some calls that it may not inline", "no `DontInline`"
    )
    WIDE_LDEXP = Fault("Intel's CPU driver can't link `ldexp` in subgroups of 32 or more", "multiplications")
    SPECULATED_LOADS = Fault(
        "lavapipe makes a load in a short branch that nothing takes", "a loop that runs once round it", api=Api.VULKAN
    )
    SLOW_CARRIES = Fault(
        "Turnip adds a signed index to an address in eight steps",
        "an access chain from 4 GiB before",
        ("turnip",),
        api=Api.VULKAN,
    )
    SLOW_TABLES = Fault(
        "lavapipe's time to compile a table grows with the square of its length", "64-bit elements", api=Api.VULKAN
    )
