"""The reader, against LLVM's own view of a module and against values that a generator knows."""

import contextlib
import random
import struct
from pathlib import Path

import pytest

import spirvgen
from spirvgen.driver.job import Options
from spirvgen.driver.pipeline import start_job
from spirvgen.frontend.llvm import syntax
from spirvgen.frontend.llvm.reader import read_module
from spirvgen.frontend.llvm.source import parse_with_llvm
from spirvgen.ir.constants import members
from spirvgen.ir.metadata import Reference
from spirvgen.ir.ops import Atomic
from spirvgen.ir.printer import print_module
from spirvgen.ir.values import INBOUNDS, NONTEMPORAL, NSW, NUW, VOLATILE, Null, Scalar
from tools.fuzzers import mutations

EVERYTHING = Path(__file__).parent / "everything.ll"


def as_printed(source):
    job = start_job(source, spirvgen.Target(), Options())
    parse_with_llvm(job)
    assert not job.diagnostics.warnings
    return job.input.text


@pytest.fixture(scope="module")
def everything():
    return read_module(as_printed(EVERYTHING))


def test_every_form_is_read_as_llvm_reads_it():
    mutations.check_reader(as_printed(EVERYTHING))


# Each pair of lines looks alike once names are cut out, but for what only seems to be a name.
LOOKALIKES = """
%0 = type { i32, i64 }
%pair = type { i8, i16 }
%other = type { i64, i8 }
define void @f(ptr %p, i32 %pair, i32 %"a b") {
  %1 = getelementptr %pair, ptr %p, i32 %"a b", i32 1
  %2 = getelementptr %other, ptr %p, i32 %"a b", i32 1
  %3 = getelementptr %0, ptr %p, i32 %pair, i32 1
  %4 = getelementptr %0, ptr %p, i32 %"a b", i32 1
  call void asm "mov %a", "r"(i32 %"a b")
  call void asm "mov %b", "r"(i32 %"a b")
  call void asm "x, !dbg !1 %", "r"(ptr %1)
  call void asm "x, !dbg !2 %", "i"(ptr %1)
  call void asm "x, !dbg !1", "r"(ptr %1)
  call void asm "x, !dbg !2", "r"(ptr %1)
  br label %other
other:
  ret void
}
"""


def contents(module):
    """All that was read, with each value of a function as its number there."""
    found = [print_module(module)]
    for function in module.definitions():
        instructions = function.instructions()
        numbers = {value: number for number, value in enumerate([*function.arguments, *function.blocks, *instructions])}
        for one in instructions:
            uses = [numbers.get(used, getattr(used, "text", None)) for used in (*one.operands, *one.blocks)]
            found.append(
                (
                    one.op,
                    one.name,
                    one.type,
                    one.payload,
                    one.flags,
                    one.align,
                    one.origin,
                    one.attachments,
                    one.location,
                    uses,
                )
            )
    return found


@pytest.mark.parametrize("folder", ["frontend", "dialects", "files"])
def test_reusing_shapes_reads_the_same_as_parsing_each_line(folder):
    compared = 0
    for source in [LOOKALIKES, *sorted((Path(__file__).parent.parent / folder).rglob("*.ll"))]:
        with contextlib.suppress(spirvgen.CompileError):  # some files are there to be refused
            job = start_job(source, spirvgen.Target(), Options())
            parse_with_llvm(job)
            assert contents(read_module(job.input.text)) == contents(read_module(job.input.text, reuses_shapes=False))
            compared += 1
    assert compared > 2


def test_lookalike_lines_stay_apart():
    instructions = read_module(as_printed(LOOKALIKES)).functions[0].instructions()
    assert [one.payload.name for one in instructions[:4]] == ["pair", "other", "0", "0"]
    assert [one.operands[1].name for one in instructions[:4]] == ["a b", "a b", "pair", "a b"]
    assert len({one.operands[0].text for one in instructions[4:10]}) == 6


def test_splitting_a_line_finds_the_same_tokens_as_the_pattern():
    for line in as_printed(EVERYTHING).split("\n"):
        if line[:1] in ("@", "d", "a", "!", "%", " ") and ";" not in line:
            assert syntax.tokens_of(line) == syntax.TOKEN.findall(line)


def test_what_llvms_api_hides(everything):
    named = {one.name: one for function in everything.functions for one in function.instructions()}
    assert named["add"].flags == NUW | NSW
    assert named["add"].operands[1].signed == -1
    assert (named["a"].align, named["a"].type.space, named["a"].payload.name) == (64, 5, "plain")
    assert named["d"].flags == VOLATILE | NONTEMPORAL
    assert (named["e"].payload, named["e"].flags) == (Atomic("acquire", 'a, "b'), VOLATILE)
    assert named["f"].payload == Atomic("acq_rel", "x", "", "monotonic")
    assert named["g"].payload.operation == "usub_sat"
    assert named["j"].flags == INBOUNDS
    assert [block.name for block in named["phi"].blocks] == ["", "", "label", "a\nb", "there"]
    assert named["phi"].operands[-1] is named["next"]


def test_symbols(everything):
    variables = {one.name: one for one in everything.variables}
    assert (variables["a b"].linkage, variables["a b"].align, variables["a b"].type.space) == ("weak_odr", 8, 1)
    assert variables["0"].initializer.data == b'"\\;\0'
    assert variables["outside"].initializer is variables["maybe"].initializer is None
    assert [one.bits for one in variables["floats"].initializer.operands[:3]] == [0x3C00, 0x3F80, 0x7FC00001]
    assert [alias.type.space for alias in everything.aliases] == [0, 0, 1, 0, 0]
    variadic = next(one for one in everything.functions if one.name == "variadic")
    assert variadic.variadic
    assert variadic.attributes["key"] == '{ "'


def test_metadata(everything):
    metadata = everything.metadata
    nodes = {node.kind: node for name in metadata.texts for node in [metadata.resolve(Reference(name))]}
    assert nodes["DIEnumerator"].fields["value"] == -(1 << 127)
    assert nodes["DIFile"].fields["filename"] == "a: b.c"
    assert nodes["DISubprogram"].fields["flags"] == "DIFlagArtificial DIFlagPrototyped"
    assert nodes["GenericDINode"].fields["operands"].items[1:] == (None, "s")


def random_number(rng, type):
    """Its text, and its bits."""
    if type[0] == "i":
        bits = rng.getrandbits(int(type[1:]))
        return str(bits), bits
    if type in ("half", "bfloat"):
        bits = rng.getrandbits(16)
        return f"0x{'H' if type == 'half' else 'R'}{bits:04X}", bits
    size, code = (4, ">f") if type == "float" else (8, ">d")
    # LLVM prints a short decimal where that is exact.
    raw = rng.choice([rng.randbytes(size), struct.pack(code, rng.randint(-999, 999) / 8), bytes(size - 1) + b"\3"])
    (number,) = struct.unpack(code, raw)
    return (f"0x{struct.pack('>d', number).hex()}", int.from_bytes(raw)) if number == number else ("0.0", 0)


def random_constant(rng, depth):
    """Its type, its text, and its bits as nested lists."""
    kind = rng.choice(["number", "row", "row", "struct"]) if depth else "number"
    type = rng.choice(["i1", "i8", "i8", "i33", "i64", "i200", "half", "bfloat", "float", "double"])
    if kind == "number":
        return type, *random_number(rng, type)
    if kind == "row":
        items = [(type, *random_number(rng, type)) for _ in range(rng.randint(1, 3))] * rng.randint(1, 2)
        left, right = rng.choice(["[]", "<>"])
        inside = f"{len(items)} x {type}"
    else:
        items = [random_constant(rng, depth - 1) for _ in range(rng.randint(0, 3))]
        left, right = rng.choice([("{", "}"), ("<{", "}>")])
        inside = ", ".join(item[0] for item in items)
    text = ", ".join(f"{item[0]} {item[1]}" for item in items)
    return left + inside + right, left + text + right, [item[2] for item in items]


def bits_of(constant):
    assert not isinstance(constant, Null) or constant.type.text[0] in "<[{"
    return constant.bits if isinstance(constant, Scalar) else [bits_of(member) for member in members(constant)]


@pytest.mark.parametrize("seed", range(3))
def test_random_constants_and_names_come_back(seed):
    rng = random.Random(seed)
    alphabet = b'"\\,;=(){}<>[] \n\t%@!#:.a7\xff\xc3\xa9'
    names = [bytes(rng.choices(alphabet, k=rng.randint(1, 6))) + b"-%d" % count for count in range(200)]
    constants = [random_constant(rng, 3) for _ in names]
    escaped = ["".join(f"\\{byte:02X}" for byte in name) for name in names]
    lines = [f'@"{name}" = global {type} {text}' for name, (type, text, _) in zip(escaped, constants, strict=True)]
    variables = read_module(as_printed("\n".join(lines))).variables
    assert [variable.name.encode(errors="surrogateescape") for variable in variables] == names
    assert [bits_of(variable.initializer) for variable in variables] == [bits for _, _, bits in constants]


def test_mutants_get_a_module_or_a_plain_error():
    seeds = [EVERYTHING.read_bytes(), (Path(__file__).parent / "releases/clang-19.ll").read_bytes()]
    mutants = [mutations.mutate(seeds[number % 2], random.Random(number)) for number in range(40)]
    assert {"module", "syntax", "unsupported"} <= {mutations.examine(mutant, validate=False) for mutant in mutants}


def test_for_kernels_only_the_bodies_that_may_be_reached_are_read():
    functions = ["called", '"called twice over"', "in_table", "aliased", "annotated", "unused", "called_by_unused"]
    calls = {"called": '"called twice over"', "unused": "called_by_unused"}
    text = """
    @text = constant [1 x i8] c"@"
    @table = global ptr @in_table
    @other = alias void (), ptr @aliased
    define spir_kernel void @k() { call void asm "@", ""() call void @called() ret void }
    !named = !{!0}
    !0 = !{!"@", ptr @annotated}
    """
    for name in functions:
        text += f"define void @{name}() {{ {f'call void @{calls[name]}()' if name in calls else ''} ret void }}\n"
    module = read_module(as_printed(text), for_kernels=True)
    left_out = [one.name for one in module.functions if one.instructions()[-1].op == "unreachable"]
    assert left_out == ["unused", "called_by_unused"]
