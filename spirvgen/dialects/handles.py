"""Images, samplers and the other handles of older IR, which has plain pointers for them.

The reader recovers most of them from typed pointers. With opaque ones, only kernel metadata and the names of functions
say what is a handle.
"""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from spirvgen.context import Context
from spirvgen.dialects.itanium import CType, demangle
from spirvgen.dialects.opencl import rows_named
from spirvgen.dialects.opencl.signatures import HANDLES, SAMPLER, words_of
from spirvgen.ir.types import FLOAT, HALF, I32, VOID, PointerType, TargetType, Type, target_type
from spirvgen.ir.values import Function

# How far to trust a claim: some names leave out the access qualifier.
DECLARED, NAMED, GUESSED = range(3)


class Claim(NamedTuple):
    position: int  # 0 is the result, 1 the first argument
    type: Type
    rank: int


_ACCESSES: Final = {"ro": 0, "wo": 1, "rw": 2, "read_only": 0, "write_only": 1, "read_write": 2}
_DIMENSIONS: Final = {"1": 0, "2": 1, "3": 2, "buffer": 5}
_SAMPLED_TYPES: Final[dict[str, Type]] = {"void": VOID, "half": HALF, "float": FLOAT, "int": I32, "uint": I32}
_SPELLINGS: Final = {"clkevent": "clk_event", "reserveid": "reserve_id"}
_IMAGE: Final = r"image([123])d_?(buffer)?(array)?_?(msaa)?_?(depth)?_?(ro|wo|rw)?"
_SPIRV_TYPE: Final = r"__spirv_((?:Sampled)?Image|Sampler|(?:Device)?Event|Queue|ReserveId|Pipe)(?:__(\w+))?"


def recover_handles(context: Context) -> None:
    functions = context.module.functions
    has_target_types = any(isinstance(one.type, TargetType) for function in functions for one in function.arguments)
    if has_target_types and not context.handle_types:  # they are the front end's own, so it has no other handles
        return
    claims = {function: found for function in functions if (found := _claims(context, function))}
    if claims:
        from spirvgen.dialects.handle_flow import retype_handles

        retype_handles(context, claims, {function for function in functions if _is_builtin(function)})


def _is_builtin(function: Function) -> bool:
    signature = demangle(function.name)
    name = signature.name if signature else function.name
    return not function.blocks and (name.startswith("__spirv_") or bool(rows_named(name, signature is not None)))


def _claims(context: Context, function: Function) -> list[Claim]:
    types = [function.result, *(None if "byval" in one.attributes else one.type for one in function.arguments)]
    if function.is_kernel:
        found = _by_metadata(context, function)
    else:
        found = _by_name(function) if any(isinstance(type, PointerType) for type in types) else []
    return [
        claim
        for claim in found
        if isinstance(types[claim.position], PointerType)
        or (types[claim.position] is I32 and claim.type is SAMPLER and function.blocks)  # as in SPIR 1.2
    ]


def _by_metadata(context: Context, kernel: Function) -> list[Claim]:
    def column(kind: str) -> dict[int, str]:
        items = context.module.metadata.items(context.module.metadata.attached(kernel.source, f"kernel_arg_{kind}"))
        return dict(enumerate(map(str, items[: len(kernel.arguments)]), 1))

    accesses, qualifiers, claims = column("access_qual"), column("type_qual"), []
    for position, name in (column("base_type") or column("type")).items():
        name = "pipe_t" if "pipe" in qualifiers.get(position, "").split() else name
        access = _ACCESSES.get(accesses.get(position, ""), 0)
        if name.endswith("_t") and (type := _opencl_handle(name.removesuffix("_t").removeprefix("opencl."), access)):
            claims.append(Claim(position, type, DECLARED if position in accesses else GUESSED))
    return claims


def _by_name(function: Function) -> list[Claim]:
    signature, claims = demangle(function.name), []
    name, parameters = signature or (function.name, ())
    first = len(function.arguments) - len(parameters) + 1  # a struct result comes before them
    writes = name.startswith("write_image") or "block_write" in name
    for position, parameter in enumerate(parameters if first > 0 and "WaitEvents" not in name else (), first):
        if type := _mangled_handle(parameter, access=int(writes)):
            is_guess = not writes and type is not _mangled_handle(parameter, access=1)
            claims.append(Claim(position, type, GUESSED if is_guess else NAMED))
    for row in rows_named(name, signature is not None) if not function.blocks else ():
        words = words_of(row[0], len(function.arguments)) or []
        unnamed = words[:1] if signature else words  # a mangled name has all but the result
        claims += [Claim(position, HANDLES[word], NAMED) for position, word in enumerate(unnamed) if word in HANDLES]
    return claims


def _opencl_handle(name: str, access: int) -> Type | None:
    """`image2d_array_ro`, `image2darray`, `sampler`. `access` is for a name that doesn't have it."""
    if name == "pipe":
        return HANDLES["write_pipe" if access == 1 else "read_pipe"]
    image = re.fullmatch(_IMAGE, name) if name.startswith("image") else None
    if image is None:
        return HANDLES.get(_SPELLINGS.get(name, name))
    count, buffer, array, msaa, depth, suffix = image.groups()
    numbers = _DIMENSIONS[buffer or count], bool(depth), bool(array), bool(msaa), 0, 0, _ACCESSES.get(suffix, access)
    return target_type("spirv.Image", [VOID], [int(number) for number in numbers])


def _mangled_handle(parameter: CType, access: int) -> Type | None:
    """An OpenCL type is mangled as itself, and a `%spirv.*` struct as a pointer to it."""
    name = (parameter.pointee or parameter).name
    if name.startswith("ocl_") and (not parameter.pointee or "image" in name):
        return _opencl_handle(name.removeprefix("ocl_"), access)
    found = re.fullmatch(_SPIRV_TYPE, name) if name.startswith("__spirv_") else None
    if found is None:
        return None
    if isinstance(image := _opencl_handle(found[2] or "", access), TargetType):
        return target_type(f"spirv.{found[1]}", image.types, image.numbers)
    words = found[2].split("_") if found[2] else []
    types = [_SAMPLED_TYPES[word] for word in words if word in _SAMPLED_TYPES]
    numbers = [int(word) for word in words if word.isdecimal()]
    expected = (1, 7) if "Image" in found[1] else (0, int(found[1] == "Pipe"))
    return target_type(f"spirv.{found[1]}", types, numbers) if (len(types), len(numbers)) == expected else None
