"""Sources of every kind, files as people save them, what is given by mistake, and the limits."""

import gzip

import llvmlite.binding
import llvmlite.ir
import pytest

import spirvgen
from spirvgen.frontend import limits
from tests.samples import GOOD, kernel
from tests.support import compile_ir

COMMENTED = f"; héllo\n{GOOD}"


def refusal(source):
    with pytest.raises(spirvgen.CompileError) as raised:
        spirvgen.compile(source)
    assert type(raised.value) is spirvgen.CompileError
    return raised.value.diagnostics[0]


SAVED = {
    "bytes": COMMENTED.encode(),
    "bytearray": bytearray(COMMENTED.encode()),
    "memoryview": memoryview(COMMENTED.encode()),
    "str with a BOM": f"\ufeff{COMMENTED}",
    "CRLF": COMMENTED.replace("\n", "\r\n"),
    "CR": COMMENTED.replace("\n", "\r"),
    "no final newline": COMMENTED.rstrip(),
    "a layout in a comment": f'; target datalayout = "e-p:32:32"\n; target triple = "spirv32"\n{GOOD}',
    **{name: COMMENTED.encode(name) for name in ("utf-8-sig", "latin-1")},
    **{
        name: COMMENTED.encode(name)
        for bits in (16, 32)
        for name in (f"utf-{bits}", f"utf-{bits}-le", f"utf-{bits}-be")
    },
    "utf-16-be with a BOM": f"\ufeff{COMMENTED}".encode("utf-16-be"),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_is_saved_it_is_the_same_module(name):
    assert spirvgen.compile(SAVED[name]).binary == spirvgen.compile(GOOD).binary


def test_paths_bitcode_and_parsed_modules(tmp_path):
    expected = spirvgen.compile(GOOD).binary
    with llvmlite.binding.create_context() as context, llvmlite.binding.parse_assembly(GOOD, context) as module:
        before = str(module)
        (tmp_path / "bitcode, oddly named é.ll").write_bytes(module.as_bitcode())
        assert spirvgen.compile(module).binary == spirvgen.compile(module.as_bitcode()).binary == expected
        spirvgen.compile(module, opt_level=2)
        assert str(module) == before
    (tmp_path / "text.bc").write_text(GOOD)
    assert [spirvgen.compile(path).binary for path in tmp_path.iterdir()] == [expected] * 2


def test_a_module_that_llvmlite_builds():
    module = llvmlite.ir.Module()
    pointer = llvmlite.ir.IntType(32).as_pointer(1)
    function = llvmlite.ir.Function(module, llvmlite.ir.FunctionType(llvmlite.ir.VoidType(), [pointer]), "füll")
    function.calling_convention = "spir_kernel"
    builder = llvmlite.ir.IRBuilder(function.append_basic_block())
    builder.store(llvmlite.ir.IntType(32)(1), function.args[0])
    builder.ret_void()
    assert list(compile_ir(module).kernels) == ["füll"]


MISTAKES = {
    "is empty": b" \r\n",
    "NUL byte": GOOD + "\0" + GOOD,
    "begins as utf-16-le": GOOD.encode("utf-16-le")[:-1],
    "OpenCL C": "__kernel void k(__global int *p) { *p = 1; }",
    "CUDA": "__global__ void k(int *p) {}",
    "C source": "#include <stdio.h>\n",
    "SPIR-V module": b"\x03\x02\x23\x07" + bytes(16),
    "SPIR-V assembly": "; SPIR-V\n  OpCapability Kernel\n",
    "PTX": ".version 8.0\n",
    "archive": gzip.compress(GOOD.encode()),
    "machine code": b"\x7fELF\2\1",
    "name of a file": "kernels/saxpy.ll",
    "colour codes": f"\x1b[32m{GOOD}",
    "surrogate": f"; \ud800\n{GOOD}",
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_named(cause):
    diagnostic = refusal(MISTAKES[cause])
    assert diagnostic.code == "not-ir"
    assert cause in diagnostic.message


def test_files_that_cannot_be_read(tmp_path):
    assert [refusal(path).code for path in (tmp_path, tmp_path / "missing.ll", tmp_path / "\0")] == ["io"] * 3


def nested(depth):
    return kernel(before=f"@g = addrspace(1) global {'[1 x ' * depth}i8{']' * depth} zeroinitializer")


def named_chain(depth):
    types = "".join(
        f"%t{level + 1} = type {{%t{level}}}\n@g{level} = external global %t{level}\n" for level in range(depth)
    )
    return f"%t0 = type {{i8}}\n{types}"


PAST_A_LIMIT = {
    "type": (nested(limits.NESTING + 1), "100 levels"),
    "named types": (named_chain(limits.NESTING + 1), "100 levels"),
    "constant": (f"@g = global i64 {'sub (i64 1, i64 ' * 200}ptrtoint (ptr @g to i64){')' * 200}", "100 levels"),
    "vector": (kernel("%v = load <65537 x i8>, ptr addrspace(1) %p"), "65,536 lanes"),
    "integer": (kernel("%v = load i8193, ptr addrspace(1) %p"), "8,192 bits"),
    "split value": (kernel("store [100000000 x i33] zeroinitializer, ptr addrspace(1) %p"), "131,072 parts"),
    "parameters": (f"define void @f({', '.join(['i8'] * 256)}) {{ ret void }}", "SPIR-V allows 255"),
    "name": (f"@{'g' * 300_000} = addrspace(1) global i8 0", "SPIR-V allows 65535"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_limit_is_stated(name):
    source, words = PAST_A_LIMIT[name]
    diagnostic = refusal(source)
    assert diagnostic.code == "limit"
    assert words in diagnostic.message


def test_the_size_of_the_input_is_limited(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "INPUT_BYTES", len(GOOD) - 1)
    (tmp_path / "k.ll").write_text(GOOD)
    assert refusal(tmp_path / "k.ll").code == "limit"


def test_nesting_up_to_the_limit_is_fine():
    assert compile_ir(nested(limits.NESTING)).binary.count(b"\x1c\0\4\0") == limits.NESTING  # OpTypeArray


def test_a_large_zeroinitializer_costs_nothing():
    assert len(compile_ir("@g = addrspace(1) global [4000000000 x i32] zeroinitializer").binary) < 400


def test_a_library_whose_structs_would_change_their_layout_is_refused():
    def link(member):
        layout = 'target datalayout = "e-i64:64-i128:128-p3:32:32"'
        structs = f'%i128 = type opaque\n%"with i128" = type {{ i8, {member} }}'
        library = f'{layout}\n{structs}\n@g = global %"with i128" zeroinitializer\n@h = external global %i128'
        return compile_ir(GOOD, link=[library])

    assert link("[2 x <4 x float>], i64, double").kernels.keys() == {"k"}
    with pytest.raises(spirvgen.CompileError, match="has i128 in a struct"):
        link("i128")
    with pytest.raises(spirvgen.CompileError, match=r"has ptr addrspace\(3\) in a struct"):
        link("ptr addrspace(3)")
