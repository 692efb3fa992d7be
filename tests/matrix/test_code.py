"""What the code looks like: its operations and its size."""

import pytest

import spirvgen
from tests.matrix.kernels import Kernel, operations
from tests.matrix.programs import POINTER
from tests.support import compile_ir

MOVES = ("OpVectorShuffle", "OpCompositeExtract", "OpCompositeConstruct", "OpCompositeInsert")


def count(kernel, *names, **options):
    found = operations(compile_ir(str(kernel), **options))
    return sum(found[name] for name in names)


@pytest.mark.parametrize("side", [4, 32])
def test_a_product_is_fused_only_when_it_may_be(side):
    plain = Kernel().product(side, side, side)
    assert count(plain, "fma", "mad") == 0
    assert "ContractionOff" in compile_ir(str(plain)).disassemble()
    assert count(Kernel().product(side, side, side, "reassoc nnan"), "fma", "mad") == 0
    for kernel, options in (
        (plain, {"matrix_allow_contract": True}),
        (Kernel().product(side, side, side, "contract"), {}),
    ):
        assert count(kernel, "fma", **options) > 0 == count(kernel, "OpFAdd", **options)


def test_a_dot_product_is_a_tree_only_under_reassoc():
    assert count(Kernel().product(1, 16, 1), "OpFAdd") == 15
    assert count(Kernel().product(1, 16, 1, "reassoc"), "OpFAdd") == 4
    assert count(Kernel("i32").product(1, 16, 1), "OpIAdd") == 4


def test_transposes_cancel():
    k = Kernel()
    assert count(k.store(k.transpose(k.transpose(k.load("%a", (8, 4))))), *MOVES) == 0


def test_transposes_sink_through_arithmetic():
    k = Kernel()
    total = k.binary("fadd", k.transpose(k.load("%a", (8, 4))), k.transpose(k.load("%b", (8, 4))))
    assert count(k.store(k.transpose(total)), *MOVES) == 0


@pytest.mark.parametrize("side", [4, 32])
def test_transposes_fold_into_products(side):
    plain, k = Kernel().product(side, side, side), Kernel()
    left, right = (k.transpose(k.load(pointer, (side, side))) for pointer in ("%b", "%a"))
    assert operations(compile_ir(str(k.store(k.transpose(k.multiply(left, right)))))) == operations(
        compile_ir(str(plain))
    )


def test_a_transpose_that_is_left_takes_n_log_n_shuffles():
    k = Kernel()
    assert count(k.store(k.transpose(k.load("%a", (8, 8)))), *MOVES) == 24


def test_a_value_stays_split_through_casts_selects_and_phis():
    k, type = Kernel(), "<12 x float>"
    k.lines += ["entry:", f"%first = load {type}, {POINTER} %a", "br label %loop", "loop:"]
    k.lines += [
        f"%x = phi {type} [%first, %entry], [%next, %loop]",
        f"%wide = fpext {type} %x to <12 x double>",
        "%negated = fneg <12 x double> %wide",
        f"%narrow = fptrunc <12 x double> %negated to {type}",
        f"%mask = fcmp olt {type} %x, %narrow",
        f"%next = select <12 x i1> %mask, {type} %x, {type} %narrow",
        f"%again = load volatile i8, {POINTER} %b",
        "%more = trunc i8 %again to i1",
        "br i1 %more, label %loop, label %done",
        "done:",
    ]
    found = operations(compile_ir(str(k.store(("%next", (4, 3))))))
    assert found["OpPhi"] == found["OpFNegate"] == found["OpSelect"] == 3
    assert not any(found[move] for move in MOVES)


def test_alignment_and_volatility_reach_each_access():
    k = Kernel()
    text = compile_ir(str(k.store(k.load("align 32 %a", (4, 3), stride=6, volatile=True), "align 2 %c"))).disassemble()
    accesses = [line.split(maxsplit=5)[5] for line in text.splitlines() if "OpLoad" in line]
    assert accesses == ["Volatile|Aligned 32", "Volatile|Aligned 8", "Volatile|Aligned 16"]
    assert [line.endswith(" Aligned 2") for line in text.splitlines() if "OpStore" in line] == [True] * 3


@pytest.mark.parametrize("layout", ["column-major", "row-major"])
@pytest.mark.parametrize("shape", [(64, 64, 64), (63, 63, 63), (250, 255, 254), (1, 4096, 1), (200, 1, 200)])
def test_a_large_product_is_small(layout, shape):
    text = str(Kernel().product(*shape))
    assert len(compile_ir(text, matrix_default_layout=layout).binary) < 50_000


def test_a_large_expression_needs_no_buffer_if_nothing_can_overlap():
    def build(qualifier):
        k, shape = Kernel(qualifier=qualifier), (64, 64)
        a, b = k.load("%a", shape), k.load("%b", shape)
        return k.store(k.binary("fadd", k.multiply(a, k.transpose(b)), a))

    assert count(build("noalias"), "OpVariable") == 0
    assert count(build(""), "OpVariable") == 1


def test_the_tile_size_sets_the_width_of_the_sums():
    text = compile_ir(str(Kernel().product(8, 8, 8)), fuse_matrix_tile_size=2).disassemble()
    assert "OpPhi" in text and "OpTypeVector" in text
    assert count(Kernel(qualifier="noalias").product(8, 8, 8), "OpStore", fuse_matrix_tile_size=2) == 2
    assert count(Kernel().product(8, 8, 8), "OpPhi") == 0


def test_a_long_chain_needs_no_deep_recursion():
    k = Kernel()
    value = other = k.load("%a", (32, 16))
    for _ in range(1100):
        value = k.binary("fadd", value, other)
    assert operations(spirvgen.compile(str(k.store(value))))["OpFAdd"] >= 1100
