"""Inputs that are too large to keep as files."""

import cProfile
import tracemalloc

import numpy as np
import pytest

import spirvgen
from tests.support import compile_ir
from tools.drivers import Launch

GLOBAL = "ptr addrspace(1)"


def module(body, variables=""):
    kernel = f"define spir_kernel void @k({GLOBAL} %out, i32 %index) {{\nentry:\n{body}\nret void\n}}"
    return f'target triple = "spirv64-unknown-unknown"\n{variables}\n{kernel}'


def run(driver, source, index):
    [[out, _]] = driver.run(compile_ir(source).binary, [Launch("k", [np.zeros(1, np.uint32), np.int32(index)])])
    return out[0]


@pytest.mark.parametrize(
    "initializer",
    ["[1000000000 x i3] zeroinitializer", "{ i3, [1000000000 x i8] } { i3 1, [1000000000 x i8] zeroinitializer }"],
)
def test_zeros_cost_nothing(initializer):
    assert len(compile_ir(module("", f"@g = internal addrspace(1) global {initializer}")).binary) < 1000


def test_more_elements_than_an_instruction_holds(driver):
    numbers = ", ".join(f"i16 {number % 65521}" for number in range(66_000))
    body = f"""%at = getelementptr i16, {GLOBAL} @table, i32 %index
        %number = load i16, {GLOBAL} %at
        store i16 %number, {GLOBAL} %out"""
    assert (
        run(driver, module(body, f"@table = internal addrspace(1) constant [66000 x i16] [{numbers}]"), 65_999) == 478
    )


def test_more_addresses_than_a_struct_has_fields(driver):
    entry = f"<{{ i3, {GLOBAL} }}>"
    entries = ", ".join(f"{entry} <{{ i3 1, {GLOBAL} @{'ab'[number == 8_499]} }}>" for number in range(8_500))
    variables = f"""@a = internal addrspace(1) constant i32 1
        @b = internal addrspace(1) constant i32 2
        @table = internal addrspace(1) constant [8500 x {entry}] [{entries}]"""
    body = f"""%at = getelementptr {entry}, {GLOBAL} @table, i32 %index, i32 1
        %link = load {GLOBAL}, {GLOBAL} %at, align 1
        %number = load i32, {GLOBAL} %link
        store i32 %number, {GLOBAL} %out"""
    assert run(driver, module(body, variables), 8_499) == 2


def lane_chain(count):
    type = f"<{count} x i3>"
    steps = (
        f"%l{at} = extractelement {type} %v{at}, i32 {count - 1 - at}\n"
        f"%v{at + 1} = insertelement {type} %v{at}, i3 %l{at}, i32 {at}\n"
        for at in range(count)
    )
    return f"%v0 = load {type}, {GLOBAL} %out\n{''.join(steps)}store {type} %v{count}, {GLOBAL} %out"


def members_of_zero(count):
    return "".join(f"%m{at} = extractvalue [{count} x i3] zeroinitializer, {at}\n" for at in range(count))


def long_phi(count):
    cases = "".join(f"i32 {at}, label %b{at}\n" for at in range(count))
    blocks = "".join(f"b{at}: br label %join\n" for at in range(count))
    edges = "".join(f", [ {at}, %b{at} ]" for at in range(count))
    return f"switch i32 %index, label %join [ {cases} ]\n{blocks}join: %p = phi i65 [ 0, %entry ]{edges}"


def member_chain(count):
    type = f"[{count} x i3]"
    steps = "".join(f"%v{at + 1} = insertvalue {type} %v{at}, i3 1, {at}\n" for at in range(count))
    return f"%v0 = load {type}, {GLOBAL} %out\n{steps}store {type} %v{count}, {GLOBAL} %out"


def long_lived_variables(count):
    """Each may be set in a branch of its own, and all are read at the end."""
    variables = "".join(f"%x{at} = alloca i32\n" for at in range(count))
    branches = "".join(
        f"%c{at} = icmp eq i32 %index, {at}\nbr i1 %c{at}, label %set{at}, label %on{at}\n"
        f"set{at}: store i32 {at}, ptr %x{at}\nbr label %on{at}\non{at}:\n"
        for at in range(count)
    )
    reads = "".join(f"%r{at} = load i32, ptr %x{at}\nstore i32 %r{at}, {GLOBAL} %out\n" for at in range(count))
    return variables + branches + reads


def calls_along_a_chain(count):
    steps = (
        f"%p{at + 1} = select i1 %c, ptr %p{at}, ptr @{'fg'[at % 2]}\ncall void %p{at + 1}()\n" for at in range(count)
    )
    return "%c = icmp eq i32 %index, 0\n%p0 = select i1 %c, ptr @f, ptr @g\n" + "".join(steps)


@pytest.mark.parametrize(
    ("body", "environment"),
    [
        (lane_chain, "opencl"),
        (members_of_zero, "opencl"),
        (long_phi, "opencl"),
        (calls_along_a_chain, "opencl"),
        (long_lived_variables, "vulkan1.3"),
    ],
)
@pytest.mark.slow
def test_the_number_of_calls_is_not_quadratic(body, environment):
    callees = "define internal void @f() { ret void }\ndefine internal void @g() { ret void }"

    def calls(count):
        with cProfile.Profile() as profile:
            spirvgen.compile(module(body(count), callees), environment)
        return sum(entry.callcount for entry in profile.getstats())

    calls(10)  # which imports what the others need
    assert calls(2000) < 25 * calls(100)


@pytest.mark.parametrize("body", [lane_chain, member_chain])
@pytest.mark.slow
def test_memory_is_not_quadratic(body):
    """A count of calls misses what one call copies."""

    def peak(count):
        tracemalloc.start()
        try:
            spirvgen.compile(module(body(count)))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(200)
    assert peak(2000) < 15 * peak(200)
