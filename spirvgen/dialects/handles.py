"""Images, samplers and the other handles of older IR, which has plain pointers for them.

The reader recovers most of them from typed pointers. With opaque ones, only kernel metadata and the names of functions
say what is a handle.
"""

from __future__ import annotations

import re
from typing import Final

from spirvgen.dialects.handle_flow import DECLARED, GUESSED, NAMED, Claim, retype_handles
from spirvgen.dialects.itanium import CType, demangle
from spirvgen.dialects.opencl import rows_named
from spirvgen.dialects.opencl.signatures import HANDLES, SAMPLER, words_of
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.ir.types import I32, PointerType, TargetType, Type, target_type
from spirvgen.ir.values import Function
from spirvgen.spirv.handle_names import ACCESSES, KINDS, opencl_image, spirv_handle

_SPELLINGS: Final = {"clkevent": "clk_event", "reserveid": "reserve_id"}
_SPIRV_TYPE: Final = rf"__spirv_({KINDS})(?:__(\w+))?"


@module_pass("recover-handles")
def recover_handles(job: Job) -> None:
    functions = job.module.functions
    has_target_types = any(isinstance(one.type, TargetType) for function in functions for one in function.arguments)
    if has_target_types and not job.input.handle_types:  # they are the front end's own, so it has no other handles
        return
    claims = {function: found for function in functions if (found := _claims(job, function))}
    if claims:
        retype_handles(job, claims, {function for function in functions if _is_builtin(function)})


def _is_builtin(function: Function) -> bool:
    signature = demangle(function.name)
    name = signature.name if signature else function.name
    return not function.blocks and (name.startswith("__spirv_") or bool(rows_named(name, signature is not None)))


def _claims(job: Job, function: Function) -> list[Claim]:
    types = [function.result, *(None if "byval" in one.attributes else one.type for one in function.arguments)]
    if function.is_kernel:
        found = _by_metadata(job, function)
    else:
        found = _by_name(function) if any(isinstance(type, PointerType) for type in types) else []
    return [
        claim
        for claim in found
        if isinstance(types[claim.position], PointerType)
        or (types[claim.position] is I32 and claim.type is SAMPLER and function.blocks)  # as in SPIR 1.2
    ]


def _by_metadata(job: Job, kernel: Function) -> list[Claim]:
    def column(kind: str) -> dict[int, str]:
        items = job.module.metadata.items(kernel.attachments.get(f"kernel_arg_{kind}"))
        return dict(enumerate(map(str, items[: len(kernel.arguments)]), 1))

    accesses, qualifiers, claims = column("access_qual"), column("type_qual"), []
    for position, name in (column("base_type") or column("type")).items():
        name = "pipe_t" if "pipe" in qualifiers.get(position, "").split() else name
        access = ACCESSES.get(accesses.get(position, ""), 0)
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
    return opencl_image(name, access) or HANDLES.get(_SPELLINGS.get(name, name))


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
    return spirv_handle(found[1], found[2] or "")
