"""The structurizer by itself: an interpreter runs what it makes, and spirv-val judges the branches."""

from __future__ import annotations

import operator
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from typing import Final

import spirvgen
from spirvgen.driver.job import Job, Options
from spirvgen.driver.pipeline import start_job
from spirvgen.frontend.llvm.source import parse_with_llvm
from spirvgen.frontend.stage import read
from spirvgen.ir.cfg import Dominators
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.promotion import promote_allocas
from spirvgen.ir.values import Block, Function, Instruction, Scalar, Value
from spirvgen.ir.verifier import module_globals, verify_function
from spirvgen.vulkan.structure import structurize
from tools import toolchain
from tools.fuzzers.graphs.graphs import MASK, Graph

CONVERGENT: Final = ("spirv.ControlBarrier", "spirv.GroupNonUniformElect")


def structured(text: str) -> tuple[Job, list[Function]]:
    """The functions of a module, in SSA form, structured and verified. A call becomes the op that it names."""
    job = start_job(text, spirvgen.Target("opencl"), Options())
    parse_with_llvm(job)
    read(job)
    for function in job.module.definitions():
        for call in (one for one in function.instructions() if one.op == "call"):
            call.op, call.operands, call.payload = call.operands[0].name, [], None
        promote_allocas(function)
        remove_dead_code(function)
    structurize(job)
    assert not job.diagnostics.errors, job.diagnostics.errors
    for function in job.module.definitions():
        verify_function(function, module_globals(job.module))
    return job, job.module.definitions()


_OPERATIONS: Final[dict[str, Callable[[int, int], int]]] = {
    **{"add": operator.add, "mul": operator.mul, "urem": operator.mod, "lshr": operator.rshift},
    **{"and": operator.and_, "xor": operator.xor},
    **{"eq": operator.eq, "ne": operator.ne, "ult": operator.lt, "uge": operator.ge},
}


def interpret(function: Function, seed: int) -> tuple[int, list[Block]]:
    """The result and the path. Fails on a use of an undefined value."""
    values: dict[Value, int | None] = {function.arguments[0]: seed}

    def get(value: Value) -> int | None:
        return value.bits if isinstance(value, Scalar) else values.get(value)

    parent = block = function.blocks[0]
    path = []
    while True:
        path.append(block)
        values.update({phi: get(phi.operands[phi.blocks.index(parent)]) for phi in block.phis()})
        for one in block.instructions:
            if one.op == "store":
                values[one.operands[1]] = get(one.operands[0])
            elif one.op == "load":
                values[one] = get(one.operands[0])
            elif one.op != "phi":
                operands = [number for number in map(get, one.operands) if number is not None]
                assert len(operands) == len(one.operands) and one.op != "unreachable", f"{one.op} is undefined"
                if one.op == "ret":
                    return operands[0], path
                if one.op == "select":
                    values[one] = operands[1] if operands[0] else operands[2]
                elif len(operands) == 2:
                    values[one] = _OPERATIONS[one.payload if one.op == "icmp" else one.op](*operands) & MASK
        parent, block = block, _taken(block.instructions[-1], operands)


def _taken(branch: Instruction, operands: list[int]) -> Block:
    if branch.op == "switch":
        return dict(zip(branch.literals, branch.blocks[1:], strict=True)).get(operands[0], branch.blocks[0])
    return branch.blocks[operands == [0]]


def nesting_depth(function: Function) -> int:
    """How many constructs the innermost block is in."""
    dominators, depths = Dominators(function), {function.blocks[0]: 0}
    merges = {one.blocks[0]: block for block in function.blocks for one in _declaration(block)}
    for block in function.blocks[1:]:
        above = dominators.parent[block]
        depths[block] = depths[merges[block]] if block in merges else depths[above] + len(_declaration(above))
    return max(depths.values())


def _declaration(block: Block) -> list[Instruction]:
    return [one for one in block.instructions[-2:-1] if one.op in ("loop", "selection")]


_SHADER: Final = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %f0 "main"
OpExecutionMode %f0 LocalSize 1 1 1
%void = OpTypeVoid
%type = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 0
%condition = OpUndef %bool
%number = OpUndef %int"""


def validate_branches(functions: Sequence[Function]) -> None:
    """Have spirv-val judge a shader with just the control flow of `functions`."""
    lines = [_SHADER]
    for number, function in enumerate(functions):
        labels = {block: f"%f{number}_{index}" for index, block in enumerate(function.blocks)}
        lines.append(f"%f{number} = OpFunction %void None %type")
        for block in function.blocks:
            lines.append(f"{labels[block]} = OpLabel")
            for one in (*_declaration(block), block.instructions[-1]):
                lines.append(_assembly(one, [labels[target] for target in one.blocks]))
        lines.append("OpFunctionEnd")
    with tempfile.TemporaryDirectory() as folder:
        module = f"{folder}/branches.spv"
        assemble = [str(toolchain.find("spirv-as")), "--target-env", "vulkan1.3", "-o", module, "-"]
        subprocess.run(assemble, input="\n".join(lines), text=True, check=True)
        subprocess.run([toolchain.find("spirv-val"), "--target-env", "vulkan1.3", module], check=True)


def _assembly(instruction: Instruction, labels: list[str]) -> str:
    targets = " ".join(labels)
    if instruction.op == "switch":
        return " ".join(["OpSwitch %number", labels[0], *(f"{case} {to}" for case, to in enumerate(labels[1:]))])
    return {
        "loop": f"OpLoopMerge {targets} None",
        "selection": f"OpSelectionMerge {targets} None",
        "br": f"OpBranchConditional %condition {targets}" if instruction.operands else f"OpBranch {targets}",
        "ret": "OpReturn",
        "unreachable": "OpUnreachable",
    }[instruction.op]


def check(graphs: Sequence[Graph], runs: int = 8) -> list[Function]:
    callees = dict.fromkeys(callee for graph in graphs for callee in graph.calls.values())
    parts = [f"declare spir_func void @{callee}(ptr addrspace(1))\n" for callee in callees]
    _, functions = structured("".join(parts + [graph.text(f"g{index}") for index, graph in enumerate(graphs)]))
    for graph, function in zip(graphs, functions, strict=True):
        for seed in range(0, 64, 64 // runs):
            assert interpret(function, seed)[0] == graph.run(seed)[0], f"wrong from {seed} on {graph}"
    validate_branches(functions)
    return functions
