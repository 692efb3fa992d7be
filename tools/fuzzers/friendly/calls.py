"""Calls. Random types seldom come near a valid call, so most start from the instruction's row and are then damaged."""

from __future__ import annotations

import random
from functools import cache

from spirvgen.dialects.spirv_friendly import notation
from spirvgen.dialects.spirv_friendly.signatures import rows_for
from spirvgen.ir.types import I1, I8, I32, I64, VOID, TargetType, Type, int_type, target_type, vector_type
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.spirv_signatures import OUTSIDE_THE_GRAMMAR
from tools.fuzzers.friendly.examples import EXAMPLES
from tools.fuzzers.friendly.kernels import NUMBERS, TYPES, Kernel, Operand, any_type

_FORMATS = {"FP16": 16, "BF16": 16, "E4M3": 8, "E5M2": 8, "E2M1": 4, "Int4": 4}
_SUFFIXES = ("_sat", "_rtz", "_sat_rte", "_rtp_rtn", "_Rint", "_x")
_POINTEES = ("i", "f", "v", "Dv4_f", "3Foo")


def _signatures(entry: grammar.Entry) -> list[str]:
    outside = OUTSIDE_THE_GRAMMAR.get(entry.name.removeprefix("Op"))
    return [outside[1]] if outside else [row[0] for row in rows_for(entry)]


def instructions() -> list[grammar.Entry]:
    model = grammar.get("Op", "OpNop")
    others = [
        model._replace(name=f"Op{name}", operands=tuple(row[0].split())) for name, row in OUTSIDE_THE_GRAMMAR.items()
    ]
    known = {one.name: one for one in (*grammar.entries("Op"), *grammar.entries("OpenCL.std"), *others)}
    return list(known.values())


def has_row(entry: grammar.Entry) -> bool:
    return bool(_signatures(entry))


@cache
def _fitting(choice: str, bound: tuple[tuple[str, Type], ...]) -> list[Type]:
    exact = notation.exactly(choice, dict(bound))
    return [exact] if exact else [type for type in (VOID, *TYPES) if notation.fits(choice, type, dict(bound))]


def _typed(chance: random.Random, words: list[notation.Word]) -> list[Type]:
    bound: dict[str, Type] = {}
    chosen: dict[int, Type] = {}
    for index, word in sorted(enumerate(words), key=lambda pair: not pair[1].variable):
        choice = chance.choice(word.choices)
        needed = tuple((name, type) for name, type in bound.items() if choice.partition(".")[0] == name)
        fitting = [any_type(chance)] if choice == "any" else _fitting(choice, needed)
        alike = [type for type in fitting if any(_is_alike(type, other) for other in chosen.values())]
        chosen[index] = chance.choice((chance.random() < 0.7 and alike) or fitting or TYPES)
        bound[word.variable] = chosen[index]
    return [chosen[index] for index in range(len(words))]


def _is_alike(one: Type, other: Type) -> bool:
    if isinstance(one, TargetType) and isinstance(other, TargetType):
        return (one.types, one.numbers[:3]) == (other.types, other.numbers[:3])
    return one.scalar is other.scalar


def _enumerants(chance: random.Random, kind: str) -> list[Operand]:
    entries, is_mask = grammar.entries(kind), grammar.CATEGORIES[kind] == "BitEnum"
    likely = [
        chance.choice(entries[: chance.choice((3, 8, 99))]) for _ in range(chance.choice((1, 1, 2)) if is_mask else 1)
    ]
    chosen = sorted(set(likely), key=lambda entry: entry.number)
    operands = [Operand(I32, sum(entry.number for entry in chosen))]
    for parameter in (parameter for entry in chosen for parameter in entry.operands):
        lane = chance.choice(_fitting("f32" if chance.random() < 0.6 else "i32", ()))
        type = chance.choice([lane, lane, vector_type(lane, 2), vector_type(lane, 3)]) if parameter == "IdRef" else I32
        operands += [Operand(type, chance.choice((2, 4, None) if parameter == "IdRef" else (2, 4)))]
    if kind == "ImageOperands" and len(operands) == 3 and chance.random() < 0.7:
        operands[2] = operands[1]
    return operands


def _operands(chance: random.Random, entry: grammar.Entry) -> tuple[Type, list[Operand]]:
    kinds = [grammar.kind(text) for text in entry.operands if not text.startswith("IdResult")]
    needed = sum(kind.is_needed for kind in kinds)
    kinds = kinds[: chance.randint(needed, len(kinds))] if chance.random() < 0.8 else kinds
    kinds += kinds[-1:] * chance.choice((0, 0, 1, 1, 3)) if kinds and kinds[-1].is_repeated else []
    fallback = "any(any)" if "IdResult" in entry.operands else "void(any)"
    result, *listed = notation.words_of(chance.choice(_signatures(entry) or [fallback]))
    count = sum(kind.name == "IdRef" for kind in kinds)
    words = [*listed, *listed[-1:] * count][:count]
    type, *types = _typed(chance, [result, *words])
    operands = []
    for kind in kinds:
        if kind.name == "IdRef":
            is_constant = words.pop(0).is_constant or chance.random() < 0.25
            operands.append(Operand(types.pop(0), chance.choice(NUMBERS[:9]) if is_constant else None))
        elif kind.name == "IdScope":
            operands.append(Operand(I32, chance.choice((1, 2, 3, 3, 3))))
        elif kind.name == "IdMemorySemantics":
            operands.append(Operand(I32, chance.choice((0, 2, 4, 8, 16)) | chance.choice((0, 0x100, 0x200, 0xB00))))
        elif kind.category in ("BitEnum", "ValueEnum"):
            operands += _enumerants(chance, kind.name)
        else:
            operands.append(Operand(I32, chance.choice((0, 1, type.lanes))))
    return type, operands


def near(chance: random.Random, type: Type) -> Type:
    """A type that differs in one respect, if there is one."""
    if isinstance(type, TargetType) and type.numbers:
        numbers, types = list(type.numbers), list(type.types)
        if chance.random() < 0.7:
            numbers[chance.randrange(len(numbers))] = chance.choice((0, 1, 2, 3, 4, 5, 6, 9))
        else:
            types = [chance.choice([VOID, *TYPES[:10], any_type(chance)])]
        return target_type(type.name, types, numbers[: chance.choice((99, 99, 99, -1))])
    others = [other for other in TYPES if other.bits and (other.scalar is type.scalar or other.lanes == type.lanes)]
    return chance.choice(others) if type.bits and others and chance.random() < 0.8 else any_type(chance)


def _damaged(chance: random.Random, type: Type, operands: list[Operand]) -> Type:
    at, way = chance.randrange(len(operands) or 1), chance.randrange(9 if operands else 3)
    if way == 0:
        operands.append(Operand(chance.choice((I32, any_type(chance))), chance.choice(NUMBERS)))
    elif way == 1:
        return near(chance, type) if chance.random() < 0.9 else VOID
    elif way == 2:  # the same change everywhere
        old = chance.choice([type, *(one.type for one in operands)])
        new = near(chance, old)
        operands[:] = [one._replace(type=new) if one.type is old else one for one in operands]
        return new if type is old else type
    elif way == 3:
        del operands[at]
    elif way < 6:
        operands[at] = operands[at]._replace(type=near(chance, operands[at].type))
    else:
        operands[at] = operands[at]._replace(
            constant=chance.choice((*NUMBERS, *[None, "undef"] * 5, "zeroinitializer"))
        )
    return type


def _kernel(chance: random.Random, name: str, type: Type, operands: list[Operand]) -> str:
    for _ in range(chance.choice((0, 0, 1, 1, 1, 2))):
        type = _damaged(chance, type, operands)
    name += chance.choice(_SUFFIXES) if chance.random() < (0.5 if "Convert" in name else 0.03) else ""
    if chance.random() < 0.3:
        codes = [f"P{chance.choice(_POINTEES)}" if one.type.text.startswith("ptr") else "i" for one in operands]
        name = f"_Z{len(name)}{name}{''.join(codes) or 'v'}"
    kernel = Kernel()
    kernel.keep(type, kernel.call(name, type, operands))
    return str(kernel)


def instruction_call(chance: random.Random, entry: grammar.Entry) -> str:
    name = f"__spirv_{entry.name.removeprefix('Op')}" if entry.table == "Op" else f"__spirv_ocl_{entry.name}"
    examples = EXAMPLES.get(entry.name.removeprefix("Op"))
    if examples and chance.random() < 0.7:
        type, *listed = chance.choice(examples)
        assert isinstance(type, Type)
        return _kernel(
            chance, name, type, [Operand(I32, one) if isinstance(one, int) else Operand(one) for one in listed]
        )
    return _kernel(chance, name, *_operands(chance, entry))


def builtin_read(chance: random.Random, entry: grammar.Entry) -> str:
    name = f"__spirv_BuiltIn{entry.name}"
    type = chance.choice([I32, I64, vector_type(I64, 3), vector_type(I32, 3), vector_type(I32, 4), any_type(chance)])
    if chance.random() < 0.5:
        return _kernel(chance, name, type, [Operand(I32, chance.choice((0, 2, 3, None)))] * (chance.random() < 0.4))
    kernel, space, read = Kernel(), chance.choice((0, 1, 2, 7)), chance.choice([type, type.scalar, near(chance, type)])
    kernel.around.append(f"@{name} = external addrspace({space}) constant {type}")
    kernel.keep(read, kernel.define(f"load {read}, ptr addrspace({space}) @{name}"))
    return str(kernel)


def small_float_call(chance: random.Random, _: object) -> str:
    source, result = chance.choices(list(_FORMATS), k=2)
    lanes, shape = chance.choice((1, 2, 4, 5, 8)), chance.choice([None, None, None, [3, 8, 8, 2]])

    def holder(format: str) -> Type:
        own = [type for type in TYPES if type.text == {"FP16": "half", "BF16": "bfloat"}.get(format)]
        lane = chance.choice([*own, *own, int_type(_FORMATS[format])])
        if shape:
            return target_type("spirv.CooperativeMatrixKHR", [lane], shape)
        return chance.choice([vector_type(lane, lanes) if lanes > 1 else lane] * 3 + [int_type(lane.bits * lanes)])

    name = f"__builtin_spirv_{chance.choice(('', 'Clamp'))}Convert{source}To{result}EXT"
    return _kernel(chance, name, holder(result), [Operand(holder(source))])


def composite_call(chance: random.Random, _: object) -> str:
    type = any_type(chance)
    members = getattr(type, "fields", None) or [getattr(type, "element", I8)] * getattr(type, "count", 1)
    name = chance.choice(("__spirv_SpecConstantComposite", "__spirv_CompositeConstruct"))
    return _kernel(chance, name, type, [Operand(one, chance.choice((1, None))) for one in members or [I1]])
