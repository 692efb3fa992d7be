"""Functions and variables: their frames, names, linkage and attributes."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Final, TypeVar
from zlib import crc32

from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.driver.quirks import Quirk
from spirvgen.ir.ops import Attributes
from spirvgen.ir.types import PointerType
from spirvgen.ir.values import Argument, Decoration, Function, Global, Value, Variable
from spirvgen.prelegalize.handles import check_matrices
from spirvgen.selection.selector import Selector
from spirvgen.spirv import grammar
from spirvgen.spirv.sections import append
from spirvgen.tablegen_data.selected_opcodes import FUNCTION_CONTROLS, PARAMETER_DECORATIONS

_Row = TypeVar("_Row")
_PARAMETER: Final = grammar.opcode("OpFunctionParameter")
_DECORATED: Final = frozenset(attribute for attribute, _ in PARAMETER_DECORATIONS)
_FROM_OUTSIDE: Final = "ReferencedIndirectlyINTEL"
_ONE_DEFINITION_RULE: Final = ("linkonce_odr", "weak_odr")
_NO_PARENTHESES: Final = str.maketrans("()", "[]")  # Zig's names have them, and Intel's vectorizer aborts on those


@module_pass("select")
def select_functions(job: Job) -> None:
    check_matrices(job)
    for variable in job.module.variables:
        _describe_variable(job, variable)
    selector = Selector(job, job.profile.selections)
    for function in job.module.functions:
        if not function.blocks:
            _select_function(selector, function, job.emission.sections.declarations)
    job.for_each_function(lambda function: _select_function(selector, function, job.emission.sections.definitions))
    if job.avoids(Quirk.SHARED_NAMES):
        _set_private_functions_apart(job)


def _set_private_functions_apart(job: Job) -> None:
    """Drivers take functions of one name for one function, so after linking a call could reach another module's.

    They go by the last name and disassemblers by the first, so a second name has a mark of the module's exports.
    """
    definitions = job.module.definitions()
    private = {function: None for function in definitions if not function.is_kernel and not _linkage(job, function)}
    mark = crc32(ascii([function.name for function in definitions if function not in private]).encode())
    for function in private:
        job.emission.sections.name(function.id, f"{function.name.translate(_NO_PARENTHESES)}.{mark:08x}")


def _matching(rows: dict[tuple[str, str | None], _Row], attributes: Attributes) -> list[_Row]:
    return [row for (key, wanted), row in rows.items() if key in attributes and wanted in (None, attributes[key])]


def _may_be_miscalled(function: Function) -> bool:
    """Others keep `DontInline`, since PoCL can take minutes over a large kernel that has all its calls inlined."""
    passes_structs = any("byval" in one.attributes or "sret" in one.attributes for one in function.arguments)
    return passes_structs or "optnone" in function.attributes


def _select_function(selector: Selector, function: Function, section: array[int]) -> None:
    job, sections = selector.job, selector.sections
    wanted = _matching(FUNCTION_CONTROLS, function.attributes)
    controls = [name for name in wanted if job.requirements.allows("FunctionControl", name)]
    needs_it = any(name.startswith("OptNone") for name in controls)
    if job.avoids(Quirk.UNINLINED_CALLS) and _may_be_miscalled(function) and not needs_it:
        controls = [name for name in controls if name != "DontInline"]
    mask, type_id = grammar.mask_of("FunctionControl", *controls), job.emission.registry.type(function.annotation)
    sections.emit(section, "OpFunction", function.type_id, function.id, mask, type_id)
    _describe_function(job, function)
    for argument in function.arguments:
        append(section, _PARAMETER, [argument.type_id, argument.id])
        _describe_argument(job, argument, is_import=not function.blocks)
    selector.body(function)
    sections.emit(section, "OpFunctionEnd")


def _decorate(job: Job, value: Value, implied: Sequence[Decoration]) -> None:
    """What the IR states as a decoration wins over what its attributes imply, and shaders have none of those."""
    job.emission.sections.name(value.id, value.name)
    decorations = implied if job.profile.has_kernel_attributes else ()
    if value.decorations:
        stated = {decoration[0] for decoration in value.decorations if decoration[0] != "FuncParamAttr"}
        decorations = list(dict.fromkeys([*value.decorations, *(one for one in decorations if one[0] not in stated)]))
    for decoration in decorations:
        job.emission.sections.decorate(value.id, *decoration)


def _describe_argument(job: Job, argument: Argument, is_import: bool) -> None:
    implied: list[Decoration] = []
    if not _DECORATED.isdisjoint(argument.attributes):
        implied += _matching(PARAMETER_DECORATIONS, argument.attributes)
    if is_import and argument.attributes.get("captures") == "none":  # in a body, a driver sees that for itself
        implied.append(("FuncParamAttr", "NoCapture"))
    if "align" in argument.attributes and isinstance(argument.type, PointerType):
        implied.append(("Alignment", int(argument.attributes["align"])))
    _decorate(job, argument, implied)


def _describe_variable(job: Job, variable: Variable) -> None:
    implied = _linkage(job, variable) if variable.initializer else _imported(variable)
    implied += [("Constant",)] * variable.is_constant + [("Alignment", variable.align)] * bool(variable.align)
    _decorate(job, variable, implied)


def _describe_function(job: Job, function: Function) -> None:
    implied = [] if function.is_kernel else _linkage(job, function) if function.blocks else _imported(function)
    if function.result.bits > 1:
        extensions = [key for key in ("zeroext", "signext") if key in function.result_attributes]
        implied += [PARAMETER_DECORATIONS[key, None] for key in extensions]
    if "referenced-indirectly" in function.attributes and job.requirements.allows("Decoration", _FROM_OUTSIDE):
        implied.append((_FROM_OUTSIDE,))
    _decorate(job, function, implied)


def _imported(symbol: Global) -> list[Decoration]:
    return [("LinkageAttributes", symbol.name, "Import")]


def _linkage(job: Job, symbol: Global) -> list[Decoration]:
    if symbol.linkage in _ONE_DEFINITION_RULE and job.requirements.allows("LinkageType", "LinkOnceODR"):
        return [("LinkageAttributes", symbol.name, "LinkOnceODR")]
    # Every module that uses such a symbol has a copy of it, and two exports of one name would not link.
    is_written = isinstance(symbol, Variable) and not symbol.is_constant
    has_own_copy = not is_written and symbol.linkage in ("linkonce_odr", "available_externally")
    return [] if symbol.is_internal or has_own_copy else [("LinkageAttributes", symbol.name, "Export")]
