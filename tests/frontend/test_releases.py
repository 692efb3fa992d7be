"""IR from other releases of LLVM, as text and as bitcode."""

import random
import re
import struct
from pathlib import Path

import numpy as np
import pytest

import spirvgen
from spirvgen.frontend.llvm.compat import bitcode
from spirvgen.frontend.llvm.compat.bitstream import Block, Record, read_blocks, write_blocks
from spirvgen.frontend.llvm.compat.respelling import drop_debug_info, respell
from spirvgen.frontend.llvm.compat.typed_handles import HandleSpaces
from tests.samples import GOOD, kernel
from tests.support import compile_ir, compile_opencl
from tools import clang

RELEASES = Path(__file__).parent / "releases"


def constants_and_handles(result):
    """Without ids, which differ. Each release orders and optimizes the code in its own way."""
    pattern = r"OpConstant %\S+ (\S*[.p]\S*)|(OpType(?:Image|Sampler|Event).*)"
    return {re.sub(r"%\S+", "", "".join(found)) for found in re.findall(pattern, result.disassemble())}


@pytest.fixture(scope="module")
def from_clang_22():
    return compile_opencl((RELEASES / "kernel.cl").read_text(), triple="spir64", clang_options=["-cl-std=CL2.0"])


@pytest.mark.parametrize("release", [15, 19, 23])
def test_each_release_gives_one_module_from_text_and_bitcode(release, from_clang_22):
    from_text, from_bitcode = (compile_ir(RELEASES / f"clang-{release}.{kind}") for kind in ("ll", "bc"))
    assert from_text.binary == from_bitcode.binary
    assert from_text.warnings == from_bitcode.warnings == ()
    assert constants_and_handles(from_text) == constants_and_handles(from_clang_22)
    assert len(constants_and_handles(from_text)) > 15
    kinds = [argument.kind for argument in from_text.kernels["handles"].arguments]
    assert kinds == ["image", "sampler", "image", "buffer", "local"]
    assert from_text.reflection.imports == ()


def test_handles_in_typed_pointers_survive_the_optimizer():
    result = compile_ir(RELEASES / "clang-15.bc", opt_level=2)
    assert result.kernels["handles"].arguments[2].image_type == "2d_array"


@pytest.mark.parametrize(
    ("name", "type"),
    [
        ("opencl.image1d_buffer_rw_t", 'target("spirv.Image", void, 5, 0, 0, 0, 0, 0, 2)'),
        ("opencl.image2d_array_msaa_depth_ro_t.3", 'target("spirv.Image", void, 1, 1, 1, 1, 0, 0, 0)'),
        ("spirv.SampledImage._float_2_0_0_0_0_0_0", 'target("spirv.SampledImage", float, 2, 0, 0, 0, 0, 0, 0)'),
        ("opencl.pipe_wo_t", 'target("spirv.Pipe", 1)'),
        ("opencl.event_t", 'target("spirv.Event")'),
        ("opencl.block_t", "None"),
        ("spirv.Image._what", "None"),
    ],
)
def test_the_names_of_handles(name, type):
    handles = HandleSpaces()
    space = handles.space_for(name)
    assert str(handles.types.get(space)) == type


def test_decimals_round_as_numpy_rounds_them():
    rng = random.Random(1)
    for _ in range(500):
        single = np.uint32(rng.getrandbits(32)).view(np.float32)
        half = np.uint16(rng.getrandbits(16)).view(np.float16)
        if np.isfinite(single) and np.isfinite(half):
            text = f"fadd float %x, {float(single):.8e} half {float(half):.4e}"
            as_double = struct.pack(">d", single).hex().upper()
            assert respell(text) == f"fadd float %x, 0x{as_double} half 0xH{half.view(np.uint16):04X}"


def test_a_decimal_is_not_rounded_twice():
    assert respell("half 1.00048828125000000000001") == "half 0xH3C01"


def test_strings_comments_and_names_are_not_respelled():
    text = '@float.1.5 = c"float 0.1 !dbg !1 noipa " ; float +inf, !dbg !2\n'
    assert respell(text) == drop_debug_info(text) == text


def test_an_old_inrange_is_dropped():
    text = "@a = addrspace(1) global [4 x i8] zeroinitializer\n@b = addrspace(1) global ptr addrspace(1) "
    text += "getelementptr ([4 x i8], ptr addrspace(1) @a, i32 0, inrange i32 2)"
    assert compile_ir(text).binary == compile_ir(text.replace("inrange", "")).binary


def test_bitcode_as_old_as_libdevices_is_left_alone():
    identification, *rest = read_blocks((RELEASES / "clang-15.bc").read_bytes()[4:])
    old = b"BC\xc0\xde" + write_blocks([identification.holding([Record(1, [*b"LLVM3.8.0"])]), *rest])
    assert bitcode.adapt(old, HandleSpaces()) == old


def test_a_float_that_is_too_large_is_refused():
    with pytest.raises(spirvgen.CompileError, match="floating point constant invalid"):
        spirvgen.compile(kernel("store float 1.0e50, ptr addrspace(1) %p"))


MATRIX = """typedef float matrix __attribute__((matrix_type(3, 3)));
kernel void k(global float *c, local float *a, constant float *b) {
  matrix product = __builtin_matrix_column_major_load(a, 3, 3, 4) * __builtin_matrix_column_major_load(b, 3, 3, 3);
  __builtin_matrix_column_major_store(product, c, 3);
}"""


@pytest.mark.parametrize("opt_level", [0, 2])
def test_matrix_accesses_load_in_any_address_space(opt_level):
    options = ["-fenable-matrix", "-Xclang", "-disable-llvm-passes"]
    sources = [clang.emit_llvm(MATRIX, options=options, bitcode=is_bitcode) for is_bitcode in (False, True)]
    from_text, from_bitcode = (compile_ir(source, opt_level=opt_level) for source in sources)
    assert opt_level or from_text.binary == from_bitcode.binary  # the optimizer infers less of variadic calls
    assert from_text.disassemble().count("OpFMul") == from_bitcode.disassemble().count("OpFMul") > 0
    assert from_text.reflection.imports == from_bitcode.reflection.imports == ()


def test_the_bitstream_reads_what_it_writes():
    rng = random.Random(2)
    records = [
        Record(rng.randrange(100), [rng.getrandbits(rng.randrange(65)) for _ in range(rng.randrange(9))], blob)
        for blob in [None, None, b"", b"abcde"] * 3
    ]
    entries = [*records, Block(9, 3, b"\0\0\0\0"), *records]
    (block,) = read_blocks(write_blocks([Block(8, 2, b"").holding(entries)]))
    assert block.entries() == entries


def test_damaged_bitcode_never_upsets_the_editor():
    rng, whole = random.Random(3), (RELEASES / "clang-23.bc").read_bytes()
    for _ in range(40):
        damaged = bytearray(whole[: rng.choice([len(whole), rng.randrange(8, len(whole))])])
        damaged[rng.randrange(4, len(damaged))] ^= 1 << rng.randrange(8)
        assert bitcode.adapt(bytes(damaged), HandleSpaces()).startswith(b"BC")
        assert bitcode.loosen_matrix_accesses(bytes(damaged)) == damaged


BROKEN_DEBUG_INFO = GOOD.replace("%x, 7", "%x, 7, !dbg !1") + (
    '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n'
    '!1 = !DILocation(line: 1, scope: !2)\n!2 = !DIFile(filename: "a (1).c",\n  directory: "")\n'
)


@pytest.mark.parametrize(
    "text", [BROKEN_DEBUG_INFO, BROKEN_DEBUG_INFO.replace("line:", "from_the_future:")], ids=["verifier", "parser"]
)
def test_broken_debug_info_is_dropped_with_a_warning(text):
    result = compile_ir(text)
    assert [warning.code for warning in result.warnings] == ["debug-info"]
    assert result.binary == compile_ir(GOOD).binary


def test_broken_debug_info_is_dropped_from_bitcode():
    def with_wrong_tags(nodes):
        return [
            one._replace(operands=[0, 1, *one.operands[2:]]) if one.code == bitcode._BASIC_TYPE else one
            for one in nodes
        ]

    blocks = read_blocks((RELEASES / "clang-19.bc").read_bytes()[4:])
    result = compile_ir(bitcode._edited(blocks, {bitcode._METADATA: with_wrong_tags}))
    assert [warning.code for warning in result.warnings] == ["debug-info"]


def test_broken_debug_info_hides_no_other_error():
    with pytest.raises(spirvgen.CompileError) as raised:
        spirvgen.compile(BROKEN_DEBUG_INFO.replace("add i32 %x", "add i32 %y"))
    assert [(one.code, one.line) for one in raised.value.diagnostics] == [("invalid-ir", 4)]
