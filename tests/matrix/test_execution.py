"""What the random expressions leave out: other elements and address spaces, the liberties of floats, clang's IR."""

import itertools
from pathlib import Path

import numpy as np
import pytest

from tests.matrix.kernels import Kernel
from tests.matrix.programs import HEADER, POINTER, ordered_product
from tests.support import compile_ir
from tools.benchmark import matrices
from tools.drivers import Launch


def run(driver, kernel, c, a, b, **options):
    """Matrices go in and come out as numpy has them, and lie in memory column by column."""
    text = kernel if isinstance(kernel, str | bytes) else str(kernel)
    result = compile_ir(text, driver.target, **options)
    [[out, _, _]] = driver.run(result, [Launch(*result.kernels, [one.ravel("F") for one in (c, a, b)])])
    return out.reshape(c.shape, order="F")


def numbers(*shape, dtype="f4", seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(dtype)


@pytest.mark.parametrize("side", [3, 4])
def test_clangs_unoptimized_ir(any_driver, side):
    a, b = numbers(side, side), numbers(side, side, seed=1)
    text = (Path(__file__).parent / f"matrix-{side}x{side}.ll").read_text()
    assert np.array_equal(run(any_driver, text, np.zeros_like(a), a, b), ordered_product(a.T, b))


@pytest.mark.parametrize("side", [3, 20])
def test_clangs_variables_in_a_loop(driver, side):
    body = """
      matrix x = __builtin_matrix_column_major_load(a, N, N, N), y = __builtin_matrix_column_major_load(b, N, N, N);
      for (int turn = 0; turn < 3; turn++) {
        x = x * y + x * 2.0f;
        x[turn][1] = y[1][turn] + x[0][2];
      }
      __builtin_matrix_column_major_store(x, c, N);
    """
    x, y = a, b = numbers(side, side), numbers(side, side, seed=1)
    for turn in range(3):
        x = ordered_product(x, y) + x * 2
        x[turn, 1] = y[1, turn] + x[0, 2]
    ir = matrices.emit_llvm(body, side, "-ffp-contract=off", "-Xclang", "-disable-llvm-passes")
    assert np.array_equal(run(driver, ir, np.zeros_like(a), a, b), x)


def test_a_large_product_may_overwrite_its_operands(driver):
    k, a, b = Kernel(), numbers(64, 64), numbers(64, 64, seed=1)
    k.store(k.multiply(k.load("%c", (64, 64)), k.load("%b", (64, 64))))
    k.store(k.multiply(k.load("%a", (64, 64)), k.load("%c", (64, 64))))
    assert np.array_equal(run(driver, k, a, a, b), ordered_product(a, ordered_product(a, b)))


def test_a_sum_of_negative_zeros_is_negative(driver):
    a, b = np.full((4, 9), -1, "f4"), np.zeros((9, 4), "f4")
    assert np.signbit(
        run(driver, Kernel().product(4, 9, 4), np.ones((4, 4), "f4"), a, b, fuse_matrix_tile_size=4)
    ).all()


def test_contraction_rounds_once(driver):
    near_one = 1 + 2.0**-12
    a, b = np.array([[-1, near_one]] * 4, "f4"), np.array([[1], [near_one]], "f4")
    product = run(driver, Kernel().product(4, 2, 1, "contract"), np.zeros((4, 1), "f4"), a, b)
    assert (product == near_one**2 - 1).all()


def test_reassociated_dot_products(driver):
    k = Kernel()
    k.store(k.multiply(k.load("%a", (1, 23)), k.load("%b", (23, 3)), "fast"))
    k.lines.append(f"%rest = getelementptr float, {POINTER} %c, i64 3")
    k.store(k.multiply(k.transpose(k.load("%a", (333, 6))), k.load("%b", (333, 1)), "reassoc"), "%rest")
    a, b = np.rint(numbers(333, 6) * 9), np.rint(numbers(333) * 9)  # whole numbers, whose sums are exact in any order
    expected = [*(a[:23, 0] @ b[:69].reshape(23, 3, order="F")), *(a.T @ b)]
    assert run(driver, k, np.zeros(9, "f4"), a, b).tolist() == expected


def test_every_address_space(driver):
    """From constant memory through local and private memory to global, the last two steps by generic pointers."""
    k, shape, a = Kernel(), (20, 17), numbers(20, 17)
    k.parameters = f"{POINTER} %c, ptr addrspace(2) %a, {POINTER} %b"
    k.lines += ["%private = alloca [340 x float]", "%generic = addrspacecast ptr %private to ptr addrspace(4)"]
    k.lines += [f"%out = addrspacecast {POINTER} %c to ptr addrspace(4)"]
    steps = [(2, "%a"), (3, "@shared"), (0, "%private"), (4, "%generic"), (4, "%out")]
    declarations = []
    for (from_space, source), (to_space, target) in itertools.pairwise(steps):
        k.pointer = f"ptr addrspace({from_space})"
        value, first = k.transpose(k.load(source, shape)), len(k.lines) - 2
        k.pointer, shape = f"ptr addrspace({to_space})", shape[::-1]
        k.store(value, target)
        # One module can declare a name only once, so each step gets a suffix of its own.
        k.lines[first:] = [line.replace(".i64(", f".i64.p{from_space}p{to_space}(") for line in k.lines[first:]]
        declarations += [text.replace(".i64(", f".i64.p{from_space}p{to_space}(") for text in k.declarations.values()]
    shared = "@shared = internal addrspace(3) global [340 x float] undef\n"
    text = HEADER + shared + k.text + "".join(dict.fromkeys(declarations))
    assert np.array_equal(run(driver, text, np.zeros_like(a), a, a), a)


def pack(matrix, bits, size):
    """Each column is a vector, whose lanes have no padding; the columns are `size` bytes for each element apart."""
    columns = (sum(int(one) % (1 << bits) << bits * row for row, one in enumerate(column)) for column in matrix.T)
    return np.frombuffer(b"".join(column.to_bytes(size * len(matrix), "little") for column in columns), np.uint8)


@pytest.mark.parametrize(("bits", "size", "tile"), [(1, 1, None), (24, 4, 2), (128, 16, None)])
def test_integers_of_other_widths(driver, bits, size, tile):
    rows, a, b = (8, 3)[bits > 1], *np.random.default_rng(bits).integers(-(2**62), 2**62, (2, 8, 3)).astype(object)
    a, b = a[:rows], b[:3, :2]
    expected, kernel = pack(a @ b, bits, size), Kernel(f"i{bits}").product(rows, 3, 2)
    operands = pack(a, bits, size), pack(b, bits, size)
    assert np.array_equal(run(driver, kernel, np.zeros_like(expected), *operands, fuse_matrix_tile_size=tile), expected)


def test_half_and_bfloat(driver):
    a, b = np.rint(numbers(5, 3) * 3), np.rint(numbers(3, 2) * 3)  # exact in either
    formats = {"half": lambda x: x.astype("f2").view("u2"), "bfloat": lambda x: (x.view("u4") >> 16).astype("u2")}
    for element, encode in formats.items():
        product = run(driver, Kernel(element).product(5, 3, 2), np.zeros((5, 2), "u2"), encode(a), encode(b))
        assert np.array_equal(product, encode(ordered_product(a, b)))


@pytest.mark.parametrize("layout", ["column-major", "row-major"])
def test_large_matrices_as_arguments_results_and_reshaped(driver, layout):
    k, type, order = Kernel(), "<360 x float>", "F" if layout == "column-major" else "C"
    flat = k.define(f"call {type} @twice({k.typed(k.transpose(k.load('%a', (20, 18))))})", (18, 20))
    total = k.binary("fadd", k.transpose(flat), k.load("%b", (20, 18)))
    k.store(k.transpose((total[0], (9, 40))))
    twice = f"define internal {type} @twice({type} %x) {{\n%y = fadd {type} %x, %x\nret {type} %y\n}}\n"
    a, b = numbers(20, 18), numbers(20, 18, seed=1)
    result = run(driver, str(k) + twice, np.zeros((40, 9), "f4"), a, b, matrix_default_layout=layout)
    assert np.array_equal(result, (a + a + b).reshape((9, 40), order=order).T)


def test_a_large_group_of_large_products_fits_the_stack(driver):
    ir = matrices.emit_llvm(matrices.WITH_MATRIX_TYPES, 64, "-Xclang", "-disable-llvm-passes")
    c, a, b = np.rint(numbers(3, 1024, 64, 64) * 4)
    [[c, _, _]] = driver.run(compile_ir(ir).binary, [Launch("product", [c, a, b], (1024,), (1024,))])
    assert np.array_equal(c, b @ a)
