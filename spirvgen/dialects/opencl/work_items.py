"""Work-item functions, which read builtin variables."""

from __future__ import annotations

from spirvgen.dialects.call import Call
from spirvgen.driver.quirks import Quirk
from spirvgen.ir.constants import constant, known_bits
from spirvgen.ir.types import I32, vector_type
from spirvgen.ir.values import Value


def dimension(call: Call, variable: str, beyond: int) -> Value:
    b, (index,), size_type = call.builder, call.arguments, call.job.module.size_type
    known = known_bits(index)
    if known is not None and known > 2:
        return constant(call.type, beyond)
    vector = call.read_input(variable, vector_type(size_type, 3))
    if known is not None:
        return b.resize(b.member(vector, known), call.type)
    in_range = b.icmp("ult", index, 3)
    lane = b.op("extractelement", size_type, vector, b.select(in_range, index, 0))
    return b.resize(b.select(in_range, lane, beyond), call.type)


def size_input(call: Call, variable: str) -> Value:
    """A linear id. Intel's driver links those only for OpenCL C 2.0 and later, so for other IR it is worked out."""
    b, job = call.builder, call.job
    if not job.avoids(Quirk.LINEAR_IDS) or job.module.metadata.named("opencl.ocl.version"):
        return b.resize(call.read_input(variable, job.module.size_type), call.type)
    type, is_global = vector_type(job.module.size_type, 3), variable == "GlobalLinearId"
    id = call.read_input("GlobalInvocationId" if is_global else "LocalInvocationId", type)
    column, row, layer = b.lanes(b.sub(id, call.read_input("GlobalOffset", type)) if is_global else id)
    width, height, _ = b.lanes(call.read_input("GlobalSize" if is_global else "WorkgroupSize", type))
    return b.resize(b.add(b.mul(b.add(b.mul(layer, height), row), width), column), call.type)


def int_input(call: Call, variable: str) -> Value:
    return call.builder.resize(call.read_input(variable, I32), call.type)


FORMS = (dimension, size_input, int_input)
