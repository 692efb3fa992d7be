"""Modules that are compiled apart link with spirv-link, and run."""

import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from spirvgen import Target
from tests.support import compile_ir, compile_opencl
from tools import toolchain
from tools.drivers import Launch

SHARED = """
typedef struct { int tag; int values[3]; } record;

extern constant int primes[4];
extern global int counter;
extern global record records[2];

int plain_sum(const global int *values, int count);
void plain_fill(private int *to, local float *scratch);
global int *plain_last(global int *values);
record plain_copy(record from);
int __attribute__((overloadable)) pick(const global int *values);
int __attribute__((overloadable)) pick(const global float4 *values);
int __attribute__((overloadable)) pick(const generic record *one);
int position(void);
"""

LIBRARY = """
constant int primes[4] = {2, 3, 5, 7};
global int counter = 100;
global record records[2] = {{1, {10, 20, 30}}, {2, {40, 50, 60}}};
static int __attribute__((noinline)) helper(int x) { return x + 1; }

int plain_sum(const global int *values, int count) {
    int sum = 0;
    while (count--) sum += values[count];
    return sum;
}
void plain_fill(private int *to, local float *scratch) { *scratch = 4; *to = helper(sqrt(*scratch)); }
global int *plain_last(global int *values) { return values + 3; }
record plain_copy(record from) { from.values[2] += from.tag; return from; }
int __attribute__((overloadable)) pick(const global int *values) { return values[1]; }
int __attribute__((overloadable)) pick(const global float4 *values) { return values->w; }
int __attribute__((overloadable)) pick(const generic record *one) { return one->values[1]; }
int position(void) { atomic_inc(&counter); return get_global_id(0) + get_global_size(0); }
"""

KERNEL = """
static int __attribute__((noinline)) helper(int x) { return x * 2; }

kernel void use(global int *out, global int *in, global float4 *vectors) {
    local float scratch;
    int filled;
    plain_fill(&filled, &scratch);
    out[0] = plain_sum(in, 4);
    out[1] = helper(filled);
    out[2] = *plain_last(in);
    out[3] = plain_copy(records[1]).values[2];
    out[4] = pick(in);
    out[5] = pick(vectors);
    out[6] = pick(&records[0]);
    out[7] = position() + get_global_offset(0) + sqrt(9.f);
    out[8] = counter + primes[in[1]];
}
"""

WITH_INLINE_CODE = """
@calls = {calls}
@step = linkonce_odr addrspace(2) constant i32 7

define linkonce_odr spir_func i32 @_Z4bumpv() noinline {{
  %step = load i32, ptr addrspace(2) @step
  %old = atomicrmw add ptr addrspace(1) @calls, i32 %step monotonic
  ret i32 %old
}}
"""


@pytest.fixture
def link(tmp_path):
    def link_and_validate(*results):
        paths = [tmp_path / f"{index}.spv" for index in range(len(results))]
        for path, result in zip(paths, results, strict=True):
            path.write_bytes(result.binary)
        linked = tmp_path / "linked.spv"
        for tool, *arguments in (("spirv-link", *paths, "-o", linked), ("spirv-val", linked)):
            finished = subprocess.run([toolchain.find(tool), *arguments], capture_output=True, text=True)
            assert finished.returncode == 0, finished.stderr
        return linked.read_bytes()

    return link_and_validate


@pytest.mark.parametrize("levels", [("O2", "O0"), ("O0", "O2")], ids="-".join)
def test_functions_variables_and_builtins(link, driver, levels):
    parts = [
        compile_opencl(SHARED + source, level=level, clang_options=["-cl-std=CL2.0"])
        for source, level in zip((KERNEL, LIBRARY), levels, strict=True)
    ]
    assert {"plain_sum", "primes"} <= set(parts[0].reflection.imports)
    arguments = [np.zeros(9, np.int32), np.array([1, 2, 3, 4], np.int32), np.array([5, 6, 7, 8], np.float32)]
    [[out, *_]] = driver.run(link(*parts), [Launch("use", arguments, offset=(5,))])
    assert_array_equal(out, [10, 6, 4, 62, 2, 8, 20, 14, 106])


def test_both_modules_read_the_same_builtin(link):
    """This is valid but isn't run: spirv-link keeps a variable from each module, and both drivers reject the second."""
    kernel = "int position(void); kernel void use(global int *out) { out[get_global_id(0)] = position(); }"
    library = "int position(void) { return get_global_id(0); }"
    assert b"use\0" in link(compile_opencl(kernel), compile_opencl(library))


@pytest.mark.parametrize(
    ("extensions", "counters"),
    [
        ("", ["external addrspace(1) global i32", "addrspace(1) global i32 0"]),
        ("SPV_KHR_linkonce_odr", ["linkonce_odr addrspace(1) global i32 0"] * 2),
    ],
    ids=["core", "extension"],
)
def test_both_modules_define_the_same_inline_symbols(link, driver, extensions, counters):
    """Without the extension each module keeps its own copy, which won't do for a variable that is written."""
    library = """
    define spir_func i32 @other() {
      %old = call spir_func i32 @_Z4bumpv()
      ret i32 %old
    }"""
    kernel = """
    declare spir_func i32 @other()
    define spir_kernel void @use(ptr addrspace(1) %out) {
      %first = call spir_func i32 @_Z4bumpv()
      %second = call spir_func i32 @other()
      store i32 %second, ptr addrspace(1) %out
      ret void
    }"""
    parts = [
        compile_ir(WITH_INLINE_CODE.format(calls=counter) + source, Target(extensions=extensions))
        for source, counter in zip((kernel, library), counters, strict=True)
    ]
    [[out]] = driver.run(link(*parts), [Launch("use", [np.zeros(1, np.int32)])])
    assert out[0] == 7
