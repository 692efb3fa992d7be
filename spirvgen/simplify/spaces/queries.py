"""Asking which memory a flat pointer is into. `cuda::atomic` and `cuda::barrier` choose their code by the answer."""

from __future__ import annotations

from functools import cache, partial, reduce
from operator import or_
from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.driver.quirks import Quirk
from spirvgen.ir.builder import Builder
from spirvgen.ir.call_graph import callers_in
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import constant, i32
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.terms import Term
from spirvgen.ir.types import CONSTANT, GLOBAL, I1, I32, PRIVATE, pointer_type, space_of
from spirvgen.ir.values import Function, Instruction, Null, Value, Variable
from spirvgen.simplify.spaces.inference import known_spaces
from spirvgen.simplify.spaces.shared_addresses import shared_objects
from spirvgen.spirv import grammar

_QUERY: Final = "spirv.GenericCastToPtrExplicit"


@module_pass(
    "answer-space-queries",
    ops={_QUERY},
    when=lambda job: job.module.has_flat_pointers and job.avoids(Quirk.CHECKED_CASTS),
)
def answer_space_queries(job: Job) -> None:
    callers = callers_in(job.module)
    objects_of = cache(shared_objects)
    kernels_of: dict[Function, dict[Function, None]] = {}  # those that reach each function
    for function in postorder(job.module.definitions(), callers.__getitem__):
        inherited = {kernel: None for caller in callers[function] for kernel in kernels_of.get(caller, ())}
        kernels_of[function] = {function: None} if function.is_kernel else inherited
        instructions = function.instructions()
        if queries := [one for one in instructions if one.op == _QUERY]:
            spaces = known_spaces(instructions)
            known = {one: spaces.get(pointer) for one in queries if isinstance(pointer := one.operands[0], Instruction)}
            # A helper must give the answer that its kernel would, or the two would lay a barrier out differently.
            kernels = kernels_of[function] or [function]
            variables = {one: None for kernel in kernels for one in objects_of(kernel) if isinstance(one, Variable)}
            rewrite(function, partial(_answer, job, known, list(variables)), [_QUERY])


def _answer(
    job: Job, known: dict[Instruction, int | None], objects: list[Variable], b: Builder, query: Instruction
) -> Value | None:
    pointer, wanted, space = query.operands[0], space_of(query.type), known.get(query)
    if space is not None:
        is_there = wanted == (GLOBAL if space == CONSTANT else space)
        return b.cast("addrspacecast", pointer, query.type) if is_there else Null(query.type)

    def is_said_to_be(space: int, storage: str) -> Term:
        cast = b.op(_QUERY, pointer_type(space), pointer, i32(grammar.mask_of("StorageClass", storage)))
        return Term(b, b.icmp("ne", cast, Null(cast.type)))

    # A driver that puts it in two spaces can't tell. It is then shared if its address says so, and else global.
    is_blind = is_said_to_be(GLOBAL, "CrossWorkgroup") & is_said_to_be(PRIVATE, "Function")
    if wanted != PRIVATE:
        is_shared = reduce(or_, [_is_within(job, b, pointer, one) for one in objects], Term(b, constant(I1, 0)))
        is_blind &= is_shared if wanted == GLOBAL else ~is_shared
    return b.select(is_blind.value, Null(query.type), b.emit(query))


def _is_within(job: Job, b: Builder, pointer: Value, variable: Variable) -> Term:
    address, first = (Term(b, one).cast("ptrtoint", job.module.size_type) for one in (pointer, variable))
    size = job.module.layout.size(variable.value_type)
    return (address - first).compared("ult", size or Term(b, b.resize(b.op("dynamic_shared_size", I32), first.type)))
