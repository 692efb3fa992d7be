"""Functions and variables: their frames, names, linkage and attributes."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Final, TypeVar
from zlib import crc32

from spirvgen.context import Context
from spirvgen.ir.ops import Attributes
from spirvgen.ir.types import PointerType
from spirvgen.ir.values import Argument, Decoration, Function, Global, Value, Variable
from spirvgen.prelegalize.handles import check_matrices
from spirvgen.selection import shaders
from spirvgen.selection.instructions import RULES, Selector
from spirvgen.spirv import grammar
from spirvgen.spirv.sections import append
from spirvgen.tablegen_data.instructions import FUNCTION_CONTROLS, PARAMETER_DECORATIONS

_Row = TypeVar("_Row")
_PARAMETER: Final = grammar.opcode("OpFunctionParameter")
_FROM_OUTSIDE: Final = "ReferencedIndirectlyINTEL"
_ONE_DEFINITION_RULE: Final = ("linkonce_odr", "weak_odr")


def select_functions(context: Context) -> None:
    check_matrices(context)
    for variable in context.module.variables:
        _describe_variable(context, variable)
    selector = Selector(context, shaders.RULES if context.is_shader else RULES)
    for function in context.module.functions:
        if not function.blocks:
            _select_function(selector, function, context.sections.declarations)
    context.for_each_function(lambda function: _select_function(selector, function, context.sections.definitions))
    if not context.is_shader:
        _set_private_functions_apart(context)


def _set_private_functions_apart(context: Context) -> None:
    """Drivers take functions of one name for one function, so after linking a call could reach another module's.

    They go by the last name and disassemblers by the first, so a second name has a mark of the module's exports.
    """
    definitions = context.module.definitions()
    private = {function: None for function in definitions if not function.is_kernel and not _linkage(context, function)}
    mark = crc32(ascii([function.name for function in definitions if function not in private]).encode())
    for function in private:
        context.sections.name(function.id, f"{function.name}.{mark:08x}")


def _matching(rows: dict[tuple[str, str | None], _Row], attributes: Attributes) -> list[_Row]:
    return [
        row for (name, argument), row in rows.items() if name in attributes and argument in (None, attributes[name])
    ]


def _select_function(selector: Selector, function: Function, section: array[int]) -> None:
    context, sections = selector.context, selector.sections
    wanted = _matching(FUNCTION_CONTROLS, function.attributes)
    controls = [name for name in wanted if context.requirements.allows("FunctionControl", name)]
    mask, type_id = grammar.mask_of("FunctionControl", *controls), context.registry.type(function.annotation)
    sections.emit(section, "OpFunction", function.type_id, function.id, mask, type_id)
    _describe_function(context, function)
    for argument in function.arguments:
        append(section, _PARAMETER, [argument.type_id, argument.id])
        _describe_argument(context, argument, is_import=not function.blocks)
    for block in function.blocks:
        selector.block(block)
    sections.emit(section, "OpFunctionEnd")


def _decorate(context: Context, value: Value, implied: Sequence[Decoration]) -> None:
    """What the IR states as a decoration wins over what its attributes imply, and shaders have none of those."""
    context.sections.name(value.id, value.name)
    decorations = () if context.is_shader else implied
    if value.decorations:
        stated = {decoration[0] for decoration in value.decorations if decoration[0] != "FuncParamAttr"}
        decorations = list(dict.fromkeys([*value.decorations, *(one for one in decorations if one[0] not in stated)]))
    for decoration in decorations:
        context.sections.decorate(value.id, *decoration)


def _describe_argument(context: Context, argument: Argument, is_import: bool) -> None:
    implied: list[Decoration] = [*_matching(PARAMETER_DECORATIONS, argument.attributes)]
    if is_import and argument.attributes.get("captures") == "none":  # in a body, a driver sees that for itself
        implied.append(("FuncParamAttr", "NoCapture"))
    if "align" in argument.attributes and isinstance(argument.type, PointerType):
        implied.append(("Alignment", int(argument.attributes["align"])))
    _decorate(context, argument, implied)


def _describe_variable(context: Context, variable: Variable) -> None:
    implied = _linkage(context, variable) if variable.initializer else _imported(variable)
    implied += [("Constant",)] * variable.is_constant + [("Alignment", variable.align)] * bool(variable.align)
    _decorate(context, variable, implied)


def _describe_function(context: Context, function: Function) -> None:
    implied = [] if function.is_kernel else _linkage(context, function) if function.blocks else _imported(function)
    if function.result.bits > 1:
        implied += [
            PARAMETER_DECORATIONS[key, None] for key in ("zeroext", "signext") if key in function.result_attributes
        ]
    if "referenced-indirectly" in function.attributes and context.requirements.allows("Decoration", _FROM_OUTSIDE):
        implied.append((_FROM_OUTSIDE,))
    _decorate(context, function, implied)


def _imported(symbol: Global) -> list[Decoration]:
    return [("LinkageAttributes", symbol.name, "Import")]


def _linkage(context: Context, symbol: Global) -> list[Decoration]:
    if symbol.linkage in _ONE_DEFINITION_RULE and context.requirements.allows("LinkageType", "LinkOnceODR"):
        return [("LinkageAttributes", symbol.name, "LinkOnceODR")]
    # Every module that uses such a symbol has a copy of it, and two exports of one name would not link.
    is_written = isinstance(symbol, Variable) and not symbol.is_constant
    has_own_copy = not is_written and symbol.linkage in ("linkonce_odr", "available_externally")
    return [] if symbol.is_internal or has_own_copy else [("LinkageAttributes", symbol.name, "Export")]
