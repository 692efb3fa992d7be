"""What we encode and disassemble, spirv-as turns back into the same words. The modules need not be valid for that."""

import random

import pytest

from spirvgen import Target
from spirvgen.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, int_type
from spirvgen.spirv import grammar
from spirvgen.spirv.disassembler import disassemble
from spirvgen.spirv.encoder import encode
from spirvgen.spirv.registry import Registry
from spirvgen.spirv.requirements import Requirements
from spirvgen.spirv.sections import Sections, append, number_words
from tools import module_checks

# The literals of these depend on other instructions, so they have tests of their own.
LEFT_OUT = {"OpConstant", "OpSpecConstant", "OpSwitch", "OpSpecConstantOp", "OpTypeInt", "OpTypeFloat"}
LEFT_OUT |= {"OpExtInst", "OpExtInstWithForwardRefsKHR", "OpExtInstImport", "OpExtension"}
# Only shaders have these. spirv-as refuses their masks if two bits are set, or none.
LEFT_OUT |= {"OpCooperativeMatrixLoadTensorNV", "OpCooperativeMatrixStoreTensorNV", "OpCooperativeMatrixReduceNV"}
ODD_STRINGS = ["", " ", '"', "\\", '\\"', "a\nb", "\r\t", "; no comment", "%1 = OpNop", "é€😀", "\x01\x7f", "x" * 4099]


@pytest.fixture
def sections():
    return Sections(Requirements(Target(extensions=["all"], spirv_version="1.6").limits_for("")), keep_names=True)


def assert_round_trip(sections):
    binary = encode(sections)
    again = module_checks.reassemble(disassemble(binary), binary)
    assert disassemble(again).splitlines()[3:] == disassemble(binary).splitlines()[3:]  # past the header
    assert again[20:] == binary[20:]


def random_operands(rng, sections, kinds):
    for kind in kinds:
        count = rng.randrange(3) if kind[-1] == "*" else rng.randrange(2) if kind[-1] == "?" else 1
        if not count:
            return
        for _ in range(count):
            yield from random_operand(rng, sections, kind.rstrip("*?"))


def random_operand(rng, sections, kind):
    category = grammar.CATEGORIES[kind]
    if " " in category:
        yield from random_operands(rng, sections, category.split())
    elif category == "Id":
        yield sections.new_id()
    elif category == "Literal":
        yield rng.choice(ODD_STRINGS[:-1]) if kind == "LiteralString" else rng.getrandbits(rng.choice([3, 32]))
    else:
        known = grammar.entries(kind)
        is_mask = category == "BitEnum"
        chosen = [one for one in known if one.number.bit_count() == 1 and rng.random() < 0.3] if is_mask else []
        chosen = sorted(chosen, key=lambda one: one.number) if is_mask else [rng.choice(known)]
        yield sum(one.number for one in chosen)
        for enumerant in chosen:
            yield from random_operands(rng, sections, enumerant.operands)


@pytest.mark.parametrize("seed", range(5))
def test_every_instruction_with_random_operands(sections, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(sections.requirements, "require", grammar.get)  # shaders' instructions too
    for entry in grammar.entries("Op"):
        for _ in range(100 if entry.name in ("OpDecorate", "OpExecutionMode") else entry.name not in LEFT_OUT):
            sections.emit(sections.definitions, entry.name, *list(random_operands(rng, sections, entry.operands)))
    assert_round_trip(sections)


@pytest.mark.parametrize("name", ["OpenCL.std", "NonSemantic.Shader.DebugInfo.100"])
def test_every_extended_instruction(sections, name):
    rng = random.Random(name)
    for entry in grammar.entries(name):
        head = [sections.new_id(), sections.new_id(), sections.instruction_set(name), entry.number]
        append(sections.globals, grammar.opcode("OpExtInst"), [*head, *random_operands(rng, sections, entry.operands)])
    assert_round_trip(sections)


@pytest.mark.parametrize("format", [HALF, BFLOAT, FLOAT, DOUBLE], ids=str)
def test_floats(sections, format):
    rng, registry, one = random.Random(format.text), Registry(sections), 1 << format.fraction_bits
    edges = [0, 1, one - 1, one, format.infinity - 1, format.infinity, format.infinity + 1, format.quiet_nan]
    for _ in range(500):
        fraction = rng.getrandbits(format.fraction_bits)
        edges += [fraction, format.infinity | fraction, rng.getrandbits(format.bits - 1)]
    for bits in edges:
        registry.number(bits, format)
        registry.number(bits | format.sign_bit, format)
    assert_round_trip(sections)


@pytest.mark.parametrize("width", [2, 8, 16, 17, 32, 33, 64])
def test_integers_and_switches_on_them(sections, width):
    rng, registry = random.Random(width), Registry(sections)
    cases = [0, (1 << width) - 1, 1 << width - 1, *(rng.getrandbits(width) for _ in range(20))]
    ids = [registry.number(case, int_type(width)) for case in cases]
    targets = [word for case in cases for word in (*number_words(case, width), sections.new_id())]
    append(sections.definitions, grammar.opcode("OpSwitch"), [ids[0], sections.new_id(), *targets])
    assert_round_trip(sections)


def test_strings(sections):
    rng = random.Random(0)
    for text in ODD_STRINGS + ["".join(rng.choices(ODD_STRINGS[:-1], k=4)) for _ in range(200)]:
        sections.emit(sections.sources, "OpString", sections.new_id(), text)
    assert_round_trip(sections)
