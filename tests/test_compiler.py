"""`spirvgen.compile`: its options, linking, and what travels between processes."""

import json
import pickle
import subprocess

import numpy as np
import pytest

import spirvgen
from tests.samples import BAD, GOOD, TYPO, kernel
from tests.support import compile_ir
from tools import clang, toolchain
from tools.drivers import Launch


@pytest.mark.parametrize(
    "options",
    [
        *({"opt_level": 4}, {"opt_level": "2"}, {"opt_level": 2.0}, {"print_after": "selekt"}, {"entries": [1]}),
        *({"matrix_default_layout": "rows"}, {"fuse_matrix_tile_size": 0}, {"remarks": ["loops"]}),
        *({"target": "metal"}, {"target": ["opencl"]}, {"target": None}, {"link": [None]}, {"source": 3}),
    ],
    ids=str,
)
def test_a_wrong_option_is_a_usage_error(options):
    with pytest.raises(spirvgen.UsageError):
        spirvgen.compile(**{"source": GOOD, **options})


def test_targets_results_and_errors_pickle():
    target = spirvgen.Target(extensions=["SPV_KHR_bit_instructions"], spirv_version="1.2")
    result = spirvgen.compile(TYPO, target)
    assert pickle.loads(pickle.dumps((target, result))) == (target, result)
    for source in (BAD, None):
        with pytest.raises(spirvgen.CompileError) as raised:
            spirvgen.compile(source)
        copy = pickle.loads(pickle.dumps(raised.value))
        assert (type(copy), copy.diagnostics) == (type(raised.value), raised.value.diagnostics)


def test_names_stay_data():
    name = 'a"\n%1 = OpNop ; \\ 😀'
    result = compile_ir(GOOD.replace("@k", '@"a\\22\\0A%1 = OpNop ; \\5C 😀"'))
    assert [one["name"] for one in json.loads(result.reflection.to_json())["kernels"]] == [name]
    command = [toolchain.find("spirv-as"), "-", "-o", "-"]
    assert name.encode() + b"\0" in subprocess.check_output(command, input=result.disassemble().encode())


CALLER = kernel(
    "%x = load i32, ptr addrspace(1) %p\n%y = call i32 @outer(i32 %x)\nstore i32 %y, ptr addrspace(1) %p",
    "declare i32 @outer(i32)\ndefine i32 @own() { ret i32 100 }",
)
FIRST = """constant int table[] = {3, 5, 7};
int inner(int i) { return table[i]; }
int unused(int i) { return i; }
kernel void unused_kernel(global int *p) { *p = 0; }"""
SECOND = """@llvm.used = appending global [1 x ptr] [ptr @kept]
define i32 @kept() { ret i32 0 }
define i32 @inner(i32 %i) { ret i32 -1 }
define i32 @own() { ret i32 -1 }
define i32 @outer(i32 %i) {
  %a = call i32 @inner(i32 %i)
  %b = call i32 @own()
  %sum = add i32 %a, %b
  ret i32 %sum
}"""


@pytest.mark.parametrize("opt_level", [0, 2])
def test_libraries_give_what_is_used_and_the_first_definition_wins(opt_level, driver):
    result = compile_ir(
        CALLER, link=[clang.emit_llvm(FIRST, bitcode=True), SECOND], no_imports=True, opt_level=opt_level
    )
    assert list(result.kernels) == ["k"]
    assert not any(name in result.binary for name in (b"unused", b"kept"))
    assert result.disassemble().count("Export") == 1  # of `own`
    ((out,),) = driver.run(result.binary, [Launch("k", [np.array([2], np.int32)])])
    assert out[0] == 107


def test_an_error_in_a_library_names_it(tmp_path):
    (tmp_path / "library.ll").write_text("\ndefine what")
    for library, place in [(tmp_path / "library.ll", (str(tmp_path / "library.ll"), 2)), (b"", ("<library 1>", None))]:
        with pytest.raises(spirvgen.CompileError) as raised:
            spirvgen.compile(CALLER, link=library)
        assert [(one.file, one.line) for one in raised.value.diagnostics] == [place]


@pytest.mark.parametrize(
    "library",
    ['target datalayout = "e-p:32:32"', '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"abi", i32 2}'],
    ids=["pointer width", "module flags"],
)
def test_a_library_that_disagrees_with_the_module(library):
    with pytest.raises(spirvgen.CompileError, match=r"\[link\]"):
        spirvgen.compile(CALLER + '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"abi", i32 1}', link=[library])


def test_aliases_that_nest_too_deeply_are_a_limit():
    step = "@a{1} = internal alias i8, getelementptr (i8, ptr addrspace(1) @a{0}, i64 1)\n".format
    chain = "@a0 = addrspace(1) global [200 x i8] zeroinitializer\n" + "".join(step(n, n + 1) for n in range(101))
    with pytest.raises(spirvgen.CompileError, match="100 levels"):
        spirvgen.compile(chain)
    assert spirvgen.compile(chain.rpartition("@a101 =")[0]).binary
