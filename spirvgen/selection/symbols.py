"""Functions and variables: their frames, names, linkage and attributes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Final, TypeVar

from spirvgen.context import Context
from spirvgen.ir.types import PointerType
from spirvgen.ir.values import Argument, Attributes, Function, Global, Variable
from spirvgen.selection.instructions import Selector
from spirvgen.spirv import grammar
from spirvgen.spirv.sections import append
from spirvgen.tablegen_data.instructions import FUNCTION_CONTROLS, PARAMETER_DECORATIONS

_Row = TypeVar("_Row")
_PARAMETER: Final = grammar.opcode("OpFunctionParameter")
_ONE_DEFINITION_RULE: Final = ("linkonce_odr", "weak_odr")


def select_functions(context: Context) -> None:
    for variable in context.module.variables:
        _describe_variable(context, variable)
    selector = Selector(context)
    for function in context.module.functions:
        if not function.blocks:
            _select_function(selector, function, context.sections.declarations)
    context.for_each_function(lambda function: _select_function(selector, function, context.sections.definitions))


def _matching(rows: Mapping[tuple[str, str | None], _Row], attributes: Attributes) -> Iterator[_Row]:
    return (
        row for (name, argument), row in rows.items() if name in attributes and argument in (None, attributes[name])
    )


def _select_function(selector: Selector, function: Function, section: list[int]) -> None:
    context, sections = selector.context, selector.sections
    wanted = _matching(FUNCTION_CONTROLS, function.attributes)
    controls = [name for name in wanted if context.requirements.allows("FunctionControl", name)]
    mask, type_id = grammar.mask_of("FunctionControl", *controls), context.registry.type(function.annotation)
    sections.emit(section, "OpFunction", function.type_id, function.id, mask, type_id)
    _describe_symbol(context, function, is_defined=bool(function.blocks), is_linked=not function.is_kernel)
    for extension in ("zeroext", "signext"):
        if extension in function.result_attributes and function.result.bits > 1:
            sections.decorate(function.id, *PARAMETER_DECORATIONS[extension, None])
    for argument in function.arguments:
        append(section, _PARAMETER, (argument.type_id, argument.id))
        _describe_argument(context, argument)
    for block in function.blocks:
        selector.block(block)
    sections.emit(section, "OpFunctionEnd")


def _describe_argument(context: Context, argument: Argument) -> None:
    sections = context.sections
    sections.name(argument.id, argument.name)
    decorations = [*_matching(PARAMETER_DECORATIONS, argument.attributes), *argument.decorations]
    if "align" in argument.attributes and isinstance(argument.type, PointerType):
        decorations.append(("Alignment", int(argument.attributes["align"])))
    for decoration in dict.fromkeys(decorations):
        sections.decorate(argument.id, *decoration)


def _describe_variable(context: Context, variable: Variable) -> None:
    _describe_symbol(context, variable, is_defined=variable.initializer is not None, is_linked=True)
    if variable.is_constant:
        context.sections.decorate(variable.id, "Constant")
    if variable.align:
        context.sections.decorate(variable.id, "Alignment", variable.align)


def _describe_symbol(context: Context, symbol: Global, is_defined: bool, is_linked: bool) -> None:
    context.sections.name(symbol.id, symbol.name)
    for decoration in symbol.decorations:
        context.sections.decorate(symbol.id, *decoration)
    linkage = _linkage(context, symbol) if is_defined else "Import"
    if linkage and is_linked:
        context.sections.decorate(symbol.id, "LinkageAttributes", symbol.name, linkage)


def _linkage(context: Context, symbol: Global) -> str | None:
    if symbol.linkage in _ONE_DEFINITION_RULE and context.requirements.allows("LinkageType", "LinkOnceODR"):
        return "LinkOnceODR"
    # Every module that uses such a function has a copy of it, and two exports of one name would not link.
    has_own_copy = isinstance(symbol, Function) and symbol.linkage in ("linkonce_odr", "available_externally")
    return None if symbol.is_internal or has_own_copy else "Export"
