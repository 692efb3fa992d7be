"""Random control-flow graphs for the structurizer: `python -m tools.random_graphs --count 1000`.

Each block mixes a few variables and picks a successor by one of them. When its fuel runs out, a run takes the shortest
way to a return. The structured function must compute what the graph does, and its branches must satisfy spirv-val.
"""

from __future__ import annotations

import argparse
import operator
import random
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final

import spirvgen
from spirvgen.context import Context, Options
from spirvgen.frontend.source import parse_with_llvm
from spirvgen.frontend.stage import read
from spirvgen.ir.cfg import Dominators, postorder
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.promotion import promote_allocas
from spirvgen.ir.values import Block, Function, Instruction, Scalar, Value
from spirvgen.ir.verifier import module_globals, verify_function
from spirvgen.vulkan.structure import structurize
from tools import toolchain

VARIABLES: Final = 3
FUEL: Final = 150
MASK: Final = 0xFFFFFFFF


@dataclass
class Graph:
    """The successors of each block. A run starts at block 0, and never goes where there is no way to a return."""

    successors: list[list[int]]
    traps: frozenset[int] = frozenset()  # the blocks without successors that don't return

    def __post_init__(self) -> None:
        self.blocks = sorted(postorder([0], self.successors.__getitem__))
        parents: dict[int, list[int]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for target in self.successors[block]:
                parents[target].append(block)
        queue = [block for block in self.blocks if not self.successors[block] and block not in self.traps]
        self.way_out = dict.fromkeys(queue, 0)  # the index of the successor that is nearest to a return
        for block in queue:
            for parent in parents[block]:
                if parent not in self.way_out:
                    self.way_out[parent] = self.successors[parent].index(block)
                    queue.append(parent)

    def odds(self, block: int) -> int:
        """Of 32 draws, a bit for each that follows the variables. The others take the way out."""
        targets = self.successors[block]
        return sum(1 << draw for draw in range(32) if targets[draw % len(targets)] in self.way_out)

    def run(self, seed: int) -> tuple[int, list[int]]:
        """The result and the path."""
        values, path = [seed] * VARIABLES, [0]
        while True:
            block, targets = path[-1], self.successors[path[-1]]
            mixed = (values[block // 3 % VARIABLES] ^ values[block // 9 % VARIABLES] >> 7) * 2654435761 + block & MASK
            values[block % VARIABLES] = mixed
            if not targets:
                return sum(values) & MASK, path
            draw = mixed >> 27
            is_free = len(path) < FUEL and self.odds(block) >> draw & 1
            path.append(targets[draw % len(targets) if is_free else self.way_out[block]])

    def text(self, name: str, extra: Callable[[int], str] = lambda _: "") -> str:
        """LLVM IR that computes the result. `extra` gives more lines for a block."""
        lines = [f"define spir_func i32 @{name}(i32 %seed) {{", "%turns = alloca i32", "store i32 0, ptr %turns"]
        for index in range(VARIABLES):
            lines += [f"%v{index} = alloca i32", f"store i32 %seed, ptr %v{index}"]
        lines.append("br label %b0")
        for block in self.blocks:
            lines.append("\n".join([f"b{block}:", extra(block), *self._lines(block)]).replace("#", f".{block}"))
        return "\n".join([*lines, "}\n"])

    def _lines(self, block: int) -> list[str]:
        targets = [f"label %b{target}" for target in self.successors[block]]
        lines = [
            f"%a# = load i32, ptr %v{block // 3 % VARIABLES}\n%b# = load i32, ptr %v{block // 9 % VARIABLES}",
            "%c# = lshr i32 %b#, 7\n%d# = xor i32 %a#, %c#\n%e# = mul i32 %d#, 2654435761",
            f"%mixed# = add i32 %e#, {block}\nstore i32 %mixed#, ptr %v{block % VARIABLES}",
            "%t# = load i32, ptr %turns\n%turn# = add i32 %t#, 1\nstore i32 %turn#, ptr %turns",
        ]
        if block in self.traps:
            return [*lines, "unreachable"]
        if not targets:
            lines += [f"%r{index}# = load i32, ptr %v{index}" for index in range(VARIABLES)]
            return [*lines, "%s# = add i32 %r0#, %r1#\n%sum# = add i32 %s#, %r2#\nret i32 %sum#"]
        if len(targets) == 1:
            return [*lines, f"br {targets[0]}"]
        lines += [
            f"%draw# = lshr i32 %mixed#, 27\n%odds# = lshr i32 {self.odds(block)}, %draw#\n%bit# = and i32 %odds#, 1",
            f"%may# = icmp ne i32 %bit#, 0\n%fuel# = icmp ult i32 %turn#, {FUEL}\n%free# = and i1 %may#, %fuel#",
            f"%f# = urem i32 %draw#, {len(targets)}",
            f"%way# = select i1 %free#, i32 %f#, i32 {self.way_out.get(block, 0)}",
        ]
        if len(targets) == 2:
            return [*lines, f"%first# = icmp eq i32 %way#, 0\nbr i1 %first#, {targets[0]}, {targets[1]}"]
        cases = " ".join(f"i32 {index}, {target}" for index, target in enumerate(targets) if index)
        return [*lines, f"switch i32 %way#, {targets[0]} [{cases}]"]


def random_graph(seed: int, most_blocks: int = 200, *, reducible: bool = False) -> Graph:
    """The seed also picks the kind: how far edges go, and how many lead back or end the function."""
    rng = random.Random(seed)
    size = rng.randint(2, rng.choice([8, 24, most_blocks]))
    span, backward, ends = rng.choice([2, 4, 10, size]), rng.choice([0, 0.1, 0.3]), rng.choice([0, 0.05, 0.2])
    successors: list[list[int]] = [[] for _ in range(size)]
    for block in range(size - 1):
        if not block or rng.random() >= ends:
            for _ in range(rng.choice([1, 2, 2, 2, 2, 2, 3, 6])):
                successors[block].append(min(size - 1, block + rng.randint(1, span)))
            if rng.random() < 0.6:
                rng.shuffle(successors[block])
                successors[block][rng.choice([0, -1])] = block + 1
    above = _dominating(successors) if reducible or rng.random() < 0.5 else None
    for block, targets in enumerate(successors):
        if targets and rng.random() < backward:
            earlier = above.get(block, [0]) if above else list(range(block + 1))
            place = rng.randrange(len(targets) + 1)
            targets[place : place + (rng.random() < 0.3)] = [rng.choice(earlier[-span:])]
    graph = Graph(successors, frozenset(one for one in range(size - 1) if not successors[one] and rng.random() < 0.3))
    return graph if 0 in graph.way_out else random_graph(seed + (1 << 32), most_blocks, reducible=reducible)


def _dominating(successors: list[list[int]]) -> dict[int, list[int]]:
    """The dominators of each reachable block, where all edges lead forward."""
    above = {0: [0]}
    for block, targets in enumerate(successors):
        for target in targets if block in above else ():
            above[target] = [*(one for one in above[block] if one in above.get(target, [one])), target]
    return above


def structured(text: str) -> tuple[Context, list[Function]]:
    """The functions of a module, in SSA form, structured and verified."""
    context = Context(text, spirvgen.Target("opencl"), Options())
    parse_with_llvm(context)
    read(context)
    for function in context.module.definitions():
        promote_allocas(function)
        remove_dead_code(function)
        structurize(context, function)
        verify_function(function, module_globals(context.module))
    return context, context.module.definitions()


_OPERATIONS: Final[dict[str, Callable[[int, int], int]]] = {
    **{"add": operator.add, "mul": operator.mul, "urem": operator.mod, "lshr": operator.rshift},
    **{"and": operator.and_, "xor": operator.xor},
    **{"eq": operator.eq, "ne": operator.ne, "ult": operator.lt, "uge": operator.ge},
}


def interpret(function: Function, seed: int) -> int:
    """Fails on a use of an undefined value."""
    values: dict[Value, int | None] = {function.arguments[0]: seed}

    def get(value: Value) -> int | None:
        return value.bits if isinstance(value, Scalar) else values.get(value)

    parent = block = function.blocks[0]
    while True:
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
                    return operands[0]
                if one.op == "select":
                    values[one] = operands[1] if operands[0] else operands[2]
                elif len(operands) == 2:
                    values[one] = _OPERATIONS[one.detail if one.op == "icmp" else one.op](*operands) & MASK
        parent, block = block, _taken(block.instructions[-1], operands)


def _taken(branch: Instruction, operands: list[int]) -> Block:
    if branch.op == "switch":
        return dict(zip(branch.detail, branch.blocks[1:], strict=True)).get(operands[0], branch.blocks[0])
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
        assemble = [toolchain.find("spirv-as"), "--target-env", "vulkan1.3", "-o", module, "-"]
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
    _, functions = structured("".join(graph.text(f"g{index}") for index, graph in enumerate(graphs)))
    for graph, function in zip(graphs, functions, strict=True):
        for seed in range(runs):
            assert interpret(function, seed) == graph.run(seed)[0], f"wrong from {seed} on {graph}"
    validate_branches(functions)
    return functions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first graph")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--blocks", type=int, default=200, help="the most in a graph")
    options, deepest = parser.parse_args(), 0
    seeds = range(options.seed, options.seed + options.count)
    for start in range(0, len(seeds), 25):
        functions = check([random_graph(seed, options.blocks) for seed in seeds[start : start + 25]])
        deepest = max(deepest, *map(nesting_depth, functions))
    print(f"{len(seeds)} graphs are right, nested {deepest} deep at most")


if __name__ == "__main__":
    main()
