"""Debug info as clang writes it."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import spirvgen
from tests.selection.debug_info.described import FULL, Described
from tests.support import compile_ir, compile_opencl
from tools import clang, module_checks
from tools.drivers import Launch

SOURCE = (Path(__file__).parent / "program.cl").read_text()
VARIANTS = [("CL1.2", "O0"), ("CL1.2", "O2"), ("clc++2021", "O0"), ("clc++2021", "O2")]


@cache
def ir(standard="CL1.2", level="O0", debug="-g"):
    return clang.emit_llvm(SOURCE, level=level, options=[debug, f"-cl-std={standard}"])


@cache
def full(*variant):
    result = compile_ir(ir(*variant), FULL)
    assert not result.warnings
    return result


@cache
def described(*variant):
    return Described(full(*variant).binary)


def line_of(text):
    return SOURCE[: SOURCE.index(text)].count("\n") + 1


def blend(values):
    def one(i, x):
        squares = x * x + 4 + values[3 - i] ** 2 + 2
        prime = [[2, 3, 5], [7, 11, 13]][x > 10][i % 3]
        return (-1 if x & 1 else 1) * squares + prime + x + 2 * x + (int(np.float32(x).view(np.uint32)) >> 23)

    return [one(i, x) for i, x in enumerate(values)]


@pytest.mark.parametrize(
    ("variant", "target"),
    [(("CL1.2", "O2", "-g0"), None), (VARIANTS[1], None), (VARIANTS[1], FULL), (VARIANTS[2], FULL)],
    ids=["none", "lines", "full", "full-c++"],
)
def test_a_kernel_computes_the_same(driver, variant, target):
    values = [3, 12, 7, 40]
    launch = Launch("blend", [np.zeros(4, np.int32), np.array(values, np.int32)], (4,), (4,))
    [[out, _]] = driver.run(compile_ir(ir(*variant), target).binary, [launch])
    assert out.tolist() == blend(values)


@pytest.mark.parametrize("variant", VARIANTS, ids="-".join)
def test_the_code_and_the_version_are_the_same(variant):
    stripped = compile_ir(ir(*variant), FULL, strip=True).binary
    assert described(*variant).code() == Described(stripped).code()
    assert full(*variant).binary[4:8] == stripped[4:8]


@pytest.mark.parametrize("variant", VARIANTS, ids="-".join)
def test_the_assembly_reads_back(variant):
    result = full(*variant)
    assert module_checks.reassemble(result.disassemble(), result.binary)[20:] == result.binary[20:]


def test_strip_leaves_what_a_module_without_debug_info_has():
    without = compile_ir(ir("CL1.2", "O0", "-g0"), strip=True).binary
    assert compile_ir(ir(), FULL, strip=True).binary == without
    assert not {"OpName", "OpString", "OpLine"} & {entry.op for entry in Described(without).entries}


def test_the_extension_is_declared_only_where_it_is_needed():
    assert described().all("OpExtension") == [("OpExtension", ('"SPV_KHR_non_semantic_info"',))]
    assert not Described(compile_ir(ir("CL1.2", "O0", "-g0"), FULL).binary).all("OpExtension")
    in_core = Described(compile_ir(ir(), spirvgen.Target(extensions=FULL.extensions, spirv_version="1.6")).binary)
    assert in_core.all("DebugFunction") and not in_core.all("OpExtension")


@pytest.mark.parametrize("environment", ["opencl1.2", "opencl2.2"])
def test_an_opencl_environment_takes_it(environment):
    target = spirvgen.Target(environment, extensions=FULL.extensions)
    result = compile_opencl("kernel void k(global int *out) { *out = 1; }", target, clang_options=["-g"])
    assert Described(result.binary).all("DebugValue")


def test_lines_need_no_extension():
    module = Described(compile_ir(ir()).binary)
    barrier = module.entries.index(module.all("OpControlBarrier")[0])
    file, line, column = next(entry for entry in module.entries[barrier::-1] if entry.op == "OpLine").operands
    assert (Path(file).name, int(line), int(column)) == ("<stdin>", line_of("barrier("), 5)
    assert not [entry for entry in module.entries if entry.op.startswith("Debug") or entry.op == "OpExtension"]


def test_nothing_parts_a_loop_hint_from_its_branch():
    ops = [entry.op for entry in described().entries]
    assert ops[ops.index("OpLoopMerge") + 1] == "OpBranchConditional"


def test_line_tables_have_scopes_but_no_variables():
    module = described("CL1.2", "O2", "-gline-tables-only")
    assert module.all("DebugInlinedAt") and not module.all("DebugLocalVariable")


@pytest.mark.parametrize(
    ("variable", "type"),
    [
        ("out", "int *5 restrict"),
        ("raw", "void volatile const *5"),
        ("i", "count=unsigned int"),
        ("sign", "Sign"),
        ("bits", "Bits{real@0: float, whole@0: uint=unsigned int}"),
        ("pair", "Pair{near@0: <4>float, far@256: [8]int}"),
        ("head", "Link{next@0: Link{} *7, value@64: int, low@96: uchar=unsigned char, high@104: uchar=unsigned char}"),
    ],
)
def test_types(variable, type):
    assert described().type_of(variable) == type


def test_enumerators():
    assert described().named("DebugTypeEnum", "Sign").operands[8:] == (2**32 - 1, "MINUS", 1, "PLUS")


def test_classes():
    module = described("clc++2021", "O0")
    assert module.type_of("box") == "Box<int>{@0: Base{base@0: int}, side@32: Side{length@0: int}}"
    method = module.named("DebugFunction", "area")
    box = method[5]
    assert (box[0], box[5][4], method[9].op) == ("Box<int>", "shapes", "DebugFunctionDeclaration")


def test_global_variables():
    primes, shared = (described().named("DebugGlobalVariable", name) for name in ("primes", "shared"))
    assert (primes[3], primes[5].op, primes[7][1]) == (line_of("primes["), "DebugCompilationUnit", "UniformConstant")
    assert (shared[3], shared[5].op, shared[7][1]) == (line_of("shared["), "DebugFunction", "Workgroup")


def test_each_variable_is_declared_in_its_scope():
    declared = {entry[0][0]: entry for entry in described().all("DebugDeclare")}
    assert set(declared) >= {"x", "link", "total", "term", "pair", "out", "i", "tail", "sign", "bits", "is_big"}
    assert {entry[1].op for entry in described().all("DebugDeclare")} == {"OpVariable", "OpFunctionParameter"}
    assert declared["term"][0][5].op == "DebugLexicalBlock"
    assert declared["total"][0][5][0] == "sum_of_squares"


def test_values_follow_builtins_and_expansions():
    values = [(entry[0][0], getattr(entry[1], "op", None)) for entry in described("CL1.2", "O2").all("DebugValue")]
    assert {("i", "OpUConvert"), ("x", "OpLoad"), ("out", "OpFunctionParameter"), ("term", "OpIMul")} <= set(values)


def test_inlined_code_names_each_call():
    scope = next(one for one in described("CL1.2", "O2").all("DebugScope") if one[0][0] == "square")
    assert (scope[1][0], scope[1][2][0]) == (line_of("square(link"), line_of("sum_of_squares(&head"))


def test_a_kernel_is_an_entry_point_of_its_unit():
    [(function, unit, producer, _)] = [entry.operands for entry in described().all("DebugEntryPoint")]
    assert (function[0], unit[3], "clang" in producer) == ("blend", 3, True)


def test_a_module_without_debug_info_imports_none_of_the_work():
    program = "import sys, spirvgen; spirvgen.compile('define void @f() {ret void}'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in modules if name.startswith("spirvgen.selection.debug_info.")] in (
        [],
        ["spirvgen.selection.debug_info.stage"],
    )
