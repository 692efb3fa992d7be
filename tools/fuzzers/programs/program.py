"""Seeds become recipes, recipes become programs, and programs are joined into modules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random

from . import samples
from .builder import Builder, Feature, Step
from .features import FEATURES
from .layouts import Layout, layout_of
from .writer import IN, OUT, PREFIX, Side

KERNEL = "main_kernel"
TRIPLE = "spirv64-unknown-unknown"
FEWEST_INSTRUCTIONS = 50
USUAL_MOST_INSTRUCTIONS = 90
SLICE_ALIGNMENT = 16
NAMES = (*(feature.name for feature in FEATURES), *samples.FAMILIES)


@dataclass(frozen=True)
class Menu:
    """The features and the families of types that programs may use."""

    features: tuple[Feature, ...] = FEATURES
    families: tuple[str, ...] = samples.FAMILIES

    @staticmethod
    def of(names: Collection[str] = (), without: Collection[str] = ()) -> Menu:
        """Naming no feature means all features, and naming no family means all families."""
        if unknown := {*names, *without}.difference(NAMES):
            raise ValueError(f"no such feature or family of types: {', '.join(sorted(unknown))}")
        features = [feature for feature in FEATURES if feature.name in names] or FEATURES
        families = [family for family in samples.FAMILIES if family in names] or samples.FAMILIES
        if not (features := [feature for feature in features if feature.name not in without]):
            raise ValueError("no feature is left")
        return Menu(tuple(features), tuple(family for family in families if family not in without))


EVERYTHING = Menu()


@dataclass(frozen=True)
class Recipe:
    """Every recipe makes a program that is free of undefined behaviour, whatever is taken out of it."""

    seed: int
    layout: Layout
    menu: Menu
    roots: tuple[Step, ...]
    pruned: frozenset[int] = frozenset()  # seeds of nested steps that give way to plain operands


@dataclass(frozen=True)
class Program:
    recipe: Recipe
    texts: dict[Side, str]
    input: bytes
    output_size: int
    size: int  # in instructions
    steps: tuple[Step, ...]  # nested ones too
    used: Counter[str]

    @property
    def outline(self) -> str:
        return ", ".join(f"{step.feature.name} ({step.type})" for step in self.steps)


def generate(seed: int, menu: Menu = EVERYTHING) -> Program:
    rng, weights = Random(seed), [feature.weight for feature in menu.features]
    program, refusals = build(Recipe(seed, layout_of(seed), menu, ())), 0
    while program.size < FEWEST_INSTRUCTIONS:
        (feature,) = rng.choices(menu.features, weights)
        step = Step(feature, samples.random_type(rng, feature.kind, menu.families), rng.getrandbits(48))
        longer = build(Recipe(seed, layout_of(seed), menu, (*program.recipe.roots, step)))
        if longer.size <= USUAL_MOST_INSTRUCTIONS or not program.steps or (refusals := refusals + 1) > 3:
            program = longer
    return program


def build(recipe: Recipe) -> Program:
    builder = Builder(recipe.layout, recipe.menu.features, recipe.menu.families)
    builder.pruned = recipe.pruned
    for step in recipe.roots:
        builder.run(step)
    builder.do("ret void")
    return Program(
        recipe,
        {side: builder.text(side, Random(recipe.seed)) for side in Side},
        bytes(builder.input).ljust(_slice_size(len(builder.input)), b"\0"),
        _slice_size(builder.output_size),
        builder.size,
        tuple(builder.steps),
        builder.used,
    )


def _slice_size(size: int) -> int:
    return max(size + -size % SLICE_ALIGNMENT, SLICE_ALIGNMENT)


@dataclass(frozen=True)
class Module:
    """Programs of one layout under one kernel, since kernels are costly. Each has its own slice of both buffers."""

    programs: Sequence[Program]

    @property
    def input(self) -> bytes:
        return b"".join(program.input for program in self.programs)

    @property
    def output_size(self) -> int:
        return sum(program.output_size for program in self.programs)

    def split(self, output: bytes) -> list[bytes]:
        ends = accumulate(program.output_size for program in self.programs)
        return [output[end - program.output_size : end] for program, end in zip(self.programs, ends, strict=True)]

    def text(self, side: Side = Side.DEVICE) -> str:
        functions, calls, out_at, in_at = [], [], 0, 0
        for index, program in enumerate(self.programs):
            name = f"@p{index}"
            functions.append(program.texts[side].replace(PREFIX, name))
            calls += [
                f"%out{index} = getelementptr i8, {OUT}, i64 {out_at}",
                f"%in{index} = getelementptr i8, {IN}, i64 {in_at}",
                f"call spir_func void {name}({OUT}{index}, {IN}{index})",
            ]
            out_at, in_at = out_at + program.output_size, in_at + len(program.input)
        return module_text(self.programs[0].recipe.layout, functions, calls)


def module_text(layout: Layout, functions: Sequence[str], kernel_body: Sequence[str]) -> str:
    header = f'target datalayout = "{layout.text}"\ntarget triple = "{TRIPLE}"\n'
    body = "".join(f"  {line}\n" for line in [*kernel_body, "ret void"])
    return "\n".join([header, *functions, f"define spir_kernel void @{KERNEL}({OUT}, {IN}) {{\nentry:\n{body}}}\n"])
