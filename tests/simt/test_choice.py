"""Which lowering a kernel gets, what the module then asks of the device, and what is refused."""

import functools

import pytest

from spirvgen import CompileError, Target
from tests.support import compile_ir
from tools.fuzzers.simt.program import HEADER, emit_llvm
from tools.fuzzers.simt.subject import lowering_taken

SOURCE = """
#define CASE(name) KERNEL void name(unsigned *out, unsigned n)
CASE(barriers) { for (unsigned i = 0; i < n; i++) { out[X] += i; syncthreads(); } }
CASE(returns_early) { if (X >= n) return; syncthreads(); out[X] = 1; }
CASE(all_vote) { out[X] = ballot(FULL, out[X]); }
CASE(warp_votes) { if (X < 32) out[X] = ballot(FULL, out[X]); }
CASE(lanes_vote) { if (X & 1) out[X] = ballot(0xaaaaaaaa, out[X]); }
CASE(counted) { barrier_sync(1, 64); }
CASE(draws_tickets) { while (__nvvm_atom_add_gen_i((int *)out, 1) < n) out[X + 1]++; }
CASE(retries) {
  int old = *out, assumed;
  do assumed = old, old = __nvvm_atom_cas_gen_i((int *)out, assumed, assumed * n); while (old != assumed);
}
CASE(probes) { for (unsigned at = X; __nvvm_atom_cas_gen_i((int *)out + at, 0, 1); at = (at + 1) % n) {} }
__attribute__((device)) extern "C" unsigned exported(unsigned v) { return shfl_xor(FULL, v, 1, 32); }
"""
UNIFORM_FLOW, MAXIMAL = "SPV_KHR_subgroup_uniform_control_flow", "SPV_KHR_maximal_reconvergence"


@functools.cache
def ir():
    return emit_llvm(HEADER.read_text() + SOURCE, "cuda", "O2")


def compiled(kernel, *environment, **fields):
    return compile_ir(ir(), Target(*environment, **fields), entries=[kernel], remarks=["simt"])


@pytest.mark.parametrize(
    ("kernel", "lowering"),
    {
        "barriers": "",
        **dict.fromkeys(["draws_tickets", "retries", "probes"], ""),
        "returns_early": "local-memory",
        "all_vote": "local-memory",
        "lanes_vote": "local-memory",
        "counted": "scheduler",
    }.items(),
)
def test_without_a_device_no_warp_is_a_subgroup(kernel, lowering):
    result = compiled(kernel)
    assert lowering_taken(result, kernel) == lowering
    assert "Subgroup" not in result.disassemble()
    assert len(result.kernels[kernel].arguments) == 2


@pytest.mark.parametrize(
    ("kernel", "extensions", "features"),
    [
        ("all_vote", [], {"computeFullSubgroups"}),
        ("warp_votes", [], set()),
        ("warp_votes", [UNIFORM_FLOW, MAXIMAL], {"computeFullSubgroups", "shaderSubgroupUniformControlFlow"}),
        ("lanes_vote", [UNIFORM_FLOW], set()),
        ("lanes_vote", [UNIFORM_FLOW, MAXIMAL], {"computeFullSubgroups", "shaderMaximalReconvergence"}),
    ],
)
def test_on_vulkan_subgroups_ask_for_what_they_lean_on(kernel, extensions, features):
    result = compiled(kernel, "vulkan1.3", extensions=extensions, subgroup_sizes=[32])
    assert {one for one in result.reflection.features if "Subgroup" in one or "Reconvergence" in one} == features
    assert result.kernels[kernel].subgroup_size == (32 if features else None)


@pytest.mark.parametrize(("kernel", "lowering"), [("returns_early", "subgroups"), ("counted", "local-memory")])
def test_a_lowering_that_would_be_wrong_is_refused(kernel, lowering):
    with pytest.raises(CompileError, match=r"would be wrong.*\[warp-lowering\]"):
        compiled(kernel, warp_lowering=lowering)


def test_emulation_fits_the_local_memory_or_is_refused():
    assert compiled("all_vote", local_memory=5000).kernels["all_vote"].local_memory == 4096
    with pytest.raises(CompileError, match=r"need 4096 bytes.*only 4000.*\[local-memory\]"):
        compiled("all_vote", local_memory=4000)


def test_an_exported_function_checks_its_subgroup_or_is_left_out():
    result = compile_ir(ir())
    assert 'LinkageAttributes "exported" Export' in result.disassemble()
    assert ["is not its warp" in trap.message for trap in result.reflection.traps] == [True]
    assert '"exported"' not in compile_ir(ir(), Target(spirv_max_version="1.2")).disassemble()


def test_a_library_without_subgroups_is_refused():
    source = """
        target triple = "nvptx64-nvidia-cuda"
        define void @f() { call void @llvm.nvvm.bar.warp.sync(i32 -1)  ret void }"""
    with pytest.raises(CompileError, match=r"\[warp-lowering\]"):
        compile_ir(source, Target(spirv_max_version="1.2"))


def test_a_host_that_knows_the_block_may_leave_out_the_emulated_copy():
    result = compiled("all_vote", subgroup_sizes=[32], driver="intel-cpu")
    [kernel] = result.kernels.values()
    whole, twin = result.disassemble().split("OpFunctionEnd")[:2]
    assert f'"{kernel.whole_warps_kernel}"' in whole
    assert "OpControlBarrier" in whole
    assert "OpControlBarrier" not in twin
    assert "OpGroupNonUniformBallot" in twin


@pytest.mark.parametrize("environment", ["opencl", "vulkan1.3"])
def test_subgroups_without_shuffles_are_not_used(environment):
    result = compiled("all_vote", environment, subgroup_sizes=[32], without=["GroupNonUniformShuffle"])
    assert "lacks the shuffles" in result.remarks[0].message
