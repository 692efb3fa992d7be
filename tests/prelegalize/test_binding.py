"""Ids for values, and the registry's one id for each type and constant."""

import pytest

from spirvgen import CompileError
from tests.passes import function, having, named, run, selected


def bound(text):
    return run(text, "emit-intrinsics", "prelegalize")


def test_each_value_has_an_id_of_its_own_below_the_bound():
    body = "%a = add i32 %x, 1\nbr label %next\nnext: %b = add i32 %a, 2\nstore i32 %b, ptr addrspace(1) @v"
    job = bound(function(body, "i32 %x", before="@v = addrspace(1) global i32 0\ndeclare void @g()"))
    values = named(job)
    ids = [one.id for one in {*values.values(), *values["f"].instructions(), *values["f"].constants}]
    ids += set(job.emission.registry.type_ids.values())
    assert len(set(ids)) == len(ids) > 15
    assert min(ids) > 0 and max(ids) < job.emission.sections.bound


def test_a_value_has_the_type_of_its_annotation():
    job = bound(function("%a = alloca i32\n%b = alloca float\n%c = alloca i32\n%y = add i32 %x, 1", "i32 %x"))
    ids = {name: value.type_id for name, value in named(job).items()}
    assert ids["a"] == ids["c"] != ids["b"]
    assert ids["x"] == ids["y"] == job.emission.registry.type(named(job)["x"].type)


def test_functions_share_a_constant_but_types_do_not():
    other = "define spir_func i32 @g(i32 %y) {\n%c = mul i32 %y, 7\nret i32 %c }"
    values = named(bound(function("%a = add i32 7, 1\n%b = add i64 7, 1", before=other)))
    assert values["a"].operands[0].id == values["c"].operands[1].id != values["b"].operands[0].id


@pytest.mark.parametrize(
    ("type", "declaration", "capability"),
    [
        ("i1", "OpTypeBool", None),
        ("i8", "OpTypeInt 8 0", "Int8"),
        ("i16", "OpTypeInt 16 0", "Int16"),
        ("i32", "OpTypeInt 32 0", None),
        ("i64", "OpTypeInt 64 0", "Int64"),
        ("half", "OpTypeFloat 16", "Float16"),
        ("double", "OpTypeFloat 64", "Float64"),
        ("<3 x float>", "OpTypeVector %float 3", None),
        ("<8 x float>", "OpTypeVector %float 8", "Vector16"),
        ("[5 x float]", "OpTypeArray %float %uint_5", None),
        ("{i32, float}", "OpTypeStruct %uint %float", None),
        ("ptr addrspace(1) byval(i32)", "OpTypePointer CrossWorkgroup %uint", None),
        ("ptr addrspace(2) byval(i32)", "OpTypePointer UniformConstant %uint", None),
        ("ptr addrspace(3) byval(i32)", "OpTypePointer Workgroup %uint", None),
        ("ptr addrspace(4) byval(i32)", "OpTypePointer Generic %uint", "GenericPointer"),
        ("ptr byval(half)", "OpTypePointer Function %half", "Float16Buffer"),
        ('target("spirv.Event")', "OpTypeEvent", None),
    ],
)
def test_a_type_is_declared_once_and_requires_its_capability(type, declaration, capability):
    lines = selected(function("", f"{type} %a, {type} %b"))
    assert len(having(lines, f"= {declaration}")) == 1
    found = {line.split()[1] for line in having(lines, "OpCapability")} - {"Addresses", "Kernel", "Linkage"}
    assert found == {capability} - {None}


def test_structs_with_the_same_fields_stay_apart():
    lines = selected(function("", "%A %a, %B %b", before="%A = type {i32}\n%B = type <{i32}>"))
    assert having(lines, "OpTypeStruct") == ["%A = OpTypeStruct %uint", "%B = OpTypeStruct %uint"]
    assert having(lines, "CPacked") == ["OpDecorate %B CPacked"]


@pytest.mark.parametrize(
    ("type", "value", "declaration"),
    [
        ("i1", "true", "OpConstantTrue %bool"),
        ("i1", "false", "OpConstantFalse %bool"),
        ("i8", "-1", "OpConstant %uchar 255"),
        ("i64", "4294967298", "OpConstant %ulong 4294967298"),
        ("float", "-0.0", "OpConstant %float -0"),
        ("i32", "poison", "OpUndef %uint"),
        ("<2 x i32>", "zeroinitializer", "OpConstantNull %v2uint"),
        ("<2 x i32>", "<i32 1, i32 2>", "OpConstantComposite %v2uint %uint_1 %uint_2"),
    ],
)
def test_a_constant_is_declared(type, value, declaration):
    lines = selected(function(f"ret {type} {value}", result=type))
    [returned] = having(lines, "OpReturnValue")
    assert f"{returned.split()[1]} = {declaration}" in lines


def test_each_type_that_spirv_lacks_is_refused():
    with pytest.raises(CompileError) as failure:
        bound(function("%a = alloca fp128\n%b = alloca <5 x i32>"))
    first, second = (one.message for one in failure.value.diagnostics)
    assert "fp128" in first and "<5 x i32>" in second
