"""Reduces a failure to a small file that stands alone.

It edits the recipe and never the text, so every candidate is as free of undefined behaviour as the original.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from . import oracle
from .builder import Step
from .ir_types import Aggregate, Type, Vector
from .program import Program, Recipe, build, module_text
from .samples import kind_of
from .verdicts import Failure, Fault, Verdict, words
from .writer import IN, OUT, PREFIX, Side

Check = Callable[[Sequence[Program]], Iterable[Failure]]
RESEEDINGS = 10
BUFFER_WORDS = 64  # of the usual harness for a `main_kernel`


def shrink(failure: Failure, check: Check) -> Failure:
    """The smallest program found that `check` gives the same verdict. A round's candidates share a module."""
    while smaller := _smallest_failure(failure, _parts(failure.program), check):
        failure = smaller
    return _smallest_failure(failure, _lookalikes(failure.program), check) or failure


def _cost(program: Program) -> tuple[int, int]:
    return program.size, len(program.texts[Side.DEVICE])


def _smallest_failure(failure: Failure, recipes: Iterable[Recipe], check: Check) -> Failure | None:
    programs = {program.texts[Side.DEVICE]: program for program in map(build, recipes)}
    smaller = sorted((program for program in programs.values() if _cost(program) < _cost(failure.program)), key=_cost)
    # A crash takes its whole module and a process with it, so then stop at the first candidate that does.
    crashes = failure.verdict in (Verdict.DRIVER, Verdict.HOST)
    for group in [[program] for program in smaller] if crashes else [smaller]:
        if alike := [found for found in check(group) if found.verdict == failure.verdict]:
            return min(alike, key=lambda found: _cost(found.program))
    return None


def _parts(program: Program) -> Iterator[Recipe]:
    """Each step alone, with and without its nested steps, and the program without each step."""
    recipe = program.recipe
    nested = frozenset(step.seed for step in program.steps)
    for step in program.steps:
        yield replace(recipe, roots=(step,))
        yield replace(recipe, roots=(step,), pruned=recipe.pruned | nested)
        if step in recipe.roots:
            yield replace(recipe, roots=tuple(root for root in recipe.roots if root != step))
        else:
            yield replace(recipe, pruned=recipe.pruned | {step.seed})


def _lookalikes(program: Program) -> Iterator[Recipe]:
    """The feature of a lone step, with other draws and on simpler types."""
    if len(program.recipe.roots) == 1:
        (step,) = program.recipe.roots
        types = [type for type in _simpler(step.type) if kind_of(type) in step.feature.kind]
        rng = Random(step.seed)
        for type in types * (RESEEDINGS // len(types) + 1):
            yield replace(program.recipe, roots=(Step(step.feature, type, rng.getrandbits(48), depth=2),))


def _simpler(type: Type) -> Iterator[Type]:
    yield type
    if isinstance(type, Vector):
        yield from (type.element, Vector(2, type.element))
    elif isinstance(type, Aggregate):
        yield from dict.fromkeys(type.members)


def reproducer(failure: Failure, side: Side = Side.DEVICE) -> str:
    """A module whose `main_kernel(out, in)` should leave in a zeroed `out` the words of its `; expect:` line.

    The kernel writes the program's input itself, through stores that the optimizer may not see through.
    """
    program = failure.program
    body = []
    for index, word in enumerate(words(program.input)):
        body += [
            f"%in{index} = getelementptr i8, {IN}, i64 {4 * index}",
            f"store volatile i32 u0x{word:08X}, {IN}{index}, align 4",
        ]
    body.append(f"call spir_func void {PREFIX}({OUT}, {IN})")
    comments = [str(failure), f"steps: {program.outline}"]
    if (needed := max(len(program.input), program.output_size) // 4) > BUFFER_WORDS:
        comments.append(f"Each buffer must hold {needed} words.")
    (output,) = oracle.outputs([program])
    if not isinstance(output, Fault):
        expected = words(output)
        while expected and not expected[-1]:
            expected.pop()
        comments.append(" ".join(["expect:", *(f"{word:08x}" for word in expected)]))
    return "".join(f"; {line}\n" for line in comments) + module_text(program.recipe.layout, [program.texts[side]], body)
