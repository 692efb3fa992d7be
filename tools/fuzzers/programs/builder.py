"""What a feature builds with: operands, the input and output buffers, and nested steps.

A program is a forest of steps. Each step draws from a random stream of its own, so the shrinker can drop one, or lift
it out of its parent, and leave the others as they were.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

from . import samples
from .ir_types import (
    I1,
    I8,
    I64,
    Aggregate,
    Float,
    Int,
    Plain,
    Pointer,
    Scalar,
    Type,
    Vector,
    element,
    holds_pointers,
    image,
    lanes,
    leaves,
    like,
    width,
)
from .layouts import Layout
from .samples import Kind
from .writer import IN, OUT, Value, Writer, constant, poison

# The chance that an operand is computed by a nested step, for each depth of the step that asks.
NESTING = (0.4, 0.2, 0.0)
REUSE = 0.2
CONSTANTS = 0.2


@dataclass(frozen=True)
class Feature:
    """One kind of step. `build` gets a type of `kind`; if the feature `nests`, it returns a value of that type."""

    name: str
    build: Callable[[Builder, Type], Value | None]
    kind: Kind
    weight: float = 1
    nests: bool = True


@dataclass(frozen=True)
class Step:
    feature: Feature
    type: Type
    seed: int
    depth: int = 0


class Builder(Writer):
    def __init__(self, layout: Layout, features: Sequence[Feature], families: Collection[str]) -> None:
        super().__init__()
        self.layout, self.features, self.families = layout, features, families
        self.rng = Random(0)
        self.pruned: Collection[int] = ()
        self.input = bytearray()
        self.output_size = 0
        self.steps: list[Step] = []
        self.used: Counter[str] = Counter()
        self.known: list[Value] = []  # values that dominate the current block
        self._depth = 0

    # Steps

    def run(self, step: Step) -> Value | None:
        self.steps.append(step)
        self.used.update([step.feature.name, *sorted(samples.families_in(step.type))])
        with self._drawing_from(step.seed, step.depth):
            result = step.feature.build(self, step.type)
            if result:
                self.observe(result)
                self.known.append(result)
        return result

    @contextmanager
    def _drawing_from(self, seed: int, depth: int) -> Iterator[None]:
        outer = self.rng, self._depth
        self.rng, self._depth = Random(seed), depth
        yield
        self.rng, self._depth = outer

    @contextmanager
    def scope(self, *values: Value, inherit: bool = True) -> Iterator[None]:
        """A region whose values don't dominate what follows it. Its steps may use `values`."""
        outer, self.known = self.known, [*self.known * inherit, *values]
        yield
        self.known = outer

    # Choices

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def one_of(self, words: str) -> str:
        return self.rng.choice(words.split())

    def maybe(self, word: str, probability: float = 0.5) -> str:
        return f" {word}" if self.chance(probability) else ""

    def type(self, kind: Kind) -> Type:
        return samples.random_type(self.rng, kind, self.families)

    def scalar(self, kind: Kind, most_bits: int = 1024) -> Scalar:
        return samples.random_scalar(self.rng, kind, self.families, most_bits)

    def alike(self, shape: Type, kind: Kind) -> Plain:
        """A type of `kind` with the lanes of `shape`."""
        return like(shape, self.scalar(kind, 1024 if lanes(shape) == 1 else 128 if lanes(shape) <= 3 else 64))

    def vector_of(self, scalar: Scalar) -> Vector:
        return Vector(samples.random_length(self.rng, self.families, scalar.bits), scalar)

    # Operands

    def value(self, type: Type) -> Value:
        """Any value of `type`: the result of a nested step, an earlier value, or a new one."""
        seed, roll, pick = self.rng.getrandbits(48), self.rng.random(), self.rng.random()
        if roll < NESTING[self._depth] and seed not in self.pruned:
            kind = samples.kind_of(type)
            if able := [feature for feature in self.features if feature.nests and kind in feature.kind]:
                (feature,) = Random(pick).choices(able, [feature.weight for feature in able])
                result = self.run(Step(feature, type, seed, self._depth + 1))
                assert result and result.type == type, feature.name
                return result
        if roll > 1 - REUSE and (earlier := [value for value in self.known if value.type == type]):
            return earlier[int(pick * len(earlier))]
        with self._drawing_from(seed, self._depth):
            self.known.append(self.leaf(type))
        return self.known[-1]

    def leaf(self, type: Type, nan: bool = True) -> Value:
        """A new value of `type` that no step computes."""
        if isinstance(type, Aggregate):
            return self._aggregate(type, nan)
        scalar = element(type)
        if isinstance(scalar, Pointer):  # never dereferenced, and observed as an offset
            return self.advance(IN, self.loaded(like(type, I8), self.sample(like(type, I8))))
        return self.exactly(type, self.sample(type, nan))

    def _aggregate(self, type: Aggregate, nan: bool) -> Value:
        parts, whole = leaves(type), poison(type)
        if not parts:
            return Value(type, "zeroinitializer")
        if not holds_pointers(type) and self.chance(0.6):
            whole = constant(type, *self.sample(type, nan))
            parts = self.rng.sample(parts, self.chance(0.7))
        for path, part in parts:
            whole = self.insert(whole, self.leaf(part, nan), path)
        return whole

    def sample(self, type: Type, nan: bool = True) -> list[int]:
        """Random bits for each scalar in `type`."""
        scalars = [element(leaf) for _, leaf in leaves(type) for _ in range(lanes(leaf))]
        return [samples.random_bits(self.rng, scalar, nan) for scalar in scalars]

    def given(self, type: Type, draw: Callable[[], float]) -> Value:
        """A value with a number from `draw` in each lane: how a feature meets its operation's preconditions."""
        scalar = element(type)
        encode = scalar.encode if isinstance(scalar, Float) else int
        return self.exactly(type, [encode(draw()) for _ in range(lanes(type))])

    def below(self, type: Type, limit: int) -> Value:
        return self.given(type, lambda: self.rng.choice([0, limit - 1, *[self.rng.randrange(limit)] * 4]))

    def condition(self) -> Value:
        """An i1 that is seldom a constant, so that both ways survive the optimizer."""
        return self.value(I1) if self.chance(0.4) else self.loaded(I1, [self.chance(0.5)])

    def exactly(self, type: Type, values: Sequence[int]) -> Value:
        return constant(type, *values) if self.chance(CONSTANTS) else self.loaded(type, values)

    def loaded(self, type: Type, values: Sequence[int]) -> Value:
        """These lanes, from the input. An odd integer is cut from a wider one, with noise in the bits above it."""
        stored, bits = _storable(type), width(type)
        noisy = [value % (1 << bits) | self.rng.getrandbits(width(stored) - bits) << bits for value in values]
        align = _alignment(stored)
        value = self.load(stored, self.data(image(stored, noisy), align), align)
        return self.resize(value, type)

    # The buffers

    def data(self, content: bytes, align: int) -> Value:
        """A pointer to a part of the input buffer that holds `content` and belongs to the caller."""
        self.input += bytes(-len(self.input) % align)
        start = len(self.input)
        self.input += content
        return self.advance(IN, start)

    def output(self, size: int, align: int) -> Value:
        start = self.output_size + -self.output_size % align
        self.output_size = start + size
        return self.advance(OUT, start)

    def observe(self, value: Value) -> None:
        """Write to the output all that LLVM defines about `value`, and nothing that it leaves open."""
        for path, _ in leaves(value.type):
            bits = self._as_integers(self.extract(value, path))
            bits = self.resize(bits, _storable(bits.type), signed=self.chance(0.3))
            align = _alignment(bits.type)
            self.store(bits, self.output(lanes(bits.type) * width(bits.type) // 8, align), align)

    def _as_integers(self, value: Value) -> Value:
        integers = like(value.type, Int(width(value.type)))
        if isinstance(element(value.type), Float):
            is_nan = self.compare("fcmp uno", value, value)
            return self.select(is_nan, constant(integers, -1), self.cast("bitcast", value, integers))
        if isinstance(element(value.type), Pointer):
            base = self.advance(IN, constant(integers, 0)) if integers != I64 else IN
            return self.binary("sub", self.cast("ptrtoint", value, integers), self.cast("ptrtoint", base, integers))
        return value


def _storable(type: Type) -> Plain:
    """`type`, with integers widened until memory holds them without padding."""
    if not isinstance(element(type), Int):
        return like(type, element(type))
    bits = width(type)
    return like(type, Int(max(8, 1 << (bits - 1).bit_length()) if bits <= 64 else bits + -bits % 64))


def _alignment(type: Type) -> int:
    return min(width(type) // 8, 8)
