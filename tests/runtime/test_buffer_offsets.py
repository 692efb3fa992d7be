"""On Vulkan, each form of an address reaches both sides of an argument that points into the middle of a buffer."""

import re
from functools import cache

import numpy as np
import pytest

from spirvgen import Target
from tests.support import compile_ir
from tools import clang
from tools.conformance.reduced import DEVICES

TARGETS = {
    "any": Target("vulkan1.3"),
    "short": DEVICES["short-buffers"],
    "turnip": DEVICES["short-buffers-of-words"],
}
ITEMS, MIDDLE = 8, 64
TYPES = {"uchar": np.uint8, "ushort": np.uint16, "uint": np.uint32}
# With `back` at -20, each reads this index from the middle.
READS = {
    "p[i + back]": lambda i: i - 20,
    "p[i + back + 3]": lambda i: i - 17,
    "p[get_global_id(0) - 5]": lambda i: i - 5,
    "p[(uint)(i + back) + 24u]": lambda i: i + 4,
    "p[3 * i - 7]": lambda i: 3 * i - 7,
    "(p + 4 * (i + back / 5))[3]": lambda i: 4 * i - 13,
    "(p + 4 * (i + back / 5))[4]": lambda i: 4 * i - 12,
    "(p + 2 * get_global_id(0))[1]": lambda i: 2 * i + 1,
    "p[(long)i * back / 4]": lambda i: -5 * i,
    "*(i & 1 ? p - 3 : p + (uint)i)": lambda i: np.where(i & 1, -3, i),
    "({ global T *q = p; while (*q > MIDDLE - i) q--; *q; })": lambda i: -i,
    "({ global T *q = p; while (*q < MIDDLE + i) q++; q[2]; })": lambda i: i + 2,
    "vload4(0, p + i + back).z": lambda i: i - 18,
}


@cache
def kernels():
    """One for each read, with an argument of each type."""
    parameters = ", ".join(f"global {type} *of_{type}" for type in TYPES)
    source = ""
    for number, read in enumerate(READS):
        stores = (f"{{ global T *p = of_T; *out++ = {read}; }}" for _ in TYPES)
        body = "".join(re.sub(r"T\b", type, store) for type, store in zip(TYPES, stores, strict=True))
        start = f"int i = get_global_id(0); out += {len(TYPES)} * i;"
        source += f"kernel void k{number}(global uint *out, {parameters}, int back) {{ {start} {body} }}"
    return clang.emit_llvm(source, options=[f"-DMIDDLE={MIDDLE}"])


@pytest.mark.parametrize("target", TARGETS)
def test_reads_round_an_argument(lavapipe, target):
    program, out = lavapipe.load(compile_ir(kernels(), TARGETS[target])), np.zeros((ITEMS, len(TYPES)), np.uint32)
    buffers = [lavapipe.buffer(np.arange(2 * MIDDLE, dtype=dtype)) for dtype in TYPES.values()]
    for number, (read, index) in enumerate(READS.items()):
        program.launch(f"k{number}", out, *(one.at(one.nbytes // 2) for one in buffers), -20, global_size=ITEMS)
        assert out.T.tolist() == [list(MIDDLE + index(np.arange(ITEMS)))] * len(TYPES), read


def test_the_device_says_how_large_a_buffer_can_be(lavapipe):
    assert lavapipe.limits.buffer_size <= lavapipe.target.largest_buffer <= 1 << 32
