import dataclasses
import json
import pickle
from pathlib import Path

import pytest

from spirvgen import Reflection, Target, UsageError
from spirvgen.reflection import Argument, Kernel
from tests.support import compile_ir, compile_opencl

FORMAT_1 = Path(__file__).with_name("format-1.json")  # never regenerate it: it stands for the files that users keep

OPENCL = """
typedef uint index_t;
typedef struct { char tag; double weight; } item;
float defined_elsewhere(float);
extern constant int table[4];

__attribute__((reqd_work_group_size(8, 4, 1)))
kernel void memory(global float4 *out, const global index_t *in, constant short *taps, local uchar *scratch,
                   global item *items, global void *anything) {
    local char flags[3];
    local float tile[8];
    size_t i = get_local_id(0);
    flags[i % 3] = in[i];
    tile[i] = taps[i] + table[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] += defined_elsewhere(tile[7 - i]) + flags[in[i]] + scratch[i]++ + items[i].tag++;
}
kernel void values(int i, ulong u, float3 v, item s) {}
kernel void handles(read_only image2d_t a, write_only image1d_array_t b, image3d_t c, sampler_t d) {}
"""


@pytest.fixture(scope="module", params=["O0", "O2"])
def reflection(request):
    return compile_opencl(OPENCL, level=request.param, clang_options=["-cl-kernel-arg-info"]).reflection


def columns(kernel, *names):
    return [tuple(getattr(argument, name) for name in names) for argument in kernel.arguments]


def arguments_of(parameters, body="", before=""):
    source = f"{before}\ndefine spir_kernel void @k({parameters}) {{\n{body}\nret void\n}}"
    return compile_ir(source).kernels["k"]


def test_module(reflection):
    assert (reflection.environment, reflection.spirv_version, reflection.pointer_bits) == ("opencl", "1.0", 64)
    assert {"Kernel", "Float64", "ImageBasic", "Linkage"} <= set(reflection.capabilities)
    assert reflection.imports == ("defined_elsewhere", "table")
    assert list(reflection.kernels) == ["memory", "values", "handles"]


def test_pointers(reflection):
    assert columns(reflection.kernels["memory"], "name", "kind", "address_space", "scalar_type", "lanes", "signed") == [
        ("out", "buffer", "global", "float", 4, None),
        ("in", "buffer", "global", "i32", 1, False),
        ("taps", "buffer", "constant", "i16", 1, True),
        ("scratch", "local", "local", "i8", 1, False),
        ("items", "buffer", "global", None, None, None),
        ("anything", "buffer", "global", None, None, None),
    ]
    assert columns(reflection.kernels["memory"], "source_type", "access", "size")[:3] == [
        ("float4*", "read_write", 8),
        ("index_t*", "read_only", 8),
        ("short*", "read_only", 8),
    ]


def test_values(reflection):
    assert columns(reflection.kernels["values"], "kind", "type", "size", "alignment", "lanes", "signed") == [
        ("value", "i32", 4, 4, 1, True),
        ("value", "i64", 8, 8, 1, False),
        ("value", "<3 x float>", 16, 16, 3, None),
        ("value", "%struct.item", 16, 8, None, None),
    ]


def test_handles(reflection):
    assert columns(reflection.kernels["handles"], "kind", "access", "image_type") == [
        ("image", "read_only", "2d"),
        ("image", "write_only", "1d_array"),
        ("image", "read_only", "3d"),
        ("sampler", None, None),
    ]


def test_each_kernel_has_its_own_workgroup_size_and_local_memory(reflection):
    memory, values = reflection.kernels["memory"], reflection.kernels["values"]
    assert (memory.workgroup_size, values.workgroup_size, values.local_memory) == ((8, 4, 1), None, 0)
    assert memory.local_memory in (35, 36)  # a driver may put either variable first


def test_types_that_expansion_replaces_are_given_as_declared():
    kernel = arguments_of(
        "i1 %a, i24 %b, i128 %c, <5 x float> %d, bfloat %e, { i8, i32 } %f, ptr byval(%odd) %g",
        before="%odd = type { i1, i33 }",
    )
    assert columns(kernel, "kind", "type", "size", "scalar_type", "lanes") == [
        ("value", "i1", 1, "i1", 1),
        ("value", "i24", 4, "i24", 1),
        ("value", "i128", 16, "i128", 1),
        ("value", "<5 x float>", 32, "float", 5),
        ("value", "bfloat", 2, "bfloat", 1),
        ("value", "{ i8, i32 }", 8, None, None),
        ("value", "%odd", 16, None, None),
    ]


def test_without_metadata_only_floats_are_deduced():
    kernel = arguments_of(
        "ptr addrspace(1) writeonly %a, ptr addrspace(1) %b, ptr %flat",
        "store double 1.0, ptr addrspace(1) %a\nstore i32 1, ptr addrspace(1) %b",
    )
    assert columns(kernel, "kind", "address_space", "access", "scalar_type") == [
        ("buffer", "global", "write_only", "double"),
        ("buffer", "global", "read_write", None),
        ("buffer", "global", "read_write", None),
    ]


def test_version_extensions_and_pointer_width_are_the_modules():
    source = "define spir_func i32 @f(i32 %x) {\n%y = add nsw i32 %x, 1\nret i32 %y\n}"
    extensions = ["SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_linkonce_odr"]
    found = compile_ir(source, Target(extensions=extensions, spirv_version="1.2", triple="spirv32")).reflection
    assert (found.spirv_version, found.extensions, found.pointer_bits) == ("1.2", (extensions[0],), 32)
    assert found.kernels == {}


def test_it_is_frozen_and_survives_json_and_pickling(reflection):
    assert Reflection.from_json(reflection.to_json()) == pickle.loads(pickle.dumps(reflection)) == reflection
    assert hash(Reflection.from_json(reflection.to_json().encode())) == hash(reflection)
    with pytest.raises(dataclasses.FrozenInstanceError):
        reflection.kernels["values"].name = "other"


def test_any_name_stays_data_in_json():
    found = compile_ir('define spir_kernel void @"a\\22\\0A\\C3\\A9"(i32 %"\\FF") {\nret void\n}').reflection
    assert list(Reflection.from_json(found.to_json().encode("ascii")).kernels) == ['a"\né']
    assert Reflection.from_json(found.to_json()) == found


def test_format_1_still_opens():
    stored = Reflection.from_json(FORMAT_1.read_text())
    assert stored.imports == ("defined_elsewhere", "table")
    assert stored.kernels["memory"].workgroup_size == (8, 4, 1)
    assert stored.kernels["memory"].arguments[1] == Argument(
        "in", "buffer", "ptr addrspace(1)", 8, 8, "global", "read_only", "index_t*", "i32", 1, False
    )


def test_no_field_of_format_1_is_lost_or_changed():
    def is_within(old, new):
        if isinstance(old, dict):
            return all(key in new and is_within(value, new[key]) for key, value in old.items() if key != "format")
        return all(map(is_within, old, new)) and len(old) == len(new) if isinstance(old, list) else old == new

    text = FORMAT_1.read_text()
    assert is_within(json.loads(text), json.loads(Reflection.from_json(text).to_json()))


def test_later_fields_are_skipped_and_absent_ones_default():
    stored = json.loads(FORMAT_1.read_text()) | {"novelty": 1, "kernels": [{"name": "k", "arguments": [], "new": 2}]}
    assert Reflection.from_json(json.dumps(stored)).kernels == {"k": Kernel("k", ())}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"format": 99}', "format 99.*\n.*upgrade"),
        ('{"format": 1}', "'kernels' is missing"),
        ('{"format": 1, "kernels": []}', "environment"),
        ("[]", "not the JSON of a reflection"),
        (b"\x03\x02\x23\x07\xff", "not the JSON of a reflection"),
    ],
)
def test_bad_json_is_refused(text, complaint):
    with pytest.raises(UsageError, match=complaint):
        Reflection.from_json(text)
