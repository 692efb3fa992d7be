"""Which pointers fall in one class, and which type the class gets. `ptr` is a pointer to bytes."""

import pytest

from tests.passes import function, named, run


def annotations(text):
    values = named(run(text, "deduce-pointees"))
    return {name: value.annotation.text for name, value in values.items()}


def in_kernel(body, before=""):
    parameters = "ptr %p, ptr %q, i1 %c"
    return annotations(function(body, parameters, before=before).replace("spir_func void @f", "spir_kernel void @f"))


CLASSES = {
    "no use": ("", {"p": "ptr"}),
    "a load": ("%x = load float, ptr %p", {"p": "float*", "q": "ptr", "x": "float"}),
    "a store": ("store <2 x i16> zeroinitializer, ptr %p", {"p": "<2 x i16>*"}),
    "the first use wins": ("store i64 0, ptr %p\nstore float 0.0, ptr %p", {"p": "i64*"}),
    "an alloca": ("%v = alloca [4 x i32]\nstore i32 0, ptr %v", {"v": "[4 x i32]*"}),
    "a field": (
        "%r = getelementptr {i32, [2 x float]}, ptr %p, i64 0, i32 1, i64 1\nstore i16 0, ptr %r",
        {"p": "{ i32, [2 x float] }*", "r": "float*"},
    ),
    "an offset in bytes says nothing": (
        "%r = getelementptr i8, ptr %p, i64 4\nstore i32 0, ptr %p\nstore i32 0, ptr %r",
        {"p": "i32*", "r": "ptr"},
    ),
    "a select": (
        "%r = select i1 %c, ptr %p, ptr %q\nstore i32 0, ptr %r",
        {"p": "i32*", "q": "i32*", "r": "i32*"},
    ),
    "a phi": (
        "br i1 %c, label %a, label %b\na: br label %b\nb: %r = phi ptr [%p, %entry], [%q, %a]\nstore i16 0, ptr %q",
        {"p": "i16*", "q": "i16*", "r": "i16*"},
    ),
    "a cast of the address space": (
        "%r = addrspacecast ptr %p to ptr addrspace(4)\nstore i32 0, ptr addrspace(4) %r",
        {"p": "i32*", "r": "i32 addrspace(4)*"},
    ),
    "classes of two types stay apart": (
        "store i32 0, ptr %p\nstore float 0.0, ptr %q\n%r = select i1 %c, ptr %p, ptr %q",
        {"p": "i32*", "q": "float*", "r": "i32*"},
    ),
    "null ties nothing together": (
        "%r = select i1 %c, ptr %p, ptr null\n%s = select i1 %c, ptr %q, ptr null\nstore i32 0, ptr %r",
        {"p": "i32*", "q": "ptr"},
    ),
    "through memory": (
        "%v = alloca ptr\nstore ptr %p, ptr %v\n%r = load ptr, ptr %v\nstore double 0.0, ptr %r",
        {"p": "double*", "v": "double**", "r": "double*"},
    ),
}


@pytest.mark.parametrize(("body", "expected"), CLASSES.values(), ids=CLASSES)
def test_a_class_gets_the_first_type_that_is_named(body, expected):
    found = in_kernel(body)
    assert {name: found[name] for name in expected} == expected


def test_a_pointer_to_itself_ends_in_a_finite_type():
    assert in_kernel("store ptr %p, ptr %p")["p"].count("*") in range(2, 10)


IDENTITY = "define {} spir_func ptr @g(ptr %x) {{ ret ptr %x }}"
CALL = "%r = call spir_func ptr @g(ptr %p)\nstore float 0.0, ptr %r"


def test_a_class_reaches_through_a_private_function():
    found = in_kernel(CALL, IDENTITY.format("internal"))
    assert (found["p"], found["x"], found["r"], found["g"]) == ("float*", "float*", "float*", "float* (float*)")


@pytest.mark.parametrize("callee", [IDENTITY.format(""), "declare spir_func ptr @g(ptr)"], ids=["export", "import"])
def test_what_another_module_sees_points_at_bytes(callee):
    assert in_kernel(CALL, callee)["g"] == "ptr (ptr)"


@pytest.mark.parametrize("attribute", ["byval", "sret"])
def test_an_attribute_states_the_pointee(attribute):
    assert annotations(function("store i32 0, ptr %p", f"ptr {attribute}([2 x i32]) %p"))["p"] == "[2 x i32]*"


@pytest.mark.parametrize(("linkage", "pointee"), [("internal", "i32*"), ("", "ptr")])
def test_only_a_private_variable_learns_what_its_pointer_points_at(linkage, pointee):
    variable = f"@v = {linkage} addrspace(1) global ptr null"
    found = in_kernel("%r = load ptr, ptr addrspace(1) @v\nstore i32 0, ptr %r", variable)
    assert found["v"] == f"{pointee} addrspace(1)*"


def test_a_builtin_says_what_its_operand_points_at():
    call = "%r = call spir_func float @_Z5frexpfPi(float 1.0, ptr %p)"
    text = function(call, "ptr %p", before="declare spir_func float @_Z5frexpfPi(float, ptr)")
    job = run(text.replace("spir_func void", "spir_kernel void"), "map-calls", "deduce-pointees")
    assert named(job)["p"].annotation.text == "i32*"
