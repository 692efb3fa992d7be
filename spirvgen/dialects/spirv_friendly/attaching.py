"""Putting a decoration on a value, if it may stand there. What the IR can say itself becomes that."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.dialects.spirv_friendly import requests
from spirvgen.dialects.spirv_friendly.notation import fits, is_matrix, lane_of
from spirvgen.dialects.spirv_friendly.requests import Obstacle
from spirvgen.driver.job import Job
from spirvgen.driver.quirks import Api
from spirvgen.ir import values
from spirvgen.ir.ops import FLOAT_BINARY
from spirvgen.ir.types import I32, INPUT, VOID, FloatType, IntType, PointerType, lanes_type, space_of
from spirvgen.ir.values import Argument, Decoration, Function, Global, Instruction, Value, Variable, is_import
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.selected_opcodes import OPERATIONS
from spirvgen.tablegen_data.spirv_decorations import DEMANDS, DESCRIPTOR_DECORATIONS, DRAFT_HINTS, HINTS
from spirvgen.tablegen_data.spirv_friendly import ROUNDED, SATURATED, SIZE_INPUTS, WORD_INPUTS
from spirvgen.tablegen_data.spirv_types import VECTOR_CAPABILITIES

_WRAPS: Final = {"NoSignedWrap": values.NSW, "NoUnsignedWrap": values.NUW}  # which wait for the final version
_REPEATABLE: Final = ("FuncParamAttr", "UserSemantic")
_ARITHMETIC: Final = {*FLOAT_BINARY, "fneg"}


def _op(value: Value) -> str:
    return value.op if isinstance(value, Instruction) else ""


def _instruction_name(value: Value) -> str:
    return OPERATIONS.get(_op(value), (_op(value),))[0].removeprefix("Op").removeprefix("spirv.")


def _is_pointer(value: Value) -> bool:
    return isinstance(value.type, PointerType) and isinstance(value, (Variable, Argument, Instruction))


def _is_allocated(value: Value) -> bool:
    return isinstance(value, Variable) or _op(value) == "alloca"


def _is_float(value: Value) -> bool:
    return isinstance(lane_of(value.type), FloatType)


# For each word of the table: what a diagnostic calls it, and its test.
_TARGETS: Final[dict[str, tuple[str, Callable[[Value], bool]]]] = {
    "variable": ("a global variable", lambda value: isinstance(value, Variable)),
    "function": ("a function", lambda value: isinstance(value, Function)),
    "parameter": ("a parameter", lambda value: isinstance(value, Argument)),
    "pointer": ("a pointer", _is_pointer),
    "object": (
        "a variable or a pointer parameter",
        lambda value: _is_allocated(value) or (isinstance(value, Argument) and _is_pointer(value)),
    ),
    "instruction": ("a result", lambda value: isinstance(value, Instruction) and value.type is not VOID),
    "anything": (
        "a value",
        lambda value: isinstance(value, (Variable, Function, Argument)) or _stands("instruction", value),
    ),
    "floats": (
        "an operation on floats",
        lambda value: (
            isinstance(value, Instruction) and value.type is not VOID and any(map(_is_float, (value, *value.operands)))
        ),
    ),
    "arithmetic": ("floating-point arithmetic", lambda value: _op(value) in _ARITHMETIC),
    "conversion": ("a conversion", lambda value: _instruction_name(value) in ROUNDED | SATURATED),
    "float8": (
        "a conversion to 8-bit floats",
        lambda value: _instruction_name(value) in ROUNDED and _is_float(value) and lane_of(value.type).bits == 8,
    ),
}


def _stands(word: str, value: Value) -> bool:
    return _TARGETS[word][1](value)


def attach(job: Job, value: Value, decoration: Decoration, is_annotation: bool = False) -> None:
    """An annotation is any text at all, so a number in it that we don't know asks for nothing."""
    key, *operands = decoration
    entry = requests.entry_for("Decoration", key)
    if key in DRAFT_HINTS:  # in nearly every SYCL module, so not worth a warning
        return None
    if entry is None:
        unknown = Obstacle("the SPIR-V grammar lacks it", "unsupported")
        return requests.give_up(job, f"decoration {key}", unknown, is_annotation)
    name = entry.name
    hint, demand = requests.row_for(HINTS, name), requests.row_for(DEMANDS, name)
    is_hint = hint is not None or (name in DESCRIPTOR_DECORATIONS and job.profile.api is Api.OPENCL)
    words = (HINTS[hint] if hint else DEMANDS[demand] if demand else "").split()
    if not words:
        obstacle: Obstacle | None = Obstacle("a kernel's module has no place for it", "unsupported")
    elif not any(_stands(word, value) for word in words):
        obstacle = Obstacle(f"it can stand only on {' or '.join(_TARGETS[word][0] for word in words)}")
    else:
        obstacle = _FORMS.get(name, _pass_on)(job, value, (name, *operands))
    if obstacle:
        requests.give_up(job, f"decoration {name}", obstacle, is_hint)


def _misfit(job: Job, decoration: Decoration) -> Obstacle | None:
    return requests.misfit(job, grammar.get("Decoration", decoration[0]), decoration[1:])


def _add(value: Value, decoration: Decoration) -> Obstacle | None:
    if decoration in value.decorations:
        return None
    if decoration[0] not in _REPEATABLE and any(decoration[0] == earlier[0] for earlier in value.decorations):
        return Obstacle("the value has another, and spirv-val allows one")
    value.decorations += (decoration,)
    return None


def _pass_on(job: Job, value: Value, decoration: Decoration) -> Obstacle | None:
    if not job.profile.has_pointers and (_is_pointer(value) or isinstance(value, Argument)):
        return Obstacle("on Vulkan, variables and pointers become numbers", "unsupported")
    lack = requests.lack_of(job, grammar.get("Decoration", decoration[0]))
    return lack or _misfit(job, decoration) or _add(value, decoration)


def _wrap(job: Job, value: Value, decoration: Decoration) -> Obstacle | None:
    assert isinstance(value, Instruction)
    if value.op in ("add", "sub", "mul", "shl"):
        value.flags |= _WRAPS[decoration[0]]
        return None
    return Obstacle("it can stand only on an add, sub, mul or shl")


def _no_contraction(job: Job, value: Value, decoration: Decoration) -> Obstacle | None:
    assert isinstance(value, Instruction)
    value.flags &= ~(values.CONTRACT | values.REASSOC)
    return _misfit(job, decoration)


def _fast_math(job: Job, value: Value, decoration: Decoration) -> Obstacle | None:
    has_defaults = any(mode[0] == "FPFastMathDefault" for one in job.module.functions for mode in one.modes)
    obstacle = _misfit(job, decoration) or requests.fast_math_misfit(decoration[1], has_defaults)
    return obstacle or _pass_on(job, value, decoration)


def _alignment(job: Job, value: Value, decoration: Decoration) -> Obstacle | None:
    """Of an object it is more than a promise."""
    if obstacle := _misfit(job, decoration):
        return obstacle
    if decoration[1].bit_count() != 1:
        return Obstacle("it must be a power of two")
    if isinstance(value, (Variable, Instruction)) and _is_allocated(value):
        value.align = max(value.align, decoration[1])
        return None
    return _pass_on(job, value, decoration)


def _conversion(job: Job, cast: Value, decoration: Decoration) -> Obstacle | None:
    """LLVM's cast becomes SPIR-V's instruction, which no pass folds or expands without its decorations."""
    assert isinstance(cast, Instruction)
    name, types = _instruction_name(cast), [lane_of(one.type) for one in (cast, *cast.operands)]
    is_rounding = decoration[0] == "FPRoundingMode"
    if not is_rounding and name not in SATURATED:
        return Obstacle("it can stand only on a conversion to integers")
    if obstacle := _misfit(job, decoration):
        return obstacle
    if is_rounding and name not in ROUNDED:  # it is exact
        return None
    if job.profile.api is Api.VULKAN and is_matrix(cast.type):
        return Obstacle("Vulkan lacks it for matrices", "unsupported")
    if cast.op in OPERATIONS:
        if not all(fits("number", type, {}) and type.bits in (8, 16, 32, 64) for type in types):
            return Obstacle("the conversion's types are none of OpenCL C", "unsupported")
        if cast.type.lanes in VECTOR_CAPABILITIES or cast.type is types[0]:
            cast.op = f"spirv.{name}"
    return _add(cast, (decoration[0], *(grammar.get("FPRoundingMode", mode).name for mode in decoration[1:])))


def _parameter_attribute(job: Job, value: Value, decoration: Decoration) -> Obstacle | None:
    entry = grammar.find("FunctionParameterAttribute", decoration[1]) if len(decoration) == 2 else None
    name = entry.name if entry else ""
    type = value.result if isinstance(value, Function) else value.type
    if name in ("ByVal", "Sret"):  # these change how the argument is passed, and its attribute gives them anyway
        if not (isinstance(value, Argument) and name.lower() in value.attributes):
            obstacle = Obstacle(f"it needs the attribute `{name.lower()}` beside it")
            requests.give_up(job, f"decoration {name}", obstacle, False)
        return None
    if entry and not isinstance(type, IntType if name in ("Zext", "Sext") else PointerType):
        return Obstacle(f"{name} can't stand on {type}")
    return _pass_on(job, value, decoration)


def _linkage(job: Job, symbol: Value, decoration: Decoration) -> Obstacle | None:
    """A shader links with nothing, and a kernel is found by its name."""
    assert isinstance(symbol, Global)
    if (decoration[2:] == (grammar.mask_of("LinkageType", "Import"),)) != is_import(symbol):
        return Obstacle("a declaration is imported, and a definition is not")
    if decoration[1:2] == (symbol.name,) and (not job.profile.has_linkage or not symbol.is_internal):
        return None  # its own linkage says as much
    if isinstance(symbol, Function) and symbol.is_kernel:
        return Obstacle("a kernel can't have another name")
    if decoration[1] in {other.name for other in job.module.symbols() if other is not symbol}:
        return Obstacle("another symbol has that name")
    return _pass_on(job, symbol, decoration)


def _builtin(job: Job, variable: Value, decoration: Decoration) -> Obstacle | None:
    assert isinstance(variable, Variable)
    entry = grammar.find("BuiltIn", decoration[1]) if len(decoration) == 2 else None
    if entry is None or entry.name not in SIZE_INPUTS | WORD_INPUTS:
        return Obstacle("it names no builtin variable of a compute kernel")
    lane, lanes = job.module.size_type if entry.name in SIZE_INPUTS else I32, (SIZE_INPUTS | WORD_INPUTS)[entry.name]
    type = lanes_type(lane, lanes)
    if (space_of(variable.type), variable.value_type, variable.initializer) != (INPUT, type, None):
        fix = f"name the variable @__spirv_BuiltIn{entry.name}"
        return Obstacle(f"the variable must be an external {type} in address space {INPUT}", fix=fix)
    return _add(variable, ("BuiltIn", entry.name))


_FORMS: Final[dict[str, Callable[[Job, Value, Decoration], Obstacle | None]]] = {
    **dict.fromkeys(_WRAPS, _wrap),
    **dict.fromkeys(["FPRoundingMode", "SaturatedConversion"], _conversion),
    "NoContraction": _no_contraction,
    "FPFastMathMode": _fast_math,
    "Alignment": _alignment,
    "FuncParamAttr": _parameter_attribute,
    "LinkageAttributes": _linkage,
    "BuiltIn": _builtin,
}
