"""The instructions that are not passed on, or not always, since the IR can say them itself.

A form gets operands that fit the instruction's row, and returns None to leave the instruction as it is.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.dialects.call import enumerant
from spirvgen.dialects.opencl import intel_groups
from spirvgen.dialects.spirv_friendly.addresses import access_chain
from spirvgen.dialects.spirv_friendly.notation import is_matrix
from spirvgen.dialects.spirv_friendly.operands import ORDERINGS, Operands, is_constant
from spirvgen.driver.quirks import Api
from spirvgen.ir.barriers import semantics_mask
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.ops import Atomic
from spirvgen.ir.types import BFLOAT, FLOAT, I1, I32, PointerType, Type, VectorType, int_type, struct_type, vector_type
from spirvgen.ir.values import Undef, Value
from spirvgen.spirv import grammar
from spirvgen.spirv.operand_capabilities import has_float_atomic
from spirvgen.tablegen_data.selected_opcodes import FLOAT_ATOMICS

Pointees = dict[int, Type]

_WITH_CARRY: Final = {"IAddCarry": "llvm.uadd.with.overflow", "ISubBorrow": "llvm.usub.with.overflow"}
_FOR_READING: Final = {"Release": "Relaxed", "AcquireRelease": "Acquire"}
_FOR_WRITING: Final = {"Acquire": "Relaxed", "AcquireRelease": "Release"}
_POINTER_CASTS: Final = {
    **{"ConvertPtrToU": "ptrtoint", "ConvertUToPtr": "inttoptr"},
    **dict.fromkeys(["PtrCastToGeneric", "GenericCastToPtr"], "addrspacecast"),
    **dict.fromkeys(["PtrCastToCrossWorkgroupALTERA", "CrossWorkgroupCastToPtrALTERA"], "addrspacecast"),
}


def unless_the_same(use: Operands, _: Pointees) -> Value | None:
    return use.values[0] if use.values[0].type is use.type else None


def pointer_cast(use: Operands, _: Pointees) -> Value:
    return use.call.builder.cast(_POINTER_CASTS[use.name], use.values[0], use.type)


def bitcast(use: Operands, _: Pointees) -> Value | None:
    b, (value,) = use.call.builder, use.values
    if value.type is use.type or is_matrix(use.type):
        return value if value.type is use.type else None
    address = int_type(use.call.job.module.layout.pointer_bits())
    if isinstance(use.type, PointerType):
        return b.cast("inttoptr", b.bitcast(value, address), use.type)
    return b.bitcast(b.cast("ptrtoint", value, address) if isinstance(value.type, PointerType) else value, use.type)


def construct(use: Operands, _: Pointees) -> Value | None:
    b = use.call.builder
    if is_matrix(use.type):
        return None
    is_vector = isinstance(use.type, VectorType)
    return b.compose(use.type, [lane for one in use.values for lane in b.lanes(one)] if is_vector else use.values)


def broadcast(use: Operands, _: Pointees) -> Value | None:
    """Before SPIR-V 1.5 only a shuffle takes a computed index."""
    is_allowed = is_constant(use.values[2]) or use.call.job.requirements.version >= 15
    return None if is_allowed else use.call.emit("spirv.GroupNonUniformShuffle", use.values)


def copy_memory(use: Operands, _: Pointees) -> None:
    """From SPIR-V 1.4 on, each end of a copy may have a mask and an alignment. Any version takes one for both."""
    aligned, either, aligns, first = grammar.mask_of("MemoryAccess", "Aligned"), 0, [], len(use.places)
    numbers = iter([known_bits(operand) or 0 for operand in use.values[first:]])
    for mask in numbers:
        either |= mask
        aligns.append(next(numbers) if mask & aligned else 1)
    if len(aligns) == 2:
        use.values[first:] = [i32(either | aligned), i32(min(aligns))]


def _reorder(use: Operands, place: int, changes: dict[str, str]) -> str:
    """Change the order in the memory semantics at `place`, if they are a constant, and return it."""
    known = known_bits(use.values[place])
    order = grammar.find("MemorySemantics", known & ORDERINGS) if known is not None else None
    if known is None or order is None:
        return ""
    name = changes.get(order.name, order.name)
    use.values[place] = i32(known & ~ORDERINGS | semantics_mask(name))
    return name


def one_way_atomic(use: Operands, _: Pointees) -> None:
    """A load has nothing to release, and a store nothing to acquire. SYCL asks for it anyway."""
    _reorder(use, 2, _FOR_READING if use.name == "AtomicLoad" else _FOR_WRITING)


def compare_exchange(use: Operands, _: Pointees) -> None:
    """C++ lets the order on failure be the stronger one. SPIR-V doesn't, so the other is made as strong."""
    on_failure = _reorder(use, 3, _FOR_READING)
    if on_failure == "SequentiallyConsistent":
        _reorder(use, 2, dict.fromkeys(["Relaxed", "Acquire", "Release", "AcquireRelease"], on_failure))
    elif on_failure == "Acquire":
        _reorder(use, 2, {"Relaxed": "Acquire", "Release": "AcquireRelease"})


def texel(use: Operands, _: Pointees) -> Value | None:
    """The instructions give four lanes, though a kernel's OpImageRead may give fewer."""
    call, count = use.call, use.type.lanes
    if count == 4 or (use.name == "ImageRead" and call.job.profile.api is Api.OPENCL):
        return None
    whole = call.emit(f"spirv.{use.name}", use.values, vector_type(use.type.scalar, 4))
    is_vector = isinstance(use.type, VectorType)
    return call.builder.shuffle(whole, whole, range(count)) if is_vector else call.builder.member(whole, 0)


def matrix_length(use: Operands, _: Pointees) -> Value:
    return use.call.builder.resize(use.call.emit(f"spirv.{use.name}", use.values, I32), use.type)


def matrix_access(use: Operands, pointees: Pointees) -> None:
    """On Vulkan a mask has to state the alignment."""
    job, at = use.call.job, len(use.places)
    if job.profile.api is Api.VULKAN and len(use.values) > at and "Aligned" not in use.enumerants:
        mask = (known_bits(use.values[at]) or 0) | grammar.mask_of("MemoryAccess", "Aligned")
        use.values[at:] = [i32(mask), i32(job.module.layout.align(pointees[0].scalar))]


def packed_dot(use: Operands, _: Pointees) -> None:
    """There is only one format, so a call may leave it out."""
    if use.values[0].type is I32 and not use.enumerants:
        use.values.append(enumerant("PackedVectorFormat", "PackedVectorFormat4x8Bit"))


def bit_count(use: Operands, _: Pointees) -> Value:
    return use.call.builder.resize(use.call.builder.apply("llvm.ctpop", use.values[0]), use.type)


def double_width(use: Operands, _: Pointees) -> Value:
    """Drivers don't link these at 64 bits."""
    b, (left, right) = use.call.builder, use.values
    if use.name in _WITH_CARRY:
        both = b.op(_WITH_CARRY[use.name], struct_type([left.type, left.type.with_scalar(I1)]), left, right)
        halves = [b.member(both, 0), b.resize(b.member(both, 1), left.type)]
    else:
        halves = [b.mul(left, right), b.apply(f"ocl.{use.name[0].lower()}_mul_hi", left, right)]
    return b.compose(use.type, halves)


def float_atomic(use: Operands, _: Pointees) -> Value | None:
    """Without the extension, a loop with the widest scope and the strongest ordering serves for any."""
    job = use.call.job
    if has_float_atomic(job.requirements, use.name, use.type):
        return None
    atomic = Atomic("seq_cst", "", next(op for op, instruction in FLOAT_ATOMICS.items() if instruction == use.name))
    size = job.module.layout.size(use.type)
    return use.call.builder.op("atomicrmw", use.type, *use.ids, payload=atomic, align=size)


def bfloat_bits(use: Operands, _: Pointees) -> Value | None:
    b, (value,), type = use.call.builder, use.values, use.type.with_scalar(BFLOAT)
    if use.call.has(use.name) and FLOAT in (use.type.scalar, value.type.scalar):
        return None
    if use.name == "ConvertFToBF16INTEL":
        return b.bitcast(b.resize_float(value, type), use.type)
    return b.resize_float(b.bitcast(value, type), use.type)


def intel_subgroup(form: Callable[..., Value], *details: str) -> Callable[[Operands, Pointees], Value | None]:
    """Without the extension, it is what the builtin of OpenCL C becomes."""
    return lambda use, _: None if use.call.has(use.name) else form(use.call, *details)


FORMS: Final[dict[str, Callable[[Operands, Pointees], Value | None]]] = {
    "Undef": lambda use, _: Undef(use.type),
    "Select": lambda use, _: use.call.builder.select(*use.values),
    **dict.fromkeys(["UConvert", "SConvert", "FConvert", "CopyObject"], unless_the_same),
    **dict.fromkeys(_POINTER_CASTS, pointer_cast),
    "Bitcast": bitcast,
    "BitCount": bit_count,
    **dict.fromkeys(["AtomicLoad", "AtomicStore", "AtomicFlagClear"], one_way_atomic),
    **dict.fromkeys(["ImageSampleExplicitLod", "ImageFetch", "ImageRead"], texel),
    "CooperativeMatrixLengthKHR": matrix_length,
    **{f"{signs}Dot{suffix}": packed_dot for signs in ("S", "U", "SU") for suffix in ("", "AccSat")},
    "AtomicCompareExchange": compare_exchange,
    **dict.fromkeys(["CooperativeMatrixLoadKHR", "CooperativeMatrixStoreKHR"], matrix_access),
    "CompositeConstruct": construct,
    "GroupNonUniformBroadcast": broadcast,
    **dict.fromkeys(["CopyMemory", "CopyMemorySized"], copy_memory),
    **{f"{bounds}{step}AccessChain": access_chain for bounds in ("", "InBounds") for step in ("", "Ptr")},
    **dict.fromkeys([*_WITH_CARRY, "UMulExtended", "SMulExtended"], double_width),
    **dict.fromkeys(FLOAT_ATOMICS.values(), float_atomic),
    **dict.fromkeys(["ConvertFToBF16INTEL", "ConvertBF16ToFINTEL"], bfloat_bits),
    **{f"Subgroup{kind}INTEL": intel_subgroup(intel_groups.intel_shuffle, kind) for kind in ("Shuffle", "ShuffleXor")},
    **{f"SubgroupShuffle{way}INTEL": intel_subgroup(intel_groups.intel_shift, way) for way in ("Up", "Down")},
    "SubgroupBlockReadINTEL": intel_subgroup(intel_groups.block_read),
    "SubgroupBlockWriteINTEL": intel_subgroup(intel_groups.block_write),
    "SubgroupBlockPrefetchINTEL": intel_subgroup(intel_groups.block_prefetch),
}
