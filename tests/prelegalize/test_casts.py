"""A pointer is cast wherever its use needs another pointee. The parameters of `@f`, an export, point at bytes."""

import pytest

from tests.passes import function, named, run


def cast(body, result="void", before=""):
    text = function(body, "ptr %p, i1 %c", result, before)
    return named(run(text, "emit-intrinsics", "insert-casts"))


def casts_in(block):
    return [f"{one.operands[0].name} to {one.annotation}" for one in block.instructions if one.op == "bitcast"]


CASTS = {
    "types that agree": ("%v = alloca i32\nstore i32 0, ptr %v\nstore i8 0, ptr %p", []),
    "a load": ("%x = load float, ptr %p", ["p to float*"]),
    "a store": ("store i64 0, ptr %p", ["p to i64*"]),
    "one for each type": ("store i32 0, ptr %p\nstore i16 0, ptr %p\nstore i32 1, ptr %p", ["p to i32*", "p to i16*"]),
    "a getelementptr": ("%r = getelementptr [2 x i32], ptr %p, i64 0, i64 1", ["p to [2 x i32]*"]),
    "a select": ("%v = alloca i32\n%r = select i1 %c, ptr %v, ptr %p", ["p to i32*"]),
    "a stored pointer suits its slot": (
        "%v = alloca i32\n%slot = alloca ptr\nstore ptr %v, ptr %slot\nstore ptr %p, ptr %slot",
        ["p to i32*"],
    ),
    "a pointer in an aggregate": ("%v = alloca i32\n%r = insertvalue {ptr} undef, ptr %v, 0", ["v to ptr"]),
    "an address needs no type": ("%v = alloca i32\n%r = ptrtoint ptr %v to i64", []),
}


@pytest.mark.parametrize(("body", "expected"), CASTS.values(), ids=CASTS)
def test_the_casts_in_a_block(body, expected):
    assert casts_in(cast(body)["entry"]) == expected


def test_the_user_takes_the_cast_and_no_other_block_does():
    values = cast("br i1 %c, label %a, label %b\na: %x = load i32, ptr %p\nbr label %b\nb: %y = load i32, ptr %p")
    assert values["x"].operands == [values["a"].instructions[0]]
    assert values["y"].operands == [values["b"].instructions[0]]
    assert casts_in(values["a"]) == casts_in(values["b"]) == ["p to i32*"]


def test_the_cast_for_a_phi_ends_the_parent():
    values = cast(
        "%v = alloca i32\nbr i1 %c, label %a, label %b\na: br label %b\nb: %r = phi ptr [%v, %entry], [%p, %a]"
    )
    made, branch = values["a"].instructions
    assert values["r"].operands == [values["v"], made]
    assert (casts_in(values["a"]), casts_in(values["b"]), branch.op) == (["p to i32*"], [], "br")


def test_each_null_pointer_is_given_its_users_type_with_no_cast():
    values = cast("%x = load i32, ptr null\n%y = load float, ptr null")
    first, second = values["x"].operands + values["y"].operands
    assert (first.annotation.text, second.annotation.text, casts_in(values["entry"])) == ("i32*", "float*", [])
    assert 0 != first.id != second.id != 0


def test_arguments_and_results_suit_the_signature():
    body = "%v = alloca i32\n%w = alloca i16\ncall spir_func void @g(ptr %v)\nret ptr %w"
    assert casts_in(cast(body, "ptr", "declare spir_func void @g(ptr)")["entry"]) == ["v to ptr", "w to ptr"]


def test_a_result_that_must_point_at_bytes_becomes_a_cast_of_itself():
    values = cast("%s = load {ptr}, ptr %p\n%r = extractvalue {ptr} %s, 0\nstore i32 0, ptr %r")
    result, [inner] = values["r"], values["r"].operands
    assert (result.op, result.annotation.text) == ("bitcast", "i32*")
    assert (inner.op, inner.literals, inner.annotation) == ("extractvalue", (0,), inner.type)
