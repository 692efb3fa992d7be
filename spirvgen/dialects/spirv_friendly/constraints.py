"""What the specification asks of an instruction beyond its signature. A row names each, and it sees fitting types."""

from __future__ import annotations

from typing import Final

from spirvgen.dialects.spirv_friendly.addresses import member_at
from spirvgen.dialects.spirv_friendly.notation import is_matrix, lane_of
from spirvgen.dialects.spirv_friendly.operands import Operands, is_constant
from spirvgen.ir import types
from spirvgen.ir.barriers import Scope
from spirvgen.ir.constants import known_bits
from spirvgen.ir.types import ArrayType, IntType, PointerType, StructType, TargetType, Type, VectorType
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.spirv_types import STORAGE_CLASSES

_UNDEFINED_LANE: Final = 0xFFFFFFFF


def _numbers(type: Type) -> tuple[int, ...]:
    assert isinstance(type, TargetType)
    return type.numbers


def pair(use: Operands) -> None:
    fields = use.type.fields if isinstance(use.type, StructType) else ()
    use.demand(fields == (use.ids[0].type,) * 2, "gives a struct of two values of the type of its operands")


def integer_dot(use: Operands) -> None:
    factor, is_packed = use.ids[0].type, use.ids[0].type is types.I32
    use.demand(is_packed or not use.enumerants, "takes a packed format only with integers")
    use.demand(use.type.bits >= (8 if is_packed else factor.bits), "needs a result as wide as a lane of its operands")


def same_size(use: Operands) -> None:
    ends, layout = (use.type, use.ids[0].type), use.call.job.module.layout
    spaces = [end.space for end in ends if isinstance(end, PointerType)]
    sizes = {layout.pointer_bits() if isinstance(end, PointerType) else lane_of(end).bits * end.lanes for end in ends}
    use.demand(len(sizes) == 1 and len(set(spaces)) < 2, f"can't make {ends[0]} of {ends[1]}")


def stated_storage(use: Operands) -> None:
    wanted = STORAGE_CLASSES[types.space_of(use.type)]
    use.demand(wanted in use.enumerants, f"gives {use.type} only for the storage class {wanted}")


def alike(use: Operands) -> None:
    pending = [(use.type, use.ids[0].type)]
    use.demand(use.type is not use.ids[0].type, "needs a result of another type than its operand")
    for one, other in pending:
        if one is not other:
            is_alike = types.is_aggregate(one) and one.__class__ is other.__class__ and _count(one) == _count(other)
            use.demand(is_alike, f"can't make {one} of {other}")
            pending += dict.fromkeys(zip(types.member_types(one), types.member_types(other), strict=True))


def _count(type: Type) -> int:
    return type.count if isinstance(type, ArrayType) else len(types.member_types(type))


def chosen_lanes(use: Operands) -> None:
    first, second = (one.type for one in use.ids)
    use.demand(first.scalar is second.scalar is use.type.scalar, "needs vectors with lanes of one type")
    use.demand(len(use.literals) == use.type.lanes, "needs an index for each lane of its result")
    fit = all(lane < first.lanes + second.lanes or lane == _UNDEFINED_LANE for lane in use.literals)
    use.demand(fit, "has an index past the lanes of its operands")


def constituents(use: Operands) -> None:
    type, given = use.type, [one.type for one in use.ids]
    if isinstance(type, VectorType):
        fit = {one.scalar for one in given} == {type.scalar} and sum(one.lanes for one in given) == type.count
    elif is_matrix(type):
        fit = given == [lane_of(type)]
    else:
        fit = types.is_aggregate(type) and _count(type) == len(given) and given == list(types.member_types(type))
    use.demand(fit, f"can't make {type} of ({', '.join(map(str, given))})")


def indexed_member(use: Operands) -> None:
    type, member = use.ids[-1].type, use.ids[0].type if len(use.ids) > 1 else use.type
    use.demand(use.literals, "needs an index")
    for index in use.literals:
        type = member_at(type, index)
    use.demand(type is member, f"has {member} where the member is {type}")


def some_bytes(use: Operands) -> None:
    size = use.ids[2]
    use.demand(0 < (known_bits(size) or not is_constant(size)) < 1 << size.type.bits - 1, "needs a positive size")


def source_item(use: Operands) -> None:
    is_subgroup = known_bits(use.values[0]) == Scope.SUBGROUP
    use.demand(not is_subgroup or use.ids[1].type.lanes == 1, "needs a scalar for the id within a subgroup")


def quad(use: Operands) -> None:
    if use.name.endswith("Swap"):
        use.demand(known_bits(use.ids[1]) in range(3), "needs a constant direction of 0, 1 or 2")
    elif not is_constant(use.ids[1]):
        use.demand(use.call.job.requirements.version >= 15, "needs a constant index before SPIR-V 1.5")


def cluster(use: Operands) -> None:
    """The last operand is the size of a cluster, or the ballot of a partition."""
    extra = use.ids[2:] if "Rotate" in use.name else use.ids[1:]
    if "Rotate" not in use.name:
        (operation,) = use.enumerants
        lanes = [1] if operation == "ClusteredReduce" else [4] if operation.startswith("Partitioned") else []
        wanted = {(1,): "the size of a cluster", (4,): "a ballot", (): "no operand"}[tuple(lanes)]
        use.demand([one.type.lanes for one in extra] == lanes, f"takes {wanted} after the value for {operation}")
    size = known_bits(extra[0]) if extra and extra[0].type.lanes == 1 else None
    use.demand(size is None or size.bit_count() == 1, "needs clusters whose size is a power of two")


def whole_group(use: Operands) -> None:
    allowed = ("Reduce", "InclusiveScan", "ExclusiveScan")
    use.demand(use.enumerants.keys() <= set(allowed), f"takes only the group operations {', '.join(allowed)}")


def matrix_layout(use: Operands) -> None:
    layout, *stride = use.ids[1 + ("Store" in use.name) :]
    known = known_bits(layout)
    if known is not None:
        entry = grammar.find("CooperativeMatrixLayout", known)
        use.demand(entry, f"has {known} as its layout, which is no CooperativeMatrixLayout")
        use.call.job.requirements.require("CooperativeMatrixLayout", known)
    use.demand(stride, "needs a stride")


def matrix_product(use: Operands) -> None:
    matrices = [*(one.type for one in use.ids), use.type]
    scopes, rows, columns, uses = zip(*map(_numbers, matrices), strict=True)
    use.demand(uses == (0, 1, 2, 2) and len(set(scopes)) == 1, "takes a matrix A, a B and an accumulator of one scope")
    fit = rows[0] == rows[2] == rows[3] and columns[1] == columns[2] == columns[3] and columns[0] == rows[1]
    use.demand(fit, "needs matrices of M by K, K by N and M by N")
    for name, type in zip(("A", "B", "C", "Result"), matrices, strict=True):
        is_signed = f"Matrix{name}SignedComponentsKHR" in use.enumerants
        use.demand(not is_signed or isinstance(lane_of(type), IntType), f"can't take {type} for signed integers")


def pipe_end(use: Operands) -> None:
    access = "ReadOnly" if "Read" in use.name else "WriteOnly"
    use.demand(_numbers(use.ids[0].type) == (grammar.mask_of("AccessQualifier", access),), f"needs a {access} pipe")


def index_range(use: Operands) -> None:
    size, fields = use.call.job.module.size_type, use.type.fields if isinstance(use.type, StructType) else ()
    double, triple = types.array_type(size, 2), types.array_type(size, 3)
    use.demand(use.ids[0].type in (size, double, triple), f"takes one to three {size} each")
    use.demand(fields == (types.I32, triple, triple, triple), f"gives a struct of an i32 and three {triple}")


def shuffled(use: Operands) -> None:
    source = use.ids[0].type
    use.demand(source.scalar is use.type.scalar, "needs vectors with lanes of one type")
    use.demand({source.lanes, use.type.lanes} <= {2, 4, 8, 16}, "needs vectors of 2, 4, 8 or 16 lanes")


def stated_length(use: Operands) -> None:
    use.demand(use.literals == [use.type.lanes], f"is told to load {use.literals[0]} lanes, but gives {use.type}")


ALL: Final = (
    *(pair, integer_dot, same_size, stated_storage, alike, chosen_lanes, constituents, indexed_member, some_bytes),
    *(quad, cluster, whole_group, matrix_layout, matrix_product, pipe_end, index_range),
    *(source_item, shuffled, stated_length),
)
