"""Each workaround for a driver does something, and the module is valid without it."""

import pytest

from spirvgen import Target
from spirvgen.driver.profiles import profile_for
from spirvgen.driver.quirks import Quirk
from tests.passes import listing, run
from tests.samples import kernel

LOAD = "%i = load i32, ptr addrspace(1) %p\n%c = icmp eq i32 %i, 0\n"
STORE = "\nstore i32 %r, ptr addrspace(1) %p"
TABLE = ", ".join(f"i32 {number * number}" for number in range(5000))
BALLOT = "vote.ballot.sync(i32 -1, i1 %given)"
SHUFFLE = "shfl.sync.bfly.i32(i32 -1, i32 %thread, i32 1, i32 31)"


def cuda(branch, call):
    return f"""
        define ptx_kernel void @k(i1 %given) {{
          %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          %is_first = icmp ult i32 %thread, 32
          {branch}
        some:
          call {"i32" if call in (BALLOT, SHUFFLE) else "void"} @llvm.nvvm.{call}
          br label %end
        end:
          ret void
        }}"""


INPUTS = {
    Quirk.AGGREGATE_PHIS: kernel(
        LOAD + "br i1 %c, label %a, label %b\na: %s = load {i32, i32}, ptr addrspace(1) %p\nbr label %b\n"
        "b: %r = phi {i32, i32} [%s, %a], [zeroinitializer, %0]\nstore {i32, i32} %r, ptr addrspace(1) %p"
    ),
    Quirk.SMALL_BYVAL_HALVES: "define spir_kernel void @k(ptr byval({half, i32}) %s) { ret void }",
    Quirk.BYVAL_NUMBERS: "define spir_kernel void @k(ptr byval(i32) %s) { ret void }",
    Quirk.LINEAR_IDS: kernel(
        "%r = call spir_func i64 @_Z20get_global_linear_idv()\nstore i64 %r, ptr addrspace(1) %p",
        "declare spir_func i64 @_Z20get_global_linear_idv()",
    ),
    Quirk.GENERIC_ATOMICS: kernel(
        "%any = load ptr addrspace(4), ptr addrspace(1) %p\n%r = atomicrmw add ptr addrspace(4) %any, i32 1 monotonic"
    ),
    Quirk.CHECKED_CASTS: """
        define ptx_kernel void @k(ptr %p) {
          %any = load ptr, ptr %p
          %r = call i1 @llvm.nvvm.isspacep.shared(ptr %any)
          store i1 %r, ptr %p
          ret void
        }""",
    Quirk.INITIALIZER_MODE: """
        @v = addrspace(1) global i32 0
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @start, ptr null}]
        declare spir_func i32 @unknown()
        define internal spir_func void @start() {
          %r = call spir_func i32 @unknown()
          store i32 %r, ptr addrspace(1) @v
          ret void
        }""",
    Quirk.UNDEFINED_CONSTANTS: "@v = addrspace(2) constant i32 undef",
    Quirk.SHARED_NAMES: kernel("call spir_func void @f()", "define internal spir_func void @f() { ret void }"),
    Quirk.INITIALIZER_ALIGNMENT: "@v = addrspace(1) global i64 1, align 1",
    Quirk.EXITS_BEFORE_BARRIERS: kernel(
        LOAD + "br i1 %c, label %a, label %b\na: call void @llvm.trap()\nunreachable\n"
        "b: call spir_func void @_Z7barrierj(i32 1)\nstore i32 1, ptr addrspace(1) %p",
        "declare spir_func void @_Z7barrierj(i32)",
    ),
    Quirk.SEVERAL_RETURNS: kernel(
        LOAD + "br i1 %c, label %a, label %b\na: ret void\nb: store i32 1, ptr addrspace(1) %p"
    ),
    Quirk.SWITCHES_BY_BARRIERS: cuda(
        "switch i32 %thread, label %end [i32 0, label %some  i32 1, label %some]", "barrier.cta.sync.all(i32 0)"
    ),
    Quirk.BARRIERS_IN_BRANCHES: cuda("br i1 %given, label %some, label %end", SHUFFLE),
    Quirk.PARTED_SUBGROUP_BARRIERS: cuda("br i1 %is_first, label %some, label %end", "bar.warp.sync(i32 -1)"),
    Quirk.SUBGROUPS_BY_SCHEDULER: cuda(
        f"br i1 %is_first, label %some, label %rest\nrest: call i32 @llvm.nvvm.{BALLOT}\nbr label %end", BALLOT
    ),
    Quirk.SUNK_LOADS: cuda("br i1 %is_first, label %some, label %end", SHUFFLE),
    Quirk.THREADED_SCHEDULER: cuda("br label %some", "barrier.cta.sync.count(i32 1, i32 64)"),
    Quirk.SLOW_SHUFFLES: cuda("br label %some", SHUFFLE),
    Quirk.SUBGROUPS_AS_BARRIERS: cuda("br i1 %is_first, label %some, label %end", BALLOT),
    Quirk.IRREDUCIBLE_FLOW: kernel(
        LOAD + "br i1 %c, label %a, label %b\na: store volatile i32 1, ptr addrspace(1) %p\nbr label %b\n"
        "b: %again = load volatile i1, ptr addrspace(1) %p\nbr i1 %again, label %a, label %end\nend:"
    ),
    Quirk.NUMBERED_POINTERS: "@t = addrspace(2) constant [1 x ptr] [ptr inttoptr (i64 3 to ptr)]",
    Quirk.CASES_INTO_PHIS: kernel(
        LOAD + "switch i32 %i, label %a [i32 1, label %b  i32 4, label %b]\na: br label %b\n"
        "b: %r = phi i32 [%i, %0], [%i, %0], [7, %a]" + STORE
    ),
    Quirk.UNINLINED_CALLS: "define spir_func void @f() noinline optnone { ret void }",
    Quirk.WIDE_LDEXP: "define float @f(float %x, i32 %n) { %r = call float @llvm.ldexp(float %x, i32 %n) ret float %r}",
    Quirk.UNREACHED_BARRIERS: cuda("br label %some", BALLOT),
    Quirk.SPECULATED_LOADS: kernel(
        LOAD + "%near = addrspacecast ptr addrspace(3) @v to ptr addrspace(4)\n"
        "%far = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)\n"
        "%either = select i1 %c, ptr addrspace(4) %near, ptr addrspace(4) %far\n"
        "%r = load i32, ptr addrspace(4) %either" + STORE,
        "@v = internal addrspace(3) global i32 undef",
    ),
    Quirk.SLOW_CARRIES: kernel(
        LOAD
        + "%e = getelementptr inbounds i32, ptr addrspace(1) %p, i32 %i\n%r = load i32, ptr addrspace(1) %e"
        + STORE
    ),
    Quirk.SLOW_TABLES: kernel(
        LOAD + "%e = getelementptr i32, ptr addrspace(2) @t, i32 %i\n%r = load i32, ptr addrspace(2) %e" + STORE,
        f"@t = internal addrspace(2) constant [5000 x i32] [{TABLE}]",
    ),
}


@pytest.mark.parametrize("quirk", Quirk, ids=lambda quirk: quirk.name)
def test_a_quirk_changes_the_module(quirk):
    assert quirk in INPUTS, "a new quirk needs an input that shows it"
    of_opencl = [Target(driver=name, subgroup_sizes=[32]) for name in ("intel-cpu", "pocl")]
    targets = [one for one in of_opencl if quirk in profile_for(one).quirks][:1]
    of_vulkan = Target("vulkan1.3", driver="turnip", largest_buffer=1 << 32)
    targets += [of_vulkan] * (quirk in profile_for(of_vulkan).quirks)
    assert targets, "no profile avoids it"
    for target in targets:
        avoiding, plain = (listing(run(INPUTS[quirk], target=target, without=off)) for off in ((), [quirk]))
        assert avoiding != plain
