"""Arguments and results. A value of an illegal type is passed as its only leaf, or as a struct of its leaves."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.quirks import Quirk
from spirvgen.expand.expander import Expander
from spirvgen.expand.legality import Legality, container
from spirvgen.ir import types
from spirvgen.ir.types import IntType, StructType, Type
from spirvgen.ir.values import Argument, Function, Instruction, Scalar, Value

_EXTENSIONS: Final = ("signext", "zeroext")
_MOST_IN_REGISTERS: Final = 16  # bytes


def passed_type(legality: Legality, type: Type) -> Type:
    leaves = legality.leaf_types(type) or [types.I8]
    return leaves[0] if len(leaves) == 1 else types.struct_type(leaves)


def _pack(x: Expander, value: Value) -> Value:
    leaves = x.leaves(value) or [Scalar(types.I8, 0)]
    type = passed_type(x.legality, value.type)
    return leaves[0] if len(leaves) == 1 else x.keep(Instruction("compose", type, leaves))


def _unpack(x: Expander, type: Type, packed: Value) -> Value:
    leaf_types = x.legality.leaf_types(type)
    if len(leaf_types) == 1:
        return x.from_leaves(type, iter([packed]))
    leaves = [x.keep(Instruction("extractvalue", leaf, [packed], (index,))) for index, leaf in enumerate(leaf_types)]
    return x.from_leaves(type, iter(leaves))


def split_call(x: Expander, call: Instruction) -> Value:
    packed = call.copy(passed_type(x.legality, call.type), [_pack(x, operand) for operand in call.operands])
    return _unpack(x, call.type, x.keep(packed))


def split_ret(x: Expander, ret: Instruction) -> Value:
    return x.keep(ret.copy(ret.type, [_pack(x, ret.operands[0])]))


def legalize_signature(legality: Legality, function: Function) -> list[Argument]:
    """Returns the old arguments, which `receive_arguments` gives their values."""
    old = function.arguments
    function.declared_types = [argument.attributes.get("byval", argument.type) for argument in old]
    function.arguments = [_legal_argument(legality, argument, function.is_kernel) for argument in old]
    for argument in function.arguments:
        if "byval" in argument.attributes:
            _suit_drivers(legality, argument, function.is_kernel)
    function.variadic = False
    if not legality.is_legal(function.result):
        function.result, function.result_attributes = passed_type(legality, function.result), {}
    return old


def _suit_drivers(legality: Legality, argument: Argument, of_kernel: bool) -> None:
    type = argument.attributes["byval"]
    size = legality.layout.size(type)
    is_at_risk = Quirk.SMALL_BYVAL_HALVES in legality.quirks and size <= _MOST_IN_REGISTERS
    if is_at_risk and types.HALF in types.types_within([type]):
        argument.attributes = {"align": legality.layout.align(type)} | argument.attributes
        type = types.array_type(types.I8, size)
    if Quirk.BYVAL_NUMBERS in legality.quirks and of_kernel and not isinstance(type, StructType):
        type = types.struct_type([type])
    argument.attributes = argument.attributes | {"byval": type}


def _legal_argument(legality: Legality, argument: Argument, of_kernel: bool) -> Argument:
    type, attributes = argument.type, argument.attributes
    if of_kernel and (type.scalar is types.I1 or types.is_aggregate(type) or not legality.is_legal(type)):
        # The host passes the bytes that the value has in memory.
        if isinstance(type, IntType) and type.bits <= 64:
            return Argument(container(type), argument.name)
        if type.scalar is not type or isinstance(type, IntType) or types.is_aggregate(type):
            layout = {"byval": legality.in_memory(type), "align": legality.layout.align(type)}
            return Argument(types.pointer_type(types.PRIVATE), argument.name, layout)
    if not legality.is_legal(type):
        return Argument(passed_type(legality, type), argument.name)
    for key in ("byval", "sret", "elementtype"):
        if key in attributes and not legality.is_native(attributes[key]):
            align = {"align": legality.layout.align(attributes[key])} if key == "byval" else {}
            argument.attributes = align | attributes | {key: legality.in_memory(attributes[key])}
    if type is types.I1:  # SPIR-V extends only integers, and a boolean is none
        argument.attributes = {key: value for key, value in attributes.items() if key not in _EXTENSIONS}
    return argument


def receive_arguments(x: Expander, old: list[Argument]) -> None:
    for before, now in zip(old, x.function.arguments, strict=True):
        if before is now:
            continue
        if "byval" in now.attributes:
            x.replaced[before] = x.load(before.type, now, now.attributes["align"])
        elif x.function.is_kernel and isinstance(before.type, IntType):
            x.replaced[before] = x.resize(now, before.type)
        else:
            x.replaced[before] = _unpack(x, before.type, now)
