"""What a work-item knows of its launch."""

from __future__ import annotations

from spirvgen.diagnostics import error, unsupported
from spirvgen.dialects import opencl
from spirvgen.dialects.call import Call, Callee
from spirvgen.dialects.cuda_hip.formulas import Formula
from spirvgen.ir.constants import i32, leaves
from spirvgen.ir.ops import DERIVES_POINTER
from spirvgen.ir.terms import Term
from spirvgen.ir.types import I32, int_type, struct_type
from spirvgen.ir.values import Bytes, Instruction, Scalar, Value, Variable
from spirvgen.tablegen_data.amdgpu_packets import PACKETS
from spirvgen.tablegen_data.front_ends import NVVM_SETTINGS


def call_opencl(call: Call, function: str, *arguments: Value) -> Value:
    """A builtin of OpenCL C that has a plain name and gives an integer."""
    callee = Callee(function, call.job.module.size_type, [argument.type for argument in arguments])
    lower = opencl.find_lowering(callee)
    result = lower and lower(Call(call.job, call.builder, callee, list(arguments), call.flags, call.inputs))
    if not result:
        raise error("call-type", f"@{call.name} is called with types that {function} doesn't take")
    return result


def query(function: str, *dimension: int) -> Formula:
    """A work-item function of OpenCL C, for this dimension or for the one that the call gives."""
    return lambda call, *_: call_opencl(call, function, *map(i32, dimension), *call.arguments)


def dynamic_shared_size(call: Call) -> Value:
    """Only the host knows it, so `simplify` makes it an argument."""
    return call.builder.op("dynamic_shared_size", I32)


def packet(call: Call) -> Value:
    """A private copy of a block that AMDGPU's runtime fills. Promotion leaves only the fields that are read."""
    b, fields = call.builder, PACKETS[call.name]
    type = struct_type([int_type(bits) for bits, *_ in fields])
    values = [
        b.resize(call_opencl(call, source[0], *map(i32, source[1:])) if source else i32(0), int_type(bits))
        for bits, *source in fields
    ]
    copy = b.alloca(type, 8)
    b.store(b.compose(type, values), copy, 8)
    return b.cast("addrspacecast", copy, call.type)


def reflect(call: Call, name: Term) -> Value:
    """A setting of NVVM's, from the module's flags."""
    metadata, text = call.job.module.metadata, leaves([name.value])[0]
    while isinstance(text, Instruction) and text.op in DERIVES_POINTER:
        text = leaves(text.operands[:1])[0]
    if not (isinstance(text, Variable) and isinstance(text.initializer, Bytes)):
        raise unsupported(f"{call.name} of what is no string literal")
    flag, default = NVVM_SETTINGS.get(text.initializer.data.partition(b"\0")[0], ("", 0))
    stated = [items[2] for items in map(metadata.items, metadata.named("llvm.module.flags")) if items[1] == flag]
    return i32(stated[0].bits if stated and isinstance(stated[0], Scalar) else default)
