"""Branches, loops and calls, each carrying values of any type."""

from __future__ import annotations

from collections.abc import Sequence

from ..builder import Builder
from ..ir_types import CONSTANT, GLOBAL, I1, I32, PRIVATE, Aggregate, Array, Int, Scalar, Type, element
from ..samples import ANY, Kind, random_int
from ..writer import IN, OUT, Value, constant, listed, poison
from . import places


def _arm(b: Builder, label: str, type: Type, join: str) -> tuple[Value, str]:
    b.start(label)
    with b.scope():
        return b.value(type), b.jump(join)


def _join(b: Builder, label: str, type: Type, edges: Sequence[tuple[Value, str]]) -> Value:
    b.start(label)
    return b.phi(type, *b.rng.sample(edges, len(edges))).value


def _mix(b: Builder, value: Value) -> Value:
    """A value that depends on `value`, so that every turn of a loop leaves a trace."""
    with b.scope(value):
        other = b.value(value.type)
    if not isinstance(value.type, Aggregate) and isinstance(element(value.type), Int):
        return b.binary(b.one_of("add sub"), other, value)
    return b.select(b.condition(), value, other)


def diamond(b: Builder, type: Type) -> Value:
    then, otherwise, join = b.fresh("then"), b.fresh("else"), b.fresh("join")
    form = b.one_of("diamond diamond triangle twice")
    if form == "diamond":
        b.branch(b.condition(), then, otherwise)
        return _join(b, join, type, [_arm(b, then, type, join), _arm(b, otherwise, type, join)])
    early = b.value(type)
    if form == "twice":  # both edges of one branch lead to the phi
        return _join(b, join, type, [(early, b.branch(b.condition(), join, join))] * 2)
    return _join(b, join, type, [(early, b.branch(b.condition(), then, join)), _arm(b, then, type, join)])


def switch(b: Builder, type: Type) -> Value:
    selector = b.scalar(Kind.INT | Kind.BOOL)
    first = random_int(b.rng, selector.bits)
    near = [first ^ 1 << b.rng.randrange(selector.bits) for _ in range(2)]  # so that every bit has to be compared
    keys = list(dict.fromkeys([first, *near, random_int(b.rng, selector.bits)]))
    early, join, arms = b.value(type), b.fresh("join"), [b.fresh("case") for _ in range(2)]
    chosen = b.value(selector) if b.chance(0.2) else b.loaded(selector, [b.rng.choice(keys)])
    keys = b.rng.sample(keys, b.rng.randint(max(len(keys) - 2, 0), len(keys)))
    default, *targets = (b.rng.choice([join, *arms]) for _ in range(len(keys) + 1))
    cases = " ".join(f"{constant(selector, key)}, label %{label}" for key, label in zip(keys, targets, strict=True))
    b.do(f"switch {chosen}, label %{default} [ {cases} ]")
    edges = [(early, b.block)] * [default, *targets].count(join)
    edges += [_arm(b, arm, type, join) for arm in arms if arm in (default, *targets)]
    return _join(b, join, type, edges)


def loop(b: Builder, type: Type) -> Value:
    """Two phis that feed each other, which a compiler must copy at once and not in turn."""
    counter = b.scalar(Kind.INT, 128)
    first, second = b.value(type), b.value(type)
    turns = b.given(counter, lambda: b.rng.randint(1, 3))
    head, done = b.fresh("loop"), b.fresh("done")
    before = b.jump(head)
    b.start(head)
    left, older, newer = (b.phi(value.type, (value, before)) for value in (turns, first, second))
    mixed, fewer = _mix(b, older.value), b.binary("sub", left.value, 1)
    latch = b.branch(b.compare("icmp ne", fewer, 0), head, done)
    for phi, value in (left, fewer), (older, newer.value), (newer, mixed):
        phi.add(value, latch)
    b.start(done)
    b.observe(newer.value)
    return mixed


def irreducible(b: Builder, type: Type) -> Value:
    """A cycle of two blocks, entered at either and left from either."""
    start, turns = b.value(type), b.loaded(I32, [b.rng.randint(1, 4)])
    labels, done = [b.fresh("ping"), b.fresh("pong")], b.fresh("done")
    before, phis, exits = b.branch(b.condition(), *labels), [], []
    for label, other in zip(labels, reversed(labels), strict=True):
        b.start(label)
        left, carried = b.phi(I32, (turns, before)), b.phi(type, (start, before))
        with b.scope():
            mixed, fewer = _mix(b, carried.value), b.binary("sub", left.value, 1)
        phis.append((left, carried))
        exits.append((fewer, mixed, b.branch(b.compare("icmp sgt", fewer, 0), other, done)))
    for (left, carried), (fewer, mixed, block) in zip(phis, reversed(exits), strict=True):
        left.add(fewer, block)
        carried.add(mixed, block)
    return _join(b, done, type, [(mixed, block) for _, mixed, block in exits])


def dead_block(b: Builder, type: Type) -> Value:
    """A block that nothing reaches, with an edge into a phi; there, an instruction may use its own result."""
    dead, join = b.fresh("dead"), b.fresh("join")
    live = b.value(type), b.jump(join)
    b.start(dead)
    name = b.fresh("%v")
    stray = b.rng.choice([Value(type, name), live[0], poison(type)])
    b.do(f"{name} = select i1 true, {stray}, {live[0]}")
    edge = Value(type, name), b.branch(poison(I1), dead, join) if b.chance(0.3) else b.jump(join)
    return _join(b, join, type, [live, edge])


def trap(b: Builder, type: Type) -> Value:
    never, onward = b.fresh("never"), b.fresh("onward")
    b.branch(b.loaded(I1, [0]), never, onward)
    b.start(never)
    if b.chance(0.25):
        panic = b.symbol("panic")
        with b.inside(f"define internal spir_func void {panic}() noinline noreturn"):
            if b.chance(0.5):
                b.effect("trap")
            b.do("unreachable")
        b.do(f"call spir_func void {panic}()")
    elif name := b.rng.choice(["trap", "trap", "debugtrap", "ubsantrap", None]):
        b.effect(name, *["i8 3"] * (name == "ubsantrap"))
    b.do("unreachable")
    b.start(onward)
    return b.value(type)


def _function(b: Builder, result: Type, types: Sequence[Type], noinline: bool) -> str:
    """Define a function whose first parameter has the type of its result."""
    name, parameters = b.symbol("function"), [Value(type, b.fresh("%a")) for type in types]
    header = f"define internal spir_func {result} {name}({listed([OUT, IN, *parameters])}){' noinline' * noinline}"
    with b.inside(header), b.scope(*parameters, inherit=False):
        for parameter in parameters[1:]:
            b.observe(parameter)
        if b.chance(0.25):
            early, late = b.fresh("early"), b.fresh("late")
            b.branch(b.condition(), early, late)
            b.start(early)
            b.do(f"ret {parameters[0]}")
            b.start(late)
        b.do(f"ret {_mix(b, parameters[0])}")
    return name


def _call(b: Builder, callee: str, types: Sequence[Type]) -> Value:
    return b.emit(types[0], f"call spir_func {types[0]} {callee}({listed([OUT, IN, *map(b.value, types)])})")


def call(b: Builder, type: Type) -> Value:
    types = [type, *[b.type(ANY)] * b.chance(0.5)]
    return _call(b, _function(b, type, types, b.chance(0.7)), types)


def extended_call(b: Builder, type: Type) -> Value:
    """An argument and a result that the caller and the callee promise to extend."""
    name, how, parameter = b.symbol("function"), b.one_of("signext zeroext"), Value(type, "%number")

    def passing(argument: Value) -> str:
        return f"spir_func {how} {type} {name}({OUT}, {IN}, {type} {how} {argument.name})"

    with b.inside(f"define internal {passing(parameter)} noinline"), b.scope(parameter, inherit=False):
        b.observe(parameter)
        b.do(f"ret {_mix(b, parameter)}")
    return b.emit(type, f"call {passing(b.value(type))}")


def indirect_call(b: Builder, type: Type) -> Value:
    # Intel's vectorizer crashes on a struct that is returned under a branch, and a value in parts becomes one.
    is_whole = isinstance(type, Scalar) and type.bits <= 64
    first, second = (Value(PRIVATE, _function(b, type, [type], b.chance(0.7) and is_whole)) for _ in range(2))
    form = b.one_of("select select table slot alias")
    if form == "table":
        pair = Value(Array(2, PRIVATE), f"[{first}, {second}]")
        table = places.variable(b, b.rng.choice([PRIVATE, GLOBAL, CONSTANT]), "constant", pair, pair)
        return _call(b, b.load(PRIVATE, places.address(b, PRIVATE, table, b.below(I32, 2)), 8).name, [type])
    if form == "alias":
        name = b.symbol("alias")
        b.define(f"{name} = internal alias {type} ({listed([GLOBAL, GLOBAL, type])}), {first}")
        first = Value(PRIVATE, name)
    callee = b.select(b.condition(), first, second)
    if form == "slot":
        b.store(callee, slot := places.alloca(b, PRIVATE), 8)
        callee = b.load(PRIVATE, slot, 8)
    return _call(b, callee.name, [type])
