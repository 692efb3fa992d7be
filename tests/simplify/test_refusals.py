"""What the simplify stage can't make right is an error, and what it can tell is harmless is none."""

import numpy as np
import pytest

from spirvgen import CompileError
from tests.support import compile_ir
from tools.drivers import Launch


def refusal(source, target=None):
    with pytest.raises(CompileError) as failure:
        compile_ir(source, target)
    [diagnostic] = failure.value.diagnostics
    return diagnostic


def looping(body, rest=""):
    return f"""
        @kept = addrspace(1) global ptr null
        define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {{
        entry:
          %before = alloca [2 x ptr]
          %unread = alloca [2 x ptr]
          br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %last = load volatile ptr, ptr %before
          %mark = call ptr @llvm.stacksave()
          %cell = alloca i32
          store volatile i32 %i, ptr %cell
          {body}
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, %n
          br i1 %more, label %loop, label %done
        done:
          ret void
        }}
        {rest}"""


KEEPING = {
    "a global": ("store ptr %cell, ptr addrspace(1) @kept",),
    "an integer in a buffer": ("%bits = ptrtoint ptr %cell to i64  store i64 %bits, ptr addrspace(1) %out",),
    "an exchange": ("%old = atomicrmw xchg ptr %before, ptr %cell monotonic",),
    "an import": ("call void @f(ptr %cell)", "declare void @f(ptr)"),
    "a callee": (
        "call void @f(ptr %cell, ptr %before)",
        "define void @f(ptr %p, ptr %q) { store ptr %p, ptr %q  ret void }",
    ),
    "a result": (
        "%same = call ptr @f(ptr %cell)  store ptr %same, ptr %before",
        "define ptr @f(ptr %p) { ret ptr %p }",
    ),
    "a copy of its holder": (
        """%holder = alloca ptr
        store volatile ptr %cell, ptr %holder
        call void @llvm.memcpy.p0.p0.i64(ptr %before, ptr %holder, i64 8, i1 true)""",
    ),
    "a holder of its holder": (
        """%inner = alloca ptr  %outer = alloca ptr
        store volatile ptr %cell, ptr %inner  store volatile ptr %inner, ptr %outer
        %once = load volatile ptr, ptr %outer  %twice = load volatile ptr, ptr %once
        store ptr %twice, ptr addrspace(1) @kept""",
    ),
    "a holder that is read first": ("%old = load volatile ptr, ptr %unread  store ptr %cell, ptr %unread",),
    "a holder with a place for each iteration": (
        "%place = getelementptr ptr, ptr %unread, i32 %i  store ptr %cell, ptr %place  load volatile ptr, ptr %unread",
    ),
    "a distance from something else": (
        """%a = ptrtoint ptr %cell to i64  %b = ptrtoint ptr %before to i64
        %bytes = sub i64 %a, %b  store i64 %bytes, ptr addrspace(1) %out""",
    ),
    "a restore that comes too early": (
        "%late = call ptr @llvm.stacksave()  store ptr %cell, ptr %before  call void @llvm.stackrestore(ptr %late)",
    ),
}
HARMLESS = {
    "an import that doesn't capture": ("call void @f(ptr %cell)", "declare void @f(ptr captures(none))"),
    "a holder of the same iteration": ("%holder = alloca ptr  store volatile ptr %cell, ptr %holder",),
    "a holder that each iteration overwrites": (
        """store ptr %cell, ptr %unread
        %value = call i32 @f(ptr %unread)  store i32 %value, ptr addrspace(1) %out""",
        "define i32 @f(ptr %p) { %q = load ptr, ptr %p  %r = load i32, ptr %q  ret i32 %r }",
    ),
    "a callee that returns other pointers too": (
        "%same = call ptr @f(ptr %cell)  %other = call ptr @f(ptr null)  store ptr %other, ptr addrspace(1) @kept",
        "define ptr @f(ptr %p) { ret ptr %p }",
    ),
    "a distance within it": (
        """%end = getelementptr i8, ptr %cell, i32 %i  %a = ptrtoint ptr %end to i64  %b = ptrtoint ptr %cell to i64
        %bytes = sub i64 %a, %b  store i64 %bytes, ptr addrspace(1) %out""",
    ),
    "a restored stack": ("store ptr %cell, ptr %before  call void @llvm.stackrestore(ptr %mark)",),
    "an ended lifetime": ("store ptr %cell, ptr %before  call void @llvm.lifetime.end(ptr %cell)",),
}


@pytest.mark.parametrize("parts", KEEPING.values(), ids=KEEPING)
def test_an_alloca_that_may_outlive_its_iteration(parts):
    diagnostic = refusal(looping(*parts))
    assert "may outlive its iteration" in diagnostic.message
    assert diagnostic.instruction.startswith("%cell = alloca")


@pytest.mark.parametrize("parts", HARMLESS.values(), ids=HARMLESS)
def test_an_alloca_that_cannot(parts):
    assert not compile_ir(looping(*parts)).warnings


TWICE = "define internal i32 @twice(i32 %x) { %r = add i32 %x, %x  ret i32 %r }\n"
SHARING = {
    "an argument": "declare void @give(ptr)  define spir_kernel void @k() { call void @give(ptr @twice)  ret void }",
    "a result": """declare ptr @take()
        define spir_kernel void @k(i1 %c) {
          %f = call ptr @take()  %g = select i1 %c, ptr %f, ptr @twice  call i32 %g(i32 1)  ret void
        }""",
    "a variable": """@hook = external addrspace(1) global i64
        define spir_kernel void @k() { store ptr @twice, ptr addrspace(1) @hook  ret void }""",
    "a library": """define i32 @apply(ptr %f, i1 %c) {
          %g = select i1 %c, ptr %f, ptr @twice  %r = call i32 %g(i32 1)  ret i32 %r
        }""",
}


@pytest.mark.parametrize("source", SHARING.values(), ids=SHARING)
def test_a_function_pointer_that_may_reach_another_module(source):
    assert "--link" in refusal(TWICE + source).fix


def test_a_function_pointer_from_another_module_calls_nothing(any_driver):
    def module(operation):
        return f"""
            define internal i32 @f(i32 %x) {{ %r = {operation} i32 %x, 3  ret i32 %r }}
            define spir_kernel void @give(ptr addrspace(1) %box) {{ store ptr @f, ptr addrspace(1) %box  ret void }}
            define spir_kernel void @use(ptr addrspace(1) %box) {{
              %f = load ptr, ptr addrspace(1) %box
              %r = call i32 %f(i32 5)
              store i32 %r, ptr addrspace(1) %box
              ret void
            }}"""

    adding, multiplying = (compile_ir(module(operation), any_driver.target) for operation in ("add", "mul"))
    [[box]] = any_driver.run(adding, [Launch("give", [np.zeros(2, np.uint32)])])
    assert any_driver.run(adding, [Launch("use", [box])])[0][0][0] == 8
    assert any_driver.run(multiplying, [Launch("use", [box])])[0][0][0] == box[0]


def test_a_barrier_under_recursion():
    source = """
        declare void @_Z7barrierj(i32)
        define internal void @wait() { call void @_Z7barrierj(i32 1)  ret void }
        define internal void @again() { call void @wait()  call void @again()  ret void }
        define spir_kernel void @k() { call void @again()  ret void }"""
    diagnostic = refusal(source)
    assert (diagnostic.function, diagnostic.line) == ("wait", 3)


def test_a_call_tree_past_the_limit_is_refused_before_it_is_copied(monkeypatch):
    monkeypatch.setattr("spirvgen.vulkan.prepare.inline_calls", None)
    source = "define internal void @f0(ptr %p) { store volatile i32 1, ptr %p  ret void }\n"
    for n in range(30):
        source += f"define internal void @f{n + 1}(ptr %p) {{ {f'call void @f{n}(ptr %p) ' * 2} ret void }}\n"
    source += "define spir_kernel void @k() { %p = alloca i32  call void @f30(ptr %p)  ret void }"
    assert refusal(source, "vulkan1.3").code == "limit"


@pytest.mark.parametrize("space", [1, 2, 3])
def test_a_byval_argument_in_another_address_space(any_driver, space):
    source = f"""
        define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace({space}) byval({{ i32, i32 }}) %pair) {{
          %second = getelementptr i32, ptr addrspace({space}) %pair, i32 1
          %value = load i32, ptr addrspace({space}) %second
          store i32 %value, ptr addrspace(1) %out
          ret void
        }}"""
    launch = Launch("k", [np.zeros(1, np.int32), np.int32([3, 4]).tobytes()])
    assert any_driver.run(compile_ir(source, any_driver.target), [launch])[0][0] == [4]
    passed_on = source.replace("ret void", f"store ptr addrspace({space}) %second, ptr addrspace(1) %out  ret void")
    assert "`byval` kernel argument" in refusal(passed_on, any_driver.target).message
