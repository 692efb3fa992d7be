"""The demangler: by example, against what clang mangles, and on damaged names."""

import random
import re

import pytest

from spirvgen.dialects.itanium import CType, demangle
from tools import clang

INT, FLOAT4, ORDER = CType("int"), CType("float", 4), CType("memory_order")


def pointer(pointee, space=0):
    return CType("*", pointee=pointee._replace(space=space))


EXAMPLES = {
    "_Z12get_work_dimv": ("get_work_dim", ()),
    "_Z3maxii.1": ("max", (INT, INT)),
    "_Z5fractDv4_fPU3AS1S_": ("fract", (FLOAT4, pointer(FLOAT4, 1))),
    "_Z1fPU8CLglobalKi": ("f", (pointer(INT, 1),)),
    "_Z1fPKU3AS2i": ("f", (pointer(INT, 2),)),
    "_Z1fPU3AS4VU7_Atomici": ("f", (pointer(INT, 4),)),
    "_Z1fPi12memory_orderS0_": ("f", (pointer(INT), ORDER, ORDER)),
    "_Z1fPi12memory_orderS1_": ("f", (pointer(INT), ORDER, ORDER)),  # clang counts `private int` too
    "_Z6printfPU3AS2Kcz": ("printf", (pointer(CType("char"), 2), CType("..."))),
    "_ZN4sycl3absEi": ("sycl::abs", (INT,)),
    "_ZSt3absi": ("std::abs", (INT,)),
    "_Z3maxIDv4_fET_S1_S1_": ("max", (FLOAT4, FLOAT4)),
    "_Z1fDF16_Dhu6__bf16": ("f", (CType("half"), CType("half"), CType("__bf16"))),
}


@pytest.mark.parametrize("symbol", EXAMPLES)
def test_examples(symbol):
    assert demangle(symbol) == EXAMPLES[symbol]


@pytest.mark.parametrize(
    "symbol", ["max", "_Z", "_Z3max", "_Z9maxi", "_Z1fS_", "_Z1fT_", "_Z1fDv4", "_Z1fP", "_Z1f" + "P" * 4000 + "i"]
)
def test_malformed_names(symbol):
    assert demangle(symbol) is None


SCALARS = {name: name for name in ("char", "short", "int", "long", "float", "double")}
SCALARS |= {f"u{name}": f"unsigned {name}" for name in ("char", "short", "int", "long")}


def random_parameter(chance):
    """Its spelling in OpenCL C, and what the demangler should make of it. Few kinds, so that many repeat."""
    scalar, lanes = chance.choice(list(SCALARS)[:: chance.choice([1, 5])]), chance.choice([1, 1, 3, 16])
    text, type = f"{scalar}{lanes if lanes > 1 else ''}", CType(SCALARS[scalar], lanes)
    while chance.random() < 0.4:
        space, name = chance.choice([(1, "global"), (3, "local"), (4, "generic")])
        text, type = f"{text} {name} {chance.choice(['', 'const', 'const volatile'])} *", pointer(type, space)
    return text, type


def test_agrees_with_clang():
    chance = random.Random(1)
    functions = [[random_parameter(chance) for _ in range(chance.randint(1, 14))] for _ in range(300)]
    source = "\n".join(
        f"__attribute__((overloadable)) void f{number}({', '.join(f'{t} a{i}' for i, (t, _) in enumerate(one))}) {{}}"
        for number, one in enumerate(functions)
    )
    symbols = re.findall(r"@(_Z\w+)\(", clang.emit_llvm(source, level="O0", options=["-cl-std=CL2.0"]).decode())
    expected = [(f"f{number}", tuple(type for _, type in one)) for number, one in enumerate(functions)]
    assert list(map(demangle, symbols)) == expected


def damaged(chance):
    letters = list(chance.choice(list(EXAMPLES)))
    for _ in range(chance.randint(1, 4)):
        start, donor = chance.randrange(2, len(letters) + 1), chance.choice([*EXAMPLES, "0919NIEJLSTDPUFA_é٣"])
        offset = chance.randrange(len(donor))
        letters[start : start + chance.randint(0, 2)] = donor[offset : offset + chance.randint(0, 5)]
    return "".join(letters)


def test_damaged_names_raise_nothing():
    chance = random.Random(2)
    found = [demangle(damaged(chance)) for _ in range(3000)]
    types = [(one.pointee or one).ir_type for signature in filter(None, found) for one in signature.parameters]
    assert None in found and any(types)
