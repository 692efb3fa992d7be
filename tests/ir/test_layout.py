"""The data layout, against what LLVM answers for seeded random types."""

import random

import llvmlite.binding as llvm
import pytest

from spirvgen.ir import types
from spirvgen.ir.layout import DataLayout, align_at, power_of_two_above
from spirvgen.target import native_layout

LAYOUTS = {
    "default": "e",
    "spirv64": native_layout(64),
    "spirv32": native_layout(32),
    "x86-64": "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    "i386": "e-m:e-p:32:32-i128:128-f64:32:64-f80:32-n8:16:32-S128",
    "arm": "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    "nvptx": "e-p3:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    "amdgpu": "e-p:64:64-p1:64:64-p3:32:32-p5:32:32-p7:160:256:256:32-i64:64-v24:32-v96:128-n32:64-S32-A5-G1-ni:7",
    "strict": "e-i1:16-i16:32-i24:64-f32:64-a:64-p1:16:64",
}
FLOATS = (types.HALF, types.BFLOAT, types.FLOAT, types.DOUBLE, *types.WIDE_FLOATS)


def random_scalar(rng):
    return rng.choice(
        [
            types.int_type(rng.choice([1, 3, 8, 16, 17, 24, 32, 33, 64, 65, 128, 200, 300])),
            rng.choice(FLOATS),
            types.pointer_type(rng.choice([0, 1, 3, 7, 270])),
        ]
    )


def random_type(rng, depth=2):
    match rng.randrange(4 if depth else 2):
        case 0:
            return random_scalar(rng)
        case 1:
            return types.vector_type(random_scalar(rng), rng.choice([1, 2, 3, 4, 5, 8, 16]))
        case 2:
            return types.array_type(random_type(rng, depth - 1), rng.randrange(4))
    return types.struct_type([random_type(rng, depth - 1) for _ in range(rng.randrange(5))], rng.random() < 0.3)


@pytest.mark.parametrize("name", LAYOUTS)
def test_sizes_alignments_and_offsets(name):
    rng, ours, theirs = random.Random(name), DataLayout(LAYOUTS[name]), llvm.create_target_data(LAYOUTS[name])
    samples = [random_type(rng) for _ in range(300)]
    text = "".join(f"@{number} = external global {type}\n" for number, type in enumerate(samples))
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        for type, variable in zip(samples, module.global_variables, strict=True):
            same = variable.global_value_type
            assert (ours.size(type), ours.align(type)) == (theirs.get_abi_size(same), theirs.get_abi_alignment(same)), (
                type
            )
            for index in range(len(type.fields) if isinstance(type, types.StructType) else 0):
                assert ours.offset(type, index) == theirs.get_element_offset(same, index), type


def test_a_store_writes_less_than_the_size():
    layout = DataLayout(native_layout(64))
    samples = [types.int_type(17), types.vector_type(types.FLOAT, 3), types.vector_type(types.I1, 9)]
    assert [(layout.store_size(type), layout.size(type)) for type in samples] == [(3, 4), (12, 16), (2, 2)]


def test_byte_order():
    assert (DataLayout("E-p:32:32").big_endian, DataLayout("e-m:e").big_endian) == (True, False)


def test_alignment_arithmetic():
    assert [align_at(16, offset) for offset in (0, 1, 4, 6, 16, 48, 64, -8)] == [16, 1, 4, 2, 16, 16, 16, 8]
    assert [power_of_two_above(number) for number in range(10)] == [1, 1, 2, 4, 4, 8, 8, 8, 8, 16]
